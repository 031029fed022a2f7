/*
 * Producer warps that feed the ring by cp.async. Unlike the copy engine they read any view, such
 * as a convolution's windows. Eight work-items copy the eight vectors of a line of the swizzle.
 */
#include "gen/schedule/schedule.h"

enum { LINE_VECTORS = SWIZZLE_BYTES / VECTOR_BYTES };

static const char *define_copy(struct gemm *g, bool is_cached)
{
    const char *name = is_cached ? "cached_copy_or_zero" : "copy_or_zero";
    if (!gp_helper(g->out, "void", name,
                   "__local void *to, __global const void *from, int is_there"))
        return name;
    gp_line(g->out,
            "asm volatile(\"{ .reg .pred p; setp.eq.s32 p, %%2, 0;\"\n"
            "    \" cp.async.%s.shared.global.L2::128B [%%0], [%%1], 16, p; }\"\n"
            "    :: \"r\"((uint)(size_t)to), \"l\"(from), \"r\"(is_there) : \"memory\");",
            is_cached ? "ca" : "cg");
    gp_close(g->out);
    return name;
}

static void copy_side(struct gemm *g, int axis)
{
    const struct side *side = &g->plan.sides[axis];
    bool along_k = side->view.along_k;
    int tile_k = g->plan.config.tile_k, width = side->pitch / LINE_VECTORS;
    int length = along_k ? tile_k : side->tile, lines = along_k ? side->tile : tile_k;
    int down = (g->plan.group_size - g->plan.threads) / LINE_VECTORS;
    const char *place = text(g, "j * %d + own_vector * %d", side->pitch, width);
    const char *line = text(g, "own_line + i * %d", down);
    const char *in_x = along_k ? line : place, *in_k = along_k ? place : line;
    const char *x = text(g, "%s + %s", gen_origin(g, axis), in_x);
    const char *k = text(g, "step * %d + %s", tile_k, in_k);
    gp_for(g->out, "j", GP_UNROLLED, "%d", (int)gp_ceil_div(length, side->pitch));
    gp_for(g->out, "i", GP_UNROLLED, "%d", (int)gp_ceil_div(lines, down));
    gp_if(g->out, "%s < %d && %s < %d", place, length, line, lines);
    const char *offset = gen_tile_at(g, side, "to", "stage", along_k ? "own_line" : place,
                                     along_k ? place : "own_line", in_x, in_k);
    gp_line(g->out, "%s(to + $(%s), %s + $(%s),\n    $(%s < %s && %s < k_end && %s));",
            define_copy(g, g->plan.config.cached >> axis & 1), offset,
            gen_view_memory(g, side, &side->view).pointer,
            gen_view_index(g, side, &side->view, x, k), x, side->extent, k,
            gen_view_mask(g, &side->view, x, k));
    gen_debug_load(g, side, x, k, width);
    gen_close(g, 3);
}

static void emit(struct gemm *g)
{
    int copiers = g->plan.group_size - g->plan.threads;
    gp_define(g->out, "copier", text(g, "thread - %d", g->plan.threads), 0, copiers - 1, false);
    gp_let(g->out, "own_line", "copier / %d", LINE_VECTORS);
    gp_let(g->out, "own_vector", "copier %% %d", LINE_VECTORS);
    gen_for_works(g);
    FOR_SIDES (side, &g->plan)
        gen_view_open(g, side, &side->view, false);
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
