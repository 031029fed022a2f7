#include "buffers.h"

#include "base/number.h"
#include "base/statistics.h"
#include "base/text.h"
#include "cli/cli.h"

#include <math.h>

static const char source[] =
    "#if BYTES == 8\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "typedef double word;\n"
    "#elif BYTES == 4\n"
    "typedef float word;\n"
    "#endif\n"
    "#if BYTES == 2\n"
    "typedef half word;\n"
    "#define LOAD(p) vload_half(get_global_id(0), p)\n"
    "#define STORE(p, x) vstore_half(x, get_global_id(0), p)\n"
    "#else\n"
    "#define LOAD(p) (float)p[get_global_id(0)]\n"
    "#define STORE(p, x) p[get_global_id(0)] = x\n"
    "#endif\n"
    "__kernel void fill(__global word *to, float scale, uint salt) {\n"
    "    ulong z = (get_global_id(0) + ((ulong)salt << 40)) * 0x9e3779b97f4a7c15UL;\n"
    "    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9UL;\n"
    "    STORE(to, (int)(z >> 32) * 0x1p-31f * scale);\n"
    "}\n"
    "__kernel void compare(__global word *a, __global word *b, __global uint *worst) {\n"
    "    const uint difference = as_uint(fabs(LOAD(a) - LOAD(b))), size = as_uint(fabs(LOAD(a)));\n"
    "    if (difference > worst[0]) atomic_max(worst, difference);\n"
    "    if (size > worst[1]) atomic_max(worst + 1, size);\n"
    "}\n"
    "__kernel void copy(__global const uint4 *from, __global uint4 *to) {\n"
    "    to[get_global_id(0)] = from[get_global_id(0)];\n"
    "}\n";

enum { ROUNDED_WORDS = 256 };

static void check(cl_int code, const char *call)
{
    struct gp_error err;
    cli_check(harness_status(code, call, &err), &err);
}

static cl_kernel make_kernel(struct buffers *buffers, int bytes, const char *name)
{
    struct harness *harness = buffers->harness;
    cl_program *program = &buffers->programs[bytes / 4];
    struct gp_error err;
    char options[32];
    cl_int code;
    gp_text_print(options, sizeof options, "-DBYTES=%d", bytes);
    if (!*program)
        cli_check(gp_cl_build(harness->context, harness->id, source, options, program, &err), &err);
    cl_kernel kernel = clCreateKernel(*program, name, &code);
    check(code, "clCreateKernel");
    return kernel;
}

static void launch(struct buffers *buffers, cl_kernel kernel, size_t items, cl_event *event)
{
    size_t group = (size_t)gp_min(ROUNDED_WORDS, buffers->harness->device.group_size);
    check(clEnqueueNDRangeKernel(buffers->harness->queue, kernel, 1, NULL, &items, &group, 0, NULL,
                                 event),
          "clEnqueueNDRangeKernel");
}

/* CLBlast gives every scalar result the room of an element. */
static size_t words_of(const struct gp_problem *problem, enum gp_operand operand)
{
    return (size_t)gp_round_up(
        gp_problem_elements(problem, operand) * words_per_element(problem->dtype) + 1,
        ROUNDED_WORDS);
}

static cl_mem make_buffer(const struct buffers *buffers, size_t bytes)
{
    cl_int code;
    cl_mem buffer =
        clCreateBuffer(buffers->harness->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    check(code, "clCreateBuffer");
    return buffer;
}

void buffers_make(struct buffers *buffers, const struct gp_problem *problem)
{
    buffers->worst = make_buffer(buffers, 2 * sizeof(float));
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        size_t bytes = words_of(problem, i) * (size_t)word_bytes(problem->dtype);
        buffers->operands[i] = make_buffer(buffers, bytes);
        buffers->kept[i] = make_buffer(buffers, gp_op_writes(problem->op, i) ? bytes : 1);
    }
}

void buffers_free(struct buffers *buffers)
{
    clReleaseMemObject(buffers->worst);
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        clReleaseMemObject(buffers->operands[i]);
        clReleaseMemObject(buffers->kept[i]);
    }
}

void buffers_fill(struct buffers *buffers, const struct gp_problem *problem)
{
    cl_kernel kernel = make_kernel(buffers, word_bytes(problem->dtype), "fill");
    for (cl_uint i = GP_A; i <= GP_C; i++) {
        float scale = i == GP_A && problem->diag == GP_UNIT ? 1 / (float)problem->m : 1;
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers->operands[i]);
        clSetKernelArg(kernel, 1, sizeof scale, &scale);
        clSetKernelArg(kernel, 2, sizeof i, &i);
        launch(buffers, kernel, words_of(problem, i), NULL);
    }
    clReleaseKernel(kernel);
}

void buffers_keep(struct buffers *buffers, const struct gp_problem *problem)
{
    for (enum gp_operand i = GP_A; i <= GP_C; i++)
        if (gp_op_writes(problem->op, i))
            check(clEnqueueCopyBuffer(
                      buffers->harness->queue, buffers->operands[i], buffers->kept[i], 0, 0,
                      words_of(problem, i) * (size_t)word_bytes(problem->dtype), 0, NULL, NULL),
                  "clEnqueueCopyBuffer");
}

double buffers_difference(struct buffers *buffers, const struct gp_problem *problem)
{
    cl_command_queue queue = buffers->harness->queue;
    cl_kernel kernel = make_kernel(buffers, word_bytes(problem->dtype), "compare");
    float worst[2] = {0};
    clEnqueueWriteBuffer(queue, buffers->worst, CL_TRUE, 0, sizeof worst, worst, 0, NULL, NULL);
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers->operands[i]);
        clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers->kept[i]);
        clSetKernelArg(kernel, 2, sizeof(cl_mem), &buffers->worst);
        if (gp_op_writes(problem->op, i))
            launch(buffers, kernel, words_of(problem, i), NULL);
    }
    clReleaseKernel(kernel);
    check(
        clEnqueueReadBuffer(queue, buffers->worst, CL_TRUE, 0, sizeof worst, worst, 0, NULL, NULL),
        "clEnqueueReadBuffer");
    return worst[0] / worst[1];
}

double time_calls(struct harness *harness, struct batch *batch)
{
    enum { SAMPLES = 3, MOST_CALLS = 16 };
    const double sample_seconds = 2e-3;
    struct stopwatch stopwatch = stopwatch_for(harness);
    struct gp_error err;
    float samples[SAMPLES];
    double seconds;
    /* Some of CLBlast's routines wait for the device, so no delay can be long enough for them. */
    batch->host_seconds = 1e-4;
    cli_check(stopwatch_time(&stopwatch, batch, 1, &seconds, &err), &err);
    int calls = (int)fmin(ceil(sample_seconds / seconds), MOST_CALLS);
    for (int i = 0; i < SAMPLES; i++) {
        cli_check(stopwatch_time(&stopwatch, batch, calls, &seconds, &err), &err);
        samples[i] = (float)seconds;
    }
    return gp_summarise(samples, SAMPLES).median;
}

struct copy {
    struct buffers *buffers;
    cl_kernel kernel; /* null for the driver's own copy */
    cl_mem from, to;
    size_t bytes;
};

static enum gp_status enqueue_copy(void *self, cl_event *done, struct gp_error *err)
{
    const struct copy *copy = self;
    if (!copy->kernel)
        return harness_status(clEnqueueCopyBuffer(copy->buffers->harness->queue, copy->from,
                                                  copy->to, 0, 0, copy->bytes, 0, NULL, done),
                              "clEnqueueCopyBuffer", err);
    launch(copy->buffers, copy->kernel, copy->bytes / sizeof(cl_uint4), done);
    return GP_OK;
}

double buffers_bandwidth(struct buffers *buffers)
{
    const struct gp_device *device = &buffers->harness->device;
    size_t bytes = (size_t)gp_min(device->features & GP_FEATURE_CPU ? 1 << 26 : 1 << 30,
                                  device->buffer_bytes >> 20 << 20);
    struct copy copy = {buffers, NULL, make_buffer(buffers, bytes), make_buffer(buffers, bytes),
                        bytes};
    double seconds = time_calls(buffers->harness, &(struct batch){enqueue_copy, .self = &copy});
    copy.kernel = make_kernel(buffers, 4, "copy");
    clSetKernelArg(copy.kernel, 0, sizeof(cl_mem), &copy.from);
    clSetKernelArg(copy.kernel, 1, sizeof(cl_mem), &copy.to);
    seconds =
        fmin(seconds, time_calls(buffers->harness, &(struct batch){enqueue_copy, .self = &copy}));
    clReleaseKernel(copy.kernel);
    clReleaseMemObject(copy.from);
    clReleaseMemObject(copy.to);
    return 2 * (double)bytes / seconds;
}
