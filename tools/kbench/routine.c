/*
 * Trials of the BLAS routines beside gemm, from their definitions. A square operand cannot repeat,
 * so there the corner is whole along it, and repeats only along the other side of the result.
 */
#include "reference.h"

#include "base/number.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

/* One row of the left factor, or one column of the right. */
struct line {
    const struct reference *reference;
    bool is_row;
    int term; /* of a rank-2k update */
    int64_t item, index;
};

bool routine_is_scaled(const struct trial *trial)
{
    return trial->problem.op == GP_TRSM ||
           (trial->problem.op == GP_TRMM && trial->kind == TRIAL_RANDOM);
}

void routine_widen_corner(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    if (gp_op_is(problem->op, GP_OP_RANK))
        trial->columns = trial->rows;
    else if (gp_op_is(problem->op, GP_OP_HALVED) && problem->side == GP_LEFT)
        trial->rows = problem->m;
    else if (gp_op_is(problem->op, GP_OP_HALVED))
        trial->columns = problem->n;
}

void routine_shape_lattices(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    struct lattice *a = &trial->lattice[GP_A], *b = &trial->lattice[GP_B];
    struct lattice *c = &trial->lattice[GP_C];
    int64_t words = words_per_element(problem->dtype);
    bool is_rank = gp_op_is(problem->op, GP_OP_RANK);
    if (gp_op_is(problem->op, GP_OP_VECTOR)) {
        b->line_period = b->lines;
        c->line_period = trial->rows;
        b->word_period = c->word_period = words;
    } else {
        b->line_period = (is_rank ? a : c)->line_period;
        b->word_period = (is_rank ? a : c)->word_period;
    }
    if (!gp_op_is(problem->op, GP_OP_HALVED))
        return;
    struct lattice *halved = is_rank ? c : a;
    halved->words = words;
    halved->triangle = (problem->uplo == GP_LOWER) == (problem->order == GP_ROW_MAJOR) ? 1 : -1;
    if (is_rank) {
        c->diagonal = gp_op_is(problem->op, GP_OP_HERMITIAN) ? DIAGONAL_REAL : DIAGONAL_PLAIN;
        return;
    }
    a->line_period = a->lines;
    a->word_period = a->length;
    a->diagonal = problem->diag == GP_UNIT   ? DIAGONAL_ABSENT
                  : routine_is_scaled(trial) ? DIAGONAL_HEAVY
                                             : DIAGONAL_PLAIN;
}

/* Near the identity, a system is well conditioned, and many calls in place do not overflow. */
void routine_mix_palettes(struct trial *trial, uint64_t *random)
{
    enum gp_dtype dtype = trial->problem.dtype;
    double scale = 0.5 / sqrt((double)trial->problem.k + 1);
    for (int i = 0; i < PALETTE; i++) {
        double sign = i % 2 ? -1 : 1;
        trial->palette[GP_A][i] = word_encode(dtype, sign * scale * gp_random_real(random));
        trial->palette[BIAS][i] = word_encode(dtype, sign * (0.8 + 0.4 * gp_random_real(random)));
    }
}

/* Element (row, column) of op(A), op(B) or C, as it is stored. */
static double _Complex stored(const struct line *line, enum gp_operand operand, int64_t row,
                              int64_t column)
{
    return reference_element(
        line->reference, operand,
        gp_problem_index(line->reference->problem, operand, line->item, row, column));
}

static double _Complex heavy(const struct line *line, int64_t place)
{
    const struct reference *reference = line->reference;
    const struct lattice *lattice = &reference->trial->lattice[GP_A];
    const double *values = reference->values[BIAS];
    int64_t word =
        gp_problem_index(reference->problem, GP_A, line->item, place, place) * reference->words;
    return values[lattice_choice(lattice, word)] +
           (reference->words == 2 ? I * values[lattice_choice(lattice, word + 1)] : 0);
}

static bool is_lower(const struct gp_problem *problem)
{
    return (problem->uplo == GP_LOWER) == (problem->trans_a == GP_NO_TRANS);
}

/* Element (row, column) of op(A), where A is symmetric, Hermitian or triangular. */
static double _Complex square(const struct line *line, int64_t row, int64_t column)
{
    const struct gp_problem *problem = line->reference->problem;
    bool is_hermitian = gp_op_is(problem->op, GP_OP_HERMITIAN);
    bool is_stored = row == column || (row > column) == is_lower(problem);
    if (row == column && problem->diag == GP_UNIT)
        return 1;
    if (!is_stored && gp_op_is(problem->op, GP_OP_IN_PLACE))
        return 0;
    double _Complex value = row == column && routine_is_scaled(line->reference->trial)
                                ? heavy(line, row)
                            : is_stored ? stored(line, GP_A, row, column)
                                        : stored(line, GP_A, column, row);
    if (is_hermitian && row == column)
        return creal(value);
    return problem->trans_a == GP_CONJ_TRANS || (is_hermitian && !is_stored) ? conj(value) : value;
}

static double _Complex factor(const void *context, int64_t step)
{
    const struct line *line = context;
    const struct gp_problem *problem = line->reference->problem;
    int64_t row = line->is_row ? line->index : step, column = line->is_row ? step : line->index;
    bool conjugates = problem->trans_a == GP_CONJ_TRANS;
    double _Complex value;
    if (gp_op_is(problem->op, GP_OP_RANK)) {
        bool is_b = gp_op_is(problem->op, GP_OP_TWOFOLD) && line->is_row == line->term;
        value = stored(line, is_b ? GP_B : GP_A, line->index, step);
        conjugates ^= !line->is_row && gp_op_is(problem->op, GP_OP_HERMITIAN);
    } else if (line->is_row != (problem->side == GP_LEFT)) {
        return stored(line, gp_op_is(problem->op, GP_OP_IN_PLACE) ? GP_C : GP_B, row, column);
    } else if (problem->op == GP_GEMV) {
        value = stored(line, GP_A, row % line->reference->trial->rows, column);
    } else {
        return square(line, row, column);
    }
    return conjugates ? conj(value) : value;
}

size_t reference_line_size(const struct reference *reference)
{
    return (size_t)(gp_round_up(reference->problem->k + 1, CHUNK) * reference->words);
}

static double *step_of(const struct reference *reference, double *line, int64_t step)
{
    return &line[step / CHUNK * CHUNK * reference->words + step % CHUNK];
}

static void put(const struct reference *reference, double *line, int64_t step,
                double _Complex value)
{
    double *at = step_of(reference, line, step);
    at[0] = creal(value);
    if (reference->words == 2)
        at[CHUNK] = cimag(value);
}

static double _Complex get(const struct reference *reference, double *line, int64_t step)
{
    const double *at = step_of(reference, line, step);
    return reference->words == 2 ? at[0] + I * at[CHUNK] : at[0];
}

void reference_gather(const struct reference *reference, reference_step *step, const void *context,
                      double *line)
{
    for (int64_t i = 0; i < reference->problem->k; i++)
        put(reference, line, i, step(context, i));
}

long double _Complex reference_dot(const struct reference *reference, const double *a,
                                   const double *b)
{
    long double _Complex sum = 0;
    for (int64_t first = 0; first < reference->problem->k; first += CHUNK)
        sum +=
            reference_product(reference, a + first * reference->words, b + first * reference->words,
                              (int)gp_min(reference->problem->k - first, CHUNK));
    return sum;
}

/* The row of the result that a line of C's corner holds. */
static int64_t row_of(const struct gp_problem *problem, int64_t row)
{
    return problem->is_reversed[GP_C] ? problem->m - 1 - row : row;
}

/*
 * The sums of an item, in row-major order. The few lines of one factor are held in `b`, and those
 * of the other go by in `a`. For a solve they go by in the order of substitution, and each turns
 * one step of the held lines from B into X.
 */
static void sum_item(const struct reference *reference, int64_t item, int term,
                     long double _Complex *sums)
{
    const struct gp_problem *problem = reference->problem;
    int64_t rows = reference->trial->rows, columns = reference->trial->columns;
    bool is_left = problem->side == GP_LEFT;
    bool is_backward = problem->op == GP_TRSM && is_lower(problem) != is_left;
    int64_t many = is_left ? rows : columns, few = is_left ? columns : rows;
    size_t size = reference_line_size(reference);
    for (int64_t j = 0; j < few; j++)
        reference_gather(reference, factor, &(struct line){reference, !is_left, term, item, j},
                         reference->b + j * size);
    for (int64_t turn = 0; turn < many; turn++) {
        int64_t i = is_backward ? many - 1 - turn : turn;
        struct line line = {reference, is_left, term, item, row_of(problem, i)};
        reference_gather(reference, factor, &line, reference->a);
        if (problem->op == GP_TRSM)
            put(reference, reference->a, i, 0);
        for (int64_t j = 0; j < few; j++) {
            double *held = reference->b + j * size;
            long double _Complex sum = reference_dot(reference, reference->a, held);
            if (problem->op == GP_TRSM) {
                sum = (get(reference, held, i) - sum) / square(&line, i, i);
                put(reference, held, i, (double _Complex)sum);
            }
            sums[is_left ? i * columns + j : j * columns + i] = sum;
        }
    }
}

static void expect_element(const struct reference *reference, double _Complex sum,
                           double _Complex other, double _Complex c, struct expectation *expected)
{
    const struct gp_problem *problem = reference->problem;
    struct expectation second[2] = {0};
    bool is_hermitian = gp_op_is(problem->op, GP_OP_HERMITIAN);
    double rounding = hypot(problem->alpha[0], problem->alpha[1]) * reference->words *
                      (reference->is_double ? 0x1p-53 : 0x1p-24);
    reference_expect(reference, sum, c, 0, expected);
    if (gp_op_is(problem->op, GP_OP_TWOFOLD))
        reference_expect(reference, is_hermitian ? conj(other) : other, 0, 0, second);
    for (int part = 0; part < reference->words; part++) {
        expected[part].value += part && is_hermitian ? -second[part].value : second[part].value;
        expected[part].tolerance += second[part].tolerance;
        /* On the diagonal the terms are squares, and do not cancel. */
        if (gp_op_is(problem->op, GP_OP_RANK) && reference->trial->kind == TRIAL_RANDOM)
            expected[part].tolerance += 4 * sqrt((double)problem->k) * rounding * cabs(sum);
        if (routine_is_scaled(reference->trial))
            expected[part].tolerance =
                rounding * (8 * sqrt((double)problem->k) + 16) * (1 + cabs(sum));
        if (gp_problem_is_idle(problem))
            expected[part] = (struct expectation){part ? cimag(c) : creal(c), 0};
    }
}

/* Whether any element of C's triangle repeats this one of the corner. */
static bool is_repeated(const struct lattice *c, int64_t line, int64_t place)
{
    int64_t far = c->triangle > 0 ? line : place, near = c->triangle > 0 ? place : line;
    return !c->triangle || far + (c->lines - 1 - far) / c->line_period * c->line_period >= near;
}

static void expect_item(const struct reference *reference, int64_t item,
                        struct expectation *expected)
{
    const struct gp_problem *problem = reference->problem;
    const struct lattice *lattice = &reference->trial->lattice[GP_C];
    int64_t rows = reference->trial->rows, columns = reference->trial->columns;
    const struct line line = {reference, .item = item};
    bool by_rows = problem->order == GP_ROW_MAJOR;
    for (int64_t i = 0; i < rows * columns; i++) {
        int64_t row = i / columns, column = i % columns;
        struct expectation *at = &expected[(by_rows ? i : column * rows + row) * reference->words];
        double _Complex c = stored(&line, GP_C, row_of(problem, row), column);
        if (lattice->diagonal == DIAGONAL_REAL && row == column)
            c = creal(c);
        expect_element(reference, (double _Complex)reference->sums[i],
                       (double _Complex)reference->sums[rows * columns + i], c, at);
        if (!is_repeated(lattice, by_rows ? row : column, by_rows ? column : row))
            at[0].tolerance = at[reference->words - 1].tolerance = INFINITY;
    }
}

enum gp_status routine_compute_reference(struct trial *trial, struct gp_error *err)
{
    const struct gp_problem *problem = &trial->problem;
    int64_t elements = trial->rows * trial->columns;
    struct reference reference = {trial, problem, words_per_element(problem->dtype),
                                  .is_double = word_bytes(problem->dtype) == 8};
    size_t size = reference_line_size(&reference);
    reference.a = calloc(size, sizeof(double));
    reference.b =
        calloc(size * (problem->side == GP_LEFT ? trial->columns : trial->rows), sizeof(double));
    reference.sums = calloc(2 * elements, sizeof *reference.sums);
    trial->expected = calloc(trial->items * elements * reference.words, sizeof *trial->expected);
    bool has_memory = reference.a && reference.b && reference.sums && trial->expected;
    reference_decode_palettes(&reference);
    for (int64_t item = 0; has_memory && item < trial->items; item++) {
        for (int term = 0; term <= gp_op_is(problem->op, GP_OP_TWOFOLD); term++)
            sum_item(&reference, item, term, reference.sums + term * elements);
        expect_item(&reference, item, trial->expected + item * elements * reference.words);
    }
    free(reference.a);
    free(reference.b);
    free(reference.sums);
    return has_memory ? GP_OK : gp_fail_memory(err);
}
