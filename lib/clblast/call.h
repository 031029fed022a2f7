/* libgpuport-clblast.so: CLBlast's routines, on libgpuport. See gpuport-clblast(7). */
#ifndef GP_CLBLAST_CALL_H
#define GP_CLBLAST_CALL_H

#include "problem/problem.h"

#pragma GCC visibility push(default)
#include "clblast_c.h"
#pragma GCC visibility pop

#define CLBLAST_EXPORTED __attribute__((visibility("default")))

struct complex_float {
    float parts[2];
};
struct complex_double {
    double parts[2];
};

/* A call as its caller made it, under CLBlast's names. What the routine lacks is 0. */
struct clblast_call {
    enum gp_op op;
    enum gp_dtype dtype;
    int layout, side, triangle, a_transpose, b_transpose, diagonal, kernel_mode;
    size_t m, n, k, kl, ku, batch_count;
    size_t channels, height, width, kernel_h, kernel_w, num_kernels;
    size_t pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w;
    const void *alpha, *beta;
    bool is_real_alpha, is_real_beta;
    bool is_listed_alpha, is_listed_beta; /* there is one for each item of the batch */
    struct clblast_operand {
        cl_mem buffer;
        size_t offset, ld, stride; /* a vector's increment is its `ld` */
        const size_t *offsets;
    } operands[5];
    cl_command_queue *queue;
    cl_event *event;
    size_t *temp_size; /* not null for GemmTempBufferSize */
};

CLBlastStatusCode clblast_serve(const struct clblast_call *call);

/* Excludes the calls of other threads, while it makes libgpuport forget all that it holds. */
void clblast_release(void);

/* The call's sizes and flags as gp_blas_args has them. `shape` is the room for its shape. */
struct gp_blas_args clblast_arguments(const struct clblast_call *call, struct gp_conv_shape *shape);

/* The config for a product of these sizes; null for the library's own choice. */
const char *clblast_config(const struct clblast_call *call, int64_t m, int64_t n, int64_t k);

/* status.c: CLBlast's status for what is wrong with the flags and sizes, or with the operands. */
CLBlastStatusCode clblast_check_sizes(const struct clblast_call *call);
CLBlastStatusCode clblast_check_operands(const struct clblast_call *call);
CLBlastStatusCode clblast_status(const struct gp_error *err, enum gp_dtype dtype);

/* composite.c: the routines that take several steps, and a buffer between them. */
enum gp_status clblast_convolve(const struct clblast_call *call, const struct gp_blas_args *args,
                                struct gp_error *err);
enum gp_status clblast_make_rotation(const struct clblast_call *call, struct gp_error *err);

#endif
