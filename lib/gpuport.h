/* libgpuport: tuned matrix products on the caller's OpenCL queue and buffers. See gpuport(3). */
#ifndef GPUPORT_H
#define GPUPORT_H

#include <CL/cl.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * How this header grows. Enums gain values at the end. A struct that begins with `size` gains
 * fields at the end, where zero means what the call meant without the field, and the library takes
 * those that a program's header lacked as zero. Every other struct is frozen: more about an
 * operand, such as its scales, is a new field of the arguments.
 */

enum gp_status {
    GP_OK,
    GP_INVALID, /* a bad argument, cell, config or file */
    GP_UNFIT,   /* sound, but beyond this device */
    GP_MISS,    /* no answer to the query */
    GP_BUILD,   /* the kernel did not compile */
    GP_LAUNCH,  /* the device refused the kernel, or failed while running it */
    GP_HOST,    /* a fault of the host: disk, memory, a lost device */
};

/* Filled in by a call that fails. The library itself neither prints errors nor exits. */
struct gp_error {
    enum gp_status status;
    char message[1024];
};

/*
 * GP_TF32 is stored as f32. GP_I32 is an output type only, for GP_QASYMM8. The two fp8 types are
 * for gp_gemm's inputs only, and need an `out_dtype` of GP_F32, GP_F16 or GP_BF16.
 */
enum gp_dtype {
    GP_F32,
    GP_F64,
    GP_F16,
    GP_BF16,
    GP_TF32,
    GP_C32,
    GP_C64,
    GP_QASYMM8,
    GP_I32,
    GP_E4M3,
    GP_E5M2
};

/*
 * How B is stored, if not as `dtype`. See gpuport-quantised(7). From GP_FORMAT_U4 on, its offset,
 * ld and stride count bytes.
 */
enum gp_format {
    GP_FORMAT_SAME,
    GP_FORMAT_F16,
    GP_FORMAT_BF16,
    GP_FORMAT_E4M3,
    GP_FORMAT_E5M2,
    GP_FORMAT_I8,
    GP_FORMAT_U8,
    GP_FORMAT_U4,
    GP_FORMAT_Q4_0, /* ggml's blocks, which hold their own scales */
    GP_FORMAT_Q8_0,
    GP_FORMAT_Q4_K,
};

/* An operand has one f32 scale in all, or one for each row of op(A) or column of op(B). */
#define GP_PER_TENSOR (-1)
#define GP_PER_CHANNEL (-2)

enum gp_order { GP_ROW_MAJOR, GP_COL_MAJOR };

enum gp_transpose { GP_NO_TRANS, GP_TRANS, GP_CONJ_TRANS };

/* Flags, applied in this order to alpha * A * B + beta * C. */
enum gp_epilogue { GP_BIAS = 1, GP_RELU = 2, GP_GELU = 4 };

/* Whether a bias has a value for each of C's n columns, or for each of its m rows. */
enum gp_bias_by { GP_BY_COLUMN, GP_BY_ROW };

/* The release of the library that is loaded, such as "0.1.0". */
const char *gp_version(void);

/* For `ld` and `stride`: the smallest value that the sizes allow. */
#define GP_DENSE (-1)

/* An operand in its buffer. All three distances are in elements. */
struct gp_matrix {
    cl_mem buffer;
    int64_t offset;
    int64_t ld;     /* from one row to the next, or one column in GP_COL_MAJOR */
    int64_t stride; /* from one batch item to the next */
    int64_t zero;   /* the zero point of GP_QASYMM8 data */
};

/* Scales or zero points, which lie densely from `offset` elements into their buffer. */
struct gp_array {
    cl_mem buffer;
    int64_t offset;
};

/* An item of a batch that has no stride: it replaces the call's offsets and scalars. */
struct gp_item {
    int64_t offset_a, offset_b, offset_c;
    double alpha[2], beta[2];
};

/*
 * C = epilogue(alpha * op(A) * op(B) + beta * C), `batch` times; op(A) is m by k, op(B) k by n.
 * Start from gp_gemm_args_make.
 */
struct gp_gemm_args {
    size_t size;
    enum gp_dtype dtype, out_dtype;
    enum gp_order order;
    enum gp_transpose trans_a, trans_b;
    unsigned epilogue; /* enum gp_epilogue flags */
    int64_t m, n, k, batch;
    double alpha[2], beta[2]; /* real and imaginary parts */
    struct gp_matrix a, b, c;
    cl_mem bias; /* for GP_BIAS */
    /*
     * Not 0: a number of the caller's that stands for the contents of B. Calls with the same
     * buffer and tag promise the same contents, so B is packed only once. A new buffer is never
     * the same as a released one.
     */
    uint64_t b_tag;
    const char *config; /* null or "" for the library's own choice; see gpuport-config(5) */
    enum gp_bias_by bias_by;
    int64_t bias_offset;         /* in elements */
    const struct gp_item *items; /* null, or `batch` of them */
    enum gp_format b_format;
    int b_has_zeros; /* not 0: each group has a zero point, a byte of `b_zeros` */
    /* 0 for no scales, GP_PER_TENSOR, GP_PER_CHANNEL; for B also a group size, along k. */
    int64_t a_scaling, b_scaling;
    struct gp_array a_scales, b_scales, b_zeros; /* the scales of groups have `dtype` */
    int64_t allow_half; /* if not 0, f16 may be summed in half precision, 32 products at a time */
};

/* C = A * B, on dense row-major matrices of one type. */
static inline struct gp_gemm_args gp_gemm_args_make(enum gp_dtype dtype, int64_t m, int64_t n,
                                                    int64_t k, cl_mem a, cl_mem b, cl_mem c)
{
    /* In order and without names, which is the one form that both C and C++ take. */
    /* clang-format off */
    struct gp_gemm_args args = {
        sizeof args, dtype, dtype, GP_ROW_MAJOR, GP_NO_TRANS, GP_NO_TRANS, 0,
        m, n, k, 1, {1, 0}, {0, 0},
        {a, 0, GP_DENSE, GP_DENSE, 0},
        {b, 0, GP_DENSE, GP_DENSE, 0},
        {c, 0, GP_DENSE, GP_DENSE, 0},
        NULL, 0, NULL, GP_BY_COLUMN, 0, NULL,
        GP_FORMAT_SAME, 0, 0, 0, {NULL, 0}, {NULL, 0}, {NULL, 0}, 0,
    };
    /* clang-format on */
    return args;
}

/*
 * Enqueues the product and returns without waiting for it. The events are as in
 * clEnqueueNDRangeKernel: `event`, unless null, receives one that completes with the whole call.
 * The first call that needs a kernel builds it. Like every function here, it is thread-safe and
 * takes a null `err`.
 */
enum gp_status gp_gemm(cl_command_queue queue, const struct gp_gemm_args *args, cl_uint wait_count,
                       const cl_event *wait_list, cl_event *event, struct gp_error *err);

/* Builds the kernels of that call ahead of time, and enqueues nothing. Buffers may be null. */
enum gp_status gp_gemm_prepare(cl_command_queue queue, const struct gp_gemm_args *args,
                               struct gp_error *err);

/* Where a config came from, in the order in which the library looks. */
enum gp_origin { GP_FROM_CALLER, GP_FROM_USER_TREES, GP_FROM_SHIPPED_TREES, GP_FROM_RULES };

struct gp_explanation {
    enum gp_origin origin;
    size_t scratch_bytes; /* of device memory that the call needs beside its buffers */
    char config[512];
    char reason[1024]; /* for people */
};

/* What that call would run, and why. It builds the kernels too. Buffers may be null. */
enum gp_status gp_gemm_explain(cl_command_queue queue, const struct gp_gemm_args *args,
                               struct gp_explanation *explanation, struct gp_error *err);

enum gp_side { GP_LEFT, GP_RIGHT };
enum gp_uplo { GP_LOWER, GP_UPPER };
enum gp_diag { GP_NON_UNIT, GP_UNIT };

/*
 * The arguments of the other BLAS routines, under their BLAS names; each ignores those that it
 * lacks. The vectors x and y are `b` and `c`. Start from gp_blas_args_make. See gp_blas(3).
 */
struct gp_blas_args {
    size_t size;
    enum gp_dtype dtype; /* GP_F32, GP_F64, GP_C32, GP_C64 or GP_F16 */
    enum gp_order order;
    enum gp_side side;
    enum gp_uplo uplo;
    enum gp_transpose trans;
    enum gp_diag diag;
    int64_t m, n, k, batch;
    double alpha[2], beta[2];
    struct gp_matrix a, b, c;
    int64_t incx, incy;
    const char *config;
    int64_t kl, ku;                    /* of gbmv */
    const struct gp_conv_shape *shape; /* of im2col and col2im */
    const struct gp_item *items;       /* for axpy and omatcopy: null, or `batch` of them */
};

/* Dense and row-major: left, lower, not transposed, not unit; alpha 1 and beta 0. */
static inline struct gp_blas_args gp_blas_args_make(enum gp_dtype dtype, int64_t m, int64_t n,
                                                    int64_t k, cl_mem a, cl_mem b, cl_mem c)
{
    /* clang-format off */
    struct gp_blas_args args = {
        sizeof args, dtype, GP_ROW_MAJOR, GP_LEFT, GP_LOWER, GP_NO_TRANS, GP_NON_UNIT,
        m, n, k, 1, {1, 0}, {0, 0},
        {a, 0, GP_DENSE, GP_DENSE, 0},
        {b, 0, GP_DENSE, GP_DENSE, 0},
        {c, 0, GP_DENSE, GP_DENSE, 0},
        1, 1, NULL, 0, 0, NULL, NULL,
    };
    /* clang-format on */
    return args;
}

/* Each enqueues its routine, as gp_gemm does. */
typedef enum gp_status gp_blas_function(cl_command_queue queue, const struct gp_blas_args *args,
                                        cl_uint wait_count, const cl_event *wait_list,
                                        cl_event *event, struct gp_error *err);
gp_blas_function gp_symm, gp_hemm, gp_syrk, gp_herk, gp_syr2k, gp_her2k, gp_trmm, gp_trsm;
gp_blas_function gp_gemv, gp_symv, gp_hemv;

/* Level 1, the rest of level 2, and copies. See gpuport-vectors(7). */
gp_blas_function gp_swap, gp_scal, gp_copy, gp_axpy, gp_rot, gp_rotm, gp_rotg, gp_rotmg, gp_had;
gp_blas_function gp_dot, gp_dotu, gp_dotc, gp_nrm2, gp_asum, gp_sum;
gp_blas_function gp_iamax, gp_iamin, gp_imax, gp_imin;
gp_blas_function gp_gbmv, gp_sbmv, gp_hbmv, gp_spmv, gp_hpmv;
gp_blas_function gp_trmv, gp_tbmv, gp_tpmv, gp_trsv, gp_tbsv, gp_tpsv;
gp_blas_function gp_ger, gp_geru, gp_gerc, gp_syr, gp_her, gp_spr, gp_hpr;
gp_blas_function gp_syr2, gp_her2, gp_spr2, gp_hpr2;
gp_blas_function gp_omatcopy, gp_im2col, gp_col2im;

/* As gp_gemm_explain, for the routine named "symm" or so. With a null `explanation` it only builds.
 */
enum gp_status gp_blas_explain(cl_command_queue queue, const char *routine,
                               const struct gp_blas_args *args, struct gp_explanation *explanation,
                               struct gp_error *err);

/* The weights lie likewise: oihw or ohwi. */
enum gp_conv_layout { GP_NCHW, GP_NHWC };

/*
 * Output position o with tap t reads the input at o * stride - pad + t * (gap + 1), and zero
 * outside it. An `out` of 0 stands for the size that the same padding at both ends gives.
 */
struct gp_conv_axis {
    int64_t in, out, taps, stride, pad, gap;
};

/* Channels count over all groups. The axes are d, h and w; an unused one is {1, 1, 1, 1, 0, 0}. */
struct gp_conv_shape {
    int64_t groups, mb, ic, oc;
    struct gp_conv_axis axes[3];
};

/* Reads a descriptor of benchdnn's, such as "mb32ic64ih56oc64kh3ph1". */
enum gp_status gp_conv_parse(const char *descriptor, struct gp_conv_shape *shape,
                             struct gp_error *err);

/* output = epilogue(alpha * convolution + beta * output). Start from gp_conv_args_make. */
struct gp_conv_args {
    size_t size;
    enum gp_dtype dtype, out_dtype; /* GP_F32, GP_F16 or GP_BF16 */
    enum gp_conv_layout layout;
    unsigned epilogue; /* enum gp_epilogue flags */
    struct gp_conv_shape shape;
    double alpha, beta;
    cl_mem input, weights, output, bias; /* the bias has a value for each output channel */
    int64_t input_offset, weights_offset, output_offset;
    uint64_t weights_tag; /* as gp_gemm_args.b_tag */
    const char *config;
    int64_t bias_offset;
    int64_t allow_winograd; /* if not 0, f32 may use Winograd's method, which rounds differently */
    int64_t allow_half;     /* as gp_gemm_args.allow_half */
};

static inline struct gp_conv_args gp_conv_args_make(enum gp_dtype dtype,
                                                    const struct gp_conv_shape *shape, cl_mem input,
                                                    cl_mem weights, cl_mem output)
{
    /* clang-format off */
    struct gp_conv_args args = {
        sizeof args, dtype, dtype, GP_NCHW, 0, *shape, 1, 0,
        input, weights, output, NULL, 0, 0, 0, 0, NULL, 0, 0, 0,
    };
    /* clang-format on */
    return args;
}

/* A forward convolution, as gp_gemm and gp_blas_explain. See gp_conv(3). */
enum gp_status gp_conv(cl_command_queue queue, const struct gp_conv_args *args, cl_uint wait_count,
                       const cl_event *wait_list, cl_event *event, struct gp_error *err);
enum gp_status gp_conv_explain(cl_command_queue queue, const struct gp_conv_args *args,
                               struct gp_explanation *explanation, struct gp_error *err);

/*
 * Replace the user's trees, for all later calls of this process, by those of a file, of the *.mlgo
 * files in a folder, or of `size` bytes of memory. On failure the trees from before stay in use.
 * A null `path` means those that GPUPORT_HEURISTICS names, if any.
 */
enum gp_status gp_heuristics_load(const char *path, struct gp_error *err);
enum gp_status gp_heuristics_load_memory(const void *data, size_t size, struct gp_error *err);

/*
 * Drops the kernels, scratch memory and references that the library holds for a context, or for
 * all if it is null. Work already enqueued goes on. No call on that context may be in progress.
 */
void gp_release(cl_context context);

#ifdef __cplusplus
}
#endif

#endif
