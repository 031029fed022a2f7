/* hipBLAS, levels 2 and 3. */
#include "blas.h"

#define OPERAND_A call->a.start, call->a.ld
#define OPERAND_B call->b.start, call->b.ld
#define OPERAND_C call->c.start, call->c.ld

static const char *type_name(enum type type)
{
    static const char *const names[] = {
        [F32] = "f32_r", [F64] = "f64_r", [F16] = "f16_r", [I8] = "i8_r",
        [C32] = "f32_c", [C64] = "f64_c", [I32] = "i32_r", [BF16] = "bf16_r"};
    return names[type];
}

static char trans_name(int trans)
{
    return trans == NO_TRANSPOSE ? 'N' : trans == TRANSPOSE ? 'T' : 'C';
}

static double real_part(const void *scalar, enum type type)
{
    return element_get(scalar, type == C32 ? F32 : type == C64 ? F64 : type, 0);
}

static void gemv(const struct call *call)
{
    if (call->member == 0)
        blas_log("-f gemv_strided_batched -r %s --transposeA %c -m %d -n %d --lda %d --incx %d "
                 "--incy %d "
                 "--beta %g --batch_count %d",
                 type_name(call->type), trans_name(call->trans_a), call->m, call->n, call->a.ld,
                 call->b.ld, call->c.ld, real_part(call->beta, call->type), call->batch);
    WITH_SCALARS(call, CBLAS(void, "?gemv", call->type,
                             (int, int, int, int, scalar, void *, int, void *, int, scalar, void *,
                              int))(COLUMN_MAJOR, call->trans_a, call->m, call->n, alpha, OPERAND_A,
                                    OPERAND_B, beta, OPERAND_C));
}

static void ger(const struct call *call)
{
    WITH_SCALARS(call, CBLAS(void, "?ger", call->type,
                             (int, int, int, scalar, void *, int, void *, int, void *, int))(
                           COLUMN_MAJOR, call->m, call->n, alpha, OPERAND_A, OPERAND_B, OPERAND_C));
}

static void trsm(const struct call *call)
{
    if (call->member == 0)
        blas_log("-f trsm_strided_batched -r %s --side %c --uplo %c --transposeA %c --diag %c -m "
                 "%d -n %d --lda %d "
                 "--ldb %d --batch_count %d",
                 type_name(call->type), call->side == LEFT ? 'L' : 'R',
                 call->uplo == UPPER ? 'U' : 'L', trans_name(call->trans_a),
                 call->diag == UNIT ? 'U' : 'N', call->m, call->n, call->a.ld, call->b.ld,
                 call->batch);
    WITH_SCALARS(call, CBLAS(void, "?trsm", call->type,
                             (int, int, int, int, int, int, int, scalar, void *, int, void *, int))(
                           COLUMN_MAJOR, call->side, call->uplo, call->trans_a, call->diag, call->m,
                           call->n, alpha, OPERAND_A, OPERAND_B));
}

static void plain_gemm(const struct call *call)
{
    WITH_SCALARS(call,
                 CBLAS(void, "?gemm", call->type,
                       (int, int, int, int, int, int, scalar, void *, int, void *, int, scalar,
                        void *, int))(COLUMN_MAJOR, call->trans_a, call->trans_b, call->m, call->n,
                                      call->k, alpha, OPERAND_A, OPERAND_B, beta, OPERAND_C));
}

static void convert(const struct matrix *to, const struct matrix *from)
{
    for (ptrdiff_t j = 0; j < from->columns; j++)
        for (int i = 0; i < from->rows; i++)
            element_set(to->start, to->type, j * to->ld + i,
                        element_get(from->start, from->type, j * from->ld + i));
}

static struct matrix widened(const struct matrix *matrix, enum type type)
{
    struct matrix wide = {NULL, type, matrix->rows, matrix->columns, matrix->rows + !matrix->rows,
                          0};
    wide.start = need(calloc((size_t)wide.ld * wide.columns + 1, type_size(type)));
    convert(&wide, matrix);
    return wide;
}

/* Narrow types are multiplied as floats, and integers as doubles, which hold them exactly. */
static void mixed_gemm(const struct call *call)
{
    struct call wide = *call;
    wide.type = call->type == I32 || call->type == F64 ? F64 : F32;
    wide.a = widened(&call->a, wide.type);
    wide.b = widened(&call->b, wide.type);
    wide.c = widened(&call->c, wide.type);
    element_set(wide.own_alpha, wide.type, 0, element_get(call->alpha, call->type, 0));
    element_set(wide.own_beta, wide.type, 0, element_get(call->beta, call->type, 0));
    wide.alpha = wide.own_alpha;
    wide.beta = wide.own_beta;
    plain_gemm(&wide);
    convert(&call->c, &wide.c);
    free(wide.a.start);
    free(wide.b.start);
    free(wide.c.start);
}

static bool is_complex(enum type type)
{
    return type == C32 || type == C64;
}

static void gemm(const struct call *call)
{
    enum type type = call->type;
    if (call->member == 0)
        blas_log("-f gemm_strided_batched_ex --transposeA %c --transposeB %c -m %d -n %d -k %d "
                 "--a_type %s --lda %d "
                 "--b_type %s --ldb %d --beta %g --c_type %s --ldc %d --d_type %s --batch_count %d",
                 trans_name(call->trans_a), trans_name(call->trans_b), call->m, call->n, call->k,
                 type_name(call->a.type), call->a.ld, type_name(call->b.type), call->b.ld,
                 real_part(call->beta, type), type_name(call->c.type), call->c.ld,
                 type_name(call->c.type), call->batch);
    if (call->m == 0 || call->n == 0)
        return;
    if (call->a.type == type && call->b.type == type && call->c.type == type && type != F16 &&
        type != I32)
        plain_gemm(call);
    else if (is_complex(call->a.type) || is_complex(call->b.type) || is_complex(call->c.type))
        hipsim_lacks("a product of mixed complex types", NULL);
    else
        mixed_gemm(call);
}

static double term(const struct matrix *matrix, int trans, double factor, ptrdiff_t i, ptrdiff_t j)
{
    ptrdiff_t index = trans == NO_TRANSPOSE ? j * matrix->ld + i : i * matrix->ld + j;
    return factor == 0 ? 0 : factor * element_get(matrix->start, matrix->type, index);
}

/* An operand whose factor is 0 may be null. */
static void geam(const struct call *call)
{
    double alpha = real_part(call->alpha, call->type), beta = real_part(call->beta, call->type);
    for (ptrdiff_t j = 0; j < call->n; j++)
        for (int i = 0; i < call->m; i++)
            element_set(call->c.start, call->type, j * call->c.ld + i,
                        term(&call->a, call->trans_a, alpha, i, j) +
                            term(&call->b, call->trans_b, beta, i, j));
}

/* The type of alpha and beta, from hipblasComputeType_t or from the older hipblasDatatype_t. */
static enum type scalar_type(int compute, int c_type, const char *name)
{
    enum { FIRST_F32 = 2, FIRST_F64 = 7, FIRST_I32 = 9, FIRST_OLDER = 150 };
    if (is_complex(type_of(c_type, name)))
        return type_of(c_type, name);
    if (compute >= FIRST_OLDER)
        return type_of(compute, name);
    return compute < FIRST_F32 ? F16 : compute < FIRST_F64 ? F32 : compute < FIRST_I32 ? F64 : I32;
}

static struct matrix matrix(void *start, enum type type, int trans, int rows, int columns, int ld,
                            int64_t stride)
{
    bool is_plain = trans == NO_TRANSPOSE;
    /* A negative size makes the call invalid. */
    return (struct matrix){
        start, type,  ld < 1 ? -1 : is_plain ? rows : columns, is_plain ? columns : rows,
        ld,    stride};
}

#define GEMM_START int trans_a, int trans_b, int m, int n, int k, const void *alpha
#define GEMM(a_type, b_type, c_type, stride_a, stride_b, stride_c)                                 \
    m, n, k, trans_a, trans_b, .alpha = alpha, .beta = beta,                                       \
                               .a = matrix(a, a_type, trans_a, m, k, lda, stride_a),               \
                               .b = matrix(b, b_type, trans_b, k, n, ldb, stride_b),               \
                               .c = matrix(c, c_type, NO_TRANSPOSE, m, n, ldc, stride_c)
#define ABC void *a, int lda, void *b, int ldb, const void *beta, void *c, int ldc

#define GEMMS(L, T)                                                                                \
    ROUTINE(L##gemm, (GEMM_START, ABC), gemm, T, GEMM(T, T, T, 0, 0, 0), .batch = 1)               \
    ROUTINE(L##gemmBatched, (GEMM_START, ABC, int batch), gemm, T, GEMM(T, T, T, 0, 0, 0),         \
            .batch = batch, .has_pointers = true)                                                  \
    ROUTINE(L##gemmStridedBatched,                                                                 \
            (GEMM_START, void *a, int lda, int64_t stride_a, void *b, int ldb, int64_t stride_b,   \
             const void *beta, void *c, int ldc, int64_t stride_c, int batch),                     \
            gemm, T, GEMM(T, T, T, stride_a, stride_b, stride_c), .batch = batch)

FOR_EACH_TYPE(GEMMS)
GEMMS(H, F16)

#define TYPED_ABC                                                                                  \
    void *a, int a_type, int lda, void *b, int b_type, int ldb, const void *beta, void *c,         \
        int c_type, int ldc
#define GEMM_EX(...)                                                                               \
    gemm, scalar_type(compute, c_type, __func__),                                                  \
        GEMM(type_of(a_type, __func__), type_of(b_type, __func__), type_of(c_type, __func__),      \
             __VA_ARGS__)

ROUTINE(GemmEx, (GEMM_START, TYPED_ABC, int compute), GEMM_EX(0, 0, 0), .batch = 1)
ROUTINE(GemmBatchedEx, (GEMM_START, TYPED_ABC, int batch, int compute), GEMM_EX(0, 0, 0),
        .batch = batch, .has_pointers = true)
ROUTINE(GemmStridedBatchedEx,
        (GEMM_START, void *a, int a_type, int lda, int64_t stride_a, void *b, int b_type, int ldb,
         int64_t stride_b, const void *beta, void *c, int c_type, int ldc, int64_t stride_c,
         int batch, int compute),
        GEMM_EX(stride_a, stride_b, stride_c), .batch = batch)

#define GEMV_START int trans, int m, int n, const void *alpha
#define GEMV(T, stride_a, stride_x, stride_y)                                                      \
    gemv, T, m, n, .trans_a = trans, .alpha = alpha, .beta = beta,                                 \
                   .a = matrix(a, T, NO_TRANSPOSE, m, n, ldb && ldc ? lda : 0, stride_a),          \
                   .b = {b, T, 1, trans == NO_TRANSPOSE ? n : m, ldb, stride_x},                   \
                   .c = {c, T, 1, trans == NO_TRANSPOSE ? m : n, ldc, stride_y}
#define TRSM_PARAMETERS                                                                            \
    int side, int uplo, int trans, int diag, int m, int n, const void *alpha, void *a, int lda,    \
        void *b, int ldb
#define TRSM(T)                                                                                    \
    trsm, T, m, n,                                                                                 \
        .trans_a = trans, .side = side, .uplo = uplo, .diag = diag, .alpha = alpha,                \
        .a = matrix(a, T, NO_TRANSPOSE, side == LEFT ? m : n, side == LEFT ? m : n, lda, 0),       \
        .b = matrix(b, T, NO_TRANSPOSE, m, n, ldb, 0)

#define OTHERS(L, T)                                                                               \
    ROUTINE(L##gemv, (GEMV_START, ABC), GEMV(T, 0, 0, 0), .batch = 1)                              \
    ROUTINE(L##gemvBatched, (GEMV_START, ABC, int batch), GEMV(T, 0, 0, 0), .batch = batch,        \
            .has_pointers = true)                                                                  \
    ROUTINE(L##gemvStridedBatched,                                                                 \
            (GEMV_START, void *a, int lda, int64_t stride_a, void *b, int ldb, int64_t stride_x,   \
             const void *beta, void *c, int ldc, int64_t stride_y, int batch),                     \
            GEMV(T, stride_a, stride_x, stride_y), .batch = batch)                                 \
    ROUTINE(L##trsm, (TRSM_PARAMETERS), TRSM(T), .batch = 1)                                       \
    ROUTINE(L##trsmBatched, (TRSM_PARAMETERS, int batch), TRSM(T), .batch = batch,                 \
            .has_pointers = true)

FOR_EACH_TYPE(OTHERS)

#define REAL_ONLY(L, T)                                                                            \
    ROUTINE(                                                                                       \
        L##ger,                                                                                    \
        (int m, int n, const void *alpha, void *x, int incx, void *y, int incy, void *c, int ldc), \
        ger, T, m, n, .batch = 1, .alpha = alpha, .a = VECTOR(x, T, m, incx),                      \
        .b = VECTOR(y, T, n, incy),                                                                \
        .c = matrix(c, T, NO_TRANSPOSE, m, n, incx && incy ? ldc : 0, 0))                          \
    ROUTINE(L##geam,                                                                               \
            (int trans_a, int trans_b, int m, int n, const void *alpha, void *a, int lda,          \
             const void *beta, void *b, int ldb, void *c, int ldc),                                \
            geam, T, m, n, 0, trans_a, trans_b, .batch = 1, .alpha = alpha, .beta = beta,          \
            .a = matrix(a, T, trans_a, a ? m : 0, n, lda, 0),                                      \
            .b = matrix(b, T, trans_b, b ? m : 0, n, ldb, 0),                                      \
            .c = matrix(c, T, NO_TRANSPOSE, m, n, ldc, 0))

REAL_ONLY(S, F32)
REAL_ONLY(D, F64)
