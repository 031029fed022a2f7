/*
 * The configs for AMD's and Intel's matrix instructions, and for mobile GPUs. None has been timed:
 * they follow the vendors' guides, and their compilers' counts of registers.
 */
#include "gen/search/vendors.h"

struct shape {
    int tile_m, tile_n, item_m, item_n, slices;
};

/* Each list ends with a zero. gen_suits leaves out those that are too large for a type. */
static const struct shape amd_shapes[] = {
    {256, 128, 128, 64, 1}, {128, 128, 64, 64, 1}, {128, 128, 32, 64, 1}, {128, 64, 64, 32, 1},
    {64, 128, 32, 64, 1},   {64, 64, 32, 32, 1},   {128, 32, 32, 32, 1},  {32, 128, 32, 32, 1},
    {64, 32, 16, 32, 1},    {32, 64, 16, 32, 1},   {32, 32, 32, 32, 4},   {32, 32, 16, 16, 1},
    {64, 16, 32, 16, 2},    {16, 64, 16, 32, 2},   {16, 16, 16, 16, 4},   {0}};
static const struct shape intel_shapes[] = {{256, 256, 32, 64, 1}, {128, 128, 32, 32, 1},
                                            {128, 64, 32, 16, 1},  {64, 128, 16, 32, 1},
                                            {64, 64, 16, 16, 1},   {16, 128, 16, 16, 1},
                                            {128, 16, 16, 16, 1},  {32, 32, 8, 16, 1},
                                            {8, 64, 8, 16, 1},     {0}};

enum gp_product gen_builtin_product(enum gp_dtype dtype, const struct gp_device *device)
{
    static const enum gp_product products[] = {GP_MFMA, GP_WMMA, GP_DPAS};
    for (size_t i = 0; i < GP_COUNT(products); i++)
        if (gen_fast_instruction(products[i], dtype, device))
            return products[i];
    return GP_FMA;
}

/* What a copy through registers holds beyond the plan's estimate: pointers, and lone elements. */
static int copy_registers(const struct plan *plan)
{
    int count = 0;
    if (!plan->schedule->has_ring || plan->config.copy != GP_COPY_REGISTERS || plan->config.whole)
        return 0;
    FOR_SIDES (side, plan) {
        int loads = side->tile * plan->config.tile_k / side->width / plan->threads;
        count += (side->view.along_k || !side->view.kind->is_linear ? 2 * loads : 4) +
                 (side->width * side->format.bytes < 4 ? loads : 0);
    }
    return count;
}

bool gen_suits(const struct plan *plan)
{
    const struct target *target = plan->target;
    if (gen_has(target, plan->device, GP_FEATURE_NO_LOCAL) && plan->local_bytes > 0)
        return false;
    if (!target->least_waves)
        return true;
    int registers = plan->registers + copy_registers(plan);
    int groups =
        gen_occupancy(target, plan->device, plan->group_size, registers, plan->local_bytes);
    int most = plan->instruction || !target->large_registers ? target->occupancy->most_registers
                                                             : target->occupancy->register_granule;
    return registers <= most && plan->group_size % target->subgroup == 0 &&
           groups * plan->group_size >=
               target->least_waves * target->occupancy->schedulers * target->subgroup;
}

/* Each way to copy a shape's tiles and to store its results. `depth` is in bytes. */
static void vary_shape(const struct proposal *to, struct gp_config c, int depth, bool is_search)
{
    struct gp_problem twin = gp_problem_row_major(to->problem);
    struct variant variant = gen_variant(&twin, GP_TILES);
    int bytes = gp_dtype_bytes(twin.dtype);
    c.tile_k = depth / bytes * c.slices;
    if (c.product == GP_DPAS && to->device->features & GP_FEATURE_BLOCK_LOADS) {
        struct gp_config blocks = c;
        blocks.copy = GP_COPY_BLOCKS;
        for (blocks.stages = 3; blocks.stages <= (is_search ? 5 : 3); blocks.stages += 2)
            to->take(to->context, blocks);
    }
    for (int way = 0; way < (is_search ? 32 : 8); way++) {
        c.stages = 2 - way % 2;
        c.swap = way / 2 % 2;
        c.staged = way / 8 % 2;
        c.overlap = way / 16;
        /* Only aligned lines are copied in vectors. */
        for (int side = LEFT; side <= RIGHT; side++) {
            int operand = side ^ c.swap;
            bool packs = way / 4 % 2 && variant.align[operand] * bytes < 8;
            *(side == LEFT ? &c.pack_a : &c.pack_b) = !packs ? GP_PACK_NONE
                                                      : variant.along[operand] == 'k'
                                                          ? GP_PACK_ALONG_K
                                                          : GP_PACK_ACROSS_K;
        }
        if (way / 4 % 2 == 0 || c.pack_a || c.pack_b)
            to->take(to->context, c);
    }
}

static void propose_shape(const struct proposal *to, enum gp_product product,
                          const struct shape *shape, bool is_search)
{
    struct gp_config c = gp_config_make(GP_TILES);
    c.product = product;
    c.tile_m = shape->tile_m, c.tile_n = shape->tile_n;
    c.item_m = shape->item_m, c.item_n = shape->item_n;
    c.slices = shape->slices;
    for (int depth = 64; depth <= (is_search ? 256 : 128); depth *= 2)
        vary_shape(to, c, depth, is_search);
}

void gen_builtin_rules(const struct proposal *to, enum gp_product product)
{
    for (const struct shape *at = product == GP_DPAS ? intel_shapes : amd_shapes; at->tile_m; at++)
        propose_shape(to, product, at, false);
}

void gen_builtin_space(const struct proposal *to, enum gp_product product)
{
    struct gp_problem twin = gp_problem_row_major(to->problem);
    int64_t longest = gp_max(gp_max(twin.m, twin.n), 16);
    int lanes = gen_target(to->device)->subgroup;
    struct shape s;
    for (s.item_m = gen_products[product]->rows; s.item_m <= 128; s.item_m *= 2)
        for (s.item_n = 16; s.item_n <= 128; s.item_n *= 2)
            for (s.tile_m = s.item_m; s.tile_m <= 256 && s.tile_m < 2 * longest; s.tile_m *= 2)
                for (s.tile_n = s.item_n; s.tile_n <= 256 && s.tile_n < 2 * longest;
                     s.tile_n *= 2) {
                    int threads = s.tile_m / s.item_m * (s.tile_n / s.item_n) * lanes;
                    for (s.slices = 1; s.slices <= 4; s.slices *= 2)
                        if (threads * s.slices >= 128 && threads * s.slices <= 512 &&
                            (s.slices == 1 || threads * s.slices <= 256) &&
                            s.item_m * s.item_n <= 128 * lanes)
                            propose_shape(to, product, &s, true);
                }
}

/*
 * Blocks of 4 by 4 keep a Mali within the 32 registers that let all its threads run. A copy of B
 * pays once several blocks of rows read it, and one of A too once the product is large.
 */
void gen_mobile_rules(const struct proposal *to)
{
    struct gp_problem twin = gp_problem_row_major(to->problem);
    bool reads_images = gen_target(to->device)->reads_images;
    int bytes = gp_dtype_bytes(twin.dtype);
    bool is_large = gp_min(twin.m, twin.n) >= 256 && !reads_images;
    for (int family = is_large ? GP_RESHAPED : GP_RESHAPED_ONLY_RHS; family >= GP_NATIVE;
         family--) {
        struct gp_config c = gp_config_make(family);
        c.m0 = reads_images && bytes <= 4 ? 8 : bytes <= 4 ? 4 : 2;
        c.n0 = bytes <= 8 ? 4 : 2;
        c.k0 = family == GP_RESHAPED || bytes > 4 ? 2 : 4;
        if (family != GP_NATIVE) {
            c.h0 = reads_images ? 64 : 16;
            c.interleave_rhs = true;
        }
        if (family == GP_RESHAPED) {
            c.v0 = 4;
            c.interleave_lhs = true;
        }
        c.export_cl_image = reads_images && family != GP_NATIVE &&
                            to->device->features & GP_FEATURE_IMAGES &&
                            (twin.dtype == GP_F32 || twin.dtype == GP_F16);
        if (family != GP_NATIVE && twin.m <= 2 * c.m0)
            continue;
        /* The first that fits is taken: the model knows nothing of these GPUs. */
        for (int image = c.export_cl_image; image >= 0; image--) {
            c.export_cl_image = image;
            if (to->take(to->context, c))
                return;
        }
    }
}
