/* The built-in rules for NVIDIA's wgmma and f64 matrix instructions. */
#include "gen/search/vendors.h"

enum { PRODUCERS = 4, MOST_STAGES_WORTH = 8, SMALL_TILE = 64 * 128 };
enum { FEW_ROWS = 1024, FEW_COLUMNS = 6 };

/* The warp groups of a tile, and the widths that their accumulators allow. */
static const struct team {
    int tile_m, item_m, least_n, most_n;
    bool pingpong;
} teams[] = {{64, 64, 8, 256, false},
             {128, 64, 8, 256, false},
             {192, 64, 64, 192, false},
             {256, 128, 32, 192, false},
             {128, 128, 96, 192, true}};

/* Many, since the one that fills the last wave of tiles wins. */
static const int widths[] = {8,   16,  24,  32,  40,  48,  56,  64,  72,  80,  88,  96, 104,
                             112, 120, 128, 136, 144, 160, 176, 192, 208, 224, 240, 256};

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
    int64_t room = gen_most_local(plan->device);
    return (int)gp_min(plan->config.stages + (room - plan->local_bytes) / stage, MOST_STAGES_WORTH);
}

/* Producer warps start sooner than the copy engine, and have a cache for lines inside a sector. */
static void offer_producers(const struct proposal *to, struct gp_config config,
                            const struct plan *plan)
{
    config.copy = GP_COPY_ASYNC;
    config.producers = PRODUCERS;
    to->take(to->context, config);
    /* That cache is what local memory leaves, and serves the side that more groups read. */
    config.stages -= config.stages > 4;
    int axis = gen_extent(plan, &plan->sides[RIGHT]) < gen_extent(plan, &plan->sides[LEFT]);
    config.cached = 1 << axis;
    if (gen_line_alignment(plan, plan->sides[axis].operand) == VECTOR_BYTES)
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
        if (gen_plan(&config, to->problem, to->device, &plan, NULL) != GP_OK ||
            (config.pingpong && gen_work(&plan).tiles <= to->device->compute_units))
            return;
        config.stages = most_stages(&plan);
        if (to->take(to->context, config))
            gen_offer_copies(to, config);
        if (config.copy == GP_COPY_TMA && !plan.consumer_registers)
            offer_producers(to, config, &plan);
        config.stages = 4;
        if (is_small && config.tile_k == depth)
            to->take(to->context, config);
    }
}

/* Groups that follow one another share a cache. A few columns had better share their rows there. */
static int band_for(int64_t rows, int64_t columns)
{
    bool is_tall = columns > 1 && columns <= FEW_COLUMNS && rows > columns;
    return is_tall ? 1 : gp_config_make(GP_TILES).swizzle_group;
}

static void offer_teams(const struct proposal *to, int merge)
{
    struct gp_problem twin = gp_problem_row_major(to->problem);
    const int64_t extent[2] = {gp_max(twin.m, 1), gp_max(twin.n, 1) * merge};
    bool has_maps = to->device->features & GP_FEATURE_TMA && !gp_problem_has_windows(to->problem);
    struct gp_config config = gp_config_make(GP_TILES);
    config.product = GP_WGMMA;
    config.merge = merge;
    config.copy = has_maps ? GP_COPY_TMA : GP_COPY_ASYNC;
    config.producers = has_maps ? 0 : PRODUCERS;
    config.tile_k = SWIZZLE_BYTES / gp_dtype_bytes(twin.dtype);
    config.overlap = true;
    config.staged = gp_dtype_bytes(twin.out_dtype) <= 2;
    for (; config.swap <= (extent[LEFT] < gp_min(extent[RIGHT], FEW_ROWS)); config.swap++)
        for (const struct team *team = teams; team < teams + GP_COUNT(teams); team++) {
            int64_t before = 0;
            config.tile_m = team->tile_m, config.item_m = team->item_m;
            config.pingpong = team->pingpong;
            for (const int *n = widths; n < widths + GP_COUNT(widths) && *n <= team->most_n; n++) {
                int64_t columns = gp_ceil_div(extent[!config.swap], *n);
                bool is_useful = columns != before && (*n >= 24 || columns == 1);
                if (*n < team->least_n || (!is_useful && *n % 64) || before == 1)
                    continue;
                config.tile_n = config.item_n = *n;
                config.swizzle_group =
                    band_for(gp_ceil_div(extent[config.swap], config.tile_m), columns);
                offer_tile(to, config);
                before = columns;
            }
        }
}

/* Narrow groups of a convolution are merged until their channels fill a line, or half of one. */
void gen_wgmma_rules(const struct proposal *to)
{
    const struct gp_problem *problem = to->problem;
    offer_teams(to, 1);
    if (!gp_problem_has_windows(problem) || problem->conv_layout != GP_NHWC)
        return;
    int64_t bytes = problem->conv.ic / problem->conv.groups * gp_dtype_bytes(problem->dtype);
    int most = gen_width(problem->conv.groups, SWIZZLE_BYTES / 2);
    for (int merge = 2; merge <= most && merge * bytes < 2 * SWIZZLE_BYTES; merge *= 2)
        if (merge * bytes >= SWIZZLE_BYTES / 2 || merge == most)
            offer_teams(to, merge);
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
