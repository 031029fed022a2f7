/* gp_gemm: from its arguments to a request. */
#include "blas/dispatch.h"
#include "problem/format.h"

#include <string.h>

static enum gp_status read_coding(const struct gp_gemm_args *args, struct gp_request *request,
                                  struct gp_error *err)
{
    const struct gp_array *arrays[GP_EXTRAS] = {&args->a_scales, &args->b_scales, &args->b_zeros};
    struct gp_problem *problem = &request->problem;
    if ((unsigned)args->b_format > GP_FORMAT_Q4_K)
        return gp_fail(err, "b_format is not a value of its enum");
    gp_coding_set_format(problem, args->b_format);
    problem->coding[GP_A].scaling = args->a_scaling;
    problem->coding[GP_B].scaling = args->b_scaling;
    problem->coding[GP_B].has_zeros = args->b_has_zeros != 0;
    for (enum gp_extra extra = 0; extra < GP_EXTRAS; extra++) {
        if (!gp_problem_has_extra(problem, extra) && arrays[extra]->buffer)
            return gp_fail(err, "%s would not be read: set %s", gp_extra_names[extra].buffer,
                           (const char *[]){"a_scaling", "b_scaling", "b_has_zeros"}[extra]);
        request->extras[extra] = arrays[extra]->buffer;
        problem->extra_offset[extra] = arrays[extra]->buffer ? arrays[extra]->offset : 0;
    }
    /* A kept copy would be of unpacked weights, which take several times the room. */
    if (problem->coding[GP_B].format)
        request->b_tag = 0;
    return GP_OK;
}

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
    problem->allow_half = args->allow_half != 0;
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
    GP_TRY(read_coding(args, request, err));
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
