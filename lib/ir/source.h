/*
 * The emitter. A source is a tree of printf-like lines, in which each $(...) is an index
 * expression over the variables in scope. Passes rewrite those, and then the tree is printed.
 */
#ifndef GP_IR_SOURCE_H
#define GP_IR_SOURCE_H

#include "ir/expr.h"

enum gp_statement_kind { GP_LINE, GP_BLOCK, GP_IF, GP_LET, GP_FOR };

enum gp_loop {
    GP_ROLLED,
    GP_KEPT,     /* rolled, and the compiler is told to leave it so */
    GP_UNROLLED, /* by the compiler, through #pragma unroll */
    GP_EXPANDED, /* by the unroll pass, so that each round is simplified by itself */
};

#define GP_HOLE '\1'

struct gp_statement {
    enum gp_statement_kind kind;
    const char *text; /* of a line or block, with GP_HOLE for each expression */
    /* A let has its value, an if its condition, a loop its start, end and step. */
    const struct gp_expr **exprs;
    int expr_count;
    struct gp_variable *variable; /* of a let or loop */
    enum gp_loop loop;
    struct gp_statement *body, *otherwise, *next;
};

enum { GP_MOST_DEPTH = 48 };

struct gp_source {
    struct gp_pool pool;
    const char *index_type; /* of lets and loops: "int" or "long" */
    struct gp_statement *statements;
    struct gp_frame {
        struct gp_statement *owner, **end;
        struct gp_binding *scope;
    } frames[GP_MOST_DEPTH];
    int depth;
    struct gp_statement **helpers_end;
    struct gp_binding *helpers;
};

/* All that follows runs inside gp_pool_run on the source's pool. */
void gp_source_start(struct gp_source *out, const char *index_type);

#define gp_text(out, ...) gp_pool_text(&(out)->pool, __VA_ARGS__)

void gp_line(struct gp_source *out, const char *format, ...) GP_PRINTF(2, 3);
void gp_blank(struct gp_source *out);

/* Each begins a scope that gp_close ends. gp_if and gp_for take expressions, without $(). */
void gp_open(struct gp_source *out, const char *format, ...) GP_PRINTF(2, 3);
void gp_scope(struct gp_source *out);
void gp_if(struct gp_source *out, const char *format, ...) GP_PRINTF(2, 3);
void gp_else(struct gp_source *out);
void gp_for(struct gp_source *out, const char *name, enum gp_loop loop, const char *format, ...)
    GP_PRINTF(4, 5);
void gp_for_range(struct gp_source *out, const char *name, const char *start, const char *end,
                  const char *step);
void gp_for_kept(struct gp_source *out, const char *name, const char *start, const char *end,
                 const char *step);
void gp_close(struct gp_source *out);

/* Names an expression. A pass may move, rename or drop it, so lines use it only inside $(). */
void gp_let(struct gp_source *out, const char *name, const char *format, ...) GP_PRINTF(3, 4);

/* Tells expressions of a variable that the text itself has declared. */
struct gp_variable *gp_declare(struct gp_source *out, const char *name, int64_t least,
                               int64_t most);

/* Declares a variable with a first value in C; lines may assign to it if `is_mutable`. */
void gp_define(struct gp_source *out, const char *name, const char *value, int64_t least,
               int64_t most, bool is_mutable);

/* Marks the place in the file where helper functions go. */
void gp_helpers_here(struct gp_source *out);

/*
 * From anywhere, opens the helper function "RESULT NAME(PARAMETERS)", which gp_close ends.
 * False, with nothing opened, if there already is one of that name.
 */
bool gp_helper(struct gp_source *out, const char *result, const char *name, const char *format, ...)
    GP_PRINTF(4, 5);

/* Runs the passes; GPUPORT_LOG=trace prints the source after each. */
void gp_source_optimise(struct gp_source *out);

/* The caller frees the text. */
char *gp_source_print(struct gp_source *out);

/* The passes, in their order. Each keeps the value of every expression. */
struct gp_pass {
    const char *name;
    void (*run)(struct gp_source *out);
};
extern const struct gp_pass gp_passes[]; /* ends with a null name */

/* For the passes. */
struct gp_statement *gp_statement_let(struct gp_source *out, const char *name,
                                      const struct gp_expr *value);
void gp_pass_unroll(struct gp_source *out);
void gp_pass_simplify(struct gp_source *out);
void gp_pass_hoist(struct gp_source *out);
void gp_pass_share(struct gp_source *out);
void gp_pass_tidy(struct gp_source *out);

#endif
