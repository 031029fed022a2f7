/* NVIDIA's mma.sync and ldmatrix, as inline PTX. */
#include "gen/product/product.h"

static int padding(const struct side *side)
{
    if (side->format.bits >= 64)
        return side->format.bits == 64 || side->view.along_k ? 4 : 2;
    return side->view.along_k ? VECTOR_BYTES / side->format.bytes : side->tile % 16 ? 0 : 8;
}

/* One ldmatrix fills `blocks` blocks, in the order of registers that the instruction wants. */
static bool load_blocks(struct gemm *g, int axis, const char *part, const char *k)
{
    const struct side *side = &g->plan.sides[axis];
    int blocks = side->item % 16 ? 1 : 2, half = g->plan.depth / 2;
    bool along_k = side->layout == TILE_ALONG_K;
    if (side->format.bits > (along_k ? 32 : 16))
        return false;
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
            gen_matrix_at(g, axis, lane_x, lane_k, text(g, "i * %d", 8 * blocks), k));
    gp_close(g->out);
    return true;
}

static void convert(struct gemm *g, const char *word)
{
    if (g->plan.instruction->dtype == GP_TF32)
        gp_line(g->out, "asm(\"cvt.rna.tf32.f32 %%0, %%0;\" : \"+r\"(%s));", word);
}

static void emit_instruction(struct gemm *g)
{
    const struct instruction *instruction = g->plan.instruction;
    char word = instruction->dtype == GP_F64 ? 'd' : 'r';
    char acc = instruction->dtype == GP_F64 || g->plan.acc.dtype == GP_I32 ? word : 'f';
    if (instruction->set != SET_AMPERE_F64)
        gp_line(g->out,
                "asm volatile(\"mma.sync.aligned.%s \"\n"
                "    \"{%%0, %%1, %%2, %%3}, {%%4, %%5, %%6, %%7}, {%%8, %%9}, {%%0, %%1, %%2, "
                "%%3};\"\n"
                "    : \"+%c\"(top[0]), \"+%c\"(top[1]), \"+%c\"(low[0]), \"+%c\"(low[1])\n"
                "    : \"%c\"(a_top[0]), \"%c\"(a_low[0]), \"%c\"(a_top[1]), \"%c\"(a_low[1]), "
                "\"%c\"(b[0]), \"%c\"(b[1]));",
                gen_instruction_name(g), acc, acc, acc, acc, word, word, word, word, word, word);
    /* Before Hopper, doubles come in quarters of that shape. */
    for (int quarter = 0; instruction->set == SET_AMPERE_F64 && quarter < 4; quarter++) {
        const char *rows = quarter % 2 ? "low" : "top";
        gp_line(g->out,
                "asm volatile(\"mma.sync.aligned.%s {%%0, %%1}, {%%2}, {%%3}, {%%0, %%1};\"\n"
                "    : \"+d\"(%s[0]), \"+d\"(%s[1]) : \"d\"(a_%s[%d]), \"d\"(b[%d]));",
                instruction->name, rows, rows, rows, quarter / 2, quarter / 2);
    }
}

static void call(struct gemm *g, const char *results, const char *left, const char *right)
{
    const char *word = gen_word_type(g);
    const char *acc = g->plan.instruction->dtype == GP_F64 ? word : gen_acc_type(g, 1);
    if (gp_helper(g->out, "void", "mma",
                  "%s *top, %s *low, const %s *a_top, const %s *a_low, const %s *b", acc, acc, word,
                  word, word)) {
        emit_instruction(g);
        gp_close(g->out);
    }
    gp_line(g->out, "mma(%s,\n    %s, %s);", results, left, right);
}

void gen_warp_declare(struct gemm *g, bool is_uniform)
{
    gp_line(g->out, "int warp = (uint)thread / 32;");
    if (is_uniform)
        gp_line(g->out, "asm volatile(\"shfl.sync.idx.b32 %%0, %%0, 0, 31, -1;\" : \"+r\"(warp));");
    gp_declare(g->out, "warp", 0, g->plan.group_size / 32 - 1);
}

void gen_warp_barrier(struct gemm *g)
{
    gp_line(g->out, "asm volatile(\"bar.warp.sync -1;\" ::: \"memory\");");
}

const struct spelling gen_ptx_spelling = {padding, load_blocks, convert, call};

const struct product gen_mma = {GP_FEATURE_PTX,
                                16,
                                8,
                                32,
                                32,
                                0,
                                gen_matrix_plan,
                                gen_matrix_words,
                                gen_matrix_begin,
                                gen_matrix_load,
                                gen_matrix_multiply,
                                gen_matrix_end,
                                .subgroup_barrier = gen_warp_barrier};
