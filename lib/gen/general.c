/*
 * The general kernel. Its arguments say how each factor lies, which half of it is stored and what
 * the other half is, and which half of C counts. The packing kernel turns the factors into plain
 * matrices, so one build serves every routine, side, triangle and transposition.
 */
#include "gen/parts.h"

#include <inttypes.h>

static void declare_factor(struct gemm *g, enum gp_operand operand)
{
    const struct gp_factor *factor = &g->plan.lowering.factors[operand];
    int64_t most = gen_most_index(g);
    char c = "ab"[operand];
    gen_recipe(g,
               "%c_buffer is the job's %c, with %c_x_step = %" PRId64 ", %c_k_step = %" PRId64
               ", %c_triangle = %d, %c_form = %u",
               c, gp_operand_letter(g->plan.call->op, factor->source) - 'a' + 'A', c,
               factor->x_step, c, factor->k_step, c, factor->triangle, c, factor->form);
    gen_number(g, text(g, "%c_x_step", c), -most, most);
    gen_number(g, text(g, "%c_k_step", c), -most, most);
    gen_number(g, text(g, "%c_triangle", c), -1, 1);
    gen_number(g, text(g, "%c_form", c), 0, 15);
}

void gen_general_declare(struct gemm *g)
{
    const struct gp_lowering *lowering = &g->plan.lowering;
    declare_factor(g, GP_A);
    declare_factor(g, GP_B);
    if (g->plan.variant.kind == KIND_SOLVE)
        return;
    gen_recipe(g, "c_buffer is its result, with c_triangle = %d, c_is_hermitian = %d; a_is_b = %d",
               lowering->triangle, lowering->is_hermitian, lowering->a_is_b);
    gen_recipe(g, "rounds: terms");
    gen_number(g, "c_triangle", -1, 1);
    gen_number(g, "c_is_hermitian", 0, 1);
    gen_number(g, "beta_is_0", 0, 1);
    if (gen_may_share_copy(&g->plan))
        gen_number(g, "a_is_b", 0, 1);
}

bool gen_may_share_copy(const struct plan *plan)
{
    const struct view *left = &plan->sides[LEFT].view, *right = &plan->sides[RIGHT].view;
    return plan->variant.kind == KIND_GENERAL && left->kind == VIEW_PADDED &&
           right->kind == VIEW_PADDED && left->along_k == right->along_k;
}

const char *gen_general_element(struct gemm *g, const struct side *side, const char *x,
                                const char *k)
{
    const char *type = gen_sum_type(g, 1), *index = g->out->index_type;
    bool is_complex = gp_dtype_is_complex(g->plan.variant.dtype);
    char c = side->letter;
    if (gp_helper(g->out, type, "element",
                  "__global const %s *matrix, %s x, %s k,\n"
                  "    %s x_step, %s k_step, int triangle, int form",
                  type, index, index, index, index)) {
        gp_line(g->out, "const bool is_stored = (k - x) * triangle <= 0;");
        gp_line(g->out, "const bool is_one = x == k && form & %d;", GP_FORM_UNIT);
        gp_line(g->out, "%s value = %s;", type,
                is_complex ? text(g, "(%s)(is_one, 0)", type) : "is_one");
        gp_line(
            g->out,
            "if (!is_one && (is_stored || form & %d))\n"
            "    value = matrix[is_stored ? x * x_step + k * k_step : k * x_step + x * k_step];",
            GP_FORM_MIRRORED);
        if (is_complex) {
            gp_line(g->out,
                    "if (form & %d)\n    value.y = x == k ? 0 : is_stored ? value.y : -value.y;",
                    GP_FORM_HERMITIAN);
            gp_line(g->out, "if (form & %d)\n    value.y = -value.y;", GP_FORM_CONJUGATE);
        }
        gp_line(g->out, "return value;");
        gp_close(g->out);
    }
    const char *value =
        text(g, "element(%c, $(%s), $(%s), %c_x_step, %c_k_step, %c_triangle, %c_form)", c, x, k, c,
             c, c, c);
    bool is_solved = g->plan.variant.kind == KIND_SOLVE && side->operand == GP_B;
    return is_solved ? gen_solve_scaled(g, false, value) : value;
}

const char *gen_general_runs_along_k(struct gemm *g, const struct side *side, const char *x,
                                     const char *k)
{
    char c = side->letter;
    return text(g, "((%c_x_step == 1) + (%c_x_step == 0 - 1) == ((%s - %s) * %c_triangle > 0))", c,
                c, k, x, c);
}

/* Like its triangle, if the other half of the factor is zero; else 0. */
static const char *zeros_of(struct gemm *g, int axis)
{
    char c = g->plan.sides[axis].letter;
    return text(g, "(%c_form %% 2 ? 0 : %c_triangle)", c, c);
}

/* The long tiles of a triangular factor go first, so that the short ones fill the last wave. */
const char *gen_general_band(struct gemm *g)
{
    return text(g, "%s ? row_tiles : band", zeros_of(g, RIGHT));
}

void gen_general_order(struct gemm *g)
{
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const char *name = gen_axis_names[axis];
        gp_define(g->out, text(g, "%s_tile", name),
                  text(g, "$(%s > 0 ? %s_tiles - 1 - %s_turn : %s_turn)", zeros_of(g, axis), name,
                       name, name),
                  0, gen_most_index(g), false);
    }
}

void gen_general_depth(struct gemm *g)
{
    const struct side *sides = g->plan.sides;
    int tile_k = g->plan.config.tile_k, rows = sides[RIGHT].operand == GP_A;
    const char *begin = "part_begin", *end = "part_end", *first[2], *last[2];
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        first[axis] = gen_first(g, axis);
        last[axis] = text(g, "(%s + %d)", first[axis], sides[axis].tile - 1);
        begin =
            text(g, "max(%s, %s < 0 ? %s / %d : 0)", begin, zeros_of(g, axis), first[axis], tile_k);
        end = text(g, "min(%s, %s > 0 ? (%s / %d + 1) * %d : k)", end, zeros_of(g, axis),
                   last[axis], tile_k, tile_k);
    }
    gp_line(g->out,
            "/* Steps where a factor is zero are left out, and all of a tile outside C. */");
    gp_let(g->out, "step_first", "%s", begin);
    gp_let(g->out, "k_last", "%s", end);
    gp_let(
        g->out, "has_work",
        "step_first * %d < k_last && (c_triangle > 0 ? %s <= %s : c_triangle < 0 ? %s <= %s : 1)",
        tile_k, first[!rows], last[rows], first[rows], last[!rows]);
    gp_define(g->out, "step_begin", "$(has_work ? step_first : 0)", 0, gen_most_index(g), false);
    gp_define(g->out, "k_end", "$(has_work ? k_last : 0)", 0, gen_most_index(g), false);
}

const char *gen_triangle_holds(struct gemm *g, const struct spot *spot)
{
    int rows = g->plan.sides[RIGHT].operand == GP_A;
    if (g->plan.variant.kind != KIND_GENERAL)
        return "1";
    const char *gap = text(g, "(%s - (%s))", spot->position[!rows], spot->position[rows]);
    if (spot->width == 1)
        return text(g, "%s * c_triangle <= 0", gap);
    /* A real diagonal is stored by single elements. */
    return text(g, "max(%s * c_triangle, (%s %c %d) * c_triangle) + c_is_hermitian <= 0", gap, gap,
                g->plan.inner == rows ? '-' : '+', spot->width - 1);
}

const char *gen_real_diagonal(struct gemm *g, const struct spot *spot, const char *value)
{
    const char *type = gen_sum_type(g, 1);
    if (g->plan.variant.kind != KIND_GENERAL || !gp_dtype_is_complex(g->plan.variant.dtype) ||
        spot->width > 1)
        return value;
    if (gp_helper(g->out, type, "real_if", "bool is_real, %s z", type)) {
        gp_line(g->out, "return (%s)(z.x, is_real ? 0 : z.y);", type);
        gp_close(g->out);
    }
    return text(g, "real_if($(c_is_hermitian && %s == %s), %s)", spot->position[LEFT],
                spot->position[RIGHT], value);
}
