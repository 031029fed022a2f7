/*
 * The schedule without local tiles: each work-item reads its operands straight into registers.
 * Family vector spreads k over slices, to stream a matrix against a few vectors. In Arm's
 * families each work-item has a tile of its own, and reads packed operands.
 */
#include "gen/schedule/schedule.h"

enum { ARM_GROUP_SIZE = 64 };

static void plan_blocked(struct plan *plan, struct side *side, bool is_interleaved)
{
    bool along_k = plan->config.transpose_rhs;
    int length = along_k ? plan->config.tile_k : side->tile;
    side->view = (struct view){&gen_blocked, along_k, gen_width(length, plan->widest)};
    side->is_interleaved = is_interleaved;
}

static void plan_copies(struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    struct side *right = &plan->sides[RIGHT];
    enum gp_dtype dtype = right->format.dtype;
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

static enum gp_status plan_direct(struct plan *plan, struct gp_error *err)
{
    const struct gp_config *config = &plan->config;
    plan->threads = plan->sides[LEFT].teams * plan->sides[RIGHT].teams * config->slices;
    plan->group_size = plan->schedule->has_item_tiles
                           ? (int)gp_min(ARM_GROUP_SIZE, plan->device->group_size)
                           : plan->threads;
    plan->depth = config->tile_k / config->slices;
    plan->config.half &= plan->variant.allows_half && plan->device->features & GP_FEATURE_F16;
    if (plan->schedule->has_item_tiles)
        plan_copies(plan);
    plan->slices_are_lanes = plan->sides[LEFT].view.along_k;
    (void)err;
    FOR_SIDES (side, plan) {
        bool is_across = !side->view.along_k || side->view.kind->read_step;
        side->width =
            gen_width((side->view.along_k ? plan->depth : 0) | (is_across ? side->item : 0),
                      (int)gp_min(plan->widest, side->view.align));
        int run = side->teams == 1 ? side->item : is_across ? side->width : 1;
        side->axis = (struct axis){side->item, run, 1, side->teams * run, side->teams * run};
    }
    gen_plan_slices(plan);
    gen_plan_block(plan);
    return GP_OK;
}

/* Neighbours read neighbouring elements of the left side, which is the large one. */
static void place_thread(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    int slices = g->plan.config.slices, each = left->teams * right->teams;
    const char *thread = g->plan.schedule->has_item_tiles ? "0" : "thread";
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
    FOR_SIDES (side, plan)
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
    const char *mask = gen_view_mask(g, &side->view, x, k);
    if (step->is_ragged && !side->view.kind->is_tiled)
        mask = text(g, "%s < k_end && %s", k, mask);
    if (mask[0] != '1' || mask[1])
        value = text(g, "$(%s)\n    ? %s : (%s)(0)", mask, value, gen_acc_type(g, width));
    if (along_k)
        gen_scatter(g, part, d, "[$(i)]", width, value);
    else
        gen_scatter(g, text(g, "%s[$(d)]", part), text(g, "i * %d", wide), "", width, value);
    gen_debug_load(g, side, place, k, width);
    gen_close(g, 2);
}

static const char *halves(struct gemm *g, int width)
{
    return width == 1 ? "half" : text(g, "half%d", width);
}

/* The factors were widened from halves, and a compiler drops both conversions. */
static void multiply_halves(struct gemm *g, const char *left, const char *right, int width)
{
    const char *type = halves(g, width), *sum = "run_sums[$(i)][$(j)]";
    gen_for_acc(g, width);
    gp_line(g->out, "%s = mad((%s)((half)%s[$(i)]), convert_%s(%s), %s);", sum, type, left, type,
            gen_gather(g, right, text(g, "j * %d", width), "", width), sum);
    gen_close(g, 2);
}

/* With `half_width`, the products go to run_sums, in vectors of so many halves. */
static void emit_steps(struct gemm *g, const char *begin, const char *end, int depth,
                       bool is_ragged, int half_width)
{
    int all = depth * g->plan.config.slices;
    const struct step step = {text(g, "step * %d", all), all, is_ragged};
    gp_for_range(g->out, "step", begin, end, "1");
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct side *side = &g->plan.sides[axis];
        gp_line(g->out, "%s %c_part[%d][%d];", gen_acc_type(g, 1), side->letter, depth, side->item);
        gen_read_step(g, axis, &step, load_side);
    }
    gp_for(g->out, "d", GP_UNROLLED, "%d", depth);
    const char *left = text(g, "%c_part[$(d)]", g->plan.sides[LEFT].letter);
    const char *right = text(g, "%c_part[$(d)]", g->plan.sides[RIGHT].letter);
    if (half_width)
        multiply_halves(g, left, right, half_width);
    else
        gen_outer_product(g, left, right);
    gen_close(g, 2);
}

/* Half arithmetic sums short runs of k, so that a long sum neither overflows nor stalls. */
static void emit_whole_steps(struct gemm *g, const char *begin, const char *end)
{
    int depth = g->plan.depth, steps = GP_HALF_RUN / depth;
    int columns = g->plan.sides[RIGHT].item, width = gen_width(columns, 8);
    if (!g->plan.config.half) {
        emit_steps(g, begin, end, depth, false, 0);
        return;
    }
    gp_line(g->out, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable");
    gp_for_range(g->out, "run", begin, end, text(g, "%d", steps));
    gp_line(g->out, "%s run_sums[%d][%d] = {{0}};", halves(g, width), g->plan.sides[LEFT].item,
            columns / width);
    emit_steps(g, "run", text(g, "min(run + %d, %s)", steps, end), depth, false, width);
    gen_for_acc(g, width);
    for (int lane = 0; lane < width; lane++)
        gp_line(g->out, "acc[$(i)][$(j * %d + %d)] += %s;", width, lane,
                gen_lane(g, "run_sums[$(i)][$(j)]", width, lane));
    gen_close(g, 3);
}

static void emit(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    int tile_k = plan->config.tile_k, run = run_of_k(plan);
    bool is_arm = plan->schedule->has_item_tiles;
    gen_kernel(g, "gemm", is_arm ? text(g, "ceil(works, %d)", plan->group_size) : "works",
               plan->group_size);
    gen_local_declare(g);
    gp_define(g->out, "work", is_arm ? "get_global_id(0)" : "get_group_id(0)", 0, gen_most_index(g),
              false);
    if (is_arm)
        gp_line(g->out, "if (work >= works)\n    return;");
    gen_grid_work(g);
    place_thread(g);
    FOR_SIDES (side, plan)
        gen_view_open(g, side, &side->view, false);
    gen_acc_declare(g);
    gen_phase(g, "Multiply straight from global memory: whole steps of k, then the rest.");
    if (plan->config.family == GP_RESHAPED) {
        /* Both copies are filled up to whole steps. */
        emit_whole_steps(g, "0", text(g, "ceil(k, %d)", tile_k));
    } else {
        emit_whole_steps(g, "step_begin", text(g, "k_end / %d", tile_k));
        emit_steps(g, text(g, "k_end / %d * %d", tile_k, plan->depth / run),
                   text(g, "ceil(k_end, %d)", run * plan->config.slices), run, true, 0);
    }
    gen_finish(g);
    gp_close(g->out);
}

const struct schedule gen_vector = {plan_direct, emit, .prefers_along_k = {false, true}};
const struct schedule gen_arm = {plan_direct, emit, .has_item_tiles = true};
