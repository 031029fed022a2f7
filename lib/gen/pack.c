/*
 * The kernel that copies operands from one view to another. Each group takes a square, through
 * local memory, so that it reads and writes along lines whichever way they run.
 */
#include "gen/parts.h"

static int square_side(const struct plan *plan)
{
    int side = 64;
    while (side * (side + 2) * plan->bytes > gp_min(plan->device->local_bytes, 20000) && side > 16)
        side /= 2;
    return side;
}

/* Opens the loop over a square's vectors in the order of a view, with the variables x and y. */
static void for_vectors(struct gemm *g, const struct view *view, int width, int threads)
{
    int square = square_side(&g->plan), per_line = square / width;
    bool is_rolled = gen_is_general(&g->plan.variant) && g->plan.device->features & GP_FEATURE_CPU;
    gp_for(g->out, "round", is_rolled ? GP_ROLLED : GP_UNROLLED, "%d",
           (int)gp_ceil_div(square * per_line, threads));
    const char *place = text(g, "(thread + round * %d)", threads);
    gp_if(g->out, "%s < %d", place, square * per_line);
    if (view->kind == VIEW_GENERAL) {
        gp_let(g->out, "x", "along_k ? %s / %d : %s %% %d", place, square, place, square);
        gp_let(g->out, "y", "along_k ? %s %% %d : %s / %d", place, square, place, square);
        return;
    }
    gp_let(g->out, view->along_k ? "y" : "x", "%s %% %d * %d", place, per_line, width);
    gp_let(g->out, view->along_k ? "x" : "y", "%s / %d", place, per_line);
}

static int square_pitch(const struct plan *plan, const struct side *side, int width)
{
    bool turns = side->source.kind == VIEW_GENERAL || side->source.along_k != side->view.along_k;
    return square_side(plan) + (!turns ? width : plan->bytes < 4 ? 2 : 1);
}

/* Half of the copy of square `number`: into local memory, or out of it. */
static void move_square(struct gemm *g, const struct side *side, const char *number, int threads,
                        bool is_out)
{
    struct gp_source *out = g->out;
    const struct view *view = is_out ? &side->view : &side->source;
    struct memory global = gen_view_memory(g, side, view);
    int square = square_side(&g->plan),
        width = side->view.kind == VIEW_PADDED ? side->view.align : 1;
    int pitch = square_pitch(&g->plan, side, width);
    int64_t most = gen_most_index(g);
    char c = side->letter;
    gp_let(out, "across", "ceil(%c_across, %d)", c, square);
    gp_let(out, "deep", "ceil(%c_depth, %d)", c, square);
    gp_define(out, "item", text(g, "$((%s) / deep / across)", number), 0, most, false);
    gp_define(out, "x0", text(g, "$((%s) / deep %% across * %d)", number, square), 0, most, false);
    gp_define(out, "y0", text(g, "$((%s) %% deep * %d)", number, square), 0, most, false);
    gen_view_open(g, side, view, is_out);
    if (view->kind == VIEW_GENERAL)
        gp_let(out, "along_k", "%s", gen_general_runs_along_k(g, side, "x0", "y0"));
    for_vectors(g, view, is_out ? width : 1, threads);
    const char *cell = text(g, side->view.along_k ? "x * %d + y" : "y * %d + x", pitch);
    const char *k = is_out && side->is_reordered ? gen_window_reorder(g, "y0 + y") : "y0 + y";
    const char *index = gen_view_index(g, side, view, "x0 + x", k);
    if (is_out) {
        struct memory local = {"__local", "square", global.dtype, .align = gen_width(pitch, width)};
        gp_if(out, "x0 + x < %c_across && y0 + y < %c_depth", c, c);
        gen_store(g, &global, index, width, gen_load(g, &local, cell, width));
        gp_close(out);
    } else {
        gp_line(out, "square[$(%s)] = $(x0 + x < %s && y0 + y < k && %s)\n    ? %s : %s;", cell,
                side->extent, gen_view_mask(g, side, view, "x0 + x", "y0 + y"),
                view->kind == VIEW_GENERAL ? gen_general_element(g, side, "x0 + x", k)
                                           : gen_load(g, &global, index, 1),
                gen_blank(g, side, 1));
    }
    gp_close(out);
    gp_close(out);
}

void gen_pack(struct gemm *g)
{
    const struct side *packed[2];
    const char *groups[2];
    int count = 0, square = square_side(&g->plan);
    int threads = (int)gp_min(256, g->plan.device->group_size);
    for (const struct side *side = g->plan.sides; side < g->plan.sides + 2; side++) {
        if (side->view.kind == side->source.kind)
            continue;
        char c = side->letter;
        const char *skipped = g->plan.variant.kind == KIND_SOLVE ? "round ? 0 : "
                              : side->operand == GP_B            ? "b_is_packed ? 0 : "
                              : gen_may_share_copy(&g->plan)     ? "a_is_b ? 0 : "
                                                                 : "";
        groups[count] = text(g, "%c_squares", c);
        gen_formula(g, groups[count], 0, "%sceil(%c_across, %d) * ceil(%c_depth, %d) * batch",
                    skipped, c, square, c, square);
        packed[count++] = side;
    }
    if (count == 0)
        return;
    gen_kernel(g, "pack", count == 1 ? groups[0] : text(g, "%s + %s", groups[0], groups[1]),
               threads);
    gp_line(g->out, "__local %s square[%d] __attribute__((aligned(16)));",
            gen_raw_type(g, g->plan.variant.dtype, 1),
            square * (square + (int)gp_max(VECTOR_BYTES / g->plan.bytes, 2)));
    gp_define(g->out, "number", "get_group_id(0)", 0, gen_most_index(g), false);
    const char *busy = gen_busy(g);
    for (int is_out = 0; is_out < 2; is_out++) {
        gp_if(g->out, "%s", busy);
        gp_if(g->out, "%s", count == 1 ? "1" : text(g, "number < %s", groups[0]));
        move_square(g, packed[0], "number", threads, is_out);
        if (count == 2) {
            gp_else(g->out);
            move_square(g, packed[1], text(g, "number - %s", groups[0]), threads, is_out);
        }
        gp_close(g->out);
        gp_close(g->out);
        if (!is_out)
            gen_barrier(g);
    }
    gp_close(g->out);

    const struct side *right = &g->plan.sides[RIGHT];
    char c = right->letter;
    if (right->is_image)
        gen_recipe(g, "image: %c_squares > 0, packed_%c_at, %c_length / 4, %c_lines * batch", c, c,
                   c, c);
}
