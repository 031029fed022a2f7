/*
 * A convolution's narrow groups, several to one product, whose windows then have whole lines and
 * whose tiles fill a matrix instruction. The weights are viewed as a matrix with a block for each
 * group, and zeros elsewhere.
 */
#include "gen/routine/routine.h"

#include "gen/update/update.h"

int gen_merged_groups(const struct gp_problem *problem, const struct gp_config *config)
{
    bool can = problem->conv_layout == GP_NHWC && gen_schedules[config->family]->has_ring &&
               config->product == GP_WGMMA && !config->whole;
    return can ? gen_width(problem->conv.groups, config->merge) : 1;
}

/* Of one of the caller's groups. */
static int channels_of(struct gemm *g, enum gp_operand operand)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    return (operand == GP_A ? geometry->ic : geometry->oc) / geometry->groups / geometry->merged;
}

static const char *index_of(struct gemm *g, const struct side *side, const struct view *view,
                            const char *x, const char *k)
{
    int channels = channels_of(g, GP_A);
    (void)side, (void)view;
    return text(g, "(%s) * ldb + (%s) / %d * %d + (%s) %% %d", x, k,
                channels * g->plan.variant.geometry.merged, channels, k, channels);
}

static const char *mask_of(struct gemm *g, const char *x, const char *k)
{
    return text(g, "(%s) / %d == (%s) / %d %% %d", x, channels_of(g, GP_C), k, channels_of(g, GP_A),
                g->plan.variant.geometry.merged);
}

static const char *element(struct gemm *g, enum gp_operand operand, const char *x, const char *k)
{
    struct side side = *gen_side_of(&g->plan, operand);
    side.view = side.source;
    gen_view_open(g, &side, &side.view, false);
    return text(g, "($(%s < %s && %s) ? %s : 0)", x, side.extent,
                gen_view_mask(g, &side.view, x, k), gen_view_value(g, &side, x, k, 1));
}

/* The result number `result` of this work-item, from its own group alone. */
static void sum_own_group(struct gemm *g)
{
    const struct side *sides = g->plan.sides;
    int channels = channels_of(g, GP_A), merged = g->plan.variant.geometry.merged;
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const char *index = text(g, "result %c %d", "/%"[axis], sides[RIGHT].axis.count);
        gp_let(g->out, sides[axis].operand == GP_A ? "position" : "filter", "%s + %s_base + %s",
               gen_origin(g, axis), gen_axis_names[axis],
               gen_axis_offset(g, &sides[axis].axis, index));
    }
    gp_line(g->out, "float sum = 0;");
    gp_for_kept(g->out, "own", "0", text(g, "(filter < n) * k / %d", merged), "1");
    gp_let(g->out, "depth", "(own / %d * %d + filter / %d) * %d + own %% %d", channels, merged,
           channels_of(g, GP_C), channels, channels);
    const char *input = element(g, GP_A, "position", "depth");
    gp_line(g->out, "sum += %s *\n    %s;", input, element(g, GP_B, "filter", "depth"));
    gp_close(g->out);
}

static void mend(struct gemm *g)
{
    int rows = g->plan.sides[LEFT].axis.count, columns = g->plan.sides[RIGHT].axis.count;
    gp_line(g->out, "/* A zero makes NaN of another group's infinity. If so, sum without them. */");
    gp_line(g->out, "int has_nan = 0;");
    gen_for_acc(g, 1);
    gp_line(g->out, "has_nan |= acc[$(i)][$(j)] != acc[$(i)][$(j)];");
    gen_close(g, 2);
    gp_open(g->out, "if (has_nan)");
    gp_for_kept(g->out, "result", "0", text(g, "%d", rows * columns), "1");
    sum_own_group(g);
    gen_for_acc(g, 1);
    gp_line(g->out, "acc[$(i)][$(j)] = $(result == i * %d + j) ? sum : acc[$(i)][$(j)];", columns);
    gen_close(g, 4);
}

void gen_plan_merge(struct plan *plan)
{
    static const struct view_kind blocks = {index_of, .mask = mask_of};
    static const struct result mended = {.combine = gen_combine, .mend = mend};
    struct gp_problem *gemm = &plan->lowering.gemm;
    struct side *b = gen_side_of(plan, GP_B);
    int merged = plan->variant.geometry.merged;
    gemm->conv.groups /= merged;
    gemm->batch /= merged;
    gemm->n *= merged;
    gemm->k *= merged;
    b->source.kind = &blocks;
    if (!gen_is_packed(b))
        b->view = b->source;
    plan->result = &mended;
}

void gen_merge_declare(struct gemm *g)
{
    static const char *const grown[] = {"n", "k", "stride_a", "stride_b", "stride_c"};
    int merged = g->plan.variant.geometry.merged;
    if (merged == 1)
        return;
    gen_header_line(g, "start from the sizes of one group; a \"let\" replaces them");
    gen_formula(g, "batch", -1, "batch / %d", merged);
    for (size_t i = 0; i < GP_COUNT(grown); i++)
        gen_formula(g, grown[i], -1, "%s * %d", grown[i], merged);
}
