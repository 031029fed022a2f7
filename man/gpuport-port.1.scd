gpuport-port(1)

# NAME

gpuport-port - port a CUDA repository to HIP, and keep the port up to date

# SYNOPSIS

*gpuport-port* [_option_]... _src_ _out_

*gpuport-port* [_option_]... *--in-place* _dir_

# DESCRIPTION

*gpuport-port* copies the tree _src_ to _out_. On the way, *hipify*(1) ports the C, C++
and CUDA sources, several processes at once, and *port-build*(1) ports the files of
CMake, make, autotools and Meson, and the *setup.py* of a PyTorch extension. A template, _file_*.in*, is ported like _file_. Names stay as they
are, *.cu* included. _src_ is only read.

It prints a summary, and leaves these in _out_:

[[ *.gpuport/report.html*
:[ what may be wrong, what stops the build and what is slow, with remedies
|  *.gpuport/report.json*
:  the same for scripts; see *stats-merge*(1)
|  *.gpuport/places.csv*
:  the lines that need a person; see *gpuport-places*(5)
|  *.gpuport/statistics.csv*
:  the statistics, in hipify-clang's form
|  *.gpuport/check/*
:  the logs of *--check*, *--build* and *--test*
|  *.gpuport/manifest*, *base/*
:  the last port, which the next merge needs: keep or commit them
|  *gpuport_compat/*
:  the headers and build helpers that the port needs, if any

## What is copied

Modes, empty folders and symbolic links are kept. Links are never followed: a
loop, or a link that leads out of the tree, is copied and named. An absolute link
into _src_ becomes a relative one. Submodules are ported like any other folder.

Left out are *.git*, *.hg* and *.svn*, object files, CMake's own files, and build trees:
folders with *CMakeCache.txt* or *config.status* but no project of their own, with
*meson-private*, or with *CACHEDIR.TAG*. A *.git* in _out_ is never touched.

CUDA in Fortran, Python, Julia and other languages, PTX files, and other build systems
are copied as they are, and listed in the report.

## One tree for both vendors

With *--keep-cuda*, the sources keep CUDA's names, and without a switch the tree
builds as before and needs nothing of HIP. With it, the headers in
*gpuport_compat/cuda/include* map the names in use.

[[ *Build*
:[ *For AMD*
|  make
:  *make USE_HIP=1*
|  CMake
:  *cmake -DUSE_HIP=ON*
|  PyTorch
:  as before, with PyTorch for ROCm
|  any other
:  *gpuport_compat/cuda/bin/with-hip* _command_

A line of a source changes only where a macro cannot do the work. It then stands
twice, under *#ifdef \_\_HIP_PLATFORM_AMD\_\_*, unless nvcc reads the new form as it
read the old. When the sources use a new name of CUDA's, port again.

## A project that already builds for AMD

The summary's first line names the project's switch, such as *cmake -DGGML_HIP=ON*.
The build files that have it stay as they are. So do its shim (a header that maps
CUDA's names to HIP's), the names that the shim defines, and other vendors' back
ends. In a file that includes the shim, only names that it lacks are ported. Other
files are ported as usual. *--build* turns the switch on.

## PyTorch extensions

PyTorch for ROCm renames as it builds, and mends nothing else. So PyTorch's own
names, such as *at::cuda* and *ATen/cuda/*, are left for it, and the rest of the source
is ported here. *setup.py* gains two lines, which load a helper that translates
nvcc's flags as the script runs, and keeps the renamer off *std::max* and its kin. With PyTorch for CUDA it does nothing.

## Porting again

Mend the port by hand, and run the same command when _src_ or gpuport's rules have
changed. Each file is merged three ways, from the last port, your version and the
new port. Files that did not change are not rewritten.

[[ *Upstream*
:[ *You*
:[ *Result*
|  changed
:  changed other lines
:  both changes
|  changed
:  changed the same lines
:  a conflict, marked in the file as git marks it
|  removed
:  nothing
:  removed
|  renamed
:  edited or removed
:  your change follows the file
|  changed
:  renamed
:  the change follows your file
|  removed
:  edited
:  your file stays; _file_*.conflict* says why
|  changed
:  removed, or changed a binary file or link
:  yours stays; _file_*.conflict* is upstream's

A rename is found by content. Comments, includes and lines that another file of
the last port also has are no evidence. Of the other lines, at least half, and
three or all, must be the same. If two files are about as likely, the nearer name
wins. What is still in doubt counts as a removal, and so as a conflict.

A conflict is reported by every run until its marks, or its *.conflict* file, are gone.
Until then the file is left alone, and what upstream did meanwhile is merged
afterwards.

The first port goes into a folder that is new, or holds nothing in its way.

## When something goes wrong

A source that is binary, or larger than 64 MiB, is named and copied as it is, and
so is a build file of more than 16 MiB. A file or folder that cannot be read is
named and left out. If either was ported before, that port stays. The rest of the
tree is ported, and the exit status is 2. *--exclude* accepts such a file as it is.

After a kill or a full disk, run the command again: it ends as an undisturbed run
would have. If a porter could not write a file, an earlier port is left as it was.
Two runs cannot work in one _out_ at once.

# OPTIONS

*--in-place*
	Port _dir_ itself. The first version of each file that changes is kept as
	_file_*.prehip*. A later run ports the files as they then stand, so no edit is lost.

*--keep-cuda*
	Make one tree for both vendors; see above.

*--exclude* _glob_
	Copy what matches as it is: a name, a path from the root, or a folder. May be
	repeated.

*--hip-version* _x.y_, *--capability* _x.y_, *--roc*, *--miopen*, *--rules* _dir_
	As for *hipify*(1).

*-j*, *--jobs* _n_
	Run _n_ processes at once. The default is the number of cores.

*--check*
	Compile the port for an AMD GPU with *port-check*(1), which needs no GPU and
	changes no file. The last line is then "_n_ of _m_ compile". A *compile_commands.json*
	in _src_ or _out_, or in a folder of either, gives the flags.

*--build*[*=*_command_]
	Configure, compile and link a scratch copy of the port with its own build system,
	or with _command_; see *port-run*(1). *This runs the project's own code.* The report
	tells a missing dependency from a fault of the port.

*--test* _command_
	Repeat that build under *hipsim*(1), and then run the shell command at the top of
	the copy, where the programs run on the CPU. The report gains the verdict and
	hipsim's findings. A test that fails on 64 lanes is tried on 32 too, and the
	verdict says whether it passes there.

*--time-limit* _seconds_, *--disk-limit* _MiB_
	Stop a build or a test that takes or writes more.

*--arch* _gpu_
	The AMD GPU for the options above. The default is gfx90a.

*--compiler* _clang_, *-p* _path_, *-I* _dir_, *--isystem* _dir_, *-D* _macro_
	For *--check*; see *port-check*(1).

# EXIT STATUS

*0* if the tree is ported, with or without warnings. *1* if a conflict is open, a
checked file does not compile, or the build or the test fails. *2* for misuse, _out_ inside _src_, a file that could not
be ported, or a fault of the host.

# EXAMPLES

Port a tree, mend the port, and port again after a change upstream:

```
mkdir app
printf '%s\\n' '#include <cuda_runtime.h>' '' 'int size = 1;' '' \\
    'void stop() { cudaDeviceReset(); }' >app/app.cu
gpuport-port app app-hip

sed -i 's/size = 1/size = 64/' app-hip/app.cu
echo 'void wait() { cudaDeviceSynchronize(); }' >>app/app.cu
gpuport-port app app-hip
grep 'size = 64' app-hip/app.cu
grep hipDeviceSynchronize app-hip/app.cu
```

Run a program's own check on a simulated gfx90a:

```
mkdir sum
cat >sum/sum.cu <<'END'
__managed__ int total;
__global__ void add() { atomicAdd(&total, 1); }
int main() { add<<<2, 50>>>(); return cudaDeviceSynchronize() || total != 100; }
END
printf 'sum: sum.cu\\n\\tnvcc sum.cu -o sum\\n' >sum/Makefile
gpuport-port --test ./sum sum sum-hip | grep 'test: passes on 64 lanes'
```

# SEE ALSO

*hipify*(1), *hipsim*(1), *port-build*(1), *port-check*(1), *port-headers*(1), *port-run*(1),
*port-tree*(1), *stats-merge*(1), *gpuport-libraries*(7)
