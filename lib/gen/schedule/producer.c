/*
 * Producer warps that feed the ring by cp.async. Unlike the copy engine they read any view, such
 * as a convolution's windows. Eight work-items copy the eight vectors of a line of the swizzle.
 */
#include "gen/schedule/schedule.h"

enum { LINE_VECTORS = SWIZZLE_BYTES / VECTOR_BYTES, VIEW_BITS = 30 };

/* Beside a view's own bits: that of a line past the operand's edge, and of a k past the last. */
static const char past_edge[] = "0x80000000u", past_end[] = "0x40000000u";

static const char *define_copy(struct gemm *g, bool is_cached)
{
    const char *name = is_cached ? "cached_copy_or_zero" : "copy_or_zero";
    if (!gp_helper(g->out, "void", name, "uint to, __global const void *from, uint is_zero"))
        return name;
    gp_line(g->out,
            "asm volatile(\"{ .reg .pred p; setp.ne.u32 p, %%2, 0;\"\n"
            "    \" cp.async.%s.shared.global.L2::128B [%%0], [%%1], 16, p; }\"\n"
            "    :: \"r\"(to), \"l\"(from), \"r\"(is_zero) : \"memory\");",
            is_cached ? "ca" : "cg");
    gp_close(g->out);
    return name;
}

/* A work-item's vectors along one axis of a tile. */
struct vectors {
    const char *counter, *own, *place;
    int count, length;
};

static struct vectors vectors_of(struct gemm *g, const struct side *side, bool is_k)
{
    bool is_in_line = side->view.along_k == is_k;
    int length = is_k ? g->plan.config.tile_k : side->tile;
    int leap = is_in_line ? side->pitch : (g->plan.group_size - g->plan.consumers) / LINE_VECTORS;
    const char *counter = is_k ? "j" : "i";
    const char *own =
        is_in_line ? text(g, "own_vector * %d", side->pitch / LINE_VECTORS) : "own_line";
    return (struct vectors){counter, own, text(g, "%s + %s * %d", own, counter, leap),
                            (int)gp_ceil_div(length, leap), length};
}

/* Opens two scopes. */
static void for_vectors(struct gemm *g, struct vectors vectors)
{
    gp_for(g->out, vectors.counter, GP_UNROLLED, "%d", vectors.count);
    gp_if(g->out, "%s < %d", vectors.place, vectors.length);
}

static bool has_gaps(struct gemm *g, const struct side *side)
{
    const struct window_axis *axes = g->plan.variant.geometry.axes;
    return side->view.kind->gaps && axes[0].taps + axes[1].taps + axes[2].taps <= VIEW_BITS;
}

/*
 * One warp on each scheduler issues a tile's copies, so their instructions bound a step. What
 * depends on x alone is therefore found once a tile, and what depends on k alone once a step.
 */
static void aim_side(struct gemm *g, int axis)
{
    const struct side *side = &g->plan.sides[axis];
    struct vectors across = vectors_of(g, side, false);
    const char *x = text(g, "%s + %s", gen_origin(g, axis), across.place);
    char c = side->letter;
    gen_view_open(g, side, &side->view, false);
    gp_line(g->out, "%s %c_places[%d];", g->out->index_type, c, across.count);
    gp_line(g->out, "uint %c_gaps[%d];", c, across.count);
    gp_for(g->out, across.counter, GP_UNROLLED, "%d", across.count);
    gp_line(g->out, "%c_places[$(i)] = $(%s);", c, gen_view_index(g, side, &side->view, x, "0"));
    gp_line(g->out, "%c_gaps[$(i)] = $(%s < %s) ? %s | %s : ~0u;", c, x, side->extent, past_end,
            has_gaps(g, side) ? side->view.kind->gaps(g, x) : "0u");
    gen_pin(g, text(g, "%c_places[$(i)]", c), g->plan.variant.is_wide);
    gen_pin(g, text(g, "%c_gaps[$(i)]", c), false);
    gp_close(g->out);
}

static void copy_side(struct gemm *g, int axis)
{
    const struct side *side = &g->plan.sides[axis];
    const struct view *view = &side->view;
    struct vectors across = vectors_of(g, side, false), deep = vectors_of(g, side, true);
    const char *x = text(g, "%s + %s", gen_origin(g, axis), across.place);
    const char *k = text(g, "step * %d + %s", g->plan.config.tile_k, deep.place);
    char c = side->letter;
    for_vectors(g, deep);
    gp_line(g->out, "__global const %s *from = %s + $(%s - (%s));",
            gen_raw_type(g, side->format.dtype, 1), gen_view_memory(g, side, view).pointer,
            gen_view_index(g, side, view, "0", k), gen_view_index(g, side, view, "0", "0"));
    gp_line(g->out, "uint taps = $(%s < k_end) ? %s | %s : ~0u;", k, past_edge,
            has_gaps(g, side) ? view->kind->taps(g, k) : "0u");
    gen_pin(g, "from", true);
    gen_pin(g, "taps", false);
    for_vectors(g, across);
    const char *offset =
        gen_tile_at(g, side, "to", "stage", across.own, deep.own, across.place, deep.place);
    gp_line(g->out,
            "%s((uint)(size_t)to + $((%s) * %d), from + %c_places[$(i)],\n    $(%s) ? "
            "%c_gaps[$(i)] & taps : 1);",
            define_copy(g, g->plan.config.cached >> axis & 1), offset, side->format.bytes, c,
            has_gaps(g, side) ? "1" : gen_view_mask(g, view, x, k), c);
    gen_debug_load(g, side, x, k, side->pitch / LINE_VECTORS);
    gen_close(g, 4);
}

static void emit(struct gemm *g)
{
    int copiers = g->plan.group_size - g->plan.consumers;
    gp_define(g->out, "copier", text(g, "thread - %d", g->plan.consumers), 0, copiers - 1, false);
    gp_let(g->out, "own_line", "copier / %d", LINE_VECTORS);
    gp_let(g->out, "own_vector", "copier %% %d", LINE_VECTORS);
    gen_for_works(g);
    aim_side(g, LEFT);
    aim_side(g, RIGHT);
    gp_if(g->out, "work == group");
    gen_await_start(g);
    gp_close(g->out);
    gp_for_range(g->out, "step", "step_begin", "step_end", "1");
    gen_await(g, true);
    copy_side(g, LEFT);
    copy_side(g, RIGHT);
    gp_line(g->out, "/* The barrier counts this work-item once its copies have landed. */");
    gp_line(g->out,
            "asm volatile(\"cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%%0];\"\n"
            "    :: \"r\"(%s) : \"memory\");",
            gen_full_flag(g, "stage"));
    gen_advance(g);
    gen_close(g, 2);
    gp_line(g->out, "asm volatile(\"cp.async.wait_all;\" ::: \"memory\");");
}

const struct producer gen_async_producer = {.emit = emit, .needs_publishing = true};
