/* gpuport, through its public interface alone. */
#include "peer.h"

#include "base/text.h"

#include <string.h>

static struct gp_gemm_args make_arguments(const struct rig *rig, const struct task *task)
{
    const struct gp_problem *problem = &task->problem;
    struct gp_gemm_args args =
        gp_gemm_args_make(problem->dtype, problem->m, problem->n, problem->k,
                          rig->operand[GP_A].memory, rig->operand[GP_B].memory, rig->c);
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
    args.bias = problem->epilogue & GP_BIAS ? rig->operand[BIAS].memory : NULL;
    args.config = task->config;
    return args;
}

static bool supports(const struct gp_problem *problem)
{
    (void)problem;
    return true;
}

/* The library builds for one call of a queue at a time, so each thread brings its own. */
static void prepare(struct rig *rig, const struct task *task)
{
    struct gp_gemm_args args = make_arguments(rig, task);
    cl_command_queue queue = clCreateCommandQueue(rig->context, rig->id, 0, NULL);
    if (!queue)
        return;
    if (task->problem.op == GP_GEMM)
        gp_gemm_prepare(queue, &args, NULL);
    else
        gpuport_explain_routine(queue, rig, task, NULL);
    clReleaseCommandQueue(queue);
}

static enum gp_status call(struct rig *rig, const struct task *task, struct gp_error *err)
{
    if (task->problem.op != GP_GEMM)
        return gpuport_routine(rig, task, err);
    struct gp_gemm_args args = make_arguments(rig, task);
    return gp_gemm(rig->queue, &args, 0, NULL, NULL, err);
}

void peer_gpuport_config(struct rig *rig, const struct task *task, char *config, size_t size)
{
    struct gp_gemm_args args = make_arguments(rig, task);
    struct gp_explanation explanation;
    bool is_known = (task->problem.op == GP_GEMM
                         ? gp_gemm_explain(rig->queue, &args, &explanation, NULL)
                         : gpuport_explain_routine(rig->queue, rig, task, &explanation)) == GP_OK;
    gp_text_print(config, size, "%s", is_known ? explanation.config : "");
}

const struct peer peer_gpuport = {
    .name = "gpuport", .supports = supports, .prepare = prepare, .call = call, .wait = rig_finish};
