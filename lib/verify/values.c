/* The values that a trial's inputs take. */
#include "verify/parts.h"

#include "base/number.h"
#include "problem/lower.h"

#include <math.h>

/*
 * The tolerance of random data grows with k, and in the end would hide f32 computed in tf32. So
 * for these k a few of A's integers need 12 bits, one more than tf32 has. Sums stay below 2^24.
 */
enum { WIDE_INTEGER = 2049, WIDE_EVERY = 64, WIDE_LEAST_K = 4096, WIDE_MOST_K = 1 << 24 };

/* No integer is zero, so that every step of k changes every sum. Values come in pairs, x and -x. */
static void choose_reals(struct trial *trial, int operand, uint64_t *random)
{
    const struct gp_problem *problem = &trial->problem;
    enum gp_dtype dtype = operand_dtype(problem, operand);
    bool has_wide = operand == GP_A && (dtype == GP_F32 || dtype == GP_C32) &&
                    !gp_op_is(problem->op, GP_OP_RANK) &&
                    !gp_formats[problem->coding[GP_B].format].bits && problem->k > WIDE_LEAST_K &&
                    problem->k <= WIDE_MOST_K && !gp_problem_allows_winograd(problem);
    for (int i = 0; i < INPUT_VALUES; i += 2) {
        double value = trial->kind == TRIAL_RANDOM           ? gp_random_real(random)
                       : has_wide && i / 2 % WIDE_EVERY == 0 ? WIDE_INTEGER
                                                             : 1 + i / 2 % 2;
        trial->values[operand][i] = word_encode(dtype, value);
        trial->values[operand][i + 1] = word_encode(dtype, -value);
    }
}

struct moments {
    double mean, mean_square;
};

/* Bytes up to `reach` from the zero point. Below a reach of 1, most are the zero point itself. */
static struct moments choose_bytes(struct trial *trial, int operand, double reach, uint64_t *random)
{
    struct moments moments = {0};
    int zero = trial->problem.zero[operand];
    for (int i = 0; i < INPUT_VALUES; i++) {
        int step =
            reach >= 1 ? 1 + (int)(gp_random_real(random) * reach) : i < reach * INPUT_VALUES;
        bool goes_down = i % 2 ? zero > 0 : zero == 255;
        int value = (int)gp_min(gp_max(goes_down ? zero - step : zero + step, 0), 255);
        trial->values[operand][i] = (uint64_t)value;
        moments.mean += (double)(value - zero) / INPUT_VALUES;
        moments.mean_square += (double)(value - zero) * (value - zero) / INPUT_VALUES;
    }
    return moments;
}

/* Requantised results tell nothing once they saturate, so the inputs shrink until few do. */
static void choose_scaled_bytes(struct trial *trial, uint64_t *random)
{
    const struct gp_problem *problem = &trial->problem;
    double k = (double)problem->k, reach = 255, size;
    do {
        struct moments a = choose_bytes(trial, GP_A, reach, random);
        struct moments b = choose_bytes(trial, GP_B, reach, random);
        size = k * fabs(a.mean * b.mean) + sqrt(k * a.mean_square * b.mean_square);
        reach *= 0.7;
    } while (size * fabs(problem->alpha[0]) > 64 && reach * INPUT_VALUES > 1);
}

static void choose_quantised(struct trial *trial, uint64_t *random)
{
    const struct gp_problem *problem = &trial->problem;
    if (trial->kind == TRIAL_INTEGERS && problem->out_dtype == GP_QASYMM8)
        choose_scaled_bytes(trial, random);
    else
        for (int operand = GP_A; operand <= GP_B; operand++)
            choose_bytes(trial, operand, trial->kind == TRIAL_INTEGERS ? 2 : 255, random);
    double reach = fmin(fmax(32 / fabs(problem->alpha[0]), 2), 1 << 20);
    for (int i = 0; i < INPUT_VALUES; i++)
        trial->values[BIAS][i] = word_encode(GP_I32, (2 * gp_random_real(random) - 1) * reach);
}

bool trial_is_near_identity(const struct trial *trial)
{
    return trial->problem.op == GP_TRSM ||
           (trial->problem.op == GP_TRMM && trial->kind == TRIAL_RANDOM);
}

/* Near the identity, a system is well conditioned, and many calls in place do not overflow. */
static void choose_near_identity(struct trial *trial, uint64_t *random)
{
    enum gp_dtype dtype = trial->problem.dtype;
    double scale = 0.5 / sqrt((double)trial->problem.k + 1);
    for (int i = 0; i < INPUT_VALUES; i++) {
        double sign = i % 2 ? -1 : 1;
        trial->values[GP_A][i] = word_encode(dtype, sign * scale * gp_random_real(random));
        trial->values[BIAS][i] = word_encode(dtype, sign * (0.8 + 0.4 * gp_random_real(random)));
    }
}

void trial_choose_values(struct trial *trial, uint64_t *random)
{
    const struct gp_problem *problem = &trial->problem;
    if (problem->dtype == GP_QASYMM8)
        choose_quantised(trial, random);
    else
        for (int operand = 0; operand <= BIAS; operand++)
            choose_reals(trial, operand, random);
    if (gp_problem_is_quantised(problem))
        trial_choose_codes(trial, random);
    if (trial_is_near_identity(trial))
        choose_near_identity(trial, random);
    if (problem->beta[0] != 0 || problem->beta[1] != 0 || gp_op_is(problem->op, GP_OP_IN_PLACE) ||
        gp_problem_is_idle(problem))
        return;
    /* C may then hold anything. All ones is a NaN in every floating type. */
    uint64_t ones = UINT64_MAX >> (64 - 8 * word_bytes(problem->out_dtype));
    bool is_integer = word_is_integer(problem->out_dtype);
    for (int i = 0; i < INPUT_VALUES; i++)
        trial->values[GP_C][i] = is_integer ? gp_random_next(random) & ones : ones;
}
