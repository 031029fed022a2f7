/*
 * A model of a plan's time. It only has to rank: the search measures what it puts first, and the
 * built-in rules take its word. Rates are per compute unit and cycle, and are those of a Hopper
 * GPU.
 */
#include "gen/plan.h"

#include <math.h>

static const double LAUNCH_SECONDS = 2.5e-6;
static const double LATENCY = 700;      /* cycles, of global memory */
static const double MEMORY_RATE = 11.5; /* bytes */
static const double CACHE_RATE = 24;
static const double CACHE_BYTES = 200e3; /* drivers report the wrong level, if any */

static double hertz(const struct gp_device *device)
{
    return (device->clock_mhz ? (double)device->clock_mhz : 1500) * 1e6;
}

/* Real multiply-adds in one of the problem's, weighted by their time. */
static double weight_of(enum gp_dtype dtype)
{
    return (gp_dtype_is_complex(dtype) ? 4 : 1) * (dtype == GP_F64 || dtype == GP_C64 ? 2 : 1);
}

/* The instructions that the group spends on bringing in a side's share of one step. */
static double copy_instructions(const struct plan *plan, const struct side *side)
{
    double elements = (double)side->tile * plan->config.tile_k, loads = elements / side->width;
    if (plan->config.copy == GP_COPY_TMA)
        return 0;
    if (plan->config.copy == GP_COPY_ASYNC)
        return 3 * loads;
    bool is_turned = side->view.along_k && side->layout == TILE_ACROSS_K;
    return 3 * loads + (is_turned ? elements : loads) +
           (plan->bytes < 4 && !plan->is_raw ? elements : 0);
}

/* The cycles that one step keeps a compute unit busy: by its arithmetic, or its local memory. */
static double step_cycles(const struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double products = (double)left->tile * right->tile * config->tile_k;
    double fragments = products / left->item + products / right->item; /* elements read */
    double stored = (double)(left->tile + right->tile) * config->tile_k * plan->bytes / 128;
    double copies = (copy_instructions(plan, left) + copy_instructions(plan, right)) / 128;
    double overhead = 12.0 * (double)gp_round_up(plan->threads, WARP) / 128;
    if (config->product == GP_WGMMA) {
        double read = (products / right->item + products / 64) * plan->bytes / 128;
        return hypot(products * plan->bytes / 8192, 0.6 * (read + stored)) * 1.2 + 2 * copies;
    }
    if (config->product == GP_MMA)
        return hypot(products / (plan->bytes == 8 ? 128 : 5200 / plan->bytes),
                     fragments * plan->bytes / 128 + stored) +
               copies + overhead;
    double arithmetic = products * weight_of(plan->variant.dtype) / 128;
    if (config->family != GP_TILES) {
        double loads = products / right->item / left->width + products / left->item / right->width;
        double converts = plan->bytes < 4 ? fragments / 128 : 0;
        return hypot(arithmetic + converts + loads / 64, fragments * plan->bytes / 100) + overhead;
    }
    double reads = 0;
    for (const struct side *side = left; side <= right; side++)
        reads += products / (side == left ? right : left)->item /
                 (side->layout == TILE_ALONG_K ? plan->depth : side->axis.run);
    double busy = fmax(fragments * plan->sum_bytes / 256, reads / 32) + stored;
    double issued = arithmetic + reads / 128 + copies + overhead;
    return cbrt(issued * issued * issued + busy * busy * busy) * 1.05;
}

/* The cycles of `works` pieces of work, each `steps` long, that have the device to themselves. */
static double gpu_cycles(const struct plan *plan, double works, double steps, double reduction)
{
    const struct gp_config *config = &plan->config;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    if (works == 0)
        return 0;
    double per_group = gen_is_arm(config) ? plan->group_size : 1;
    double each = ceil(works / per_group / (double)plan->device->compute_units);
    double together = fmin(each, plan->resident), warps = together * ceil(plan->group_size / 32.0);
    double read = fmin(left->tile, (double)gen_extent(plan, left)) +
                  fmin(right->tile, (double)gen_extent(plan, right));
    double step = fmax(step_cycles(plan) * per_group * fmax(1, (double)WARP / plan->group_size),
                       read * config->tile_k * plan->bytes / (2 * CACHE_RATE));
    /* Few warps leave a unit's four schedulers waiting. */
    if (config->product != GP_WGMMA)
        step *= fmax(1, 4 / warps) * (1 + 0.8 / fmax(warps, 4));
    double ahead = config->copy == GP_COPY_REGISTERS ? 1 : config->stages - 1;
    double size = (double)left->tile * right->tile;
    double update =
        size * plan->out_bytes / (config->product != GP_FMA && !config->staged ? 16 : 32) +
        size * (config->slices - 1) * plan->sum_bytes / 64;
    double start = (config->copy == GP_COPY_TMA ? 4 : 2) * LATENCY + 60 * log2(config->slices);
    double rounds = ceil(each / together), starts = config->copy == GP_COPY_TMA ? 1 : rounds;
    double busy = each * (steps * step + update) + start * (together > 1 ? 1 : starts);
    double waiting =
        starts * start + rounds * (steps * fmax(step, LATENCY / ahead + step / 2) + update);
    return fmax(busy, waiting) + reduction;
}

static double gpu_seconds(const struct plan *plan, const struct work *work)
{
    const struct gp_problem *problem = plan->problem;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k;
    double units = (double)plan->device->compute_units, tile_k = plan->config.tile_k;
    double parts = (double)(work->cut_tiles * work->splits);
    double part_bytes = (double)left->tile * right->tile * plan->sum_bytes;
    double sharers = plan->config.fuse ? fmin((double)work->cut_tiles, units) : units;
    double reduction = parts == 0
                           ? 0
                           : 2.5 * LATENCY + (double)work->splits * 50 +
                                 parts * part_bytes / CACHE_RATE * (1 / units + 0.5 / sharers);
    double cycles = gpu_cycles(plan, (double)(work->tiles - work->cut_tiles), ceil(k / tile_k), 0) +
                    gpu_cycles(plan, parts, (double)work->chunk / tile_k, reduction);
    double bytes = ((m + n) * k * plan->bytes + m * n * plan->out_bytes) * (double)problem->batch;
    double rate = units * (bytes < units * CACHE_BYTES ? CACHE_RATE : MEMORY_RATE);
    double packed = gen_packed_bytes(plan, left) + gen_packed_bytes(plan, right);
    int launches = 1 + (packed > 0) + (parts > 0 && !plan->config.fuse);
    cycles = pow(pow(cycles, 4) + pow(bytes / rate, 4), 0.25) + 2 * packed / (units * MEMORY_RATE);
    return cycles / hertz(plan->device) + launches * LAUNCH_SECONDS;
}

static double cpu_seconds(const struct plan *plan, const struct work *work)
{
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double k = (double)plan->problem->k, reach[2], packing = 0;
    double vectors = (double)right->item / right->axis.run, sums = left->item * vectors;
    for (int s = LEFT; s <= RIGHT; s++) {
        const struct side *side = &plan->sides[s];
        int64_t extent = gp_max(gen_extent(plan, side), 1);
        reach[s] =
            (double)gp_round_up(extent, side->item) / (double)gp_ceil_div(extent, side->tile);
        packing +=
            reach[s] * (extent < side->width && !side->view.along_k ? 2 : 0.5 + 1.0 / side->width);
    }
    /* Two products a cycle, four cycles long, and two loads; more sums than registers spill. */
    double registers = plan->device->vector_bytes == 32 ? 16 : 32;
    double products = sums * (gp_dtype_is_complex(plan->variant.dtype) ? 2 : 1);
    double round = fmax(fmax(products / 2, 4), (left->item + vectors) / 1.5) +
                   0.1 * (left->item + 2 * vectors) + (sums + vectors + 1 > registers ? sums : 0) +
                   4 * sums / plan->config.tile_k;
    if ((double)right->item * plan->config.tile_k * plan->sum_bytes > 32768)
        round *= 1.05;
    if (plan->local_bytes > 800000)
        round *= 1.1;
    double per_k = reach[LEFT] / left->item * reach[RIGHT] / right->item * round + packing;
    double update = reach[LEFT] * reach[RIGHT] * (plan->inner == RIGHT ? 0.5 : 2) + 2000;
    double units = (double)plan->device->compute_units,
           parts = (double)(work->cut_tiles * work->splits);
    double cycles = ceil((double)(work->tiles - work->cut_tiles) / units) * (k * per_k + update) +
                    ceil(parts / units) * ((double)work->chunk * per_k + update) +
                    parts * left->tile * right->tile * 4 / units;
    return cycles / hertz(plan->device) + (parts > 0 ? 4e-5 : 2e-5);
}

double gen_cost(const struct plan *plan)
{
    struct work work = gen_work(plan);
    bool is_panels = plan->config.family == GP_PANELS;
    double seconds = is_panels ? cpu_seconds(plan, &work) : gpu_seconds(plan, &work);
    return is_panels == (bool)(plan->device->features & GP_FEATURE_CPU) ? seconds : 30 * seconds;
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
    int resident = plan->config.family == GP_PANELS ? 1 : plan->resident;
    for (int waves = 1; waves <= 8 && !gen_is_arm(&plan->config); waves += waves < 4 ? 1 : 2) {
        try_split(plan, waves * units / tiles, 0, &best, &least);
        if (tiles > units && tiles % units && waves <= 4)
            try_split(plan, waves * units / (tiles % units), 1, &best, &least);
    }
    if (resident > 8)
        try_split(plan, resident * units / tiles, 0, &best, &least);
    plan->config = best;
    return least;
}

double gp_config_cost(const struct gp_config *config, const struct gp_problem *problem,
                      const struct gp_device *device)
{
    struct plan plan;
    return gen_plan(config, problem, device, &plan, NULL) == GP_OK ? gen_cost(&plan) : INFINITY;
}
