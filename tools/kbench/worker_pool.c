#include "worker_pool.h"

#include "base/number.h"
#include "base/statistics.h"
#include "base/text.h"
#include "cli/cli.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* A build may lie in any of WAYS slots. A CPU driver's programs take megabytes each. */
enum { WAYS = 8, CPU_PROGRAMS = 128 };
enum { START_SECONDS = 300, CHECK_SECONDS = 60 };
/* A phase's share of the CPU is measured from this long after its start, for at least as long. */
#define SAMPLE_SECONDS 0.15
#define CONTEXT_BYTES (INT64_C(1) << 30) /* of a GPU's memory, for each worker */

static bool is_cpu(const struct worker_pool *pool)
{
    return pool->device.features & GP_FEATURE_CPU;
}

static int most_workers(const struct options *options)
{
    return options->workers ? options->workers : (int)gp_min(process_count_cores(), MOST_WORKERS);
}

static void start_worker(struct worker_pool *pool, struct member *member, bool checks_host)
{
    const struct options *options = pool->options;
    struct setup setup = {
        .has_device = options->device != NULL,
        .is_cold = options->is_cold,
        .checks_host = checks_host,
        .workers = most_workers(options),
        .seed = options->seed,
    };
    if (options->device)
        gp_text_print(setup.device, sizeof setup.device, "%s", options->device);
    member->pid = process_start(&member->socket);
    member->phase = PHASE_START;
    member->seconds = member->sampled_at = 0;
    member->checks_host = checks_host;
    message_send(member->socket, &setup, sizeof setup);
}

void pool_start(struct worker_pool *pool, const struct options *options)
{
    *pool = (struct worker_pool){.options = options, .size = 1};
    pool->members = cli_need(calloc(most_workers(options), sizeof *pool->members));
    start_worker(pool, &pool->members[0], false);
}

void pool_stop(struct worker_pool *pool)
{
    /* Contexts are slow to end, so let them all begin to. */
    for (int i = 0; i < pool->size; i++)
        if (pool->members[i].pid)
            kill(-pool->members[i].pid, SIGKILL);
    for (int i = 0; i < pool->size; i++)
        if (pool->members[i].pid)
            process_end(pool->members[i].pid, pool->members[i].socket);
    free(pool->members);
    pool->size = 0;
}

static void learn_device(struct worker_pool *pool, const struct gp_device *device)
{
    if (pool->knows_device)
        return;
    pool->device = *device;
    pool->knows_device = pool->has_changed = true;
    pool->size = most_workers(pool->options);
    if (!pool->options->workers && !is_cpu(pool))
        pool->size = (int)gp_max(gp_min(pool->size, device->global_bytes / CONTEXT_BYTES), 1);
    if (!pool->options->is_quiet)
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
static void pause_others(struct worker_pool *pool)
{
    for (struct member *member = pool->members; member < pool->members + pool->size; member++)
        pause_member(member, is_cpu(pool) && pool->on_device && member != pool->on_device &&
                                 member->phase != PHASE_WAIT);
}

static void enter(struct member *member, enum phase phase)
{
    member->phase = phase;
    member->seconds = member->sampled_at = 0;
}

static double *best_of(struct worker_pool *pool, const struct job *job)
{
    size_t place = job->problem_hash % KEPT_BESTS;
    if (pool->bests[place].problem_hash != job->problem_hash || pool->bests[place].seconds == 0) {
        pool->bests[place].problem_hash = job->problem_hash;
        pool->bests[place].seconds = INFINITY;
    }
    return &pool->bests[place].seconds;
}

void pool_pass_turn(struct worker_pool *pool)
{
    struct member *next = NULL;
    for (struct member *member = pool->members; member < pool->members + pool->size; member++)
        if (!pool->on_device && member->ticket && (!next || member->ticket < next->ticket))
            next = member;
    if (next)
        pool->on_device = next;
    pause_others(pool);
    if (!next)
        return;
    double best = next->job->best > 0 ? next->job->best : *best_of(pool, next->job);
    struct turn turn = {pool->options->prune > 0 ? pool->options->prune * best : INFINITY};
    next->ticket = 0;
    enter(next, PHASE_CHECK);
    message_send(next->socket, &turn, sizeof turn);
}

static void end_turn(struct worker_pool *pool, const struct member *member)
{
    if (pool->on_device == member)
        pool->on_device = NULL;
}

/* ---- Jobs */

bool pool_is_free(const struct worker_pool *pool, const struct member *member)
{
    return !member->job && !member->is_disabled && !(is_cpu(pool) && pool->on_device);
}

static int first_slot(const struct worker_pool *pool, uint64_t key)
{
    return (int)(key % ((is_cpu(pool) ? CPU_PROGRAMS : MOST_PROGRAMS) / WAYS)) * WAYS;
}

static int find_slot(const struct worker_pool *pool, const struct member *member, uint64_t key,
                     uint64_t content)
{
    for (int first = first_slot(pool, key), slot = first; slot < first + WAYS; slot++)
        if (member->keys[slot] == content)
            return slot;
    return -1;
}

bool pool_has_build(const struct worker_pool *pool, const struct member *member, uint64_t key)
{
    return find_slot(pool, member, key, key) >= 0;
}

static void choose_slot(struct worker_pool *pool, struct member *member, struct request *request)
{
    request->slot = find_slot(pool, member, request->key, request->key);
    if (request->slot < 0)
        request->slot = find_slot(pool, member, request->key, 0);
    if (request->slot < 0)
        request->slot = first_slot(pool, request->key) + (int)(member->evictions++ % WAYS);
    member->keys[request->slot] = request->key;
}

/* A send fails only if the worker has died, which its socket will show. */
static void send_request(struct member *member)
{
    const struct job *job = member->job;
    enter(member, PHASE_BUILD);
    if (message_send(member->socket, &job->request, sizeof job->request))
        message_send(member->socket, job->text, job->request.text_bytes);
}

void pool_assign(struct worker_pool *pool, struct member *member, struct job *job)
{
    member->job = job;
    job->state = JOB_TAKEN;
    choose_slot(pool, member, &job->request);
    if (!member->pid)
        start_worker(pool, member, false);
    if (member->phase != PHASE_START)
        send_request(member);
}

static void release_job(struct worker_pool *pool, struct member *member, enum job_state state)
{
    struct job *job = member->job;
    member->job = NULL;
    pool->has_changed = true;
    if (!job)
        return;
    job->state = state;
    if (state == JOB_DONE && job->result.outcome == OK && job->result.sample_count > 0) {
        double *best = best_of(pool, job);
        *best = fmin(*best, gp_summarise(job->result.samples, job->result.sample_count).median);
    }
}

/* ---- Failures */

static int end_worker(struct worker_pool *pool, struct member *member)
{
    int status = process_end(member->pid, member->socket);
    end_turn(pool, member);
    *member = (struct member){.job = member->job, .phase = PHASE_WAIT};
    pool->has_changed = true;
    return status;
}

/* A device may allow only so many contexts; then the workers that it has will do. */
static void fail_to_start(struct worker_pool *pool, struct member *member, const char *why)
{
    bool is_alone = true;
    for (struct member *other = pool->members; other < pool->members + pool->size; other++)
        is_alone &= other == member || !other->pid;
    if (is_alone || member->checks_host) {
        if (member->checks_host)
            cli_die("the device or the host has failed: %s", why);
        cli_die("%s", why);
    }
    if (member->pid)
        end_worker(pool, member);
    member->is_disabled = true;
    release_job(pool, member, JOB_QUEUED);
    if (pool->has_started)
        gp_log(GP_LOG_WARNING, "going on with one worker less: %s", why);
}

/* The process is gone. Its job's failure counts once a new process has found the host sound. */
static void check_host(struct worker_pool *pool, struct member *member)
{
    const struct job *job = member->job;
    if (!job || job->has_verdict || job->result.outcome == WRONG)
        release_job(pool, member, JOB_DONE);
    else
        start_worker(pool, member, true);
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

static void take_exit(struct worker_pool *pool, struct member *member)
{
    enum phase phase = member->phase;
    bool was_used = member->served > 0, checked_host = member->checks_host;
    int status = end_worker(pool, member);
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
        member->checks_host = checked_host;
        fail_to_start(pool, member, why);
    } else if (was_used && member->job && !member->job->has_verdict) {
        /* An earlier kernel may have done the damage, so this one gets a clean process. */
        pool_assign(pool, member, member->job);
    } else {
        fail_job(member->job, CRASH, "%s", why);
        check_host(pool, member);
    }
}

/* Far beyond any sound kernel: a few seconds, and time for 0.5 GFLOP/s on each compute unit. */
static double run_limit(const struct worker_pool *pool, const struct job *job)
{
    if (pool->options->timeout > 0)
        return pool->options->timeout;
    double rate = 0.5e9 * (double)gp_max(pool->device.compute_units, 1);
    return (is_cpu(pool) || job->request.source == SOURCE_T1 ? 20 : 3) +
           ceil(gp_problem_flops(&job->request.problem) / rate);
}

static double time_limit(const struct worker_pool *pool, const struct member *member)
{
    switch (member->phase) {
    case PHASE_START:
        return START_SECONDS;
    case PHASE_BUILD:
        return pool->options->build_timeout;
    case PHASE_FIRST_RUN:
        return fmax(pool->options->build_timeout, run_limit(pool, member->job));
    case PHASE_RUN:
        return run_limit(pool, member->job);
    case PHASE_CHECK:
        return fmax(CHECK_SECONDS, run_limit(pool, member->job));
    default:
        return INFINITY;
    }
}

/*
 * The phase's time, less what the worker spent waiting for a core: a busy host is not a candidate's
 * fault. Threads wait side by side, so their waits take off no more than their share of the time.
 */
static double own_seconds(const struct member *member)
{
    struct cpu_times now = process_cpu_times(member->pid);
    double running = now.running - member->sample.running;
    double waiting = now.waiting - member->sample.waiting;
    if (running < 0 || waiting <= 0)
        return member->seconds;
    double observed = member->seconds - member->sampled_at;
    return member->seconds * fmax(1 - waiting / observed, running / (running + waiting));
}

static void enforce_limit(struct worker_pool *pool, struct member *member)
{
    double limit = time_limit(pool, member);
    if (member->sampled_at == 0 && member->seconds > fmin(limit, SAMPLE_SECONDS)) {
        member->sampled_at = member->seconds;
        member->sample = process_cpu_times(member->pid);
    }
    if (member->seconds <= fmax(limit, member->sampled_at + SAMPLE_SECONDS) ||
        own_seconds(member) <= limit)
        return;
    if (member->phase == PHASE_START)
        cli_die("the device has not answered in %g s", limit);
    fail_job(member->job, TIMEOUT, "%s took more than %g s", activities[member->phase], limit);
    end_worker(pool, member);
    check_host(pool, member);
}

/* ---- Reports */

static void take_ready(struct worker_pool *pool, struct member *member)
{
    pool->has_started = true;
    enter(member, PHASE_WAIT);
    if (member->checks_host)
        release_job(pool, member, JOB_DONE);
    member->checks_host = false;
    if (member->job)
        send_request(member);
}

static void take_result(struct worker_pool *pool, struct member *member,
                        const struct report *report)
{
    member->job->result = report->result;
    end_turn(pool, member);
    if (report->kind == REPORT_VERDICT) {
        member->job->has_verdict = true;
    } else if (report->kind == REPORT_DONE) {
        member->served++;
        enter(member, PHASE_WAIT);
        release_job(pool, member, JOB_DONE);
    } else {
        end_worker(pool, member);
        check_host(pool, member);
    }
}

static void take_fault(struct worker_pool *pool, struct member *member, struct gp_error *fault)
{
    if (member->phase == PHASE_START) {
        fail_to_start(pool, member, fault->message);
        return;
    }
    const struct job *job = member->job;
    if (fault->status == GP_INVALID && job->request.source == SOURCE_FILE)
        gp_error_locate(fault, gp_row_get(&job->row, "kernel"), 0);
    if (fault->status == GP_INVALID)
        gp_error_locate(fault, job->row.file, job->row.line);
    cli_die("%s", fault->message);
}

static void receive(struct worker_pool *pool, struct member *member)
{
    struct report report;
    if (!message_receive(member->socket, &report, sizeof report)) {
        take_exit(pool, member);
    } else if (report.kind == REPORT_DEVICE) {
        learn_device(pool, &report.device);
    } else if (report.kind == REPORT_READY) {
        take_ready(pool, member);
    } else if (report.kind == REPORT_PHASE) {
        enter(member, report.phase);
    } else if (report.kind == REPORT_WANTS_TURN) {
        member->ticket = ++pool->tickets;
        enter(member, PHASE_WAIT);
    } else if (report.kind == REPORT_FAULT) {
        take_fault(pool, member, &report.fault);
    } else {
        take_result(pool, member, &report);
    }
}

int pool_watch(const struct worker_pool *pool, struct pollfd *watched)
{
    for (int i = 0; i < pool->size; i++) {
        const struct member *member = &pool->members[i];
        watched[i] =
            (struct pollfd){member->pid && !member->is_paused ? member->socket : -1, POLLIN, 0};
    }
    return pool->size;
}

void pool_receive(struct worker_pool *pool, const struct pollfd *watched, int count, double seconds)
{
    for (int i = 0; i < count; i++) {
        struct member *member = &pool->members[i];
        if (watched[i].fd < 0)
            continue;
        member->seconds += seconds;
        if (watched[i].revents)
            receive(pool, member);
        else
            enforce_limit(pool, member);
    }
}
