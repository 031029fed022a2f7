/* Convolutions: a plain product for each group, or an implicit GEMM over windows. */
#include "gen/routine/routine.h"

enum { MOST_WHOLE_WINDOW = 256 };

bool gen_has_small_windows(const struct gp_problem *problem)
{
    return gp_problem_has_windows(problem) && problem->k <= MOST_WHOLE_WINDOW &&
           gen_variant(problem, GP_TILES).align[GP_A] == 1;
}

struct geometry gen_geometry(const struct gp_problem *problem)
{
    const struct gp_conv_shape *shape = &problem->conv;
    struct geometry geometry = {problem->conv_layout, (int)shape->groups, (int)shape->ic,
                                (int)shape->oc, .merged = 1};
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
static void describe(const struct gp_problem *call, const struct gp_problem *gemm,
                     const struct gp_config *config, struct variant *variant)
{
    const struct schedule *schedule = gen_schedules[config->family];
    (void)call;
    const struct gp_conv_shape *shape = &gemm->conv;
    int64_t outputs = gp_conv_volumes(shape).out, runs[3] = {shape->ic / shape->groups, 0, gemm->n};
    bool is_last = gemm->conv_layout == GP_NHWC;
    if (schedule->is_by_channel) {
        runs[GP_A] = runs[GP_B] = runs[GP_C] = is_last && gemm->n == 1 ? shape->oc : 1;
    } else if (!is_last) {
        runs[GP_A] = gp_conv_is_pointwise(shape) ? outputs : 1;
        runs[GP_C] = outputs;
    }
    variant->geometry = gen_geometry(gemm);
    int merged = variant->geometry.merged = gen_merged_groups(gemm, config);
    if (merged > 1) {
        variant->geometry.groups /= merged;
        runs[GP_B] = runs[GP_A];
        runs[GP_A] *= merged;
        runs[GP_C] *= merged;
    }
    /* With a few odd channels there are no vectors, and a work-item had better keep one window. */
    variant->along[GP_A] = is_last && (runs[GP_A] % 2 == 0 || runs[GP_A] > 8) ? 'k' : 'm';
    variant->along[GP_C] = is_last ? 'n' : 'm';
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        int bytes = gp_dtype_bytes(operand == GP_C ? gemm->out_dtype : gemm->dtype);
        if (runs[operand])
            variant->align[operand] =
                gen_width(runs[operand] | gemm->layout[operand].offset,
                          schedule->has_cpu_vectors ? 16 : VECTOR_BYTES / bytes);
    }
}

/* The key is ignored unless one step can take the window. */
static void plan_whole(struct plan *plan)
{
    struct gp_config whole = plan->config;
    plan->config.whole = false;
    if (plan->call->k > MOST_WHOLE_WINDOW)
        return;
    whole.tile_k = (int)gp_round_up(plan->call->k, whole.slices);
    whole.copy = GP_COPY_REGISTERS;
    whole.stages = whole.split = 1;
    whole.overlap = false;
    if (gp_config_check(&whole, NULL) == GP_OK)
        plan->config = whole;
}

static void adjust(struct plan *plan)
{
    struct gp_config *config = &plan->config;
    if (config->whole)
        plan_whole(plan);
    /* The keys of such a schedule speak of positions and channels, whichever side those are. */
    if (plan->schedule->is_by_channel && plan->variant.order == GP_COL_MAJOR) {
        const struct gp_config given = *config;
        config->tile_m = given.tile_n, config->item_m = given.item_n;
        config->tile_n = given.tile_m, config->item_n = given.item_m;
    }
    /* Our tensor maps describe matrices only. */
    if (config->copy == GP_COPY_TMA)
        config->copy = GP_COPY_ASYNC;
}

/*
 * The weights of nchw run through the taps of one channel after another. With the channels of one
 * tap after another, a step of k has one mask and one place in the image; a copy can have that.
 */
static bool wants_taps_outside(const struct plan *plan)
{
    const struct gp_conv_shape *shape = &plan->problem->conv;
    return plan->problem->conv_layout == GP_NCHW && plan->schedule->has_ring &&
           !plan->config.whole && gp_conv_volumes(shape).taps > 1 && gen_channels_fill_steps(shape);
}

static void plan_views(struct plan *plan)
{
    static const struct result planar = {.index = gen_planar_index, .combine = gen_combine};
    struct side *a = gen_side_of(plan, GP_A), *b = gen_side_of(plan, GP_B);
    if (plan->variant.geometry.layout == GP_NCHW)
        plan->result = &planar;
    a->source.kind = &gen_windows;
    a->view = a->source;
    if (plan->variant.geometry.merged > 1)
        gen_plan_merge(plan);
    if (wants_taps_outside(plan) && !gen_is_packed(b))
        gen_plan_pack(b, false);
}

static enum gp_status settle(struct plan *plan, struct gp_error *err)
{
    struct side *a = gen_side_of(plan, GP_A), *b = gen_side_of(plan, GP_B);

    if (gen_is_packed(a))
        return unfit(err, "this config would copy the windows of the convolution to scratch");
    a->width = gen_width(a->width, a->view.align);
    b->is_reordered = wants_taps_outside(plan) && b->view.kind == &gen_padded && !b->view.along_k;
    return GP_OK;
}

/* The geometry leaves only the offsets open. */
static void state_needs(struct gemm *g, enum gp_operand operand)
{
    if (g->plan.variant.align[operand] > 1)
        gen_header_line(g, "needs: offset_%c %% %d == 0", "abc"[operand],
                        g -> plan.variant.align[operand]);
}

const struct routine gen_groups = {
    .state_needs = gen_matrix_needs, .is_lowered = true, .has_item_bias = true};
const struct routine gen_implicit = {describe,           adjust,
                                     plan_views,         settle,
                                     state_needs,        gen_merge_declare,
                                     .is_lowered = true, .has_item_bias = true};
