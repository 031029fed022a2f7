/*
 * What hipify's one parse of a file knows beside the file and its own headers. Only the types of
 * expressions matter, so little is declared: whatever uses a missing name has no known type.
 * The names lie in a namespace, so that a file may define them anew. See gpuport-rules(5).
 */

/* Every function may call every other, since clang judges only calls in code that it must emit. */
#pragma clang force_cuda_host_device begin
#pragma clang attribute push(__attribute__((internal_linkage)), apply_to = function)

#undef __CUDA__
#undef __CUDA_ARCH__
#define __CUDA_ARCH__ 600
#define __CUDACC__ 1
#define __NVCC__ 1
#define __linux__ 1
#define __GNUC__ 12
#define __LP64__ 1

/* Notes keep the execution spaces. */
#define __host__ __attribute__((annotate("__host__")))
#define __device__ __attribute__((device, annotate("__device__")))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(n)
#define __cluster_dims__(...)
#define __align__(n)
#define __builtin_align__(n)
#define alignas(...)
#define CUDART_CB
#define CUDA_CB
#define NULL __null

namespace prelude {

typedef unsigned long size_t, uintptr_t, uint64_t, ulong;
typedef long ptrdiff_t, ssize_t, intptr_t, int64_t, clock_t, time_t;
typedef unsigned uint32_t, uint;
typedef int int32_t;
typedef unsigned short uint16_t, ushort;
typedef short int16_t;
typedef unsigned char uint8_t;
typedef signed char int8_t;

/* Clang drops a whole statement for an unknown variable or constant, but not for a function. */
extern struct FILE *stdin, *stdout, *stderr;
extern const int EXIT_SUCCESS, EXIT_FAILURE, RAND_MAX, INT_MAX, INT_MIN;
extern const float FLT_MAX, FLT_MIN, FLT_EPSILON, INFINITY, NAN;
extern const double DBL_MAX, DBL_MIN, DBL_EPSILON, M_PI;

/* All vectors would take longer than most files, so hipify declares those that a file names. */
#define PRELUDE_char signed char
#define PRELUDE_uchar unsigned char
#define PRELUDE_short short
#define PRELUDE_ushort unsigned short
#define PRELUDE_int int
#define PRELUDE_uint unsigned
#define PRELUDE_long long
#define PRELUDE_ulong unsigned long
#define PRELUDE_longlong long long
#define PRELUDE_ulonglong unsigned long long
#define PRELUDE_float float
#define PRELUDE_double double
#define PRELUDE_VECTOR1(name, T) struct name { T x; }; name make_##name(T);
#define PRELUDE_VECTOR2(name, T) struct name { T x, y; }; name make_##name(T, T);
#define PRELUDE_VECTOR3(name, T) struct name { T x, y, z; }; name make_##name(T, T, T);
#define PRELUDE_VECTOR4(name, T) struct name { T x, y, z, w; }; name make_##name(T, T, T, T);
#define PRELUDE_float2
#define PRELUDE_double2
#define PRELUDE_uint3
PRELUDE_VECTOR2(float2, float)
PRELUDE_VECTOR2(double2, double)
PRELUDE_VECTOR3(uint3, unsigned)
typedef float2 cuComplex, cuFloatComplex, cufftComplex;
typedef double2 cuDoubleComplex, cufftDoubleComplex;

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned a = 1, unsigned b = 1, unsigned c = 1) : x(a), y(b), z(c) {}
    dim3(uint3);
    operator uint3() const;
};
extern __device__ const uint3 threadIdx, blockIdx;
extern __device__ const dim3 blockDim, gridDim;
constexpr int warpSize = 32;

#define PRELUDE_SHORT_FLOAT(one, two)                                                              \
    struct one { one() = default; one(double); operator float() const; };                          \
    struct two { one x, y; two() = default; two(one, one); };
PRELUDE_SHORT_FLOAT(__half, __half2)
PRELUDE_SHORT_FLOAT(__nv_bfloat16, __nv_bfloat162)
typedef __half half;
typedef __half2 half2;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

typedef unsigned long long CUdeviceptr, CUtexObject, CUsurfObject;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
typedef void *cudaStream_t;
struct cudaDeviceProp { int major, minor, warpSize, multiProcessorCount, maxThreadsPerBlock; };
struct cudaPointerAttributes {};
struct cudaResourceDesc {};

/* hipify declares the file's other types and constants that have a rule as this, and as int. */
struct opaque {
    template <class... Values> opaque(const Values &...);
    operator int() const;
};

template <class T> T min(T, T);
template <class T> T max(T, T);

} // namespace prelude

using namespace prelude;

/* Clang calls one of these for the chevrons of a launch. */
int cudaConfigureCall(dim3, dim3, size_t = 0, void * = 0);
int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void * = 0);

namespace cooperative_groups {
typedef opaque thread_group, thread_block, grid_group, coalesced_group;
template <unsigned size, class Parent = void> using thread_block_tile = opaque;
} // namespace cooperative_groups

/* A structure with a member of unknown type is unknown as a whole, and these are the usual ones. */
namespace std {
using prelude::int32_t, prelude::int64_t, prelude::size_t, prelude::uint32_t, prelude::uint64_t;
template <class T, class... More> struct vector {
    template <class... Values> vector(const Values &...);
    T &operator[](size_t) const, &at(size_t) const, &front() const, &back() const;
    T *data() const, *begin() const, *end() const;
    size_t size() const;
};
typedef vector<char> string;
template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool, class A, class B> struct conditional { typedef A type; };
template <class A, class B> struct conditional<false, A, B> { typedef B type; };
template <class A, class B> struct is_same { static constexpr bool value = __is_same(A, B); };
template <bool test, class T = void> using enable_if_t = typename enable_if<test, T>::type;
template <bool test, class A, class B> using conditional_t = typename conditional<test, A, B>::type;
template <class A, class B> constexpr bool is_same_v = __is_same(A, B);
extern struct ostream { template <class T> ostream &operator<<(const T &); } cout, cerr;
extern const int endl;
} // namespace std
