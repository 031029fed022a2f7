/*
 * The time of a plan on a GPU, in cycles, unless it is a pipeline. The target has the constants,
 * which `make fit` finds.
 */
#include "gen/search/search.h"

#include <math.h>

#define fit (*plan->target->costs)

/* Like the greater of two times, but neither is hidden entirely. */
static double overlapped(double a, double b)
{
    return sqrt(sqrt(a * a * a * a + b * b * b * b));
}

double gen_slower(double a, double b)
{
    return sqrt(overlapped(a * a, b * b));
}

double gen_tiles_along(const struct plan *plan, const struct side *side)
{
    return ceil((double)gp_max(gen_extent(plan, side), 1) / side->tile);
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
            count += (side->width * side->format.bytes < VECTOR_BYTES ? fit.async_narrow
                                                                      : fit.async_load) *
                     loads;
        else if (plan->config.copy == GP_COPY_REGISTERS)
            count += (side->width * side->format.bytes < VECTOR_BYTES ? fit.register_narrow
                                                                      : fit.register_load) *
                         loads +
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

/*
 * wgmma reads both operands from local memory, for each 64 rows. The clock falls with the share of
 * the device that is `busy` with it.
 */
static double wgmma_cycles(const struct plan *plan, double busy)
{
    const struct gp_config *config = &plan->config;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double products = products_of(plan), bytes = left->format.bytes;
    double stored = (left->tile + right->tile) * config->tile_k * fit.async_store;
    double local = (products / right->item + products / 64 + stored) * bytes / 128;
    bool is_lone = plan->threads == plan->product->team || !config->overlap;
    return gen_slower(fit.wgmma * products * bytes / 8192 * (1 + fit.throttle * busy),
                      fit.wgmma_local * local) +
           fit.wgmma_step + (is_lone ? fit.wgmma_lone : 0) + copy_instructions(plan) / 128 +
           fit.wgmma_barrier;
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
    stored += fit.copy_local * config->tile_k *
              ((double)left->tile / left->width + (double)right->tile / right->width) / lanes;
    double others =
        (copy_instructions(plan) + fit.loop * (double)gp_round_up(plan->threads, lanes)) / 128;
    if (plan->instruction && plan->instruction->builtin)
        return overlapped(builtin_cycles(plan),
                          config->copy == GP_COPY_BLOCKS ? 0 : fragments * bytes / 128 + stored) +
               others;
    if (plan->instruction && plan->instruction->dtype == GP_F64) {
        double parts = gp_dtype_is_complex(dtype) ? 2 : 1,
               widened = bytes < 8 * parts ? fragments * parts : 0;
        return overlapped(fit.mma_double * products * parts * parts / 128 *
                              (config->overlap ? 1 : 1 + fit.mma_no_overlap),
                          fit.double_local * (fragments * bytes / 128 + stored) +
                              fit.widening * widened / 16) +
               fit.double_others * others;
    }
    if (plan->instruction)
        return overlapped(fit.mma * products * bytes / 5200,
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

int gen_line_alignment(const struct plan *plan, enum gp_operand operand)
{
    const struct gp_layout *layout = &plan->problem->layout[operand];
    int bytes = operand == GP_C ? plan->out.bytes : gen_side_of(plan, operand)->format.bytes;
    if (operand != GP_C ? gen_side_of(plan, operand)->view.kind != &gen_strided
                        : plan->result->index != NULL)
        return SWIZZLE_BYTES;
    return gen_width((layout->ld | layout->offset) * bytes, SWIZZLE_BYTES);
}

/* cp.async fetches each sector of a line twice if it starts inside one; worse if all want it. */
static double split_sectors(const struct plan *plan, const struct side *side)
{
    return (side->view.along_k ? fit.split_sector_async : fit.split_sector_across) +
           fit.hot_sector_async / gen_tiles_along(plan, side);
}

/* The share by which a side costs more than whole lines of the cache would. */
static double misalignment(const struct plan *plan, const struct side *side)
{
    int align = gen_line_alignment(plan, side->operand);
    if (!side->view.along_k && gen_extent(plan, side) > side->tile)
        align = gen_width(side->tile * side->format.bytes, align);
    if (align == VECTOR_BYTES && plan->config.copy != GP_COPY_REGISTERS &&
        side->width * side->format.bytes == VECTOR_BYTES)
        return split_sectors(plan, side);
    if (align < VECTOR_BYTES)
        return plan->config.copy == GP_COPY_REGISTERS ? fit.ragged_line : fit.ragged_line_async;
    return (side->view.along_k ? fit.split_line : fit.split_line_across) *
           (1 - (double)align / SWIZZLE_BYTES);
}

/* How long the cache takes to feed one step. Short lines waste part of each request. */
static double feed_cycles(const struct plan *plan, double busy)
{
    bool is_async = plan->config.copy == GP_COPY_ASYNC;
    double bytes = 0;
    FOR_SIDES (side, plan) {
        double across = fmin(side->tile, (double)gen_extent(plan, side));
        double line = (side->view.along_k ? plan->config.tile_k : across) * side->format.bytes;
        double short_line = (is_async ? fit.short_line_async : fit.short_line) / fmax(line, 32);
        bytes += across * plan->config.tile_k * side->format.bytes *
                 (1 + short_line + misalignment(plan, side));
    }
    return bytes / (is_async ? fit.feed_rate_async : fit.feed_rate) *
           gen_slower(fit.lone_feed, busy);
}

bool gen_is_scattered(const struct plan *plan)
{
    return !plan->config.staged &&
           (plan->sides[plan->inner].axis.run * plan->out.bytes < 8 || plan->inner == LEFT ||
            plan->variant.align[GP_C] * plan->out.bytes < 8);
}

/* The update of one tile, or the store of one part of split-K. */
static double update_cycles(const struct plan *plan, bool is_cut)
{
    const struct gp_config *config = &plan->config;
    double size = (double)plan->sides[LEFT].tile * plan->sides[RIGHT].tile;
    double slices = size * (config->slices - 1) * plan->acc.bytes / fit.slice_bytes;
    if (is_cut)
        return size * plan->acc.bytes / fit.part_bytes + slices;
    double rate = gen_is_scattered(plan)                  ? fit.update_scattered
                  : config->staged && plan->inner == LEFT ? fit.update_transposed
                                                          : fit.update;
    if (config->staged && plan->inner == RIGHT)
        rate /= 1 + fit.narrow_block * fmax(SWIZZLE_BYTES / (double)(plan->block.runs[RIGHT] *
                                                                     plan->sides[RIGHT].axis.span *
                                                                     plan->out.bytes) -
                                                1,
                                            0);
    return size * plan->out.bytes / rate *
               (gen_line_alignment(plan, GP_C) <= VECTOR_BYTES ? 1 + fit.update_misaligned : 1) +
           slices;
}

double gen_register_cap(const struct plan *plan)
{
    const struct occupancy *unit = plan->target->occupancy;
    if (plan->consumer_registers)
        return plan->consumer_registers;
    return fmin(plan->config.registers ? plan->config.registers : unit->most_registers,
                (double)unit->schedulers * unit->registers * gen_subgroup(plan) / plan->group_size);
}

/* The share of a work-item's registers that it lacks. Single elements need pointers of their own.
 */
static double shortage(const struct plan *plan, double cap)
{
    double registers = plan->registers;
    FOR_SIDES (side, plan)
        if (plan->schedule->has_ring && side->view.along_k)
            registers +=
                fit.pointer * side->tile * plan->config.tile_k / side->width / plan->threads;
    return fmax(fit.registers * registers / cap - 1, 0);
}

/* Drivers report the wrong level of the cache, if any. */
double gen_cached_share(const struct plan *plan, double bytes)
{
    double ratio = bytes / ((double)plan->device->compute_units * fit.cache_bytes);
    return 1 / (1 + ratio * ratio * ratio * ratio);
}

double gen_side_bytes(const struct plan *plan, const struct side *side)
{
    return (double)gen_extent(plan, side) * (double)plan->problem->k * side->format.bits / 8 *
           (double)plan->problem->batch;
}

/* The time of `works` pieces of work, each `steps` long, that have the device to themselves. */
static double wave_cycles(const struct plan *plan, double works, double steps, bool is_cut)
{
    const struct gp_config *config = &plan->config;
    if (works == 0)
        return 0;
    double lanes = gen_subgroup(plan);
    double units = (double)plan->device->compute_units;
    double per_group = plan->schedule->has_item_tiles ? plan->group_size : 1;
    double each = ceil(works / per_group / units), busy = works / per_group / units / each;
    double together = fmin(each, plan->occupancy),
           warps = together * ceil(plan->group_size / lanes);
    double cap = gen_register_cap(plan);
    double step = plan->product->wait
                      ? wgmma_cycles(plan, busy)
                      : step_cycles(plan) * per_group * fmax(1, lanes / plan->group_size);
    double held =
        gen_side_bytes(plan, &plan->sides[LEFT]) + gen_side_bytes(plan, &plan->sides[RIGHT]);
    double cached = gen_cached_share(plan, held);
    double feed = feed_cycles(plan, busy);
    /* Few warps leave the unit's four schedulers waiting, and one group leaves them at its
     * barriers. */
    if (!plan->product->wait)
        step *= (warps < 8 ? ceil(warps / 4) * 4 / warps : 1) *
                (1 + (plan->instruction ? fit.few_warps_mma : fit.few_warps) / fmax(warps, 4)) *
                (1 + (plan->instruction ? fit.alone_mma : fit.alone) / together) *
                (plan->group_size & (plan->group_size - 1) ? 1 + fit.odd_group : 1);
    step = overlapped(step * (1 + fit.spill * shortage(plan, cap)), feed);

    double update = update_cycles(plan, is_cut);
    double start = fit.start + fit.slice_round * log2(config->slices) + fit.first_fill * feed;
    double ahead = config->copy == GP_COPY_REGISTERS ? 1 : config->stages - 1;
    /* Without tiles, a work-item has only so many loads on their way at once. */
    for (int s = LEFT; s <= RIGHT && !plan->schedule->has_ring; s++)
        ahead =
            fmin(ahead, fit.in_flight * plan->sides[s].width / plan->sides[s].item / plan->depth);
    double latency = fit.latency + fit.memory_latency * (1 - cached);
    double rounds = each / together;
    /* While one group updates C, the others on its unit multiply. */
    double working = each * (steps * step + update / (1 + fit.update_hidden * (together - 1))) +
                     start * fmax(1, rounds / together);
    double waiting = rounds * start +
                     ceil(rounds) * (steps * (latency / ahead + fit.step_latency * step) + update);
    return overlapped(working, waiting);
}

/*
 * Groups that come after the last full wave have fewer others beside them to hide their waits. And
 * where they leave room, some units get one more than their share.
 */
static double gpu_cycles(const struct plan *plan, int64_t works, double steps, bool is_cut)
{
    int64_t units = plan->device->compute_units, wave = units * plan->occupancy;
    bool is_by_waves = !plan->schedule->has_item_tiles;
    int64_t rest = is_by_waves ? works % wave : 0;
    double even = wave_cycles(plan, (double)works, steps, is_cut), cycles = even;
    if (rest > 0 && works > wave)
        cycles += fit.last_wave * fmax(wave_cycles(plan, (double)(works - rest), steps, is_cut) +
                                           wave_cycles(plan, (double)rest, steps, is_cut) - even,
                                       0);
    if (rest > 0 && works > units && rest + units <= wave)
        cycles += fit.uneven * (wave_cycles(plan, (double)(works + units), steps, is_cut) - even);
    return cycles;
}

double gen_reduce_cycles(const struct plan *plan, const struct work *work)
{
    double units = (double)plan->device->compute_units, splits = (double)work->splits;
    double tile = (double)plan->sides[LEFT].tile * plan->sides[RIGHT].tile * plan->acc.bytes;
    double cut = (double)work->cut_tiles;
    if (!plan->config.fuse)
        return fit.second_launch + splits * fit.reduce_each +
               cut * splits * tile / units / fit.reduce_bytes;
    return fit.split_start + splits * fit.split_each +
           cut * splits * tile / units / fit.split_bytes +
           fmax(1, cut / units) * splits * tile / fit.split_serial;
}

double gen_passes_over(const struct plan *plan, int axis)
{
    const struct side *side = &plan->sides[axis];
    double tiles[2], together = (double)plan->device->compute_units * plan->occupancy;
    for (int i = LEFT; i <= RIGHT; i++)
        tiles[i] = gen_tiles_along(plan, &plan->sides[i]);
    double rows = fmin(tiles[LEFT], fmax(plan->config.swizzle_group, together / tiles[RIGHT]));
    double waves = axis == LEFT ? fmax(1, tiles[RIGHT] * rows / together) : tiles[LEFT] / rows;
    double held = (axis == LEFT ? rows : tiles[RIGHT]) * side->tile * (double)plan->problem->k *
                  side->format.bytes;
    return 1 + fit.fetched_again * (waves - 1) * (1 - gen_cached_share(plan, 2 * held));
}

double gen_gpu_seconds(const struct plan *plan)
{
    const struct work work = gen_work(plan);
    const struct gp_problem *problem = plan->problem;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k;
    double units = (double)plan->device->compute_units, tile_k = plan->config.tile_k;
    int64_t parts = work.cut_tiles * work.splits;
    double cycles = gpu_cycles(plan, work.tiles - work.cut_tiles, ceil(k / tile_k), false) +
                    gpu_cycles(plan, parts, (double)work.chunk / tile_k, true);
    double bytes = m * n * plan->out.bytes * (double)problem->batch, fetched = bytes * fit.written;
    FOR_SIDES (side, plan) {
        double operand = gen_side_bytes(plan, side);
        bytes += operand;
        fetched += operand * gen_passes_over(plan, side != left) *
                   (1 + fit.misaligned_stream * misalignment(plan, side));
    }
    double cached = gen_cached_share(plan, bytes);
    cycles = overlapped(cycles, fetched / units *
                                    (cached / fit.cache_rate + (1 - cached) / fit.memory_rate));
    if (parts > 0)
        cycles += gen_reduce_cycles(plan, &work);
    double packed = gen_packed_bytes(plan, left) + gen_packed_bytes(plan, right);
    if (packed > 0)
        cycles += fit.pack_launch + 2 * packed / (units * fit.pack_rate);
    return (cycles + fit.cold_code * code_length(plan) + fit.launch) / gen_hertz(plan->device);
}
