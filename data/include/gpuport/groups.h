/*
 * CUDA's cooperative groups on warps of 32 lanes. HIP's own follow the wave, and differ from
 * release to release. See gpuport-compat(7).
 */
#ifndef GPUPORT_GROUPS_H
#define GPUPORT_GROUPS_H

#if defined(__CUDACC__)

#include <cooperative_groups.h>

namespace gpuport_groups = cooperative_groups;

#elif !defined(__HIP__)

namespace gpuport_groups
{
}

#else

#include "phases.h"
#include "warp.h"

#pragma clang system_header

namespace gpuport_groups
{

/* ---- Groups that are synchronised, and exchange no values */

class thread_group
{
  public:
    enum kind { of_lanes, of_warps, of_block, of_grid };

    __device__ thread_group(kind what, unsigned long long size, unsigned long long rank)
        : kind_(what), size_(size), rank_(rank)
    {
    }

    /* clang-format off */
    __device__ unsigned long long size() const { return size_; }
    __device__ unsigned long long num_threads() const { return size_; }
    __device__ unsigned long long thread_rank() const { return rank_; }
    /* clang-format on */

    __device__ inline void sync() const;

  protected:
    kind kind_;
    unsigned long long size_, rank_;
};

/* clang-format off */
struct thread_block : thread_group {
    struct arrival_token {};

    __device__ thread_block() : thread_group(of_block, size(), thread_rank()) {}

    __device__ static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    __device__ static unsigned num_threads() { return size(); }
    __device__ static dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    __device__ static dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    __device__ static dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    __device__ static dim3 group_dim() { return dim_threads(); }
    __device__ static void sync() { __syncthreads(); }
    __device__ static arrival_token barrier_arrive() { return {}; }
    __device__ static void barrier_wait(arrival_token &&) { sync(); }

    __device__ static unsigned thread_rank()
    {
        return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
};

struct grid_group : thread_group {
    struct arrival_token {};
    typedef unsigned long long count;

    __device__ grid_group() : thread_group(of_grid, size(), thread_rank()) {}

    __device__ static count size() { return num_blocks() * thread_block::size(); }
    __device__ static count num_threads() { return size(); }
    __device__ static count num_blocks() { return (count)gridDim.x * gridDim.y * gridDim.z; }
    __device__ static dim3 block_index() { return thread_block::group_index(); }
    __device__ static dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    __device__ static dim3 group_dim() { return dim_blocks(); }
    __device__ static bool is_valid() { return __ockl_grid_is_valid(); }
    __device__ static void sync() { __ockl_grid_sync(); }
    __device__ static arrival_token barrier_arrive() { return {}; }
    __device__ static void barrier_wait(arrival_token &&) { sync(); }

    __device__ static count block_rank()
    {
        return blockIdx.x + gridDim.x * (blockIdx.y + (count)gridDim.y * blockIdx.z);
    }

    __device__ static count thread_rank()
    {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }

    __device__ static dim3 dim_threads()
    {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }

    __device__ static dim3 thread_index()
    {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
};

/* Its kind is not one that thread_group::sync() knows, so that other programs need not link it. */
struct multi_grid_group {
    __device__ static unsigned long long size() { return __ockl_multi_grid_size(); }
    __device__ static unsigned long long num_threads() { return size(); }
    __device__ static unsigned long long thread_rank() { return __ockl_multi_grid_thread_rank(); }
    __device__ static unsigned num_grids() { return __ockl_multi_grid_num_grids(); }
    __device__ static unsigned grid_rank() { return __ockl_multi_grid_grid_rank(); }
    __device__ static bool is_valid() { return __ockl_multi_grid_is_valid(); }
    __device__ static void sync() { __ockl_multi_grid_sync(); }
};

template <unsigned MostThreads = 1024, unsigned = 0> struct block_tile_memory {};

__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline grid_group this_grid() { return {}; }
__device__ inline multi_grid_group this_multi_grid() { return {}; }
template <class Memory> __device__ thread_block this_thread_block(Memory &) { return {}; }

template <class Group> __device__ void sync(const Group &group) { group.sync(); }
/* clang-format on */

template <class Group> __device__ auto thread_rank(const Group &group) -> decltype(group.size())
{
    return group.thread_rank();
}

template <class Group> __device__ auto group_size(const Group &group) -> decltype(group.size())
{
    return group.size();
}

/* ---- Any lanes of a warp */

class coalesced_group : public thread_group
{
    unsigned mask_, meta_rank_, meta_size_;

    /* One bit for each rank, from one for each lane. */
    __device__ unsigned by_rank(unsigned lanes) const
    {
        unsigned ranks = 0;
        for (unsigned rest = mask_, bit = 1; rest; rest &= rest - 1, bit *= 2)
            ranks |= lanes & rest & -rest ? bit : 0;
        return ranks;
    }

  public:
    __device__ explicit coalesced_group(unsigned mask, unsigned meta_rank = 0,
                                        unsigned meta_size = 1)
        : thread_group(of_lanes, __builtin_popcount(mask),
                       __builtin_popcount(mask & ((1u << gpuport_lane()) - 1))),
          mask_(mask), meta_rank_(meta_rank), meta_size_(meta_size)
    {
    }

    /* The lanes of that rank and of all higher ones. */
    __device__ unsigned lanes_from(unsigned rank) const
    {
        unsigned lane = 0;
        for (unsigned step = 16; step; step /= 2)
            lane += __builtin_popcount(mask_ & ((1u << (lane + step)) - 1)) <= rank ? step : 0;
        return rank < size() ? mask_ & ~0u << lane : 0;
    }

    /* clang-format off */
    __device__ unsigned lanes() const { return mask_; }
    __device__ unsigned size() const { return size_; }
    __device__ unsigned num_threads() const { return size_; }
    __device__ unsigned thread_rank() const { return rank_; }
    __device__ unsigned meta_group_rank() const { return meta_rank_; }
    __device__ unsigned meta_group_size() const { return meta_size_; }
    __device__ void sync() const { gpuport_syncwarp(); }
    __device__ int any(int holds) const { return gpuport_any_sync(mask_, holds); }
    __device__ int all(int holds) const { return gpuport_all_sync(mask_, holds); }
    /* clang-format on */

    template <class T> __device__ T shfl(T value, unsigned rank) const
    {
        unsigned from = lanes_from(rank);
        return gpuport_read_lane(value, from ? __builtin_ctz(from) : gpuport_lane());
    }

    template <class T> __device__ T shfl_down(T value, unsigned delta) const
    {
        return shfl(value, thread_rank() + delta);
    }

    template <class T> __device__ T shfl_up(T value, unsigned delta) const
    {
        return shfl(value, thread_rank() - delta);
    }

    __device__ unsigned ballot(int holds) const
    {
        return by_rank(gpuport_ballot_sync(mask_, holds));
    }

    template <class T> __device__ unsigned match_any(T value) const
    {
        return by_rank(gpuport_match_any_sync(mask_, value));
    }

    template <class T> __device__ unsigned match_all(T value, int &is_same) const
    {
        return by_rank(gpuport_match_all_sync(mask_, value, &is_same));
    }
};

__device__ inline coalesced_group coalesced_threads()
{
    return coalesced_group(gpuport_activemask());
}

/* ---- Tiles */

/* What tiles of several warps meet in. The barrier of tile t of size s is at 1024 / s + t. */
struct meeting_place {
    gpuport_phases<__HIP_MEMORY_SCOPE_WORKGROUP> barriers[32];
    uint64_t values[32][4];

    template <int = 0> __device__ static meeting_place &get()
    {
        __shared__ meeting_place place;
        return place;
    }

    __device__ static void prepare()
    {
        unsigned index = thread_block::thread_rank(), warps = (thread_block::size() + 31) / 32;
        __syncthreads();
        for (; index < 32; index += thread_block::size()) {
            unsigned tiles = 1u << (31 - __builtin_clz(index | 1)), each = 32 / tiles;
            unsigned left = warps - (index - tiles) * each;
            get().barriers[index].start(left < each ? left : each);
        }
        __syncthreads();
    }

    __device__ static void meet(unsigned size)
    {
        auto &barrier = get().barriers[(1024 + thread_block::thread_rank()) / size];
        __threadfence_block();
        gpuport_syncwarp();
        bool parity = gpuport_lane() == 0 && barrier.arrive(1, 0);
        barrier.wait(gpuport_read_lane(parity, 0));
        gpuport_syncwarp();
    }
};

__device__ inline void thread_group::sync() const
{
    if (kind_ == of_lanes)
        gpuport_syncwarp();
    else if (kind_ == of_block)
        thread_block::sync();
    else if (kind_ == of_warps)
        meeting_place::meet(size_);
    else
        grid_group::sync();
}

template <unsigned Size> class tile_base : public thread_group
{
    static_assert(Size && Size <= 1024 && !(Size & (Size - 1)), "a tile's size is a power of 2");
    unsigned meta_rank_, meta_size_;

  public:
    __device__ tile_base(unsigned meta_rank, unsigned meta_size)
        : thread_group(Size > 32 ? of_warps : of_lanes, Size, thread_rank()), meta_rank_(meta_rank),
          meta_size_(meta_size)
    {
    }

    /* clang-format off */
    __host__ __device__ static constexpr unsigned size() { return Size; }
    __host__ __device__ static constexpr unsigned num_threads() { return Size; }
    __device__ static unsigned thread_rank() { return thread_block::thread_rank() % Size; }
    __device__ unsigned meta_group_rank() const { return meta_rank_; }
    __device__ unsigned meta_group_size() const { return meta_size_; }
    /* clang-format on */
};

template <unsigned Size, bool HasSeveralWarps = (Size > 32)> struct tile_of : tile_base<Size> {
    using tile_base<Size>::tile_base;

    /* clang-format off */
    __device__ static unsigned first_lane() { return gpuport_lane() & -Size; }
    __device__ static unsigned lanes() { return ~0u >> (32 - Size) << first_lane(); }
    __device__ static void sync() { gpuport_syncwarp(); }
    __device__ int any(int holds) const { return gpuport_any_sync(lanes(), holds); }
    __device__ int all(int holds) const { return gpuport_all_sync(lanes(), holds); }
    /* clang-format on */

#define GPUPORT_SHUFFLE(name)                                                                      \
    template <class T> __device__ T name(T value, unsigned by) const                               \
    {                                                                                              \
        return gpuport_##name##_sync(lanes(), value, by, Size);                                    \
    }

    GPUPORT_SHUFFLE(shfl)
    GPUPORT_SHUFFLE(shfl_down)
    GPUPORT_SHUFFLE(shfl_up)
    GPUPORT_SHUFFLE(shfl_xor)

#undef GPUPORT_SHUFFLE

    __device__ unsigned ballot(int holds) const
    {
        return gpuport_ballot_sync(lanes(), holds) >> first_lane();
    }

    template <class T> __device__ unsigned match_any(T value) const
    {
        return gpuport_match_any_sync(lanes(), value) >> first_lane();
    }

    template <class T> __device__ unsigned match_all(T value, int &is_same) const
    {
        return gpuport_match_all_sync(lanes(), value, &is_same) >> first_lane();
    }
};

template <unsigned Size> struct tile_of<Size, true> : tile_base<Size> {
    using tile_base<Size>::tile_base;

    __device__ static void sync()
    {
        meeting_place::meet(Size);
    }

    /* Each warp gives the value in its first lane. Those from `first` to before `end` are joined.
     */
    template <class T, class Join>
    __device__ static T join_warps(T value, unsigned first, unsigned end, Join join)
    {
        static_assert(sizeof(T) <= 32, "warps exchange at most 32 bytes, as in CUDA");
        unsigned warp = thread_block::thread_rank() / 32, base = warp & -(Size / 32);
        auto &values = meeting_place::get().values;
        if (gpuport_lane() == 0)
            __builtin_memcpy(values[warp], &value, sizeof value);
        sync();
        for (unsigned i = first; i < end && (base + i) * 32 < thread_block::size(); i++) {
            T next = value;
            __builtin_memcpy((void *)&next, values[base + i], sizeof next);
            value = i == first ? next : join(value, next);
        }
        sync();
        return value;
    }

    template <class T> __device__ T shfl(T value, unsigned rank) const
    {
        return join_warps(gpuport_read_lane(value, rank % 32), rank / 32, rank / 32 + 1,
                          [](T a, T) { return a; });
    }

    __device__ int any(int holds) const
    {
        return join_warps(gpuport_any_sync(~0u, holds), 0, Size / 32,
                          [](int a, int b) { return a | b; });
    }

    __device__ int all(int holds) const
    {
        return !any(!holds);
    }
};

template <unsigned Size, class Parent = void> struct thread_block_tile;

template <unsigned Size> struct thread_block_tile<Size, void> : tile_of<Size> {
    using tile_of<Size>::tile_of;
};

template <unsigned Size, class Parent> struct thread_block_tile : thread_block_tile<Size, void> {
    using thread_block_tile<Size, void>::thread_block_tile;
};

template <unsigned Size, class Parent>
__device__ thread_block_tile<Size, Parent> tiled_partition(const Parent &parent)
{
    if constexpr (Size > 32 && __is_same(Parent, thread_block))
        meeting_place::prepare();
    return {(unsigned)parent.thread_rank() / Size, ((unsigned)parent.size() + Size - 1) / Size};
}

__device__ inline thread_block_tile<1> this_thread()
{
    return {0, 1};
}

/* ---- Partitions that are known only at run time, within a warp */

__device__ inline thread_group tiled_partition(const thread_group &parent, unsigned size)
{
    unsigned long long rank = parent.thread_rank() % size;
    unsigned long long left = parent.size() - (parent.thread_rank() - rank);
    return {thread_group::of_lanes, left < size ? left : size, rank};
}

__device__ inline coalesced_group tiled_partition(const coalesced_group &parent, unsigned size)
{
    unsigned tile = parent.thread_rank() / size;
    if (parent.size() <= size)
        return parent;
    return coalesced_group(parent.lanes_from(tile * size) & ~parent.lanes_from(tile * size + size),
                           tile, (parent.size() + size - 1) / size);
}

template <class Group, class Label>
__device__ coalesced_group labeled_partition(const Group &group, Label label)
{
    unsigned same = gpuport_match_any_sync(group.lanes(), label), first = __builtin_ctz(same);
    unsigned firsts = gpuport_ballot_sync(group.lanes(), gpuport_lane() == first);
    return coalesced_group(same, __builtin_popcount(firsts & ((1u << first) - 1)),
                           __builtin_popcount(firsts));
}

template <class Group> __device__ coalesced_group binary_partition(const Group &group, bool holds)
{
    unsigned yes = gpuport_ballot_sync(group.lanes(), holds);
    unsigned no = gpuport_ballot_sync(group.lanes(), !holds);
    return coalesced_group(holds ? yes : no, holds && no, 1 + (yes && no));
}

/* ---- Work that is shared, or that one thread does for all */

/* What the thread of that rank copies, of `threads`. */
__host__ __device__ inline void copy_share(void *to, const void *from, size_t bytes, size_t rank,
                                           size_t threads)
{
    typedef uint32_t __attribute__((may_alias)) Word;
    if (((size_t)to | (size_t)from | bytes) % 4 == 0)
        for (size_t i = rank; i < bytes / 4; i += threads)
            ((Word *)to)[i] = ((const Word *)from)[i];
    else
        for (size_t i = rank; i < bytes; i += threads)
            ((char *)to)[i] = ((const char *)from)[i];
}

template <class Group, class Function, class... Arguments>
__device__ void invoke_one(const Group &group, Function &&function, Arguments &&...arguments)
{
    if (group.thread_rank() == 0)
        function(static_cast<Arguments &&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__device__ auto invoke_one_broadcast(const Group &group, Function &&function,
                                     Arguments &&...arguments)
    -> decltype(function(static_cast<Arguments &&>(arguments)...))
{
    decltype(function(static_cast<Arguments &&>(arguments)...)) result = {};
    if (group.thread_rank() == 0)
        result = function(static_cast<Arguments &&>(arguments)...);
    return group.shfl(result, 0);
}

/* CUDA 11 had tiles of several warps here. */
namespace experimental
{
using gpuport_groups::block_tile_memory;
using gpuport_groups::this_thread_block;
using gpuport_groups::tiled_partition;
} // namespace experimental

} // namespace gpuport_groups

#endif
#endif
