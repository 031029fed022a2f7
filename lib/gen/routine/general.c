/*
 * The general kernel. Its arguments say how each factor lies, which half of it is stored and what
 * the other half is, and which half of C counts. The packing kernel turns the factors into plain
 * matrices, so one build serves every routine, side, triangle and transposition.
 */
#include "gen/routine/routine.h"

#include <inttypes.h>

void gen_describe_factors(struct variant *variant)
{
    variant->along[GP_A] = 'm';
    variant->align[GP_A] = variant->align[GP_B] = 1;
    variant->along[GP_B] = variant->along[GP_C] = 'n';
    variant->reads_c = true;
}

/* With the key `general`, one build serves every alignment of C too. */
static void describe(const struct gp_problem *call, const struct gp_problem *gemm,
                     const struct gp_config *config, struct variant *variant)
{
    (void)gemm;
    if (config->general || gp_problem_can_mirror(call) || variant->along[GP_C] != 'n')
        variant->align[GP_C] = 1;
    gen_describe_factors(variant);
}

/* Each factor is copied the way that the schedule reads best, unless the config says otherwise. */
void gen_plan_factors(struct plan *plan)
{
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        struct side *side = &plan->sides[axis];
        side->source = (struct view){&gen_described, false, 1};
        gen_plan_pack(side, gen_is_packed(side) ? side->view.along_k
                                                : plan->schedule->prefers_along_k[axis]);
    }
    plan->config.staged = false;
}

static void declare_factor(struct gemm *g, enum gp_operand operand)
{
    const struct gp_factor *factor = &g->plan.lowering.factors[operand];
    int64_t most = gen_most_index(g);
    char c = "ab"[operand];
    gen_header_line(g,
                    "%c_buffer is the job's %c, with %c_x_step = %" PRId64 ", %c_k_step = %" PRId64
                    ", %c_triangle = %d, %c_form = %u",
                    c, gp_operand_letter(g->plan.call->op, factor->source) - 'a' + 'A', c,
                    factor->x_step, c, factor->k_step, c, factor->triangle, c, factor->form);
    gen_number(g, text(g, "%c_x_step", c), -most, most);
    gen_number(g, text(g, "%c_k_step", c), -most, most);
    gen_number(g, text(g, "%c_triangle", c), -1, 1);
    gen_number(g, text(g, "%c_form", c), 0, 15);
}

void gen_declare_factors(struct gemm *g)
{
    declare_factor(g, GP_A);
    declare_factor(g, GP_B);
}

static void declare(struct gemm *g)
{
    const struct gp_lowering *lowering = &g->plan.lowering;
    gen_declare_factors(g);
    gen_header_line(
        g, "c_buffer is its result, with c_triangle = %d, c_is_hermitian = %d; a_is_b = %d",
        lowering->triangle, lowering->is_hermitian, lowering->a_is_b);
    gen_header_line(g, "rounds: terms");
    gen_number(g, "c_triangle", -1, 1);
    gen_number(g, "c_is_hermitian", 0, 1);
    gen_number(g, "beta_is_0", 0, 1);
    if (gen_borrows_copy(&g->plan, gen_side_of(&g->plan, GP_A)))
        gen_number(g, "a_is_b", 0, 1);
}

/* Like its triangle, if the other half of the factor is zero; else 0. */
static const char *zeros_of(struct gemm *g, int axis)
{
    char c = g->plan.sides[axis].letter;
    return text(g, "(%c_form %% 2 ? 0 : %c_triangle)", c, c);
}

/* The long tiles of a triangular factor go first, so that the short ones fill the last wave. */
static const char *swizzle_group(struct gemm *g)
{
    return text(g, "%s ? row_tiles : band", zeros_of(g, RIGHT));
}

static void order_tiles(struct gemm *g)
{
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const char *name = gen_axis_names[axis];
        gp_define(g->out, text(g, "%s_tile", name),
                  text(g, "$(%s > 0 ? %s_tiles - 1 - %s_rank : %s_rank)", zeros_of(g, axis), name,
                       name, name),
                  0, gen_most_index(g), false);
    }
}

static void narrow_steps(struct gemm *g)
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

static const char *triangle_holds(struct gemm *g, const struct spot *spot)
{
    int rows = g->plan.sides[RIGHT].operand == GP_A;

    const char *gap = text(g, "(%s - (%s))", spot->position[!rows], spot->position[rows]);
    if (spot->width == 1)
        return text(g, "%s * c_triangle <= 0", gap);
    /* A real diagonal is stored by single elements. */
    return text(g, "max(%s * c_triangle, (%s %c %d) * c_triangle) + c_is_hermitian <= 0", gap, gap,
                g->plan.inner == rows ? '-' : '+', spot->width - 1);
}

static const char *real_diagonal(struct gemm *g, const struct spot *spot, const char *value)
{
    const char *type = gen_acc_type(g, 1);
    if (!gp_dtype_is_complex(g->plan.variant.dtype) || spot->width > 1)
        return value;
    if (gp_helper(g->out, type, "real_if", "bool is_real, %s z", type)) {
        gp_line(g->out, "return (%s)(z.x, is_real ? 0 : z.y);", type);
        gp_close(g->out);
    }
    return text(g, "real_if($(c_is_hermitian && %s == %s), %s)", spot->position[LEFT],
                spot->position[RIGHT], value);
}

static const char *combine(struct gemm *g, const struct spot *spot, const char *acc,
                           const char *old)
{
    old = text(g, "(beta_is_0 ? (%s)(0) : %s)", gen_acc_type(g, spot->width), old);
    acc = gen_combine(g, spot, acc, NULL);
    old = gen_scaled(g, "beta", spot->width, real_diagonal(g, spot, old));
    return real_diagonal(g, spot, text(g, "%s +\n    %s", acc, old));
}

static void plan_views(struct plan *plan)
{
    static const struct result triangle = {.holds = triangle_holds, .combine = combine};
    plan->result = &triangle;
    gen_plan_factors(plan);
    /* A CPU gains nothing by it, and takes longer to compile it. */
    plan->config.preload &= !plan->schedule->has_cpu_vectors;
}

const struct routine gen_general = {.describe = describe,
                                    .plan_views = plan_views,
                                    .state_needs = gen_matrix_needs,
                                    .declare = declare,
                                    .swizzle_group = swizzle_group,
                                    .order_tiles = order_tiles,
                                    .narrow_steps = narrow_steps,
                                    .is_lowered = true,
                                    .is_general = true,
                                    .has_increments = true};
