gpuport-compat(7)

# NAME

gpuport-compat - headers for what CUDA has, and HIP lacks but can express

# DESCRIPTION

*hipify*(1) includes one of these headers only in a file that needs it. They link nothing,
and work from HIP 5.2 on. Under nvcc they give way to CUDA's own functions, except for
those of *gpuport-ptx*(7). *gpuport-port*(1) copies them into the port.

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

## gpuport/groups.h, gpuport/group_algorithms.h

Cooperative groups on warps of 32 lanes, in the namespace *gpuport_groups*, to which
*cooperative_groups* is renamed. They are the same on every release of HIP.

- Blocks, grids, coalesced groups, and tiles of 1 to 1024 threads, with their shuffles, votes
  and matches. To cut a block into tiles of over 32 threads is a barrier, and takes 1.25 KiB of shared memory.
- *tiled_partition*, *labeled_partition*, *binary_partition*, *invoke_one* and *invoke_one_broadcast*.
- *reduce*, *inclusive_scan* and *exclusive_scan*, and their forms that update an atomic. They
  join floats in CUDA's order, and leave out lanes that a small block does not have.
- *memcpy_async*, which copies at once, and *wait*.

Clusters are warned of. *gpuport/cooperative_groups.h* adds reductions and scans to HIP's own
groups, for ports that include it.

## gpuport/wmma.h

*nvcuda::wmma* in every shape and type: half, bfloat16, tf32, double, and integers of 8, 4 and 1 bits.
Each lane holds the elements that it holds on sm_80 and later. Products are made of shuffles
and plain multiply-adds, and are slow; rocWMMA and hipBLAS use AMD's matrix instructions.

## gpuport/atomic.h, gpuport/barrier.h, gpuport/std.h

The parts of libcu++ that kernels use. They need C++14.

- *cuda::atomic* and *cuda::atomic_ref* on up to 8 bytes, with their scopes and orders.
- *cuda::barrier*, *latch*, *pipeline* and *memcpy_async*, and the *\_\_pipeline* and *\_\_mbarrier*
  primitives. A copy is done at once. Two warps can share a wave, so a warp must not wait for
  its neighbour in another branch: give roles to groups of 64 threads.
- *cuda::std* is the host's C++ library, of which a kernel can call what is *constexpr*: arrays,
  tuples, optionals, limits and traits, and also *complex* and *cmath*. *swap*, *span* and the
  functions of *<bit>* are added, with *cuda::ceil_div*, *minimum* and *maximum*.

Other headers under _cuda/_, such as those of semaphores, are warned of.

## gpuport/intrinsics.h, gpuport/numbers.h

Where HIP has CUDA's name with another meaning, *\_\_*_name_ becomes *gpuport\_*_name_. The table is
_device-alike.csv_.

[[ *functions*
:[ *in HIP*
|  \_\_popc, \_\_umul24, \_\_hisinf; \_\_ffs before ROCm 6.4
:  the result has another type
|  \_\_fadd_rn, \_\_dmul_rn and their kin
:  they merge into a multiply-add
|  \_\_fsqrt_rn, \_\_frsqrt_rn, \_\_double2bfloat16; \_\_hfma on bfloat16
:  they are approximate, or round twice
|  \_\_half2int_rn, \_\_int2float_rd and other conversions
:  the rounding is ignored, or a NaN gives another integer
|  \_\_hne, \_\_hgeu2, \_\_hmax, \_\_hadd_sat, \_\_saturatef and their kin
:  NaNs or zeros give another result
|  \_\_hadd, \_\_rhadd, \_\_usad, \_\_funnelshift_lc, \_\_fns, \_\_hgt2, hsin
:  they are wrong in some release, or for some arguments

These headers also have what HIP lacks of the same families: *\_\_cvta_generic_to_shared* and
its kin, *\_\_isShared*, the conversions of bfloat16, *\_\_hfma_relu*, *\_\_hcmadd* and the *\_mask* comparisons.

Differences that are warned of instead:

- *<=* and *>=* on halves, and comparisons of pairs by an operator. These, and a cast of a double or
  an integer to bfloat16, are found only where the type is known: not in a template.
- *pow* of a float and an integer, which is a float in HIP.
- *ilogb* and *lrint* of a NaN, the signs of some zeros, and the others in _device-math.csv_.
- *cuCabs* and *cuCdiv*, which HIP does not scale, and the encodings of FP8.

## gpuport/device.h

- *min* and *max* of mixed types, and on the host of types other than *int*; *umin*, *llmin*, *ullmin* and their maxima.
- *rsqrt*, *rcbrt*, *normcdf*, *sinpi* and *cospi* on the host.
- *\_\_trap* and *\_\_nanosleep*.
- *\_\_ldca*, *\_\_ldcs*, *\_\_ldlu* and the stores with a cache hint, without the hint. *\_\_ldcg* and
  *\_\_ldcv* are volatile loads.
- The *\_block* atomics, *atomicInc_system* and *atomicDec_system*; *atomicCAS* on 16 bits, and
  *atomicMin* and *atomicMax* on *long long*.
- *sincos*, *rsqrt*, *erfinv* and their kin for a float, and reads of a surface that return
  the value.
- *gpuport_atomic_inc* and *gpuport_atomic_dec*, which replace *atomicInc* and *atomicDec*
  before ROCm 5.7, whose own do not link with clang 17 or later.

## gpuport/half.h

For *half*, *half2* and, from ROCm 6.2 on, their bfloat16 twins: *atomicAdd*, the *\_rn* sums,
differences and products, minima and maxima, *htanh*, *\_\_double2half*, and the makers of a
pair of bfloat16.

## gpuport/simd.h

*\_\_vadd4* and the other functions on the bytes or halves of a word, *\_\_dp4a*, *\_\_dp2a*, and
*\_\_vimax3_s32* with the other functions for dynamic programming.

## gpuport/rounding.h

Sums, differences, products, quotients, reciprocals and square roots that round up, down
or to zero, such as *\_\_fadd_ru* and *\_\_ddiv_rd*; *\_\_fmaf_rz*, *\_\_fma_rd* and their twins.
Do not compile them with *-ffast-math*.

## gpuport/capability.h

*gpuport_attribute_as* and *gpuport_capability_as* ask HIP about a device and fail as it does,
but give the warp size or the compute capability that the kernels were ported for.

## gpuport/shared.h, gpuport/halves.h, gpuport/dimensions.h

*gpuport_unconstructed<*_T_*>* is room for a *\_\_shared\_\_* object, its *value*, whose constructor does not
run. *gpuport_halves* makes the members of a *half2* halves before ROCm 6.0, and passes other
types through. *gpuport_dim3* and *gpuport_uint3* convert between the two.

## gpuport/cub.h

CUB's macros that hipCUB lacks, and the numbers of a lane and of a warp, all for warps of 32.

## gpuport/context.h

CUDA 13's *cuCtxCreate* with a *CUctxCreateParams* that is all zero, in C++. The type has no members.

## gpuport/graphics.h, gpuport/statuses.h

*cudaGraphicsResourceSetMapFlags*, which only checks its flags, since they are hints. The
statuses of cuFFT and cuSOLVER that ROCm never returns, so that a *switch* still compiles.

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

_tests/fixtures/probes_ calls each device function and PTX instruction on 1024 edge and random
inputs, and keeps what an NVIDIA H200 gave, with the result's type. *make test-probes* ports
those programs, runs them under *hipsim*(1), and fails if one differs without a warning. The
counts are in *gpuport-performance*(7). The headers have not run on an AMD GPU.

# EXIT STATUS

None; these are headers.

# EXAMPLES

```
echo '__device__ unsigned odd(int x) { return __ballot_sync(~0u, x & 1); }' >odd.cu
hipify --compat-dir compat odd.cu
ls compat
```

# SEE ALSO

*hipify*(1), *hipsim*(1), *gpuport-ptx*(7), *gpuport-rules*(5)
