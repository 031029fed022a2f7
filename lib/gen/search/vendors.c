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
    {256, 128, 128, 64, 1}, {128, 128, 64, 64, 1}, {128, 128, 32, 64, 1},
    {64, 128, 32, 64, 1},   {64, 64, 32, 32, 1},   {32, 32, 16, 16, 1},
    {64, 16, 32, 16, 2},    {16, 64, 16, 32, 2},   {0}};
static const struct shape intel_shapes[] = {
    {256, 256, 32, 64, 1}, {128, 128, 32, 32, 1}, {128, 64, 32, 16, 1}, {64, 64, 16, 16, 1},
    {16, 128, 16, 16, 1},  {128, 16, 16, 16, 1},  {16, 32, 8, 16, 1},   {0}};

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
    /* The parts of a complex result are put side by side while both planes are held. */
    if (plan->instruction && gp_dtype_is_complex(plan->variant.dtype))
        registers +=
            plan->sides[LEFT].axis.count * plan->sides[RIGHT].axis.count * plan->acc.bytes / 4;
    int groups =
        gen_occupancy(target, plan->device, plan->group_size, registers, plan->local_bytes);
    int most = plan->instruction || !target->large_registers ? target->occupancy->most_registers
                                                             : target->occupancy->register_granule;
    return registers <= most && plan->group_size % target->subgroup == 0 &&
           groups * plan->group_size >=
               target->least_waves * target->occupancy->schedulers * target->subgroup;
}

/* A problem in row-major order, and how its operands lie. */
struct operands {
    struct gp_problem twin;
    struct variant variant;
    int bytes;
};

static struct operands operands_of(const struct gp_problem *problem)
{
    struct operands all = {gp_problem_row_major(problem), .bytes = gp_dtype_bytes(problem->dtype)};
    all.variant = gen_variant(&all.twin, GP_TILES);
    return all;
}

/* `depth` is in bytes. */
static struct gp_config config_of(enum gp_product product, const struct shape *shape, int depth,
                                  int bytes)
{
    struct gp_config c = gp_config_make(GP_TILES);
    c.product = product;
    c.tile_m = shape->tile_m, c.tile_n = shape->tile_n, c.tile_k = depth / bytes * shape->slices;
    c.item_m = shape->item_m, c.item_n = shape->item_n, c.slices = shape->slices;
    return c;
}

/* Only aligned lines are copied in vectors. False if both operands have them. */
static bool pack_ragged(const struct operands *all, struct gp_config *c)
{
    for (int side = LEFT; side <= RIGHT; side++) {
        int operand = side ^ c->swap;
        if (all->variant.align[operand] * all->bytes < 8)
            *(side == LEFT ? &c->pack_a : &c->pack_b) =
                all->variant.along[operand] == 'k' ? GP_PACK_ALONG_K : GP_PACK_ACROSS_K;
    }
    return c->pack_a || c->pack_b;
}

static bool has_blocks(const struct proposal *to, enum gp_product product)
{
    return product == GP_DPAS && to->device->features & GP_FEATURE_BLOCK_LOADS &&
           to->problem->op == GP_GEMM;
}

/* The first way that suits is taken, so that an application needs few builds. */
static void propose_rule(const struct proposal *to, const struct operands *all, struct gp_config c)
{
    bool a_along_k = all->variant.along[GP_A] == 'k', b_along_k = all->variant.along[GP_B] == 'k';
    struct gp_config blocks = c;
    blocks.copy = GP_COPY_BLOCKS;
    blocks.stages = 3;
    /* An A that runs across k is packed first, which pays only if many tiles read it. */
    if (has_blocks(to, c.product) && (a_along_k || all->twin.n >= 4 * c.tile_n) &&
        to->take(to->context, blocks))
        return;
    /* AMD's results then lie side by side, and Intel's operands are both read in vectors. */
    c.swap = c.product == GP_DPAS ? a_along_k && !b_along_k : b_along_k;
    for (int packs = 0; packs <= 1 && (!packs || pack_ragged(all, &c)); packs++)
        for (c.stages = 2; c.stages >= 1; c.stages--)
            if (to->take(to->context, c))
                return;
}

void gen_builtin_rules(const struct proposal *to, enum gp_product product)
{
    const struct operands all = operands_of(to->problem);
    for (const struct shape *at = product == GP_DPAS ? intel_shapes : amd_shapes; at->tile_m;
         at++) {
        /* With 128 accumulators, the compiler for RDNA spills now and then. */
        if (product == GP_WMMA && at->item_m * at->item_n > 64 * gen_wmma.team)
            continue;
        bool is_small = at->tile_m * at->tile_n <= 64 * 64 && at->slices == 1;
        propose_rule(to, &all, config_of(product, at, is_small ? 128 : 64, all.bytes));
    }
}

/* Each way to copy a shape's tiles and to store its results. */
static void vary_shape(const struct proposal *to, const struct operands *all,
                       struct gp_config given)
{
    for (int way = 0; way < 32; way++) {
        struct gp_config c = given;
        c.stages = 2 - way % 2;
        c.swap = way / 2 % 2;
        c.staged = way / 4 % 2;
        c.overlap = way / 8 % 2;
        if ((way < 16 || pack_ragged(all, &c)) && (!c.staged || all->bytes <= 2))
            to->take(to->context, c);
        c.copy = GP_COPY_BLOCKS;
        c.stages = 2 * c.stages + 1;
        if (way < 8 && has_blocks(to, c.product))
            to->take(to->context, c);
    }
}

static void propose_shape(const struct proposal *to, const struct operands *all,
                          enum gp_product product, struct shape shape)
{
    int threads = shape.tile_m / shape.item_m * (shape.tile_n / shape.item_n) *
                  gen_target(to->device)->subgroup;
    for (shape.slices = 1; shape.slices <= 4; shape.slices *= 2)
        for (int depth = 64; depth <= 256; depth *= 2)
            if (threads * shape.slices >= 128 &&
                threads * shape.slices <= (shape.slices > 1 ? 256 : 512))
                vary_shape(to, all, config_of(product, &shape, depth, all->bytes));
}

void gen_builtin_space(const struct proposal *to, enum gp_product product)
{
    const struct operands all = operands_of(to->problem);
    int64_t most = gp_min(2 * gp_max(gp_max(all.twin.m, all.twin.n), 32) - 1, 256);
    int lanes = gen_target(to->device)->subgroup;
    struct shape s = {0};
    for (s.item_m = gen_products[product]->rows; s.item_m <= 128; s.item_m *= 2)
        for (s.item_n = 16; s.item_n <= 128 && s.item_m * s.item_n <= 128 * lanes; s.item_n *= 2)
            for (s.tile_m = s.item_m; s.tile_m <= most; s.tile_m *= 2)
                for (s.tile_n = s.item_n; s.tile_n <= most; s.tile_n *= 2)
                    propose_shape(to, &all, product, s);
}

/* The common rules have no large tile with so few results to a work-item. */
void gen_wide_rules(const struct proposal *to)
{
    static const struct shape shapes[] = {{64, 64, 4, 4, 1}, {64, 32, 4, 2, 1}};
    int bytes = gp_dtype_bytes(to->problem->dtype);
    for (size_t i = 0; i < GP_COUNT(shapes) && bytes >= 8; i++)
        to->take(to->context, config_of(GP_FMA, &shapes[i], 64, bytes));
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
        c.half = gp_problem_allows_half(to->problem) && to->device->features & GP_FEATURE_F16;
        c.k0 = family == GP_RESHAPED || bytes > 4 ? 2 : 4;
        if (family != GP_NATIVE) {
            /* A row of the image holds all of k for each of these tiles. */
            c.h0 = reads_images
                       ? (int)gp_max(
                             gp_min(to->device->image_width / gp_round_up(twin.k + 1, 4), 16), 1)
                       : 16;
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

/* Only the values that Arm's library documents. */
void gen_mobile_space(const struct proposal *to, enum gp_family family)
{
    int64_t rows = gp_problem_row_major(to->problem).m;
    struct gp_config c = gp_config_make(family);
    c.half = gp_problem_allows_half(to->problem) && to->device->features & GP_FEATURE_F16;
    EACH (m0, 1, 2, 3, 4, 5, 8)
        EACH (n0, 2, 4, 8)
            EACH (k0, 2, 4, 8, 16)
                EACH (group, 1, 4, 16)
                    EACH (flags, 0, 1, 2, 3) {
                        c.m0 = m0, c.n0 = n0, c.k0 = k0, c.h0 = group;
                        c.transpose_rhs = flags & 1;
                        c.export_cl_image = flags / 2;
                        c.interleave_rhs = group > 1;
                        if (family == GP_RESHAPED)
                            c.v0 = (int)gp_min(group, 4);
                        bool has_image =
                            to->device->features & GP_FEATURE_IMAGES &&
                            (c.transpose_rhs ? k0 : n0) >= 4 &&
                            (to->problem->dtype == GP_F32 || to->problem->dtype == GP_F16);
                        bool is_allowed = family == GP_NATIVE ? group == 1 && flags == 0
                                          : family == GP_RESHAPED
                                              ? m0 > 1 && (c.transpose_rhs || m0 != 5)
                                              : true;
                        if (is_allowed && (has_image || !c.export_cl_image) &&
                            (m0 <= 2 || m0 <= rows))
                            to->take(to->context, c);
                    }
}
