port-run(1)

# NAME

port-run - build or test a ported tree in a scratch copy, and say why it fails

# SYNOPSIS

*port-run* [_option_]... *--logs* _dir_ _tree_

# DESCRIPTION

*port-run* is the *--build* and *--test* of *gpuport-port*(1). It copies _tree_ into *$TMPDIR*, and there
configures, compiles and links it for an AMD GPU, going on after errors. No GPU is
needed. *The project's own code runs*, with your rights: the copy keeps a build's
files out of _tree_, and is no sandbox.

The build system is found at the top of _tree_, else in *src* or in the only folder
that has one. Of several, that with a switch for AMD wins, and then one that
speaks of a GPU. A *CMakeLists.txt* or *meson.build* with no *project* is passed over.

[[ *File*
:[ *Command*
|  *setup.py*
:  *python3 setup.py build_ext --inplace*, with PyTorch for ROCm
|  *CMakeLists.txt*
:  *cmake -S . -B build*, *cmake --build build*
|  *meson.build*
:  *meson setup build*, *ninja -C build*
|  *configure*, *configure.ac*
:  *./configure*, *make*
|  *Makefile*
:  *make*

The project's switch for AMD is turned on. Without one, its switch for CUDA is,
such as *GPU=1*, since that now leads to the ported code.

If *ROCM_PATH* names headers alone, as *gpuport-headers*(1) leaves them, the build is
given a whole ROCm made of those, the newest clang and the installed HIP runtime.
Every object can then compile, and a link that needs another library names it.

A library that CMake does not find would stop it for all targets. Here it fails only the links
that need it, because *GPUPORT_KEEP_GOING* is set.

## Failures

Each failure is a row of *gpuport-places*(5). Its kind is *dependency* if a header,
library, package or program is not installed here, so that the port may be right.
It is *error* or *link* if the port needs work. The verdict counts both:

```
make fails (objects: 1 of 3 compile; links that fail: 1; missing dependencies: 2, faults of the port: 1)
```

A command is stopped, with all that it started, if it reads its standard input and
waits, does nothing for a minute, passes a limit below, or prints more than 64 MiB.
The verdict says which, and names the program.

## Tests

With *--test*, the build and then the test run under *hipsim*(1). A tree with no build
system is only tested. The test starts at the top of the copy, so CMake's and
Meson's programs lie in *build*. If the tree has a Makefile too, make builds it
unless the test says "build" or "cmake".

Each of hipsim's findings is a row of the kind *finding*, and fails the test; if it is
a function that hipsim lacks, the verdict says that instead. After a
failure on 64 lanes, all is done again for gfx1030:

```
fails on 64 lanes (gfx90a; exit status 1) and passes on 32
```

# OPTIONS

*--logs* _dir_
	Keep each command's output there, as *build.log*, or with *--test* as
	*build-*_gpu_*.log* and *test-*_gpu_*.log*.

*--command* _command_
	Build with this shell command, at the top of the copy. *GPU_TARGETS* names the GPU,
	and *MAKEFLAGS* holds *-k* and *-j*.

*--test* _command_
	See above.

*--arch* _gpu_
	The default is gfx90a.

*--switches* _file_
	The project's switches, as *port-tree*(1) lists them.

*--facts* _file_
	Append the verdict to this table for *stats-merge*(1), instead of printing it.

*--time-limit* _seconds_
	For one command. The default is 7200.

*--disk-limit* _MiB_
	What one command may write in the copy and in its *$TMPDIR*. The default is half of
	what is free, up to 32768.

*-j*, *--jobs* _n_
	The default is the number of cores.

# FILES

In *share/gpuport/build*, *systems.csv* holds each build system's command, and
*causes.csv* the messages by which failures are told apart.

# EXIT STATUS

*0* if the build or test succeeds. *1* if it fails or is stopped. *2* for misuse, an unknown
build system, a test's program that is not found, a hipsim that cannot start, or a fault of the host.

# EXAMPLES

```
mkdir tree
printf 'all:\\n\\tno-such-generator\\n' >tree/Makefile
port-run --logs logs tree | grep 'no-such-generator,dependency'
```

# SEE ALSO

*gpuport-port*(1), *hipsim*(1), *port-check*(1), *gpuport-headers*(1)
