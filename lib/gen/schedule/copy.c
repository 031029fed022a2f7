/* A group's copy of a tile to local memory: through registers, or by NVIDIA's cp.async. */
#include "gen/schedule/schedule.h"

/* The work-items stand `across` along the operand's lines and `down` across them. */
struct spread {
    int across, down, rounds_across, rounds_down, lines;
    bool is_transposed; /* the tile runs the other way than the operand */
};

static struct spread spread_over(const struct plan *plan, const struct side *side)
{
    int tile_k = plan->config.tile_k;
    int vectors = (side->view.along_k ? tile_k : side->tile) / side->width;
    struct spread spread = {
        .lines = side->view.along_k ? side->tile : tile_k,
        .across = gen_gcd(vectors, plan->threads),
        .is_transposed = side->view.along_k && side->layout == TILE_ACROSS_K,
    };
    /* With the tile's padding, eight values of k at a time fall into different banks. */
    while (spread.is_transposed && spread.across * side->width > 8 && spread.across % 2 == 0 &&
           plan->threads / spread.across * 2 <= spread.lines)
        spread.across /= 2;
    spread.down = (int)gp_max(plan->threads / spread.across, 1);
    spread.rounds_across = vectors / spread.across;
    spread.rounds_down = (int)gp_ceil_div(spread.lines, spread.down);
    return spread;
}

/* Where in the tile this work-item's vector of round i down and j across lies. Gives its line. */
static const char *place_vector(struct gemm *g, const struct side *side, const char *i,
                                const char *j, const char **x, const char **k)
{
    struct spread spread = spread_over(&g->plan, side);
    const char *line = text(g, "thread / %d + %s * %d", spread.across, i, spread.down);
    const char *place =
        text(g, "(thread %% %d + %s * %d) * %d", spread.across, j, spread.across, side->width);
    *x = side->view.along_k ? line : place;
    *k = side->view.along_k ? place : line;
    return line;
}

/* Opens three scopes, in which this work-item has the vector at *x and *k of the tile. */
static void for_vectors(struct gemm *g, const struct side *side, const char **x, const char **k)
{
    struct spread spread = spread_over(&g->plan, side);
    gp_for(g->out, "i", GP_UNROLLED, "%d", spread.rounds_down);
    gp_for(g->out, "j", GP_UNROLLED, "%d", spread.rounds_across);
    gp_if(g->out, "%s < %d", place_vector(g, side, "i", "j", x, k), spread.lines);
}

int gen_copy_loads(const struct plan *plan)
{
    int count = 0;
    FOR_SIDES (side, plan)
        count += spread_over(plan, side).rounds_down * spread_over(plan, side).rounds_across;
    return count;
}

void gen_copy_declare(struct gemm *g)
{
    FOR_SIDES (side, &g->plan) {
        struct spread spread = spread_over(&g->plan, side);
        gen_view_open(g, side, &side->view, false);
        if (g->plan.config.copy == GP_COPY_REGISTERS)
            gp_line(g->out, "%s %c_next[%d][%d];", gen_raw_type(g, side->format.dtype, side->width),
                    side->letter, spread.rounds_down, spread.rounds_across);
    }
}

/* `mask` is null if the vector is always there; what it masks becomes zero. */
static void copy_async(struct gemm *g, const struct side *side, const char *to, const char *from,
                       const char *mask)
{
    int bytes = side->width * side->format.bytes;
    const char *name = text(g, "copy%d%s", bytes, mask ? "_if" : "");
    if (gp_helper(g->out, "void", name, "__local void *to, __global const void *from%s",
                  mask ? ", int is_there" : "")) {
        gp_line(g->out,
                "asm volatile(\"cp.async.%s.shared.global.L2::128B [%%0], [%%1], %d%s;\"\n"
                "    :: \"r\"((uint)(size_t)to), \"l\"(from)%s);",
                bytes == 16 ? "cg" : "ca", bytes, mask ? ", %2" : "",
                mask ? text(g, ", \"r\"(is_there ? %d : 0)", bytes) : "");
        gp_close(g->out);
    }
    gp_line(g->out, "%s(%s, %s%s);", name, to, from, mask ? text(g, ", $(%s)", mask) : "");
}

void gen_pin(struct gemm *g, const char *variable, bool is_long)
{
    gp_line(g->out, "asm volatile(\"\" : \"+%c\"(%s));", is_long ? 'l' : 'r', variable);
}

void gen_copy_await(struct gemm *g, int pending)
{
    gp_line(g->out, "asm volatile(\"cp.async.wait_group %d;\" ::: \"memory\");", pending);
}

static const char *clamped(struct gemm *g, int axis, const char *x)
{
    const struct side *side = &g->plan.sides[axis];
    return gen_view_clamp(g, side, text(g, "%s + %s", gen_origin(g, axis), x), side->width);
}

/* Opens a loop over a side's pointers: one for each place across k, since that is clamped. */
static const char *for_pointers(struct gemm *g, const struct side *side)
{
    struct spread spread = spread_over(&g->plan, side);
    const char *name = side->view.along_k ? "i" : "j";
    gp_for(g->out, name, GP_UNROLLED, "%d",
           side->view.along_k ? spread.rounds_down : spread.rounds_across);
    return text(g, "%c_from[$(%s)]", side->letter, name);
}

/* Compilers leave much of an index's arithmetic in the loop, and little of a pointer's. */
void gen_copy_aim(struct gemm *g, const char *step)
{
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct side *side = &g->plan.sides[axis];
        struct spread spread = spread_over(&g->plan, side);
        bool along_k = side->view.along_k;
        const char *x, *k;
        if (!side->view.kind->is_linear)
            continue;
        place_vector(g, side, along_k ? "i" : "0", along_k ? "0" : "j", &x, &k);
        gp_line(g->out, "__global const %s *%c_from[%d];", gen_raw_type(g, side->format.dtype, 1),
                side->letter, along_k ? spread.rounds_down : spread.rounds_across);
        const char *pointer = for_pointers(g, side);
        k = text(g, "(%s) * %d + %s", step, g->plan.config.tile_k, k);
        gp_line(g->out, "%s = %s + $(%s);", pointer, gen_view_memory(g, side, &side->view).pointer,
                gen_view_index(g, side, &side->view, clamped(g, axis, x), k));
        gp_close(g->out);
    }
}

/* The distance in memory of `depth` values of k. */
static const char *distance(struct gemm *g, const struct side *side, const char *depth)
{
    return side->view.along_k ? depth
                              : text(g, "(%s) * %s", depth, gen_view_ld(g, side, &side->view));
}

/* Stores the vector of round i down and j across at (x, k) of the tile. */
static void put_vector(struct gemm *g, const struct side *side, const char *stage, const char *x,
                       const char *k)
{
    struct memory tile = gen_tile_memory(g, side);
    const char *own_x, *own_k, *value = text(g, "%c_next[$(i)][$(j)]", side->letter);
    int width = side->width;
    place_vector(g, side, "0", "0", &own_x, &own_k);
    const char *offset = gen_tile_at(g, side, tile.pointer = "to", stage, own_x, own_k, x, k);
    if (!g->plan.is_raw) {
        value = gen_operand_value(g, side, width, value);
        tile.align = gen_width(side->pitch, VECTOR_BYTES / g->plan.acc.bytes);
    }
    if (spread_over(&g->plan, side).is_transposed && width > 1) {
        gp_line(g->out, "const %s value = %s;", gen_acc_type(g, width), value);
        for (int lane = 0; lane < width; lane++)
            gen_store(g, &tile, text(g, "%s + %d", offset, lane * side->pitch), 1,
                      gen_lane(g, "value", width, lane));
    } else {
        gen_store(g, &tile, offset, width, value);
    }
}

static void fetch_side(struct gemm *g, int axis, const char *step, const char *stage,
                       bool is_ragged)
{
    const struct side *side = &g->plan.sides[axis];
    struct memory memory = gen_view_memory(g, side, &side->view);
    bool is_aimed = !is_ragged && side->view.kind->is_linear, along_k = side->view.along_k;
    const char *in_x, *in_k, *own_x, *own_k;
    place_vector(g, side, "0", "0", &own_x, &own_k);
    for_vectors(g, side, &in_x, &in_k);
    const char *x = clamped(g, axis, in_x),
               *k = text(g, "(%s) * %d + %s", step, g->plan.config.tile_k, in_k);
    const char *index = side->view.kind->decode ? NULL : gen_view_index(g, side, &side->view, x, k);
    const char *mask = gen_view_mask(g, &side->view, x, k);
    if (g->plan.config.whole)
        mask = text(g, "%s < %d && k_end > 0 && %s", k, (int)g->plan.problem->k, mask);
    else if (is_ragged)
        mask = text(g, "%s < k_end && %s", k, mask);
    bool is_masked = mask[0] != '1' || mask[1];
    if (is_aimed) {
        memory.pointer = text(g, "%c_from[$(%s)]", side->letter, along_k ? "i" : "j");
        index = distance(g, side, text(g, "%s - (%s)", in_k, own_k));
    }

    if (g->plan.config.copy == GP_COPY_ASYNC) {
        const char *offset = gen_tile_at(g, side, "to", stage, own_x, own_k, in_x, in_k);
        copy_async(g, side, text(g, "to + $(%s)", offset),
                   text(g, "%s + $(%s)", memory.pointer, index), is_masked ? mask : NULL);
    } else {
        const char *raw = index ? gen_load(g, &memory, index, side->width)
                                : gen_encode(g, memory.dtype, side->width,
                                             gen_view_value(g, side, x, k, side->width));
        if (is_masked)
            raw = text(g, "$(%s)\n    ? %s : %s", mask, raw, gen_blank(g, side, side->width));
        gp_line(g->out, "%c_next[$(i)][$(j)] = %s;", side->letter, raw);
    }
    /* Registers could not hold a whole window. */
    if (g->plan.config.whole)
        put_vector(g, side, stage, in_x, in_k);
    gen_debug_load(g, side, text(g, "%s + %s", gen_origin(g, axis), in_x), k, side->width);
    gen_close(g, 3);
    if (is_aimed) {
        gp_line(g->out, "%s += $(%s);", for_pointers(g, side),
                distance(g, side, text(g, "%d", g->plan.config.tile_k)));
        gp_close(g->out);
    }
}

void gen_copy_fetch(struct gemm *g, const char *step, const char *stage, bool is_ragged)
{
    fetch_side(g, LEFT, step, stage, is_ragged);
    fetch_side(g, RIGHT, step, stage, is_ragged);
}

void gen_copy_put(struct gemm *g, const char *stage)
{
    FOR_SIDES (side, &g->plan) {
        const char *x, *k;
        for_vectors(g, side, &x, &k);
        put_vector(g, side, stage, x, k);
        gen_close(g, 3);
    }
}
