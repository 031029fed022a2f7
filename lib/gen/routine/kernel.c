/* A whole kernel file: checks what was asked for, and puts the parts together. */
#include "gen/routine/routine.h"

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
    if (update && g->plan.routine->after)
        return gp_fail(err, "Winograd takes every alpha and beta, and no narrower update");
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

enum gp_status gen_tiled_generate(const struct gp_problem *problem, const struct gp_config *config,
                                  const struct gp_device *device,
                                  const struct gp_kernel_options *options, char **source,
                                  struct gp_error *err)
{
    struct gemm g = {0};
    if (options)
        g.options = *options;
    *source = NULL;
    GP_TRY(gen_plan(config, problem, device, &g.plan, err));
    GP_TRY(choose_update(&g, err));
    return gen_file_print(
        (struct file){&g, problem, config, titles[problem->op], .emit = emit_kernels}, source, err);
}
