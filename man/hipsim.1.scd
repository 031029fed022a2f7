hipsim(1)

# NAME

hipsim - build and run HIP programs on a simulated AMD GPU, and find their faults

# SYNOPSIS

*hipsim* [_option_]... _command_ [_argument_]...

# DESCRIPTION

Within _command_, *hipcc* and CMake's HIP language build for a simulated GPU, and the programs
that they build run on the CPU. clang compiles the kernels for the real GPU, with the real HIP
headers and AMD's device libraries, and *hipsim* lowers that IR to x86-64. So the headers'
shuffles, the math library, hipCUB and rocThrust all run as they are.

The headers are those in *ROCM_PATH*, else in _/opt/rocm_, else in _/usr_; *gpuport-headers*(1)
gets newer ones. _command_ sees a *ROCM_PATH* of hipsim's, with *hipcc*, *amdclang++*,
*hipconfig*, the libraries and their CMake packages. Any *--offload-arch* gives way to *--arch*.
Start from a clean build, since objects for a real GPU or for another *--arch* are refused.
The programs use AVX2 if this CPU has it. _command_ is run with your rights, in no sandbox; what it leaves
running is killed.

# OPTIONS

*--arch* _gpu_
	*gfx90a* (the default), *gfx906*, *gfx908* and *gfx942* have waves of 64 lanes. *gfx1030* and
	*gfx1100* have 32. The device libraries must know the GPU; Debian 12's lack gfx942 and gfx1100.

*--findings* _file_
	Also write the findings as a table, with the columns *kind*, *file*, *line*, *kernel* and
	*message*. _file_ in a row is as the compiler was given it.

*--jobs* _n_
	Run _n_ blocks at once. The default is the number of cores. With 1 a run repeats exactly,
	apart from the host's addresses and clocks, which events read.

*--no-checks*
	Do not check accesses, barriers and shuffles. This needs no new build.

*--blas-log* _file_
	Append each hipBLAS product to _file_, which *kshapes*(1) reads.

*--compiler* _clang++_
	The default is ROCm's own, else the clang of the LLVM that hipsim is linked with.

# FINDINGS

They are printed when _command_ ends, once for each kind and line, with the kernel and the first
block and thread. A line in ROCm's headers is given as the line that called it. A launch is given
at its kernel, and another call of the host at its own line, if hipcc or *-g* compiled that.

[[ *kind*
:[ *means*
|  out-of-bounds
:  An access or a copy outside an allocation or a variable, or a kernel's access to host memory
|  use-after-free
:  The same, in one of the last 4,096 allocations that were freed; or a second free
|  race
:  Two waves use a byte of shared memory with no barrier between, and one changes it
|  barrier
:  Part of a block passes a barrier by, or waits at another
|  shuffle
:  A value from an absent or inactive lane reaches memory, a branch or a call
|  launch
:  Too many threads, blocks or bytes of shared memory. The launch also returns an error
|  deadlock
:  Threads wait in a loop for what none can change, as at a spin lock within one wave
|  assert, crash
:  A failed *assert*; a trap or a signal in a kernel
|  unsupported
:  A function or an instruction that is not simulated, by name

The last three rows stop the program. New global and shared memory holds bytes of 0xff, which
are NaN or -1.

Threads may return before a barrier if they have stored nothing since the last one. That is a
finding only if the others then read shared memory that no thread wrote.

# THE DEVICE

The lanes of a wave meet at each shuffle, ballot, DPP move, fence, volatile access and atomic
operation whose result is used, and between a write and a read of a shared variable. Lanes
that diverge meet again where their paths do. Plain accesses to global memory are not in lockstep.

It has barriers, static and dynamic shared memory, constant, device and managed variables,
atomics, half and bfloat16, *printf*, *assert*, *malloc*, virtual functions and recursion,
cooperative groups with grid sync, and *-fgpu-rdc*. Conversions saturate and division does not
trap, as on the GPU. Of inline assembly it has the loads, stores and waits that rocPRIM uses.

# THE RUNTIME

There is one device, with the named GPU's properties and limits, and at most the host's memory.
It has device, pinned, registered, managed, pooled and virtual memory, streams, events, symbols,
graphs and stream capture, modules, hipRTC and occupancy. Texture and surface objects have
filtering, address modes, layers, cube maps and mipmaps.
A call does its work before it returns.

hipBLAS runs on the system's _libblas.so.3_: level 1, gemv, ger, geam, trsm, and gemm in its
batched and Ex forms, in S, D, C and Z where they exist, and in half, bfloat16 and int8.

Other functions that *hipify*(1) knows link, and stop the program when called: among them IPC,
texture references, hipFFT, hipSPARSE and hipRAND's host API.

A program reserves over 64 GiB of addresses, of which it touches few, so *ulimit -v* must allow that.

# WHAT IT CANNOT SHOW

- *Speed.* Times are the CPU's, and *clock*() only counts its own calls. Registers are not
  allocated, so they never limit a launch.
- *AMD's memory model.* Memory is as coherent as the CPU's, so a missing fence, or a race on
  global memory, can pass. So can a missing synchronization between streams or with the host.
  A kernel that waits for later work of the host is a deadlock here.
- *Faults of AMD's back end or of its closed libraries*, which do not run. Approximate
  instructions, such as the reciprocal, are exact here.

# FILES

_$XDG_CACHE_HOME/gpuport/hipsim_ holds the folders of links that *ROCM_PATH* names. The programs
find their library there. It can be removed; the next run makes it again.

# EXIT STATUS

*1* if there is a finding. *2* for misuse, a missing command, compiler or HIP, or bitcode from a
newer LLVM than hipsim's. Otherwise that of _command_, or 128 plus the signal that ended it.

# EXAMPLES

A mask of 32 bits is right on one GPU and wrong on the other:

```
cat >count.hip <<'END'
#include <hip/hip_runtime.h>
__managed__ int total;
__global__ void count() {
    unsigned mask = __ballot(1);
    if (threadIdx.x % warpSize == 0) atomicAdd(&total, __popc(mask));
}
int main() { count<<<1, 64>>>(); return hipDeviceSynchronize() || total != 64; }
END
hipsim --arch gfx1030 sh -c 'hipcc count.hip -o count && ./count'
hipsim --arch gfx90a sh -c 'hipcc count.hip -o count && ./count' || echo wrong on 64 lanes
```

# SEE ALSO

*gpuport-port*(1), *gpuport-headers*(1), *kshapes*(1), *gpuport-performance*(7)
