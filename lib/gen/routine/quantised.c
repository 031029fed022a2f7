/*
 * A gemm with a format or scales. Scales of groups belong to B's view; those of whole channels and
 * tensors multiply the sums, in the update.
 */
#include "gen/view/quantised.h"
#include "gen/routine/routine.h"

enum { FEW_ROWS = 64 };

static void describe(const struct gp_problem *call, const struct gp_problem *gemm,
                     const struct gp_config *config, struct variant *variant)
{
    (void)call, (void)config;
    for (enum gp_operand operand = GP_A; operand <= GP_B; operand++) {
        const struct gp_coding *coding = &gemm->coding[operand];
        variant->codings[operand].format = coding->format;
        variant->codings[operand].scaling = (int)coding->scaling;
        variant->codings[operand].has_zeros = coding->has_zeros;
    }
}

static void adjust(struct plan *plan)
{
    plan->config.inlined = true;
    /* A vector of the activations' width would be only a few bytes of B. */
    if (gen_coding(plan)->format && plan->config.family == GP_VECTOR && !plan->config.vector)
        plan->widest = GP_LEAST_GROUP;
    if (plan->schedule->unpacks)
        plan->config.swap = plan->problem->order == GP_ROW_MAJOR;
}

static const char *scales_at(struct gemm *g, int axis, const struct spot *spot)
{
    const struct side *side = &g->plan.sides[axis];
    int width = axis == g->plan.inner ? spot->width : 1;
    char c = side->letter;
    const char *list = "";
    if (g->plan.problem->coding[side->operand].scaling == GP_PER_TENSOR)
        return text(g, "%c_scales[offset_scales_%c]", c, c);
    /* A local block is updated whole, also where it lies past the edge. */
    for (int lane = 0; lane < width; lane++)
        list = text(
            g, "%s%s%c_scales[offset_scales_%c + $(item * %c_channels + min(%s + %d, %s - 1))]",
            list, lane ? ",\n    " : "", c, c, c, spot->position[axis], lane, side->extent);
    return width == 1 ? list : text(g, "(%s)(%s)", gen_acc_type(g, width), list);
}

static const char *combine(struct gemm *g, const struct spot *spot, const char *acc,
                           const char *old)
{
    for (int axis = LEFT; axis <= RIGHT; axis++)
        if (g->plan.problem->coding[g->plan.sides[axis].operand].scaling < 0)
            acc = text(g, "(%s *\n    %s)", acc, scales_at(g, axis, spot));
    return gen_combine(g, spot, acc, old);
}

/*
 * A ring of tiles holds plain numbers. Where those may be B's own, B is copied as it is. Else it is
 * unpacked on its way through registers, or for a tile of many rows beforehand, to scratch. Every
 * other schedule unpacks B as it reads it.
 */
static void plan_views(struct plan *plan)
{
    static const struct result scaled = {.combine = combine};
    const struct gp_coding *coding = gen_coding(plan);
    struct side *b = gen_side_of(plan, GP_B);
    bool is_packed = gen_is_packed(b), has_ring = plan->schedule->has_ring;
    bool is_plain = !gp_formats[coding->format].bits && coding->scaling <= 0;
    plan->result = &scaled;
    if (!coding->format || gp_dtype_is_fp8(plan->variant.dtype) ||
        (is_plain && has_ring && !plan->instruction && !is_packed)) {
        b->format = gen_format(gp_operand_dtype(plan->problem, GP_B));
        return;
    }
    b->source.kind = &gen_quantised;
    if (gp_formats[coding->format].block > 1)
        b->source.align = GP_LEAST_GROUP;
    if (!is_packed)
        b->view = b->source;
    if (!is_packed && has_ring &&
        (plan->config.copy != GP_COPY_REGISTERS || gen_side_of(plan, GP_A)->tile > FEW_ROWS))
        gen_plan_pack(b, b->source.along_k);
    if (plan->config.family == GP_VECTOR)
        b->format.bits = (int)gp_problem_stored(plan->problem, GP_B, 256) *
                         gp_dtype_bytes(gp_operand_dtype(plan->problem, GP_B)) * 8 / 256;
}

static void state_needs(struct gemm *g, enum gp_operand operand)
{
    const struct gp_format_traits *format = &gp_formats[gen_coding(&g->plan)->format];
    int align = g->plan.variant.align[GP_B];
    if (operand != GP_B || format->block == 1)
        gen_matrix_needs(g, operand);
    else if (align > 1)
        gen_header_line(
            g,
            "needs: k / %d * %d %% %d + offset_b %% %d + (n > 1) * ldb %% %d + (batch > "
            "1) * stride_b %% %d == 0",
            format->block, format->elements, align, align, align, align);
}

static void declare(struct gemm *g)
{
    const struct gp_problem *problem = g->plan.problem;
    for (enum gp_extra extra = 0; extra < GP_EXTRAS; extra++) {
        if (!gp_problem_has_extra(problem, extra))
            continue;
        gen_argument(g,
                     text(g, "__global const %s *restrict",
                          gen_raw_type(g, gp_extra_dtype(problem, extra), 1)),
                     gp_extra_names[extra].buffer);
        gen_argument(g, "long", gp_extra_names[extra].offset);
    }
    if (gen_coding(&g->plan)->scaling > 0)
        gen_formula(g, "line_groups", 0, "k / %d", (int)gen_coding(&g->plan)->scaling);
    FOR_SIDES (side, &g->plan)
        if (problem->coding[side->operand].scaling == GP_PER_CHANNEL)
            gen_formula(g, text(g, "%c_channels", side->letter), 0, "stride_%c && k ? %s : 0",
                        side->letter, side->extent);
}

const struct routine gen_scaled_gemm = {describe, adjust, plan_views, .state_needs = state_needs,
                                        .declare = declare};
