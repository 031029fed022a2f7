/* CUDA 13 creates a context with parameters, which HIP's call does not take. See gpuport-compat(7). */
#ifndef GPUPORT_CONTEXT_H
#define GPUPORT_CONTEXT_H

#include <hip/hip_runtime_api.h>

#if defined(__cplusplus) && !defined(__HIP_PLATFORM_NVIDIA__)
extern "C++" {

/* It has none of CUDA's members, so only code that leaves them all zero compiles. */
struct gpuport_context_parameters {
};

inline hipError_t hipCtxCreate(hipCtx_t *context, const gpuport_context_parameters *, unsigned flags,
                               hipDevice_t device)
{
    return hipCtxCreate(context, flags, device);
}
}
#endif

#endif
