gpuport-compat(7)

# NAME

gpuport-compat - headers for what CUDA has, and HIP lacks but can express

# DESCRIPTION

*hipify*(1) includes one of these headers only in a file that needs it. Each stands alone,
links nothing, and works from HIP 5.2 on. Under nvcc they give way to CUDA's own
functions. *gpuport-port*(1) copies them into the port.

## gpuport/warp.h

A warp is an aligned group of 32 lanes: a whole wave on RDNA, and half of one on CDNA.
Masks have 32 bits and count from the group's first lane, as in CUDA.

Each of these has the prefix *gpuport\_* in place of CUDA's two underscores: *shfl_sync*,
*shfl_up_sync*, *shfl_down_sync*, *shfl_xor_sync*, *ballot_sync*, *any_sync*, *all_sync*,
*uni_sync*, *activemask*, *syncwarp*, *match_any_sync*, *match_all_sync*, and
*reduce_add_sync* with its kin for min, max, and, or and xor. *gpuport_warp_size* is 32.

The lanes of a wave run in lockstep. Lanes that a mask names must therefore reach the
same call, not two calls in different branches, and one lane cannot wait in a loop for
another. A match, or a reduction over part of a warp, takes a shuffle for each lane.

## gpuport/cooperative_groups.h

*reduce*, *inclusive_scan* and *exclusive_scan* over tiles and coalesced groups, with *plus*,
*less*, *greater*, *bit_and*, *bit_or* and *bit_xor*. *memcpy_async* copies at once, and *wait* and
*wait_prior* are barriers. Before ROCm 5.7, *gpuport_meta_group_rank* and
*gpuport_meta_group_size* stand in for those members of a tile of a block.

ROCm 5.7 finds *size*, *thread_rank* and *sync* ambiguous in a tile that is declared *auto*. These
functions allow for that; in your own code, declare it *thread_block_tile<*_N_*>*.

## gpuport/device.h

- *min* and *max* of mixed types, and on the host of types other than *int*; *umin*, *llmin*, *ullmin* and their maxima.
- *rsqrt*, *rcbrt*, *normcdf*, *sinpi* and *cospi* on the host.
- *\_\_trap* and *\_\_nanosleep*.
- *\_\_ldca*, *\_\_ldcs*, *\_\_ldlu* and the stores with a cache hint, without the hint. *\_\_ldcg* and
  *\_\_ldcv* are volatile loads.
- The *\_block* atomics, *atomicInc_system* and *atomicDec_system*; *atomicCAS* on 16 bits, and
  *atomicMin* and *atomicMax* on *long long*.
- *sincos* and *sincospi* of a float, *\_\_ffsll* of a *long*, and reads of a surface that return
  the value.
- *gpuport_atomic_inc* and *gpuport_atomic_dec*, which replace *atomicInc* and *atomicDec*
  before ROCm 5.7, whose own do not link with clang 17 or later.

## gpuport/half.h

For *half*, *half2* and, from ROCm 6.2 on, their bfloat16 twins: *atomicAdd*, the *\_rn* sums,
differences and products, minima and maxima, *htanh*, *\_\_double2half*, and the makers of a
pair of bfloat16.

## gpuport/simd.h

*\_\_vadd4* and the other functions on the bytes or halves of a word, *\_\_dp4a* and *\_\_dp2a*.

## gpuport/rounding.h

Sums, differences, products, quotients, reciprocals and square roots that round up, down
or to zero, such as *\_\_fadd_ru* and *\_\_ddiv_rd*; *\_\_fmaf_rz* and its twins. Do not compile them with *-ffast-math*.

## gpuport/location.h

*hipMemAdvise* and *hipMemPrefetchAsync* with a location, as CUDA 13 has them.

## gpuport/errors.h

*hipDrvGetErrorName* and *hipDrvGetErrorString*, before ROCm 5.4.

## gpuport/error_codes.h

CUDA's errors that HIP never returns, such as *cudaErrorInvalidHostPointer*, as codes that
HIP does not use. So a *switch* over errors still compiles.

## gpuport/launch_state.h

The driver's launch by *cuParamSetv*, *cuFuncSetBlockShape* and *cuLaunchGrid*, on
*hipModuleLaunchKernel*. *cuFuncSetCacheConfig* does nothing: an AMD GPU does not divide its cache.

## gpuport/rand_in_c.h

Two types without which hipRAND's header is not C.

## gpuport/nvtx.h

NVTX's C interface for ranges, marks and domains, under its own names. The messages go to
ROCTx, so rocprof shows them; colours, categories and payloads do not. ROCTx is loaded at
the first call, and without it the calls do nothing.

# TESTING

The headers are compiled for AMD GPUs, and run on a CPU that plays waves of 32 and 64
lanes. They have not run on an AMD GPU.

# EXIT STATUS

None; these are headers.

# EXAMPLES

```
echo '__device__ unsigned odd(int x) { return __ballot_sync(~0u, x & 1); }' >odd.cu
hipify --compat-dir compat odd.cu
ls compat
```

# SEE ALSO

*hipify*(1), *gpuport-rules*(5)
