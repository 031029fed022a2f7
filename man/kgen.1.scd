kgen(1)

# NAME

kgen - print an OpenCL kernel, or list the jobs that fit a device

# SYNOPSIS

*kgen* [_option_]... [_key_=_value_]... [_job_.csv]

*kgen* *--list* [_option_]... [_key_=_value_]... [_shapes_.csv]...

# DESCRIPTION

*kgen* reads one job (*gpuport-tables*(5)) and prints a stand-alone OpenCL C 1.2 file
for it. Without a *config* (*gpuport-config*(5)) it takes the one that *gp_gemm*(3)
would run. The device is named on standard error.

Sizes are arguments of the kernel. The file serves every problem of the same types,
order, transposes and epilogue that meets the *needs* lines of its header. *kbench*(1)
verifies and times it, edited or not.

# OPTIONS

*--list*
	Print, for each problem, the jobs that fit the device and could be fast, in the
	order of the cost model. This is the space that *ktune*(1) searches.

*--family* _list_
	List these families, and not those that suit the device.

*--keys*
	Print the keys of a config, with their values and defaults.

*--device* _device_
	An index, part of a name, *gpu* or *cpu*. The default is *GPUPORT_DEVICE*, else the
	first GPU, else the CPU.

*--for* _file_
	Take the device from a description (*gpuport-device*(5)). No driver is needed.

*--update* _list_
	Narrow the update of C, which otherwise follows the job's beta. *set* never reads
	C. *sum* adds to C as it is, and with *beta* scales it first; both make 1 the
	default of beta. *no-alpha* leaves alpha out. *set* with *beta* is refused. The other
	choices of the update are keys of the config.

*--debug* _list_
	Print values from inside the kernel: *loads* of A and B from global memory, and
	*stores* to C. With *copy=tma*, only each tile's first element is shown. Without this
	option the kernel has no trace of it. Each value follows the prefix that Polly
	uses, which ends in a blank, a line break and two blanks:

```
> block-id: 1 0 0 | thread-id: 3 0 0 
  C[3][1] = 19.000000
```

*--debug-block* _x_,_y_,_z_; *--debug-thread* _x_,_y_,_z_
	Only this work-group, or this work-item of each group, prints. Kernels are
	launched in one dimension, so _y_ and _z_ are 0.

# THE HEADER

The comment at the top says how to launch the file. libgpuport and *kbench* do just
what it says, so an edit there takes effect.

[[ *job:* and *config:*
:< What the file was printed for.
|  *options:*
:  For clBuildProgram.
|  *needs:* _formula_
:  It must not be 0.
|  *let:* _name_ = _formula_
:  A number for later lines and for the arguments.
|  *launch:* _kernel_, _groups_, _size_
:  Enqueue _groups_ work-groups of _size_ work-items, in one dimension, after the launch before. No groups means no launch.
|  *scratch:* _formula_
:  The bytes of the argument *scratch*. Zero its first 262144 once: they are counters, which each call leaves at zero. Calls that may overlap need a scratch each.
|  *image:* _if_, _offset_, _width_, _height_
:  After the first launch, copy scratch from _offset_ into the argument *image*: RGBA, of float or half.

Formulas have C's integer operators, and *min*, *max* and *ceil*(_a_, _b_), which is _a_/_b_
rounded up. Their variables are the problem's sizes, leading dimensions, offsets,
strides and zero points; the config's *split*, *wave*, *band*, *v0* and *h0*; and these,
which are 0 or 1:

[[ *alpha_is_1*, *beta_is_0*, *beta_is_1*
:< As they say.
|  *is_small*
:  No matrix, padded by 128 each way, spans 2^30 elements, nor does the batch of C. Larger problems get a kernel with 64-bit indexes.
|  *b_is_packed*
:  The scratch still holds this B from the last call.

Every kernel of the file takes the list *ARGUMENTS*. Offsets and strides count
elements, or bytes in some formats of *gpuport-quantised*(7), which also has *a_scales*, *b_scales*
and *b_zeros*. Where alpha is 0, pass k = 0, so that A and B are not read. Where k is 0,
pass alpha = 0, unless the type is qasymm8. Where m, n or batch is 0, launch nothing. A header line may have 1024 bytes, and a file 8 launches.
On a CPU, the families panels and depthwise do nothing in a launch in two dimensions,
by which the library has the driver load them.

# THE //@@ LINES

Hopper's *wgmma* instructions need the target sm_90a, and NVIDIA's OpenCL driver builds only for sm_90.
So the file has each of them as a comment of PTX, behind a marker:

```
asm volatile("//@@wgmma.fence.sync.aligned;");
```

Built as it stands, such a kernel multiplies nothing. libgpuport and *kbench* take three more steps,
and so must a program of your own:

. Read the program's binary, which is PTX text.
. Overwrite each *//@@* with blanks, and change *.target sm_90* to *sm_90a*.
. Build that text with clCreateProgramWithBinary.

*GPUPORT_DISABLE=wgmma* gives a file that needs none of this.

# ENVIRONMENT

*GPUPORT_LOG=trace* prints the source after each pass of the generator.
*GPUPORT_HEURISTICS* and *GPUPORT_DISABLE* are as in *gpuport*(3).

# EXIT STATUS

0 on success. 2 for misuse, a bad row, a malformed config, a config that the device
cannot run, or no device; nothing is printed then.

# EXAMPLES

```
kgen m=512 n=512 k=64 >gemm.cl
kbench gemm.cl

kgen --list m=64 n=64 k=64 >jobs.csv
head -n 2 jobs.csv | kbench

kgen --for "$(pkg-config --variable=datadir gpuport)/devices/h100.csv" \\
    m=4096 n=4096 k=4096 dtype=f16 trans_b=1 >hopper.cl
```

# SEE ALSO

*kbench*(1), *gpuport-config*(5), *gpuport-internals*(7)
