/* The built-in rules for NVIDIA's wgmma and f64 matrix instructions. */
#include "gen/search/vendors.h"

enum { PRODUCERS = 4, MOST_STAGES_WORTH = 8, FEW_ROWS = 1024, SMALL_TILE = 64 * 128 };

/* The warp groups of a tile, and the widths that their accumulators allow. */
static const struct team {
    int tile_m, item_m, least_n, most_n;
} teams[] = {{64, 64, 8, 256}, {128, 64, 8, 256}, {192, 64, 64, 192}, {256, 128, 32, 192}};

/* Many, since the one that fills the last wave of tiles wins. */
static const int widths[] = {8, 16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 192, 224, 256};

/* Each ends with a zero. The depth of a step is one line of the cache, or two, doubled if
 * `is_deep`. */
static const struct double_rule {
    int tile_m, tile_n, item_m, item_n, slices, stages;
    bool is_deep;
} real_rules[] = {{128, 128, 64, 32, 1, 4, false},
                  {128, 64, 64, 32, 1, 3, false},
                  {64, 128, 32, 64, 1, 3, false},
                  {96, 64, 48, 32, 1, 3, false},
                  {64, 64, 32, 32, 1, 3, false},

                  {64, 32, 32, 16, 1, 3, false},
                  {32, 64, 16, 32, 1, 3, false},
                  {32, 32, 16, 16, 1, 3, false},
                  {16, 64, 16, 16, 1, 4, false},
                  {64, 16, 16, 16, 1, 4, false},
                  {16, 16, 16, 16, 4, 3, false},
                  {0}},
  complex_rules[] = {
      {64, 64, 16, 32, 1, 3, true},  {48, 64, 16, 16, 1, 3, false}, {64, 32, 32, 16, 1, 4, false},
      {32, 64, 16, 32, 1, 4, false}, {32, 32, 16, 16, 1, 3, false}, {16, 32, 16, 16, 2, 3, false},
      {32, 16, 16, 16, 2, 3, false}, {16, 8, 16, 8, 4, 3, false},   {0}};

void gen_offer_copies(const struct proposal *to, struct gp_config config)
{
    struct plan as_it_is, *plan = &as_it_is;
    int packs[2];
    if (gen_plan(&config, to->problem, to->device, plan, NULL) != GP_OK)
        return;
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct side *side = &plan->sides[axis];
        bool is_reused = gen_extent(plan, &plan->sides[!axis]) > 2 * plan->sides[!axis].tile;
        bool is_ragged = gen_line_alignment(plan, side->operand) <
                         (plan->product->wait ? SWIZZLE_BYTES / 2 : VECTOR_BYTES);
        packs[axis] = !is_reused || !is_ragged                  ? GP_PACK_NONE
                      : side->view.along_k && plan->instruction ? GP_PACK_ALONG_K
                                                                : GP_PACK_ACROSS_K;
    }
    for (int which = 1; which < 4; which++) {
        config.pack_a = which & 1 ? packs[LEFT] : GP_PACK_NONE;
        config.pack_b = which & 2 ? packs[RIGHT] : GP_PACK_NONE;
        if (!!config.pack_a + 2 * !!config.pack_b == which)
            to->take(to->context, config);
    }
}

/* The stages that fit in local memory, and are worth it. */
static int most_stages(const struct plan *plan)
{
    int stage = 0;
    FOR_SIDES (side, plan)
        stage += side->stage_size * side->format.bytes;
    int64_t room = gp_max(plan->device->large_local_bytes, plan->device->local_bytes);
    return (int)gp_min(plan->config.stages + (room - plan->local_bytes) / stage, MOST_STAGES_WORTH);
}

/*
 * Producer warps may beat the copy engine on misaligned lines, and on the long steps of a small
 * tile. They also have a cache, for lines that start inside a sector.
 */
static void offer_producers(const struct proposal *to, struct gp_config config,
                            const struct plan *plan)
{
    bool is_long = config.tile_k * plan->sides[LEFT].format.bytes > SWIZZLE_BYTES;
    bool is_misaligned = false;
    int split_sides = 0;
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        int align = gen_line_alignment(plan, plan->sides[axis].operand);
        is_misaligned |= align >= VECTOR_BYTES && align < SWIZZLE_BYTES;
        split_sides |= (align == VECTOR_BYTES) << axis;
    }
    if (is_misaligned == is_long || plan->consumer_registers || config.copy != GP_COPY_TMA)
        return;
    config.copy = GP_COPY_ASYNC;
    config.producers = PRODUCERS;
    if (to->take(to->context, config))
        gen_offer_copies(to, config);
    /* That cache is what local memory leaves, and serves the side that more groups read. */
    config.stages -= config.stages > 4;
    config.cached = split_sides & 1 << (gen_extent(plan, &plan->sides[RIGHT]) <
                                        gen_extent(plan, &plan->sides[LEFT]));
    if (config.cached)
        to->take(to->context, config);
}

/* With a deep ring; and a small tile also with long steps, and with room for a second group. */
static void offer_tile(const struct proposal *to, struct gp_config config)
{
    bool is_small = config.tile_m * config.tile_n <= SMALL_TILE;
    int depth = config.tile_k;
    for (; config.tile_k <= (is_small ? 2 * depth : depth); config.tile_k *= 2) {
        struct plan plan;
        config.stages = 3;
        if (gen_plan(&config, to->problem, to->device, &plan, NULL) != GP_OK)
            return;
        config.stages = most_stages(&plan);
        if (to->take(to->context, config))
            gen_offer_copies(to, config);
        offer_producers(to, config, &plan);
        config.stages = 4;
        if (is_small && config.tile_k == depth)
            to->take(to->context, config);
    }
}

void gen_wgmma_rules(const struct proposal *to)
{
    struct gp_problem twin = gp_problem_row_major(to->problem);
    const int64_t extent[2] = {gp_max(twin.m, 1), gp_max(twin.n, 1)};
    bool has_maps = to->device->features & GP_FEATURE_TMA && !gp_problem_has_windows(to->problem);
    struct gp_config config = gp_config_make(GP_TILES);
    config.product = GP_WGMMA;
    config.copy = has_maps ? GP_COPY_TMA : GP_COPY_ASYNC;
    config.producers = has_maps ? 0 : PRODUCERS;
    config.tile_k = SWIZZLE_BYTES / gp_dtype_bytes(twin.dtype);
    config.overlap = true;
    config.staged = gp_dtype_bytes(twin.out_dtype) <= 2;
    for (; config.swap <= (extent[LEFT] < gp_min(extent[RIGHT], FEW_ROWS)); config.swap++)
        for (const struct team *team = teams; team < teams + GP_COUNT(teams); team++) {
            int64_t before = 0;
            config.tile_m = team->tile_m, config.item_m = team->item_m;
            for (const int *n = widths; n < widths + GP_COUNT(widths) && *n <= team->most_n; n++) {
                int64_t columns = gp_ceil_div(extent[!config.swap], *n);
                bool is_useful = columns != before && (*n >= 64 || columns == 1);
                if (*n < team->least_n || (!is_useful && *n % 64) || before == 1)
                    continue;
                config.tile_n = config.item_n = *n;
                offer_tile(to, config);
                before = columns;
            }
        }
}

void gen_double_rules(const struct proposal *to)
{
    enum gp_dtype dtype = to->problem->dtype;
    struct gp_config config = gp_config_make(GP_TILES);
    config.product = GP_MMA;
    config.copy = GP_COPY_ASYNC;
    config.overlap = true;
    for (const struct double_rule *rule = gp_dtype_is_complex(dtype) ? complex_rules : real_rules;
         rule->tile_m; rule++) {
        config.tile_m = rule->tile_m, config.item_m = rule->item_m;
        config.tile_n = rule->tile_n, config.item_n = rule->item_n;
        config.slices = rule->slices, config.stages = rule->stages;
        config.tile_k = (int)gp_max(16 * rule->slices, SWIZZLE_BYTES / gp_dtype_bytes(dtype))
                        << rule->is_deep;
        if (to->take(to->context, config))
            gen_offer_copies(to, config);
    }
}
