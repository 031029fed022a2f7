port-build(1)

# NAME

port-build - port build files from CUDA to HIP

# SYNOPSIS

*port-build* [_option_]... [_file_]...

# DESCRIPTION

*port-build* prints each file with its language, packages, compiler, flags and
libraries ported. Comments, messages and the project's own names stay, and so does
every other byte. Porting twice changes nothing. What has no counterpart, such as
NPP or *nvidia-smi*, stays with a warning. Name the files from the root of their
tree, all in one run: a target or macro that one of them defines is the project's
own in all, and a variable is followed through the files that include each other.

## Flags

[[ *nvcc*
:[ *Becomes*
|  *-arch*, *-gencode*, *-code*
:  one *--offload-arch*; CMake passes it itself
|  *-Xcompiler* _a_*,*_b_
:  _a b_; those that would change a kernel get *-Xarch_host*
|  *-rdc=true*, *-dc*, *-x cu*
:  *-fgpu-rdc*, *-fgpu-rdc -c*, *-x hip*
|  *--use_fast_math*
:  contraction, flushed denormals and fast division, for device code only
|  *-G*, *-lineinfo*
:  *-g -O0*, *-gline-tables-only*
|  *-Xptxas*, *-ccbin*, *--expt-*\*
:  nothing

A flag that other programs have too, such as *-G*, is changed only in a line or a
variable that reaches nvcc. As with nvcc, kernels are optimised whatever *-O* says,
unless *-G* is given.

## Makefiles

*nvcc* becomes *hipcc*, and *-lcublas* becomes *-lhipblas*. */usr/local/cuda*, a cluster's */sw/cuda/12.4*,
*CUDA_HOME* and *CUDA_PATH* become *ROCM_PATH*. Two variables get a default where they are used:

*ROCM_PATH*
	Where ROCm is. By default, what *hipconfig* says.

*GPU_TARGETS*
	The GPUs to compile for, separated by commas. By default the machine's first
	one, or else gfx90a.

Where objects follow sources in one command, they get *-x none*, and C's standard
follows C++'s where a C file is compiled. Links after *-dc* or
*-rdc=true* link the device code, and *-dlink* gives an object, as nvcc does. A variable
for the architecture, as in *-arch=$(ARCH)*, may now be set to an AMD GPU's name.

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

## Autotools, Meson and PyTorch

*configure.ac*, its macros and *configure* are ported alike, so autoconf need not run
again. Probes of CUDA's headers, libraries and functions become probes of HIP's.

Meson has no HIP language, so its CUDA language stays, and is served by
*gpuport_compat/cuda/bin/nvcc*, a script that runs hipcc with the meaning of nvcc's
flags. Run *meson* and *ninja* by *with-hip*, from the same folder.

A *setup.py* that builds a PyTorch extension loads *gpuport_compat/pytorch.py*, which
passes its flags through that script.

# OPTIONS

*--syntax* *cmake*|*make*|*autoconf*|*meson*|*python*
	What the files are. By default their names say, and what is not known is make's.

*--keep-cuda*
	Add the switch *USE_HIP*, and change nothing without it. A Makefile gains a block at
	its top that puts the script above in the place of nvcc. A CMake command that HIP
	needs in another form is there in both.

*--define* _macro_
	Define the macro by which the project's sources choose HIP.

*--roc*
	Link rocBLAS and its kin too, for sources that *hipify --roc* has ported.

*--o-tree* _dir_
	Write _file_ to _dir_/_file_, with the helpers that it needs, and print the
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
