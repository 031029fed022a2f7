gpuport(7)

# NAME

gpuport - port CUDA code to HIP, and tune OpenCL matrix products

# DESCRIPTION

gpuport does two batch jobs, with small tools that talk through files and pipes.

```
port  repository -- hipify --> HIP tree -- its own build, and its tests under hipsim --> report

tune  logs -- kshapes --> shapes -- ktune --> results -- mlgo-train --> trees
                                    |   ^        |                       |
                             kgen, kbench     kreport            gp_gemm, mlgo-query
```

They serve different programs. Ported code calls AMD's libraries. Tuning serves
programs that call OpenCL: through *gp_gemm*(3), CLBlast's interface, the BLAS library, a kernel that *kgen*(1)
prints, or a file for Arm Compute Library.

# SETTING UP

In a checkout, *make demo* installs what is missing with apt, and runs both jobs. The tests
run on Debian 12. Debian 13 has been tried once, and Ubuntu never. Then either *make install* (with *PREFIX* and *DESTDIR* as usual), or
*make deb*, or use the build in place:

```
export PATH=$PWD/build/bin:$PATH MANPATH=$PWD/build/share/man:
export PKG_CONFIG_PATH=$PWD/build/lib/pkgconfig
```

*kbench --devices* lists the OpenCL devices. The tools take the first GPU, else the CPU,
and always say which: a CPU in a GPU's place is right, and a thousand times slower.
A container may hold NVIDIA's driver and not register it. Then set
*OCL_ICD_FILENAMES=libnvidia-opencl.so.1* for CUDA's loader, or for Debian's put that
name in _/etc/OpenCL/vendors/nvidia.icd_.

# PORTING

*gpuport-port --check* _src_ _out_ copies the tree, ports its sources and build
files, and compiles each source for an AMD GPU. It needs no CUDA and no GPU. Its
last line reads "N of M compile".

*--build* also runs the project's own build system. *--test* _command_ then runs your tests on a
simulated AMD GPU, *hipsim*(1), which finds faults such as a mask of 32 bits on a wave of 64 lanes.
*--keep-cuda* makes one tree that builds for both vendors. A project that needs a newer HIP or ROCm's
libraries gets their headers from *gpuport-headers*(1).

Open _out/.gpuport/report.html_. It lists what may be wrong, then what stops the build, then
what is slow, and gives each place with its reason and remedy.

Mend the rest in _out_. When upstream moves on, run the same command: your edits are
merged with its changes, and conflicts are marked.

# TUNING

. *Record what your application calls.* For cuBLAS, run it with *CUBLAS_LOGINFO_DBG=1
  CUBLAS_LOGDEST_DBG=cublas.log*. *kshapes*(1) turns this and other logs into a table of
  shapes with counts. You can also write one: see *gpuport-tables*(5).
. *Tune.* *gpuport-tune --budget* _seconds_ _shapes.csv_ _out_ searches, verifies every result,
  and trains trees into _out/heuristics.mlgo_. A few seconds a shape do on a GPU; a CPU
  builds slowly, and wants more. Run it again to go on.
. *Publish.* _nightly.mk_ does the same every night, and replaces the published trees only by
  ones that are right and no slower: see *gpuport-nightly*(7).
. *Use them.* A program that calls *gp_gemm*(3) reads the file or folder that
  *GPUPORT_HEURISTICS* names, with no rebuild. Shapes that were never measured get a pick
  too. With no trees of yours, it uses those that ship for Hopper and for CPUs, and
  else built-in rules.

# CONVENTIONS

Data goes to standard output, and remarks to standard error. Every tool has *--help*
and *--version*. Messages read "tool: file:line: what is wrong". Files are replaced by
rename or appended to by whole lines, so a signal or a full disk loses no finished work.

# EXIT STATUS

[[ 0
:< Done. Warnings and unfit rows do not change it.
|  1
:  A negative answer: a file that does not compile, a conflict, a wrong kernel, a problem with no result, a miss, a regression.
|  2
:  Misuse, bad input, or a fault of the host.

# EXAMPLES

Port the example that is installed with gpuport, and run it on a simulated GPU:

```
share=$(pkg-config --variable=datadir gpuport)
gpuport-port --check --test ./heat "$share/examples/heat" heat-hip
```

Go from a log to published trees. Use your own log, and a budget of minutes:

```
kshapes "$share/examples/cublas.log" >shapes.csv
cat >Makefile <<END
SHAPES = shapes.csv
BUDGET = 3
include $share/nightly.mk
END
make
```

Build a program that calls *gp_gemm*, and see it choose from them:

```
cc "$share/examples/gemm.c" -o gemm $(pkg-config --cflags --libs gpuport)
GPUPORT_HEURISTICS=heuristics ./gemm 384 2048 512
```

# SEE ALSO

*gpuport-port*(1), *gpuport-tune*(1), *gpuport*(3), *gpuport-quantised*(7), *gpuport-targets*(7), *gpuport-performance*(7), *gpuport-internals*(7)
