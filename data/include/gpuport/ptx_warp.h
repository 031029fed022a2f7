/* PTX's shuffles, matches and elections, on warps of 32 lanes. See gpuport-ptx(7). */
#ifndef GPUPORT_PTX_WARP_H
#define GPUPORT_PTX_WARP_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include "ptx.h"
#include "warp.h"

namespace gpuport_ptx
{

/* Gives the value, and whether its lane is in range. `c` holds a segment's mask and its limit. */
#define GPUPORT_SHUFFLE(mode, source, comparison)                                                  \
    GPUPORT_PTX regs<uint32_t, 2> shfl_##mode(reg32 a, uint32_t b, uint32_t c)                     \
    {                                                                                              \
        int lane = gpuport_lane(), segment = c >> 8 & 31, step = b & 31, from = source;            \
        bool is_valid = from comparison((lane & segment) | (int)(c & 31 & ~segment));              \
        return {{gpuport_read_lane(a.value, is_valid ? from : lane), is_valid}};                   \
    }

GPUPORT_SHUFFLE(up, lane - step, >=)
GPUPORT_SHUFFLE(down, lane + step, <=)
GPUPORT_SHUFFLE(bfly, lane ^ step, <=)
GPUPORT_SHUFFLE(idx, (lane & segment) | (step & ~segment), <=)

#undef GPUPORT_SHUFFLE

template <class T> GPUPORT_PTX reg32 match_any(reg<T> a, uint32_t mask)
{
    return gpuport_match_any_sync(mask, a.value);
}

template <class T> GPUPORT_PTX regs<uint32_t, 2> match_all(reg<T> a, uint32_t mask)
{
    int is_same;
    uint32_t lanes = gpuport_match_all_sync(mask, a.value, &is_same);
    return {{lanes, is_same != 0}};
}

GPUPORT_PTX regs<uint32_t, 2> elect(uint32_t mask)
{
    int leader = __builtin_ctz(mask & gpuport_activemask());
    return {{(uint32_t)leader, gpuport_lane() == leader}};
}

} // namespace gpuport_ptx

#endif
#endif
