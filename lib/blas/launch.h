/* How to launch a kernel file: its header comment, with the formulas parsed. See kgen(1). */
#ifndef GP_BLAS_LAUNCH_H
#define GP_BLAS_LAUNCH_H

#include "gen/gen.h"
#include "ir/expr.h"
#include "problem/lower.h"

enum { LAUNCH_MOST_VALUES = 160, LAUNCH_MOST_ARGUMENTS = 64, LAUNCH_MOST_KERNELS = 8 };

enum launch_argument_kind {
    LAUNCH_A,
    LAUNCH_B,
    LAUNCH_C,
    LAUNCH_BIAS,
    LAUNCH_ITEMS,
    LAUNCH_A_SCALES,
    LAUNCH_B_SCALES,
    LAUNCH_B_ZEROS,
    LAUNCH_OWNER,
    LAUNCH_SCRATCH,
    LAUNCH_IMAGE,
    LAUNCH_ALPHA,
    LAUNCH_BETA,
    LAUNCH_INT,
    LAUNCH_LONG,
};

struct launch {
    struct gp_pool pool;
    struct gp_problem problem; /* the one that it was printed for */
    struct gp_config config;   /* its `family`, and whether it is `general` */
    const char *options;
    struct gp_variable *variables[LAUNCH_MOST_VALUES]; /* by id */
    const struct gp_expr *lets[LAUNCH_MOST_VALUES];
    struct launch_need {
        const struct gp_expr *expr;
        const char *text;
        struct launch_need *next;
    } * needs;
    struct launch_argument {
        enum launch_argument_kind kind;
        int id; /* of a number's variable */
    } arguments[LAUNCH_MOST_ARGUMENTS];
    struct launch_kernel {
        const char *kernel;
        const struct gp_expr *groups, *size;
    } kernels[LAUNCH_MOST_KERNELS];
    int argument_count, kernel_count;
    const struct gp_expr *scratch;
    /* How many times the list of kernels is enqueued; null for once. */
    const struct gp_expr *rounds;
    /* A copy from scratch to the image after the first kernel: condition, offset, width, height. */
    const struct gp_expr *image[4];
};

/* `launch` is zeroed before, and its pool is freed after, whatever the status. */
enum gp_status launch_read(const char *source, struct launch *launch, struct gp_error *err);

/* What the kernels of one round see: the product, and the value of every variable. */
struct launch_round {
    struct gp_lowering lowering;
    int64_t values[LAUNCH_MOST_VALUES];
};

/* `config` may be null, if only the needs are to be checked. */
void launch_evaluate(const struct launch *launch, const struct gp_problem *problem,
                     const struct gp_config *config, bool b_is_packed, int64_t number,
                     struct launch_round *round);

/* The depth that is multiplied: none if alpha is 0, since A and B are then not to be read. */
int64_t launch_depth(const struct gp_problem *problem);

#endif
