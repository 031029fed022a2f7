/* The built-in rules: a few proven tiles for each product, and the model's pick of them. */
#include "gen/search/vendors.h"

#include <math.h>

struct rule {
    int tile_m, tile_n, tile_k, item_m, item_n, slices, stages;
};

/* For 4-byte accumulators. Each list ends with a zero; the last entry fits the smallest device. */
static const struct rule fma_rules[] = {
    {128, 128, 8, 8, 16, 1, 2}, {128, 128, 8, 8, 8, 1, 3},  {128, 64, 16, 8, 8, 1, 3},
    {64, 128, 16, 8, 8, 1, 3},  {64, 256, 8, 8, 8, 1, 3},   {64, 64, 16, 8, 8, 1, 3},
    {64, 64, 32, 8, 8, 4, 2},   {64, 64, 32, 8, 8, 2, 3},   {64, 128, 32, 8, 8, 2, 3},
    {48, 64, 16, 12, 8, 2, 2},  {64, 64, 16, 8, 4, 1, 3},   {32, 64, 32, 8, 4, 2, 3},
    {64, 32, 32, 8, 4, 2, 3},   {32, 32, 32, 8, 4, 8, 4},   {32, 32, 32, 4, 4, 4, 3},
    {64, 16, 32, 4, 4, 2, 4},   {16, 64, 32, 4, 4, 2, 4},   {16, 128, 32, 8, 8, 4, 3},
    {128, 8, 64, 8, 4, 8, 3},   {8, 64, 32, 4, 4, 4, 4},    {16, 16, 64, 4, 4, 8, 3},
    {8, 16, 64, 2, 4, 8, 2},    {96, 128, 16, 12, 8, 1, 2}, {32, 256, 8, 8, 8, 1, 3},
    {128, 32, 32, 8, 8, 2, 2},  {16, 16, 8, 4, 2, 1, 2},    {0}};

/* Depths are in elements of 2 bytes. */
static const struct rule mma_rules[] = {{128, 128, 32, 64, 64, 1, 4},
                                        {128, 64, 64, 64, 32, 1, 3},
                                        {64, 64, 64, 32, 32, 1, 4},
                                        {64, 32, 64, 32, 16, 1, 4},
                                        {32, 64, 64, 16, 32, 1, 4},
                                        {32, 32, 128, 32, 32, 4, 4},
                                        {32, 16, 128, 32, 16, 4, 4},
                                        {16, 32, 128, 16, 32, 4, 4},
                                        {64, 8, 256, 32, 8, 4, 3},
                                        {16, 64, 128, 16, 16, 1, 4},
                                        {128, 64, 64, 64, 32, 2, 4},
                                        {32, 32, 32, 16, 16, 1, 3},
                                        {0}};

/* For the key `whole`: a work-item to each window, which is a row here. */
static const struct rule whole_rules[] = {
    {128, 64, 16, 32, 64, 1, 0}, {128, 32, 16, 32, 32, 1, 0}, {0}};

/* The groups of family vector. Many work-items keep memory busy, so a large one has many slices. */
struct group {
    int threads, least_slices, most_slices, most_tile_k;
};
static const struct group groups_along_k[] = {{128, 4, 128, 2048}, {256, 16, 256, 2048}, {0}};
static const struct group groups_across_k[] = {
    {128, 1, 64, 256}, {256, 16, 64, 256}, {512, 32, 128, 256}, {0}};

struct choice {
    const struct gp_problem *problem;
    const struct gp_device *device;
    struct gp_config best;
    double least;
    struct gp_error *err;
    bool takes_any; /* plan that fits, whether or not it suits the target */
};

static bool consider(void *context, struct gp_config config)
{
    struct choice *choice = context;
    struct plan plan;
    if (gp_config_check(&config, NULL) != GP_OK ||
        gen_plan(&config, choice->problem, choice->device, &plan, choice->err) != GP_OK)
        return false;
    if (!gen_suits(&plan) && !choice->takes_any)
        return false;
    /* At best, split-K spreads the work evenly over every group that the device can hold. */
    int64_t tiles = gp_max(gen_work(&plan).tiles, 1),
            room = choice->device->compute_units * plan.occupancy;
    if (gen_cost(&plan) * (double)tiles / (double)gp_round_up(tiles, room) > choice->least)
        return true;
    double cost = gen_choose_split(&plan);
    if (cost < choice->least) {
        config.split = plan.config.split;
        config.wave = plan.config.wave;
        choice->least = cost;
        choice->best = config;
    }
    return true;
}

static void offer(void *proposal, struct gp_config config)
{
    const struct proposal *to = proposal;
    to->take(to->context, config);
}

const struct instruction *gen_fast_instruction(enum gp_product product, enum gp_dtype dtype,
                                               const struct gp_device *device)
{
    const struct target *target = gen_target(device);
    unsigned sets = gen_products[product]->features & ~device->features ? 0 : target->sets;
    return gen_instruction(product, dtype, sets & ~target->slow_sets);
}

static struct gp_config from_rule(enum gp_family family, const struct rule *rule)
{
    struct gp_config config = gp_config_make(family);
    config.tile_m = rule->tile_m;
    config.tile_n = rule->tile_n;
    config.tile_k = rule->tile_k;
    config.item_m = rule->item_m;
    config.item_n = rule->item_n;
    config.slices = rule->slices;
    return config;
}

/* Each way of getting a rule's tiles into local memory. */
static void offer_ways(const struct proposal *to, struct gp_config config, int stages)
{
    struct gp_problem twin = gp_problem_row_major(to->problem);
    bool has_ptx = to->device->features & GP_FEATURE_PTX;
    struct gp_config plain = config;
    /* The next tile waits in registers, so a small group had better have more of them. */
    if (config.registers &&
        config.tile_m * config.tile_n * config.slices <= 128 * config.item_m * config.item_n)
        plain.registers = 168;
    if (config.product == GP_FMA && to->take(to->context, plain) &&
        config.item_m * config.item_n <= 64)
        gen_offer_copies(to, plain);
    config.copy = GP_COPY_ASYNC;
    config.stages = stages;
    if (!has_ptx || !to->take(to->context, config))
        return;
    gen_offer_copies(to, config);
    if (config.product != GP_FMA)
        return;
    if (gp_min(twin.m, twin.n) >= 2048) {
        struct variant variant = gen_variant(&twin, GP_TILES);
        config.pack_a = variant.along[GP_A] == 'k' ? GP_PACK_ACROSS_K : GP_PACK_NONE;
        config.pack_b = variant.along[GP_B] == 'k' ? GP_PACK_ACROSS_K : GP_PACK_NONE;
    } else {
        config.transpose = false;
    }
    to->take(to->context, config);
}

/* Under such a cap, one more group fits on a compute unit. */
static int register_cap(const struct rule *rule, int acc_bytes)
{
    return acc_bytes == 256 ? 128 : acc_bytes == 384 && rule->slices == 1 ? 168 : 0;
}

static void offer_tiles(const struct proposal *to, enum gp_product product,
                        const struct rule *rules)
{
    const struct target *target = gen_target(to->device);
    int bytes = gp_dtype_bytes(to->problem->dtype);
    for (const struct rule *rule = rules; rule->tile_m; rule++) {
        struct gp_config config = from_rule(GP_TILES, rule);
        int acc_bytes = rule->item_m * rule->item_n * (int)gp_max(bytes, 4);
        if (acc_bytes > target->acc_bytes * gen_products[product]->team)
            continue;
        config.product = product;
        config.overlap = target->unrolls_rounds;
        if (product == GP_FMA) {
            config.sweep = GP_SNAKE_COLUMNS;
            config.registers = target->register_option ? register_cap(rule, acc_bytes) : 0;
        } else {
            config.tile_k = (int)gp_max(rule->tile_k * 2 / bytes, 16);
            config.staged = bytes <= 2;
        }
        offer_ways(to, config, rule->stages);
    }
}

static void offer_whole(const struct proposal *to)
{
    for (const struct rule *rule = whole_rules; rule->tile_m && gen_has_small_windows(to->problem);
         rule++) {
        struct gp_config config = from_rule(GP_TILES, rule);
        config.product = GP_MMA;
        config.whole = config.staged = true;
        config.swap = to->problem->conv_layout == GP_NCHW;
        to->take(to->context, config);
    }
}

void gen_tiles_rules(const struct proposal *to)
{
    const struct instruction *mma = gen_fast_instruction(GP_MMA, to->problem->dtype, to->device);
    offer_tiles(to, GP_FMA, fma_rules);
    if (mma && mma->dtype == GP_F64) {
        gen_double_rules(to);
    } else if (mma) {
        offer_tiles(to, GP_MMA, mma_rules);
        offer_whole(to);
    }
    if (gen_fast_instruction(GP_WGMMA, to->problem->dtype, to->device))
        gen_wgmma_rules(to);
}

/* The few rows or columns become the right side, and the large operand streams past them. */
static void consider_vectors(struct choice *choice)
{
    struct gp_problem problem = gp_problem_row_major(choice->problem);
    bool swap = problem.m < problem.n;
    int few = (int)gp_max(gp_min(problem.m, problem.n), 1), bytes = gp_dtype_bytes(problem.dtype);
    int vector = VECTOR_BYTES / bytes;
    if (few > 4)
        return;
    few += few == 3;
    bool mirror = gp_problem_can_mirror(&problem);
    bool along_k = mirror || gen_variant(&problem, GP_VECTOR).along[swap ? GP_B : GP_A] == 'k';
    int item = mirror ? 2 * vector : along_k ? 2 : (int)gp_min(vector, 8);
    int depth = mirror ? vector : along_k ? (int)gp_min(2 * vector, 16) : 4;
    for (const struct group *group = along_k ? groups_along_k : groups_across_k; group->threads;
         group++)
        for (int slices = group->least_slices; slices <= group->most_slices; slices *= 2) {
            int tile_k = (int)gp_min(slices * depth, group->most_tile_k);
            struct rule rule = {group->threads / slices * item, few, tile_k, item, few, slices, 0};
            struct gp_config config = from_rule(GP_VECTOR, &rule);
            config.swap = swap;
            config.mirror = mirror;
            consider(choice, config);
        }
}

/* Considers family vector, and the rules of the device's own vendor. False if it has none. */
static bool consider_vendors(struct choice *choice)
{
    const struct proposal to = {choice->problem, choice->device, consider, choice};
    const struct target *target = gen_target(choice->device);
    enum gp_product product = gen_builtin_product(choice->problem->dtype, choice->device);
    consider_vectors(choice);
    if (product == GP_FMA && target->least_waves)
        gen_wide_rules(&to);
    if (product != GP_FMA)
        gen_builtin_rules(&to, product);
    else if (!target->is_mobile && !gen_has(target, choice->device, GP_FEATURE_NO_LOCAL))
        return false;
    else if (isinf(choice->least))
        gen_mobile_rules(&to);
    return !isinf(choice->least);
}

static void consider_panels(struct choice *choice)
{
    const struct gp_device *device = choice->device;
    struct gp_problem problem = gp_problem_row_major(choice->problem);
    int lanes = gen_cpu_lanes(problem.dtype, device), wide = device->vector_bytes == 32 ? 2 : 4;
    int tall = gp_dtype_is_complex(problem.dtype) ? 4 : 6;
    /* Few shapes of tile, so that an application needs few builds. */
    const struct rule rules[] = {
        {288, 32 * lanes, 128, tall, wide * lanes, 1, 0},
        {176 - 176 % tall, 32 * lanes, 128, tall, wide * lanes, 1, 0},
        {96, 8 * lanes, 128, tall, wide * lanes, 1, 0},
        {96, 2 * lanes, 256, 8, lanes, 1, 0},
        {16, 4 * lanes, 256, 1, 4 * lanes, 1, 0},
        {24, wide * lanes, 32, tall, wide * lanes, 1, 0},
    };
    for (size_t i = 0; i < 2 * GP_COUNT(rules); i++) {
        struct gp_config config = from_rule(GP_PANELS, &rules[i / 2]);
        config.swap = i % 2;
        config.mirror = gp_problem_can_mirror(&problem);
        consider(choice, config);
    }
}

enum gp_status gen_tiled_default(const struct gp_problem *problem, const struct gp_device *device,
                                 struct gp_config *config, struct gp_error *err)
{
    struct gp_error reason = {0};
    struct choice choice = {problem, device, .least = INFINITY, .err = &reason};
    struct gp_config depthwise[MOST_DEPTHWISE];
    if (gen_depthwise_configs(problem, device, depthwise) > 0) {
        *config = depthwise[0];
        return GP_OK;
    }
    if (gen_target(device)->is_cpu) {
        consider_panels(&choice);
    } else if (!consider_vendors(&choice)) {
        struct proposal to = {problem, device, consider, &choice};
        gen_skinny_rules(problem, device, offer, &to);
        gen_weights_rules(problem, device, offer, &to);
        gen_tiles_rules(&to);
    }
    /* This needs no local memory, and takes any size of group. */
    choice.takes_any = true;
    if (isinf(choice.least))
        consider(&choice, gp_config_make(GP_NATIVE));
    if (isinf(choice.least))
        return gp_fail_as(err, GP_UNFIT, "%s", reason.message);
    *config = choice.best;
    gen_winograd_default(problem, device, config);
    return GP_OK;
}
