/* What the references of gemm, of the other BLAS routines and of convolutions share. */
#ifndef KBENCH_REFERENCE_H
#define KBENCH_REFERENCE_H

#include "trial.h"

enum { CHUNK = 256 }; /* steps of k */

struct reference {
    const struct trial *trial;
    const struct gp_problem *problem;
    int words;
    bool is_double;
    double values[OPERANDS][PALETTE];
    double *a, *b;              /* chunks of rows and columns: real parts, then imaginary */
    long double _Complex *sums; /* of one item */
};

/* The element of the corner that has this index in its buffer. */
double _Complex reference_element(const struct reference *reference, int operand, int64_t index);

/* The sum of `count` products of two chunks, which hold zeros from there on. */
long double _Complex reference_product(const struct reference *reference, const double *a,
                                       const double *b, int count);

/* The words of the result for one sum, given C and the bias there. */
void reference_expect(const struct reference *reference, double _Complex sum, double _Complex c,
                      double _Complex bias, struct expectation *expected);

void reference_decode_palettes(struct reference *reference);

/* A step of k of the row, or the column, that `context` stands for. */
typedef double _Complex reference_step(const void *context, int64_t step);

/* Lays out a whole row or column in chunks, which take reference_line_size doubles. */
size_t reference_line_size(const struct reference *reference);
void reference_gather(const struct reference *reference, reference_step *step, const void *context,
                      double *line);
long double _Complex reference_dot(const struct reference *reference, const double *a,
                                   const double *b);

#endif
