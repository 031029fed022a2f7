/*
 * The search space, in two steps. Every sensible shape of tile is ranked by the model; then each
 * of the best comes in all the variations that the model cannot tell apart.
 */
#include "gen/search/vendors.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SHAPES = 96, MOST_SHAPES_OF_A_TILE = 8, MOST_ARM = 400, MOST_BUILTINS = 1500 };

struct entry {
    struct gp_config config;
    double cost;
};

struct space {
    const struct gp_problem *problem;
    const struct gp_device *device;
    const struct target *target;
    int64_t extent[2]; /* in row-major order */
    int bytes;
    bool has_small_windows;
    double likely_cost;
    struct entry *entries;
    size_t count, capacity;
    bool failed;
};

static void append(void *context, const struct gp_config *config, double cost)
{
    struct space *space = context;
    if (space->count == space->capacity) {
        size_t capacity = space->capacity ? 2 * space->capacity : 1024;
        struct entry *entries = realloc(space->entries, capacity * sizeof *entries);
        space->failed |= !entries;
        if (!entries)
            return;
        space->entries = entries;
        space->capacity = capacity;
    }
    space->entries[space->count++] = (struct entry){*config, cost};
}

/* Adds a config that fits, with the model's split; and if `varies`, with some others too. */
static void add(struct space *space, struct gp_config config, bool varies)
{
    const struct occupancy *unit = space->target->occupancy;
    int all_lanes = unit->schedulers * space->target->subgroup;
    struct plan plan;
    if (gp_config_check(&config, NULL) != GP_OK ||
        gen_plan(&config, space->problem, space->device, &plan, NULL) != GP_OK ||
        !gen_suits(&plan) ||
        (!plan.consumer_registers &&
         gp_min(plan.registers, unit->most_registers) * gp_ceil_div(plan.group_size, all_lanes) >
             unit->registers) ||
        (plan.instruction && plan.registers > unit->most_registers + 16) ||
        (config.family == GP_TILES &&
         (plan.config.copy != config.copy || plan.config.whole != config.whole ||
          plan.config.overlap != config.overlap)))
        return;
    double least = gen_choose_split(&plan);
    int best = config.split = plan.config.split, wave = config.wave = plan.config.wave, before = 0;
    append(space, &config, least);
    varies &= !plan.routine->declare_rounds;
    EACH (split, 1, best / 2, best * 3 / 4, best + (best + 1) / 2, 2 * best) {
        if (!varies || split <= before || split == best || split > 4096 ||
            split > gp_ceil_div(space->problem->k, plan.config.tile_k))
            continue;
        before = config.split = plan.config.split = split;
        config.wave = plan.config.wave = split > 1 ? wave : 0;
        double cost = gen_cost(&plan);
        if (cost < 1.15 * least)
            append(space, &config, cost);
    }
}

/* A tile is no use if half of it would cover the problem. */
static bool suits(const struct space *space, const struct gp_config *config, int least_m,
                  int least_n)
{
    return (config->tile_m <= least_m || config->tile_m < 2 * space->extent[config->swap]) &&
           (config->tile_n <= least_n || config->tile_n < 2 * space->extent[!config->swap]);
}

/* Adds a shape once, in the way of copying that the model likes best. */
static void add_best_way(struct space *space, struct gp_config c)
{
    size_t first = space->count;
    EACH (copy, GP_COPY_REGISTERS, GP_COPY_ASYNC, GP_COPY_TMA)
        for (c.transpose = c.product != GP_FMA; c.transpose <= 1; c.transpose++) {
            c.copy = copy;
            c.registers = space->target->register_option && c.product == GP_FMA &&
                                  c.item_m * c.item_n * gp_max(space->bytes, 4) == 256
                              ? 128
                              : 0;
            c.stages = c.copy == GP_COPY_REGISTERS ? 2 : c.product == GP_FMA ? 3 : 4;
            add(space, c, false);
            if (space->count == first + 2 &&
                space->entries[first + 1].cost < space->entries[first].cost)
                space->entries[first] = space->entries[first + 1];
            space->count = space->count > first ? first + 1 : first;
        }
}

static bool is_usual_group(const struct space *space, int threads)
{
    return threads >= 64 && threads <= 512 && threads % space->target->subgroup == 0;
}

static void add_depths(struct space *space, struct gp_config c, int least, int most)
{
    int threads = c.tile_m / c.item_m * (c.tile_n / c.item_n) * gen_products[c.product]->team;
    if (c.tile_m % c.item_m || c.tile_n % c.item_n)
        return;
    if (space->has_small_windows && is_usual_group(space, threads)) {
        struct gp_config whole = c;
        whole.whole = true;
        whole.overlap = false;
        add(space, whole, false);
    }
    for (c.slices = 1; c.slices <= 16; c.slices *= 2)
        for (int depth = least; depth <= most; depth *= 2) {
            int all = threads * c.slices;
            c.tile_k = depth * c.slices;
            if (is_usual_group(space, all) && c.tile_k >= 8 &&
                (depth == least || c.tile_k < 2 * space->problem->k))
                add_best_way(space, c);
        }
}

static void add_fma_shapes(struct space *space)
{
    struct gp_config c = gp_config_make(GP_TILES);
    int words = (int)gp_max(space->bytes, 4) / 4;
    EACH (tile_m, 8, 16, 32, 48, 64, 96, 128, 192, 256)
        EACH (tile_n, 8, 16, 32, 48, 64, 96, 128, 192, 256)
            EACH (item_m, 2, 4, 8, 12, 16)
                EACH (item_n, 2, 4, 8, 12, 16) {
                    c.tile_m = tile_m, c.tile_n = tile_n, c.item_m = item_m, c.item_n = item_n;
                    int accs = item_m * item_n * words;
                    if (suits(space, &c, 8, 8) && accs >= 8 && accs <= 128 &&
                        item_m <= 2 * item_n && item_n <= 2 * item_m)
                        add_depths(space, c, accs < 64 ? 4 : 8, accs > 64 ? 16 : 32);
                }
}

static void add_mma_shapes(struct space *space)
{
    struct gp_config c = gp_config_make(GP_TILES);
    int depth = (int)gp_max(8, 32 / space->bytes);
    c.product = GP_MMA;
    c.staged = space->bytes <= 2;
    for (c.swap = 0; c.swap <= (space->extent[LEFT] <= 8); c.swap++)
        EACH (tile_m, 16, 32, 48, 64, 96, 128, 256)
            EACH (tile_n, 8, 16, 32, 64, 128, 256)
                EACH (item_m, 16, 32, 48, 64)
                    EACH (item_n, 8, 16, 32, 64) {
                        c.tile_m = tile_m, c.tile_n = tile_n, c.item_m = item_m, c.item_n = item_n;
                        if (suits(space, &c, 16, 8) && item_m * item_n * gp_max(space->bytes, 4) <=
                                                           space->target->acc_bytes * gen_mma.team)
                            add_depths(space, c, 2 * depth, 8 * depth);
                    }
}

static bool take(void *space, struct gp_config config)
{
    add(space, config, false);
    return true;
}

static void add_wgmma_shapes(struct space *space)
{
    gen_wgmma_rules(&(struct proposal){space->problem, space->device, take, space});
}

static void add_vector_shapes(struct space *space)
{
    struct gp_config c = gp_config_make(GP_VECTOR);
    c.mirror = gp_problem_can_mirror(space->problem);
    c.swap = space->extent[LEFT] < space->extent[RIGHT];
    int64_t few = gp_max(space->extent[!c.swap], 1);
    c.tile_n = c.item_n = few <= 4 ? (int)few : few <= 8 ? 8 : 16;
    EACH (threads, 64, 128, 256, 512)
        EACH (slices, 1, 2, 4, 8, 16, 32, 64, 128, 256)
            EACH (item_m, 1, 2, 4, 8)
                EACH (depth, 2, 4, 8, 16, 32) {
                    c.tile_m = threads / slices * item_m, c.item_m = item_m, c.slices = slices,
                    c.tile_k = slices * depth;
                    int held = item_m * depth * space->bytes;
                    if (c.tile_m > 0 && c.tile_m <= 2048 && suits(space, &c, 1, 16) && held >= 32 &&
                        held <= 256 && item_m * c.item_n <= 64 && depth * c.item_n <= 64 &&
                        c.tile_k <= gp_max(space->problem->k, 2))
                        add(space, c, false);
                }
}

static void add_panels(struct space *space)
{
    struct gp_config c = gp_config_make(GP_PANELS);
    int lanes = gen_cpu_lanes(space->problem->dtype, space->device);
    c.mirror = gp_problem_can_mirror(space->problem);
    for (c.swap = 0; c.swap <= 1; c.swap++)
        EACH (item_m, 1, 2, 4, 6, 8, 12)
            EACH (vectors, 1, 2, 3, 4)
                EACH (tile_m, 16, 48, 96, 192, 288, 528)
                    EACH (panels, 1, 2, 4, 8)
                        EACH (tile_k, 64, 128, 256) {
                            c.item_m = item_m, c.item_n = vectors * lanes, c.tile_m = tile_m,
                            c.tile_k = tile_k;
                            c.tile_n = panels * c.item_n;
                            if (suits(space, &c, 16, lanes) && item_m * vectors <= 24 &&
                                (tile_k == 64 || tile_k < 2 * space->problem->k))
                                add(space, c, false);
                        }
}

static void vary_fma(struct space *space, struct gp_config c)
{
    struct plan plan;
    gen_plan(&c, space->problem, space->device, &plan, NULL);
    bool along_k[] = {plan.sides[LEFT].view.along_k, plan.sides[RIGHT].view.along_k};
    int accs = c.item_m * c.item_n * plan.acc.bytes / 4;
    /* One more group fits on a compute unit under this cap. */
    int cap = !space->target->register_option || plan.group_size > 256 || accs < 32 || accs > 96 ? 0
              : accs > 64 ? 168
              : accs > 32 ? 128
                          : 80;
    bool may_pack = accs >= 64 && gp_min(space->extent[LEFT], space->extent[RIGHT]) >= 1024;
    EACH (stages, 0, 2, 3, 4)
        EACH (transposing, 0, 1, 2)
            EACH (overlap, 0, 1)
                EACH (capped, 0, 1)
                    EACH (sweep, 1, 2, 3) {
                        c.copy = stages ? GP_COPY_ASYNC : GP_COPY_REGISTERS;
                        c.stages = stages ? stages : 2;
                        c.transpose = transposing > 0, c.overlap = overlap,
                        c.registers = capped * cap, c.sweep = sweep;
                        c.pack_a =
                            transposing == 2 && (along_k[LEFT] || plan.sides[LEFT].view.align == 1)
                                ? GP_PACK_ACROSS_K
                                : 0;
                        c.pack_b = transposing == 2 &&
                                           (along_k[RIGHT] || plan.sides[RIGHT].view.align == 1)
                                       ? GP_PACK_ACROSS_K
                                       : 0;
                        if ((transposing == 0 && !along_k[LEFT] && !along_k[RIGHT]) ||
                            (transposing == 2 && !(may_pack && c.pack_a + c.pack_b)) ||
                            (capped && !cap) || (sweep < 3 && accs < 64) ||
                            (stages == 2 && accs < 64) || (stages == 4 && accs >= 64))
                            continue;
                        add(space, c, true);
                    }
}

static bool take_varied(void *context, struct gp_config config)
{
    struct space *space = context;
    size_t first = space->count;
    add(space, config, true);
    return space->count > first;
}

static void vary_mma(struct space *space, struct gp_config c)
{
    const struct proposal to = {space->problem, space->device, take_varied, space};
    struct plan plan;
    gen_plan(&c, space->problem, space->device, &plan, NULL);
    bool is_ragged =
        gp_min(plan.sides[LEFT].view.align, plan.sides[RIGHT].view.align) * space->bytes < 8;
    EACH (stages, 2, 3, 4, 6)
        EACH (way, 0, 1, 2)
            EACH (staged, 0, 1) {
                c.stages = stages, c.staged = staged, c.overlap = way == 1;
                c.copy = way == 2 ? GP_COPY_REGISTERS : GP_COPY_ASYNC;
                if ((way < 2 || (stages == 2 && is_ragged)) && (!staged || space->bytes <= 4) &&
                    take_varied(space, c))
                    gen_offer_copies(&to, c);
            }
}

/* The rules have chosen its copies, and the deepest ring. */
static void vary_wgmma(struct space *space, struct gp_config c)
{
    const struct gp_config rule = c;
    EACH (stages, rule.stages, rule.stages > 4 ? 4 : 3)
        EACH (way, 0, 1, 2, 3, 4) {
            c = rule;
            c.stages = stages;
            c.staged ^= way == 1;
            if (way == 2)
                c.producers = 4 - rule.producers, c.copy = GP_COPY_ASYNC;
            c.swizzle_group = way == 3 ? 4 : rule.swizzle_group;
            c.fuse = way != 4 || rule.split < 4;
            add(space, c, true);
        }
}

static void vary_whole(struct space *space, struct gp_config c)
{
    bool weights_are_left = (space->problem->conv_layout == GP_NCHW) != c.swap;
    int *pack = weights_are_left ? &c.pack_a : &c.pack_b;
    for (*pack = GP_PACK_NONE; *pack <= GP_PACK_ACROSS_K; ++*pack)
        for (c.staged = 0; c.staged <= (c.product != GP_FMA); c.staged++)
            add(space, c, false);
}

static int by_cost(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;
    return x->cost != y->cost ? (x->cost > y->cost) - (x->cost < y->cost)
                              : memcmp(&x->config, &y->config, sizeof x->config);
}

static void sort(struct space *space, size_t first)
{
    if (space->count > first)
        qsort(space->entries + first, space->count - first, sizeof *space->entries, by_cost);
}

/* Replaces the shapes from `first` on by the variations of the best, of many different tiles. */
static void vary_best(struct space *space, size_t first, int most)
{
    struct gp_config best[MOST_SHAPES];
    int count = 0;
    sort(space, first);
    for (size_t i = first; i < space->count && count < most; i++) {
        const struct gp_config *config = &space->entries[i].config;
        int alike = 0;
        for (int j = 0; j < count; j++)
            alike += best[j].tile_m == config->tile_m && best[j].tile_n == config->tile_n;
        if (alike < MOST_SHAPES_OF_A_TILE)
            best[count++] = *config;
    }
    space->count = first;
    for (int i = 0; i < count; i++) {
        if (best[i].family != GP_TILES)
            add(space, best[i], true);
        else if (best[i].whole)
            vary_whole(space, best[i]);
        else if (best[i].product == GP_FMA)
            vary_fma(space, best[i]);
        else
            (best[i].product == GP_MMA ? vary_mma : vary_wgmma)(space, best[i]);
    }
}

static void add_part(struct space *space, void (*add_shapes)(struct space *), int most)
{
    size_t first = space->count;
    add_shapes(space);
    vary_best(space, first, most);
}

static void offer(void *space, struct gp_config config)
{
    add(space, config, true);
}

/* What the rules would have been content with. */
static bool take_likely(void *context, struct gp_config config)
{
    struct space *space = context;
    size_t first = space->count;
    bool fits = take_varied(space, config);
    if (fits && space->entries[first].cost > space->likely_cost)
        space->count = first;
    return fits;
}

static bool add_builtins(struct space *space)
{
    enum gp_product product = gen_builtin_product(space->problem->dtype, space->device);
    size_t first = space->count;
    if (product != GP_FMA)
        gen_builtin_space(&(struct proposal){space->problem, space->device, take, space}, product);
    sort(space, first);
    space->count = (size_t)gp_min((int64_t)space->count, (int64_t)first + MOST_BUILTINS);
    return space->count > first;
}

static void add_families(struct space *space, unsigned families)
{
    static const struct {
        enum gp_product product;
        void (*add_shapes)(struct space *);
        int most;
    } matrix_parts[] = {{GP_MMA, add_mma_shapes, MOST_SHAPES / 2},
                        {GP_WGMMA, add_wgmma_shapes, MOST_SHAPES / 2}};
    enum gp_dtype dtype = space->problem->dtype;
    bool has_matrix = false;
    if (families & 1 << GP_TILES) {
        has_matrix = add_builtins(space);
        if (!has_matrix)
            gen_tiles_rules(&(struct proposal){space->problem, space->device, take_likely, space});
        for (size_t i = 0; i < GP_COUNT(matrix_parts); i++)
            if (gen_fast_instruction(matrix_parts[i].product, dtype, space->device)) {
                add_part(space, matrix_parts[i].add_shapes, matrix_parts[i].most);
                has_matrix = true;
            }
        /* In these types, a matrix instruction is at most twice as fast. */
        if (!has_matrix || dtype == GP_F32 || dtype == GP_F64 || dtype == GP_C32)
            add_part(space, add_fma_shapes, has_matrix ? MOST_SHAPES / 8 : MOST_SHAPES);
    }
    if (families & 1 << GP_VECTOR)
        add_part(space, add_vector_shapes, MOST_SHAPES);
    if (families & 1 << GP_WEIGHTS)
        gen_weights_space(space->problem, space->device, offer, space);
    if (families & 1 << GP_SKINNY)
        gen_skinny_rules(space->problem, space->device, offer, space);
    if (families & 1 << GP_PANELS)
        add_part(space, add_panels, MOST_SHAPES);
    EACH (family, GP_NATIVE, GP_RESHAPED_ONLY_RHS, GP_RESHAPED) {
        size_t first = space->count;
        if (families & 1u << family)
            gen_mobile_space(&(struct proposal){space->problem, space->device, take, space},
                             family);
        sort(space, first);
        space->count = (size_t)gp_min((int64_t)space->count, (int64_t)first + MOST_ARM);
    }
}

static unsigned gpu_families(const struct space *space)
{
    unsigned arm = 1 << GP_NATIVE | 1 << GP_RESHAPED_ONLY_RHS | 1 << GP_RESHAPED;
    if (gen_has(space->target, space->device, GP_FEATURE_NO_LOCAL))
        return arm;
    return 1 << GP_TILES | (space->target->is_mobile ? arm : 0);
}

enum gp_status gen_tiled_list(const struct gp_problem *problem, const struct gp_device *device,
                              unsigned families, struct gp_config **configs, size_t *count,
                              struct gp_error *err)
{
    struct gp_problem twin = gp_problem_row_major(problem);
    struct space space = {problem,
                          device,
                          gen_target(device),
                          {twin.m, twin.n},
                          .bytes = gp_dtype_bytes(problem->dtype),
                          .has_small_windows = gen_has_small_windows(problem)};
    struct gp_config usual;
    *configs = NULL;
    *count = 0;
    GP_TRY(gen_tiled_default(problem, device, &usual, err));
    if (usual.family == GP_DEPTHWISE && !(families & ~(1u << GP_DEPTHWISE))) {
        if (!(*configs = malloc(MOST_DEPTHWISE * sizeof **configs)))
            return gp_fail_memory(err);
        *count = gen_depthwise_configs(problem, device, *configs);
        return GP_OK;
    }
    space.likely_cost = 1.5 * gp_config_cost(&usual, problem, device);
    if (!families || families & 1u << usual.family)
        append(&space, &usual, gp_config_cost(&usual, problem, device));
    space.failed |= gen_winograd_list(problem, device, families, append, &space, NULL) != GP_OK;
    if (!families && space.target->is_cpu)
        families = 1 << GP_PANELS;
    else if (!families)
        families = gpu_families(&space) | 1 << GP_WEIGHTS | 1 << GP_SKINNY |
                   (gp_min(twin.m, twin.n) <= 16) << GP_VECTOR;
    add_families(&space, families);
    sort(&space, 0);

    *configs = space.failed ? NULL : malloc((space.count + 1) * sizeof **configs);
    for (size_t i = 0; *configs && i < space.count; i++)
        if (i == 0 || by_cost(&space.entries[i - 1], &space.entries[i]) != 0)
            (*configs)[(*count)++] = space.entries[i].config;
    free(space.entries);
    return *configs ? GP_OK : gp_fail_memory(err);
}
