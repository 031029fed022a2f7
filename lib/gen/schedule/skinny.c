/*
 * The schedule for a large left side and a few columns, on NVIDIA's tensor cores. Such a product
 * takes a few microseconds, so its start and its end count. Each warp has a slice of k, loads all
 * that it needs by itself, and meets the others only once, to add up the slices.
 *
 * A folded product needs few registers, so a warp loads a step into them, and many other warps hide
 * its wait. Otherwise a step waits in local memory, and each block is fetched anew once it is read.
 */
#include "gen/product/skinny.h"
#include "gen/schedule/schedule.h"

enum { WARP = 32, WARP_BYTES = WARP * VECTOR_BYTES, LEAST_ASYNC_DEPTH = 64, MOST_REGISTERS = 384 };

static bool is_async(const struct plan *plan)
{
    return !gen_skinny_of(plan).is_folded;
}

/* Whether a side can be read in place. A piece of weights must lie within one group. */
static bool is_readable(const struct plan *plan, const struct side *side)
{
    if (side->view.kind != &gen_quantised)
        return side->view.along_k && side->view.align * side->format.bytes >= VECTOR_BYTES;
    int64_t bytes = gp_problem_stored(plan->problem, GP_B, gp_coding_group(gen_coding(plan)));
    return side->view.along_k && plan->variant.align[GP_B] == VECTOR_BYTES &&
           !gp_formats[gen_coding(plan)->format].own_group && bytes % PIECE_BYTES == 0;
}

static int slice_depth_for(const struct plan *plan)
{
    struct skinny s = gen_skinny_of(plan);
    int least = (int)(s.is_folded ? gp_max(2 * s.piece_depth, FOLDED_CHUNKS * UNPACK_DEPTH)
                                  : gp_max(s.piece_depth, LEAST_ASYNC_DEPTH));
    int most = (s.is_folded && s.has_groups ? FOLDED_CHUNKS : 8) * s.piece_depth, depth = least;
    while (depth < gp_min(s.depth, most))
        depth *= 2;
    return depth;
}

/* A warp's local memory holds its step, the left side first; and in the end its accumulators. */
static int left_bytes(const struct skinny *s)
{
    return 2 * s->blocks * s->pieces * WARP_BYTES;
}

static int warp_bytes(const struct plan *plan)
{
    struct skinny s = gen_skinny_of(plan);
    int step = is_async(plan) ? left_bytes(&s) + s.column_blocks * s.runs * WARP_BYTES : 0;
    return (int)gp_max(step, (int64_t)s.blocks * s.column_blocks * WARP_BYTES);
}

static enum gp_status plan_skinny(struct plan *plan, struct gp_error *err)
{
    struct gp_config *config = &plan->config;
    struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    if (plan->problem != plan->call || right->format.bits != 16)
        return unfit(err, "family skinny needs op gemm, and dtype f16 or bf16");
    FOR_SIDES (side, plan) {
        if (!is_readable(plan, side))
            gen_plan_pack(side, true);
        side->item = side->tile;
        side->teams = 1;
    }
    config->tile_k = slice_depth_for(plan) * config->slices;
    struct skinny s = gen_skinny_of(plan);
    left->axis = (struct axis){2 * s.blocks, 2, 1, s.block_rows, s.block_rows};
    right->axis = (struct axis){2 * s.column_blocks, 2, 1, 8, 8};
    plan->depth = plan->instruction->k;
    plan->late_depth = s.is_coded ? s.chunk_rounds * UNPACK_DEPTH : 0;
    plan->unpacks_words = true;
    plan->threads = plan->group_size = config->slices * WARP;
    /* As NVIDIA's assembler allots them, for pointers, codes, the right side and the blocks. */
    plan->registers = 26 + 8 * s.pieces * (s.is_folded ? s.blocks : 1) +
                      11 * s.column_blocks * s.runs / 2 + s.blocks * (6 + 4 * s.column_blocks);
    if (plan->registers > MOST_REGISTERS)
        return unfit(err, "tile_m %d, tile_n %d and tile_k %d need more than registers hold",
                     config->tile_m, config->tile_n, config->tile_k);
    plan->local_bytes = config->slices * warp_bytes(plan);
    return GP_OK;
}

/* Whether the end of k may lie within a warp's part of a step. */
static bool is_ragged(const struct plan *plan)
{
    struct skinny s = gen_skinny_of(plan);
    int64_t unit = plan->variant.has_round_k ? ROUND_K
                   : s.has_groups            ? gp_coding_group(gen_coding(plan))
                                             : 1;
    return unit % s.depth != 0;
}

static bool is_cached(const struct plan *plan, int axis)
{
    return axis == RIGHT || plan->config.cached & 1 << LEFT;
}

static int bits_of(const struct plan *plan, int axis)
{
    return axis == LEFT ? gen_skinny_of(plan).bits : 16;
}

/*
 * Declares this lane's pointer to the first step of a side, and the bytes from there to each of its
 * lines. Lines past the edge are the last. NVIDIA's compiler would work all that out again at every
 * use.
 */
static void aim(struct gemm *g, int axis, int count, const char *line, const char *own)
{
    const struct side *side = &g->plan.sides[axis];
    bool is_wide = g->plan.variant.is_wide;
    char c = side->letter;
    gen_view_open(g, side, &side->view, false);
    gp_line(g->out,
            "__global const uchar *%c_from =\n    (__global const uchar *)%s + (u%s)($(k_begin + "
            "%s)) / 8 * %d;",
            c, gen_view_memory(g, side, &side->view).pointer, g->out->index_type, own,
            bits_of(&g->plan, axis));
    gen_pin(g, text(g, "%c_from", c), true);
    gp_line(g->out, "u%s %c_line[%d];", g->out->index_type, c, count);
    gp_for(g->out, "i", GP_UNROLLED, "%d", count);
    gp_line(g->out, "%c_line[$(i)] = $(min(%s + %s, %s - 1) * %s) * %du;", c, gen_origin(g, axis),
            line, side->extent, gen_view_ld(g, side, &side->view),
            side->view.kind == &gen_quantised ? 1 : side->format.bytes);
    gen_pin(g, text(g, "%c_line[$(i)]", c), is_wide);
    gp_close(g->out);
}

static void advance(struct gemm *g)
{
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        char c = g->plan.sides[axis].letter;
        gp_line(g->out, "%c_from += %d;", c, g->plan.config.tile_k / 8 * bits_of(&g->plan, axis));
        gen_pin(g, text(g, "%c_from", c), true);
    }
}

/* This lane's place in a line of a side, and a constant `more` values on. */
static const char *address(struct gemm *g, int axis, const char *line, const char *more)
{
    char c = g->plan.sides[axis].letter;
    return text(g, "%c_from + %c_line[$(%s)] + $((%s) / 8 * %d)", c, c, line, more,
                bits_of(&g->plan, axis));
}

/* This lane's vector of a piece of the left side, in the step at k. */
static const char *piece_at(struct gemm *g, const char *line, const char *k)
{
    const struct side *left = &g->plan.sides[LEFT];
    struct skinny s = gen_skinny_of(&g->plan);
    const char *own = gen_skinny_piece_k(g, "piece");
    gen_debug_load(g, left, text(g, "%s + %s", gen_origin(g, LEFT), gen_skinny_row(g, line)),
                   text(g, "%s + %s", k, own), s.piece_depth / 4);
    return address(g, LEFT, line, text(g, "piece * %d", s.piece_depth << s.is_folded));
}

/* The values of k from that one on. The compiler is not to keep a counter for each mask. */
static void define_rest(struct gemm *g, const char *k)
{
    gp_line(g->out, "int rest = $(min(k_end - %s, %d));", k, gen_skinny_of(&g->plan).depth);
    gen_pin(g, "rest", false);
    gp_declare(g->out, "rest", -g->plan.config.tile_k, g->plan.config.tile_k);
}

static void spread(struct gemm *g, const char *words, const char *vector)
{
    if (gp_helper(g->out, "void", "spread", "uint *words, uint4 vector")) {
        for (int word = 0; word < 4; word++)
            gp_line(g->out, "words[%d] = vector.s%d;", word, word);
        gp_close(g->out);
    }
    gp_line(g->out, "spread(%s, %s);", words, vector);
}

/* ---- Straight into registers */

static const char *load_vector(struct gemm *g, int axis, const char *from, const char *mask)
{
    bool is_once = !is_cached(&g->plan, axis);
    const char *vector = text(g, is_once ? "load_once(%s)" : "*(__global const uint4 *)(%s)", from);
    if (is_once && gp_helper(g->out, "uint4", "load_once", "__global const void *from")) {
        gp_line(g->out, "uint x, y, z, w;");
        gp_line(g->out,
                "asm volatile(\"ld.global.nc.L1::no_allocate.L2::128B.v4.u32 {%%0, %%1, %%2, %%3}, "
                "[%%4];\"\n"
                "    : \"=r\"(x), \"=r\"(y), \"=r\"(z), \"=r\"(w) : \"l\"(from));");
        gp_line(g->out, "return (uint4)(x, y, z, w);");
        gp_close(g->out);
    }
    return mask ? text(g, "$(%s < rest) ? %s : (uint4)(0)", mask, vector) : vector;
}

static void emit_direct_step(struct gemm *g, bool is_masked)
{
    const struct side *right = &g->plan.sides[RIGHT];
    struct skinny s = gen_skinny_of(&g->plan);
    gp_line(g->out, "uint4 runs[%d][%d];", s.column_blocks, s.runs);
    gp_line(g->out, "uint codes[%d][%d];", 2 * s.blocks, 4 * s.pieces);
    gen_skinny_declare_scales(g);
    gp_for(g->out, "r", GP_UNROLLED, "%d", s.runs);
    gp_for(g->out, "j", GP_UNROLLED, "%d", s.column_blocks);
    const char *own = gen_skinny_run_k(g, "r");
    gen_debug_load(g, right, text(g, "%s + %s", gen_origin(g, RIGHT), gen_skinny_column(g, "j")),
                   text(g, "k0 + %s", own), 8);
    const char *from = address(g, RIGHT, "j", text(g, "%s - %s", own, gen_skinny_run_k(g, "0")));
    gp_line(g->out, "runs[$(j)][$(r)] = %s;", load_vector(g, RIGHT, from, is_masked ? own : NULL));
    gen_close(g, 2);
    gp_for(g->out, "i", GP_UNROLLED, "%d", 2 * s.blocks);
    gp_for(g->out, "piece", GP_UNROLLED, "%d", s.pieces);
    spread(g, "&codes[$(i)][$(piece * 4)]",
           load_vector(g, LEFT, piece_at(g, "i", "k0"),
                       is_masked ? gen_skinny_piece_k(g, "piece") : NULL));
    gen_close(g, 2);
    gen_skinny_load_scales(g, "k0", is_masked);
    gen_skinny_prepare(g);
    gp_for(g->out, "i", GP_UNROLLED, "%d", s.blocks);
    gen_skinny_multiply_folded(g);
    gp_close(g->out);
}

static void emit_direct(struct gemm *g)
{
    const struct gp_config *config = &g->plan.config;
    struct skinny s = gen_skinny_of(&g->plan);
    aim(g, RIGHT, s.column_blocks, gen_skinny_column(g, "i"), gen_skinny_run_k(g, "0"));
    gen_phase(g, "Load and multiply this warp's part of each step of k.");
    gp_for_kept(g->out, "k0", "k_begin", text(g, "k_end - %d", s.depth - 1),
                text(g, "%d", config->tile_k));
    emit_direct_step(g, false);
    advance(g);
    gp_close(g->out);
    if (!is_ragged(&g->plan))
        return;
    gen_phase(g, "The rest of k, with zeros past its end.");
    gp_if(g->out, "k_end %% %d > 0 && warp == k_end / %d %% %d", s.depth, s.depth, config->slices);
    gp_let(g->out, "k0", "k_end / %d * %d", s.depth, s.depth);
    define_rest(g, "k0");
    emit_direct_step(g, true);
    gp_close(g->out);
}

/* ---- Through local memory */

/* A lane reads the vectors of the left side that it has copied itself. */
static const char *left_slot(struct gemm *g)
{
    return text(g, "((i * 2 + low) * %d + piece) * %d", gen_skinny_of(&g->plan).pieces, WARP);
}

/* Vectors trade places, so that the eight lanes that read at once are in different banks. */
static const char *right_slot(struct gemm *g, const char *column, const char *k)
{
    struct skinny s = gen_skinny_of(&g->plan);
    return text(g, "own + $(%d + (%s) * %d + ((%s) / 8 ^ (%s) / 64 %% %d ^ (%s) %% 2 * %d))",
                left_bytes(&s) / VECTOR_BYTES, column, s.depth / 8, k, k, 1 + (s.piece_rounds == 4),
                column, s.piece_rounds == 1 ? 4 : s.piece_rounds / 2);
}

static const char *mask_of(struct gemm *g, const char *own)
{
    return is_ragged(&g->plan) ? text(g, "%s < rest", own) : "1";
}

/* The lanes that copy one column of the right side together. */
static int lanes_across(const struct skinny *s)
{
    return (int)gp_min(s->depth / 8, WARP);
}

static void fetch_right(struct gemm *g, const char *k)
{
    const struct side *right = &g->plan.sides[RIGHT];
    struct skinny s = gen_skinny_of(&g->plan);
    int across = lanes_across(&s);
    gp_for(g->out, "j", GP_UNROLLED, "%d", right->tile * across / WARP);
    gp_for(g->out, "part", GP_UNROLLED, "%d", s.depth / 8 / across);
    const char *column = text(g, "j * %d + lane / %d", WARP / across, across);
    const char *own = text(g, "(part * %d + lane %% %d) * 8", across, across);
    const char *x = text(g, "%s + %s", gen_origin(g, RIGHT), column);
    gen_debug_load(g, right, x, text(g, "%s + %s", k, own), 8);
    gen_copy_or_zero(g, VECTOR_BYTES, right_slot(g, column, own),
                     address(g, RIGHT, "j", text(g, "part * %d", across * 8)), mask_of(g, own));
    gen_close(g, 2);
}

/*
 * Weights that are read once should leave the cache first. ptxas 13 makes an illegal instruction of
 * such a copy if it can split a uniform part off the target, so that goes through a shuffle.
 */
static void begin_copies_once(struct gemm *g)
{
    gp_line(g->out, "ulong policy;");
    gp_line(g->out,
            "asm(\"createpolicy.fractional.L2::evict_first.b64 %%0, 1.0;\" : \"=l\"(policy));");
    gp_line(g->out, "uint slots = (uint)(size_t)(own + lane);");
    gp_line(g->out, "asm volatile(\"shfl.sync.idx.b32 %%0, %%0, %%1, 31, -1;\" : \"+r\"(slots) : "
                    "\"r\"((int)lane));");
    if (!gp_helper(g->out, "void", "copy_once",
                   "uint to, __global const void *from, int is_there, ulong policy"))
        return;
    gp_line(
        g->out,
        "asm volatile(\"cp.async.cg.shared.global.L2::cache_hint.L2::128B [%%0], [%%1], 16, %%2, "
        "%%3;\"\n"
        "    :: \"r\"(to), \"l\"(from), \"r\"(is_there ? 16 : 0), \"l\"(policy) : \"memory\");");
    gp_close(g->out);
}

/* The first block has the right side and the scales with it. */
static void fetch_block(struct gemm *g, const char *k)
{
    gp_for(g->out, "low", GP_UNROLLED, "2");
    gp_for(g->out, "piece", GP_UNROLLED, "%d", gen_skinny_of(&g->plan).pieces);
    const char *from = piece_at(g, "i * 2 + low", k),
               *mask = mask_of(g, gen_skinny_piece_k(g, "piece"));
    if (is_cached(&g->plan, LEFT))
        gen_copy_or_zero(g, VECTOR_BYTES, text(g, "own + $(%s + lane)", left_slot(g)), from, mask);
    else
        gp_line(g->out, "copy_once(slots + $(%s * %d), %s, $(%s), policy);", left_slot(g),
                VECTOR_BYTES, from, mask);
    gen_close(g, 2);
    gp_if(g->out, "i == 0");
    gen_skinny_load_scales(g, k, is_ragged(&g->plan));
    fetch_right(g, k);
    gp_close(g->out);
}

/* Each block is a group of copies, even if nothing is left to fetch. */
static void commit_block(struct gemm *g)
{
    gp_line(g->out, "asm volatile(\"cp.async.commit_group;\" ::: \"memory\");");
}

static void await_block(struct gemm *g)
{
    gen_copy_await(g, gen_skinny_of(&g->plan).blocks - 1);
}

static void emit_async(struct gemm *g)
{
    struct skinny s = gen_skinny_of(&g->plan);
    int across = lanes_across(&s);
    aim(g, RIGHT, g->plan.sides[RIGHT].tile * across / WARP,
        text(g, "i * %d + lane / %d", WARP / across, across), text(g, "lane %% %d * 8", across));
    gen_skinny_declare_scales(g);
    if (!is_cached(&g->plan, LEFT))
        begin_copies_once(g);
    if (is_ragged(&g->plan))
        define_rest(g, "k_begin");
    gp_for(g->out, "i", GP_UNROLLED, "%d", s.blocks);
    fetch_block(g, "k_begin");
    commit_block(g);
    gp_close(g->out);

    gen_phase(g, "Multiply each block, and fetch the next step's into its place.");
    gp_for_kept(g->out, "k0", "k_begin", "k_end", text(g, "%d", g->plan.config.tile_k));
    await_block(g);
    gen_warp_barrier(g);
    gp_line(g->out, "uint4 runs[%d][%d];", s.column_blocks, s.runs);
    gp_for(g->out, "r", GP_UNROLLED, "%d", s.runs);
    gp_for(g->out, "j", GP_UNROLLED, "%d", s.column_blocks);
    gp_line(g->out, "runs[$(j)][$(r)] = *(%s);",
            right_slot(g, gen_skinny_column(g, "j"), gen_skinny_run_k(g, "r")));
    gen_close(g, 2);
    gen_skinny_prepare(g);
    gen_warp_barrier(g);
    advance(g);
    gp_let(g->out, "next", "k0 + %d", g->plan.config.tile_k);
    if (is_ragged(&g->plan))
        define_rest(g, "next");
    gp_for(g->out, "i", GP_UNROLLED, "%d", s.blocks);
    gp_if(g->out, "i > 0");
    await_block(g);
    gp_close(g->out);
    gp_line(g->out, "uint codes[2][%d];", 4 * s.pieces);
    gp_for(g->out, "low", GP_UNROLLED, "2");
    gp_for(g->out, "piece", GP_UNROLLED, "%d", s.pieces);
    spread(g, "&codes[$(low)][$(piece * 4)]", text(g, "own[$(%s + lane)]", left_slot(g)));
    gen_close(g, 2);
    gp_if(g->out, "next < k_end");
    fetch_block(g, "next");
    gp_close(g->out);
    commit_block(g);
    gen_skinny_multiply(g);
    gen_close(g, 2);
}

/* ---- The end */

/* Opens two loops over the fragments in `blocks` blocks, and names the accumulators of each. */
static void for_fragments(struct gemm *g, int blocks, const char *names[4])
{
    gp_for(g->out, "i", GP_UNROLLED, "%d", blocks);
    gp_for(g->out, "j", GP_UNROLLED, "%d", gen_skinny_of(&g->plan).column_blocks);
    for (int e = 0; e < 4; e++)
        names[e] = text(g, "acc[$(i * 2 + %d)][$(j * 2 + %d)]", e / 2, e % 2);
}

/* Every warp hands over its slice, and as many as can share the blocks evenly add them up. */
static void emit_finish(struct gemm *g)
{
    const struct plan whole = g->plan;
    struct skinny s = gen_skinny_of(&whole);
    const char *acc[4];
    int takers = (int)gp_min(s.blocks, whole.config.slices);
    while (s.blocks % takers != 0)
        takers--;
    int each = s.blocks / takers, lanes = s.is_folded ? 8 : 1;
    gen_phase(g, "Add up the warps' slices of k.");
    for_fragments(g, s.blocks, acc);
    gp_line(g->out, "own[$((i * %d + j) * %d + lane)] = as_uint4((float4)(%s, %s,\n    %s, %s));",
            s.column_blocks, WARP, acc[0], acc[1], acc[2], acc[3]);
    gen_close(g, 2);
    gen_barrier(g);
    gp_if(g->out, "warp < %d", takers);
    for_fragments(g, each, acc);
    gp_line(g->out, "float4 sum = 0;");
    gp_for(g->out, "other", GP_UNROLLED, "%d", whole.config.slices);
    gp_line(g->out,
            "sum += as_float4(memory[$(other * %d + ((warp * %d + i) * %d + j) * %d + lane)]);",
            warp_bytes(&whole) / VECTOR_BYTES, each, s.column_blocks, WARP);
    gp_close(g->out);
    for (int e = 0; e < 4; e++)
        gp_line(g->out, "%s = sum.s%d;", acc[e], e);
    gen_close(g, 2);

    /* What remains is a tile of `takers` teams, whose neighbouring lanes hold a folded row. */
    gp_let(g->out, "row_base", "warp * %d + %s", each * s.block_rows, gen_skinny_row(g, "0"));
    gp_let(g->out, "column_base", "%s", s.is_folded ? "0" : "lane % 4 * 2");
    gp_let(g->out, "slice", "lane %% %d", lanes);
    gp_let(g->out, "member", "thread / %d", lanes);
    g->plan.sides[LEFT].axis.count = 2 * each;
    g->plan.threads = takers * WARP;
    g->plan.config.slices = lanes;
    g->plan.slices_are_lanes = true;
    gen_finish(g);
    g->plan = whole;
    gp_close(g->out);
}

static void emit(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    struct skinny s = gen_skinny_of(plan);
    gen_kernel(g, "gemm", "works", plan->group_size);
    gen_local_declare(g);
    gp_define(g->out, "work", "get_group_id(0)", 0, gen_most_index(g), false);
    gen_grid_work(g);
    gen_phase(g, "Find this lane's lines, and its warp's slice of k.");
    gen_warp_declare(g, is_async(plan));
    gp_define(g->out, "lane", "thread & 31", 0, WARP - 1, false);
    gp_let(g->out, "k_begin", "step_begin * %d + warp * %d", plan->config.tile_k, s.depth);
    gp_line(g->out, "__local uint4 *own = (__local uint4 *)(bytes + $(warp * %d));",
            warp_bytes(plan));
    gen_acc_declare(g);
    gp_if(g->out, "%s", is_async(plan) ? "k_begin < k_end" : "1");
    aim(g, LEFT, 2 * s.blocks, gen_skinny_row(g, "i"), gen_skinny_piece_k(g, "0"));
    (is_async(plan) ? emit_async : emit_direct)(g);
    gp_close(g->out);
    emit_finish(g);
    gp_close(g->out);
}

const struct schedule gen_skinny = {plan_skinny, emit, .product = GP_MMA, .unpacks = true,
                                    .has_lone_warps = true};
