/* PTX's cvt: between integers and floats of every width, in every rounding. See gpuport-ptx(7). */
#ifndef GPUPORT_PTX_CONVERT_H
#define GPUPORT_PTX_CONVERT_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include "ptx.h"

#pragma clang system_header

namespace gpuport_ptx
{

/* ---- Formats */

/* `Part` is the type of each number in a T. */
template <class T, int Exponent = 0, int Fraction = 0, class Part = T> struct format_of {
    typedef Part part;
    enum { exponent = Exponent, fraction = Fraction, count = sizeof(T) / sizeof(Part) };
};

#define GPUPORT_FORMAT(T, ...)                                                                     \
    template <> struct format<T> : format_of<T, __VA_ARGS__> {                                     \
    };

template <class T> struct format : format_of<T> {
};

GPUPORT_FORMAT(double, 11, 52)
GPUPORT_FORMAT(float, 8, 23)
GPUPORT_FORMAT(tf32, 8, 10)
GPUPORT_FORMAT(f16, 5, 10)
GPUPORT_FORMAT(bf16, 8, 7)
GPUPORT_FORMAT(e4m3, 4, 3)
GPUPORT_FORMAT(e5m2, 5, 2)
GPUPORT_FORMAT(f16x2, 5, 10, f16)
GPUPORT_FORMAT(bf16x2, 8, 7, bf16)
GPUPORT_FORMAT(e4m3x2, 4, 3, e4m3)
GPUPORT_FORMAT(e5m2x2, 5, 2, e5m2)

#undef GPUPORT_FORMAT

template <class T> using part_of = typename format<T>::part;
template <class T> using parts_of = regs<part_of<T>, format<T>::count>;

/* ---- To the type that C++ computes in, which is exact */

template <class T> __host__ GPUPORT_PTX T widened(T a)
{
    return a;
}

__host__ GPUPORT_PTX float widened(bf16 a)
{
    return same_bits<float>((uint32_t)a << 16);
}

__host__ GPUPORT_PTX float widened(tf32 a)
{
    return same_bits<float>((uint32_t)a & 0xffffe000);
}

/* Hosts differ in how they pass a _Float16. */
__host__ GPUPORT_PTX float widened(f16 a)
{
#if defined(__HIP_DEVICE_COMPILE__)
    return same_bits<_Float16>(a);
#else
    uint32_t rest = ((uint32_t)a & 0x7fff) << 13;
    float size = rest >= 0x7c00 << 13
                     ? same_bits<float>(rest | 0x7f800000)
                     : same_bits<float>(rest) * 5192296858534827628530496329220096.f;
    return (uint32_t)a >> 15 ? -size : size;
#endif
}

__host__ GPUPORT_PTX float widened(e5m2 a)
{
    return widened((f16)((uint32_t)a << 8));
}

__host__ GPUPORT_PTX float widened(e4m3 a)
{
    uint32_t rest = (uint32_t)a & 0x7f;
    return rest == 0x7f ? __builtin_nanf("")
                        : widened((f16)((uint32_t)a >> 7 << 15 | rest << 7)) * 256;
}

template <class T> using real = decltype(widened(part_of<T>()));

template <class T> __host__ GPUPORT_PTX T flushed(T a)
{
    const uint64_t exponent = ((1ull << format<T>::exponent) - 1) << format<T>::fraction;
    const word<T> bits = same_bits<word<T>>(a), sign = 1ull << (8 * sizeof(T) - 1);
    return bits & exponent ? a : same_bits<T>((word<T>)(bits & sign));
}

/* ---- From it */

/* Rounds to any format that is narrower than a double. */
template <class T, int Flags> __host__ GPUPORT_PTX T rounded_bitwise(double a)
{
    const int mode = Flags & rounding, fraction = format<T>::fraction;
    const int bias = (1 << (format<T>::exponent - 1)) - 1;
    const int spare = 8 * sizeof(T) - 1 - format<T>::exponent - fraction;
    const uint32_t nan = (1u << (format<T>::exponent + fraction)) - 1;
    /* e4m3 has no infinity, and one NaN. */
    const uint32_t infinity = sizeof(T) == 1 && fraction == 3 ? nan : nan >> fraction << fraction;
    const uint64_t bits = same_bits<uint64_t>(a), is_negative = bits >> 63;
    const bool grows = mode == (is_negative ? rm : rp), is_nearest = mode == rn || mode == rna;

    int exponent = bits >> 52 & 0x7ff, kept = exponent - 1023 + bias;
    uint64_t digits = (bits & ((1ull << 52) - 1)) | (uint64_t)(exponent != 0) << 52;
    int shift = 52 - fraction + (kept < 1 ? 1 - kept : 0);
    uint64_t unit = 1ull << (shift < 60 ? shift : 60);
    digits += mode == rn    ? unit / 2 - !(digits & unit)
              : mode == rna ? unit / 2
              : grows       ? unit - 1
                            : 0;
    uint64_t size = digits / unit + ((uint64_t)(kept < 1 ? 0 : kept - 1) << fraction);
    if (size >= infinity)
        size = infinity - (Flags & satfinite || !(is_nearest || grows || exponent == 0x7ff));
    size = a != a ? nan : size | is_negative << (format<T>::exponent + fraction);
    return same_bits<T>((word<T>)(size << spare));
}

template <class T, int Flags = 0, class Real> __host__ GPUPORT_PTX T rounded(Real a)
{
    const bool is_plain = !(Flags & (rounding | satfinite));
    if constexpr (std::is_floating_point<T>::value && (is_plain || sizeof(T) >= sizeof(Real)))
        return a;
#if defined(__HIP_DEVICE_COMPILE__)
    else if constexpr (std::is_same<T, f16>::value && is_plain && sizeof(Real) == 4)
        return same_bits<T>((_Float16)a);
#endif
    else if constexpr (std::is_same<T, bf16>::value && is_plain && sizeof(Real) == 4) {
        uint32_t bits = same_bits<uint32_t>(a);
        return (T)(a != a ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    } else
        return rounded_bitwise<T, Flags>(a);
}

/* What .sat and .relu leave of a result. */
template <int Flags, class Real> __host__ GPUPORT_PTX Real limited(Real a)
{
    return Flags & sat ? (a > 1 ? 1 : a > 0 ? a : 0) : Flags & relu && a <= 0 ? 0 : a;
}

template <int Mode, class Real> __host__ GPUPORT_PTX Real whole(Real a)
{
    const bool is_float = sizeof(Real) == 4;
    return Mode == rz   ? (is_float ? __builtin_truncf(a) : (Real)__builtin_trunc(a))
           : Mode == rm ? (is_float ? __builtin_floorf(a) : (Real)__builtin_floor(a))
           : Mode == rp ? (is_float ? __builtin_ceilf(a) : (Real)__builtin_ceil(a))
                        : (is_float ? __builtin_rintf(a) : (Real)__builtin_rint(a));
}

template <class To, int Flags, class Real> __host__ GPUPORT_PTX To real_to_integer(Real a)
{
    const word<To> top = 1ull << (integer<To>::bits - 1);
    const To least = integer<To>::is_signed ? top : 0, most = ~least;
    if (a != a)
        return sizeof(Real) == 8 || sizeof(To) == 8 ? top : 0;
    a = whole<Flags & rounding>(a);
    return a <= (Real)least ? least : a >= (Real)most ? most : (To)a;
}

template <class To, int Flags, class From> __host__ GPUPORT_PTX To integer_to_real(From a)
{
    const int mode = Flags & rounding;
    if constexpr (std::is_floating_point<To>::value && mode == rn)
        return a;
    if constexpr (sizeof(From) < 8)
        return rounded<To, Flags>((double)a);
    uint64_t size = a < 0 ? -(uint64_t)a : a;
    uint64_t unit = size >> 53 ? 1ull << (11 - __builtin_clzll(size)) : 1;
    double below = size & -unit;
    /* A narrower format is reached by way of the odd neighbour, which rounds as `a` does. */
    bool grows = sizeof(To) == 8 ? mode == (a < 0 ? rm : rp) : !(size & unit);
    double near = below + (grows && size & (unit - 1) ? unit : 0);
    return rounded<To, Flags>(a < 0 ? -near : near);
}

/* Of .ftz, only floats take notice here. */
template <class To, class From, int Flags> __host__ GPUPORT_PTX To converted(From a)
{
    if constexpr (std::is_integral<From>::value && std::is_integral<To>::value) {
        const To least = integer<To>::is_signed ? 1ull << (integer<To>::bits - 1) : 0,
                 most = ~least;
        return !(Flags & sat) ? (To)a
               : a < 0        ? ((int64_t)a < (int64_t)least ? least : (To)a)
                              : ((uint64_t)a > (uint64_t)most ? most : (To)a);
    } else if constexpr (std::is_integral<From>::value) {
        return integer_to_real<To, Flags>(Flags & sat ? (From)(a > 0) : a);
    } else {
        real<From> x = widened(Flags & ftz && sizeof(From) == 4 ? flushed(a) : a);
        if constexpr (std::is_integral<To>::value) {
            return real_to_integer<To, Flags>(x);
        } else {
            To result =
                rounded<To, Flags>(limited<Flags>(Flags & rni ? whole<Flags & rounding>(x) : x));
            return Flags & ftz && sizeof(To) == 4 ? flushed(result) : result;
        }
    }
}

template <class To, class From, int Flags = 0> GPUPORT_PTX reg<To> cvt(reg<From> a)
{
    parts_of<To> result;
    for (int i = 0; i < format<To>::count; i++)
        result.at[i] =
            converted<part_of<To>, part_of<From>, Flags>(same_bits<parts_of<From>>(a.value).at[i]);
    return same_bits<To>(result);
}

template <class To, int Flags = 0> GPUPORT_PTX reg<To> cvt_pair(reg<float> high, reg<float> low)
{
    return same_bits<To>(parts_of<To>{{converted<part_of<To>, float, Flags>(low.value),
                                       converted<part_of<To>, float, Flags>(high.value)}});
}

} // namespace gpuport_ptx

#endif
#endif
