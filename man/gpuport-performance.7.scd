gpuport-performance(7)

# NAME

gpuport-performance - what was measured, on what, and how

# METHOD

*make bench* times gpuport through its public library, beside each peer that is
installed: cuBLAS, cuDNN, CLBlast, OpenBLAS. A ratio comes from one run on one device,
with the same shapes, layouts, types and data, and every result verified. Samples are
taken in turns, and the median counts. Packing and reductions are included, and TF32 is
off in f32. Above 1 means that gpuport is faster.

On a GPU the times are *device time*: each side enqueues about 2 ms of calls behind a
long kernel, and is timed by the device's clock from that kernel's end to the last
call's. The host's cost of a call has its own column. "cuBLAS" is the faster of
cublasGemmEx and cuBLASLt's first eight heuristics. On a CPU, calls are made back to
back and timed by the host.

The shapes are *fresh*: drawn from *SEED*, which by default is the time of day, so that no
tree or model has seen them. Each set gets a geometric mean and its worst shape.

[[ random
:< 30 each in f32 and f16, and 10 each in f64, c32 and c64. m, n and k are log-uniform from 64 to 16384, with 2mnk from 2e9 to 2e11; NN, NT or TN; a third each in multiples of 64, of 8 and of 1 (8 in 16-bit types).
|  llm
:  30 in bf16, NT: the three linear layers of language models with 4 to 13 billion weights, at ten numbers of rows from 1 to 2048.

*DTYPES*, *NAMES* and *PEERS* filter the run, and *GPUPORT_HEURISTICS* names the trees.
*SHAPES* names a table to time instead; *NAMES* without *SEED* picks from
_data/shapes/suite.csv_. *OPTIONS* go to the program, _build/tests/bench-gemm_, which
loads its peers at run time and so can be built elsewhere.

# GEMM ON AN H200

Driver 580.178, cuBLAS 13, 16 cores, *SEED=1798717822*. Each figure is cuBLAS's time over ours.
"Untuned" is the library as it ships. "Tuned" follows *ktune*(1) and *mlgo-train*(1) on the same
shapes, for 3 s a shape; 2 s in e4m3, and 1 s in f32 and c32.

[[ *shapes*
:] *untuned*
:] *worst, untuned*
:] *tuned*
|  random f32
:  1.23
:  0.97
:  1.32
|  random f16
:  0.93
:  0.78
:  0.95
|  llm, bf16
:  1.01
:  0.91
:  1.02
|  llm, e4m3
:  0.94
:  0.82
:  0.95
|  random f64
:  0.94
:  0.83
:  1.05
|  random c32
:  1.15
:  1.08
:  1.19
|  random c64
:  0.88
:  0.83
:  0.91

- Of 102 more f16 shapes (*--fresh 1798717823 --count 102*), the mean is 0.92. The worst is 0.67, and the next 0.75.
- Of 30 more c64 shapes (*--fresh 1798717824*), the mean is 0.91 untuned, and the worst 0.76.
- f32 and c32 are multiplied by the f64 matrix instructions, and so pass cuBLAS, which uses fma. They
  lose no precision by it.
- With no trees and no PTX (*GPUPORT_SHIPPED=off GPUPORT_DISABLE=ptx,large-local*), random f32 has a mean of 1.02 on
  an H200 (*SEED=1798520931*). That is the nearest measure of what other GPUs get untuned. The worst shape, at 0.74,
  has work-items of 8 by 4.

16-bit types lose in two ways. By Nsight Compute's counts, the copy engine makes about four requests to the cache for a line of 128
bytes that starts 16 bytes into a sector, and at most one for an aligned line. cuBLAS pays that too, but shares each tile within
a cluster of groups, which OpenCL cannot launch. Of those 102 shapes, the 44 with such lines have a mean
of 0.88, and the others 0.96. And a kernel takes about 1 us to start, which cuBLAS hides behind
the end of the last one. An H100 has a smaller cache, and loses more on such lines.

These gained under 1%: skewed copies, a mix of the copy engine and cp.async, spare warps that realign
an operand during the product, a first step by cp.async, asynchronous stores and L2 promotion.

In c64, the best of 198 tiles and rings reaches 59 TFLOP/s on a shape that fills the device evenly. On the fresh
shapes gpuport runs at 47 to 61, and cuBLAS at 52 to 70.

*gpuport-quantised*(7) has the figures for 4-bit weights.

# TUNING

On an H100 with 16 cores, *ktune --budget 8* on f32 4096^3 built, verified and timed 175
candidates in 8.6 s, 20 a second.

By replay of recorded spaces, as best time over time found, in the mean of 40 seeds:
0.992 after 100 evaluations of a GEMM on an RTX 3090, and 0.998 after 200 of a
convolution on an A100.

The shipped Hopper trees cover every type but fp8 and quantised weights. They were trained on the random shapes of
_data/heuristics/regenerate_, on an H200, where nearly all of the cost model was fitted too. Its part for
wgmma was fitted on other draws of the fresh shapes, and on 35 convolutions. _tests/bench/heuristics_ compares
trees with the rules and with the tuned best, on shapes that they have not seen.

The first call of a shape spends up to a few milliseconds on the host to pick its kernel. A repeated call of
*gp_gemm*(3) takes the host 5% longer than setting the kernel's
arguments and enqueuing it does, and 6 to 11% on PoCL (*make bench-dispatch*).

# OTHER ROUTINES ON AN H200

The other routines of level 3, untuned, with every size 2048, against cuBLAS. _tests/bench/routines blas_ times them.

[[ *type*
:] *geometric mean*
:[ *worst*
|  f32
:  1.13
:  syrk 0.78
|  f64
:  0.92
:  syr2k 0.52, syrk 0.57
|  c32
:  1.41
:  trsm 0.97
|  c64
:  0.97
:  trsm 0.71

# THROUGH CLBLAST'S INTERFACE ON AN H200

*make bench-clblast* makes the same calls on libgpuport-clblast and on CLBlast 1.5.3 as shipped,
both untuned, checks that the results agree, and takes their device times. _data/shapes/clblast.csv_ has the calls:
vectors of 2^27 elements, matrices of order 16384, bands of 1024 diagonals, and level 3 at 3000, in f32
or c32. "CLBlast" is its time over ours. "memory" is the share of 4258 GB/s, the fastest copy in the same run.

```
routine            us CLBlast memory   routine            us CLBlast memory
swap              511    1.00   0.99   trsv             4154   56.75   0.03
scal              253    1.00   1.00   ger               554    1.24   0.91
copy              252    1.00   1.00   geru             1051    1.05   0.96
axpy              370    1.00   1.02   gerc             1119    0.98   0.90
had               486    1.00   1.04   syr               321    1.26   0.78
dot               243    1.15   1.04   spr               269    2.07   0.94
nrm2              125    1.50   1.01   syr2              319    1.43   0.79
asum              125    1.57   1.01   spr2              328    1.79   0.77
iamax             129    1.48   0.98   her               543    1.11   0.93
axpy, offsets     451    1.28   0.84   hpr               525    2.00   0.96
gemv              248    2.00   1.02   her2              585    1.38   0.86
gemv T            241    2.51   1.04   hpr2              578    2.31   0.87
gbmv              154   31.80   0.82   omatcopy          530    0.96   0.95
gbmv T            148   65.10   0.86   im2col            190    1.07   0.64
gbmv, 64 wide     291       -   0.45   col2im            329    1.59   0.40
gbmv, 8 wide      174       -   0.91   symm              931    2.06      -
symv              166    8.44   0.76   hemm             3541    2.39      -
hemv              360   17.57   0.70   syrk              514    2.34      -
spmv              176    6.21   0.72   herk             1873    2.42      -
hpmv              378   10.82   0.67   syr2k            1086    2.06      -
sbmv              202   42.79   0.63   her2k            3752    2.51      -
hbmv              410   37.25   0.62   trmm              509    4.00      -
trmv              144   10.45   0.88   trsm             1297   12.39      -
tbmv              154   63.92   0.82   conv              138    5.57      -
tpmv              148   13.97   0.85   gemm, offsets     767    1.54      -
```

On one vector, level 1 reaches 0.96 of that bandwidth or more, also in f64 and f16. Much of level 2 stays below 0.85: a
symmetric product writes partial sums, and a solve is bound by its launches.

On 30 fresh f32 shapes (*bench-gemm --fresh 1912 --list*), GEMM is 2.7 times as fast as CLBlast's in
the geometric mean. Three shapes are below 2, and the worst is 1.89.

At 10,000 elements and order 500, reductions, products and solves are 1.9 to 26 times as fast as CLBlast's. Maps
of a vector take 2.2 us, at 0.90 to 1.0 of its speed. Rank updates and copies of a full matrix
lose: syr takes 3.3 us for CLBlast's 3.1, and a transposition 3.0 for 2.7. A batch of 64 products of
order 32 by offsets is at 0.98.

# WAITING FOR BUILDS ON AN H200

_build/tests/bench-stall data/shapes/prompts.csv_ calls one f16 layer at 26 prompt lengths, most of which need a kernel of their own.
The times are from the call to its result, with no cache of the user's own.

```
                                          first call   slowest other
GPUPORT_BUILD=background                     1778 ms          1.2 ms
GPUPORT_KERNELS, and the driver's cache         6 ms          2.6 ms
GPUPORT_KERNELS alone                          66 ms          138 ms
```

In the last case nothing is compiled, but NVIDIA's driver assembles each kernel's PTX.

# CONVOLUTIONS ON AN H200

Untuned, by device time. cuDNN 9.19 gets its best for each layer: the fastest of its eight
legacy algorithms and of the first twelve engines that its graph interface offers, with TF32 off.
The layers are those of _data/shapes/layers.csv_ (*make bench SHAPES=data/shapes/layers.csv*).

```
f32 nchw, 3 x 3, with Winograd    f16 nhwc
layer               us  cuDNN     layer               us  cuDNN
resnet-56         92.0   1.51     squeezenet-27      8.0   1.25
resnet-28         65.3   1.45     effnetv2-56       19.8   1.46
resnet-14         69.9   1.51     wide-resnet-14    42.2   1.08
resnet-7          81.8   1.33     repvgg-g4         14.3   1.29
yolo-19          124.0   1.36     senet-g64         13.5   3.91
yolo-52           23.8   3.13     edsr-48           10.4   1.11
vgg-224          338.0   2.10     stylegan-32       32.9   0.89
vgg-14            31.8   3.40     pix2pix-down       7.4   1.14
diffusion-32     107.7   5.38     i3d-28            54.2   1.08
densenet-28       19.9   1.41     r2plus1d-time     41.8   1.02
esrgan-128        19.1   2.04     pspnet-atrous     48.8   1.03
                                  hifigan-1x11       8.4   1.47
geometric mean           2.00                              1.28
```

The median in f16 is 1.12. None of those twelve layers had a part in the rules, the model or the trees.

ResNet-50 v1.5 at a batch of 32, with its 23 layers summed by count:

[[ *type*
:< *ms*
:< *cuDNN*
:< *worst layer*
|  f32 nchw, Winograd allowed
:  4.386
:  1.66
:  1.26
|  f16 nhwc
:  0.799
:  1.04
:  0.84

Through *gpuport-blas*(7), with its copies, a square sgemm ran at 0.7 times the speed of
OpenBLAS on the 16 cores at size 512, 1.3 at 1024, 2.9 at 4096 and 5.7 at 8192. It also
won at 128 and 256, and lost at 64 (_build/tests/bench-offload_).

# GEMM ON A CPU

PoCL 3.1, two AVX2 cores of an AMD EPYC, f32 1024^3, untuned: 0.80 of OpenBLAS and 8.5
times CLBlast. These are the medians of six runs on a shared host, where the first ratio
ranged from 0.54 to 1.07. The shipped CPU trees come from 130 s on 30 shapes there.

In one round of _tests/bench/routines_ there, in f32 at 4096, SYMM, SYRK and SYR2K ran at
7 to 8 times the speed of CLBlast, TRMM at 14 and TRSM at 12. On two AVX-512 cores, GEMV
ran at 2.0 and 4.9 in its two orientations, and SYMV at 3.0.

# PORTING

These ports have no hand edit. They are for gfx90a, by clang 19, with the headers of HIP 6.4 and its libraries
from *gpuport-headers*(1). The only ROCm library at hand was the runtime of HIP 5.2, so a link that
needs another fails. *make bench CORPUS=*_dir_ repeats the count of files and the times on any tree.

[[ NVIDIA/cuda-samples v13.0: _.cu_ files that compile, of 175
:] 157
|  the same with Debian's HIP 5.2.3 and *--hip-version 5.2*
:  129
|  the same after AMD's hipify-perl, with HIP 6 and 5.2
:  31, 29
|  HeCBench a to l: programs that nvcc 13 builds
:  263
|  of those, every object compiles
:  256
|  of those, they link too
:  229

Four of HeCBench's seven stop at one name or conversion that HIP lacks, two at a call of cublasHgemm whose
arguments are a macro, and one at CUB's warp transpose in a block of 32.

[[ *gpuport-port --build*
:] *objects that compile*
|  darknet, GPU=1
:  73 of 73
|  GPUMD before its own port
:  97 of 97
|  GPUMD after it
:  125 of 125
|  gpu-burn
:  1 of 1
|  diff-gaussian-rasterization
:  5 of 5
|  causal-conv1d before its own port
:  4 of 4
|  ggml's own HIP build
:  165 of 165
|  mfaktc
:  16 of 16
|  cudaKDTree
:  3 of 3

The two PyTorch extensions used PyTorch 2.14's headers, renamer and *cpp_extension*, without its libraries.
The port of ggml, which has its own back end, changes no file.

*--keep-cuda* adds 66 lines to GPUMD's existing files and removes 3, where its maintainers' port added 724
and removed 570. In causal-conv1d it adds 16 and removes 14, beside 255 and 83.
Of 24 HeCBench programs ported so, all pass under *hipsim*(1) at cut sizes. From the same trees, nvcc
builds all, and 23 pass on an H200. The other, bscan, fails there before the port too.

*gpuport-port* takes 2 to 3 s on two cores for the 9.6 MB of cuda-samples, with its merge and its report, in
150 MB of memory. Quiet hipify-perl takes 4.7 times as long, and 5.7 times the CPU time. These are medians
of five runs on a shared host, where the first ratio ranged from 4.1 to 5.7. Over half of our time is libclang's.
*port-build*(1) takes 0.2 s for 10,000 rules of make, and 1.8 s for 80,000.

# PORTS UNDER HIPSIM

A program passes if it succeeds with no finding, on 64 lanes and on 32. The headers are those of HIP 6.4.

[[ *programs*
:] *cuda-samples*
:] *HeCBench a to l*
|  tried
:  140
:  143
|  pass
:  85
:  126
|  call what is not simulated
:  17
:  4
|  want a second GPU, IPC or a display
:  9
:  0
|  too slow
:  21
:  2
|  have a real fault, which is found
:  2
:  4
|  fail an *assert* on purpose
:  2
:  1
|  do not build
:  
:  4
|  other
:  4
:  2

The samples are those that their own CMake builds. They are unedited, have small sizes where an option sets them,
and got 25 to 100 s on one core. About 12 of those that pass only print, and check no result.
HeCBench's are those that check their results and need no download. Their sizes were cut, in the source where no argument sets them.

*make bench-hipsim*, on two cores: a build takes 1.7 s, beside hipcc's 2.1. A tiled 1024^3 product with
barriers takes 3.3 s without the checks and 4.9 s with them, in 50 MB.

# DEVICE CODE AFTER PORTING

A probe calls one function or PTX instruction on 1024 edge and random inputs. Its results on an
H200 (CUDA 13.0) are compared with those of its port under *hipsim*(1) for gfx90a: bit for bit, with
all NaNs as one, or for an approximate function within its error. *make test-probes* repeats this,
on the first 64 inputs of the approximate ones.

[[ *probes*
:] *count*
:] *agree*
:] *differ, warned of*
:] *not ported*
:[ *HIP*
|  mathematics
:  246
:  219
:  27
:  0
:  5.2, 7.2
|  other intrinsics
:  419
:  419
:  0
:  0
:  5.2, 7.2
|  half
:  230
:  225
:  5
:  0
:  5.2, 7.2
|  bfloat16
:  230
:  222
:  8
:  0
:  7.2
|  complex, FP8
:  46
:  19
:  27
:  0
:  7.2
|  inline PTX
:  1219
:  1207
:  0
:  12
:  7.2
|  wmma
:  57
:  57
:  0
:  0
:  7.2
|  libcu++, groups
:  87
:  87
:  0
:  0
:  5.2

None differs without a warning. Both releases used the device libraries of 5.2.

*tests/bench/ptx* _dir_ counts the *asm* statements that an AMD build reaches, and those translated:

[[ HeCBench, programs a to l
:] 30 of 30
|  ggml's CUDA back end
:  42 of 44
|  llm-awq
:  53 of 56
|  Marlin
:  10 of 10
|  sppark
:  323 of 323

These of cuda-samples v13.0 pass under hipsim with HIP 6.4: the five _TensorCoreGemm_ samples (matrices of
128 by 128, with *CPU_DEBUG* and *SHARED_MEMORY_LIMIT_64K*), and at small sizes globalToShmemAsyncCopy,
simpleAWBarrier, inlinePTX and stereoDisparity. The simple kernel of bf16TensorCoreGemm swaps the row
and column of B, and passes once that is corrected.

# NEVER MEASURED

No kernel has run on an AMD, Intel, Mali or Adreno GPU, nor on an NVIDIA GPU before Hopper.
*gpuport-targets*(7) says what was compiled and simulated for each. No ported code has run on an
AMD GPU. On a GPU, the routines beside GEMM have been
verified in all four types, and timed in those that the tables name.

# EXIT STATUS

*make bench* fails if a result is wrong.

# EXAMPLES

```
make bench SEED=7 PEERS=cublas
build/tests/bench-gemm --fresh 7 --list > fresh.csv
gpuport-tune --budget 360 fresh.csv tuned
GPUPORT_HEURISTICS=$PWD/tuned/heuristics.mlgo make bench SEED=7 PEERS=cublas
```

# SEE ALSO

*gpuport*(7), *kbench*(1), *gpuport-device*(5)
