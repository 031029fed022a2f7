/*
 * How alike two points are expected to be in speed: the covariance of a Gaussian process. It is
 * exp(-sum of weight * difference) over three differences on each axis: whether the levels differ
 * at all, how far apart they lie, and whether only one is a power of two. The weights are learned.
 */
#ifndef KTUNE_LIKENESS_H
#define KTUNE_LIKENESS_H

#include "points.h"

enum { DIFFERENCES = 3 };

struct likeness {
    const struct points *points;
    int weight_count;
    double *weights; /* DIFFERENCES for each axis, and last the variance of the noise */
};

void likeness_start(struct likeness *likeness, const struct points *points);
void likeness_free(struct likeness *likeness);

static inline double likeness_noise(const struct likeness *likeness)
{
    return likeness->weights[likeness->weight_count - 1];
}

/* Sets row[i] to the likeness of `point` and others[i]. */
void likeness_row(const struct likeness *likeness, size_t point, const size_t *others, size_t count,
                  float *row);

/* Moves the weights towards those under which these values, centred on 0, are most likely. */
void likeness_learn(struct likeness *likeness, const size_t *sample, const double *values,
                    size_t count);

/* Sets `solution` to K^-1 values, where K is the sample's likeness with noise. */
void likeness_solve(const struct likeness *likeness, const size_t *sample, const double *values,
                    size_t count, double *solution);

#endif
