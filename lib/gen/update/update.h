/* The update: from the accumulators to C. */
#ifndef GP_GEN_UPDATE_H
#define GP_GEN_UPDATE_H

#include "gen/core/emit.h"

extern const struct result gen_plain_result;

/* Their shares of a plan: local memory for the slices, and for a staged update. */
void gen_plan_slices(struct plan *plan);
void gen_plan_block(struct plan *plan);

/* Adds up slices and the parts of split-K, and updates C. Every schedule with a grid ends so. */
void gen_finish(struct gemm *g);
/* Its two halves. The whole group takes part in the first. */
void gen_add_slices(struct gemm *g);
void gen_finish_tile(struct gemm *g);
extern const struct stage gen_reduce_stage; /* adds the parts, unless gen_finish does */

/* Declares the pointer `c` to the batch item `item`. */
void gen_result_open(struct gemm *g);
struct memory gen_result_memory(struct gemm *g, bool is_local);
const char *gen_result_index(struct gemm *g, const char *const position[2]);
const char *gen_block_index(struct gemm *g, const char *const position[2]);
/* alpha * acc + beta * old. */
const char *gen_combine(struct gemm *g, const struct spot *spot, const char *acc, const char *old);
/* Applies the epilogue's ReLU and GELU to the variable `result`. */
void gen_activate(struct gemm *g, int epilogue, int width);

/* `holds` says if this work-item has results, and `is_done` if its team's are complete. */
void gen_update(struct gemm *g, const char *holds, const char *is_done);
void gen_update_staged(struct gemm *g, const char *holds, const char *is_done);
/* The accumulators at `row` and `column` go to C, or to the local `block`. */
void gen_update_acc(struct gemm *g, const struct axis axes[2], bool is_local);
void gen_debug_store(struct gemm *g, const struct spot *spot);

/* A visit to each of a work-item's results that lies within C. */
struct walk {
    struct axis axes[2];
    const char *origin[2];         /* the position of the first result */
    const char *first[2], *end[2]; /* the positions that count; null for no bound */
    int width;
    int align; /* the bounds, like the origin, are multiples of this */
    enum gp_edge edge;
    void (*visit)(struct gemm *g, const struct spot *spot, const void *context);
    const void *context;
};
void gen_walk_bounds(struct gemm *g, struct walk *walk); /* sets them to those of C */
void gen_walk(struct gemm *g, const struct walk *walk);

#endif
