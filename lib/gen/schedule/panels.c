/*
 * The schedule for CPUs. A group is one work-item, and its local memory is the core's cache. It
 * packs a block of each operand there, and multiplies them by register tiles of whole vectors.
 */
#include "gen/schedule/schedule.h"

int gen_cpu_lanes(enum gp_dtype dtype, const struct gp_device *device)
{
    return gen_width(gp_max(device->vector_bytes, VECTOR_BYTES), 64) /
           (int)gp_max(gp_dtype_bytes(dtype), 4);
}

static enum gp_status plan_panels(struct plan *plan, struct gp_error *err)
{
    (void)err;
    const struct gp_config *config = &plan->config;
    struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    int native = gen_cpu_lanes(plan->variant.dtype, plan->device);
    plan->widest = (int)gp_min(config->vector ? config->vector : native, gen_most_lanes(plan));
    plan->threads = plan->group_size = plan->depth = 1;
    /* The left lines are an odd number of vectors apart, so that they share no cache set. */
    left->pitch = (int)(gp_ceil_div(config->tile_k, plan->widest) | 1) * plan->widest;
    left->stage_size = left->tile * left->pitch;
    right->stage_size = right->tile * config->tile_k;
    bool is_straight = left->view.along_k && !left->view.kind->read_step;
    left->width =
        gen_width(is_straight ? config->tile_k : config->tile_k | left->tile, plan->widest);
    right->width =
        gen_width(right->view.along_k ? config->tile_k | right->item : right->item, plan->widest);
    int vector = gen_width(right->item, plan->widest);
    left->axis = (struct axis){1, 1, 1, 1, 1};
    right->axis = (struct axis){vector, vector, 1, vector, vector};
    for (struct side *side = left; side <= right; side++) {
        side->at = plan->local_bytes;
        plan->local_bytes += (int)gp_round_up((int64_t)side->stage_size * plan->acc.bytes, 128);
    }
    plan->block.at = plan->local_bytes;
    plan->local_bytes += left->tile * right->tile * plan->acc.bytes;
    return GP_OK;
}

static const char *panel_index(struct gemm *g, int axis, const char *x, const char *k)
{
    const struct side *side = &g->plan.sides[axis];
    if (axis == LEFT)
        return text(g, "(%s) * %d + %s", x, side->pitch, k);
    return text(g, "(%s) / %d * %d + (%s) * %d + (%s) %% %d", x, side->item,
                side->item * g->plan.config.tile_k, k, side->item, x, side->item);
}

/* Each round deals out the even and the odd lanes; after log2(width) of them it is transposed. */
static void transpose(struct gemm *g, int width)
{
    const char *type = gen_acc_type(g, width), *name = text(g, "transpose%d", width);
    if (gp_helper(g->out, "void", name, "%s *lines", type)) {
        gp_for(g->out, "round", GP_UNROLLED, "%d", __builtin_ctz((unsigned)width));
        gp_line(g->out, "%s dealt[%d];", type, width);
        gp_for(g->out, "i", GP_UNROLLED, "%d", width / 2);
        gp_line(g->out, "dealt[$(i)] = (%s)(lines[$(i * 2)].even, lines[$(i * 2 + 1)].even);",
                type);
        gp_line(g->out, "dealt[$(i + %d)] = (%s)(lines[$(i * 2)].odd, lines[$(i * 2 + 1)].odd);",
                width / 2, type);
        gp_close(g->out);
        gp_for(g->out, "i", GP_UNROLLED, "%d", width);
        gp_line(g->out, "lines[$(i)] = dealt[$(i)];");
        gen_close(g, 3);
    }
    gp_line(g->out, "%s(lines);", name);
}

/* The patch at x and y of the block, of size[0] by size[1], lies wholly within the operand. */
static void pack_whole(struct gemm *g, int axis, const struct side *side, const struct step *step,
                       const int size[2], int width)
{
    struct memory panel = gen_tile_memory(g, side);
    int lines = size[0] * size[1] / width;
    bool along_k = side->view.along_k;
    const char *x = text(g, "%s + x + %s", gen_origin(g, axis), along_k ? "i" : "0");
    const char *k = text(g, "%s + y + %s", step->k, along_k ? "0" : "i");
    gp_line(g->out, "%s lines[%d];", gen_acc_type(g, width), lines);
    gp_for(g->out, "i", GP_UNROLLED, "%d", lines);
    gp_line(g->out, "lines[$(i)] = %s;", gen_view_value(g, side, x, k, width));
    gen_debug_load(g, side, x, k, width);
    gp_close(g->out);
    if (lines > 1)
        transpose(g, width);
    gp_for(g->out, "i", GP_UNROLLED, "%d", lines);
    gen_store(g, &panel,
              panel_index(g, axis, axis == LEFT ? "x + i" : "x", axis == LEFT ? "y" : "y + i"),
              width, "lines[$(i)]");
    gp_close(g->out);
}

static void pack_ragged(struct gemm *g, int axis, const struct side *side, const struct step *step,
                        const int size[2])
{
    const char *x = text(g, "%s + x + i", gen_origin(g, axis));
    const char *k = text(g, "%s + y + j", step->k);
    gp_for(g->out, "i", GP_ROLLED, "min(%d, %s_reach - x)", size[0], gen_axis_names[axis]);
    gp_for(g->out, "j", GP_ROLLED, "min(%d, depth - y)", size[1]);
    gp_line(g->out, "%c_tile[$(%s)] = $(%s < %s && %s)\n    ? %s : (%s)(0);", side->letter,
            panel_index(g, axis, "x + i", "y + j"), x, side->extent,
            gen_view_mask(g, &side->view, x, k), gen_view_value(g, side, x, k, 1),
            gen_acc_type(g, 1));
    gen_debug_load(g, side, x, k, 1);
    gen_close(g, 2);
}

/* The left block runs along k and the right one across; an operand that does not is transposed. */
static void pack(struct gemm *g, int axis, const struct side *side, const struct step *step)
{
    const char *name = gen_axis_names[axis];
    bool along_k = side->view.along_k, transposes = along_k != (axis == LEFT);
    int width = transposes && gp_dtype_is_complex(g->plan.variant.dtype) ? 1 : side->width;
    int size[2] = {transposes || !along_k ? width : 1, transposes || along_k ? width : 1};
    const char *mask = gen_view_mask(g, &side->view, "x", "y");
    for (int loop = 0; loop < 2; loop++) {
        if (loop != along_k)
            gp_for_range(g->out, "x", "0", text(g, "%s_reach", name), text(g, "%d", size[0]));
        else
            gp_for_range(g->out, "y", "0", "depth", text(g, "%d", size[1]));
    }
    gp_if(g->out, "%d && x + %d <= %ss && y + %d <= depth", mask[0] == '1' && !mask[1], size[0],
          name, size[1]);
    pack_whole(g, axis, side, step, size, width);
    gp_else(g->out);
    pack_ragged(g, axis, side, step, size);
    gen_close(g, 3);
}

static void for_vectors(struct gemm *g)
{
    const struct side *right = &g->plan.sides[RIGHT];
    gp_for(g->out, "i", GP_UNROLLED, "%d", g->plan.sides[LEFT].item);
    gp_for(g->out, "j", GP_UNROLLED, "%d", right->item / right->axis.run);
}

/* The totals lie by panels too, so that a register tile's are adjacent. */
static const char *total_index(struct gemm *g, const char *row, const char *column)
{
    int item = g->plan.sides[RIGHT].item;
    return text(g, "(%s) / %d * %d + (%s) * %d + (%s) %% %d", column, item,
                item * g->plan.sides[LEFT].tile, row, item, column, item);
}

static void multiply_register_tile(struct gemm *g, const struct memory *totals)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    struct memory panel = gen_tile_memory(g, right);
    int width = right->axis.run;
    const char *type = gen_acc_type(g, width), *sum = "vectors[$(i)][$(j)]";
    const char *row = text(g, "strip * %d + i", left->item);
    const char *column = text(g, "panel * %d + j * %d", right->item, width);
    gp_line(g->out, "%s vectors[%d][%d];", type, left->item, right->item / width);
    for_vectors(g);
    gp_line(g->out, "%s = 0;", sum);
    gen_close(g, 2);
    gp_line(g->out, "#pragma unroll 4");
    gp_open(g->out, "for (int y = 0; y < depth; y++)");
    gp_declare(g->out, "y", 0, g->plan.config.tile_k - 1)->is_mutable = true;
    for_vectors(g);
    gp_line(g->out, "const %s left = %c_tile[$(%s)];", gen_acc_type(g, 1), left->letter,
            panel_index(g, LEFT, row, "y"));
    gp_line(g->out, "const %s right = %s;", type,
            gen_load(g, &panel, panel_index(g, RIGHT, column, "y"), width));
    gp_line(g->out, "%s = %s;", sum, gen_multiply_add(g, "left", width, "right", sum));
    gen_close(g, 3);
    gp_if(g->out, "step > step_begin");
    for_vectors(g);
    gp_line(g->out, "%s += %s;", sum, gen_load(g, totals, total_index(g, row, column), width));
    gen_close(g, 3);
    for_vectors(g);
    gen_store(g, totals, total_index(g, row, column), width, sum);
    gen_close(g, 2);
}

static void update_from_totals(struct gemm *g, const struct memory *totals)
{
    int width = g->plan.sides[RIGHT].axis.run;
    gp_for(g->out, "row_base", GP_ROLLED, "rows");
    gp_for_range(g->out, "column_base", "0", "columns", text(g, "%d", width));
    gp_line(g->out, "%s acc[1][%d];", gen_acc_type(g, 1), width);
    gen_scatter(g, "acc[0]", "0", "", width,
                gen_load(g, totals, total_index(g, "row_base", "column_base"), width));
    gen_finish(g);
    gen_close(g, 2);
}

static void emit(struct gemm *g)
{
    struct memory totals = {"__local", "totals", g->plan.acc.dtype, .align = 16};
    int tile_k = g->plan.config.tile_k;
    gen_kernel(g, "gemm", "works", 1);
    gen_return_if_idle(g);
    gen_local_declare(g);
    gen_local_tiles(g);
    gen_local_pointer(g, totals.dtype, totals.pointer, g->plan.block.at);
    gp_define(g->out, "work", "get_group_id(0)", 0, gen_most_index(g), false);
    gen_grid_work(g);
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct side *side = &g->plan.sides[axis];
        const char *name = gen_axis_names[axis];
        gen_view_open(g, side, &side->view, false);
        gp_define(g->out, text(g, "%ss", name),
                  text(g, "$(min(%s - %s, %d))", side->extent, gen_origin(g, axis), side->tile), 1,
                  side->tile, false);
        gp_let(g->out, text(g, "%s_reach", name), "ceil(%ss, %d) * %d", name, side->item,
               side->item);
    }
    gen_phase(g, "In each step of k, pack both blocks, and multiply them by register tiles.");
    gp_for_range(g->out, "step", "step_begin", text(g, "max(ceil(k_end, %d), 1)", tile_k), "1");
    gp_define(g->out, "depth", text(g, "$(min(k_end - step * %d, %d))", tile_k, tile_k), 0, tile_k,
              false);
    const struct step step = {text(g, "step * %d", tile_k), tile_k, true};
    gen_read_step(g, LEFT, &step, pack);
    gen_read_step(g, RIGHT, &step, pack);
    gp_for(g->out, "panel", GP_ROLLED, "ceil(columns, %d)", g->plan.sides[RIGHT].item);
    gp_for(g->out, "strip", GP_ROLLED, "ceil(rows, %d)", g->plan.sides[LEFT].item);
    multiply_register_tile(g, &totals);
    gen_close(g, 3);
    gp_blank(g->out);
    update_from_totals(g, &totals);
    gp_close(g->out);
}

const struct schedule gen_panels = {
    plan_panels, emit, 128, {true, false}, .has_cpu_vectors = true, .can_idle = true};
