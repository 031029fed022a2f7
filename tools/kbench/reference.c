/* The right result of a trial, by plain loops in higher precision, and how close one must come. */
#include "reference.h"

#include "base/number.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

static double word_at(const struct reference *reference, int operand, int64_t index)
{
    return reference->values[operand][lattice_choice(&reference->trial->lattice[operand], index)];
}

double _Complex reference_element(const struct reference *reference, int operand, int64_t index)
{
    if (reference->words == 1)
        return word_at(reference, operand, index);
    return word_at(reference, operand, 2 * index) + I * word_at(reference, operand, 2 * index + 1);
}

/* Steps first to first + CHUNK of a row of op(A) or a column of op(B), with zeros past k. */
static void gather(const struct reference *reference, enum gp_operand operand, int64_t item,
                   int64_t line, int64_t first, double *to)
{
    const struct gp_problem *problem = reference->problem;
    bool is_a = operand == GP_A;
    int64_t start = gp_problem_index(problem, operand, item, is_a ? line : 0, is_a ? 0 : line);
    int64_t step =
        operand_lines_are_rows(problem, operand) == is_a ? 1 : problem->layout[operand].ld;
    for (int part = 0; part < reference->words; part++) {
        double sign =
            part && (is_a ? problem->trans_a : problem->trans_b) == GP_CONJ_TRANS ? -1 : 1;
        for (int64_t i = first; i < first + CHUNK; i++) {
            int64_t index = (start + i * step) * reference->words + part;
            *to++ = i < problem->k ? sign * word_at(reference, operand, index) : 0;
        }
    }
}

/* Long double is slow, on some machines very slow, so only doubles get it. */
static long double dot(const struct reference *reference, const double *a, const double *b,
                       int count)
{
    long double wide = 0;
    double sums[4] = {0};
    if (reference->is_double)
        for (int i = 0; i < count; i++)
            wide += (long double)a[i] * b[i];
    else
        for (int i = 0; i < count; i += 4)
            for (int lane = 0; lane < 4; lane++)
                sums[lane] += a[i + lane] * b[i + lane];
    return wide + (sums[0] + sums[1] + sums[2] + sums[3]);
}

long double _Complex reference_product(const struct reference *reference, const double *a,
                                       const double *b, int count)
{
    if (reference->words == 1)
        return dot(reference, a, b, count);
    const double *a_i = a + CHUNK, *b_i = b + CHUNK;
    return dot(reference, a, b, count) - dot(reference, a_i, b_i, count) +
           I * (dot(reference, a, b_i, count) + dot(reference, a_i, b, count));
}

static void sum_item(struct reference *reference, int64_t item)
{
    int64_t rows = reference->trial->rows, columns = reference->trial->columns;
    int64_t k = reference->problem->k, pitch = CHUNK * reference->words;
    for (int64_t i = 0; i < rows * columns; i++)
        reference->sums[i] = 0;
    for (int64_t first = 0; first < k; first += CHUNK) {
        int count = (int)gp_min(k - first, CHUNK);
        for (int64_t row = 0; row < rows; row++)
            gather(reference, GP_A, item, row, first, reference->a + row * pitch);
        for (int64_t column = 0; column < columns; column++)
            gather(reference, GP_B, item, column, first, reference->b + column * pitch);
        for (int64_t row = 0; row < rows; row++)
            for (int64_t column = 0; column < columns; column++)
                reference->sums[row * columns + column] += reference_product(
                    reference, reference->a + row * pitch, reference->b + column * pitch, count);
    }
}

static double unit_roundoff(const struct reference *reference)
{
    return reference->is_double ? 0x1p-53 : 0x1p-24;
}

/* How far a sum may be off. Sums of the small integers are exact in any order. */
static double sum_tolerance(const struct reference *reference, double _Complex sum)
{
    enum gp_dtype dtype = reference->problem->dtype;
    if (reference->trial->kind == TRIAL_INTEGERS)
        return 0;
    double terms = (double)reference->problem->k * reference->words;
    double typical = sqrt(terms) / 3; /* a sum of products of values uniform in (-1, 1) */
    double relative = 8 * sqrt(terms) * unit_roundoff(reference);
    /* Tensor cores truncate as they accumulate, so their errors do not cancel. */
    if (dtype == GP_F16 || dtype == GP_BF16 || dtype == GP_TF32)
        relative += terms * unit_roundoff(reference);
    double truncated_inputs = dtype == GP_TF32 ? 0x1p-9 * (cabs(sum) + 5 * typical) : 0;
    return relative * typical + truncated_inputs;
}

/* alpha or beta, as the kernel receives it. */
static double _Complex scalar(const struct reference *reference, const double parts[2])
{
    return reference->is_double ? parts[0] + I * parts[1]
                                : (double)(float)parts[0] + I * (double)(float)parts[1];
}

static bool is_sixteenths(double _Complex value)
{
    return fmod(creal(value) * 16, 1) == 0 && fmod(cimag(value) * 16, 1) == 0;
}

void reference_expect(const struct reference *reference, double _Complex sum, double _Complex c,
                      double _Complex bias, struct expectation *expected)
{
    const struct gp_problem *problem = reference->problem;
    double _Complex alpha = scalar(reference, problem->alpha);
    double _Complex beta = scalar(reference, problem->beta);
    double _Complex before = beta == 0 ? 0 : beta * c;
    double _Complex result = alpha * sum + before + bias;
    double size = cabs(alpha * sum) + cabs(before) + cabs(bias), value = creal(result);
    double tolerance = cabs(alpha) * sum_tolerance(reference, sum);
    bool is_exact = reference->trial->kind == TRIAL_INTEGERS && is_sixteenths(alpha) &&
                    is_sixteenths(beta) && size < 0x1p19;
    if (!is_exact)
        tolerance += 4 * reference->words * unit_roundoff(reference) * size;
    if (problem->epilogue & GP_RELU)
        value = fmax(value, 0);
    if (problem->epilogue & GP_GELU) {
        /* Its slope is at most 1.13, and OpenCL allows erf to be 16 ulp off. */
        tolerance = 1.2 * tolerance + 32 * unit_roundoff(reference) * fabs(value);
        value = 0.5 * value * erfc(-value * M_SQRT1_2);
    }
    expected[0] = (struct expectation){value, tolerance};
    if (reference->words == 2)
        expected[1] = (struct expectation){cimag(result), tolerance};
}

static struct expectation expect_quantised(const struct gp_problem *problem, double sum)
{
    int32_t wrapped = (int32_t)(uint32_t)(int64_t)sum;
    if (problem->epilogue & GP_RELU && wrapped < 0)
        wrapped = 0;
    if (problem->out_dtype == GP_I32)
        return (struct expectation){wrapped, 0};
    double scaled = rintf((float)problem->alpha[0] * (float)wrapped);
    return (struct expectation){fmin(fmax(scaled + problem->zero[GP_C], 0), 255), 0};
}

static void expect_item(const struct reference *reference, int64_t item,
                        struct expectation *expected)
{
    const struct gp_problem *problem = reference->problem;
    int64_t rows = reference->trial->rows, columns = reference->trial->columns;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++) {
            int64_t place =
                problem->order == GP_ROW_MAJOR ? row * columns + column : column * rows + row;
            int64_t index = gp_problem_index(problem, GP_C, item, row, column);
            double _Complex sum = (double _Complex)reference->sums[row * columns + column];
            double _Complex bias =
                problem->epilogue & GP_BIAS ? reference_element(reference, BIAS, column) : 0;
            if (problem->dtype == GP_QASYMM8)
                expected[place] = expect_quantised(problem, creal(sum + bias));
            else
                reference_expect(reference, sum, reference_element(reference, GP_C, index), bias,
                                 &expected[place * reference->words]);
        }
}

void reference_decode_palettes(struct reference *reference)
{
    for (int operand = 0; operand < OPERANDS; operand++) {
        enum gp_dtype dtype = operand_dtype(reference->problem, operand);
        int zero = operand < GP_C ? reference->problem->zero[operand] : 0;
        for (int i = 0; i < PALETTE; i++)
            reference->values[operand][i] =
                word_decode(dtype, reference->trial->palette[operand][i]) - zero;
    }
}

enum gp_status trial_compute_reference(struct trial *trial, struct gp_error *err)
{
    if (trial->items == 0 || trial->rows == 0 || trial->columns == 0)
        return GP_OK;
    if (trial->problem.op != GP_GEMM)
        return (trial->problem.op == GP_CONV ? conv_compute_reference
                                             : routine_compute_reference)(trial, err);
    int words = words_per_element(trial->problem.dtype);
    int64_t elements = trial->rows * trial->columns;
    struct reference reference = {
        .trial = trial,
        .problem = &trial->problem,
        .words = words,
        .is_double = word_bytes(trial->problem.dtype) == 8,
        .a = calloc(trial->rows * CHUNK * words, sizeof(double)),
        .b = calloc(trial->columns * CHUNK * words, sizeof(double)),
        .sums = calloc(elements, sizeof *reference.sums),
    };
    trial->expected = calloc(trial->items * elements * words, sizeof *trial->expected);
    bool has_memory = reference.a && reference.b && reference.sums && trial->expected;
    reference_decode_palettes(&reference);
    for (int64_t item = 0; has_memory && item < trial->items; item++) {
        sum_item(&reference, item);
        expect_item(&reference, item, trial->expected + item * elements * words);
    }
    free(reference.a);
    free(reference.b);
    free(reference.sums);
    return has_memory ? GP_OK : gp_fail_memory(err);
}
