/* CLBlast's status for each bad argument, looked for in the order in which CLBlast looks. */
#include "clblast/call.h"

#include "problem/stream.h"

struct statuses {
    CLBlastStatusCode ld, buffer, size;
};

static const struct statuses matrices[] = {
    {CLBlastInvalidLeadDimA, CLBlastInvalidMatrixA, CLBlastInsufficientMemoryA},
    {CLBlastInvalidLeadDimB, CLBlastInvalidMatrixB, CLBlastInsufficientMemoryB},
    {CLBlastInvalidLeadDimC, CLBlastInvalidMatrixC, CLBlastInsufficientMemoryC},
};
static const struct statuses vectors[] = {
    {CLBlastInvalidIncrementZ, CLBlastInvalidVectorZ, CLBlastInsufficientMemoryZ},
    {CLBlastInvalidIncrementX, CLBlastInvalidVectorX, CLBlastInsufficientMemoryX},
    {CLBlastInvalidIncrementY, CLBlastInvalidVectorY, CLBlastInsufficientMemoryY},
};
static const struct statuses scalar = {CLBlastSuccess, CLBlastInvalidVectorScalar,
                                       CLBlastInsufficientMemoryScalar};

static bool is_size(size_t size)
{
    return size > 0 && size <= GP_MOST_SIZE;
}

static bool has_known_flags(const struct clblast_call *call)
{
    enum gp_op op = call->op;
    bool has_windows = gp_op_is(op, GP_OP_DESCRIBED);
    const struct {
        bool is_taken;
        int value, first, count;
    } flags[] = {
        {gp_op_takes(op, 'm') || gp_op_is(op, GP_OP_HALVED), call->layout, CLBlastLayoutRowMajor,
         2},
        {gp_op_is(op, GP_OP_TRANSPOSES) && !has_windows, call->a_transpose, CLBlastTransposeNo, 3},
        {op == GP_GEMM, call->b_transpose, CLBlastTransposeNo, 3},
        {gp_op_is(op, GP_OP_HALVED), call->triangle, CLBlastTriangleUpper, 2},
        {gp_op_is(op, GP_OP_IN_PLACE), call->diagonal, CLBlastDiagonalNonUnit, 2},
        {gp_op_is(op, GP_OP_SIDED), call->side, CLBlastSideLeft, 2},
        {has_windows, call->kernel_mode, CLBlastKernelModeCrossCorrelation, 2},
    };
    for (size_t i = 0; i < GP_COUNT(flags); i++)
        if (flags[i].is_taken &&
            (flags[i].value < flags[i].first || flags[i].value >= flags[i].first + flags[i].count))
            return false;
    return true;
}

static bool has_sizes(const struct clblast_call *call)
{
    enum gp_op op = call->op;
    const size_t windows[] = {
        call->channels,  call->height,     call->width,      call->kernel_h,
        call->kernel_w,  call->stride_h,   call->stride_w,   call->pad_h + 1,
        call->pad_w + 1, call->dilation_h, call->dilation_w, op == GP_CONV ? call->num_kernels : 1};
    for (size_t i = 0; gp_op_is(op, GP_OP_DESCRIBED) && i < GP_COUNT(windows); i++)
        if (!is_size(windows[i]))
            return false;
    /* A band may have no diagonal but the main one. */
    size_t k = call->k + gp_op_is(op, GP_OP_STREAM);
    bool has_stride = call->batch_count == 1 || call->is_listed_alpha || op != GP_GEMM ||
                      call->operands[GP_C].stride > 0;
    return (!gp_op_takes(op, 'm') || is_size(call->m)) &&
           (!gp_op_takes(op, 'n') || is_size(call->n)) && (!gp_op_takes(op, 'k') || is_size(k)) &&
           is_size(call->kl + 1) && is_size(call->ku + 1) && has_stride;
}

CLBlastStatusCode clblast_check_sizes(const struct clblast_call *call)
{
    if (!call->queue || !*call->queue)
        return CLBlastInvalidCommandQueue;
    if (!is_size(call->batch_count))
        return CLBlastInvalidBatchCount;
    if (!has_sizes(call))
        return CLBlastInvalidDimension;
    bool has_lists = call->alpha && (call->beta || !call->is_listed_beta);
    for (enum gp_operand i = GP_A; i <= GP_C; i++)
        has_lists &= call->operands[i].offsets || !gp_op_has_operand(call->op, i);
    return has_known_flags(call) && (has_lists || !call->is_listed_alpha) ? CLBlastSuccess
                                                                          : CLBlastInvalidValue;
}

static CLBlastStatusCode check_buffer(cl_mem buffer, double needed, const struct statuses *statuses)
{
    size_t bytes;
    if (!buffer || clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL))
        return statuses->buffer;
    return (double)bytes < needed ? statuses->size : CLBlastSuccess;
}

static const struct statuses *statuses_of(enum gp_op op, enum gp_operand operand)
{
    if (gp_operand_is_vector(op, operand) || op == GP_HAD)
        return &vectors[operand];
    if (gp_op_is(op, GP_OP_STREAM) && gp_stream_op(op)->shapes[operand] >= GP_SHAPE_ONE)
        return &scalar;
    /* CLBlast's testers keep an image in A, and its windows in B. */
    if (op == GP_IM2COL || op == GP_COL2IM)
        return &matrices[(op == GP_IM2COL) == (operand == GP_C)];
    return &matrices[gp_operand_letter(op, operand) - 'a'];
}

static CLBlastStatusCode check_operand(const struct clblast_call *call,
                                       const struct gp_problem *problem, enum gp_operand operand)
{
    const struct clblast_operand *given =
        &call->operands[gp_operand_letter(call->op, operand) - 'a'];
    const struct statuses *statuses = statuses_of(call->op, operand);
    struct gp_extent extent = gp_problem_extent(problem, operand);
    bool has_ld = gp_operand_has_ld(call->op, operand);
    if (has_ld && (given->ld < (size_t)extent.length || !is_size(given->ld)))
        return statuses->ld;
    double line = has_ld ? (double)given->ld : (double)extent.length;
    double offset = (double)given->offset + (double)given->stride * (double)(call->batch_count - 1);
    for (size_t i = 0; given->offsets && i < call->batch_count; i++)
        offset = (double)given->offsets[i] > offset ? (double)given->offsets[i] : offset;
    enum gp_dtype dtype = gp_operand_dtype(problem, operand);
    return check_buffer(given->buffer,
                        (offset + (double)(extent.lines - 1) * line + (double)extent.length) *
                            gp_dtype_bytes(dtype == GP_I32 ? dtype : call->dtype),
                        statuses);
}

CLBlastStatusCode clblast_check_operands(const struct clblast_call *call)
{
    struct gp_conv_shape shape = {0};
    struct gp_blas_args args = clblast_arguments(call, &shape);
    CLBlastStatusCode code = CLBlastSuccess;
    cl_context context;
    if (clGetCommandQueueInfo(*call->queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL))
        return CLBlastInvalidCommandQueue;
    if (call->op == GP_ROTG || call->op == GP_ROTMG) {
        for (int i = 0; i < 4 + (call->op == GP_ROTMG) && code == CLBlastSuccess; i++)
            code = check_buffer(call->operands[i].buffer,
                                ((double)call->operands[i].offset + (i == 4 ? 5 : 1)) *
                                    gp_dtype_bytes(call->dtype),
                                &scalar);
        return code;
    }
    if (args.shape && gp_conv_complete(&shape, NULL) != GP_OK)
        return CLBlastInvalidDimension;
    struct gp_problem problem = {
        .op = call->op,
        .dtype = call->dtype,
        .out_dtype = call->dtype,
        .order = args.order,
        .trans_a = args.trans,
        .trans_b = call->b_transpose > CLBlastTransposeNo ? GP_TRANS : GP_NO_TRANS,
        .m = args.m,
        .n = args.n,
        .k = args.k,
        .side = args.side,
        .kl = args.kl,
        .ku = args.ku,
        .conv = shape,
    };
    gp_problem_settle(&problem);
    /* A matrix A comes first; a scalar or z comes after x and y. */
    int first = gp_op_has_operand(call->op, GP_A) && statuses_of(call->op, GP_A) != matrices;
    for (int i = first; i < first + 3 && code == CLBlastSuccess; i++)
        if (gp_op_has_operand(call->op, i % 3))
            code = check_operand(call, &problem, i % 3);
    return code;
}

CLBlastStatusCode clblast_status(const struct gp_error *err, enum gp_dtype dtype)
{
    gp_log(GP_LOG_WARNING, "libgpuport-clblast: %s", err->message);
    switch (err->status) {
    case GP_UNFIT:
        return dtype == GP_F64 || dtype == GP_C64 ? CLBlastNoDoublePrecision
                                                  : CLBlastOpenCLOutOfResources;
    case GP_BUILD:
        return CLBlastOpenCLBuildProgramFailure;
    case GP_LAUNCH:
        return CLBlastOpenCLOutOfResources;
    case GP_HOST:
        return CLBlastOpenCLOutOfHostMemory;
    default:
        return CLBlastInvalidValue;
    }
}
