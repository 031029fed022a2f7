kshapes(1)

# NAME

kshapes - list the shapes that an application calls

# SYNOPSIS

*kshapes* [_option_]... [_file_]... [_KEY_=_VALUE_]...

# DESCRIPTION

*kshapes* reads logs and lists, and prints each distinct problem once, with the
*count* of its calls, as a table for *ktune*(1). The problem with the most work comes
first. Words set a column in every row. Standard error says how many calls could not
be used, why, and where the first of each kind is.

The format is told from the start of each file. A log may mix several libraries with
the program's own output, and may have a prefix on each line. Lines end in LF, CR LF or CR.
A line that looks like a call and cannot be used is counted.

*cuBLAS*
	Record with CUBLAS_LOGINFO_DBG=1 CUBLAS_LOGDEST_DBG=_file_. The typed, Ex,
	batched, strided and 64-bit calls are read, as column-major. A math mode or
	compute type with TF32 gives tf32. The log holds only the addresses of alpha and
	beta, so they are taken as 1 and 0.

*cuBLASLt*
	Record with CUBLASLT_LOG_LEVEL=2 CUBLASLT_LOG_FILE=_file_. Bias, ReLU and GELU
	become the *epilogue*, with *bias_by* row. cuBLAS makes many of its calls through cuBLASLt: in one
	file with both logs these count once, and in two files twice.

*cuDNN*
	Record with CUDNN_LOGLEVEL_DBG=3 CUDNN_LOGDEST_DBG=_file_. Forward convolutions are read,
	through the legacy functions and the graph interface.

*rocBLAS*
	Record with ROCBLAS_LAYER=1 for a trace, 2 for command lines of rocblas-bench, or 4 for a
	profile with counts. The trace is read for level 3, and for the commoner routines below it.
	The result of gemm_ex has D's type and layout.

*hipBLASLt*
	Record with HIPBLASLT_LOG_MASK=2 for a trace, 32 for command lines of hipblaslt-bench, or 64
	for a profile. For this and rocBLAS, a call in both the trace and the next command line counts
	once. A profile beside either counts its calls again.

*MIOpen*
	Record with MIOPEN_ENABLE_LOGGING_CMD=1. Forward convolutions are read from the command lines
	of MIOpenDriver.

*PyTorch's TunableOp*
	Its tables of tuned or untuned products. They hold no counts.

*oneDNN*
	Record with ONEDNN_VERBOSE=1, or DNNL_VERBOSE or MKLDNN_VERBOSE in older versions. Executions of matmul, inner product and convolution
	are read, forward only. Other primitives are ignored.

*libgpuport*
	Record with GPUPORT_LOG=trace, from standard error.

*benchdnn*
	Batch files and descriptors of matmul, inner product and convolution. The
	options --dt, --stag, --wtag, --mb, --dir, --bia-dt, --attr-post-ops,
	\--attr-fpmath, --reset and --batch are followed, with their lists of values. A name that ends in
	\*3 gives a count of 3.

*Arm's lists*
	Lines of M,N,K,B, as Arm Compute Library's GEMM tuner takes them.

*Tables*
	See *gpuport-tables*(5). A merged row keeps the first row's name, descriptor
	and unknown columns. Configs and results are dropped.

In the BLAS logs, every routine that gpuport has is read, not only GEMM. Signed 8-bit calls count as
qasymm8, and AMD's fp8 types as e4m3 and e5m2. Calls with a size of 0 are not used.

# OPTIONS

*--format* _format_
	*log*, *benchdnn*, *arm* or *table*, where the first 64 KiB do not tell.

*--top* _n_
	Keep the _n_ problems with the most work, and say what share of it they have.

*--coarse*
	Merge calls that differ only in leading dimensions, offsets, strides, alpha, or
	the value of a beta that is not 0.

*-q*, *--quiet*
	Print no summary.

Memory grows with the number of distinct problems, not with the size of a log. The
limits are a million problems, and 1 MiB in a line.

# EXIT STATUS

[[ 0
:< There is at least one problem.
|  1
:  There are no rows, or no call could be used.
|  2
:  Misuse, a bad row in a table or list, or a log with no call in it. A bad call in a log is only counted.

# EXAMPLES

```
cat >app.log <<END
./rocblas-bench -f gemm -r f32_r --transposeA T -m 1536 -n 384 -k 512
./rocblas-bench -f gemm -r f32_r --transposeA T -m 1536 -n 384 -k 512
./rocblas-bench -f geam -r f32_r -n 512
END
kshapes app.log | grep -x 1536,384,512,1,1,0,col,f32,2
echo '--wtag=acb 12x128x64:12x64x128' | kshapes - dtype=f16
```

# SEE ALSO

*ktune*(1), *gpuport-tune*(1), *gpuport-tables*(5), *gpuport*(7)
