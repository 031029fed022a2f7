/* The views of a matrix and of its padded copy, and what all views share. */
#include "gen/view/view.h"

enum { PADDED_LINE_BYTES = 128 };

static struct gp_extent padded_extent(const struct plan *plan, const struct side *side)
{
    int64_t x = gen_extent(plan, side), k = gp_max(plan->problem->k, 1);
    int64_t line = PADDED_LINE_BYTES / side->format.bytes;
    return side->view.along_k ? (struct gp_extent){x, gp_round_up(k, line)}
                              : (struct gp_extent){k, gp_round_up(x, line)};
}

/* A packed copy has X_lines lines of X_length elements, which cover X_across by X_depth. */
static void declare_padded(struct gemm *g, const struct side *side)
{
    int line = PADDED_LINE_BYTES / side->format.bytes;
    bool along_k = side->view.along_k;
    char c = side->letter;
    const char *lines = text(g, "%c_lines", c), *length = text(g, "%c_length", c);
    gen_formula(g, length, 1, "ceil(%s, %d) * %d", along_k ? "max(k, 1)" : side->extent, line,
                line);
    gen_formula(g, lines, 1, "%s", along_k ? side->extent : "max(k, 1)");
    gen_formula(g, text(g, "%c_across", c), 1, "%s", along_k ? lines : length);
    gen_formula(g, text(g, "%c_depth", c), 1, "%s", along_k ? length : lines);
}

const char *gen_view_ld(struct gemm *g, const struct side *side, const struct view *view)
{
    return text(g, view->kind->extent ? "%c_length" : "ld%c", side->letter);
}

static const char *linear_index(struct gemm *g, const struct side *side, const struct view *view,
                                const char *x, const char *k)
{
    return text(g, "(%s) * %s + (%s)", view->along_k ? x : k, gen_view_ld(g, side, view),
                view->along_k ? k : x);
}

const struct view_kind gen_strided = {linear_index, .is_linear = true};
const struct view_kind gen_padded = {linear_index, .extent = padded_extent,
                                     .declare = declare_padded, .is_linear = true};

struct memory gen_view_memory(struct gemm *g, const struct side *side, const struct view *view)
{
    return (struct memory){"__global",
                           text(g, "%s%c", view->kind->extent ? "packed_" : "", side->letter),
                           side->format.dtype, .align = view->align};
}

const char *gen_packed_at(struct gemm *g, const struct side *side)
{
    return gen_borrows_copy(&g->plan, side) ? "(a_is_b ? packed_b_at : packed_a_at)"
                                            : text(g, "packed_%c_at", side->letter);
}

void gen_view_open(struct gemm *g, const struct side *side, const struct view *view, bool writes)
{
    const char *type =
        text(g, "__global %s%s *", writes ? "" : "const ", gen_raw_type(g, side->format.dtype, 1));
    char c = side->letter;
    if (view->kind->open)
        view->kind->open(g, side);
    else if (!view->kind->extent && g->plan.routine->operand_pointer)
        gp_line(g->out, "%s%c = %s;", type, c, g->plan.routine->operand_pointer(g, side));
    else if (!view->kind->extent)
        gp_line(g->out, "%s%c = %c_buffer + offset_%c + item * stride_%c;", type, c, c, c, c);
    else if (writes || !side->is_image)
        gp_line(g->out,
                "%spacked_%c =\n    (%s)(scratch + %s) + (long)item * %c_lines * %c_length%s;",
                type, c, type, gen_packed_at(g, side), c, c,
                g->plan.routine->declare_rounds ? text(g, " + %c_skip", c) : "");
}

const char *gen_view_index(struct gemm *g, const struct side *side, const struct view *view,
                           const char *x, const char *k)
{
    return view->kind->index(g, side, view, x, k);
}

const char *gen_view_mask(struct gemm *g, const struct view *view, const char *x, const char *k)
{
    return view->kind->mask ? view->kind->mask(g, x, k) : "1";
}

const char *gen_view_clamp(struct gemm *g, const struct side *side, const char *x, int width)
{
    if (side->view.kind->is_tiled)
        return x;
    return text(g, "min(%s, %s - %d)", x,
                gen_is_packed(side) ? text(g, "%c_across", side->letter) : side->extent,
                side->view.along_k ? 1 : width);
}

const char *gen_view_value(struct gemm *g, const struct side *side, const char *x, const char *k,
                           int width)
{
    GP_ASSERT(&g->out->pool, !side->is_image || width == 4);
    if (side->is_image)
        return gen_image_value(g, side, x, k);
    if (side->view.kind->decode)
        return side->view.kind->decode(g, side, x, k, width);
    struct memory memory = gen_view_memory(g, side, &side->view);
    const char *index = gen_view_index(g, side, &side->view, x, k);
    const char *value = gen_operand_value(g, side, width, gen_load(g, &memory, index, width));
    return side->view.kind->value ? side->view.kind->value(g, x, k, value) : value;
}

void gen_read_step(struct gemm *g, int axis, const struct step *step, step_reader *read)
{
    const struct side *side = &g->plan.sides[axis];
    if (side->view.kind->read_step)
        side->view.kind->read_step(g, axis, step, read);
    else
        read(g, axis, side, step);
}
