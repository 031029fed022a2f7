#include "crew.h"

#include "process.h"
#include "statistics.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* A build may lie on any of WAYS shelves. A CPU driver's programs take megabytes each. */
enum { WAYS = 8, CPU_PROGRAMS = 128 };
enum { START_SECONDS = 300, CHECK_SECONDS = 60 };
#define CONTEXT_BYTES (INT64_C(1) << 30) /* of a GPU's memory, for each worker */

static bool is_cpu(const struct crew *crew)
{
    return crew->device.features & GP_FEATURE_CPU;
}

static int most_workers(const struct options *options)
{
    return options->workers ? options->workers : (int)gp_min(process_count_cores(), MOST_WORKERS);
}

static void hire(struct crew *crew, struct member *member, bool is_witness)
{
    const struct options *options = crew->options;
    struct briefing briefing = {
        .has_device = options->device != NULL,
        .is_cold = options->is_cold,
        .doubts_host = is_witness,
        .workers = most_workers(options),
        .seed = options->seed,
    };
    if (options->device)
        gp_text_print(briefing.device, sizeof briefing.device, "%s", options->device);
    member->pid = process_start(&member->socket);
    member->phase = PHASE_START;
    member->seconds = 0;
    member->is_witness = is_witness;
    message_send(member->socket, &briefing, sizeof briefing);
}

void crew_start(struct crew *crew, const struct options *options)
{
    *crew = (struct crew){.options = options, .size = 1};
    crew->members = cli_need(calloc(most_workers(options), sizeof *crew->members));
    hire(crew, &crew->members[0], false);
}

void crew_stop(struct crew *crew)
{
    /* Contexts are slow to end, so let them all begin to. */
    for (int i = 0; i < crew->size; i++)
        if (crew->members[i].pid)
            kill(-crew->members[i].pid, SIGKILL);
    for (int i = 0; i < crew->size; i++)
        if (crew->members[i].pid)
            process_end(crew->members[i].pid, crew->members[i].socket);
    free(crew->members);
    crew->size = 0;
}

static void learn_device(struct crew *crew, const struct gp_device *device)
{
    if (crew->knows_device)
        return;
    crew->device = *device;
    crew->knows_device = crew->has_changed = true;
    crew->size = most_workers(crew->options);
    if (!crew->options->workers && !is_cpu(crew))
        crew->size = (int)gp_max(gp_min(crew->size, device->global_bytes / CONTEXT_BYTES), 1);
    if (!crew->options->is_quiet)
        cli_remark("on %s", device->name);
}

/* ---- Turns */

static void pause_member(struct member *member, bool is_paused)
{
    if (member->pid && member->is_paused != is_paused)
        kill(-member->pid, is_paused ? SIGSTOP : SIGCONT);
    member->is_paused = member->pid && is_paused;
}

/* On a CPU, whatever else runs takes from the kernel that is being timed. */
static void pause_others(struct crew *crew)
{
    for (struct member *member = crew->members; member < crew->members + crew->size; member++)
        pause_member(member, is_cpu(crew) && crew->on_device && member != crew->on_device &&
                                 member->phase != PHASE_WAIT);
}

static void enter(struct member *member, enum phase phase)
{
    member->phase = phase;
    member->seconds = 0;
}

static double *best_of(struct crew *crew, const struct job *job)
{
    size_t place = job->problem_hash % KEPT_BESTS;
    if (crew->bests[place].problem_hash != job->problem_hash || crew->bests[place].seconds == 0) {
        crew->bests[place].problem_hash = job->problem_hash;
        crew->bests[place].seconds = INFINITY;
    }
    return &crew->bests[place].seconds;
}

void crew_pass_turn(struct crew *crew)
{
    struct member *next = NULL;
    for (struct member *member = crew->members; member < crew->members + crew->size; member++)
        if (!crew->on_device && member->ticket && (!next || member->ticket < next->ticket))
            next = member;
    if (next)
        crew->on_device = next;
    pause_others(crew);
    if (!next)
        return;
    double best = next->job->best > 0 ? next->job->best : *best_of(crew, next->job);
    struct turn turn = {crew->options->prune > 0 ? crew->options->prune * best : INFINITY};
    next->ticket = 0;
    enter(next, PHASE_CHECK);
    message_send(next->socket, &turn, sizeof turn);
}

static void end_turn(struct crew *crew, const struct member *member)
{
    if (crew->on_device == member)
        crew->on_device = NULL;
}

/* ---- Jobs */

bool crew_is_free(const struct crew *crew, const struct member *member)
{
    return !member->job && !member->is_dismissed && !(is_cpu(crew) && crew->on_device);
}

static int first_shelf(const struct crew *crew, uint64_t key)
{
    return (int)(key % ((is_cpu(crew) ? CPU_PROGRAMS : MOST_PROGRAMS) / WAYS)) * WAYS;
}

static int find_shelf(const struct crew *crew, const struct member *member, uint64_t key,
                      uint64_t content)
{
    for (int first = first_shelf(crew, key), shelf = first; shelf < first + WAYS; shelf++)
        if (member->keys[shelf] == content)
            return shelf;
    return -1;
}

bool crew_has_build(const struct crew *crew, const struct member *member, uint64_t key)
{
    return find_shelf(crew, member, key, key) >= 0;
}

static void shelve(struct crew *crew, struct member *member, struct order *order)
{
    order->shelf = find_shelf(crew, member, order->key, order->key);
    if (order->shelf < 0)
        order->shelf = find_shelf(crew, member, order->key, 0);
    if (order->shelf < 0)
        order->shelf = first_shelf(crew, order->key) + (int)(member->evictions++ % WAYS);
    member->keys[order->shelf] = order->key;
}

/* A send fails only if the worker has died, which its socket will show. */
static void send_order(struct member *member)
{
    const struct job *job = member->job;
    enter(member, PHASE_BUILD);
    if (message_send(member->socket, &job->order, sizeof job->order))
        message_send(member->socket, job->text, job->order.text_bytes);
}

void crew_assign(struct crew *crew, struct member *member, struct job *job)
{
    member->job = job;
    job->state = JOB_TAKEN;
    shelve(crew, member, &job->order);
    if (!member->pid)
        hire(crew, member, false);
    if (member->phase != PHASE_START)
        send_order(member);
}

static void release_job(struct crew *crew, struct member *member, enum job_state state)
{
    struct job *job = member->job;
    member->job = NULL;
    crew->has_changed = true;
    if (!job)
        return;
    job->state = state;
    if (state == JOB_DONE && job->result.outcome == OK && job->result.sample_count > 0) {
        double *best = best_of(crew, job);
        *best = fmin(*best, summarise(job->result.samples, job->result.sample_count).median);
    }
}

/* ---- Failures */

static int fire(struct crew *crew, struct member *member)
{
    int status = process_end(member->pid, member->socket);
    end_turn(crew, member);
    *member = (struct member){.job = member->job, .phase = PHASE_WAIT};
    crew->has_changed = true;
    return status;
}

/* A device may allow only so many contexts; then the workers that it has will do. */
static void fail_to_start(struct crew *crew, struct member *member, const char *why)
{
    bool is_alone = true;
    for (struct member *other = crew->members; other < crew->members + crew->size; other++)
        is_alone &= other == member || !other->pid;
    if (is_alone || member->is_witness) {
        if (member->is_witness)
            cli_die("the device or the host has failed: %s", why);
        cli_die("%s", why);
    }
    if (member->pid)
        fire(crew, member);
    member->is_dismissed = true;
    release_job(crew, member, JOB_QUEUED);
    if (crew->has_started)
        gp_log(GP_LOG_WARNING, "going on with one worker less: %s", why);
}

/* The process is gone. Its job's failure counts once a new process has found the host sound. */
static void suspect(struct crew *crew, struct member *member)
{
    const struct job *job = member->job;
    if (!job || job->has_verdict || job->result.outcome == WRONG)
        release_job(crew, member, JOB_DONE);
    else
        hire(crew, member, true);
}

GP_PRINTF(3, 4) static void fail_job(struct job *job, enum outcome outcome, const char *format, ...)
{
    if (!job || job->has_verdict)
        return;
    va_list args;
    va_start(args, format);
    job->result = (struct result){.outcome = outcome};
    gp_text_vprint(job->result.detail, sizeof job->result.detail, format, args);
    va_end(args);
}

static const char *const activities[] = {
    [PHASE_START] = "starting a worker",   [PHASE_BUILD] = "the build",
    [PHASE_FIRST_RUN] = "the first run",   [PHASE_RUN] = "a run",
    [PHASE_CHECK] = "checking the result", [PHASE_WAIT] = "waiting for the device",
};

static void mourn(struct crew *crew, struct member *member)
{
    enum phase phase = member->phase;
    bool was_used = member->served > 0, was_witness = member->is_witness;
    int status = fire(crew, member);
    char why[128];
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        cli_die("a worker was killed, perhaps for lack of memory; try fewer --workers");
    if (WIFSIGNALED(status))
        gp_text_print(why, sizeof why, "%s ended in a signal: %s", activities[phase],
                      strsignal(WTERMSIG(status)));
    else
        gp_text_print(why, sizeof why, "%s ended the process with status %d", activities[phase],
                      WEXITSTATUS(status));
    if (phase == PHASE_START) {
        member->is_witness = was_witness;
        fail_to_start(crew, member, why);
    } else if (was_used && member->job && !member->job->has_verdict) {
        /* An earlier kernel may have done the damage, so this one gets a clean process. */
        crew_assign(crew, member, member->job);
    } else {
        fail_job(member->job, CRASH, "%s", why);
        suspect(crew, member);
    }
}

/* Far beyond any sound kernel: a few seconds, and time for 0.5 GFLOP/s on each compute unit. */
static double run_limit(const struct crew *crew, const struct job *job)
{
    if (crew->options->timeout > 0)
        return crew->options->timeout;
    double rate = 0.5e9 * (double)gp_max(crew->device.compute_units, 1);
    return (is_cpu(crew) || job->order.source == SOURCE_T1 ? 20 : 3) +
           ceil(gp_problem_flops(&job->order.problem) / rate);
}

static double time_limit(const struct crew *crew, const struct member *member)
{
    switch (member->phase) {
    case PHASE_START:
        return START_SECONDS;
    case PHASE_BUILD:
        return crew->options->build_timeout;
    case PHASE_FIRST_RUN:
        return fmax(crew->options->build_timeout, run_limit(crew, member->job));
    case PHASE_RUN:
        return run_limit(crew, member->job);
    case PHASE_CHECK:
        return fmax(CHECK_SECONDS, run_limit(crew, member->job));
    default:
        return INFINITY;
    }
}

static void enforce_limit(struct crew *crew, struct member *member)
{
    double limit = time_limit(crew, member);
    if (member->seconds <= limit)
        return;
    if (member->phase == PHASE_START)
        cli_die("the device has not answered in %g s", limit);
    fail_job(member->job, TIMEOUT, "%s took more than %g s", activities[member->phase], limit);
    fire(crew, member);
    suspect(crew, member);
}

/* ---- Reports */

static void welcome(struct crew *crew, struct member *member)
{
    crew->has_started = true;
    enter(member, PHASE_WAIT);
    if (member->is_witness)
        release_job(crew, member, JOB_DONE);
    member->is_witness = false;
    if (member->job)
        send_order(member);
}

static void take_result(struct crew *crew, struct member *member, const struct report *report)
{
    member->job->result = report->result;
    end_turn(crew, member);
    if (report->kind == REPORT_VERDICT) {
        member->job->has_verdict = true;
    } else if (report->kind == REPORT_DONE) {
        member->served++;
        enter(member, PHASE_WAIT);
        release_job(crew, member, JOB_DONE);
    } else {
        fire(crew, member);
        suspect(crew, member);
    }
}

static void take_fault(struct crew *crew, struct member *member, struct gp_error *fault)
{
    if (member->phase == PHASE_START) {
        fail_to_start(crew, member, fault->message);
        return;
    }
    const struct job *job = member->job;
    if (fault->status == GP_INVALID && job->order.source == SOURCE_FILE)
        gp_error_locate(fault, gp_row_get(&job->row, "kernel"), 0);
    if (fault->status == GP_INVALID)
        gp_error_locate(fault, job->row.file, job->row.line);
    cli_die("%s", fault->message);
}

static void hear(struct crew *crew, struct member *member)
{
    struct report report;
    if (!message_receive(member->socket, &report, sizeof report)) {
        mourn(crew, member);
    } else if (report.kind == REPORT_DEVICE) {
        learn_device(crew, &report.device);
    } else if (report.kind == REPORT_READY) {
        welcome(crew, member);
    } else if (report.kind == REPORT_PHASE) {
        enter(member, report.phase);
    } else if (report.kind == REPORT_WANTS_TURN) {
        member->ticket = ++crew->tickets;
        enter(member, PHASE_WAIT);
    } else if (report.kind == REPORT_FAULT) {
        take_fault(crew, member, &report.fault);
    } else {
        take_result(crew, member, &report);
    }
}

int crew_watch(const struct crew *crew, struct pollfd *watched)
{
    for (int i = 0; i < crew->size; i++) {
        const struct member *member = &crew->members[i];
        watched[i] =
            (struct pollfd){member->pid && !member->is_paused ? member->socket : -1, POLLIN, 0};
    }
    return crew->size;
}

void crew_attend(struct crew *crew, const struct pollfd *watched, int count, double seconds)
{
    for (int i = 0; i < count; i++) {
        struct member *member = &crew->members[i];
        if (watched[i].fd < 0)
            continue;
        member->seconds += seconds;
        if (watched[i].revents)
            hear(crew, member);
        else
            enforce_limit(crew, member);
    }
}
