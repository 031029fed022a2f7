/* gp_gemm: from its arguments to a request. */
#include "blas/dispatch.h"

#include <string.h>

static enum gp_status read_arguments(const struct gp_gemm_args *args, struct gp_request *request,
                                     const struct gp_item **items, struct gp_error *err)
{
    struct gp_gemm_args room;
    GP_TRY(GP_ARGUMENTS_WIDEN(gp_gemm_args, args, room, err));
    struct gp_problem *problem = memset(request, 0, sizeof *request);
    bool is_complex = gp_dtype_is_complex(args->dtype);
    problem->op = GP_GEMM;
    problem->dtype = args->dtype;
    problem->out_dtype = args->out_dtype;
    problem->epilogue = args->epilogue;
    problem->order = args->order;
    problem->trans_a = args->trans_a == GP_CONJ_TRANS && !is_complex ? GP_TRANS : args->trans_a;
    problem->trans_b = args->trans_b == GP_CONJ_TRANS && !is_complex ? GP_TRANS : args->trans_b;
    problem->m = args->m;
    problem->n = args->n;
    problem->k = args->k;
    problem->batch = args->batch;
    problem->count = 1;
    memcpy(problem->alpha, args->alpha, sizeof args->alpha);
    memcpy(problem->beta, args->beta, sizeof args->beta);
    if (args->epilogue & GP_BIAS) {
        request->bias = args->bias;
        problem->bias_by = args->bias_by;
        problem->bias_offset = args->bias_offset;
    }
    *items = args->items;
    request->b_tag = args->b_tag;
    request->config = args->config;
    GP_TRY(gp_request_matrix(&args->a, GP_A, request, err));
    GP_TRY(gp_request_matrix(&args->b, GP_B, request, err));
    return gp_request_matrix(&args->c, GP_C, request, err);
}

enum gp_status gp_gemm(cl_command_queue queue, const struct gp_gemm_args *args, cl_uint wait_count,
                       const cl_event *wait_list, cl_event *event, struct gp_error *err)
{
    struct gp_request request;
    const struct gp_item *items;
    GP_TRY(read_arguments(args, &request, &items, err));
    return gp_dispatch_items(queue, &request, items, wait_count, wait_list, event, err);
}

enum gp_status gp_gemm_explain(cl_command_queue queue, const struct gp_gemm_args *args,
                               struct gp_explanation *explanation, struct gp_error *err)
{
    struct gp_request request;
    const struct gp_item *items;
    GP_TRY(read_arguments(args, &request, &items, err));
    return gp_dispatch_prepare(queue, &request, explanation, err);
}

enum gp_status gp_gemm_prepare(cl_command_queue queue, const struct gp_gemm_args *args,
                               struct gp_error *err)
{
    return gp_gemm_explain(queue, args, NULL, err);
}
