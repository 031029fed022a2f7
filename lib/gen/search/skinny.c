/* Family skinny: its candidates, and a model of their time. */
#include "gen/product/skinny.h"
#include "gen/search/search.h"

#include <math.h>

#define fit (*plan->target->costs)

/* Past one block of columns, wgmma is as fast on a plain matrix, or faster. */
enum { MOST_COLUMNS = 32, MOST_PLAIN_COLUMNS = 8 };
enum { MOST_FRAGMENTS = 20, MOST_CAPPED_SLICES = 8 };

/* Each list ends with a zero. `pieces` are those of a row that a warp takes in a step. */
static const struct way {
    bool is_folded;
    int pieces, registers;
    int tiles_m[9], slices[8];
} ways[] = {
    {true, 2, 72, {16}, {2, 3, 4, 6, 8}},
    {true, 4, 72, {8}, {2, 3, 4, 6, 8, 12, 16}},
    {false, 1, 0, {16, 32, 48, 64, 80, 96, 112, 128}, {4, 8, 12, 16}},
    {false, 2, 0, {16, 32, 48, 64, 80, 96}, {4, 8}},
    {false, 4, 0, {16, 32}, {8}},
};

static void offer_way(const struct way *way, struct gp_config config, int depth, gen_offer *offer,
                      void *context)
{
    for (const int *tile_m = way->tiles_m; *tile_m; tile_m++)
        for (const int *slices = way->slices; *slices; slices++) {
            config.tile_m = *tile_m;
            config.slices = *slices;
            config.tile_k = depth * *slices;
            config.registers = *slices <= MOST_CAPPED_SLICES ? way->registers : 0;
            if (*tile_m / 16 * gp_ceil_div(config.tile_n, 8) <= MOST_FRAGMENTS)
                offer(context, config);
        }
}

void gen_skinny_rules(const struct gp_problem *problem, const struct gp_device *device,
                      gen_offer *offer, void *context)
{
    struct gp_problem twin = gp_problem_row_major(problem);
    struct gp_config config = gp_config_make(GP_SKINNY);
    struct plan plan;
    int64_t few = gp_problem_is_quantised(problem) ? problem->m : gp_min(twin.m, twin.n);
    config.swap = twin.m < twin.n && !gp_problem_is_quantised(problem);
    config.tile_m = 16; /* and the default tile_k gives the least depth */
    config.tile_n = few <= FOLDED_COLUMNS ? FOLDED_COLUMNS : (int)gp_round_up(few, 8);
    /* A copy of the large side would take longer than the product. */
    if (few > (gp_problem_is_quantised(problem) ? MOST_COLUMNS : MOST_PLAIN_COLUMNS) ||
        gen_plan(&config, problem, device, &plan, NULL) != GP_OK ||
        gen_is_packed(&plan.sides[LEFT]))
        return;
    struct skinny s = gen_skinny_of(&plan);
    /* A plain matrix may stay in the cache from call to call; quantised weights are streamed. */
    config.cached = s.is_coded ? 0 : 1 << LEFT;
    for (const struct way *way = ways; way < ways + GP_COUNT(ways); way++) {
        int depth = way->pieces * s.piece_depth;
        if (way->is_folded == s.is_folded && (depth >= s.depth || !s.is_folded))
            offer_way(way, config, (int)gp_max(depth, s.depth), offer, context);
    }
}

/* How long one warp's step keeps a compute unit's schedulers busy. */
static double step_cycles(const struct plan *plan, const struct skinny *s)
{
    double pieces = s->blocks * s->pieces, rounds = pieces * s->piece_rounds;
    double lacking = fmax(plan->registers / gen_register_cap(plan) - 1, 0);
    double cycles =
        fit.skinny_step + pieces * (s->is_folded ? fit.skinny_load : fit.skinny_copy) +
        rounds * (s->is_coded * fit.skinny_unpack + s->column_blocks * fit.skinny_mma) +
        s->runs * s->column_blocks * (s->is_folded ? fit.skinny_run_load : fit.skinny_run_copy);
    return cycles * (1 + fit.skinny_spill * lacking);
}

static double cached_share(const struct plan *plan)
{
    double bytes = 2.0 * (double)gen_extent(plan, &plan->sides[LEFT]) * (double)plan->problem->k *
                   (double)plan->problem->batch;
    return plan->config.cached & 1 << LEFT ? gen_cached_share(plan, fit.skinny_held * bytes) : 0;
}

/* The time of `works` pieces of work, each `depth` long, that have the device to themselves. */
static double work_cycles(const struct plan *plan, double works, double depth)
{
    struct skinny s = gen_skinny_of(plan);
    int slices = plan->config.slices;
    double each = ceil(works / (double)plan->device->compute_units);
    double together = fmax(fmin(each, plan->occupancy), 1), step = step_cycles(plan, &s);
    double parts = ceil(depth / s.depth), steps = ceil(parts / slices);
    double columns = fmin(plan->sides[RIGHT].tile, (double)gen_extent(plan, &plan->sides[RIGHT]));
    double edge = fit.skinny_warp + fit.skinny_fragment * s.blocks * s.column_blocks;
    double working =
        each * (parts * step + slices * edge) * (1 + fit.skinny_few_warps / (together * slices));
    double feeding = each * depth *
                     (plan->sides[LEFT].tile * s.bits / 8.0 / fit.skinny_feed +
                      columns * 2 / fit.skinny_feed_columns);
    double latency = (s.is_folded ? fit.skinny_latency : fit.skinny_latency_async) *
                     (1 + fit.skinny_latency_memory * (1 - cached_share(plan)));
    double lone_step = s.is_folded ? latency + fit.skinny_lone * step
                                   : hypot(latency, fit.skinny_lone_async * step);
    double waiting = (ceil(each / together) + fit.skinny_waves * each / together) /
                     (1 + fit.skinny_waves) * (steps * lone_step + fit.skinny_start);
    return cbrt(pow(working, 3) + pow(feeding, 3) + pow(waiting, 3)) +
           (each > 0) * fit.skinny_drain * together * slices * (step + edge);
}

double gen_skinny_seconds(const struct plan *plan)
{
    const struct work work = gen_work(plan);
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double units = (double)plan->device->compute_units, k = (double)plan->problem->k;
    double whole = (double)(work.tiles - work.cut_tiles), parts = (double)work.works - whole;
    double cycles = work_cycles(plan, whole, k) + work_cycles(plan, parts, (double)work.chunk);
    double bytes = (double)work.tiles * left->tile * k * gen_skinny_of(plan).bits / 8;
    double packed = gen_packed_bytes(plan, left) + gen_packed_bytes(plan, right);
    double cached = cached_share(plan);
    double memory = bytes / units * (cached / fit.skinny_cache + (1 - cached) / fit.skinny_memory);
    cycles = cbrt(pow(cycles, 3) + pow(memory, 3)) + fit.skinny_launch;
    if (parts > 0)
        cycles += fit.skinny_split + fit.skinny_parts * left->tile * right->tile *
                                         ((double)work.splits + parts / units);
    if (packed > 0)
        cycles += fit.pack_launch + 2 * packed / (units * fit.pack_rate);
    return cycles / gen_hertz(plan->device);
}
