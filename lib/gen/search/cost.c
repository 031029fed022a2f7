/*
 * A model of a plan's time. It only has to rank: the search measures what it puts first, and the
 * built-in rules take its word.
 */
#include "gen/search/search.h"

#include <math.h>

static double cpu_seconds(const struct plan *plan)
{
    const struct work work = gen_work(plan);
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double k = (double)plan->problem->k, reach[2], packing = 0;
    double vectors = (double)right->item / right->axis.run, accumulators = left->item * vectors;
    for (int s = LEFT; s <= RIGHT; s++) {
        const struct side *side = &plan->sides[s];
        int64_t extent = gp_max(gen_extent(plan, side), 1);
        reach[s] =
            (double)gp_round_up(extent, side->item) / (double)gp_ceil_div(extent, side->tile);
        packing +=
            reach[s] * (extent < side->width && !side->view.along_k ? 2 : 0.5 + 1.0 / side->width);
    }
    /* Two products a cycle, four cycles long, and two loads; more accumulators than registers
     * spill. */
    double registers = plan->device->vector_bytes == 32 ? 16 : 32;
    double products = accumulators * (gp_dtype_is_complex(plan->variant.dtype) ? 2 : 1);
    double round = fmax(fmax(products / 2, 4), (left->item + vectors) / 1.5) +
                   0.1 * (left->item + 2 * vectors) +
                   (accumulators + vectors + 1 > registers ? accumulators : 0) +
                   4 * accumulators / plan->config.tile_k;
    if ((double)right->item * plan->config.tile_k * plan->acc.bytes > 32768)
        round *= 1.05;
    if (plan->local_bytes > 800000)
        round *= 1.1;
    double per_k = reach[LEFT] / left->item * reach[RIGHT] / right->item * round + packing;
    double update = reach[LEFT] * reach[RIGHT] * (plan->inner == RIGHT ? 0.5 : 2) + 2000;
    double units = (double)plan->device->compute_units,
           parts = (double)(work.cut_tiles * work.splits);
    double cycles = ceil((double)(work.tiles - work.cut_tiles) / units) * (k * per_k + update) +
                    ceil(parts / units) * ((double)work.chunk * per_k + update) +
                    parts * left->tile * right->tile * 4 / units;
    return cycles / gen_hertz(plan->device) + (parts > 0 ? 4e-5 : 2e-5);
}

/* The products of a solve, and its substitutions. */
static double solve_seconds(const struct plan *plan)
{
    const double round_seconds = 1e-5;
    struct gp_problem product = *plan->problem;
    struct plan part = *plan;
    int64_t order = product.m;
    part.problem = &product;
    part.routine = gen_routines[0];
    part.config.split = 1;
    FOR_SIDES (side, &part)
        side->view.kind = &gen_strided;
    /* Even without a product, a config that suits the device must rank first. */
    product.k = 0;
    double seconds =
        gen_cost(&part) + round_seconds * (double)gp_ceil_div(order, gen_solve_rows(plan));
    for (product.k = gen_solve_rows(plan); product.k < order; product.k *= 2) {
        product.m = gp_min(product.k, order - product.k);
        seconds += gen_cost(&part) * (double)gp_ceil_div(order - product.k, 2 * product.k);
    }
    return seconds;
}

double gen_cost(const struct plan *plan)
{
    if (plan->schedule->is_by_channel)
        return gen_depthwise_seconds(plan);
    if (plan->schedule->has_lone_warps)
        return gen_skinny_seconds(plan);
    if (plan->schedule->unpacks)
        return gen_weights_seconds(plan);
    if (plan->routine->declare_rounds)
        return solve_seconds(plan);
    if (plan->is_persistent)
        return gen_pipeline_seconds(plan);
    bool is_for_cpu = plan->schedule->has_cpu_vectors;
    double seconds = is_for_cpu ? cpu_seconds(plan) : gen_gpu_seconds(plan);
    if (!is_for_cpu && gen_side_of(plan, GP_B)->view.kind->decode)
        seconds += gen_decode_seconds(plan);
    if (plan->variant.winograd.tile)
        seconds += gen_winograd_seconds(plan);
    return is_for_cpu == plan->target->is_cpu ? seconds : 30 * seconds;
}

double gp_config_cost_doubt(const struct gp_device *device)
{
    return gen_target(device)->is_fitted ? 0.01 : 0.1;
}

static void try_split(struct plan *plan, int64_t split, int wave, struct gp_config *best,
                      double *least)
{
    if (split < 2 || split > 4096 || split > gp_ceil_div(plan->problem->k, plan->config.tile_k))
        return;
    plan->config.split = (int)split;
    plan->config.wave = wave;
    double cost = gen_cost(plan);
    if (cost < 0.99 * *least) {
        *least = cost;
        *best = plan->config;
    }
}

/* The splits worth trying are those that just fill one, two or more waves. */
double gen_choose_split(struct plan *plan)
{
    plan->config.split = 1;
    plan->config.wave = 0;
    struct gp_config best = plan->config;
    double least = gen_cost(plan);
    int64_t units = plan->device->compute_units, tiles = gp_max(gen_work(plan).tiles, 1);
    int occupancy = plan->schedule->has_cpu_vectors ? 1 : plan->occupancy;
    for (int waves = 1; waves <= 8 && !plan->schedule->has_item_tiles; waves += waves < 4 ? 1 : 2) {
        try_split(plan, waves * units / tiles, 0, &best, &least);
        if (tiles > units && tiles % units && waves <= 4)
            try_split(plan, waves * units / (tiles % units), 1, &best, &least);
    }
    if (occupancy > 8)
        try_split(plan, occupancy * units / tiles, 0, &best, &least);
    plan->config = best;
    return least;
}

double gen_tiled_cost(const struct gp_config *config, const struct gp_problem *problem,
                      const struct gp_device *device)
{
    struct plan plan;
    return gen_plan(config, problem, device, &plan, NULL) == GP_OK ? gen_cost(&plan) : INFINITY;
}

double gen_tiled_split(struct gp_config *config, const struct gp_problem *problem,
                       const struct gp_device *device)
{
    struct plan plan;
    config->split = 1;
    config->wave = 0;
    if (gen_plan(config, problem, device, &plan, NULL) != GP_OK)
        return INFINITY;
    double cost = gen_choose_split(&plan);
    config->split = plan.config.split;
    config->wave = plan.config.wave;
    return cost;
}
