gp_conv(3)

# NAME

gp_conv, gp_conv_args_make, gp_conv_parse, gp_conv_explain - convolve images on an
OpenCL queue

# SYNOPSIS

```
#include <gpuport.h>

enum gp_status gp_conv_parse(const char *descriptor,
    struct gp_conv_shape *shape, struct gp_error *err);

struct gp_conv_args gp_conv_args_make(enum gp_dtype dtype,
    const struct gp_conv_shape *shape, cl_mem input, cl_mem weights,
    cl_mem output);

enum gp_status gp_conv(cl_command_queue queue,
    const struct gp_conv_args *args, cl_uint wait_count,
    const cl_event *wait_list, cl_event *event, struct gp_error *err);

enum gp_status gp_conv_explain(cl_command_queue queue,
    const struct gp_conv_args *args,
    struct gp_explanation *explanation, struct gp_error *err);
```

# DESCRIPTION

*gp_conv*() enqueues output = epilogue(alpha convolution + beta output), a forward
convolution as *gpuport-routines*(7) defines it. Queues, events, scratch memory and the
choice of config are as for *gp_gemm*(3). Each geometry is a build of its own. The event is that
of the last kernel, so its profiling times leave out a copy of the weights, and all but the sum of a split-K.

*gp_conv_parse*() fills in a shape from a descriptor. A shape may also be written out:
*groups*, *mb*, *ic*, *oc*, and *axes* for d, h and w, each with *in*, *out*, *taps*, *stride*, *pad* and
*gap*. An unused axis is {1, 1, 1, 1, 0, 0}. An *out* of 0 stands for the size that the
same padding at both ends gives; another size gives another padding at the far end.

Start from *gp_conv_args_make*(), and then change fields:

[[ *dtype*
:< GP_F32, GP_F16 or GP_BF16. Sums are in f32
|  *out_dtype*
:  As *dtype*, or GP_F32
|  *layout*
:  GP_NCHW (the default) or GP_NHWC, for the weights too
|  *epilogue*
:  Any of GP_BIAS, GP_RELU and GP_GELU, applied in that order
|  *bias*, *bias_offset*
:  A buffer of oc values of *out_dtype*, and the element where they begin
|  *alpha*, *beta*
:  1 and 0 by default. With beta 0 the output is not read
|  *input_offset*, *weights_offset*, *output_offset*
:  In elements
|  *weights_tag*
:  If not 0, a promise that calls with this tag and buffer have the same weights, which are then copied or transformed only once
|  *allow_winograd*
:  If not 0, 3 x 3 filters in f32 may run by Winograd's method, which is faster and rounds differently. *gpuport-routines*(7) has its tolerance
|  *allow_half*
:  If not 0, f16 may be summed in half precision. *gpuport-targets*(7) has its tolerance
|  *config*
:  A *gpuport-config*(5) to run, or null for the library's choice

*gp_conv_explain*() is as *gp_gemm_explain*(3). With a null _explanation_ it only builds
the kernels.

# EXIT STATUS

As *gp_gemm*(3). GP_INVALID names the key of a bad shape, and calls the input A, the
weights B and the output C.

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
    float x[] = {1, 2, 3, 4}, w[] = {1, 10, 100}, y[4];
    struct gp_conv_shape shape;
    struct gp_error err;
    if (gp_conv_parse("mb1ic1oc1iw4kw3pw1", &shape, &err) != GP_OK)
        return puts(err.message), 1;
    struct gp_conv_args args = gp_conv_args_make(GP_F32, &shape,
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL),
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof w, w, NULL),
        clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof y, NULL, NULL));
    if (gp_conv(queue, &args, 0, NULL, NULL, &err) != GP_OK)
        return puts(err.message), 1;
    clEnqueueReadBuffer(queue, args.output, CL_TRUE, 0, sizeof y, y,
        0, NULL, NULL);
    printf("%g %g %g %g\\n", y[0], y[1], y[2], y[3]);
}
END
cc example.c $(pkg-config --cflags --libs gpuport) -o example
./example | grep -x '210 321 432 43'
```

# SEE ALSO

*gpuport-routines*(7), *gp_gemm*(3), *gpuport*(3)
