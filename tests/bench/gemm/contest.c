#include "contest.h"

#include "base/number.h"
#include "base/statistics.h"
#include "cli/cli.h"
#include "verify/verdict.h"

#include <math.h>
#include <string.h>

/* Seconds. Beside a sample, the cost of starting and ending it must be small. */
#define GPU_SAMPLE 2e-3
#define CPU_SAMPLE 5e-2
#define SLOW_CALL 0.5                                /* beyond this, three rounds will do */
enum { MOST_CALLS = 1000, MOST_QUEUED_CALLS = 100 }; /* a driver's queue is only so long */

/* Enqueues `calls` calls back to back, and waits once. */
static enum gp_status time_calls(struct harness *harness, const struct peer *peer,
                                 const struct task *task, int calls, double *seconds,
                                 struct gp_error *err)
{
    if (peer->wait)
        GP_TRY(peer->wait(harness, err));
    double start = gp_clock_now();
    for (int i = 0; i < calls; i++)
        GP_TRY(peer->call(harness, task, err));
    if (peer->wait)
        GP_TRY(peer->wait(harness, err));
    *seconds = (gp_clock_now() - start) / calls;
    return GP_OK;
}

static enum gp_status check_result(struct harness *harness, const struct peer *peer,
                                   const struct task *task, const struct trial *trial,
                                   struct verdict *verdict, struct gp_error *err)
{
    double seconds;
    GP_TRY(harness_load(harness, trial, err));
    if (peer->load)
        GP_TRY(peer->load(harness, task, err));
    GP_TRY(time_calls(harness, peer, task, 1, &seconds, err));
    if (peer->collect)
        GP_TRY(peer->collect(harness, task, err));
    return verdict_reach(harness, trial, verdict, err);
}

/* The peers have no formats or scales, so they multiply plain matrices of the same dtype. */
static struct task task_of(const struct contest *contest, int peer)
{
    struct task task = contest->task;
    if (peer != GPUPORT && gp_problem_is_quantised(&task.problem)) {
        memset(task.problem.coding, 0, sizeof task.problem.coding);
        gp_problem_pack(&task.problem);
    }
    return task;
}

static void disqualify(struct contest *contest, int peer, const char *failure, const char *reason)
{
    contest->scores[peer].failure = failure;
    cli_remark("%s in %s: %s: %s: %s", contest->name, gp_dtype_names[contest->task.problem.dtype],
               peers[peer]->name, failure, reason);
}

static bool qualifies(struct harness *harness, struct contest *contest, int peer,
                      const struct trial *trial)
{
    struct gp_error err;
    struct verdict verdict;
    const struct task task = task_of(contest, peer);
    enum gp_status status = check_result(harness, peers[peer], &task, trial, &verdict, &err);
    if (status != GP_OK)
        disqualify(contest, peer, status == GP_UNFIT ? "unfit" : "failed", err.message);
    else if (verdict.is_wrong)
        disqualify(contest, peer, "wrong", verdict.detail);
    return !contest->scores[peer].failure;
}

/* By default cuBLAS may round the parts of a split sum to a 16-bit result's type. The
 * transforms of cuDNN's fast algorithms lose some bits too. */
static void allow_rounded_parts(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    double step = problem->out_dtype == GP_F16    ? 0x1p-10
                  : problem->out_dtype == GP_BF16 ? 0x1p-7
                  : problem->op == GP_CONV        ? 0x1p-14
                                                  : 0;
    trial->tolerance.absolute += 4 * step * fabs(problem->alpha[0]) * sqrt((double)problem->k);
}

/* Leaves the random data loaded, and returns the entrants that gave the right result. */
static unsigned verify(struct harness *harness, struct contest *contest, unsigned entrants)
{
    struct gp_error err;
    struct trial *trial;
    if (entrants & ~(1u << GPUPORT)) {
        const struct task plain = task_of(contest, GPUPORT + 1);
        cli_check(trial_make(&plain.problem, TRIAL_RANDOM, 1, &trial, &err), &err);
        allow_rounded_parts(trial);
        for (int peer = GPUPORT + 1; peer < PEERS; peer++)
            if (entrants & 1u << peer && !qualifies(harness, contest, peer, trial))
                entrants &= ~(1u << peer);
        trial_free(trial);
    }
    for (enum trial_kind kind = 0; kind < TRIAL_KINDS; kind++) {
        cli_check(trial_make(&contest->task.problem, kind, 1, &trial, &err), &err);
        if (entrants & 1u << GPUPORT && !qualifies(harness, contest, GPUPORT, trial))
            entrants &= ~(1u << GPUPORT);
        if (kind == TRIAL_RANDOM)
            cli_check(harness_load(harness, trial, &err), &err);
        trial_free(trial);
    }
    return entrants;
}

/* One peer's samples of one task. */
struct series {
    struct harness *harness;
    const struct peer *peer;
    struct task task;
    struct batch batch;
    int calls, count;
    float samples[MOST_ROUNDS];
};

static enum gp_status enqueue(void *self, cl_event *done, struct gp_error *err)
{
    struct series *series = self;
    series->task.done = done;
    enum gp_status status = series->peer->call(series->harness, &series->task, err);
    series->task.done = NULL;
    return status;
}

static bool has_device_time(const struct series *series)
{
    return series->peer->stopwatch && !(series->harness->device.features & GP_FEATURE_CPU);
}

static enum gp_status measure(struct series *series, int calls, double *seconds,
                              struct gp_error *err)
{
    if (!has_device_time(series))
        return time_calls(series->harness, series->peer, &series->task, calls, seconds, err);
    struct stopwatch stopwatch = series->peer->stopwatch(series->harness);
    GP_TRY(stopwatch_time(&stopwatch, &series->batch, calls, seconds, err));
    return *seconds > 0 ? GP_OK : gp_fail(err, "the device's clock gives no time");
}

/* A short call is first made untimed, which brings back the peer's context and its caches. */
static enum gp_status take_sample(struct series *series, struct gp_error *err)
{
    bool is_cpu = series->harness->device.features & GP_FEATURE_CPU;
    double wanted = is_cpu ? CPU_SAMPLE : GPU_SAMPLE, seconds = 0;
    if (series->count >= 3 && series->samples[0] > SLOW_CALL)
        return GP_OK;
    /* Loads that ask to be evicted first would leave whatever the cache holds in it for good. */
    if (series->task.rotates) {
        GP_TRY(harness_flush_caches(series->harness, err));
        GP_TRY(harness_finish(series->harness, err));
    }
    if (series->calls != 1)
        GP_TRY(time_calls(series->harness, series->peer, &series->task, 1, &seconds, err));
    if (series->calls == 0 && seconds < wanted)
        GP_TRY(measure(series, seconds < wanted / 16 ? 8 : 1, &seconds, err));
    if (series->calls == 0)
        series->calls = (int)fmin(ceil(wanted / seconds),
                                  has_device_time(series) ? MOST_QUEUED_CALLS : MOST_CALLS);
    GP_TRY(measure(series, series->calls, &seconds, err));
    series->samples[series->count++] = (float)seconds;
    return GP_OK;
}

/* The peers take turns, in an order that alternates, so that heat and noise fall on all alike. */
static void race(struct harness *harness, struct contest *contest, unsigned entrants, int rounds)
{
    struct series series[PEERS];
    struct gp_error err;
    for (int peer = 0; peer < PEERS; peer++)
        series[peer] = (struct series){harness, peers[peer], task_of(contest, peer),
                                       .batch = {.enqueue = enqueue, .self = &series[peer]}};
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < PEERS; i++) {
            int peer = round % 2 ? PEERS - 1 - i : i;
            if (entrants & 1u << peer && !contest->scores[peer].failure &&
                take_sample(&series[peer], &err) != GP_OK)
                disqualify(contest, peer, "failed", err.message);
        }
    for (int peer = 0; peer < PEERS; peer++)
        if (series[peer].count > 0 && !contest->scores[peer].failure) {
            struct gp_summary summary = gp_summarise(series[peer].samples, series[peer].count);
            contest->scores[peer] = (struct score){summary.median, summary.spread,
                                                   series[peer].batch.host_seconds, NULL};
        }
}

void contest_hold(struct harness *harness, struct contest *contest, unsigned entrants, int rounds)
{
    struct gp_error err;
    for (int peer = 0; peer < PEERS; peer++)
        if (!peers[peer]->supports(&contest->task.problem))
            entrants &= ~(1u << peer);
    if (entrants == 0)
        return;
    if (harness_fit(&contest->task.problem, &harness->device, &err) != GP_OK) {
        disqualify(contest, GPUPORT, "unfit", err.message);
        return;
    }
    if (entrants & 1u << GPUPORT)
        peer_gpuport_config(harness, &contest->task, contest->config, sizeof contest->config);
    race(harness, contest, verify(harness, contest, entrants), rounds);
}

static double time_transfers(struct harness *harness, const cl_mem buffers[2], size_t bytes)
{
    enum { REPEATS = 4 };
    struct gp_error err;
    double start = gp_clock_now();
    for (int i = 0; i < REPEATS; i++)
        cli_check(buffers
                      ? harness_status(clEnqueueCopyBuffer(harness->queue, buffers[0], buffers[1],
                                                           0, 0, bytes, 0, NULL, NULL),
                                       "clEnqueueCopyBuffer", &err)
                      : harness_flush_caches(harness, &err),
                  &err);
    cli_check(harness_finish(harness, &err), &err);
    return (gp_clock_now() - start) / REPEATS;
}

double contest_measure_bandwidth(struct harness *harness)
{
    const struct gp_device *device = &harness->device;
    size_t bytes = gp_min(gp_min(device->buffer_bytes, device->global_bytes / 16),
                          device->features & GP_FEATURE_CPU ? 1 << 28 : 1 << 30) /
                   4096 * 4096;
    struct gp_error err;
    cl_mem buffers[2];
    cl_int code;
    for (int i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(harness->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
        cli_check(harness_status(code, "clCreateBuffer", &err), &err);
        clEnqueueFillBuffer(harness->queue, buffers[i], "data", 4, 0, bytes, 0, NULL, NULL);
    }
    double best = 0;
    for (int round = 0; round < 3; round++) {
        best = fmax(best, 2 * (double)bytes / time_transfers(harness, buffers, bytes));
        double seconds = time_transfers(harness, NULL, 0);
        best = fmax(best, (double)harness->cache_filler.bytes / seconds);
    }
    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    return best;
}
