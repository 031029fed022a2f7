/*
 * Before ROCm 6.0, the x and y of a half2 are integers that hold its bits. Those of
 * gpuport_halves(pair) are halves. Any other type passes through. See gpuport-compat(7).
 */
#ifndef GPUPORT_HALVES_H
#define GPUPORT_HALVES_H

#include <hip/hip_runtime.h>

#include <hip/hip_fp16.h>

struct __attribute__((may_alias)) gpuport_half_pair {
    __half x, y;
};

template <class T> __host__ __device__ constexpr T &&gpuport_halves(T &&other)
{
    return static_cast<T &&>(other);
}

#define GPUPORT_HALVES(qualifier, reference)                                                       \
    __host__ __device__ inline qualifier gpuport_half_pair &gpuport_halves(                        \
        qualifier __half2 reference pair)                                                          \
    {                                                                                              \
        return reinterpret_cast<qualifier gpuport_half_pair &>(pair);                              \
    }

GPUPORT_HALVES(, &)
GPUPORT_HALVES(, &&)
GPUPORT_HALVES(const, &)
GPUPORT_HALVES(const, &&)
GPUPORT_HALVES(volatile, &)

#undef GPUPORT_HALVES

#endif
