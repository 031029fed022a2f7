#include "tuner.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

/* clang-format off */
const char *const problem_columns[] = {
    "name", "count", "op", "dtype", "out_dtype", "epilogue", "m", "n", "k", "batch", "trans_a",
    "trans_b", "order", "lda", "ldb", "ldc", "offset_a", "offset_b", "offset_c", "stride_a",
    "stride_b", "stride_c", "alpha", "beta", "zero_a", "zero_b", "zero_c", "incx", "incy", "side",
    "uplo", "diag", "descriptor", "mb", "layout", "bias_by", "offset_bias", "kl", "ku",
    "format_b", "scaling_a", "scaling_b", "zeros_b", "offset_scales_a", "offset_scales_b",
    "offset_zeros_b", "allow_winograd", "allow_half", NULL,
};

const char *const result_columns[] = {
    "device", "driver", "generator", "timestamp", "cold", "status", "time_ms", "spread", "gflops",
    "error", "detail", "vendor", "architecture", NULL,
};

/* What one looks for in a log comes first. It has every column, so that any problem may follow. */
static const char *const first_columns[] = {
    "name", "m", "n", "k", "batch", "dtype", "trans_a", "trans_b", "config", "status", "time_ms",
    "spread", "gflops", "stage", "disturbed", "count", NULL,
};
/* clang-format on */

static bool is_from_this_device(const struct tuner *tuner, const struct gp_row *row)
{
    return strcmp(gp_row_get(row, "device"), tuner->device.name) == 0 &&
           strcmp(gp_row_get(row, "driver"), tuner->device.driver) == 0 &&
           (strcmp(gp_row_get(row, "generator"), GP_GENERATOR_VERSION) == 0 ||
            *gp_row_get(row, "kernel"));
}

static bool is_control(const struct gp_row *row)
{
    return gp_text_same(gp_row_get(row, "stage"), stage_names[STAGE_CONTROL]);
}

static void note_if_wrong(const struct tuner *tuner, struct candidate *candidate,
                          const struct gp_row *row)
{
    if (candidate && gp_text_same(gp_row_get(row, "status"), "wrong") &&
        is_from_this_device(tuner, row))
        candidate->is_wrong = true;
}

static void record(struct tuner *tuner, struct shape *shape, struct trial *trial,
                   const struct gp_row *row)
{
    if (is_control(row) && gp_text_same(gp_row_get(row, "status"), "ok"))
        return;
    note_if_wrong(tuner, trial->candidate, row);
    shape_record(shape, trial, row);
    if (tuner->t4)
        t4_add(tuner->t4, row);
}

/* Times compare only within one device, driver, generator and kind of timing. */
static uint64_t origin_of(const struct gp_row *row)
{
    static const char *const names[] = {"device", "driver", "generator", "cold"};
    uint64_t origin = 0;
    for (size_t i = 0; i < GP_COUNT(names); i++) {
        const char *text = gp_row_get(row, names[i]);
        origin = XXH3_64bits_withSeed(text, strlen(text), origin);
    }
    return origin;
}

/* Rows that this version cannot read, as a later one may write them, give no hint. */
static void take_hint(void *context, struct gp_row *row)
{
    struct tuner *tuner = context;
    struct gp_error err;
    struct candidate *candidate = catalog_read(&tuner->catalog, row, &err);
    bool is_job = !*gp_row_get(row, "status");
    if (is_job)
        cli_check(err.status, &err);
    if (!candidate || candidate->kernel || is_control(row))
        return;
    note_if_wrong(tuner, candidate, row);
    struct shape *shape = is_job ? shape_get(&tuner->shapes, row, 0, false, &err)
                                 : shape_get(&tuner->hint_shapes, row, origin_of(row), true, &err);
    if (shape && !is_job)
        shape_record(shape, shape_add_trial(shape, candidate), row);
    else if (shape && space_allows(tuner, shape, candidate))
        candidates_add(&shape->queue, candidate);
}

static void take_logged(void *context, struct gp_row *row)
{
    struct tuner *tuner = context;
    struct gp_error err;
    struct shape *shape = shape_get(&tuner->shapes, row, 0, false, &err);
    if (!*gp_row_get(row, "status"))
        return;
    if (!shape || !is_from_this_device(tuner, row) ||
        (result_number(row, "cold", 0) > 0) != tuner->options.is_cold) {
        take_hint(tuner, row);
        return;
    }
    struct candidate *candidate = catalog_read(&tuner->catalog, row, &err);
    if (err.status == GP_OK)
        record(tuner, shape, shape_add_trial(shape, candidate), row);
}

static void add_columns(struct gp_row *header, const char *const *names)
{
    for (; *names; names++)
        gp_row_set(header, *names, "");
}

/* The columns without which a row of this run would be read back as another. */
static struct gp_row list_needed(const struct tuner *tuner)
{
    struct gp_row needed = {0};
    add_columns(&needed, (const char *const[]){"status", "time_ms", "config", "device", "driver",
                                               "generator", "cold", NULL});
    for (const struct shape *shape = tuner->shapes; shape; shape = shape->hh.next) {
        if (!shape->is_t1)
            gp_problem_write(&shape->problem, &needed);
        for (size_t i = 0; i < shape->listed.count; i++)
            if (shape->listed.items[i]->kernel)
                gp_row_set(&needed, "kernel", "");
    }
    return needed;
}

void history_open(struct tuner *tuner)
{
    if (tuner->options.t4)
        tuner->t4 = t4_new();
    for (size_t i = 0; i < tuner->options.hints.count; i++)
        log_read(tuner->options.hints.items[i], gp_columns, take_hint, tuner);
    struct gp_row header = {0}, needed = list_needed(tuner);
    add_columns(&header, first_columns);
    add_columns(&header, problem_columns);
    gp_row_set(&header, "kernel", "");
    add_columns(&header, result_columns);
    if (tuner->options.keeps_samples)
        add_columns(&header, (const char *const[]){"build_ms", "samples_ms", NULL});
    gp_row_merge(&header, &tuner->user_columns);
    tuner->log = log_open(tuner->options.log, &header, &needed, take_logged, tuner);
    gp_row_free(&header);
    gp_row_free(&needed);
}

void history_add(struct tuner *tuner, struct shape *shape, struct trial *trial,
                 const struct gp_row *result)
{
    struct gp_row row = {0};
    gp_row_merge(&row, result);
    gp_row_merge(&row, &shape->row);
    gp_row_set(&row, "vendor", tuner->device.vendor);
    gp_row_set(&row, "architecture", tuner->device.architecture);
    if (trial->candidate)
        candidate_write(trial->candidate, &row);
    progress_clear(tuner);
    log_append(tuner->log, &row);
    double best = shape_best_time(shape);
    record(tuner, shape, trial, &row);
    if (shape_best_time(shape) < best)
        tuner->improved = shape;
    gp_row_free(&row);
}
