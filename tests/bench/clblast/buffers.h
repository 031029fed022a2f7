/* The benchmark's own work on the device: inputs, comparison, and the bandwidth of its memory. */
#ifndef BENCH_BUFFERS_H
#define BENCH_BUFFERS_H

#include "verify/stopwatch.h"

struct buffers {
    struct harness *harness;
    cl_program programs[3]; /* for words of 2, 4 and 8 bytes */
    cl_mem operands[3], kept[3], worst;
};

/* All of these die on a fault. */
void buffers_make(struct buffers *buffers, const struct gp_problem *problem);
void buffers_free(struct buffers *buffers);

/* The same random numbers each time. A triangular matrix is small beside its unit diagonal. */
void buffers_fill(struct buffers *buffers, const struct gp_problem *problem);

/* Copies the results; gives the greatest difference from those copies, over the greatest value. */
void buffers_keep(struct buffers *buffers, const struct gp_problem *problem);
double buffers_difference(struct buffers *buffers, const struct gp_problem *problem);

/* Bytes a second, read and written, of the fastest copy of a large buffer. */
double buffers_bandwidth(struct buffers *buffers);

/* The median device time of a call. */
double time_calls(struct harness *harness, struct batch *batch);

#endif
