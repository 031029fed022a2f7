gpuport-mlgo(5)

# NAME

gpuport-mlgo - DotMLGO decision trees, and gpuport's extension of them

# DESCRIPTION

DotMLGO is the format from which Arm Compute Library takes its choice of GEMM
kernel. A file has a header, a table with an entry for each tree, and a block of
nodes for each entry. gpuport accepts the files that Arm's reader accepts, and gives
the same answers. Its own trees need the EXTENSION, which Arm's reader refuses.

## Tokens

Commas and line feeds separate tokens, and are interchangeable. Blanks around a
token are ignored, but do not end a word. There are no comments, quotes, signs or
exponents, and no byte-order mark. A whole number saturates at 2147483647. A
threshold must have a point, and is rounded to binary32. Keywords are
case-sensitive; the names of features are not.

## Grammar

```
<header>
gemm-version, [1,2,1]
ip-type, gpu
</header>
<heuristics-table>
ID, IP, CORES, DTYPE, best-performance, static, KIND, [m,n,k,b]
</heuristics-table>
<heuristic, ID>
b, NODE, var, FEATURE, OPERATOR, num, THRESHOLD, IF-TRUE, IF-FALSE
l, NODE, KIND, VALUE
</heuristic>
```

A tree's key is its KIND, IP and DTYPE (f32, f16 or qasymm8). IP is matched byte for
byte. The version, *ip-type* (gpu or cpu), CORES, the goal (or best-memory-usage),
the mode (or dynamic) and the list of names are read and ignored.

[[ *KIND*
:< *VALUE*
|  gemm-type
:  native, reshaped-only-rhs or reshaped
|  gemm-config-native
:  \[m0, n0, k0]
|  gemm-config-reshaped-only-rhs
:  \[m0, n0, k0, h0, interleave_rhs, transpose_rhs, export_cl_image]
|  gemm-config-reshaped
:  \[m0, n0, k0, v0, h0, interleave_lhs, interleave_rhs, transpose_rhs, export_cl_image]

The fields are the keys of the same names in *gpuport-config*(5).

## Features

Each operation rounds to binary32. The operators are <, <=, ==, >= and >. The ==
holds within 0.0001, and every comparison with 0/0 is false.

[[ m, n, k, b
:< the sizes, and the batch
|  r_mn, r_mk, r_nk
:  m / n, m / k, n / k
|  r_mnk
:  m / (n / k)
|  workload
:  m n b / 20

## Rules and limits

One fault refuses the whole file. Ids and keys of trees are distinct, and each entry
has a block. In a tree, node 0 is the root, and every node is reached from it exactly
once. Each leaf repeats its tree's kind.

[[ trees
:< 100, or any number with the extension
|  nodes in a tree
:  100,000
|  branches on a path
:  1,001; a query that needs more is a miss
|  size of a file
:  2 GiB

# EXTENSION

The line *gpuport-version, 1* before *</header>* allows trees of the kind
*gpuport-config*, beside Arm's:

```
ID, gpuport-config, [LABEL=VALUE, ...]

l, NODE, gpuport-config, [CONFIG]
    measured, [M,N,K,BATCH], MILLISECONDS, [WORDS]
```

In a VALUE, CONFIG or WORDS, % and two hexadecimal digits stand for a byte, such as a comma,
a bracket or % itself. Every label is optional.

[[ op, dtype, trans_a, trans_b, side, layout
:< Each that is given must be the problem's. A transpose is 0 or 1.
|  format_b
:  The format of the weights, with -col after it in column-major order. A problem with a format uses no other tree.
|  allow_winograd
:  1 in a tree for convolutions that may use Winograd. Those use no other tree.
|  allow_half
:  The same, for problems that may use half arithmetic.
|  device, architecture, vendor
:  If any is given, one must be the device's. The device outranks the architecture, and that the vendor, of whose name the first word counts.
|  out_dtype, epilogue, generator, driver, cold
:  These choose, in this order, among the trees that remain. Warm trees come before cold.

Of trees that match equally well, the last one wins. Trees see a column-major problem
as its row-major twin, with m and n, and the two transposes, exchanged. For other ops than
gemm, m, n, k and b are the sizes of the product behind them. There are four more
features:

[[ mnkb
:< m n k b
|  align
:  the largest power of two, up to 16, that divides the offsets, leading dimensions and strides of A and B in bytes
|  taps, r_io
:  of a convolution: the positions in a filter, and those in the input for each in the output; else 1

A leaf may be followed by any number of *measured* lines: the shapes on which its
config was timed. WORDS, which are optional, spell out a problem of another op than
gemm. The library uses them to judge other shapes, as *gpuport*(3)
describes. A leaf with none is taken as it stands wherever it fits.

# EXIT STATUS

*mlgo-query --check* exits with 0 for a valid file and 2 for any other.

# EXAMPLES

Small products on any CPU get small tiles:

```
cat >cpu.mlgo <<END
<header>
gemm-version, [1,2,1]
ip-type, gpu
gpuport-version, 1
</header>
<heuristics-table>
0, gpuport-config, [op=gemm, dtype=f32, architecture=cpu]
</heuristics-table>
<heuristic, 0>
b, 0, var, mnkb, <, num, 1000000.0, 1, 2
l, 1, gpuport-config, [family=panels tile_m=24 tile_n=16]
l, 2, gpuport-config, [family=panels tile_m=96 tile_n=128]
</heuristic>
END
mlgo-query cpu.mlgo architecture=cpu m=32 n=32 k=32 | grep tile_m=24
```

# SEE ALSO

*mlgo-query*(1), *mlgo-train*(1), *gpuport*(3), *gpuport-config*(5)
