/* Room for a __shared__ object whose constructor is not run, as by nvcc. See gpuport-compat(7). */
#ifndef GPUPORT_SHARED_H
#define GPUPORT_SHARED_H

#include <hip/hip_runtime.h>

template <class T> union gpuport_unconstructed {
    T value;
    __device__ gpuport_unconstructed()
    {
    }
    __device__ ~gpuport_unconstructed()
    {
    }
};

#endif
