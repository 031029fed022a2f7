/*
 * The update through local memory. A team updates one block of C at a time there, and copies it
 * out along C's lines in wide vectors, which a matrix instruction's scattered accumulators do not
 * allow. The team is a sub-group for those, and else the whole group.
 */
#include "gen/update/update.h"

enum { LINE_BYTES = 128 };

static int block_length(const struct plan *plan, int axis)
{
    return plan->block.runs[axis] * plan->sides[axis].axis.span;
}

/* Gives the local memory that the plan needs with them. */
static int shape_blocks(struct plan *plan, bool is_ragged)
{
    int inner = plan->inner, vector = VECTOR_BYTES / plan->out.bytes;
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct axis *a = &plan->sides[axis].axis;
        int wanted = axis == inner ? LINE_BYTES / plan->out.bytes : 16, runs = 1;
        int all = a->count / a->run;
        while (a->span == a->stride && 2 * runs * a->span <= wanted &&
               (axis == inner && is_ragged ? 2 * runs <= all : all % (2 * runs) == 0))
            runs *= 2;
        plan->block.runs[axis] = runs;
    }
    plan->block.pitch = (int)gp_round_up(block_length(plan, inner) + 8, vector);
    plan->block.size = plan->block.pitch * block_length(plan, !inner);
    int teams = (plan->threads << plan->config.pingpong) / plan->block.team;
    teams /= plan->product->subgroup_barrier ? plan->config.slices : 1;
    return plan->block.at + teams * plan->block.size * plan->out.bytes;
}

void gen_plan_block(struct plan *plan)
{
    if (!plan->config.staged)
        return;
    int lanes = gen_subgroup(plan);
    bool is_subgroup = plan->product->subgroup_barrier;
    plan->block.team = is_subgroup ? lanes : plan->threads;
    /* If the tiles are filled during the update, the blocks need room of their own. */
    plan->block.at = plan->is_persistent ? plan->local_bytes : 0;
    /* There, blocks have whole lines if they fit, even if the last is then shorter. */
    int bytes = shape_blocks(plan, plan->is_persistent && plan->config.inlined);
    if (bytes + plan->product->local_align > gen_most_local(plan->device))
        bytes = shape_blocks(plan, false);
    plan->local_bytes = (int)gp_max(plan->local_bytes, bytes);
    if (!is_subgroup && plan->block.team == lanes)
        plan->config.fuse = false;
}

const char *gen_block_index(struct gemm *g, const char *const position[2])
{
    int inner = g->plan.inner;
    return text(g, "(%s - %s_block) * %d + %s - %s_block", position[!inner], gen_axis_names[!inner],
                g->plan.block.pitch, position[inner], gen_axis_names[inner]);
}

static void synchronise(struct gemm *g)
{
    (g->plan.product->subgroup_barrier ? g->plan.product->subgroup_barrier : gen_barrier)(g);
}

static void copy_vector(struct gemm *g, const struct spot *spot, const void *context)
{
    const bool *is_outward = context;
    struct memory memory[2] = {gen_result_memory(g, false), gen_result_memory(g, true)};
    const char *index[2] = {gen_result_index(g, spot->position),
                            gen_block_index(g, spot->position)};
    int from = *is_outward;
    gen_store(g, &memory[!from], index[!from], spot->width,
              gen_load(g, &memory[from], index[from], spot->width));
    if (*is_outward)
        gen_debug_store(g, spot);
}

static void copy_block(struct gemm *g, const char *condition, bool is_outward)
{
    const struct plan *plan = &g->plan;
    int inner = plan->inner, team = plan->block.team;
    int length = block_length(plan, inner), lines = block_length(plan, !inner);
    int width = gen_width(length | plan->config.store, plan->variant.align[GP_C]);
    int across = gen_gcd(length / width, team), down = (int)gp_max(team / across, 1);
    struct walk walk = {
        .width = width, .align = width, .visit = copy_vector, .context = &is_outward};
    walk.axes[inner] = (struct axis){length / across, width, 1, across * width, 0};
    walk.axes[!inner] = (struct axis){(int)gp_ceil_div(lines, down), 1, 1, down, 0};
    walk.origin[inner] =
        text(g, "%s_block + thread %% %d * %d", gen_axis_names[inner], across, width);
    walk.origin[!inner] =
        text(g, "%s_block + thread %% %d / %d", gen_axis_names[!inner], team, across);
    gen_walk_bounds(g, &walk);
    if (lines % down)
        walk.end[!inner] =
            text(g, "min(%s, %s_block + %d)", walk.end[!inner], gen_axis_names[!inner], lines);
    gp_if(g->out, "%s", condition);
    gen_walk(g, &walk);
    gp_close(g->out);
    synchronise(g);
}

/* Updates as many whole blocks as there are from run `first` of C's lines on. */
static void update_blocks(struct gemm *g, int first, const char *holds, const char *is_done)
{
    const struct plan *plan = &g->plan;
    struct axis axes[2];
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const char *name = gen_axis_names[axis], *origin = gen_origin(g, axis);
        const struct axis *all = &plan->sides[axis].axis;
        int runs = plan->block.runs[axis], from = axis == plan->inner ? first : 0;
        const char *run = text(g, "(%d + %s_pass * %d)", from, name, runs);
        axes[axis] = *all;
        axes[axis].count = runs * all->run;
        gp_for(g->out, text(g, "%s_pass", name), GP_UNROLLED, "%d",
               (all->count / all->run - from) / runs);
        gp_let(g->out, text(g, "%s_skip", name), "%s * %d", run, all->run);
        gp_let(g->out, text(g, "%s_block", name), "%s + %s_team + %s * %d", origin, name, run,
               all->stride);
        gp_let(g->out, name, "%s_block + %s_base - %s_team", name, name, name);
    }
    if (g->reads_c)
        copy_block(g, is_done, false);
    gp_if(g->out, "%s && %s", holds, is_done);
    gen_update_acc(g, axes, true);
    gp_close(g->out);
    synchronise(g);
    copy_block(g, is_done, true);
    gen_close(g, 2);
}

void gen_update_staged(struct gemm *g, const char *holds, const char *is_done)
{
    struct plan *plan = &g->plan;
    const struct axis *along = &plan->sides[plan->inner].axis;
    bool is_subgroup = plan->product->subgroup_barrier;
    int *runs = &plan->block.runs[plan->inner], most = *runs;
    if (!plan->is_persistent)
        gen_barrier(g);
    /* A sub-group agrees on both conditions. A group's barriers must stand outside any. */
    gp_if(g->out, "%s", is_subgroup ? text(g, "%s && %s", holds, is_done) : "1");
    gen_local_pointer(g, plan->variant.out_dtype, "block", plan->block.at);
    if (is_subgroup)
        gp_line(g->out, "block += $(thread / %d * %d);", plan->block.team, plan->block.size);
    /* What the blocks leave over goes in ever shorter ones. */
    for (int all = along->count / along->run, rest = all; rest > 0; rest %= *runs, *runs /= 2)
        if (rest >= *runs)
            update_blocks(g, all - rest, is_subgroup ? "1" : holds, is_subgroup ? "1" : is_done);
    *runs = most;
    gp_close(g->out);
}
