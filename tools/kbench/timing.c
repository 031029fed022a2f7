#include "timing.h"

#include "base/number.h"
#include "base/statistics.h"

#include <math.h>

#define LONG_CALL 2e-3    /* seconds; beside this, a launch and the state of the caches are noise */
#define STABLE_ERROR 3e-3 /* of the median, as the spread over the root of the count */
enum { MOST_CALLS = 64, LEAST_SAMPLES = 5, LEAST_LONG_SAMPLES = 3 };

/* In seconds: how long a sample should be, and when to stop waiting for a stable median. */
static const struct pace {
    double sample, patience;
} gpu_pace = {3e-4, 6e-3}, cpu_pace = {1e-3, 5e-2};

static bool is_cpu(const struct worker *worker)
{
    return worker->harness.device.features & GP_FEATURE_CPU;
}

/* Waits until the driver has compiled the last kernel of a call, and so all of them. */
static void await_start(struct worker *worker, cl_event last)
{
    cl_int state;
    clFlush(worker->harness.queue);
    for (long pause = 20000; clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                            &state, NULL) == CL_SUCCESS &&
                             state > CL_RUNNING;
         pause = gp_min(2 * pause, 5000000))
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    worker_enter(PHASE_RUN);
}

/* Makes `calls` calls back to back. `seconds` is the mean, and never 0. */
static enum gp_status run_batch(struct worker *worker, struct candidate *candidate, int calls,
                                double *seconds, struct gp_error *err)
{
    cl_event first = NULL, last = NULL;
    enum gp_status status = GP_OK;
    bool may_compile = !candidate->has_run && is_cpu(worker);
    candidate->has_run = true;
    worker_enter(may_compile ? PHASE_FIRST_RUN : PHASE_RUN);
    double start = gp_clock_now();
    for (int i = 0; i < calls && status == GP_OK; i++)
        status = candidate->enqueue(candidate->self, i ? NULL : &first,
                                    i + 1 < calls ? NULL : &last, err);
    if (status == GP_OK && may_compile)
        await_start(worker, last);
    if (status == GP_OK)
        status = harness_finish(&worker->harness, err);
    if (status == GP_OK)
        status = harness_status(clWaitForEvents(1, &last), "the kernel failed", err);
    if (status == GP_OK) {
        double wall = fmax(gp_clock_now() - start, 1e-9),
               device = stopwatch_between(first, CL_PROFILING_COMMAND_START, last);
        *seconds = (device > 0 ? device : wall) / calls;
    }
    if (first)
        clReleaseEvent(first);
    if (last)
        clReleaseEvent(last);
    return status;
}

enum gp_status timing_call(struct worker *worker, struct candidate *candidate, struct gp_error *err)
{
    double fastest = candidate->has_run ? candidate->fastest : INFINITY;
    GP_TRY(run_batch(worker, candidate, 1, &candidate->seconds, err));
    candidate->fastest = fmin(fastest, candidate->seconds);
    worker_enter(PHASE_CHECK);
    return GP_OK;
}

static enum gp_status enqueue_in_batch(void *self, cl_event *done, struct gp_error *err)
{
    const struct candidate *candidate = self;
    return candidate->enqueue(candidate->self, NULL, done, err);
}

static enum gp_status take_sample(struct worker *worker, struct candidate *candidate, int calls,
                                  struct result *result, struct gp_error *err)
{
    double seconds = 0;
    if (worker->setup.is_cold) {
        worker_enter(PHASE_CHECK);
        GP_TRY(harness_flush_caches(&worker->harness, err));
    }
    /* A GPU can run short calls faster than the host enqueues them. */
    if (calls > 1 && !is_cpu(worker)) {
        struct stopwatch stopwatch = stopwatch_for(&worker->harness);
        candidate->batch.enqueue = enqueue_in_batch;
        candidate->batch.self = candidate;
        worker_enter(PHASE_RUN);
        GP_TRY(stopwatch_time(&stopwatch, &candidate->batch, calls, &seconds, err));
    }
    if (seconds == 0)
        GP_TRY(run_batch(worker, candidate, calls, &seconds, err));
    result->samples[result->sample_count++] = (float)seconds;
    return GP_OK;
}

static bool is_enough(const struct result *result, double seconds_left)
{
    struct gp_summary summary = gp_summarise(result->samples, result->sample_count);
    if (result->sample_count < (summary.median < LONG_CALL ? LEAST_SAMPLES : LEAST_LONG_SAMPLES))
        return false;
    return result->sample_count == MOST_SAMPLES || seconds_left <= 0 ||
           summary.spread <= STABLE_ERROR * sqrt(result->sample_count);
}

/* One hiccup can spoil a sample, so the earlier calls must agree, and a short one is repeated. */
static enum gp_status prune_if_slow(struct worker *worker, struct candidate *candidate, int calls,
                                    struct result *result, struct gp_error *err)
{
    if (candidate->fastest <= worker->turn.cutoff && !worker->setup.is_cold)
        return GP_OK;
    if (result->samples[0] > worker->turn.cutoff && result->samples[0] < LONG_CALL) {
        GP_TRY(take_sample(worker, candidate, calls, result, err));
        result->samples[0] = fminf(result->samples[0], result->samples[1]);
        result->sample_count = 1;
    }
    result->is_pruned = result->samples[0] > worker->turn.cutoff;
    return GP_OK;
}

enum gp_status timing_sample(struct worker *worker, struct candidate *candidate, int runs,
                             bool alone, struct result *result, struct gp_error *err)
{
    const struct pace *pace = is_cpu(worker) ? &cpu_pace : &gpu_pace;
    bool is_cold = worker->setup.is_cold;
    if (runs == 0)
        return GP_OK;
    worker_take_turn(worker);
    double deadline = gp_clock_now() + pace->patience;
    if (!alone || candidate->seconds < LONG_CALL)
        GP_TRY(timing_call(worker, candidate, err));
    int calls = is_cold ? 1 : (int)fmin(ceil(pace->sample / candidate->seconds), MOST_CALLS);
    if (candidate->seconds >= LONG_CALL && !is_cold)
        result->samples[result->sample_count++] = (float)candidate->seconds;
    else
        GP_TRY(take_sample(worker, candidate, calls, result, err));
    if (runs == RUNS_AS_NEEDED)
        GP_TRY(prune_if_slow(worker, candidate, calls, result, err));
    while (runs == RUNS_AS_NEEDED
               ? !result->is_pruned && !is_enough(result, deadline - gp_clock_now())
               : result->sample_count < runs)
        GP_TRY(take_sample(worker, candidate, calls, result, err));
    return GP_OK;
}
