#include "problem/lower.h"
#include "problem/format.h"

#include "base/number.h"

bool gp_problem_can_mirror(const struct gp_problem *problem)
{
    return problem->op == GP_SYMV || problem->op == GP_HEMV;
}

bool gp_problem_needs_general(const struct gp_problem *problem)
{
    return gp_op_is(problem->op, GP_OP_HALVED) && !gp_problem_can_mirror(problem);
}

bool gp_problem_allows_general(const struct gp_problem *problem)
{
    enum gp_dtype dtype = problem->dtype;
    return problem->op != GP_CONV && !problem->epilogue && !gp_problem_is_quantised(problem) &&
           (dtype == GP_F32 || dtype == GP_F64 || gp_dtype_is_complex(dtype) ||
            (dtype == GP_F16 && problem->op != GP_GEMM));
}

bool gp_conv_is_pointwise(const struct gp_conv_shape *shape)
{
    for (const struct gp_conv_axis *axis = shape->axes; axis < shape->axes + 3; axis++)
        if (axis->taps > 1 || axis->pad != 0 || axis->in != axis->out ||
            (axis->stride > 1 && axis->out > 1))
            return false;
    return true;
}

bool gp_conv_is_depthwise(const struct gp_problem *problem)
{
    return problem->op == GP_CONV && problem->conv.groups > 1 &&
           problem->conv.groups == problem->conv.ic;
}

bool gp_problem_allows_winograd(const struct gp_problem *problem)
{
    const struct gp_conv_axis *depth = problem->conv.axes;
    if (!problem->allow_winograd || problem->dtype != GP_F32 || problem->conv.groups != 1)
        return false;
    for (const struct gp_conv_axis *axis = depth + 1; axis < depth + 3; axis++)
        if (axis->taps != 3 || axis->stride != 1 || axis->gap != 0)
            return false;
    return depth->in * depth->out * depth->taps == 1 && depth->pad == 0;
}

bool gp_problem_allows_half(const struct gp_problem *problem)
{
    return problem->allow_half && problem->dtype == GP_F16 && !problem->coding[GP_B].format &&
           (problem->op == GP_GEMM || problem->op == GP_CONV);
}

bool gp_problem_has_windows(const struct gp_problem *problem)
{
    return problem->op == GP_CONV &&
           (!gp_conv_is_pointwise(&problem->conv) || gp_conv_is_depthwise(problem) ||
            (problem->conv_layout == GP_NCHW && problem->conv.mb != 1));
}

/* The groups are the items of the batch. In nchw, `ld` is from one channel to the next. */
static void lower_convolution(struct gp_problem *gemm)
{
    const struct gp_conv_shape *shape = &gemm->conv;
    struct gp_conv_volumes volumes = gp_conv_volumes(shape);
    struct gp_layout *at = gemm->layout;
    bool is_last = gemm->conv_layout == GP_NHWC;
    gp_conv_settle(gemm);
    at[GP_A].ld = is_last ? shape->ic : volumes.in;
    at[GP_A].stride = shape->ic / shape->groups * (is_last ? 1 : volumes.in);
    at[GP_B].ld = gemm->k;
    at[GP_B].stride = gemm->n * gemm->k;
    at[GP_C].ld = is_last ? shape->oc : volumes.out;
    at[GP_C].stride = gemm->n * (is_last ? 1 : volumes.out);
}

/* x and y become matrices of one column, in row-major order. */
static void lower_vectors(struct gp_problem *gemm)
{
    for (enum gp_operand operand = GP_B; operand <= GP_C; operand++) {
        struct gp_layout *layout = &gemm->layout[operand];
        if (gemm->is_reversed[operand]) {
            layout->offset += gp_max((operand == GP_B ? gemm->k : gemm->m) - 1, 0) * layout->ld;
            layout->ld = -layout->ld;
        }
    }
    bool along_k = (gemm->order == GP_ROW_MAJOR) == (gemm->trans_a == GP_NO_TRANS);
    gemm->order = GP_ROW_MAJOR;
    gemm->trans_a = along_k ? GP_NO_TRANS : GP_TRANS;
}

static struct gp_factor transposed(struct gp_factor factor)
{
    return (struct gp_factor){factor.source, factor.k_step, factor.x_step, -factor.triangle,
                              factor.form};
}

/* op(operand), with its rows as x. */
static struct gp_factor matrix(const struct gp_problem *problem, enum gp_operand operand,
                               enum gp_transpose trans, int triangle, unsigned form)
{
    int64_t ld = problem->layout[operand].ld;
    bool by_rows = problem->order == GP_ROW_MAJOR;
    struct gp_factor factor = {operand, by_rows ? ld : 1, by_rows ? 1 : ld, triangle,
                               form | (trans == GP_CONJ_TRANS ? GP_FORM_CONJUGATE : 0)};
    return trans == GP_NO_TRANS ? factor : transposed(factor);
}

static void lower_rank_update(const struct gp_problem *p, int term, struct gp_lowering *lowering)
{
    enum gp_operand other = gp_op_is(p->op, GP_OP_TWOFOLD) ? GP_B : GP_A;
    lowering->factors[0] = matrix(p, term ? other : GP_A, p->trans_a, 0, 0);
    lowering->factors[1] = matrix(p, term ? GP_A : other, p->trans_a, 0, 0);
    lowering->triangle = p->uplo == GP_LOWER ? 1 : -1;
    lowering->is_hermitian = gp_op_is(p->op, GP_OP_HERMITIAN);
    lowering->a_is_b = p->op == GP_SYRK;
    if (lowering->is_hermitian)
        lowering->factors[1].form ^= GP_FORM_CONJUGATE;
    if (term) {
        lowering->gemm.alpha[1] *= lowering->is_hermitian ? -1 : 1;
        lowering->gemm.beta[0] = 1;
        lowering->gemm.beta[1] = 0;
    }
}

static void find_factors(const struct gp_problem *p, int term, struct gp_lowering *lowering)
{
    struct gp_factor *factors = lowering->factors;
    bool is_in_place = gp_op_is(p->op, GP_OP_IN_PLACE);
    int triangle = !gp_op_is(p->op, GP_OP_HALVED) ? 0 : p->uplo == GP_LOWER ? 1 : -1;
    unsigned form = is_in_place                        ? (p->diag == GP_UNIT) * GP_FORM_UNIT
                    : gp_op_is(p->op, GP_OP_HERMITIAN) ? GP_FORM_MIRRORED | GP_FORM_HERMITIAN
                                                       : (triangle != 0) * GP_FORM_MIRRORED;
    struct gp_factor a = matrix(p, GP_A, p->trans_a, triangle, form);
    struct gp_factor b = matrix(p, is_in_place ? GP_C : GP_B, p->trans_b, 0, 0);
    factors[0] = p->side == GP_LEFT ? a : b;
    factors[1] = transposed(p->side == GP_LEFT ? b : a);
    if (gp_op_is(p->op, GP_OP_RANK))
        lower_rank_update(p, term, lowering);
    else if (gp_op_is(p->op, GP_OP_VECTOR))
        factors[1] = (struct gp_factor){GP_B, 0, lowering->gemm.layout[GP_B].ld, 0, 0};
}

/* The transposed product has the same factors, in the other order. */
static void transpose_product(struct gp_lowering *lowering)
{
    struct gp_factor first = lowering->factors[0];
    int64_t m = lowering->gemm.m;
    lowering->factors[0] = lowering->factors[1];
    lowering->factors[1] = first;
    lowering->gemm.m = lowering->gemm.n;
    lowering->gemm.n = m;
    lowering->triangle = -lowering->triangle;
}

/* Read from its far end, an upper triangle is a lower one. */
static void reverse_solve(struct gp_lowering *lowering)
{
    struct gp_factor *a = &lowering->factors[0], *b = &lowering->factors[1];
    int64_t last = gp_max(lowering->gemm.k - 1, 0);
    lowering->gemm.layout[GP_A].offset += last * (a->x_step + a->k_step);
    lowering->gemm.layout[GP_B].offset += last * b->k_step;
    *a = (struct gp_factor){a->source, -a->x_step, -a->k_step, 1, a->form};
    b->k_step = -b->k_step;
}

static void generalise(const struct gp_problem *problem, struct gp_lowering *lowering)
{
    struct gp_problem *gemm = &lowering->gemm;
    if (problem->op == GP_TRSM ? problem->side == GP_RIGHT : gemm->order == GP_COL_MAJOR)
        transpose_product(lowering);
    const struct gp_layout first = gemm->layout[lowering->factors[0].source];
    gemm->layout[GP_B] = gemm->layout[lowering->factors[1].source];
    gemm->layout[GP_A] = first;
    gemm->order = GP_ROW_MAJOR;
    gemm->trans_a = gemm->trans_b = GP_NO_TRANS;
    lowering->alpha_is_last = problem->op == GP_TRSM && problem->trans_a != GP_NO_TRANS &&
                              (problem->side == GP_RIGHT) == (problem->order == GP_COL_MAJOR);
    if (problem->op == GP_TRSM && lowering->factors[0].triangle < 0)
        reverse_solve(lowering);
}

void gp_problem_lower(const struct gp_problem *problem, bool is_general, int term,
                      struct gp_lowering *lowering)
{
    *lowering = (struct gp_lowering){problem, *problem, .factors = {{GP_A}, {GP_B}}};
    lowering->gemm.op = GP_GEMM;
    if (problem->op == GP_CONV)
        lower_convolution(&lowering->gemm);
    else if (gp_op_is(problem->op, GP_OP_VECTOR))
        lower_vectors(&lowering->gemm);
    /* An empty sum adds nothing, even if alpha is infinite. In qasymm8, alpha scales the bias. */
    if (problem->k == 0 && problem->dtype != GP_QASYMM8)
        lowering->gemm.alpha[0] = lowering->gemm.alpha[1] = 0;
    if (is_general) {
        find_factors(problem, term, lowering);
        generalise(problem, lowering);
    }
}
