/* From rows to one time for each config on each shape of each tree. */
#include "train.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define uthash_fatal(message) cli_die("out of memory")
#include <uthash.h>

/* Each distinct key is held once. Sorting the keys gives an order that the rows' does not affect.
 */
struct entry {
    UT_hash_handle hh;
    uint32_t rank;
    union {
        struct {
            struct gp_row labels;
            enum gp_dtype dtype;
            char newest[40];
        } group;
        struct gp_config config;
        struct entry *spelled; /* the config, for one of its spellings */
        struct {
            struct entry *group;
            struct shape shape;
        } problem;
    };
    char key[];
};

struct measurement {
    struct entry *problem, *config;
    float ms;
    int trust; /* only the most trusted measurements of a job count */
};

struct reading {
    const struct settings *settings;
    struct entry *groups, *configs, *spellings, *problems;
    struct entry *faults; /* a config, with the device and type on which it came out wrong */
    struct measurement *measurements;
    size_t count, capacity, rows, not_ok, not_selected, not_configs, not_arms;
};

static struct entry *intern(struct entry **set, const char *key, bool *is_new)
{
    struct entry *entry;
    size_t length = strlen(key);
    HASH_FIND(hh, *set, key, length, entry);
    *is_new = !entry;
    if (!entry) {
        entry = cli_need(calloc(1, sizeof *entry + length + 1));
        memcpy(entry->key, key, length + 1);
        HASH_ADD_KEYPTR(hh, *set, entry->key, length, entry);
    }
    return entry;
}

static void free_set(struct entry *set)
{
    struct entry *entry = set;
    HASH_CLEAR(hh, set);
    for (struct entry *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
}

static char *join(const char *prefix, const struct gp_row *row)
{
    char *line = cli_need(gp_table_format(row, row));
    char *key = cli_need(gp_text_format("%s%s", prefix, line));
    free(line);
    return key;
}

static bool is_set(const struct gp_row *row, const char *name)
{
    const char *text = gp_row_get(row, name);
    return *text && gp_text_strtod(text, NULL) != 0;
}

static struct entry *find_config(struct reading *reading, const struct gp_row *row)
{
    bool is_new;
    struct entry *spelling = intern(&reading->spellings, gp_row_get(row, "config"), &is_new);
    if (is_new) {
        struct gp_error err;
        struct gp_config config;
        char text[GP_CONFIG_TEXT];
        if (gp_config_parse(spelling->key, &config, &err) != GP_OK) {
            gp_error_locate(&err, row->file, row->line);
            cli_die("%s", err.message);
        }
        gp_config_format(&config, text);
        spelling->spelled = intern(&reading->configs, text, &is_new);
        spelling->spelled->config = config;
    }
    return spelling->spelled;
}

static struct entry *find_group(struct reading *reading, const struct gp_row *row,
                                const struct gp_problem *problem)
{
    static const char *const stamps[] = {"device", "driver", "generator"};
    struct gp_row labels = {0};
    for (size_t i = 0; i < GP_COUNT(stamps); i++)
        gp_row_add(&labels, stamps[i], gp_row_get(row, stamps[i]));
    gp_row_add(&labels, "cold", is_set(row, "cold") ? "1" : "");
    gp_row_add(&labels, "ip", reading->settings->is_arm ? gp_row_get(row, "ip") : "");
    /* Arm's trees tell only types apart. */
    struct gp_problem plain = {.dtype = problem->dtype, .out_dtype = problem->dtype};
    gp_label_problem(reading->settings->is_arm ? &plain : problem, &labels);

    bool is_new;
    char *key = join("", &labels);
    struct entry *entry = intern(&reading->groups, key, &is_new);
    free(key);
    entry->group.dtype = problem->dtype;
    if (is_new)
        entry->group.labels = labels;
    else
        gp_row_free(&labels);
    for (enum gp_label i = GP_LABEL_ARCHITECTURE; i <= GP_LABEL_VENDOR; i++) {
        const char *name = gp_label_names[i], *text = gp_row_get(row, name);
        if (strcmp(text, gp_row_get(&entry->group.labels, name)) > 0)
            gp_row_set(&entry->group.labels, name, text);
    }
    const char *timestamp = gp_row_get(row, "timestamp");
    if (strverscmp(timestamp, entry->group.newest) > 0)
        gp_text_print(entry->group.newest, sizeof entry->group.newest, "%s", timestamp);
    return entry;
}

static struct entry *find_problem(struct reading *reading, struct entry *group,
                                  const struct gp_problem *problem)
{
    struct gp_problem same = gp_problem_row_major(problem);
    char key[GP_PROBLEM_TEXT + 32], words[GP_PROBLEM_TEXT];
    bool is_new;
    gp_problem_format(problem->op == GP_GEMM ? &same : problem, words);
    gp_text_print(key, sizeof key, "%p %s", (void *)group, words);

    struct entry *entry = intern(&reading->problems, key, &is_new);
    struct shape *shape = &entry->problem.shape;
    if (is_new) {
        entry->problem.group = group;
        *shape = (struct shape){.size = {same.m, same.n, same.k, same.batch}};
        gp_features_of_problem(problem, shape->features);
        shape->words = problem->op == GP_GEMM ? NULL : cli_need(strdup(words));
    }
    /* Every row of a problem repeats its count. */
    shape->count = fmax(shape->count, problem->count);
    return entry;
}

static char *fault_key(const struct entry *group, const struct entry *config)
{
    const struct gp_row *labels = &group->group.labels;
    return cli_need(gp_text_format("%s\n%s\n%s\n%s\n%s", config->key, gp_row_get(labels, "device"),
                                   gp_row_get(labels, "driver"), gp_row_get(labels, "generator"),
                                   gp_row_get(labels, "dtype")));
}

static void note_fault(struct reading *reading, const struct gp_row *row, struct entry *group,
                       struct entry *config)
{
    bool is_new;
    char *key = fault_key(group, config);
    intern(&reading->faults, key, &is_new);
    free(key);
    if (is_new)
        cli_remark("%s:%" PRId64 ": warning: %s gave a wrong result, so no leaf will hold it",
                   row->file ? row->file : "-", row->line, config->key);
}

static bool suits_arm(const struct gp_problem *problem, const struct gp_config *config)
{
    enum gp_tree_kind kind;
    int fields[GP_MLGO_MOST_FIELDS];
    enum gp_dtype dtype = problem->dtype;
    return problem->op == GP_GEMM && !problem->coding[GP_B].format &&
           (dtype == GP_F32 || dtype == GP_F16 || dtype == GP_QASYMM8) &&
           gp_config_to_arm(config, &kind, fields) &&
           gp_arm_allows(kind, dtype, fields, NULL) == GP_OK;
}

static bool is_selected(const struct gp_row *row, const struct gp_row *only)
{
    for (size_t i = 0; i < only->count; i++)
        if (!gp_text_same(gp_row_get(row, only->cells[i].name), only->cells[i].text))
            return false;
    return true;
}

static float read_time(const struct gp_row *row)
{
    struct gp_error err;
    double ms = 0;
    const char *text = gp_row_get(row, "time_ms");
    enum gp_status status = gp_text_real("time_ms", text, &ms, &err);
    if (status == GP_OK && (ms < 0 || ms > 1e12))
        status = gp_fail(&err, "time_ms %s is not between 0 and 1e12", text);
    if (status != GP_OK)
        gp_error_locate(&err, row->file, row->line);
    cli_check(status, &err);
    return (float)fmax(ms, 1e-9);
}

static void read_row(struct reading *reading, struct gp_row *row)
{
    const char *status = gp_row_get(row, "status"), *stage = gp_row_get(row, "stage");
    bool is_ok = gp_text_same(status, "ok"), is_wrong = gp_text_same(status, "wrong");
    bool is_final = gp_text_same(stage, "final"), is_control = gp_text_same(stage, "control");
    bool is_config = *gp_row_get(row, "config") && !*gp_row_get(row, "kernel");
    reading->rows++;
    if (!is_selected(row, &reading->settings->only)) {
        reading->not_selected++;
        return;
    }
    reading->not_ok += !is_ok;
    reading->not_configs += is_ok && !is_config;
    if (!is_config || !(is_wrong || (is_ok && !is_control)))
        return;

    struct gp_error err;
    struct gp_problem problem;
    cli_check(gp_problem_read(row, &problem, &err), &err);
    struct entry *config = find_config(reading, row), *group = find_group(reading, row, &problem);
    if (is_wrong) {
        note_fault(reading, row, group, config);
    } else if (reading->settings->is_arm && !suits_arm(&problem, &config->config)) {
        reading->not_arms++;
    } else if (gp_problem_flops(&problem) > 0) {
        if (reading->count == reading->capacity)
            reading->measurements = cli_need(
                reallocarray(reading->measurements, reading->capacity = 2 * reading->count + 64,
                             sizeof *reading->measurements));
        reading->measurements[reading->count++] =
            (struct measurement){find_problem(reading, group, &problem), config, read_time(row),
                                 2 * !is_set(row, "disturbed") + is_final};
    }
}

static int by_key(const struct entry *a, const struct entry *b)
{
    return strcmp(a->key, b->key);
}

static int by_age(const struct entry *a, const struct entry *b)
{
    int order =
        strcmp(gp_row_get(&a->group.labels, "device"), gp_row_get(&b->group.labels, "device"));
    order = order ? order : strverscmp(a->group.newest, b->group.newest);
    return order ? order : strverscmp(a->key, b->key);
}

static int by_group(const struct entry *a, const struct entry *b)
{
    int order = (int)a->problem.group->rank - (int)b->problem.group->rank;
    return order ? order : strverscmp(a->key, b->key);
}

static size_t rank(struct entry **set, int (*compare)(const struct entry *, const struct entry *))
{
    uint32_t count = 0;
    HASH_SORT(*set, compare);
    for (struct entry *entry = *set; entry; entry = entry->hh.next)
        entry->rank = count++;
    return count;
}

static int by_job(const void *x, const void *y)
{
    const struct measurement *a = x, *b = y;
    if (a->problem != b->problem)
        return a->problem->rank < b->problem->rank ? -1 : 1;
    if (a->config != b->config)
        return a->config->rank < b->config->rank ? -1 : 1;
    return a->trust != b->trust ? b->trust - a->trust : (a->ms > b->ms) - (a->ms < b->ms);
}

static bool is_faulty(const struct reading *reading, const struct measurement *job)
{
    struct entry *found = NULL;
    if (reading->faults) {
        char *key = fault_key(job->problem->problem.group, job->config);
        HASH_FIND_STR(reading->faults, key, found);
        free(key);
    }
    return found;
}

/* Takes the sorted measurements of one problem, and gives each job the median of its own. */
static struct shape make_shape(const struct reading *reading, const struct measurement *first,
                               const struct measurement *end)
{
    struct shape shape = first->problem->problem.shape;
    shape.timings = cli_need(calloc(end - first, sizeof *shape.timings));
    for (const struct measurement *next = first; first < end; first = next) {
        size_t trusted = 0;
        for (; next < end && next->config == first->config; next++)
            trusted += next->trust == first->trust;
        if (!is_faulty(reading, first))
            shape.timings[shape.timing_count++] = (struct timing){
                first->config->rank, (first[(trusted - 1) / 2].ms + first[trusted / 2].ms) / 2};
    }
    shape_finish(&shape);
    return shape;
}

static void add_shape(struct results *results, const struct entry *entry, bool starts_group,
                      struct shape shape)
{
    if (starts_group) {
        struct group *group = &results->groups[results->group_count++];
        group->dtype = entry->group.dtype;
        gp_row_merge(&group->labels, &entry->group.labels);
    }
    struct group *group = &results->groups[results->group_count - 1];
    if ((group->count & (group->count - 1)) == 0)
        group->shapes = cli_need(reallocarray(group->shapes, 2 * group->count + 1, sizeof shape));
    group->shapes[group->count++] = shape;
}

static void collect(struct reading *reading, struct results *results)
{
    *results = (struct results){.config_count = rank(&reading->configs, by_key)};
    results->configs = cli_need(calloc(results->config_count + 1, sizeof *results->configs));
    for (const struct entry *entry = reading->configs; entry; entry = entry->hh.next)
        results->configs[entry->rank] = entry->config;
    results->groups = cli_need(calloc(rank(&reading->groups, by_age) + 1, sizeof *results->groups));
    rank(&reading->problems, by_group);
    if (reading->count > 0)
        qsort(reading->measurements, reading->count, sizeof *reading->measurements, by_job);

    const struct entry *current = NULL;
    for (size_t first = 0, end = 0; first < reading->count; first = end) {
        const struct entry *problem = reading->measurements[first].problem;
        while (end < reading->count && reading->measurements[end].problem == problem)
            end++;
        struct shape shape =
            make_shape(reading, reading->measurements + first, reading->measurements + end);
        if (shape.timing_count == 0) {
            free(shape.timings);
            free(shape.words);
            continue;
        }
        add_shape(results, problem->problem.group, problem->problem.group != current, shape);
        current = problem->problem.group;
    }
}

static void account(const struct reading *reading, bool has_results)
{
    const struct {
        size_t count;
        const char *why;
    } skipped[] = {
        {reading->not_selected, "left out by --only"},
        {reading->not_ok, "not ok"},
        {reading->not_configs, "without a config of the generator's"},
        {reading->not_arms, "with a config or type that Arm's library cannot use"},
    };
    char text[512] = "";
    for (size_t i = 0; i < GP_COUNT(skipped); i++)
        if (skipped[i].count)
            gp_text_append(text, sizeof text, ", %zu %s", skipped[i].count, skipped[i].why);
    const char *plural = reading->rows == 1 ? "" : "s";
    if (!has_results)
        cli_die("there is no ok result to learn from: %zu row%s%s", reading->rows, plural, text);
    if (!reading->settings->is_quiet)
        cli_remark("%zu row%s%s", reading->rows, plural, text);
}

void results_read(struct cli_input *input, const struct settings *settings, struct results *results)
{
    static const char *const needed[] = {"config", "status", "time_ms"};
    for (size_t i = 0; i < GP_COUNT(needed) && input->header.count > 0; i++)
        if (!gp_row_has(&input->header, needed[i]))
            cli_die("%s: there is no column %s; results come from ktune or kbench",
                    input->header.file ? input->header.file : "-", needed[i]);
    struct reading reading = {.settings = settings};
    struct gp_row row = {0};
    while (cli_input_next(input, &row))
        read_row(&reading, &row);
    gp_row_free(&row);
    collect(&reading, results);
    account(&reading, results->group_count > 0);

    for (struct entry *entry = reading.groups; entry; entry = entry->hh.next)
        gp_row_free(&entry->group.labels);
    free_set(reading.groups);
    free_set(reading.configs);
    free_set(reading.spellings);
    free_set(reading.problems);
    free_set(reading.faults);
    free(reading.measurements);
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < results->group_count; i++)
        group_free(&results->groups[i]);
    free(results->groups);
    free(results->configs);
}
