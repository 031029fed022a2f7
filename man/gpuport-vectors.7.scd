gpuport-vectors(7)

# NAME

gpuport-vectors - BLAS level 1, the rest of level 2, and copies

# DESCRIPTION

These routines touch each element about once, so memory bounds them. Each is an *op* of
the tools and a function of *gp_blas*(3), such as *gp_axpy*(), in f32, f64, c32, c64 and f16.
f16 is computed in f32, and needs no extension of the device.

The operands are a, x and y. They take the columns, and the fields, of A, B and C; x and
y have *incx* and *incy*, which may be negative. Sizes and flags mean what they do in the
reference BLAS, and are spelt as in *gpuport-routines*(7). Every op takes a *batch*.

# LEVEL 1

All take *n*, but for rotg and rotmg.

[[ swap, copy, scal, axpy
:< As in BLAS.
|  had
:  a = alpha x y + beta a, element by element. *lda* is the increment of a.
|  rot
:  A plane rotation with the real cosine *alpha* and the sine *beta*.
|  rotm
:  a holds the five parameters. Real types only.
|  rotg
:  a holds four values: a, b, and the cosine and sine that it makes.
|  rotmg
:  x holds d1, d2, x1 and y1, and a receives the five parameters. Real types only.
|  dot, dotu, dotc, sum
:  a receives one value.
|  nrm2, asum
:  a receives one real value. *offset_a* counts real values.
|  iamax, iamin
:  a receives the index, from 0 and as a 32-bit integer, of the first greatest or least |re| + |im|.
|  imax, imin
:  The same by value, in a real type.

A reduction adds in an order that depends only on the call, its alignment, the config and the device, so
its result repeats exactly. That of an empty vector is 0. nrm2 keeps small, middling
and large squares at scales of their own, and overflows only if its result does.

# LEVEL 2

[[ *op*
:< *Result*
:< *Sizes*
:< *Flags*
|  gbmv
:  y = alpha op(A) x + beta y
:  m, n, kl, ku
:  trans_a
|  sbmv, hbmv
:  y = alpha A x + beta y
:  n, k
:  uplo
|  spmv, hpmv
:  y = alpha A x + beta y
:  n
:  uplo
|  trmv, tpmv, tbmv
:  x = op(A) x
:  n; k for a band
:  uplo, trans_a, diag
|  trsv, tpsv, tbsv
:  x = op(A)^-1 x
:  n; k for a band
:  uplo, trans_a, diag
|  ger, geru, gerc
:  A += alpha x y'
:  m, n
:  
|  syr, spr, her, hpr
:  A += alpha x x'
:  n
:  uplo
|  syr2, spr2, her2, hpr2
:  A += alpha x y' + alpha' y x'
:  n
:  uplo

Bands and packed triangles lie as CBLAS has them in each *order*.

# COPIES

[[ omatcopy
:< B = alpha op(A) + beta B, where A is m by n. f32 may have *out_dtype* f16.
|  im2col
:  x holds images in nchw, and y receives their windows: a row for each channel and tap, and a column for each output position.
|  col2im
:  y = beta y + the sum of the windows x, each at its place in its image.

The last two take the *descriptor* of a convolution in two dimensions, without groups; its oc is
ignored. *trans_a=1* reverses the order of the taps.

# KERNELS

Family *stream* prints them all from one table, as a map, a reduction, a product or a solve. It
can also run gemv, symv and hemv. A work-group has *tile_m* / *item_m* work-items, which load *item_m*
elements each at a time. A product takes *tile_n* lines of the matrix for each group, and with
*tile_n=1* one result for each work-item, which suits a narrow band. A rank update or a copy takes up to
*tile_n* lines for each work-item, and a reduction has 16 *tile_n* work-items for each compute unit of a GPU.

Sizes, increments and storage are arguments, so any build serves every shape. A matrix is
*lines* of *length* positions. Position p of line l is stored if l - *before* <= p <= l + *after*, at
l *lda* + *bend* l (l + 1) / 2 + p from its offset. A kernel's header gives its job's values.

A solve makes one launch for each block of rows, and each must wait for the one before. So it
is bound by the latency of launches, and not by memory.

*kbench*(1) works out every element of these ops on the host, and checks that nothing else in the
buffers has changed. It takes up to 2^29 numbers.

# EXIT STATUS

The tools exit with 2 for a row that breaks these rules, and name the column.

# EXAMPLES

```
kbench op=gbmv m=300 n=200 kl=2 ku=40 trans_a=T incx=-2 | grep ,ok,
kgen op=nrm2 n=1000000 dtype=c32 >nrm2.cl
```

# SEE ALSO

*gp_blas*(3), *gpuport-routines*(7), *gpuport-clblast*(7), *gpuport-performance*(7)
