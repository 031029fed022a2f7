/*
 * The time of a pipeline of producers and wgmma, in cycles. A step takes as long as the slowest of
 * its multiplication, its copies, their requests to the cache, and their latency.
 */
#include "gen/search/search.h"

#include <math.h>

#define fit (*plan->target->costs)

enum { SECTOR_BYTES = 32, WARP_GROUP = 128 };
/* Consecutive groups run on one cluster of this many compute units, which merges their requests. */
enum { CLUSTER = 16 };
/* Accumulators that spill make the compiler wait for each wgmma. */
enum { SPARE_REGISTERS = 8, SPILLED = 10 };

/* How one side is read. */
struct stream {
    double tiles;
    double lines;    /* of 128 bytes, in a step */
    double requests; /* to the cache, for each line */
    double distinct; /* the share of a cluster's requests that it cannot merge */
    double spread;   /* the share of the tiles that other clusters read too */
    bool is_cached;  /* in L1 */
};

struct model {
    const struct plan *plan;
    struct stream streams[2];
    double cached; /* the share of the operands that stays in the cache */
};

static bool is_tma(const struct plan *plan)
{
    return plan->config.copy == GP_COPY_TMA;
}

/* The bytes that the lines of each tile are aligned to, if they run along this axis. */
static int tile_alignment(const struct plan *plan, enum gp_operand operand, int axis, int bytes)
{
    int align = gen_line_alignment(plan, operand);
    return gen_tiles_along(plan, &plan->sides[axis]) > 1
               ? gen_width(plan->sides[axis].tile * bytes, align)
               : align;
}

static double share_off_line(int align)
{
    return 1 - (double)align / SWIZZLE_BYTES;
}

/* A window's line is gathered from runs of one group's channels. */
static double window_requests(const struct plan *plan, const struct side *side)
{
    const struct geometry *geometry = &plan->variant.geometry;
    int run = gen_width(geometry->ic / geometry->groups * side->format.bytes, SWIZZLE_BYTES);
    return 1 + share_off_line(run) * (geometry->groups > 1 ? fit.pipe_gather * SWIZZLE_BYTES / run
                                                           : fit.pipe_split_line);
}

/* A line that starts inside a sector takes a request for each, which is worse if all want it. */
static double line_requests(const struct plan *plan, int axis)
{
    const struct side *side = &plan->sides[axis];
    bool along_k = side->view.along_k;
    int align = along_k ? gen_line_alignment(plan, side->operand)
                        : tile_alignment(plan, side->operand, axis, side->format.bytes);
    if (side->view.kind == &gen_windows && along_k)
        return window_requests(plan, side);
    if (align >= SECTOR_BYTES)
        return 1 + (along_k ? fit.pipe_split_line : fit.pipe_split_across) * share_off_line(align);
    if (plan->config.cached >> axis & 1)
        return fit.pipe_sector_cached;
    return (is_tma(plan) ? fit.pipe_sector : fit.pipe_sector_async) +
           fit.pipe_sector_hot / gen_tiles_along(plan, &plan->sides[axis]);
}

static struct stream stream_of(const struct plan *plan, int axis)
{
    const struct side *side = &plan->sides[axis];
    double rows = gen_tiles_along(plan, &plan->sides[LEFT]),
           columns = gen_tiles_along(plan, &plan->sides[RIGHT]);
    double band = fmin(plan->config.swizzle_group, rows);
    double near_columns = fmin(columns, fmax(CLUSTER / band, 1));
    /* From the first group that reads a tile to the last. */
    double reach = axis == LEFT ? band * (columns - 1) : (rows - band) * columns + band - 1;
    /* The engine copies whole boxes. */
    int tile = is_tma(plan) ? side->stage_size / plan->config.tile_k : side->tile;
    return (struct stream){
        .tiles = axis == LEFT ? rows : columns,
        .lines = fmin(tile, (double)gen_extent(plan, side)) * plan->config.tile_k / side->pitch,
        .requests = line_requests(plan, axis),
        .distinct = 1 / (axis == LEFT ? near_columns : fmin(rows, CLUSTER / near_columns)),
        .spread = reach / (reach + fit.pipe_reach),
        .is_cached = plan->config.cached >> axis & 1,
    };
}

/*
 * wgmma reads both operands from local memory, for each 64 rows. The clock falls with the share of
 * the device that is `busy` with it.
 */
static double product_cycles(const struct model *model, double busy, double together)
{
    const struct plan *plan = model->plan;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double bytes = (double)left->tile * right->tile * plan->config.tile_k * left->format.bytes;
    double local = (bytes / right->item + bytes / 64) / SWIZZLE_BYTES;
    for (int axis = LEFT; axis <= RIGHT; axis++)
        local += model->streams[axis].is_cached * fit.pipe_cached_line * model->streams[axis].lines;
    double cycles = gen_slower(fit.pipe_product * bytes / 8192 * (1 + fit.pipe_throttle * busy),
                               fit.pipe_local * local);
    if ((plan->threads == WARP_GROUP && together == 1) || !plan->config.overlap)
        cycles = cycles * fit.pipe_lone + fit.pipe_lone_round * plan->config.tile_k / plan->depth;
    return cycles + (is_tma(plan) ? fit.pipe_step : fit.pipe_step_async);
}

/* What one compute unit spends on the copies of a step. Producer warps fill a whole tile. */
static double copy_cycles(const struct model *model)
{
    const struct plan *plan = model->plan;
    double cycles = is_tma(plan) ? fit.pipe_copy_step : fit.pipe_copy_step_async;
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct stream *stream = &model->streams[axis];
        const struct side *side = &plan->sides[axis];
        double lines = (double)side->tile * plan->config.tile_k / side->pitch;
        cycles += stream->requests * (is_tma(plan)        ? fit.pipe_copy * stream->lines
                                      : stream->is_cached ? fit.pipe_copy_cached * lines
                                                          : fit.pipe_copy_async * lines);
    }
    return cycles;
}

/* What the cache spends on a step of every compute unit. It loses most on lines that few read. */
static double feed_cycles(const struct model *model)
{
    const struct plan *plan = model->plan;
    double requests = 0;
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct stream *stream = &model->streams[axis];
        const struct side *side = &plan->sides[axis];
        double narrow = side->view.along_k ? 0 : fit.pipe_narrow * side->pitch / side->tile;
        double first_read =
            (fit.pipe_first_read + fit.pipe_spread * stream->spread) / model->streams[!axis].tiles;
        requests += stream->lines *
                    (stream->requests + narrow + first_read + fit.pipe_distinct * stream->distinct +
                     fit.pipe_brim * model->cached * (1 - model->cached));
    }
    return requests * fit.pipe_request;
}

static double step_cycles(const struct model *model, double busy, double together)
{
    const struct plan *plan = model->plan;
    double product = product_cycles(model, busy, together), feed = busy * feed_cycles(model);
    double latency = fit.pipe_latency + fit.pipe_memory_latency * (1 - model->cached) +
                     fit.pipe_step_latency * fmax(product, feed);
    return gen_slower(gen_slower(product, copy_cycles(model)),
                      gen_slower(feed, latency / (plan->config.stages - 1) / together));
}

/* Bound by one compute unit's stores, or by all of them together. */
static double update_cycles(const struct plan *plan, double busy)
{
    double bytes = (double)plan->sides[LEFT].tile * plan->sides[RIGHT].tile * plan->out.bytes;
    int align = tile_alignment(plan, GP_C, plan->inner, plan->out.bytes);
    double rate = gen_is_scattered(plan) ? fit.update_scattered
                  : plan->inner == LEFT  ? fit.pipe_update_transposed
                                         : fit.pipe_update;
    double loss = align < SECTOR_BYTES ? fit.pipe_update_sector
                                       : fit.pipe_update_line * share_off_line(align);
    return bytes / rate * gen_slower(1, fit.pipe_update_busy * busy * (1 + loss));
}

/* The time of `works` pieces of work, each `steps` long, that have the device to themselves. */
static double wave_cycles(const struct model *model, double works, double steps, bool is_cut)
{
    const struct plan *plan = model->plan;
    if (works == 0)
        return 0;
    double units = (double)plan->device->compute_units;
    double each = ceil(works / units), busy = works / units / each;
    double together = fmin(each, plan->occupancy);
    double loop = steps * step_cycles(model, busy, together);
    double update = is_cut ? 0 : update_cycles(plan, busy);
    /* Part of an update is hidden: by other consumers' products, or by the filling of the ring. */
    double hidden =
        plan->config.pingpong || together > 1
            ? fit.pipe_hidden_turn * fmin(loop, update)
            : fit.pipe_hidden * fmin(update, fmin(1, plan->config.stages / steps) * loop);
    return each * (loop + update) + (each - 1) * (fit.pipe_tile - hidden);
}

/* Storing the parts of split-K, and the last warps' reading them one after another. */
static double reduce_cycles(const struct plan *plan, const struct work *work)
{
    double tiles = (double)work->cut_tiles / (double)plan->device->compute_units;
    double bytes =
        (double)work->splits * plan->sides[LEFT].tile * plan->sides[RIGHT].tile * plan->acc.bytes;
    if (!plan->config.fuse)
        return gen_reduce_cycles(plan, work);
    return fit.split_start + (double)work->splits * fit.split_each +
           tiles * bytes / fit.pipe_split_rate +
           fmax(1, tiles) * bytes *
               (1 / fit.pipe_split_serial + fit.pipe_split_item / plan->threads);
}

static double operand_bytes(const struct plan *plan, const struct side *side)
{
    double taps =
        side->view.kind == &gen_windows ? (double)gp_conv_volumes(&plan->problem->conv).taps : 1;
    return gen_side_bytes(plan, side) / taps;
}

static double memory_cycles(const struct model *model, double held)
{
    const struct plan *plan = model->plan;
    const struct gp_problem *problem = plan->problem;
    double written =
        (double)problem->m * (double)problem->n * (double)problem->batch * plan->out.bytes;
    double bytes = written * fit.pipe_written, cached = gen_cached_share(plan, held + written);
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct stream *stream = &model->streams[axis];
        bytes +=
            operand_bytes(plan, &plan->sides[axis]) * gen_passes_over(plan, axis) *
            (1 + fit.pipe_spread_memory * stream->spread) *
            (1 + (is_tma(plan) ? fit.pipe_stream : fit.pipe_stream_async) * (stream->requests - 1));
    }
    return bytes / (double)plan->device->compute_units *
           (cached / fit.cache_rate + (1 - cached) / fit.pipe_memory_rate);
}

double gen_pipeline_seconds(const struct plan *plan)
{
    const struct work work = gen_work(plan);
    struct model model = {plan, .streams = {stream_of(plan, LEFT), stream_of(plan, RIGHT)}};
    double tile_k = plan->config.tile_k, held = 0, packed = 0;
    /* Each half of the cache keeps its own copy of what it reads. */
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        double copy = gen_packed_bytes(plan, &plan->sides[axis]);
        held += (operand_bytes(plan, &plan->sides[axis]) + fit.pipe_held_copy * copy) *
                (fit.pipe_held + fit.pipe_spread_held * model.streams[axis].spread);
        packed += copy;
    }
    model.cached = gen_cached_share(plan, held);
    double cycles = wave_cycles(&model, (double)(work.tiles - work.cut_tiles),
                                ceil((double)plan->problem->k / tile_k), false) +
                    wave_cycles(&model, (double)(work.cut_tiles * work.splits),
                                (double)work.chunk / tile_k, true);
    cycles = gen_slower(cycles, memory_cycles(&model, held));
    if (work.cut_tiles > 0)
        cycles += reduce_cycles(plan, &work);
    if (packed > 0)
        cycles += fit.pipe_pack + packed / (double)plan->device->compute_units / fit.pipe_pack_rate;
    cycles += (is_tma(plan) ? fit.pipe_start : fit.pipe_start_async) +
              fit.pipe_start_line * (model.streams[LEFT].lines + model.streams[RIGHT].lines);
    /* Few steps cannot spread the latency of the first. */
    cycles += fit.start * fmax(1 - (double)plan->problem->k / tile_k / plan->config.stages, 0);
    if (plan->registers + SPARE_REGISTERS > gen_register_cap(plan))
        cycles *= SPILLED;
    return cycles / gen_hertz(plan->device);
}
