/*
 * How alike two points are expected to be in speed: the covariance of a Gaussian process. It is
 * exp(-sum of weight * difference) over three differences on each axis: whether the levels differ
 * at all, how far apart they lie, and whether only one is a power of two. The weights are learned.
 */
#ifndef KTUNE_COVARIANCE_H
#define KTUNE_COVARIANCE_H

#include "points.h"

enum { DIFFERENCES = 3 };

struct covariance {
    const struct points *points;
    int weight_count;
    double *weights; /* DIFFERENCES for each axis, and last the variance of the noise */
};

void covariance_start(struct covariance *covariance, const struct points *points);
void covariance_free(struct covariance *covariance);

static inline double covariance_noise(const struct covariance *covariance)
{
    return covariance->weights[covariance->weight_count - 1];
}

/* Sets row[i] to the covariance of `point` and others[i]. */
void covariance_row(const struct covariance *covariance, size_t point, const size_t *others,
                    size_t count, float *row);

/* Moves the weights towards those under which these values, centred on 0, are most likely. */
void covariance_learn(struct covariance *covariance, const size_t *sample, const double *values,
                      size_t count);

/* Sets `solution` to K^-1 values, where K is the sample's covariance with noise. */
void covariance_solve(const struct covariance *covariance, const size_t *sample,
                      const double *values, size_t count, double *solution);

#endif
