/*
 * The product by a matrix instruction that is a built-in function: AMD's and Intel's. These have
 * no load that transposes, so a lane reads whole vectors whichever way a tile runs. Along k it
 * takes the pieces of several instructions at once: the order of k is free if both sides agree.
 * Across k it takes neighbouring lines for several blocks, which leaves its results side by side.
 */
#include "gen/product/product.h"
#include "gen/view/view.h"

#include <string.h>

/* What a lane holds of one side in a round. */
struct holding {
    int size, blocks; /* the lines of an instruction, and the instructions across the side */
    int lines;        /* of each block */
    int pieces;       /* of each line and instruction */
    int interleave;   /* the blocks that take neighbouring lines in turn */
    int unit;         /* the bytes that move together from a vector to an operand */
    int bytes;        /* of an operand */
};

static int planes_of(const struct plan *plan)
{
    return 1 + gp_dtype_is_complex(plan->variant.dtype);
}

/* The values of k in a piece. */
static int piece_of(const struct plan *plan)
{
    return plan->instruction->k / plan->instruction->builtin->pieces;
}

static int instructions_along_k(const struct plan *plan)
{
    return plan->depth / plan->instruction->k;
}

static struct holding holding_of(const struct plan *plan, int axis)
{
    const struct builtin *builtin = plan->instruction->builtin;
    const struct side *side = &plan->sides[axis];
    int scalar = side->format.bytes / planes_of(plan), piece = piece_of(plan) * scalar;
    struct holding held = {.size = axis == LEFT ? plan->instruction->m : plan->instruction->n};
    held.blocks = side->item / held.size;
    held.lines = builtin->spreads_rows && axis == LEFT ? held.size : 1;
    held.pieces = builtin->spreads_rows && axis == RIGHT ? builtin->pieces : 1;
    bool interleaves =
        !side->view.along_k && held.lines == 1 && plan->config.copy != GP_COPY_BLOCKS;
    held.interleave = interleaves ? gen_width(held.blocks, VECTOR_BYTES / side->format.bytes) : 1;
    held.bytes = held.lines * held.pieces * piece;
    held.unit = side->view.along_k ? (int)gp_max(scalar, gp_min(held.pieces * piece, 4)) : scalar;
    return held;
}

/* The lanes that hold different rows of a result, and the rows that each has. */
static int row_groups(const struct plan *plan)
{
    return gen_subgroup(plan) / plan->instruction->n;
}

static int rows_of(const struct plan *plan)
{
    return plan->instruction->m / row_groups(plan);
}

/* Lanes that read the same vector of neighbouring lines must find it in different banks. */
static void plan_tile(const struct plan *plan, struct side *side, const struct holding *held)
{
    int vector = VECTOR_BYTES / side->format.bytes, tile_k = plan->config.tile_k;
    side->layout = side->view.along_k ? TILE_ALONG_K : TILE_ACROSS_K;
    side->pitch = side->view.along_k ? tile_k : side->tile + (held->lines > 1 ? vector : 0);
    side->swizzle = side->view.along_k && held->lines == 1 ? gen_width(tile_k / vector, 8) : 0;
    side->stage_size = side->pitch * (side->view.along_k ? side->tile : tile_k);
}

static void plan_product(struct plan *plan)
{
    const struct builtin *builtin = plan->instruction->builtin;
    struct gp_config *config = &plan->config;
    int piece = piece_of(plan) * plan->sides[LEFT].format.bytes;
    plan->depth =
        plan->instruction->k * (builtin->spreads_rows ? 1 : (int)gp_max(VECTOR_BYTES / piece, 1));
    plan->threads = gen_subgroup(plan) * config->slices;
    config->tile_k = (int)gp_round_up(config->tile_k, plan->depth * config->slices);
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        struct side *side = &plan->sides[axis];
        /* Bytes are too many to move one by one. */
        if (side->format.bits == 8 && !side->view.along_k && config->copy != GP_COPY_BLOCKS)
            gen_plan_pack(side, true);
        struct holding held = holding_of(plan, axis);
        int each = axis == LEFT ? rows_of(plan) : 1, run = builtin->alternates_rows ? 1 : each;
        int stride = held.size / each * run * held.interleave;
        side->axis = (struct axis){held.blocks * each, run * held.interleave, 1, stride, stride};
        plan->threads *= side->teams;
        plan_tile(plan, side, &held);
    }
}

static int fragment_words(const struct plan *plan)
{
    int words = 0;
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        struct holding held = holding_of(plan, axis);
        int own = held.blocks * held.bytes / 4 * planes_of(plan) * instructions_along_k(plan);
        /* Half of the vectors are still held while their halves are paired up. */
        words += own + (held.unit == 2 && plan->config.copy != GP_COPY_BLOCKS ? own / 2 : 0);
        words += plan->acc.dtype == GP_I32 ? held.blocks * rows_of(plan) : 0;
    }
    return words;
}

/* The unsigned vector of `bytes` in all, in units of `unit`. */
static const char *bits_type(struct gemm *g, int unit, int bytes)
{
    const char *scalar = unit == 2 ? "ushort" : unit == 4 ? "uint" : "ulong";
    return bytes == unit ? scalar : text(g, "%s%d", scalar, bytes / unit);
}

static const char *operand_type(struct gemm *g, int axis)
{
    return bits_type(g, 4, holding_of(&g->plan, axis).bytes);
}

static const char *real_type(const struct plan *plan)
{
    return plan->acc.dtype == GP_I32            ? "int"
           : plan->instruction->dtype == GP_F64 ? "double"
                                                : "float";
}

static const char *sum_type(struct gemm *g)
{
    return text(g, "%s%d", real_type(&g->plan), rows_of(&g->plan));
}

static void for_blocks(struct gemm *g, int axis)
{
    gp_for(g->out, axis == LEFT ? "i" : "j", GP_UNROLLED, "%d", holding_of(&g->plan, axis).blocks);
}

static void begin(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    int blocks[] = {holding_of(plan, LEFT).blocks, holding_of(plan, RIGHT).blocks};
    gen_place_subgroup(g);
    gp_let(g->out, "row_base", "row_team + lane / %d * %d", plan->instruction->n, left->axis.run);
    gp_let(g->out, "column_base", "column_team + lane %% %d * %d", plan->instruction->n,
           right->axis.run);
    for (int axis = LEFT; axis <= RIGHT; axis++)
        gp_line(g->out, "%s %c_part[%d][%d][%d];", operand_type(g, axis), left[axis].letter,
                1 + plan->config.overlap, instructions_along_k(plan) * planes_of(plan),
                blocks[axis]);
    gp_line(g->out, "%s sums[%d][%d][%d] = {{{0}}};", sum_type(g), planes_of(plan), blocks[LEFT],
            blocks[RIGHT]);
    if (plan->acc.dtype != GP_I32)
        return;
    gp_line(g->out,
            "/* Products with ones give the sums of lines, which the zero points multiply. */");
    gp_line(g->out, "%s row_sums[%d] = {0}, column_sums[%d] = {0};", sum_type(g), blocks[LEFT],
            blocks[RIGHT]);
    gp_line(g->out, "uint taken = 0;");
}

/* The values of k that a lane holds of a line in one round. */
static int run_of_k(const struct plan *plan, const struct holding *held)
{
    return held->pieces * piece_of(plan) * instructions_along_k(plan);
}

/* Reads the lane's share of a round into X_units, by its lines and then by its units along k. */
static void read_units(struct gemm *g, int axis, const struct holding *held, const char *k)
{
    const struct plan *plan = &g->plan;
    const struct side *side = &plan->sides[axis];
    bool along_k = side->view.along_k;
    int bytes = side->format.bytes, planes = planes_of(plan), depth = run_of_k(plan, held);
    int together = held->lines * held->interleave, lines = held->lines * held->blocks;
    int width = gen_width(along_k ? depth : together, VECTOR_BYTES / bytes);
    int units = width * bytes / held->unit;
    const char *lane_x = held->lines > 1 ? "0" : text(g, "lane %% %d * %d", held->size, together);
    const char *lane_k = held->pieces > 1
                             ? "0"
                             : text(g, "lane / %d %% %d * %d", held->size / held->lines,
                                    plan->instruction->builtin->pieces, depth);
    const char *type = bits_type(g, held->unit, width * bytes);
    gp_line(g->out, "%s %c_units[%d][%d];", bits_type(g, held->unit, held->unit), side->letter,
            lines, depth * bytes / held->unit);
    gp_for(g->out, "i", GP_UNROLLED, "%d", along_k ? lines : lines / width);
    gp_for(g->out, "d", GP_UNROLLED, "%d", along_k ? depth / width : depth);
    const char *line = text(g, "(i * %d)", along_k ? 1 : width);
    const char *offset = gen_matrix_at(g, axis, lane_x, lane_k,
                                       text(g, "%s / %d * %d + %s %% %d", line, together,
                                            held->size * held->interleave, line, together),
                                       text(g, "%s + d * %d", k, along_k ? width : 1));
    gp_line(g->out, "const %s loaded = as_%s(%s);", type, type,
            gen_load(g, &(struct memory){"__local", "from", side->format.dtype, .align = 16},
                     offset, width));
    for (int unit = 0; unit < units; unit++)
        gp_line(g->out, "%c_units[$(%s + %d)][$(d * %d + %d)] = loaded%s;", side->letter, line,
                along_k ? 0 : unit / planes, along_k ? units : planes,
                along_k ? unit : unit % planes, units > 1 ? text(g, ".s%x", unit) : "");
    gen_close(g, 2);
}

static const char *negated(struct gemm *g, int axis, const char *operand)
{
    return text(g, "as_%s(-as_%s(%s))", operand_type(g, axis), real_type(&g->plan), operand);
}

/* The operand of block i, instruction s and a plane, from X_units. */
static const char *operand_of(struct gemm *g, int axis, const struct holding *held, int plane)
{
    const struct side *side = &g->plan.sides[axis];
    int units = held->bytes / held->unit, each = units / held->lines;
    const char *list = "";
    for (int unit = 0; unit < units; unit++)
        list = text(g, "%s%s%c_units[$(i * %d + %d)][$((s * %d + %d) * %d + %d)]", list,
                    unit == 0  ? ""
                    : unit % 4 ? ", "
                               : ",\n    ",
                    side->letter, held->lines, unit / each, each, unit % each, planes_of(&g->plan),
                    plane);
    list = text(g, "as_%s((%s)(%s))", operand_type(g, axis), bits_type(g, held->unit, held->bytes),
                list);
    if (g->plan.acc.dtype == GP_I32 && g->plan.instruction->builtin->is_signed)
        return text(g, "%s ^ 0x80808080", list);
    return plane && side->is_conjugate ? negated(g, axis, list) : list;
}

static void load(struct gemm *g, const char *buffer, const char *round)
{
    int planes = planes_of(&g->plan);
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        struct holding held = holding_of(&g->plan, axis);
        gp_scope(g->out);
        read_units(g, axis, &held, text(g, "(%s) * %d", round, g->plan.depth));
        gp_for(g->out, "s", GP_UNROLLED, "%d", instructions_along_k(&g->plan));
        gp_for(g->out, "i", GP_UNROLLED, "%d", held.blocks);
        for (int plane = 0; plane < planes; plane++)
            gp_line(g->out, "%c_part[$(%s)][$(s * %d + %d)][$(i)] = %s;",
                    g->plan.sides[axis].letter, buffer, planes, plane,
                    operand_of(g, axis, &held, plane));
        gen_close(g, 3);
    }
}

static void call(struct gemm *g, const char *sum, const char *left, const char *right)
{
    if (gp_helper(g->out, sum_type(g), "mma", "%s a, %s b, %s c", operand_type(g, LEFT),
                  operand_type(g, RIGHT), sum_type(g))) {
        if (strstr(g->plan.instruction->name, "half"))
            gp_line(g->out, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable");
        gp_line(g->out, "return %s;", g->plan.instruction->name);
        gp_close(g->out);
    }
    gp_line(g->out, "%s = mma(%s, %s, %s);", sum, left, right, sum);
}

static const char *part_of(struct gemm *g, int axis, const char *buffer, int plane)
{
    return text(g, "%c_part[$(%s)][$(s * %d + %d)][$(%c)]", g->plan.sides[axis].letter, buffer,
                planes_of(&g->plan), plane, "ij"[axis]);
}

static void multiply(struct gemm *g, const char *buffer)
{
    int planes = planes_of(&g->plan);
    gp_for(g->out, "s", GP_UNROLLED, "%d", instructions_along_k(&g->plan));
    for (int pair = 0; pair < planes * planes; pair++) {
        const char *left = part_of(g, LEFT, buffer, pair / 2);
        for_blocks(g, LEFT);
        for_blocks(g, RIGHT);
        call(g, text(g, "sums[%d][$(i)][$(j)]", pair == 1 || pair == 2),
             pair == 3 ? negated(g, LEFT, left) : left, part_of(g, RIGHT, buffer, pair % 2));
        gen_close(g, 2);
    }
    for (int axis = LEFT; axis <= RIGHT && g->plan.acc.dtype == GP_I32; axis++) {
        const char *factors[2];
        factors[axis] = part_of(g, axis, buffer, 0);
        factors[!axis] = text(g, "(%s)(0x01010101)", operand_type(g, !axis));
        for_blocks(g, axis);
        call(g, axis == LEFT ? "row_sums[$(i)]" : "column_sums[$(j)]", factors[LEFT],
             factors[RIGHT]);
        gp_close(g->out);
    }
    gp_close(g->out);
    if (g->plan.acc.dtype == GP_I32)
        gp_line(g->out, "taken += %d;", g->plan.depth);
}

/* A signed instruction has multiplied bytes less 128, the zeros past k_end too. */
static void declare_zero_points(struct gemm *g)
{
    int shift = g->plan.instruction->builtin->is_signed ? 128 : 0;
    gp_line(g->out, "const uint shift_a = %d - zero_a, shift_b = %d - zero_b;", shift, shift);
    gp_line(g->out,
            "const uint both = (uint)($(slice == 0 ? k_end - step_begin * %d : 0)) * zero_a * "
            "zero_b +\n    taken * %d * (shift_a - zero_b);",
            g->plan.config.tile_k, shift);
}

static void end(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    int rows = rows_of(plan), interleave = holding_of(plan, LEFT).interleave;
    gen_phase(g, "Take the accumulators out of the instruction's vectors.");
    if (plan->acc.dtype == GP_I32)
        declare_zero_points(g);
    for_blocks(g, LEFT);
    for_blocks(g, RIGHT);
    for (int row = 0; row < rows; row++) {
        const char *value = text(g, "sums[0][$(i)][$(j)].s%x", row);
        if (planes_of(plan) == 2)
            value = text(g, "(%s)(%s, sums[1][$(i)][$(j)].s%x)", gen_acc_type(g, 1), value, row);
        if (plan->acc.dtype == GP_I32)
            value = text(g,
                         "%s + both +\n    shift_%c * row_sums[$(i)].s%x + shift_%c * "
                         "column_sums[$(j)].s0",
                         value, plan->sides[RIGHT].letter, row, plan->sides[LEFT].letter);
        gp_line(g->out, "acc[$((i / %d * %d + %d) * %d + i %% %d)][$(j)] = %s;", interleave, rows,
                row, interleave, interleave, value);
    }
    gen_close(g, 2);
}

static void wave_barrier(struct gemm *g)
{
    gp_line(g->out, "__builtin_amdgcn_fence(__ATOMIC_RELEASE, \"wavefront\");");
    gp_line(g->out, "__builtin_amdgcn_wave_barrier();");
    gp_line(g->out, "__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, \"wavefront\");");
}

static void subgroup_barrier(struct gemm *g)
{
    gp_line(g->out, "sub_group_barrier(CLK_LOCAL_MEM_FENCE);");
}

static void group(struct gemm *g, const char *kind, int mask, int count)
{
    gp_line(g->out, "__builtin_amdgcn_sched_group_barrier(%#x, %d, 0); /* %s */", mask, count,
            kind);
}

/* Left to itself, the compiler sinks each load to its use, and the wave waits for it there. */
static void order(struct gemm *g, int copies)
{
    const struct plan *plan = &g->plan;
    int planes = planes_of(plan),
        blocks = holding_of(plan, LEFT).blocks * holding_of(plan, RIGHT).blocks;
    int round = blocks * planes * planes * instructions_along_k(plan);
    int all = round * (plan->config.tile_k / plan->config.slices / plan->depth);
    int lead = all - round + round / 4, each = (int)gp_max(round / 4 / copies, 1);
    gp_line(g->out, "/* The order that the compiler is to give this step. */");
    group(g, "products", 0x8, lead);
    gp_for(g->out, "copy", GP_UNROLLED, "%d", copies);
    group(g, "store to the tile", 0x200, 1);
    group(g, "fetch", 0x20, 1);
    group(g, "products", 0x8, each);
    gp_close(g->out);
    gp_line(g->out, "__builtin_amdgcn_sched_barrier(0);");
}

#define PRODUCT(feature, rows, lanes, ...)                                                         \
    {                                                                                              \
        feature, rows, 16, lanes, 32, 0, plan_product, fragment_words, begin, load, multiply, end, \
            __VA_ARGS__                                                                            \
    }

const struct product gen_mfma =
    PRODUCT(GP_FEATURE_MFMA, 16, 64, .subgroup_barrier = wave_barrier, .order = order);
const struct product gen_wmma = PRODUCT(GP_FEATURE_WMMA, 16, 32, .subgroup_barrier = wave_barrier);
const struct product gen_dpas =
    PRODUCT(GP_FEATURE_DPAS, 8, 16, .subgroup_barrier = subgroup_barrier);
