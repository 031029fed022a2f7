#include "blas/builds.h"

#include "blas/background.h"
#include "blas/probe.h"
#include "blas/simpler.h"
#include "problem/lower.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

struct build {
    uint64_t key; /* gp_kernel_key */
    struct gp_config config;
    struct gp_program *program; /* null while the background builds it, or if that failed */
    int level;                  /* of gp_simpler_device, for which it was printed */
    bool has_failed;            /* and the library's own choices no longer try it */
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
    GP_TRY(gp_describe(id, &fresh.device, err));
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
                              const struct build *build, struct gp_program **program,
                              struct gp_error *err)
{
    const struct gp_config *config = &build->config;
    const struct gp_device device = gp_simpler_device(&builds->device, build->level);
    char *source;
    /* The header records the job as a row, whose numbers are finite. */
    struct gp_problem job = *problem;
    for (int i = 0; i < 2; i++) {
        job.alpha[i] = isfinite(job.alpha[i]) ? job.alpha[i] : 2;
        job.beta[i] = isfinite(job.beta[i]) ? job.beta[i] : 2;
    }
    GP_TRY(gp_kernel_generate(&job, config, &device, NULL, &source, err));
    enum gp_status status =
        builds->device.features & GP_FEATURE_CPU
            ? build_for_cpu(builds, source, problem, config, program, err)
            : gp_program_build(builds->context, builds->id, source, program, err);
    free(source);
    return status;
}

/* The job's entry, made if it is new; null if memory ran out. The lock is held from here on. */
static struct build *find_build(struct gp_builds *builds, const struct gp_problem *problem,
                                const struct gp_config *config, int level, bool *is_new)
{
    uint64_t key = gp_kernel_key(problem, config) + (uint64_t)level;
    struct build *build;
    HASH_FIND(hh, builds->table, &key, sizeof key, build);
    *is_new = !build;
    if (build || !(build = malloc(sizeof *build)))
        return build;
    *build = (struct build){.key = key, .config = *config, .level = level};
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
    struct build *build = find_build(builds, problem, config, 0, &is_new);
    if (!build)
        return gp_fail_memory(err);
    if (!build->program) {
        gp_log(GP_LOG_TRACE, "waiting for a kernel");
        GP_TRY(compile(builds, problem, build, &build->program, err));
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

/* GP_BUILD, after one warning, if the driver does not take the kernel. */
static enum gp_status try_level(struct gp_builds *builds, const struct gp_problem *problem,
                                const struct gp_config *config, int level,
                                struct gp_program **program, struct gp_error *err)
{
    bool is_new;
    struct build *build = find_build(builds, problem, config, level, &is_new);
    if (!build)
        return gp_fail_memory(err);
    if (build->has_failed)
        return gp_fail_as(err, GP_BUILD, "the kernel has failed to build before");
    if (!build->program)
        gp_log(GP_LOG_TRACE, "waiting for a kernel");
    enum gp_status status =
        build->program ? GP_OK : compile(builds, problem, build, &build->program, err);
    *program = build->program;
    build->has_failed = status == GP_BUILD || status == GP_UNFIT;
    if (!build->has_failed)
        return status;
    char text[GP_CONFIG_TEXT];
    gp_config_format(config, text);
    gp_log(GP_LOG_WARNING, "the kernel of %s does not build: %.*s", text,
           (int)strcspn(err->message, "\n"), err->message);
    return err->status = GP_BUILD;
}

enum gp_status gp_builds_get_any(struct gp_builds *builds, const struct gp_problem *problem,
                                 struct gp_config *config, struct gp_program **program,
                                 struct gp_error *err)
{
    struct gp_error why = {0};
    pthread_mutex_lock(&builds->lock);
    enum gp_status status = try_level(builds, problem, config, 0, program, &why);
    for (int level = 0; status == GP_BUILD && level < GP_SIMPLER_LEVELS; level++)
        if (gp_simpler_config(problem, &builds->device, level, config))
            status = try_level(builds, problem, config, level, program, &why);
    pthread_mutex_unlock(&builds->lock);
    return status == GP_OK ? GP_OK : gp_fail_as(err, status, "%s", why.message);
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
    if (compile(builds, &job->problem, job->build, &program, &err) != GP_OK)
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
    struct build *wanted = find_build(builds, problem, config, 0, &is_new);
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
    struct gp_error why = {0};
    enum gp_status status = get_now(builds, problem, config, program, is_stand_in, &why);
    pthread_mutex_unlock(&builds->lock);
    return status == GP_OK ? GP_OK : gp_builds_get_any(builds, problem, config, program, err);
}
