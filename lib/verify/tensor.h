/*
 * An operand as the verifier sees it: a strided tensor whose elements are a function of their
 * coordinates. data/kernels/verify.cl has the same structs and the same hashes.
 */
#ifndef VERIFY_TENSOR_H
#define VERIFY_TENSOR_H

#include <stdint.h>

/*
 * A matrix is op(A), op(B) or C, and has no INNER axis. A convolution's items are its groups; its
 * input is images by channels, its weights channels by filters, and its output images by filters.
 * INNER is then the position in an image, or the tap of a filter.
 */
enum axis { ITEM, ROW, COLUMN, INNER, AXES };

/* A function of the coordinates: base + the sum of weight[axis] * at[axis]. */
struct affine {
    int64_t base, weight[AXES];
};

/*
 * Step `depth` of a line lies in segment depth % segments, and is copied from one of 2^class_bits
 * base lines. The segment's class, which names that base line, is one digit of a pseudo-random
 * permutation of the line's number, so two lines differ in a segment at least.
 */
struct pool {
    uint64_t salt;
    int64_t class_bits; /* 0 if the operand is not pooled */
    int64_t line_bits;  /* the width of the permutation */
    int64_t segments;
};

/* What the diagonal of a triangle holds. */
enum diagonal {
    DIAGONAL_PLAIN,
    DIAGONAL_ABSENT,
    DIAGONAL_DOMINANT, /* the input values of the bias, which such routines do not have */
    DIAGONAL_REAL,
};

struct tensor {
    int64_t size[AXES];
    struct affine index;   /* of an element in its buffer */
    struct affine outside; /* positive outside the stored triangle, and 0 on its diagonal */
    /* If it is pooled: the number of an element's line, its step of k, its place in the line. */
    struct affine line, depth, place;
    struct pool pool;
    uint64_t salt;
    int64_t words, bytes; /* of an element; of a word */
    int64_t diagonal;     /* enum diagonal */
};

enum { INPUT_VALUES = 1024 };

static inline int64_t affine_at(const struct affine *form, const int64_t at[AXES])
{
    return form->base + form->weight[ITEM] * at[ITEM] + form->weight[ROW] * at[ROW] +
           form->weight[COLUMN] * at[COLUMN] + form->weight[INNER] * at[INNER];
}

/* What an element's value depends on. In a pooled tensor, `at` lies in the base line of a class. */
static inline int64_t tensor_key(const struct tensor *tensor, const int64_t at[AXES])
{
    if (!tensor->pool.class_bits)
        return affine_at(&tensor->index, at);
    return (affine_at(&tensor->place, at) << tensor->pool.class_bits) +
           affine_at(&tensor->line, at);
}

/* Which of the operand's INPUT_VALUES a word holds. `part` is 1 for an imaginary part. */
static inline int tensor_choice(const struct tensor *tensor, int64_t key, int part)
{
    uint64_t z = ((uint64_t)(key * tensor->words + part) + tensor->salt) * 0x9e3779b97f4a7c15u;
    return (int)((z ^ z >> 32) * 0xbf58476d1ce4e5b9u >> 54);
}

#endif
