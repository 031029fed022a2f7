/*
 * The tiles schedule with `copy=blocks`. Intel's 2-D block loads bring operands from global memory
 * to a sub-group's registers, in the order of the instruction and with zeros past the edges. So
 * there is no local tile, barrier or mask; `stages` is how far ahead the cache is filled.
 */
#include "gen/schedule/schedule.h"

enum { MOST_EXTENT = 1 << 24 }; /* of a line in bytes, and in lines */

enum { START_BYTES = 64, LEAST_LINE_BYTES = 64 };

bool gen_takes_blocks(const struct gp_problem *problem, enum gp_operand operand)
{
    const struct gp_layout *layout = &problem->layout[operand];
    int64_t length = gp_problem_extent(problem, operand).length;
    int bytes = gp_dtype_bytes(problem->dtype);
    return (layout->offset | (problem->batch > 1 ? layout->stride : 0)) * bytes % START_BYTES ==
               0 &&
           (layout->ld | length) * bytes % VECTOR_BYTES == 0 && length * bytes >= LEAST_LINE_BYTES;
}

static void state_needs(struct gemm *g, const struct side *side)
{
    int bytes = side->format.bytes, start = START_BYTES / bytes;
    char c = side->letter;
    gen_header_line(g, "needs: offset_%c %% %d + (batch > 1) * stride_%c %% %d + ld%c %% %d == 0",
                    c, start, c, start, c, VECTOR_BYTES / bytes);
    gen_header_line(g, "needs: k == 0 ? 1 : %s >= %d", side->view.along_k ? "k" : side->extent,
                    LEAST_LINE_BYTES / bytes);
}

/* Only a plain matrix ends where k does. No load transposes the left side's small elements. */
enum gp_status gen_plan_blocks(struct plan *plan, struct gp_error *err)
{
    bool can = !plan->routine->is_general && plan->config.slices == 1;
    FOR_SIDES (side, plan)
        can &= side->view.kind->is_linear;
    if (!can) {
        plan->config.copy = GP_COPY_REGISTERS;
        return GP_OK;
    }
    plan->config.overlap = false;
    plan->config.tail = 0;
    FOR_SIDES (side, plan) {
        bool along_k = side->view.along_k || side == &plan->sides[LEFT];
        int64_t most = gp_max(gen_extent(plan, side), plan->problem->k) + SWIZZLE_BYTES;
        most = gp_max(most, plan->problem->layout[side->operand].ld);
        if (most * side->format.bytes > MOST_EXTENT)
            return unfit(err, "copy blocks takes lines of up to 2^24 bytes");
        if (along_k != side->view.along_k ||
            (!gen_is_packed(side) && !plan->variant.takes_blocks[side->operand]))
            gen_plan_pack(side, along_k);
    }
    return GP_OK;
}

/* The arguments that describe the whole operand: its start, width, height and pitch. */
static const char *surface_of(struct gemm *g, const struct side *side)
{
    const char *ld = gen_view_ld(g, side, &side->view);
    const char *length = gen_is_packed(side) ? ld : side->view.along_k ? "k" : side->extent;
    int bytes = side->format.bytes;
    return text(g, "(__global void *)%s,\n    $(%s * %d), $(%s), $(%s * %d)",
                gen_view_memory(g, side, &side->view).pointer, length, bytes,
                side->view.along_k ? side->extent : "k", ld, bytes);
}

static const char *team_origin(struct gemm *g, int axis)
{
    return text(g, "%s + %s_team", gen_origin(g, axis), gen_axis_names[axis]);
}

/* One load takes up to four blocks of 8 rows. */
static void load_left(struct gemm *g, const struct side *side, const char *k)
{
    int rows = gen_width(side->item, 32);
    gp_for(g->out, "i", GP_UNROLLED, "%d", side->item / rows);
    gp_line(g->out, "ushort rows[%d];", rows);
    gp_line(g->out,
            "intel_sub_group_2d_block_read_%db_%dr%dx1c(%s, (int2)($(%s), $(%s + i * %d)), rows);",
            side->format.bits, rows, g->plan.depth, surface_of(g, side), k, team_origin(g, LEFT),
            rows);
    gp_for(g->out, "block", GP_UNROLLED, "%d", rows / 8);
    gp_line(g->out, "%c_part[0][0][$(i * %d + block)] = as_uint4(vload8($(block), rows));",
            side->letter, rows / 8);
    gen_close(g, 2);
}

/* A lane's words run along k: a load transposes words, or packs the elements of a column. */
static void load_right(struct gemm *g, const struct side *side, const char *k)
{
    const char *x = text(g, "%s + j * 16", team_origin(g, RIGHT));
    gp_for(g->out, "j", GP_UNROLLED, "%d", side->item / 16);
    gp_line(g->out, "uint words[8];");
    if (side->view.along_k)
        gp_line(g->out,
                "intel_sub_group_2d_block_read_transpose_32b_16r8x1c(%s, (int2)($((%s) / %d), "
                "$(%s)), words);",
                surface_of(g, side), k, 4 / side->format.bytes, x);
    else
        gp_line(g->out,
                "intel_sub_group_2d_block_read_transform_%db_%dr16x1c(%s, (int2)($(%s), $(%s)), "
                "words);",
                side->format.bits, g->plan.depth, surface_of(g, side), x, k);
    gp_line(g->out, "%c_part[0][0][$(j)] = vload8(0, words);", side->letter);
    gp_close(g->out);
}

/* The group's sub-groups share out a step's tile, in blocks of 8 lines of 64 bytes. */
static void prefetch(struct gemm *g, int axis, const char *step)
{
    const struct side *side = &g->plan.sides[axis];
    bool along_k = side->view.along_k;
    int tile_k = g->plan.config.tile_k, wide = 64 / side->format.bytes;
    int across = (int)gp_ceil_div(along_k ? tile_k : side->tile, wide);
    int count = across * (along_k ? side->tile : tile_k) / 8, teams = g->plan.threads / 16;
    const char *origin[] = {gen_origin(g, axis), text(g, "(%s) * %d", step, tile_k)};
    gp_for(g->out, "i", GP_UNROLLED, "%d", (int)gp_ceil_div(count, teams));
    gp_let(g->out, "block", "i * %d + thread / 16", teams);
    gp_if(g->out, "block < %d", count);
    gp_line(g->out,
            "intel_sub_group_2d_block_prefetch_%db_8r%dx2c(%s,\n    (int2)($(%s + block %% %d * "
            "%d), $(%s + block / %d * 8)));",
            side->format.bits, wide / 2, surface_of(g, side), origin[along_k], across, wide,
            origin[!along_k], across);
    gen_close(g, 2);
}

void gen_blocks(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    int tile_k = plan->config.tile_k;
    gen_kernel(g, "gemm", "works", plan->group_size);
    gen_local_declare(g);
    gp_define(g->out, "work", "get_group_id(0)", 0, gen_most_index(g), false);
    gen_grid_work(g);
    FOR_SIDES (side, plan) {
        if (!gen_is_packed(side))
            state_needs(g, side);
        gen_view_open(g, side, &side->view, false);
    }
    plan->product->begin(g);
    gen_acc_declare(g);
    gen_phase(g, "Multiply straight from global memory, while later steps reach the cache.");
    gp_for_range(g->out, "step", "step_begin", text(g, "ceil(k_end, %d)", tile_k), "1");
    for (int axis = LEFT; axis <= RIGHT; axis++)
        prefetch(g, axis, text(g, "step + %d", plan->config.stages - 1));
    gp_for(g->out, "round", GP_UNROLLED, "%d", tile_k / plan->depth);
    const char *k = text(g, "step * %d + round * %d", tile_k, plan->depth);
    load_left(g, &plan->sides[LEFT], k);
    load_right(g, &plan->sides[RIGHT], k);
    plan->product->multiply(g, "0");
    gen_close(g, 2);
    plan->product->end(g);
    gen_finish(g);
    gp_close(g->out);
}
