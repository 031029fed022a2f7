/*
 * Device time. Calls are enqueued behind a long kernel, and timed by the device's clock from that
 * kernel's end to the last call's, so that the cost of enqueuing them does not count.
 */
#ifndef VERIFY_STOPWATCH_H
#define VERIFY_STOPWATCH_H

#include "verify/harness.h"

/* A queue with a clock: the harness's own, or that of another runtime. */
struct stopwatch {
    /* Enqueues a kernel that runs for about `seconds`. */
    enum gp_status (*delay)(struct stopwatch *stopwatch, double seconds, struct gp_error *err);
    /*
     * Tells whether that kernel has ended already, waits for the calls, and gives their time,
     * which is 0 if the clock cannot tell.
     */
    enum gp_status (*stop)(struct stopwatch *stopwatch, bool *is_late, double *seconds,
                           struct gp_error *err);
    struct harness *harness;
    cl_event delayed, last;
};

struct stopwatch stopwatch_for(struct harness *harness);

/* Calls of one kind. What is learnt of the host's speed carries over to the next batch. */
struct batch {
    /* Enqueues one call. If `done` is not null, OpenCL's calls set it to their last event. */
    enum gp_status (*enqueue)(void *self, cl_event *done, struct gp_error *err);
    void *self;
    double host_seconds; /* the least that enqueuing one call has taken; 0 at first */
    int doublings;       /* of the long kernel, for the times that it ended too soon */
};

/* The mean seconds of `calls` calls; 0 if the clock cannot tell. Returns when they are done. */
enum gp_status stopwatch_time(struct stopwatch *stopwatch, struct batch *batch, int calls,
                              double *seconds, struct gp_error *err);

/* From a profiling point of one event to the end of another; 0 if the clock cannot tell. */
double stopwatch_between(cl_event first, cl_profiling_info point, cl_event last);

#endif
