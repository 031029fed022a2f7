gpuport-libraries(7)

# NAME

gpuport-libraries - how calls of CUDA's libraries are ported

# DESCRIPTION

[[ *CUDA*
:[ *By default*
:[ *With --roc*
|  cuBLAS
:  hipBLAS
:  rocBLAS
|  cuBLASLt
:  hipBLASLt
:  the same
|  cuRAND
:  hipRAND
:  rocRAND
|  cuFFT
:  hipFFT
:  the same
|  cuSPARSE
:  hipSPARSE
:  rocSPARSE
|  cuSOLVER
:  hipSOLVER
:  rocSOLVER, for the LU and Cholesky calls
|  cuTENSOR
:  hipTensor
:  the same
|  cuDNN
:  MIOpen
:  the same
|  CUB
:  hipCUB
:  the same
|  Thrust
:  rocThrust
:  the same
|  NCCL
:  RCCL
:  the same

A name is ported only if ROCm declares its target, in the release that
*--hip-version* names. Any other stays, with a warning. The target can depend on the
release: *cublasCgemm* is *hipblasCgemm_v2* in ROCm 6, and *hipblasCgemm* in ROCm 7.

A constant such as *CUDA_R_32F* in the place of *cublasGemmEx*'s compute type becomes that
compute type.

The hip libraries follow CUDA's calls, and are the better choice. The roc libraries
and MIOpen differ more. Where they take the same arguments in another order, or
need a constant more, the call is rewritten. Where they need what the call does not
have, it is renamed with a warning. Where a rewritten call may behave otherwise, as
with MIOpen's scale factors, a warning says how.

cuBLAS's flag for tensor cores, *CUBLAS_GEMM_DEFAULT_TENSOR_OP*, becomes the default algorithm,
which uses matrix cores unasked. In a file that uses cuSOLVER but not cuBLAS, cuBLAS's
fill modes, sides and operations become hipSOLVER's.

CUB's *WarpReduce*, *WarpScan* and their kin get a width of 32 where none is given, and its macros
for the width are 32. What spans a whole wave in hipCUB, such as *LaneMaskLt*, is warned of.
rocThrust's headers include fewer of each other than Thrust's, so those that a file needs are added.

With *--roc*, data type constants and rocSPARSE's complex types stay HIP's. Change
them to *rocblas_datatype*, *rocsparse_datatype* and *rocsparse_float_complex* where the
compiler asks for it.

Some calls give a size as *size_t* where CUDA gives an *int*. Their argument is wrapped
in *gpuport_size_into*, from *gpuport/sizes.h*, which stores the size in the *int* after
the call, or -1 if it does not fit. In C, change the variable's type.

# HOW THE TABLES ARE MADE

The tables in *share/gpuport/rules* have the format of *gpuport-rules*(5). Those with a dash
in their names, and *thrust.csv*, are written directly. The others
are made by *data/rules/derive-libraries/run*, which reads the declarations in both
vendors' headers and pairs them by two files:

*spellings.txt*
	How ROCm spells CUDA's names, and the remedies.

*arguments.txt*
	The calls whose arguments differ.

They were derived from these releases:

[[ cuBLAS, cuSPARSE, cuSOLVER
:[ CUDA 11.8, 12.9 and 13.0; cuSPARSE also from before CUDA 11
|  cuFFT, cuRAND
:  CUDA 12.9 and 13.0
|  cuDNN
:  7.6, 8.9, 9.12 and 9.19
|  cuTENSOR, CUB
:  1.7 and 2.2; 1.17 and CUDA 13.0's
|  ROCm
:  the headers of 5.2 to 6.3, and hip-python's declarations of 6.3 to 7.2

The targets in the roc libraries, MIOpen, hipCUB and hipBLASLt are compiled against the headers
of ROCm 7.2; names that those gained after 6.3 may still be reported as missing. hipTensor's
newer names come from the bindings of ROCm 10.0, and are all taken to need 7.0.

*make conformance* compares the tables with those of AMD's HIPIFY.

# EXIT STATUS

*derive-libraries/run* exits with *0* if it wrote the tables.

# EXAMPLES

```
echo 'void f() { cublasSscal(h, n, &a, x, 1); }' >scale.cpp
hipify scale.cpp | grep hipblasSscal
hipify --roc scale.cpp | grep rocblas_sscal
```

# SEE ALSO

*hipify*(1), *gpuport-rules*(5), *port-build*(1)
