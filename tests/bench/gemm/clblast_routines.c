/* CLBlast's routines beside gemm, in f32. */
#include "peer.h"

#include "base/text.h"

#define MATRIX cl_mem, size_t, size_t
#define QUEUE cl_command_queue *, cl_event *

/* From clblast_c.h. Its flags are CBLAS's. */
static union {
    void *found;
    int (*symm)(int, int, int, size_t, size_t, float, MATRIX, MATRIX, float, MATRIX, QUEUE);
    int (*syrk)(int, int, int, size_t, size_t, float, MATRIX, float, MATRIX, QUEUE);
    int (*trmm)(int, int, int, int, int, size_t, size_t, float, MATRIX, MATRIX, QUEUE);
    int (*gemv)(int, int, size_t, size_t, float, MATRIX, MATRIX, float, MATRIX, QUEUE);
    int (*symv)(int, int, size_t, float, MATRIX, MATRIX, float, MATRIX, QUEUE);
} functions[GP_CONV];

bool clblast_has_routine(const struct gp_problem *problem)
{
    return peer_is_plain_routine(problem) && problem->dtype == GP_F32 &&
           !problem->is_reversed[GP_B] && !problem->is_reversed[GP_C];
}

enum gp_status clblast_routine(struct harness *harness, const struct task *task,
                               struct gp_error *err)
{
    const struct gp_problem *p = &task->problem;
    __typeof__(&functions[0]) call = &functions[p->op];
    if (!call->found) {
        char name[32];
        gp_text_print(name, sizeof name, "CLBlastS%s", gp_op_names[p->op]);
        GP_TRY(peer_link((const char *const[]){"libclblast.so.1", NULL},
                         (const struct symbol[]){{name, &call->found}, {0}}, err));
    }
    int64_t sizes[3];
    gp_problem_sizes(p, sizes);
    size_t m = (size_t)sizes[0], n = (size_t)sizes[1], k = (size_t)sizes[2];
    int order = peer_order(p), trans = peer_transpose(p->trans_a), code;
    int side = 141 + (int)p->side, uplo = 122 - (int)p->uplo, diag = 131 + (int)p->diag;
    float alpha = (float)p->alpha[0], beta = (float)p->beta[0];
#define A harness->operand[GP_A].memory, p->layout[GP_A].offset, p->layout[GP_A].ld
#define B harness->operand[GP_B].memory, p->layout[GP_B].offset, p->layout[GP_B].ld
#define C harness->c, p->layout[GP_C].offset, p->layout[GP_C].ld, &harness->queue, task->done
    if (p->op == GP_GEMV)
        code = call->gemv(order, trans, m, n, alpha, A, B, beta, C);
    else if (p->op == GP_SYMV)
        code = call->symv(order, uplo, n, alpha, A, B, beta, C);
    else if (gp_op_is(p->op, GP_OP_IN_PLACE))
        code = call->trmm(order, side, uplo, trans, diag, m, n, alpha, A, C);
    else if (p->op == GP_SYMM)
        code = call->symm(order, side, uplo, m, n, alpha, A, B, beta, C);
    else if (p->op == GP_SYR2K)
        code = call->symm(order, uplo, trans, n, k, alpha, A, B, beta, C);
    else
        code = call->syrk(order, uplo, trans, n, k, alpha, A, beta, C);
    return code == 0 ? GP_OK : gp_fail_as(err, GP_LAUNCH, "error %d", code);
}
