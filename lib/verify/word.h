/* The numbers in a buffer. A word is an element, or one of the two parts of a complex element. */
#ifndef VERIFY_WORD_H
#define VERIFY_WORD_H

#include "problem/problem.h"

struct word_format {
    int fraction_bits, exponent_bits; /* 0 for an integer */
    /* Four bytes of words that any arithmetic changes: signalling NaNs, if the type has any. */
    uint32_t fragile;
};

struct word_format word_format(enum gp_dtype dtype);
int word_bytes(enum gp_dtype dtype);
int words_per_element(enum gp_dtype dtype);
bool word_is_integer(enum gp_dtype dtype);

/* Rounds toward zero. `value` must lie within the type's range. */
uint64_t word_encode(enum gp_dtype dtype, double value);
double word_decode(enum gp_dtype dtype, uint64_t bits);

/* The bits of word `index` of `data`. */
uint64_t word_load(const void *data, int bytes, int64_t index);
void word_store(void *data, int bytes, int64_t index, uint64_t bits);

#endif
