#!/usr/bin/env bats
# What hipify does to the text.
# shellcheck disable=SC2154,SC2016 # run sets stderr, and ports sets warnings; $1 is a rule's

load helpers
load hipify

@test "every reported fault of other porters ports as expected" {
    check_cases "$FIXTURES/cases"
}

@test "runtime, driver, complex and NVRTC names are ported, in macros too, but not in strings" {
    ports '#define FREE(p) ::cudaFree(p)
CUresult r = cuMemAlloc(&p, 4); cuComplex z = make_cuComplex(0, 1); nvrtcProgram g;
auto f() -> cudaError_t { puts("cudaFree" R"(cudaFree)"); return cudaError::cudaSuccess; }
struct cudaGraphicsResource *s; void CUDART_CB done();
cudaFr\
ee(p);' '#define FREE(p) ::hipFree(p)
hipError_t r = hipMalloc(&p, 4); hipComplex z = make_hipComplex(0, 1); hiprtcProgram g;
auto f() -> hipError_t { puts("cudaFree" R"(cudaFree)"); return hipError_t::hipSuccess; }
struct _hipGraphicsResource *s; void done();
hipFree(p);'
    [ "$warnings" = "" ]
}

@test "members, namespaces, locals and parameters of the user's keep their names" {
    ports 'struct Pool { void grow() { cudaMalloc(1); } void cudaMalloc(int); void shrink(); };
void Pool::shrink() { cudaMalloc(0); ::cudaMalloc(&p, 4); }
namespace mine { int cudaFree(int); }
struct cuComplex { float r, i; };
enum { CU_DEVICE_CPU };
__device__ int f(int warpSize, Pool *p) { p->cudaMalloc(warpSize); return mine::cudaFree(1); }
void Elsewhere::g() { cudaError cudaError = cudaMalloc(&p, 4); cuComplex z; cudaFree(p); }' \
        'struct Pool { void grow() { cudaMalloc(1); } void cudaMalloc(int); void shrink(); };
void Pool::shrink() { cudaMalloc(0); ::hipMalloc(&p, 4); }
namespace mine { int cudaFree(int); }
struct cuComplex { float r, i; };
enum { CU_DEVICE_CPU };
__device__ int f(int warpSize, Pool *p) { p->cudaMalloc(warpSize); return mine::cudaFree(1); }
void Elsewhere::g() { hipError_t cudaError = hipMalloc(&p, 4); cuComplex z; hipFree(p); }'
    [ "$warnings" = "" ]
}

@test "declarations of CUDA's own names are ported with their uses" {
    ports 'typedef struct CUstream_st *cudaStream_t;
extern "C" cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size);
#ifdef CPU_ONLY
typedef int cudaEvent_t;
#endif' 'typedef struct ihipStream_t *hipStream_t;
extern "C" hipError_t hipMemcpyToSymbol(const void *symbol, const void *from, size_t size);
#ifdef CPU_ONLY
typedef int hipEvent_t;
#endif'
}

@test "branches written for one platform stay, and shared ones are ported" {
    keeps '#if defined(USE_ROCM) && !defined(X)
#define cudaFree hipFree
int lanes = warpSize;
#elif defined(__CUDA_ARCH__) && !defined(__HIPCC__)
cudaGraphConditionalHandle h;
#endif
#ifdef __HIP_PLATFORM_NVIDIA__
cudaError_t e;
#endif
#define cudaMalloc hipMalloc'
    [ "$warnings" = "" ]
    ports '#if defined(__CUDACC__) || defined(__HIPCC__)
cudaError_t e;
#endif' '#if defined(__CUDACC__) || defined(__HIPCC__)
hipError_t e;
#endif'
}

@test "unsupported, removed and deprecated names are told apart" {
    echo 'cudaGraphConditionalHandle h; cudaThreadSynchronize();
cudaMemcpyToArray(a); cudaMemcpyToArray(b);
#define CALL(f) cu##f' >a.c
    run -0 --separate-stderr hipify a.c
    [ "${lines[0]}" = "cudaGraphConditionalHandle h; hipDeviceSynchronize();" ]
    [ "${#stderr_lines[@]}" = 4 ]
    [ "${stderr_lines[0]}" = "hipify: a.c:1: warning: 'cudaGraphConditionalHandle' is unsupported in HIP; rewrite this with what HIP offers" ]
    [[ ${stderr_lines[1]} == *":1: warning: 'cudaThreadSynchronize' was removed in CUDA 13.0; "* ]]
    [[ ${stderr_lines[2]} == *":2: warning: 'cudaMemcpyToArray' is deprecated in CUDA; "* ]]
    [[ ${stderr_lines[3]} == *":3: warning: 'cu' is pasted into a name"* ]]
}

@test "a prefix that a macro pastes is ported, unless a name of the user's is seen to come of it" {
    ports '#define CALL(line, f) check(cuda##f, line)
#define GEMM(T) cublas##T##gemm
void f() { CALL(1, Free(0)); }' '#define CALL(line, f) check(hip##f, line)
#define GEMM(T) hipblas##T##gemm
void f() { CALL(1, Free(0)); }'
    [ "$warnings" = $'2 cuda review\n3 cublas review' ]
    keeps '#define CALL(f) cuda##f
#define DECLARE(f) void cuda##f()
void f() { CALL(Free(0)); CALL(Mine()); }'
    [ "$warnings" = $'2 cuda unsupported\n3 cuda unsupported' ]
}

@test "--hip-version chooses the target, and leaves what that release lacks" {
    ports 'cudaDeviceProp p; cudaGraphUpload(g, s); p.sharedMemPerMultiprocessor; p.uuid;' \
        'hipDeviceProp_t p; cudaGraphUpload(g, s); p.maxSharedMemoryPerMultiProcessor; p.uuid;' \
        --hip-version 5.2.3
    [ "$warnings" = $'2 cudaGraphUpload version\n2 uuid version' ]
    ports 'cudaGraphUpload(g, s);' 'hipGraphUpload(g, s);' --hip-version 6
}

@test "arguments are wrapped, added and dropped, inner calls and line breaks included" {
    ports 'cudaFuncSetAttribute(k<int, 2>, a, /* bytes */
    cudaGetSymbolSize(&n, table));
cudaHostAlloc((void **)&p, n, 0); cudaHostAlloc(&p, n, 0); cudaMallocHost(&p, a < b ? a : b);
cudaEventCreate(&e); cudaEventCreate(&e, flags);
cudaGraphAddDependencies(g, a, b, NULL, 1);
cudaGraphAddDependencies(g, a, b, edges, 1);' \
        'hipFuncSetAttribute(reinterpret_cast<const void *>(k<int, 2>), a, /* bytes */
    hipGetSymbolSize(&n, HIP_SYMBOL(table)));
hipHostAlloc((void **)&p, n, 0); hipHostAlloc(reinterpret_cast<void **>(&p), n, 0); hipHostMalloc(&p, a < b ? a : b, hipHostMallocDefault);
hipEventCreate(&e); hipEventCreateWithFlags(&e, flags);
hipGraphAddDependencies(g, a, b, 1);
hipGraphAddDependencies(g, a, b, edges, 1);'
    [ "$warnings" = "7 cudaGraphAddDependencies arguments" ]
    echo 'cudaHostAlloc(&p, n, 0);' >a.c
    [ "$(hipify a.c)" = 'hipHostAlloc((void **)(&p), n, 0);' ]
}

@test "launches of any form become hipLaunchKernelGGL on request" {
    ports '::a::k<b<int>><<<dim3(1, 2), n >> 1, size<int, 2>(), s>>>();
if (x) (*table[i]) << <1, {2, 3}>> > (cudaSuccess);
#define GO(t) run_##t<<<1, 1>>>(p)
template <class T> S &operator<<<T>(S &, A<B<C<T>>>);' \
        'hipLaunchKernelGGL(HIP_KERNEL_NAME(::a::k<b<int>>), dim3(1, 2), n >> 1, (size<int, 2>()), s);
if (x) hipLaunchKernelGGL((*table[i]), 1, (dim3{2, 3}), 0, 0, hipSuccess);
#define GO(t) hipLaunchKernelGGL(run_##t, 1, 1, 0, 0, p)
template <class T> S &operator<<<T>(S &, A<B<C<T>>>);' --hip-kernel-execution-syntax
}

@test "__CUDA_ARCH__ is ported where it means the device, and warned of where it means NVIDIA" {
    ports '#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
#elif __CUDA_ARCH__ >= 800
cudaGraphConditionalHandle h;
#endif
#ifdef __CUDA_ARCH__
asm("mul.hi.u32 %0, %1, %2;");
#else
portable();
#endif' '#if defined(__HIP_DEVICE_COMPILE__) && (__HIP_DEVICE_COMPILE__ * 600) < 600
#elif __CUDA_ARCH__ >= 800
cudaGraphConditionalHandle h;
#endif
#ifdef __CUDA_ARCH__
asm("mul.hi.u32 %0, %1, %2;");
#else
portable();
#endif'
    [ "$warnings" = $'3 __CUDA_ARCH__ arch\n6 __CUDA_ARCH__ arch' ]
}

@test "a test for any CUDA at all asks for HIP, and one for a release is warned of" {
    ports '#if defined(CUDART_VERSION) && CUDART_VERSION >= 2020
#elif CUDA_VERSION >= 12000
#endif' '#if defined(HIP_VERSION) && HIP_VERSION >= 2020
#elif CUDA_VERSION >= 12000
#endif'
    [ "$warnings" = "3 CUDA_VERSION version" ]
    ports 'int v[] = {CUDART_VERSION, __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__};' 'int v[] = {12000, 12, 0};'
    [ "$(grep -c '^2 .* version$' <<<"$warnings")" = 3 ]
}

@test "what HIP will not compile is warned of, and a CPU's assembly is not" {
    keeps 'void pause() { asm volatile("pause"); }
__global__ void k(int n) { k<<<1, 1>>>(n); }
void f(int n) { float a[n] = {1}; } __device__ void g() { const int n = std::min(1, 2); float a[n] = {0}; }
#include <cuda/semaphore>'
    [ "$warnings" = $'3 dynamic parallelism launch\n4 variable-sized array review\n5 cuda/semaphore header' ]
    ports 'int f(int e) { switch (e) { case CUDA_SUCCESS:
case cudaSuccess: ; } }' 'int f(int e) { switch (e) { case hipSuccess:
case hipSuccess: ; } }'
    [ "$warnings" = '3 cudaSuccess review' ]
    keeps 'template <class Tile> __device__ void f(Tile tile, uint4 v) { tile.shfl_xor(v, 1); }'
    [ "$warnings" = '2 shfl_xor unsupported' ]
}

@test "overloads that HIP merges or defines itself compile" {
    cat >a.cu <<'END'
#include <cooperative_groups.h>
inline __device__ void operator+=(float2 &a, float2 b) { a.x += b.x; a.y += b.y; }
inline __device__ void operator*=(float2 &a, float2 b) { a.x = a.x * b.x - a.y * b.y; }
inline __device__ int2 operator/(int2 a, int2 b) { return make_int2(a.x / b.x, a.y / b.y); }
static int code(cudaError_t e) { return e; }
static int code(CUresult e) { return e; }
__global__ void k(float2 *v, int n) { v[min(n, blockDim.x)] += v[1]; }
void host(float x) { static_assert(sizeof max(x, 2.0) == 8 && sizeof min(1ul, 2ul) == 8, ""); }
extern "C"__global__ void old(float *v) { register float x = rsqrtf(*v); *v = x; }
float both(float x) { return rsqrtf(x) + normcdf(x); }
END
    run -0 hipify --quiet-warnings --o-warnings places.csv a.cu -o a.hip
    [ "$(column line <places.csv | xargs)" = "3 6" ]
    [ "$(grep -c '^template <int = 0> ' a.hip)" = 3 ]
    compiles a.hip gfx90a
}

@test "the runtime's header comes before headers that test for it, and inside a guard" {
    printf '// Title\n#define _GNU_SOURCE\n#include "helper.h"\n#include <cuda.h> // API\nint n;\n' >a.cu
    [ "$(hipify a.cu)" = $'// Title\n#define _GNU_SOURCE\n#include <hip/hip_runtime.h>\n#include "helper.h"\n// API\nint n;' ]
    printf '#ifndef A\n#define A\n/* k */\n__global__ void k();\n#endif\n' >a.h
    [ "$(hipify a.h)" = $'#ifndef A\n#define A\n#include <hip/hip_runtime.h>\n/* k */\n__global__ void k();\n#endif' ]
    printf '#include <stdio.h>\nint main() {}\n' >plain.cu
    hipify plain.cu | cmp - plain.cu
}

@test "a header is dropped only where the same one surely came before" {
    printf '#ifdef A\n#include <cuda.h>\n#else\n#include "cuda_runtime.h"\n#endif\n' >a.cpp
    [ "$(hipify a.cpp)" = $'#ifdef A\n#include <hip/hip_runtime.h>\n#else\n#include "hip/hip_runtime.h"\n#endif' ]
}

@test "a header of the user's with a CUDA name stays" {
    mkdir inc
    touch cuda.h inc/mma.h
    printf '#include "cuda.h"\n#include <mma.h>\n' >a.cpp
    hipify -Iinc a.cpp 2>&1 | cmp - a.cpp
}

@test "a BOM, CRLF, Latin-1 and a missing last newline port byte for byte" {
    printf '\357\273\277// caf\351\r\n#include <cuda.h>\r\n#include <cuda_runtime.h>\r\n' >a.cu
    printf '#if 0\r\nit'\''s\r\n#endif\r\nint n = cudaSuccess' >>a.cu
    printf '\357\273\277// caf\351\r\n#include <hip/hip_runtime.h>\r\n' >wanted
    printf '#if 0\r\nit'\''s\r\n#endif\r\nint n = hipSuccess' >>wanted
    "$SANITIZED/bin/hipify" a.cu | cmp - wanted
    printf '\357\273\277__global__ void k();\r\n' | "$SANITIZED/bin/hipify" |
        cmp - <(printf '\357\273\277#include <hip/hip_runtime.h>\r\n__global__ void k();\r\n')
}

@test "rules of the user's win, with roc targets, prefixes and moved arguments" {
    mkdir rules
    cat >rules/blas-mine.csv <<'END'
cuda,hip,roc,roc_arguments
cudaFree,myFree
mylibRun,hipRun,rocRun,"$2, $1, NULL"
mylibStop,hipStop
mylib*
END
    ports 'cudaFree(p); mylibRun(a, b); mylibStop(); mylibOther(); mylibrary();' \
        'myFree(p); rocRun(b, a, NULL); hipStop(); mylibOther(); mylibrary();' --rules rules --roc
    [ "$warnings" = $'2 cudaFree review\n2 mylibStop review\n2 mylibOther unsupported' ]
    [ "$(hipify --print-rules-id)" != "$(hipify --rules rules --print-rules-id)" ]
    printf 'cuda,hip,since\na,b,soon\n' >rules/runtime.csv
    run -2 hipify --rules rules a.cu
    [ "$output" = "hipify: rules/runtime.csv:2: since soon is not a version such as 6.2" ]
}

@test "sources cut and shuffled at random port without a fault" {
    cat "$FIXTURES"/cases/*.cu "$FIXTURES/idioms.cu" "$BATS_TEST_FILENAME" | awk '
        { text = text $0 "\n" }
        END {
            srand(1)
            for (file = 0; file < 200; file++) {
                for (piece = 0; piece < 12; piece++)
                    printf "%s", substr(text, 1 + int(rand() * length(text)), 1 + int(rand() * 90)) >(file ".cu")
                close(file ".cu")
            }
        }'
    "$SANITIZED/bin/hipify" --quiet-warnings --hip-kernel-execution-syntax --o-tree macros ./*.cu
    "$SANITIZED/bin/hipify" --quiet-warnings --o-tree once ./*.cu
    [ "$(find once macros -name '*.cu' | wc -l)" = 400 ]
}

@test "a generated formula of any length is ported" {
    {
        echo 'struct Pool { void cudaFree(); }; int n = cudaSuccess'
        yes '+ n' | head -n 200000
        echo ';'
    } >a.cpp
    run -0 hipify a.cpp -o a.hip
    [ "$(head -n 1 a.hip)" = 'struct Pool { void cudaFree(); }; int n = hipSuccess' ]
}

@test "a boundary mode goes where HIP's behaviour covers it" {
    ports 'surf2Dwrite(v, s, x, y, cudaBoundaryModeTrap); surf2Dwrite(v, s, x, y);' \
        'surf2Dwrite(v, s, x, y); surf2Dwrite(v, s, x, y);'
    [ "$warnings" = "" ]
    ports 'surf2Dread(&v, s, x, y, cudaBoundaryModeClamp);' 'surf2Dread(&v, s, x, y, hipBoundaryModeClamp);'
    [ "$warnings" = "2 surf2Dread arguments" ]
}

@test "a name that the user's header defines is kept where that header is included" {
    mkdir inc
    echo '#include "../outer.h"
struct cuComplex { float r, i; };' >inc/inner.h
    echo '#include "inner.h"' >outer.h
    ports '#include "outer.h"
cuComplex z; cuDoubleComplex w;' '#include "outer.h"
cuComplex z; hipDoubleComplex w;' -I inc
}

@test "headers that came with cuBLAS's, or with nvcc, are added" {
    printf '#include <cublas_v2.h>\n__nv_bfloat16 x;\nbool f(float y) { return isnan(y); }\n' >a.cu
    [ "$(hipify a.cu | sed -n 's/#include //p' | xargs)" = \
        '<hip/hip_runtime.h> <hip/hip_bf16.h> <math.h> <hipblas/hipblas.h>' ]
}

@test "a call of the runtime is warned of in a kernel, and not on the host" {
    printf '__global__ void k(void **p)\n{\n    cudaMalloc(p, 4);\n}\nvoid h(void **p) { cudaMalloc(p, 4); }\n' >a.cu
    hipify a.cu >a.hip 2>warnings
    [ "$(grep -c warning warnings)" = 1 ]
    grep -F "a.cu:3: warning: 'cudaMalloc' is unsupported in HIP's device code" warnings
}

@test "what nvcc lets pass is mended for clang" {
    ports '#include <inttypes.h>
__global__ void __launch_bounds__(64, 2, 1) k(uint64_t n) { printf("%"PRIu64"\n", n); }
struct __builtin_align__(8) S { struct float2 v; };
__device__ int banks() { uint3 t = threadIdx; return __CUDA_ARCH__ >= 200 ? 32 : t.x; }
void go(int n, size_t w, unsigned u) { dim3 g = {n, w * 2}, h; dim3 b{u, 4}; k<<<{u, 2}, b>>>(w); }' \
        '#include <inttypes.h>
__global__ void __launch_bounds__(64, (64 * 2 + 255) / 256) k(uint64_t n) { printf("%" PRIu64"\n", n); }
struct __align__(8) S { float2 v; };
__device__ int banks() { uint3 t = make_uint3(threadIdx.x, threadIdx.y, threadIdx.z); return 600 >= 200 ? 32 : t.x; }
void go(int n, size_t w, unsigned u) { dim3 g = {unsigned(n), unsigned(w * 2)}, h; dim3 b{u, 4}; k<<<dim3(u, 2), b>>>(w); }'
    [ "$warnings" = '5 __CUDA_ARCH__ arch' ]
    compiles wanted.cu gfx90a
}

@test "a short list for a vector is filled up with zeros, and a copy is not" {
    ports 'void f(float x, float4 v) { float4 a = {0}; float4 b{x}; int3 c = {1, 2}; float4 d{v}; g(float2{1}); float2 e = {XY}; }' \
        'void f(float x, float4 v) { float4 a = {0, 0, 0, 0}; float4 b{x, 0, 0, 0}; int3 c = {1, 2, 0}; float4 d{v}; g(float2{1, 0}); float2 e = {XY}; }'
}

@test "an atomic of the user's that HIP has too yields to HIP's" {
    ports 'static __device__ float atomicMax(float *p, float v) { return *p = v; }
__device__ size_t atomicAdd(size_t *p, size_t v) { return *p += v; }
__device__ char atomicMin(char *p, char v) { return *p = v; }
__global__ void k(float *p, size_t *n) { atomicMax(p, 1), atomicAdd(n, 1); }' \
        'template <int = 0> static __device__ float atomicMax(float *p, float v) { return *p = v; }
template <int = 0> __device__ size_t atomicAdd(size_t *p, size_t v) { return *p += v; }
__device__ char atomicMin(char *p, char v) { return *p = v; }
__global__ void k(float *p, size_t *n) { atomicMax(p, 1), atomicAdd(n, 1); }'
    compiles wanted.cu gfx90a
}

@test "a quoted header in a usual folder above the file is the user's" {
    mkdir -p include src/cuda src/deep/down
    touch include/cuda.h src/cuda/pair.cuh
    printf '#include "%s"\n' cuda.h cuda/pair.cuh cuda_fp16.h >src/deep/down/a.cpp
    run -0 hipify src/deep/down/a.cpp
    [ "$output" = "$(printf '#include "%s"\n' cuda.h cuda/pair.cuh hip/hip_fp16.h)" ]
}

@test "arguments that CUDA lets one leave out are supplied" {
    ports 'void f() { cudaLaunchCooperativeKernel((const void *)k, g, b, a); cudaGraphInstantiateWithFlags(&x, g); }' \
        'void f() { hipLaunchCooperativeKernel((const void *)k, g, b, a, 0, 0); hipGraphInstantiateWithFlags(&x, g, 0); }'
}

@test "for HIP 5, threadIdx.x is made a number where nothing else would convert it" {
    before='template <class T> __device__ T up(T a, T b) { return a + b; }
__device__ int plain(int a) { return a; }
__global__ void k(unsigned n) { auto t = threadIdx.x; printf("%d", blockIdx.y); t += up(n, blockDim.x) + plain(gridDim.x); }'
    keeps "$before"
    ports "$before" "$(sed -E 's/threadIdx|blockIdx|blockDim/(unsigned)&/g' <<<"$before")" --hip-version 5.2
    compiles wanted.cu gfx90a
}
