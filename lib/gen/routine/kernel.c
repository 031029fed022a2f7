/* A whole kernel file: checks what was asked for, and puts the parts together. */
#include "gen/routine/routine.h"

#include <stdlib.h>

struct request {
    struct gemm gemm;
    const struct gp_config *config; /* as it was given */
    FILE *stream;
};

static enum gp_status choose_update(struct gemm *g, struct gp_error *err)
{
    const struct gp_problem *problem = g->plan.problem;
    unsigned update = g->options.update;
    bool is_sum = update & GP_UPDATE_SUM && !(update & GP_UPDATE_BETA);
    g->reads_c = g->plan.variant.reads_c;
    g->has_beta = g->reads_c && !is_sum;
    g->has_alpha = !(update & GP_UPDATE_NO_ALPHA);
    if (update && g->plan.routine->is_general)
        return gp_fail(err, "a general kernel takes every alpha and beta, and no narrower update");
    if (update & GP_UPDATE_SET && update & (GP_UPDATE_SUM | GP_UPDATE_BETA))
        return gp_fail(err, "update set does not read C, so it cannot go with %s",
                       update & GP_UPDATE_BETA ? "beta" : "sum");
    if (update & GP_UPDATE_SET && g->reads_c)
        return gp_fail(err, "update set does not read C, so it needs beta 0");
    if (is_sum && (problem->beta[0] != 1 || problem->beta[1] != 0))
        return gp_fail(err, "update sum adds to C as it is, so it needs beta 1");
    if (update & GP_UPDATE_BETA && !g->reads_c)
        return gp_fail(err, "update beta reads C, so it needs a beta other than 0");
    if (!g->has_alpha && (problem->alpha[0] != 1 || problem->alpha[1] != 0))
        return gp_fail(err, "update no-alpha needs alpha 1");
    return GP_OK;
}

static void emit_kernels(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    gen_header_begin(g);
    for (const struct stage *const *stage = plan->stages; *stage; stage++)
        if ((*stage)->declare)
            (*stage)->declare(g);

    gp_line(g->out, "#define INLINE static inline __attribute__((always_inline))");
    if (plan->variant.dtype == GP_F64 || plan->variant.dtype == GP_C64)
        gp_line(g->out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    if (plan->sides[RIGHT].is_image)
        gp_line(g->out, "__constant sampler_t nearest =\n    CLK_NORMALIZED_COORDS_FALSE | "
                        "CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;");
    gp_helpers_here(g->out);

    for (const struct stage *const *stage = plan->stages; *stage; stage++)
        (*stage)->emit(g);
}

static const char *const titles[] = {
    [GP_GEMM] = "C = alpha * op(A) * op(B) + beta * C",
    [GP_SYMM] = "The product with a symmetric matrix",
    [GP_HEMM] = "The product with a Hermitian matrix",
    [GP_SYRK] = "The rank-k update of a symmetric matrix",
    [GP_HERK] = "The rank-k update of a Hermitian matrix",
    [GP_SYR2K] = "The rank-2k update of a symmetric matrix",
    [GP_HER2K] = "The rank-2k update of a Hermitian matrix",
    [GP_TRMM] = "The product with a triangular matrix",
    [GP_TRSM] = "The solution of a triangular system",
    [GP_GEMV] = "y = alpha * op(A) * x + beta * y",
    [GP_SYMV] = "y = alpha * A * x + beta * y for a symmetric A",
    [GP_HEMV] = "y = alpha * A * x + beta * y for a Hermitian A",
    [GP_CONV] = "The convolution of images A with weights B",
};

static void print_job(const struct request *request)
{
    struct gp_row row = {0};
    char config[GP_CONFIG_TEXT];
    gp_problem_write(request->gemm.plan.call, &row);
    gp_config_format(request->config, config);
    fprintf(request->stream, "/*\n * %s, by gpuport's generator %s.\n *\n * job:",
            titles[request->gemm.plan.call->op], GP_GENERATOR_VERSION);
    for (size_t i = 0; i < row.count; i++)
        fprintf(request->stream, " %s=%s", row.cells[i].name, row.cells[i].text);
    fprintf(request->stream, "\n * config: %s\n", config);
    bool failed = row.failed;
    gp_row_free(&row);
    if (failed)
        gp_pool_fail(&request->gemm.out->pool, GP_HOST, "out of memory");
}

static void print_file(void *context)
{
    struct request *request = context;
    struct gemm *g = &request->gemm;
    gp_source_start(g->out, g->plan.variant.is_wide ? "long" : "int");
    emit_kernels(g);
    gp_source_optimise(g->out);
    print_job(request);
    gen_header_end(g, request->stream);
    char *body = gp_source_print(g->out);
    fputs(body, request->stream);
    free(body);
}

enum gp_status gp_kernel_generate(const struct gp_problem *problem, const struct gp_config *config,
                                  const struct gp_device *device,
                                  const struct gp_kernel_options *options, char **source,
                                  struct gp_error *err)
{
    struct gp_source out = {0};
    struct request request = {.gemm.out = &out, .config = config};
    struct gemm *g = &request.gemm;
    if (options)
        g->options = *options;
    *source = NULL;
    GP_TRY(gen_plan(config, problem, device, &g->plan, err));
    GP_TRY(choose_update(g, err));

    size_t size;
    request.stream = open_memstream(source, &size);
    if (!request.stream)
        return gp_fail_memory(err);
    enum gp_status status = gp_pool_run(&out.pool, print_file, &request, err);
    gp_pool_free(&out.pool);
    if (fclose(request.stream) != 0 && status == GP_OK)
        status = gp_fail_memory(err);
    if (status != GP_OK) {
        free(*source);
        *source = NULL;
    }
    return status;
}
