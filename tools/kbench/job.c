/* From a row to a job. */
#include "job.h"

#include "t1/t1.h"
#include "verify/harness.h"

#include "base/file.h"
#include "base/text.h"
#include "blas/choice.h"
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <xxhash.h>

enum { MOST_KERNEL_BYTES = 16 << 20 };

/* Each is read once, and kept to the end. */
static struct kernel_file {
    char *path, *text;
    struct gp_row row;
    struct t1 *t1;
    UT_hash_handle hh;
} * kernel_files;

static bool has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');
    return dot && gp_text_same(dot, suffix);
}

bool job_is_t1_path(const char *path)
{
    return has_suffix(path, ".json");
}

bool job_is_kernel_path(const char *path)
{
    return has_suffix(path, ".cl") || job_is_t1_path(path);
}

static enum gp_status read_kernel(struct kernel_file *file, struct gp_error *err)
{
    size_t size = 0;
    if (job_is_t1_path(file->path))
        return t1_load(file->path, true, &file->t1, err);
    /* Standard input has been looked at, so its start lies in the stream's buffer. */
    if (strcmp(file->path, "-") != 0)
        GP_TRY(gp_file_read_text(file->path, MOST_KERNEL_BYTES, &file->text, &size, err));
    else if (getdelim(&file->text, &size, '\0', stdin) < 0)
        return gp_fail(err, "standard input holds no kernel");
    char *start = file->text + gp_text_mark_bytes(file->text);
    memmove(file->text, start, strlen(start) + 1);
    enum gp_status status = gp_kernel_job(file->text, &file->row, err);
    if (status != GP_OK)
        gp_error_locate(err, file->path, 0);
    return status;
}

static void check(enum gp_status status, struct gp_error *err, const struct gp_row *row)
{
    if (status != GP_OK && row)
        gp_error_locate(err, row->file, row->line);
    cli_check(status, err);
}

static const struct kernel_file *find_kernel(const char *path, const struct gp_row *asker)
{
    struct kernel_file *file;
    struct gp_error err;
    HASH_FIND_STR(kernel_files, path, file);
    if (file)
        return file;
    file = cli_need(calloc(1, sizeof *file));
    file->path = cli_need(strdup(path));
    HASH_ADD_KEYPTR(hh, kernel_files, file->path, strlen(path), file);
    check(read_kernel(file, &err), &err, asker);
    return file;
}

const struct gp_row *job_kernel_row(const char *path)
{
    return &find_kernel(path, NULL)->row;
}

static enum gp_status read_t1_job(struct job *job, const struct kernel_file *file,
                                  struct gp_error *err)
{
    struct t1_point point;
    GP_TRY(t1_point_parse(file->t1, gp_row_get(&job->row, "config"), &point, err));
    char *config = cli_need(t1_point_format(file->t1, &point));
    gp_row_set(&job->row, "config", config);
    job->text = job->own_text = cli_need(gp_text_format("%s%c%s", file->path, '\0', config));
    job->request.source = SOURCE_T1;
    job->request.text_bytes = strlen(file->path) + 1 + strlen(config);
    job->request.key = XXH3_64bits(job->text, job->request.text_bytes);
    job->problem_hash = XXH3_64bits(file->path, strlen(file->path));
    free(config);
    return GP_OK;
}

static void use_kernel_file(struct job *job, const struct kernel_file *file,
                            const struct gp_row *header)
{
    for (size_t i = 0; i < file->row.count; i++) {
        const struct gp_cell *cell = &file->row.cells[i];
        if (gp_row_has(header, cell->name) && !*gp_row_get(&job->row, cell->name))
            gp_row_set(&job->row, cell->name, cell->text);
    }
    job->text = file->text;
    job->request.source = SOURCE_FILE;
    job->request.text_bytes = strlen(file->text);
    job->request.key = XXH3_64bits(job->text, job->request.text_bytes);
}

static enum gp_status read_timing_columns(struct job *job, struct gp_error *err)
{
    const char *runs = gp_row_get(&job->row, "runs"), *best = gp_row_get(&job->row, "best_ms");
    int64_t count = job->request.runs;
    if (*runs)
        GP_TRY(gp_text_integer("runs", runs, 0, MOST_SAMPLES, &count, err));
    if (*best)
        GP_TRY(gp_text_real("best_ms", best, &job->best, err));
    job->request.runs = (int)count;
    job->best /= 1e3;
    return GP_OK;
}

struct job *job_make(struct gp_row *row, const struct gp_row *header, int runs)
{
    struct gp_error err;
    struct job *job = cli_need(calloc(1, sizeof *job));
    job->row = *row;
    *row = (struct gp_row){0};
    row = &job->row;
    job->request.runs = runs;
    check(read_timing_columns(job, &err), &err, row);

    const char *path = gp_row_get(row, "kernel");
    const struct kernel_file *file = *path ? find_kernel(path, row) : NULL;
    if (file && file->t1) {
        check(read_t1_job(job, file, &err), &err, row);
        return job;
    }
    if (file)
        use_kernel_file(job, file, header);
    cli_check(gp_problem_read(row, &job->request.problem, &err), &err);
    job->problem_hash = gp_problem_hash(&job->request.problem);
    const char *config = gp_row_get(row, "config");
    job->has_config = config[strspn(config, " \t")] != '\0';
    if (job->has_config)
        check(gp_config_parse(config, &job->request.config, &err), &err, row);
    return job;
}

static enum gp_status fit(struct job *job, const struct gp_device *device, struct gp_error *err)
{
    struct request *request = &job->request;
    char config[GP_CONFIG_TEXT];
    GP_TRY(harness_fit(&request->problem, device, err));
    if (!job->has_config)
        GP_TRY(gp_choose_config(&request->problem, device, &request->config, err));
    gp_config_format(&request->config, config);
    gp_row_set(&job->row, "config", config);
    GP_TRY(gp_config_fit(&request->config, &request->problem, device, err));
    if (request->source == SOURCE_GENERATOR)
        request->key = gp_kernel_key(&request->problem, &request->config);
    return GP_OK;
}

bool job_fit(struct job *job, const struct gp_device *device)
{
    struct gp_error err;
    enum gp_status status = job->request.source == SOURCE_T1 ? GP_OK : fit(job, device, &err);
    if (status != GP_UNFIT) {
        check(status, &err, &job->row);
        return true;
    }
    job->result.outcome = UNFIT;
    gp_text_print(job->result.detail, sizeof job->result.detail, "%s", err.message);
    return false;
}

void job_free(struct job *job)
{
    gp_row_free(&job->row);
    free(job->own_text);
    free(job);
}
