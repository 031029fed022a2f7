/* The time of a plan on a GPU, in cycles. The target has the constants, which `make fit` finds. */
#include "gen/search/search.h"

#include <math.h>

#define fit (*plan->target->costs)

/* Like the greater of two times, but neither is hidden entirely. */
static double overlapped(double a, double b)
{
    return sqrt(sqrt(a * a * a * a + b * b * b * b));
}

static double products_of(const struct plan *plan)
{
    return (double)plan->sides[LEFT].tile * plan->sides[RIGHT].tile * plan->config.tile_k;
}

/* Finding the tap of each element, where a step has many. Counted in compiled code. */
static double tap_instructions(const struct plan *plan, const struct side *side)
{
    const struct gp_conv_shape *shape = &plan->problem->conv;
    /* Where each work-item copies windows of its own, their taps are constants. */
    bool owns_windows =
        plan->config.whole && !side->view.along_k && side->tile % plan->threads == 0;
    if (!side->view.kind->mask || side->width > 1 || owns_windows)
        return 0;
    return gp_conv_volumes(shape).taps > 1 && !gen_channels_fill_steps(shape) ? 20 : 0;
}

/* The instructions that the group spends on bringing in one step. */
static double copy_instructions(const struct plan *plan)
{
    double count = 0;
    FOR_SIDES (side, plan) {
        double elements = (double)side->tile * plan->config.tile_k, loads = elements / side->width;
        count += tap_instructions(plan, side) * loads;
        if (plan->config.copy == GP_COPY_ASYNC)
            count += fit.async_load * loads;
        else if (plan->config.copy == GP_COPY_REGISTERS)
            count += fit.register_load * loads +
                     (side->format.bytes < 4 && !plan->is_raw ? elements : 0) +
                     (side->view.along_k && side->layout == TILE_ACROSS_K
                          ? fit.transposed_store * elements
                          : 0);
    }
    return count;
}

/* Each work-item's multiply-adds in one step, which are unrolled. */
static double code_length(const struct plan *plan)
{
    return plan->instruction ? 0 : products_of(plan) / plan->threads;
}

static double fma_cycles(const struct plan *plan, double arithmetic, double others, double stored)
{
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double reads = 0, words = 0, slowing = 1;
    for (const struct side *side = left; side <= right; side++) {
        double elements = products_of(plan) / (side == left ? right : left)->item;
        reads += elements / (side->layout == TILE_ALONG_K ? plan->depth : side->axis.run);
        words += elements * plan->acc.bytes / 4;
        /* Its vectors put the factors of one product into the same bank of registers. */
        slowing += side->layout == TILE_ALONG_K ? fit.along_k : 0;
    }
    slowing += (plan->config.overlap ? 0 : fit.no_overlap) +
               (plan->config.sweep ? 0 : fit.straight) +
               fit.long_code * log2(1 + code_length(plan) / 1024);
    return overlapped(fit.fma * arithmetic * slowing + reads / 128 + others,
                      fit.fma_local * fmax(words / 64, reads / 32) + stored);
}

/* The lines of the cache that the warps' loads touch in one step, without local tiles. */
static double lines_touched(const struct plan *plan)
{
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double lanes = gen_subgroup(plan);
    double count = 0, lanes_along_k = left->view.along_k ? fmin(plan->config.slices, lanes)
                                                         : fmax(1, lanes / left->teams);
    for (const struct side *side = left; side <= right; side++) {
        double loads =
            products_of(plan) / (side == left ? right : left)->item / side->width / lanes;
        double lanes_across = side == left ? lanes / lanes_along_k : 1,
               bytes = side->width * side->format.bytes;
        count += loads * (side->view.along_k ? lanes_across * ceil(lanes_along_k * bytes / 128)
                                             : lanes_along_k * ceil(lanes_across * bytes / 128));
    }
    return count;
}

/* By the vendor's own figure for the instruction. */
static double builtin_cycles(const struct plan *plan)
{
    const struct instruction *one = plan->instruction;
    return products_of(plan) * (gp_dtype_is_complex(plan->variant.dtype) ? 4 : 1) * one->cycles /
           (one->m * one->n * one->k * plan->target->occupancy->schedulers);
}

/* How long one step keeps a compute unit busy: by its arithmetic, or by its local memory. */
static double step_cycles(const struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    enum gp_dtype dtype = plan->variant.dtype;
    int bytes = left->format.bytes, lanes = gen_subgroup(plan);
    double products = products_of(plan), fragments = products / left->item + products / right->item;
    double stored = (double)(left->tile + right->tile) * config->tile_k * bytes / 128;
    if (config->copy != GP_COPY_TMA)
        stored += fit.copy_local * config->tile_k *
                  ((double)left->tile / left->width + (double)right->tile / right->width) / lanes;
    double others =
        (copy_instructions(plan) + fit.loop * (double)gp_round_up(plan->threads, lanes)) / 128;
    if (plan->product->wait)
        return overlapped(fit.wgmma * products * bytes / 8192,
                          fit.wgmma_local *
                              ((products / right->item + products / 64) * bytes / 128 + stored)) +
               others +
               (plan->threads == plan->product->team || !config->overlap ? fit.wgmma_lone : 0);
    if (plan->instruction && plan->instruction->builtin)
        return overlapped(builtin_cycles(plan),
                          config->copy == GP_COPY_BLOCKS ? 0 : fragments * bytes / 128 + stored) +
               others;
    if (plan->instruction)
        return overlapped(products * (gp_dtype_is_complex(dtype) ? 4 : 1) *
                              (plan->instruction->dtype == GP_F64 ? fit.mma_double / 128
                                                                  : fit.mma * bytes / 5200),
                          fit.mma_local * (fragments * bytes / 128 + stored)) +
               others;
    double arithmetic = products * (gp_dtype_is_complex(dtype) ? 4 : 1) *
                        (dtype == GP_F64 || dtype == GP_C64 ? 2 : 1) / 128;
    if (plan->schedule->has_ring)
        return fma_cycles(plan, arithmetic, others, stored);
    double loads = products / right->item / left->width + products / left->item / right->width;
    return overlapped(arithmetic + ((bytes < 4 ? fragments : 0) + fit.direct_load * loads) / 128,
                      fit.direct_local * fragments * bytes / 128 +
                          fit.direct_line * lines_touched(plan)) +
           fit.loop * plan->threads / 128;
}

/* How long the cache takes to feed one step. Short lines waste part of each request. */
static double feed_cycles(const struct plan *plan)
{
    double bytes = 0;
    FOR_SIDES (side, plan) {
        double across = fmin(side->tile, (double)gen_extent(plan, side));
        double line = (side->view.along_k ? plan->config.tile_k : across) * side->format.bytes;
        bytes += across * plan->config.tile_k * side->format.bytes *
                 (1 + fit.short_line / fmax(line, 32));
    }
    return bytes / (plan->config.copy == GP_COPY_TMA ? fit.feed_rate_tma : fit.feed_rate);
}

/* The time of `works` pieces of work, each `steps` long, that have the device to themselves. */
static double gpu_cycles(const struct plan *plan, double works, double steps)
{
    const struct gp_config *config = &plan->config;
    if (works == 0)
        return 0;
    const struct occupancy *unit = plan->target->occupancy;
    double lanes = gen_subgroup(plan);
    bool is_tma = config->copy == GP_COPY_TMA;
    double per_group = plan->schedule->has_item_tiles ? plan->group_size : 1;
    double each = ceil(works / per_group / (double)plan->device->compute_units);
    double together = fmin(each, plan->occupancy),
           warps = together * ceil(plan->group_size / lanes);
    double cap = fmin(config->registers ? config->registers : unit->most_registers,
                      unit->schedulers * unit->registers * lanes / plan->group_size);
    double step = step_cycles(plan) * per_group * fmax(1, lanes / plan->group_size);
    /* Few warps leave the unit's four schedulers waiting, and one group leaves them at its
     * barriers. */
    if (!plan->product->wait)
        step *= (warps < 8 ? ceil(warps / 4) * 4 / warps : 1) *
                (1 + fit.few_warps / fmax(warps, 4)) * (1 + fit.alone / together) *
                (plan->group_size & (plan->group_size - 1) ? 1 + fit.odd_group : 1);
    step =
        overlapped(step * (1 + fit.spill * fmax(plan->registers / cap - 1, 0)), feed_cycles(plan));

    double size = (double)plan->sides[LEFT].tile * plan->sides[RIGHT].tile;
    bool is_scattered =
        !config->staged && (plan->sides[plan->inner].axis.run * plan->out.bytes < 8 ||
                            plan->variant.align[GP_C] * plan->out.bytes < 8);
    double update = size * plan->out.bytes / (is_scattered ? fit.update_scattered : fit.update) +
                    size * (config->slices - 1) * plan->acc.bytes / fit.slice_bytes;
    double start = (is_tma ? fit.start_tma : fit.start) + fit.slice_round * log2(config->slices) +
                   fit.first_fill * feed_cycles(plan);
    double ahead = config->copy == GP_COPY_REGISTERS ? 1 : config->stages - 1;
    /* Without tiles, a work-item has only so many loads on their way at once. */
    for (int s = LEFT; s <= RIGHT && !plan->schedule->has_ring; s++)
        ahead =
            fmin(ahead, fit.in_flight * plan->sides[s].width / plan->sides[s].item / plan->depth);
    double rounds = each / together, starts = is_tma ? 1 : rounds;
    double busy = each * (steps * step + update) + start * fmax(1, starts / together);
    double waiting =
        starts * start + ceil(rounds) * (steps * (fit.latency / ahead + step / 2) + update);
    return overlapped(busy, waiting);
}

double gen_gpu_seconds(const struct plan *plan)
{
    const struct work work = gen_work(plan);
    const struct gp_problem *problem = plan->problem;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k;
    double units = (double)plan->device->compute_units, tile_k = plan->config.tile_k;
    double cut = (double)work.cut_tiles, parts = cut * (double)work.splits;
    double cycles = gpu_cycles(plan, (double)work.tiles - cut, ceil(k / tile_k)) +
                    gpu_cycles(plan, parts, (double)work.chunk / tile_k);
    double bytes =
        ((m * gen_side_of(plan, GP_A)->format.bits + n * gen_side_of(plan, GP_B)->format.bits) / 8 *
             k +
         m * n * plan->out.bytes) *
        (double)problem->batch;
    /* Drivers report the wrong level of cache, if any. */
    double cached = 1 / (1 + pow(bytes / (units * fit.cache_bytes), 4));
    cycles = overlapped(cycles,
                        bytes / units * (cached / fit.cache_rate + (1 - cached) / fit.memory_rate));
    if (parts > 0) {
        double partials = parts * left->tile * right->tile * plan->acc.bytes;
        cycles += fit.split_start + (double)work.splits * fit.split_each +
                  partials / units / fit.split_bytes +
                  partials / (plan->config.fuse ? fmin(cut, units) : units) / fit.split_serial;
    }
    double packed = gen_packed_bytes(plan, left) + gen_packed_bytes(plan, right);
    int more = (packed > 0) + (parts > 0 && !plan->config.fuse);
    cycles += 2 * packed / (units * fit.pack_rate) + fit.cold_code * code_length(plan) +
              fit.launch + more * fit.second_launch;
    return overlapped(cycles, fit.launch_floor * (1 + more)) / gen_hertz(plan->device);
}
