/*
 * Winograd's convolution F(t x t, 3 x 3). The input is cut into overlapping patches of t + 2 by
 * t + 2, one for each t x t tile of the output. Patches and filters are transformed into scratch.
 * Each of the (t + 2)^2 transformed elements is then one item of a batched product, of patches by
 * input channels by output channels. A last stage transforms the results back, and updates C.
 */
#include "gen/routine/routine.h"

#include "gen/update/update.h"

#include <inttypes.h>

enum { LINE = 32, VECTOR = 4 }; /* lines of scratch are aligned, and patches fill whole vectors */

int64_t gen_winograd_tiles(const struct gp_conv_shape *shape, int tile)
{
    return gp_ceil_div(shape->axes[1].out, tile) * gp_ceil_div(shape->axes[2].out, tile);
}

/* Scratch runs the way that the images do, over patches or over channels, for coalescing. */
struct gp_problem gen_winograd_product(const struct gp_problem *call, int tile)
{
    bool is_planar = call->conv_layout == GP_NCHW;
    struct gp_problem gemm = {
        .order = is_planar ? GP_COL_MAJOR : GP_ROW_MAJOR,
        .trans_b = is_planar ? GP_TRANS : GP_NO_TRANS,
        .m = gp_round_up(call->conv.mb * gen_winograd_tiles(&call->conv, tile), VECTOR),
        .n = call->conv.oc,
        .k = call->conv.ic,
        .batch = (int64_t)(tile + 2) * (tile + 2),
        .alpha = {1, 0},
    };
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        struct gp_extent extent = gp_problem_extent(&gemm, operand);
        int64_t ld = gp_round_up(extent.length, LINE);
        gemm.layout[operand] = (struct gp_layout){0, ld, extent.lines * ld};
    }
    return gemm;
}

/* The variant is the plain product's. The epilogue moves to the last stage. */
static void describe(const struct gp_problem *call, const struct gp_problem *gemm,
                     const struct gp_config *config, struct variant *variant)
{
    (void)gemm;
    struct gp_problem product = gen_winograd_product(call, config->winograd);
    struct variant plain = gen_variant(&product, config->family);
    int64_t run = call->conv_layout == GP_NCHW ? call->conv.axes[2].out : 1;
    plain.routine = variant->routine;
    plain.is_wide = variant->is_wide;
    plain.geometry = gen_geometry(call);
    plain.winograd =
        (struct winograd){config->winograd, variant->epilogue,
                          gen_width(run | call->layout[GP_C].offset, config->winograd)};
    *variant = plain;
}

static void adjust(struct plan *plan)
{
    plan->lowering.gemm = gen_winograd_product(plan->call, plan->variant.winograd.tile);
}

static const char *operand_pointer(struct gemm *g, const struct side *side)
{
    return gen_winograd_pointer(g, side->operand, text(g, "item * stride_%c", side->letter));
}

static const char *result_pointer(struct gemm *g)
{
    return gen_winograd_pointer(g, GP_C, "item * stride_c");
}

static const char *unscaled(struct gemm *g, const struct spot *spot, const char *acc,
                            const char *old)
{
    (void)g, (void)spot, (void)old;
    return acc;
}

static void plan_views(struct plan *plan)
{
    static const struct result transformed = {.pointer = result_pointer, .combine = unscaled};
    plan->result = &transformed;
}

static enum gp_status settle(struct plan *plan, struct gp_error *err)
{
    double bytes = 0;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        bytes += (double)plan->problem->layout[operand].stride * (double)plan->problem->batch * 4;
    if (bytes > (double)gen_most_scratch(plan))
        return unfit(err, "Winograd needs %.0f bytes of scratch, past the limit of %" PRId64, bytes,
                     gen_most_scratch(plan));
    return GP_OK;
}

static void state_needs(struct gemm *g, enum gp_operand operand)
{
    if (operand == GP_C && g->plan.variant.winograd.width > 1)
        gen_header_line(g, "needs: offset_c %% %d == 0", g->plan.variant.winograd.width);
}

/* The same as gen_winograd_product. The launcher has the sizes of the implicit GEMM. */
static void declare(struct gemm *g)
{
    const struct gp_conv_shape *shape = &g->plan.call->conv;
    const struct winograd *winograd = &g->plan.variant.winograd;
    bool is_planar = g->plan.call->conv_layout == GP_NCHW;
    const char *const lengths[] = {is_planar ? "m" : "max(k, 1)", "n", is_planar ? "m" : "n"};
    const char *const lines[] = {is_planar ? "k" : "m", "k", is_planar ? "n" : "m"};
    if (winograd->epilogue & GP_BIAS) {
        gen_argument(g, "__global const float *restrict", "bias");
        gen_argument(g, "long", "offset_bias");
    }
    gen_number(g, "beta_is_0", 0, 1);
    gen_header_line(g,
                    "start from m = mb * oh * ow, n = oc and k = 9 * ic; a \"let\" replaces them");
    gen_formula(g, "patches", 1, "m / %" PRId64 " * %" PRId64, gp_conv_volumes(shape).out,
                gen_winograd_tiles(shape, winograd->tile));
    gen_formula(g, "m", -1, "ceil(patches, %d) * %d", VECTOR, VECTOR);
    gen_formula(g, "k", -1, "k / 9");
    gen_formula(g, "batch", -1, "%" PRId64, g->plan.problem->batch);
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        char c = "abc"[operand];
        gen_formula(g, text(g, "ld%c", c), -1, "ceil(%s, %d) * %d", lengths[operand], LINE, LINE);
        gen_formula(g, text(g, "stride_%c", c), -1, "%s * ld%c", lines[operand], c);
    }
    /* The filters lie first, so that they stay in place for b_is_packed. */
    for (const char *c = "bac"; *c; c++)
        gen_scratch(g, text(g, "winograd_%c_at", *c), text(g, "stride_%c * batch * 4", *c));
}

const struct routine gen_winograd = {
    describe,
    adjust,
    plan_views,
    settle,
    state_needs,
    declare,
    .operand_pointer = operand_pointer,
    .before = &gen_winograd_before,
    .after = &gen_winograd_after,
    .is_lowered = true,
};
