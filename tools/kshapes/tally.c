/* Merging calls into shapes, in memory that grows only with the number of distinct shapes. */
#include "kshapes.h"

#include "base/text.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define uthash_fatal(message) cli_die("out of memory")
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))
#include <uthash.h>

enum { MOST_SHAPES = 1000000, MOST_TEXTS = 16384, MOST_REASONS = 20 };

/* A shape, a reason for leaving calls out, or the text of a call and which of those it counts as.
 */
struct entry {
    UT_hash_handle hh;
    double count, flops;
    struct gp_row row;
    struct entry *target;
    char key[];
};

struct tally {
    const struct gp_row *words;
    bool is_coarse;
    struct entry *shapes, *reasons, *texts;
    double calls;
    const struct entry *latest,
        *echo; /* what the last call counted as; and if it may be repeated */
};

static struct entry *intern(struct entry **set, const char *key, size_t length, bool *is_new)
{
    struct entry *entry;
    HASH_FIND(hh, *set, key, length, entry);
    *is_new = !entry;
    if (!entry) {
        entry = cli_need(calloc(1, sizeof *entry + length + 1));
        memcpy(entry->key, key, length);
        HASH_ADD_KEYPTR(hh, *set, entry->key, length, entry);
    }
    return entry;
}

static void clear(struct entry **set)
{
    struct entry *entry = *set;
    HASH_CLEAR(hh, *set);
    for (struct entry *next; entry; entry = next) {
        next = entry->hh.next;
        gp_row_free(&entry->row);
        free(entry);
    }
}

struct tally *tally_make(const struct gp_row *words, bool is_coarse)
{
    struct tally *tally = cli_need(calloc(1, sizeof *tally));
    *tally = (struct tally){.words = words, .is_coarse = is_coarse};
    return tally;
}

void tally_free(struct tally *tally)
{
    clear(&tally->shapes);
    clear(&tally->reasons);
    clear(&tally->texts);
    free(tally);
}

double tally_calls(const struct tally *tally)
{
    return tally->calls;
}

static struct entry *find_reason(struct tally *tally, struct place place, const char *why)
{
    struct entry *reason;
    bool is_new;
    HASH_FIND_STR(tally->reasons, why, reason);
    if (!reason && HASH_COUNT(tally->reasons) >= MOST_REASONS)
        why = "other reasons";
    reason = intern(&tally->reasons, why, strlen(why), &is_new);
    if (is_new)
        gp_row_print(&reason->row, "place", "%s:%" PRId64, place.file ? place.file : "-",
                     place.line);
    return reason;
}

void tally_unusable(struct tally *tally, struct place place, double count, const char *why)
{
    find_reason(tally, place, why)->count += count;
    tally->calls += count;
}

static void coarsen(struct gp_problem *problem)
{
    gp_problem_pack(problem);
    problem->beta[0] = problem->beta[0] != 0 || problem->beta[1] != 0;
    problem->alpha[0] = 1;
    problem->alpha[1] = problem->beta[1] = 0;
}

/* A shape keeps its first row's name and descriptor, and the columns that are not gpuport's. */
static struct entry *find_shape(struct tally *tally, const struct gp_row *row,
                                struct gp_problem *problem)
{
    static const char *const as_typed[] = {"descriptor", "mb", NULL};
    if (gp_problem_flops(problem) == 0)
        return find_reason(tally, (struct place){row->file, row->line}, "a size is 0");
    if (tally->is_coarse)
        coarsen(problem);
    char key[GP_PROBLEM_TEXT];
    bool is_new;
    gp_problem_format(problem, key);
    struct entry *shape = intern(&tally->shapes, key, strlen(key), &is_new);
    if (!is_new)
        return shape;
    if (HASH_COUNT(tally->shapes) > MOST_SHAPES)
        cli_die("there are more than the limit of %d shapes; --coarse may merge them", MOST_SHAPES);
    gp_problem_write(problem, &shape->row);
    for (const struct gp_cell *cell = row->cells; cell < row->cells + row->count; cell++)
        if (gp_text_find(gp_columns, cell->name) < 0 || strcmp(cell->name, "name") == 0 ||
            (problem->op == GP_CONV && gp_text_find(as_typed, cell->name) >= 0))
            gp_row_set(&shape->row, cell->name, cell->text);
    shape->flops = gp_problem_flops(problem);
    return shape;
}

void tally_row(struct tally *tally, struct gp_row *row)
{
    struct gp_error err;
    struct gp_problem problem;
    gp_row_merge(row, tally->words);
    cli_check(gp_problem_read(row, &problem, &err), &err);
    find_shape(tally, row, &problem)->count += problem.count;
    tally->calls += problem.count;
    gp_row_free(row);
}

/* Sets what one call with this text adds to, and how much. */
static void resolve(struct tally *tally, struct place place, converter *convert, struct entry *text)
{
    struct gp_error err;
    struct gp_problem problem = {.count = 1};
    struct gp_row row = {0};
    char *copy = cli_need(strdup(text->key));
    enum gp_status status = convert(copy, &row, &err);
    gp_row_merge(&row, tally->words);
    row.file = NULL;
    if (status == GP_OK)
        status = gp_problem_read(&row, &problem, &err);
    row.file = place.file;
    row.line = place.line;
    text->target = status == GP_OK ? find_shape(tally, &row, &problem)
                                   : find_reason(tally, place, err.message);
    text->count = status == GP_OK ? problem.count : 1;
    gp_row_free(&row);
    free(copy);
}

static void count_call(struct tally *tally, struct place place, converter *convert,
                       const char *text, size_t length, const struct entry *echo)
{
    tally->latest = tally->echo = NULL;
    if (length > CALL_TEXT) {
        tally_unusable(tally, place, 1, "the call's text is too long to be one");
        return;
    }
    if (HASH_COUNT(tally->texts) > MOST_TEXTS)
        clear(&tally->texts);
    bool is_new;
    struct entry *known = intern(&tally->texts, text, length, &is_new);
    if (is_new)
        resolve(tally, place, convert, known);
    tally->latest = known->target;
    if (known->target == echo)
        return;
    known->target->count += known->count;
    tally->calls += known->count;
}

void tally_call(struct tally *tally, struct place place, converter *convert, const char *text,
                size_t length)
{
    count_call(tally, place, convert, text, length, NULL);
}

void tally_expect_echo(struct tally *tally)
{
    tally->echo = tally->latest;
}

void tally_echo(struct tally *tally, struct place place, converter *convert, const char *text,
                size_t length)
{
    count_call(tally, place, convert, text, length, tally->echo);
}

static int most_work_first(const struct entry *a, const struct entry *b)
{
    double x = a->count * a->flops, y = b->count * b->flops;
    return x != y ? (x < y) - (x > y) : strverscmp(a->key, b->key);
}

/* These columns are always there, and for a gemm they are filled in. */
static const struct gp_cell usual[] = {
    {"m", ""},        {"n", ""},        {"k", ""},        {"batch", "1"}, {"trans_a", "0"},
    {"trans_b", "0"}, {"order", "row"}, {"dtype", "f32"}, {"count", ""},
};

static void make_header(const struct entry *shapes, int64_t top, struct gp_row *header)
{
    struct gp_row used = {0};
    for (; shapes && top-- > 0; shapes = shapes->hh.next)
        for (size_t i = 0; i < shapes->row.count; i++)
            if (!gp_row_has(&used, shapes->row.cells[i].name))
                gp_row_add(&used, shapes->row.cells[i].name, "");
    for (const char *const *name = (const char *const[]){"name", "op", NULL}; *name; name++)
        if (gp_row_has(&used, *name))
            gp_row_add(header, *name, "");
    for (size_t i = 0; i < GP_COUNT(usual); i++)
        gp_row_add(header, usual[i].name, "");
    for (const char *const *name = gp_columns; *name; name++)
        if (gp_row_has(&used, *name))
            gp_row_set(header, *name, "");
    gp_row_merge(header, &used);
    gp_row_free(&used);
}

static void print_shape(const struct gp_row *header, struct entry *shape)
{
    struct gp_row *row = &shape->row;
    bool is_gemm = !gp_row_has(row, "op") && !gp_row_has(row, "descriptor");
    bool is_blas = !gp_row_has(row, "descriptor");
    if (is_gemm)
        gp_row_add(row, "op", "gemm");
    for (size_t i = 0; i < GP_COUNT(usual); i++)
        if (!gp_row_has(row, usual[i].name) && (is_blas || strcmp(usual[i].name, "dtype") == 0))
            gp_row_add(row, usual[i].name, usual[i].text);
    gp_row_print(row, "count", "%.15g", shape->count);
    cli_write(header, row);
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

bool tally_print(struct tally *tally, int64_t top, bool is_quiet)
{
    struct gp_row header = {0};
    double work = 0, kept_work = 0, unusable = 0;
    int64_t count = 0;
    HASH_SORT(tally->shapes, most_work_first);
    make_header(tally->shapes, top, &header);
    cli_write(&header, NULL);
    for (struct entry *shape = tally->shapes; shape; shape = shape->hh.next) {
        work += shape->count * shape->flops;
        if (count++ < top) {
            print_shape(&header, shape);
            kept_work = work;
        }
    }
    gp_row_free(&header);
    fflush(stdout);

    for (const struct entry *reason = tally->reasons; reason; reason = reason->hh.next) {
        cli_remark("%s: warning: %.15g call%s not used: %s", gp_row_get(&reason->row, "place"),
                   reason->count, plural(reason->count), reason->key);
        unusable += reason->count;
    }
    if (!is_quiet)
        cli_remark("%.15g call%s, %" PRId64 " shape%s, %.15g call%s not used", tally->calls,
                   plural(tally->calls), count, plural((double)count), unusable, plural(unusable));
    if (!is_quiet && count > top && work > 0)
        cli_remark("the top %" PRId64 " have %.1f%% of the work", top, 100 * kept_work / work);
    return count > 0;
}
