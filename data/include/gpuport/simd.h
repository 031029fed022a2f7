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

GPUPORT_DOT(__dp4a, 8, 0)
GPUPORT_DOT(__dp2a_lo, 16, 0)
GPUPORT_DOT(__dp2a_hi, 16, 2)

#undef GPUPORT_COMPARISON
#undef GPUPORT_DOT
#undef GPUPORT_PARTS
#undef GPUPORT_SIGNS
#undef GPUPORT_SIMD

#endif
#endif
