/* The numbers in a buffer. A word is an element, or one of the two parts of a complex element. */
#ifndef KBENCH_WORD_H
#define KBENCH_WORD_H

#include "problem/problem.h"

int word_bytes(enum gp_dtype dtype);
int words_per_element(enum gp_dtype dtype);
bool word_is_integer(enum gp_dtype dtype);

/* Rounds toward zero. `value` must lie within the type's range. */
uint64_t word_encode(enum gp_dtype dtype, double value);
double word_decode(enum gp_dtype dtype, uint64_t bits);

/* The bits of word `index` of `data`. */
uint64_t word_load(const void *data, int bytes, int64_t index);
void word_store(void *data, int bytes, int64_t index, uint64_t bits);

/* How far `got` is from `expected`, beyond what rounding to the type explains. NaN is infinite. */
double word_distance(enum gp_dtype dtype, double got, double expected);

/* Words that any arithmetic changes, four bytes of them: signalling NaNs, if the type has any. */
uint32_t word_fragile_pattern(enum gp_dtype dtype);

#endif
