/* What the files of family stream share. */
#ifndef GP_GEN_VECTOR_FORMS_H
#define GP_GEN_VECTOR_FORMS_H

#include "gen/core/emit.h"
#include "gen/vector/vector.h"
#include "problem/stream.h"

struct stream;

/* The values that a row's text names, as flags. map.c says where each lies. */
enum value {
    X = 1 << 0,
    Y = 1 << 1,
    Z = 1 << 2,
    ENTRY = 1 << 3,  /* of the matrix */
    X_LINE = 1 << 4, /* x and y, at the entry's line */
    Y_LINE = 1 << 5,
    TARGET = 1 << 6, /* the entry's place in a copy */
};

/*
 * A kernel, as OpenCL C for any type. The text may use the types `value` and `real`, the helpers
 * of emit.c, and the numbers of struct gp_stream.
 */
struct row {
    const char *title;
    void (*form)(struct stream *);
    unsigned reads, writes; /* enum value flags */
    const char *body, *complex_body;
    unsigned blends;     /* values that are read only if beta is not 0 */
    const char *factors; /* of a matrix map: what a work-item works out once, for its position */
    bool takes_items;    /* see gp_problem.has_items */
    const struct total { /* of a reduction, whose `body` takes one element into `sum` */
        const char *type, *start, *merge, *result;
        /* A quicker body, which adds to the real `quick`; and an "if" that takes that, if it may.
         */
        const char *quick, *if_quick;
    } * total;
};

/* What a build depends on. Only ints, for hashing; a number that the form lacks is 0. */
struct stream_variant {
    int row, dtype, out_dtype, is_wide;
    int is_along, is_across; /* of a product */
    int threads, item, lines;
};

/* A file in the making. The forms add kernels to it as text. */
struct stream {
    struct gemm *g;
    const struct row *row;
    struct stream_variant variant;
    const char *definitions;
    struct {
        const char *name, *groups, *body;
    } kernels[2];
    int kernel_count;
};

/* table.c: the index of the row for a job, and the rows. `config` may be null. */
int stream_row(const struct gp_problem *problem, const struct gp_config *config);
extern const struct row stream_rows[];

/* config.c. With a device, it is cut down to what that can hold. */
struct stream_variant stream_variant(const struct gp_problem *problem,
                                     const struct gp_config *config,
                                     const struct gp_device *device);

/* emit.c: prints the kernels of g->plan.call and g->plan.config. */
void stream_emit(struct gemm *g);

/* The forms. */
void stream_flat_map(struct stream *s);
void stream_matrix_map(struct stream *s);
void stream_packed_map(struct stream *s);
void stream_transpose(struct stream *s);
void stream_reduce(struct stream *s);
void stream_product(struct stream *s);
void stream_solve(struct stream *s);

/* For narrow bands: a flat map that computes each element of a product by itself. */
void stream_gather(struct stream *s);

/* map.c: loads ITEM of each value that the row reads, and then runs `work` for each that `holds`,
 * or for all if that is null. */
const char *stream_visit(struct stream *s, const char *place, const char *holds, const char *work);

/* map.c: the same for the positions below `count` of the group's tile, which begins at `start`. */
const char *stream_tile(struct stream *s, const char *count, const char *work);

/* map.c: the kernel that runs `body` for each `position` below the number `count`. */
void stream_flat_kernel(struct stream *s, const char *count, const char *body);

/*
 * emit.c: adds a kernel. Its text has `group` and `thread`, and defines `item` in its first line.
 * The pointers a, b and c to that item's operands are put in after it.
 */
void stream_kernel(struct stream *s, const char *name, const char *groups, const char *format, ...)
    GP_PRINTF(4, 5);
void stream_define(struct stream *s, const char *format, ...) GP_PRINTF(2, 3);
const char *stream_body(const struct stream *s); /* the row's, for this type */
const char *stream_indent(struct stream *s, const char *lines, int levels);

/* "#pragma unroll" and a line break; nothing for a CPU, where it only slows the compiler. */
const char *stream_unroll(const struct stream *s);

/* The bytes of a `value`. */
static inline int stream_value_bytes(enum gp_dtype dtype)
{
    return (int)gp_max(gp_dtype_bytes(dtype), 4);
}

#endif
