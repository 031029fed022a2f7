/* The view of a copy in Arm's layout: packed rows of whole tiles, which may be interleaved. */
#include "gen/view/view.h"

static bool is_left(const struct plan *plan, const struct side *side)
{
    return side == &plan->sides[LEFT];
}

/* The tiles that share a packed row are cut down to those that there are, as in Arm's library. */
static struct gp_extent extent(const struct plan *plan, const struct side *side)
{
    int64_t wanted = is_left(plan, side) ? plan->config.v0 : plan->config.h0;
    int64_t x = gen_extent(plan, side), k = gp_max(plan->problem->k, 1), most = x / side->tile;
    int64_t across = gp_max(1, wanted ? gp_min(wanted, most) : most) * side->tile;
    return (struct gp_extent){gp_ceil_div(x, across), gp_round_up(k, plan->config.tile_k) * across};
}

static void declare(struct gemm *g, const struct side *side)
{
    const char *x = side->extent, *wanted = is_left(&g->plan, side) ? "v0" : "h0";
    int x0 = side->tile, k0 = g->plan.config.tile_k;
    char c = side->letter;
    gen_formula(g, text(g, "%c_group", c), 1, "max(1, min(%s ? %s : %s, %s / %d))", wanted, wanted,
                x, x, x0);
    gen_formula(g, text(g, "%c_depth", c), 1, "ceil(max(k, 1), %d) * %d", k0, k0);
    gen_formula(g, text(g, "%c_lines", c), 1, "ceil(%s, %c_group * %d)", x, c, x0);
    gen_formula(g, text(g, "%c_across", c), 1, "%c_lines * %c_group * %d", c, c, x0);
    gen_formula(g, text(g, "%c_length", c), 1, "%c_depth * %c_group * %d", c, c, x0);
}

static const char *blocked_row(struct gemm *g, const struct side *side, const char *x)
{
    return text(g, "(%s) / %d / %c_group", x, side->tile, side->letter);
}

/* The place within that row. */
static const char *blocked_column(struct gemm *g, const struct side *side, const char *x,
                                  const char *k)
{
    int x0 = side->tile, k0 = g->plan.config.tile_k, length = side->view.along_k ? k0 : x0;
    const char *group = text(g, "%c_group", side->letter);
    const char *slot = text(g, "((%s) / %d %% %s)", x, x0, group);
    const char *in_x = text(g, "((%s) %% %d)", x, x0), *in_k = text(g, "((%s) %% %d)", k, k0);
    const char *line = side->view.along_k ? in_x : in_k, *place = side->view.along_k ? in_k : in_x;
    const char *inner = side->is_interleaved
                            ? text(g, "%s * %d * %s + %s * %d", line, length, group, slot, length)
                            : text(g, "%s * %d + %s * %d", slot, x0 * k0, line, length);
    return text(g, "(%s) / %d * %d * %s + %s + %s", k, k0, x0 * k0, group, inner, place);
}

static const char *index_of(struct gemm *g, const struct side *side, const struct view *view,
                            const char *x, const char *k)
{
    (void)view;
    return text(g, "%s * %c_length + %s", blocked_row(g, side, x), side->letter,
                blocked_column(g, side, x, k));
}

const char *gen_image_value(struct gemm *g, const struct side *side, const char *x, const char *k)
{
    return text(g, "read_imagef(image, nearest, (int2)($((%s) / 4), $(item * %c_lines + %s)))",
                blocked_column(g, side, x, k), side->letter, blocked_row(g, side, x));
}

const struct view_kind gen_blocked = {index_of, .extent = extent, .declare = declare,
                                      .is_tiled = true};
