gpuport-clblast(7)

# NAME

gpuport-clblast - switch a program from CLBlast to gpuport

# DESCRIPTION

libgpuport-clblast.so exports the C and C++ routines of CLBlast 1.5 to 1.7, with its enums and
status codes. No line of the program changes. Below, _DIR_ is
/usr/local/lib/gpuport/clblast, or that folder of the PREFIX that gpuport was installed in.

[[ *The program*
:< *To switch*
|  is built already
:  LD_PRELOAD=libgpuport-clblast.so.0
|  loads libclblast.so.1 by name, or CLBlast is not installed
:  LD_LIBRARY_PATH=_DIR_/lib
|  uses find_package(CLBlast)
:  cmake -DCMAKE_PREFIX_PATH=_DIR_
|  uses pkg-config clblast
:  PKG_CONFIG_PATH=_DIR_/lib/pkgconfig
|  is compiled by hand
:  -I_DIR_/include -lgpuport-clblast

A program that links CLBlast statically has to be linked again.

To tune for the program, run it once with *GPUPORT_LOG=trace*. *kshapes*(1) turns its standard error into a
list of shapes for *gpuport-tune*(1), and *GPUPORT_HEURISTICS* names the result. CLBlast builds
once for each routine, and gpuport again for some shapes: see BUILDS in *gpuport*(3). On a CPU, and without
GPUPORT_HEURISTICS, products of up to 64^3 multiply-adds share two builds for each type.

# DIFFERENCES

- Rotg, Rotmg, Rot, Rotm, Tbsv and Tpsv work. CLBlast only declares them.
- Half precision works on every device, and sums in single precision.
- *GemmTempBufferSize* gives 0, and a temporary buffer is ignored: each queue has scratch memory.
- *OverrideParameters* checks the names that it is given, and changes nothing, since they describe
  CLBlast's kernels. *RetrieveParameters* in our header gives kNotImplemented. The Tune functions
  and the Netlib interface are absent; *gpuport-blas*(7) has the latter.
- *ClearCache* is *gp_release*(3) for all contexts. *FillCache* builds each routine in each type, at a size of 1024,
  into the cache on disk.
- The library holds on to each queue until *ClearCache*, or until it finds that the program has released it.
- The C++ functions have the names that GCC and Clang give them with libstdc++.

As in CLBlast, a routine's event is that of its last command: it completes with the call,
and its profiling times leave out any earlier kernels.

# EXIT STATUS

Each routine returns the status that CLBlast gives for the same bad argument, and changes no
operand. Where CLBlast does not look, a flag that is no value of its enum and results
of a strided batch that overlap give InvalidValue, and a size of 2^31 or more InvalidDimension.
*GPUPORT_LOG=warning* prints the reason for a failure that has no status of its own.

# EXAMPLES

```
cat >example.c <<'END'
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    float x[] = {1, 2, 3};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL);
    CLBlastSscal(3, 2, buffer, 0, 1, &queue, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof x, x, 0, NULL, NULL);
    return x[2] != 6;
}
END
cc example.c -lclblast -lOpenCL -o example
LD_PRELOAD=libgpuport-clblast.so.0 GPUPORT_LOG=trace ./example 2>calls.log
kshapes calls.log | grep scal

dir=$(pkg-config --variable=libdir gpuport)/gpuport/clblast
LD_LIBRARY_PATH=$dir/lib ./example
cc example.c $(PKG_CONFIG_PATH=$dir/lib/pkgconfig pkg-config --cflags --libs clblast)
./a.out
```

# SEE ALSO

*gpuport*(3), *gpuport-vectors*(7), *gpuport-routines*(7), *gpuport-performance*(7)
