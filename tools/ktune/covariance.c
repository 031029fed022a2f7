#include "covariance.h"

#include "cli/cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEARNING_STEPS = 5 };

/* The prior of each weight is log-normal around this value. */
static double usual_weight(const struct covariance *covariance, int index)
{
    const double usual[DIFFERENCES] = {0.5, 2, 0.5}, usual_noise = 0.01;
    if (index == covariance->weight_count - 1)
        return usual_noise;
    return usual[index % DIFFERENCES] / covariance->points->axis_count;
}

void covariance_start(struct covariance *covariance, const struct points *points)
{
    covariance->points = points;
    covariance->weight_count = DIFFERENCES * points->axis_count + 1;
    covariance->weights = cli_need(calloc(covariance->weight_count, sizeof *covariance->weights));
    for (int i = 0; i < covariance->weight_count; i++)
        covariance->weights[i] = usual_weight(covariance, i);
}

void covariance_free(struct covariance *covariance)
{
    free(covariance->weights);
}

static void differ(const struct axis *axis, int a, int b, double differences[DIFFERENCES])
{
    differences[0] = !axis->is_guess && a != b;
    differences[1] = abs(a - b) / (axis->levels - 1.0);
    differences[2] = !axis->is_guess && axis->levels > 2 && axis->is_power[a] != axis->is_power[b];
}

void covariance_row(const struct covariance *covariance, size_t point, const size_t *others,
                    size_t count, float *row)
{
    for (size_t i = 0; i < count; i++)
        row[i] = 1;
    for (int a = 0; a < covariance->points->axis_count; a++) {
        const struct axis *axis = &covariance->points->axes[a];
        const double *weights = &covariance->weights[DIFFERENCES * a];
        float factors[MOST_LEVELS];
        for (int level = 0; level < axis->levels; level++) {
            double differences[DIFFERENCES], sum = 0;
            differ(axis, axis->level[point], level, differences);
            for (int d = 0; d < DIFFERENCES; d++)
                sum += weights[d] * differences[d];
            factors[level] = expf((float)-sum);
        }
        for (size_t i = 0; i < count; i++)
            row[i] *= factors[axis->level[others[i]]];
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* A sample's covariance K, without noise, and its inverse, with noise. Both n by n. */
struct matrices {
    float *covariance;
    double *inverse;
};

/* By Cholesky's K = L L^T, and then U = L^-T, so that K^-1 = U U^T. */
static struct matrices invert(const struct covariance *covariance, const size_t *sample, size_t n)
{
    float *k = cli_need(calloc(n * n + 1, sizeof *k));
    double *l = cli_need(calloc(n * n + 1, sizeof *l)), *u = cli_need(calloc(n * n + 1, sizeof *u));
    for (size_t i = 0; i < n; i++) {
        covariance_row(covariance, sample[i], sample, i + 1, &k[i * n]);
        for (size_t j = 0; j < i; j++)
            l[i * n + j] = (k[i * n + j] - dot(&l[i * n], &l[j * n], j)) / l[j * n + j];
        double noise = covariance_noise(covariance);
        l[i * n + i] = sqrt(fmax(1 + noise - dot(&l[i * n], &l[i * n], i), noise));
    }
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++)
            u[j * n + i] = ((i == j) - dot(&l[i * n + j], &u[j * n + j], i - j)) / l[i * n + i];
    double *inverse = l;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            inverse[i * n + j] = inverse[j * n + i] = dot(&u[i * n + i], &u[j * n + i], n - i);
    free(u);
    return (struct matrices){k, inverse};
}

void covariance_solve(const struct covariance *covariance, const size_t *sample,
                      const double *values, size_t count, double *solution)
{
    struct matrices matrices = invert(covariance, sample, count);
    for (size_t i = 0; i < count; i++)
        solution[i] = dot(&matrices.inverse[i * count], values, count);
    free(matrices.covariance);
    free(matrices.inverse);
}

/* Adds to `gradient` the effect of the pairs (i, j < i), each of which has the term terms[j]. */
static void add_pair_gradient(const struct points *points, const size_t *sample, size_t i,
                              const double *terms, double *gradient)
{
    for (int a = 0; a < points->axis_count; a++) {
        const struct axis *axis = &points->axes[a];
        double by_level[MOST_LEVELS], differences[DIFFERENCES];
        memset(by_level, 0, axis->levels * sizeof *by_level);
        for (size_t j = 0; j < i; j++)
            by_level[axis->level[sample[j]]] += terms[j];
        for (int level = 0; level < axis->levels; level++) {
            differ(axis, axis->level[sample[i]], level, differences);
            for (int d = 0; d < DIFFERENCES; d++)
                gradient[DIFFERENCES * a + d] -= by_level[level] * differences[d];
        }
    }
}

/* The gradient of the marginal log likelihood, with the signal variance at its optimum. */
static void find_gradient(const struct covariance *covariance, const size_t *sample,
                          const double *values, size_t n, double *gradient)
{
    struct matrices matrices = invert(covariance, sample, n);
    double *solution = cli_need(calloc(2 * n + 1, sizeof *solution)), *terms = solution + n;
    for (size_t i = 0; i < n; i++)
        solution[i] = dot(&matrices.inverse[i * n], values, n);
    double scale = fmax(dot(solution, values, n) / (double)n, 1e-12);
    memset(gradient, 0, covariance->weight_count * sizeof *gradient);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++)
            terms[j] = (solution[i] * solution[j] / scale - matrices.inverse[i * n + j]) *
                       matrices.covariance[i * n + j];
        add_pair_gradient(covariance->points, sample, i, terms, gradient);
        gradient[covariance->weight_count - 1] += terms[i] / 2;
    }
    free(solution);
    free(matrices.covariance);
    free(matrices.inverse);
}

/* Rprop on the weights' logarithms: a step follows the gradient's sign, and shrinks if that flips.
 */
void covariance_learn(struct covariance *covariance, const size_t *sample, const double *values,
                      size_t count)
{
    double *gradient = cli_need(calloc(2 * covariance->weight_count, sizeof *gradient));
    double *steps = gradient + covariance->weight_count;
    for (int round = 0; round < LEARNING_STEPS; round++) {
        find_gradient(covariance, sample, values, count, gradient);
        for (int i = 0; i < covariance->weight_count; i++) {
            double *weight = &covariance->weights[i], usual = usual_weight(covariance, i);
            double slope = gradient[i] * *weight - log(*weight / usual);
            steps[i] =
                round == 0 ? copysign(0.3, slope) : steps[i] * (steps[i] * slope > 0 ? 1.2 : -0.5);
            *weight = fmin(fmax(*weight * exp(steps[i]), usual / 50), usual * 50);
        }
    }
    free(gradient);
}
