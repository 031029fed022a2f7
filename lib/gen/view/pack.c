/*
 * The kernel that copies operands from one view to another. Each group takes a square, through
 * local memory, so that it reads and writes along lines whichever way they run. Where local memory
 * is main memory, the copy is direct.
 */
#include "gen/view/view.h"

void gen_plan_pack(struct side *side, bool along_k)
{
    side->view = (struct view){&gen_padded, along_k, VECTOR_BYTES / side->format.bytes};
}

double gen_packed_bytes(const struct plan *plan, const struct side *side)
{
    if (!gen_is_packed(side))
        return 0;
    struct gp_extent extent = side->view.kind->extent(plan, side);
    return (double)extent.lines * (double)extent.length * (double)plan->problem->batch *
           side->format.bytes;
}

bool gen_borrows_copy(const struct plan *plan, const struct side *side)
{
    const struct view *left = &plan->sides[LEFT].view, *right = &plan->sides[RIGHT].view;
    return side->operand == GP_A && plan->routine->is_general && !plan->routine->declare_rounds &&
           left->kind == &gen_padded && right->kind == &gen_padded &&
           left->along_k == right->along_k;
}

/* B lies first in scratch, so that it stays in place whatever the other sizes are. */
static void declare(struct gemm *g)
{
    for (int operand = GP_B; operand >= GP_A; operand--) {
        const struct side *side = gen_side_of(&g->plan, (enum gp_operand)operand);
        char c = side->letter;
        if (!gen_is_packed(side))
            continue;
        side->view.kind->declare(g, side);
        gen_scratch(g, text(g, "packed_%c_at", c),
                    text(g, "%s%c_lines * %c_length * batch * %d",
                         gen_borrows_copy(&g->plan, side) ? "a_is_b ? 0 : " : "", c, c,
                         side->format.bytes));
        if (side->is_image)
            gen_argument(g, "__read_only image2d_t", "image");
    }
}

/* The sides share the square, so those that are packed have elements of one size. */
static const struct format *format_of(const struct plan *plan)
{
    return &plan->sides[gen_is_packed(&plan->sides[RIGHT])].format;
}

static int square_side(const struct plan *plan)
{
    int side = 64, bytes = format_of(plan)->bytes;
    while (side * (side + 2) * bytes > gp_min(plan->device->local_bytes, 20000) && side > 16)
        side /= 2;
    return side;
}

/* Opens the loop over a square's vectors in the order of a view, with the variables x and y. */
static void for_vectors(struct gemm *g, const struct view *view, int width, int threads)
{
    int square = square_side(&g->plan), per_line = square / width;
    bool is_rolled = g->plan.routine->is_general && g->plan.target->is_cpu;
    gp_for(g->out, "round", is_rolled ? GP_ROLLED : GP_UNROLLED, "%d",
           (int)gp_ceil_div(square * per_line, threads));
    const char *place = text(g, "(thread + round * %d)", threads);
    gp_if(g->out, "%s < %d", place, square * per_line);
    if (view->kind->element) {
        gp_let(g->out, "x", "along_k ? %s / %d : %s %% %d", place, square, place, square);
        gp_let(g->out, "y", "along_k ? %s %% %d : %s / %d", place, square, place, square);
        return;
    }
    gp_let(g->out, view->along_k ? "y" : "x", "%s %% %d * %d", place, per_line, width);
    gp_let(g->out, view->along_k ? "x" : "y", "%s / %d", place, per_line);
}

static int square_pitch(const struct plan *plan, const struct side *side, int width)
{
    bool transposes = side->source.kind->element || side->source.along_k != side->view.along_k;
    return square_side(plan) + (!transposes ? width : side->format.bytes < 4 ? 2 : 1);
}

/* The elements that are read at once: several only if they stay in line. */
static int read_width(const struct side *side, int write_width)
{
    const struct view_kind *kind = side->source.kind;
    bool is_in_line =
        (kind->decode || kind->is_linear) && side->source.along_k == side->view.along_k;
    return is_in_line ? gen_width(write_width, side->source.align) : 1;
}

static const char *read_source(struct gemm *g, const struct side *side, int width)
{
    const struct view *view = &side->source;
    struct memory global = gen_view_memory(g, side, view);
    if (view->kind->decode)
        return gen_encode(g, side->format.dtype, width,
                          view->kind->decode(g, side, "x0 + x", "y0 + y", width));
    if (view->kind->element)
        return view->kind->element(g, side, "x0 + x", "y0 + y");
    return gen_load(g, &global, gen_view_index(g, side, view, "x0 + x", "y0 + y"), width);
}

static bool is_direct(const struct plan *plan)
{
    return gen_has(plan->target, plan->device, GP_FEATURE_NO_LOCAL);
}

/* Half of the copy of square `number`: into local memory, or out of it. A direct copy is all out.
 */
static void move_square(struct gemm *g, const struct side *side, const char *number, int threads,
                        bool is_out)
{
    struct gp_source *out = g->out;
    const struct view *view = is_out ? &side->view : &side->source;
    struct memory global = gen_view_memory(g, side, view);
    int square = square_side(&g->plan), width = side->view.kind->is_linear ? side->view.align : 1;
    int pitch = square_pitch(&g->plan, side, width);
    int64_t most = gen_most_index(g);
    char c = side->letter;
    gp_let(out, "across", "ceil(%c_across, %d)", c, square);
    gp_let(out, "deep", "ceil(%c_depth, %d)", c, square);
    gp_define(out, "item", text(g, "$((%s) / deep / across)", number), 0, most, false);
    gp_define(out, "x0", text(g, "$((%s) / deep %% across * %d)", number, square), 0, most, false);
    gp_define(out, "y0", text(g, "$((%s) %% deep * %d)", number, square), 0, most, false);
    gen_view_open(g, side, view, is_out);
    if (view->kind->element)
        gp_let(out, "along_k", "%s", view->kind->runs_along_k(g, side, "x0", "y0"));
    if (is_direct(&g->plan))
        gen_view_open(g, side, &side->source, false);
    width = is_out && !is_direct(&g->plan) ? width : read_width(side, width);
    for_vectors(g, view, width, threads);
    const char *cell = text(g, side->view.along_k ? "x * %d + y" : "y * %d + x", pitch);
    struct memory local = {"__local", "square", global.dtype, .align = gen_width(pitch, width)};
    const char *value =
        is_out && !is_direct(&g->plan)
            ? gen_load(g, &local, cell, width)
            : text(g, "$(x0 + x < %s && y0 + y < k && %s)\n    ? %s : %s", side->extent,
                   gen_view_mask(g, &side->source, "x0 + x", "y0 + y"), read_source(g, side, width),
                   gen_blank(g, side, width));
    if (is_out) {
        const char *k = side->is_reordered ? gen_window_reorder(g, "y0 + y") : "y0 + y";
        gp_if(out, "x0 + x < %c_across && y0 + y < %c_depth", c, c);
        gen_store(g, &global, gen_view_index(g, side, view, "x0 + x", k), width, value);
        gp_close(out);
    } else {
        gen_store(g, &local, cell, width, value);
    }
    gen_close(g, 2);
}

static void emit(struct gemm *g)
{
    const struct side *packed[2];
    const char *groups[2];
    int count = 0, square = square_side(&g->plan);
    int threads = (int)gp_min(256, g->plan.device->group_size);
    FOR_SIDES (side, &g->plan) {
        if (!gen_is_packed(side))
            continue;
        char c = side->letter;
        const char *skipped = g->plan.routine->declare_rounds    ? "round ? 0 : "
                              : side->operand == GP_B            ? "b_is_packed ? 0 : "
                              : gen_borrows_copy(&g->plan, side) ? "a_is_b ? 0 : "
                                                                 : "";
        groups[count] = text(g, "%c_squares", c);
        gen_formula(g, groups[count], 0, "%sceil(%c_across, %d) * ceil(%c_depth, %d) * batch",
                    skipped, c, square, c, square);
        packed[count++] = side;
    }
    GP_ASSERT(&g->out->pool, count > 0);
    gen_kernel(g, "pack", count == 1 ? groups[0] : text(g, "%s + %s", groups[0], groups[1]),
               threads);
    if (!is_direct(&g->plan))
        gp_line(g->out, "__local %s square[%d] __attribute__((aligned(16)));",
                gen_raw_type(g, format_of(&g->plan)->dtype, 1),
                square * (square + (int)gp_max(VECTOR_BYTES / format_of(&g->plan)->bytes, 2)));
    gp_define(g->out, "number", "get_group_id(0)", 0, gen_most_index(g), false);
    const char *busy = gen_busy(g);
    for (int is_out = is_direct(&g->plan); is_out < 2; is_out++) {
        gen_phase(g, is_out ? "Write it along the copy's lines."
                            : "Read a square along the operand's lines.");
        gp_if(g->out, "%s", busy);
        gp_if(g->out, "%s", count == 1 ? "1" : text(g, "number < %s", groups[0]));
        move_square(g, packed[0], "number", threads, is_out);
        if (count == 2) {
            gp_else(g->out);
            move_square(g, packed[1], text(g, "number - %s", groups[0]), threads, is_out);
        }
        gen_close(g, 2);
        if (!is_out)
            gen_barrier(g);
    }
    gp_close(g->out);

    const struct side *right = &g->plan.sides[RIGHT];
    char c = right->letter;
    if (right->is_image)
        gen_header_line(g, "image: %c_squares > 0, packed_%c_at, %c_length / 4, %c_lines * batch",
                        c, c, c, c);
}

const struct stage gen_pack_stage = {declare, emit};
