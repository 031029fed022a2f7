/* The routines that take several steps, with a buffer between them. */
#include "clblast/call.h"

#include "cl/cl.h"

/* Steps that follow one another, also on an out-of-order queue. */
struct steps {
    cl_command_queue queue;
    cl_mem buffer;
    cl_event events[12];
    cl_uint count;
};

/* The three arguments that make a command the next step. */
#define NEXT_STEP(steps)                                                                           \
    (steps)->count > 0, (steps)->count ? &(steps)->events[(steps)->count - 1] : NULL,              \
        &(steps)->events[(steps)->count]

static enum gp_status begin(const struct clblast_call *call, int64_t elements, struct steps *steps,
                            struct gp_error *err)
{
    cl_context context = NULL;
    cl_int code;
    *steps = (struct steps){.queue = *call->queue};
    clGetCommandQueueInfo(steps->queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    steps->buffer = clCreateBuffer(context, CL_MEM_READ_WRITE,
                                   (size_t)(elements * gp_dtype_bytes(call->dtype)), NULL, &code);
    return code == CL_SUCCESS ? GP_OK : gp_cl_fail(err, GP_LAUNCH, "clCreateBuffer", code);
}

static enum gp_status count(struct steps *steps, enum gp_status status)
{
    steps->count += status == GP_OK;
    return status;
}

static enum gp_status end(const struct clblast_call *call, struct steps *steps,
                          enum gp_status status)
{
    if (status == GP_OK && call->event)
        *call->event = steps->events[--steps->count];
    while (steps->count > 0)
        clReleaseEvent(steps->events[--steps->count]);
    clReleaseMemObject(steps->buffer);
    return status;
}

/* ---- Convgemm */

/* gp_conv builds a kernel for each geometry, which on a CPU a smaller call never repays. It has no
 * f64. */
#define LEAST_IMPLICIT_PRODUCTS 0x1p26

static bool is_on_cpu(cl_command_queue queue)
{
    cl_device_id device;
    cl_device_type type;
    return !clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL) &&
           !clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL) &&
           type & CL_DEVICE_TYPE_CPU;
}

static struct gp_conv_args conv_arguments(const struct gp_blas_args *from)
{
    struct gp_conv_args args =
        gp_conv_args_make(from->dtype, from->shape, from->a.buffer, from->b.buffer, from->c.buffer);
    args.input_offset = from->a.offset;
    args.weights_offset = from->b.offset;
    args.output_offset = from->c.offset;
    return args;
}

/* gp_conv correlates, so a true convolution first reverses each filter. */
static enum gp_status reverse_and_correlate(struct steps *steps, const struct gp_blas_args *from,
                                            struct gp_error *err)
{
    struct gp_blas_args copy = gp_blas_args_make(from->dtype, 0, gp_conv_volumes(from->shape).taps,
                                                 0, NULL, from->b.buffer, steps->buffer);
    struct gp_conv_args conv = conv_arguments(from);
    copy.b.offset = from->b.offset;
    copy.batch = from->shape->ic * from->shape->oc;
    copy.incx = -1;
    conv.weights = steps->buffer;
    conv.weights_offset = 0;
    GP_TRY(count(steps, gp_copy(steps->queue, &copy, NEXT_STEP(steps), err)));
    return count(steps, gp_conv(steps->queue, &conv, NEXT_STEP(steps), err));
}

static enum gp_status unfold_and_multiply(struct steps *steps, const struct gp_blas_args *from,
                                          struct gp_error *err)
{
    const struct gp_conv_shape *shape = from->shape;
    struct gp_conv_volumes volumes = gp_conv_volumes(shape);
    struct gp_blas_args unfold = *from;
    struct gp_gemm_args gemm =
        gp_gemm_args_make(from->dtype, shape->oc, volumes.out, shape->ic * volumes.taps,
                          from->b.buffer, steps->buffer, from->c.buffer);
    unfold.config = NULL;
    gemm.config = from->config;
    unfold.b = from->a;
    unfold.c = gemm.b;
    gemm.batch = shape->mb;
    gemm.a.offset = from->b.offset;
    gemm.a.stride = 0;
    gemm.c.offset = from->c.offset;
    GP_TRY(count(steps, gp_im2col(steps->queue, &unfold, NEXT_STEP(steps), err)));
    return count(steps, gp_gemm(steps->queue, &gemm, NEXT_STEP(steps), err));
}

enum gp_status clblast_convolve(const struct clblast_call *call, const struct gp_blas_args *args,
                                struct gp_error *err)
{
    struct gp_conv_args conv = conv_arguments(args);
    struct steps steps;
    GP_TRY(gp_conv_complete(&conv.shape, err));
    struct gp_conv_volumes volumes = gp_conv_volumes(&conv.shape);
    double products = (double)conv.shape.mb * (double)volumes.out * (double)conv.shape.oc *
                      (double)conv.shape.ic * (double)volumes.taps;
    bool unfolds =
        call->dtype == GP_F64 || (products < LEAST_IMPLICIT_PRODUCTS && is_on_cpu(*call->queue));
    if (!unfolds && args->trans == GP_NO_TRANS)
        return gp_conv(*call->queue, &conv, 0, NULL, call->event, err);
    int64_t filters = unfolds ? conv.shape.mb * volumes.out : conv.shape.oc;
    GP_TRY(begin(call, filters * conv.shape.ic * volumes.taps, &steps, err));
    struct gp_blas_args from = *args;
    from.config = clblast_config(call, conv.shape.oc, volumes.out, conv.shape.ic * volumes.taps);
    return end(call, &steps,
               (unfolds ? unfold_and_multiply : reverse_and_correlate)(&steps, &from, err));
}

/* ---- Rotg and Rotmg, whose scalars CLBlast keeps in a buffer each */

static enum gp_status move(struct steps *steps, const struct clblast_call *call, int index,
                           bool is_back, struct gp_error *err)
{
    const struct clblast_operand *operand = &call->operands[index];
    size_t bytes = (size_t)gp_dtype_bytes(call->dtype);
    const cl_mem buffers[] = {operand->buffer, steps->buffer};
    const size_t offsets[] = {operand->offset * bytes, (size_t)index * bytes};
    cl_int code = clEnqueueCopyBuffer(steps->queue, buffers[is_back], buffers[!is_back],
                                      offsets[is_back], offsets[!is_back], bytes, NEXT_STEP(steps));
    return count(steps, code == CL_SUCCESS
                            ? GP_OK
                            : gp_cl_fail(err, GP_LAUNCH, "clEnqueueCopyBuffer", code));
}

static enum gp_status gather_and_scatter(struct steps *steps, const struct clblast_call *call,
                                         struct gp_error *err)
{
    bool is_modified = call->op == GP_ROTMG;
    struct gp_blas_args args =
        gp_blas_args_make(call->dtype, 0, 0, 0, steps->buffer, steps->buffer, NULL);
    if (is_modified) {
        args.a.buffer = call->operands[4].buffer;
        args.a.offset = (int64_t)call->operands[4].offset;
    }
    for (int i = 0; i < 4; i++)
        GP_TRY(move(steps, call, i, false, err));
    GP_TRY(count(steps,
                 (is_modified ? gp_rotmg : gp_rotg)(steps->queue, &args, NEXT_STEP(steps), err)));
    for (int i = 0; i < 4 - is_modified; i++)
        GP_TRY(move(steps, call, i, true, err));
    return GP_OK;
}

enum gp_status clblast_make_rotation(const struct clblast_call *call, struct gp_error *err)
{
    struct steps steps;
    GP_TRY(begin(call, 4, &steps, err));
    return end(call, &steps, gather_and_scatter(&steps, call, err));
}
