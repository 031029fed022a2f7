#include "gen/product/skinny.h"

#include "gen/product/product.h"

struct skinny gen_skinny_of(const struct plan *plan)
{
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    struct skinny s = {.is_folded = right->tile == FOLDED_COLUMNS,
                       .is_coded = left->view.kind == &gen_quantised,
                       .depth = gen_slice_depth(plan)};
    s.has_groups = s.is_coded && gp_coding_group(gen_coding(plan));
    s.bits = s.is_coded ? (int)gp_problem_stored(plan->problem, GP_B, 256) / 32 : 16;
    s.piece_depth = PIECE_BYTES * 8 / s.bits;
    s.piece_rounds = s.piece_depth / UNPACK_DEPTH;
    s.pieces = s.depth / s.piece_depth >> s.is_folded;
    s.chunks = s.is_folded ? 2 : s.pieces;
    s.runs = s.depth / UNPACK_DEPTH / (s.is_folded ? FOLDED_CHUNKS : 1);
    s.chunk_rounds = s.is_folded ? s.runs : s.piece_rounds;
    s.block_rows = 16 >> s.is_folded;
    s.blocks = left->tile / s.block_rows;
    s.column_blocks = (int)gp_ceil_div(right->tile, 8);
    s.scales = (int)gp_ceil_div((int64_t)2 * s.blocks * s.pieces, 4);
    return s;
}

const char *gen_skinny_row(struct gemm *g, const char *line)
{
    int rows = gen_skinny_of(&g->plan).block_rows;
    return text(g, "((%s) / 2 * %d + lane / %d * 2 + (%s) %% 2)", line, rows, 64 / rows, line);
}

const char *gen_skinny_column(struct gemm *g, const char *block)
{
    return gen_skinny_of(&g->plan).is_folded ? "lane / 4 % 2"
                                             : text(g, "((%s) * 8 + lane / 4)", block);
}

const char *gen_skinny_piece_k(struct gemm *g, const char *piece)
{
    struct skinny s = gen_skinny_of(&g->plan);
    int lanes = 4 << s.is_folded;
    return text(g, "((%s) * %d + lane %% %d) * %d", piece, lanes, lanes, s.piece_depth / 4);
}

/* The first k of a round, for the first lane of a row. */
static const char *round_k(struct gemm *g, const char *round)
{
    struct skinny s = gen_skinny_of(&g->plan);
    return text(g, "((%s) / %d * %d + (%s) %% %d * 8)", round, s.piece_rounds,
                s.piece_depth << s.is_folded, round, s.piece_rounds);
}

static const char *folded_chunk_k(struct gemm *g, const char *chunk)
{
    struct skinny s = gen_skinny_of(&g->plan);
    return text(g, "((%s) / 2 * %d + %s)", chunk, s.piece_depth,
                round_k(g, text(g, "(%s) %% 2 * %d", chunk, s.chunk_rounds)));
}

const char *gen_skinny_run_k(struct gemm *g, const char *run)
{
    struct skinny s = gen_skinny_of(&g->plan);
    return text(g, "(%s + lane %% 4 * %d + %s)", s.is_folded ? folded_chunk_k(g, "lane / 8") : "0",
                s.piece_depth / 4, round_k(g, run));
}

static const char *const held_names[2] = {"held_scale", "held_zero"};

void gen_skinny_declare_scales(struct gemm *g)
{
    struct skinny s = gen_skinny_of(&g->plan);
    if (!s.has_groups)
        return;
    struct raw_scale raw = gen_scale_load(g, "0", "0");
    for (int part = 0; part < 2 && raw.types[part]; part++)
        gp_line(g->out, "%s %s[%d];", raw.types[part], held_names[part], s.scales);
}

/* The four lanes of a row share the loading of its scales. */
void gen_skinny_load_scales(struct gemm *g, const char *first_k, bool is_masked)
{
    struct skinny s = gen_skinny_of(&g->plan);
    if (!s.has_groups)
        return;
    gp_for(g->out, "e", GP_UNROLLED, "%d", s.scales);
    const char *line = text(g, "(e * 4 + lane %% 4) / %d", s.pieces);
    const char *own = text(g, "((e * 4 + lane %% 4) %% %d * %d + lane / 4 %% %d) * %d", s.pieces,
                           1 + s.is_folded, 1 + s.is_folded, s.piece_depth);
    struct raw_scale raw = gen_scale_load(
        g, text(g, "min(%s + %s, n - 1)", gen_origin(g, LEFT), gen_skinny_row(g, line)),
        text(g, "%s + %s", first_k, own));
    for (int part = 0; part < 2 && raw.types[part]; part++)
        gp_line(g->out, "%s[$(e)] = %s;", held_names[part],
                is_masked ? text(g, "$(%s < rest) ? %s : 0", own, raw.values[part])
                          : raw.values[part]);
    gp_close(g->out);
}

static void prepare_factors(struct gemm *g)
{
    struct raw_scale raw = gen_scale_load(g, "0", "0");
    int count = gen_skinny_of(&g->plan).scales;
    for (int part = 0; part < 2; part++)
        raw.values[part] = text(g, "%s[$(e)]", held_names[part]);
    gp_line(g->out, "%s factors[%d];", gen_factor_type(g), count);
    gp_for(g->out, "e", GP_UNROLLED, "%d", count);
    gp_line(g->out, "factors[$(e)] = %s;", gen_factors(g, gen_scale_decode(g, &raw, NULL)));
    gp_close(g->out);
}

static bool has_correction(struct gemm *g)
{
    return gen_skinny_of(&g->plan).is_coded && gen_correction(g, 0);
}

void gen_skinny_prepare(struct gemm *g)
{
    struct skinny s = gen_skinny_of(&g->plan);
    gp_line(g->out, "uint a_part[%d][%d][4];", s.column_blocks, s.runs);
    if (has_correction(g))
        gen_correction_declare(g, text(g, "[%d][%d]", s.runs / s.chunk_rounds, s.column_blocks));
    gp_for(g->out, "r", GP_UNROLLED, "%d", s.runs);
    gp_for(g->out, "j", GP_UNROLLED, "%d", s.column_blocks);
    gp_line(g->out, "const uint4 run = runs[$(j)][$(r)];");
    gen_pair_run(g, "a_part[$(j)][$(r)]");
    if (has_correction(g))
        gen_correction_add(g, text(g, "correction[$(r / %d)][$(j)]", s.chunk_rounds),
                           "a_part[$(j)][$(r)]");
    gen_close(g, 2);
    if (s.has_groups)
        prepare_factors(g);
}

/* Multiplies the round r of `chunk`. `results` has the block of columns, j, in it. */
static void multiply_round(struct gemm *g, const char *results)
{
    struct skinny s = gen_skinny_of(&g->plan);
    int words = s.bits / 4;
    gp_let(g->out, "round", "chunk * %d + r", s.chunk_rounds);
    gp_line(g->out, "uint b_part[2][4];");
    gp_for(g->out, "low", GP_UNROLLED, "2");
    const char *codes = s.is_folded ? "codes[$(i * 2 + low)]" : "codes[$(low)]";
    if (s.is_coded)
        gen_unpack(g, "b_part[$(low)]", text(g, "&%s[$(round * %d)]", codes, words), NULL, NULL);
    for (int word = 0; word < words && !s.is_coded; word++)
        gp_line(g->out, "b_part[$(low)][%d] = %s[$(round * 4 + %d)];", word, codes, word);
    gp_close(g->out);
    gp_for(g->out, "h", GP_UNROLLED, "2");
    gp_for(g->out, "j", GP_UNROLLED, "%d", s.column_blocks);
    gen_mma_call(g, results, "&b_part[0][$(h * 2)], &b_part[1][$(h * 2)]",
                 text(g, "&a_part[$(j)][$(%s)][$(h * 2)]", s.is_folded ? "r" : "round"));
    gen_close(g, 2);
}

static const char *factor_of(struct gemm *g)
{
    struct skinny s = gen_skinny_of(&g->plan);
    if (!s.has_groups)
        return "1";
    const char *type = gen_factor_type(g),
               *entry = text(g, "((i * 2 + low) * %d + chunk / %d)", s.pieces, s.chunks / s.pieces);
    if (gp_helper(g->out, type, "factor_of_lane", "%s factor, int of_four", type)) {
        gp_line(g->out, "uint *words = (uint *)&factor;");
        for (int word = 0; word < gen_factor_words(&g->plan); word++)
            gp_line(
                g->out,
                "asm volatile(\"shfl.sync.idx.b32 %%0, %%0, %%1, 0x1c1f, -1;\" : \"+r\"(words[%d]) "
                ": \"r\"(of_four));",
                word);
        gp_line(g->out, "return factor;");
        gp_close(g->out);
    }
    return text(g, "factor_of_lane(factors[$(%s / 4)], $(%s %% 4))", entry, entry);
}

void gen_skinny_multiply(struct gemm *g)
{
    struct skinny s = gen_skinny_of(&g->plan);
    const char *correction = has_correction(g) ? "correction[$(chunk)]" : NULL;
    bool has_sums = s.has_groups || correction;
    gp_for(g->out, "chunk", GP_UNROLLED, "%d", s.chunks);
    if (has_sums)
        gen_sums_declare(g, s.column_blocks, correction);
    gp_for(g->out, "r", GP_UNROLLED, "%d", s.chunk_rounds);
    multiply_round(g, has_sums ? "&sums[$(j)][0], &sums[$(j)][2]"
                               : "&acc[$(i * 2)][$(j * 2)], &acc[$(i * 2 + 1)][$(j * 2)]");
    gp_close(g->out);
    if (has_sums)
        gen_sums_scale(g, s.column_blocks, factor_of(g), correction);
    gp_close(g->out);
}

/* The warp has no loads on their way meanwhile, so no product waits for another chunk's. */
void gen_skinny_multiply_folded(struct gemm *g)
{
    struct skinny s = gen_skinny_of(&g->plan);
    bool shift_varies = s.has_groups && gen_factor_words(&g->plan) == 2;
    const char *correction = "correction[0][0][$(low * 2 + j)]", *acc = "acc[$(i * 2 + low)][$(j)]";
    const char *sum = "sums[$(chunk)][$(low * 2 + j)]";
    gp_line(g->out, "float sums[%d][4] = {0};", s.chunks);
    gp_for(g->out, "r", GP_UNROLLED, "%d", s.chunk_rounds);
    gp_for(g->out, "chunk", GP_UNROLLED, "%d", s.chunks);
    multiply_round(g, "&sums[$(chunk)][0], &sums[$(chunk)][2]");
    gen_close(g, 2);
    gp_for(g->out, "chunk", GP_UNROLLED, "%d", s.chunks);
    gp_for(g->out, "low", GP_UNROLLED, "2");
    gp_line(g->out, "const float%s factor = %s;", shift_varies ? "2" : "", factor_of(g));
    gp_if(g->out, "lane %% 4 == lane / 4 %% 2 * 2 + chunk");
    gp_for(g->out, "j", GP_UNROLLED, "2");
    if (shift_varies)
        gp_line(g->out, "%s += factor.x * %s + factor.y * %s;", acc, sum, correction);
    else
        gp_line(g->out, "%s += factor * (%s%s);", acc, sum,
                has_correction(g) ? text(g, " + %s", correction) : "");
    gen_close(g, 4);
}
