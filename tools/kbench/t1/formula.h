/* The Python expressions of a T1 problem. gpuport-t1(5) lists what they may hold. */
#ifndef KBENCH_FORMULA_H
#define KBENCH_FORMULA_H

#include "base/error.h"

#include <stddef.h>

enum { FORMULA_BYTES = 1 << 16, FORMULA_DEPTH = 100, FORMULA_ITEMS = 1 << 16 };

enum value_kind { VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_LIST };

/* True and False are integers. */
struct value {
    enum value_kind kind;
    int64_t integer; /* of a list, its length */
    double real;     /* also set for an integer */
    const char *text;
    const struct value *items;
};

struct variable {
    const char *name;
    struct value value;
    const struct value *choices; /* if not null, the list that min(name) and max(name) look at */
};

/* Memory that is freed all at once. Zeroed, it holds none. */
struct arena {
    struct arena_block *blocks;
    size_t bytes;
};

/* Zeroed memory; null if there is no more, or the arena has reached its limit of 256 MiB. */
void *arena_take(struct arena *arena, size_t count, size_t size);
void arena_free(struct arena *arena);

struct scope {
    const struct variable *variables;
    int count;
    int64_t fuel;        /* steps of evaluation left */
    struct arena *arena; /* for formulas and lists */
};

struct formula;

/* Refuses, by name, what is not supported and names that the scope lacks. */
enum gp_status formula_parse(const char *text, struct scope *scope, const struct formula **formula,
                             struct gp_error *err);

/* The greatest index of a variable that the formula reads; -1 if it reads none. */
int formula_last_variable(const struct formula *formula);

/* `scope` must have the variables that the formula was parsed with, in the same places. */
enum gp_status formula_evaluate(const struct formula *formula, struct scope *scope,
                                struct value *value, struct gp_error *err);

struct value value_of_integer(int64_t integer);
struct value value_of_real(double real);
bool value_is_number(const struct value *value);
bool value_is_true(const struct value *value);
bool value_equals(const struct value *a, const struct value *b);

#endif
