/*
 * The schedule for GPUs: a ring of tiles in local memory, filled some steps ahead of the product.
 * The last tile of k, which may be ragged, goes first, so that the loop itself needs no mask.
 */
#include "gen/schedule/schedule.h"

static int rounds_of(const struct plan *plan)
{
    return plan->config.tile_k / plan->config.slices / plan->depth;
}

/* cp.async moves 4 bytes or more, converts nothing, and fills with zeros only. */
static bool can_copy_async(const struct plan *plan)
{
    bool can = true;
    FOR_SIDES (side, plan)
        can &= (plan->instruction ? side->width : 1) * side->format.bytes >= 4;
    return can;
}

static enum gp_status plan_tiles(struct plan *plan, struct gp_error *err)
{
    struct gp_config *config = &plan->config;
    if (config->copy == GP_COPY_BLOCKS)
        GP_TRY(gen_plan_blocks(plan, err));
    if (config->copy != GP_COPY_ASYNC || !plan->product->wait)
        config->producers = config->copy == GP_COPY_TMA;
    if (config->copy != GP_COPY_ASYNC || !config->producers)
        config->cached = 0;
    config->pingpong &= config->producers > 0;
    plan->copy_align = config->producers ? VECTOR_BYTES : 1;
    plan->product->plan(plan);
    plan->group_size = plan->threads;
    FOR_SIDES (side, plan)
        side->width = gen_width(side->view.along_k ? config->tile_k : side->tile,
                                (int)gp_min(plan->widest, side->view.align));
    if (config->copy == GP_COPY_ASYNC && !config->producers && !can_copy_async(plan))
        config->copy = GP_COPY_REGISTERS;
    if (config->copy == GP_COPY_REGISTERS)
        config->stages = (int)gp_min(config->stages, 2);
    plan->is_raw = plan->instruction || config->copy != GP_COPY_REGISTERS;
    if (plan->product->load)
        config->overlap &= rounds_of(plan) % 2 == 0;
    else
        config->overlap &= config->stages > 2;

    FOR_SIDES (side, plan) {
        int bytes = plan->is_raw ? side->format.bytes : plan->acc.bytes;
        if (config->copy == GP_COPY_ASYNC && side->view.along_k && side->layout == TILE_ACROSS_K)
            side->width = 1;
        side->at = plan->local_bytes;
        side->stage_size = (int)gp_round_up(side->stage_size, VECTOR_BYTES / bytes);
        plan->local_bytes += config->stages * side->stage_size * bytes;
    }
    if (config->copy == GP_COPY_BLOCKS)
        plan->local_bytes = 0;
    if (config->producers)
        gen_plan_pipeline(plan);
    gen_plan_slices(plan);
    gen_plan_block(plan);
    plan->local_bytes += plan->product->local_align;
    return GP_OK;
}

/* How many tiles are on their way while one is multiplied. An asynchronous product holds one more.
 */
static int steps_ahead(const struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    if (config->copy == GP_COPY_REGISTERS)
        return 1;
    return config->stages - 1 - (plan->product->wait && config->overlap);
}

static void commit(struct gemm *g)
{
    if (g->plan.config.copy == GP_COPY_ASYNC)
        gp_line(g->out, "asm volatile(\"cp.async.commit_group;\");");
}

/* Waits until the next tile is in local memory for the whole group. */
static void await_tile(struct gemm *g)
{
    const struct gp_config *config = &g->plan.config;
    if (config->copy == GP_COPY_ASYNC)
        gen_copy_await(g, steps_ahead(&g->plan) - 1);
    if (g->plan.product->publish)
        g->plan.product->publish(g);
    gen_barrier(g);
}

static void emit_prologue(struct gemm *g)
{
    const struct gp_config *config = &g->plan.config;
    int ahead = steps_ahead(&g->plan);
    gen_phase(g, "Fill the ring. The last step of k goes first, so that only it needs a mask.");
    gp_let(g->out, "step_last", "max(ceil(k_end, %d), 1) - 1", config->tile_k);
    gen_copy_fetch(g, "step_last", "0", true);
    commit(g);
    if (config->copy == GP_COPY_REGISTERS)
        gen_copy_put(g, "0");
    gen_copy_aim(g, "step_begin");
    gp_for(g->out, "early", GP_UNROLLED, "%d", ahead - 1);
    gp_if(g->out, "step_begin + early < step_last");
    gen_copy_fetch(g, "step_begin + early", "early + 1", false);
    gp_close(g->out);
    commit(g);
    gp_close(g->out);
    await_tile(g);
    gp_define(g->out, "stage", "0", 0, config->stages - 1, true);
    if (config->copy == GP_COPY_ASYNC)
        gp_define(g->out, "filling", text(g, "%d", ahead), 0, config->stages - 1, true);
}

static void emit_fetch(struct gemm *g)
{
    const char *step = text(g, "step + %d", steps_ahead(&g->plan) - 1);
    gp_if(g->out, "%s < step_last", step);
    gen_copy_fetch(g, step, "filling", false);
    gp_close(g->out);
    commit(g);
}

static void advance(struct gemm *g, const char *stage)
{
    int stages = g->plan.config.stages;
    if (stages == 2)
        gp_line(g->out, "%s ^= 1;", stage);
    else if (stages > 2)
        gp_line(g->out, "%s = %s == %d ? 0 : %s + 1;", stage, stage, stages - 1, stage);
}

static void emit_next_tile(struct gemm *g)
{
    const struct gp_config *config = &g->plan.config;
    if (g->plan.product->wait)
        g->plan.product->wait(g, config->overlap);
    advance(g, "stage");
    if (config->copy == GP_COPY_ASYNC) {
        advance(g, "filling");
    } else {
        if (config->stages == 1)
            gen_barrier(g);
        gp_if(g->out, "step < step_last");
        gen_copy_put(g, "stage");
        gp_close(g->out);
    }
    await_tile(g);
}

/* Given all rounds at once, some compilers load every fragment first, and spill. */
static void open_rounds(struct gemm *g, int count)
{
    if (g->plan.target->unrolls_rounds || g->plan.config.overlap || count <= 2) {
        gp_for(g->out, "round", GP_UNROLLED, "%d", count);
        return;
    }
    gp_line(g->out, "#pragma unroll %d", g->plan.depth == 1 ? 2 : 1);
    gp_open(g->out, "for (int round = 0; round < %d; round++)", count);
    gp_declare(g->out, "round", 0, count - 1)->is_mutable = true;
}

/* With overlap, each round's fragments are loaded during the one before, across the barrier too. */
static void emit_k_loop(struct gemm *g, const struct product *product)
{
    bool overlaps = g->plan.config.overlap && product->load;
    gen_phase(g, "Multiply one step of k while later ones are on their way.");
    if (overlaps)
        product->load(g, "0", "0");
    gp_for_range(g->out, "step", "step_begin", "step_last + 1", "1");
    if (product->load) {
        emit_fetch(g);
        open_rounds(g, rounds_of(&g->plan) - overlaps);
        product->load(g, overlaps ? "(round + 1) % 2" : "0", overlaps ? "round + 1" : "round");
        product->multiply(g, overlaps ? "round % 2" : "0");
        gp_close(g->out);
    } else {
        product->multiply(g, "0");
        emit_fetch(g);
    }
    emit_next_tile(g);
    if (overlaps) {
        product->load(g, "0", "0");
        product->multiply(g, "1");
    }
    gp_close(g->out);
}

/* With no step to count, every k of the copy is a constant, or one past a work-item's own. */
static void emit_only_step(struct gemm *g, const struct product *product)
{
    gen_phase(g, "Copy the whole windows and weights, and multiply them.");
    gen_copy_fetch(g, "0", "0", true);
    await_tile(g);
    gp_let(g->out, "stage", "0");
    open_rounds(g, product->load ? rounds_of(&g->plan) : 1);
    if (product->load)
        product->load(g, "0", "round");
    product->multiply(g, "0");
    gp_close(g->out);
}

static void emit(struct gemm *g)
{
    const struct product *product = g->plan.product;
    if (g->plan.config.producers) {
        gen_pipeline(g);
        return;
    }
    if (g->plan.config.copy == GP_COPY_BLOCKS) {
        gen_blocks(g);
        return;
    }
    gen_kernel(g, "gemm", "works", g->plan.group_size);
    gen_local_declare(g);
    gen_local_tiles(g);
    gp_define(g->out, "work", "get_group_id(0)", 0, gen_most_index(g), false);
    gen_grid_work(g);
    gen_copy_declare(g);
    gen_phase(g, "Place this work-item in the tile, and clear its accumulators.");
    product->begin(g);
    gen_acc_declare(g);
    if (g->plan.config.whole) {
        emit_only_step(g, product);
    } else {
        emit_prologue(g);
        if (product->order && g->plan.config.copy == GP_COPY_REGISTERS && !g->plan.config.overlap)
            gen_refill_loop(g);
        else
            emit_k_loop(g, product);
    }
    if (product->end)
        product->end(g);
    gen_finish(g);
    gp_close(g->out);
}

const struct schedule gen_tiles = {plan_tiles, emit, .has_ring = true};
