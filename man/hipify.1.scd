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
	So *% 32*, *>> 5* and arrays sized by warps keep their meaning. CUB's warp classes
	get 32 where they would default to the wave's width.

*\_\_CUDA_ARCH\_\_*
	A test of whether it is defined asks for *\_\_HIP_DEVICE_COMPILE\_\_*, or for *\_\_HIPCC\_\_*
	if it only defines macros as *\_\_host\_\_ \_\_device\_\_*. In a
	comparison, or in code, an AMD GPU counts as 600, or as *--capability* says. A test for more
	than that, or one that has an *#else* and guards PTX with no translation, is left and
	warned of: AMD GPUs take the other branch.

Inline PTX, libcu++ and tensor cores
	PTX becomes C++; see *gpuport-ptx*(7). *nvcuda::wmma*, libcu++, cooperative groups, and device
	functions that mean something else in HIP come from *gpuport-compat*(7).

What the host asks of the device
	The warp size and the compute capability are those of the ported kernels, so
	*prop.major >= 8* becomes *6 /\* prop.major \*/ >= 8*, and attributes give the same. A
	value that is only printed stays. A file that exits below some capability, up to 8, is
	ported for that one, with a warning.

*\_\_launch_bounds\_\_*
	The second bound counts blocks in CUDA, and waves for each SIMD in HIP. It becomes
	(_threads_ \* _blocks_ + 255) / 256.

*CUDA_VERSION*, *CUDART_VERSION*
	A test of whether one is defined, or for a release before 7.0, asks for
	*HIP_VERSION*. Other tests are warned of. In code, it becomes 12000, with a warning.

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
	See TYPES. Besides, *register* is dropped, and *"%"PRIu64* gets its blank.

## What stays

- Your own names: members, names in your namespaces, variables, and what the file
  or a quoted header of up to 256 KiB defines at its top level outside any *#if*.
- Your own headers: those in a folder of *-I*, and quoted ones beside the file. For a
  relative path, so are quoted ones in a folder on it, or in its _include_, _inc_ or _src_.
- Branches for one platform, under tests of *\_\_HIP\_\_*, *\_\_HIP_PLATFORM_AMD\_\_* and
  their kin, or of a switch such as *USE_ROCM*. Define your switch when you build.
- The lanes of a file that is HIP already, which mean the whole wave.

# TYPES

Each file for nvcc is parsed once by clang, with a prelude that declares CUDA's types
and with what it uses of your own headers. No system header is read. So a type is unknown if it comes from
another library, from a template that the file does not instantiate, or from an *#if* branch
that the parse did not take. The port then makes the edit that is right for every type, or warns.

[[ *CUDA*
:[ *the port*
:[ *where the type is unknown*
|  min(a, b), max(a, b)
:  includes CUDA's overloads, also for a plain header's calls, unless HIP's give the same
:  includes them
|  T::Load(p), t.get<0>(x)
:  adds typename or template
:  adds it if a class in sight has such a member
|  f(x), of a base that is a template
:  adds this->
:  no change
|  int a[] = {size}
:  casts the value
:  allows narrowing by a #pragma
|  \_\_shared\_\_ T a[N]
:  runs no constructor, as nvcc runs none
:  the same, if a member of it is used
|  \_\_host\_\_ and \_\_device\_\_ on only one declaration
:  repeats them on the others
:  no change
|  CUdeviceptr + n
:  casts, since HIP's is a pointer
:  warns
|  pair.x of a half2, for ROCm 5
:  reads a half, and not its bits
:  the same
|  dim3 for uint3, and back
:  converts
:  no change
|  int a[n] = {0}
:  clears it by memset
:  no change

A file with a syntax error is still renamed. A *parse* warning gives the place, and the
checks that were missed there.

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
	The ROCm release to port to, from 5.2 on. The default is 7.2. A name that the
	release lacks is left, with a warning.

*--capability* _x.y_
	The compute capability that an AMD GPU is taken to have, in the kernels and on the
	host. The default is 6.0. Raise it to port the branches for newer GPUs.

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
:  a test of \_\_CUDA_ARCH\_\_ or of the capability needs a decision
|  lanes
:  the code depends on the size of a wave, or on lockstep
|  ptx, launch
:  inline PTX that has no translation, or a launch from a kernel
|  limit
:  over 64 KiB of shared memory; a texture, which MI300 lacks; a lock that two lanes of a wave may want
|  speed
:  an atomic sum of floats, which gfx90a makes by a loop unless a flag allows otherwise
|  string
:  a string names one of NVIDIA's libraries, tools or kinds of file
|  parse
:  the file has a syntax error, or is too large to parse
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
taken for binary. Kernels in strings are not ported. Of a name that a macro pastes together, as in
*cuda##f*, only the prefix is, with a warning; it stays if the file is seen to make another name by it.

A file of more than 524,288 tokens is renamed, but not parsed. Tables and plain code far from
any name of CUDA's are not kept in memory, so 64 MiB of them take under 400 MiB. Other tokens
take more: a file with over 30 million is refused, and none takes over 3 GiB. Warnings end
after 100,000 for a file. A parse whose macros or templates need over 1 GiB more, or overflow
clang's stack, is given up with a warning, and the file is still renamed.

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
