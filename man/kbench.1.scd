kbench(1)

# NAME

kbench - build, verify and time OpenCL kernels

# SYNOPSIS

*kbench* [_OPTION_]... [_JOBS.csv_ | _KERNEL.cl_ | _T1.json_ | _KEY_=_VALUE_]...

*kbench* *--devices* | *--describe* | *--list* _T1.json_

*kbench* *--self-test* [*--device* _DEVICE_] [*--output* _FILE_] [_PROBLEMS.csv_]

# DESCRIPTION

kbench builds the kernel of each job, checks its result, times it, and prints
the job's row with the result added. Rows come out in the order of the input.

An operand is one of these. With none, standard input holds a table or a kernel.

_JOBS.csv_
	A table of jobs; see *gpuport-tables*(5). Where *config* is empty, the
	library chooses, and the row says what it chose.

_KERNEL.cl_
	A kernel from *kgen*(1), edited or not. Its header comment gives the job.

_T1.json_
	Your own kernel, with a space of parameters; see *gpuport-t1*(5). Every
	config of the space runs, or the one that a *config* word gives.

_KEY_=_VALUE_
	Sets that column in every row. Alone, the words are one job.

A table's *kernel* column names a file of either kind. These files are code,
which runs with your rights: use only those that you trust.

# OPTIONS

*--device* _DEVICE_
	An index, part of a name, *gpu* or *cpu*. The default is GPUPORT_DEVICE,
	else the first GPU, else the CPU.

*--runs* _N_
	Take exactly _N_ samples, up to 100. With 0, only verify. A *runs* column
	does the same for one job.

*--prune* _FACTOR_
	Take only one sample of a job that is _FACTOR_ times slower than the best
	of its problem (1.5; 0 for never). The best is the job's *best_ms* column,
	or else the best of this run.

*--cold*
	Flush the device's caches before each sample.

*--samples*
	Add the columns *build_ms* and *samples_ms*, which holds every sample.

*--seed* _N_
	The seed of the test data (1).

*--timeout* _SECONDS_
	The limit on one run. The default is 3 s on a GPU and 20 s on a CPU or for
	a T1 kernel, plus the problem's time at 0.5 GFLOP/s per compute unit.

*--build-timeout* _SECONDS_
	The limit on one build (60). A CPU driver compiles again in the first run,
	which gets the longer of the two limits. Neither limit counts the time that a
	worker spends waiting for a core, so a busy host does not cause a *timeout*.

*--budget* _SECONDS_
	Stop after this long, and print the rows that are done.

*--workers* _N_
	Build _N_ jobs at once. The default is one for each core, and on a GPU at
	most one for each GiB of its memory.

*--unordered*
	Print each row as soon as it is done. Since jobs are read as they arrive, a
	program can then hold a dialogue with kbench over two pipes.

*--quiet*
	Print no remarks and no progress.

*--devices*
	List the OpenCL devices.

*--describe*
	Print the device as *gpuport-device*(5) describes it.

*--list*
	Print a job for each config of a T1 problem. This needs no device.

# RESULTS

*status* is one of these, and *detail* says why. Only *ok* rows have a time.

[[ *ok*
:< The result is right.
|  *wrong*
:  It is not, or the kernel wrote outside it or into an input.
|  *build*
:  The kernel does not compile.
|  *launch*
:  The device refused the kernel, or failed while running it.
|  *crash*
:  The compiler or the kernel ended its process.
|  *timeout*
:  The build or a run passed its limit.
|  *unfit*
:  The job is beyond this device. Nothing was allocated.

*time_ms* is the median time of a call, and *spread* the interquartile range
over it. *error* is the worst error over its tolerance, so above 1 is wrong.

The detail of a wrong row names the first bad element, its value, the right
value, and the block and thread that store it in the kernel as kgen prints it.
kbench also prints a command that shows what that thread loads and stores. A
kernel that calls printf is verified, and timed only if *--runs* says so.

# VERIFICATION

Each kernel runs on two inputs. Small integers must come out exact, apart from
rounding to the output's type. Random data must come within a tolerance that the
type sets and that grows with the square root of k. For f16, bf16 and tf32 it
also allows for tensor cores, which truncate. NaN never passes. A convolution that
may use Winograd has the tolerance of *gpuport-routines*(7) on both inputs.

The reference is plain loops in higher precision, and every element of the result
is compared with its own expected value, on the device. The inputs have no period.
In a large problem, each row of A and each column of B is spliced from a few random
vectors, in a combination that no other row or column of the batch has. The host
multiplies only those vectors; *gpuport-internals*(7) has the method.

The padding of A and B holds NaN, and so does C where beta is 0. A, B and the bias,
C's padding, and the guard zones on both sides of C must stay untouched.

The other routines and convolutions are checked against their definitions in the
same way. The unused triangle of a symmetric or triangular A holds NaN, as does a
unit diagonal, and the unused triangle of C must stay untouched. *trsm* has no
exact input, and gets a well-conditioned A.

The limits:

- Rounding to qasymm8 can hide a small fault in a result of only a few elements.
- Where k is very small, or a convolution's groups have very few channels, there are
  too few combinations for all rows to differ. Two rows are then equal in both inputs
  by chance: one pair in 256 at worst.
- A problem is *unfit* if its reference would hold over 2^27 numbers or take over 2^36
  products. That takes a huge image, or a huge batch of inputs that overlap or are
  symmetric or triangular, since those are not spliced.

# TIMING

A sample runs from the start of a call's first kernel to the end of its last, by
the device's clock. Short calls are warmed up and timed in batches. On a GPU such a
batch is enqueued behind a long kernel and timed from that kernel's end, so the
host's cost of a launch does not count.

Sampling goes on until the median is stable, or for 6 ms on a GPU and 50 ms on a
CPU, but takes at least 5 samples, or 3 of a call over 2 ms.

Jobs run in worker processes, which build side by side and take turns on the
device. On a CPU, the others are paused during a timing. A worker keeps its
builds and references, and gets the later jobs that can use those builds.

A hang or a crash costs one row. That row is printed only after a new worker has
built and run a sound kernel; if it cannot, the host is at fault, and kbench
stops. No worker outlives kbench.

# THE SELF-TEST

*--self-test* asks whether all that this device would be given runs right on it. Run it on a
new device or driver. It takes about 15 s on an H200 with 16 cores, and minutes on a small host:

- It verifies the library's pick in every type and op, and for several convolutions.
- From the search space of each type, it verifies configs that between them take every
  path: each family, matrix instruction, way of copying, packing, split-K and update.
- It times a few shapes beside the peak of the device in f32, its memory's bandwidth, and
  whichever of cuBLAS, CLBlast and OpenBLAS is installed. The peak and the bandwidth are measured.

It prints the failures, the speeds and a count, and writes _gpuport-self-test.csv_, or the
_FILE_ of *--output*. Send that file with a bug report. Each row has a job, its result, the
device's description and gpuport's version; there is no path, time of day, or name of a user
or host. Give the file to kbench to run its jobs again.

_PROBLEMS.csv_ replaces the list in _share/gpuport/shapes/self-test.csv_. Its column *check* is
*pick* (the default), *paths* or *time*, and an *op* or *dtype* of *each* stands for all of them. A CPU
times nothing above 5 GFLOP.

# EXIT STATUS

*0*
	Every row is *ok* or *unfit*.

*1*
	A row has another status.

*2*
	Misuse, bad input, or a fault of the host: disk, memory or a lost device.
	The rows printed before it are sound.

On SIGINT, SIGTERM and SIGHUP, kbench prints the rows that are done and ends by
that signal.

# EXAMPLES

List the devices, and time the library's choice for a problem:

```
kbench --devices
kbench m=64 n=64 k=64
```

Time a kernel file, at its own size and at another:

```
kgen m=64 n=64 k=64 > gemm.cl
kbench gemm.cl
kbench --cold gemm.cl m=128 k=192
```

Compare the first two configs that fit the device:

```
kgen --list m=64 n=64 k=64 | sed -n 1,3p | kbench --prune 0
```

# SEE ALSO

*kgen*(1), *ktune*(1), *gpuport-tables*(5), *gpuport-t1*(5)
