/*
 * CUDA's arithmetic with directed rounding, for HIP. Each function rounds to nearest, finds on
 * which side the exact result lies, and steps there if it must. See gpuport-compat(7).
 */
#ifndef GPUPORT_ROUNDING_H
#define GPUPORT_ROUNDING_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include <hip/hip_runtime.h>

enum gpuport_rounding { gpuport_down = -1, gpuport_to_zero, gpuport_up };

/* `excess` has the sign of the exact result less `nearest`, or is NaN where there is none. */
template <class T> __device__ inline T gpuport_step(T nearest, double excess, gpuport_rounding mode)
{
    int side = (excess > 0) - (excess < 0);
    int wanted = mode != gpuport_to_zero ? mode : (nearest < 0) - (nearest > 0);
    if (side == 0 || side != wanted)
        return nearest;
    T limit = side * (T)__builtin_huge_val();
    return sizeof(T) == 4 ? (T)nextafterf(nearest, limit)
                          : (T)nextafter((double)nearest, (double)limit);
}

template <class T> __device__ inline T gpuport_add(T a, T b, gpuport_rounding mode)
{
#pragma clang fp contract(off)
    bool is_ordered = __builtin_fabs(a) >= __builtin_fabs(b);
    T large = is_ordered ? a : b, small = is_ordered ? b : a, sum = a + b;
    if (sum == 0 && mode == gpuport_down)
        return __builtin_signbit(a) || __builtin_signbit(b) ? (T)-0.0 : 0;
    return gpuport_step(sum, small - (sum - large), mode);
}

/* The operands are scaled to about 1, so that no residue underflows. */
template <class T> __device__ inline T gpuport_mul(T a, T b, gpuport_rounding mode)
{
    int i, j;
    double x = frexp((double)a, &i), y = frexp((double)b, &j);
    T product = a * b;
    return gpuport_step(product, fma(x, y, -ldexp((double)product, -i - j)), mode);
}

template <class T> __device__ inline T gpuport_div(T a, T b, gpuport_rounding mode)
{
    int i, j;
    double x = frexp((double)a, &i), y = frexp((double)b, &j);
    T quotient = a / b;
    return gpuport_step(quotient, fma(-ldexp((double)quotient, j - i), y, x) * y, mode);
}

template <class T> __device__ inline T gpuport_sqrt(T a, gpuport_rounding mode)
{
    int i;
    frexp((double)a, &i);
    T root = (T)sqrt((double)a);
    double scaled = ldexp((double)root, -(i / 2));
    return gpuport_step(root, fma(-scaled, scaled, ldexp((double)a, -(i / 2) * 2)), mode);
}

/* A double holds the product exactly, and to round twice in one direction is to round once. */
template <int = 0> __device__ inline float gpuport_fma(float a, float b, float c, gpuport_rounding mode)
{
    double sum = gpuport_add((double)a * b, (double)c, mode);
    return gpuport_step((float)sum, sum - (float)sum, mode);
}

#define GPUPORT_ROUNDED(type, name, parameters, expression)                                        \
    template <int = 0> __device__ inline type name parameters                                      \
    {                                                                                              \
        return expression;                                                                         \
    }

#define GPUPORT_ROUNDINGS(type, prefix, suffix, mode)                                              \
    GPUPORT_ROUNDED(type, prefix##add##suffix, (type a, type b), gpuport_add(a, b, mode))          \
    GPUPORT_ROUNDED(type, prefix##sub##suffix, (type a, type b), gpuport_add(a, -b, mode))         \
    GPUPORT_ROUNDED(type, prefix##mul##suffix, (type a, type b), gpuport_mul(a, b, mode))          \
    GPUPORT_ROUNDED(type, prefix##div##suffix, (type a, type b), gpuport_div(a, b, mode))          \
    GPUPORT_ROUNDED(type, prefix##rcp##suffix, (type a), gpuport_div((type)1, a, mode))            \
    GPUPORT_ROUNDED(type, prefix##sqrt##suffix, (type a), gpuport_sqrt(a, mode))

GPUPORT_ROUNDINGS(float, __f, _rd, gpuport_down)
GPUPORT_ROUNDINGS(float, __f, _ru, gpuport_up)
GPUPORT_ROUNDINGS(float, __f, _rz, gpuport_to_zero)
GPUPORT_ROUNDINGS(double, __d, _rd, gpuport_down)
GPUPORT_ROUNDINGS(double, __d, _ru, gpuport_up)
GPUPORT_ROUNDINGS(double, __d, _rz, gpuport_to_zero)

GPUPORT_ROUNDED(float, __fmaf_rd, (float a, float b, float c), gpuport_fma(a, b, c, gpuport_down))
GPUPORT_ROUNDED(float, __fmaf_ru, (float a, float b, float c), gpuport_fma(a, b, c, gpuport_up))
GPUPORT_ROUNDED(float, __fmaf_rz, (float a, float b, float c), gpuport_fma(a, b, c, gpuport_to_zero))

#undef GPUPORT_ROUNDED
#undef GPUPORT_ROUNDINGS

#endif
#endif
