/* The driver's way to name an error, which HIP has from 5.4 on. See gpuport-compat(7). */
#ifndef GPUPORT_ERRORS_H
#define GPUPORT_ERRORS_H

#include <hip/hip_runtime_api.h>

#if HIP_VERSION < 50400000

static inline hipError_t hipDrvGetErrorName(hipError_t error, const char **name)
{
    *name = hipGetErrorName(error);
    return hipSuccess;
}

static inline hipError_t hipDrvGetErrorString(hipError_t error, const char **text)
{
    *text = hipGetErrorString(error);
    return hipSuccess;
}

#endif
#endif
