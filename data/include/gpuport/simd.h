/* CUDA's arithmetic on the bytes and halves of a word, for HIP. See gpuport-compat(7). */
#ifndef GPUPORT_SIMD_H
#define GPUPORT_SIMD_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include <hip/hip_runtime.h>

/* The part of `word` that begins at that bit. */
template <int Bits, bool Signed> __device__ inline int gpuport_part(unsigned word, int bit)
{
    word <<= 32 - Bits - bit;
    return Signed ? (int)word >> (32 - Bits) : (int)(word >> (32 - Bits));
}

template <int Bits, bool Signed> __device__ inline int gpuport_saturate(int value)
{
    const int least = Signed ? -(1 << (Bits - 1)) : 0, most = least + (1 << Bits) - 1;
    return value < least ? least : value > most ? most : value;
}

/* `expression` makes each part of the result from the parts a and b. */
#define GPUPORT_PARTS(name, bits, is_signed, step, expression)                                     \
    template <int = 0> __device__ inline unsigned name(unsigned x, unsigned y = 0)                 \
    {                                                                                              \
        enum { Bits = bits, Signed = is_signed };                                                  \
        unsigned result = 0;                                                                       \
        for (int bit = 0; bit < 32; bit += Bits) {                                                 \
            int a = gpuport_part<Bits, Signed>(x, bit), b = gpuport_part<Bits, Signed>(y, bit);    \
            (void)b;                                                                               \
            result += ((unsigned)(expression) & ((1u << Bits) - 1)) << (step * bit);               \
        }                                                                                          \
        return result;                                                                             \
    }

#define GPUPORT_SIMD(name, is_signed, step, expression)                                            \
    GPUPORT_PARTS(name##2, 16, is_signed, step, expression)                                        \
    GPUPORT_PARTS(name##4, 8, is_signed, step, expression)

#define GPUPORT_SIGNS(name, step, expression)                                                      \
    GPUPORT_SIMD(name##s, 1, step, expression)                                                     \
    GPUPORT_SIMD(name##u, 0, step, expression)

#define GPUPORT_COMPARISON(name, sign)                                                             \
    GPUPORT_SIGNS(__vcmp##name, 1, -(a sign b))                                                    \
    GPUPORT_SIGNS(__vset##name, 1, a sign b)

GPUPORT_SIMD(__vabs, 1, 1, a < 0 ? -a : a)
GPUPORT_SIMD(__vabsss, 1, 1, (gpuport_saturate<Bits, true>(a < 0 ? -a : a)))
GPUPORT_SIMD(__vneg, 1, 1, -a)
GPUPORT_SIMD(__vnegss, 1, 1, (gpuport_saturate<Bits, true>(-a)))
GPUPORT_SIMD(__vadd, 0, 1, a + b)
GPUPORT_SIMD(__vaddss, 1, 1, (gpuport_saturate<Bits, true>(a + b)))
GPUPORT_SIMD(__vaddus, 0, 1, (gpuport_saturate<Bits, false>(a + b)))
GPUPORT_SIMD(__vsub, 0, 1, a - b)
GPUPORT_SIMD(__vsubss, 1, 1, (gpuport_saturate<Bits, true>(a - b)))
GPUPORT_SIMD(__vsubus, 0, 1, (gpuport_saturate<Bits, false>(a - b)))
GPUPORT_SIMD(__vhaddu, 0, 1, (a + b) / 2)
GPUPORT_SIGNS(__vavg, 1, (a + b + (a + b >= 0)) >> 1)
GPUPORT_SIGNS(__vabsdiff, 1, a < b ? b - a : a - b)
GPUPORT_SIGNS(__vsad, 0, a < b ? b - a : a - b)
GPUPORT_SIGNS(__vmin, 1, a < b ? a : b)
GPUPORT_SIGNS(__vmax, 1, a > b ? a : b)
GPUPORT_SIMD(__vcmpeq, 0, 1, -(a == b))
GPUPORT_SIMD(__vcmpne, 0, 1, -(a != b))
GPUPORT_SIMD(__vseteq, 0, 1, a == b)
GPUPORT_SIMD(__vsetne, 0, 1, a != b)
GPUPORT_COMPARISON(lt, <)
GPUPORT_COMPARISON(le, <=)
GPUPORT_COMPARISON(gt, >)
GPUPORT_COMPARISON(ge, >=)

/* sum, plus the products of the parts of `a` with the bytes of `b` from `first` on. */
template <int Bits, bool Signed>
__device__ inline unsigned gpuport_dot(unsigned a, unsigned b, int first, unsigned sum)
{
    for (int i = 0; i < 32 / Bits; i++)
        sum +=
            gpuport_part<Bits, Signed>(a, i * Bits) * gpuport_part<8, Signed>(b, (first + i) * 8);
    return sum;
}

#define GPUPORT_DOT(name, bits, first)                                                             \
    template <int = 0> __device__ inline int name(int a, int b, int sum)                           \
    {                                                                                              \
        return gpuport_dot<bits, true>(a, b, first, sum);                                          \
    }                                                                                              \
    template <int = 0> __device__ inline unsigned name(unsigned a, unsigned b, unsigned sum)       \
    {                                                                                              \
        return gpuport_dot<bits, false>(a, b, first, sum);                                         \
    }

template <class Vector> __device__ inline unsigned gpuport_word(Vector vector)
{
    unsigned word;
    __builtin_memcpy(&word, &vector, sizeof word);
    return word;
}

#define GPUPORT_VECTOR_DOT(name, Sum, A, B)                                                        \
    template <int = 0> __device__ inline Sum name(A a, B b, Sum sum)                               \
    {                                                                                              \
        return name((Sum)gpuport_word(a), (Sum)gpuport_word(b), sum);                              \
    }

#define GPUPORT_DOTS(name, bits, first, A)                                                         \
    GPUPORT_DOT(name, bits, first)                                                                 \
    GPUPORT_VECTOR_DOT(name, int, A, char4)                                                        \
    GPUPORT_VECTOR_DOT(name, unsigned, u##A, uchar4)

GPUPORT_DOTS(__dp4a, 8, 0, char4)
GPUPORT_DOTS(__dp2a_lo, 16, 0, short2)
GPUPORT_DOTS(__dp2a_hi, 16, 2, short2)

/* ---- Minima and maxima for dynamic programming. A Word is made of one Part or two. */

template <class Part, bool IsMost>
__host__ __device__ inline unsigned gpuport_extreme(unsigned x, unsigned y, unsigned added = 0,
                                                    bool *high = nullptr, bool *low = nullptr)
{
    unsigned result = 0;
    for (unsigned bit = 0; bit < 32; bit += 8 * sizeof(Part)) {
        Part a = (x >> bit) + (added >> bit), b = y >> bit;
        bool is_first = IsMost ? a >= b : a <= b, *told = bit || !low ? high : low;
        result |= ((is_first ? a : b) & ~0u >> (32 - 8 * sizeof(Part))) << bit;
        if (told)
            *told = is_first;
    }
    return result;
}

#define GPUPORT_EXTREME(name, Word, parameters, expression)                                        \
    template <int = 0> __host__ __device__ inline Word name parameters                             \
    {                                                                                              \
        return expression;                                                                         \
    }

#define GPUPORT_EXTREMES(name, most, type, Word, Part)                                             \
    GPUPORT_EXTREME(__vi##name##3_##type, Word, (Word a, Word b, Word c),                          \
                    (gpuport_extreme<Part, most>(gpuport_extreme<Part, most>(a, b), c)))           \
    GPUPORT_EXTREME(__viadd##name##_##type, Word, (Word a, Word b, Word c),                        \
                    (gpuport_extreme<Part, most>(a, c, b)))                                        \
    GPUPORT_EXTREME(__vib##name##_##type, Word, (Word a, Word b, bool *high, bool *low = nullptr), \
                    (gpuport_extreme<Part, most>(a, b, 0, high, low)))

#define GPUPORT_SIGNED_EXTREMES(name, most, type, Word, Part)                                      \
    GPUPORT_EXTREMES(name, most, type, Word, Part)                                                 \
    GPUPORT_EXTREME(__vi##name##_##type##_relu, Word, (Word a, Word b),                            \
                    __vimax3_##type(gpuport_extreme<Part, most>(a, b), 0, 0))                      \
    GPUPORT_EXTREME(__vi##name##3_##type##_relu, Word, (Word a, Word b, Word c),                   \
                    __vimax3_##type(__vi##name##3_##type(a, b, c), 0, 0))                          \
    GPUPORT_EXTREME(__viadd##name##_##type##_relu, Word, (Word a, Word b, Word c),                 \
                    __vimax3_##type(__viadd##name##_##type(a, b, c), 0, 0))

#define GPUPORT_ALL_EXTREMES(name, most)                                                           \
    GPUPORT_SIGNED_EXTREMES(name, most, s32, int, int)                                             \
    GPUPORT_SIGNED_EXTREMES(name, most, s16x2, unsigned, short)                                    \
    GPUPORT_EXTREMES(name, most, u32, unsigned, unsigned)                                          \
    GPUPORT_EXTREMES(name, most, u16x2, unsigned, unsigned short)

GPUPORT_ALL_EXTREMES(max, true)
GPUPORT_ALL_EXTREMES(min, false)

#undef GPUPORT_ALL_EXTREMES
#undef GPUPORT_COMPARISON
#undef GPUPORT_DOT
#undef GPUPORT_DOTS
#undef GPUPORT_EXTREME
#undef GPUPORT_EXTREMES
#undef GPUPORT_SIGNED_EXTREMES
#undef GPUPORT_VECTOR_DOT
#undef GPUPORT_PARTS
#undef GPUPORT_SIGNS
#undef GPUPORT_SIMD

#endif
#endif
