gpuport-quantised(7)

# NAME

gpuport-quantised - products with quantised weights, and in fp8

# DESCRIPTION

In a gemm, A holds the activations and has the type *dtype*. B holds the weights, and may
have a format of its own. The kernels read it as it lies in its buffer, with no
conversion beforehand. Either operand may have scales.

[[ *Column*
:< *Field of gp_gemm_args*
:< *Meaning*
|  *format_b*
:  *b_format*
:  One of the formats below; *same* is the default.
|  *scaling_b*
:  *b_scaling*
:  *none*, *tensor*, *channel*, or a group size.
|  *scaling_a*
:  *a_scaling*
:  *none*, *tensor* or *channel*.
|  *zeros_b*
:  *b_has_zeros*
:  1 if each group has a zero point.
|  *offset_scales_a*, *offset_scales_b*, *offset_zeros_b*
:  *a_scales*, *b_scales*, *b_zeros*
:  Where each array begins in its buffer. Each field has the *buffer* and that *offset*.

In C, the formats are GP_FORMAT_U4 and so on, and the scalings are 0, GP_PER_TENSOR,
GP_PER_CHANNEL or the group size.

# FORMATS

[[ *format_b*
:< *With dtype*
:< *A weight*
|  *u4*
:  f16, bf16, f32
:  (code - zero) \* scale. A byte holds two codes, the first in its low half. Without zero points, zero is 8.
|  *u8*
:  f16, bf16, f32
:  The same, in a whole byte. Without zero points, zero is 128.
|  *i8*
:  f16, bf16, f32
:  code \* scale, with a signed byte.
|  *q4_0*, *q8_0*
:  f16, bf16, f32
:  ggml's blocks of 32 weights, in 18 and 34 bytes.
|  *q4_k*
:  f16, bf16, f32
:  ggml's blocks of 256 weights, in 144 bytes.
|  *e4m3*, *e5m2*
:  f16, bf16, f32, e4m3, e5m2
:  An fp8 number, times its scale if it has one.
|  *f16*, *bf16*
:  f32
:  That number.

u4, u8 and i8 need scales. ggml's blocks hold their own, and take no *scaling_b*.

With blocks or groups, each column of op(B) must lie together along k, as in a GGUF
file and in PyTorch's linear layers. That is *trans_b=T* in row-major order, and *trans_b=N*
in column-major order. k must be a multiple of the group size and of the block,
which is 16 for u4.

In u4 and ggml's formats, B's offset, ld and stride count bytes; in ggml's they must be even.
So one buffer can hold a whole GGUF file, with each tensor's position as its offset.
Multiples of 16 are the fastest.

The dtypes *e4m3* and *e5m2* are the two fp8 types of the Open Compute Project. e4m3 has no
infinity, and its greatest value is 448. Both need an *out_dtype* of f32, f16 or bf16.

# SCALES

[[ *tensor*
:< One f32 for the operand.
|  *channel*
:  An f32 for each row of op(A), or for each column of op(B).
|  A group size
:  A multiple of 16. So many adjacent values of k in a column of op(B) share a scale, of type *dtype*. The array has n rows of k / size scales. Not with an fp8 dtype.

Zero points lie as the groups' scales do, a byte for each. u4 reads its low four bits.

In a batch, each item's scales follow the last one's. The items share them if the operand's
stride is 0, and always share a tensor's scale. A batch with *items* takes no formats.

# ACCURACY

Sums are in f32. With f16 or bf16 activations, a kernel may round each weight, and ggml's
scales, to that type. *kbench*(1) allows for this with 6 times the type's unit roundoff,
relative to a typical sum.

Hopper's wgmma adds fp8 products with 13 bits of fraction, and truncates, as cuBLASLt does
with its fast accumulation. For fp8 dtypes, *kbench*(1) allows 2^-13 \* (k / 32 + 4 sqrt(k)) of
a typical sum. *product=mma* and *product=fma* add in f32, at a quarter of the speed or less.

# KERNELS

Every family of *gpuport-config*(5) takes every format, except as follows.

[[ *skinny*
:< For up to 32 rows, on NVIDIA's mma.sync, with f16 or bf16 activations. It streams u4, u8, i8 and fp8 weights that run along k, in lines aligned to 16 bytes, and in groups of a multiple of 64 bytes. Others it unpacks to scratch first, so it is not picked for them.
|  *weights*
:  Needs NVIDIA's mma.sync, f16 or bf16 activations, and weights that run along k. They pass through local memory as they are stored, and are unpacked in registers into the fragments of mma.sync or wgmma. With few rows, the codes themselves are multiplied, and each group's sums are scaled.
|  *vector*, *native*, *panels*
:  Standard OpenCL C. They unpack each weight as they read it.
|  *tiles*
:  With *copy=registers* and a tile of up to 64 rows of A, weights are unpacked on their way to local memory. Otherwise a first kernel unpacks B to scratch, which pays where there are many rows. An fp8 dtype is read in place, and with *product=fma* so are weights in floating point.
|  *reshaped*, *reshaped-only-rhs*
:  Their packing kernel unpacks B.

*b_tag* keeps no unpacked copy. Trees have the label *format_b*, and one without it answers
for no format. Weights that an application streams from memory are best tuned with *--cold*.

# SPEED

With driver 580.178 and cuBLAS 13, by device time, with the method of
*gpuport-performance*(7). The shapes are language models' linear layers. For quantised weights,
cuBLAS multiplies plain matrices of the activations' type. Both sides rotate through 256 MiB
of weights, and the caches are flushed before each sample. Above 1 means that gpuport is faster.

u4 in groups of 128 with f16 activations on an H200, untuned, over 30 shapes a row (*--fresh 1798717822 --count 90*).
PyTorch's figure is for *\_weight_int4pack_mm*, which takes bf16 and is meant for few rows.

[[ *Rows*
:< *Against cuBLAS*
:< *Worst*
:< *Against PyTorch*
|  1
:  2.78
:  2.02
:  1.61
|  16
:  2.26
:  1.50
:  4.8
|  2048
:  0.86
:  0.84
:  22

After *ktune --cold --families skinny*, the first two rows are 2.77 and 2.34.

Small layers gain least, since a kernel that only reads its weights takes 2.6 us beyond the
time of their bytes. So the ratio is higher where memory is slower: on an H100, those two rows are 3.12 and 2.84
untuned (*--fresh 1798708750*). With many rows, unpacking is work that cuBLAS does not have.

Other cases on an H200, untuned, with n = 14336 and k = 4096:

[[ *Rows*
:< *Weights and activations*
:< *Against cuBLAS*
|  1
:  q4_0, q4_k and q8_0, f16
:  1.62, 1.47 and 1.11
|  1
:  q4_k and f16, f32
:  1.59 and 1.83
|  64, 256 and 768
:  u4, f16
:  1.31, 0.80 and 0.72

*gpuport-performance*(7) has the figures for e4m3.

No other GPU has run these kernels. To measure them:

```
build/tests/bench-gemm --csv --peers cublas --fresh SEED --format u4 | tests/bench/torch-int4
build/tests/bench-gemm --peers cublas --fresh SEED --dtypes e4m3
```

# EXIT STATUS

A tool exits with 2, and *gp_gemm*(3) returns GP_INVALID, on a k that the group size or
block does not divide, on a format that does not go with the dtype or the layout, and on a
buffer of scales or zero points that is missing, short, or given without its scaling.

# EXAMPLES

Verify two kernels:

```
kbench --runs 0 m=1 n=64 k=256 trans_b=T dtype=f16 format_b=u4 scaling_b=128 zeros_b=1
kbench --runs 0 m=8 n=64 k=64 dtype=e4m3 out_dtype=bf16 scaling_a=channel scaling_b=tensor
```

Multiply by a Q4_0 block, whose scale is 0.5 and whose weights are 0.5 and then 1:

```
cat >example.c <<'END'
#define CL_TARGET_OPENCL_VERSION 120
#include <gpuport.h>
#include <stdio.h>

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    unsigned char block[18] = {0x00, 0x38};
    float x[32], y;
    for (int i = 0; i < 32; i++)
        x[i] = 1, block[2 + i / 2] = 0xa9;
    struct gp_gemm_args args = gp_gemm_args_make(GP_F32, 1, 1, 32,
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL),
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof block, block, NULL),
        clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof y, NULL, NULL));
    struct gp_error err;
    args.trans_b = GP_TRANS;
    args.b_format = GP_FORMAT_Q4_0;
    if (gp_gemm(queue, &args, 0, NULL, NULL, &err) != GP_OK)
        return puts(err.message), 1;
    clEnqueueReadBuffer(queue, args.c.buffer, CL_TRUE, 0, sizeof y, &y,
        0, NULL, NULL);
    printf("%g\\n", y);
}
END
cc example.c $(pkg-config --cflags --libs gpuport) -o example
./example | grep -x 24
```

# SEE ALSO

*gp_gemm*(3), *gpuport-tables*(5), *gpuport-config*(5), *gpuport-performance*(7)
