/* Family weights: its candidates, and a model of their time. */
#include "gen/search/search.h"

#include "gen/product/unpack.h"

#include <math.h>

#define fit (*plan->target->costs)

struct shape {
    enum gp_product product;
    int tile_m, item_m, slices, tile_k, stages, producers;
};

/* The rules' shapes. Each takes the `tile_n` that suits the rows of activations. */
static const struct shape proven[] = {
    {GP_MMA, 32, 32, 4, 512, 3, 0},    {GP_MMA, 32, 32, 4, 1024, 2, 0},
    {GP_MMA, 32, 32, 4, 512, 4, 2},    {GP_MMA, 32, 32, 8, 2048, 3, 4},
    {GP_MMA, 32, 32, 8, 1024, 4, 4},   {GP_MMA, 48, 48, 4, 512, 3, 0},
    {GP_MMA, 48, 48, 8, 1024, 3, 4},   {GP_MMA, 64, 64, 4, 512, 3, 0},
    {GP_MMA, 64, 32, 2, 256, 4, 0},    {GP_MMA, 96, 48, 4, 512, 3, 0},
    {GP_MMA, 96, 48, 4, 512, 4, 4},    {GP_MMA, 112, 112, 8, 512, 4, 0},
    {GP_MMA, 128, 64, 2, 256, 4, 0},   {GP_MMA, 144, 48, 4, 512, 3, 4},
    {GP_MMA, 192, 48, 2, 256, 5, 4},   {GP_MMA, 32, 16, 2, 128, 3, 0},
    {GP_WGMMA, 64, 64, 1, 256, 3, 0},  {GP_WGMMA, 64, 64, 1, 128, 4, 2},
    {GP_WGMMA, 128, 64, 1, 256, 3, 0}, {GP_WGMMA, 128, 64, 1, 256, 4, 4},
    {GP_WGMMA, 128, 64, 1, 128, 4, 4}, {GP_WGMMA, 192, 64, 1, 128, 4, 0},
    {GP_WGMMA, 128, 64, 1, 64, 5, 0},
};

/* A few widths, so that an application whose rows vary needs few builds. */
static int width_for(int64_t rows, int most)
{
    int64_t each = gp_ceil_div(gp_max(rows, 1), gp_ceil_div(gp_max(rows, 1), gp_max(most, 8)));
    return (int)gp_round_up(each, each <= 16 ? 8 : each <= 64 ? 16 : 32);
}

static void offer_shape(const struct gp_problem *problem, const struct gp_device *device,
                        const struct shape *shape, gen_offer *offer, void *context)
{
    struct gp_config config = gp_config_make(GP_WEIGHTS);
    int widest = shape->product == GP_MMA ? 64 : 256 * 64 / shape->item_m, before = 0;
    /* mma.sync is the slower by far on many rows, if the device has both. */
    bool is_outrun = shape->product == GP_MMA && problem->m > 64 &&
                     gen_fast_instruction(GP_WGMMA, problem->dtype, device);
    if (is_outrun || !gen_fast_instruction(shape->product, problem->dtype, device))
        return;
    config.product = shape->product;
    config.tile_m = shape->tile_m;
    config.item_m = shape->item_m;
    config.slices = shape->slices;
    config.tile_k = shape->tile_k;
    config.stages = shape->stages;
    /* ggml's scales come from memory at every step, and a few warps cannot hide that. */
    config.producers = gp_formats[problem->coding[GP_B].format].own_group ? 0 : shape->producers;
    for (int most = widest; most >= widest / 2; most -= widest / 4) {
        config.tile_n = config.item_n = width_for(problem->m, most);
        if (config.tile_n != before)
            offer(context, config);
        before = config.tile_n;
    }
}

/* The portable way to unpack in registers. The weights are read again for every 8 rows. */
static void offer_vectors(const struct gp_problem *problem, gen_offer *offer, void *context)
{
    struct gp_config config = gp_config_make(GP_VECTOR);
    config.swap = problem->order == GP_ROW_MAJOR;
    config.tile_n = config.item_n = problem->m > 4   ? 8
                                    : problem->m > 2 ? 4
                                    : problem->m > 1 ? 2
                                                     : 1;
    config.item_m = 4;
    for (config.slices = 8; config.slices <= 128; config.slices *= 2) {
        config.tile_m = 128 / config.slices * config.item_m;
        config.tile_k = config.slices * (config.tile_n > 2 ? 8 : 16);
        offer(context, config);
    }
}

void gen_weights_rules(const struct gp_problem *problem, const struct gp_device *device,
                       gen_offer *offer, void *context)
{
    if (!problem->coding[GP_B].format)
        return;
    offer_vectors(problem, offer, context);
    for (size_t i = 0; i < GP_COUNT(proven); i++)
        offer_shape(problem, device, &proven[i], offer, context);
}

static void offer_rings(const struct gp_problem *problem, const struct gp_device *device,
                        struct shape shape, gen_offer *offer, void *context)
{
    for (shape.tile_k = 64 * shape.slices; shape.tile_k <= 256 * shape.slices; shape.tile_k *= 2)
        for (shape.stages = 2 + (shape.product == GP_WGMMA); shape.stages <= 5; shape.stages++)
            for (shape.producers = 0; shape.producers <= 4; shape.producers += 2)
                offer_shape(problem, device, &shape, offer, context);
}

void gen_weights_space(const struct gp_problem *problem, const struct gp_device *device,
                       gen_offer *offer, void *context)
{
    static const int mma_teams[][2] = {{16, 16},  {32, 16},  {32, 32}, {48, 48},   {64, 32},
                                       {64, 64},  {80, 80},  {96, 48}, {112, 112}, {128, 32},
                                       {128, 64}, {144, 48}, {192, 48}};
    static const int wgmma_teams[][2] = {{64, 64}, {128, 64}, {192, 64}, {256, 64}, {256, 128}};
    if (!problem->coding[GP_B].format)
        return;
    for (size_t i = 0; i < GP_COUNT(wgmma_teams); i++)
        offer_rings(problem, device,
                    (struct shape){GP_WGMMA, wgmma_teams[i][0], wgmma_teams[i][1], .slices = 1},
                    offer, context);
    for (size_t i = 0; i < GP_COUNT(mma_teams); i++)
        for (int slices = 1; slices <= 8; slices *= 2) {
            int warps = mma_teams[i][0] / mma_teams[i][1] * slices;
            if (warps >= 4 && warps <= 12)
                offer_rings(
                    problem, device,
                    (struct shape){GP_MMA, mma_teams[i][0], mma_teams[i][1], .slices = slices},
                    offer, context);
        }
}

/* How long one step keeps a compute unit busy: with its product, and with its copies. */
struct step_time {
    double product, feed;
};

static struct step_time step_cycles(const struct plan *plan)
{
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    bool is_late = plan->late_depth, is_wgmma = plan->product->wait;
    double tile_k = plan->config.tile_k, weights = left->tile * tile_k;
    double rows = fmin(right->tile, (double)plan->problem->m);
    double each = (is_late ? fit.unpack_late : fit.unpack_early) * right->teams +
                  (is_wgmma ? fit.unpack_wgmma : fit.unpack_mma) * right->tile;
    double fragments = is_wgmma ? 0 : fit.unpack_fragment * right->tile * tile_k * left->teams;
    double rate = left->layout == TILE_SWIZZLED ? fit.unpack_feed_swizzled : fit.unpack_feed;
    double factors = gen_factor_depth(plan) ? weights / gen_factor_depth(plan) : 0;
    double feed = fit.unpack_factor * factors +
                  (left->stage_size + fit.unpack_line * left->tile) / rate +
                  rows * tile_k * 2 / fit.unpack_feed_rows;
    return (struct step_time){weights * each + fragments + fit.unpack_warp * plan->threads / 32,
                              feed};
}

/* The time of `works` pieces of work, each `steps` long, that have the device to themselves. */
static double work_cycles(const struct plan *plan, double works, double steps)
{
    double each = ceil(works / (double)plan->device->compute_units);
    double size = (double)plan->sides[LEFT].tile * plan->sides[RIGHT].tile;
    struct step_time time = step_cycles(plan);
    double step = hypot(time.product, time.feed),
           update = size * plan->config.slices / fit.unpack_update;
    double ahead = plan->config.stages - 1 - (plan->product->wait != NULL);
    /* In a group that has the unit to itself, copies hold up the warps that make them. */
    double product = time.product * (1 + fit.unpack_few_warps * 32 / plan->threads);
    int producers = plan->config.producers;
    double lone_step =
        (producers ? hypot(product, time.feed * (1 + fit.unpack_few_producers / producers))
                   : product + fit.unpack_blocking * time.feed) +
        fit.unpack_step + fit.unpack_latency / ahead / ahead;
    double start = fit.unpack_start + fit.unpack_first * step + update;
    return fmax(each * (steps * step + update) + (each > 0) * start,
                ceil(each / plan->occupancy) * (steps * lone_step + start));
}

double gen_weights_seconds(const struct plan *plan)
{
    const struct work work = gen_work(plan);
    double tile_k = plan->config.tile_k, units = (double)plan->device->compute_units;
    double whole = (double)(work.tiles - work.cut_tiles), parts = (double)work.works - whole;
    double steps = ceil((double)plan->problem->k / tile_k),
           part_steps = (double)work.chunk / tile_k;
    double cycles = work_cycles(plan, whole, steps) + work_cycles(plan, parts, part_steps);
    double memory = (double)gp_problem_elements(plan->problem, GP_B) / units / fit.unpack_memory;
    double size = (double)plan->sides[LEFT].tile * plan->sides[RIGHT].tile;
    cycles = cbrt(pow(cycles, 3) + pow(memory, 3)) + fit.unpack_launch;
    if (parts > 0)
        cycles +=
            fit.unpack_split + size * ((double)work.splits + parts / units) / fit.unpack_parts;
    return cycles / gen_hertz(plan->device);
}

double gen_decode_seconds(const struct plan *plan)
{
    const struct gp_problem *problem = plan->problem;
    const struct side *a = gen_side_of(plan, GP_A), *b = gen_side_of(plan, GP_B);
    double passes = ceil((double)problem->m / (plan->schedule->has_ring ? a->tile : a->item));
    double weights = passes * (double)problem->n * (double)problem->k * (double)problem->batch;
    return weights * (fit.unpack_value + fit.unpack_vector / b->width) /
           (double)plan->device->compute_units / gen_hertz(plan->device);
}
