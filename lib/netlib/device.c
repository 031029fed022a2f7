/* The way to the device and back: one copy of all the operands in, and one of the result out. */
#include "netlib/call.h"

#include "base/number.h"
#include "blas/dispatch.h"
#include "blas/probe.h"
#include "problem/stream.h"

#include <fenv.h>
#include <pthread.h>
#include <string.h>

enum { LINE_BYTES = 16, OPERAND_ALIGNMENT = 128 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    _Atomic bool was_tried;
    struct gp_error fault; /* of opening the device */
    struct gp_device description;
    cl_context context;
    cl_command_queue queue;
    cl_mem buffer, pinned;
    char *image; /* of the buffer: `pinned`, mapped, since drivers copy such memory fastest */
    size_t bytes;
} device;

static enum gp_status status_of(cl_int code, const char *call, struct gp_error *err)
{
    return code == CL_SUCCESS ? GP_OK : gp_cl_fail(err, GP_LAUNCH, call, code);
}

/* A driver's threads do not follow a fork, nor does the thread that may hold the lock. */
static void lose_device(void)
{
    pthread_mutex_init(&lock, NULL);
    if (device.was_tried)
        gp_error_set(&device.fault, GP_HOST,
                     "a forked process cannot use its parent's OpenCL device");
}

/* At loading, since another thread may fork at any moment of the first call. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, lose_device);
}

static enum gp_status open_device(struct gp_error *err)
{
    cl_device_id id;
    cl_int code;
    device.was_tried = true;
    GP_TRY(gp_cl_choose(NULL, &id, err));
    GP_TRY(gp_describe(id, &device.description, err));
    device.context = clCreateContext(NULL, 1, &id, NULL, NULL, &code);
    GP_TRY(status_of(code, "clCreateContext", err));
    device.queue = clCreateCommandQueue(device.context, id, 0, &code);
    gp_log(GP_LOG_TRACE, "libgpuport-blas: on %s", device.description.name);
    return status_of(code, "clCreateCommandQueue", err);
}

static void release_buffers(void)
{
    if (device.image)
        clEnqueueUnmapMemObject(device.queue, device.pinned, device.image, 0, NULL, NULL);
    if (device.pinned)
        clReleaseMemObject(device.pinned);
    if (device.buffer)
        clReleaseMemObject(device.buffer);
    device.buffer = device.pinned = NULL;
    device.image = NULL;
    device.bytes = 0;
}

static enum gp_status reserve(size_t bytes, struct gp_error *err)
{
    cl_int code;
    if (bytes <= device.bytes)
        return GP_OK;
    if (bytes > (size_t)device.description.buffer_bytes)
        return gp_fail_as(err, GP_UNFIT, "operands of %zu MiB are more than a buffer of %s holds",
                          bytes >> 20, device.description.name);
    release_buffers();
    device.buffer = clCreateBuffer(device.context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    GP_TRY(status_of(code, "clCreateBuffer", err));
    device.pinned = clCreateBuffer(device.context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    GP_TRY(status_of(code, "clCreateBuffer", err));
    device.image = clEnqueueMapBuffer(device.queue, device.pinned, CL_TRUE,
                                      CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &code);
    GP_TRY(status_of(code, "clEnqueueMapBuffer", err));
    device.bytes = bytes;
    return GP_OK;
}

/* Lays the operands one after another, with aligned lines. Gives the elements that they take. */
static int64_t lay_out(struct gp_problem *problem)
{
    int64_t end = 0, line = LINE_BYTES / gp_dtype_bytes(problem->dtype);
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        struct gp_extent extent = gp_problem_extent(problem, operand);
        int64_t ld = extent.length > 1 ? gp_round_up(extent.length, line) : 1;
        problem->layout[operand] = (struct gp_layout){end, ld, extent.lines * ld};
        end = gp_round_up(end + extent.lines * ld, OPERAND_ALIGNMENT);
    }
    return end;
}

/* Copies what the routine may touch of an operand, and nothing else, to the image or from it. */
static void copy(const struct gp_problem *host, const struct gp_problem *laid,
                 enum gp_operand operand, char *data, bool is_outward)
{
    struct gp_extent extent = gp_problem_extent(host, operand);
    const struct gp_layout *layout = &laid->layout[operand];
    int64_t size = gp_dtype_bytes(gp_operand_dtype(host, operand)), unit = host->diag == GP_UNIT;
    bool is_full =
        !gp_op_is(host->op, GP_OP_STREAM) || gp_stream_op(host->op)->shapes[GP_A] == GP_SHAPE_FULL;
    bool is_halved = is_full && gp_op_is(host->op, GP_OP_HALVED) &&
                     operand == (gp_op_is(host->op, GP_OP_RANK) ? GP_C : GP_A);
    bool ends_at_diagonal = (host->uplo == GP_LOWER) == (host->order == GP_ROW_MAJOR);
    for (int64_t line = 0; line < extent.lines && extent.length > 0; line++) {
        int64_t first = is_halved && !ends_at_diagonal ? line + unit : 0;
        int64_t end = is_halved && ends_at_diagonal ? line + 1 - unit : extent.length;
        char *theirs = data + (line * host->layout[operand].ld + first) * size;
        char *ours = device.image + (layout->offset + line * layout->ld + first) * size;
        memcpy(is_outward ? theirs : ours, is_outward ? ours : theirs,
               (size_t)((end - first) * size));
    }
}

static bool is_read(const struct gp_problem *problem, enum gp_operand operand)
{
    bool has_alpha = problem->alpha[0] != 0 || problem->alpha[1] != 0;
    if (gp_op_is(problem->op, GP_OP_STREAM))
        return true;
    return operand != GP_C || gp_op_is(problem->op, GP_OP_IN_PLACE)
               ? has_alpha
               : problem->beta[0] != 0 || problem->beta[1] != 0;
}

static enum gp_status run(const struct gp_problem *problem, void *const data[3],
                          struct gp_error *err)
{
    struct gp_request request = {.problem = *problem};
    const struct gp_problem *laid = &request.problem;
    size_t size = (size_t)gp_dtype_bytes(problem->dtype);
    size_t bytes = (size_t)lay_out(&request.problem) * size;
    size_t inputs_end = 0, results = bytes, results_end = 0;
    GP_TRY(reserve(bytes, err));
    if (!gp_op_is(problem->op, GP_OP_STREAM))
        request.config =
            gp_small_config(device.queue, problem->dtype,
                            (double)problem->m * (double)problem->n * (double)problem->k, false);
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        size_t end = operand == GP_C ? bytes : (size_t)laid->layout[operand + 1].offset * size;
        request.buffers[operand] = device.buffer;
        if (is_read(problem, operand)) {
            copy(problem, laid, operand, data[operand], false);
            inputs_end = end;
        }
        if (gp_op_writes(problem->op, operand)) {
            results = results_end ? results : (size_t)laid->layout[operand].offset * size;
            results_end = end;
        }
    }
    if (inputs_end > 0)
        GP_TRY(status_of(clEnqueueWriteBuffer(device.queue, device.buffer, CL_FALSE, 0, inputs_end,
                                              device.image, 0, NULL, NULL),
                         "clEnqueueWriteBuffer", err));
    GP_TRY(gp_dispatch(device.queue, &request, 0, NULL, NULL, err));
    GP_TRY(
        status_of(clEnqueueReadBuffer(device.queue, device.buffer, CL_TRUE, results,
                                      results_end - results, device.image + results, 0, NULL, NULL),
                  "clEnqueueReadBuffer", err));
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        if (gp_op_writes(problem->op, operand))
            copy(problem, laid, operand, data[operand], true);
    return GP_OK;
}

enum gp_status call_on_device(const struct gp_problem *problem, void *const data[3],
                              struct gp_error *err)
{
    /* A driver may compile and compute on this thread, which must raise no flag or trap in it. */
    fenv_t callers;
    feholdexcept(&callers);
    pthread_mutex_lock(&lock);
    if (!device.was_tried)
        open_device(&device.fault);
    enum gp_status status = device.fault.status;
    if (status != GP_OK)
        *err = device.fault;
    else if ((status = run(problem, data, err)) != GP_OK)
        clFinish(device.queue); /* the copy in may still be reading the image */
    pthread_mutex_unlock(&lock);
    fesetenv(&callers);
    return status;
}
