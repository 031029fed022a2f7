/* What every routine does once its arguments are a problem: choose, build, check and enqueue. */
#ifndef GP_BLAS_DISPATCH_H
#define GP_BLAS_DISPATCH_H

#include "problem/problem.h"

struct gp_request {
    struct gp_problem problem; /* zeroed before it is filled in, since its bytes are hashed */
    cl_mem buffers[3], bias;   /* by enum gp_operand */
    cl_mem items;              /* as in gp_call */
    cl_mem extras[GP_EXTRAS];
    uint64_t b_tag;
    bool must_wait;     /* for the chosen kernel, even with GPUPORT_BUILD=background */
    const char *config; /* null or "" for the library's own choice */
};

/*
 * If `*args` is from an earlier release, points it to a copy in `room`, whose later fields are
 * zero. `first_size` is the struct's size in the first release, where `config` was its last field.
 */
enum gp_status gp_arguments_widen(const void **args, void *room, size_t size, size_t first_size,
                                  const char *maker, struct gp_error *err);
#define GP_ARGUMENTS_WIDEN(tag, args, room, err)                                                   \
    gp_arguments_widen((const void **)&(args), &(room), sizeof(struct tag),                        \
                       offsetof(struct tag, config) + sizeof(char *), #tag "_make", err)

/* Sets an operand of a request whose problem has its sizes. */
enum gp_status gp_request_matrix(const struct gp_matrix *matrix, enum gp_operand operand,
                                 struct gp_request *request, struct gp_error *err);

/* As gp_gemm. */
enum gp_status gp_dispatch(cl_command_queue queue, const struct gp_request *request,
                           cl_uint wait_count, const cl_event *wait_list, cl_event *event,
                           struct gp_error *err);

/* The same for a batch whose `items` have offsets and scalars of their own; they may be null. */
enum gp_status gp_dispatch_items(cl_command_queue queue, struct gp_request *request,
                                 const struct gp_item *items, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event, struct gp_error *err);

/* Enqueues any op that takes gp_blas_args. */
enum gp_status gp_dispatch_routine(enum gp_op op, cl_command_queue queue,
                                   const struct gp_blas_args *args, cl_uint wait_count,
                                   const cl_event *wait_list, cl_event *event,
                                   struct gp_error *err);

/*
 * The config of the one general kernel that serves all small calls of a BLAS type, for which
 * a build of their own would never pay. It lasts until gp_release. Null if the call is not small.
 */
const char *gp_small_config(cl_command_queue queue, enum gp_dtype dtype, double products,
                            bool is_for_cpu_only);

/* As gp_gemm_explain, or with a null `explanation` as gp_gemm_prepare. */
enum gp_status gp_dispatch_prepare(cl_command_queue queue, const struct gp_request *request,
                                   struct gp_explanation *explanation, struct gp_error *err);

#endif
