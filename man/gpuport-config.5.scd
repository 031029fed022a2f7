gpuport-config(5)

# NAME

gpuport-config - the words that choose a kernel

# DESCRIPTION

A config is a list of _key_=_value_ words with blanks between them, in the column
*config* of a job, a leaf of a tree, or *gp_gemm*(3). A key that is left out has its
default. Keys are only ever added, so stored configs stay valid. *kgen --keys* prints
each one's range.

A config gives the right result for any shape, or is *unfit* for the device or the
type. Where a key cannot apply to a problem, such as a vector wider than the
alignment of a matrix, the nearest thing that can is used.

The keys speak of row-major order. In column-major order A and B, and m and n,
change places, so that a config has the same memory traffic in both.

# FAMILIES

*family* names the schedule.

[[ *tiles*
:< For GPUs, and the default. A group multiplies from a ring buffer of tiles in local memory.
|  *panels*
:  For CPUs. A group of one work-item packs blocks into the cache, and multiplies them with register tiles of whole vectors.
|  *vector*
:  A matrix times a few vectors. Work-items read straight into registers.
|  *weights*
:  Quantised weights on NVIDIA's tensor cores; see *gpuport-quantised*(7). The weights are always the rows, so *tile_m* counts columns of op(B) and *tile_n* rows of op(A). It takes *product* (mma or wgmma), *stages*, *producers*, and the sizes but *vector*, *swap* and *registers*. *tile_k* is rounded up to a power of two, of at least 64 for each slice.
|  *skinny*
:  A large matrix times up to 32 vectors, in f16 or bf16 on NVIDIA's mma.sync. See *SKINNY* below.
|  *depthwise*
:  Convolutions with one channel to a group.
|  *stream*
:  Level 1, level 2 and copies. *gpuport-vectors*(7) says what *tile_m*, *item_m* and *tile_n* mean there.
|  *native*, *reshaped-only-rhs*, *reshaped*
:  The three kernels of Arm Compute Library, which pack neither operand, B, or both.

# SIZES

For tiles, panels and vector. Defaults are in parentheses.

[[ *tile_m*, *tile_n* (64)
:< Rows and columns of C for a group.
|  *tile_k* (16)
:  The depth of one step. Tensor cores round it up to what they take.
|  *item_m*, *item_n* (0)
:  Rows and columns for a work-item; for a sub-group with a matrix instruction, for four warps with wgmma. They divide the tile. 0 means up to 4, 32 or 64. A work-item holds at most 256 accumulators, and does at most 8192 products a step.
|  *vector* (0)
:  The most elements in a load. 0 is 16 bytes, or a CPU's own width.
|  *slices* (1)
:  Split-K within a group: its work-items form this many sets, each of which takes a part of every step. A power of two. Not for panels.
|  *split* (1)
:  Split-K among groups: k is cut into this many parts. Their partial sums are added in a fixed order, so results repeat exactly.
|  *wave* (0)
:  0 splits every tile. Otherwise only the tiles left over after whole waves of this many groups for each compute unit are split.
|  *fuse* (1)
:  With PTX, the last group to finish a tile adds its partial sums, which saves the launch of a reduction.
|  *band* (8)
:  The swizzle group: tiles are taken down this many rows before the next column, so that groups which run together share operands in the cache. With wgmma, the rules give 1 to a tall C of up to six columns of tiles.
|  *swap* (0)
:  Compute the transpose of C: A and B change places for all other keys.
|  *registers* (0)
:  On NVIDIA, a cap on each work-item's registers, in groups of up to 256.

Configs that differ only in *wave*, *band*, *v0*, *h0*, or a *split* above 1 share a build.

# TILES

[[ *product* (fma)
:< *fma* is portable. *mma* is NVIDIA's mma.sync, for f16, bf16, tf32, f64, qasymm8 and, on Hopper, fp8. *wgmma* is Hopper's, for f16, bf16, tf32 and fp8. With mma, a complex product is four of f64, and f32 and c32 are multiplied and summed as doubles, which on Hopper is faster than fma. f32 never becomes tf32. *mfma*, *wmma* and *dpas* are AMD's and Intel's; *gpuport-targets*(7) has their types.
|  *copy* (registers)
:  How tiles reach local memory. *registers* is portable, *async* is cp.async, and *tma*, with wgmma, is Hopper's copy engine, which implies *tail* for operands that run along k. *blocks*, with dpas, is Intel's 2-D block loads, which need no local memory; convolution windows, general kernels and *slices* use *registers* instead.
|  *stages* (2)
:  Pipeline stages: tiles in the ring buffer. At most 2 with *copy=registers*. With *copy=blocks*, the cache is filled this many steps less one ahead.
|  *producers* (0)
:  With wgmma and *copy=async*, this many more warps only copy tiles, and a group stays for many tiles, as with *copy=tma*. This serves convolutions, whose windows the copy engine cannot read. In family weights they make all copies, with either product.
|  *cached* (none)
:  *rows*, *columns* or *both*: producers read that side through the L1 cache. It pays where lines start 16 bytes into a sector of 32, which other copies fetch twice.
|  *pingpong* (0)
:  With producers or *copy=tma*, a group has two sets of consumers, which take tiles in turn. One updates C while the other multiplies. It pays where k is short and C is large.
|  *overlap* (0)
:  Double-buffer the fragments in registers. With wgmma, begin a step while the last is still running.
|  *turn* (1)
:  For fma, transpose a tile whose lines run along k while copying it to local memory.
|  *sweep* (rows)
:  The order of a work-item's products: *rows*, *columns*, *snake-rows* or *snake-columns*.
|  *whole* (0)
:  One step takes a convolution's whole window, if that has up to 256 elements and fits a step. *tile_k*, *copy*, *stages* and *split* are then ignored.
|  *merge* (1)
:  With wgmma, up to this many groups of a convolution in nhwc become one product, whose weights are zero between the groups. A power of two. It pays where a group has fewer than 32 channels. A sum that meets a NaN or an infinity of another group is made again without it, slowly.
|  *pack_a*, *pack_b* (none)
:  First copy the operand to aligned scratch, with lines *along-k* or *across-k*. A product that cannot read an operand as it lies does this unasked.

# SKINNY

Each warp streams its own slice of k, and the warps meet only to add up their sums. The rows are the large
side: quantised weights always, and otherwise A, or B with *swap*. An operand whose lines do not run along k,
aligned to 16 bytes, is copied first. The rules pick the family for up to 32 vectors with quantised weights,
and up to 8 with plain ones. It takes *split*, *wave*, *fuse*, *swap* and *registers* as above, and these:

[[ *tile_n*
:< 2, which loads straight into registers; or a multiple of 8, which goes through local memory.
|  *tile_m*
:  A multiple of 16, or of 8 with *tile_n=2*.
|  *slices*
:  The warps of a group; any number.
|  *tile_k*
:  The depth of a step of all warps. Each one's share is rounded to a power of two that it can hold.
|  *cached*
:  With *rows*, the large side may stay in the cache for the next call. Otherwise it is read as data that is needed once.

# ARM'S FAMILIES

The keys are the fields of Arm's DotMLGO leaves, and packed operands have Arm's layouts.

[[ *m0*, *n0*, *k0* (4)
:< Rows, columns and depth for a work-item. Except in reshaped, *m0* is cut down to m.
|  *v0*, *h0* (1)
:  Tiles of A and of B in a packed row, cut down to those that the matrix has. *h0*=0 is all.
|  *interleave_lhs*, *interleave_rhs* (0)
:  Interleave the tiles of a packed row: first line 0 of each, then line 1 of each, and so on.
|  *transpose_rhs* (0)
:  Packed tiles run along k.
|  *export_cl_image* (0)
:  Read the packed B through an image. The buffer serves on a device without images, in types other than f32 and f16, and where a tile's line is no multiple of 4.
|  *half* (0)
:  Sum f16 in half precision, 32 products at a time. It is ignored unless the problem has *allow_half* and the device has *f16*.

# THE UPDATE

These are the choices of clBLAS's result update, with *kgen --update* for set, sum,
alpha and beta.

[[ *store* (0)
:< Elements in a store, halved as often as needed at the edge. 0 is C's own width, and 1 is no vectors.
|  *edge* (mask)
:  *mask* guards each store. With *loop* or *switch* a whole tile has no guards, and an edge tile has loops bounded at run time, or a switch that keeps every index constant.
|  *tail* (none)
:  *rows*, *columns* or *both*: the last tile ends where C ends, and only its last rows or columns are stored. For tiles and vector.
|  *staged* (0)
:  Update blocks of C in local memory, and copy them out in whole lines. For tiles and vector.
|  *preload* (1)
:  Load all of a work-item's C, and add beta \* C to its accumulators, before the first store. 0 loads each vector just before it is stored.
|  *inlined* (1)
:  0 makes the update a function.
|  *keep* (0)
:  Also assign each result to the array *kept*, for code that you add.

*general* (0) makes one build serve every layout and routine of a type, through
packed copies. *mirror* (0), in the families vector and panels, lets symv and hemv read
their matrix in place. See *gpuport-routines*(7) for both.

*winograd* (0) is 2 or 4 for a convolution by Winograd's F(2x2, 3x3) or F(4x4, 3x3). The other keys
then describe its batched product. It is ignored unless the problem has *allow_winograd* and suits it.

# SCRATCH

Packed or transformed operands may take an eighth of the device's memory, half of its largest
buffer, and 2 GiB; past any of these a config is unfit. The partial sums of split-K take
at most 128 MiB, and fewer tiles are split to keep to that. *gp_gemm_explain*(3) tells the size
beforehand.

# EXIT STATUS

A tool exits with 2 on a malformed config. *kbench*(1) gives an unfit one the status *unfit*.

# EXAMPLES

```
kgen m=64 n=64 k=4096 config='tile_m=32 tile_n=32 tile_k=32 slices=2 split=16' >deep.cl
kgen m=1 n=512 k=512 config='family=vector swap=1 tile_n=1 item_n=1' >row.cl
kgen m=64 n=64 k=64 dtype=f16 config='family=reshaped m0=4 n0=8 k0=4 v0=2 h0=4' >arm.cl
```

# SEE ALSO

*kgen*(1), *gpuport-tables*(5), *gpuport-device*(5)
