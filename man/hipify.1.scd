hipify(1)

# NAME

hipify - port CUDA sources to HIP

# SYNOPSIS

*hipify* [_option_]... [_file_]...

# DESCRIPTION

*hipify* ports each _file_, or standard input, and writes the result to standard
output. It needs neither CUDA nor compile flags. For a repository with its build
files, use *gpuport-port*(1).

Every *#if* branch and macro body is ported. Comments, strings and all other bytes
stay as they are, a byte order mark and line endings too. Porting a port changes
nothing. What cannot be ported is left, with a warning that gives the place, the
reason and the remedy.

Starting a process costs as much as porting twenty files, so give it many at once.

## What changes

Names and headers
	Those of the runtime, the driver, device code and NVIDIA's libraries, by the
	tables of *gpuport-rules*(5). So do the macros that guard CUDA's headers, such
	as *\_\_DRIVER_TYPES_H\_\_*. An include that would repeat another is dropped.

The runtime's header
	nvcc includes it unasked. It is added to a *.cu* file that uses CUDA or a header
	that might, and to other files that have kernels.

Arguments
	Symbols get *HIP_SYMBOL*, and kernels passed as pointers get a cast. Arguments
	that CUDA 13 added are dropped where they are null.

Warps
	A warp stays a group of 32 lanes, also where a wave has 64. Shuffles get that
	width, *warpSize* becomes 32, and votes and masks come from *gpuport-compat*(7).
	So *% 32*, *>> 5* and arrays sized by warps keep their meaning. The *warpSize* of
	a device's properties is still the wave's, and is warned of.

*\_\_CUDA_ARCH\_\_*
	A test of whether it is defined asks for *\_\_HIP_DEVICE_COMPILE\_\_*. In a
	comparison, or in code, an AMD GPU counts as 600. A test for more than that, or one that
	guards PTX and has an *#else*, is left and warned of: AMD GPUs take the other
	branch.

*CUDA_VERSION*, *CUDART_VERSION*
	A test of whether one is defined, or for a release before 7.0, asks for
	*HIP_VERSION*. Other tests are warned of.

Overloads
	An operator on a vector type that does what HIP's own does is made a template,
	so that HIP's is chosen. So is an atomic of your own that HIP has, and an overload on
	*CUresult* beside one on *cudaError_t*. Where a call is seen to need an overload that
	only CUDA has, such as *min* of two types or *atomicAdd* on a *half*,
	*gpuport-compat*(7) supplies it.

Vectors
	A short list such as *float4 v{1}* is filled up with zeros, which HIP would not do. For
	ROCm 5, *threadIdx.x* and its kin get a cast where a template or *printf* takes them.

Launches
	Chevrons stay, and spaced ones such as *<< <* are closed up.

What only nvcc lets pass
	*register* is dropped, *"%"PRIu64* gets its blank, and sizes in the braces of a *dim3* get
	a cast.

## What stays

- Your own names: members, names in your namespaces, variables, and what the file
  or a quoted header of up to 256 KiB defines at its top level outside any *#if*.
- Your own headers: those in a folder of *-I*, and quoted ones beside the file. For a
  relative path, so are quoted ones in a folder on it, or in its _include_, _inc_ or _src_.
- Branches for one platform, under tests of *\_\_HIP\_\_*, *\_\_HIP_PLATFORM_AMD\_\_* and
  their kin, or of a switch such as *USE_ROCM*. Define your switch when you build.
- The lanes of a file that is HIP already, which mean the whole wave.

# OPTIONS

Each long option works with one dash or two.

## Output

*-o* _file_
	Write the port of one input there.

*--o-tree* _dir_
	Write each input _a/b.cu_ to _dir/a/b.cu_, with its mode.

*--o-dir* _dir_
	Write each input _a/b.cu_ to _dir/b.cu.hip_.

*--inplace*
	Replace each input. Its first version is kept as _file_*.prehip*, which later runs
	neither read nor replace, so edits to the port stay. *--no-backup* keeps none.

*--no-output*
	Write no port. *--examine* is this with *--print-stats*.

*--compat-dir* _dir_
	Copy the compatibility headers that are needed into _dir_, and include them by
	relative paths. _dir_ lies under that of *--o-tree* or *--o-dir*, or else under the
	current folder. Without it, compile with *-I* and the folder that
	*--print-include-dir* prints.

*--exclude-files* _a_,_b_..., *--exclude-dirs* _a_,_b_...
	Skip these inputs.

## Target

*--hip-version* _x.y_
	The ROCm release to port to, from 5.2 on. The default is 7.1. A name that the
	release lacks is left, with a warning.

*--roc*
	Port to rocBLAS, rocSPARSE, rocSOLVER, rocRAND and MIOpen, not to the hip libraries.

*--miopen*
	Port cuDNN to MIOpen, and leave the other targets as they are.

*--hip-kernel-execution-syntax*
	Launch with *hipLaunchKernelGGL*. *--cuda-kernel-execution-syntax* is the default.

*-I* _dir_
	A folder of your own headers.

*--rules* _dir_
	More rules, which win over the built-in ones.

*--shim* _file_
	The inputs already build for HIP through this header. Only the names of CUDA's that
	it lacks are ported, and nothing under an *#if*. May be repeated.

*--keep-cuda* _file_
	Keep the sources fit for nvcc. Plain renames are listed in _file_, for
	*port-headers*(1), and any other change stands under an *#if*.

*--print-rules-id*
	Print a hash of the program, the rules and the compatibility headers.

*--versions*
	Print the releases of CUDA and ROCm that the rules cover.

## Reports

*--print-stats*
	Print statistics on standard error: references converted and not, by type, API
	and name; bytes and lines changed; time; and for several files their sum.
	*stats-merge*(1) adds up those of several runs.

*--o-stats* _file_
	Write them as CSV. *--print-stats-csv* does so to _input_*.csv*, or for several inputs
	to *sum_stat.csv*.

*--stats-form* *2025*|*2018*
	Follow hipify-clang of that year. The default is 2025.

*--o-warnings* _file_
	Write the warnings as a table with the columns *file*, *line*, *name*, *kind*, *reason*,
	*remedy* and *source*. Lines are those of the input.

*--quiet-warnings*
	Print no warnings. *--whitelist* _a_,_b_... drops those about these names.

# WARNINGS

[[ *kind*
:[ *meaning*
|  unsupported, header
:  HIP has no such name or header
|  version
:  the chosen ROCm lacks it, or the code tests CUDA's version
|  deprecated, removed
:  in CUDA or in ROCm
|  arguments
:  the call is renamed, but fits no pattern
|  arch
:  a test of \_\_CUDA_ARCH\_\_ needs a decision
|  lanes
:  the code depends on the size of a wave, or on lockstep
|  ptx, launch
:  inline PTX, or a launch from a kernel
|  compat
:  a compatibility header supplies it, at some cost
|  review
:  it is ported, with a difference

Deprecations, and remarks on a name that is ported, are given once for a file.

# IN PLACE OF AMD'S TOOLS

Put *share/gpuport/drop-in* on *PATH*; it lies beside the *bin* that holds *hipify*.
Called as *hipify-perl*, the program prints that tool's warnings and statistics. Called
as *hipify-clang*, it writes _file_*.hip*. If a file precedes *--*, what follows is taken
as clang's options, of which only *-I* counts; otherwise it is files.

Unlike those tools, it changes no comment or string, and exits with 2 where an input
could not be ported.

These flags are accepted and mean nothing here: *-D*, *-p*, *-v*, *--amap*,
*--clang-resource-directory*, *--cuda-gpu-arch*, *--cuda-path*, *--default-preprocessor*,
*--doc-format*, *--doc-roc*, *--experimental*, *--extra-arg*, *--extra-arg-before*, *--hipdnn*,
*--no-undocumented-features*, *--no-warnings-on-undocumented-features*,
*--o-hipify-perl-dir*, *--o-python-map-dir*, *--save-temps*,
*--skip-excluded-preprocessor-conditional-blocks*, *--temp-dir* and *--use-hip-data-types*.
*--perl*, *--python*, *--md* and *--csv* generate nothing.

# LIMITS

A file of more than 64 MiB is refused before it is read, and one with a NUL byte is
taken for binary. Kernels in strings, and names that a macro pastes together, are not
ported.

HIP for NVIDIA GPUs does not define *HIP_INCLUDE_HIP_DRIVER_TYPES_H*. Define it there if
your code tested for *\_\_DRIVER_TYPES_H\_\_*.

# EXIT STATUS

0, with or without warnings. 2 on a misuse, or if a file could not be read or written;
the other files are still ported. Each output is replaced whole or not at all.

# EXAMPLES

Port a file, then port it in place and see what that changed:

```
cat >sum.cu <<'END'
__global__ void sum(int *v) { *v += __shfl_down_sync(0xffffffff, *v, 1); }
void go(int *v) { sum<<<1, 32>>>(v); cudaDeviceSynchronize(); }
END
hipify sum.cu
hipify --inplace --print-stats sum.cu
diff sum.cu.prehip sum.cu || true
```

# SEE ALSO

*gpuport-port*(1), *stats-merge*(1), *gpuport-rules*(5), *gpuport-compat*(7)
