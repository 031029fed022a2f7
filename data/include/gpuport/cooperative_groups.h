/* The reductions, scans and copies of CUDA's cooperative groups, for HIP. See gpuport-compat(7). */
#ifndef GPUPORT_COOPERATIVE_GROUPS_H
#define GPUPORT_COOPERATIVE_GROUPS_H

#if defined(__CUDACC__)

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#elif defined(__HIP__)

#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>

#endif

#if defined(__HIP__) || defined(__CUDACC__)

template <class Group> __device__ const Group &gpuport_members(const Group &group)
{
    return group;
}

/* In HIP 5.7 a tile that knows its parent inherits size, thread_rank and sync twice. */
#if !defined(__CUDACC__) && HIP_VERSION >= 50700000 && HIP_VERSION < 60100000
template <unsigned Size, class Parent>
__device__ const cooperative_groups::thread_block_tile_base<Size> &
gpuport_members(const cooperative_groups::thread_block_tile<Size, Parent> &tile)
{
    return tile;
}
#endif

/* For a tile of a block, since tiles before HIP 5.7 do not know their parent. */
template <class Tile> __device__ unsigned gpuport_meta_group_rank(const Tile &tile)
{
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) /
           gpuport_members(tile).size();
}

template <class Tile> __device__ unsigned gpuport_meta_group_size(const Tile &tile)
{
    return (blockDim.x * blockDim.y * blockDim.z + gpuport_members(tile).size() - 1) /
           gpuport_members(tile).size();
}

#endif

#if defined(__HIP__) && !defined(__CUDACC__)

namespace cooperative_groups
{
/* A namespace of their own lets whatever a newer HIP declares come first. */
namespace gpuport
{

#define GPUPORT_OPERATOR(name, expression)                                                         \
    template <class T> struct name {                                                               \
        __device__ T operator()(T a, T b) const                                                    \
        {                                                                                          \
            return expression;                                                                     \
        }                                                                                          \
    };

GPUPORT_OPERATOR(plus, a + b)
GPUPORT_OPERATOR(less, b < a ? b : a)
GPUPORT_OPERATOR(greater, a < b ? b : a)
GPUPORT_OPERATOR(bit_and, a &b)
GPUPORT_OPERATOR(bit_or, a | b)
GPUPORT_OPERATOR(bit_xor, a ^ b)

#undef GPUPORT_OPERATOR

/* HIP's groups shuffle numbers only. */
template <class Group, class T> __device__ T read_rank(const Group &group, T value, unsigned rank)
{
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    for (unsigned i = 0; i < sizeof words / 4; i++)
        words[i] = group.shfl(words[i], rank);
    __builtin_memcpy((void *)&value, words, sizeof(T));
    return value;
}

template <class Group, class T, class Join = plus<T>>
__device__ T inclusive_scan(const Group &group, T value, Join join = Join())
{
    unsigned rank = gpuport_members(group).thread_rank();
    for (unsigned step = 1; step < gpuport_members(group).size(); step *= 2) {
        T before = read_rank(group, value, rank < step ? rank : rank - step);
        if (rank >= step)
            value = join(before, value);
    }
    return value;
}

template <class Group, class T, class Join = plus<T>>
__device__ T exclusive_scan(const Group &group, T value, Join join = Join())
{
    unsigned rank = gpuport_members(group).thread_rank();
    T before = read_rank(group, gpuport::inclusive_scan(group, value, join), rank ? rank - 1 : 0);
    return rank ? before : T();
}

template <class Group, class T, class Join>
__device__ T reduce(const Group &group, T value, Join join)
{
    return read_rank(group, gpuport::inclusive_scan(group, value, join),
                     gpuport_members(group).size() - 1);
}

/* The threads share the copy and do it at once, so waiting for it is a barrier. */
template <class Group, class T>
__device__ void memcpy_async(const Group &group, T *to, const T *from, size_t bytes)
{
    for (size_t i = gpuport_members(group).thread_rank(); i < bytes;
         i += gpuport_members(group).size())
        ((char *)to)[i] = ((const char *)from)[i];
}

template <class Group, class T>
__device__ void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count)
{
    for (size_t i = gpuport_members(group).thread_rank(); i < count && i < room;
         i += gpuport_members(group).size())
        to[i] = from[i];
}

template <class Group> __device__ void wait(const Group &group)
{
    gpuport_members(group).sync();
}

template <unsigned Stage, class Group> __device__ void wait_prior(const Group &group)
{
    gpuport_members(group).sync();
}

} // namespace gpuport

using namespace gpuport;

} // namespace cooperative_groups

#endif
#endif
