#include "worker.h"

#include "health.h"

#include "base/text.h"
#include "cli/cli.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* A driver's own clean-up may hang or crash, so a worker only ever ends by _exit. */
static void tell(const struct report *report)
{
    fflush(stdout); /* what a kernel printed */
    if (!message_send(STDIN_FILENO, report, sizeof *report))
        _exit(CLI_DONE);
}

static void hear(void *data, size_t size)
{
    if (!message_receive(STDIN_FILENO, data, size))
        _exit(CLI_DONE);
}

static void insist(enum gp_status status, const struct gp_error *err)
{
    if (status == GP_OK)
        return;
    tell(&(struct report){.kind = REPORT_FAULT, .fault = *err});
    _exit(CLI_TROUBLE);
}

void worker_enter(enum phase phase)
{
    tell(&(struct report){.kind = REPORT_PHASE, .phase = phase});
}

void worker_take_turn(struct worker *worker)
{
    if (worker->has_turn)
        return;
    tell(&(struct report){.kind = REPORT_WANTS_TURN});
    hear(&worker->turn, sizeof worker->turn);
    worker->has_turn = true;
}

/* Together, the workers keep at most half of the device's memory between their turns. */
static int64_t share_of_memory(const struct worker *worker)
{
    return worker->rig.device.global_bytes / 2 / worker->briefing.workers;
}

void worker_approach(struct worker *worker, int64_t bytes)
{
    if (!(worker->rig.device.features & GP_FEATURE_CPU) || bytes > share_of_memory(worker))
        worker_take_turn(worker);
}

static void end_turn(struct worker *worker, enum report_kind kind, const struct result *result)
{
    int64_t held = (int64_t)(rig_held_bytes(&worker->rig) + examine_scratch_bytes());
    if (held > share_of_memory(worker) && kind != REPORT_SPENT) {
        rig_unload(&worker->rig);
        examine_release_scratch();
    }
    worker->has_turn = false;
    tell(&(struct report){.kind = kind, .result = *result});
}

void worker_report_verdict(struct worker *worker, const struct result *result)
{
    end_turn(worker, REPORT_VERDICT, result);
}

/* Stores a failure against the candidate, once it is clear that the host is not at fault. */
static void blame(struct worker *worker, const struct gp_error *failure, struct result *result)
{
    struct gp_error err;
    if (failure->status != GP_BUILD && failure->status != GP_LAUNCH && failure->status != GP_UNFIT)
        insist(failure->status, failure);
    worker_enter(PHASE_CHECK);
    if (failure->status == GP_BUILD)
        insist(health_check_compiler(&worker->rig, false, &err), &err);
    if (failure->status == GP_LAUNCH && health_check_rig(&worker->rig, &err) != GP_OK)
        worker->is_spent = true;
    result->outcome = failure->status == GP_BUILD    ? BUILD
                      : failure->status == GP_LAUNCH ? LAUNCH
                                                     : UNFIT;
    result->sample_count = 0;
    gp_text_print(result->detail, sizeof result->detail, "%s", failure->message);
}

static void serve(struct worker *worker)
{
    struct order order;
    struct result result = {0};
    struct gp_error err;
    hear(&order, sizeof order);
    char *text = calloc(order.text_bytes + 1, 1);
    if (!text)
        insist(gp_fail_memory(&err), &err);
    hear(text, order.text_bytes);
    enum gp_status status = order.source == SOURCE_T1
                                ? examine_t1(worker, &order, text, &result, &err)
                                : examine_generated(worker, &order, text, &result, &err);
    free(text);
    if (status != GP_OK)
        blame(worker, &err, &result);
    end_turn(worker, worker->is_spent ? REPORT_SPENT : REPORT_DONE, &result);
}

static enum gp_status start(struct worker *worker, struct gp_error *err)
{
    const struct briefing *briefing = &worker->briefing;
    struct report report = {.kind = REPORT_DEVICE};
    cl_device_id id;
    GP_TRY(gp_cl_choose(briefing->has_device ? briefing->device : NULL, &id, err));
    GP_TRY(gp_cl_describe(id, &report.device, err));
    tell(&report);
    GP_TRY(rig_open(&worker->rig, id, &report.device, true, err));
    /* On a CPU this also compiles the rig's kernels, outside any candidate's time limit. */
    if (briefing->doubts_host || report.device.features & GP_FEATURE_CPU)
        GP_TRY(health_check_rig(&worker->rig, err));
    return briefing->doubts_host ? health_check_compiler(&worker->rig, true, err) : GP_OK;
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
    hear(&worker.briefing, sizeof worker.briefing);
    worker_enter(PHASE_START);
    insist(start(&worker, &err), &err);
    tell(&(struct report){.kind = REPORT_READY});
    for (;;)
        serve(&worker);
}
