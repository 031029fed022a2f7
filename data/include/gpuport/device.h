/* Device functions that CUDA has and HIP lacks. See gpuport-compat(7). */
#ifndef GPUPORT_DEVICE_H
#define GPUPORT_DEVICE_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include <hip/hip_runtime.h>

#include <cmath>
#include <type_traits>

/* Each is a template, so that a function of that name in HIP, or in your code, comes first. */
#define GPUPORT_DEVICE template <int = 0> __device__ inline

/* ---- Minima and maxima */

#define GPUPORT_ORDER(where, least, most, A, B)                                                    \
    template <int = 0> where inline decltype(A() + B())(least)(A a, B b)                    \
    {                                                                                              \
        decltype(a + b) x = a, y = b;                                                              \
        return x < y || y != y ? x : y;                                                            \
    }                                                                                              \
    template <int = 0> where inline decltype(A() + B())(most)(A a, B b)                     \
    {                                                                                              \
        decltype(a + b) x = a, y = b;                                                              \
        return x > y || y != y ? x : y;                                                            \
    }

typedef unsigned long gpuport_ulong;
typedef long long gpuport_llong;
typedef unsigned long long gpuport_ullong;

GPUPORT_ORDER(__host__ __device__, umin, umax, unsigned, unsigned)
GPUPORT_ORDER(__host__ __device__, llmin, llmax, gpuport_llong, gpuport_llong)
GPUPORT_ORDER(__host__ __device__, ullmin, ullmax, gpuport_ullong, gpuport_ullong)

/* Without these, HIP compares two types as doubles on the device, and any as int on the host. */
#define GPUPORT_MIXED(A, B)                                                                        \
    GPUPORT_ORDER(__host__ __device__, min, max, A, B)                                             \
    GPUPORT_ORDER(__host__ __device__, min, max, B, A)                                             \
    GPUPORT_ORDER(__host__, min, max, A, A)                                                        \
    GPUPORT_ORDER(__host__, min, max, B, B)

GPUPORT_MIXED(int, unsigned)
GPUPORT_MIXED(long, gpuport_ulong)
GPUPORT_MIXED(gpuport_llong, gpuport_ullong)
GPUPORT_MIXED(float, double)

/* CUDA promotes these to int, and HIP's template on the device does not. */
typedef signed char gpuport_schar;
typedef unsigned char gpuport_uchar;
typedef unsigned short gpuport_ushort;

GPUPORT_ORDER(__host__ __device__, min, max, gpuport_schar, gpuport_schar)
GPUPORT_ORDER(__host__ __device__, min, max, gpuport_uchar, gpuport_uchar)
GPUPORT_ORDER(__host__ __device__, min, max, char, char)
GPUPORT_ORDER(__host__ __device__, min, max, short, short)
GPUPORT_ORDER(__host__ __device__, min, max, gpuport_ushort, gpuport_ushort)

/* ---- Mathematics that CUDA has on the host too */

#define GPUPORT_HOST_MATH(name, expression)                                                        \
    template <int = 0> __host__ inline double name(double x)                                       \
    {                                                                                              \
        return expression;                                                                         \
    }                                                                                              \
    template <int = 0> __host__ inline float name(float x)                                         \
    {                                                                                              \
        return (float)name<0>((double)x);                                                          \
    }                                                                                              \
    template <int = 0> __host__ inline float name##f(float x)                                      \
    {                                                                                              \
        return (float)name<0>((double)x);                                                          \
    }

/* For |x| <= 1. Mirrored about 1/2 first, so that whole numbers give exactly 0. */
__host__ inline double gpuport_sinpi(double x)
{
    return std::sin(M_PI * (x > 0.5 ? 1 - x : x < -0.5 ? -1 - x : x));
}

GPUPORT_HOST_MATH(rsqrt, 1 / std::sqrt(x))
GPUPORT_HOST_MATH(rcbrt, 1 / std::cbrt(x))
GPUPORT_HOST_MATH(normcdf, std::erfc(-x *M_SQRT1_2) / 2)
GPUPORT_HOST_MATH(sinpi, gpuport_sinpi(std::remainder(x, 2.0)))
GPUPORT_HOST_MATH(cospi, gpuport_sinpi(0.5 - std::fabs(std::remainder(x, 2.0))))

template <int = 0> __host__ __device__ inline void sincos(float x, float *sine, float *cosine)
{
    sincosf(x, sine, cosine);
}

GPUPORT_DEVICE void sincospi(float x, float *sine, float *cosine)
{
    sincospif(x, sine, cosine);
}

/* ---- Mathematics for which CUDA has a float overload, where HIP would compute in double */

template <class T>
using gpuport_if_float = typename std::enable_if<std::is_same<T, float>::value, T>::type;

#define GPUPORT_FLOAT(name)                                                                        \
    template <class T> __device__ inline gpuport_if_float<T> name(T x)                             \
    {                                                                                              \
        return name##f(x);                                                                         \
    }

GPUPORT_FLOAT(rsqrt)
GPUPORT_FLOAT(rcbrt)
GPUPORT_FLOAT(sinpi)
GPUPORT_FLOAT(cospi)
GPUPORT_FLOAT(normcdf)
GPUPORT_FLOAT(erfinv)
GPUPORT_FLOAT(erfcinv)
GPUPORT_FLOAT(erfcx)
GPUPORT_FLOAT(normcdfinv)
GPUPORT_FLOAT(exp10)
GPUPORT_FLOAT(j0)
GPUPORT_FLOAT(j1)
GPUPORT_FLOAT(y0)
GPUPORT_FLOAT(y1)
GPUPORT_FLOAT(cyl_bessel_i0)
GPUPORT_FLOAT(cyl_bessel_i1)

template <class T> __device__ inline gpuport_if_float<T> jn(int order, T x)
{
    return jnf(order, x);
}

template <class T> __device__ inline gpuport_if_float<T> yn(int order, T x)
{
    return ynf(order, x);
}

/* HIP's take long long and its unsigned twin, and no other type prefers one of them. */
template <class T> __device__ inline int __ffsll(T word)
{
    return __builtin_ffsll((long long)word);
}

/* ---- Reads of a surface that return the value */

#define GPUPORT_SURFACE(name)                                                                      \
    template <class T, class Surface, class... Coordinates>                                        \
    __device__ inline typename std::enable_if<!std::is_same<Surface, T *>::value, T>::type name(   \
        Surface surface, Coordinates... at)                                                        \
    {                                                                                              \
        T value;                                                                                   \
        name(&value, (hipSurfaceObject_t)surface, (int)at...);                                     \
        return value;                                                                              \
    }

GPUPORT_SURFACE(surf1Dread)
GPUPORT_SURFACE(surf2Dread)
GPUPORT_SURFACE(surf3Dread)
GPUPORT_SURFACE(surf2DLayeredread)

/* ---- Control */

GPUPORT_DEVICE void __trap()
{
    __builtin_trap();
}

/* A step of s_sleep is 64 clocks, which is 30 to 60 ns. */
GPUPORT_DEVICE void __nanosleep(unsigned nanoseconds)
{
    for (unsigned left = nanoseconds < 1000000 ? nanoseconds : 1000000; left >= 64; left -= 64)
        __builtin_amdgcn_s_sleep(1);
}

/* ---- Loads and stores with a cache hint, which only __ldcv needs for its meaning */

#define GPUPORT_LOAD(name)                                                                         \
    template <class T> __device__ inline T name(const T *address)                                  \
    {                                                                                              \
        return *address;                                                                           \
    }

GPUPORT_LOAD(__ldca)
GPUPORT_LOAD(__ldcs)
GPUPORT_LOAD(__ldlu)

/* These two see what another block has written, so they must not be served from a nearer cache. */
template <class T> __device__ inline T __ldcv(const T *address)
{
    typedef typename std::conditional<alignof(T) % 4 == 0, unsigned, unsigned char>::type Word;
    Word words[sizeof(T) / sizeof(Word)];
    for (unsigned i = 0; i < sizeof(T) / sizeof(Word); i++)
        words[i] = ((const volatile Word *)address)[i];
    T value;
    __builtin_memcpy((void *)&value, words, sizeof(T));
    return value;
}

template <class T> __device__ inline T __ldcg(const T *address)
{
    return __ldcv(address);
}

#define GPUPORT_STORE(name)                                                                        \
    template <class T, class Value> __device__ inline void name(T *address, Value value)           \
    {                                                                                              \
        *address = value;                                                                          \
    }

GPUPORT_STORE(__stcg)
GPUPORT_STORE(__stcs)
GPUPORT_STORE(__stwb)
GPUPORT_STORE(__stwt)

/* ---- Atomics. One that holds for the device holds for a block. */

#define GPUPORT_BLOCK_ATOMIC(name)                                                                 \
    template <class T, class... Values>                                                            \
    __device__ inline T name##_block(T *address, Values... values)                                 \
    {                                                                                              \
        return name(address, (T)values...);                                                        \
    }

GPUPORT_BLOCK_ATOMIC(atomicAdd)
GPUPORT_BLOCK_ATOMIC(atomicSub)
GPUPORT_BLOCK_ATOMIC(atomicMin)
GPUPORT_BLOCK_ATOMIC(atomicMax)
GPUPORT_BLOCK_ATOMIC(atomicAnd)
GPUPORT_BLOCK_ATOMIC(atomicOr)
GPUPORT_BLOCK_ATOMIC(atomicXor)
GPUPORT_BLOCK_ATOMIC(atomicInc)
GPUPORT_BLOCK_ATOMIC(atomicDec)
GPUPORT_BLOCK_ATOMIC(atomicExch)
GPUPORT_BLOCK_ATOMIC(atomicCAS)

/* Within the word around it, which may change meanwhile. */
GPUPORT_DEVICE unsigned short atomicCAS(unsigned short *address, unsigned short expected,
                                        unsigned short value)
{
    unsigned *word = (unsigned *)((size_t)address & ~(size_t)2), shift = (size_t)address & 2 ? 16 : 0;
    for (unsigned old = *(volatile unsigned *)word, seen;; old = seen) {
        unsigned short found = (unsigned short)(old >> shift);
        unsigned next = found == expected ? old ^ (unsigned)(found ^ value) << shift : old;
        if ((seen = atomicCAS(word, old, next)) == old)
            return found;
    }
}

#define GPUPORT_EXTREME(name, keeps)                                                               \
    GPUPORT_DEVICE long long name(long long *address, long long value)                             \
    {                                                                                              \
        for (long long old = *(volatile long long *)address, seen;; old = seen) {                  \
            seen = atomicCAS((gpuport_ullong *)address, old, old keeps value ? old : value);       \
            if (seen == old)                                                                       \
                return old;                                                                        \
        }                                                                                          \
    }

GPUPORT_EXTREME(atomicMin, <)
GPUPORT_EXTREME(atomicMax, >)

/* HIP 5's atomicInc and atomicDec name intrinsics that clang 17 removed. */
GPUPORT_DEVICE unsigned gpuport_atomic_inc(unsigned *address, unsigned limit)
{
    return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}

GPUPORT_DEVICE unsigned gpuport_atomic_dec(unsigned *address, unsigned limit)
{
    return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}

GPUPORT_DEVICE unsigned atomicInc_system(unsigned *address, unsigned limit)
{
    unsigned old = *address, seen;
    while ((seen = atomicCAS_system(address, old, old >= limit ? 0 : old + 1)) != old)
        old = seen;
    return old;
}

GPUPORT_DEVICE unsigned atomicDec_system(unsigned *address, unsigned limit)
{
    unsigned old = *address, seen;
    while ((seen = atomicCAS_system(address, old, old == 0 || old > limit ? limit : old - 1)) !=
           old)
        old = seen;
    return old;
}

#undef GPUPORT_BLOCK_ATOMIC
#undef GPUPORT_DEVICE
#undef GPUPORT_EXTREME
#undef GPUPORT_FLOAT
#undef GPUPORT_HOST_MATH
#undef GPUPORT_LOAD
#undef GPUPORT_MIXED
#undef GPUPORT_ORDER
#undef GPUPORT_STORE
#undef GPUPORT_SURFACE

#elif defined(__CUDACC__)

#define gpuport_atomic_inc atomicInc
#define gpuport_atomic_dec atomicDec

#endif
#endif
