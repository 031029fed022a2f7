#include "tuner.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

static const unsigned arm_families =
    1u << GP_NATIVE | 1u << GP_RESHAPED_ONLY_RHS | 1u << GP_RESHAPED;

struct reading {
    struct tuner *tuner;
    struct gp_row words; /* KEY=VALUE, for lists that cli_input does not read */
    struct candidates candidates;
};

static bool is_own_column(const char *name)
{
    static const char *const others[] = {"config", "kernel",   "stage",      "disturbed",
                                         "job",    "best_ms",  "budget",     "evals",
                                         "runs",   "build_ms", "samples_ms", NULL};
    return gp_text_find(others, name) >= 0 || gp_text_find(result_columns, name) >= 0;
}

static void keep_cells(struct tuner *tuner, struct shape *shape, const struct gp_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (!is_own_column(row->cells[i].name)) {
            gp_row_set(&shape->row, row->cells[i].name, row->cells[i].text);
            gp_row_set(&tuner->user_columns, row->cells[i].name, "");
        }
    if (shape->is_t1)
        gp_row_set(&shape->row, "kernel", gp_row_get(row, "kernel"));
}

/* Rows of one problem add up their counts, unless they are jobs, which list its candidates. */
static void add_problem(void *context, struct gp_row *row)
{
    struct reading *reading = context;
    struct tuner *tuner = reading->tuner;
    struct gp_error err;
    gp_row_merge(row, &reading->words);
    struct shape *shape = shape_get(&tuner->shapes, row, 0, true, &err);
    cli_check(err.status, &err);
    struct candidate *candidate = catalog_read(&tuner->catalog, row, &err);
    cli_check(err.status, &err);
    if (candidate)
        candidates_add(&shape->listed, candidate);
    if (shape->row.count == 0) {
        keep_cells(tuner, shape, row);
    } else if (!candidate) {
        struct gp_problem again;
        cli_check(gp_problem_read(row, &again, &err), &err);
        shape->problem.count += again.count;
        gp_row_print(&shape->row, "count", "%.15g", shape->problem.count);
    }
}

/* The budget of a T1 file holds where the command line gives none. */
static void add_t1_point(void *context, struct gp_row *row)
{
    struct options *options = &((struct reading *)context)->tuner->options;
    double budget = result_number(row, "budget", INFINITY), evals = result_number(row, "evals", 0);
    if (!options->has_budget && (isfinite(budget) || evals > 0)) {
        options->budget = budget;
        options->evals = evals > 0 ? (int64_t)fmin(ceil(evals), INT32_MAX) : INT64_MAX;
    }
    add_problem(context, row);
}

static void read_problems(struct reading *reading, int count, char **operands)
{
    const struct options *options = &reading->tuner->options;
    if (count == 1 && is_t1_file(operands[0])) {
        bench_list(options, operands[0], add_t1_point, reading);
    } else if (options->is_arm) {
        int files = 0;
        for (int i = 0; i < count; i++)
            if (!cli_word(&reading->words, operands[i]))
                operands[files++] = operands[i];
        for (int i = 0; i < files; i++)
            arm_read_shapes(operands[i], add_problem, reading);
        if (count == 0)
            arm_read_shapes("-", add_problem, reading);
        else if (files == 0)
            add_problem(reading, &reading->words);
    } else {
        struct cli_input input;
        struct gp_row row = {0};
        cli_input_open(&input, count, operands, gp_columns);
        while (cli_input_next(&input, &row))
            add_problem(reading, &row);
        gp_row_free(&row);
        cli_input_close(&input);
    }
}

static void add_candidate(void *context, struct gp_row *row)
{
    struct reading *reading = context;
    struct gp_error err;
    struct candidate *candidate = catalog_read(&reading->tuner->catalog, row, &err);
    cli_check(err.status, &err);
    if (!candidate)
        cli_die("%s:%" PRId64 ": a candidate needs a config or a kernel", row->file, row->line);
    candidates_add(&reading->candidates, candidate);
}

static void read_candidates(struct reading *reading)
{
    static const char *const known[] = {"config", "kernel", NULL};
    const struct options *options = &reading->tuner->options;
    for (size_t i = 0; i < options->candidates.count; i++) {
        const char *path = options->candidates.items[i];
        size_t before = reading->candidates.count;
        if (options->is_arm)
            arm_read_candidates(path, add_candidate, reading);
        else
            log_read(path, known, add_candidate, reading);
        if (reading->candidates.count == before)
            cli_die("%s: there are no candidates", path);
    }
}

static void keep_own_part(struct tuner *tuner)
{
    struct shape *shape = tuner->shapes, *others = NULL;
    int64_t number = 0;
    HASH_CLEAR(hh, tuner->shapes);
    for (struct shape *next; shape; shape = next) {
        bool is_own = number++ % tuner->options.parts == tuner->options.part - 1;
        struct shape **table = is_own ? &tuner->shapes : &others;
        next = shape->hh.next;
        HASH_ADD(hh, *table, key, sizeof shape->key, shape);
    }
    shapes_free(others);
}

void workload_read(struct tuner *tuner, int count, char **operands)
{
    struct reading reading = {.tuner = tuner};
    read_problems(&reading, count, operands);
    if (!tuner->shapes)
        cli_die("there are no problems to tune");
    if (tuner->options.t4 && HASH_COUNT(tuner->shapes) > 1)
        cli_die("a T4 file holds one problem, and there are %u", HASH_COUNT(tuner->shapes));
    if (tuner->options.is_arm && !tuner->options.families)
        tuner->options.families = arm_families;
    tuner->options.keeps_samples = tuner->options.t4 || tuner->shapes->is_t1;
    keep_own_part(tuner);
    read_candidates(&reading);
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next)
        for (size_t i = 0; i < reading.candidates.count && !shape->is_t1; i++)
            candidates_add(&shape->listed, reading.candidates.items[i]);
    free(reading.candidates.items);
    gp_row_free(&reading.words);
}
