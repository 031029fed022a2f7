/*
 * Trials of the streaming ops. They do so little for each element that the host can hold whole
 * images of the buffers, and work out every result in plain loops from the BLAS definitions.
 */
#ifndef VERIFY_STREAM_H
#define VERIFY_STREAM_H

#include "verify/verdict.h"

#include <complex.h>

struct stream_trial {
    const struct gp_problem *problem;
    bool is_integer;
    uint64_t random;
    int64_t item; /* of the batch, which the functions below address */
    struct image {
        enum gp_dtype dtype;
        int64_t bytes, front; /* with the guard zones; the words of the first of those */
        void *before;
        double *expected; /* for each word, or NaN if it must not change; null for an input */
        float *tolerance;
    } images[3];
};

/* stream.c: the shares of trial_fit, trial_make, trial_free, harness_load and verdict_reach. */
enum gp_status stream_trial_fit(const struct gp_problem *problem, struct gp_error *err);
enum gp_status stream_trial_make(struct trial *trial, uint64_t random, struct gp_error *err);
void stream_trial_free(struct stream_trial *trial);
int64_t stream_trial_words(const struct gp_problem *problem);
enum gp_status stream_trial_load(struct harness *harness, const struct stream_trial *trial,
                                 struct gp_error *err);
enum gp_status stream_trial_judge(struct harness *harness, const struct stream_trial *trial,
                                  struct verdict *verdict, struct gp_error *err);

/* stream.c: an element of the current item, `index` elements from its start. */
double complex stream_get(const struct stream_trial *trial, enum gp_operand operand, int64_t index);
void stream_set(struct stream_trial *trial, enum gp_operand operand, int64_t index,
                double complex value);
/* The result may be off by `error` roundings of 1, beyond its own rounding to the output's type. */
void stream_expect(struct stream_trial *trial, enum gp_operand operand, int64_t index,
                   double complex value, double error);

/* stream_reference.c: each for the current item. */
void stream_fill_inputs(struct stream_trial *trial);
void stream_compute(struct stream_trial *trial);

#endif
