/* The device's peak in f32. It is measured, since no driver tells how many lanes a unit has. */
#include "self_test.h"

#include "base/number.h"
#include "base/text.h"
#include "verify/stopwatch.h"

#include <math.h>

enum { CHAINS = 12, UNROLLED = 8, GPU_ITEMS = 8192, CPU_ITEMS = 8, MOST_TURNS = 1 << 24 };
#define ENOUGH_SECONDS 0.05

/* Independent chains hide the latency. No sum is negative, which the compiler cannot know. */
static const char source[] = "__kernel void peak(__global REAL *out, float scale, int turns)\n"
                             "{\n"
                             "    REAL x[CHAINS], sum = 0;\n"
                             "    #pragma unroll\n"
                             "    for (int i = 0; i < CHAINS; i++)\n"
                             "        x[i] = out[0] + i + get_global_id(0);\n"
                             "    for (int turn = 0; turn < turns; turn++)\n"
                             "        #pragma unroll\n"
                             "        for (int i = 0; i < CHAINS * UNROLLED; i++)\n"
                             "            x[i % CHAINS] = x[i % CHAINS] * scale + scale;\n"
                             "    #pragma unroll\n"
                             "    for (int i = 0; i < CHAINS; i++)\n"
                             "        sum += x[i];\n"
                             "    if (FIRST < 0)\n"
                             "        out[0] = sum;\n"
                             "}\n";

static double time_kernel(cl_command_queue queue, cl_kernel kernel, size_t items, size_t *group,
                          cl_int turns)
{
    cl_event event;
    if (clSetKernelArg(kernel, 2, sizeof turns, &turns) ||
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, group, 0, NULL, &event))
        return 0;
    clWaitForEvents(1, &event);
    double seconds = stopwatch_between(event, CL_PROFILING_COMMAND_START, event);
    clReleaseEvent(event);
    return seconds;
}

static double measure(struct harness *harness, cl_kernel kernel, int lanes)
{
    bool is_cpu = harness->device.features & GP_FEATURE_CPU;
    size_t items = (size_t)harness->device.compute_units * (is_cpu ? CPU_ITEMS : GPU_ITEMS),
           one = 1;
    const float scale = 0.5f, zeros[16] = {0};
    double best = 0, seconds = 0;
    cl_mem out =
        clCreateBuffer(harness->context, CL_MEM_COPY_HOST_PTR, sizeof zeros, (void *)zeros, NULL);
    if (!out)
        return 0;
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clSetKernelArg(kernel, 1, sizeof scale, &scale);
    for (cl_int turns = 16; turns <= MOST_TURNS && seconds < ENOUGH_SECONDS; turns *= 2) {
        seconds = time_kernel(harness->queue, kernel, items, is_cpu ? &one : NULL, turns);
        if (seconds == 0)
            break;
        best = fmax(best, 2e-9 * CHAINS * UNROLLED * lanes * turns * (double)items / seconds);
    }
    clReleaseMemObject(out);
    return best;
}

double self_test_peak(cl_device_id id, const struct gp_device *device)
{
    static struct harness harness;
    int lanes = device->features & GP_FEATURE_CPU ? (int)gp_min(device->vector_bytes / 4, 16) : 1;
    char options[160];
    cl_program program;
    lanes = lanes < 4 ? 1 : lanes;
    gp_text_print(options, sizeof options, "-DCHAINS=%d -DUNROLLED=%d -DREAL=float%.0d -DFIRST=%s",
                  CHAINS, UNROLLED, lanes > 1 ? lanes : 0, lanes > 1 ? "sum.x" : "sum");
    if (harness_open(&harness, id, device, NULL) != GP_OK ||
        gp_cl_build(harness.context, id, source, options, &program, NULL) != GP_OK)
        return 0;
    cl_kernel kernel = clCreateKernel(program, "peak", NULL);
    double gflops = kernel ? measure(&harness, kernel, lanes) : 0;
    if (kernel)
        clReleaseKernel(kernel);
    clReleaseProgram(program);
    return gflops;
}
