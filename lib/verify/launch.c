#include "verify/launch.h"

#include "base/number.h"

#include <stdlib.h>

/* PoCL compiles a kernel again for a grid of 65,536 or more. */
enum { FEW_WORK_ITEMS = 65536 - 128, GPU_WORK_ITEMS = 1 << 18 };
enum { CPU_RUN = 256, GPU_RUN = 8 };

enum gp_status harness_status(cl_int code, const char *call, struct gp_error *err)
{
    return code == CL_SUCCESS ? GP_OK : gp_cl_fail(err, GP_LAUNCH, call, code);
}

enum gp_status harness_finish(struct harness *harness, struct gp_error *err)
{
    return harness_status(clFinish(harness->queue), "clFinish", err);
}

void harness_release(struct harness_buffer *buffer)
{
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    *buffer = (struct harness_buffer){0};
}

enum gp_status harness_reserve(struct harness *harness, struct harness_buffer *buffer, size_t bytes,
                               struct gp_error *err)
{
    cl_int code = CL_SUCCESS;
    if (bytes <= buffer->bytes)
        return GP_OK;
    harness_release(buffer);
    buffer->memory = clCreateBuffer(harness->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    buffer->bytes = buffer->memory ? bytes : 0;
    return harness_status(code, "clCreateBuffer", err);
}

enum gp_status harness_flood(struct harness *harness, cl_mem memory, size_t bytes, cl_uint pattern,
                             struct gp_error *err)
{
    return harness_status(clEnqueueFillBuffer(harness->queue, memory, &pattern, sizeof pattern, 0,
                                              bytes, 0, NULL, NULL),
                          "clEnqueueFillBuffer", err);
}

enum gp_status harness_fetch(struct harness *harness, cl_mem memory, size_t bytes, void *data,
                             struct gp_error *err)
{
    return harness_status(
        clEnqueueReadBuffer(harness->queue, memory, CL_TRUE, 0, bytes, data, 0, NULL, NULL),
        "clEnqueueReadBuffer", err);
}

enum gp_status harness_store(struct harness *harness, cl_mem memory, size_t bytes, const void *data,
                             struct gp_error *err)
{
    return harness_status(
        clEnqueueWriteBuffer(harness->queue, memory, CL_TRUE, 0, bytes, data, 0, NULL, NULL),
        "clEnqueueWriteBuffer", err);
}

static int64_t distance_along(const struct tensor *tensor, enum axis axis)
{
    return tensor->size[axis] > 1 ? llabs(tensor->index.weight[axis]) : INT64_MAX;
}

/* Adjacent elements go to one work-item on a CPU, and to neighbouring work-items on a GPU. */
struct traversal traversal_plan(const struct harness *harness, const struct tensor *tensor)
{
    bool is_cpu = harness->device.features & GP_FEATURE_CPU;
    struct traversal traversal = {.run = is_cpu ? CPU_RUN : GPU_RUN};
    enum axis *order = traversal.order;
    for (enum axis axis = 0; axis < AXES; axis++) {
        int i = (int)axis;
        for (; i > 0 && distance_along(tensor, order[i - 1]) > distance_along(tensor, axis); i--)
            order[i] = order[i - 1];
        order[i] = axis;
    }
    if (!is_cpu) {
        enum axis adjacent = order[0];
        order[0] = order[1];
        order[1] = adjacent;
    }
    double tasks = (double)gp_ceil_div(tensor->size[order[0]], traversal.run);
    for (int i = 1; i < AXES; i++)
        tasks *= (double)tensor->size[order[i]];
    int64_t most = is_cpu ? FEW_WORK_ITEMS : GPU_WORK_ITEMS;
    traversal.work_items =
        gp_round_up(tasks < (double)most ? (int64_t)tasks : most, (int64_t)harness->group);
    return traversal;
}

void traversal_reorder(const struct traversal *traversal, struct affine *form)
{
    struct affine before = *form;
    for (int i = 0; i < AXES; i++)
        form->weight[i] = before.weight[traversal->order[i]];
}

struct tensor traversal_tensor(const struct traversal *traversal, const struct tensor *tensor)
{
    struct tensor ordered = *tensor;
    struct affine *const forms[] = {&ordered.index, &ordered.outside, &ordered.line, &ordered.depth,
                                    &ordered.place};
    for (int i = 0; i < AXES; i++)
        ordered.size[i] = tensor->size[traversal->order[i]];
    for (size_t i = 0; i < GP_COUNT(forms); i++)
        traversal_reorder(traversal, forms[i]);
    return ordered;
}

enum gp_status harness_launch(struct harness *harness, enum harness_kernel kernel,
                              const struct argument *arguments, size_t count, size_t work_items,
                              cl_event *event, struct gp_error *err)
{
    size_t group = work_items < harness->group ? work_items : harness->group;
    if (work_items == 0)
        return GP_OK;
    for (size_t i = 0; i < count; i++)
        GP_TRY(harness_status(
            clSetKernelArg(harness->kernels[kernel], i, arguments[i].size, arguments[i].value),
            "clSetKernelArg", err));
    return harness_status(clEnqueueNDRangeKernel(harness->queue, harness->kernels[kernel], 1, NULL,
                                                 &work_items, &group, 0, NULL, event),
                          "clEnqueueNDRangeKernel", err);
}

enum gp_status harness_scan(struct harness *harness, enum harness_kernel kernel, cl_mem memory,
                            int64_t bytes, cl_uint pattern, cl_uint flag, struct gp_error *err)
{
    int64_t count = bytes / SCAN_BYTES;
    /* In a checksum, every work-item ends with an atomic. */
    bool needs_few = harness->device.features & GP_FEATURE_CPU || kernel == KERNEL_CHECKSUM;
    int64_t work_items = gp_min(count, needs_few ? FEW_WORK_ITEMS : 16 * GPU_WORK_ITEMS);
    const struct argument arguments[] = {ARGUMENT(memory), ARGUMENT(count), ARGUMENT(pattern),
                                         ARGUMENT(harness->flags.memory), ARGUMENT(flag)};
    return harness_launch(harness, kernel, arguments, GP_COUNT(arguments),
                          gp_round_up(work_items, (int64_t)harness->group), NULL, err);
}

enum gp_status harness_checksum_inputs(struct harness *harness, const struct trial *trial,
                                       cl_uint first, struct gp_error *err)
{
    for (int operand = 0; operand < OPERANDS; operand++)
        if (operand < GP_C || (operand > GP_C && operand_elements(&trial->problem, operand)))
            GP_TRY(harness_scan(harness, KERNEL_CHECKSUM, harness->operand[operand].memory,
                                harness_operand_bytes(&trial->problem, operand),
                                (cl_uint)trial->tensor[operand].salt, first + operand, err));
    return GP_OK;
}
