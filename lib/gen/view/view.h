/* Views: where element (x, k) of a side lies, and whether it is there. */
#ifndef GP_GEN_VIEW_H
#define GP_GEN_VIEW_H

#include "gen/core/emit.h"

/* The caller's matrix; its copy with aligned lines; its copy in Arm's layout. */
extern const struct view_kind gen_strided, gen_padded, gen_blocked;
/* A matrix of any form; a symmetric one, of which a triangle is stored; a convolution's windows. */
extern const struct view_kind gen_described, gen_mirrored, gen_windows;

static inline bool gen_is_packed(const struct side *side)
{
    return side->view.kind->extent;
}

/* Makes the product read a side from an aligned copy. */
void gen_plan_pack(struct side *side, bool along_k);
/* The bytes of a side's copy in scratch. */
double gen_packed_bytes(const struct plan *plan, const struct side *side);
/* Whether the side is A, and reads B's copy if the argument a_is_b says so. */
bool gen_borrows_copy(const struct plan *plan, const struct side *side);
/* Where in scratch the product finds a side's copy. */
const char *gen_packed_at(struct gemm *g, const struct side *side);
extern const struct stage gen_pack_stage;

/* Declares the pointer of a view to the batch item `item`. */
void gen_view_open(struct gemm *g, const struct side *side, const struct view *view, bool writes);
struct memory gen_view_memory(struct gemm *g, const struct side *side, const struct view *view);
const char *gen_view_index(struct gemm *g, const struct side *side, const struct view *view,
                           const char *x, const char *k);
/* Whether the element is in memory: "1" if all are. Where it is not, it counts as zero. */
const char *gen_view_mask(struct gemm *g, const struct view *view, const char *x, const char *k);
/* x, or another place if a vector there would lie past the edge: such results are not stored. */
const char *gen_view_clamp(struct gemm *g, const struct side *side, const char *x, int width);
/* The decoded vector at (x, k), as the product reads it. */
const char *gen_view_value(struct gemm *g, const struct side *side, const char *x, const char *k,
                           int width);
const char *gen_view_ld(struct gemm *g, const struct side *side, const struct view *view);
/* Has `read` print a step's loads, once for each way that the side can lie there. */
void gen_read_step(struct gemm *g, int axis, const struct step *step, step_reader *read);

/* Four floats of a blocked copy, through its image. */
const char *gen_image_value(struct gemm *g, const struct side *side, const char *x, const char *k);

/* A convolution's input by its coordinates d, h and w. */
const char *gen_window_index_of(struct gemm *g, const char *image, const char *channel,
                                const char *const at[3]);
const char *gen_window_mask_of(struct gemm *g, const char *const at[3]);
/* Where a reordered copy of the weights has their element k. */
const char *gen_window_reorder(struct gemm *g, const char *k);
/* The index of a result in images of nchw. */
const char *gen_planar_index(struct gemm *g, const char *const position[2]);

/* These print nothing, unless the options ask. */
void gen_debug_load(struct gemm *g, const struct side *side, const char *x, const char *k,
                    int width);
void gen_debug_print(struct gemm *g, char matrix, const char *row, const char *column,
                     const struct memory *memory, const char *index);

#endif
