/*
 * The view of a symmetric or Hermitian matrix in place. On either side of the diagonal it is a
 * plain matrix, the one along k and the other across, so only the steps that cross it go by
 * elements.
 */
#include "gen/view/view.h"

/* The half where k is less than x, or else the other. */
static struct side half_of(const struct plan *plan, const struct side *side, bool is_before)
{
    struct side half = *side;
    bool is_stored = is_before == (plan->variant.triangle > 0);
    half.source.kind = &gen_strided;
    half.source.along_k = side->source.along_k == is_stored;
    half.view = half.source;
    half.is_conjugate = plan->variant.is_hermitian && !is_stored;
    return half;
}

static const char *index_of(struct gemm *g, const struct side *side, const struct view *view,
                            const char *x, const char *k)
{
    (void)view;
    struct side lower = half_of(&g->plan, side, true);
    const char *most = text(g, "max(%s, %s)", x, k), *least = text(g, "min(%s, %s)", x, k);
    return gen_view_index(g, &lower, &lower.view, most, least);
}

static const char *value_of(struct gemm *g, const char *x, const char *k, const char *stored)
{
    const char *type = gen_acc_type(g, 1);
    if (!g->plan.variant.is_hermitian)
        return stored;
    if (gp_helper(g->out, type, "mirrored", "%s z, %s past_diagonal", type, g->out->index_type)) {
        gp_line(g->out,
                "return (%s)(z.x, past_diagonal == 0 ? 0 : past_diagonal < 0 ? z.y : -z.y);", type);
        gp_close(g->out);
    }
    return text(g, "mirrored(%s, $((%s - (%s)) * %d))", stored, k, x, g->plan.variant.triangle);
}

static void read_step(struct gemm *g, int axis, const struct step *step, step_reader *read)
{
    const struct side *side = &g->plan.sides[axis];

    struct side before = half_of(&g->plan, side, true), after = half_of(&g->plan, side, false);
    struct side crossing = *side;
    crossing.width = 1;
    gp_if(g->out, "%s + %d <= %s", step->k, step->depth, gen_origin(g, axis));
    read(g, axis, &before, step);
    gp_else(g->out);
    gp_if(g->out, "%s >= %s + %d", step->k, gen_origin(g, axis), side->tile);
    read(g, axis, &after, step);
    gp_else(g->out);
    read(g, axis, &crossing, step);
    gen_close(g, 2);
}

const struct view_kind gen_mirrored = {index_of, .value = value_of, .read_step = read_step};
