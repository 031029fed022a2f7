#include "likeness.h"

#include "cli/cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEARNING_STEPS = 5 };

/* Before any evidence, a weight is expected within a factor of e or so of its usual value. */
static double usual_weight(const struct likeness *likeness, int index)
{
    const double usual[DIFFERENCES] = {0.5, 2, 0.5}, usual_noise = 0.01;
    if (index == likeness->weight_count - 1)
        return usual_noise;
    return usual[index % DIFFERENCES] / likeness->points->axis_count;
}

void likeness_start(struct likeness *likeness, const struct points *points)
{
    likeness->points = points;
    likeness->weight_count = DIFFERENCES * points->axis_count + 1;
    likeness->weights = cli_need(calloc(likeness->weight_count, sizeof *likeness->weights));
    for (int i = 0; i < likeness->weight_count; i++)
        likeness->weights[i] = usual_weight(likeness, i);
}

void likeness_free(struct likeness *likeness)
{
    free(likeness->weights);
}

static void differ(const struct axis *axis, int a, int b, double differences[DIFFERENCES])
{
    differences[0] = !axis->is_guess && a != b;
    differences[1] = abs(a - b) / (axis->levels - 1.0);
    differences[2] = !axis->is_guess && axis->levels > 2 && axis->is_power[a] != axis->is_power[b];
}

void likeness_row(const struct likeness *likeness, size_t point, const size_t *others, size_t count,
                  float *row)
{
    for (size_t i = 0; i < count; i++)
        row[i] = 1;
    for (int a = 0; a < likeness->points->axis_count; a++) {
        const struct axis *axis = &likeness->points->axes[a];
        const double *weights = &likeness->weights[DIFFERENCES * a];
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

/* A sample's likeness K, without noise, and its inverse, with noise. Both n by n. */
struct matrices {
    float *likeness;
    double *inverse;
};

/* By Cholesky's K = L L^T, and then U = L^-T, so that K^-1 = U U^T. */
static struct matrices invert(const struct likeness *likeness, const size_t *sample, size_t n)
{
    float *k = cli_need(calloc(n * n + 1, sizeof *k));
    double *l = cli_need(calloc(n * n + 1, sizeof *l)), *u = cli_need(calloc(n * n + 1, sizeof *u));
    for (size_t i = 0; i < n; i++) {
        likeness_row(likeness, sample[i], sample, i + 1, &k[i * n]);
        for (size_t j = 0; j < i; j++)
            l[i * n + j] = (k[i * n + j] - dot(&l[i * n], &l[j * n], j)) / l[j * n + j];
        double noise = likeness_noise(likeness);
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

void likeness_solve(const struct likeness *likeness, const size_t *sample, const double *values,
                    size_t count, double *solution)
{
    struct matrices matrices = invert(likeness, sample, count);
    for (size_t i = 0; i < count; i++)
        solution[i] = dot(&matrices.inverse[i * count], values, count);
    free(matrices.likeness);
    free(matrices.inverse);
}

/* Adds to `slopes` the effect of the pairs (i, j < i), each of which pulls with pulls[j]. */
static void add_pair_slopes(const struct points *points, const size_t *sample, size_t i,
                            const double *pulls, double *slopes)
{
    for (int a = 0; a < points->axis_count; a++) {
        const struct axis *axis = &points->axes[a];
        double by_level[MOST_LEVELS], differences[DIFFERENCES];
        memset(by_level, 0, axis->levels * sizeof *by_level);
        for (size_t j = 0; j < i; j++)
            by_level[axis->level[sample[j]]] += pulls[j];
        for (int level = 0; level < axis->levels; level++) {
            differ(axis, axis->level[sample[i]], level, differences);
            for (int d = 0; d < DIFFERENCES; d++)
                slopes[DIFFERENCES * a + d] -= by_level[level] * differences[d];
        }
    }
}

/* The slope of the log likelihood along each weight, with the values' scale at its best. */
static void find_slopes(const struct likeness *likeness, const size_t *sample, const double *values,
                        size_t n, double *slopes)
{
    struct matrices matrices = invert(likeness, sample, n);
    double *solution = cli_need(calloc(2 * n + 1, sizeof *solution)), *pulls = solution + n;
    for (size_t i = 0; i < n; i++)
        solution[i] = dot(&matrices.inverse[i * n], values, n);
    double scale = fmax(dot(solution, values, n) / (double)n, 1e-12);
    memset(slopes, 0, likeness->weight_count * sizeof *slopes);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++)
            pulls[j] = (solution[i] * solution[j] / scale - matrices.inverse[i * n + j]) *
                       matrices.likeness[i * n + j];
        add_pair_slopes(likeness->points, sample, i, pulls, slopes);
        slopes[likeness->weight_count - 1] += pulls[i] / 2;
    }
    free(solution);
    free(matrices.likeness);
    free(matrices.inverse);
}

/* Resilient steps: each weight's logarithm follows the sign of its slope, more slowly on a turn. */
void likeness_learn(struct likeness *likeness, const size_t *sample, const double *values,
                    size_t count)
{
    double *slopes = cli_need(calloc(2 * likeness->weight_count, sizeof *slopes));
    double *steps = slopes + likeness->weight_count;
    for (int round = 0; round < LEARNING_STEPS; round++) {
        find_slopes(likeness, sample, values, count, slopes);
        for (int i = 0; i < likeness->weight_count; i++) {
            double *weight = &likeness->weights[i], usual = usual_weight(likeness, i);
            double slope = slopes[i] * *weight - log(*weight / usual);
            steps[i] =
                round == 0 ? copysign(0.3, slope) : steps[i] * (steps[i] * slope > 0 ? 1.2 : -0.5);
            *weight = fmin(fmax(*weight * exp(steps[i]), usual / 50), usual * 50);
        }
    }
    free(slopes);
}
