/*
 * A trial: inputs for a problem, and a table that gives the right value of every element of its
 * result. gpuport-internals(7) explains the method.
 *
 * Each word of an input is one of the operand's input values, chosen by a hash, so the device
 * fills its own buffers. A small problem's table holds the whole product, from plain loops. In a
 * large problem the lines of a factor (the rows of op(A), the columns of op(B)) are pooled: see
 * struct pool. The table then holds the dot products of the base lines, segment by segment, and
 * the device adds up one of these terms per segment for each element of the result.
 */
#ifndef VERIFY_TRIAL_H
#define VERIFY_TRIAL_H

#include "problem/device.h"
#include "problem/format.h"
#include "verify/tensor.h"
#include "verify/word.h"

enum trial_kind { TRIAL_INTEGERS, TRIAL_RANDOM, TRIAL_KINDS };
enum { BIAS = GP_C + 1, EXTRA, OPERANDS = EXTRA + GP_EXTRAS }; /* EXTRA + enum gp_extra */
enum side { LEFT_FACTOR, RIGHT_FACTOR, FACTORS };

struct factor {
    unsigned operands; /* bit 1 << operand for each that holds it; 0 if it cannot be pooled */
    enum axis axis;    /* ROW or COLUMN: the axis of those operands that counts its lines */
};

/* The table, by its dimensions from the outermost. An entry is a double for each word. */
struct terms {
    int64_t items;              /* 1 if the items of the batch share the table */
    int64_t rows, inner;        /* a pooled factor has a row, or a column, for each class */
    int64_t products, segments; /* a rank-2k update has two products */
    int64_t columns;
    double *entries; /* with alpha applied, except in a quantised type */
};

/* How the device finds the terms of an element of the result. verify.cl has the same struct. */
struct lookup {
    struct affine first; /* the entry of the first term, if both its classes are 0 */
    struct affine line[FACTORS];
    struct pool pool[FACTORS];
    int64_t class_stride[FACTORS], term_stride;
    int64_t products, segments;
};

/*
 * An element may be off by absolute + of_terms * t + rounding * s, beyond its rounding to the
 * output's type. t is the sum of the magnitudes of its terms, and s adds those of beta * C and the
 * bias. Where s < exact_below, `rounding` does not count.
 */
struct tolerance {
    double absolute, of_terms, rounding, exact_below;
    double unit; /* the unit roundoff of the kernel's arithmetic */
};

struct trial {
    struct gp_problem problem;
    enum trial_kind kind;
    uint64_t serial; /* no other trial of this process has it */
    struct tensor tensor[OPERANDS];
    uint64_t values[OPERANDS][INPUT_VALUES]; /* as the operand's type stores them */
    struct factor factor[FACTORS];
    int64_t depth, taps; /* k is their product; only a convolution has more than one tap */
    struct terms terms;
    struct lookup lookup;
    struct tolerance tolerance;
    struct stream_trial *stream; /* for a streaming op, in place of all from `tensor` on */
};

/* GP_UNFIT if the table would be too large for the device, or take minutes to compute. */
enum gp_status trial_fit(const struct gp_problem *problem, const struct gp_device *device,
                         struct gp_error *err);

/* `problem` must have passed trial_fit. */
enum gp_status trial_make(const struct gp_problem *problem, enum trial_kind kind, uint64_t seed,
                          struct trial **trial, struct gp_error *err);
void trial_free(struct trial *trial);

/* The doubles in the table. */
int64_t trial_table_words(const struct trial *trial);

extern const char *const operand_names[OPERANDS];
enum gp_dtype operand_dtype(const struct gp_problem *problem, int operand);
int64_t operand_elements(const struct gp_problem *problem, int operand);
/* The operand in whose buffer this one's tensor lies. */
int operand_buffer(const struct gp_problem *problem, int operand);

#endif
