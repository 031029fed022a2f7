/* What every routine does once its arguments are a problem: choose, build, check and enqueue. */
#ifndef GP_BLAS_DISPATCH_H
#define GP_BLAS_DISPATCH_H

#include "problem/problem.h"

struct gp_request {
    struct gp_problem problem; /* zeroed before it is filled in, since its bytes are hashed */
    cl_mem buffers[3], bias;   /* by enum gp_operand */
    uint64_t b_tag;
    const char *config; /* null or "" for the library's own choice */
};

/* Sets an operand of a request whose problem has its sizes. */
enum gp_status gp_request_matrix(const struct gp_matrix *matrix, enum gp_operand operand,
                                 struct gp_request *request, struct gp_error *err);

/* As gp_gemm. */
enum gp_status gp_dispatch(cl_command_queue queue, const struct gp_request *request,
                           cl_uint wait_count, const cl_event *wait_list, cl_event *event,
                           struct gp_error *err);

/* As gp_gemm_explain, or with a null `explanation` as gp_gemm_prepare. */
enum gp_status gp_dispatch_prepare(cl_command_queue queue, const struct gp_request *request,
                                   struct gp_explanation *explanation, struct gp_error *err);

#endif
