/*
 * The pieces of work of a launch. Tiles go down a swizzle group of rows and then across, so that
 * those which run together share their operands in the cache. Split-K cuts each of the last
 * `cut_tiles` into `splits` parts, which fills a last wave, or the whole device for a deep problem.
 */
#include "gen/core/emit.h"

enum { MOST_PARTIAL_BYTES = 1 << 27 };

const char *const gen_axis_names[2] = {"row", "column"};

static int64_t tile_bytes(const struct plan *plan)
{
    return (int64_t)plan->sides[LEFT].tile * plan->sides[RIGHT].tile * plan->acc.bytes;
}

static int64_t most_parts(const struct plan *plan)
{
    const struct gp_device *device = plan->device;
    return gp_min(MOST_PARTIAL_BYTES, gp_min(device->buffer_bytes / 4, device->global_bytes / 16)) /
           tile_bytes(plan);
}

/* Each warp of a cut tile has a counter. */
static int64_t most_cut_tiles(const struct plan *plan)
{
    return COUNTER_BYTES / 4 / gp_ceil_div(plan->threads, plan->target->subgroup);
}

static int64_t most_splits(const struct plan *plan)
{
    return gp_max(1, most_parts(plan));
}

struct work gen_work(const struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    int64_t k = gp_max(plan->problem->k, 1);
    int64_t split = plan->routine->declare_rounds ? 1 : config->split;
    struct work work;
    work.tiles = gp_ceil_div(gen_extent(plan, left), left->tile) *
                 gp_ceil_div(gen_extent(plan, right), right->tile) * plan->problem->batch;
    work.chunk = gp_ceil_div(gp_ceil_div(k, config->tile_k), gp_min(split, most_splits(plan))) *
                 config->tile_k;
    work.splits = gp_ceil_div(k, work.chunk);
    int64_t spare =
        config->wave ? work.tiles % (config->wave * plan->device->compute_units) : work.tiles;
    int64_t room = gp_min(most_cut_tiles(plan), most_parts(plan) / work.splits);
    work.cut_tiles = work.splits > 1 ? gp_min(spare, room) : 0;
    work.works = work.tiles + work.cut_tiles * (work.splits - 1);
    return work;
}

void gen_grid_declare(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    int tile_k = plan->config.tile_k;
    gen_formula(g, "row_tiles", 1, "ceil(%s, %d)", left->extent, left->tile);
    gen_formula(g, "column_tiles", 1, "ceil(%s, %d)", right->extent, right->tile);
    if (!plan->schedule->has_item_tiles && !plan->variant.has_one_strip)
        gen_formula(g, "band_rows", 1, "min(%s, row_tiles)",
                    plan->routine->swizzle_group ? plan->routine->swizzle_group(g) : "band");
    if (plan->config.split == 1) {
        gen_formula(g, "works", 1, "%srow_tiles * column_tiles * batch",
                    plan->routine->declare_rounds ? "(round > 0) * " : "");
        return;
    }
    gen_formula(g, "tiles", -1, "row_tiles * column_tiles * batch");
    gen_formula(g, "steps_per_part", 1, "ceil(ceil(max(k, 1), %d), min(split, %d))", tile_k,
                (int)most_splits(plan));
    gen_formula(g, "splits", 1, "ceil(max(k, 1), steps_per_part * %d)", tile_k);
    gen_formula(g, "spare_tiles", -1, "wave ? tiles %% (wave * %d) : tiles",
                (int)plan->device->compute_units);
    gen_formula(g, "cut_tiles", 0, "splits > 1 ? min(spare_tiles, min(%d, %d / splits)) : 0",
                (int)most_cut_tiles(plan), (int)most_parts(plan));
    gen_formula(g, "whole_tiles", 0, "tiles - cut_tiles");
    gen_formula(g, "works", 1, "whole_tiles + cut_tiles * splits");
    gen_scratch(g, "partials_at", text(g, "cut_tiles * splits * %d", (int)tile_bytes(plan)));
}

/* Unsigned division is the cheaper, and all of these are positive. */
static void define(struct gemm *g, const char *name, const char *a, char operator, const char * b)
{
    gp_define(g->out, name,
              text(g, "(u%s)($(%s)) %c (u%s)($(%s))", g->out->index_type, a, operator,
                   g->out->index_type, b),
              0, gen_most_index(g), false);
}

void gen_grid_place(struct gemm *g)
{
    struct gp_source *out = g->out;
    if (g->plan.variant.has_one_strip) {
        gp_define(out, "item", "0", 0, 0, false);
        gp_let(out, "row_tile", "tile");
        gp_let(out, "column_tile", "0");
        return;
    }
    define(g, "item", "tile", '/', "row_tiles * column_tiles");
    gp_let(out, "in_item", "tile - item * (row_tiles * column_tiles)");
    if (g->plan.schedule->has_item_tiles) {
        define(g, "row_tile", "in_item", '/', "column_tiles");
        define(g, "column_tile", "in_item", '%', "column_tiles");
        return;
    }

    define(g, "swizzle_group", "in_item", '/', "band_rows * column_tiles");
    gp_let(out, "in_group", "in_item - swizzle_group * (band_rows * column_tiles)");

    gp_let(out, "height", "min(band_rows, row_tiles - swizzle_group * band_rows)");
    bool reorders = g->plan.routine->order_tiles;
    const char *column = reorders ? "column_rank" : "column_tile";
    define(g, column, "in_group", '/', "height");
    gp_define(out, reorders ? "row_rank" : "row_tile",
              text(g, "$(swizzle_group * band_rows + in_group - %s * height)", column), 0,
              gen_most_index(g), false);
    if (reorders)
        g->plan.routine->order_tiles(g);
}

void gen_grid_work(struct gemm *g)
{
    struct gp_source *out = g->out;
    int64_t most = gen_most_index(g);
    bool narrows = g->plan.routine->narrow_steps;
    const char *begin = narrows ? "part_begin" : "step_begin",
               *end = narrows ? "part_end" : "k_end";
    gen_phase(g, g->plan.config.split > 1 ? "Find the tile of C, and this group's part of split-K."
                                          : "Find the tile of C.");
    if (g->plan.config.split == 1) {
        gp_let(out, "tile", "work");
        gp_let(out, begin, "0");
        gp_let(out, end, "k");
    } else {
        gp_let(out, "is_cut", "work >= whole_tiles");
        define(g, "part", "max(work - whole_tiles, 0)", '/', "max(cut_tiles, 1)");
        gp_let(out, "tile", "work - part * cut_tiles");
        gp_let(out, "cut", "tile - whole_tiles");
        gp_define(out, begin, "$(part * steps_per_part)", 0, most, false);
        gp_define(out, end,
                  text(g, "$(is_cut ? min(k, (%s + steps_per_part) * %d) : k)", begin,
                       g->plan.config.tile_k),
                  0, most, false);
    }
    gen_grid_place(g);
    if (narrows)
        g->plan.routine->narrow_steps(g);
}

const char *gen_first(struct gemm *g, int axis)
{
    return text(g, "%s_tile * %d", gen_axis_names[axis], g->plan.sides[axis].tile);
}

const char *gen_origin(struct gemm *g, int axis)
{
    const struct side *side = &g->plan.sides[axis];
    if (!side->has_tail)
        return gen_first(g, axis);
    return text(g, "min(%s, max(%s - %d, 0))", gen_first(g, axis), side->extent, side->tile);
}
