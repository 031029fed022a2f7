/*
 * Producer warps that feed the ring by cp.async. Unlike the copy engine they need no tensor map,
 * read any view, and can keep to whole cache lines.
 *
 * Eight work-items copy the eight vectors of a line of the swizzle. Where that line starts inside
 * a cache line, its last vectors lie in the next one, and each request would touch two. So the
 * work-items of those vectors are "late": they copy the column of the swizzle before their
 * neighbours', which for the first column along k is the last of the step before.
 */
#include "gen/schedule/schedule.h"

enum { LINE_VECTORS = SWIZZLE_BYTES / VECTOR_BYTES };

static bool can_be_late(const struct side *side)
{
    return side->view.kind == &gen_strided && (side->view.along_k || side->tile > side->pitch);
}

/* Declares X_late. A work-item's lines are a multiple of eight apart, so it holds for all. */
static void find_late(struct gemm *g, int axis)
{
    const struct side *side = &g->plan.sides[axis];
    const char *name = text(g, "%c_late", side->letter), *origin = gen_origin(g, axis);
    bool along_k = side->view.along_k;
    if (!can_be_late(side)) {
        gp_let(g->out, name, "0");
        return;
    }
    const char *line =
        gen_view_index(g, side, &side->view, along_k ? text(g, "%s + own_line", origin) : origin,
                       along_k ? "0" : "own_line");
    gp_define(g->out, name,
              text(g, "(uint)(size_t)(%c + $(%s)) / %d %% %d + $(own_vector) >= %d", side->letter,
                   line, VECTOR_BYTES, LINE_VECTORS, LINE_VECTORS),
              0, 1, false);
}

/* Declares `lag`: 1 if any work-item may be late along k, so that a stage fills a step later. */
static void find_lag(struct gemm *g)
{
    const char *bits = "0";
    FOR_SIDES (side, &g->plan)
        if (can_be_late(side) && side->view.along_k)
            bits = text(g, "%s | (uint)(size_t)%c | (uint)ld%c * %d", bits, side->letter,
                        side->letter, side->format.bytes);
    if (bits[1])
        gp_define(g->out, "lag", text(g, "(%s) %% %d != 0", bits + 4, SWIZZLE_BYTES), 0, 1, false);
    else
        gp_let(g->out, "lag", "0");
}

static void define_copy(struct gemm *g)
{
    if (!gp_helper(g->out, "void", "copy_or_zero",
                   "__local void *to, __global const void *from, int is_there"))
        return;
    gp_line(g->out, "asm volatile(\"{ .reg .pred p; setp.eq.s32 p, %%2, 0;\"\n"
                    "    \" cp.async.cg.shared.global.L2::128B [%%0], [%%1], 16, p; }\"\n"
                    "    :: \"r\"((uint)(size_t)to), \"l\"(from), \"r\"(is_there) : \"memory\");");
    gp_close(g->out);
}

static void copy_side(struct gemm *g, int axis)
{
    const struct side *side = &g->plan.sides[axis];
    bool along_k = side->view.along_k;
    int tile_k = g->plan.config.tile_k, width = side->pitch / LINE_VECTORS;
    int length = along_k ? tile_k : side->tile, lines = along_k ? side->tile : tile_k;
    int columns = (int)gp_ceil_div(length, side->pitch);
    int down = (g->plan.group_size - g->plan.threads) / LINE_VECTORS;
    char c = side->letter;
    gp_for(g->out, "j", GP_EXPANDED, "%d", columns);
    gp_let(g->out, "is_behind", along_k ? "j == 0 ? %c_late : 0" : "0 * %c_late", c);
    gp_let(g->out, "own_step", "step - is_behind");
    gp_let(g->out, "place", "(j == 0 ? %c_late * %d : j - %c_late) * %d + own_vector * %d", c,
           columns - 1, c, side->pitch, width);
    gp_if(g->out, "own_step >= step_begin && own_step < step_end && place < %d", length);
    gp_for(g->out, "i", GP_UNROLLED, "%d", (int)gp_ceil_div(lines, down));
    const char *line = text(g, "own_line + i * %d", down);
    const char *in_x = along_k ? line : "place", *in_k = along_k ? "place" : line;
    const char *x = text(g, "%s + %s", gen_origin(g, axis), in_x);
    const char *k = text(g, "own_step * %d + %s", tile_k, in_k);
    gp_if(g->out, "%s < %d", line, lines);
    const char *offset =
        gen_tile_at(g, side, "to", "is_behind ? before : stage", along_k ? "own_line" : "place",
                    along_k ? "place" : "own_line", in_x, in_k);
    gp_line(g->out, "copy_or_zero(to + $(%s), %s + $(%s),\n    $(%s < %s && %s < k_end && %s));",
            offset, gen_view_memory(g, side, &side->view).pointer,
            gen_view_index(g, side, &side->view, x, k), x, side->extent, k,
            gen_view_mask(g, &side->view, x, k));
    gen_debug_load(g, side, x, k, width);
    gen_close(g, 4);
}

/* The barrier counts this work-item once all of its copies so far have landed. */
static void arrive(struct gemm *g, const char *condition, const char *stage)
{
    gp_if(g->out, "%s", condition);
    gp_line(g->out,
            "asm volatile(\"cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%%0];\"\n"
            "    :: \"r\"(%s) : \"memory\");",
            gen_full_flag(g, stage));
    gp_close(g->out);
}

static void copy_sides(struct gemm *g, bool are_late)
{
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct side *side = &g->plan.sides[axis];
        if ((can_be_late(side) && side->view.along_k) == are_late)
            copy_side(g, axis);
    }
}

static void emit(struct gemm *g)
{
    int copiers = g->plan.group_size - g->plan.threads;
    define_copy(g);
    gp_define(g->out, "copier", text(g, "thread - %d", g->plan.threads), 0, copiers - 1, false);
    gp_let(g->out, "own_line", "copier / %d", LINE_VECTORS);
    gp_let(g->out, "own_vector", "copier %% %d", LINE_VECTORS);
    gen_for_works(g);
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        gen_view_open(g, &g->plan.sides[axis], &g->plan.sides[axis].view, false);
        find_late(g, axis);
    }
    find_lag(g);
    gp_define(g->out, "before", "0", 0, g->plan.config.stages - 1, true);
    gp_for_range(g->out, "step", "step_begin", "step_end + lag", "1");
    gp_if(g->out, "step < step_end");
    gen_await(g, true);
    gp_close(g->out);
    copy_sides(g, true);
    arrive(g, "lag && step > step_begin", "before");
    copy_sides(g, false);
    arrive(g, "lag == 0", "stage");
    gp_line(g->out, "before = stage;");
    gp_if(g->out, "step < step_end");
    gen_advance(g);
    gen_close(g, 3);
    gp_line(g->out, "asm volatile(\"cp.async.wait_all;\" ::: \"memory\");");
}

const struct producer gen_async_producer = {.emit = emit, .needs_publishing = true};
