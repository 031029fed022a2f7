port-check(1)

# NAME

port-check - compile a ported tree for an AMD GPU, and say why a file fails

# SYNOPSIS

*port-check* [_option_]... *--logs* _dir_ _tree_ <_list_

# DESCRIPTION

*port-check* is the *--check* of *gpuport-port*(1). _list_ holds the sources and headers
of _tree_, as paths from it, each ended by a NUL. No GPU is needed, nothing is linked,
and no file of the tree changes.

Every *.cu* and *.hip* file is compiled for host and device. So are the C and C++ files
that use CUDA or HIP: for the host alone, unless *compile_commands.json* says
otherwise or the tree has no *.cu* file.

A row of *gpuport-places*(5) is printed for each, with its first error and a status:

*ok*
	It compiles.

*included*
	It does not compile alone, and no database lists it, but a file that includes it
	compiles. It counts as compiling, and the summary says how many such files there are.

*missing*
	A header was not found that is not NVIDIA's: a ROCm library, a third party's,
	or one that the build generates. The file may be ported well.

*failed*
	Any other error, or a header of NVIDIA's, even where CUDA is installed and it
	is found: the port needs work.

## Flags

*compile_commands.json* may be the CUDA build's or the ported one's, made here or on
another machine. Include folders, macros and the language standard are taken from
it, also through response files; no other flag is, and its compiler is not run.
Paths into the source are moved into _tree_, and the CUDA toolkit's are dropped.

For a file that no database lists, the standard is C++17, and each header that it
includes is looked for in the tree. Of several with one name, the nearest wins,
unless it lies in a folder with a build of its own.
Macros come from the nearest Makefile, or the *CMakeLists.txt* files above it: those
that are set always, or under the switch for the GPU. A switch for HIP that the
sources test, such as *USE_ROCM*, is defined, and named in a remark.

# OPTIONS

*--logs* _dir_
	Keep the messages of each file that fails in _dir_/_file_*.log*.

*--arch* _gpu_
	Compile for _gpu_. The default is gfx90a, which has 64 lanes; gfx1030 has 32.

*--compiler* _clang_
	The default is *$HIPCXX*, else the clang of *$ROCM_PATH* or */opt/rocm*, else the
	newest in */usr/bin*. A *$ROCM_PATH* without a compiler, such as *gpuport-headers*(1)
	makes, gives only the headers.

*-p*, *--commands* _path_
	Take flags from this *compile_commands.json*, or from the one in this folder.

*--search* _dir_
	Without *-p*, use the first one in _dir_ or in a folder of it. May be repeated.

*-I* _dir_, *--isystem* _dir_, *-D* _macro_[*=*_value_]
	For every file. Name another release's HIP headers with *--isystem*: with *-I*,
	those in */usr/include* win.

*-j*, *--jobs* _n_
	Compile _n_ files at once. The default is the number of cores.

# EXIT STATUS

*0* if every file compiles. *1* if one does not. *2* for misuse, a malformed database, a
compiler that cannot build an empty HIP file, or one that ran out of memory, of
disk, or of its 20 minutes for a file.

# EXAMPLES

```
mkdir tree
echo '__global__ void nothing() {}' | hipify >tree/a.cu
printf 'a.cu\\0' | port-check --logs logs --arch gfx1030 tree | grep '^a.cu,ok'
```

# SEE ALSO

*gpuport-port*(1), *gpuport-headers*(1), *stats-merge*(1)
