#!/usr/bin/env bats
# The rules for CUDA's libraries.
load helpers

# ports TEXT EXPECTED [OPTION]...
ports() {
    printf '%s\n' "$1" >in.h
    hipify "${@:3}" in.h >out.h 2>warnings
    diff <(grep -vE 'gpuport/|hip_runtime' out.h) - <<<"$2"
}

@test "each library's header and names" {
    ports '#include <cublas_v2.h>
#include <cufft.h>
#include <curand_kernel.h>
#include <cusolverDn.h>
#include <nccl.h>
int a = CUBLAS_OP_T, b = CUFFT_INVERSE, c = CUTENSOR_OP_ADD, d = ncclSum;
void f(curandState *s, cusolverDnHandle_t h) { cublasSdot_v2(); cublasLtCreate(); curand_uniform(s); }' \
        '#include <hipblas/hipblas.h>
#include <hipfft/hipfft.h>
#include <hiprand/hiprand_kernel.h>
#include <hipsolver/hipsolver.h>
#include <rccl/rccl.h>
int a = HIPBLAS_OP_T, b = HIPFFT_BACKWARD, c = HIPTENSOR_OP_ADD, d = ncclSum;
void f(hiprandState *s, hipsolverHandle_t h) { hipblasSdot(); hipblasLtCreate(); hiprand_uniform(s); }'
    [ ! -s warnings ]
}

@test "CUB and Thrust change their namespaces and headers, but not a variable called cub" {
    ports '#include <cub/block/block_reduce.cuh>
#include <thrust/system/cuda/execution_policy.h>
cub::BlockReduce<int, 64> r; auto p = thrust::cuda::par; int cub, cuda;' \
        '#include <hipcub/block/block_reduce.hpp>
#include <thrust/system/hip/execution_policy.h>
hipcub::BlockReduce<int, 64> r; auto p = thrust::hip::par; int cub, cuda;'
}

@test "the target follows the ROCm version" {
    ports 'auto f = cublasCgemm;' 'auto f = hipblasCgemm_v2;' --hip-version=6.2
    ports 'auto f = cublasCgemm;' 'auto f = hipblasCgemm;'
    ports 'auto f = cublasZaxpy_64;' 'auto f = hipblasZaxpy_v2_64;' --hip-version=6.2
    ports 'auto f = cublasSaxpy_64;' 'auto f = cublasSaxpy_64;' --hip-version=5.7
    grep -q "'cublasSaxpy_64' is unsupported before ROCm 6.1" warnings
}

@test "a name that ROCm lacks stays, with a remedy" {
    ports 'auto f = cublasXtSgemm;' 'auto f = cublasXtSgemm;'
    grep -q "'cublasXtSgemm' is unsupported in HIP; hipBLAS works on one GPU" warnings
}

@test "arguments are added, dropped and moved for the roc libraries and MIOpen" {
    ports 'void f() { cusparseSpMV(h, CUSPARSE_OPERATION_TRANSPOSE, a, A, x, b, y, t, g, w); }' \
        'void f() { rocsparse_spmv(h, rocsparse_operation_transpose, a, A, x, b, y, t, g, rocsparse_spmv_stage_compute, NULL, w); }' --roc
    ports 'void f() { cusolverDnDpotrf(h, u, n, A, l, work, size, info); }' \
        'void f() { rocsolver_dpotrf(h, u, n, A, l, info); }' --roc
    ports 'void f() { cudnnSoftmaxForward(h, CUDNN_SOFTMAX_LOG, m, a, X, x, b, Y, y); }' \
        'void f() { miopenSoftmaxForward_V2(h, a, X, x, b, Y, y, MIOPEN_SOFTMAX_LOG, m); }' --miopen
}

@test "a layout is dropped only if it is MIOpen's own, and a last argument may go" {
    ports 'void f() { cudnnSetTensor4dDescriptor(d, CUDNN_TENSOR_NCHW, t, n, c, h, w); }' \
        'void f() { miopenSet4dTensorDescriptor(d, t, n, c, h, w); }'
    hipify <<<'void f() { cudnnSetTensor4dDescriptor(d, CUDNN_TENSOR_NHWC, t, n, c, h, w); }' 2>&1 |
        grep -q "'cudnnSetTensor4dDescriptor' takes other arguments"
    ports 'void f() { cudnnSetConvolution2dDescriptor(d, p, q, u, v, i, j, mode, type); }' \
        'void f() { miopenInitConvolutionDescriptor(d, mode, p, q, u, v, i, j); }'
}

@test "halves are cast, and rocBLAS is told to take HIP's complex types" {
    ports 'void f() { cublasHgemm(h, s, t, m, n, k, a, A, p, B, q, b, C, r); }' \
        'void f() { hipblasHgemm(h, s, t, m, n, k, (const hipblasHalf *)(a), (const hipblasHalf *)(A), p, (const hipblasHalf *)(B), q, (const hipblasHalf *)(b), (hipblasHalf *)(C), r); }'
    ports '#include <cublas_v2.h>' '#include <rocblas/rocblas.h>' --roc
    [ "$(grep -B 1 rocblas.h out.h | head -n 1)" = '#include <gpuport/roc_types.h>' ]
}

@test "a call whose arguments cannot be made right gets a warning" {
    ports 'void f() { cusparseSpSV_solve(h, o, a, A, x, y, t, g, d); }' \
        'void f() { rocsparse_spsv(h, o, a, A, x, y, t, g, d); }' --roc
    grep -q "'cusparseSpSV_solve' takes other arguments" warnings
}

@test "a size that ROCm gives as size_t arrives in the int, and spares its neighbour" {
    cat >sizes.cpp <<'END'
#include <gpuport/cub.h>
#include <gpuport/sizes.h>
int give(size_t size, size_t *result) { *result = size; return 0; }
int main()
{
    int sizes[3] = {0, 7, 0};
    give(42, gpuport_size_into(&sizes[0]));
    give(size_t(1) << 40, gpuport_size_into(&sizes[2]));
    return !(sizes[0] == 42 && sizes[1] == 7 && sizes[2] == -1 && CUB_MAX(1, 2) - CUB_MIN(1, 2) == 1);
}
END
    clang++-19 -I"$ROOT/data/include" sizes.cpp
    ./a.out
    ports 'void f() { cusparseSgebsr2gebsc_bufferSize(h, m, n, z, v, r, c, p, q, &size); }' \
        'void f() { hipsparseSgebsr2gebsc_bufferSize(h, m, n, z, v, r, c, p, q, gpuport_size_into(&size)); }'
    grep -q gpuport/sizes.h out.h
}

@test "the derivation pairs only what both sides declare, with its version" {
    mkdir cuda old new
    echo 'int cufftOne(int); int cufftTwo(int); int cufftNone(int); enum { CUFFT_INVERSE };' >cuda/cufft.h
    echo 'int hipfftOne(int); enum { HIPFFT_BACKWARD };' | tee old/hipfft.h >new/hipfft.h
    echo 'int hipfftTwo(int);' >>new/hipfft.h
    "$ROOT/data/rules/derive-libraries/run" cuda 13.0 cuda rocm 5.2 old rocm 6.0 new
    [ "$(cut -d, -f1-3 fft.csv | xargs)" = \
        'cuda,hip,since CUFFT_INVERSE,HIPFFT_BACKWARD, cufftNone,, cufftOne,hipfftOne, cufftTwo,hipfftTwo,6.0' ]
}

@test "the examples of gpuport-libraries(7) run" {
    run_examples gpuport-libraries.7
}

@test "what CUDA's headers brought along is included, but not in plain C" {
    ports 'typedef __nv_bfloat16 real;' $'#include <hip/hip_bf16.h>\ntypedef __hip_bfloat16 real;'
    ports $'#include <cuda_runtime.h>\nbool b = isnan(1.f);' $'#include <math.h>\nbool b = isnan(1.f);'
    ports 'int b = isnan(1.f);' 'int b = isnan(1.f);'
}

@test "a data type in the place of a compute type becomes that compute type" {
    ports 'void f() { cublasGemmEx(h, a, b, m, n, k, x, A, t, l, B, t, l, y, C, t, l, CUDA_R_32F, g); }' \
        'void f() { hipblasGemmEx(h, a, b, m, n, k, x, A, t, l, B, t, l, y, C, t, l, HIPBLAS_COMPUTE_32F, g); }'
    ports 'void f() { cublasGemmEx(ALL, CUBLAS_COMPUTE_16F, g); cublasGetStatusName(s); }' \
        'void f() { hipblasGemmEx(ALL, HIPBLAS_COMPUTE_16F, g); hipblasStatusToString(s); }'
}

@test "the runtime's derivation pairs like with like, and dates it" {
    mkdir -p cuda old/hip new/hip
    echo 'int cudaOne(int); int cudaTwo(int); int cudaThree(int, int); typedef int cudaFour;' >cuda/cuda_runtime_api.h
    echo 'int hipOne(int); int hipThree(int); int hipFour(int);' | tee old/hip/api.h >new/hip/api.h
    echo 'int hipTwo(int);' >>new/hip/api.h
    "$ROOT/data/rules/derive/run" cuda 13.0 cuda hip 5.2 old hip 6.0 new
    [ "$(cut -d, -f1-3 runtime.csv | xargs)" = \
        'cuda,hip,since cudaFour,, cudaOne,hipOne, cudaThree,, cudaTwo,hipTwo,6.0' ]
}

@test "the installed HIP has each rule's target, and a wrong rule is found" {
    cp -r "$ROOT/data/rules" rules
    printf 'cuda,hip\ncudaMine,hipNever\n' >rules/runtime-wrong.csv
    run -1 "$ROOT/tests/rules/targets" /usr rules
    [[ $output == 'runtime-wrong.csv: cudaMine is hipNever, which ROCm '?.?' lacks' ]]
}
