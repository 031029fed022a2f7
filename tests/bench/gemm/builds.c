/* Compiling ahead of any timing. */
#include "contest.h"

#include "base/number.h"
#include "cli/cli.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_BUILDERS = 16 };

static int64_t count_builders(size_t count)
{
    return gp_min(gp_min(sysconf(_SC_NPROCESSORS_ONLN), MOST_BUILDERS), (int64_t)count);
}

/*
 * The second pass loads each binary that the first has cached. NVIDIA's are PTX, and loading one
 * compiles it again, into the driver's own cache.
 */
static void fill_caches(const char *device, const struct contest *contests, size_t count,
                        atomic_size_t *next)
{
    struct harness harness = {0};
    gp_log_start("bench-gemm", GP_LOG_OFF);
    if (gp_cl_choose(device, &harness.id, NULL) != GP_OK ||
        gp_cl_describe(harness.id, &harness.device, NULL) != GP_OK ||
        harness.device.features & GP_FEATURE_CPU)
        return;
    harness.context = clCreateContext(NULL, 1, &harness.id, NULL, NULL, NULL);
    for (size_t i; harness.context && (i = (*next)++) < count;)
        for (int pass = 0; pass < 2; pass++) {
            peer_gpuport.prepare(&harness, &contests[i].task);
            gp_release(harness.context);
        }
}

void contest_start_builds(const char *device, const struct contest *contests, size_t count)
{
    atomic_size_t *next =
        mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (next == MAP_FAILED)
        cli_die("cannot share memory: %m");
    for (int64_t i = 0; i < count_builders(count); i++)
        if (fork() == 0) {
            fill_caches(device, contests, count, next);
            _exit(CLI_DONE);
        }
    munmap(next, sizeof *next);
}

struct preparation {
    struct harness *harness;
    const struct contest *contests;
    size_t count;
    unsigned entrants;
    atomic_size_t next;
};

/* The last peers first: their few builds are the long ones. */
static void *prepare_some(void *shared)
{
    struct preparation *work = shared;
    for (size_t i; (i = work->next++) < PEERS * work->count;) {
        size_t peer = PEERS - 1 - i / work->count;
        const struct task *task = &work->contests[i % work->count].task;
        if (work->entrants & 1u << peer && peers[peer]->prepare &&
            peers[peer]->supports(&task->problem))
            peers[peer]->prepare(work->harness, task);
    }
    return NULL;
}

void contest_prepare(struct harness *harness, const struct contest *contests, size_t count,
                     unsigned entrants)
{
    struct preparation work = {harness, contests, count, entrants, 0};
    pthread_t threads[MOST_BUILDERS];
    int64_t helpers = count_builders(PEERS * count) - 1, started = 0;
    while (wait(NULL) > 0)
        continue;
    /* PoCL builds one program at a time. */
    while (!(harness->device.features & GP_FEATURE_CPU) && started < helpers &&
           pthread_create(&threads[started], NULL, prepare_some, &work) == 0)
        started++;
    prepare_some(&work);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    clFinish(harness->queue);
}
