/* Routines: they put the parts together, into a plan and then into a kernel file. */
#ifndef GP_GEN_ROUTINE_H
#define GP_GEN_ROUTINE_H

#include "gen/core/generator.h"
#include "gen/schedule/schedule.h"

/* The general kernel; a solve on it; a convolution as a product for each group, or implicit GEMM.
 */
extern const struct routine gen_general, gen_solve, gen_groups, gen_implicit;
extern const struct routine gen_scaled_gemm;         /* with a format or scales */
extern const struct routine *const gen_routines[];   /* by variant.routine */
extern const struct schedule *const gen_schedules[]; /* by enum gp_family */

struct variant gen_variant(const struct gp_problem *problem, enum gp_family family);
struct variant gen_job_variant(const struct gp_problem *problem, const struct gp_config *config);

/* GP_UNFIT, with the reason, if the device cannot run the config on this problem. */
enum gp_status gen_plan(const struct gp_config *config, const struct gp_problem *problem,
                        const struct gp_device *device, struct plan *plan, struct gp_error *err);

/* What a solve shares with the general kernel. */
void gen_describe_factors(struct variant *variant);
void gen_plan_factors(struct plan *plan);
void gen_declare_factors(struct gemm *g);
/* The rows that one round of a solve finds by substitution. */
int gen_solve_rows(const struct plan *plan);

/* The key `merge`: how many groups it can join, and its share of a plan's views and of the header.
 */
int gen_merged_groups(const struct gp_problem *problem, const struct gp_config *config);
void gen_plan_merge(struct plan *plan);
void gen_merge_declare(struct gemm *g);
struct geometry gen_geometry(const struct gp_problem *problem);

/* Winograd's convolution: the batched product that it becomes, and the tiles of one image. */
extern const struct routine gen_winograd;
extern const struct stage gen_winograd_before, gen_winograd_after;
struct gp_problem gen_winograd_product(const struct gp_problem *call, int tile);
int64_t gen_winograd_tiles(const struct gp_conv_shape *shape, int tile);
/* Into a transformed operand. `offset` is C, not an index expression. */
const char *gen_winograd_pointer(struct gemm *g, enum gp_operand operand, const char *offset);

/* The bytes of scratch that copies of the operands may take. */
int64_t gen_most_scratch(const struct plan *plan);

/* Whether `whole` is worth a try: the windows are small, and can be read only by elements. */
bool gen_has_small_windows(const struct gp_problem *problem);

/* Whether a step of k can keep to the channels of one tap. */
static inline bool gen_channels_fill_steps(const struct gp_conv_shape *shape)
{
    return shape->ic / shape->groups % 8 == 0;
}

#endif
