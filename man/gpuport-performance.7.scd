gpuport-performance(7)

# NAME

gpuport-performance - what was measured, on what, and how

# METHOD

*make bench* times gpuport through its public library, beside each peer that is
installed: cuBLAS, CLBlast, OpenBLAS. A ratio comes from one run on one device, with
the same shapes, layouts, types and data, and every result verified. After a
warm-up, calls are enqueued back to back from C, with one wait. Samples are taken in
turns, and the median counts. Packing and reductions are included. There are no CUDA
graphs, and TF32 is off in f32. Above 1 means that gpuport is faster.

*NAMES*, *DTYPES* and *PEERS* filter it, *SHAPES* names another table than
_data/shapes/suite.csv_, and *GPUPORT_HEURISTICS* names the trees. The program,
_build/tests/bench-gemm_, loads its peers at run time, so it can be built elsewhere.

# GEMM ON AN H200

Driver 580.178, cuBLAS 13, CLBlast 1.5.3, 16 cores. The suite was tuned from nothing
by *gpuport-tune*(1): 120 s in f32, 120 s in f16, and 45 s for "portable", which is f32
in standard OpenCL (*GPUPORT_DISABLE=ptx,large-local*). "tuned" is CLBlast with the
parameters that its own tuner found on an H200 in 420 s; it is timed in a second pass.

```
                    ------------- f32 --------------  portable  ---- f16 ----
shape                     us  cuBLAS  CLBlast  tuned    cuBLAS       us cuBLAS
square-512              11.2    2.47     4.08   2.84      2.44      9.4   1.44
square-1024             48.5    1.17     2.94   2.94      1.13      9.2   1.93
square-2048            347.8    0.98     2.49   2.19      0.98     25.7   0.96
square-4096           2686.9    1.02     1.90   1.54      0.99    191.0   1.03
square-4096-nt        2687.5    1.04     2.00   1.60      1.03    188.6   1.04
square-4096-tn        2630.4    1.03     1.87   1.56      1.00    186.1   1.04
square-8192          21115.9    1.04     1.62   1.39      1.00   1539.7   1.06
odd-1k                  60.2    1.17     2.73   2.74      1.05     22.8   1.37
odd-3k                1153.4    1.09     2.05   2.00      1.03    107.0   4.58
wide                   341.2    1.02     2.73   2.53      1.01     32.5   2.11
few-rows                11.0    1.97     6.85   6.77      2.09      8.3   1.87
few-columns             11.0    2.63     3.99   3.51      2.38      8.8   1.61
one-column              21.9    1.39     6.22   6.17      1.35     10.8   1.47
deep                   264.1    2.14    89.57  89.35      2.17    135.3   1.04
medium                  18.1    1.54     3.44   3.40      1.53     11.5   2.18
llm-decode              48.4    1.20     5.98   5.92      1.17     26.4   1.12
llm-decode-16           62.1    2.06     4.91   4.94      1.87     28.7   1.02
llm-prefill           7106.9    1.07     1.82   1.52      1.04    490.9   1.10
attention-scores        97.5    1.38     2.67   2.65      1.36     25.0   0.98
attention-context       83.7    1.17     2.76   2.75      1.17     22.6   1.08
geometric mean                  1.35     3.56   3.27      1.32            1.37
```

Read the small shapes with care. On this virtual machine a call costs the host about
9 us in gpuport and 14 to 28 us in cuBLAS, so they compare the cost of a launch more
than that of the kernels. Over the shapes where cuBLAS takes more than 35 us, the mean
is 1.20 in f32, 1.17 portable and 1.38 in f16. In f16 that owes much to odd-3k
and wide, whose leading dimensions keep cuBLAS off its fast kernels. Large f16 samples
spread by up to 15%.

[[ *4096^3*
:< *TFLOP/s*
:< *cuBLAS*
:< *tuned for*
|  f32
:  52.5
:  1.04
:  30 s
|  bf16
:  758
:  0.99
:  60 s for these three
|  f64
:  50.7
:  0.91
: 
|  tf32
:  364
:  0.94
: 

Against a measured 4.2 TB/s of memory, one-column (n = 1) reaches 86% in f32 and 87% in
f16, and llm-decode (m = 1) 99% and 91%. The f16 matrix of one-column fits in the cache.

# TUNING

On the H200, with every cache cold, 30 s on f32 4096^3 measured 454 candidates, 15 a
second. Its winner took 2.609 ms, and that of 180 s 2.610 ms, timed in turns.

Trees were trained for 125 s on 100 DeepBench, BERT and Llama shapes, in f32, and tried
on 20 from other families, which were then tuned for 200 s in all
(_tests/bench/heuristics held-out_):

[[ *geometric mean*
:< *of the tuned best*
:< *of cuBLAS*
|  tuned best
:  1
:  1.46
|  the trees' pick
:  0.92
:  1.36
|  built-in rules
:  0.90
:  1.27
|  best single config
:  0.26
:  0.37

The cost model was fitted on an H200, and an earlier fit is behind this page's figures.
The shipped Hopper trees were trained on these runs, and have not been timed on other shapes.

By replay of recorded spaces, as best time over time found, in the mean of 40 seeds:
0.992 after 100 evaluations of a GEMM on an RTX 3090, and 0.998 after 200 of a
convolution on an A100.

# GEMM ON A CPU

PoCL 3.1, two AVX2 cores of an AMD EPYC, f32 1024^3, untuned: 0.80 of OpenBLAS and 8.5
times CLBlast. These are the medians of six runs on a shared host, where the first ratio
ranged from 0.54 to 1.07. The shipped CPU trees come from 130 s on 30 shapes there.

In one round of _tests/bench/routines_ there, in f32 at 4096, SYMM, SYRK and SYR2K ran at
7 to 8 times the speed of CLBlast, TRMM at 14, TRSM at 12, and GEMV at 2.5 and 4.8 in its
two orientations. SYMV reached 0.62, because it first copies the whole matrix.

# PORTING

NVIDIA/cuda-samples v13.0 has 175 _.cu_ files, of which 29 compile after AMD's hipify-perl.
*make bench CORPUS=*_dir_ repeats this on any tree.

[[ compile for gfx90a, Debian's HIP 5.2.3, *--hip-version 5.2*
:< 111
|  compile against the headers of HIP 6.2, default output
:  119
|  ported samples that pass on an H200 through HIP, of 29 tried
:  29
|  time of quiet hipify-perl over that of *gpuport-port*, on two cores
:  10.0
|  the same in CPU time
:  13.1

The times are medians of five runs on a shared host, where the first ratio ranged from
9.3 to 13.0. *gpuport-port* takes about a second for the 9.6 MB, with its merge and its
report. Ten such trees take 8 times as long, in the same 140 MB of memory.

# NEVER MEASURED

No kernel has run on an AMD, Intel or Mali GPU, nor on an NVIDIA GPU before Hopper.
For AMD, the default kernels compile for gfx90a and gfx1030 without spills, and ported
code has been compiled and linked only. The other BLAS routines and convolutions have
no valid comparison with cuBLAS and cuDNN, and TRSM has given no result on a GPU;
_tests/bench/routines_ is their benchmark.

# EXIT STATUS

*make bench* fails if a result is wrong.

# EXAMPLES

```
gpuport-tune --budget 120 data/shapes/suite.csv tuned
GPUPORT_HEURISTICS=$PWD/tuned/heuristics.mlgo make bench DTYPES=f32 PEERS=cublas
```

# SEE ALSO

*gpuport*(7), *kbench*(1), *gpuport-device*(5)
