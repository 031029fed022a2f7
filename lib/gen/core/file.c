/* A kernel file, for any generator: the job, the rest of the header comment, and the code. */
#include "gen/core/emit.h"

#include <stdlib.h>

static void print_job(const struct file *file)
{
    struct gp_row row = {0};
    char config[GP_CONFIG_TEXT];
    gp_problem_write(file->problem, &row);
    gp_config_format(file->config, config);
    fprintf(file->stream, "/*\n * %s, by gpuport's generator %s.\n *\n * job:", file->title,
            GP_GENERATOR_VERSION);
    for (size_t i = 0; i < row.count; i++)
        fprintf(file->stream, " %s=%s", row.cells[i].name, row.cells[i].text);
    fprintf(file->stream, "\n * config: %s\n", config);
    bool failed = row.failed;
    gp_row_free(&row);
    if (failed)
        gp_pool_fail(&file->g->out->pool, GP_HOST, "out of memory");
}

static void print_file(void *context)
{
    const struct file *file = context;
    struct gemm *g = file->g;
    gp_source_start(g->out, g->plan.variant.is_wide ? "long" : "int");
    file->emit(g);
    gp_source_optimise(g->out);
    print_job(file);
    gen_header_end(g, file->stream);
    char *body = gp_source_print(g->out);
    fputs(body, file->stream);
    free(body);
}

enum gp_status gen_file_print(struct file file, char **source, struct gp_error *err)
{
    struct gp_source out = {0};
    size_t size;
    file.stream = open_memstream(source, &size);
    if (!file.stream)
        return gp_fail_memory(err);
    file.g->out = &out;
    enum gp_status status = gp_pool_run(&out.pool, print_file, &file, err);
    gp_pool_free(&out.pool);
    file.g->out = NULL;
    if (fclose(file.stream) != 0 && status == GP_OK)
        status = gp_fail_memory(err);
    if (status != GP_OK) {
        free(*source);
        *source = NULL;
    }
    return status;
}
