/* Running a candidate under its time limits, and timing it. */
#ifndef KBENCH_TIMING_H
#define KBENCH_TIMING_H

#include "worker.h"

#include "verify/stopwatch.h"

struct candidate {
    /* Enqueues one call. `first` and `last` may be null, and are as for gp_program_enqueue. */
    enum gp_status (*enqueue)(void *self, cl_event *first, cl_event *last, struct gp_error *err);
    void *self;
    bool has_run;
    double seconds; /* of the latest timing_call, from its first kernel to the end of its last */
    double fastest; /* of all timing_calls */
    struct batch batch;
};

/* Makes one call, and waits for it. */
enum gp_status timing_call(struct worker *worker, struct candidate *candidate,
                           struct gp_error *err);

/*
 * Fills in the result's samples: `runs` of them, or RUNS_AS_NEEDED. If the latest timing_call was
 * `alone` on the device, warm and long, it is the first.
 */
enum gp_status timing_sample(struct worker *worker, struct candidate *candidate, int runs,
                             bool alone, struct result *result, struct gp_error *err);

#endif
