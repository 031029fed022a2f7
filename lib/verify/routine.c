/*
 * Trials of the BLAS routines beside gemm, from their definitions. A symmetric or triangular
 * matrix is never pooled, since its rows and columns are tied to each other; the other factor is.
 */
#include "verify/parts.h"

#include <complex.h>
#include <stdlib.h>

/* Whether the stored triangle is the lower one of op(A). */
static bool is_lower(const struct gp_problem *problem)
{
    return (problem->uplo == GP_LOWER) == (problem->trans_a == GP_NO_TRANS);
}

static void keep_triangle(struct tensor *tensor, bool keeps_lower, enum diagonal diagonal)
{
    tensor->outside.weight[ROW] = keeps_lower ? -1 : 1;
    tensor->outside.weight[COLUMN] = keeps_lower ? 1 : -1;
    tensor->diagonal = diagonal;
}

static void shape_rank_update(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    bool is_twofold = gp_op_is(problem->op, GP_OP_TWOFOLD);
    trial_shape_matrix(trial, GP_B, problem->m, problem->k);
    keep_triangle(&trial->tensor[GP_C], problem->uplo == GP_LOWER,
                  gp_op_is(problem->op, GP_OP_HERMITIAN) ? DIAGONAL_REAL : DIAGONAL_PLAIN);
    trial->factor[LEFT_FACTOR] = trial->factor[RIGHT_FACTOR] =
        (struct factor){1u << GP_A | (unsigned)is_twofold << GP_B, ROW};
    trial->terms.products = 1 + is_twofold;
}

/* The operand that a square A multiplies. */
static enum gp_operand general_operand(const struct gp_problem *problem)
{
    return gp_op_is(problem->op, GP_OP_IN_PLACE) ? GP_C : GP_B;
}

static void shape_square(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    bool is_left = problem->side == GP_LEFT;
    trial_shape_matrix(trial, GP_A, problem->k, problem->k);
    trial_shape_matrix(trial, GP_B, problem->m, problem->n);
    keep_triangle(&trial->tensor[GP_A], is_lower(problem),
                  problem->diag == GP_UNIT        ? DIAGONAL_ABSENT
                  : trial_is_near_identity(trial) ? DIAGONAL_DOMINANT
                                                  : DIAGONAL_PLAIN);
    trial->factor[is_left ? LEFT_FACTOR : RIGHT_FACTOR].operands = 0;
    trial->factor[is_left ? RIGHT_FACTOR : LEFT_FACTOR].operands = 1u << general_operand(problem);
}

static void shape(struct trial *trial)
{
    if (gp_op_is(trial->problem.op, GP_OP_RANK))
        shape_rank_update(trial);
    else if (gp_op_is(trial->problem.op, GP_OP_HALVED))
        shape_square(trial);
}

/* Element (row, column) of op(A), where A is symmetric, Hermitian or triangular. */
static double _Complex square(const struct reference *reference, int64_t item, int64_t row,
                              int64_t column)
{
    const struct gp_problem *problem = reference->problem;
    bool is_hermitian = gp_op_is(problem->op, GP_OP_HERMITIAN);
    bool is_stored = row == column || (row > column) == is_lower(problem);
    if (row == column && problem->diag == GP_UNIT)
        return 1;
    if (!is_stored && gp_op_is(problem->op, GP_OP_IN_PLACE))
        return 0;
    const int64_t at[AXES] = {item, is_stored ? row : column, is_stored ? column : row};
    double _Complex value = reference_element(reference, GP_A, at);
    if (is_hermitian && row == column)
        return creal(value);
    return problem->trans_a == GP_CONJ_TRANS || (is_hermitian && !is_stored) ? conj(value) : value;
}

static double _Complex factor(const struct reference *reference, const struct line *line,
                              int64_t step)
{
    const struct gp_problem *problem = reference->problem;
    bool is_row = line->side == LEFT_FACTOR;
    if (gp_op_is(problem->op, GP_OP_RANK)) {
        bool is_b = gp_op_is(problem->op, GP_OP_TWOFOLD) && is_row == line->product;
        bool conjugates = (problem->trans_a == GP_CONJ_TRANS) !=
                          (!is_row && gp_op_is(problem->op, GP_OP_HERMITIAN));
        double _Complex value = reference_element(reference, is_b ? GP_B : GP_A,
                                                  (int64_t[AXES]){line->item, line->index, step});
        return conjugates ? conj(value) : value;
    }
    const int64_t at[AXES] = {line->item, is_row ? line->index : step, is_row ? step : line->index};
    if (is_row == (problem->side == GP_LEFT))
        return square(reference, line->item, at[ROW], at[COLUMN]);
    return reference_element(reference, general_operand(problem), at);
}

static void gather(const struct reference *reference, const struct line *line,
                   const struct steps *steps, double *const parts[2])
{
    for (int64_t i = 0; i < steps->count; i++) {
        double _Complex value = factor(reference, line, steps->first + i * steps->stride);
        parts[0][i] = creal(value);
        if (reference->words == 2)
            parts[1][i] = cimag(value);
    }
}

static void put(const struct reference *reference, double *at, int64_t pitch, double _Complex value)
{
    at[0] = creal(value);
    if (reference->words == 2)
        at[pitch] = cimag(value);
}

/*
 * Substitution. A solve is linear, so each segment of a base line is a right-hand side of its own,
 * with zeros at the other steps. `lines` has room for a line of A, and then for every solution.
 */
static void solve_item(const struct reference *reference, int64_t item, double *lines)
{
    const struct gp_problem *problem = reference->problem;
    const struct terms *terms = &reference->trial->terms;
    bool is_left = problem->side == GP_LEFT, is_backward = is_lower(problem) != is_left;
    enum side a_side = is_left ? LEFT_FACTOR : RIGHT_FACTOR, b_side = FACTORS - 1 - a_side;
    int64_t k = problem->k, size = k * reference->words;
    int64_t solutions = (is_left ? terms->columns : terms->rows) * terms->segments;
    int64_t b_item = reference->trial->lookup.pool[b_side].class_bits ? 0 : item;
    for (int64_t known = 0; known < k; known++) {
        int64_t i = is_backward ? k - 1 - known : known, first = is_backward ? i + 1 : 0;
        gather(reference, &(struct line){a_side, .item = item, .index = i},
               &(struct steps){0, first, 1, known}, (double *const[]){lines, lines + size - k});
        double _Complex pivot = square(reference, item, i, i);
        for (int64_t s = 0; s < solutions; s++) {
            int64_t segment = s % terms->segments, j = s / terms->segments;
            double *x = lines + (s + 1) * size;
            double _Complex b =
                i % terms->segments == segment
                    ? factor(reference, &(struct line){b_side, .item = b_item, .index = j}, i)
                    : 0;
            double _Complex value = (double _Complex)(
                (b - reference_dot(reference, lines, x + first, k, known)) / pivot);
            struct line row = {LEFT_FACTOR, .item = item, .index = is_left ? i : j};
            put(reference, x + i, k, value);
            put(reference, reference_entry(reference, &row, segment, is_left ? j : i), 1, value);
        }
    }
}

static bool solve(const struct reference *reference)
{
    const struct gp_problem *problem = reference->problem;
    const struct terms *terms = &reference->trial->terms;
    int64_t solutions = (problem->side == GP_LEFT ? terms->columns : terms->rows) * terms->segments;
    double *lines = calloc((solutions + 1) * problem->k * reference->words, sizeof *lines);
    if (!lines)
        return false;
    for (int64_t item = 0; item < terms->items; item++)
        solve_item(reference, item, lines);
    free(lines);
    return true;
}

static bool compute(const struct reference *reference)
{
    enum gp_op op = reference->problem->op;
    return op == GP_GEMV   ? family_gemm.compute(reference)
           : op == GP_TRSM ? solve(reference)
                           : reference_multiply(reference, gather);
}

const struct family family_routine = {shape, compute};
