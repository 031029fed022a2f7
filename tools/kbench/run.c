#include "run.h"

#include "intake.h"
#include "worker_pool.h"

#include "base/number.h"
#include "cli/cli.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>
#include <utlist.h>

enum { MOST_JOBS = 1024 }; /* read and not yet printed */
enum { TICK_MS = 100 };
/* After this many seconds, a worker with nothing else to do repeats another's build. */
#define PATIENCE 1.0

struct run {
    const struct options *options;
    struct worker_pool pool;
    int intake; /* -1 after the last job */
    struct gp_row header;
    struct job *jobs; /* in the order of the input */
    int64_t read, printed, finished;
    bool has_header, has_failure, shows_progress;
    double start, last_review;
};

static volatile sig_atomic_t interruption;

static void note_signal(int number)
{
    interruption = number;
}

static void catch_signals(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < GP_COUNT(numbers); i++)
        if (signal(numbers[i], note_signal) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, no worker's end could be told. */
}

static void take_in(struct run *run)
{
    struct job *jobs[MOST_JOBS];
    ssize_t got = read(run->intake, jobs, (MOST_JOBS - (run->read - run->printed)) * sizeof *jobs);
    for (ssize_t i = 0; i < got / (ssize_t)sizeof *jobs; i++, run->read++)
        DL_APPEND(run->jobs, jobs[i]);
    if (got == 0) {
        close(run->intake);
        run->intake = -1;
    }
    run->pool.has_changed = true;
}

static bool is_building(const struct member *member, uint64_t key)
{
    return member->job && member->job->request.key == key && member->phase <= PHASE_FIRST_RUN;
}

/* What a free worker takes, in order of preference. */
enum claim { OWN_BUILD, NEW_BUILD, NEW_BUILD_IN_NEW_WORKER, SECOND_BUILD, CLAIMS };

static bool may_claim(const struct worker_pool *pool, const struct member *member,
                      const struct job *job, enum claim claim, double now)
{
    uint64_t key = job->request.key;
    if (claim == OWN_BUILD)
        return pool_has_build(pool, member, key);
    if (claim == SECOND_BUILD && now - job->queued_at < PATIENCE)
        return false;
    for (const struct member *other = pool->members; other < pool->members + pool->size; other++)
        if (claim == SECOND_BUILD ? is_building(other, key) : pool_has_build(pool, other, key))
            return false;
    return true;
}

static void hand_out(struct run *run, double now)
{
    struct worker_pool *pool = &run->pool;
    for (enum claim claim = 0; claim < CLAIMS; claim++) {
        struct job *job = run->jobs;
        for (struct member *member = pool->members; member < pool->members + pool->size; member++) {
            if (!pool_is_free(pool, member) || (!member->pid && claim < NEW_BUILD_IN_NEW_WORKER))
                continue;
            /* For the other claims, what one member has passed over, all will. */
            if (claim == OWN_BUILD)
                job = run->jobs;
            while (job && (job->state != JOB_QUEUED || !may_claim(pool, member, job, claim, now)))
                job = job->next;
            if (job)
                pool_assign(pool, member, job);
        }
    }
}

static void print_header(struct run *run)
{
    if (!run->has_header)
        cli_write(&run->header, NULL);
    run->has_header = true;
}

static void clear_progress(const struct run *run)
{
    if (run->shows_progress)
        fputs("\r\033[K", stderr);
}

static void show_progress(const struct run *run, double now)
{
    if (!run->shows_progress || run->finished == 0)
        return;
    double left = (now - run->start) / (double)run->finished * (double)(run->read - run->finished);
    clear_progress(run);
    fprintf(stderr, "kbench: %lld of %lld%s jobs done, %s%.0f s left\r", (long long)run->finished,
            (long long)run->read, run->intake < 0 ? "" : " or more", run->intake < 0 ? "" : "over ",
            fmin(left, run->options->deadline - now));
}

static void print_finished(struct run *run, bool in_any_order)
{
    struct job *job, *next;
    bool may_print = true;
    int64_t held_back = 0;
    DL_FOREACH_SAFE(run->jobs, job, next)
    {
        may_print &= job->state == JOB_DONE || in_any_order;
        held_back += job->state == JOB_DONE && !may_print;
        if (job->state != JOB_DONE || !may_print)
            continue;
        clear_progress(run);
        print_header(run);
        job_print(job, &run->header, &run->pool.device, run->options);
        if (fflush(stdout) != 0)
            cli_die("cannot write to standard output: %m");
        run->has_failure |= job->result.outcome != OK && job->result.outcome != UNFIT;
        run->printed++;
        DL_DELETE(run->jobs, job);
        job_free(job);
    }
    run->finished = run->printed + held_back;
}

static void review(struct run *run, double now)
{
    run->pool.has_changed = false;
    run->last_review = now;
    for (struct job *job = run->jobs; job; job = job->next)
        if (job->state == JOB_NEW) {
            job->state = job_fit(job, &run->pool.device) ? JOB_QUEUED : JOB_DONE;
            job->queued_at = now;
        }
    hand_out(run, now);
    print_finished(run, run->options->is_unordered);
    show_progress(run, now);
}

static void wait_and_act(struct run *run)
{
    struct pollfd watched[MOST_WORKERS + 2];
    int count = pool_watch(&run->pool, watched);
    bool has_room = run->read - run->printed < MOST_JOBS;
    watched[count] = (struct pollfd){has_room ? run->intake : -1, POLLIN, 0};
    watched[count + 1] = (struct pollfd){STDOUT_FILENO, 0, 0};
    double before = gp_clock_now();
    if (poll(watched, count + 2, TICK_MS) < 0 || interruption)
        return;
    /* Nobody is left to read the rows. */
    if (watched[count + 1].revents & (POLLERR | POLLHUP)) {
        interruption = SIGPIPE;
        return;
    }
    /* A longer wait means that kbench was suspended, which no candidate is to blame for. */
    double now = gp_clock_now();
    pool_receive(&run->pool, watched, count, fmin(now - before, 2e-3 * TICK_MS));
    if (watched[count].revents)
        take_in(run);
    if (run->pool.knows_device &&
        (run->pool.has_changed || now - run->last_review > 1e-3 * TICK_MS))
        review(run, now);
    pool_pass_turn(&run->pool);
}

int run_jobs(const struct options *options, int count, char **operands)
{
    static struct run run;
    run.options = options;
    run.intake = intake_start(count, operands, options, &run.header);
    run.shows_progress = !options->is_quiet && isatty(STDERR_FILENO);
    run.start = gp_clock_now();
    catch_signals();
    pool_start(&run.pool, options);
    while ((run.intake >= 0 || run.jobs || !run.pool.knows_device) && !interruption &&
           gp_clock_now() < options->deadline)
        wait_and_act(&run);
    if (interruption != SIGPIPE)
        print_finished(&run, true);
    clear_progress(&run);
    pool_stop(&run.pool);
    if (interruption) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
    if ((run.intake >= 0 || run.jobs) && !options->is_quiet)
        cli_remark("the budget ran out after %lld jobs", (long long)run.printed);
    print_header(&run);
    return run.has_failure ? CLI_NEGATIVE : CLI_DONE;
}
