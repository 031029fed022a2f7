/*
 * The schedule without local tiles: each work-item reads its operands straight into registers.
 * Family vector spreads k over slices, to stream a matrix against a few vectors. In Arm's
 * families each work-item has a tile of its own, and reads packed operands.
 */
#include "gen/parts.h"

enum { ARM_GROUP_SIZE = 64 };

static void plan_blocked(struct plan *plan, struct side *side, bool is_woven)
{
    bool along_k = plan->config.transpose_rhs;
    int length = along_k ? plan->config.tile_k : side->tile;
    side->view = (struct view){VIEW_BLOCKED, along_k, gen_width(length, plan->widest)};
    side->is_woven = is_woven;
}

static void plan_arm(struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    struct side *right = &plan->sides[RIGHT];
    enum gp_dtype dtype = plan->variant.dtype;
    plan->group_size = (int)gp_min(ARM_GROUP_SIZE, plan->device->group_size);
    if (config->family == GP_RESHAPED)
        plan_blocked(plan, &plan->sides[LEFT], config->interleave_lhs);
    if (config->family != GP_NATIVE)
        plan_blocked(plan, right, config->interleave_rhs);
    /* Where an image cannot serve, the buffer does, as in Arm's library. */
    right->is_image = config->export_cl_image && plan->device->features & GP_FEATURE_IMAGES &&
                      (dtype == GP_F32 || dtype == GP_F16) && right->view.align >= 4;
    if (right->is_image)
        right->view.align = 4;
}

void gen_plan_direct(struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    plan->threads = plan->sides[LEFT].teams * plan->sides[RIGHT].teams * config->slices;
    plan->group_size = plan->threads;
    plan->depth = config->tile_k / config->slices;
    if (gen_is_arm(config))
        plan_arm(plan);
    for (struct side *side = plan->sides; side < plan->sides + 2; side++) {
        bool is_across = !side->view.along_k || side->view.kind == VIEW_MIRRORED;
        side->width =
            gen_width((side->view.along_k ? plan->depth : 0) | (is_across ? side->item : 0),
                      (int)gp_min(plan->widest, side->view.align));
        int run = side->teams == 1 ? side->item : is_across ? side->width : 1;
        side->axis = (struct axis){side->item, run, 1, side->teams * run, side->teams * run};
    }
    gen_plan_slices(plan);
    gen_plan_block(plan);
}

/* Neighbours read neighbouring elements of the left side, which is the large one. */
static void place_thread(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    int slices = g->plan.config.slices, each = left->teams * right->teams;
    const char *thread = gen_is_arm(&g->plan.config) ? "0" : "thread";
    bool along_k = left->view.along_k;
    gp_let(g->out, "slice", along_k ? "%s %% %d" : "%s / %d", thread, along_k ? slices : each);
    gp_let(g->out, "member", along_k ? "%s / %d" : "%s %% %d", thread, along_k ? slices : each);
    gp_let(g->out, "row_team", "0");
    gp_let(g->out, "column_team", "0");
    gp_let(g->out, "row_base", "member %% %d * %d", left->teams, left->axis.run);
    gp_let(g->out, "column_base", "member / %d * %d", left->teams, right->axis.run);
}

/* The values of k that a work-item takes together: as many as its widest load along k. */
static int run_of_k(const struct plan *plan)
{
    int run = 1;
    for (const struct side *side = plan->sides; side < plan->sides + 2; side++)
        if (side->view.along_k)
            run = (int)gp_max(run, side->width);
    return run;
}

/* Loads a work-item's share of a step, which lies in runs that the slices take in turn. */
static void load_side(struct gemm *g, int axis, const struct side *side, const struct step *step)
{
    bool along_k = side->view.along_k;
    int run = run_of_k(&g->plan), width = side->width, depth = step->depth / g->plan.config.slices;
    int deep = along_k ? width : 1, wide = along_k ? 1 : width;
    const char *part = text(g, "%c_part", side->letter), *d = text(g, "d * %d", deep);
    gp_for(g->out, "d", GP_UNROLLED, "%d", depth / deep);
    gp_for(g->out, "i", GP_UNROLLED, "%d", side->item / wide);
    const char *place = text(g, "%s + %s_base + %s", gen_origin(g, axis), gen_axis_names[axis],
                             gen_axis_offset(g, &side->axis, text(g, "i * %d", wide)));
    const char *x = gen_view_clamp(g, side, place, width);
    const char *k = text(g, "%s + (%s / %d * %d + slice) * %d + %s %% %d", step->k, d, run,
                         g->plan.config.slices, run, d, run);
    const char *value = gen_view_value(g, side, x, k, width);
    const char *mask = gen_view_mask(g, side, &side->view, x, k);
    if (step->is_ragged && side->view.kind != VIEW_BLOCKED)
        mask = text(g, "%s < k_end && %s", k, mask);
    if (mask[0] != '1' || mask[1])
        value = text(g, "$(%s)\n    ? %s : (%s)(0)", mask, value, gen_sum_type(g, width));
    if (along_k)
        gen_scatter(g, part, d, "[$(i)]", width, value);
    else
        gen_scatter(g, text(g, "%s[$(d)]", part), text(g, "i * %d", wide), "", width, value);
    gen_debug_load(g, side, place, k, width);
    gp_close(g->out);
    gp_close(g->out);
}

static void emit_steps(struct gemm *g, const char *begin, const char *end, int depth,
                       bool is_ragged)
{
    int all = depth * g->plan.config.slices;
    const struct step step = {text(g, "step * %d", all), all, is_ragged};
    gp_for_range(g->out, "step", begin, end, "1");
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct side *side = &g->plan.sides[axis];
        gp_line(g->out, "%s %c_part[%d][%d];", gen_sum_type(g, 1), side->letter, depth, side->item);
        gen_read_step(g, axis, &step, load_side);
    }
    gp_for(g->out, "d", GP_UNROLLED, "%d", depth);
    gen_outer_product(g, text(g, "%c_part[$(d)]", g->plan.sides[LEFT].letter),
                      text(g, "%c_part[$(d)]", g->plan.sides[RIGHT].letter));
    gp_close(g->out);
    gp_close(g->out);
}

void gen_direct(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    int tile_k = plan->config.tile_k, run = run_of_k(plan);
    bool is_arm = gen_is_arm(&plan->config);
    gen_kernel(g, "gemm", is_arm ? text(g, "ceil(works, %d)", plan->group_size) : "works",
               plan->group_size);
    gen_local_declare(g);
    gp_define(g->out, "work", is_arm ? "get_global_id(0)" : "get_group_id(0)", 0, gen_most_index(g),
              false);
    if (is_arm)
        gp_line(g->out, "if (work >= works)\n    return;");
    gen_grid_work(g);
    place_thread(g);
    for (const struct side *side = plan->sides; side < plan->sides + 2; side++)
        gen_view_open(g, side, &side->view, false);
    gen_sums(g);
    gp_blank(g->out);
    if (plan->config.family == GP_RESHAPED) {
        /* Both copies are filled up to whole steps. */
        emit_steps(g, "0", text(g, "ceil(k, %d)", tile_k), plan->depth, false);
    } else {
        emit_steps(g, "step_begin", text(g, "k_end / %d", tile_k), plan->depth, false);
        emit_steps(g, text(g, "k_end / %d * %d", tile_k, plan->depth / run),
                   text(g, "ceil(k_end, %d)", run * plan->config.slices), run, true);
    }
    gp_blank(g->out);
    gen_finish(g);
    gp_close(g->out);
}
