/* From a call of CLBlast's to one of libgpuport's. */
#include "clblast/call.h"

#include "blas/dispatch.h"
#include "clblast/clblast_half.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_rwlock_t in_use = PTHREAD_RWLOCK_INITIALIZER;

void clblast_release(void)
{
    pthread_rwlock_wrlock(&in_use);
    gp_release(NULL);
    pthread_rwlock_unlock(&in_use);
}

/* A size_t that is too large stays so, and does not turn negative. */
static int64_t number(size_t value)
{
    return value > GP_MOST_ELEMENTS ? GP_MOST_ELEMENTS + 1 : (int64_t)value;
}

static void read_scalar(const void *list, size_t index, enum gp_dtype dtype, bool is_real,
                        double to[2])
{
    size_t parts = gp_dtype_is_complex(dtype) && !is_real ? 2 : 1;
    for (size_t part = 0, i = index * parts; list && part < parts; part++, i++)
        to[part] = dtype == GP_F16                      ? HalfToFloat(((const half *)list)[i])
                   : dtype == GP_F32 || dtype == GP_C32 ? ((const float *)list)[i]
                                                        : ((const double *)list)[i];
}

static enum gp_transpose transpose_of(int flag)
{
    return flag ? (enum gp_transpose)(flag - CLBlastTransposeNo) : GP_NO_TRANS;
}

/* A window that is larger than the padded image still gives one output. */
static struct gp_conv_axis axis_of(size_t in, size_t taps, size_t pad, size_t stride,
                                   size_t dilation)
{
    size_t padded = in + 2 * pad, window = dilation * (taps - 1) + 1;
    size_t out = padded >= window ? (padded - window) / stride + 1 : 1;
    return (struct gp_conv_axis){number(in),     number(out), number(taps),
                                 number(stride), number(pad), number(dilation) - 1};
}

static void read_windows(const struct clblast_call *call, struct gp_blas_args *args,
                         struct gp_conv_shape *shape)
{
    *shape = (struct gp_conv_shape){
        .groups = 1,
        .mb = number(call->batch_count),
        .ic = number(call->channels),
        .oc = call->op == GP_CONV ? number(call->num_kernels) : 1,
        .axes = {{1, 1, 1, 1, 0, 0},
                 axis_of(call->height, call->kernel_h, call->pad_h, call->stride_h,
                         call->dilation_h),
                 axis_of(call->width, call->kernel_w, call->pad_w, call->stride_w,
                         call->dilation_w)},
    };
    args->shape = shape;
    args->trans = call->kernel_mode == CLBlastKernelModeConvolution ? GP_TRANS : GP_NO_TRANS;
    args->beta[0] = call->op == GP_COL2IM;
}

struct gp_blas_args clblast_arguments(const struct clblast_call *call, struct gp_conv_shape *shape)
{
    struct gp_blas_args args = gp_blas_args_make(call->dtype, number(call->m), number(call->n),
                                                 number(call->k), NULL, NULL, NULL);
    struct gp_matrix *const matrices[] = {&args.a, &args.b, &args.c};
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        const struct clblast_operand *from = &call->operands[i];
        *matrices[i] = (struct gp_matrix){from->buffer, number(from->offset), number(from->ld),
                                          number(from->stride), 0};
    }
    args.order = call->layout == CLBlastLayoutColMajor ? GP_COL_MAJOR : GP_ROW_MAJOR;
    args.side = call->side == CLBlastSideRight ? GP_RIGHT : GP_LEFT;
    args.uplo = call->triangle == CLBlastTriangleUpper ? GP_UPPER : GP_LOWER;
    args.diag = call->diagonal == CLBlastDiagonalUnit ? GP_UNIT : GP_NON_UNIT;
    args.trans = transpose_of(call->a_transpose);
    args.kl = number(call->kl);
    args.ku = number(call->ku);
    args.batch = number(call->batch_count);
    args.incx = args.b.ld;
    args.incy = args.c.ld;
    read_scalar(call->alpha, 0, call->dtype, call->is_real_alpha, args.alpha);
    read_scalar(call->beta, 0, call->dtype, call->is_real_beta, args.beta);
    /* A real norm lies in the first half of a complex element. */
    if ((call->op == GP_NRM2 || call->op == GP_ASUM) && gp_dtype_is_complex(call->dtype))
        args.a.offset *= 2;
    if ((call->op == GP_SYRK || call->op == GP_SYR2K) && args.trans == GP_CONJ_TRANS)
        args.trans = GP_TRANS;
    if (call->kernel_mode)
        read_windows(call, &args, shape);
    return args;
}

/* A CPU's compiler takes seconds for each kernel. The user's own trees still have their say. */
const char *clblast_config(const struct clblast_call *call, int64_t m, int64_t n, int64_t k)
{
    if (secure_getenv("GPUPORT_HEURISTICS"))
        return NULL;
    return gp_small_config(*call->queue, call->dtype, (double)m * (double)n * (double)k, true);
}

static enum gp_status multiply(const struct clblast_call *call, const struct gp_blas_args *from,
                               struct gp_error *err)
{
    struct gp_gemm_args args =
        gp_gemm_args_make(call->dtype, from->m, from->n, from->k, NULL, NULL, NULL);
    args.order = from->order;
    args.trans_a = from->trans;
    args.trans_b = transpose_of(call->b_transpose);
    args.batch = from->batch;
    args.items = from->items;
    args.config = from->config;
    args.a = from->a;
    args.b = from->b;
    args.c = from->c;
    memcpy(args.alpha, from->alpha, sizeof args.alpha);
    memcpy(args.beta, from->beta, sizeof args.beta);
    return gp_gemm(*call->queue, &args, 0, NULL, call->event, err);
}

static struct gp_item *list_items(const struct clblast_call *call)
{
    struct gp_item *items = calloc(call->batch_count, sizeof *items);
    for (size_t i = 0; items && i < call->batch_count; i++) {
        int64_t *const offsets[] = {&items[i].offset_a, &items[i].offset_b, &items[i].offset_c};
        for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
            if (call->operands[operand].offsets)
                *offsets[operand] = number(call->operands[operand].offsets[i]);
        read_scalar(call->alpha, i, call->dtype, false, items[i].alpha);
        read_scalar(call->beta, i, call->dtype, false, items[i].beta);
    }
    return items;
}

static enum gp_status enqueue(const struct clblast_call *call, struct gp_error *err)
{
    struct gp_conv_shape shape;
    struct gp_blas_args args = clblast_arguments(call, &shape);
    struct gp_item *items = NULL;
    if (call->op == GP_CONV)
        return clblast_convolve(call, &args, err);
    if (call->op == GP_ROTG || call->op == GP_ROTMG)
        return clblast_make_rotation(call, err);
    if (!gp_op_is(call->op, GP_OP_STREAM)) {
        struct gp_problem product = {call->op, .m = args.m, .n = args.n, .k = args.k,
                                     .side = args.side};
        gp_problem_settle(&product);
        args.config = clblast_config(call, product.m, product.n, product.k);
    }
    if (call->is_listed_alpha && !(args.items = items = list_items(call)))
        return gp_fail_memory(err);
    enum gp_status status = call->op == GP_GEMM ? multiply(call, &args, err)
                                                : gp_dispatch_routine(call->op, *call->queue, &args,
                                                                      0, NULL, call->event, err);
    free(items);
    return status;
}

CLBlastStatusCode clblast_serve(const struct clblast_call *call)
{
    struct gp_error err;
    CLBlastStatusCode code = clblast_check_sizes(call);
    if (code != CLBlastSuccess)
        return code;
    /* libgpuport keeps scratch memory of its own for each queue. */
    if (call->temp_size) {
        *call->temp_size = 0;
        return CLBlastSuccess;
    }
    pthread_rwlock_rdlock(&in_use);
    enum gp_status status = enqueue(call, &err);
    pthread_rwlock_unlock(&in_use);
    if (status == GP_OK)
        return CLBlastSuccess;
    /* libgpuport has checked all this too, but gives its reason only in words. */
    code = clblast_check_operands(call);
    return code != CLBlastSuccess ? code : clblast_status(&err, call->dtype);
}
