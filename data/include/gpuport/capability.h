/*
 * Queries of a device that give what the ported kernels were made for: warps of 32, and the
 * compute capability of the port. They fail as HIP's do. See gpuport-compat(7).
 */
#ifndef GPUPORT_CAPABILITY_H
#define GPUPORT_CAPABILITY_H

#include <hip/hip_runtime_api.h>

static inline hipError_t gpuport_attribute_as(int value, int *result,
                                              hipDeviceAttribute_t attribute, int device)
{
    hipError_t error = hipDeviceGetAttribute(result, attribute, device);
    if (error == hipSuccess)
        *result = value;
    return error;
}

static inline hipError_t gpuport_capability_as(int major, int minor, int *major_result,
                                               int *minor_result, int device)
{
    hipError_t error =
        gpuport_attribute_as(major, major_result, hipDeviceAttributeComputeCapabilityMajor, device);
    if (error == hipSuccess)
        *minor_result = minor;
    return error;
}

#endif
