/* A barrier in one word of memory, for cuda::barrier and PTX's mbarrier. See gpuport-compat(7). */
#ifndef GPUPORT_PHASES_H
#define GPUPORT_PHASES_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include <hip/hip_runtime.h>

#include <stdint.h>

/* From the top bit down: the phase's parity, 31 bits of arrivals expected, 32 of those pending. */
template <int Scope> struct gpuport_phases {
    uint64_t state;

    __host__ __device__ void start(uint32_t expected)
    {
        state = (uint64_t)expected << 32 | expected;
    }

    /* Returns the parity of the phase. The last to arrive calls `complete` and starts the next. */
    template <class Function>
    __host__ __device__ bool arrive(uint32_t count, uint32_t leaving, Function &&complete)
    {
        uint64_t step = (uint64_t)leaving << 32 | count;
        uint64_t now = __hip_atomic_fetch_add(&state, -step, __ATOMIC_ACQ_REL, Scope) - step;
        if ((uint32_t)now == 0) {
            complete();
            __hip_atomic_fetch_add(&state, 1ull << 63 | now << 1 >> 33, __ATOMIC_ACQ_REL, Scope);
        }
#if defined(__HIP_DEVICE_COMPILE__)
        /* No lane may begin to wait before the last one of its wave has been through here. */
        __builtin_amdgcn_wave_barrier();
#endif
        return now >> 63;
    }

    __host__ __device__ bool arrive(uint32_t count, uint32_t leaving)
    {
        return arrive(count, leaving, [] {});
    }

    __host__ __device__ bool has_ended(bool parity) const
    {
        if (__hip_atomic_load(&state, __ATOMIC_ACQUIRE, Scope) >> 63 != parity)
            return true;
#if defined(__HIP_DEVICE_COMPILE__)
        __builtin_amdgcn_s_sleep(1);
#endif
        return false;
    }

    __host__ __device__ void wait(bool parity) const
    {
        while (!has_ended(parity))
            continue;
    }
};

#endif
#endif
