gp_gemm(3)

# NAME

gp_gemm, gp_gemm_args_make - multiply matrices on an OpenCL queue

# SYNOPSIS

```
#include <gpuport.h>

struct gp_gemm_args gp_gemm_args_make(enum gp_dtype dtype, int64_t m,
    int64_t n, int64_t k, cl_mem a, cl_mem b, cl_mem c);

enum gp_status gp_gemm(cl_command_queue queue,
    const struct gp_gemm_args *args, cl_uint wait_count,
    const cl_event *wait_list, cl_event *event, struct gp_error *err);
```

# DESCRIPTION

*gp_gemm*() enqueues C = epilogue(alpha op(A) op(B) + beta C), *batch* times, where
op(A) is m by k and op(B) is k by n. It does not wait for the result, though the first
call that needs a kernel builds it. The events are as in clEnqueueNDRangeKernel:
_event_, unless null, receives one that completes with the whole call. The queue may be
out of order.

The event is that of the call's last command. A call may also pack its operands or add up split-K
in kernels of their own, so the event's profiling times do not span it. To time a call, enqueue a
marker before it, and measure from the marker's end to the event's end.

*gp_gemm_args_make*() describes C = A B on dense row-major matrices. Always start from
it, and then change fields:

[[ *dtype*
:< GP_F32, GP_F64, GP_F16, GP_BF16, GP_TF32, GP_C32, GP_C64, GP_QASYMM8, GP_E4M3 or GP_E5M2
|  *out_dtype*
:  As *dtype*; or GP_F32 for f16, bf16 and tf32; or GP_I32 for qasymm8. fp8 needs GP_F32, GP_F16 or GP_BF16
|  *order*
:  GP_ROW_MAJOR or GP_COL_MAJOR
|  *trans_a*, *trans_b*
:  GP_NO_TRANS, GP_TRANS or GP_CONJ_TRANS
|  *m*, *n*, *k*, *batch*
:  0 to 2147483647
|  *alpha*, *beta*
:  The real and the imaginary part
|  *a*, *b*, *c*
:  Each a *struct gp_matrix*: its *buffer*; its *offset*, *ld* and batch *stride* in elements, of which the last two may be GP_DENSE; and the *zero* point of qasymm8 data
|  *epilogue*
:  Any of GP_BIAS, GP_RELU and GP_GELU, applied in that order
|  *bias*
:  A buffer of values of *out_dtype*, or of 32-bit integers for qasymm8, which all items of a batch share
|  *bias_by*, *bias_offset*
:  GP_BY_COLUMN for n values, or GP_BY_ROW for m, as cuBLASLt has them; and the element where they begin
|  *b_format*, *b_has_zeros*, *a_scaling*, *b_scaling*, *a_scales*, *b_scales*, *b_zeros*
:  Quantised weights and scales; see *gpuport-quantised*(7)
|  *b_tag*
:  If not 0, a promise that calls with this tag and buffer have the same B, which is then packed only once
|  *items*
:  Null, or *batch* of *struct gp_item*, each with the *offset_a*, *offset_b*, *offset_c*, *alpha* and *beta* of one product. They replace the call's offsets, strides and scalars. Not with an epilogue, and only in f32, f64, f16, c32 and c64. An operand whose items are not a stride apart is copied, as is C if the scalars differ
|  *allow_half*
:  If not 0, a mobile GPU may sum f16 in half precision. *gpuport-targets*(7) has its tolerance
|  *config*
:  A *gpuport-config*(5) to run, or null for the choice that *gpuport*(3) describes

Each buffer must hold exactly the elements that the call addresses, or more: a 2 by 2
matrix with ld 5 and offset 1 needs 8. C must not overlap A or B. With beta 0, C is not
read, so it may hold NaN. With m, n or batch 0, nothing is done. With k or alpha 0, C
becomes beta C. The buffer of an empty matrix may be null.

Some configs need scratch memory on the device, whose size *gp_gemm_explain*(3) gives.
Each queue keeps one piece, as large as its largest call needed, and up to 128 packed
copies of tagged matrices, within a quarter of the device's memory. A copy is freed at the
queue's next call after its buffer is released, and never serves another buffer.

# EXIT STATUS

GP_OK once the work is enqueued. GP_INVALID, with nothing enqueued, for a bad argument,
a short buffer, or bad heuristics. GP_UNFIT if the device lacks the type or cannot run
the caller's config. *gpuport*(3) has the others.

# EXAMPLES

```
cat >example.c <<'END'
#define CL_TARGET_OPENCL_VERSION 120
#include <gpuport.h>
#include <stdio.h>

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    float a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8}, c[4];
    struct gp_gemm_args args = gp_gemm_args_make(GP_F32, 2, 2, 2,
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL),
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof b, b, NULL),
        clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof c, NULL, NULL));
    struct gp_error err;
    args.alpha[0] = 2;
    if (gp_gemm(queue, &args, 0, NULL, NULL, &err) != GP_OK)
        return puts(err.message), 1;
    clEnqueueReadBuffer(queue, args.c.buffer, CL_TRUE, 0, sizeof c, c,
        0, NULL, NULL);
    printf("%g %g %g %g\\n", c[0], c[1], c[2], c[3]);
}
END
cc example.c $(pkg-config --cflags --libs gpuport) -o example
./example | grep -x '38 44 86 100'
```

# SEE ALSO

*gpuport*(3), *gp_gemm_explain*(3), *gp_release*(3), *gpuport-quantised*(7)
