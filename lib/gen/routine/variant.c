/* Which problems can share a build. */
#include "gen/routine/routine.h"
#include "problem/format.h"

#include <string.h>
#include <xxhash.h>

static void describe_operand(const struct gp_problem *problem, enum gp_operand operand, int most,
                             struct variant *variant)
{
    static const char sizes[3][2] = {{'m', 'k'}, {'k', 'n'}, {'m', 'n'}};
    const enum gp_transpose trans[] = {problem->trans_a, problem->trans_b, GP_NO_TRANS};
    const struct gp_layout *layout = &problem->layout[operand];
    struct gp_extent extent = gp_problem_extent(problem, operand);
    bool along_columns = (problem->order == GP_ROW_MAJOR) == (trans[operand] == GP_NO_TRANS);
    /* Lines of one element that follow one another are one line the other way. */
    if (extent.length == 1 && layout->ld == 1) {
        along_columns = !along_columns;
        extent = (struct gp_extent){1, extent.lines};
    }
    variant->along[operand] = (unsigned char)sizes[operand][along_columns];
    variant->align[operand] =
        gen_width(layout->offset | extent.length | (extent.lines > 1 ? layout->ld : 0) |
                      (problem->batch > 1 ? layout->stride : 0),
                  most);
}

/* Indexes that are masked count too, since they must not overflow. */
static bool has_wide_windows(const struct gp_conv_shape *shape, double limit)
{
    double reach = (double)shape->ic + 128, outputs = (double)shape->oc + 128;
    for (const struct gp_conv_axis *axis = shape->axes; axis < shape->axes + 3; axis++) {
        reach *=
            (double)(gp_max(axis->in, axis->out * axis->stride) + axis->taps * (axis->gap + 1) - 1);
        outputs *= (double)axis->out;
    }
    return (double)(shape->mb + 1) * (reach > outputs ? reach : outputs) >= limit ||
           (double)shape->oc * (double)gp_conv_extent(shape, GP_B).length >= limit;
}

bool gen_tiled_is_wide(const struct gp_problem *problem)
{
    /* Half of what an int holds, and padded, since tiles and packed copies reach past the edge. */
    const double limit = 0x1p30, pad = 128;
    if (problem->op == GP_CONV)
        return has_wide_windows(&problem->conv, limit);
    double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k;
    bool wide =
        m * n * (double)problem->batch >= limit || ((m > n ? m : n) + pad) * (k + pad) >= limit;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        wide |= ((double)gp_problem_extent(problem, operand).lines + pad) *
                    (double)problem->layout[operand].ld >=
                limit;
    return wide;
}

static void describe_vectors(const struct gp_problem *call, const struct gp_problem *gemm,
                             const struct gp_config *config, struct variant *variant)
{
    (void)gemm, (void)config;
    variant->conjugates_a = call->trans_a == GP_CONJ_TRANS;
    variant->triangle = !gp_problem_can_mirror(call) ? 0 : call->uplo == GP_LOWER ? 1 : -1;
    variant->is_hermitian = call->op == GP_HEMV && gp_dtype_is_complex(call->dtype);
}

static void plan_vectors(struct plan *plan)
{
    struct side *a = gen_side_of(plan, GP_A);
    a->is_conjugate = plan->variant.conjugates_a;
    if (!plan->variant.triangle)
        return;
    a->source.kind = &gen_mirrored;
    a->view = (struct view){&gen_mirrored, true, a->source.align};
}

static const struct routine plain = {.state_needs = gen_matrix_needs};
/* A matrix in place times a vector. */
static const struct routine vectors = {describe_vectors, .plan_views = plan_vectors,
                                       .state_needs = gen_matrix_needs, .is_lowered = true,
                                       .has_increments = true};

enum { PLAIN, VECTORS, GENERAL, SOLVE, GROUPS, IMPLICIT, SCALED, WINOGRAD };
const struct routine *const gen_routines[] = {&plain,           &vectors,     &gen_general,
                                              &gen_solve,       &gen_groups,  &gen_implicit,
                                              &gen_scaled_gemm, &gen_winograd};

static int routine_of(const struct gp_problem *problem, const struct gp_config *config)
{
    bool wants_general = config->general || (gp_problem_can_mirror(problem) && !config->mirror);
    if (gp_problem_is_quantised(problem))
        return SCALED;
    if (problem->op == GP_TRSM)
        return SOLVE;
    if (gp_problem_needs_general(problem) || (wants_general && gp_problem_allows_general(problem)))
        return GENERAL;
    if (config->winograd && gp_problem_allows_winograd(problem))
        return WINOGRAD;
    if (problem->op == GP_CONV)
        return gp_problem_has_windows(problem) ? IMPLICIT : GROUPS;
    return gp_op_is(problem->op, GP_OP_VECTOR) ? VECTORS : PLAIN;
}

/* A launch of a few microseconds gains from what a longer one can do without. */
static void describe_brief(const struct gp_problem *problem, const struct gp_config *config,
                           struct variant *variant)
{
    bool is_swapped =
        gp_problem_is_quantised(problem) || (problem->order == GP_COL_MAJOR) != config->swap;
    variant->has_one_strip =
        problem->batch <= 1 && (is_swapped ? problem->m : problem->n) <= config->tile_n;
    variant->has_round_k = problem->k % ROUND_K == 0;
}

struct variant gen_job_variant(const struct gp_problem *call, const struct gp_config *config)
{
    struct gp_lowering lowering;
    const struct gp_problem *problem = call;
    int index = routine_of(call, config);
    const struct routine *routine = gen_routines[index];
    if (routine->is_lowered) {
        gp_problem_lower(call, routine->is_general, 0, &lowering);
        problem = &lowering.gemm;
    }
    struct variant variant = {
        .dtype = problem->dtype,
        .out_dtype = problem->out_dtype,
        .epilogue = (int)problem->epilogue,
        .bias_by = problem->bias_by,
        .order = problem->order,
        .trans_a = problem->trans_a,
        .trans_b = problem->trans_b,
        .reads_c = problem->beta[0] != 0 || problem->beta[1] != 0,
        .is_wide = gen_tiled_is_wide(call),
        .routine = index,
        .allows_half = gp_problem_allows_half(call),
    };
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        int bytes = gp_dtype_bytes(gp_operand_dtype(problem, operand));
        /* A CPU loads a vector from any address, so one build serves them all. */
        describe_operand(problem, operand,
                         gen_schedules[config->family]->has_cpu_vectors ? 1 : VECTOR_BYTES / bytes,
                         &variant);
    }
    for (enum gp_operand operand = GP_A; operand <= GP_B; operand++)
        variant.takes_blocks[operand] = config->copy == GP_COPY_BLOCKS && !routine->describe &&
                                        gen_takes_blocks(problem, operand);
    if (gen_schedules[config->family]->has_lone_warps)
        describe_brief(problem, config, &variant);
    if (routine->describe)
        routine->describe(call, problem, config, &variant);
    return variant;
}

struct variant gen_variant(const struct gp_problem *problem, enum gp_family family)
{
    return gen_job_variant(problem, &(struct gp_config){family, .mirror = true});
}

bool gen_tiled_is_alike(const struct gp_problem *a, const struct gp_problem *b,
                        const struct gp_config *printed)
{
    const struct gp_config config = {GP_TILES, .general = printed->general, .mirror = true};
    struct variant both[] = {gen_job_variant(a, &config), gen_job_variant(b, &config)};
    for (struct variant *variant = both; variant < both + 2; variant++) {
        memset(variant->along, 0, sizeof variant->along);
        memset(variant->align, 0, sizeof variant->align);
        variant->reads_c = variant->is_wide = false;
    }
    return memcmp(&both[0], &both[1], sizeof *both) == 0;
}

uint64_t gen_tiled_key(const struct gp_problem *problem, const struct gp_config *config)
{
    struct {
        struct variant variant;
        struct gp_config config;
    } key = {gen_job_variant(problem, config), *config};
    key.config.winograd = key.variant.winograd.tile;
    key.config.split = config->split > 1;
    key.config.fuse &= key.config.split;
    key.config.wave = key.config.swizzle_group = key.config.v0 = key.config.h0 = 0;
    if (config->family == GP_NATIVE || config->family == GP_RESHAPED_ONLY_RHS) {
        struct gp_lowering lowering;
        const struct gp_problem *gemm = &lowering.gemm;
        gp_problem_lower(problem, gen_routines[key.variant.routine]->is_general, 0, &lowering);
        key.config.m0 = (int)gp_min(config->m0, gemm->order == GP_ROW_MAJOR ? gemm->m : gemm->n);
    }
    return XXH3_64bits(&key, sizeof key);
}

bool gen_tiled_can_idle(const struct gp_config *config, const struct gp_device *device)
{
    return gen_target(device)->is_cpu && gen_schedules[config->family]->can_idle;
}
