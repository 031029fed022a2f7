#!/usr/bin/env bats
# What has one meaning under nvcc and would have another in HIP, and the limits of AMD's GPUs.
# shellcheck disable=SC2154 # ports sets warnings

load helpers
load hipify
load meaning

# needs HEADER TEXT: the port of the text includes that compatibility header.
needs() {
    hipify --quiet-warnings <<<"__global__ void k(); $2" | grep -qx "#include <gpuport/$1>"
}

@test "a program that leans on nvcc's types and leniency gives its results under hipsim" {
    runs_ported types.cu gfx90a
}

@test "the host and the kernels agree on the device, and addresses add up, under hipsim" {
    runs_ported device.cu gfx90a
}

@test "min and max get CUDA's overloads for every type but int, and where the type is unknown" {
    needs device.h 'typedef double real; real f(real a) { return max(a, a); }'
    needs device.h 'struct S { float x; }; float f(S s) { auto y = s.x; return min(y, s.x); }'
    needs device.h 'template <class T> T f(T a) { return max(a, a); }'
    needs device.h $'\n#ifdef NEVER\nint f(Elsewhere a) { return max(a, a); }\n#endif'
    echo 'inline double larger(double a, double b) { return max(a, b); }' >plain.h
    needs device.h $'\n#include "plain.h"'
    hipify plain.h | cmp - plain.h
    keeps 'int f(int a) { auto b = a; return max(a, b); }
__device__ float g(float a) { return min(a, 2.0f); }'
}

@test "types come from the user's headers, through macros, namespaces, enums and other headers" {
    echo '#define COUNT int
#ifdef __cplusplus
extern "C" {
#endif
enum { SMALL = 1, LARGE = 96 << 10 };
static inline void unused() { syntax error }
#ifdef __cplusplus
}
#endif' >inner.h
    echo '#include "inner.h"
namespace a::b { template <class T> struct Box { T count; }; typedef Box<COUNT> Counter; }
constexpr int twice(int n) { return 2 * n; }' >outer.h
    keeps '#include "outer.h"
__global__ void k(a::b::Counter c) { min(c.count, 1); } void f() { k<<<1, 1, twice(LARGE)>>>({}); }'
    grep -q '^a.cu,3,shared memory,limit,"of 196608 bytes' places.csv
}

@test "a missing typename or template is added, also where the file does not instantiate the template" {
    ports 'struct Traits { using Load = int; static int count(); };
template <class T> __global__ void k(int *p) { T::Index i = 0; *p = T::Load(i) + T::count() + (T::Size)3; }' \
        'struct Traits { using Load = int; static int count(); };
template <class T> __global__ void k(int *p) { typename T::Index i = 0; *p = typename T::Load(i) + T::count() + (typename T::Size)3; }'
    echo 'template <class T> struct Traits { using Load = far::Load<T, 8>; typedef far::Sum<T> Sum; };' >traits.h
    ports '#include "traits.h"
template <class K> __global__ void k(int *p) { K::Load(p).run(); *p = K::Sum(p).run(); }' '#include "traits.h"
template <class K> __global__ void k(int *p) { typename K::Load(p).run(); *p = typename K::Sum(p).run(); }'
    ports 'struct A { template <int N> static int get(int); };
template <class T> __device__ int f(T t) { return t.get<0>(1) + T::get<1>(2) + (t.size < 1 > (2)); }' \
        'struct A { template <int N> static int get(int); };
template <class T> __device__ int f(T t) { return t.template get<0>(1) + T::template get<1>(2) + (t.size < 1 > (2)); }'
    [ "$warnings" = "" ]
}

@test "a method of a dependent base gets its this->, and a function of that name does not" {
    local head='__device__ int both(int); struct A { __device__ int get(int), both(int); };
template <int N> struct B : A { int v[N]; };'
    ports "$head
template <int N> struct C : B<N> { __device__ int f() { return get(this->v[0]) + both(this->v[0]) + abs(N); } };" "$head
template <int N> struct C : B<N> { __device__ int f() { return this->get(this->v[0]) + both(this->v[0]) + abs(N); } };"
}

@test "macros for the execution spaces hold in both passes, and others in the device's" {
    local rest='#define BOTH __host__ __device__
#else
#define BOTH
#endif
inline BOTH int one() { return 1; }
__global__ void k(int *p) { *p = one(); }'
    ports $'#ifdef __CUDA_ARCH__\n'"$rest" $'#ifdef __HIPCC__\n'"$rest"
    compiles wanted.cu gfx90a
    ports $'#ifdef __CUDA_ARCH__\n#define ON_GPU 1\n'"$rest" $'#ifdef __HIP_DEVICE_COMPILE__\n#define ON_GPU 1\n'"$rest"
}

@test "a specialization gets the execution spaces of its template" {
    ports 'template <class T> inline __host__ __device__ float f(T t);
template <> inline __device__ float f(int i) { return i; }
template <class T> __global__ void k(T); template <> __global__ void k(int) {}' \
        'template <class T> inline __host__ __device__ float f(T t);
template <> __host__ inline __device__ float f(int i) { return i; }
template <class T> __global__ void k(T); template <> __global__ void k(int) {}'
    compiles wanted.cu gfx90a
}

@test "no constructor of a __shared__ object runs, nor might one of an unknown class" {
    ports '#include <gpuport/shared.h>
struct V { float x = 1; };
__global__ void k() { static V __shared__ a, b[2][3]; __shared__ float4 c; __shared__ Far d[4], *e; __shared__ Far f; c.x = f.x; }' \
        '#include <gpuport/shared.h>
struct V { float x = 1; };
__global__ void k() { static __shared__ gpuport_unconstructed<V> a_storage; auto &a = a_storage.value; static __shared__ gpuport_unconstructed<V[2][3]> b_storage; auto &b = b_storage.value; __shared__ float4 c; __shared__ Far d[4], *e; __shared__ gpuport_unconstructed<Far> f_storage; auto &f = f_storage.value; c.x = f.x; }'
    echo 'template <class T> __device__ int f() { __shared__ T a[4], b[4]; return a[0].n; }
template <class T> __device__ T g() { __shared__ T c[4]; return c[0]; }' >a.cuh
    [ "$(hipify --quiet-warnings a.cuh | grep -o '[a-c]_storage;' | xargs)" = 'a_storage; b_storage;' ]
}

@test "a CUdeviceptr is still an integer to compute with, to pass and to cast" {
    ports 'void at(CUdeviceptr); void number(unsigned long);
void f(CUdeviceptr p, size_t n) { at(p + 4); at(n); number(p); p++; p &= ~15; n = static_cast<size_t>(p); p = static_cast<CUdeviceptr>(n); }' \
        'void at(hipDeviceptr_t); void number(unsigned long);
void f(hipDeviceptr_t p, size_t n) { at((char *)p + 4); at((hipDeviceptr_t)n); number((size_t)p); p = (char *)p + 1; p = (hipDeviceptr_t)((size_t)p & (~15)); n = (size_t)(size_t)(p); p = (hipDeviceptr_t)(n); }'
    [ "$warnings" = "" ]
    ports 'struct Pool { CUdevice device; CUdeviceptr base; void copy() { cuMemcpy(base, base + device, 4); } };' \
        'struct Pool { hipDevice_t device; hipDeviceptr_t base; void copy() { hipMemcpy(base, (char *)base + device, 4, hipMemcpyDefault); } };'
}

@test "launch bounds count waves, and CUB's warps have 32 lanes" {
    ports '__global__ void __launch_bounds__(32, 8) a(); __global__ void __launch_bounds__(N, 1) b();
cub::WarpReduce<int> r; cub::WarpScan<int, 8> s;' \
        '__global__ void __launch_bounds__(32, (32 * 8 + 255) / 256) a(); __global__ void __launch_bounds__(N, 1) b();
hipcub::WarpReduce<int, 32> r; hipcub::WarpScan<int, 8> s;'
}

@test "the host sees the capability that chose the kernels' branches" {
    before='#if __CUDA_ARCH__ >= 700
#endif
bool f(cudaDeviceProp p, Version v) { return unknown<int> && p.major >= 7 && v.major; }'
    ports "$before" '#if (__HIP_DEVICE_COMPILE__ * 750) >= 700
#endif
bool f(hipDeviceProp_t p, Version v) { return unknown<int> && 7 /* p.major */ >= 7 && v.major; }' --capability 7.5
    ports 'cudaDeviceProp *next(); int n = next()->warpSize;' 'hipDeviceProp_t *next(); int n = ((void)next(), 32);'
    ports 'int main() { cudaDeviceProp p; if (p.major < 8) exit(1); }' \
        'int main() { hipDeviceProp_t p; if (8 /* p.major */ < 8) exit(1); }'
    [ "$warnings" = '2 the compute capability arch' ]
    run -2 hipify --capability 70 a.cu
    [ "$output" = 'hipify: --capability 70 is not a compute capability from 3.0 to 12.9' ]
}

@test "configuration macros, libraries in strings, and members and results that differ" {
    ports '#define CUDA_API_PER_THREAD_DEFAULT_STREAM
void f(void *h) { h = dlopen("libcuda.so.1", 1);
dlsym(h, "cuInit"); puts("cuInit"); }
int g(cudaPointerAttributes a, Mine b, int v) { cudaRuntimeGetVersion(&v); return a.type + b.type; }
int h(CUDA_KERNEL_NODE_PARAMS k, cudaFuncAttributes a) { return k.gridDimY + a.ptxVersion; }' \
        '#define HIP_API_PER_THREAD_DEFAULT_STREAM
void f(void *h) { h = dlopen("libcuda.so.1", 1);
dlsym(h, "cuInit"); puts("cuInit"); }
int g(hipPointerAttribute_t a, Mine b, int v) { hipRuntimeGetVersion(&v); return a.memoryType + b.type; }
int h(hipKernelNodeParams k, hipFuncAttributes a) { return k.gridDim.y + a.ptxVersion; }' --hip-version 5.7
    [ "$warnings" = $'3 libcuda. string\n4 cuInit string\n5 cudaRuntimeGetVersion review\n6 ptxVersion review' ]
}

@test "shared memory beyond 64 KiB, textures and float atomics are warned of" {
    keeps 'constexpr int tile = 48 << 10; __global__ void k(float *f, int *n);
void fits() { k<<<1, 1, tile>>>(0, 0); }
void passes() { k<<<1, 1, 2 * tile>>>(0, 0); }
__global__ void k(float *f, int *n) { __shared__ float s[2]; atomicAdd(n, 1), atomicAdd(&s[1], 1);
atomicAdd(f, 1);
*f = tex1Dfetch<float>(*n, 0); }'
    [ "$warnings" = $'4 shared memory limit\n6 atomicAdd speed\n7 tex1Dfetch limit' ]
}

@test "a lock is warned of if two lanes of a wave may want it" {
    keeps '__device__ void all(int *m) { while (atomicCAS(m, 0, 1)) {} }
__device__ void each_warp(int *m) { int lane = threadIdx.x % 32; if (lane == 0) while (atomicExch(m, 1)); }
__device__ void each_block(int *m) { int t = threadIdx.x; if (t == 0) while (atomicCAS(m, 0, 1)); }
__device__ void in_turn(int *m) { for (bool done = false; !done;) if (!atomicCAS(m, 0, 1)) done = true, atomicExch(m, 0); }
__device__ void retry(int *m) { int old = *m; while (atomicCAS(m, old, old + 1) != old) old = *m; }'
    [ "$warnings" = $'2 a lock among lanes limit\n3 a lock among lanes limit' ]
}

@test "a file that does not parse is renamed, and says which checks it missed" {
    for broken in 'int x = ;' 'int x = 1 int y;' '{'; do
        echo "void f() { cudaFree(0); puts(\"\"); $broken }" >a.cu
        run -0 --separate-stderr hipify a.cu
        [ "${lines[1]}" = "void f() { hipFree(0); puts(\"\"); $broken }" ]
        [[ $stderr == *"a.cu:1: warning: 'this file' does not parse here; it is renamed, but the checks of types"* ]]
    done
    keeps 'void f() { Unknown<int> u; FOR_EACH(u) { u.g(); } printf("%" PRIu64, 1); }'
    [ "$warnings" = "" ]
}

@test "a generated file is ported in little memory, and CUDA's names deep within it too" {
    part() { yes "$1" | head -n 200000; }
    {
        echo '__device__ int table[][2] = {' && part '{1,-2},' && echo '{cudaSuccess}};'
        echo 'void f(int *a) {' && part 'a[1]=b*c;' && echo 'cudaFree(a); }'
    } >a.cu
    env time -o peak -f %M hipify a.cu -o a.hip 2>said
    grep -q "'this file' is too large to parse" said
    sed 's/cuda/hip/' a.cu | cmp - <(sed 1d a.hip)
    [ "$(cat peak)" -lt 220000 ]
}

@test "a file whose macros overflow clang's stack is renamed, and the next is parsed" {
    echo '#define R(x) x x x x
void f(int n) { n = n R(R(R(R(R(R(R(R(R(+n))))))))); cudaFree(0); }' | tee a.cu >b.cu
    echo 'void g(long n) { int a[] = {n}; }' >c.cu
    run -0 hipify --o-tree out a.cu b.cu c.cu
    [ "$(grep -c "^hipify: [ab].cu:1: warning: 'this file' is too large to parse" <<<"$output")" = 2 ]
    grep -q hipFree out/b.cu
    grep -qF '{int(n)}' out/c.cu
}

@test "CUDA 13's empty parameters of a context compile, and OpenGL's header brings the runtime's" {
    echo '#include <cuda.h>
CUresult make(CUcontext *c) { CUctxCreateParams none = {}; return cuCtxCreate(c, &none, 0, 0); }' >a.cpp
    hipify --quiet-warnings --compat-dir compat a.cpp -o b.cpp
    g++ -D__HIP_PLATFORM_AMD__ -fsyntax-only b.cpp
    [ "$(echo '#include <cuda_gl_interop.h>' >a.cpp && hipify a.cpp | xargs)" = \
        '#include <hip/hip_runtime.h> #include <hip/hip_gl_interop.h>' ]
}
