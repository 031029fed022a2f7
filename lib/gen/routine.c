/* The share of a plan that routines beside the plain product have: their views, and their limits.
 */
#include "gen/plan.h"

#define unfit(err, ...) gp_fail_as(err, GP_UNFIT, __VA_ARGS__)

enum { MOST_WHOLE_WINDOW = 256 };

bool gen_has_small_windows(const struct gp_problem *problem)
{
    return gp_problem_has_windows(problem) && problem->k <= MOST_WHOLE_WINDOW &&
           gen_variant(problem, GP_TILES).align[GP_A] == 1;
}

bool gen_owns_windows(const struct plan *plan)
{
    const struct side *a = gen_side_of(plan, GP_A);
    return plan->config.whole && !a->view.along_k && a->tile / a->width % plan->threads == 0;
}

/* The key is ignored unless one step can take the window. */
static void plan_whole(struct plan *plan)
{
    struct gp_config whole = plan->config;
    plan->config.whole = false;
    if (plan->variant.kind != KIND_WINDOW || plan->call->k > MOST_WHOLE_WINDOW)
        return;
    whole.tile_k = (int)gp_round_up(plan->call->k, whole.slices);
    whole.copy = GP_COPY_REGISTERS;
    whole.stages = whole.split = 1;
    whole.overlap = false;
    if (gp_config_check(&whole, NULL) == GP_OK)
        plan->config = whole;
}

void gen_plan_routine(struct plan *plan)
{
    struct gp_config *config = &plan->config;
    enum kind kind = plan->variant.kind;
    if (config->whole)
        plan_whole(plan);
    /* The keys of this family speak of positions and channels, whichever side those are. */
    if (config->family == GP_DEPTHWISE && plan->variant.order == GP_COL_MAJOR) {
        const struct gp_config given = *config;
        config->tile_m = given.tile_n, config->item_m = given.item_n;
        config->tile_n = given.tile_m, config->item_n = given.item_m;
    }
    if (kind == KIND_PLAIN)
        return;
    gp_problem_lower(plan->call, gen_is_general(&plan->variant), 0, &plan->lowering);
    plan->problem = &plan->lowering.gemm;
    config->inlined = true;
    if (gen_is_general(&plan->variant))
        config->staged = false;
    /* A CPU gains nothing by it, and takes longer to compile it. */
    if (kind == KIND_GENERAL && config->family == GP_PANELS)
        config->preload = false;
    if (kind == KIND_SOLVE) {
        config->swap = config->wave = 0;
        config->split = 1;
    }
    /* Our tensor maps describe matrices only. */
    if (kind == KIND_WINDOW && config->copy == GP_COPY_TMA)
        config->copy = GP_COPY_ASYNC;
}

/* Each factor is copied the way that the schedule reads best, unless the config says otherwise. */
static void plan_copies(struct plan *plan)
{
    for (int s = LEFT; s <= RIGHT; s++) {
        struct side *side = &plan->sides[s];
        bool along_k = side->view.kind == VIEW_PADDED
                           ? side->view.along_k
                           : plan->config.family == (s == LEFT ? GP_PANELS : GP_VECTOR);
        side->source = (struct view){VIEW_GENERAL, false, 1};
        gen_plan_pack(plan, side, along_k && !(plan->variant.kind == KIND_SOLVE && s == RIGHT));
    }
}

/*
 * The weights of nchw run through the taps of one channel after another. With the channels of one
 * tap after another, a step of k has one mask and one place in the image; a copy can have that.
 */
static bool wants_taps_outside(const struct plan *plan)
{
    const struct gp_conv_shape *shape = &plan->problem->conv;
    return plan->problem->conv_layout == GP_NCHW && plan->config.family == GP_TILES &&
           !plan->config.whole && gp_conv_volumes(shape).taps > 1 && gen_channels_fill_steps(shape);
}

void gen_plan_views(struct plan *plan)
{
    struct side *a = gen_side_of(plan, GP_A), *b = gen_side_of(plan, GP_B);
    if (gen_is_general(&plan->variant))
        plan_copies(plan);
    if (plan->variant.kind == KIND_VECTORS)
        a->is_conjugate = plan->variant.conjugates_a;
    if (plan->variant.triangle)
        gen_plan_mirror(a);
    if (plan->variant.kind != KIND_WINDOW)
        return;
    a->source.kind = VIEW_WINDOW;
    a->view = a->source;
    if (wants_taps_outside(plan) && b->view.kind == VIEW_STRIDED)
        gen_plan_pack(plan, b, false);
}

enum gp_status gen_settle_views(struct plan *plan, struct gp_error *err)
{
    struct side *a = gen_side_of(plan, GP_A), *b = gen_side_of(plan, GP_B);
    if (plan->variant.kind == KIND_SOLVE && b->view.kind != VIEW_PADDED)
        return unfit(err, "op trsm solves in a copy of B, which this family cannot read");
    if (plan->variant.kind != KIND_WINDOW)
        return GP_OK;
    if (a->view.kind != VIEW_WINDOW)
        return unfit(err, "this config would copy the windows of the convolution to scratch");
    a->width = gen_width(a->width, a->view.align);
    b->is_reordered = wants_taps_outside(plan) && b->view.kind == VIEW_PADDED && !b->view.along_k;
    return GP_OK;
}
