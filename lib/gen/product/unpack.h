/* Quantised weights in local memory, unpacked into the left fragments of NVIDIA's products. */
#ifndef GP_GEN_UNPACK_H
#define GP_GEN_UNPACK_H

#include "gen/core/emit.h"

enum { UNPACK_DEPTH = 32 }; /* the values of k that are unpacked at once */

/* A group's factors are its scale and its shift as the unpacking wants them: a uint, or a uint2. */
int gen_factor_words(const struct plan *plan);
const char *gen_factor_type(const struct plan *plan);
const char *gen_factors(struct gemm *g, const char *scale_and_shift);

/*
 * Sets words[j] to this lane's pair of weights at k + 8 j + lane % 4 * 2. `from` points to the code
 * of k. `factors` are those of the first 16 values and of the others; null if there are no groups.
 */
void gen_unpack(struct gemm *g, const char *words, const char *from, const char *k,
                const char *const factors[2]);

#endif
