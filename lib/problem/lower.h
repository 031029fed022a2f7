/* Every routine as the one tiled product. See gpuport-routines(7). */
#ifndef GP_PROBLEM_LOWER_H
#define GP_PROBLEM_LOWER_H

#include "problem/problem.h"

enum gp_form {
    GP_FORM_MIRRORED = 1,  /* the half that is not stored mirrors the other; else it is zero */
    GP_FORM_HERMITIAN = 2, /* mirroring conjugates, and the diagonal is real */
    GP_FORM_UNIT = 4,      /* the diagonal is ones, and is not stored */
    GP_FORM_CONJUGATE = 8,
};

/*
 * A factor of the product, as a matrix of x by k: x is a row of the result for A, and a column for
 * B. Its element (x, k) lies at x * x_step + k * k_step, and is stored if (k - x) * triangle <= 0.
 */
struct gp_factor {
    enum gp_operand source; /* the caller's buffer that holds it */
    int64_t x_step, k_step;
    int triangle;
    unsigned form; /* enum gp_form flags */
};

struct gp_lowering {
    const struct gp_problem *call;
    struct gp_problem gemm; /* what the kernels see. Its `ld` of a vector may be negative */
    struct gp_factor factors[2];
    int triangle;      /* C's element is stored if (column - row) * triangle <= 0 */
    bool is_hermitian; /* C's diagonal is real */
    bool a_is_b;       /* the factors are the same */
    /* A solve scales X by alpha, and not B. It overflows where the reference BLAS does. */
    bool alpha_is_last;
};

/* Whether a kernel can read the problem's symmetric matrix in place. */
bool gp_problem_can_mirror(const struct gp_problem *problem);

/* Whether a general kernel must serve the problem, or may. */
bool gp_problem_needs_general(const struct gp_problem *problem);
bool gp_problem_allows_general(const struct gp_problem *problem);

/*
 * For a general kernel, `gemm` is row-major and only `factors` tell how A and B lie. A rank-2k
 * update has a `term` 1 after its term 0. A triangular solve becomes L X = alpha B, with L lower
 * and on the left, and X in the place of factor B.
 */
void gp_problem_lower(const struct gp_problem *problem, bool is_general, int term,
                      struct gp_lowering *lowering);

/* Whether it is a convolution that is no product of plain matrices; whose groups have one input. */
bool gp_problem_has_windows(const struct gp_problem *problem);
bool gp_conv_is_depthwise(const struct gp_problem *problem);

/* Whether the caller allows it, and it applies: f32, one group, dense 3 x 3 at stride 1. */
bool gp_problem_allows_winograd(const struct gp_problem *problem);

/* Whether the caller allows half arithmetic, and it applies: a gemm or conv on plain f16. */
enum { GP_HALF_RUN = 32 }; /* the most products that are summed in half precision */
bool gp_problem_allows_half(const struct gp_problem *problem);

/* Whether each output position reads the same position of the input, and no other. */
bool gp_conv_is_pointwise(const struct gp_conv_shape *shape);

#endif
