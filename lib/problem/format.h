/* Operands in a format of their own, and their scales. See gpuport-quantised(7). */
#ifndef GP_PROBLEM_FORMAT_H
#define GP_PROBLEM_FORMAT_H

#include "problem/problem.h"

/* The type of the elements of a format that lies in bytes. */
#define GP_BYTE GP_QASYMM8

enum { GP_LEAST_GROUP = 16 }; /* a group is a multiple of this */

struct gp_format_traits {
    enum gp_dtype dtype; /* of the elements that its offset, ld and stride count */
    int block, elements; /* `block` values take that many elements */
    int bits;            /* of an integer code; 0 for a floating-point type */
    bool is_signed;
    int own_group; /* the values that share a scale within a block; 0 if blocks hold no scale */
};

/* By enum gp_format. The names end with null. */
extern const struct gp_format_traits gp_formats[];
extern const char *const gp_format_names[];

/* By enum gp_extra: the argument of gp_gemm and of the kernel, and the column of its offset. */
struct gp_extra_names {
    const char *buffer, *offset;
};
extern const struct gp_extra_names gp_extra_names[GP_EXTRAS];

bool gp_dtype_is_fp8(enum gp_dtype dtype);

/* Whether an operand has a format or scales. */
bool gp_problem_is_quantised(const struct gp_problem *problem);

/* Sets B's format, which is GP_FORMAT_SAME if it names the problem's dtype. */
void gp_coding_set_format(struct gp_problem *problem, enum gp_format format);

/* The elements that hold so many values of the operand. */
int64_t gp_problem_stored(const struct gp_problem *problem, enum gp_operand operand,
                          int64_t values);

/* The values of k that share a scale; 0 if there is none, or one for each line or for all. */
int64_t gp_coding_group(const struct gp_coding *coding);

bool gp_problem_has_extra(const struct gp_problem *problem, enum gp_extra extra);
/* The scales or zero points of one item of the batch, and the distance to the next item's. */
int64_t gp_extra_count(const struct gp_problem *problem, enum gp_extra extra);
int64_t gp_extra_stride(const struct gp_problem *problem, enum gp_extra extra);
/* As gp_problem_elements. */
int64_t gp_extra_elements(const struct gp_problem *problem, enum gp_extra extra);
enum gp_dtype gp_extra_dtype(const struct gp_problem *problem, enum gp_extra extra);

/* The shares of gp_problem_check, gp_problem_read and gp_problem_write. */
enum gp_status gp_coding_check(const struct gp_problem *problem, struct gp_error *err);
enum gp_status gp_coding_read(struct gp_row *row, struct gp_problem *problem, struct gp_error *err);
void gp_coding_write(const struct gp_problem *problem, struct gp_row *row);

#endif
