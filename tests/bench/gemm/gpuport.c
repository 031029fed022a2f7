/* gpuport, through its public interface alone. */
#include "peer.h"

#include "base/text.h"

#include <string.h>

static struct gp_gemm_args make_arguments(const struct harness *harness, const struct task *task)
{
    const struct gp_problem *problem = &task->problem;
    struct gp_gemm_args args =
        gp_gemm_args_make(problem->dtype, problem->m, problem->n, problem->k,
                          harness->operand[GP_A].memory, harness->operand[GP_B].memory, harness->c);
    struct gp_matrix *matrices[] = {&args.a, &args.b, &args.c};
    args.out_dtype = problem->out_dtype;
    args.order = problem->order;
    args.trans_a = problem->trans_a;
    args.trans_b = problem->trans_b;
    args.epilogue = problem->epilogue;
    args.batch = problem->batch;
    memcpy(args.alpha, problem->alpha, sizeof args.alpha);
    memcpy(args.beta, problem->beta, sizeof args.beta);
    for (int i = GP_A; i <= GP_C; i++) {
        const struct gp_layout *layout = &problem->layout[i];
        *matrices[i] = (struct gp_matrix){matrices[i]->buffer, layout->offset, layout->ld,
                                          layout->stride, problem->zero[i]};
    }
    args.bias = problem->epilogue & GP_BIAS ? harness->operand[BIAS].memory : NULL;
    args.bias_by = problem->bias_by;
    args.bias_offset = problem->bias_offset;
    args.config = task->config;
    return args;
}

static bool supports(const struct gp_problem *problem)
{
    (void)problem;
    return true;
}

/* The library builds for one call of a queue at a time, so each thread brings its own. */
static void prepare(struct harness *harness, const struct task *task)
{
    struct gp_gemm_args args = make_arguments(harness, task);
    cl_command_queue queue = clCreateCommandQueue(harness->context, harness->id, 0, NULL);
    if (!queue)
        return;
    if (task->problem.op == GP_GEMM)
        gp_gemm_prepare(queue, &args, NULL);
    else
        gpuport_explain_routine(queue, harness, task, NULL);
    clReleaseCommandQueue(queue);
}

static enum gp_status call(struct harness *harness, const struct task *task, struct gp_error *err)
{
    if (task->problem.op != GP_GEMM)
        return gpuport_routine(harness, task, err);
    struct gp_gemm_args args = make_arguments(harness, task);
    return gp_gemm(harness->queue, &args, 0, NULL, task->done, err);
}

void peer_gpuport_config(struct harness *harness, const struct task *task, char *config,
                         size_t size)
{
    struct gp_gemm_args args = make_arguments(harness, task);
    struct gp_explanation explanation;
    bool is_known =
        (task->problem.op == GP_GEMM
             ? gp_gemm_explain(harness->queue, &args, &explanation, NULL)
             : gpuport_explain_routine(harness->queue, harness, task, &explanation)) == GP_OK;
    gp_text_print(config, size, "%s", is_known ? explanation.config : "");
}

const struct peer peer_gpuport = {
    .name = "gpuport",
    .supports = supports,
    .prepare = prepare,
    .call = call,
    .wait = harness_finish,
    .stopwatch = stopwatch_for,
};
