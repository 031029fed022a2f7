/*
 * CUDA's conversions, and its arithmetic on half and bfloat16, where HIP rounds otherwise, treats
 * a NaN otherwise, or lacks a type: gpuport_NAME is what __NAME is in CUDA. See gpuport-compat(7).
 */
#ifndef GPUPORT_NUMBERS_H
#define GPUPORT_NUMBERS_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include "ptx_float.h"

#pragma clang system_header

/* Every function is a template, so that these types need not be complete before one is called. */
struct __half;
struct __half2;
struct __hip_bfloat16;
struct __hip_bfloat162;

namespace gpuport_ptx
{

/* PTX's name for a type of HIP's. */
template <class T> struct numbers {
    typedef T type, number;
};

/* The first of the arguments' types that is made of halves. The others convert to it. */
template <class... T> struct first_of {
    typedef __half type;
};

template <class T, class... Others> struct first_of<T, Others...> : first_of<Others...> {
};

#define GPUPORT_NUMBERS(T, Number)                                                                 \
    template <> struct numbers<T> {                                                                \
        typedef T type;                                                                            \
        typedef Number number;                                                                     \
    };                                                                                             \
    template <class... Others> struct first_of<T, Others...> : numbers<T> {                        \
    };

GPUPORT_NUMBERS(__half, f16)
GPUPORT_NUMBERS(__half2, f16x2)
GPUPORT_NUMBERS(__hip_bfloat16, bf16)
GPUPORT_NUMBERS(__hip_bfloat162, bf16x2)

template <class T> __host__ GPUPORT_PTX typename numbers<T>::number number_of(T a)
{
    typename numbers<T>::number number;
    __builtin_memcpy(&number, &a, sizeof number);
    return number;
}

/* Each half of the result is `truth` or 0. */
template <int Flags, class T> __host__ GPUPORT_PTX word<T> where(T a, T b, uint32_t truth)
{
    uint32_t result = 0;
    for (int i = 0; i < format<T>::count; i++)
        result |= compare<Flags>(a, b, i) ? truth << 16 * i : 0;
    return result;
}

template <int Flags, class T> __host__ GPUPORT_PTX T ones_where(T a, T b)
{
    return (T)where<Flags>(a, b, (uint32_t)rounded<part_of<T>>(1.0f));
}

template <int Flags, class T> __host__ GPUPORT_PTX T fused_numbers(T a, T b, T c)
{
    return on_numbers<Flags>([](float x, float y, float z) { return fused<part_of<T>>(x, y, z); },
                             a, b, c);
}

/* a * b + c on complex numbers, whose real parts are the low halves. */
template <class T> __host__ GPUPORT_PTX T complex_fma(T a, T b, T c)
{
    uint32_t x = (uint32_t)a, y = (uint32_t)b;
    T first = fused_numbers<0>((T)((x & 0xffff) * 0x10001), b, c);
    return fused_numbers<0>((T)((x >> 16) * 0x10001 ^ 0x8000), (T)(y << 16 | y >> 16), first);
}

} // namespace gpuport_ptx

#define GPUPORT_CONVERSION(name, To, From, flags)                                                  \
    template <class T = To, class F = From>                                                        \
    __host__ __device__ inline T gpuport_##name(typename gpuport_ptx::numbers<F>::type a)          \
    {                                                                                              \
        using namespace gpuport_ptx;                                                               \
        typedef typename numbers<T>::number Result;                                                \
        return same_bits<T>(converted<Result, typename numbers<F>::number, flags>(number_of(a)));  \
    }

/* In `expression`, a, b and c are PTX's numbers, and T is HIP's type for them. */
#define GPUPORT_FUNCTION(name, Result, expression)                                                 \
    template <class A, class B = A, class C = A,                                                   \
              class T = typename gpuport_ptx::first_of<A, B, C>::type>                             \
    __host__ __device__ inline Result gpuport_##name(A x, B y = B(), C z = C())                    \
    {                                                                                              \
        using namespace gpuport_ptx;                                                               \
        const auto a = number_of<T>(x), b = number_of<T>(y), c = number_of<T>(z);                  \
        return same_bits<Result>(expression);                                                      \
    }

/* __hadd is the mean of two integers, and the sum of two halves. */
template <class A, class B> __host__ __device__ inline int gpuport_hadd(A a, B b, std::true_type)
{
    return ((long long)(int)a + (int)b) >> 1;
}

template <class A, class B, class T = typename gpuport_ptx::first_of<A, B>::type>
__host__ __device__ inline T gpuport_hadd(A a, B b, std::false_type)
{
    using namespace gpuport_ptx;
    return same_bits<T>(
        on_numbers<0>([](float u, float v) { return u + v; }, number_of<T>(a), number_of<T>(b)));
}

template <class A, class B,
          class AreIntegers =
              std::integral_constant<bool, std::is_scalar<A>::value && std::is_scalar<B>::value>>
__host__ __device__ inline auto gpuport_hadd(A a, B b)
    -> decltype(gpuport_hadd(a, b, AreIntegers()))
{
    return gpuport_hadd(a, b, AreIntegers());
}

GPUPORT_FUNCTION(hsin, T, on_numbers<0>([](float u) { return ::sinf(u); }, a))
GPUPORT_FUNCTION(h2sin, T, on_numbers<0>([](float u) { return ::sinf(u); }, a))

#elif defined(__CUDACC__)

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define GPUPORT_FUNCTION(name, ...)                                                                \
    template <class... T> __host__ __device__ inline auto gpuport_##name(T... arguments)           \
    {                                                                                              \
        return __##name(arguments...);                                                             \
    }
#define GPUPORT_CONVERSION GPUPORT_FUNCTION
#define gpuport_hadd __hadd
#define gpuport_hsin hsin
#define gpuport_h2sin h2sin

#else

/* A host compiler gets HIP's own, as far as it has them. */
#define GPUPORT_FUNCTION(...)
#define GPUPORT_CONVERSION(...)
#define gpuport_float2half_rd __float2half_rd
#define gpuport_float2half_ru __float2half_ru
#define gpuport_float2half_rz __float2half_rz

#endif

/* ---- Conversions. One to an integer saturates. */

#define GPUPORT_ROUNDINGS(name, To, From)                                                          \
    GPUPORT_CONVERSION(name##_rn, To, From, rn)                                                    \
    GPUPORT_CONVERSION(name##_rz, To, From, rz)                                                    \
    GPUPORT_CONVERSION(name##_rd, To, From, rm)                                                    \
    GPUPORT_CONVERSION(name##_ru, To, From, rp)

#define GPUPORT_BOTH_WAYS(real, Real, integer, Integer)                                            \
    GPUPORT_ROUNDINGS(real##2##integer, Integer, Real)                                             \
    GPUPORT_ROUNDINGS(integer##2##real, Real, Integer)

#define GPUPORT_WITH_INTEGERS(real, Real)                                                          \
    GPUPORT_BOTH_WAYS(real, Real, int, int)                                                        \
    GPUPORT_BOTH_WAYS(real, Real, uint, unsigned)                                                  \
    GPUPORT_BOTH_WAYS(real, Real, ll, long long)                                                   \
    GPUPORT_BOTH_WAYS(real, Real, ull, unsigned long long)

#define GPUPORT_OF_SIXTEEN_BITS(real, Real)                                                        \
    GPUPORT_WITH_INTEGERS(real, Real)                                                              \
    GPUPORT_BOTH_WAYS(real, Real, short, short)                                                    \
    GPUPORT_BOTH_WAYS(real, Real, ushort, unsigned short)                                          \
    GPUPORT_ROUNDINGS(float2##real, Real, float)                                                   \
    GPUPORT_CONVERSION(double2##real, Real, double, rn)                                            \
    GPUPORT_CONVERSION(real##2char_rz, signed char, Real, rz)                                      \
    GPUPORT_CONVERSION(real##2uchar_rz, unsigned char, Real, rz)

GPUPORT_WITH_INTEGERS(float, float)
GPUPORT_WITH_INTEGERS(double, double)
GPUPORT_ROUNDINGS(double2float, float, double)
GPUPORT_OF_SIXTEEN_BITS(half, __half)
GPUPORT_OF_SIXTEEN_BITS(bfloat16, __hip_bfloat16)

/* ---- Comparisons */

#define GPUPORT_COMPARISON(name, flags)                                                            \
    GPUPORT_FUNCTION(h##name, bool, compare<flags>(a, b))                                          \
    GPUPORT_FUNCTION(h##name##2, T, ones_where<flags>(a, b))                                       \
    GPUPORT_FUNCTION(h##name##2_mask, unsigned, where<flags>(a, b, 0xffff))                        \
    GPUPORT_FUNCTION(hb##name##2, bool, where<flags>(a, b, 1) == 0x10001)

#define GPUPORT_COMPARISONS(name)                                                                  \
    GPUPORT_COMPARISON(name, gpuport_ptx::name)                                                    \
    GPUPORT_COMPARISON(name##u, gpuport_ptx::name | unordered)

GPUPORT_COMPARISONS(eq)
GPUPORT_COMPARISONS(ne)
GPUPORT_COMPARISONS(lt)
GPUPORT_COMPARISONS(le)
GPUPORT_COMPARISONS(gt)
GPUPORT_COMPARISONS(ge)
GPUPORT_FUNCTION(hisnan2, T, ones_where<unordered>(a, a))
GPUPORT_FUNCTION(hisinf, int, __builtin_isinf(widened(a)) ? widened(a) < 0 ? -1 : 1 : 0)

/* ---- Arithmetic, on one number and on two */

#define GPUPORT_ARITHMETIC(name, suffix, ...)                                                      \
    GPUPORT_FUNCTION(h##name##suffix, T, (__VA_ARGS__))                                            \
    GPUPORT_FUNCTION(h##name##2##suffix, T, (__VA_ARGS__))

#define GPUPORT_BINARY(name, suffix, flags, ...)                                                   \
    GPUPORT_ARITHMETIC(name, suffix,                                                               \
                       on_numbers<flags>([](float u, float v) { return __VA_ARGS__; }, a, b))

GPUPORT_BINARY(add, _sat, sat, u + v)
GPUPORT_BINARY(sub, _sat, sat, u - v)
GPUPORT_BINARY(mul, _sat, sat, (u * v))
GPUPORT_BINARY(min, , 0, extreme<0, true>(u, v))
GPUPORT_BINARY(max, , 0, extreme<0, false>(u, v))
GPUPORT_BINARY(min, _nan, 0, extreme<keep_nan, true>(u, v))
GPUPORT_BINARY(max, _nan, 0, extreme<keep_nan, false>(u, v))
GPUPORT_ARITHMETIC(fma, , fused_numbers<0>(a, b, c))
GPUPORT_ARITHMETIC(fma, _sat, fused_numbers<sat>(a, b, c))
GPUPORT_ARITHMETIC(fma, _relu, fused_numbers<relu>(a, b, c))
GPUPORT_FUNCTION(hcmadd, T, complex_fma(a, b, c))

#undef GPUPORT_ARITHMETIC
#undef GPUPORT_BINARY
#undef GPUPORT_BOTH_WAYS
#undef GPUPORT_COMPARISON
#undef GPUPORT_COMPARISONS
#undef GPUPORT_CONVERSION
#undef GPUPORT_FUNCTION
#undef GPUPORT_NUMBERS
#undef GPUPORT_OF_SIXTEEN_BITS
#undef GPUPORT_ROUNDINGS
#undef GPUPORT_WITH_INTEGERS

#endif
