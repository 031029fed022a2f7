#!/usr/bin/env bats
# One tree for both vendors: a back end that is already there, and --keep-cuda.
# shellcheck disable=SC2016 # the dollars are make's and CMake's
load helpers

changed() {
    diff -rq -x .gpuport -x gpuport_compat src out | cut -d' ' -f2 | xargs
}

# A project whose own switch leads to a shim, beside back ends for CUDA and for a third vendor.
with_back_end() {
    mkdir -p src/vendors src/sycl
    printf '%s\n' '#include <hip/hip_runtime.h>' '#define cudaMalloc hipMalloc' '#define __any_sync(m, p) __any(p)' \
        '#define cudaSetDeviceFlags(flags) hipSuccess' >src/vendors/hip.h
    printf '%s\n' '#include <cuda_runtime.h>' >src/vendors/cuda.h
    printf '%s\n' '#ifdef MY_USE_HIP' '#include "vendors/hip.h"' '#else' '#include "vendors/cuda.h"' '#endif' >src/gpu.h
    printf '%s\n' '#include "gpu.h"' '__device__ int hit(int x) { return __any_sync(~0u, x) + warpSize; }' \
        'void make(void **p) { cudaMalloc(p, 1); cudaSetDeviceFlags(cudaDeviceMapHost); }' >src/covered.cu
    printf '#ifndef __CUDACC__\nint neon;\n#endif\n' >src/cpu.c
    echo 'cudaStream_t interop;' >src/sycl/queue.cpp
}

@test "a back end's switch is named first, and all that it covers stays" {
    with_back_end
    printf '%s\n' 'option(MY_HIP "" OFF)' 'option(MY_CUDA "" ON)' 'project(my CUDA)' >src/CMakeLists.txt
    run -0 gpuport-port src out
    [ "${lines[0]}" = 'AMD back end already there: cmake -DMY_HIP=ON (CMakeLists.txt)' ]
    [ -z "$(changed)" ]
    mkdir bin && printf '#!/bin/sh\necho "$*"\n' >bin/cmake && chmod +x bin/cmake
    PATH=$PWD/bin:$PATH gpuport-port --build src out
    grep -q -- '-DMY_HIP=ON -DMY_CUDA=OFF$' out/.gpuport/check/build.log
}

@test "what a shim does not cover is ported, and the build defines its macro" {
    with_back_end
    echo 'void drop(void *p) { cudaFree(p); }' >>src/covered.cu
    echo 'void other(void **p) { cudaMalloc(p, 1); }' >src/apart.cu
    printf 'covered.o: covered.cu\n\tnvcc -c $<\n' >src/Makefile
    run -0 gpuport-port --build src out
    [ "${lines[0]}" = 'AMD back end already there: -DMY_USE_HIP (vendors/hip.h)' ]
    [ "$(changed)" = 'src/Makefile src/apart.cu src/covered.cu' ]
    sed s/cudaFree/hipFree/ src/covered.cu | cmp - out/covered.cu
    grep -q hipMalloc out/apart.cu
}

@test "hipify alone leaves the names of a shim that a branch for HIP includes" {
    with_back_end
    cat src/gpu.h <(tail -n 2 src/covered.cu) >src/one.cu
    hipify src/one.cu | cmp - src/one.cu
}

@test "--keep-cuda: sources change only where a macro cannot do it" {
    mkdir src && cat >src/a.cu <<'END'
#include <cuda_runtime.h>
#ifdef __CUDACC__
__constant__ int c;
#endif
__global__ void k(int *p) {
    *p = __shfl_down_sync(0xffffffff, *p, 1); /* a comment
    over two lines */ p[1] = warpSize;
}
void go(int *p) {
    (cudaMemcpyToSymbol(c, p, 4, 0,
        cudaMemcpyDefault));
    cudaFuncSetCacheConfig(k, cudaFuncCachePreferL1);
}
END
    gpuport-port --keep-cuda src out
    diff - out/a.cu <<'END'
#include <cuda_runtime.h>
#if defined(__CUDACC__) || defined(__HIPCC__)
__constant__ int c;
#endif
__global__ void k(int *p) {
#ifdef __HIP_PLATFORM_AMD__
    *p = gpuport_shfl_down_sync(0xffffffff, *p, 1); /* a comment
    over two lines */ p[1] = gpuport_warp_size;
#else
    *p = __shfl_down_sync(0xffffffff, *p, 1); /* a comment
    over two lines */ p[1] = warpSize;
#endif
}
void go(int *p) {
    (cudaMemcpyToSymbol(c, p, 4, 0,
        cudaMemcpyDefault));
    cudaFuncSetCacheConfig(reinterpret_cast<const void *>(k), cudaFuncCachePreferL1);
}
END
    [ "$(sed -n 's/^#define \([^ ]*\) .*/\1/p' out/gpuport_compat/cuda/include/gpuport_names.h | xargs)" = \
        '__shfl_down_sync cudaFuncCachePreferL1 cudaFuncSetCacheConfig cudaMemcpyDefault cudaMemcpyToSymbol' ]
    cp -r out again && gpuport-port --keep-cuda --in-place again
    cmp out/a.cu again/a.cu
}

@test "--keep-cuda: make builds as before, and for AMD with USE_HIP=1" {
    cp -r "$ROOT/data/examples/heat" src && rm src/CMakeLists.txt
    run -0 gpuport-port --keep-cuda --build src out
    [ "${lines[-1]}" = 'build: make USE_HIP=1 succeeds (objects: 3 of 3 compile, and all links)' ]
    diff <(make -sn -C src) <(make -sn -C out)
    cmp src/src/main.cpp out/src/main.cpp
}

@test "--keep-cuda: CMake's commands are there in both forms" {
    printf '%s\n' 'project(a CXX CUDA)' 'set(CMAKE_CUDA_STANDARD 17)' 'if(CUDAToolkit_FOUND)' \
        '  target_link_libraries(a CUDA::cublas)' 'endif()' >CMakeLists.txt
    "$SANITIZED/bin/port-build" --keep-cuda CMakeLists.txt | tail -n +5 >kept
    diff - kept <<'END'
if(USE_HIP)
  project(a CXX HIP)
  set(CMAKE_HIP_STANDARD 17)
else()
  project(a CXX CUDA)
  set(CMAKE_CUDA_STANDARD 17)
endif()
if((USE_HIP AND (hip_FOUND)) OR (NOT USE_HIP AND (CUDAToolkit_FOUND)))
  if(USE_HIP)
    find_package(hipblas REQUIRED)
    target_link_libraries(a roc::hipblas)
  else()
    target_link_libraries(a CUDA::cublas)
  endif()
endif()
END
}

@test "--keep-cuda: CMake builds with -DUSE_HIP=ON, and the program runs right under hipsim" {
    run -0 gpuport-port --keep-cuda --test build/heat "$ROOT/data/examples/heat" out
    [ "$(<out/.gpuport/check/test-gfx90a.log)" = 'heat: 1000.00 at the start, 1000.00 at the end' ]
}

@test "--keep-cuda: porting again keeps the user's edit, and maps upstream's new name" {
    mkdir src && printf '%s\n' 'int size = 1;' '' '' 'void f() { cudaFree(0); }' >src/a.cu
    gpuport-port --keep-cuda src out
    sed -i 's/size = 1/size = 2/' out/a.cu
    sed -i 's/cudaFree/cudaFreeHost/' src/a.cu
    gpuport-port --keep-cuda src out
    [ "$(xargs <out/a.cu)" = 'int size = 2; void f() { cudaFreeHost(0); }' ]
    [ "$(grep define out/gpuport_compat/cuda/include/gpuport_names.h)" = '#define cudaFreeHost hipHostFree' ]
}

@test "the port's nvcc gives hipcc the meaning of its flags" {
    mkdir bin && printf '#!/bin/sh\nprintf "[%%s]" "$@"\n' >bin/hipcc && chmod +x bin/hipcc
    echo 'L = nvcc -lcublas' >Makefile
    port-build --keep-cuda --o-tree out Makefile
    PATH=$PWD/bin:$PATH GPU_TARGETS=gfx1030 run -0 out/gpuport_compat/cuda/bin/nvcc -gencode arch=compute_80,code=sm_80 \
        -O1 -Xcompiler -fPIC,-ffast-math -fmad=false "-DA='b c'" -std c++20 a.cu b.o c.cpp -lcublas -o 'my app'
    [ "$output" = "$(printf '[%s]' -Wno-unused-command-line-argument -O1 -fPIC -Xarch_host -ffast-math \
        -ffp-contract=off "-DA='b c'" -std=c++20 --offload-arch=gfx1030 -D__HIP_PLATFORM_AMD__=1 -Xarch_device -O3 \
        -o 'my app' "-L$PWD/out/gpuport_compat/cuda/lib64" -x c++ c.cpp -x hip a.cu -x none b.o -lcublas)" ]
    grep -qx 'INPUT(-lhipblas)' out/gpuport_compat/cuda/lib64/libcublas.so
}

@test "the examples of port-headers(1) run" {
    run_examples port-headers.1
}
