gpuport-rules(5)

# NAME

gpuport-rules - the tables by which hipify ports names, headers and calls

# DESCRIPTION

Rules are CSV tables in *share/gpuport/rules*, and in any folder given to *hipify*(1) by
*--rules*. Those folders are read first, and the files of a folder in byte order. A name
may have several rows: the first that fits *--hip-version* wins.

A file is named _library_*.csv* or _library_*-*_anything_*.csv*; the second form is read first.
*libraries.csv* gives each library its name in the statistics.

# COLUMNS

Only *cuda* is required.

*cuda*
	What the row is about; see KEYS.

*hip*
	The target. If it is empty the name is left, with a warning. *-* drops the name, or
	the line of a header.

*since*, *until*
	The first ROCm release that has the target, and the first that has it no more.

*roc*, *roc_since*, *roc_arguments*, *roc_needs*
	Used under *--roc* where *roc* is filled. For the library *dnn* they are also used
	under *--miopen*, and wherever *hip* is empty.

*type*
	The type in the statistics, such as *memory*, *type*, *numeric_literal* or *define*. The
	default is *library*. Three decide where a row applies: a type that begins with
	*include* is for a header; a *namespace* matches only as one; and a *device_function*
	without a leading underscore matches only where it is called. A row of the type *string*
	warns of each string that holds its key.

*deprecated*, *removed*, *hip_deprecated*
	The release of CUDA, or for the last of ROCm, or *yes*. A warning says so.

*arguments*
	The arguments that the target takes; see ARGUMENTS.

*needs*
	A header that the target needs. Those under *gpuport/* are *gpuport-compat*(7).

*with*
	The row applies only to a file that holds this text, or one of several joined by *|*.

*without*
	The row does not apply to a file that holds one of these words. The name's next row does.

*traits*
	The row renames nothing. It puts the name on lists that the checks read, such as *atomic*,
	*image* or *host_math*. *runtime-traits.csv* has them all.

*note*
	The remedy in the warning. With a target, the name is ported and warned of.

# KEYS

[[ *form*
:[ *matches*
|  cudaFree
:  the name, unless it is a member or lies in a namespace
|  cub::WarpReduce
:  the name after that namespace, or after an alias of it
|  .warpSize
:  a member, unless its object is known to be of your own type
|  \*.type
:  a member of the structure named by *with*, which _prelude.h_ must declare
|  #if NAME
:  the name in a condition
|  struct cudaLaunchParams
:  the name after that keyword
|  cuda##
:  the start of a name that a macro pastes together
|  cublas\*
:  other names with that prefix, if it ends in \_ or a capital follows
|  device ilogb
:  a call in device code, for which only the *note* is used
|  ptx bar.warp.sync m
:  inline PTX; see *gpuport-ptx*(7)
|  cuda_fp16.h
:  a header
|  cub/
:  other headers in that folder; a target that ends in / keeps the rest of the path

# ARGUMENTS

A pattern is the new list of arguments. *$1* is the first old one, and *$3...* is the third
and all after it, which may be none. A pattern fits a call that has as many arguments as
its highest number. Of several patterns, joined by " | ", the first that fits is used. If
none does, the call is renamed and warned of.

- *$0* alone, for a member without arguments, passes its object to the target.
- A pattern may begin with _name_*:* to call another function.
- It may end with *; $4* for an argument that is dropped, or with *; $4=*_name_ for one that is
  dropped only if it is that name. *0* also stands for *NULL* and *nullptr*.
- *<$1, 32>* gives the values of the arguments that the use of a template leaves out.
- *reinterpret_cast<*_type_*>($1)* is left out where the argument has that cast already,
  and is written in C's style in a *.c* file.

# THE PRELUDE

_prelude.h_, beside the tables, is what the parse knows of CUDA: the execution spaces, vectors,
halves and handles. Other types and constants that have a rule are declared as opaque.

# WHERE THE TABLES COME FROM

*derive/run*, beside the tables, makes *runtime.csv*, *driver.csv*, *device.csv*, *complex.csv*
and *rtc.csv* from the headers of CUDA and HIP. It respells each name by the rules and
exceptions in *derive/spellings.txt*. A spelling is a target only if HIP declares it as the
same kind of thing, and for a function with the same number of parameters. Device
functions that every HIP has need no row.

The tables were made from CUDA 11.8, 12.9 and 13.0, and from HIP 5.2 to 6.3 and 7.1. So a
name that came with ROCm 6.4 or 7.0 is dated 7.1, and what changed in any CUDA 12 is dated
12.0. The files with a dash in their names are not derived.

In the source tree, *make test-rules ROCM=*_dir_ *CUDA=*_dir_ checks the tables by compiling. It uses each
target, calls each function with arguments of CUDA's declared types, and reads each member of
CUDA's structures. It prints what is ported without a warning and yet does not compile.
Nothing is printed for CUDA 13.0 with ROCm 5.2.3 or 7.2.4. cuDNN's and cuTENSOR's
arguments are not checked, nor are hipTensor's names.

# EXIT STATUS

*hipify* exits with 2 on a table that it cannot read, and names the line.

# EXAMPLES

Send allocations to a pool of your own:

```
mkdir rules
cat >rules/runtime-pool.csv <<'END'
cuda,hip,arguments
cudaMalloc,pool_take,"$2, $1, 0"
END
echo 'cudaMalloc(&p, 64);' >main.c
hipify --rules rules main.c
```

# SEE ALSO

*hipify*(1), *gpuport-compat*(7)
