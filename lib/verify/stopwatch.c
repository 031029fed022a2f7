#include "verify/stopwatch.h"

#include "base/number.h"
#include "verify/launch.h"

#include <math.h>

#define USUAL_HOST_SECONDS 1e-5 /* to enqueue a call, until that has been measured */
#define SPARE_SECONDS 1e-4
enum { CALIBRATION_TURNS = 100000, MOST_DOUBLINGS = 3 };

double stopwatch_between(cl_event first, cl_profiling_info point, cl_event last)
{
    cl_ulong start, end;
    if (clGetEventProfilingInfo(first, point, sizeof start, &start, NULL) ||
        clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
        return 0;
    return end > start && start != 0 ? (double)(end - start) * 1e-9 : 0;
}

static enum gp_status launch_delay(struct harness *harness, cl_uint turns, cl_event *event,
                                   struct gp_error *err)
{
    cl_uint flag = FLAG_UNREAD;
    const struct argument arguments[] = {ARGUMENT(turns), ARGUMENT(harness->flags.memory),
                                         ARGUMENT(flag)};
    return harness_launch(harness, KERNEL_DELAY, arguments, GP_COUNT(arguments), 1, event, err);
}

/* The first launch may load the kernel, so the second is measured. */
static enum gp_status calibrate(struct harness *harness, struct gp_error *err)
{
    cl_event event = NULL;
    GP_TRY(launch_delay(harness, 1, NULL, err));
    GP_TRY(launch_delay(harness, CALIBRATION_TURNS, &event, err));
    enum gp_status status = harness_finish(harness, err);
    double seconds = stopwatch_between(event, CL_PROFILING_COMMAND_START, event);
    harness->delay_turns = seconds > 0 ? CALIBRATION_TURNS / seconds : 1e8;
    clReleaseEvent(event);
    return status;
}

static enum gp_status delay(struct stopwatch *stopwatch, double seconds, struct gp_error *err)
{
    struct harness *harness = stopwatch->harness;
    if (harness->delay_turns == 0)
        GP_TRY(calibrate(harness, err));
    return launch_delay(harness, (cl_uint)fmin(seconds * harness->delay_turns, 1e9),
                        &stopwatch->delayed, err);
}

static enum gp_status stop(struct stopwatch *stopwatch, bool *is_late, double *seconds,
                           struct gp_error *err)
{
    cl_int state = CL_RUNNING;
    clFlush(stopwatch->harness->queue);
    clGetEventInfo(stopwatch->delayed, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                   NULL);
    *is_late = state == CL_COMPLETE;
    GP_TRY(harness_finish(stopwatch->harness, err));
    GP_TRY(harness_status(clWaitForEvents(1, &stopwatch->last), "the kernel failed", err));
    *seconds = stopwatch_between(stopwatch->delayed, CL_PROFILING_COMMAND_END, stopwatch->last);
    return GP_OK;
}

struct stopwatch stopwatch_for(struct harness *harness)
{
    return (struct stopwatch){delay, stop, harness, NULL, NULL};
}

static enum gp_status time_once(struct stopwatch *stopwatch, struct batch *batch, int calls,
                                bool *is_late, double *seconds, struct gp_error *err)
{
    double each = batch->host_seconds > 0 ? batch->host_seconds : USUAL_HOST_SECONDS;
    GP_TRY(stopwatch->delay(stopwatch, ldexp(1.5 * each * calls + SPARE_SECONDS, batch->doublings),
                            err));
    double start = gp_clock_now();
    for (int i = 0; i < calls; i++)
        GP_TRY(batch->enqueue(batch->self, i + 1 < calls ? NULL : &stopwatch->last, err));
    each = (gp_clock_now() - start) / calls;
    batch->host_seconds = batch->host_seconds > 0 ? fmin(batch->host_seconds, each) : each;
    return stopwatch->stop(stopwatch, is_late, seconds, err);
}

/* A library that waits for the device within a call is always late, so the retries are few. */
enum gp_status stopwatch_time(struct stopwatch *stopwatch, struct batch *batch, int calls,
                              double *seconds, struct gp_error *err)
{
    for (;; batch->doublings++) {
        bool is_late = false;
        enum gp_status status = time_once(stopwatch, batch, calls, &is_late, seconds, err);
        if (stopwatch->delayed)
            clReleaseEvent(stopwatch->delayed);
        if (stopwatch->last)
            clReleaseEvent(stopwatch->last);
        stopwatch->delayed = stopwatch->last = NULL;
        GP_TRY(status);
        *seconds /= calls;
        if (!is_late || batch->doublings == MOST_DOUBLINGS)
            return GP_OK;
    }
}
