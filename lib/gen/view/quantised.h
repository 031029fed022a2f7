/* The view of weights in a format of their own, which are unpacked as they are read. */
#ifndef GP_GEN_QUANTISED_H
#define GP_GEN_QUANTISED_H

#include "gen/view/view.h"
#include "problem/format.h"

extern const struct view_kind gen_quantised;

static inline const struct gp_coding *gen_coding(const struct plan *plan)
{
    return &plan->problem->coding[GP_B];
}

/* A weight is (code - shift) * scale, or in a format with minimums code * scale - shift. */
static inline bool gen_has_minimums(const struct plan *plan)
{
    return gen_coding(plan)->format == GP_FORMAT_Q4_K;
}

/* The shift of all groups; -1 if each has its own. */
int gen_common_shift(const struct plan *plan);

/* Where in its line the byte lies that holds the code of k. */
const char *gen_code_at(struct gemm *g, const char *k);

/* What memory holds of a group's scale and shift. A part that it lacks has a null type. */
struct raw_scale {
    const char *types[2], *values[2];
};
struct raw_scale gen_scale_load(struct gemm *g, const char *x, const char *k);
/* The scale and the shift, as a float2. */
const char *gen_scale_decode(struct gemm *g, const struct raw_scale *raw, const char *k);

#endif
