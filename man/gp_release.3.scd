gp_release(3)

# NAME

gp_release - free what the library holds for a context

# SYNOPSIS

```
#include <gpuport.h>

void gp_release(cl_context context);
```

# DESCRIPTION

The library retains each queue that it is called on, with its scratch memory and its
context's kernels. *gp_release*() drops those of _context_, or of all contexts if it is
null. Work already enqueued goes on, and later calls build again from the cache. No
call on the context may be in progress in another thread. A build in the background is waited for.

A program that never calls it does not pile these up. Whenever the library meets a new
queue, and after every 1024 calls on one, it frees the scratch memory of the queues that
had no call since the last such time, and drops those that only it still holds.

# EXIT STATUS

It cannot fail.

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
    /* ... calls of gp_gemm ... */
    gp_release(context);
    clReleaseCommandQueue(queue);
    return clReleaseContext(context);
}
END
cc example.c $(pkg-config --cflags --libs gpuport) -o example
./example
```

# SEE ALSO

*gpuport*(3), *gp_gemm*(3)
