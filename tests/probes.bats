#!/usr/bin/env bats
# Ported device code under hipsim, against the records of an NVIDIA GPU. These are samples of the
# probes; `make test-probes` runs them all.
# shellcheck disable=SC2154 # ports sets warnings

load helpers
load hipify

# agrees SET STEP COUNT: of every STEP-th probe, none differs in silence, and COUNT or more agree.
agrees() {
    STEP=$2 "$ROOT/tests/probes" "$1" >verdicts.tsv || { grep ^differs verdicts.tsv && false; }
    [ "$(grep -c ^same verdicts.tsv)" -ge "$3" ]
}

@test "PTX's arithmetic gives the bits that an NVIDIA GPU gives" {
    agrees ptx 7 135
}

@test "so do its loads, shuffles and matrices, on waves of 32 too" {
    ARCH=gfx1030 agrees warp 3 70
}

@test "wmma has NVIDIA's layouts and results" {
    agrees wmma 7 9
}

@test "cooperative groups and libcu++ give CUDA's results" {
    agrees groups 4 22
}

@test "functions on halves give CUDA's results, or are warned of" {
    agrees half 3 72
}

@test "counts are signed, means are right, products stay unfused, and a small block sums its own" {
    cat >a.cu <<'END'
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>
using namespace cooperative_groups;
__global__ void k(int *out, float x) {
    thread_block_tile<32> tile = tiled_partition<32>(this_thread_block());
    out[0] = reduce(tile, (int)threadIdx.x + 1, plus<int>());
    out[1] = (__ffs(0) - 1 < 0) + 2 * (__popc(3) - __popc(255) < 0);
    out[2] = __rhadd(40, 61) * 100 + __hadd(-3, 9);
    out[3] = __fadd_rn(__fmul_rn(x, x), -(1 + 0x1p-11f)) == 0;
}
int main() {
    int *out;
    cudaMallocManaged(&out, 4 * sizeof *out);
    k<<<1, 19>>>(out, 1 + 0x1p-12f);
    cudaDeviceSynchronize();
    printf("%d %d %d %d\n", out[0], out[1], out[2], out[3]);
}
END
    hipify --hip-version 5.2 --compat-dir compat a.cu -o a.hip
    run -0 hipsim sh -c 'hipcc -std=c++11 -w -O2 a.hip && ./a.out'
    [ "$output" = "190 3 5103 1" ]
}

@test "a difference that is not mended is warned of, in device code only" {
    keeps '__device__ bool f(__half a, __half2 b, float x, int n) { return a <= a ||
b != b || x >= x ||
pow(x, n) + pow(x, x) + ilogbf(x); }
int g(float x) { return lrintf(x); }'
    [ "$warnings" = $'2 <= review\n3 != review\n4 pow review\n4 ilogbf review' ]
}

@test "alignas goes before the specifiers, where clang wants it" {
    ports '__global__ void k() { static __shared__ alignas(float4) float a[8]; alignas(8) int b; }' \
        '__global__ void k() { alignas(float4) static __shared__ float a[8]; alignas(8) int b; }'
}

@test "code that is HIP already keeps HIP's groups and functions" {
    printf '#include <hip/hip_cooperative_groups.h>\nnamespace cg = cooperative_groups;\n%s\n' \
        '__device__ int f(int a) { return __popc(a); }' >a.cu
    hipify a.cu 2>&1 | cmp - a.cu
}
