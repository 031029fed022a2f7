gpuport-routines(7)

# NAME

gpuport-routines - the BLAS routines and convolutions, as rows and as kernels

# DESCRIPTION

The column *op* names a row's routine, for *kgen*(1), *kbench*(1), *ktune*(1) and the
trees alike. Each routine is the one tiled product behind other views, so it takes
the configs of *gpuport-config*(5). *gp_blas*(3), *gp_conv*(3) and *gpuport-blas*(7) run
them from a program. *gpuport-vectors*(7) has level 1, the rest of level 2, and copies.

# BLAS

[[ *op*
:< *Result*
:< *Sizes*
:< *Flags*
|  symm, hemm
:  C = alpha A B + beta C, or with B A
:  m, n
:  side, uplo
|  syrk, herk
:  C = alpha A A' + beta C
:  n, k
:  uplo, trans_a
|  syr2k, her2k
:  C = alpha A B' + alpha' B A' + beta C
:  n, k
:  uplo, trans_a
|  trmm
:  B = alpha op(A) B, or with B op(A)
:  m, n
:  side, uplo, trans_a, diag
|  trsm
:  B = X, where op(A) X or X op(A) is alpha B
:  m, n
:  side, uplo, trans_a, diag
|  gemv
:  y = alpha op(A) x + beta y
:  m, n
:  trans_a
|  symv, hemv
:  y = alpha A x + beta y
:  n
:  uplo

The sizes and flags mean what they do in the reference BLAS. A prime is a transpose,
and for the Hermitian routines a conjugate too. *side* is *left* (the default) or *right*,
*uplo* is *lower* (the default) or *upper*, and *diag* is *non-unit* (the default) or *unit*.
The first letter will do. *dtype* is f32, f64, c32, c64 or, but for trsm, f16; with a real type a Hermitian
routine is its symmetric twin. There is no epilogue. In f16, a rank-2k update rounds C after
each of its two products.

*order*, *batch* and the leading dimensions, offsets and strides are as for gemm. The
vectors x and y take the offset and stride of B and C, and *incx* and *incy*, which may
be negative: the vector then runs from its far end towards its offset. A row's other
columns are ignored.

The unused triangle and a unit diagonal are never read. With alpha 0 the result does
not depend on A or B, and with beta 0 not on C. A call that adds nothing to C with
beta 1, and a gemv of an empty matrix, leave the result as it is. With k = 0 nothing is
added, whatever alpha is. A complex alpha or beta whose imaginary part is 0 multiplies as a
real number. An infinity or NaN
in the B of trmm may spread within a tile to rows that only multiply it by A's zeros.

# CONVOLUTIONS

A row with a *descriptor* is a forward convolution, with *op* conv. *dtype* is f32, f16 or
bf16. *epilogue*, *out_dtype*, *alpha* and *beta* are as for gemm, with a bias for each output
channel; *offset_a*, *offset_b* and *offset_c* are those of the input, weights and output.

With *layout* nchw, the default, images are indexed by mb, channel, d, h and w, and the
weights by oc, ic / g, d, h and w. With nhwc the input channel comes last in both, and
the output channel last in the output.

A descriptor is benchdnn's: keys, each followed by a number and perhaps by \_, in any
order, and then perhaps *n* and a name. The column *mb*, unless it is 0, overrides the key.

[[ *Key*
:< *Meaning*
:< *If absent*
|  g
:  Groups, which must divide ic and oc
:  1
|  mb
:  Images
:  2
|  ic, oc
:  Channels, over all groups
:  Refused
|  id, ih, iw
:  The size of the input
:  Refused, for an axis in use
|  kd, kh, kw
:  The taps of the filter
:  Likewise
|  od, oh, ow
:  The size of the output, which must be positive
:  (i - e + 2p) / s + 1
|  sd, sh, sw
:  The stride
:  1
|  pd, ph, pw
:  The padding at the near end
:  0; or ((o - 1)s - i + e) / 2 if o is given
|  dd, dh, dw
:  The gap between taps
:  0

Here e = (k - 1)(d + 1) + 1. Output position o with tap t reads the input at
o s - p + t(d + 1), and zero outside it, so the far padding follows from the output's
size. Keys for w alone give one dimension. Keys for h alone are copied to w, and keys
for d alone to h and w.

An image, the weights, and the output positions of all images are each limited to
2147483647 elements, and an axis to 2^28.

# KERNELS

The sizes that the trees see, and a kernel's m, n and k, are those of the product.
*gflops* counts 2 m n k for it, taps on padding included, and half of that for syrk,
herk, trmm and trsm.

## gemv, symv and hemv

A product with n = 1, in one launch. ldb and ldc are the increments, and the offsets
are those of the first elements. With *mirror=1*, which the library and the search
choose, symv and hemv read the stored triangle twice: by rows on one side of the
diagonal, and by columns on the other. Without it they take the general kernel.

## The general kernel

The level-3 routines with a triangle, but for trsm, share one build for each type and config.
Its packing kernel copies both factors to scratch as plain matrices, and the product
leaves out the tiles and steps of k that a triangle makes needless. Scratch thus holds
both factors, within half of the device's memory. The key *general=1* gives gemm and
gemv this kernel too, and makes it serve any alignment.

The product is row-major, so a column-major call is transposed. The header comment
gives these arguments for its job; those of factor b are named likewise:

[[ *a_x_step*, *a_k_step*
:< Element (x, k) lies at x a_x_step + k a_k_step, where x is a row of the result for a, and a column for b
|  *a_triangle*
:  It is stored if (k - x) a_triangle <= 0
|  *a_form*
:  The sum of 1 if the other half is a mirror image and not zero, 2 if Hermitian, 4 for a unit diagonal, and 8 to conjugate
|  *c_triangle*
:  An element of C is stored if (column - row) c_triangle <= 0
|  *c_is_hermitian*
:  Its diagonal is real
|  *a_is_b*
:  The factors are the same, as in syrk, and one copy serves for both

The header's launches are made *rounds* times, with *round* counting from 0, and a later
*let* of a name hides the earlier. *terms* is 2 for a rank-2k update, whose second round
exchanges A and B and has beta 1.

## trsm

The factors are copied so that the triangle is lower and on the left. Each round solves
32 or 64 rows by substitution, after a product has taken solved rows out of them. No
block is inverted. As in the reference BLAS, alpha scales B before the solve, unless A is
transposed and on the right in column-major order (on the left in row-major). It then
scales X, and the argument *alpha_is_last* is 1. The keys *split* and *swap* are ignored, and the two reshaped families
are unfit.

## Convolutions

A row of the product is an output position, a column is an output channel, and the
groups are its batch. The input is read in place through a view of its windows, whose
geometry is part of the build; only mb is not. A pointwise layer in nhwc is a plain
product. In nchw the weights of a larger filter are first copied, tap by tap. A first layer has
too few channels for vector loads; with *whole=1* the place of each tap is a constant.

On Hopper, narrow groups in nhwc and a 16-bit type are joined into fewer, wider products: see *merge* in
*gpuport-config*(5). Other GPUs multiply each group by itself.

Where g = ic, family *depthwise* has no tiles. A work-item slides the filters of *item_n*
channels down *item_m* output positions, and a work-group has *tile_m* / *item_m*
work-items. Filters of more than 128 taps go to the other families.

## Winograd

With the column *allow_winograd* set to 1, a convolution may run by Winograd's method if it is in f32, in
two dimensions, with one group and 3 x 3 filters at stride 1 without gaps. Elsewhere the column has
no effect. The library picks the method where it expects it to be faster; the key *winograd* forces it.

F(4x4, 3x3) needs a quarter of the multiplications, and F(2x2, 3x3) four ninths. A first kernel
transforms the filters and the input into scratch. The product then has a batch of 36 or 16, with a
row for each tile of the output and k = ic. A last kernel transforms back and applies alpha, beta and
the epilogue. With tiles of 4, scratch holds 2.25 times the input and output, and 4 times the weights.
*gflops* still counts the direct method's work.

Results round differently, and even small integers do not come out exact. The tolerance is
(64 sqrt(k) + 2048) 2^-24 of the results' root mean square, where k = 9 ic: 0.02% at 64 channels, and 0.04%
at 512. The worst errors measured are about a quarter of that with tiles of 4, and 20 times less with tiles of 2. An infinity or NaN in the input spoils every output tile whose patch holds it.

# EXIT STATUS

The tools exit with 2 for a row that breaks these rules, and name the column or key.

# EXAMPLES

```
kbench op=trsm m=100 n=40 side=right uplo=upper \\
    config='tile_m=16 tile_n=32 tile_k=8 split=3 general=1' | grep ,ok,
kgen descriptor=ic3ih224oc64kh7sh2ph3 mb=32 epilogue=bias+relu >conv1.cl
grep 'oh112ow112' conv1.cl
kgen descriptor=ic64ih56oc64kh3ph1 allow_winograd=1 config=winograd=4 | grep launch:
```

# SEE ALSO

*gp_blas*(3), *gp_conv*(3), *gpuport-blas*(7), *gpuport-tables*(5), *kgen*(1)
