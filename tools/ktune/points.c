#include "points.h"

#include "cli/cli.h"

#include <math.h>
#include <stdlib.h>

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts `values`, drops the repeats, and returns how many are left. */
static size_t sort_distinct(double *values, size_t count)
{
    size_t distinct = 0;
    qsort(values, count, sizeof *values, compare_values);
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || values[i] != values[distinct - 1])
            values[distinct++] = values[i];
    return distinct;
}

/* Adds an axis for values[0], values[stride], ..., unless they are all the same. */
static void add_axis(struct points *points, const double *values, size_t stride, bool is_guess)
{
    double *sorted = cli_need(calloc(points->count + 1, sizeof *sorted));
    for (size_t i = 0; i < points->count; i++)
        sorted[i] = values[i * stride];
    size_t distinct = sort_distinct(sorted, points->count);
    if (distinct > 1) {
        struct axis *axis = &points->axes[points->axis_count++];
        axis->is_guess = is_guess;
        axis->levels = distinct < MOST_LEVELS ? (int)distinct : MOST_LEVELS;
        axis->level = cli_need(calloc(points->count + 1, 1));
        for (size_t i = 0; i < points->count; i++) {
            const double *found =
                bsearch(&values[i * stride], sorted, distinct, sizeof *sorted, compare_values);
            int exponent;
            axis->level[i] = (uint8_t)((size_t)(found - sorted) * axis->levels / distinct);
            axis->is_power[axis->level[i]] |= frexp(*found, &exponent) == 0.5;
        }
    }
    free(sorted);
}

static void add_guess(struct points *points, const double *times)
{
    double least = INFINITY;
    for (size_t i = 0; i < points->count; i++)
        if (times[i] > 0)
            least = fmin(least, times[i]);
    double *speeds = cli_need(calloc(points->count + 1, sizeof *speeds));
    points->guess = cli_need(calloc(points->count + 1, sizeof *points->guess));
    for (size_t i = 0; i < points->count; i++) {
        speeds[i] = times[i] > 0 && isfinite(times[i]) ? least / times[i] : 0;
        points->guess[i] = (float)speeds[i];
    }
    add_axis(points, speeds, 1, true);
    free(speeds);
}

void points_make(struct points *points, const struct space *space)
{
    *points = (struct points){
        .count = space->count,
        .axes = cli_need(calloc(space->dimensions + 1, sizeof *points->axes)),
    };
    for (int i = 0; i < space->dimensions; i++)
        add_axis(points, space->values + i, space->dimensions, false);
    if (space->guess)
        add_guess(points, space->guess);
}

void points_free(struct points *points)
{
    for (int i = 0; i < points->axis_count; i++)
        free(points->axes[i].level);
    free(points->axes);
    free(points->guess);
}

int points_distance(const struct points *points, size_t a, size_t b)
{
    int distance = 0;
    for (const struct axis *axis = points->axes; axis < points->axes + points->axis_count; axis++)
        distance += !axis->is_guess && axis->level[a] != axis->level[b];
    return distance;
}
