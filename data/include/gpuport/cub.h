/* What CUB has and hipCUB lacks, or has for a whole wave where the port keeps warps of 32. */
#ifndef GPUPORT_CUB_H
#define GPUPORT_CUB_H

#ifndef CUB_MAX
#define CUB_MAX(a, b) ((a) < (b) ? (b) : (a))
#endif

#ifndef CUB_MIN
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#endif

#if !defined(__HIP_PLATFORM_NVIDIA__) && !defined(CUB_PTX_WARP_THREADS)
#define CUB_PTX_WARP_THREADS 32
#define CUB_PTX_LOG_WARP_THREADS 5
#define CUB_WARP_THREADS(unused) 32
#define CUB_LOG_WARP_THREADS(unused) 5
#endif

#if defined(__HIP__) || defined(__CUDACC__)
#include <hip/hip_runtime.h>

namespace hipcub {
__device__ inline unsigned gpuport_warp_id()
{
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) / 32;
}

__device__ inline unsigned gpuport_lane_id()
{
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
}
} // namespace hipcub
#endif

#ifndef CubDebugExit
#include <stdlib.h>
#define CubDebugExit(error)                                                                        \
    if (HipcubDebug(error)) {                                                                      \
        exit(1);                                                                                   \
    }
#endif

#endif
