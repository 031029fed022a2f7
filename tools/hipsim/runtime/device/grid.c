/*
 * Hands a launch's blocks to the workers. A worker holds one block at a time, and takes more only
 * while all that are running wait, up to as many as the GPU would hold.
 */
#include "block.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* Rounds in which nothing happens anywhere, before another block starts or the run is given up. */
enum { ROUNDS_TO_ADMIT = 4, ROUNDS_TO_ADMIT_PATIENT = 4096, ROUNDS_TO_GIVE_UP = 16 };

/* Another thread of the host may yet end the wait. */
enum { SECONDS_TO_GIVE_UP = 2, SIGNAL_STACK = 128 * 1024, MAX_JOBS = 1024 };

#define RESTING UINT64_MAX

struct worker {
    struct block *resident, *spare;
    _Atomic uint64_t stuck_at; /* the grid's progress before its last idle round, or RESTING */
    uint64_t launches;
};

/* The first 32 bytes of HSA's packet, and the first 72 of code object 5's implicit arguments. */
struct dispatch {
    uint16_t header, setup, block[3], reserved;
    uint32_t threads[3], private_bytes, shared_bytes, rest[8];
};
struct implicit {
    uint32_t grid[3];
    uint16_t block[3], remainder[3];
    uint64_t reserved[2], offset[3], dimensions, rest[24];
};

static struct {
    const struct launch *launch;
    struct dispatch dispatch;
    struct implicit implicit;
    uint64_t count, capacity;
    _Atomic uint64_t next, ended, progress, arrived, syncs;
} grid;

static struct worker workers[MAX_JOBS];
static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER, lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t started = PTHREAD_COND_INITIALIZER, finished = PTHREAD_COND_INITIALIZER;
static int worker_count = 1, busy_count;
static uint64_t launch_count;
static bool is_open;
static struct sigaction host_actions[NSIG];

static void on_crash(int number, siginfo_t *info, void *context)
{
    if (hipsim_self)
        fatal_finding("crash", hipsim_self->site, "%s", strsignal(number));
    sigaction(number, &host_actions[number], NULL);
    if (info->si_code <= 0)
        raise(number);
    (void)context;
}

/* A thread's stack may be what overflowed, so the handler has its own. */
static void catch_crashes(void)
{
    static THREAD_LOCAL bool is_ready;
    stack_t stack;
    if (is_ready)
        return;
    is_ready = true;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE) {
        stack = (stack_t){.ss_sp = need(malloc(SIGNAL_STACK)), .ss_size = SIGNAL_STACK};
        sigaltstack(&stack, NULL);
    }
}

static bool admit(struct worker *worker)
{
    if (grid.next >= grid.count || (worker->resident && grid.next - grid.ended >= grid.capacity))
        return false;
    uint64_t index = grid.next++;
    if (index >= grid.count)
        return false;
    struct block *block = worker->spare ? worker->spare : need(calloc(1, sizeof *block));
    worker->spare = block->next;
    if (!block->launch)
        block_attach(block, grid.launch, !worker->resident);
    block_start(block, index, &grid.dispatch, &grid.implicit);
    block->next = worker->resident;
    worker->resident = block;
    return true;
}

/* Runs each resident block once. Returns whether any got further. */
static bool run_round(struct worker *worker, bool *is_patient)
{
    bool has_progressed = false;
    for (struct block **link = &worker->resident, *block; (block = *link);) {
        bool has_ended = block_run(block);
        has_progressed |= block->has_progressed;
        *is_patient |= block->is_patient;
        if (!has_ended) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        block->next = worker->spare;
        worker->spare = block;
        grid.ended++;
    }
    return has_progressed;
}

static bool are_all_stuck(uint64_t progress)
{
    for (int i = 0; i < worker_count; i++)
        if (workers[i].stuck_at != progress && workers[i].stuck_at != RESTING)
            return false;
    return grid.progress == progress;
}

static noreturn void report_deadlock(const struct block *block)
{
    bool is_split = false;
    for (int i = 0; i < block->wave_count; i++)
        is_split |= block->waves[i].waiting != 0;
    hipsim_self = block->resume;
    fatal_finding("deadlock", block->waits_at, "%s",
                  is_split ? "lanes wait here for ever: the rest of their wave cannot go on until "
                             "they leave the loop, since a wave runs in lockstep"
                           : "threads wait here for ever: none that is running changes what they "
                             "wait for");
}

static void put_blocks_away(struct worker *worker)
{
    for (struct block *block = worker->spare; block; block = block->next)
        if (block->launch)
            block_detach(block);
    while (worker->spare && worker->spare->next && !grid.launch->is_cooperative) {
        struct block *extra = worker->spare->next;
        worker->spare->next = extra->next;
        block_free(extra);
    }
}

static void work(struct worker *worker)
{
    unsigned idle_rounds = 0;
    time_t idle_since = 0;
    catch_crashes();
    worker->stuck_at = 0;
    while (worker->resident || admit(worker)) {
        uint64_t progress = grid.progress;
        bool is_patient = false;
        if (run_round(worker, &is_patient)) {
            grid.progress++;
            idle_rounds = 0;
            continue;
        }
        worker->stuck_at = progress;
        if (!are_all_stuck(progress)) {
            idle_rounds = 0;
            sched_yield();
            continue;
        }
        if (idle_rounds++ == 0 || is_patient)
            idle_since = time(NULL);
        if (idle_rounds < (is_patient ? ROUNDS_TO_ADMIT_PATIENT : ROUNDS_TO_ADMIT))
            continue;
        /* Doubling keeps the rounds few when a grid waits for its last block. */
        for (uint64_t more = grid.next - grid.ended; more > 0 && admit(worker); more--)
            idle_rounds = 0;
        if (idle_rounds > ROUNDS_TO_GIVE_UP && time(NULL) - idle_since > SECONDS_TO_GIVE_UP)
            report_deadlock(worker->resident);
    }
    worker->stuck_at = RESTING;
    put_blocks_away(worker);
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!is_open || worker->launches == launch_count)
            pthread_cond_wait(&started, &lock);
        worker->launches = launch_count;
        busy_count++;
        pthread_mutex_unlock(&lock);
        work(worker);
        pthread_mutex_lock(&lock);
        if (--busy_count == 0)
            pthread_cond_signal(&finished);
    }
    return NULL;
}

static void forget_workers(void)
{
    worker_count = 1;
    started = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static void start_once(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaction(signals[i], &action, &host_actions[signals[i]]);
    pthread_atfork(NULL, NULL, forget_workers);
}

static void start_workers(void)
{
    while (worker_count < settings.jobs && worker_count < MAX_JOBS) {
        pthread_t thread;
        workers[worker_count].stuck_at = RESTING;
        if (pthread_create(&thread, NULL, serve, &workers[worker_count]) != 0)
            return;
        pthread_detach(thread);
        worker_count++;
    }
}

int blocks_per_unit(const struct kernel *kernel, size_t threads, size_t dynamic_bytes)
{
    size_t shared = kernel->shared_bytes + dynamic_bytes;
    size_t count = settings.gpu->threads_per_unit / round_up(threads, settings.gpu->lanes);
    return shared && MAX_SHARED / shared < count ? MAX_SHARED / shared : count;
}

static void describe(const struct launch *launch)
{
    struct dim3 blocks = launch->grid, size = launch->block;
    grid.launch = launch;
    grid.count = (uint64_t)blocks.x * blocks.y * blocks.z;
    grid.capacity = settings.gpu->units * blocks_per_unit(launch->kernel, size.x * size.y * size.z,
                                                          launch->dynamic_bytes);
    grid.next = grid.ended = grid.arrived = 0;
    grid.progress = 1;
    grid.dispatch = (struct dispatch){
        .setup = 3,
        .block = {size.x, size.y, size.z},
        .threads = {blocks.x * size.x, blocks.y * size.y, blocks.z * size.z},
        .shared_bytes = launch->kernel->shared_bytes + launch->dynamic_bytes,
    };
    grid.implicit = (struct implicit){
        .grid = {blocks.x, blocks.y, blocks.z}, .block = {size.x, size.y, size.z}, .dimensions = 3};
}

void grid_run(const struct launch *launch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    pthread_mutex_lock(&device_lock);
    describe(launch);
    if (grid.count > 1) {
        start_workers();
        pthread_mutex_lock(&lock);
        launch_count++;
        is_open = true;
        pthread_cond_broadcast(&started);
        pthread_mutex_unlock(&lock);
    }
    work(&workers[0]);
    pthread_mutex_lock(&lock);
    is_open = false;
    while (busy_count > 0)
        pthread_cond_wait(&finished, &lock);
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&device_lock);
}

EXPORT int32_t hipsim_grid_is_valid(void)
{
    return grid.launch->is_cooperative;
}

/* The first thread to leave the block's barrier holds up the others until all blocks are there. */
EXPORT void hipsim_grid_sync(uint32_t order, const struct site *site)
{
    struct block *block = hipsim_self->block;
    if (!grid.launch->is_cooperative)
        fatal_finding("launch", site, "a grid sync needs hipLaunchCooperativeKernel");
    hipsim_s_barrier(order, site);
    if (block->passed.any)
        return;
    block->passed.any = 1;
    block->waits_at = site;
    block->has_progressed = true;
    uint64_t syncs = grid.syncs;
    if (++grid.arrived == grid.count) {
        grid.arrived = 0;
        grid.syncs++;
    }
    while (grid.syncs == syncs)
        block_stall(hipsim_self);
    block->has_progressed = true;
}
