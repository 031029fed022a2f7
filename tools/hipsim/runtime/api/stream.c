/* Streams, events and capture. */
#include "api.h"

#include <pthread.h>
#include <time.h>

/* While a stream is captured, its work goes into `graph`, after the nodes in `last`. */
struct capture {
    struct graph *graph;
    struct nodes last;
};

struct stream {
    unsigned flags;
    int priority;
    struct capture capture;
    bool began_capture;
    struct stream *next;
};

struct event {
    unsigned flags;
    bool is_recorded;
    struct timespec time;
    struct capture capture;
};

enum { PER_THREAD_STREAM = 2, DISABLE_TIMING = 2 };

static struct stream null_stream, *streams = &null_stream;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The null stream, the legacy one and the thread's own are one here. Null if it was destroyed. */
static struct stream *resolve(const struct stream *handle)
{
    if ((uintptr_t)handle <= PER_THREAD_STREAM)
        return &null_stream;
    pthread_mutex_lock(&lock);
    struct stream *stream = streams;
    while (stream && stream != handle)
        stream = stream->next;
    pthread_mutex_unlock(&lock);
    return stream;
}

bool is_capturing(const struct stream *handle)
{
    const struct stream *stream = resolve(handle);
    return stream && stream->capture.graph;
}

static void copy_or_fill(const struct operation *operation)
{
    const struct region *to = &operation->to, *from = &operation->from;
    size_t width = operation->size.x, step = operation->value_size;
    for (size_t z = 0; width && z < operation->size.z; z++) {
        for (size_t y = 0; y < operation->size.y; y++) {
            char *row = to->start + z * to->slice + y * to->pitch;
            if (operation->kind == COPY)
                memmove(row, from->start + z * from->slice + y * from->pitch, width);
            else if (step == 1)
                memset(row, operation->value, width);
            else
                for (size_t x = 0; x < width; x += step)
                    memcpy(row + x, &operation->value, step);
        }
    }
}

void perform(const struct operation *operation)
{
    if (operation->kind == KERNEL) {
        grid_run(&operation->launch);
    } else if (operation->kind == COPY || operation->kind == FILL) {
        copy_or_fill(operation);
    } else if (operation->kind == HOST) {
        operation->function(operation->data);
    } else if (operation->kind == CHILD) {
        graph_run(operation->data);
    } else if (operation->kind == ALLOCATE) {
        memory_revive(operation->data);
    } else if (operation->kind == RELEASE) {
        hipFree(operation->data);
    } else if (operation->kind == RECORD) {
        struct event *event = operation->data;
        event->is_recorded = true;
        clock_gettime(CLOCK_MONOTONIC, &event->time);
    }
}

struct operation operation_copy(const struct operation *operation)
{
    struct operation copy = *operation;
    const struct launch *launch = &operation->launch;
    if (copy.kind == KERNEL)
        copy.launch.arguments = memcpy(arguments_allocate(launch->argument_bytes),
                                       launch->arguments, launch->argument_bytes);
    if (copy.kind == CHILD)
        copy.data = graph_clone(copy.data);
    if (copy.data_size)
        copy.data = memcpy(need(malloc(copy.data_size)), copy.data, copy.data_size);
    return copy;
}

void operation_free(struct operation *operation)
{
    free(operation->launch.arguments);
    if (operation->kind == CHILD)
        hipGraphDestroy(operation->data);
    else if (operation->data_size)
        free(operation->data);
}

int submit(struct stream *handle, struct operation *operation)
{
    struct stream *stream = resolve(handle);
    if (stream && stream->capture.graph) {
        struct capture *capture = &stream->capture;
        struct node *node = graph_add(capture->graph, &capture->last, operation);
        capture->last.count = 0;
        nodes_add(&capture->last, node);
        return SUCCESS;
    }
    if (stream)
        perform(operation);
    operation_free(operation);
    return stream ? SUCCESS : fail(INVALID_HANDLE);
}

API hipStreamCreateWithPriority(struct stream **handle, unsigned flags, int priority)
{
    if (!handle || flags > 1)
        return fail(INVALID_VALUE);
    struct stream *stream = need(calloc(1, sizeof *stream));
    stream->flags = flags;
    stream->priority = priority < -1 ? -1 : priority > 1 ? 1 : priority;
    pthread_mutex_lock(&lock);
    stream->next = streams;
    *handle = streams = stream;
    pthread_mutex_unlock(&lock);
    return SUCCESS;
}

API hipStreamCreateWithFlags(struct stream **stream, unsigned flags)
{
    return hipStreamCreateWithPriority(stream, flags, 0);
}

API hipStreamCreate(struct stream **stream)
{
    return hipStreamCreateWithPriority(stream, 0, 0);
}

API hipStreamDestroy(struct stream *stream)
{
    if (!stream || resolve(stream) != stream)
        return fail(INVALID_HANDLE);
    pthread_mutex_lock(&lock);
    struct stream **link = &streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    pthread_mutex_unlock(&lock);
    free(stream->capture.last.items);
    free(stream);
    return SUCCESS;
}

API hipStreamSynchronize(struct stream *stream)
{
    if (!resolve(stream) || is_capturing(stream))
        return fail(resolve(stream) ? CAPTURE_UNSUPPORTED : INVALID_HANDLE);
    return SUCCESS;
}
ALIAS(hipStreamQuery, hipStreamSynchronize);

API hipStreamGetFlags(struct stream *handle, unsigned *flags)
{
    const struct stream *stream = resolve(handle);
    return stream ? ANSWER(flags, stream->flags) : fail(INVALID_HANDLE);
}

API hipStreamGetPriority(struct stream *handle, int *priority)
{
    const struct stream *stream = resolve(handle);
    return stream ? ANSWER(priority, stream->priority) : fail(INVALID_HANDLE);
}

API hipStreamGetDevice(struct stream *stream, int *device)
{
    return resolve(stream) ? ANSWER(device, 0) : fail(INVALID_HANDLE);
}

API hipGetStreamDeviceId(struct stream *stream)
{
    return resolve(stream) ? 0 : -1;
}

API hipDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = 1;
    if (greatest)
        *greatest = -1;
    return SUCCESS;
}

API hipLaunchHostFunc(struct stream *stream, void (*function)(void *), void *data)
{
    if (!function)
        return fail(INVALID_VALUE);
    return submit(stream, &(struct operation){HOST, .function = function, .data = data});
}

API hipStreamAddCallback(struct stream *stream, void (*function)(struct stream *, int, void *),
                         void *data)
{
    int status = function ? hipStreamSynchronize(stream) : fail(INVALID_VALUE);
    if (function && status == SUCCESS)
        function(stream, SUCCESS, data);
    return status;
}

API hipEventCreateWithFlags(struct event **event, unsigned flags)
{
    if (!event)
        return fail(INVALID_VALUE);
    *event = need(calloc(1, sizeof **event));
    (*event)->flags = flags;
    return SUCCESS;
}

API hipEventCreate(struct event **event)
{
    return hipEventCreateWithFlags(event, 0);
}

API hipEventDestroy(struct event *event)
{
    if (!event)
        return fail(INVALID_HANDLE);
    free(event->capture.last.items);
    free(event);
    return SUCCESS;
}

static void join(struct capture *to, const struct capture *from)
{
    to->graph = from->graph;
    for (size_t i = 0; i < from->last.count; i++)
        nodes_add(&to->last, from->last.items[i]);
}

API hipEventRecord(struct event *event, struct stream *handle)
{
    const struct stream *stream = resolve(handle);
    if (!event || !stream)
        return fail(INVALID_HANDLE);
    event->capture.last.count = 0;
    join(&event->capture, &stream->capture);
    return stream->capture.graph ? SUCCESS
                                 : submit(handle, &(struct operation){RECORD, .data = event});
}
ALIAS(hipEventRecordWithFlags, hipEventRecord);

static bool is_being_captured(const struct graph *graph)
{
    pthread_mutex_lock(&lock);
    const struct stream *stream = streams;
    while (stream && stream->capture.graph != graph)
        stream = stream->next;
    pthread_mutex_unlock(&lock);
    return graph && stream;
}

API hipStreamWaitEvent(struct stream *handle, const struct event *event)
{
    struct stream *stream = resolve(handle);
    if (!event || !stream)
        return fail(INVALID_HANDLE);
    if (is_being_captured(event->capture.graph))
        join(&stream->capture, &event->capture);
    return SUCCESS;
}

API hipEventSynchronize(const struct event *event)
{
    return event ? SUCCESS : fail(INVALID_HANDLE);
}
ALIAS(hipEventQuery, hipEventSynchronize);

API hipEventElapsedTime(float *milliseconds, const struct event *start, const struct event *end)
{
    if (!start || !end || !start->is_recorded || !end->is_recorded ||
        (start->flags | end->flags) & DISABLE_TIMING)
        return fail(INVALID_HANDLE);
    return ANSWER(milliseconds, (end->time.tv_sec - start->time.tv_sec) * 1e3 +
                                    (end->time.tv_nsec - start->time.tv_nsec) * 1e-6);
}

API hipStreamBeginCapture(struct stream *handle)
{
    struct stream *stream = resolve(handle);
    if (!handle || !stream || stream->capture.graph)
        return fail(!handle ? CAPTURE_UNSUPPORTED : !stream ? INVALID_HANDLE : ILLEGAL_STATE);
    stream->began_capture = true;
    return hipGraphCreate(&stream->capture.graph, 0);
}

API hipStreamEndCapture(struct stream *handle, struct graph **graph)
{
    struct stream *origin = resolve(handle);
    if (!origin || !origin->began_capture)
        return fail(is_capturing(handle) ? CAPTURE_UNMATCHED : ILLEGAL_STATE);
    struct graph *captured = origin->capture.graph;
    origin->began_capture = false;
    pthread_mutex_lock(&lock);
    for (struct stream *stream = streams; stream; stream = stream->next) {
        if (stream->capture.graph == captured) {
            stream->capture.graph = NULL;
            stream->capture.last.count = 0;
        }
    }
    pthread_mutex_unlock(&lock);
    return ANSWER(graph, captured);
}

API hipStreamIsCapturing(struct stream *stream, int *status)
{
    return ANSWER(status, is_capturing(stream));
}

API hipStreamGetCaptureInfo(struct stream *stream, int *status, uint64_t *id)
{
    if (id && is_capturing(stream))
        *id = (uintptr_t)resolve(stream)->capture.graph;
    return hipStreamIsCapturing(stream, status);
}

API hipThreadExchangeStreamCaptureMode(int *mode)
{
    static THREAD_LOCAL int current;
    int previous = current;
    current = mode ? *mode : current;
    return ANSWER(mode, previous);
}

/* The names that -fgpu-default-stream=per-thread gives them. */
ALIAS(hipStreamSynchronize_spt, hipStreamSynchronize);
ALIAS(hipStreamQuery_spt, hipStreamSynchronize);
ALIAS(hipStreamGetFlags_spt, hipStreamGetFlags);
ALIAS(hipStreamGetPriority_spt, hipStreamGetPriority);
ALIAS(hipStreamWaitEvent_spt, hipStreamWaitEvent);
ALIAS(hipStreamAddCallback_spt, hipStreamAddCallback);
ALIAS(hipEventRecord_spt, hipEventRecord);
ALIAS(hipLaunchHostFunc_spt, hipLaunchHostFunc);
ALIAS(hipStreamBeginCapture_spt, hipStreamBeginCapture);
ALIAS(hipStreamEndCapture_spt, hipStreamEndCapture);
ALIAS(hipStreamIsCapturing_spt, hipStreamIsCapturing);
ALIAS(hipStreamGetCaptureInfo_spt, hipStreamGetCaptureInfo);
