/* cuBLAS. For a gemm, the faster of cublasGemmEx and cuBLASLt's first heuristics. */
#include "cuda.h"

/* From library_types.h and cublas_api.h. Its operations N, T and C are our enum gp_transpose. */
enum { R_32F = 0, R_64F = 1, R_16F = 2, R_8I = 3, C_32F = 4, C_64F = 5, R_32I = 10, R_16BF = 14 };
enum { R_8F_E4M3 = 28, R_8F_E5M2 = 29 };
enum { COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_32I = 72, COMPUTE_32F_FAST_TF32 = 77 };
enum { GEMM_DEFAULT = -1, STATUS_NOT_SUPPORTED = 15 };

static const struct {
    int data, compute, scalar;
} types[] = {
    [GP_F32] = {R_32F, COMPUTE_32F, R_32F},
    [GP_F64] = {R_64F, COMPUTE_64F, R_64F},
    [GP_F16] = {R_16F, COMPUTE_32F, R_32F},
    [GP_BF16] = {R_16BF, COMPUTE_32F, R_32F},
    [GP_TF32] = {R_32F, COMPUTE_32F_FAST_TF32, R_32F},
    [GP_C32] = {C_32F, COMPUTE_32F, C_32F},
    [GP_C64] = {C_64F, COMPUTE_64F, C_64F},
    [GP_QASYMM8] = {R_8I, COMPUTE_32I, R_32I},
    [GP_I32] = {R_32I, COMPUTE_32I, R_32I},
    [GP_E4M3] = {R_8F_E4M3, COMPUTE_32F, R_32F},
    [GP_E5M2] = {R_8F_E5M2, COMPUTE_32F, R_32F},
};

static const char *const blas_files[] = {"libcublas.so.13", "/usr/local/cuda/lib64/libcublas.so.13",
                                         "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so.12",
                                         "libcublas.so.11", NULL};

static struct {
    int (*create)(void **handle);
    int (*gemm)(void *handle, int trans_a, int trans_b, int m, int n, int k, const void *alpha,
                address a, int a_type, int lda, address b, int b_type, int ldb, const void *beta,
                address c, int c_type, int ldc, int compute_type, int algorithm);
    int (*gemm_batch)(void *handle, int trans_a, int trans_b, int m, int n, int k,
                      const void *alpha, address a, int a_type, int lda, long long stride_a,
                      address b, int b_type, int ldb, long long stride_b, const void *beta,
                      address c, int c_type, int ldc, long long stride_c, int batch,
                      int compute_type, int algorithm);
    void *handle;
    struct cublas_gemm loaded;
    int way; /* 0 for cublasGemmEx, else 1 + a heuristic */
} cublas;

static enum gp_status open_library(struct harness *harness, struct gp_error *err)
{
    const struct symbol symbols[] = {
        {"cublasCreate_v2", &cublas.create},
        {"cublasGemmEx", &cublas.gemm},
        {"cublasGemmStridedBatchedEx", &cublas.gemm_batch},
        {0},
    };
    GP_TRY(cuda_open(harness, err));
    GP_TRY(peer_link(blas_files, symbols, err));
    GP_TRY(cuda_check(cublas.create(&cublas.handle), "cublasCreate", err));
    return cublaslt_open(err);
}

/* Its bytes are signed, which is the same as a zero point of 128 once their top bit is flipped. */
static bool supports(const struct gp_problem *problem)
{
    if (problem->op != GP_GEMM)
        return peer_is_plain_routine(problem);
    return !problem->epilogue && (problem->dtype != GP_QASYMM8 ||
                                  (problem->out_dtype == GP_I32 && problem->zero[GP_A] == 128 &&
                                   problem->zero[GP_B] == 128));
}

static union cublas_scalar make_scalar(int compute, const double value[2])
{
    if (compute == COMPUTE_64F)
        return (union cublas_scalar){.twice = {value[0], value[1]}};
    if (compute == COMPUTE_32I)
        return (union cublas_scalar){.whole = (int32_t)value[0]};
    return (union cublas_scalar){.single = {(float)value[0], (float)value[1]}};
}

static struct cublas_matrix make_matrix(const struct gp_problem *p, enum gp_operand operand)
{
    const int trans[] = {p->trans_a, p->trans_b, GP_NO_TRANS};
    return (struct cublas_matrix){cuda_operand(p, operand), types[operand_dtype(p, operand)].data,
                                  trans[operand], (int)p->layout[operand].ld,
                                  p->layout[operand].stride};
}

/* cuBLAS is column-major, so it gets a row-major problem with A and B exchanged. */
static struct cublas_gemm make_gemm(const struct gp_problem *p)
{
    bool swaps = p->order == GP_ROW_MAJOR;
    return (struct cublas_gemm){
        .m = (int)(swaps ? p->n : p->m),
        .n = (int)(swaps ? p->m : p->n),
        .k = (int)p->k,
        .batch = (int)p->batch,
        .accumulates_fast = gp_dtype_is_fp8(p->dtype),
        .compute_type = types[p->dtype].compute,
        .scalar_type = types[p->dtype].scalar,
        .a = make_matrix(p, swaps ? GP_B : GP_A),
        .b = make_matrix(p, swaps ? GP_A : GP_B),
        .c = make_matrix(p, GP_C),
        .alpha = make_scalar(types[p->dtype].compute, p->alpha),
        .beta = make_scalar(types[p->dtype].compute, p->beta),
    };
}

static enum gp_status call_by(const struct gp_problem *problem, int way, struct gp_error *err)
{
    struct cublas_gemm gemm = cublas.loaded, *g = &gemm;
    (problem->order == GP_ROW_MAJOR ? &g->a : &g->b)->start += cuda_next_copy();
    const struct cublas_matrix a = g->a, b = g->b, c = g->c;
    if (problem->op != GP_GEMM)
        return cublas_routine(blas_files, cublas.handle, problem, &g->alpha, &g->beta, err);
    if (way > 0)
        return cublaslt_call(g, way - 1, err);
    int code = g->batch == 1
                   ? cublas.gemm(cublas.handle, a.trans, b.trans, g->m, g->n, g->k, &g->alpha,
                                 a.start, a.type, a.ld, b.start, b.type, b.ld, &g->beta, c.start,
                                 c.type, c.ld, g->compute_type, GEMM_DEFAULT)
                   : cublas.gemm_batch(cublas.handle, a.trans, b.trans, g->m, g->n, g->k, &g->alpha,
                                       a.start, a.type, a.ld, a.stride, b.start, b.type, b.ld,
                                       b.stride, &g->beta, c.start, c.type, c.ld, c.stride,
                                       g->batch, g->compute_type, GEMM_DEFAULT);
    if (code == STATUS_NOT_SUPPORTED)
        return gp_fail_as(err, GP_UNFIT, "it does not support this call");
    return cuda_check(code, "cublasGemmEx", err);
}

static enum gp_status load(struct harness *harness, const struct task *task, struct gp_error *err)
{
    const struct gp_problem *problem = &task->problem;
    GP_TRY(cuda_load(harness, task, GP_A, err));
    cublas.loaded = make_gemm(problem);
    if (problem->op != GP_GEMM)
        return GP_OK;
    int fastest = cuda_fastest_way(problem, call_by, 1 + cublaslt_plan(&cublas.loaded));
    cublas.way = fastest < 0 ? 0 : fastest;
    gp_log(GP_LOG_TRACE, "cublas: %s %d", cublas.way ? "heuristic" : "cublasGemmEx", cublas.way);
    return cuda_load(harness, task, GP_C, err);
}

static enum gp_status call(struct harness *harness, const struct task *task, struct gp_error *err)
{
    (void)harness;
    return call_by(&task->problem, cublas.way, err);
}

const struct peer peer_cublas = {
    .name = "cublas",
    .suits = cuda_suits,
    .open = open_library,
    .supports = supports,
    .load = load,
    .call = call,
    .wait = cuda_wait,
    .stopwatch = cuda_stopwatch,
    .collect = cuda_collect,
};
