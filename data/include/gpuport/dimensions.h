/* The conversions between dim3 and uint3, which CUDA makes unasked. See gpuport-compat(7). */
#ifndef GPUPORT_DIMENSIONS_H
#define GPUPORT_DIMENSIONS_H

#include <hip/hip_runtime.h>

template <class T> __host__ __device__ inline dim3 gpuport_dim3(const T &sizes)
{
    return dim3(sizes.x, sizes.y, sizes.z);
}

template <class T> __host__ __device__ inline uint3 gpuport_uint3(const T &sizes)
{
    return make_uint3(sizes.x, sizes.y, sizes.z);
}

#endif
