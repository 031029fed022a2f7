/*
 * Device functions that HIP has with another result or type: gpuport_NAME is what __NAME is in
 * CUDA. See gpuport-compat(7).
 */
#ifndef GPUPORT_INTRINSICS_H
#define GPUPORT_INTRINSICS_H

#if defined(__HIP__) || defined(__CUDACC__)

#include <hip/hip_runtime.h>

#include <type_traits>

#if defined(__CUDACC__) && !defined(__HIP__)
#define GPUPORT_INTRINSIC(Result, name, parameters, expression)                                    \
    template <class... T> __device__ inline auto gpuport_##name(T... arguments)                    \
    {                                                                                              \
        return __##name(arguments...);                                                             \
    }
#else
#define GPUPORT_INTRINSIC(Result, name, parameters, expression)                                    \
    template <int = 0> __device__ inline Result gpuport_##name parameters                          \
    {                                                                                              \
        _Pragma("clang fp contract(off)") return expression;                                       \
    }
#endif

/* ---- Integers */

GPUPORT_INTRINSIC(int, popc, (unsigned a), __builtin_popcount(a))
GPUPORT_INTRINSIC(int, popcll, (unsigned long long a), __builtin_popcountll(a))
GPUPORT_INTRINSIC(int, ffs, (int a), __builtin_ffs(a))
GPUPORT_INTRINSIC(int, ffsll, (long long a), __builtin_ffsll(a))
GPUPORT_INTRINSIC(unsigned, umul24, (unsigned a, unsigned b), (a & 0xffffff) * (b & 0xffffff))
GPUPORT_INTRINSIC(int, rhadd, (int a, int b), (a | b) - ((a ^ b) >> 1))
GPUPORT_INTRINSIC(unsigned, uhadd, (unsigned a, unsigned b), (a & b) + ((a ^ b) >> 1))
GPUPORT_INTRINSIC(unsigned, urhadd, (unsigned a, unsigned b), (a | b) - ((a ^ b) >> 1))
GPUPORT_INTRINSIC(unsigned, usad, (unsigned a, unsigned b, unsigned c), (a < b ? b - a : a - b) + c)
GPUPORT_INTRINSIC(unsigned, sad, (int a, int b, unsigned c),
                  (a < b ? (unsigned)b - a : (unsigned)a - b) + c)
GPUPORT_INTRINSIC(unsigned, funnelshift_lc, (unsigned low, unsigned high, unsigned n),
                  ((unsigned long long)high << 32 | low) << (n < 32 ? n : 32) >> 32)
GPUPORT_INTRINSIC(unsigned short, nv_bswap16, (unsigned short a), __builtin_bswap16(a))
GPUPORT_INTRINSIC(unsigned, nv_bswap32, (unsigned a), __builtin_bswap32(a))
GPUPORT_INTRINSIC(unsigned long long, nv_bswap64, (unsigned long long a), __builtin_bswap64(a))

/* The place of the n-th set bit from `base` on, counted downwards if n is negative. */
__device__ inline unsigned gpuport_fns(unsigned mask, unsigned base, int n)
{
    if (n == 0)
        return base < 32 && mask >> base & 1 ? base : -1;
    for (int step = n < 0 ? -1 : 1; base < 32; base += step)
        if (mask >> base & 1 && (n -= step) == 0)
            return base;
    return -1;
}

/* ---- Floats. A sum or product that names its rounding is never part of a multiply-add. */

#define GPUPORT_UNFUSED(T, letter)                                                                 \
    GPUPORT_INTRINSIC(T, letter##add_rn, (T a, T b), a + b)                                        \
    GPUPORT_INTRINSIC(T, letter##sub_rn, (T a, T b), a - b)                                        \
    GPUPORT_INTRINSIC(T, letter##mul_rn, (T a, T b), (a * b))

GPUPORT_UNFUSED(float, f)
GPUPORT_UNFUSED(double, d)
GPUPORT_INTRINSIC(float, fsqrt_rn, (float a), sqrtf(a))
GPUPORT_INTRINSIC(float, frsqrt_rn, (float a), (float)(1 / sqrt((double)a)))
GPUPORT_INTRINSIC(float, saturatef, (float a), a > 1 ? 1 : a > 0 ? a : 0)
GPUPORT_INTRINSIC(float, tanhf, (float a), tanhf(a))

/* ---- Addresses. One in shared or local memory is an offset of 32 bits, as on NVIDIA's GPUs. */

#define GPUPORT_SPACE(name, number)                                                                \
    GPUPORT_INTRINSIC(size_t, cvta_generic_to_##name, (const void *a),                             \
                      (size_t)(const __attribute__((address_space(number))) void *)a)              \
    GPUPORT_INTRINSIC(void *, cvta_##name##_to_generic, (size_t a),                                \
                      (void *)(__attribute__((address_space(number))) void *)a)

#if defined(__HIP_DEVICE_COMPILE__)
#define GPUPORT_IS_IN(space, a) __builtin_amdgcn_is_##space(a)
#else
#define GPUPORT_IS_IN(space, a) !a
#endif

GPUPORT_SPACE(global, 1)
GPUPORT_SPACE(shared, 3)
GPUPORT_SPACE(constant, 4)
GPUPORT_SPACE(local, 5)
GPUPORT_INTRINSIC(unsigned, isShared, (const void *a), GPUPORT_IS_IN(shared, a))
GPUPORT_INTRINSIC(unsigned, isLocal, (const void *a), GPUPORT_IS_IN(private, a))
GPUPORT_INTRINSIC(unsigned, isGlobal, (const void *a), !gpuport_isShared(a) && !gpuport_isLocal(a))

#undef GPUPORT_INTRINSIC
#undef GPUPORT_IS_IN
#undef GPUPORT_SPACE
#undef GPUPORT_UNFUSED

#endif
#endif
