/* Adding up, so that neither the order of the inputs nor a repeated one changes the result. */
#include "stats.h"

const struct figure_name figure_names[FIGURES] = {
    {"CONVERTED refs count", "converted"},
    {"UNCONVERTED refs count", "unconverted"},
    {"REPLACED bytes", "replaced_bytes"},
    {"TOTAL bytes", "total_bytes"},
    {"CHANGED lines of code", "changed_lines"},
    {"TOTAL lines of code", "total_lines"},
    {"TIME ELAPSED s", "seconds"},
    {"WARNINGS", "warnings"},
};

const struct section_name section_names[SECTIONS] = {
    {"CUDA ref type;Count", "refs by type:", "by_type"},
    {"CUDA API;Count", "refs by API:", "by_api"},
    {"CUDA ref name;Count", "refs by names:", "by_name"},
};

const char *const side_names[SIDES] = {"CONVERTED", "UNCONVERTED"};
const char failure_line[] = "ERROR: Statistics is invalid due to failed hipification.";

static int order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* ---- Tallies */

void tally_add(struct tally **tally, const char *name, int64_t count)
{
    struct tally *entry;
    HASH_FIND_STR(*tally, name, entry);
    if (!entry) {
        entry = cli_need(calloc(1, sizeof *entry));
        entry->name = cli_need(strdup(name));
        HASH_ADD_STR(*tally, name, entry);
    }
    entry->count += count;
}

int64_t tally_get(struct tally *tally, const char *name)
{
    struct tally *entry;
    HASH_FIND_STR(tally, name, entry);
    return entry ? entry->count : 0;
}

void tally_free(struct tally **tally)
{
    struct tally *entry = *tally;
    HASH_CLEAR(hh, *tally);
    for (struct tally *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry->name);
        free(entry);
    }
}

static int compare_entries(const struct tally *a, const struct tally *b)
{
    return strcmp(a->name, b->name);
}

/* Of sorted tallies. */
static int compare_tallies(const struct tally *a, const struct tally *b)
{
    for (; a && b; a = a->hh.next, b = b->hh.next) {
        int result = a->count != b->count ? order(a->count, b->count) : compare_entries(a, b);
        if (result)
            return result;
    }
    return order(a != NULL, b != NULL);
}

/* ---- Records */

static void sort_tallies(struct record *record)
{
    for (int side = 0; side < SIDES; side++)
        for (int section = 0; section < SECTIONS; section++)
            HASH_SORT(record->tallies[side][section], compare_entries);
}

static void free_tallies(struct record *record)
{
    for (int side = 0; side < SIDES; side++)
        for (int section = 0; section < SECTIONS; section++)
            tally_free(&record->tallies[side][section]);
}

void record_free(struct record *record)
{
    free_tallies(record);
    free(record->file);
    free(record);
}

/* Positive if `a` is the one to keep: it succeeded, says more than hipify-perl's, ports more. */
static int compare_counts(const struct record *a, const struct record *b)
{
    int result = order(b->failed, a->failed);
    if (!result)
        result = order(a->figures[TOTAL_BYTES] > 0, b->figures[TOTAL_BYTES] > 0);
    for (int i = 0; i < CENTISECONDS && !result; i++)
        result = order(a->figures[i], b->figures[i]);
    return result;
}

static int compare_details(const struct record *a, const struct record *b)
{
    int result = 0;
    for (int i = CENTISECONDS; i < FIGURES && !result; i++)
        result = order(a->figures[i], b->figures[i]);
    for (int side = 0; side < SIDES; side++)
        for (int section = 0; section < SECTIONS && !result; section++)
            result = compare_tallies(a->tallies[side][section], b->tallies[side][section]);
    return result;
}

static const char *plain_path(const char *path)
{
    while (path[0] == '.' && path[1] == '/')
        path += 1 + strspn(path + 1, "/");
    return path;
}

void report_add_record(struct report *report, struct record *record)
{
    const char *file = plain_path(record->file);
    memmove(record->file, file, strlen(file) + 1);
    sort_tallies(record);
    struct record *twin;
    HASH_FIND_STR(report->records, record->file, twin);
    if (twin) {
        int result = compare_counts(record, twin);
        if (result)
            tally_add(&report->disputed, record->file, 1);
        if ((result ? result : compare_details(record, twin)) <= 0) {
            record_free(record);
            return;
        }
        HASH_DEL(report->records, twin);
        record_free(twin);
    }
    HASH_ADD_STR(report->records, file, record);
}

static int compare_files(const struct record *a, const struct record *b)
{
    return strcmp(a->file, b->file);
}

static void add_to_total(struct record *total, const struct record *record)
{
    for (int i = 0; i < FIGURES; i++)
        total->figures[i] += record->figures[i];
    for (int side = 0; side < SIDES; side++)
        for (int section = 0; section < SECTIONS; section++)
            for (struct tally *it = record->tallies[side][section]; it; it = it->hh.next)
                tally_add(&total->tallies[side][section], it->name, it->count);
}

double percent(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole * 100 : 0;
}

double conversion_percent(const struct record *record)
{
    int64_t left = record->figures[UNCONVERTED_REFS], all = record->figures[CONVERTED_REFS] + left;
    return all ? 100 - percent(left, all) : 0;
}

/* ---- Places */

static char *copy(const char *text)
{
    return cli_need(strdup(text ? text : ""));
}

static void append_place(struct places *list, const struct place *place)
{
    if ((list->count & (list->count - 1)) == 0)
        list->items = cli_need(reallocarray(list->items, 2 * list->count + 1, sizeof *place));
    list->items[list->count++] = (struct place){copy(plain_path(place->file)),
                                                copy(place->name),
                                                copy(place->kind),
                                                copy(place->reason),
                                                copy(place->remedy),
                                                copy(place->source),
                                                copy(place->unit),
                                                copy(place->status),
                                                place->line};
}

static bool has_compiled(const struct place *check)
{
    return strcmp(check->status, "ok") == 0 || strcmp(check->status, "included") == 0;
}

void report_add_place(struct report *report, const struct place *place)
{
    if (place->status)
        append_place(&report->checks, place);
    if (!place->status || !has_compiled(place))
        append_place(&report->places, place);
}

static void free_place(struct place *place)
{
    char *texts[] = {place->file,   place->name,   place->kind, place->reason,
                     place->remedy, place->source, place->unit, place->status};
    for (size_t i = 0; i < GP_COUNT(texts); i++)
        free(texts[i]);
}

static int compare_spots(const struct place *a, const struct place *b)
{
    int result = strcmp(a->name, b->name);
    if (!result)
        result = strcmp(a->file, b->file);
    return result ? result : order(a->line, b->line);
}

static int compare_units(const struct place *a, const struct place *b)
{
    return strcmp(a->unit, b->unit);
}

/* Of places at one spot, the first is kept: the porter's before the compiler's, with a remedy. */
static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    const int results[] = {compare_spots(a, b),          compare_units(a, b),
                           strcmp(b->remedy, a->remedy), strcmp(b->source, a->source),
                           strcmp(a->reason, b->reason), strcmp(a->kind, b->kind),
                           strcmp(b->status, a->status)};
    for (size_t i = 0; i < GP_COUNT(results); i++)
        if (results[i])
            return results[i];
    return 0;
}

static int compare_checks(const void *a, const void *b)
{
    int result = compare_units(a, b);
    return result ? result : compare_places(a, b);
}

static void sort_unique(struct places *list, int (*compare)(const void *, const void *),
                        int (*compare_keys)(const struct place *, const struct place *))
{
    if (list->count == 0)
        return;
    qsort(list->items, list->count, sizeof *list->items, compare);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        if (compare_keys(&list->items[kept - 1], &list->items[i]) == 0)
            free_place(&list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

/* ---- Blockers */

static struct blocker *block(struct report *report, const char *name, const char *file)
{
    struct blocker *blocker;
    HASH_FIND_STR(report->blockers, name, blocker);
    if (!blocker) {
        blocker = cli_need(calloc(1, sizeof *blocker));
        blocker->name = name;
        HASH_ADD_STR(report->blockers, name, blocker);
    }
    tally_add(&blocker->files, file, 1);
    tally_add(&report->places_by_file, file, 0);
    return blocker;
}

static int compare_blockers(const struct blocker *a, const struct blocker *b)
{
    int result = order(a->harm, b->harm);
    result = result ? result : order(b->has_failed, a->has_failed);
    if (!result)
        result = order(HASH_COUNT(b->files), HASH_COUNT(a->files));
    if (!result)
        result = order((int64_t)b->place_count, (int64_t)a->place_count);
    return result ? result : strcmp(a->name, b->name);
}

static enum harm worst_harm(const struct blocker *blocker)
{
    enum harm harm = blocker->references || !blocker->place_count ? STOPS_BUILD : ADVICE;
    for (size_t i = 0; i < blocker->place_count; i++)
        harm = harm_of(&blocker->places[i]) < harm ? harm_of(&blocker->places[i]) : harm;
    return harm;
}

static void count_files_by_harm(struct report *report)
{
    struct tally *seen = NULL;
    for (const struct blocker *blocker = report->blockers; blocker; blocker = blocker->hh.next) {
        for (const struct tally *it = blocker->files; it; it = it->hh.next) {
            report->files_by_harm[blocker->harm] += tally_get(seen, it->name) == 0;
            tally_add(&seen, it->name, 1);
        }
    }
    report->blocked_files = report->files_by_harm[WRONG] + report->files_by_harm[STOPS_BUILD];
    tally_free(&seen);
}

static int compare_harms(const void *left, const void *right)
{
    int result = order(harm_of(left), harm_of(right));
    return result ? result : compare_places(left, right);
}

static void rank_blockers(struct report *report)
{
    for (struct record *record = report->records; record; record = record->hh.next) {
        struct tally *names = record->failed ? NULL : record->tallies[UNCONVERTED][BY_NAME];
        for (struct tally *it = names; it; it = it->hh.next)
            block(report, it->name, record->file)->references += it->count;
    }
    for (size_t i = 0; i < report->places.count; i++) {
        const struct place *place = &report->places.items[i];
        struct blocker *blocker = block(report, place->name, place->file);
        if (blocker->place_count++ == 0)
            blocker->places = place;
        tally_add(&report->places_by_file, place->file, 1);
    }
    /* An error in a header holds up every file that includes it. */
    for (size_t i = 0; i < report->checks.count; i++) {
        const struct place *check = &report->checks.items[i];
        if (!has_compiled(check))
            block(report, check->name, check->unit);
    }
    for (struct blocker *blocker = report->blockers; blocker; blocker = blocker->hh.next) {
        HASH_SORT(blocker->files, compare_entries);
        if (blocker->places)
            qsort((void *)blocker->places, blocker->place_count, sizeof *blocker->places,
                  compare_harms);
        blocker->harm = worst_harm(blocker);
        for (size_t i = 0; i < blocker->place_count; i++)
            blocker->has_failed |= is_failure(&blocker->places[i]);
    }
    HASH_SORT(report->blockers, compare_blockers);
    count_files_by_harm(report);
}

void report_finish(struct report *report)
{
    HASH_SORT(report->disputed, compare_entries);
    for (struct tally *it = report->disputed; it; it = it->hh.next)
        cli_remark("%s: warning: has two different sets of statistics; the one that ports more "
                   "is counted",
                   it->name);
    HASH_SORT(report->records, compare_files);
    for (struct record *record = report->records; record; record = record->hh.next) {
        report->files++;
        report->failed_files += record->failed;
        report->converted_files += !record->failed && record->figures[CONVERTED_REFS] > 0;
        report->changed_files += !record->failed && record->figures[CHANGED_LINES] > 0;
        if (!record->failed)
            add_to_total(&report->total, record);
    }
    sort_tallies(&report->total);
    sort_unique(&report->places, compare_places, compare_spots);
    sort_unique(&report->checks, compare_checks, compare_units);
    for (size_t i = 0; i < report->checks.count; i++) {
        report->compiled += has_compiled(&report->checks.items[i]);
        report->included += strcmp(report->checks.items[i].status, "included") == 0;
        report->lack_dependency += strcmp(report->checks.items[i].status, "missing") == 0;
    }
    rank_blockers(report);
}

static void free_places(struct places *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_place(&list->items[i]);
    free(list->items);
}

void report_free(struct report *report)
{
    struct blocker *blocker = report->blockers;
    HASH_CLEAR(hh, report->blockers);
    for (struct blocker *next; blocker; blocker = next) {
        next = blocker->hh.next;
        tally_free(&blocker->files);
        free(blocker);
    }
    struct record *record = report->records;
    HASH_CLEAR(hh, report->records);
    for (struct record *next; record; record = next) {
        next = record->hh.next;
        record_free(record);
    }
    free_tallies(&report->total);
    free_places(&report->places);
    free_places(&report->checks);
    for (int i = 0; i < FACTS; i++)
        free(report->facts[i]);
    tally_free(&report->disputed);
    tally_free(&report->places_by_file);
}
