/* Which problems can share a build. */
#include "gen/plan.h"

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

bool gp_kernel_is_wide(const struct gp_problem *problem)
{
    /* Half of what an int holds, and padded, since tiles and packed copies reach past the edge. */
    const double limit = 0x1p30, pad = 128;
    double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k;
    bool wide =
        m * n * (double)problem->batch >= limit || ((m > n ? m : n) + pad) * (k + pad) >= limit;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        wide |= ((double)gp_problem_extent(problem, operand).lines + pad) *
                    (double)problem->layout[operand].ld >=
                limit;
    return wide;
}

struct variant gen_variant(const struct gp_problem *problem, enum gp_family family)
{
    struct variant variant = {
        .dtype = problem->dtype,
        .out_dtype = problem->out_dtype,
        .epilogue = (int)problem->epilogue,
        .order = problem->order,
        .trans_a = problem->trans_a,
        .trans_b = problem->trans_b,
        .reads_c = problem->beta[0] != 0 || problem->beta[1] != 0,
        .is_wide = gp_kernel_is_wide(problem),
    };
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        int bytes = gp_dtype_bytes(operand == GP_C ? problem->out_dtype : problem->dtype);
        /* A CPU loads a vector from any address, so one build serves them all. */
        describe_operand(problem, operand, family == GP_PANELS ? 1 : VECTOR_BYTES / bytes,
                         &variant);
    }
    return variant;
}

uint64_t gp_kernel_key(const struct gp_problem *problem, const struct gp_config *config)
{
    struct {
        struct variant variant;
        struct gp_config config;
    } key = {gen_variant(problem, config->family), *config};
    key.config.split = config->split > 1;
    key.config.fuse &= key.config.split;
    key.config.wave = key.config.band = key.config.v0 = key.config.h0 = 0;
    if (config->family == GP_NATIVE || config->family == GP_RESHAPED_ONLY_RHS)
        key.config.m0 =
            (int)gp_min(config->m0, problem->order == GP_ROW_MAJOR ? problem->m : problem->n);
    return XXH3_64bits(&key, sizeof key);
}
