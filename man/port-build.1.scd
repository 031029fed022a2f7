port-build(1)

# NAME

port-build - port CMake files and Makefiles from CUDA to HIP

# SYNOPSIS

*port-build* [_option_]... [_file_]...

# DESCRIPTION

*port-build* prints each file with its language, packages, compiler, flags and
libraries ported. Comments, messages and the project's own names stay, and so does
every other byte. Porting twice changes nothing. What has no counterpart, such as
NPP or *nvidia-smi*, stays with a warning. Name the files from the root of their
tree, all in one run: a target or macro that one of them defines is the project's
own in all.

## Flags, in both

[[ *nvcc*
:[ *Becomes*
|  *-arch*, *-gencode*, *-code*
:  one *--offload-arch*; CMake passes it itself
|  *-Xcompiler* _a_*,*_b_
:  _a b_
|  *-rdc=true*, *-dc*, *-x cu*
:  *-fgpu-rdc*, *-fgpu-rdc -c*, *-x hip*
|  *--use_fast_math*
:  contraction, flushed denormals and fast division, for device code only
|  *-G*, *-lineinfo*
:  *-g*, *-gline-tables-only*
|  *-Xptxas*, *-ccbin*, *--expt-*\*
:  nothing

A flag that other programs have too, such as *-G*, is changed only in a line or a
variable that reaches nvcc.

## Makefiles

*nvcc* becomes *hipcc*, and *-lcublas* becomes *-lhipblas*. */usr/local/cuda*, *CUDA_HOME* and
*CUDA_PATH* become *ROCM_PATH*. Two variables get a default where they are used:

*ROCM_PATH*
	Where ROCm is. By default, what *hipconfig* says.

*GPU_TARGETS*
	The GPUs to compile for, separated by commas. By default the machine's first
	one, or else gfx90a.

## CMake

The language *CUDA* becomes *HIP*, in *project*, *enable_language*, properties, variables
and generator expressions. *find_package(CUDAToolkit)* becomes *find_package(hip)*, and
*CUDA::cublas* becomes *roc::hipblas*, with a *find_package* before its first use.
FindCUDA's commands and variables are ported too.

A ported file includes *gpuport_compat/hip.cmake*, which needs CMake 3.21. It finds
ROCm, whether AMD's or a distribution's, marks *.cu* files as HIP, and supplies
separable compilation and FindCUDA's commands. Choose the GPUs with
*-DCMAKE_HIP_ARCHITECTURES*; the default is the machine's, or else gfx90a. A test of
CUDA's version sees 12.0. A template (*.in*) includes nothing, since it may be
installed elsewhere.

# OPTIONS

*--syntax* *cmake*|*make*
	What the files are. By default *CMakeLists.txt*, *\*.cmake* and their templates are
	CMake's, and all else is make's.

*--roc*
	Link rocBLAS and its kin too, for sources that *hipify --roc* has ported.

*--o-tree* _dir_
	Write _file_ to _dir_/_file_, with the CMake helper if it is needed, and print the
	warnings as *gpuport-places*(5).

*--files0*
	Read more names from standard input, each ended by a NUL.

# FILES

The rules are tables in *share/gpuport/build*.

*flags.csv*
	*nvcc*: the spellings of a flag. *value*: empty if it takes none; *architecture*,
	*list*, *number*, *joined* or *dropped*; or the one value that the row is for.
	*clang*: what replaces it. *where*: *nvcc* if other programs have the flag too.
	*note*: a warning. The first row that fits is used.

*libraries.csv*
	*cuda*: the names of a library. *hip*, *target* and *package*: its counterpart for
	the linker and for CMake, and likewise for *roc*. *note*: the remedy, if it has none.

*cmake.csv*
	CMake's commands, properties, variables and prefixes.

# EXIT STATUS

*0* if done, with or without warnings. *2* for misuse, or a file that is unreadable,
binary or larger than 16 MiB; the other files are ported.

# EXAMPLES

```
echo 'nvcc -arch=sm_80 -Xcompiler -fPIC a.cu -lcublas' | port-build |
    grep -F 'hipcc --offload-arch=$(GPU_TARGETS) -fPIC a.cu -lhipblas'

echo 'project(app CXX CUDA)' >CMakeLists.txt
port-build --o-tree ported CMakeLists.txt
grep 'project(app CXX HIP)' ported/CMakeLists.txt
```

# SEE ALSO

*gpuport-port*(1), *hipify*(1)
