/*
 * Batches by offsets. Items that lie a stride apart, with equal scalars, are an ordinary batch.
 * Otherwise a streaming kernel reads a table of them, and a GEMM copies each operand that needs it
 * to a strided batch, or from one.
 */
#include "base/number.h"
#include "blas/dispatch.h"
#include "cl/cl.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An item, as kernels read it. */
struct record {
    cl_long offsets[4];
    union {
        cl_float floats[2];
        cl_double doubles[2];
    } scalars[2];
};

/* Calls that follow one another, also on an out-of-order queue. */
struct sequence {
    cl_command_queue queue;
    cl_context context;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event latest;
    cl_mem copies[3];
    const struct gp_item *items;
};

static int64_t offset_of(const struct gp_item *item, enum gp_operand operand)
{
    return operand == GP_A ? item->offset_a : operand == GP_B ? item->offset_b : item->offset_c;
}

static bool has_equal_scalars(const struct gp_item *items, int64_t batch)
{
    bool is_equal = true;
    for (const struct gp_item *item = items; item < items + batch; item++)
        for (int part = 0; part < 2; part++)
            is_equal &=
                item->alpha[part] == items->alpha[part] && item->beta[part] == items->beta[part];
    return is_equal;
}

/* Gives the operand the first item's offset and a stride, and says whether those reach all. */
static bool find_stride(const struct gp_item *items, enum gp_operand operand,
                        struct gp_problem *problem)
{
    struct gp_layout *layout = &problem->layout[operand];
    if (!gp_op_has_operand(problem->op, operand))
        return true;
    layout->offset = offset_of(items, operand);
    layout->stride = problem->batch > 1 ? offset_of(items + 1, operand) - layout->offset : 0;
    for (int64_t i = 1; i < problem->batch; i++)
        if (offset_of(items + i, operand) - offset_of(items + i - 1, operand) != layout->stride)
            return false;
    return layout->stride >= 0 && !gp_problem_overlaps(problem, operand);
}

/* Checks every item as a call of its own would be, but for its buffers. */
static enum gp_status check_items(const struct gp_problem *problem, const struct gp_item *items,
                                  struct gp_error *err)
{
    if (problem->op != GP_GEMM && problem->op != GP_AXPY && problem->op != GP_OMATCOPY)
        return gp_fail(err, "op %s takes no items", gp_op_names[problem->op]);
    if (problem->epilogue || problem->dtype == GP_QASYMM8 || problem->dtype == GP_BF16 ||
        problem->dtype == GP_TF32)
        return gp_fail(err, "a call with items takes no epilogue, and no bf16, tf32 or qasymm8");
    struct gp_problem shared = *problem;
    shared.has_items = true;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        shared.layout[operand].offset = shared.layout[operand].stride = 0;
    GP_TRY(gp_problem_check(&shared, err));
    for (int64_t i = 0; i < problem->batch; i++) {
        for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
            if ((uint64_t)offset_of(items + i, operand) > GP_MOST_ELEMENTS)
                return gp_fail(err, "offset_%c of item %" PRId64 " is not between 0 and 2^48",
                               "abc"[operand], i);
        if (!gp_dtype_is_complex(problem->dtype) && (items[i].alpha[1] || items[i].beta[1]))
            return gp_fail(err, "alpha and beta of item %" PRId64 " must be real", i);
    }
    return GP_OK;
}

static enum gp_status follow(struct sequence *sequence, const struct gp_request *request,
                             struct gp_error *err)
{
    cl_event done;
    GP_TRY(gp_dispatch(sequence->queue, request, sequence->wait_count, sequence->wait_list, &done,
                       err));
    if (sequence->latest)
        clReleaseEvent(sequence->latest);
    sequence->latest = done;
    sequence->wait_count = 1;
    sequence->wait_list = &sequence->latest;
    return GP_OK;
}

/* The kernel takes its offsets from the table. The greatest are the problem's, to be checked. */
static enum gp_status follow_with_table(struct sequence *sequence, struct gp_request *request,
                                        const struct gp_item *items, struct gp_error *err)
{
    struct gp_problem *problem = &request->problem;
    struct record *records = calloc((size_t)problem->batch, sizeof *records);
    cl_int code;
    if (!records)
        return gp_fail_memory(err);
    problem->has_items = true;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        struct gp_layout *layout = &problem->layout[operand];
        layout->offset = layout->stride = 0;
        for (int64_t i = 0; i < problem->batch; i++) {
            int64_t first = (gp_problem_extent(problem, operand).lines - 1) * layout->ld;
            layout->offset = gp_max(layout->offset, offset_of(items + i, operand));
            records[i].offsets[operand] =
                offset_of(items + i, operand) + (problem->is_reversed[operand] ? first : 0);
        }
    }
    for (int64_t i = 0; i < problem->batch; i++)
        for (int word = 0; word < 4; word++) {
            double value = (word < 2 ? items[i].alpha : items[i].beta)[word % 2];
            if (problem->dtype == GP_F64 || problem->dtype == GP_C64)
                records[i].scalars[word / 2].doubles[word % 2] = value;
            else
                records[i].scalars[word / 2].floats[word % 2] = (float)value;
        }
    request->items = clCreateBuffer(sequence->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                    (size_t)problem->batch * sizeof *records, records, &code);
    free(records);
    if (code != CL_SUCCESS)
        return gp_cl_fail(err, GP_LAUNCH, "clCreateBuffer", code);
    enum gp_status status = follow(sequence, request, err);
    clReleaseMemObject(request->items);
    return status;
}

/* Copies an input of the caller's `gemm` to its place in `dense`, or the result from there. */
static enum gp_status copy_operand(struct sequence *sequence, const struct gp_request *gemm,
                                   const struct gp_request *dense, enum gp_operand operand,
                                   struct gp_error *err)
{
    const struct gp_request *from = operand == GP_C ? dense : gemm;
    const struct gp_request *to = operand == GP_C ? gemm : dense;
    struct gp_extent extent = gp_problem_extent(&gemm->problem, operand);
    struct gp_request copy;
    struct gp_problem *problem = memset(&copy, 0, sizeof copy);
    problem->op = GP_OMATCOPY;
    problem->dtype = gp_operand_dtype(&from->problem, operand);
    problem->out_dtype = gp_operand_dtype(&to->problem, operand);
    problem->m = extent.lines;
    problem->n = extent.length;
    problem->batch = gemm->problem.batch;
    problem->alpha[0] = problem->count = 1;
    gp_problem_settle(problem);
    gp_problem_pack(problem);
    problem->layout[GP_A].ld = from->problem.layout[operand].ld;
    problem->layout[GP_B].ld = to->problem.layout[operand].ld;
    copy.buffers[GP_A] = from->buffers[operand];
    copy.buffers[GP_B] = to->buffers[operand];

    struct gp_item *items = calloc((size_t)problem->batch, sizeof *items);
    if (!items)
        return gp_fail_memory(err);
    for (int64_t i = 0; i < problem->batch; i++) {
        int64_t theirs = offset_of(sequence->items + i, operand);
        int64_t ours = i * dense->problem.layout[operand].stride;
        items[i] = operand == GP_C ? sequence->items[i] : (struct gp_item){.alpha = {1, 0}};
        items[i].offset_a = operand == GP_C ? ours : theirs;
        items[i].offset_b = operand == GP_C ? theirs : ours;
    }
    enum gp_status status = follow_with_table(sequence, &copy, items, err);
    free(items);
    return status;
}

/* Gives the operand a buffer of its own, with aligned lines. */
static enum gp_status make_dense(struct sequence *sequence, struct gp_request *dense,
                                 enum gp_operand operand, struct gp_error *err)
{
    struct gp_problem *problem = &dense->problem;
    struct gp_extent extent = gp_problem_extent(problem, operand);
    int64_t ld = gp_round_up(gp_max(extent.length, 1), 8), bytes;
    cl_int code;
    if (operand == GP_C) {
        problem->out_dtype = problem->out_dtype == GP_F16 ? GP_F32 : problem->out_dtype;
        problem->alpha[0] = 1;
        problem->alpha[1] = problem->beta[0] = problem->beta[1] = 0;
    }
    problem->layout[operand] = (struct gp_layout){0, ld, extent.lines * ld};
    dense->b_tag = 0;
    if (__builtin_mul_overflow(gp_max(extent.lines * ld, 1),
                               problem->batch * gp_dtype_bytes(gp_operand_dtype(problem, operand)),
                               &bytes))
        return gp_fail(err, "the items of %c have more than 2^48 elements", "ABC"[operand]);
    dense->buffers[operand] = sequence->copies[operand] =
        clCreateBuffer(sequence->context, CL_MEM_READ_WRITE, (size_t)bytes, NULL, &code);
    return code == CL_SUCCESS ? GP_OK : gp_cl_fail(err, GP_LAUNCH, "clCreateBuffer", code);
}

static enum gp_status multiply(struct sequence *sequence, const struct gp_request *gemm,
                               const bool is_strided[3], struct gp_error *err)
{
    struct gp_request dense = *gemm;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        if (!is_strided[operand])
            GP_TRY(make_dense(sequence, &dense, operand, err));
    for (enum gp_operand operand = GP_A; operand <= GP_B; operand++)
        if (!is_strided[operand])
            GP_TRY(copy_operand(sequence, gemm, &dense, operand, err));
    GP_TRY(follow(sequence, &dense, err));
    return is_strided[GP_C] ? GP_OK : copy_operand(sequence, gemm, &dense, GP_C, err);
}

enum gp_status gp_dispatch_items(cl_command_queue queue, struct gp_request *request,
                                 const struct gp_item *items, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event, struct gp_error *err)
{
    struct gp_problem *problem = &request->problem;
    if (!items || problem->batch == 0)
        return gp_dispatch(queue, request, wait_count, wait_list, event, err);
    GP_TRY(check_items(problem, items, err));
    bool is_strided[3];
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        is_strided[operand] = find_stride(items, operand, problem);
    is_strided[GP_C] &= has_equal_scalars(items, problem->batch);
    memcpy(problem->alpha, items->alpha, sizeof items->alpha);
    if (problem->op != GP_AXPY)
        memcpy(problem->beta, items->beta, sizeof items->beta);
    if (is_strided[GP_A] && is_strided[GP_B] && is_strided[GP_C])
        return gp_dispatch(queue, request, wait_count, wait_list, event, err);

    struct sequence sequence = {queue, NULL, wait_count, wait_list, .items = items};
    if (clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof sequence.context, &sequence.context,
                              NULL) != CL_SUCCESS)
        return gp_fail(err, "the queue is not an OpenCL command queue");
    enum gp_status status = problem->op == GP_GEMM
                                ? multiply(&sequence, request, is_strided, err)
                                : follow_with_table(&sequence, request, items, err);
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        if (sequence.copies[operand])
            clReleaseMemObject(sequence.copies[operand]);
    if (status == GP_OK && event)
        *event = sequence.latest;
    else if (sequence.latest)
        clReleaseEvent(sequence.latest);
    return status;
}
