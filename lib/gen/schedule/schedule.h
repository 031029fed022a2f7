/* Schedules: who loads what, and when. */
#ifndef GP_GEN_SCHEDULE_H
#define GP_GEN_SCHEDULE_H

#include "gen/product/product.h"
#include "gen/update/update.h"
#include "gen/view/view.h"

extern const struct schedule gen_tiles, gen_panels, gen_vector, gen_depthwise, gen_arm;

/* The elements in a native vector of a CPU, of the accumulators' type. */
int gen_cpu_lanes(enum gp_dtype dtype, const struct gp_device *device);

/* The axis that a work-item of family depthwise moves along: h, or w if there is no other. */
static inline int gen_sliding_axis(const struct geometry *geometry)
{
    return geometry->axes[1].out > 1 ? 1 : 2;
}

/* The tiles schedule with `copy=tma`. */
void gen_plan_tma(struct plan *plan);
void gen_tma(struct gemm *g);

/* ---- copy.c: a tile's way from global to local memory. Only `is_ragged` tiles may pass k_end */

void gen_copy_declare(struct gemm *g);
/* Each later fetch that is not ragged is of the step after the last, from `step` on. */
void gen_copy_aim(struct gemm *g, const char *step);
/* With the key `whole`, a fetch also puts. */
void gen_copy_fetch(struct gemm *g, const char *step, const char *stage, bool is_ragged);
void gen_copy_put(struct gemm *g, const char *stage);

#endif
