/* Fresh shapes: drawn from a seed, so that no tree or cost model can have been fitted to them. */
#ifndef BENCH_FRESH_H
#define BENCH_FRESH_H

#include "base/row.h"

struct fresh {
    uint64_t seed;
    unsigned dtypes;    /* bit 1 << dtype for each; 0 for the usual sets */
    int count;          /* of shapes in a set; 0 for the usual numbers */
    const char *format; /* if not null, only layers with such weights are drawn */
    double most_gflop;  /* of a random shape; the least is a hundredth of it */
};

/* Calls `take` with each shape's row. A set's shapes do not depend on which others are drawn. */
void fresh_draw(const struct fresh *fresh, void (*take)(struct gp_row *row));

#endif
