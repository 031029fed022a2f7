/* PTX's arithmetic and comparisons on floats of 16, 32 and 64 bits. See gpuport-ptx(7). */
#ifndef GPUPORT_PTX_FLOAT_H
#define GPUPORT_PTX_FLOAT_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include "ptx_convert.h"
#include "rounding.h"

#pragma clang system_header

namespace gpuport_ptx
{

template <int Flags, class T> __host__ GPUPORT_PTX real<T> operand(T a, int part)
{
    part_of<T> x = same_bits<parts_of<T>>(a).at[part];
    return widened(Flags & ftz ? flushed(x) : x);
}

/*
 * Applies the function to each number of the operands. A float has over twice the digits of the
 * narrower formats, so to round its sum or product again changes nothing.
 */
template <int Flags, class T, class Function, class... Others>
__host__ GPUPORT_PTX T on_numbers(Function apply, T a, Others... others)
{
    parts_of<T> result;
    for (int i = 0; i < format<T>::count; i++) {
        part_of<T> x = rounded<part_of<T>>(
            limited<Flags>(apply(operand<Flags>(a, i), operand<Flags>(others, i)...)));
        result.at[i] = Flags & ftz ? flushed(x) : x;
    }
    return same_bits<T>(result);
}

/* In `expression`, a and b are floats or doubles, and `mode` is how to round. */
#define GPUPORT_ARITHMETIC(name, registers, numbers, values, expression)                           \
    template <class T, int Flags = 0> GPUPORT_PTX reg<T> name registers                            \
    {                                                                                              \
        typedef real<T> Real;                                                                      \
        return on_numbers<Flags>(                                                                  \
            [] numbers {                                                                           \
                _Pragma("clang fp contract(off)") const int mode = Flags & rounding;               \
                const gpuport_rounding to = mode == rz   ? gpuport_to_zero                         \
                                            : mode == rm ? gpuport_down                            \
                                                         : gpuport_up;                             \
                const bool is_float = sizeof(Real) == 4,                                           \
                           is_approximate = is_float && Flags & approx;                            \
                return expression;                                                                 \
            },                                                                                     \
            GPUPORT_LIST values);                                                                  \
    }

#define GPUPORT_LIST(...) __VA_ARGS__
#define GPUPORT_UNARY(name, expression)                                                            \
    GPUPORT_ARITHMETIC(name, (reg<T> x), (Real a), (x.value), (Real)(expression))
#define GPUPORT_BINARY(name, expression)                                                           \
    GPUPORT_ARITHMETIC(name, (reg<T> x, reg<T> y), (Real a, Real b), (x.value, y.value),           \
                       (Real)(expression))

/* -0 is less than +0, and a NaN loses unless it is to be kept. */
template <int Flags, bool Least, class Real> __host__ GPUPORT_PTX Real extreme(Real a, Real b)
{
    if (a != a || b != b)
        return (a != a) == !(Flags & keep_nan) ? b : a;
    return (a < b || (a == b && __builtin_signbit(a))) == Least ? a : b;
}

/* A double holds the product exactly. The sum is made odd if inexact, so that it rounds again. */
__host__ GPUPORT_PTX double fma_to_odd(float a, float b, float c)
{
#pragma clang fp contract(off)
    double product = (double)a * b, sum = product + c, share = sum - product;
    double error = (product - (sum - share)) + (c - share);
    uint64_t bits = same_bits<uint64_t>(sum);
    bool is_inexact = error > 0 || error < 0;
    return same_bits<double>(is_inexact ? (bits - ((error < 0) != (sum < 0))) | 1 : bits);
}

template <class T, class Real> __host__ GPUPORT_PTX Real fused(Real a, Real b, Real c)
{
    if constexpr (sizeof(T) == 8)
        return __builtin_fma(a, b, c);
    else if constexpr (sizeof(T) == 4)
        return __builtin_fmaf(a, b, c);
#if defined(__HIP_DEVICE_COMPILE__)
    else if constexpr (std::is_same<T, f16>::value)
        return __builtin_fmaf16(a, b, c);
#endif
    else
        return widened(rounded<T>(fma_to_odd(a, b, c)));
}

/* .ftz also flushes a product that became normal only by rounding, as its double shows. */
template <class T, int Flags, class Real>
__host__ GPUPORT_PTX Real unless_tiny(Real a, Real doubled)
{
    const Real least = format<T>::exponent == 5 ? 1.0 / 16384 : __FLT_MIN__;
    bool is_tiny = Flags & ftz && __builtin_fabs(widened(rounded<part_of<T>>(doubled))) < 2 * least;
    return is_tiny ? a * 0 : a;
}

GPUPORT_BINARY(fadd, mode ? gpuport_add(a, b, to) : a + b)
GPUPORT_BINARY(fsub, mode ? gpuport_add(a, -b, to) : a - b)
GPUPORT_BINARY(fmul, mode ? gpuport_mul(a, b, to) : (unless_tiny<T, Flags>(a *b, 2 * a * b)))
GPUPORT_BINARY(fdiv, mode             ? gpuport_div(a, b, to)
                     : is_approximate ? a *__builtin_amdgcn_rcpf(b)
                                      : a / b)
GPUPORT_BINARY((fmin), (extreme<Flags, true>(a, b)))
GPUPORT_BINARY((fmax), (extreme<Flags, false>(a, b)))
GPUPORT_BINARY(copy_sign, __builtin_copysign(b, a))
GPUPORT_ARITHMETIC(fma, (reg<T> x, reg<T> y, reg<T> z), (Real a, Real b, Real c),
                   (x.value, y.value, z.value),
                   mode ? gpuport_fma(a, b, c, to)
                        : (unless_tiny<T, Flags>(fused<part_of<T>>(a, b, c),
                                                 fused<part_of<T>>(2 * a, b, 2 * c))))
GPUPORT_UNARY(fabs, __builtin_fabs(a))
GPUPORT_UNARY(fneg, -a)

/* AMD's fast instructions flush subnormal numbers, so they serve only with .ftz. */
GPUPORT_UNARY(rcp, mode                          ? gpuport_div((Real)1, a, to)
                   : is_approximate &&Flags &ftz ? __builtin_amdgcn_rcpf(a)
                                                 : 1 / a)
GPUPORT_UNARY(sqrt, mode                          ? gpuport_sqrt(a, to)
                    : is_approximate &&Flags &ftz ? __builtin_amdgcn_sqrtf(a)
                    : is_float                    ? ::sqrtf(a)
                                                  : ::sqrt((double)a))
GPUPORT_UNARY(rsqrt, is_float ? ::rsqrtf(a) : ::rsqrt((double)a))
GPUPORT_UNARY(sin, __sinf(a))
GPUPORT_UNARY(cos, __cosf(a))
GPUPORT_UNARY(lg2, ::log2f(a))
GPUPORT_UNARY(ex2, ::exp2f(a))
GPUPORT_UNARY(tanh, ::tanhf(a))

/* ---- Tests and comparisons, of integers too */

#define GPUPORT_TEST(name, expression)                                                             \
    template <class T> GPUPORT_PTX bool is_##name(reg<T> x)                                        \
    {                                                                                              \
        const T a = x.value;                                                                       \
        return expression;                                                                         \
    }

GPUPORT_TEST(finite, __builtin_isfinite(a))
GPUPORT_TEST(infinite, __builtin_isinf(a))
GPUPORT_TEST(number, a == a)
GPUPORT_TEST(notanumber, a != a)
GPUPORT_TEST(normal, __builtin_isnormal(a) || a == 0)
GPUPORT_TEST(subnormal, __builtin_isfinite(a) && !__builtin_isnormal(a) && a != 0)

template <int Flags, class T> __host__ GPUPORT_PTX bool compare(T x, T y, int part = 0)
{
    real<T> a = operand<Flags>(x, part), b = operand<Flags>(y, part);
    return Flags & (a < b ? lt : a > b ? gt : a == b ? eq : unordered);
}

template <int Flags> GPUPORT_PTX bool join(bool a, bool b)
{
    return Flags & with_or ? a || b : Flags & with_xor ? a != b : a && b;
}

template <class T, int Flags> GPUPORT_PTX bool setp(reg<T> a, reg<T> b, bool c = true)
{
    return join<Flags>(compare<Flags>(a.value, b.value), c);
}

/* The second is for the upper halves of a pair, and otherwise the opposite of the first. */
template <class T, int Flags> GPUPORT_PTX regs<bool, 2> setp_pair(reg<T> a, reg<T> b, bool c = true)
{
    const int last = format<T>::count - 1;
    return {
        {setp<T, Flags>(a, b, c), join<Flags>(compare<Flags>(a.value, b.value, last) == last, c)}};
}

/* True is 1 as a float, and all ones as an integer. */
template <class To, class T, int Flags> GPUPORT_PTX reg<To> set(reg<T> a, reg<T> b, bool c = true)
{
    typedef word_of<sizeof(To) / format<T>::count> Part;
    regs<Part, format<T>::count> result;
    Part truth = -1;
    if constexpr (!std::is_integral<To>::value)
        truth = same_bits<Part>(rounded<part_of<To>>(1.0f));
    for (int i = 0; i < format<T>::count; i++)
        result.at[i] = join<Flags>(compare<Flags>(a.value, b.value, i), c) ? truth : 0;
    return same_bits<To>(result);
}

template <class T, class By, int Flags = 0> GPUPORT_PTX reg<T> slct(reg<T> a, reg<T> b, reg<By> c)
{
    return operand<Flags>(c.value, 0) >= 0 ? a : b;
}

#undef GPUPORT_ARITHMETIC
#undef GPUPORT_BINARY
#undef GPUPORT_LIST
#undef GPUPORT_TEST
#undef GPUPORT_UNARY

} // namespace gpuport_ptx

#endif
#endif
