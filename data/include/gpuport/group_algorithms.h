/* The reductions, scans and copies of CUDA's cooperative groups. See gpuport-compat(7). */
#ifndef GPUPORT_GROUP_ALGORITHMS_H
#define GPUPORT_GROUP_ALGORITHMS_H

#include "groups.h"

#if defined(__CUDACC__)

#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#elif defined(__HIP__)

#include <atomic>
#include <type_traits>

#pragma clang system_header

namespace gpuport_groups
{

/* `fetch` names the member of an atomic that does the same. */
#define GPUPORT_OPERATOR(name, expression, fetch)                                                  \
    template <class T> struct name {                                                               \
        __device__ T operator()(T a, T b) const                                                    \
        {                                                                                          \
            return expression;                                                                     \
        }                                                                                          \
        template <class Atomic> __device__ static T update(Atomic &atomic, T value)                \
        {                                                                                          \
            return atomic.fetch(value, ::std::memory_order_relaxed);                               \
        }                                                                                          \
    };

GPUPORT_OPERATOR(plus, a + b, fetch_add)
GPUPORT_OPERATOR(less, b < a ? b : a, fetch_min)
GPUPORT_OPERATOR(greater, a < b ? b : a, fetch_max)
GPUPORT_OPERATOR(bit_and, (a & b), fetch_and)
GPUPORT_OPERATOR(bit_or, a | b, fetch_or)
GPUPORT_OPERATOR(bit_xor, a ^ b, fetch_xor)

#undef GPUPORT_OPERATOR

template <class Join, class T> using joined = decltype((*(Join *)0)(*(T *)0, *(T *)0));
template <class Join, class T> using result_of = typename ::std::decay<joined<Join, T>>::type;

/* A tile may lack lanes, in a small block or after an early return. Those do not count. */
__device__ inline coalesced_group present(unsigned lanes)
{
    return coalesced_group(lanes & gpuport_activemask());
}

/* ---- Scans */

template <class Group, class T, class Join = plus<T>>
__device__ result_of<Join, T> inclusive_scan(const Group &group, T first, Join join = Join())
{
    result_of<Join, T> value = first;
    if constexpr (::std::is_base_of<coalesced_group, Group>::value) {
        for (unsigned step = 1; step < group.size(); step *= 2) {
            auto before = group.shfl_up(value, step);
            if (group.thread_rank() >= step)
                value = join(value, before);
        }
    } else {
        const unsigned width = Group::size() < 32 ? Group::size() : 32;
        for (unsigned step = 1; step < width; step *= 2) {
            auto before = gpuport_shfl_up_sync(~0u, value, step, width);
            if (group.thread_rank() % 32 >= step)
                value = join(value, before);
        }
        if constexpr (Group::size() > 32) {
            unsigned warp = group.thread_rank() / 32;
            auto before = group.join_warps(gpuport_read_lane(value, 31), 0, warp, join);
            value = warp ? join(before, value) : value;
        }
    }
    return value;
}

/* What the rank before has, or `first` for rank 0. */
template <class T> __device__ T shifted(const coalesced_group &group, T value, T first)
{
    T before = group.shfl_up(value, 1);
    return group.thread_rank() ? before : first;
}

template <unsigned Size, class T> __device__ T shifted(const tile_of<Size> &tile, T value, T first)
{
    T before = gpuport_shfl_up_sync(~0u, value, 1);
    if constexpr (Size > 32) {
        unsigned warp = tile.thread_rank() / 32;
        T last =
            tile.join_warps(gpuport_read_lane(value, 31), warp - 1, warp, [](T a, T) { return a; });
        before = gpuport_lane() ? before : last;
    }
    return tile.thread_rank() ? before : first;
}

template <class Group, class T, class Join = plus<T>>
__device__ result_of<Join, T> exclusive_scan(const Group &group, T value, Join join = Join())
{
    return gpuport_groups::shifted(group, gpuport_groups::inclusive_scan(group, value, join), {});
}

/* ---- Reductions, in CUDA's order */

template <class T, class Join>
__device__ result_of<Join, T> reduce(const coalesced_group &group, T value, Join join)
{
    return group.shfl(gpuport_groups::inclusive_scan(group, value, join), group.size() - 1);
}

template <unsigned Size, class T, class Join>
__device__ result_of<Join, T> reduce(const tile_of<Size> &tile, T first, Join join)
{
    result_of<Join, T> value = first;
    if constexpr (Size > 32) {
        return tile.join_warps(gpuport_groups::reduce(tile_of<32>(0, 1), value, join), 0, Size / 32,
                               join);
    } else {
        coalesced_group members = present(tile.lanes());
        if (members.size() < Size)
            return gpuport_groups::reduce(members, value, join);
        for (unsigned flip = Size / 2; flip; flip /= 2)
            value = join(value, tile.shfl_xor(value, flip));
        return value;
    }
}

/* ---- With an atomic, which one thread updates for all */

template <class Group, class Atomic, class T, class Join>
__device__ void reduce_update_async(const Group &group, Atomic &&atomic, T value, Join join)
{
    auto total = gpuport_groups::reduce(group, value, join);
    if (group.thread_rank() == 0)
        Join::update(atomic, total);
}

template <class Group, class Place, class T, class Join>
__device__ void reduce_store_async(const Group &group, Place &&place, T value, Join join)
{
    auto total = gpuport_groups::reduce(group, value, join);
    if (group.thread_rank() != 0)
        return;
    if constexpr (::std::is_pointer<typename ::std::decay<Place>::type>::value)
        *place = total;
    else
        place.store(total, ::std::memory_order_relaxed);
}

template <class Group, class Atomic, class T, class Join>
__device__ T take_share(const Group &group, Atomic &atomic, T value, Join join)
{
    T total = gpuport_groups::reduce(group, value, join);
    return invoke_one_broadcast(group, [&] { return Join::update(atomic, total); });
}

template <class Group, class Atomic, class T, class Join = plus<T>>
__device__ T inclusive_scan_update(const Group &group, Atomic &&atomic, T value, Join join = Join())
{
    T old = take_share(group, atomic, value, join);
    return join(old, gpuport_groups::inclusive_scan(group, value, join));
}

template <class Group, class Atomic, class T, class Join = plus<T>>
__device__ T exclusive_scan_update(const Group &group, Atomic &&atomic, T value, Join join = Join())
{
    T old = take_share(group, atomic, value, join);
    return shifted(group, join(old, gpuport_groups::inclusive_scan(group, value, join)), old);
}

/* ---- Copies. They are done at once, so to wait for one is to synchronise. */

template <class Group, class To, class From>
__device__ void memcpy_async(const Group &group, To *to, const From *from, size_t bytes)
{
    copy_share(to, from, bytes, group.thread_rank(), group.size());
}

template <class Group, class T>
__device__ void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count)
{
    gpuport_groups::memcpy_async(group, to, from, (count < room ? count : room) * sizeof(T));
}

template <class Group> __device__ void wait(const Group &group)
{
    group.sync();
}

template <unsigned Stage, class Group> __device__ void wait_prior(const Group &group)
{
    group.sync();
}

} // namespace gpuport_groups

#endif
#endif
