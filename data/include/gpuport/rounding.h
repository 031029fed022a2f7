/*
 * CUDA's arithmetic with directed rounding, for HIP. Each function rounds to nearest, finds on
 * which side the exact result lies, and steps there if it must. See gpuport-compat(7).
 */
#ifndef GPUPORT_ROUNDING_H
#define GPUPORT_ROUNDING_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include <hip/hip_runtime.h>

#include <type_traits>

enum gpuport_rounding { gpuport_down = -1, gpuport_to_zero, gpuport_up };

/* `excess` has the sign of the exact result less `nearest`, or is NaN where there is none. */
template <class T> __device__ inline T gpuport_step(T nearest, double excess, gpuport_rounding mode)
{
    int side = (excess > 0) - (excess < 0);
    int wanted = mode != gpuport_to_zero ? mode : (nearest < 0) - (nearest > 0);
    if (side == 0 || side != wanted)
        return nearest;
    typename std::conditional<sizeof(T) == 4, unsigned, unsigned long long>::type bits;
    nearest = nearest != 0 ? nearest : side * (T)0;
    __builtin_memcpy(&bits, &nearest, sizeof bits);
    bits += (side < 0) == (bool)__builtin_signbit(nearest) ? 1 : -1;
    __builtin_memcpy(&nearest, &bits, sizeof bits);
    return nearest;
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
template <int = 0>
__device__ inline float gpuport_fma(float a, float b, float c, gpuport_rounding mode)
{
    double sum = gpuport_add((double)a * b, (double)c, mode);
    return gpuport_step((float)sum, sum - (float)sum, mode);
}

/* The sign of the exact sum. Each term is split into a rounded sum and its error (Shewchuk). */
__device__ inline double gpuport_sum_sign(double (&&terms)[4])
{
#pragma clang fp contract(off)
    for (int i = 1; i < 4; i++)
        for (int j = 0; j < i; j++) {
            double sum = terms[i] + terms[j], share = sum - terms[i];
            terms[j] = (terms[i] - (sum - share)) + (terms[j] - share);
            terms[i] = sum;
        }
    return terms[3] ? terms[3] : terms[2] ? terms[2] : terms[1] ? terms[1] : terms[0];
}

/* All is scaled so that the product is about 1. Of a far smaller term, only the sign counts. */
template <int = 0>
__device__ inline double gpuport_fma(double a, double b, double c, gpuport_rounding mode)
{
#pragma clang fp contract(off)
    int i, j, k;
    double x = frexp(a, &i), y = frexp(b, &j), z = frexp(c, &k), nearest = fma(a, b, c);
    if (!__builtin_isfinite(x + y + z) || x * y == 0)
        return x * y == 0 ? gpuport_add(x * y, c, mode) : nearest;
    if (!__builtin_isfinite(nearest) || (z != 0 && k - i - j > 120))
        return gpuport_step(nearest, __builtin_isfinite(nearest) ? x * y : -nearest, mode);
    double product = x * y,
           excess = gpuport_sum_sign({product, fma(x, y, -product),
                                      ldexp(z, k - i - j < -120 ? -120 : k - i - j),
                                      -ldexp(nearest, -i - j)});
    return nearest == 0 && excess == 0 && mode == gpuport_down
               ? -0.0
               : gpuport_step(nearest, excess, mode);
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

GPUPORT_ROUNDED(float, __fmaf_ieee_rn, (float a, float b, float c), __builtin_fmaf(a, b, c))

#define GPUPORT_FUSED(type, name)                                                                  \
    GPUPORT_ROUNDED(type, name##_rd, (type a, type b, type c), gpuport_fma(a, b, c, gpuport_down)) \
    GPUPORT_ROUNDED(type, name##_ru, (type a, type b, type c), gpuport_fma(a, b, c, gpuport_up))   \
    GPUPORT_ROUNDED(type, name##_rz, (type a, type b, type c),                                     \
                    gpuport_fma(a, b, c, gpuport_to_zero))

GPUPORT_FUSED(float, __fmaf)
GPUPORT_FUSED(float, __fmaf_ieee)
GPUPORT_FUSED(double, __fma)

#undef GPUPORT_FUSED
#undef GPUPORT_ROUNDED
#undef GPUPORT_ROUNDINGS

#endif
#endif
