/* The contents of a T1 kernel's arguments, and comparing them with their references. */
#ifndef KBENCH_T1_ARGUMENTS_H
#define KBENCH_T1_ARGUMENTS_H

#include "../message.h"
#include "t1.h"

/* After each vector, and filled with T1_GUARD. */
enum { T1_GUARD_BYTES = 4096, T1_GUARD = 0xc5 };

struct t1_content {
    unsigned char *data; /* followed by a guard zone */
    int64_t elements;
};

int64_t t1_data_bytes(const struct t1_data *data, int64_t elements);

/* Gives `content` the data at the selected point. What it holds is kept, if that is the same. */
enum gp_status t1_data_fill(struct t1 *t1, const struct t1_data *data, int64_t elements,
                            struct t1_content *content, struct gp_error *err);

/* The reference that an argument's `output` under the default config makes. */
struct t1_data t1_data_as_reference(const struct t1_data *argument, int target,
                                    const struct t1_content *output);

/* Raises the result's error and, if `got` is too far from `expected`, makes it wrong. */
void t1_data_compare(const struct t1_data *reference, const char *target,
                     const struct t1_content *expected, const void *got, struct result *result);

#endif
