/*
 * NVIDIA's mma.sync: a warp multiplies 16 rows by 8 columns, eight words deep. In every type,
 * lane l holds words l % 4 and l % 4 + 4 of line l / 4, from each block of eight lines.
 */
#include "gen/parts.h"

static bool is_double(const struct plan *plan)
{
    return plan->variant.dtype == GP_F64;
}

void gen_plan_mma(struct plan *plan)
{
    struct gp_config *config = &plan->config;
    struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    plan->depth = is_double(plan) ? 8 : 32 / plan->bytes;
    plan->threads = left->teams * right->teams * config->slices * WARP;
    config->tile_k = (int)gp_round_up(config->tile_k, plan->depth * config->slices);
    left->axis = (struct axis){left->item / 8, 2, 8, 16, 16};
    right->axis = (struct axis){right->item / 4, 2, 1, 8, 8};
    for (struct side *side = left; side <= right; side++) {
        /* No instruction transposes bytes. */
        if (plan->bytes == 1 && !side->view.along_k)
            gen_plan_pack(plan, side, true);
        /* The padding puts the lines that a warp reads together into different banks. */
        bool along_k = side->view.along_k;
        int pad = is_double(plan)   ? 4
                  : along_k         ? VECTOR_BYTES / plan->bytes
                  : side->tile % 16 ? 0
                                    : 8;
        side->layout = along_k ? TILE_ALONG_K : TILE_ACROSS_K;
        side->pitch = (along_k ? config->tile_k : side->tile) + pad;
        side->stage_size = side->pitch * (along_k ? side->tile : config->tile_k);
    }
}

static const char *word_type(const struct gemm *g)
{
    return is_double(&g->plan) ? "double" : "uint";
}

static void begin(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    int each = left->teams * right->teams * WARP;
    gp_let(g->out, "lane", "thread %% 32");
    gp_let(g->out, "slice", "thread / %d", each);
    gp_let(g->out, "member", "thread %% %d", each);
    gp_let(g->out, "row_team", "member / 32 / %d * %d", right->teams, left->item);
    gp_let(g->out, "column_team", "member / 32 %% %d * %d", right->teams, right->item);
    gp_let(g->out, "row_base", "row_team + lane / 4");
    gp_let(g->out, "column_base", "column_team + lane %% 4 * 2");
    for (const struct side *side = left; side <= right; side++)
        gp_line(g->out, "%s %c_part[%d][%d][2];", word_type(g), side->letter,
                1 + g->plan.config.overlap, side->item / 8);
    if (g->plan.variant.dtype != GP_QASYMM8)
        return;
    gp_line(g->out,
            "/* Products with ones give the sums of lines, which the zero points multiply. */");
    gp_line(g->out, "const uint ones[2] = {0x01010101, 0x01010101};");
    gp_line(g->out, "int row_sums[%d][2] = {{0}}, column_sums[2][%d] = {{0}};", left->axis.count,
            right->axis.count);
}

/* The offset from `from` of what lies x and k past a lane's own place. */
static const char *locate(struct gemm *g, int axis, const char *lane_x, const char *lane_k,
                          const char *x, const char *k)
{
    const char *own_x = text(g, "%s_team + %s", gen_axis_names[axis], lane_x);
    const char *own_k =
        text(g, "slice * %d + %s", g->plan.config.tile_k / g->plan.config.slices, lane_k);
    return gen_tile_at(g, &g->plan.sides[axis], "from", "stage", own_x, own_k,
                       text(g, "%s + %s", own_x, x), text(g, "%s + %s", own_k, k));
}

/* One ldmatrix fills `blocks` blocks, in the order of registers that the instruction wants. */
static void load_matrices(struct gemm *g, int axis, const char *part, const char *k)
{
    const struct side *side = &g->plan.sides[axis];
    int blocks = side->item % 16 ? 1 : 2, half = g->plan.depth / 2;
    bool along_k = side->layout == TILE_ALONG_K;
    const char *name = text(g, "load_%c", side->letter);
    if (gp_helper(g->out, "void", name, "uint part[][2], __local const void *from")) {
        const char *more =
            axis == LEFT  ? "\"=r\"(part[1][0]), \"=r\"(part[0][1]), \"=r\"(part[1][1])"
            : blocks == 2 ? "\"=r\"(part[0][1]), \"=r\"(part[1][0]), \"=r\"(part[1][1])"
                          : "\"=r\"(part[0][1])";
        gp_line(g->out,
                "asm volatile(\"ldmatrix.sync.aligned.m8n8.x%d%s.shared.b16 %s;\"\n"
                "    : \"=r\"(part[0][0]), %s\n    : \"r\"((uint)(size_t)from));",
                2 * blocks, along_k ? "" : ".trans",
                blocks == 2 ? "{%0, %1, %2, %3}, [%4]" : "{%0, %1}, [%2]", more);
        gp_close(g->out);
    }
    const char *low = "lane / 8 % 2", *high = blocks == 2 ? "lane / 16" : "0";
    gp_for(g->out, "i", GP_UNROLLED, "%d", side->item / 8 / blocks);
    const char *lane_x =
        text(g, "%s * 8 + %s", axis == LEFT ? low : high, along_k ? "lane % 8" : "0");
    const char *lane_k =
        text(g, "%s * %d + %s", axis == LEFT ? high : low, half, along_k ? "0" : "lane % 8");
    gp_line(g->out, "%s(%s + $(i * %d), from + $(%s));", name, part, blocks,
            locate(g, axis, lane_x, lane_k, text(g, "i * %d", 8 * blocks), k));
    gp_close(g->out);
}

static void load_side(struct gemm *g, int axis, const char *buffer, const char *k)
{
    const struct side *side = &g->plan.sides[axis];
    const char *part = text(g, "%c_part[$(%s)]", side->letter, buffer);
    bool by_matrix = g->plan.bytes < 4 || (g->plan.bytes == 4 && side->layout == TILE_ALONG_K);
    if (by_matrix)
        load_matrices(g, axis, part, k);
    gp_for(g->out, "i", GP_UNROLLED, "%d", side->item / 8);
    gp_for(g->out, "j", GP_UNROLLED, "2");
    const char *word = text(g, "%s[$(i)][$(j)]", part);
    if (!by_matrix)
        gp_line(g->out, "%s = as_%s(from[$(%s)]);", word, word_type(g),
                locate(g, axis, "lane / 4", "lane % 4", "i * 8", text(g, "%s + j * 4", k)));
    if (g->plan.variant.dtype == GP_TF32)
        gp_line(g->out, "asm(\"cvt.rna.tf32.f32 %%0, %%0;\" : \"+r\"(%s));", word);
    gp_close(g->out);
    gp_close(g->out);
}

static void load(struct gemm *g, const char *buffer, const char *round)
{
    const char *k = text(g, "(%s) * %d", round, g->plan.depth);
    load_side(g, LEFT, buffer, k);
    load_side(g, RIGHT, buffer, k);
}

static void emit_instruction(struct gemm *g)
{
    static const char *const shapes[] = {[GP_F16] = "m16n8k16.row.col.f32.f16.f16.f32",
                                         [GP_BF16] = "m16n8k16.row.col.f32.bf16.bf16.f32",
                                         [GP_TF32] = "m16n8k8.row.col.f32.tf32.tf32.f32",
                                         [GP_F64] = "m16n8k8.row.col.f64.f64.f64.f64",
                                         [GP_QASYMM8] = "m16n8k32.row.col.s32.u8.u8.s32"};
    enum gp_dtype dtype = g->plan.variant.dtype;
    char word = dtype == GP_F64 ? 'd' : 'r',
         sum = dtype == GP_F64 || dtype == GP_QASYMM8 ? word : 'f';
    if (dtype != GP_F64 || gp_device_sm(g->plan.device) >= 90) {
        gp_line(g->out,
                "asm volatile(\"mma.sync.aligned.%s \"\n"
                "    \"{%%0, %%1, %%2, %%3}, {%%4, %%5, %%6, %%7}, {%%8, %%9}, {%%0, %%1, %%2, "
                "%%3};\"\n"
                "    : \"+%c\"(top[0]), \"+%c\"(top[1]), \"+%c\"(low[0]), \"+%c\"(low[1])\n"
                "    : \"%c\"(a_top[0]), \"%c\"(a_low[0]), \"%c\"(a_top[1]), \"%c\"(a_low[1]), "
                "\"%c\"(b[0]), \"%c\"(b[1]));",
                shapes[dtype], sum, sum, sum, sum, word, word, word, word, word, word);
        return;
    }
    /* Before Hopper, doubles come in quarters of that shape. */
    for (int quarter = 0; quarter < 4; quarter++) {
        const char *rows = quarter % 2 ? "low" : "top";
        gp_line(g->out,
                "asm volatile(\"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%%0, %%1}, {%%2}, "
                "{%%3}, {%%0, %%1};\"\n    : \"+d\"(%s[0]), \"+d\"(%s[1]) : \"d\"(a_%s[%d]), "
                "\"d\"(b[%d]));",
                rows, rows, rows, quarter / 2, quarter / 2);
    }
}

static void multiply(struct gemm *g, const char *buffer)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    const char *sum = gen_sum_type(g, 1), *word = word_type(g);
    const char *a = text(g, "%c_part[$(%s)]", left->letter, buffer);
    const char *b = text(g, "%c_part[$(%s)][$(j)]", right->letter, buffer);
    bool has_zeros = g->plan.variant.dtype == GP_QASYMM8;
    if (gp_helper(g->out, "void", "mma",
                  "%s *top, %s *low, const %s *a_top, const %s *a_low, const %s *b", sum, sum, word,
                  word, word)) {
        emit_instruction(g);
        gp_close(g->out);
    }
    a = text(g, "%s[$(i * 2)], %s[$(i * 2 + 1)]", a, a);
    gp_for(g->out, "i", GP_UNROLLED, "%d", left->item / 16);
    gp_for(g->out, "j", GP_UNROLLED, "%d", right->item / 8);
    gp_line(g->out, "mma(&sums[$(i * 2)][$(j * 2)], &sums[$(i * 2 + 1)][$(j * 2)],\n    %s, %s);",
            a, b);
    gp_close(g->out);
    if (has_zeros)
        gp_line(g->out, "mma(row_sums[$(i * 2)], row_sums[$(i * 2 + 1)], %s, ones);", a);
    gp_close(g->out);
    if (has_zeros) {
        gp_for(g->out, "j", GP_UNROLLED, "%d", right->item / 8);
        gp_line(g->out,
                "mma(&column_sums[0][$(j * 2)], &column_sums[1][$(j * 2)], ones, ones, %s);", b);
        gp_close(g->out);
    }
}

static void end(struct gemm *g)
{
    char left = g->plan.sides[LEFT].letter, right = g->plan.sides[RIGHT].letter;
    if (g->plan.variant.dtype != GP_QASYMM8)
        return;
    gp_line(
        g->out,
        "const uint both = (uint)($(slice == 0 ? k_end - step_begin * %d : 0)) * zero_a * zero_b;",
        g->plan.config.tile_k);
    gen_for_sums(g, 1);
    gp_line(g->out,
            "sums[$(i)][$(j)] += both - (uint)zero_%c * row_sums[$(i)][0] - (uint)zero_%c * "
            "column_sums[0][$(j)];",
            right, left);
    gp_close(g->out);
    gp_close(g->out);
}

const struct product gen_mma = {begin, load, multiply, end};
