/*
 * Realignment during the product. The copy engine needs four requests to the cache for a line that
 * starts inside a sector, and one for an aligned line. So the spare warps of the producer's warp
 * group copy an operand to aligned scratch, by squares, in the order of k. The engine reads a step
 * from that copy if it is complete, and else from the operand. No group waits for another.
 *
 * The squares are cut into MARKS runs, and each run has a counter of the warps that have done
 * their share of it. The last warp to leave clears the counters.
 */
#include "gen/schedule/schedule.h"

enum { MARKS = 32, SQUARE_LINES = 64, LINE_VECTORS = SWIZZLE_BYTES / VECTOR_BYTES };
enum { WARP = 32, REALIGNERS = 3, LINES_AT_ONCE = WARP / LINE_VECTORS };

void gen_plan_realign(struct plan *plan)
{
    struct gp_config *config = &plan->config;
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        struct side *side = &plan->sides[axis];
        side->is_realigned = config->realign >> axis & 1 && config->copy == GP_COPY_TMA &&
                             side->view.kind == &gen_strided;
        config->realign &= ~(!side->is_realigned << axis);
    }
    if (config->realign)
        config->producers = 1 + REALIGNERS;
}

static const char *squares_of(struct gemm *g, const struct side *side)
{
    return side->is_realigned ? text(g, "ceil(%s, %d)", side->extent, SQUARE_LINES) : "0";
}

/* A step of one part of k is as deep as this many squares. */
static int layers_of(const struct plan *plan)
{
    return plan->config.tile_k / plan->sides[LEFT].pitch;
}

void gen_realign_declare(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    bool is_split = plan->config.split > 1;
    FOR_SIDES (side, plan)
        if (side->is_realigned)
            gen_declare_copy(g, side, &gen_padded);
    gen_formula(g, "parts", 1, "%s", is_split ? "whole_tiles ? 1 : splits" : "1");
    gen_formula(g, "part_steps", 1, "%sceil(max(k, 1), %d)",
                is_split ? "parts > 1 ? steps_per_part : " : "", plan->config.tile_k);
    /* The first fill of the ring comes too early, so only later tiles could use those steps. */
    gen_formula(g, "early_steps", 0, "works > groups ? 0 : min(part_steps, %d)",
                plan->config.stages);
    gen_formula(g, "squares", 1, "%s + %s", squares_of(g, &plan->sides[LEFT]),
                squares_of(g, &plan->sides[RIGHT]));
    gen_formula(g, "step_squares", 1, "squares * batch * parts * %d", layers_of(plan));
    gen_formula(g, "all_squares", 0, "step_squares * (part_steps - early_steps)");
    gen_formula(g, "mark_squares", 1, "max(ceil(all_squares, groups * %d), 1) * groups * %d",
                MARKS * REALIGNERS, REALIGNERS);
}

static const char *counter(struct gemm *g, const char *index)
{
    return text(g, "(__global uint *)scratch + $(%d + %s)", (COUNTER_BYTES - MARK_BYTES) / 4,
                index);
}

/* Sets this work-item's first vector of a square, and how many lines are left from there. */
static void aim_square(struct gemm *g, const struct side *side, const char *number)
{
    const struct view aligned = {&gen_padded, side->view.along_k, side->view.align};
    bool along_k = aligned.along_k;
    const char *line = text(g, "lane / %d", LINE_VECTORS);
    const char *place = text(g, "lane %% %d * %d", LINE_VECTORS, side->pitch / LINE_VECTORS);
    const char *x = text(g, "(%s) * %d + %s", number, SQUARE_LINES, along_k ? line : place);
    const char *k = text(g, "square_k + %s", along_k ? place : line);
    for (int writes = 0; writes < 2; writes++) {
        const struct view *view = writes ? &aligned : &side->view;
        const char *name = writes ? "to" : "from";
        gen_view_open(g, side, view, writes);
        gp_line(g->out, "%s = (ulong)(%s + $(%s)), %s_leap = $(%s) * %dul;", name,
                gen_view_memory(g, side, view).pointer, gen_view_index(g, side, view, x, k), name,
                gen_view_ld(g, side, view), LINES_AT_ONCE * side->format.bytes);
    }
    gp_line(g->out, "lines = $(%s < %s ? min(%s - (%s), %d) : 0);", along_k ? k : x,
            along_k ? "k" : side->extent, along_k ? side->extent : "k", along_k ? x : k,
            SQUARE_LINES);
}

/* Few registers take half a square at a time. */
static void copy_square(struct gemm *g)
{
    int passes = g->plan.consumer_registers ? 2 : 1, count = SQUARE_LINES / LINES_AT_ONCE / passes;
    gp_for_kept(g->out, "pass", "0", text(g, "%d", passes), "1");
    gp_line(g->out, "uint4 held[%d] = {0};", count);
    for (int writes = 0; writes < 2; writes++) {
        const char *name = writes ? "to" : "from";
        gp_for(g->out, "i", GP_UNROLLED, "%d", count);
        gp_line(g->out, "if ($(i * %d) < lines)\n    %s;", LINES_AT_ONCE,
                writes ? "*(__global uint4 *)to = held[$(i)]"
                       : "held[$(i)] = *(__global const uint4 *)from");
        gp_line(g->out, "%s += %s_leap;", name, name);
        gen_pin(g, name, true);
        gp_close(g->out);
    }
    gp_line(g->out, "lines -= %d;", count * LINES_AT_ONCE);
    gp_close(g->out);
}

/* Squares go across both sides, then through the items, a step's layers, the parts and the steps.
 */
static void copy_any_square(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    int layers = layers_of(&g->plan);
    gen_divide(g, "strip", "square", '/', "squares");
    gen_divide(g, "layer", "strip", '/', "items");
    gen_divide(g, "late_step", text(g, "layer / %d", layers), '/', "parts");
    gp_define(g->out, "item", "$(strip - layer * items)", 0, gen_most_index(g), false);
    gp_let(g->out, "across", "square - strip * squares");
    gp_let(g->out, "square_k",
           "((layer / %d - late_step * parts) * part_steps + early_steps + late_step) * %d + "
           "layer %% %d * %d",
           layers, g->plan.config.tile_k, layers, left->pitch);
    gp_line(g->out, "ulong from, from_leap, to, to_leap;");
    gp_line(g->out, "int lines;");
    gp_if(g->out, "%s", right->is_realigned ? text(g, "across < %s", squares_of(g, left)) : "1");
    if (left->is_realigned)
        aim_square(g, left, "across");
    gp_else(g->out);
    if (right->is_realigned)
        aim_square(g, right, text(g, "across - %s", squares_of(g, left)));
    gp_close(g->out);
    copy_square(g);
}

void gen_realign(struct gemm *g)
{
    gen_phase(g, "The spare warps copy misaligned lines to scratch, and count how far they are.");
    gp_let(g->out, "lane", "thread %% %d", WARP);
    gp_let(g->out, "realigner", "(thread / %d - %d) * groups + group", WARP,
           g->plan.consumers / WARP + 1);
    gp_define(g->out, "mark", "0", 0, MARKS, true);
    gp_for_kept(g->out, "first", "0", "all_squares", "mark_squares");
    gp_for_kept(g->out, "square", "first + realigner", "min(first + mark_squares, all_squares)",
                text(g, "groups * %d", REALIGNERS));
    copy_any_square(g);
    gp_close(g->out);
    gen_warp_barrier(g);
    gp_if(g->out, "lane == 0");
    gp_line(g->out,
            "asm volatile(\"red.release.gpu.global.add.u32 [%%0], 1;\"\n"
            "    :: \"l\"(%s) : \"memory\");",
            counter(g, "mark"));
    gp_close(g->out);
    gp_line(g->out, "mark++;");
    gp_close(g->out);
}

void gen_realign_begin(struct gemm *g)
{
    gp_define(g->out, "copied", "0", 0, gen_most_index(g), true);
}

const char *gen_realign_poll(struct gemm *g)
{
    if (gp_helper(g->out, "int", "marks_reached", "__global const uint *counter, uint all")) {
        gp_line(g->out, "uint count, reached;");
        gp_line(g->out, "asm volatile(\"ld.acquire.gpu.global.u32 %%0, [%%1];\"\n"
                        "    : \"=r\"(count) : \"l\"(counter) : \"memory\");");
        gp_line(g->out,
                "asm volatile(\"{ .reg .pred p; setp.eq.u32 p, %%1, %%2; bar.warp.sync -1;\"\n"
                "    \" vote.sync.ballot.b32 %%0, p, -1; clz.b32 %%0, %%0; }\"\n"
                "    : \"=r\"(reached) : \"r\"(count), \"r\"(all) : \"memory\");");
        gp_line(g->out, "asm volatile(\"fence.proxy.async.global;\" ::: \"memory\");");
        gp_line(g->out, "return 32 - reached;");
        gp_close(g->out);
    }
    gp_let(g->out, "needed",
           "(step - (parts > 1 ? step_begin : 0) - early_steps + 1) * step_squares");
    gp_if(g->out, "needed > copied && (work > group) + (step >= step_begin + %d) > 0",
          g->plan.config.stages);
    gp_line(g->out, "copied = marks_reached(%s, groups * %d) * mark_squares;",
            counter(g, text(g, "thread %% %d", WARP)), REALIGNERS);
    gp_close(g->out);
    return "needed > 0 && needed <= copied";
}

void gen_realign_end(struct gemm *g)
{
    gen_phase(g, "The last of these warps to leave clears the counters.");
    gp_line(g->out, "if (%s)\n    *(%s) = 0;",
            gen_is_last(g, counter(g, text(g, "%d", MARKS)),
                        text(g, "groups * %d - 1", 1 + REALIGNERS)),
            counter(g, text(g, "thread %% %d", WARP)));
}
