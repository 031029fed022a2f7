/* A Gaussian process over a pool of points, which takes in one sample at a time. */
#ifndef KTUNE_MODEL_H
#define KTUNE_MODEL_H

#include "covariance.h"

enum { MODEL_SAMPLES = 256, MODEL_POOL = 2048 };

/* A zeroed model is empty. A slot is an index into `pool`. */
struct model {
    const struct covariance *covariance;
    size_t pool_count, pool[MODEL_POOL];
    float mean[MODEL_POOL], variance[MODEL_POOL]; /* by slot; the variance starts at 1 */
    size_t sample_count, samples[MODEL_SAMPLES];  /* slots */
    float *rows[MODEL_SAMPLES];                   /* L^-1 K(samples, pool), where K = L L^T */
    double pivots[MODEL_SAMPLES];                 /* the diagonal of L */
};

/* Forgets the samples. The caller has set `covariance` and the pool. */
void model_reset(struct model *model);
void model_free(struct model *model);

/* Adds a sample, which narrows the variance around it even while its value is unknown. */
void model_add(struct model *model, size_t slot);

/*
 * Sets `mean` from the samples' values, and returns the scale of the variance. A value of NAN is
 * unknown, and is taken to be what the samples before it predict.
 */
double model_predict(struct model *model, const double *values);

#endif
