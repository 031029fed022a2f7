/* Views: the index arithmetic and the bounds of each way that an operand can lie in memory. */
#include "gen/parts.h"

enum { PADDED_LINE_BYTES = 128 };

static bool is_left(const struct plan *plan, const struct side *side)
{
    return side == &plan->sides[LEFT];
}

/* How many of Arm's tiles share a packed row, after the library's adjustment. */
static int64_t blocked_group(const struct plan *plan, const struct side *side)
{
    int64_t wanted = is_left(plan, side) ? plan->config.v0 : plan->config.h0;
    int64_t most = gen_extent(plan, side) / side->tile;
    return gp_max(1, wanted ? gp_min(wanted, most) : most);
}

static struct gp_extent packed_extent(const struct plan *plan, const struct side *side)
{
    int64_t x = gen_extent(plan, side), k = gp_max(plan->problem->k, 1);
    if (side->view.kind == VIEW_BLOCKED) {
        int64_t across = blocked_group(plan, side) * side->tile;
        return (struct gp_extent){gp_ceil_div(x, across),
                                  gp_round_up(k, plan->config.tile_k) * across};
    }
    int64_t line = PADDED_LINE_BYTES / plan->bytes;
    return side->view.along_k ? (struct gp_extent){x, gp_round_up(k, line)}
                              : (struct gp_extent){k, gp_round_up(x, line)};
}

double gen_packed_bytes(const struct plan *plan, const struct side *side)
{
    if (side->view.kind == side->source.kind)
        return 0;
    struct gp_extent extent = packed_extent(plan, side);
    return (double)extent.lines * (double)extent.length * (double)plan->problem->batch *
           plan->bytes;
}

bool gen_image_fits(const struct plan *plan)
{
    struct gp_extent extent = packed_extent(plan, &plan->sides[RIGHT]);
    return extent.length <= 4 * plan->device->image_width &&
           extent.lines * plan->problem->batch <= plan->device->image_height;
}

static bool may_borrow(const struct gemm *g, const struct side *side)
{
    return side->operand == GP_A && gen_may_share_copy(&g->plan);
}

/* A packed copy has X_lines lines of X_length elements, which cover X_across by X_depth. */
void gen_view_declare(struct gemm *g, const struct side *side)
{
    const char *x = side->extent;
    char c = side->letter;
    if (side->view.kind == side->source.kind)
        return;
    const char *across = text(g, "%c_across", c), *depth = text(g, "%c_depth", c);
    const char *lines = text(g, "%c_lines", c), *length = text(g, "%c_length", c);
    if (side->view.kind == VIEW_BLOCKED) {
        const char *wanted = is_left(&g->plan, side) ? "v0" : "h0";
        int k0 = g->plan.config.tile_k;
        gen_formula(g, text(g, "%c_group", c), 1, "max(1, min(%s ? %s : %s, %s / %d))", wanted,
                    wanted, x, x, side->tile);
        gen_formula(g, depth, 1, "ceil(max(k, 1), %d) * %d", k0, k0);
        gen_formula(g, lines, 1, "ceil(%s, %c_group * %d)", x, c, side->tile);
        gen_formula(g, across, 1, "%s * %c_group * %d", lines, c, side->tile);
        gen_formula(g, length, 1, "%s * %c_group * %d", depth, c, side->tile);
    } else {
        int line = PADDED_LINE_BYTES / g->plan.bytes;
        bool along_k = side->view.along_k;
        gen_formula(g, length, 1, "ceil(%s, %d) * %d", along_k ? "max(k, 1)" : x, line, line);
        gen_formula(g, lines, 1, "%s", along_k ? x : "max(k, 1)");
        gen_formula(g, across, 1, "%s", along_k ? lines : length);
        gen_formula(g, depth, 1, "%s", along_k ? length : lines);
    }
    gen_scratch(g, text(g, "packed_%c_at", c),
                text(g, "%s%s * %s * batch * %d", may_borrow(g, side) ? "a_is_b ? 0 : " : "", lines,
                     length, g->plan.bytes));
    if (side->is_image)
        gen_argument(g, "__read_only image2d_t", "image");
}

struct memory gen_view_memory(struct gemm *g, const struct side *side, const struct view *view)
{
    return (struct memory){
        "__global", text(g, "%s%c", view->kind == side->source.kind ? "" : "packed_", side->letter),
        g->plan.variant.dtype, .align = view->align};
}

void gen_view_open(struct gemm *g, const struct side *side, const struct view *view, bool writes)
{
    const char *type = text(g, "__global %s%s *", writes ? "" : "const ",
                            gen_raw_type(g, g->plan.variant.dtype, 1));
    char c = side->letter;
    if (view->kind == side->source.kind)
        gp_line(g->out, "%s%c = %c_buffer + offset_%c + item * stride_%c;", type, c, c, c, c);
    else if (writes || !side->is_image)
        gp_line(g->out,
                "%spacked_%c =\n    (%s)(scratch + %s) + (long)item * %c_lines * %c_length%s;",
                type, c, type,
                may_borrow(g, side) ? "(a_is_b ? packed_b_at : packed_a_at)"
                                    : text(g, "packed_%c_at", c),
                c, c, g->plan.variant.kind == KIND_SOLVE ? text(g, " + %c_skip", c) : "");
}

const char *gen_view_ld(struct gemm *g, const struct side *side)
{
    return side->view.kind == VIEW_STRIDED ? text(g, "ld%c", side->letter)
                                           : text(g, "%c_length", side->letter);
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
    const char *inner = side->is_woven
                            ? text(g, "%s * %d * %s + %s * %d", line, length, group, slot, length)
                            : text(g, "%s * %d + %s * %d", slot, x0 * k0, line, length);
    return text(g, "(%s) / %d * %d * %s + %s + %s", k, k0, x0 * k0, group, inner, place);
}

const char *gen_view_index(struct gemm *g, const struct side *side, const struct view *view,
                           const char *x, const char *k)
{
    char c = side->letter;
    if (view->kind == VIEW_WINDOW)
        return gen_window_index(g, x, k);
    if (view->kind == VIEW_MIRRORED)
        return gen_mirror_index(g, side, x, k);
    if (view->kind == VIEW_GENERAL)
        return text(g, "(%s) * %c_x_step + (%s) * %c_k_step", x, c, k, c);
    if (view->kind == VIEW_BLOCKED)
        return text(g, "%s * %c_length + %s", blocked_row(g, side, x), c,
                    blocked_column(g, side, x, k));
    const char *ld = view->kind == VIEW_STRIDED ? text(g, "ld%c", c) : text(g, "%c_length", c);
    return text(g, "(%s) * %s + (%s)", view->along_k ? x : k, ld, view->along_k ? k : x);
}

const char *gen_view_mask(struct gemm *g, const struct side *side, const struct view *view,
                          const char *x, const char *k)
{
    /* Matrices and their copies hold every element. */
    (void)side;
    return view->kind == VIEW_WINDOW ? gen_window_mask(g, x, k) : "1";
}

const char *gen_view_clamp(struct gemm *g, const struct side *side, const char *x, int width)
{
    if (side->view.kind == VIEW_BLOCKED)
        return x;
    return text(g, "min(%s, %s - %d)", x,
                side->view.kind == VIEW_PADDED ? text(g, "%c_across", side->letter) : side->extent,
                side->view.along_k ? 1 : width);
}

const char *gen_view_value(struct gemm *g, const struct side *side, const char *x, const char *k,
                           int width)
{
    if (side->is_image) {
        GP_ASSERT(&g->out->pool, width == 4);
        return text(g, "read_imagef(image, nearest, (int2)($((%s) / 4), $(item * %c_lines + %s)))",
                    blocked_column(g, side, x, k), side->letter, blocked_row(g, side, x));
    }
    struct memory memory = gen_view_memory(g, side, &side->view);
    const char *index = gen_view_index(g, side, &side->view, x, k);
    const char *value = gen_operand_value(g, side, width, gen_load(g, &memory, index, width));
    return side->view.kind == VIEW_MIRRORED ? gen_mirror_value(g, x, k, value) : value;
}

void gen_result_open(struct gemm *g)
{
    gp_line(g->out, "__global %s *c = %s;", gen_raw_type(g, g->plan.variant.out_dtype, 1),
            g->plan.variant.kind == KIND_SOLVE ? gen_solve_rows(g)
                                               : "c_buffer + offset_c + item * stride_c");
}

const char *gen_result_index(struct gemm *g, const char *const position[2])
{
    if (gen_result_is_planar(&g->plan))
        return gen_planar_index(g, position[g->plan.inner], position[!g->plan.inner]);
    return text(g, "(%s) * ldc + (%s)", position[!g->plan.inner], position[g->plan.inner]);
}
