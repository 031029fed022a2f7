/* A problem: one BLAS call or convolution, as a row of a table describes it. See gpuport-tables(5).
 */
#ifndef GP_PROBLEM_H
#define GP_PROBLEM_H

#include "base/row.h"

#define GP_MOST_SIZE INT32_MAX              /* m, n, k, batch and leading dimensions */
#define GP_MOST_ELEMENTS (INT64_C(1) << 48) /* offsets, strides and whole buffers */

enum gp_op {
    GP_GEMM,
    GP_SYMM,
    GP_HEMM,
    GP_SYRK,
    GP_HERK,
    GP_SYR2K,
    GP_HER2K,
    GP_TRMM,
    GP_TRSM,
    GP_GEMV,
    GP_SYMV,
    GP_HEMV,
    GP_CONV,
#define OP(constant, ...) GP_##constant,
#include "problem/stream.def"
#undef OP
    GP_OPS,
    GP_FIRST_STREAM = GP_SWAP,
};

enum gp_op_trait {
    GP_OP_TRANSPOSES = 1, /* it has `trans_a` */
    GP_OP_SIDED = 2,      /* A is square, and on either `side` */
    GP_OP_HALVED = 4,     /* `uplo` names the stored triangle: of C for a rank update, else of A */
    GP_OP_IN_PLACE = 8,   /* A is triangular, with a `diag`; the result replaces B */
    GP_OP_RANK = 16,
    GP_OP_TWOFOLD = 32, /* a rank-2k update */
    GP_OP_HERMITIAN = 64,
    GP_OP_VECTOR = 128,    /* B and C are the vectors x and y */
    GP_OP_STREAM = 256,    /* it is no tiled product: see stream.h */
    GP_OP_DESCRIBED = 512, /* it has a descriptor in place of sizes */
};

enum gp_operand { GP_A, GP_B, GP_C };

/* How a factor's values are stored and scaled, as in gp_gemm_args. See format.h. */
struct gp_coding {
    enum gp_format format;
    int has_zeros;
    int64_t scaling;
};

/* The buffers that a coding may need. */
enum gp_extra { GP_A_SCALES, GP_B_SCALES, GP_B_ZEROS, GP_EXTRAS };

/* Where an operand lies in its buffer, in elements. */
struct gp_layout {
    int64_t offset, ld, stride;
};

/*
 * C = epilogue(alpha * op(A) * op(B) + beta * C), `batch` times.
 *
 * GP_QASYMM8 sums (a - zero[GP_A]) * (b - zero[GP_B]) and an i32 bias in 32 bits, and has beta 0.
 * GP_I32 output is that sum, with alpha 1. GP_QASYMM8 output is
 * clamp(rint(alpha * (float)sum) + zero[GP_C], 0, 255) in f32 arithmetic. ReLU acts on the sum.
 * In the other types the bias has out_dtype, and GELU is the exact form, with erf.
 *
 * For every op, m, n and k are the sizes of the product behind it, and operand GP_C is the result:
 * the B of trmm and trsm, and y, which has m elements. A convolution multiplies its windows (A) by
 * its weights (B), for each group as an item of the batch. An op's unused fields are zero.
 * The streaming ops differ: see stream.h.
 */
struct gp_problem {
    enum gp_op op;
    enum gp_dtype dtype, out_dtype;
    unsigned epilogue; /* enum gp_epilogue flags */
    enum gp_bias_by bias_by;
    int64_t bias_offset;
    enum gp_order order;
    enum gp_transpose trans_a, trans_b;
    int64_t m, n, k, batch;
    struct gp_layout layout[3]; /* by enum gp_operand */
    double alpha[2], beta[2];   /* real and imaginary parts */
    int zero[3];
    struct gp_coding coding[2]; /* A has a format only in the result of gp_problem_row_major */
    int64_t extra_offset[GP_EXTRAS];
    enum gp_side side;
    enum gp_uplo uplo;
    enum gp_diag diag;
    bool is_reversed[3]; /* the increment of x or y is -ld */
    bool has_items;      /* each item of the batch has offsets and scalars of its own */
    int64_t kl, ku;      /* the diagonals of a band below the main one, and above it */
    enum gp_conv_layout conv_layout;
    struct gp_conv_shape conv;
    bool allow_winograd, allow_half;
    double count; /* how often the application makes this call */
};

/* Null-terminated, and indexed by their enums. */
extern const char *const gp_op_names[], *const gp_dtype_names[];

/* The columns of problems, jobs and results, for gp_table_open. */
extern const char *const gp_columns[];

/* Whether the op has any of these enum gp_op_trait flags; the size 'm', 'n' or 'k'; the operand. */
bool gp_op_is(enum gp_op op, unsigned traits);
bool gp_op_takes(enum gp_op op, char size);
bool gp_op_has_operand(enum gp_op op, enum gp_operand operand);

/* Whether the op writes the operand; whether that has an increment; whether it has an `ld`. */
bool gp_op_writes(enum gp_op op, enum gp_operand operand);
bool gp_operand_is_vector(enum gp_op op, enum gp_operand operand);
bool gp_operand_has_ld(enum gp_op op, enum gp_operand operand);

enum gp_dtype gp_operand_dtype(const struct gp_problem *problem, enum gp_operand operand);

/* The letter that the op's columns and arguments have for the operand. */
char gp_operand_letter(enum gp_op op, enum gp_operand operand);

/* Turns the op's own m, n and k, or a complete `conv`, into the product's sizes; and the reverse,
 * with -1 for a size that the op does not take. */
void gp_problem_settle(struct gp_problem *problem);
void gp_problem_sizes(const struct gp_problem *problem, int64_t sizes[3]);

/* Whether the call leaves its result as it is, and touches no operand. */
bool gp_problem_is_idle(const struct gp_problem *problem);

int gp_dtype_bytes(enum gp_dtype dtype);
bool gp_dtype_is_complex(enum gp_dtype dtype);

/*
 * Reads and checks a row, with defaults for absent and empty cells; errors carry its file and
 * line. Numbers such as 1024.0 and 0,5 are rewritten in the row, so that they pass on clean.
 */
enum gp_status gp_problem_read(struct gp_row *row, struct gp_problem *problem,
                               struct gp_error *err);

/*
 * Sets m, n, k and every other column that differs from its default, in one spelling, so two
 * problems are the same call if their rows are equal. `count` is left out.
 */
void gp_problem_write(const struct gp_problem *problem, struct gp_row *row);

/* A line for people, such as "wide 5124x700x2048 trans_b=1", cut to fit. `name` may be empty. */
enum { GP_PROBLEM_TITLE = 400 };
void gp_problem_title(const struct gp_problem *problem, const char *name,
                      char title[GP_PROBLEM_TITLE]);

/* Those cells as blank-separated KEY=VALUE words. */
enum { GP_PROBLEM_TEXT = 1024 };
void gp_problem_format(const struct gp_problem *problem, char text[GP_PROBLEM_TEXT]);

/* Equal for the same call, whatever its `count`. */
uint64_t gp_problem_hash(const struct gp_problem *problem);

/* Gives each operand its smallest leading dimension and stride, and no offset. */
void gp_problem_pack(struct gp_problem *problem);

/* Refuses sizes, leading dimensions and combinations of types that make no sense. */
enum gp_status gp_problem_check(const struct gp_problem *problem, struct gp_error *err);

/* Whether the items of the batch would write over one another in this operand. */
bool gp_problem_overlaps(const struct gp_problem *problem, enum gp_operand operand);

/* An operand as it is stored: `lines` runs of `length` adjacent elements, `ld` apart. */
struct gp_extent {
    int64_t lines, length;
};
struct gp_extent gp_problem_extent(const struct gp_problem *problem, enum gp_operand operand);

/* Exactly how many elements the operand's buffer needs, offset included; 0 if it is empty. */
int64_t gp_problem_elements(const struct gp_problem *problem, enum gp_operand operand);

/* The index in its buffer of element (row, column) of op(A), op(B) or C in batch `item`. Not for a
 * convolution. */
int64_t gp_problem_index(const struct gp_problem *problem, enum gp_operand operand, int64_t item,
                         int64_t row, int64_t column);

enum gp_dtype gp_problem_bias_dtype(const struct gp_problem *problem);
int64_t gp_problem_bias_elements(const struct gp_problem *problem); /* with its offset; or 0 */

double gp_problem_flops(const struct gp_problem *problem);

/*
 * The same memory traffic as a row-major problem: a column-major one has A and B, and m and n,
 * exchanged. Configs mean the same for both, so search and trees may treat them as one.
 */
struct gp_problem gp_problem_row_major(const struct gp_problem *problem);

/* The shares of that function and of gp_problem_check for ops other than gemm. */
void gp_routine_turn(struct gp_problem *problem);
enum gp_status gp_routine_check(const struct gp_problem *problem, struct gp_error *err);

/* Deduces each `out` that is 0, and checks the shape. All that follows takes such a shape. */
enum gp_status gp_conv_complete(struct gp_conv_shape *shape, struct gp_error *err);

/* The one spelling of a shape, as a descriptor. */
enum { GP_CONV_TEXT = 320 };
void gp_conv_format(const struct gp_conv_shape *shape, char text[GP_CONV_TEXT]);

/* The positions in an image of the input, in one of the output, and in a filter. */
struct gp_conv_volumes {
    int64_t in, out, taps;
};
struct gp_conv_volumes gp_conv_volumes(const struct gp_conv_shape *shape);

/* A line is an image, or an output channel's weights. */
struct gp_extent gp_conv_extent(const struct gp_conv_shape *shape, enum gp_operand operand);
void gp_conv_settle(struct gp_problem *problem);

#endif
