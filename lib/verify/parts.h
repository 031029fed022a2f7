/* What the files that make a trial ask of one another. */
#ifndef VERIFY_PARTS_H
#define VERIFY_PARTS_H

#include "verify/trial.h"

/* A trial whose table is being computed. */
struct reference {
    struct trial *trial;
    const struct gp_problem *problem;
    int words;
    bool is_double;
    double values[OPERANDS][INPUT_VALUES]; /* decoded, less the zero point */
};

/* One row of the left factor, or one column of the right. If it is pooled, a base line. */
struct line {
    enum side side;
    int product; /* of a rank-2k update */
    int64_t item, index, inner;
};

/* `count` steps of k: the depths first, first + stride and so on, at one tap. */
struct steps {
    int64_t tap, first, stride, count;
};

/* Stores those steps of a line: real parts in parts[0], and imaginary ones in parts[1]. */
typedef void gather_function(const struct reference *reference, const struct line *line,
                             const struct steps *steps, double *const parts[2]);

/*
 * A family of ops. `shape` gets a trial with the tensors and factors of a gemm, and changes what
 * differs. `compute` fills the zeroed table, without alpha; it is false if memory ran out.
 */
struct family {
    void (*shape)(struct trial *trial);
    bool (*compute)(const struct reference *reference);
};
extern const struct family family_gemm, family_routine, family_conv, family_quantised;

/* trial.c: makes the operand a batch of matrices of that size, in the problem's layout. */
void trial_shape_matrix(struct trial *trial, enum gp_operand operand, int64_t rows,
                        int64_t columns);

/* pooling.c: chooses the factors to pool, and lays out the table and the lookup. */
void trial_plan_pools(struct trial *trial, uint64_t *random);
double trial_host_products(const struct trial *trial);

/* values.c and tolerance.c. The inputs of a triangular routine may be scaled towards the identity.
 */
void trial_choose_values(struct trial *trial, uint64_t *random);
bool trial_is_near_identity(const struct trial *trial);
void trial_set_tolerance(struct trial *trial);

/*
 * quantised.c: chooses the codes and scales; the error that formats may add to a sum, relative to a
 * typical one; and the size of B's values before a scale of a whole channel or tensor.
 */
void trial_choose_codes(struct trial *trial, uint64_t *random);
double trial_format_error(const struct trial *trial);
double trial_code_size(const struct trial *trial);

/* alpha or beta, rounded as the kernel receives it. */
double _Complex trial_scalar(const struct trial *trial, const double parts[2]);

/* reference.c: allocates the table, has the family fill it, and applies alpha. */
enum gp_status trial_compute_terms(struct trial *trial, const struct family *family,
                                   struct gp_error *err);

/* Fills the table with the dot products of the lines that `gather` gives. */
bool reference_multiply(const struct reference *reference, gather_function *gather);

/* The first word of an entry of the table. */
double *reference_entry(const struct reference *reference, const struct line *row, int64_t segment,
                        int64_t column);

double _Complex reference_element(const struct reference *reference, int operand,
                                  const int64_t at[AXES]);

/* A gather_function's work for a line that begins at `at` and runs along `axis` of an operand. */
void reference_gather(const struct reference *reference, int operand, const int64_t at[AXES],
                      enum axis axis, const struct steps *steps, double *const parts[2]);

/* The dot product of `count` steps, whose imaginary parts lie `pitch` after the real ones. */
long double _Complex reference_dot(const struct reference *reference, const double *a,
                                   const double *b, int64_t pitch, int64_t count);

#endif
