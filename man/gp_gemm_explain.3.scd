gp_gemm_explain(3)

# NAME

gp_gemm_explain, gp_gemm_prepare - build a call's kernels ahead of time, and learn what was chosen

# SYNOPSIS

```
#include <gpuport.h>

enum gp_status gp_gemm_prepare(cl_command_queue queue,
    const struct gp_gemm_args *args, struct gp_error *err);

enum gp_status gp_gemm_explain(cl_command_queue queue,
    const struct gp_gemm_args *args, struct gp_explanation *explanation,
    struct gp_error *err);
```

# DESCRIPTION

*gp_gemm_prepare*() chooses and builds the kernels that *gp_gemm*(3) would run for
_args_, so that the call itself does not have to. Nothing is enqueued on _queue_, and
the buffers may be null. *gp_gemm_explain*() does the same, and fills in:

[[ *config*
:< the config, as in *gpuport-config*(5)
|  *origin*
:  GP_FROM_CALLER, GP_FROM_USER_TREES, GP_FROM_SHIPPED_TREES or GP_FROM_RULES
|  *reason*
:  for people: the file, line and leaf, why earlier sources gave no answer, and any difference of device, driver or generator
|  *scratch_bytes*
:  the device memory that the call needs beside its buffers

# EXIT STATUS

As *gp_gemm*(3).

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
    struct gp_gemm_args args =
        gp_gemm_args_make(GP_F32, 2, 2, 2, NULL, NULL, NULL);
    struct gp_explanation chosen;
    if (gp_gemm_explain(queue, &args, &chosen, NULL) != GP_OK)
        return 1;
    printf("%s, from %s\\n", chosen.config, chosen.reason);
}
END
cc example.c $(pkg-config --cflags --libs gpuport) -o example
GPUPORT_SHIPPED=off ./example | grep 'from the built-in rules'
```

# SEE ALSO

*gpuport*(3), *gp_gemm*(3), *mlgo-query*(1)
