/* A tuning problem in the T1 format: a user's own kernel and its space. See gpuport-t1(5). */
#ifndef KBENCH_T1_H
#define KBENCH_T1_H

#include "formula.h"

#include <jansson.h>

enum { T1_PARAMETERS = 64, T1_ARGUMENTS = 64 };

/* The variables of formulas: these two, then the parameters. */
enum { T1_PROBLEM_SIZE, T1_ELEMENT, T1_FIRST_PARAMETER };

struct t1_parameter {
    const char *name;
    struct value values;    /* a list */
    const char **spellings; /* of each value, in a config and in the kernel */
    int usual;              /* the index of its Default; -1 if it has none among its values */
};

struct t1_type {
    char kind; /* f, i or u */
    int bytes; /* of one lane */
    int lanes;
};

enum t1_memory { T1_SCALAR, T1_VECTOR, T1_LOCAL };
enum t1_fill { T1_CONSTANT, T1_RANDOM, T1_GENERATOR, T1_BINARY_RAW, T1_UNFILLED };
enum t1_method { T1_EACH_ABSOLUTE, T1_EACH_RELATIVE, T1_TOTAL_ABSOLUTE };

/* An argument of the kernel, or the reference for one. */
struct t1_data {
    const char *name;
    struct t1_type type;
    enum t1_memory memory;
    const struct formula *size; /* in elements; null in a reference that is as long as its target */
    enum t1_fill fill;
    const struct formula *value; /* the constant, the bound of random values or the generator */
    const char *path;            /* of the raw data */
    uint64_t seed;
    bool is_output, is_read_only; /* as the file marks an argument */
    int target;                   /* of a reference, as are the next two */
    enum t1_method method;
    double threshold;
};

struct t1_kernel {
    const char *name, *source, *options;
    const struct formula *local[3], *global[3];
    bool counts_groups; /* `global` does, and not work-items */
    /* If `global` is null: problem_size over the product of `divisors` gives the groups. */
    const struct formula *problem_size[3], *divisors[3];
    struct t1_data arguments[T1_ARGUMENTS], references[T1_ARGUMENTS];
    int argument_count, reference_count;
    bool checks_default; /* without references, the default config's output stands in for them */
};

struct t1 {
    const char *path;
    json_t *json;
    struct arena arena;
    struct t1_parameter parameters[T1_PARAMETERS];
    int parameter_count;
    struct variable variables[T1_FIRST_PARAMETER + T1_PARAMETERS];
    const struct formula **conditions;
    size_t condition_count;
    double seconds, evaluations, fraction; /* the budget; 0 where none is given */
    struct t1_kernel kernel;
};

/* A config: the index of each parameter's value. */
struct t1_point {
    int choice[T1_PARAMETERS];
};

/* Reads the space and the budget, and then, if `with_kernel`, the rest. Errors name the file. */
enum gp_status t1_load(const char *path, bool with_kernel, struct t1 **t1, struct gp_error *err);
void t1_free(struct t1 *t1);

/* Calls `visit` with each config that meets the conditions, once it knows the space to be sound. */
enum gp_status t1_walk(struct t1 *t1, void (*visit)(const char *config, void *context),
                       void *context, int64_t *count, struct gp_error *err);

/* Prints a job for each config. Dies on bad input. */
void t1_list(const char *path);

/* Takes only the file's own values, in a combination that is allowed, and selects that point. */
enum gp_status t1_point_parse(struct t1 *t1, const char *config, struct t1_point *point,
                              struct gp_error *err);

/* Selects the point where each parameter has its Default. False if that is no config of the space.
 */
bool t1_point_default(struct t1 *t1, struct t1_point *point);

/* The caller frees the config, which is null if memory ran out. */
char *t1_point_format(const struct t1 *t1, const struct t1_point *point);

/* Evaluates a formula at the selected point. A list gives the product of its numbers. */
enum gp_status t1_evaluate(struct t1 *t1, const struct formula *formula, struct value *number,
                           struct gp_error *err);

/* ---- Between the files that read a problem */

enum gp_status t1_read_kernel(struct t1 *t1, struct gp_error *err);

/* Each leaves its result as it is if the key is absent, which is an error if it is `needed`. */
enum gp_status t1_member(json_t *object, const char *key, json_type type, bool needed,
                         json_t **member, struct gp_error *err);
enum gp_status t1_text(json_t *object, const char *key, bool needed, const char **text,
                       struct gp_error *err);

/* An expression in a string, a number, or an array of those. */
enum gp_status t1_formula(struct t1 *t1, json_t *json, const struct formula **formula,
                          struct gp_error *err);

/* A copy that lasts as long as the problem; frees `text`. Null if that is, or memory ran out. */
const char *t1_keep(struct t1 *t1, char *text);

#endif
