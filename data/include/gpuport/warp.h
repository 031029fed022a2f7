/*
 * CUDA's warp functions for HIP. A warp is an aligned group of 32 lanes, which is a whole wave or
 * half of one, and a mask has 32 bits on every GPU. See gpuport-compat(7).
 */
#ifndef GPUPORT_WARP_H
#define GPUPORT_WARP_H

#define gpuport_warp_size 32

#if defined(__CUDACC__)

#define gpuport_activemask __activemask
#define gpuport_all_sync __all_sync
#define gpuport_any_sync __any_sync
#define gpuport_ballot_sync __ballot_sync
#define gpuport_match_all_sync __match_all_sync
#define gpuport_match_any_sync __match_any_sync
#define gpuport_reduce_add_sync __reduce_add_sync
#define gpuport_reduce_and_sync __reduce_and_sync
#define gpuport_reduce_max_sync __reduce_max_sync
#define gpuport_reduce_min_sync __reduce_min_sync
#define gpuport_reduce_or_sync __reduce_or_sync
#define gpuport_reduce_xor_sync __reduce_xor_sync
#define gpuport_shfl_down_sync __shfl_down_sync
#define gpuport_shfl_sync __shfl_sync
#define gpuport_shfl_up_sync __shfl_up_sync
#define gpuport_shfl_xor_sync __shfl_xor_sync
#define gpuport_syncwarp __syncwarp
#define gpuport_uni_sync __uni_sync

#elif defined(__HIP__)

#include <hip/hip_runtime.h>

__device__ inline int gpuport_lane()
{
    return __lane_id() & 31;
}

/* The lanes of a wave run in lockstep, so it is enough that no access moves across this. */
__device__ inline void gpuport_syncwarp(unsigned = 0xffffffffu)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

/* ---- Votes */

__device__ inline unsigned gpuport_ballot_sync(unsigned mask, int predicate)
{
    return (unsigned)(__ballot(predicate) >> (__lane_id() & 32)) & mask;
}

__device__ inline unsigned gpuport_activemask()
{
    return gpuport_ballot_sync(0xffffffffu, 1);
}

__device__ inline int gpuport_any_sync(unsigned mask, int predicate)
{
    return gpuport_ballot_sync(mask, predicate) != 0;
}

__device__ inline int gpuport_all_sync(unsigned mask, int predicate)
{
    return gpuport_ballot_sync(mask, !predicate) == 0;
}

__device__ inline int gpuport_uni_sync(unsigned mask, int predicate)
{
    return gpuport_all_sync(mask, predicate) | !gpuport_any_sync(mask, predicate);
}

/* ---- Shuffles, of any type that can be copied. Lockstep makes the mask needless. */

template <class T> __device__ inline T gpuport_read_lane(T value, int lane)
{
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    for (unsigned i = 0; i < sizeof words / 4; i++)
        words[i] = __shfl(words[i], lane, 32);
    __builtin_memcpy((void *)&value, words, sizeof(T));
    return value;
}

/* clang 15 cannot mangle the built-in trait, so it must not stand in a function's type. */
template <class T> struct gpuport_is_integral {
    static constexpr bool value = __is_integral(T);
};

/* CUDA has no shuffles for integers narrower than int, so those are promoted. */
template <class T, bool = gpuport_is_integral<T>::value> struct gpuport_promoted {
    typedef T type;
};

template <class T> struct gpuport_promoted<T, true> {
    typedef decltype(+T()) type;
};

template <class T>
__device__ inline typename gpuport_promoted<T>::type
gpuport_shfl_sync(unsigned, T value, int source, int width = 32)
{
    return gpuport_read_lane(value, (gpuport_lane() & -width) | (source & (width - 1)));
}

template <class T>
__device__ inline typename gpuport_promoted<T>::type
gpuport_shfl_up_sync(unsigned, T value, unsigned delta, int width = 32)
{
    int lane = gpuport_lane(), source = lane - (int)(delta & 31);
    return gpuport_read_lane(value, source < (lane & -width) ? lane : source);
}

template <class T>
__device__ inline typename gpuport_promoted<T>::type
gpuport_shfl_down_sync(unsigned, T value, unsigned delta, int width = 32)
{
    int lane = gpuport_lane(), source = lane + (int)(delta & 31);
    return gpuport_read_lane(value, source > (lane | (width - 1)) ? lane : source);
}

template <class T>
__device__ inline typename gpuport_promoted<T>::type
gpuport_shfl_xor_sync(unsigned, T value, int flip, int width = 32)
{
    int lane = gpuport_lane(), source = lane ^ (flip & 31);
    return gpuport_read_lane(value, source > (lane | (width - 1)) ? lane : source);
}

/* ---- Matches and reductions */

template <class T> __device__ inline unsigned gpuport_match_any_sync(unsigned mask, T value)
{
    unsigned long long bits = 0;
    unsigned same = 0;
    static_assert(sizeof(T) <= sizeof bits, "a match takes a value of at most 64 bits");
    __builtin_memcpy(&bits, &value, sizeof(T));
    for (unsigned rest = mask & gpuport_activemask(); rest; rest &= rest - 1)
        if (gpuport_read_lane(bits, __builtin_ctz(rest)) == bits)
            same |= rest & -rest;
    return same;
}

template <class T>
__device__ inline unsigned gpuport_match_all_sync(unsigned mask, T value, int *predicate)
{
    *predicate = gpuport_match_any_sync(mask, value) == (mask & gpuport_activemask());
    return *predicate ? mask : 0;
}

template <class T, class Join> __device__ inline T gpuport_reduce(unsigned mask, T value, Join join)
{
    mask &= gpuport_activemask();
    if (mask == 0xffffffffu) {
        for (int flip = 16; flip; flip /= 2)
            value = join(value, gpuport_read_lane(value, gpuport_lane() ^ flip));
        return value;
    }
    T result = gpuport_read_lane(value, __builtin_ctz(mask));
    for (mask &= mask - 1; mask; mask &= mask - 1)
        result = join(result, gpuport_read_lane(value, __builtin_ctz(mask)));
    return result;
}

#define GPUPORT_REDUCTION(name, type, expression)                                                  \
    __device__ inline type gpuport_reduce_##name##_sync(unsigned mask, type value)                 \
    {                                                                                              \
        return gpuport_reduce(mask, value, [](type a, type b) -> type { return expression; });     \
    }

GPUPORT_REDUCTION(add, int, (unsigned)a + (unsigned)b)
GPUPORT_REDUCTION(add, unsigned, a + b)
GPUPORT_REDUCTION(min, int, a < b ? a : b)
GPUPORT_REDUCTION(min, unsigned, a < b ? a : b)
GPUPORT_REDUCTION(max, int, a > b ? a : b)
GPUPORT_REDUCTION(max, unsigned, a > b ? a : b)
GPUPORT_REDUCTION(and, unsigned, a &b)
GPUPORT_REDUCTION(or, unsigned, a | b)
GPUPORT_REDUCTION(xor, unsigned, a ^ b)

#undef GPUPORT_REDUCTION

#endif
#endif
