/* The BLAS routines beside gp_gemm, and gp_conv: from their arguments to a request. */
#include "base/text.h"
#include "blas/dispatch.h"

#include <string.h>

static enum gp_status read_operand(const struct gp_blas_args *args, enum gp_operand operand,
                                   struct gp_request *request, struct gp_error *err)
{
    enum gp_op op = request->problem.op;
    const struct gp_matrix *const matrices[] = {&args->a, &args->b, &args->c};
    struct gp_matrix matrix = *matrices[gp_operand_letter(op, operand) - 'a'];
    if (!gp_op_has_operand(op, operand)) {
        matrix = (struct gp_matrix){.ld = 1};
    } else if (gp_operand_is_vector(op, operand)) {
        int64_t increment = operand == GP_B ? args->incx : args->incy;
        request->problem.is_reversed[operand] = increment < 0;
        matrix.ld = increment == INT64_MIN ? INT64_MAX : imaxabs(increment);
    } else if (!gp_operand_has_ld(op, operand)) {
        matrix.ld = 1;
        matrix.stride = gp_op_is(op, GP_OP_DESCRIBED) ? GP_DENSE : matrix.stride;
    }
    return gp_request_matrix(&matrix, operand, request, err);
}

static enum gp_status read_sizes(const struct gp_blas_args *args, struct gp_problem *problem,
                                 struct gp_error *err)
{
    static const char *const names[] = {"m", "n", "k", "kl", "ku"};
    const int64_t given[] = {args->m, args->n, args->k, args->kl, args->ku};
    int64_t *const sizes[] = {&problem->m, &problem->n, &problem->k, &problem->kl, &problem->ku};
    for (size_t i = 0; i < GP_COUNT(names); i++) {
        if (names[i][1] ? problem->op != GP_GBMV : !gp_op_takes(problem->op, *names[i]))
            continue;
        if (given[i] < 0 || given[i] > GP_MOST_SIZE)
            return gp_fail(err, "%s %" PRId64 " is not between 0 and %d", names[i], given[i],
                           GP_MOST_SIZE);
        *sizes[i] = given[i];
    }
    if (!gp_op_is(problem->op, GP_OP_DESCRIBED))
        return GP_OK;
    if (!args->shape)
        return gp_fail(err, "op %s needs a shape", gp_op_names[problem->op]);
    problem->conv = *args->shape;
    return gp_conv_complete(&problem->conv, err);
}

static enum gp_status read_blas(enum gp_op op, const struct gp_blas_args *args,
                                struct gp_request *request, const struct gp_item **items,
                                struct gp_error *err)
{
    struct gp_blas_args room;
    GP_TRY(GP_ARGUMENTS_WIDEN(gp_blas_args, args, room, err));
    struct gp_problem *problem = memset(request, 0, sizeof *request);
    problem->op = op;
    problem->dtype = problem->out_dtype = args->dtype;
    problem->order = args->order;
    problem->side = args->side;
    problem->uplo = args->uplo;
    problem->trans_a = args->trans;
    problem->diag = args->diag;
    problem->batch = args->batch;
    problem->count = 1;
    memcpy(problem->alpha, args->alpha, sizeof args->alpha);
    memcpy(problem->beta, args->beta, sizeof args->beta);
    request->config = args->config;
    *items = args->items;
    GP_TRY(read_sizes(args, problem, err));
    gp_problem_settle(problem);
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        GP_TRY(read_operand(args, operand, request, err));
    return GP_OK;
}

enum gp_status gp_dispatch_routine(enum gp_op op, cl_command_queue queue,
                                   const struct gp_blas_args *args, cl_uint wait_count,
                                   const cl_event *wait_list, cl_event *event, struct gp_error *err)
{
    struct gp_request request;
    const struct gp_item *items;
    GP_TRY(read_blas(op, args, &request, &items, err));
    return gp_dispatch_items(queue, &request, items, wait_count, wait_list, event, err);
}

#define ROUTINE(name, op)                                                                          \
    enum gp_status name(cl_command_queue queue, const struct gp_blas_args *args,                   \
                        cl_uint wait_count, const cl_event *wait_list, cl_event *event,            \
                        struct gp_error *err)                                                      \
    {                                                                                              \
        return gp_dispatch_routine(op, queue, args, wait_count, wait_list, event, err);            \
    }

ROUTINE(gp_symm, GP_SYMM)
ROUTINE(gp_hemm, GP_HEMM)
ROUTINE(gp_syrk, GP_SYRK)
ROUTINE(gp_herk, GP_HERK)
ROUTINE(gp_syr2k, GP_SYR2K)
ROUTINE(gp_her2k, GP_HER2K)
ROUTINE(gp_trmm, GP_TRMM)
ROUTINE(gp_trsm, GP_TRSM)
ROUTINE(gp_gemv, GP_GEMV)
ROUTINE(gp_symv, GP_SYMV)
ROUTINE(gp_hemv, GP_HEMV)
#define OP(constant, name, ...) ROUTINE(gp_##name, GP_##constant)
#include "problem/stream.def"
#undef OP

enum gp_status gp_blas_explain(cl_command_queue queue, const char *routine,
                               const struct gp_blas_args *args, struct gp_explanation *explanation,
                               struct gp_error *err)
{
    struct gp_request request;
    int op = routine ? gp_text_find(gp_op_names, routine) : -1;
    if (op <= GP_GEMM || op == GP_CONV)
        return gp_fail(err, "\"%.40s\" is not a routine that takes gp_blas_args",
                       routine ? routine : "");
    const struct gp_item *items;
    GP_TRY(read_blas(op, args, &request, &items, err));
    return gp_dispatch_prepare(queue, &request, explanation, err);
}

static enum gp_status read_conv(const struct gp_conv_args *args, struct gp_request *request,
                                struct gp_error *err)
{
    struct gp_conv_args room;
    GP_TRY(GP_ARGUMENTS_WIDEN(gp_conv_args, args, room, err));
    if (args->layout > GP_NHWC)
        return gp_fail(err, "layout is not a value of its enum");
    struct gp_problem *problem = memset(request, 0, sizeof *request);
    problem->op = GP_CONV;
    problem->dtype = args->dtype;
    problem->out_dtype = args->out_dtype;
    problem->epilogue = args->epilogue;
    problem->conv_layout = args->layout;
    problem->conv = args->shape;
    problem->allow_winograd = args->allow_winograd != 0;
    problem->allow_half = args->allow_half != 0;
    problem->alpha[0] = args->alpha;
    problem->beta[0] = args->beta;
    problem->count = 1;
    GP_TRY(gp_conv_complete(&problem->conv, err));
    gp_problem_settle(problem);
    gp_problem_pack(problem);
    problem->layout[GP_A].offset = args->input_offset;
    problem->layout[GP_B].offset = args->weights_offset;
    problem->layout[GP_C].offset = args->output_offset;
    request->buffers[GP_A] = args->input;
    request->buffers[GP_B] = args->weights;
    request->buffers[GP_C] = args->output;
    request->bias = args->bias;
    problem->bias_offset = args->epilogue & GP_BIAS ? args->bias_offset : 0;
    request->b_tag = args->weights_tag;
    request->config = args->config;
    return GP_OK;
}

enum gp_status gp_conv(cl_command_queue queue, const struct gp_conv_args *args, cl_uint wait_count,
                       const cl_event *wait_list, cl_event *event, struct gp_error *err)
{
    struct gp_request request;
    GP_TRY(read_conv(args, &request, err));
    return gp_dispatch(queue, &request, wait_count, wait_list, event, err);
}

enum gp_status gp_conv_explain(cl_command_queue queue, const struct gp_conv_args *args,
                               struct gp_explanation *explanation, struct gp_error *err)
{
    struct gp_request request;
    GP_TRY(read_conv(args, &request, err));
    return gp_dispatch_prepare(queue, &request, explanation, err);
}
