/* Integer expressions: the index arithmetic of a kernel. Nodes are immutable and live in a pool. */
#ifndef GP_IR_EXPR_H
#define GP_IR_EXPR_H

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

/* Owns memory until gp_pool_free. A zeroed pool is empty. */
struct gp_pool {
    struct gp_pool_block *blocks;
    int variable_count;
    jmp_buf *escape;
    struct gp_error *err;
};

/*
 * Calls work(context). If memory runs out, an expression does not parse or an assertion fails,
 * the work ends there and this returns the failure. All else here is called from inside it.
 */
enum gp_status gp_pool_run(struct gp_pool *pool, void (*work)(void *), void *context,
                           struct gp_error *err);
_Noreturn void gp_pool_fail(struct gp_pool *pool, enum gp_status status, const char *format, ...)
    GP_PRINTF(3, 4);
void *gp_pool_take(struct gp_pool *pool, size_t size) __attribute__((returns_nonnull)); /* zeroed */
char *gp_pool_vtext(struct gp_pool *pool, const char *format, va_list args) GP_PRINTF(2, 0);
char *gp_pool_text(struct gp_pool *pool, const char *format, ...) GP_PRINTF(2, 3);
void gp_pool_free(struct gp_pool *pool);

#define GP_ASSERT(pool, condition)                                                                 \
    ((condition) ? (void)0                                                                         \
                 : gp_pool_fail(pool, GP_BUILD, "assertion %s failed at %s:%d", #condition,        \
                                __FILE__, __LINE__))

struct gp_variable {
    const char *name;
    int id; /* counts up from 0 in its pool */
    int64_t least, most;
    bool is_mutable; /* the kernel assigns to it, so no expression that holds it may be moved */
    int level;       /* for the passes: how many loops enclose its definition */
    const struct gp_expr *value; /* for the passes: what stands in its place */
    int uses;
};

/* Division truncates, as in C. Comparisons give 0 or 1. */
enum gp_expr_kind {
    GP_EXPR_CONSTANT,
    GP_EXPR_VARIABLE,
    GP_EXPR_ADD,
    GP_EXPR_SUB,
    GP_EXPR_MUL,
    GP_EXPR_DIV,
    GP_EXPR_MOD,
    GP_EXPR_MIN,
    GP_EXPR_MAX,
    GP_EXPR_XOR,
    GP_EXPR_LESS,
    GP_EXPR_EQUAL,
    GP_EXPR_AND,
    GP_EXPR_SELECT, /* operand[0] ? operand[1] : operand[2] */
};

struct gp_expr {
    enum gp_expr_kind kind;
    int64_t constant;
    struct gp_variable *variable;
    const struct gp_expr *operand[3]; /* null past the last */
    uint64_t hash;                    /* equal expressions hash alike */
    int64_t least, most;              /* bounds on its value */
};

struct gp_variable *gp_variable_make(struct gp_pool *pool, const char *name, int64_t least,
                                     int64_t most);
const struct gp_expr *gp_expr_constant(struct gp_pool *pool, int64_t value);
const struct gp_expr *gp_expr_variable(struct gp_pool *pool, struct gp_variable *variable);
const struct gp_expr *gp_expr_make(struct gp_pool *pool, enum gp_expr_kind kind,
                                   const struct gp_expr *a, const struct gp_expr *b,
                                   const struct gp_expr *c);

/* The same node over operands that `change` gives. */
typedef const struct gp_expr *gp_expr_change(void *context, const struct gp_expr *expr);
const struct gp_expr *gp_expr_map(struct gp_pool *pool, const struct gp_expr *expr,
                                  gp_expr_change *change, void *context);

/* Whether two expressions have the same structure. */
bool gp_expr_equal(const struct gp_expr *a, const struct gp_expr *b);

/* `values` is indexed by variable id. Overflow saturates, and division by zero gives 0. */
int64_t gp_expr_evaluate(const struct gp_expr *expr, const int64_t *values);

/*
 * An expression of the same value wherever the variables are within their ranges. Sums come out
 * with older variables first and the constant last, so what a loop leaves unchanged is a prefix.
 */
const struct gp_expr *gp_expr_simplify(struct gp_pool *pool, const struct gp_expr *expr);

/*
 * Parses C's + - * / % ^ < <= > >= == && ?: and min(a, b), max(a, b), ceil(a, b) (a / b, rounded
 * up), as far as it can. `find` gives the variable of a name, or null.
 */
typedef struct gp_variable *gp_variable_find(void *context, const char *name, size_t length);
const struct gp_expr *gp_expr_parse(struct gp_pool *pool, const char **text, gp_variable_find *find,
                                    void *context);

/*
 * Prints OpenCL C, in parentheses unless it is safe after a plus sign or `is_enclosed`. The
 * arguments of min and max are cast to `cast`, if that is not null.
 */
void gp_expr_print(FILE *out, const struct gp_expr *expr, bool is_enclosed, const char *cast);

#endif
