/* Choosing among plans: the models of their time, the built-in rules and the search space. */
#ifndef GP_GEN_SEARCH_H
#define GP_GEN_SEARCH_H

#include "gen/routine/routine.h"

static inline double gen_hertz(const struct gp_device *device)
{
    return (device->clock_mhz ? (double)device->clock_mhz : 1500) * 1e6;
}

/* The model's seconds; and those with the best `split` and `wave`, which it sets in the plan. */
double gen_cost(const struct plan *plan);
double gen_choose_split(struct plan *plan);
double gen_gpu_seconds(const struct plan *plan);
double gen_pipeline_seconds(const struct plan *plan); /* in its place, for a persistent group */
/* Nearly the greater of two times, of which a pipeline hides one behind the other. */
double gen_slower(double a, double b);
double gen_tiles_along(const struct plan *plan, const struct side *side);
/* Whether the update stores less than 8 bytes at a time. */
bool gen_is_scattered(const struct plan *plan);
/* What it takes to add the parts of split-K up, by their last warps or by a second kernel. */
double gen_reduce_cycles(const struct plan *plan, const struct work *work);
double gen_side_bytes(const struct plan *plan, const struct side *side);
/* How often a side comes from memory: once for each wave that needs it, unless it stays cached. */
double gen_passes_over(const struct plan *plan, int axis);
/* The share of these bytes that stays in the cache, and the registers that a work-item can have. */
double gen_cached_share(const struct plan *plan, double bytes);
double gen_register_cap(const struct plan *plan);
/* The bytes that the lines of a matrix are aligned to, up to those of a cache line. */
int gen_line_alignment(const struct plan *plan, enum gp_operand operand);
double gen_depthwise_seconds(const struct plan *plan);

/* The device's instruction for the product and the type, if it is faster than fma. */
const struct instruction *gen_fast_instruction(enum gp_product product, enum gp_dtype dtype,
                                               const struct gp_device *device);

/* Family weights: the configs that the rules consider, those of the search space, and the model. */
typedef void gen_offer(void *context, struct gp_config config);
void gen_weights_rules(const struct gp_problem *problem, const struct gp_device *device,
                       gen_offer *offer, void *context);
void gen_weights_space(const struct gp_problem *problem, const struct gp_device *device,
                       gen_offer *offer, void *context);
double gen_weights_seconds(const struct plan *plan);
/* The same for family skinny, whose space is what its rules consider. */
void gen_skinny_rules(const struct gp_problem *problem, const struct gp_device *device,
                      gen_offer *offer, void *context);
double gen_skinny_seconds(const struct plan *plan);
/* What another family spends on unpacking B as it reads it. */
double gen_decode_seconds(const struct plan *plan);

/* Winograd, where the problem allows it. These replace `best` if it is slower, and list configs. */
double gen_winograd_seconds(const struct plan *plan); /* of the transforms */
void gen_winograd_default(const struct gp_problem *problem, const struct gp_device *device,
                          struct gp_config *best);
enum gp_status gen_winograd_list(const struct gp_problem *problem, const struct gp_device *device,
                                 unsigned families,
                                 void (*add)(void *, const struct gp_config *, double cost),
                                 void *context, struct gp_error *err);

/* The configs of family depthwise that fit, the cheapest first. */
enum { MOST_DEPTHWISE = 3 * 5 * 4 };
size_t gen_depthwise_configs(const struct gp_problem *problem, const struct gp_device *device,
                             struct gp_config configs[MOST_DEPTHWISE]);

#endif
