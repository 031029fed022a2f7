/* What the peers on CUDA share. They all use the default stream. */
#ifndef BENCH_CUDA_H
#define BENCH_CUDA_H

#include "peer.h"

/* On the device. The libraries declare it as a pointer, and the driver as an integer. */
typedef unsigned long long address;

/* Each is the function of struct peer that it is named for. */
bool cuda_suits(const struct gp_device *device);
enum gp_status cuda_open(const struct harness *harness, struct gp_error *err);
enum gp_status cuda_wait(struct harness *harness, struct gp_error *err);
struct stopwatch cuda_stopwatch(struct harness *harness);
enum gp_status cuda_collect(struct harness *harness, const struct task *task, struct gp_error *err);

/* Copies the operands from `first` on. */
enum gp_status cuda_load(struct harness *harness, const struct task *task, enum gp_operand first,
                         struct gp_error *err);

enum gp_status cuda_check(int code, const char *call, struct gp_error *err);

/* The first element of an operand that has been loaded. */
address cuda_operand(const struct gp_problem *problem, enum gp_operand operand);

/* How far from that the next copy of B lies, for a task that rotates; else 0. */
size_t cuda_next_copy(void);

/* Memory that is kept to the end. */
enum gp_status cuda_allocate(address *memory, size_t bytes, struct gp_error *err);

/* Enqueues a loaded problem by one of a library's algorithms. */
typedef enum gp_status cuda_way(const struct gp_problem *problem, int way, struct gp_error *err);

/* Times `count` ways, which overwrites C. -1 if none takes the problem. */
int cuda_fastest_way(const struct gp_problem *problem, cuda_way *call, int count);

/* A gemm in cuBLAS's terms: column-major, with its numbers for types and transposes. */
struct cublas_gemm {
    int m, n, k, batch, compute_type, scalar_type;
    bool accumulates_fast; /* fp8 is added in the tensor cores' own precision, as gpuport does */
    struct cublas_matrix {
        address start;
        int type, trans, ld;
        long long stride;
    } a, b, c;
    union cublas_scalar {
        _Alignas(16) double twice[2];
        float single[2];
        int32_t whole;
    } alpha, beta;
};

/* cuBLASLt. cublaslt_plan returns how many of its heuristics cublaslt_call can then run. */
enum { CUBLASLT_HEURISTICS = 8 };
enum gp_status cublaslt_open(struct gp_error *err);
int cublaslt_plan(const struct cublas_gemm *gemm);
enum gp_status cublaslt_call(const struct cublas_gemm *gemm, int heuristic, struct gp_error *err);

/* A convolution in cuDNN's terms. Each operand's sizes are in the order of nchw. */
struct cudnn_conv {
    int type, axes, sizes[3][5], pads[3], strides[3], dilations[3];
};

/* cuDNN's graph interface. cudnn_engines_plan returns how many engines can then be called. */
enum { CUDNN_FLOAT = 0, CUDNN_CROSS_CORRELATION = 1, CUDNN_ENGINES = 12 };
#define CUDNN_WORKSPACE_BYTES ((size_t)2 << 30)
enum gp_status cudnn_engines_open(const char *const *files, void *handle, address workspace,
                                  struct gp_error *err);
int cudnn_engines_plan(const struct gp_problem *problem, const struct cudnn_conv *conv);
enum gp_status cudnn_engines_call(int engine, struct gp_error *err);

/* A routine beside gemm, from the library that `files` names. */
enum gp_status cublas_routine(const char *const *files, void *handle,
                              const struct gp_problem *problem, const void *alpha, const void *beta,
                              struct gp_error *err);

#endif
