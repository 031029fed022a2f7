#include "worker.h"

#include "health.h"

#include "base/text.h"
#include "blas/probe.h"
#include "cli/cli.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* A driver's own clean-up may hang or crash, so a worker only ever ends by _exit. */
static void send_report(const struct report *report)
{
    fflush(stdout); /* what a kernel printed */
    if (!message_send(STDIN_FILENO, report, sizeof *report))
        _exit(CLI_DONE);
}

static void receive(void *data, size_t size)
{
    if (!message_receive(STDIN_FILENO, data, size))
        _exit(CLI_DONE);
}

static void exit_on_fault(enum gp_status status, const struct gp_error *err)
{
    if (status == GP_OK)
        return;
    send_report(&(struct report){.kind = REPORT_FAULT, .fault = *err});
    _exit(CLI_TROUBLE);
}

void worker_enter(enum phase phase)
{
    send_report(&(struct report){.kind = REPORT_PHASE, .phase = phase});
}

void worker_take_turn(struct worker *worker)
{
    if (worker->has_turn)
        return;
    send_report(&(struct report){.kind = REPORT_WANTS_TURN});
    receive(&worker->turn, sizeof worker->turn);
    worker->has_turn = true;
}

/* Together, the workers keep at most half of the device's memory between their turns. */
static int64_t share_of_memory(const struct worker *worker)
{
    return worker->harness.device.global_bytes / 2 / worker->setup.workers;
}

void worker_claim_memory(struct worker *worker, int64_t bytes)
{
    if (!(worker->harness.device.features & GP_FEATURE_CPU) || bytes > share_of_memory(worker))
        worker_take_turn(worker);
}

static void end_turn(struct worker *worker, enum report_kind kind, const struct result *result)
{
    int64_t held = (int64_t)(harness_held_bytes(&worker->harness) + worker_scratch_bytes());
    if (held > share_of_memory(worker) && kind != REPORT_TAINTED) {
        harness_unload(&worker->harness);
        worker_release_scratch();
    }
    worker->has_turn = false;
    send_report(&(struct report){.kind = kind, .result = *result});
}

void worker_report_verdict(struct worker *worker, const struct result *result)
{
    end_turn(worker, REPORT_VERDICT, result);
}

/* Stores a failure against the candidate, once it is clear that the host is not at fault. */
static void record_failure(struct worker *worker, const struct gp_error *failure,
                           struct result *result)
{
    struct gp_error err;
    if (failure->status != GP_BUILD && failure->status != GP_LAUNCH && failure->status != GP_UNFIT)
        exit_on_fault(failure->status, failure);
    worker_enter(PHASE_CHECK);
    if (failure->status == GP_BUILD)
        exit_on_fault(health_check_compiler(&worker->harness, false, &err), &err);
    if (failure->status == GP_LAUNCH && health_check_harness(&worker->harness, &err) != GP_OK)
        worker->is_tainted = true;
    result->outcome = failure->status == GP_BUILD    ? BUILD
                      : failure->status == GP_LAUNCH ? LAUNCH
                                                     : UNFIT;
    result->sample_count = 0;
    gp_text_print(result->detail, sizeof result->detail, "%s", failure->message);
}

static void serve(struct worker *worker)
{
    struct request request;
    struct result result = {0};
    struct gp_error err;
    receive(&request, sizeof request);
    char *text = calloc(request.text_bytes + 1, 1);
    if (!text)
        exit_on_fault(gp_fail_memory(&err), &err);
    receive(text, request.text_bytes);
    enum gp_status status = request.source == SOURCE_T1
                                ? worker_run_t1(worker, &request, text, &result, &err)
                                : worker_run_generated(worker, &request, text, &result, &err);
    free(text);
    if (status != GP_OK)
        record_failure(worker, &err, &result);
    end_turn(worker, worker->is_tainted ? REPORT_TAINTED : REPORT_DONE, &result);
}

static enum gp_status start(struct worker *worker, struct gp_error *err)
{
    const struct setup *setup = &worker->setup;
    struct report report = {.kind = REPORT_DEVICE};
    cl_device_id id;
    GP_TRY(gp_cl_choose(setup->has_device ? setup->device : NULL, &id, err));
    GP_TRY(gp_describe(id, &report.device, err));
    send_report(&report);
    GP_TRY(harness_open(&worker->harness, id, &report.device, err));
    /* On a CPU this also compiles the harness's kernels, outside any candidate's time limit. */
    if (setup->checks_host || report.device.features & GP_FEATURE_CPU)
        GP_TRY(health_check_harness(&worker->harness, err));
    return setup->checks_host ? health_check_compiler(&worker->harness, true, err) : GP_OK;
}

int worker_main(void)
{
    static struct worker worker;
    struct gp_error err;
    /* If kbench has died before this, the first report finds nobody there. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "kbench-worker");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGTTOU, SIG_IGN);
    receive(&worker.setup, sizeof worker.setup);
    worker_enter(PHASE_START);
    exit_on_fault(start(&worker, &err), &err);
    send_report(&(struct report){.kind = REPORT_READY});
    for (;;)
        serve(&worker);
}
