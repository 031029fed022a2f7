mlgo-query(1)

# NAME

mlgo-query - ask decision trees for configs, and inspect them

# SYNOPSIS

*mlgo-query* [_option_]... _trees_ [_rows_.csv]... [_KEY_=_VALUE_]...

*mlgo-query* *--check*|*--list*|*--leaves*|*--dot* _trees_...

# DESCRIPTION

_trees_ is a *gpuport-mlgo*(5) file, a folder of \*.mlgo files, or *-*. The rows
are as in *gpuport-tables*(5). Rows from a pipe are answered one by one.

## Problems

Each problem is printed again with a *config*, as a job for *kbench*(1). It is the
config that *gp_gemm*(3) runs with these trees: see CHOICE in *gpuport*(3). Where
the file has no tree for the problem the config is empty, and a message names the
keys that the file does hold.

The answer is for the device that an option chooses. Without one, it is for the
hardware that the row's *device*, *architecture*, *vendor* or *ip* names, and else
for the default device. A file for one device can be queried where that device is
absent. For hardware known only by name, a leaf is given as it stands: it is not
checked for fit, nor suited to an unmeasured shape.

## Arm's trees

Rows with a column *heuristic* ask one of Arm's trees, as Arm Compute Library's
reader would, and gain a column *leaf*. For words alone, only the leaf is printed.

[[ *heuristic*
:< gemm-type, gemm-config-native, gemm-config-reshaped-only-rhs or gemm-config-reshaped
|  *ip*
:  the GPU's name, such as g76; letter case matters
|  *dtype*
:  f32 (the default), f16 or qasymm8
|  *m*, *n*, *k*, *batch*
:  0 to 4294967295; batch is 1 by default

# OPTIONS

*--device* _device_
	An index, part of a name, *gpu* or *cpu*.

*--device-file* _file_
	A description of a device, which need not be present: see *gpuport-device*(5).

*--explain*
	Print on standard error each branch that is taken, with its line and the
	feature's value, and the reason for the answer.

*--fall-back*
	Answer a miss as the library does, from the shipped trees or the built-in
	rules.

*--check*
	Read the files, and print nothing if they are sound. It warns of leaves that
	Arm's library would ignore or divide by, of GPU names that it never asks for,
	of paths too long to follow, and of trees from another generator version.

*--list*
	Print a row for each tree: its key, its stamps, and its numbers of nodes,
	leaves, levels and measured shapes.

*--leaves*
	Print a job for each measured shape, with its leaf's config and the time that
	it took. Pipe them to *kbench*(1) to verify a file after a change of driver.

*--dot*
	Print the trees for Graphviz, as in *mlgo-query --dot f.mlgo | dot -Tsvg*.

# EXIT STATUS

[[ 0
:< Every row was answered, or the files are valid. Warnings do not change it.
|  1
:  Some row was a miss.
|  2
:  Misuse, a bad row or an invalid file. The message has the line and the cause.

# EXAMPLES

```
cat >results.csv <<END
m,n,k,config,time_ms,status,device
64,64,64,family=tiles tile_m=16,0.005,ok,NVIDIA H200
4096,4096,4096,family=tiles tile_m=128,2.9,ok,NVIDIA H200
END
mlgo-train results.csv >h200.mlgo
mlgo-query --check h200.mlgo
mlgo-query --list h200.mlgo
mlgo-query --explain h200.mlgo m=48 n=80 k=64
```

# SEE ALSO

*mlgo-train*(1), *kbench*(1), *gpuport*(3), *gpuport-mlgo*(5)
