#include "blas/builds.h"

#include "blas/background.h"
#include "cl/cl.h"
#include "problem/lower.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

struct build {
    uint64_t key; /* gp_kernel_key */
    struct gp_config config;
    struct gp_program *program; /* null while the background builds it, or if that failed */
    UT_hash_handle hh;
};

struct gp_builds {
    cl_context context;
    cl_device_id id;
    struct gp_device device;
    pthread_mutex_t lock;
    struct build *table;
    _Atomic unsigned finished;
    int users;
    struct gp_builds *next;
};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gp_builds *list;

/* Both handles are retained, so that neither can come to mean another object. */
static enum gp_status add_builds(cl_context context, cl_device_id id, struct gp_builds **builds,
                                 struct gp_error *err)
{
    struct gp_builds fresh = {context, id, .lock = PTHREAD_MUTEX_INITIALIZER, .next = list};
    GP_TRY(gp_cl_describe(id, &fresh.device, err));
    if (!(*builds = malloc(sizeof fresh)))
        return gp_fail_memory(err);
    clRetainContext(context);
    clRetainDevice(id);
    **builds = fresh;
    list = *builds;
    return GP_OK;
}

enum gp_status gp_builds_open(cl_command_queue queue, struct gp_builds **builds,
                              struct gp_error *err)
{
    cl_context context = NULL;
    cl_device_id id = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof id, &id, NULL);
    pthread_mutex_lock(&list_lock);
    for (*builds = list; *builds && ((*builds)->context != context || (*builds)->id != id);)
        *builds = (*builds)->next;
    enum gp_status status = *builds ? GP_OK : add_builds(context, id, builds, err);
    if (status == GP_OK)
        (*builds)->users++;
    pthread_mutex_unlock(&list_lock);
    return status;
}

void gp_builds_close(struct gp_builds *builds)
{
    pthread_mutex_lock(&list_lock);
    bool is_last = --builds->users == 0;
    if (is_last)
        LL_DELETE(list, builds);
    pthread_mutex_unlock(&list_lock);
    if (!is_last)
        return;
    gp_background_cancel(builds);
    struct build *build = builds->table;
    HASH_CLEAR(hh, builds->table);
    for (struct build *next; build; build = next) {
        next = build->hh.next;
        gp_program_free(build->program);
        free(build);
    }
    clReleaseDevice(builds->id);
    clReleaseContext(builds->context);
    free(builds);
}

cl_context gp_builds_context(const struct gp_builds *builds)
{
    return builds->context;
}

const struct gp_device *gp_builds_device(const struct gp_builds *builds)
{
    return &builds->device;
}

/* One at a time in the process: PoCL must not give out a binary while another context runs it. */
static enum gp_status build_for_cpu(const struct gp_builds *builds, const char *source,
                                    const struct gp_problem *problem,
                                    const struct gp_config *config, struct gp_program **program,
                                    struct gp_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    enum gp_status status = gp_program_build(builds->context, builds->id, source, program, err);
    if (status == GP_OK) {
        if (gp_kernel_can_idle(config, &builds->device))
            gp_program_load(*program, builds->id, problem);
        gp_program_keep(*program, builds->id, source);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static enum gp_status compile(const struct gp_builds *builds, const struct gp_problem *problem,
                              const struct gp_config *config, struct gp_program **program,
                              struct gp_error *err)
{
    char *source;
    /* The header records the job as a row, whose numbers are finite. */
    struct gp_problem job = *problem;
    for (int i = 0; i < 2; i++) {
        job.alpha[i] = isfinite(job.alpha[i]) ? job.alpha[i] : 2;
        job.beta[i] = isfinite(job.beta[i]) ? job.beta[i] : 2;
    }
    GP_TRY(gp_kernel_generate(&job, config, &builds->device, NULL, &source, err));
    enum gp_status status =
        builds->device.features & GP_FEATURE_CPU
            ? build_for_cpu(builds, source, problem, config, program, err)
            : gp_program_build(builds->context, builds->id, source, program, err);
    free(source);
    return status;
}

/* The job's entry, made if it is new; null if memory ran out. The lock is held from here on. */
static struct build *find_build(struct gp_builds *builds, const struct gp_problem *problem,
                                const struct gp_config *config, bool *is_new)
{
    uint64_t key = gp_kernel_key(problem, config);
    struct build *build;
    HASH_FIND(hh, builds->table, &key, sizeof key, build);
    *is_new = !build;
    if (build || !(build = malloc(sizeof *build)))
        return build;
    *build = (struct build){.key = key, .config = *config};
    HASH_ADD(hh, builds->table, key, sizeof key, build);
    if (build->hh.tbl)
        return build;
    free(build);
    return NULL;
}

static enum gp_status get(struct gp_builds *builds, const struct gp_problem *problem,
                          const struct gp_config *config, struct gp_program **program,
                          struct gp_error *err)
{
    bool is_new;
    struct build *build = find_build(builds, problem, config, &is_new);
    if (!build)
        return gp_fail_memory(err);
    if (!build->program) {
        gp_log(GP_LOG_TRACE, "waiting for a kernel");
        GP_TRY(compile(builds, problem, config, &build->program, err));
    }
    *program = build->program;
    return GP_OK;
}

enum gp_status gp_builds_get(struct gp_builds *builds, const struct gp_problem *problem,
                             const struct gp_config *config, struct gp_program **program,
                             struct gp_error *err)
{
    pthread_mutex_lock(&builds->lock);
    enum gp_status status = get(builds, problem, config, program, err);
    pthread_mutex_unlock(&builds->lock);
    return status;
}

/* ---- In the background */

struct build_task {
    struct gp_task task;
    struct gp_problem problem;
    struct build *build;
};

static void build_behind(struct gp_task *task)
{
    const struct build_task *job = (const struct build_task *)task;
    struct gp_builds *builds = task->owner;
    struct gp_program *program = NULL;
    struct gp_error err;
    if (compile(builds, &job->problem, &job->build->config, &program, &err) != GP_OK)
        gp_log(GP_LOG_WARNING, "a build in the background failed: %s", err.message);
    pthread_mutex_lock(&builds->lock);
    if (job->build->program)
        gp_program_free(program);
    else
        job->build->program = program;
    builds->finished++;
    pthread_mutex_unlock(&builds->lock);
}

unsigned gp_builds_finished(const struct gp_builds *builds)
{
    return builds->finished;
}

static const struct build *find_stand_in(const struct gp_builds *builds,
                                         const struct gp_problem *problem)
{
    const struct build *best = NULL;
    double least = INFINITY;
    for (const struct build *build = builds->table; build; build = build->hh.next) {
        if (!build->program || gp_program_accepts(build->program, problem, NULL) != GP_OK)
            continue;
        double cost = gp_config_cost(&build->config, problem, &builds->device);
        if (cost < least) {
            least = cost;
            best = build;
        }
    }
    return best;
}

/*
 * Builds a program for every size and alignment of this kind of problem: that of odd sizes. Where
 * the general kernel can be had, it serves every transposition, beta and routine too.
 */
static void build_stand_in(struct gp_builds *builds, const struct gp_problem *problem)
{
    enum { ODD_SIZE = 513 };
    struct gp_problem odd = *problem;
    struct gp_config config;
    struct gp_program *program;
    odd.m = odd.k = ODD_SIZE;
    odd.n = gp_op_is(odd.op, GP_OP_VECTOR) ? 1 : ODD_SIZE;
    odd.batch = 1;
    gp_problem_pack(&odd);
    if (gp_problem_check(&odd, NULL) != GP_OK ||
        gp_config_default(&odd, &builds->device, &config, NULL) != GP_OK)
        return;
    config.general = gp_problem_allows_general(&odd);
    config.split = 1;
    config.wave = 0;
    get(builds, &odd, &config, &program, NULL);
}

static enum gp_status get_now(struct gp_builds *builds, const struct gp_problem *problem,
                              struct gp_config *config, struct gp_program **program,
                              bool *is_stand_in, struct gp_error *err)
{
    bool is_new;
    struct build *wanted = find_build(builds, problem, config, &is_new);
    if (!wanted || wanted->program)
        return get(builds, problem, config, program, err);
    const struct build *found = find_stand_in(builds, problem);
    /* A streaming kernel serves every size already, and a convolution's only its own geometry. */
    if (!found && config->family != GP_STREAM && problem->op != GP_CONV) {
        build_stand_in(builds, problem);
        found = find_stand_in(builds, problem);
    }
    if (!found || wanted->program)
        return get(builds, problem, config, program, err);
    struct build_task *task = is_new ? malloc(sizeof *task) : NULL;
    if (task)
        *task = (struct build_task){{build_behind, builds, NULL}, *problem, wanted};
    if (is_new && (!task || !gp_background_submit(&task->task)))
        return get(builds, problem, config, program, err);
    *config = found->config;
    *program = found->program;
    *is_stand_in = true;
    return GP_OK;
}

enum gp_status gp_builds_get_now(struct gp_builds *builds, const struct gp_problem *problem,
                                 struct gp_config *config, struct gp_program **program,
                                 bool *is_stand_in, struct gp_error *err)
{
    pthread_mutex_lock(&builds->lock);
    enum gp_status status = get_now(builds, problem, config, program, is_stand_in, err);
    pthread_mutex_unlock(&builds->lock);
    return status;
}
