#include "blas/queue.h"

#include "blas/buffer.h"

#include <stdlib.h>

/* Beside each new queue, so many calls on one queue lead to a sweep of the others. */
enum { CALLS_BETWEEN_SWEEPS = 1024 };

static pthread_mutex_t queues_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gp_queue *queues;
static _Atomic uint64_t queues_dropped = 1;

void gp_workspace_free(struct gp_workspace *workspace)
{
    gp_scratch_free(&workspace->scratch);
    if (workspace->last_use)
        clReleaseEvent(workspace->last_use);
    *workspace = (struct gp_workspace){0};
}

static void free_workspaces(struct gp_queue *queue, int first)
{
    for (int i = first; i < GP_QUEUE_WORKSPACES; i++)
        gp_workspace_free(&queue->workspaces[i]);
}

void gp_queue_forget_plans(struct gp_queue *queue)
{
    struct gp_plan *plan = queue->plans;
    HASH_CLEAR(hh, queue->plans);
    queue->latest = NULL;
    queue->has_stand_ins = false;
    for (struct gp_plan *next; plan; plan = next) {
        next = plan->hh.next;
        free(plan);
    }
    free_workspaces(queue, 1);
}

/* Unlinks the queue that `link` points to. */
static void drop(struct gp_queue **link)
{
    struct gp_queue *queue = *link;
    *link = queue->next;
    queues_dropped++;
    gp_queue_forget_plans(queue);
    free_workspaces(queue, 0);
    gp_builds_close(queue->builds);
    clReleaseCommandQueue(queue->handle);
    free(queue);
}

/*
 * Frees the scratch of a queue that has had no call since the last sweep, and gives whether its
 * owner has released it. The reference count alone would not do: in PoCL a buffer holds its last
 * event and so the queue, and our own scratch would keep the count up for ever.
 */
static bool is_abandoned(struct gp_queue *queue)
{
    cl_uint holders = 0;
    if (pthread_mutex_trylock(&queue->lock) != 0)
        return false;
    if (queue->calls == queue->calls_at_sweep)
        free_workspaces(queue, 0);
    queue->calls_at_sweep = queue->calls;
    pthread_mutex_unlock(&queue->lock);
    clGetCommandQueueInfo(queue->handle, CL_QUEUE_REFERENCE_COUNT, sizeof holders, &holders, NULL);
    return holders == 1;
}

static void sweep(const struct gp_queue *current)
{
    for (struct gp_queue **link = &queues; *link;)
        if (*link != current && is_abandoned(*link))
            drop(link);
        else
            link = &(*link)->next;
}

/* The handle is retained, so that it cannot come to mean another queue while we know it. */
static enum gp_status add(cl_command_queue handle, struct gp_error *err)
{
    cl_command_queue_properties properties;
    cl_int code =
        clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (code != CL_SUCCESS)
        return gp_fail(err, "the queue is not an OpenCL command queue");
    struct gp_queue *queue = calloc(1, sizeof *queue);
    enum gp_status status =
        queue ? gp_builds_open(handle, &queue->builds, err) : gp_fail_memory(err);
    if (status != GP_OK) {
        free(queue);
        return status;
    }
    clRetainCommandQueue(handle);
    pthread_mutex_init(&queue->lock, NULL);
    queue->handle = handle;
    queue->device = gp_builds_device(queue->builds);
    queue->is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue->is_traced = gp_log_enabled(GP_LOG_TRACE);
    queue->next = queues;
    queues = queue;
    sweep(queue);
    return GP_OK;
}

static enum gp_status find(cl_command_queue handle, struct gp_queue **queue, struct gp_error *err)
{
    /* A thread mostly stays with one queue, and then needs no lock on the list. */
    static _Thread_local struct {
        cl_command_queue handle;
        struct gp_queue *queue;
        uint64_t queues_dropped;
    } latest;
    enum gp_status status = GP_OK;
    if (latest.handle != handle || latest.queues_dropped != queues_dropped) {
        pthread_mutex_lock(&queues_lock);
        for (latest.queue = queues; latest.queue && latest.queue->handle != handle;)
            latest.queue = latest.queue->next;
        if (!latest.queue) {
            status = add(handle, err);
            latest.queue = queues;
        }
        latest.handle = handle;
        latest.queues_dropped = status == GP_OK ? queues_dropped : 0;
        pthread_mutex_unlock(&queues_lock);
    }
    *queue = latest.queue;
    return status;
}

/* A packed copy is of no use once its buffer is gone. */
static void free_orphans(struct gp_queue *queue)
{
    queue->buffers_destroyed = gp_buffers_destroyed();
    for (int i = 1; i < GP_QUEUE_WORKSPACES; i++) {
        struct gp_workspace *workspace = &queue->workspaces[i];
        if (workspace->plan && !gp_buffer_exists(workspace->b, workspace->b_serial))
            gp_workspace_free(workspace);
    }
}

enum gp_status gp_queue_enter(cl_command_queue handle, struct gp_queue **queue,
                              struct gp_error *err)
{
    GP_TRY(find(handle, queue, err));
    pthread_mutex_lock(&(*queue)->lock);
    (*queue)->calls++;
    if ((*queue)->buffers_destroyed != gp_buffers_destroyed())
        free_orphans(*queue);
    return GP_OK;
}

void gp_queue_leave(struct gp_queue *queue)
{
    bool is_due = queue->calls % CALLS_BETWEEN_SWEEPS == 0;
    pthread_mutex_unlock(&queue->lock);
    if (is_due && pthread_mutex_trylock(&queues_lock) == 0) {
        sweep(queue);
        pthread_mutex_unlock(&queues_lock);
    }
}

void gp_release(cl_context context)
{
    pthread_mutex_lock(&queues_lock);
    for (struct gp_queue **link = &queues; *link;)
        if (!context || gp_builds_context((*link)->builds) == context)
            drop(link);
        else
            link = &(*link)->next;
    pthread_mutex_unlock(&queues_lock);
}
