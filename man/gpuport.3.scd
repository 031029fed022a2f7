gpuport(3)

# NAME

gpuport, gp_version - tuned BLAS kernels on the caller's OpenCL queue and buffers

# SYNOPSIS

```
#include <gpuport.h>

const char *gp_version(void);

cc program.c $(pkg-config --cflags --libs gpuport)
```

With CMake, find_package(gpuport) gives the targets gpuport::gpuport, gpuport::blas and
gpuport::clblast.

# DESCRIPTION

libgpuport chooses a kernel for each call, generates and builds it when it is first
needed, and enqueues it. Calls return without waiting. Every function is thread-safe,
and any number of queues, contexts and devices may be used. The library never prints
an error or exits. *gp_version*() gives its release, such as "0.1.0".

[[ *gp_gemm*(3)
:< multiply matrices
|  *gp_blas*(3)
:  the other BLAS routines
|  *gp_conv*(3)
:  convolutions
|  *gp_gemm_explain*(3)
:  build ahead of time; learn the config, the reason and the scratch size
|  *gp_heuristics_load*(3)
:  replace the trees
|  *gp_release*(3)
:  free what is held for a context

# CHOICE

A call that gives no *config* gets the first of these that has an answer:

. The user's trees, from GPUPORT_HEURISTICS or *gp_heuristics_load*(3).
. The trees that ship in share/gpuport/heuristics.
. The built-in rules, which suit any GPU or CPU.

A tree matches by exact device, then architecture, then vendor: see
*gpuport-mlgo*(5). Another driver or generator version is noted in the explanation,
and is no miss. Arm's own trees are used on the Mali that they name.

A shape that was tuned gets its leaf's config. For any other shape, the leaf's config
and the winners of the 48 nearest tuned shapes each take the *split* that suits the
new depth and number of tiles. The generator's cost model then chooses among them,
with more trust in a config the nearer it won, and most in a leaf that has shapes on
all sides. That trust is slight on Hopper, where the model was fitted. The next source is asked if
no config fits the device, or if the model
expects the built-in rules to be clearly faster. A poor choice costs time, never
correctness.

The choice is made once for each distinct call on a queue.

*make heuristics NAME=cpu*, or *NAME=hopper*, regenerates a shipped file on the
default device.

# BUILDS

The first call that needs a kernel waits for its build. There are two ways round that.

*kcache*(1) builds the kernels for a list of shapes ahead of time, into your cache or into a
folder that others name in GPUPORT_KERNELS. *gpuport-nightly*(7) can publish one with its trees.

With GPUPORT_BUILD=background, a call whose kernel is not built runs the best one that is, while a
thread of the library builds the other for later calls. Only the first call of a kind waits, for a
kernel that serves every size and alignment. In f32, f64, c32 and c64 without an epilogue, a kind is
all the products of a type, or its triangular solves; otherwise it is also one order, transposition and
epilogue, with beta 0 or not. A convolution waits for each new geometry, a streaming op
for its first kernel, and a call with a *config* and *gp_gemm_prepare*(3) for theirs.

Results then need not repeat exactly, since two kernels may add in different orders. exit(),
fork() and *gp_release*(3) wait for a build that has begun.

# CACHE

Built kernels are kept on disk, so a second process compiles nothing. An entry is
keyed by the source without its header comment, the options, the device, the driver and the library's release, and carries a
checksum: a new driver or a damaged entry compiles again. Processes may share the
folder. Since entries are code, a folder that others can write to is not used. A
folder that cannot be written is no error.

# COMPATIBILITY

A program built against an earlier gpuport.h runs on this library unchanged.

- The argument structs begin with *size*, which their \_make functions set. They grow only
  at the end, and a new field's zero means what the call meant without it. Fields that
  the program's header lacked count as zero. A program built for a later library
  gets GP_INVALID.
- *gp_matrix*, *gp_conv_shape*, *gp_explanation* and *gp_error* have no size and never change.
  More about an operand becomes a field of the arguments, and more to report a new function.
- Enums and flags gain values at the end.

The functions of gpuport.h have the symbol version GPUPORT_0. All other symbols are for
the tools of the same release, and their version names it.

# ENVIRONMENT

Set-user-ID programs ignore all of these.

*GPUPORT_HEURISTICS*
	A file of trees, or a folder of \*.mlgo files, read at the first call. If it is
	absent or invalid, calls fail with GP_INVALID.

*GPUPORT_SHIPPED*
	*off* ignores the shipped trees.

*GPUPORT_CACHE*
	The cache's folder, or *off*. The default is $XDG_CACHE_HOME/gpuport, or
	~/.cache/gpuport.

*GPUPORT_KERNELS*
	A published cache, which is only read. Its entries are code, so naming it trusts its
	owner. It is ignored if anyone else can write to it.

*GPUPORT_BUILD*
	*wait* (the default) or *background*. It is read when the library is loaded.

*GPUPORT_CACHE_MB*
	The cache's cap in MiB (512). The entries unused the longest make way.

*GPUPORT_DISABLE*
	Features of the device to do without: see *gpuport-device*(5).

*GPUPORT_LOG*
	*off* (the default), *warning* or *trace*. The trace has each call, for
	*kshapes*(1), and each choice and build.

# EXIT STATUS

Functions return an *enum gp_status*. On failure they also fill in the *status* and
*message* of a *struct gp_error*, unless it is null.

[[ GP_OK
:< success, which is 0
|  GP_INVALID
:  a bad argument, config or file
|  GP_UNFIT
:  the call is sound, but beyond this device
|  GP_MISS
:  no tree answers; the library's own calls fall back instead
|  GP_BUILD
:  the kernel did not compile
|  GP_LAUNCH
:  the device refused the kernel
|  GP_HOST
:  a fault of the host: disk, memory, a lost device

# EXAMPLES

A whole program is installed with the library:

```
cc "$(pkg-config --variable=datadir gpuport)/examples/gemm.c" -o gemm \\
    $(pkg-config --cflags --libs gpuport)
./gemm 2 2 2
```

# SEE ALSO

*gp_gemm*(3), *gpuport-clblast*(7), *kcache*(1), *mlgo-train*(1), *mlgo-query*(1), *gpuport-config*(5), *gpuport*(7)
