/* What a kernel file's header says of launching it, with its formulas parsed. See kgen(1). */
#ifndef GP_BLAS_RECIPE_H
#define GP_BLAS_RECIPE_H

#include "gen/gen.h"
#include "ir/expr.h"
#include "problem/lower.h"

enum { RECIPE_MOST_VALUES = 128, RECIPE_MOST_ARGUMENTS = 64, RECIPE_MOST_LAUNCHES = 8 };

enum recipe_kind {
    RECIPE_A,
    RECIPE_B,
    RECIPE_C,
    RECIPE_BIAS,
    RECIPE_OWNER,
    RECIPE_SCRATCH,
    RECIPE_IMAGE,
    RECIPE_ALPHA,
    RECIPE_BETA,
    RECIPE_INT,
    RECIPE_LONG,
};

struct recipe {
    struct gp_pool pool;
    struct gp_problem problem; /* the one that it was printed for */
    const char *options;
    struct gp_variable *variables[RECIPE_MOST_VALUES]; /* by id */
    const struct gp_expr *lets[RECIPE_MOST_VALUES];
    struct recipe_need {
        const struct gp_expr *expr;
        const char *text;
        struct recipe_need *next;
    } * needs;
    struct recipe_argument {
        enum recipe_kind kind;
        int id; /* of a number's variable */
    } arguments[RECIPE_MOST_ARGUMENTS];
    struct recipe_launch {
        const char *kernel;
        const struct gp_expr *groups, *size;
    } launches[RECIPE_MOST_LAUNCHES];
    int argument_count, launch_count;
    const struct gp_expr *scratch;
    const struct gp_expr
        *rounds; /* how often the launches are made; only a general kernel has it */
    /* Whether to copy, from where in scratch, the width and the height; after the first launch. */
    const struct gp_expr *image[4];
};

/* `recipe` is zeroed before, and its pool is freed after, whatever the status. */
enum gp_status recipe_read(const char *source, struct recipe *recipe, struct gp_error *err);

/* What the kernels of one round see: the product, and the value of every variable. */
struct recipe_round {
    struct gp_lowering lowering;
    int64_t values[RECIPE_MOST_VALUES];
};

/* `config` may be null, if only the needs are to be checked. */
void recipe_evaluate(const struct recipe *recipe, const struct gp_problem *problem,
                     const struct gp_config *config, bool b_is_packed, int64_t number,
                     struct recipe_round *round);

/* The depth that is multiplied: none if alpha is 0, since A and B are then not to be read. */
int64_t recipe_depth(const struct gp_problem *problem);

#endif
