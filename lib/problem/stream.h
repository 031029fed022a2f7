/*
 * The streaming ops of stream.def: level 1, the rest of level 2, and copies.
 *
 * Their operands GP_A, GP_B and GP_C are the routine's a, x and y, whichever it writes. m and n are
 * the sizes of its matrix, with m = 1 if it has none, and k counts a band's other diagonals.
 */
#ifndef GP_PROBLEM_STREAM_H
#define GP_PROBLEM_STREAM_H

#include "problem/problem.h"

enum gp_shape {
    GP_SHAPE_ABSENT,
    GP_SHAPE_ROW, /* a vector as long as a row of op(A); the next, as a column */
    GP_SHAPE_COLUMN,
    GP_SHAPE_FULL, /* the matrix, as BLAS stores it */
    GP_SHAPE_BAND,
    GP_SHAPE_COPIED, /* a matrix of the shape of op(A), and of out_dtype */
    GP_SHAPE_PACKED,
    GP_SHAPE_IMAGE, /* channels by positions; the next, channels and taps by output positions */
    GP_SHAPE_WINDOWS,
    GP_SHAPE_ONE, /* so many adjacent values */
    GP_SHAPE_FOUR,
    GP_SHAPE_FIVE,
    GP_SHAPE_NORM,  /* one real value */
    GP_SHAPE_INDEX, /* one i32 */
};

/* Beside those of enum gp_op_trait. */
enum gp_stream_trait {
    GP_OP_ALPHA = 1 << 12, /* it takes alpha */
    GP_OP_BETA = 1 << 13,
    GP_OP_ADDS = 1 << 14, /* with alpha 0 and any beta 1, it does nothing */
    GP_OP_REAL = 1 << 15, /* it has no complex form */
};

struct gp_stream_op {
    const char *sizes;
    enum gp_shape shapes[3]; /* by enum gp_operand */
    const char *written;
    unsigned traits;
};

/* For an op with GP_OP_STREAM, like all the shares of problem.h's functions that follow. */
const struct gp_stream_op *gp_stream_op(enum gp_op op);
void gp_stream_settle(struct gp_problem *problem);
struct gp_extent gp_stream_extent(const struct gp_problem *problem, enum gp_operand operand);
bool gp_stream_is_idle(const struct gp_problem *problem);
double gp_stream_flops(const struct gp_problem *problem);
enum gp_status gp_stream_check(const struct gp_problem *problem, struct gp_error *err);

/* How a product treats the main diagonal. All but the first lie outside `before` and `after`. */
enum gp_diagonal { GP_DIAGONAL_PLAIN, GP_DIAGONAL_UNIT, GP_DIAGONAL_APART, GP_DIAGONAL_REAL };

/*
 * What a kernel of family stream sees of a call, which may also be a gemv, symv or hemv.
 *
 * A matrix is `lines` of `length` positions. Position p of line l is stored if l - before <= p <=
 * l + after, at offset_a + l * lda + bend * l * (l + 1) / 2 + p. That covers full, band and packed
 * storage. A product adds a * x[p] to y[l] if `is_along`, and a * x[l] to y[p] if `is_across`.
 */
/* clang-format off */
#define GP_STREAM_NUMBERS(X) \
    X(lines) X(length) X(before) X(after) X(bend) X(by_rows) X(is_along) X(is_across) X(diagonal) \
    X(conjugate) X(conjugate_across) X(in_place) X(transposes) X(has_items) \
    X(ih) X(oh) X(kh) X(sh) X(ph) X(dh) X(iw) X(ow) X(kw) X(sw) X(pw) X(dw)
/* clang-format on */

struct gp_stream {
#define X(name) int64_t name;
    GP_STREAM_NUMBERS(X)
#undef X
};

/* `seen` is the call with signed increments, offsets of the first elements, and that `lda`. */
void gp_stream_lower(const struct gp_problem *call, struct gp_problem *seen,
                     struct gp_stream *stream);

#endif
