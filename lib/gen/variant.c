/* Which problems can share a build. */
#include "gen/plan.h"

#include <string.h>
#include <xxhash.h>

static void describe_operand(const struct gp_problem *problem, enum gp_operand operand, int most,
                             struct variant *variant)
{
    static const char sizes[3][2] = {{'m', 'k'}, {'k', 'n'}, {'m', 'n'}};
    const enum gp_transpose trans[] = {problem->trans_a, problem->trans_b, GP_NO_TRANS};
    const struct gp_layout *layout = &problem->layout[operand];
    struct gp_extent extent = gp_problem_extent(problem, operand);
    bool along_columns = (problem->order == GP_ROW_MAJOR) == (trans[operand] == GP_NO_TRANS);
    /* Lines of one element that follow one another are one line the other way. */
    if (extent.length == 1 && layout->ld == 1) {
        along_columns = !along_columns;
        extent = (struct gp_extent){1, extent.lines};
    }
    variant->along[operand] = (unsigned char)sizes[operand][along_columns];
    variant->align[operand] =
        gen_width(layout->offset | extent.length | (extent.lines > 1 ? layout->ld : 0) |
                      (problem->batch > 1 ? layout->stride : 0),
                  most);
}

/* Indexes that are masked count too, since they must not overflow. */
static bool has_wide_windows(const struct gp_conv_shape *shape, double limit)
{
    double reach = (double)shape->ic + 128, outputs = (double)shape->oc + 128;
    for (const struct gp_conv_axis *axis = shape->axes; axis < shape->axes + 3; axis++) {
        reach *=
            (double)(gp_max(axis->in, axis->out * axis->stride) + axis->taps * (axis->gap + 1) - 1);
        outputs *= (double)axis->out;
    }
    return (double)(shape->mb + 1) * (reach > outputs ? reach : outputs) >= limit ||
           (double)shape->oc * (double)gp_conv_extent(shape, GP_B).length >= limit;
}

bool gp_kernel_is_wide(const struct gp_problem *problem)
{
    /* Half of what an int holds, and padded, since tiles and packed copies reach past the edge. */
    const double limit = 0x1p30, pad = 128;
    if (problem->op == GP_CONV)
        return has_wide_windows(&problem->conv, limit);
    double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k;
    bool wide =
        m * n * (double)problem->batch >= limit || ((m > n ? m : n) + pad) * (k + pad) >= limit;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        wide |= ((double)gp_problem_extent(problem, operand).lines + pad) *
                    (double)problem->layout[operand].ld >=
                limit;
    return wide;
}

static enum kind kind_of(const struct gp_problem *problem, bool wants_general)
{
    if (problem->op == GP_TRSM)
        return KIND_SOLVE;
    if (gp_problem_needs_general(problem) || (wants_general && gp_problem_allows_general(problem)))
        return KIND_GENERAL;
    if (problem->op == GP_CONV)
        return gp_problem_has_windows(problem) ? KIND_WINDOW : KIND_GROUPS;
    return gp_op_is(problem->op, GP_OP_VECTOR) ? KIND_VECTORS : KIND_PLAIN;
}

static void describe_general(struct variant *variant, bool is_aligned)
{
    variant->along[GP_A] = 'm';
    variant->align[GP_A] = variant->align[GP_B] = 1;
    if (variant->kind == KIND_SOLVE)
        variant->align[GP_C] = VECTOR_BYTES / gp_dtype_bytes(variant->dtype);
    else if (!is_aligned || variant->along[GP_C] != 'n')
        variant->align[GP_C] = 1;
    variant->along[GP_B] = variant->along[GP_C] = 'n';
    variant->reads_c = true;
}

static void describe_mirror(const struct gp_problem *call, struct variant *variant)
{
    variant->triangle = call->uplo == GP_LOWER ? 1 : -1;
    variant->is_hermitian = call->op == GP_HEMV && gp_dtype_is_complex(call->dtype);
}

static struct geometry geometry_of(const struct gp_problem *problem)
{
    const struct gp_conv_shape *shape = &problem->conv;
    struct geometry geometry = {problem->conv_layout, (int)shape->groups, (int)shape->ic,
                                .oc = (int)shape->oc};
    for (int i = 0; i < 3; i++) {
        struct gp_conv_axis axis = shape->axes[i];
        /* Where no position has to be told from its neighbours, an image is one line. */
        if (gp_conv_is_pointwise(shape)) {
            int64_t length = i == 2 ? gp_conv_volumes(shape).in : 1;
            axis = (struct gp_conv_axis){length, length, 1, 1, 0, 0};
        }
        geometry.axes[i] = (struct window_axis){(int)axis.in,     (int)axis.out, (int)axis.taps,
                                                (int)axis.stride, (int)axis.pad, (int)axis.gap + 1};
    }
    return geometry;
}

/* A vector lies within the channels of one tap, or within the positions of one image. */
static void describe_window(const struct gp_problem *gemm, enum gp_family family,
                            struct variant *variant)
{
    const struct gp_conv_shape *shape = &gemm->conv;
    int64_t outputs = gp_conv_volumes(shape).out, runs[3] = {shape->ic / shape->groups, 0, gemm->n};
    bool is_last = gemm->conv_layout == GP_NHWC;
    if (family == GP_DEPTHWISE) {
        runs[GP_A] = runs[GP_B] = runs[GP_C] = is_last && gemm->n == 1 ? shape->oc : 1;
    } else if (!is_last) {
        runs[GP_A] = gp_conv_is_pointwise(shape) ? outputs : 1;
        runs[GP_C] = outputs;
    }
    variant->geometry = geometry_of(gemm);
    /* With a few odd channels there are no vectors, and a work-item had better keep one window. */
    variant->along[GP_A] = is_last && (runs[GP_A] % 2 == 0 || runs[GP_A] > 8) ? 'k' : 'm';
    variant->along[GP_C] = is_last ? 'n' : 'm';
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        int bytes = gp_dtype_bytes(operand == GP_C ? gemm->out_dtype : gemm->dtype);
        if (runs[operand])
            variant->align[operand] = gen_width(runs[operand] | gemm->layout[operand].offset,
                                                family == GP_PANELS ? 16 : VECTOR_BYTES / bytes);
    }
}

static struct variant describe(const struct gp_problem *call, enum gp_family family,
                               bool is_general)
{
    struct gp_lowering lowering;
    const struct gp_problem *problem = call;
    enum kind kind = kind_of(call, is_general);
    if (kind != KIND_PLAIN) {
        gp_problem_lower(call, kind == KIND_GENERAL || kind == KIND_SOLVE, 0, &lowering);
        problem = &lowering.gemm;
    }
    struct variant variant = {
        .dtype = problem->dtype,
        .out_dtype = problem->out_dtype,
        .epilogue = (int)problem->epilogue,
        .order = problem->order,
        .trans_a = problem->trans_a,
        .trans_b = problem->trans_b,
        .reads_c = problem->beta[0] != 0 || problem->beta[1] != 0,
        .is_wide = gp_kernel_is_wide(call),
        .kind = kind,
        .conjugates_a = kind == KIND_VECTORS && call->trans_a == GP_CONJ_TRANS,
    };
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        int bytes = gp_dtype_bytes(operand == GP_C ? problem->out_dtype : problem->dtype);
        /* A CPU loads a vector from any address, so one build serves them all. */
        describe_operand(problem, operand, family == GP_PANELS ? 1 : VECTOR_BYTES / bytes,
                         &variant);
    }
    if (gen_is_general(&variant))
        describe_general(&variant, !is_general);
    else if (kind == KIND_WINDOW)
        describe_window(problem, family, &variant);
    else if (gp_problem_can_mirror(call))
        describe_mirror(call, &variant);
    return variant;
}

struct variant gen_variant(const struct gp_problem *problem, enum gp_family family)
{
    return describe(problem, family, false);
}

struct variant gen_job_variant(const struct gp_problem *problem, const struct gp_config *config)
{
    return describe(problem, config->family,
                    config->general || (gp_problem_can_mirror(problem) && !config->mirror));
}

bool gp_kernel_is_alike(const struct gp_problem *a, const struct gp_problem *b, bool is_general)
{
    struct variant both[] = {describe(a, GP_TILES, is_general), describe(b, GP_TILES, is_general)};
    for (struct variant *variant = both; variant < both + 2; variant++) {
        memset(variant->along, 0, sizeof variant->along);
        memset(variant->align, 0, sizeof variant->align);
        variant->reads_c = variant->is_wide = false;
    }
    return memcmp(&both[0], &both[1], sizeof *both) == 0;
}

uint64_t gp_kernel_key(const struct gp_problem *problem, const struct gp_config *config)
{
    struct {
        struct variant variant;
        struct gp_config config;
    } key = {gen_job_variant(problem, config), *config};
    key.config.split = config->split > 1;
    key.config.fuse &= key.config.split;
    key.config.wave = key.config.band = key.config.v0 = key.config.h0 = 0;
    if (config->family == GP_NATIVE || config->family == GP_RESHAPED_ONLY_RHS) {
        struct gp_lowering lowering;
        const struct gp_problem *gemm = &lowering.gemm;
        gp_problem_lower(problem, gen_is_general(&key.variant), 0, &lowering);
        key.config.m0 = (int)gp_min(config->m0, gemm->order == GP_ROW_MAJOR ? gemm->m : gemm->n);
    }
    return XXH3_64bits(&key, sizeof key);
}
