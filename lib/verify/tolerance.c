/* How close to the reference a result must come. */
#include "verify/parts.h"

#include "problem/lower.h"

#include <complex.h>
#include <math.h>

double _Complex trial_scalar(const struct trial *trial, const double parts[2])
{
    return word_bytes(trial->problem.dtype) == 8
               ? parts[0] + I * parts[1]
               : (double)(float)parts[0] + I * (double)(float)parts[1];
}

static bool is_sixteenths(double _Complex value)
{
    return fmod(creal(value) * 16, 1) == 0 && fmod(cimag(value) * 16, 1) == 0;
}

/* The error of summing random data, before alpha. Sums of the small integers are exact. */
static void allow_for_summing(const struct trial *trial, struct tolerance *tolerance)
{
    const struct gp_problem *problem = &trial->problem;
    enum gp_dtype dtype = problem->dtype;
    double steps = (double)problem->k * words_per_element(dtype);
    double typical = sqrt(steps) / 3; /* a sum of products of values uniform in (-1, 1) */
    typical *= trial_code_size(trial);
    double relative = 8 * sqrt(steps) * tolerance->unit + trial_format_error(trial);
    /* Tensor cores truncate as they accumulate, so their errors do not cancel. */
    if (dtype == GP_F16 || dtype == GP_BF16 || dtype == GP_TF32)
        relative += steps * tolerance->unit;
    tolerance->absolute = relative * typical * (double)trial->terms.products;
    /* Partial sums of up to 32 products are rounded to half, toward zero on some GPUs. */
    if (gp_problem_allows_half(problem))
        tolerance->absolute += 0x1p-4 * typical;
    if (dtype == GP_TF32) { /* for the inputs' truncation */
        tolerance->absolute += 0x1p-9 * 5 * typical;
        tolerance->of_terms = 0x1p-9;
    }
    /* On the diagonal the products are squares, and do not cancel. */
    if (gp_op_is(problem->op, GP_OP_RANK))
        tolerance->of_terms =
            4 * sqrt((double)problem->k) * words_per_element(dtype) * tolerance->unit;
}

/* Its transforms round even small integers, and amplify the errors of the sums between them. */
static double winograd_tolerance(const struct trial *trial)
{
    double k = (double)trial->problem.k, rms_product = trial->kind == TRIAL_RANDOM ? 1.0 / 3 : 2.5;
    return (64 * sqrt(k) + 2048) * trial->tolerance.unit * sqrt(k) * rms_product;
}

void trial_set_tolerance(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    struct tolerance *tolerance = &trial->tolerance;
    double _Complex alpha = trial_scalar(trial, problem->alpha);
    int words = words_per_element(problem->dtype);
    tolerance->unit = word_bytes(problem->dtype) == 8 ? 0x1p-53 : 0x1p-24;
    tolerance->rounding = (4 * words + 2 * gp_problem_is_quantised(problem)) * tolerance->unit;
    if (gp_problem_is_idle(problem))
        tolerance->exact_below = INFINITY;
    else if (gp_problem_allows_winograd(problem))
        tolerance->absolute = winograd_tolerance(trial);
    else if (trial_is_near_identity(trial))
        tolerance->absolute = tolerance->of_terms =
            words * tolerance->unit * (8 * sqrt((double)problem->k) + 16);
    else if (trial->kind == TRIAL_RANDOM)
        allow_for_summing(trial, tolerance);
    else if (is_sixteenths(alpha) && is_sixteenths(trial_scalar(trial, problem->beta)))
        tolerance->exact_below = 0x1p19;
    /* C is rounded after each of the two products. */
    if (gp_op_is(problem->op, GP_OP_TWOFOLD) && problem->dtype == GP_F16 &&
        !gp_problem_is_idle(problem)) {
        tolerance->rounding += 0x1p-11;
        tolerance->exact_below = 0;
    }
    tolerance->absolute *= cabs(alpha);
}
