/* cuBLASLt, with the algorithms that its heuristics put first. */
#include "cuda.h"

/* From cublasLt.h. The alignments of B, C and D follow that of A. */
enum { LAYOUT_BATCH_COUNT = 5, LAYOUT_BATCH_STRIDE = 6, DESC_TRANS_A = 3, DESC_TRANS_B = 4 };
enum { DESC_FAST_ACCUM = 25 };
enum { PREFERENCE_WORKSPACE = 1, PREFERENCE_ALIGNMENT_A = 5 };
struct heuristic {
    uint64_t algorithm[8];
    size_t workspace_bytes;
    int state;
    float waves;
    int reserved[4];
};

enum { WORKSPACE_BYTES = 64 << 20, MOST_ALIGNMENT = 256 };

typedef int set_function(void *object, int attribute, const void *value, size_t bytes);

static struct {
    int (*create)(void **handle), (*create_preference)(void **preference);
    int (*create_operation)(void **operation, int compute_type, int scalar_type);
    int (*create_layout)(void **layout, int type, uint64_t rows, uint64_t columns, int64_t ld);
    int (*free_operation)(void *), (*free_layout)(void *);
    set_function *set_operation, *set_layout, *set_preference;
    int (*find)(void *handle, void *operation, void *a, void *b, void *c, void *d, void *preference,
                int most, struct heuristic *heuristics, int *count);
    int (*multiply)(void *handle, void *operation, const void *alpha, address a, void *a_layout,
                    address b, void *b_layout, const void *beta, address c, void *c_layout,
                    address d, void *d_layout, const void *algorithm, address workspace,
                    size_t bytes, void *stream);
    void *handle, *preference, *operation, *layouts[3];
    address workspace;
    struct heuristic heuristics[CUBLASLT_HEURISTICS];
} lt;

enum gp_status cublaslt_open(struct gp_error *err)
{
    static const char *const files[] = {
        "libcublasLt.so.13", "/usr/local/cuda/lib64/libcublasLt.so.13",
        "libcublasLt.so.12", "/usr/local/cuda/lib64/libcublasLt.so.12",
        "libcublasLt.so.11", NULL};
    const struct symbol symbols[] = {
        {"cublasLtCreate", &lt.create},
        {"cublasLtMatmulPreferenceCreate", &lt.create_preference},
        {"cublasLtMatmulDescCreate", &lt.create_operation},
        {"cublasLtMatrixLayoutCreate", &lt.create_layout},
        {"cublasLtMatmulDescDestroy", &lt.free_operation},
        {"cublasLtMatrixLayoutDestroy", &lt.free_layout},
        {"cublasLtMatmulDescSetAttribute", &lt.set_operation},
        {"cublasLtMatrixLayoutSetAttribute", &lt.set_layout},
        {"cublasLtMatmulPreferenceSetAttribute", &lt.set_preference},
        {"cublasLtMatmulAlgoGetHeuristic", &lt.find},
        {"cublasLtMatmul", &lt.multiply},
        {0},
    };
    const uint64_t bytes = WORKSPACE_BYTES;
    GP_TRY(peer_link(files, symbols, err));
    if (lt.create(&lt.handle) || lt.create_preference(&lt.preference) ||
        lt.set_preference(lt.preference, PREFERENCE_WORKSPACE, &bytes, sizeof bytes))
        return gp_fail(err, "cuBLASLt cannot make its handle");
    return cuda_allocate(&lt.workspace, bytes, err);
}

/* `rows` and `columns` are those of op(matrix). */
static int describe(const struct cublas_gemm *gemm, enum gp_operand operand,
                    const struct cublas_matrix *matrix, int rows, int columns)
{
    void **layout = &lt.layouts[operand];
    address bits = matrix->start | MOST_ALIGNMENT;
    const uint32_t alignment = (uint32_t)(bits & -bits);
    if (*layout)
        lt.free_layout(*layout);
    *layout = NULL;
    return lt.create_layout(layout, matrix->type, matrix->trans ? columns : rows,
                            matrix->trans ? rows : columns, matrix->ld) ||
           lt.set_layout(*layout, LAYOUT_BATCH_COUNT, &gemm->batch, sizeof gemm->batch) ||
           (gemm->batch > 1 &&
            lt.set_layout(*layout, LAYOUT_BATCH_STRIDE, &matrix->stride, sizeof matrix->stride)) ||
           lt.set_preference(lt.preference, PREFERENCE_ALIGNMENT_A + (int)operand, &alignment,
                             sizeof alignment) ||
           (operand == GP_C && lt.set_preference(lt.preference, PREFERENCE_ALIGNMENT_A + 3,
                                                 &alignment, sizeof alignment));
}

int cublaslt_plan(const struct cublas_gemm *gemm)
{
    int count = 0;
    if (lt.operation)
        lt.free_operation(lt.operation);
    lt.operation = NULL;
    if (lt.create_operation(&lt.operation, gemm->compute_type, gemm->scalar_type) ||
        lt.set_operation(lt.operation, DESC_TRANS_A, &gemm->a.trans, sizeof gemm->a.trans) ||
        lt.set_operation(lt.operation, DESC_TRANS_B, &gemm->b.trans, sizeof gemm->b.trans) ||
        lt.set_operation(lt.operation, DESC_FAST_ACCUM, &gemm->accumulates_fast, 1) ||
        describe(gemm, GP_A, &gemm->a, gemm->m, gemm->k) ||
        describe(gemm, GP_B, &gemm->b, gemm->k, gemm->n) ||
        describe(gemm, GP_C, &gemm->c, gemm->m, gemm->n) ||
        lt.find(lt.handle, lt.operation, lt.layouts[GP_A], lt.layouts[GP_B], lt.layouts[GP_C],
                lt.layouts[GP_C], lt.preference, CUBLASLT_HEURISTICS, lt.heuristics, &count) ||
        count == 0)
        gp_log(GP_LOG_WARNING, "cuBLASLt has no algorithm for this call");
    return count;
}

enum gp_status cublaslt_call(const struct cublas_gemm *gemm, int heuristic, struct gp_error *err)
{
    return cuda_check(lt.multiply(lt.handle, lt.operation, &gemm->alpha, gemm->a.start,
                                  lt.layouts[GP_A], gemm->b.start, lt.layouts[GP_B], &gemm->beta,
                                  gemm->c.start, lt.layouts[GP_C], gemm->c.start, lt.layouts[GP_C],
                                  lt.heuristics[heuristic].algorithm, lt.workspace, WORKSPACE_BYTES,
                                  NULL),
                      "cublasLtMatmul", err);
}
