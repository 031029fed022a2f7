/* gpuport, through its public interface alone. */
#include "peer.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

/* The copies of B and of its scales and zero points that a task rotates through. */
static const int rotated[] = {GP_B, EXTRA + GP_B_SCALES, EXTRA + GP_B_ZEROS};
static struct {
    cl_mem copies[MOST_COPIES][GP_COUNT(rotated)];
    int count, turn;
} rotation;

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
    args.b_format = problem->coding[GP_B].format;
    args.b_has_zeros = problem->coding[GP_B].has_zeros;
    args.a_scaling = problem->coding[GP_A].scaling;
    args.b_scaling = problem->coding[GP_B].scaling;
    struct gp_array *extras[] = {&args.a_scales, &args.b_scales, &args.b_zeros};
    for (enum gp_extra i = 0; i < GP_EXTRAS; i++)
        if (gp_problem_has_extra(problem, i))
            *extras[i] =
                (struct gp_array){harness->operand[EXTRA + i].memory, problem->extra_offset[i]};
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

static enum gp_status load(struct harness *harness, const struct task *task, struct gp_error *err)
{
    for (; rotation.count > 0; rotation.count--)
        for (size_t i = 0; i < GP_COUNT(rotated); i++)
            if (rotation.copies[rotation.count - 1][i])
                clReleaseMemObject(rotation.copies[rotation.count - 1][i]);
    memset(&rotation, 0, sizeof rotation);
    while (task->rotates && rotation.count < peer_copies(task)) {
        cl_mem *copies = rotation.copies[rotation.count++];
        for (size_t i = 0; i < GP_COUNT(rotated); i++) {
            size_t bytes = harness_operand_bytes(&task->problem, rotated[i]);
            cl_int code;
            if (!operand_elements(&task->problem, rotated[i]))
                continue;
            copies[i] = clCreateBuffer(harness->context, CL_MEM_READ_ONLY, bytes, NULL, &code);
            GP_TRY(harness_status(code, "clCreateBuffer", err));
            code = clEnqueueCopyBuffer(harness->queue, harness->operand[rotated[i]].memory,
                                       copies[i], 0, 0, bytes, 0, NULL, NULL);
            GP_TRY(harness_status(code, "clEnqueueCopyBuffer", err));
        }
    }
    return GP_OK;
}

static enum gp_status call(struct harness *harness, const struct task *task, struct gp_error *err)
{
    if (task->problem.op != GP_GEMM)
        return gpuport_routine(harness, task, err);
    struct gp_gemm_args args = make_arguments(harness, task);
    if (rotation.count > 0) {
        cl_mem *copies = rotation.copies[rotation.turn++ % rotation.count];
        args.b.buffer = copies[0];
        args.b_scales.buffer = copies[1];
        args.b_zeros.buffer = copies[2];
    }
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
    .load = load,
    .call = call,
    .wait = harness_finish,
    .stopwatch = stopwatch_for,
};
