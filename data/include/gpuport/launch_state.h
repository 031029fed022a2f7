/* The driver's first way to launch, where a function keeps its arguments. See gpuport-compat(7). */
#ifndef GPUPORT_LAUNCH_STATE_H
#define GPUPORT_LAUNCH_STATE_H

#include <hip/hip_runtime_api.h>

#ifndef __HIP_PLATFORM_NVIDIA__

#include <stdlib.h>
#include <string.h>

enum { GPUPORT_ARGUMENT_BYTES = 4096 };

struct gpuport_launch {
    hipFunction_t function;
    struct gpuport_launch *next;
    unsigned x, y, z, shared_bytes;
    size_t size;
    __attribute__((aligned(16))) char arguments[GPUPORT_ARGUMENT_BYTES];
};

/* Weak, so that one file may set the arguments and another launch. */
__attribute__((weak)) struct gpuport_launch *gpuport_launches;

/* Null if `function` is, or if memory has run out. Threads may add their functions at once. */
static inline struct gpuport_launch *gpuport_launch_of(hipFunction_t function)
{
    struct gpuport_launch *first = __atomic_load_n(&gpuport_launches, __ATOMIC_ACQUIRE), *it;
    for (it = first; it; it = it->next)
        if (it->function == function)
            return it;
    if (!function || !(it = (struct gpuport_launch *)calloc(1, sizeof *it)))
        return NULL;
    it->function = function;
    it->next = first;
    while (!__atomic_compare_exchange_n(&gpuport_launches, &it->next, it, 0, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return it;
}

static inline hipError_t cuFuncSetBlockShape(hipFunction_t function, int x, int y, int z)
{
    struct gpuport_launch *it = gpuport_launch_of(function);
    if (!it || x < 1 || y < 1 || z < 1)
        return hipErrorInvalidValue;
    it->x = (unsigned)x;
    it->y = (unsigned)y;
    it->z = (unsigned)z;
    return hipSuccess;
}

static inline hipError_t cuFuncSetSharedSize(hipFunction_t function, unsigned bytes)
{
    struct gpuport_launch *it = gpuport_launch_of(function);
    if (!it)
        return hipErrorInvalidValue;
    it->shared_bytes = bytes;
    return hipSuccess;
}

static inline hipError_t cuParamSetSize(hipFunction_t function, unsigned bytes)
{
    struct gpuport_launch *it = gpuport_launch_of(function);
    if (!it || bytes > GPUPORT_ARGUMENT_BYTES)
        return hipErrorInvalidValue;
    it->size = bytes;
    return hipSuccess;
}

static inline hipError_t cuParamSetv(hipFunction_t function, int offset, const void *value,
                                     unsigned bytes)
{
    struct gpuport_launch *it = gpuport_launch_of(function);
    if (!it || offset < 0 || (size_t)offset + bytes > GPUPORT_ARGUMENT_BYTES)
        return hipErrorInvalidValue;
    memcpy(it->arguments + offset, value, bytes);
    return hipSuccess;
}

static inline hipError_t cuParamSeti(hipFunction_t function, int offset, unsigned value)
{
    return cuParamSetv(function, offset, &value, sizeof value);
}

static inline hipError_t cuParamSetf(hipFunction_t function, int offset, float value)
{
    return cuParamSetv(function, offset, &value, sizeof value);
}

static inline hipError_t cuLaunchGridAsync(hipFunction_t function, int width, int height,
                                           hipStream_t stream)
{
    struct gpuport_launch *it = gpuport_launch_of(function);
    if (!it || !it->x || width < 1 || height < 1)
        return hipErrorInvalidValue;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, it->arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &it->size, HIP_LAUNCH_PARAM_END};
    return hipModuleLaunchKernel(function, (unsigned)width, (unsigned)height, 1, it->x, it->y,
                                 it->z, it->shared_bytes, stream, NULL, extra);
}

static inline hipError_t cuLaunchGrid(hipFunction_t function, int width, int height)
{
    return cuLaunchGridAsync(function, width, height, 0);
}

static inline hipError_t cuLaunch(hipFunction_t function)
{
    return cuLaunchGrid(function, 1, 1);
}

/* A preference, and an AMD GPU does not divide its cache. */
static inline hipError_t cuFuncSetCacheConfig(hipFunction_t function, hipFuncCache_t preference)
{
    (void)preference;
    return function ? hipSuccess : hipErrorInvalidValue;
}

#endif
#endif
