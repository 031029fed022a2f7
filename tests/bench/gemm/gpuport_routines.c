/* gpuport's routines beside gemm, through its public interface alone. */
#include "peer.h"

#include <string.h>

static struct gp_blas_args blas_arguments(const struct harness *harness, const struct task *task)
{
    const struct gp_problem *problem = &task->problem;
    const cl_mem buffers[] = {harness->operand[GP_A].memory, harness->operand[GP_B].memory,
                              harness->c};
    int64_t sizes[3];
    gp_problem_sizes(problem, sizes);
    struct gp_blas_args args =
        gp_blas_args_make(problem->dtype, sizes[0], sizes[1], sizes[2], NULL, NULL, NULL);
    struct gp_matrix *matrices[] = {&args.a, &args.b, &args.c};
    args.order = problem->order;
    args.side = problem->side;
    args.uplo = problem->uplo;
    args.trans = problem->trans_a;
    args.diag = problem->diag;
    args.batch = problem->batch;
    memcpy(args.alpha, problem->alpha, sizeof args.alpha);
    memcpy(args.beta, problem->beta, sizeof args.beta);
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        const struct gp_layout *layout = &problem->layout[i];
        *matrices[gp_operand_letter(problem->op, i) - 'a'] =
            (struct gp_matrix){buffers[i], layout->offset, layout->ld, layout->stride, 0};
    }
    args.incx = peer_ld(problem, GP_B);
    args.incy = peer_ld(problem, GP_C);
    args.config = task->config;
    return args;
}

static struct gp_conv_args conv_arguments(const struct harness *harness, const struct task *task)
{
    const struct gp_problem *problem = &task->problem;
    struct gp_conv_args args =
        gp_conv_args_make(problem->dtype, &problem->conv, harness->operand[GP_A].memory,
                          harness->operand[GP_B].memory, harness->c);
    args.out_dtype = problem->out_dtype;
    args.layout = problem->conv_layout;
    args.allow_winograd = problem->allow_winograd;
    args.epilogue = problem->epilogue;
    args.alpha = problem->alpha[0];
    args.beta = problem->beta[0];
    args.bias = harness->operand[BIAS].memory;
    args.bias_offset = problem->bias_offset;
    args.input_offset = problem->layout[GP_A].offset;
    args.weights_offset = problem->layout[GP_B].offset;
    args.output_offset = problem->layout[GP_C].offset;
    args.config = task->config;
    return args;
}

enum gp_status gpuport_routine(struct harness *harness, const struct task *task,
                               struct gp_error *err)
{
    static gp_blas_function *const functions[] = {
        [GP_SYMM] = gp_symm,   [GP_HEMM] = gp_hemm,   [GP_SYRK] = gp_syrk, [GP_HERK] = gp_herk,
        [GP_SYR2K] = gp_syr2k, [GP_HER2K] = gp_her2k, [GP_TRMM] = gp_trmm, [GP_TRSM] = gp_trsm,
        [GP_GEMV] = gp_gemv,   [GP_SYMV] = gp_symv,   [GP_HEMV] = gp_hemv};
    if (task->problem.op == GP_CONV) {
        struct gp_conv_args args = conv_arguments(harness, task);
        return gp_conv(harness->queue, &args, 0, NULL, task->done, err);
    }
    struct gp_blas_args args = blas_arguments(harness, task);
    return functions[task->problem.op](harness->queue, &args, 0, NULL, task->done, err);
}

enum gp_status gpuport_explain_routine(cl_command_queue queue, const struct harness *harness,
                                       const struct task *task, struct gp_explanation *explanation)
{
    if (task->problem.op == GP_CONV) {
        struct gp_conv_args args = conv_arguments(harness, task);
        return gp_conv_explain(queue, &args, explanation, NULL);
    }
    struct gp_blas_args args = blas_arguments(harness, task);
    return gp_blas_explain(queue, gp_op_names[task->problem.op], &args, explanation, NULL);
}
