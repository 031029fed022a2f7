/* Functions on 16-bit floats that CUDA has and HIP lacks. See gpuport-compat(7). */
#ifndef GPUPORT_HALF_H
#define GPUPORT_HALF_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include <hip/hip_runtime.h>

/* Each function is a template, so that HIP's own or yours comes first, and no type is needed yet. */
struct __half;
struct __half2;
struct __hip_bfloat16;
struct __hip_bfloat162;

template <class T> struct gpuport_short {
};

#define GPUPORT_SHORT(Type, Part, parts)                                                           \
    template <> struct gpuport_short<Type> {                                                       \
        typedef Type type;                                                                         \
        typedef Part part;                                                                         \
        enum { count = parts };                                                                    \
    };

GPUPORT_SHORT(__half, __half, 1)
GPUPORT_SHORT(__half2, __half, 2)
GPUPORT_SHORT(__hip_bfloat16, __hip_bfloat16, 1)
GPUPORT_SHORT(__hip_bfloat162, __hip_bfloat16, 2)

/* A float has over twice their digits, so to round its sum or product again changes nothing. */
template <class T, class Function> __host__ __device__ inline T gpuport_each(T a, T b, Function apply)
{
    typedef typename gpuport_short<T>::part Part;
    Part x[gpuport_short<T>::count], y[gpuport_short<T>::count];
    __builtin_memcpy((void *)x, &a, sizeof a);
    __builtin_memcpy((void *)y, &b, sizeof b);
    for (int i = 0; i < gpuport_short<T>::count; i++)
        x[i] = Part(apply((float)x[i], (float)y[i]));
    __builtin_memcpy((void *)&a, x, sizeof a);
    return a;
}

#define GPUPORT_BINARY(name, expression)                                                           \
    template <class T> __host__ __device__ inline typename gpuport_short<T>::type name(T a, T b)   \
    {                                                                                              \
        return gpuport_each(a, b, [](float x, float y) {                                           \
            _Pragma("clang fp contract(off)") return expression;                                   \
        });                                                                                        \
    }

#define GPUPORT_UNARY(name, expression)                                                            \
    template <class T> __host__ __device__ inline typename gpuport_short<T>::type name(T a)        \
    {                                                                                              \
        return gpuport_each(a, a, [](float x, float) { return expression; });                      \
    }

GPUPORT_BINARY(__hadd_rn, x + y)
GPUPORT_BINARY(__hadd2_rn, x + y)
GPUPORT_BINARY(__hsub_rn, x - y)
GPUPORT_BINARY(__hsub2_rn, x - y)
GPUPORT_BINARY(__hmul_rn, x * y)
GPUPORT_BINARY(__hmul2_rn, x * y)
GPUPORT_BINARY(__hmax, __builtin_fmaxf(x, y))
GPUPORT_BINARY(__hmax2, __builtin_fmaxf(x, y))
GPUPORT_BINARY(__hmin, __builtin_fminf(x, y))
GPUPORT_BINARY(__hmin2, __builtin_fminf(x, y))
GPUPORT_BINARY(__hmax2_nan, x > y || x != x ? x : y)
GPUPORT_BINARY(__hmin2_nan, x < y || x != x ? x : y)
GPUPORT_UNARY(htanh, tanhf(x))
GPUPORT_UNARY(h2tanh, tanhf(x))
GPUPORT_UNARY(htanh_approx, tanhf(x))
GPUPORT_UNARY(h2tanh_approx, tanhf(x))

/* ---- Conversions */

template <class Half = __half> __host__ __device__ inline Half __double2half(double x)
{
    return Half(x);
}

template <class Part = __hip_bfloat16, class Pair = __hip_bfloat162>
__host__ __device__ inline Pair make_bfloat162(typename gpuport_short<Part>::type low,
                                               typename gpuport_short<Part>::type high)
{
    return Pair(low, high);
}

template <class Pair = __hip_bfloat162>
__host__ __device__ inline Pair __floats2bfloat162_rn(float low, float high)
{
    typedef typename gpuport_short<Pair>::part Part;
    return Pair(Part(low), Part(high));
}

template <class Pair = __hip_bfloat162> __host__ __device__ inline Pair __float2bfloat162_rn(float x)
{
    return __floats2bfloat162_rn<Pair>(x, x);
}

/* ---- An atomic sum, within the word around it */

template <class T>
__device__ inline T atomicAdd(T *address, typename gpuport_short<T>::type value)
{
    unsigned *word = (unsigned *)((size_t)address & ~(size_t)2);
    size_t place = (size_t)address & 2;
    for (unsigned old = *(volatile unsigned *)word, seen;; old = seen) {
        unsigned next = old;
        T before;
        __builtin_memcpy((void *)&before, (char *)&old + place, sizeof before);
        T after = __hadd_rn<T>(before, value);
        __builtin_memcpy((char *)&next + place, &after, sizeof after);
        if ((seen = atomicCAS(word, old, next)) == old)
            return before;
    }
}

#undef GPUPORT_BINARY
#undef GPUPORT_SHORT
#undef GPUPORT_UNARY

#endif
#endif
