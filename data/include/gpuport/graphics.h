/* What CUDA's interoperation with OpenGL has, and HIP's lacks. See gpuport-compat(7). */
#ifndef GPUPORT_GRAPHICS_H
#define GPUPORT_GRAPHICS_H

#include <hip/hip_runtime_api.h>

#ifndef __HIP_PLATFORM_NVIDIA__

/* The flags promise not to read or not to write. A mapping that allows both keeps their meaning. */
static inline hipError_t cudaGraphicsResourceSetMapFlags(const void *resource, unsigned flags)
{
    return !resource ? hipErrorInvalidHandle : flags > 2 ? hipErrorInvalidValue : hipSuccess;
}

#endif
#endif
