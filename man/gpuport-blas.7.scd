gpuport-blas(7)

# NAME

gpuport-blas - the standard BLAS names, computed on an OpenCL device

# SYNOPSIS

*cc* _program_.c *-lgpuport-blas* [*-lblas*]

*LD_PRELOAD=libgpuport-blas.so.0* _program_

# DESCRIPTION

libgpuport-blas.so exports the Fortran and CBLAS names, such as *dgemm\_* and *cblas_dgemm*,
of gemm, symm, hemm, syrk, herk, syr2k, her2k, trmm, trsm, gemv, symv and hemv, in
the types s, d, c and z that each has. Integers have 32 bits. Link this library before
the program's own BLAS, or preload it.

It exports level 1, but for sdsdot and dsdot, and the rest of level 2 too, and hands those calls on to
the next BLAS: copying a vector takes longer than computing on it. *GPUPORT_BLAS_VECTORS=on* runs
them on the device, which is of use for testing.

A call takes host memory. It copies its operands to the device, runs the routine that
*gpuport-routines*(7) describes, copies the result back, and returns. Calls from several
threads take turns, and none raises a floating-point exception. The first call that needs a kernel builds it, which may take some
seconds, and later processes find it in the cache of *gpuport*(3). Calls of up to 64^3
multiply-adds share two builds for each type; larger ones get the library's choice.

## When it pays

The copies grow with the square of the size, and the work of level 3 with its cube.
A square sgemm of size n moves 12 n^2 bytes, so if the host computes F flops and copies
B bytes a second, the device can win only above n = 6 F / B. For a teraflop and 10 GB/s
that is 600. An H200 beside 16 cores wins steadily from a size of about a thousand
(*gpuport-performance*(7)), which is a threshold of 1e9. *build/tests/bench-offload*
measures the size for a machine.

gemv, symv and hemv never repay the copy of their matrix, and a CPU device has nothing to
gain over a tuned host BLAS. To keep data on the device, use *gp_blas*(3).

## Programs that it cannot reach

Preloading works only where a program looks up the standard names when it runs.

- NumPy and SciPy from PyPI carry a private OpenBLAS under other names, such as
  scipy_cblas_dgemm64\_. Debian's and conda-forge's NumPy use the standard ones.
- PyTorch from PyPI, and any other program with its BLAS linked in statically.
- Julia, MATLAB and other programs that load a BLAS by its path, or with RTLD_DEEPBIND.
- Names for 64-bit integers, such as dgemm_64\_. Do not preload it into a program that passes
  64-bit integers under the standard names.
- Set-user-ID programs.

To find out, run the program with *GPUPORT_LOG=trace*, and look for "gpuport call".

## The next BLAS

A call below the threshold goes to the next library that has its name, or else to
libblas.so.3. So does a call that the device cannot do, after one warning on standard
error: when there is no device, it lacks doubles, the operands together exceed its
largest buffer, or the process was forked during or after the first call. So does OpenBLAS's
CblasConjNoTrans, and a call of level 1 with no elements, an increment of 0, or a negative one
on its only vector. If no other BLAS has the name, the program is aborted.

## Bad arguments

The first bad argument goes to *xerbla\_*, the program's own or its other BLAS's, with the
routine's Fortran name and the argument's position there. Without an *xerbla\_*, a line
is printed. The call then does nothing. A bad order is position 0, and a row-major
call counts as the column-major one on the same memory.

# ENVIRONMENT

*GPUPORT_BLAS_THRESHOLD*
	Calls with fewer multiply-adds, m n k, go to the next BLAS. The default is 0. For
	levels 1 and 2 that is about the size of the vector or the matrix.

*GPUPORT_BLAS_VECTORS*
	*on* or *off* (the default): see above.

*GPUPORT_DEVICE*, *GPUPORT_HEURISTICS*, *GPUPORT_BUILD*, *GPUPORT_KERNELS*, *GPUPORT_LOG*
	As in *gpuport*(3). With *GPUPORT_LOG=trace*, *kshapes*(1) can list the program's calls.

# EXIT STATUS

The functions return nothing, as in any BLAS.

# EXAMPLES

```
cat >example.c <<'END'
#include <cblas.h>
#include <stdio.h>

int main(void)
{
    float a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8}, c[4];
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2,
        1, a, 2, b, 2, 0, c, 2);
    printf("%g %g %g %g\\n", c[0], c[1], c[2], c[3]);
}
END
cc example.c -lgpuport-blas -o linked
./linked | grep -x '19 22 43 50'
cc example.c -lblas -o plain
LD_PRELOAD=libgpuport-blas.so.0 GPUPORT_LOG=trace ./plain 2>&1 |
    grep 'gpuport call: m=2 n=2 k=2'
```

# SEE ALSO

*gpuport-routines*(7), *gp_blas*(3), *gpuport*(3), *gpuport-performance*(7)
