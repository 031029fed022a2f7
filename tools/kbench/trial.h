/*
 * A trial: inputs for a problem, and the right value of every element of its result.
 *
 * The rows of A, the columns of B and the items of a batch repeat with small prime periods, and
 * nothing repeats along k. So C repeats too, and plain loops over its corner of a few thousand
 * elements give a reference for all of it, whatever the epilogue. The two trials of a problem have
 * different periods, so that one catches a mix-up of rows that are equal in the other. A small
 * problem is all corner.
 *
 * Each word of an input is an entry of a palette, chosen by a hash of its place in the corner. A
 * device can thus fill its own buffers, knowing nothing of types.
 */
#ifndef KBENCH_TRIAL_H
#define KBENCH_TRIAL_H

#include "word.h"

enum trial_kind { TRIAL_INTEGERS, TRIAL_RANDOM, TRIAL_KINDS };
enum { BIAS = GP_C + 1, OPERANDS };
enum { PALETTE = 1024 };

/* What the diagonal of a triangle holds. */
enum diagonal {
    DIAGONAL_PLAIN,
    DIAGONAL_ABSENT,
    DIAGONAL_HEAVY, /* entries of the bias's palette */
    DIAGONAL_REAL,  /* no imaginary part, there and wherever the corner's diagonal repeats */
};

/* Where the words of an operand lie, and how they repeat. verify.cl has the same struct. */
struct lattice {
    int64_t offset, ld, stride;
    int64_t items, lines, length;
    int64_t item_period, line_period, word_period;
    uint64_t salt;
    /* Unless `triangle` is 0, a word is there only if (word / words - line) * triangle <= 0. */
    int64_t triangle, words, diagonal;
};

struct expectation {
    double value, tolerance;
};

struct trial {
    struct gp_problem problem;
    enum trial_kind kind;
    int64_t items, rows, columns; /* of the corner */
    struct lattice lattice[OPERANDS];
    uint64_t palette[OPERANDS][PALETTE];
    struct expectation *expected; /* for each word of C's corner, in the order of storage */
};

/* GP_UNFIT for a problem whose inputs cannot repeat, and that is too large to check in full. */
enum gp_status trial_fit(const struct gp_problem *problem, struct gp_error *err);

/* `problem` must have passed trial_fit. */
enum gp_status trial_make(const struct gp_problem *problem, enum trial_kind kind, uint64_t seed,
                          struct trial **trial, struct gp_error *err);
void trial_free(struct trial *trial);

enum gp_dtype operand_dtype(const struct gp_problem *problem, int operand);

/* Whether the lines of the operand, as it is stored, are the rows of op(A), op(B) or C. */
bool operand_lines_are_rows(const struct gp_problem *problem, int operand);

/* The number of words in the corner. */
int64_t lattice_corner(const struct lattice *lattice);

/* The entry of the palette for the word of the corner that has this index in the buffer. */
int lattice_choice(const struct lattice *lattice, int64_t index);

/* The two halves of trial_make, in palette.c and reference.c. */
void trial_mix_palettes(struct trial *trial, uint64_t *random);
enum gp_status trial_compute_reference(struct trial *trial, struct gp_error *err);

/* Their shares for the other BLAS routines, in routine.c, and for convolutions, in conv.c. */
void routine_widen_corner(struct trial *trial);
void routine_shape_lattices(struct trial *trial);
bool routine_is_scaled(const struct trial *trial); /* it needs routine_mix_palettes */
void routine_mix_palettes(struct trial *trial, uint64_t *random);
enum gp_status routine_compute_reference(struct trial *trial, struct gp_error *err);
enum gp_status conv_trial_fit(const struct gp_problem *problem, struct gp_error *err);
void conv_shape_lattices(struct trial *trial);
enum gp_status conv_compute_reference(struct trial *trial, struct gp_error *err);

#endif
