gpuport-targets(7)

# NAME

gpuport-targets - the kernels of each GPU, and how far they have been checked

# DESCRIPTION

Only NVIDIA's Hopper and x86 CPUs have run gpuport. *No kernel has run or been timed on any
other device*, so this page claims no speed. The others' kernels follow their vendors' guides,
and are checked in three ways: compiled by the vendor's compiler, simulated, and probed on your
device before their first use. *kbench --self-test* verifies and times them there, and
*ktune*(1) searches for better ones.

[[ *device*
:< *compiled by*
:< *simulated*
:< *timed*
|  NVIDIA H100, H200
:  the driver
:  mma.sync
:  yes
|  NVIDIA A100
:  nothing
:  mma.sync
:  no
|  AMD gfx90a, gfx942
:  clang 19
:  MFMA
:  no
|  AMD gfx1030
:  clang 19, Mesa 26.2
:  portable kernels
:  no
|  AMD gfx1100, gfx1201
:  clang 19
:  WMMA
:  no
|  Intel dg2
:  ocloc 26.27
:  DPAS
:  no
|  Intel pvc, bmg
:  ocloc 26.27
:  DPAS, block loads
:  no
|  Adreno 740
:  Mesa 26.2
:  images, halves
:  no
|  Mali
:  nothing
:  halves
:  no

# KERNELS

*kbench --describe* prints the *architecture* that selects a row below. A GPU that matches none gets
standard OpenCL, with tiles in local memory.

[[ *architecture*
:< *lanes*
:< *product*
:< *types*
|  gfx90a, gfx942, gfx950
:  64
:  mfma
:  f32, tf32, f64, c32, c64, f16, bf16, qasymm8
|  gfx11xx, gfx120x
:  32
:  wmma
:  f16, bf16, qasymm8
|  dg2
:  8
:  dpas
:  f16, bf16, qasymm8
|  pvc, bmg
:  16
:  dpas, with block loads
:  f16, bf16, qasymm8

Every routine and convolution that is a tiled product has these instructions. Other types use fma.
MFMA multiplies tf32 as f32. Block loads serve gemm; an operand whose start is not a multiple of
64 bytes, or whose lines are not multiples of 16 and at least 64, is packed first. Mesa offers
none of these instructions, so under it these GPUs use fma.

The rules and the search leave out what would spill on AMD and Intel, or run fewer than two waves
on a SIMD. They rank the rest by the model of Hopper, with the vendor's cycles for each instruction.

*Mali* has its local memory in main memory. So it gets Arm's three families, and no product, packing
or triangular solve uses local memory. Only the reductions of *gpuport-vectors*(7) do.

*Adreno* gets those families too, with B in an image for f32 and f16, and with *mad*, since *fma* is
emulated there. Its search also tries tiles.

# HALF ARITHMETIC

With the column or field *allow_half* set, Mali and Adreno multiply an f16 gemm or convolution in
half precision. Runs of 32 products are summed in half, and the runs in f32. A product, or the sum of
a run, beyond 65504 overflows. *kbench*(1) then allows a further error of 1/16 of a typical result on
random data, and small integers must still be exact. Other GPUs ignore the permission, unless a
config has *half=1*.

# PROBES AND FALLBACKS

A driver may claim what it cannot do. So the first use of a device runs a small product for each
type of *mfma*, *wmma*, *dpas*, *block-loads* and *f16*, and on Adreno of *images*. A feature whose product fails to
build, launch or give the exact result is dropped with a warning. The kernel cache keeps each answer
until the driver changes. A probe cannot catch a driver that hangs or crashes: name the feature in
*GPUPORT_DISABLE*.

Each kernel is asked for its own largest group. If the library's choice does not build, or needs
a larger group, the library warns once and tries the built-in rules, each time with less:

. without tma and block loads;
. without wgmma and images;
. in standard OpenCL, with groups of up to 256, then 128, then 64;
. family native, in groups of 16 and with no local memory.

A config that the caller names is never replaced, and *kbench* reports a failed build as such.

# SIMULATION

In the source tree, *tests/stand-in/run* _device_ _command_ runs a command with a stand-in for a
device of _data/devices_ as its only GPU. The stand-in is an OpenCL driver. It compiles the kernel's
own text for the host and replaces only the vendor's instructions. It shares no code with the
generator, and its times mean nothing.

*make test* verifies each instruction on it, with odd sizes, transposes and split-K.
For Hopper it has the copy engine and barriers too, and reports a deadlock, or a tile that changes while wgmma reads it.
Groups run one after another, and fences are ignored, so only a GPU shows a missing fence.
*make conformance* compares its AMD layouts with the tables of AMD's matrix instruction calculator,
element by element. Intel and NVIDIA publish no such tables: those layouts are written from
cl_intel_subgroup_matrix_multiply_accumulate, cl_intel_subgroup_2d_block_io and the PTX ISA.

[[ *STANDIN_FAULT*
:< *lanes* exchanges two lanes of a result, *launch* fails any matrix instruction, *images* refuses images, and *small-groups* limits kernels to 64 work-items.
|  *STANDIN_REFUSE*
:  A kernel that holds this text does not build.
|  *STANDIN_BANKS*
:  If set, counts the conflicts of reads from local memory, on 32 banks of 4 bytes.
|  *STANDIN_CACHE*
:  A kernel cache, so that probes run once.

*make test-runtimes* verifies random jobs of every family and type on Intel's CPU runtime and on
Mesa's llvmpipe. *make test-compilers* compiles the default kernels of fresh shapes with each
vendor's compiler, and fails on a spill. Both download Debian's unstable packages, and the first
also Intel's proprietary runtime from conda-forge.

# COMPILED KERNELS

These are the default kernels of 30 fresh shapes in each type that the device has, by
*make test-compilers SEED=1231*. All compile, none spills, and the matrix instruction is in the disassembly wherever the device
has one for the type.

[[ *compiled for*
:> *most registers*
:> *fewest waves on a SIMD*
|  gfx90a, gfx942
:  230
:  2
|  gfx1030
:  243
:  2
|  gfx1100, gfx1201
:  245
:  2
|  dg2, pvc, bmg
:  256
:  4
|  Navi 21 under Mesa
:  256
:  not counted
|  Adreno 740 under Mesa
:  128
:  not counted

The next table is an *estimate*, for the default kernel of 4096^3 with no transposes. It gives the share
of the inner loop's cycles in which one wave keeps the matrix unit busy, by llvm-mca 19
(_tests/targets/busy_). That model has fixed latencies, and no caches or second wave. By the stand-in's
count, the reads of local memory in these six loops have no bank conflict.

[[ *architecture*
:> *f16*
:> *f32*
:> *f64*
|  gfx90a
:  93%
:  97%
:  85%
|  gfx942
:  87%
:  93%
:  88%

# EXAMPLES

In the source tree, after *make test-programs*:

```
kgen --for data/devices/mi300x.csv m=4096 n=4096 k=4096 dtype=f16 >mi300x.cl
tests/stand-in/run rx7900 kbench --runs 0 m=33 n=65 k=70 dtype=f16
```

# SEE ALSO

*gpuport-device*(5), *gpuport-config*(5), *gpuport-performance*(7), *kbench*(1)
