/* cuBLAS's routines beside gemm. Their scalars are pointers, so one declaration serves all types.
 */
#include "cuda.h"

#include "base/text.h"

/* Its flags have the values of our enums. */
static union {
    void *found;
    int (*symm)(void *, int side, int uplo, int m, int n, const void *alpha, address a, int lda,
                address b, int ldb, const void *beta, address c, int ldc);
    int (*syrk)(void *, int uplo, int trans, int n, int k, const void *alpha, address a, int lda,
                const void *beta, address c, int ldc);
    int (*trmm)(void *, int side, int uplo, int trans, int diag, int m, int n, const void *alpha,
                address a, int lda, address b, int ldb, address c, int ldc);
    int (*trsm)(void *, int side, int uplo, int trans, int diag, int m, int n, const void *alpha,
                address a, int lda, address b, int ldb);
    int (*gemv)(void *, int trans, int m, int n, const void *alpha, address a, int lda, address x,
                int incx, const void *beta, address y, int incy);
    int (*symv)(void *, int uplo, int n, const void *alpha, address a, int lda, address x, int incx,
                const void *beta, address y, int incy);
} functions[GP_CONV][GP_I32];

/* cuBLAS is column-major. Turning a call over is its own inverse, but for the order's name. */
static struct gp_problem column_major(struct gp_problem problem)
{
    if (problem.order == GP_ROW_MAJOR)
        gp_routine_turn(&problem);
    return problem;
}

enum gp_status cublas_routine(const char *const *files, void *handle,
                              const struct gp_problem *problem, const void *alpha, const void *beta,
                              struct gp_error *err)
{
    static const char letters[] = {[GP_F32] = 'S', [GP_F64] = 'D', [GP_C32] = 'C', [GP_C64] = 'Z'};
    const struct gp_problem p = column_major(*problem);
    __typeof__(&functions[0][0]) call = &functions[p.op][p.dtype];
    if (!call->found) {
        char name[32];
        gp_text_print(name, sizeof name, "cublas%c%s_v2", letters[p.dtype], gp_op_names[p.op]);
        GP_TRY(peer_link(files, (const struct symbol[]){{name, &call->found}, {0}}, err));
    }
    int64_t sizes[3];
    gp_problem_sizes(&p, sizes);
    int m = (int)sizes[0], n = (int)sizes[1], k = (int)sizes[2], code;
    int lda = peer_ld(&p, GP_A), ldb = peer_ld(&p, GP_B), ldc = peer_ld(&p, GP_C);
    int side = p.side, uplo = p.uplo, trans = p.trans_a, diag = p.diag;
    address a = cuda_operand(&p, GP_A), b = cuda_operand(&p, GP_B), c = cuda_operand(&p, GP_C);
    if (p.op == GP_GEMV)
        code = call->gemv(handle, trans, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
    else if (gp_op_is(p.op, GP_OP_VECTOR))
        code = call->symv(handle, uplo, n, alpha, a, lda, b, ldb, beta, c, ldc);
    else if (p.op == GP_TRMM)
        code = call->trmm(handle, side, uplo, trans, diag, m, n, alpha, a, lda, c, ldc, c, ldc);
    else if (p.op == GP_TRSM)
        code = call->trsm(handle, side, uplo, trans, diag, m, n, alpha, a, lda, c, ldc);
    else if (gp_op_is(p.op, GP_OP_SIDED))
        code = call->symm(handle, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
    else if (gp_op_is(p.op, GP_OP_TWOFOLD))
        code = call->symm(handle, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    else
        code = call->syrk(handle, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);
    return code == 0 ? GP_OK : gp_fail_as(err, GP_LAUNCH, "error %d", code);
}
