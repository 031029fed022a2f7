/*
 * The product of family weights: quantised weights in local memory are unpacked into the left
 * fragments of mma.sync or wgmma. With few columns it is cheaper to scale each group's sums than
 * its weights. Such "late" scaling multiplies the codes themselves.
 */
#ifndef GP_GEN_UNPACK_H
#define GP_GEN_UNPACK_H

#include "gen/view/quantised.h"

enum { UNPACK_DEPTH = 32 }; /* the values of k that are unpacked at once */

static inline int gen_slice_depth(const struct plan *plan)
{
    return plan->config.tile_k / plan->config.slices;
}

/* Whether a lane's pairs are (k, k + 4), which a mask takes from a word of eight nibbles. */
static inline bool gen_is_interleaved(const struct plan *plan)
{
    return gen_coding(plan)->format == GP_FORMAT_U4 && plan->late_depth;
}

/* ---- weights.c */

/* The values of k that share an entry in the table of factors; 0 if there is no table. */
int gen_factor_depth(const struct plan *plan);
/* Decides whether scaling is late. */
void gen_weights_plan(struct plan *plan);

/* Where a byte lies in its line of the tile of weights. */
const char *gen_swizzled(struct gemm *g, const char *line, const char *byte);

void gen_weights_begin(struct gemm *g);
/*
 * Multiplies the tiles of `stage`. `factors` points to those of the lane's first row and slice, and
 * the next row's lie `pitch` on.
 */
void gen_weights_multiply(struct gemm *g, int pitch);

/* ---- unpack.c */

/* A group's factors are its scale, and its shift if that varies, as the product wants them. */
int gen_factor_words(const struct plan *plan);
const char *gen_factor_type(struct gemm *g);
const char *gen_factors(struct gemm *g, const char *scale_and_shift);

/* Whether the codes of UNPACK_DEPTH values spread over 32 bytes. `from` is then two pointers. */
bool gen_takes_two_vectors(const struct plan *plan);

/*
 * Sets words[j] to this lane's pair of weights at k + 8 j + lane % 4 * 2. `from` points to the code
 * of k. `factors` are those of the first 16 values and of the others; null if there are no groups,
 * or if scaling is late. If the plan unpacks words, `from` points to the lane's eight codes.
 */
void gen_unpack(struct gemm *g, const char *words, const char *from, const char *k,
                const char *const factors[2]);

/*
 * With late scaling, the pair that takes the place of words[j] in one more product. That gives what
 * must be added to the sums of codes; or if the shift varies, the sums of the activations. Null if
 * there is no need.
 */
const char *gen_correction(struct gemm *g, int j);

/* The bytes of a and b that `selector` names. */
const char *gen_permute(struct gemm *g, const char *a, const char *b, const char *selector);

/* ---- late.c. `sums` and `correction` have four floats for each block of 8 columns */

/* Sets `words` to the pairs of the uint4 `run`, which holds 8 adjacent activations. */
void gen_pair_run(struct gemm *g, const char *words);
/* `correction`, with further dimensions before its last; and its share of one round. */
void gen_correction_declare(struct gemm *g, const char *dimensions);
void gen_correction_add(struct gemm *g, const char *correction, const char *activations);
/* `correction` is null if there is none. `factor` is that of the line `low` of the block i. */
void gen_sums_declare(struct gemm *g, int blocks, const char *correction);
void gen_sums_scale(struct gemm *g, int blocks, const char *factor, const char *correction);

#endif
