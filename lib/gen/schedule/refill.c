/*
 * The loop of the tiles schedule for a compiler that orders the instructions of one basic block at
 * a time. The registers of the copy are emptied and filled again just before a step's last round,
 * with no branch between, so that the matrix instructions hide both. The last two steps, which
 * have nothing to fetch, have a loop of their own.
 */
#include "gen/schedule/schedule.h"

static void emit_step(struct gemm *g, bool refills)
{
    const struct product *product = g->plan.product;
    const struct gp_config *config = &g->plan.config;
    int last = config->tile_k / config->slices / g->plan.depth - 1;
    gp_for(g->out, "round", GP_UNROLLED, "%d", last);
    product->load(g, "0", "round");
    product->multiply(g, "0");
    gp_close(g->out);
    product->load(g, "0", text(g, "%d", last));
    if (config->stages == 1)
        gen_barrier(g);
    else
        gp_line(g->out, "stage ^= 1;");
    gp_if(g->out, "%s", refills ? "1" : "step < step_last");
    gen_copy_put(g, "stage");
    gp_close(g->out);
    if (refills)
        gen_copy_fetch(g, "step + 1", "0", false);
    product->multiply(g, "0");
    if (refills)
        product->order(g, gen_copy_loads(&g->plan));
    gen_barrier(g);
}

void gen_refill_loop(struct gemm *g)
{
    gp_if(g->out, "step_begin < step_last");
    gen_copy_fetch(g, "step_begin", "0", false);
    gp_close(g->out);
    gen_phase(g, "Multiply one step of k, store the next, and fetch the one after.");
    gp_for_range(g->out, "step", "step_begin", "step_last - 1", "1");
    emit_step(g, true);
    gp_close(g->out);
    gp_for_kept(g->out, "step", "max(step_begin, step_last - 1)", "step_last + 1", "1");
    emit_step(g, false);
    gp_close(g->out);
}
