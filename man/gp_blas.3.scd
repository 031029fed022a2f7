gp_blas(3)

# NAME

gp_symm, gp_hemm, gp_syrk, gp_herk, gp_syr2k, gp_her2k, gp_trmm, gp_trsm, gp_gemv,
gp_symv, gp_hemv, gp_axpy and the others, gp_blas_args_make, gp_blas_explain - BLAS routines on an OpenCL queue

# SYNOPSIS

```
#include <gpuport.h>

struct gp_blas_args gp_blas_args_make(enum gp_dtype dtype, int64_t m,
    int64_t n, int64_t k, cl_mem a, cl_mem b, cl_mem c);

enum gp_status gp_symm(cl_command_queue queue,
    const struct gp_blas_args *args, cl_uint wait_count,
    const cl_event *wait_list, cl_event *event, struct gp_error *err);

enum gp_status gp_blas_explain(cl_command_queue queue,
    const char *routine, const struct gp_blas_args *args,
    struct gp_explanation *explanation, struct gp_error *err);
```

The other routines are declared as *gp_symm*() is.

# DESCRIPTION

Each function enqueues the routine that *gpuport-routines*(7) or *gpuport-vectors*(7) defines under
its name, without the gp\_. Queues, scratch memory and the choice of config are as for *gp_gemm*(3).

_event_ completes with the whole call, but is that of its last kernel, and its profiling times
cover only that one. Most routines launch several: a copy before a product, a second step of a
reduction, or one for each block of a solve. Time a call from the end of a marker before it.

Start from *gp_blas_args_make*(), and then change fields. A routine ignores the sizes,
flags and buffers that it does not take.

[[ *dtype*
:< GP_F32, GP_F64, GP_C32, GP_C64 or, but for trsm, GP_F16
|  *order*
:  GP_ROW_MAJOR (the default) or GP_COL_MAJOR
|  *side*
:  GP_LEFT (the default) or GP_RIGHT
|  *uplo*
:  GP_LOWER (the default) or GP_UPPER
|  *trans*
:  GP_NO_TRANS (the default), GP_TRANS or GP_CONJ_TRANS
|  *diag*
:  GP_NON_UNIT (the default) or GP_UNIT
|  *m*, *n*, *k*, *kl*, *ku*, *batch*
:  The sizes, as BLAS names them
|  *alpha*, *beta*
:  The real and the imaginary part; 1 and 0 by default
|  *a*, *b*, *c*
:  Each a *struct gp_matrix*. trmm and trsm overwrite *b*. The vectors x and y are *b* and *c*
|  *incx*, *incy*
:  The increments of x and y, in place of *ld*; 1 by default, and not 0
|  *shape*
:  The *struct gp_conv_shape* of im2col and col2im, whose mb is their batch
|  *items*
:  For axpy and omatcopy, a batch by offsets, as in *gp_gemm*(3)
|  *config*
:  A *gpuport-config*(5) to run, or null for the library's choice

*gp_blas_explain*() is *gp_gemm_explain*(3) for the _routine_ of that name, such as
"trsm". With a null _explanation_ it only builds the kernels.

# EXIT STATUS

As *gp_gemm*(3). GP_UNFIT also if copies of both factors do not fit in scratch memory.
A singular triangle is not detected: its solution holds infinities or NaN.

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
    float a[] = {2, 1, 0, 4}, b[] = {8, 8};
    struct gp_blas_args args = gp_blas_args_make(GP_F32, 2, 1, 0,
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL),
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof b, b, NULL),
        NULL);
    struct gp_error err;
    args.uplo = GP_UPPER;
    if (gp_trsm(queue, &args, 0, NULL, NULL, &err) != GP_OK)
        return puts(err.message), 1;
    clEnqueueReadBuffer(queue, args.b.buffer, CL_TRUE, 0, sizeof b, b,
        0, NULL, NULL);
    printf("%g %g\\n", b[0], b[1]);
}
END
cc example.c $(pkg-config --cflags --libs gpuport) -o example
./example | grep -x '3 2'
```

# SEE ALSO

*gpuport-routines*(7), *gpuport-vectors*(7), *gp_gemm*(3), *gpuport-blas*(7), *gpuport*(3)
