/* CUDA 13 advises and prefetches by location, where HIP takes a device. See gpuport-compat(7). */
#ifndef GPUPORT_LOCATION_H
#define GPUPORT_LOCATION_H

#include <hip/hip_runtime_api.h>

#if HIP_VERSION < 70100000
#define hipMemLocationTypeHost ((hipMemLocationType)2)
#endif

#ifdef __cplusplus
extern "C++" {

/* HIP does not tell the host's NUMA nodes apart. */
inline int gpuport_device_at(hipMemLocation location)
{
    return location.type == hipMemLocationTypeDevice ? location.id : hipCpuDeviceId;
}

template <int = 0>
hipError_t hipMemAdvise(const void *address, size_t size, hipMemoryAdvise advice,
                        hipMemLocation location)
{
    return hipMemAdvise(address, size, advice, gpuport_device_at(location));
}

template <int = 0>
hipError_t hipMemPrefetchAsync(const void *address, size_t size, hipMemLocation location,
                               unsigned flags, hipStream_t stream = 0)
{
    return flags ? hipErrorInvalidValue
                 : hipMemPrefetchAsync(address, size, gpuport_device_at(location), stream);
}
}
#endif

#endif
