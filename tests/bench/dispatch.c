/*
 * bench-dispatch: the host's time for a gp_gemm, beside that of setting the same kernel's arguments
 * and enqueuing it. The launch is learnt by standing between the library and OpenCL.
 */
#include "base/number.h"
#include "cl/cl.h"
#include "cli/cli.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 64, CALLS = 200, ROUNDS = 201, MOST_ARGUMENTS = 64 };

static struct {
    bool is_learning;
    cl_kernel kernel;
    size_t global, local, sizes[MOST_ARGUMENTS];
    unsigned char values[MOST_ARGUMENTS][16];
    cl_uint count;
} launch;

static __typeof__(clSetKernelArg) *set_argument;
static __typeof__(clEnqueueNDRangeKernel) *enqueue;

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (launch.is_learning && value && index < MOST_ARGUMENTS && size <= sizeof *launch.values) {
        memcpy(launch.values[index], value, launch.sizes[index] = size);
        launch.count = (cl_uint)gp_max(launch.count, index + 1);
    }
    return set_argument(kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    if (launch.is_learning) {
        launch.kernel = kernel;
        launch.global = *global;
        launch.local = *local;
    }
    return enqueue(queue, kernel, dimensions, offset, global, local, wait_count, wait_list, event);
}

static void launch_directly(cl_command_queue queue)
{
    for (cl_uint i = 0; i < launch.count; i++)
        set_argument(launch.kernel, i, launch.sizes[i], launch.values[i]);
    if (enqueue(queue, launch.kernel, 1, NULL, &launch.global, &launch.local, 0, NULL, NULL))
        cli_die("the direct launch failed");
}

/* Seconds for each call. A CPU is held back meanwhile, or its kernels would take our core. */
static double time_calls(cl_context context, cl_command_queue queue, bool is_cpu,
                         const struct gp_gemm_args *args)
{
    struct gp_error err;
    cl_event gate = clCreateUserEvent(context, NULL);
    if (is_cpu)
        clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL);
    double start = gp_clock_now();
    for (int i = 0; i < CALLS; i++)
        if (args)
            cli_check(gp_gemm(queue, args, 0, NULL, NULL, &err), &err);
        else
            launch_directly(queue);
    double seconds = gp_clock_now() - start;
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
    clReleaseEvent(gate);
    return seconds / CALLS;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
    struct gp_error err;
    struct gp_device device;
    cl_device_id id;
    cli_start("bench-dispatch");
    set_argument = cli_need(dlsym(RTLD_NEXT, "clSetKernelArg"));
    enqueue = cli_need(dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"));
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    cli_check(gp_cl_describe(id, &device, &err), &err);
    cl_context context = cli_need(clCreateContext(NULL, 1, &id, NULL, NULL, NULL));
    cl_command_queue queue = cli_need(clCreateCommandQueue(context, id, 0, NULL));
    cl_mem buffers[3];
    for (int i = 0; i < 3; i++)
        buffers[i] = cli_need(clCreateBuffer(context, 0, sizeof(float) * SIZE * SIZE, NULL, NULL));
    struct gp_gemm_args args =
        gp_gemm_args_make(GP_F32, SIZE, SIZE, SIZE, buffers[0], buffers[1], buffers[2]);
    launch.is_learning = true;
    cli_check(gp_gemm(queue, &args, 0, NULL, NULL, &err), &err);
    launch.is_learning = false;
    clFinish(queue);

    double times[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (int way = 0; way < 2; way++)
            times[way][round] =
                time_calls(context, queue, device.features & GP_FEATURE_CPU, way ? &args : NULL);
    for (int way = 0; way < 2; way++)
        qsort(times[way], ROUNDS, sizeof **times, rising);
    double direct = times[0][ROUNDS / 2], ours = times[1][ROUNDS / 2];
    printf("%s: direct %.0f ns, gp_gemm %.0f ns, %+.1f%%\n", device.name, direct * 1e9, ours * 1e9,
           100 * (ours / direct - 1));
    return cli_finish(CLI_DONE);
}
