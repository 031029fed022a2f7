/* Schedules: who loads what, and when. */
#ifndef GP_GEN_SCHEDULE_H
#define GP_GEN_SCHEDULE_H

#include "gen/product/product.h"
#include "gen/update/update.h"
#include "gen/view/view.h"

extern const struct schedule gen_tiles, gen_panels, gen_vector, gen_depthwise, gen_arm, gen_weights,
    gen_skinny;

/* A copy to local memory by cp.async, in which what `mask` leaves out becomes zero. */
void gen_copy_or_zero(struct gemm *g, int bytes, const char *to, const char *from,
                      const char *mask);

/* The elements in a native vector of a CPU, of the accumulators' type. */
int gen_cpu_lanes(enum gp_dtype dtype, const struct gp_device *device);

/* The axis that a work-item of family depthwise moves along: h, or w if there is no other. */
static inline int gen_sliding_axis(const struct geometry *geometry)
{
    return geometry->axes[1].out > 1 ? 1 : 2;
}

/* ---- pipeline.c: the tiles schedule with producer warps */

struct producer {
    void (*declare)(struct gemm *); /* its formulas and scratch */
    void (*prepare)(struct gemm *); /* by the first two warps, before the start */
    void (*emit)(struct gemm *);    /* all that its warps do */
    int local_bytes;                /* of its own, at gen_producer_local_at */
    bool is_one_warp;      /* and one of its lanes arrives at a "full" barrier; else all do */
    bool needs_publishing; /* see product.publish */
};
extern const struct producer gen_tma, gen_async_producer;

void gen_plan_pipeline(struct plan *plan);
void gen_pipeline(struct gemm *g);
int gen_producer_local_at(const struct plan *plan);
/* Opens the loop over the group's pieces of work, with gen_grid_work's variables and step_end. */
void gen_for_works(struct gemm *g);
/* Waits for the barriers to be set up, and for `prepare`. */
void gen_await_start(struct gemm *g);
/* Waits until `stage` is empty, or full; and goes on to the next. */
void gen_await(struct gemm *g, bool for_empty);
void gen_advance(struct gemm *g);
const char *gen_full_flag(struct gemm *g, const char *stage);

/* The loop over k, for a product that has `order`. */
void gen_refill_loop(struct gemm *g);

/* ---- blocks.c: the tiles schedule with `copy=blocks` */

bool gen_takes_blocks(const struct gp_problem *problem, enum gp_operand operand);
/* Packs what block loads cannot read, or else changes the copy. It comes before the product's plan.
 */
enum gp_status gen_plan_blocks(struct plan *plan, struct gp_error *err);
void gen_blocks(struct gemm *g);

/* ---- copy.c: a tile's way from global to local memory. Only `is_ragged` tiles may pass k_end */

/* Keeps NVIDIA's compiler from working a variable out again at each use. */
void gen_pin(struct gemm *g, const char *variable, bool is_long);
/* Waits until at most this many groups of cp.async are on their way. */
void gen_copy_await(struct gemm *g, int pending);
int gen_copy_loads(const struct plan *plan); /* of a work-item, in a step */
void gen_copy_declare(struct gemm *g);
/* Each later fetch that is not ragged is of the step after the last, from `step` on. */
void gen_copy_aim(struct gemm *g, const char *step);
/* With the key `whole`, a fetch also puts. */
void gen_copy_fetch(struct gemm *g, const char *step, const char *stage, bool is_ragged);
void gen_copy_put(struct gemm *g, const char *stage);

#endif
