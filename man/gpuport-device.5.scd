gpuport-device(5)

# NAME

gpuport-device - the description of a device

# DESCRIPTION

All that the generator knows of a device is one row of a table. *kbench --describe*
prints it, and *kgen --for* reads it, so kernels can be printed for a device that is
elsewhere.

[[ *device*, *vendor*, *driver*
:< As the driver gives them, less the versions that Mesa puts in a Radeon's name.
|  *architecture*
:  Such as sm_90, gfx90a, bmg, g710, adreno-740 or cpu; empty if unknown. See *gpuport-targets*(7).
|  *compute_units*, *clock_mhz*
:  For the cost model, and for filling waves. A unit is a core with its own local memory: an SM, a CU of CDNA, a WGP of RDNA or an Xe-core.
|  *group_size*
:  The most work-items in a group.
|  *vector_bytes*
:  Of a native vector of floats.
|  *local_bytes*, *large_local_bytes*
:  Local memory, as the driver reports it and as a probe found it.
|  *global_bytes*, *buffer_bytes*, *cache_bytes*
:  All memory, the largest buffer, and the cache that the driver reports.
|  *image_width*, *image_height*, *image_pitch*
:  In pixels.
|  *features*
:  Any of the words below.

A row with no architecture is taken as a driver's own answers. The architecture then comes from the
name, and Intel's execution units and Mesa's halves of a WGP are counted as cores.

_share/gpuport/devices_ has *h100*, *a100*, *mi210*, *mi300x*, *rx6800*, *rx7900*, *rx9070*, *arc-a770*,
*arc-b580*, *max-1100*, *mali-g710* and *adreno-740*. They are test data. Only the first is modelled on a
device that was queried; the others have typical limits, some from users' public reports.

# FEATURES

[[ *cpu*, *f64*, *images*
:< As the driver reports. Without *f64*, the types f64 and c64 are unfit.
|  *f16*
:  Arithmetic in half precision.
|  *no-local*, *no-fma*
:  Local memory is main memory; *fma* is emulated. Mali always has the first, and Adreno the second.
|  *mfma*, *wmma*, *dpas*
:  The matrix instructions of AMD's CDNA and RDNA, and of Intel's Xe.
|  *block-loads*
:  Intel's 2-D block loads.
|  *ptx*
:  Inline PTX for sm_80 or later: mma.sync, ldmatrix, cp.async, shuffles.
|  *large-local*
:  Static local arrays beyond the 48 KiB that NVIDIA's driver reports.
|  *wgmma*
:  The target sm_90a, by rewriting the PTX that the driver built.
|  *tma*
:  Tensor maps built on the device, and copies through them.

NVIDIA documents none of the last four for OpenCL. So a small kernel for each is
built, run and checked once for each driver, and the answer is kept in the kernel
cache. *GPUPORT_LOG=trace* shows the probes. Without a feature the library takes the
next path: tma, wgmma, mma, portable OpenCL. *gpuport-targets*(7) describes the probes of other GPUs.

Clusters of groups are not used: driver 580 does not launch them from OpenCL.

# ENVIRONMENT

*GPUPORT_DISABLE* lists features to do without, separated by commas. *ptx* takes *wgmma*
with it, *wgmma* takes *tma*, and *dpas* takes *block-loads*. *ptx,large-local* leaves standard OpenCL alone.

# EXIT STATUS

A tool exits with 2 on a bad description, or an unknown feature.

# EXAMPLES

```
kbench --describe >device.csv
kgen --for device.csv m=256 n=256 k=256 >gemm.cl
```

# SEE ALSO

*kgen*(1), *kbench*(1), *gpuport-config*(5), *gpuport-targets*(7)
