/*
 * The view of a symmetric or Hermitian matrix in place. On either side of the diagonal it is a
 * plain matrix, the one along k and the other across, so only the steps that cross it go by
 * elements.
 */
#include "gen/parts.h"

void gen_plan_mirror(struct side *side)
{
    side->source.kind = VIEW_MIRRORED;
    side->view = (struct view){VIEW_MIRRORED, true, side->source.align};
}

/* The half where k is less than x, or else the other. */
static struct side half_of(const struct plan *plan, const struct side *side, bool is_before)
{
    struct side half = *side;
    bool is_stored = is_before == (plan->variant.triangle > 0);
    half.source.kind = VIEW_STRIDED;
    half.source.along_k = side->source.along_k == is_stored;
    half.view = half.source;
    half.is_conjugate = plan->variant.is_hermitian && !is_stored;
    return half;
}

const char *gen_mirror_index(struct gemm *g, const struct side *side, const char *x, const char *k)
{
    struct side lower = half_of(&g->plan, side, true);
    const char *most = text(g, "max(%s, %s)", x, k), *least = text(g, "min(%s, %s)", x, k);
    return gen_view_index(g, &lower, &lower.view, most, least);
}

const char *gen_mirror_value(struct gemm *g, const char *x, const char *k, const char *stored)
{
    const char *type = gen_sum_type(g, 1);
    if (!g->plan.variant.is_hermitian)
        return stored;
    if (gp_helper(g->out, type, "mirrored", "%s z, %s past_diagonal", type, g->out->index_type)) {
        gp_line(g->out,
                "return (%s)(z.x, past_diagonal == 0 ? 0 : past_diagonal < 0 ? z.y : -z.y);", type);
        gp_close(g->out);
    }
    return text(g, "mirrored(%s, $((%s - (%s)) * %d))", stored, k, x, g->plan.variant.triangle);
}

void gen_read_step(struct gemm *g, int axis, const struct step *step,
                   void (*read)(struct gemm *, int axis, const struct side *, const struct step *))
{
    const struct side *side = &g->plan.sides[axis];
    if (side->view.kind != VIEW_MIRRORED) {
        read(g, axis, side, step);
        return;
    }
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
    gp_close(g->out);
    gp_close(g->out);
}
