/*
 * Trials of gemms with a format or scales. To the pooling, the values of k that share a scale or a
 * block are the taps of one depth, so a base line brings its scales with it. ggml's scales are a
 * tensor of their own, which is filled in over B's random bytes.
 */
#include "verify/parts.h"

#include "base/number.h"

#include <complex.h>
#include <math.h>

enum { A_SCALES = EXTRA + GP_A_SCALES, B_SCALES = EXTRA + GP_B_SCALES, ZEROS = EXTRA + GP_B_ZEROS };

static const struct gp_format_traits *traits_of(const struct gp_problem *problem)
{
    return &gp_formats[problem->coding[GP_B].format];
}

int operand_buffer(const struct gp_problem *problem, int operand)
{
    return operand == B_SCALES && traits_of(problem)->own_group ? GP_B : operand;
}

static void shape_blocks(struct trial *trial, int64_t span)
{
    const struct gp_problem *problem = &trial->problem;
    struct tensor *a = &trial->tensor[GP_A], *b = &trial->tensor[GP_B];
    int64_t bytes = gp_problem_stored(problem, GP_B, span);
    trial->taps = a->size[INNER] = span;
    trial->depth = a->size[COLUMN] = b->size[ROW] = problem->k / span;
    a->index.weight[INNER] = a->index.weight[COLUMN];
    a->index.weight[COLUMN] *= span;
    b->size[INNER] = b->index.weight[ROW] = bytes;
    b->index.weight[INNER] = 1;
}

static void shape_extra(struct trial *trial, enum gp_extra extra)
{
    const struct gp_problem *problem = &trial->problem;
    enum gp_operand owner = extra == GP_A_SCALES ? GP_A : GP_B;
    int64_t scaling = problem->coding[owner].scaling, stride = gp_extra_stride(problem, extra);
    int64_t groups = scaling > 0 ? trial->depth : 1;
    enum axis across = owner == GP_A ? ROW : COLUMN;
    struct tensor *tensor = &trial->tensor[EXTRA + extra];
    *tensor =
        (struct tensor){.size = {stride ? problem->batch : gp_min(problem->batch, 1), 1, 1, 1},
                        .index = {problem->extra_offset[extra], {stride}}};
    if (scaling != GP_PER_TENSOR) {
        tensor->size[across] = trial->tensor[GP_C].size[across];
        tensor->index.weight[across] = groups;
    }
    if (scaling > 0) {
        tensor->size[ROW] = groups;
        tensor->index.weight[ROW] = 1;
        trial->factor[RIGHT_FACTOR].operands |= 1u << (EXTRA + extra);
    }
}

static void shape(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    int64_t span = gp_max(problem->coding[GP_B].scaling, traits_of(problem)->block);
    if (span > 1)
        shape_blocks(trial, span);
    for (enum gp_extra extra = 0; extra < GP_EXTRAS; extra++)
        if (gp_problem_has_extra(problem, extra))
            shape_extra(trial, extra);
    if (!traits_of(problem)->own_group)
        return;
    struct tensor *halves = &trial->tensor[B_SCALES];
    *halves = trial->tensor[GP_B];
    halves->size[INNER] = problem->coding[GP_B].format == GP_FORMAT_Q4_K ? 2 : 1;
    halves->index.base /= 2;
    for (enum axis axis = ITEM; axis < INNER; axis++)
        halves->index.weight[axis] /= 2;
    trial->factor[RIGHT_FACTOR].operands |= 1u << B_SCALES;
}

/* One depth of one of B's lines. */
struct block {
    const struct reference *reference;
    int64_t item, depth, line;
};

static double part(const struct block *block, int operand, int64_t index)
{
    const int64_t at[AXES] = {block->item, block->depth, block->line, index};
    return creal(reference_element(block->reference, operand, at));
}

static int byte(const struct block *block, int64_t index)
{
    return (int)part(block, GP_B, index);
}

static int nibble(const struct block *block, int64_t index, bool is_high)
{
    return is_high ? byte(block, index) / 16 : byte(block, index) % 16;
}

static int signed_byte(const struct block *block, int64_t index)
{
    return (byte(block, index) + 128) % 256 - 128;
}

/* Six bits: a group's scale, or its minimum. */
static int six_bits(const struct block *block, int group, bool is_minimum)
{
    int own = byte(block, 4 + 4 * is_minimum + group % 4);
    return group < 4 ? own % 64 : own / 64 * 16 + nibble(block, 8 + group, is_minimum);
}

static double weight(const struct block *block, int64_t i)
{
    const struct gp_coding *coding = &block->reference->problem->coding[GP_B];
    double scale = gp_coding_group(coding) ? part(block, B_SCALES, 0) : 1;
    int zero = coding->has_zeros ? (int)part(block, ZEROS, 0) : -1, group = (int)(i / 32);
    switch (coding->format) {
    case GP_FORMAT_I8:
        return scale * signed_byte(block, i);
    case GP_FORMAT_U8:
        return scale * (byte(block, i) - (zero < 0 ? 128 : zero));
    case GP_FORMAT_U4:
        return scale * (nibble(block, i / 2, i % 2) - (zero < 0 ? 8 : zero % 16));
    case GP_FORMAT_Q4_0:
        return scale * (nibble(block, 2 + i % 16, i >= 16) - 8);
    case GP_FORMAT_Q8_0:
        return scale * signed_byte(block, 2 + i);
    case GP_FORMAT_Q4_K:
        return scale * six_bits(block, group, false) *
                   nibble(block, 16 + group / 2 * 32 + i % 32, group % 2) -
               part(block, B_SCALES, 1) * six_bits(block, group, true);
    default:
        return scale * part(block, GP_B, i);
    }
}

static void gather(const struct reference *reference, const struct line *line,
                   const struct steps *steps, double *const parts[2])
{
    if (line->side == LEFT_FACTOR) {
        const int64_t at[AXES] = {line->item, line->index, 0, steps->tap};
        reference_gather(reference, GP_A, at, COLUMN, steps, parts);
        return;
    }
    for (int64_t i = 0; i < steps->count; i++)
        parts[0][i] = weight(
            &(struct block){reference, line->item, steps->first + i * steps->stride, line->index},
            steps->tap);
}

static bool compute(const struct reference *reference)
{
    return reference_multiply(reference, gather);
}

const struct family family_quantised = {shape, compute};

/* The greatest weight that a scale of 1 gives. */
static double reach_of(const struct gp_problem *problem)
{
    const struct gp_coding *coding = &problem->coding[GP_B];
    int bits = traits_of(problem)->bits;
    return coding->format == GP_FORMAT_Q4_K ? 15 * 63 : bits ? 1 << (bits - !coding->has_zeros) : 1;
}

/* Random weights lie within (-1, 1), and whole ones are exact in the activations' type. */
void trial_choose_codes(struct trial *trial, uint64_t *random)
{
    const struct gp_problem *problem = &trial->problem;
    bool is_random = trial->kind == TRIAL_RANDOM;
    bool is_narrow =
        !is_random && problem->coding[GP_B].format == GP_FORMAT_Q4_K && problem->dtype == GP_BF16;
    for (int i = 0; i < INPUT_VALUES; i++) {
        if (traits_of(problem)->bits)
            trial->values[GP_B][i] = i & (is_narrow ? 0x33 : 0xff);
        trial->values[ZEROS][i] = i & 0xff;
        for (int operand = A_SCALES; operand <= B_SCALES; operand++) {
            double size = is_random ? 0.5 + gp_random_real(random) / 2 : 1 + i / 2 % 2;
            size /= is_random && operand == B_SCALES ? reach_of(problem) : 1;
            /* Q4_K's two scales have one sign, or a weight would need one bit more. */
            bool is_negative = i % 2 && problem->coding[GP_B].format != GP_FORMAT_Q4_K;
            trial->values[operand][i] =
                word_encode(operand_dtype(problem, operand), is_narrow     ? 1
                                                             : is_negative ? -size
                                                                           : size);
        }
    }
}

double trial_format_error(const struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    double k = (double)problem->k;
    /* Hopper's tensor cores add fp8 products with 13 bits of fraction, and truncate. */
    if (gp_dtype_is_fp8(problem->dtype))
        return 0x1p-13 * (k / 32 + 4 * sqrt(k));
    /* Weights and scales may be rounded to the activations' type, or codes summed with a bias. */
    return gp_coding_group(&problem->coding[GP_B]) || traits_of(problem)->bits
               ? 6 * ldexp(0.5, -word_format(problem->dtype).fraction_bits)
               : 0;
}

double trial_code_size(const struct trial *trial)
{
    return gp_coding_group(&trial->problem.coding[GP_B]) ? 1 : reach_of(&trial->problem);
}
