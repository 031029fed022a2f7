#include "blas/builds.h"

#include "cl/cl.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

struct build {
    uint64_t key; /* gp_kernel_key */
    struct gp_program *program;
    UT_hash_handle hh;
};

struct gp_builds {
    cl_context context;
    cl_device_id id;
    struct gp_device device;
    pthread_mutex_t lock;
    struct build *table;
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

static enum gp_status add_build(struct gp_builds *builds, const struct gp_problem *problem,
                                const struct gp_config *config, struct gp_program **program,
                                struct gp_error *err)
{
    GP_TRY(compile(builds, problem, config, program, err));
    struct build *build = malloc(sizeof *build);
    if (build) {
        *build = (struct build){.key = gp_kernel_key(problem, config), .program = *program};
        HASH_ADD(hh, builds->table, key, sizeof build->key, build);
        if (build->hh.tbl)
            return GP_OK;
    }
    free(build);
    gp_program_free(*program);
    return gp_fail_memory(err);
}

enum gp_status gp_builds_get(struct gp_builds *builds, const struct gp_problem *problem,
                             const struct gp_config *config, struct gp_program **program,
                             struct gp_error *err)
{
    uint64_t key = gp_kernel_key(problem, config);
    struct build *build;
    enum gp_status status = GP_OK;
    pthread_mutex_lock(&builds->lock);
    HASH_FIND(hh, builds->table, &key, sizeof key, build);
    if (build)
        *program = build->program;
    else
        status = add_build(builds, problem, config, program, err);
    pthread_mutex_unlock(&builds->lock);
    return status;
}
