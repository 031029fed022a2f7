#!/usr/bin/env bats
# Warps of 32 on waves of 64, and the compatibility headers.
# shellcheck disable=SC2154 # ports sets warnings

load helpers
load hipify

@test "idioms of 32 lanes keep their meaning on waves of 32 and 64, and compile for both" {
    hipify --quiet-warnings --o-warnings places.csv "$FIXTURES/idioms.cu" -o idioms.hip
    [ "$(column line <places.csv)" = "" ]
    run -0 on_waves idioms-main.cc
    [ "$(grep -c '^right ' <<<"$output")" = 34 ]
    compiles idioms.hip gfx90a gfx1030
}

@test "the same check fails shuffles that span the wave" {
    hipify --quiet-warnings "$FIXTURES/idioms.cu" | sed 's/step, 32)/step)/; s/5, 32)/5)/' >idioms.hip
    run -0 on_waves idioms-main.cc gfx90a
    [ "$(grep '^wrong ' <<<"$output")" = "wrong old_shuffle 64" ]
}

@test "steps without a barrier are warned of, and the host computes with warps of 32" {
    ports '__device__ void last(volatile float *s, int t) { s[t] += s[t + 32]; s[t] += s[t + 16]; }
__device__ void safe(volatile float *s, int t) { s[t] += s[t + 2]; __syncthreads(); s[t] += s[t + 1]; }
int warps(cudaDeviceProp p) { return 256 / p.warpSize; }
void show(cudaDeviceProp p) { printf("%d", p.warpSize); }
__device__ void loop(int t) { __shared__ int s[64]; for (int d = 16; d; d /= 2) if (t < d) s[t] += s[t + d]; }
__device__ int stencil(int t) { __shared__ int s[64]; return s[t - 1] + s[t + 1]; }' \
        '__device__ void last(volatile float *s, int t) { s[t] += s[t + 32]; s[t] += s[t + 16]; }
__device__ void safe(volatile float *s, int t) { s[t] += s[t + 2]; __syncthreads(); s[t] += s[t + 1]; }
int warps(hipDeviceProp_t p) { return 256 / 32 /* p.warpSize */; }
void show(hipDeviceProp_t p) { printf("%d", p.warpSize); }
__device__ void loop(int t) { __shared__ int s[64]; for (int d = 16; d; d /= 2) if (t < d) s[t] += s[t + d]; }
__device__ int stencil(int t) { __shared__ int s[64]; return s[t - 1] + s[t + 1]; }'
    [ "$warnings" = $'2 unsynchronised warp steps lanes\n6 unsynchronised warp steps lanes' ]
}

@test "code that is HIP already keeps its whole wave" {
    printf '#include <hip/hip_runtime.h>\n__device__ long f() { return __ballot(warpSize); }\n' >a.cu
    hipify a.cu 2>&1 | cmp - a.cu
}

@test "the compatibility headers compute what CUDA defines" {
    run -0 on_waves compat-main.cc
    [ "$output" = "" ]
}

@test "each function that the rules take from them compiles for AMD GPUs" {
    {
        echo '#include <cooperative_groups/reduce.h>'
        echo 'namespace cg = cooperative_groups;'
        echo '__global__ void k(unsigned *u, double *d) {'
        column cuda <"$ROOT/data/rules/device-compat.csv" | sed -E '
            /^atomic(Inc|Dec)_block|^__vi/d
            s/^__trap$/if (*u) &();/
            s/^__nanosleep$/&(*u);/
            s/^__ld..$/*u += &(u);/
            s/^(__st..|atomic[^C].*[^;])$/&(u, 1);/
            s/^atomicCAS.*/&(u, 1, 2);/
            s/^__(dp|fma).*/*u = &(u[0], u[1], u[2]);/
            s/^__[fd](rcp|sqrt).*/*d = &(*d);/
            s/^__[fd].*_r.$/*d = &(d[0], d[1]);/
            s/^[_a-z0-9]*$/*u = &(u[0], u[1]);/'
        echo '*d = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), *d, cg::plus<double>());'
        echo 'auto tile = cg::tiled_partition<8>(cg::this_thread_block()); *u += tile.meta_group_rank();'
        echo 'atomicInc(u, 3), atomicDec(u, 3);'
        echo '*u = cg::exclusive_scan(cg::coalesced_threads(), *u); }'
        echo 'int go(void *p, cudaMemLocation at) { return cudaMemPrefetchAsync(p, 4, at, 0); }'
    } >a.cu
    hipify --quiet-warnings --hip-version 5.2 a.cu -o a.hip
    compiles a.hip gfx90a
}

@test "NVTX's ranges reach ROCTx, and do nothing without it" {
    cat >roctx.c <<'END'
#include <stdio.h>
int roctxRangePushA(const char *text) { return printf("push %s\n", text); }
int roctxRangePop(void) { return puts("pop"); }
long roctxRangeStartA(const char *text) { return printf("start %s\n", text); }
void roctxRangeStop(long range) { printf("stop %ld\n", range); }
void roctxMarkA(const char *text) { printf("mark %s\n", text); }
END
    cat >a.c <<'END'
#include <nvtx3/nvToolsExt.h>
int main(void) {
    nvtxEventAttributes_t event = {.messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = "%s"};
    nvtxRangePush("a"), nvtxRangePop(), nvtxRangeEnd(nvtxRangeStartEx(&event));
    nvtxDomainMarkEx(nvtxDomainCreateA("io"), &event);
}
END
    hipify --compat-dir compat a.c -o ported.c
    cc -Wall -Werror ported.c -o ported
    [ "$(./ported)" = "" ]
    cc -shared -fPIC roctx.c -o librocprofiler-sdk-roctx.so
    [ "$(LD_LIBRARY_PATH=. ./ported | xargs)" = "push a pop start %s stop 9 mark io: %s" ]
}

@test "the examples of the headers' page run" {
    run -0 run_examples gpuport-compat.7
    [ "${lines[1]}" = '#include "compat/warp.h"' ]
}

@test "a header is included beside an overload of the user's, but not beside a port by hand" {
    echo '__device__ Pair __ldcs(const Pair *p); __device__ int f(int *p) { return __ldcs(p); }' >a.cu
    [ "$(hipify --quiet-warnings a.cu | grep -c gpuport/device.h)" = 1 ]
    keeps '#ifdef __HIP__
template <class T> __device__ T __ldcs(const T *p) { return *p; }
#endif
__device__ int f(int *p) { return __ldcs(p); }'
}

@test "overloads that HIP lacks come from the headers, for the calls that need them" {
    cat >a.cu <<'END'
#include <cuda_fp16.h>
template <class T> __global__ void sum(T *to, T value) { atomicAdd(to + 1, value); }
template __global__ void sum(half *, half);
template __global__ void sum(half2 *, half2);
__global__ void k(float *f, long long *l, unsigned short *s, cudaSurfaceObject_t surface)
{
    sincos(*f, f, f + 1), sincospi(*f, f, f + 1), atomicMax(l, __ffsll(*(size_t *)l));
    atomicCAS(s, 1, surf2Dread<int>(surface, 4, 0));
    *(half2 *)f = __hmul2_rn(__hmax2(*(half2 *)f, *(half2 *)l), h2tanh(*(half2 *)s));
    *(half *)f = __hmin(__double2half(*l), *(half *)s);
}
END
    hipify --quiet-warnings --hip-version 5.2 a.cu -o a.hip
    compiles a.hip gfx1030
    keeps '__device__ void f(half h, float *p, double *d) { atomicAdd(&p[1], h); sincos(*d, d, d); }'
}

@test "errors that HIP never returns keep their names, with codes that differ from all others" {
    {
        echo '#include <cuda_runtime.h>'
        echo 'int main() { switch ((cudaError_t)0) { case cudaSuccess: return 0; case cudaErrorUnknown:'
        sed -sn '2,$s/^\([^,]*\),.*/case \1:/p' "$ROOT"/data/rules/*-errors.csv
        echo 'return 1; } }'
    } >a.c
    hipify --hip-version 5.2 --compat-dir compat a.c -o ported.c 2>warnings
    grep -q "'cudaErrorInvalidHostPointer' is not in HIP" warnings
    cc -D__HIP_PLATFORM_AMD__ ported.c
    ./a.out
}

@test "the compatibility headers port to themselves" {
    for header in "$(hipify --print-include-dir)"/gpuport/*.h; do
        hipify --quiet-warnings "$header" | diff - "$header"
    done
}
