/*
 * Trials of convolutions, from their definition. Images, groups and output channels repeat, and
 * nothing within an image does. The trial's items are groups, its rows images and its columns the
 * output channels of a group.
 */
#include "reference.h"

#include "base/number.h"

#include <stdlib.h>

#define USUAL_PRODUCTS 0x1p24
#define MOST_CORNER 0x1p25

static void choose_corner(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    bool is_small = gp_problem_flops(problem) / 2 <= USUAL_PRODUCTS;
    bool is_first = trial->kind == TRIAL_INTEGERS;
    trial->items = is_small ? problem->batch : gp_min(problem->batch, is_first ? 7 : 5);
    trial->rows = is_small ? problem->conv.mb : gp_min(problem->conv.mb, is_first ? 2 : 3);
    trial->columns =
        is_small || problem->batch > 1 ? problem->n : gp_min(problem->n, is_first ? 13 : 11);
}

enum gp_status conv_trial_fit(const struct gp_problem *problem, struct gp_error *err)
{
    int64_t channels =
        problem->batch > 1 ? gp_min(problem->batch, 7) * problem->n : gp_min(problem->n, 13);
    if ((double)(gp_min(problem->conv.mb, 3) * gp_conv_volumes(&problem->conv).out * channels) <=
        MOST_CORNER)
        return GP_OK;
    return gp_fail_as(err, GP_UNFIT,
                      "a few channels of a few images are more than the 2^25 "
                      "results that a reference may have");
}

static struct lattice image_lattice(const struct trial *trial, enum gp_operand operand,
                                    int64_t channels, int64_t period)
{
    const struct gp_problem *problem = &trial->problem;
    int64_t size = gp_problem_extent(problem, operand).length, positions = size / channels;
    bool is_last = problem->conv_layout == GP_NHWC;
    return (struct lattice){
        .offset = problem->layout[operand].offset,
        .ld = is_last ? channels : positions,
        .stride = size,
        .items = problem->conv.mb,
        .lines = is_last ? positions : channels,
        .length = is_last ? channels : positions,
        .item_period = trial->rows,
        .line_period = is_last ? positions : period,
        .word_period = is_last ? period : positions,
    };
}

void conv_shape_lattices(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    const struct gp_conv_shape *shape = &problem->conv;
    choose_corner(trial);
    int64_t period = trial->items * trial->columns;
    trial->lattice[GP_A] =
        image_lattice(trial, GP_A, shape->ic, trial->items * (shape->ic / shape->groups));
    trial->lattice[GP_C] = image_lattice(trial, GP_C, shape->oc, period);
    trial->lattice[GP_B] = (struct lattice){
        .offset = problem->layout[GP_B].offset,
        .ld = problem->k,
        .items = 1,
        .lines = shape->oc,
        .length = problem->k,
        .item_period = 1,
        .line_period = period,
        .word_period = problem->k,
    };
    trial->lattice[BIAS].length = shape->oc;
    trial->lattice[BIAS].word_period = period;
}

/* The index in its buffer of an image's element; and for C, its place in the corner. */
static int64_t index_of(const struct trial *trial, enum gp_operand operand, int64_t image,
                        int64_t channel, int64_t position, int64_t *place)
{
    const struct lattice *at = &trial->lattice[operand];
    bool is_last = trial->problem.conv_layout == GP_NHWC;
    int64_t line = is_last ? position : channel, word = is_last ? channel : position;
    if (place)
        *place = (image * at->line_period + line) * at->word_period + word;
    return at->offset + image * at->stride + line * at->ld + word;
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

/* In the order of the weights. */
static void gather_window(const struct reference *reference, int64_t image, int64_t group,
                          int64_t position)
{
    const struct gp_problem *problem = reference->problem;
    int64_t channels = problem->conv.ic / problem->conv.groups, taps = problem->k / channels;
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t source = source_of(&problem->conv, position, tap);
        for (int64_t i = 0; i < channels; i++) {
            int64_t index =
                index_of(reference->trial, GP_A, image, group * channels + i, source, NULL);
            reference->a[problem->conv_layout == GP_NHWC ? tap * channels + i : i * taps + tap] =
                source < 0 ? 0 : (double)reference_element(reference, GP_A, index);
        }
    }
}

static void expect_group(const struct reference *reference, int64_t group,
                         struct expectation *expected)
{
    const struct trial *trial = reference->trial;
    const struct gp_problem *problem = reference->problem;
    int64_t positions = gp_conv_volumes(&problem->conv).out, first = group * trial->columns;
    size_t size = reference_line_size(reference);
    for (int64_t j = 0; j < trial->columns; j++)
        for (int64_t i = 0; i < problem->k; i++)
            reference->b[j * size + i] = (double)reference_element(
                reference, GP_B, problem->layout[GP_B].offset + (first + j) * problem->k + i);
    for (int64_t row = 0; row < trial->rows * positions; row++) {
        gather_window(reference, row / positions, group, row % positions);
        for (int64_t j = 0; j < trial->columns; j++) {
            int64_t place,
                index = index_of(trial, GP_C, row / positions, first + j, row % positions, &place);
            reference_expect(
                reference,
                (double _Complex)reference_dot(reference, reference->a, reference->b + j * size),
                reference_element(reference, GP_C, index),
                problem->epilogue & GP_BIAS ? reference_element(reference, BIAS, first + j) : 0,
                &expected[place]);
        }
    }
}

enum gp_status conv_compute_reference(struct trial *trial, struct gp_error *err)
{
    struct reference reference = {trial, &trial->problem, .words = 1};
    size_t size = reference_line_size(&reference);
    reference.a = calloc(size, sizeof(double));
    reference.b = calloc(size * trial->columns, sizeof(double));
    trial->expected = calloc(lattice_corner(&trial->lattice[GP_C]), sizeof *trial->expected);
    bool has_memory = reference.a && reference.b && trial->expected;
    reference_decode_palettes(&reference);
    for (int64_t group = 0; has_memory && group < trial->items; group++)
        expect_group(&reference, group, trial->expected);
    free(reference.a);
    free(reference.b);
    return has_memory ? GP_OK : gp_fail_memory(err);
}
