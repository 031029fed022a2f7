/* The three ways to multiply a step of quantised weights. See unpack.h. */
#include "gen/product/product.h"
#include "gen/product/unpack.h"

enum { MOST_LATE_DEPTH = 128 };

int gen_factor_depth(const struct plan *plan)
{
    int64_t group = gp_coding_group(gen_coding(plan));
    return group ? gen_width(group, plan->config.tile_k) : 0;
}

void gen_weights_plan(struct plan *plan)
{
    int depth = gen_width(gen_factor_depth(plan) | gen_slice_depth(plan), MOST_LATE_DEPTH);
    int columns = plan->sides[RIGHT].item;
    bool pays = columns * gen_factor_words(plan) <= depth / 2 && columns <= 32;
    plan->late_depth = !plan->product->wait && depth >= UNPACK_DEPTH && pays ? depth : 0;
    plan->unpacks_words = gen_is_interleaved(plan);
}

void gen_weights_begin(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    int warps = g->plan.product->team / 32, each = left->teams * right->teams * warps;
    gen_warp_declare(g, g->plan.product->wait);
    gp_define(g->out, "lane", "thread & 31", 0, 31, false);
    gp_let(g->out, "slice", "warp / %d", each);
    gp_let(g->out, "member", "warp %% %d * 32 + lane", each);
    gp_let(g->out, "row_team", "warp %% %d * %d", left->teams * warps, left->item / warps);
    gp_let(g->out, "column_team", "warp %% %d / %d * %d", each, left->teams * warps, right->item);
    gp_let(g->out, "row_base", "row_team + lane / 4 * %d", left->axis.run);
    gp_let(g->out, "column_base", "column_team + lane %% 4 * 2");
    if (!g->plan.late_depth)
        gp_line(g->out, "uint b_part[2][%d][4];", left->axis.count);
}

/* Loads `count` matrices of 8 lines by 16 bytes. */
static void load_matrices(struct gemm *g, int count, const char *words, const char *from)
{
    const char *name = text(g, "load_matrices%d", count), *numbers = "%0";
    const char *outputs = "\"=r\"(words[0])";
    for (int i = 1; i < count; i++) {
        numbers = text(g, "%s, %%%d", numbers, i);
        outputs = text(g, "%s, \"=r\"(words[%d])", outputs, i);
    }
    if (gp_helper(g->out, "void", name, "uint *words, __local const void *from")) {
        gp_line(g->out,
                "asm volatile(\"ldmatrix.sync.aligned.m8n8.x%d.shared.b16 {%s}, [%%%d];\"\n"
                "    : %s\n    : \"r\"((uint)(size_t)from));",
                count, numbers, count, outputs);
        gp_close(g->out);
    }
    gp_line(g->out, "%s(%s, %s);", name, words, from);
}

const char *gen_swizzled(struct gemm *g, const char *line, const char *byte)
{
    return g->plan.sides[LEFT].layout == TILE_SWIZZLED
               ? text(g, "((%s) ^ (%s) %% 8 * 16)", byte, line)
               : byte;
}

/* The pointer to `more` bytes past the code at k of the slice, in a line of the block i of 8. */
static const char *codes_at(struct gemm *g, const char *i, const char *line, const char *k,
                            const char *more)
{
    const char *first = gen_code_at(g, text(g, "slice * %d", gen_slice_depth(&g->plan)));
    const char *byte =
        text(g, "%s + %s - (%s) + %s", first, gen_code_at(g, k), gen_code_at(g, "0"), more);
    return text(g, "codes + $(((%s) * 8 + %s) * %d + %s)", i, line, g->plan.sides[LEFT].pitch,
                gen_swizzled(g, line, byte));
}

static void unpack(struct gemm *g, const char *words, const char *i, const char *k,
                   const char *const factors[2])
{
    const char *from = codes_at(g, i, "lane / 4", k, "0");
    if (gen_takes_two_vectors(&g->plan))
        from = text(g, "%s,\n    %s", from, codes_at(g, i, "lane / 4", k, "16"));
    gen_unpack(g, words, from, k, factors);
}

static const char *factor_at(struct gemm *g, int pitch, const char *i, const char *k)
{
    return text(g, "factors[$((%s) * %d + (%s) / %d)]", i, pitch, k, gen_factor_depth(&g->plan));
}

/* The activations of round `round` of the slice, in the block j of columns. */
static void load_activations(struct gemm *g, const char *words, const char *round)
{
    const struct side *right = &g->plan.sides[RIGHT];
    bool is_interleaved = gen_is_interleaved(&g->plan);
    const char *x =
        text(g, "column_team + %s", is_interleaved ? "lane / 4 % 2 * 4 + lane / 8" : "lane % 8");
    const char *k = text(g, "slice * %d + (%s) %% 2 * 32 + %s * 8", gen_slice_depth(&g->plan),
                         round, is_interleaved ? "lane % 4" : "lane / 8");
    gen_tile_at(g, right, "from", "stage", x, k, x, k);
    const char *from =
        text(g, "from + $(((%s) / 2 * %d + j * 8) * %d)", round, right->tile, right->pitch);
    if (!is_interleaved) {
        load_matrices(g, 4, words, from);
        return;
    }
    gp_line(g->out, "const uint4 run = *(__local const uint4 *)(%s);", from);
    gen_pair_run(g, words);
}

/* Opens two loops: over the rounds r of a group, and over the blocks j of columns. */
static void for_activations(struct gemm *g)
{
    gp_for(g->out, "r", GP_UNROLLED, "%d", g->plan.late_depth / UNPACK_DEPTH);
    gp_for(g->out, "j", GP_UNROLLED, "%d", g->plan.sides[RIGHT].item / 8);
}

/* Adds to `sums` those of the codes of one group, in the block i of rows. */
static void sum_codes(struct gemm *g)
{
    int depth = g->plan.late_depth, rounds = depth / UNPACK_DEPTH;
    bool is_interleaved = gen_is_interleaved(&g->plan);
    gp_line(g->out, "uint %sb_part[2][%d][4];",
            is_interleaved ? text(g, "b_codes[2][%d], ", rounds) : "", rounds);
    gp_for(g->out, "low", GP_UNROLLED, "2");
    const char *k = text(g, "part * %d + r * %d", depth, UNPACK_DEPTH);
    if (is_interleaved)
        load_matrices(g, rounds, "b_codes[$(low)]",
                      codes_at(g, "i * 2 + low", "lane % 8", text(g, "part * %d", depth),
                               text(g, "lane / 8 %% %d * 16", rounds)));
    gp_for(g->out, "r", GP_UNROLLED, "%d", rounds);
    if (is_interleaved)
        gen_unpack(g, "b_part[$(low)][$(r)]", "&b_codes[$(low)][$(r)]", k, NULL);
    else
        unpack(g, "b_part[$(low)][$(r)]", "i * 2 + low", k, NULL);
    gen_close(g, 2);
    for_activations(g);
    gp_for(g->out, "h", GP_UNROLLED, "2");
    gen_mma_call(g, "&sums[$(j)][0], &sums[$(j)][2]",
                 "&b_part[0][$(r)][$(h * 2)], &b_part[1][$(r)][$(h * 2)]",
                 "&a_part[$(j)][$(r)][$(h * 2)]");
    gen_close(g, 3);
}

static void multiply_late(struct gemm *g, int depth, int pitch)
{
    const struct plan *plan = &g->plan;
    int blocks = plan->sides[RIGHT].item / 8;
    const char *correction = gen_correction(g, 0) ? "correction" : NULL;
    gp_for(g->out, "part", GP_UNROLLED, "%d", gen_slice_depth(plan) / depth);
    gp_line(g->out, "uint a_part[%d][%d][4];", blocks, depth / UNPACK_DEPTH);
    if (correction)
        gen_correction_declare(g, text(g, "[%d]", blocks));
    for_activations(g);
    load_activations(g, "a_part[$(j)][$(r)]", text(g, "part * %d + r", depth / UNPACK_DEPTH));
    if (correction)
        gen_correction_add(g, "correction[$(j)]", "a_part[$(j)][$(r)]");
    gen_close(g, 2);

    gp_for(g->out, "i", GP_UNROLLED, "%d", plan->sides[LEFT].axis.count / 2);
    gen_sums_declare(g, blocks, correction);
    sum_codes(g);
    gen_sums_scale(g, blocks,
                   pitch ? factor_at(g, pitch, "i * 2 + low", text(g, "part * %d", depth)) : "1",
                   correction);
    gen_close(g, 2);
}

static void multiply_by_mma(struct gemm *g)
{
    gp_for(g->out, "j", GP_UNROLLED, "%d", g->plan.sides[RIGHT].item / 8);
    gp_line(g->out, "uint a_part[4];");
    load_activations(g, "a_part", "round");
    gp_for(g->out, "h", GP_UNROLLED, "2");
    gp_for(g->out, "i", GP_UNROLLED, "%d", g->plan.sides[LEFT].axis.count / 2);
    gen_mma_call(
        g, "&acc[$(i * 2)][$(j * 2)], &acc[$(i * 2 + 1)][$(j * 2)]",
        "&b_part[$(round % 2)][$(i * 2)][$(h * 2)], &b_part[$(round % 2)][$(i * 2 + 1)][$(h * 2)]",
        "&a_part[$(h * 2)]");
    gen_close(g, 3);
}

static void define_wgmma(struct gemm *g)
{
    int count = g->plan.sides[RIGHT].item / 2;
    const char *numbers = "", *registers = "";
    if (!gp_helper(g->out, "void", "wgmma",
                   "float *top, float *low, const uint *b_top, const uint *b_low, ulong a"))
        return;
    for (int i = 0; i < count; i++) {
        numbers = text(g, "%s%s%s%%%d", numbers, i ? "," : "", i % 16 ? "" : "\"\n    \"", i);
        registers = text(g, "%s%s\"+f\"(%s[%d])", registers,
                         i % 4 ? ", "
                         : i   ? ",\n      "
                               : "",
                         i / 2 % 2 ? "low" : "top", i / 4 * 2 + i % 2);
    }
    gp_line(g->out,
            "asm volatile(\"//@@wgmma.mma_async.sync.aligned.m64n%dk16.%s {%s},\"\n"
            "    \" {%%%d, %%%d, %%%d, %%%d}, %%%d, 1, 1, 1, 0;\"\n    : %s\n"
            "    : \"r\"(b_top[0]), \"r\"(b_low[0]), \"r\"(b_top[1]), \"r\"(b_low[1]), \"l\"(a));",
            2 * count, g->plan.instruction->name, numbers, count, count + 1, count + 2, count + 3,
            count + 4, registers);
    gp_close(g->out);
}

/* While a round is multiplied, the next is unpacked into the other half of b_part. */
static void multiply_by_wgmma(struct gemm *g)
{
    /* A descriptor's swizzle of 128 bytes, and its distance of 8 lines, in units of 16 bytes. */
    const unsigned long long layout = 1ull << 62 | 64ull << 32 | 1ull << 16;
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    define_wgmma(g);
    gp_line(g->out,
            "const uint start = ((uint)(size_t)a_tile & 0x3ffff) / 16 + $(stage * %d + "
            "column_team * 8);",
            right->stage_size / right->width);
    gp_line(g->out, "asm volatile(\"//@@wgmma.fence.sync.aligned;\" ::: \"memory\");");
    gp_for(g->out, "h", GP_UNROLLED, "2");
    gp_for(g->out, "i", GP_UNROLLED, "%d", left->axis.count / 2);
    gp_line(g->out,
            "wgmma(acc[$(i * 2)], acc[$(i * 2 + 1)], &b_part[$(round %% 2)][$(i * 2)][$(h * 2)],\n"
            "    &b_part[$(round %% 2)][$(i * 2 + 1)][$(h * 2)],\n"
            "    0x%llxul | (uint)(start + $(round / 2 * %d + round %% 2 * 4 + h * 2)));",
            layout, right->tile * 8);
    gen_close(g, 2);
    gp_line(g->out, "asm volatile(\"//@@wgmma.commit_group.sync.aligned;\" ::: \"memory\");");
    g->plan.product->wait(g, 1);
}

void gen_weights_multiply(struct gemm *g, int pitch)
{
    const struct plan *plan = &g->plan;
    const struct side *left = &plan->sides[LEFT];
    gp_line(g->out, "__local const uchar *codes = b_tile + $(stage * %d + row_team * %d);",
            left->stage_size, left->pitch);
    int late_depth = plan->late_depth;
    if (late_depth) {
        multiply_late(g, late_depth, pitch);
        return;
    }
    const char *k = text(g, "round * %d", UNPACK_DEPTH), *factors[2];
    for (int half = 0; half < 2 && pitch; half++)
        factors[half] = factor_at(g, pitch, "i", text(g, "%s + %d", k, 16 * half));
    gp_for(g->out, "round", GP_UNROLLED, "%d", gen_slice_depth(plan) / UNPACK_DEPTH);
    gp_for(g->out, "i", GP_UNROLLED, "%d", left->axis.count);
    unpack(g, "b_part[$(round % 2)][$(i)]", "i", k, pitch ? factors : NULL);
    gp_close(g->out);
    (plan->product->wait ? multiply_by_wgmma : multiply_by_mma)(g);
    gp_close(g->out);
}
