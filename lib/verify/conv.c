/*
 * Trials of convolutions, from their definition. A line of the input is one group of one image, a
 * line of the weights is a filter, and a segment is some of the group's input channels.
 */
#include "verify/parts.h"

#include <string.h>

/* `channels` is the number in one group. */
static void shape_images(struct trial *trial, enum gp_operand operand, int64_t channels,
                         int64_t positions)
{
    const struct gp_problem *problem = &trial->problem;
    int64_t groups = problem->conv.groups;
    bool is_last = problem->conv_layout == GP_NHWC;
    int64_t per_channel = is_last ? 1 : positions;
    trial->tensor[operand] = (struct tensor){
        .size = {groups, problem->conv.mb, channels, positions},
        .index = {problem->layout[operand].offset,
                  {channels * per_channel, groups * channels * positions, per_channel,
                   is_last ? groups * channels : 1}},
    };
}

static void shape(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    struct gp_conv_volumes volumes = gp_conv_volumes(&problem->conv);
    int64_t groups = problem->conv.groups, filters = problem->n;
    bool is_last = problem->conv_layout == GP_NHWC;
    trial->depth = problem->conv.ic / groups;
    trial->taps = volumes.taps;
    shape_images(trial, GP_A, trial->depth, volumes.in);
    shape_images(trial, GP_C, filters, volumes.out);
    trial->tensor[GP_B] = (struct tensor){
        .size = {groups, trial->depth, filters, volumes.taps},
        .index = {problem->layout[GP_B].offset,
                  {filters * problem->k, is_last ? 1 : volumes.taps, problem->k,
                   is_last ? trial->depth : 1}},
    };
    trial->tensor[BIAS].size[ITEM] *= groups;
    trial->tensor[BIAS].index.weight[ITEM] = filters;
}

/* The position in the input that a tap of an output position reads; -1 in the padding. */
static int64_t source_of(const struct gp_conv_shape *shape, int64_t position, int64_t tap)
{
    int64_t source = 0, scale = 1;
    for (const struct gp_conv_axis *axis = shape->axes + 3; axis-- > shape->axes;) {
        int64_t at =
            position % axis->out * axis->stride - axis->pad + tap % axis->taps * (axis->gap + 1);
        if (at < 0 || at >= axis->in)
            return -1;
        source += at * scale;
        scale *= axis->in;
        position /= axis->out;
        tap /= axis->taps;
    }
    return source;
}

static void gather(const struct reference *reference, const struct line *line,
                   const struct steps *steps, double *const parts[2])
{
    if (line->side == RIGHT_FACTOR) {
        const int64_t at[AXES] = {line->item, 0, line->index, steps->tap};
        reference_gather(reference, GP_B, at, ROW, steps, parts);
        return;
    }
    const int64_t at[AXES] = {line->item, line->index, 0,
                              source_of(&reference->problem->conv, line->inner, steps->tap)};
    if (at[INNER] < 0)
        memset(parts[0], 0, steps->count * sizeof(double));
    else
        reference_gather(reference, GP_A, at, COLUMN, steps, parts);
}

static bool compute(const struct reference *reference)
{
    return reference_multiply(reference, gather);
}

const struct family family_conv = {shape, compute};
