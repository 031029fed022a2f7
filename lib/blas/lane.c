#include "blas/lane.h"

#include "cl/cl.h"

#include <math.h>
#include <stdlib.h>

struct build {
    uint64_t key;
    struct gp_program *program;
    UT_hash_handle hh;
};

/* The programs of one device in one context. It lasts as long as one of its lanes does. */
struct shelf {
    cl_context context;
    cl_device_id id;
    struct gp_device device;
    pthread_mutex_t lock;
    struct build *builds;
    int lane_count;
};

static pthread_mutex_t lanes_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gp_lane *lanes;
static _Atomic uint64_t lanes_dropped = 1;

void gp_workspace_free(struct gp_workspace *workspace)
{
    gp_scratch_free(&workspace->scratch);
    if (workspace->last_use)
        clReleaseEvent(workspace->last_use);
    *workspace = (struct gp_workspace){0};
}

void gp_lane_forget_plans(struct gp_lane *lane)
{
    struct gp_plan *plan = lane->plans;
    HASH_CLEAR(hh, lane->plans);
    lane->latest = NULL;
    for (struct gp_plan *next; plan; plan = next) {
        next = plan->hh.next;
        free(plan);
    }
    for (int i = 1; i < GP_LANE_WORKSPACES; i++)
        gp_workspace_free(&lane->workspaces[i]);
}

static void free_shelf(struct shelf *shelf)
{
    struct build *build = shelf->builds;
    HASH_CLEAR(hh, shelf->builds);
    for (struct build *next; build; build = next) {
        next = build->hh.next;
        gp_program_free(build->program);
        free(build);
    }
    free(shelf);
}

/* Unlinks the lane that `link` points to. */
static void drop_lane(struct gp_lane **link)
{
    struct gp_lane *lane = *link;
    *link = lane->next;
    lanes_dropped++;
    gp_lane_forget_plans(lane);
    gp_workspace_free(&lane->workspaces[0]);
    if (--lane->shelf->lane_count == 0)
        free_shelf(lane->shelf);
    clReleaseCommandQueue(lane->queue);
    free(lane);
}

/* A queue that only we still hold can bring no more calls. */
static void drop_abandoned_lanes(struct gp_lane **link)
{
    while (*link) {
        cl_uint holders = 0;
        clGetCommandQueueInfo((*link)->queue, CL_QUEUE_REFERENCE_COUNT, sizeof holders, &holders,
                              NULL);
        if (holders == 1)
            drop_lane(link);
        else
            link = &(*link)->next;
    }
}

static enum gp_status find_shelf(cl_command_queue queue, struct shelf **shelf, struct gp_error *err)
{
    struct shelf fresh = {.lock = PTHREAD_MUTEX_INITIALIZER};
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof fresh.context, &fresh.context, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof fresh.id, &fresh.id, NULL);
    for (const struct gp_lane *lane = lanes; lane; lane = lane->next) {
        *shelf = lane->shelf;
        if ((*shelf)->context == fresh.context && (*shelf)->id == fresh.id)
            return GP_OK;
    }
    GP_TRY(gp_cl_describe(fresh.id, &fresh.device, err));
    *shelf = malloc(sizeof **shelf);
    if (!*shelf)
        return gp_fail_memory(err);
    **shelf = fresh;
    return GP_OK;
}

/* The queue is retained, so that its handle cannot come to mean another while we know it. */
static enum gp_status add_lane(cl_command_queue queue, struct gp_error *err)
{
    cl_command_queue_properties properties;
    cl_int code =
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (code != CL_SUCCESS)
        return gp_fail(err, "the queue is not an OpenCL command queue");
    struct gp_lane *lane = calloc(1, sizeof *lane);
    enum gp_status status = lane ? find_shelf(queue, &lane->shelf, err) : gp_fail_memory(err);
    if (status != GP_OK) {
        free(lane);
        return status;
    }
    clRetainCommandQueue(queue);
    pthread_mutex_init(&lane->lock, NULL);
    lane->queue = queue;
    lane->device = &lane->shelf->device;
    lane->is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    lane->is_traced = gp_log_enabled(GP_LOG_TRACE);
    lane->shelf->lane_count++;
    lane->next = lanes;
    lanes = lane;
    drop_abandoned_lanes(&lane->next);
    return GP_OK;
}

enum gp_status gp_lane_enter(cl_command_queue queue, struct gp_lane **lane, struct gp_error *err)
{
    /* A thread mostly stays with one queue, and then needs no lock on the list. */
    static _Thread_local struct {
        cl_command_queue queue;
        struct gp_lane *lane;
        uint64_t lanes_dropped;
    } latest;
    if (latest.queue == queue && latest.lanes_dropped == lanes_dropped) {
        *lane = latest.lane;
        pthread_mutex_lock(&(*lane)->lock);
        return GP_OK;
    }

    enum gp_status status = GP_OK;
    pthread_mutex_lock(&lanes_lock);
    for (*lane = lanes; *lane && (*lane)->queue != queue;)
        *lane = (*lane)->next;
    if (!*lane) {
        status = add_lane(queue, err);
        *lane = lanes;
    }
    latest.lanes_dropped = status == GP_OK ? lanes_dropped : 0;
    pthread_mutex_unlock(&lanes_lock);
    GP_TRY(status);
    latest.queue = queue;
    latest.lane = *lane;
    pthread_mutex_lock(&(*lane)->lock);
    return GP_OK;
}

void gp_lane_leave(struct gp_lane *lane)
{
    pthread_mutex_unlock(&lane->lock);
}

void gp_release(cl_context context)
{
    pthread_mutex_lock(&lanes_lock);
    for (struct gp_lane **link = &lanes; *link;)
        if (!context || (*link)->shelf->context == context)
            drop_lane(link);
        else
            link = &(*link)->next;
    pthread_mutex_unlock(&lanes_lock);
}

/* One at a time in the process: PoCL must not give out a binary while another context runs it. */
static enum gp_status build_for_cpu(const struct shelf *shelf, const char *source,
                                    const struct gp_problem *problem,
                                    const struct gp_config *config, struct gp_program **program,
                                    struct gp_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    enum gp_status status = gp_program_build(shelf->context, shelf->id, source, program, err);
    if (status == GP_OK) {
        if (gp_kernel_can_idle(config, &shelf->device))
            gp_program_load(*program, shelf->id, problem);
        gp_program_keep(*program, shelf->id, source);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static enum gp_status add_build(struct shelf *shelf, const struct gp_problem *problem,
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
    GP_TRY(gp_kernel_generate(&job, config, &shelf->device, NULL, &source, err));
    enum gp_status status = shelf->device.features & GP_FEATURE_CPU
                                ? build_for_cpu(shelf, source, problem, config, program, err)
                                : gp_program_build(shelf->context, shelf->id, source, program, err);
    free(source);
    GP_TRY(status);
    struct build *build = malloc(sizeof *build);
    if (build) {
        *build = (struct build){.key = gp_kernel_key(problem, config), .program = *program};
        HASH_ADD(hh, shelf->builds, key, sizeof build->key, build);
        if (build->hh.tbl)
            return GP_OK;
    }
    free(build);
    gp_program_free(*program);
    return gp_fail_memory(err);
}

enum gp_status gp_lane_program(struct gp_lane *lane, const struct gp_problem *problem,
                               const struct gp_config *config, struct gp_program **program,
                               struct gp_error *err)
{
    struct shelf *shelf = lane->shelf;
    uint64_t key = gp_kernel_key(problem, config);
    struct build *build;
    enum gp_status status = GP_OK;
    pthread_mutex_lock(&shelf->lock);
    HASH_FIND(hh, shelf->builds, &key, sizeof key, build);
    if (build)
        *program = build->program;
    else
        status = add_build(shelf, problem, config, program, err);
    pthread_mutex_unlock(&shelf->lock);
    return status;
}
