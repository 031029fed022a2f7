#include "verify/compare.h"

#include "base/number.h"
#include "verify/parts.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

/* verify.cl has these three structs too. This one says what happens to a sum before it is stored.
 */
struct update {
    struct affine bias;           /* the index of an element's bias */
    struct affine ordinal;        /* numbers the elements by their coordinates */
    struct affine scale[FACTORS]; /* likewise of the scales of whole channels and tensors */
    uint64_t bias_salt, background, scale_salt[FACTORS];
    int64_t has_scale[FACTORS];
    int64_t has_bias, has_relu, has_gelu, zero, fraction_bits, exponent_bits;
};

/* Each is a float on a device that has no doubles. */
struct scalars {
    double alpha, beta_real, beta_imaginary;
    struct tolerance tolerance;
    double least_normal, half_step, overflow; /* of the output's type; half_step is that at 1 */
};

struct finding {
    uint64_t ordinal; /* twice the element's, plus its part; all ones if no word is wrong */
    uint64_t got, expected;
};

static size_t real_bytes(const struct harness *harness)
{
    return harness->device.features & GP_FEATURE_F64 ? sizeof(double) : sizeof(float);
}

static enum gp_status upload_terms(struct harness *harness, const struct trial *trial,
                                   struct gp_error *err)
{
    struct harness_buffer *buffer = &harness->terms[trial->kind];
    const double *entries = trial->terms.entries;
    bool is_integer = word_is_integer(trial->problem.out_dtype);
    size_t count = trial_table_words(trial), each = is_integer ? 4 : real_bytes(harness);
    if (harness->serials[trial->kind] == trial->serial)
        return GP_OK;
    harness->serials[trial->kind] = 0;
    GP_TRY(
        harness_reserve(harness, buffer, gp_round_up((int64_t)(count * each) + 1, 1 << 20), err));
    void *narrow = each == sizeof *entries ? NULL : calloc(count + 1, each);
    if (!narrow && each != sizeof *entries)
        return gp_fail_memory(err);
    for (size_t i = 0; narrow && i < count; i++)
        if (is_integer)
            ((uint32_t *)narrow)[i] = (uint32_t)(int64_t)entries[i];
        else
            ((float *)narrow)[i] = (float)entries[i];
    enum gp_status status =
        count ? harness_store(harness, buffer->memory, count * each, narrow ? narrow : entries, err)
              : GP_OK;
    free(narrow);
    harness->serials[trial->kind] = status == GP_OK ? trial->serial : 0;
    return status;
}

static struct update make_update(const struct trial *trial, const struct traversal *traversal)
{
    const struct gp_problem *problem = &trial->problem;
    struct word_format format = word_format(problem->out_dtype);
    struct update update = {
        .bias = trial->tensor[BIAS].index,
        .bias_salt = trial->tensor[BIAS].salt,
        .background = harness_background(trial) * UINT64_C(0x100000001),
        .has_bias = problem->epilogue & GP_BIAS,
        .has_relu = problem->epilogue & GP_RELU,
        .has_gelu = problem->epilogue & GP_GELU,
        .zero = problem->zero[GP_C],
        .fraction_bits = format.fraction_bits,
        .exponent_bits = format.exponent_bits,
    };
    for (int64_t axis = AXES - 1, weight = 1; axis >= 0; weight *= trial->tensor[GP_C].size[axis--])
        update.ordinal.weight[axis] = weight;
    for (enum side side = 0; side < FACTORS; side++) {
        const struct tensor *scales = &trial->tensor[EXTRA + GP_A_SCALES + side];
        update.has_scale[side] = problem->coding[side].scaling < 0;
        update.scale[side] = scales->index;
        update.scale_salt[side] = scales->salt;
        traversal_reorder(traversal, &update.scale[side]);
    }
    traversal_reorder(traversal, &update.bias);
    traversal_reorder(traversal, &update.ordinal);
    return update;
}

static struct scalars make_scalars(const struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    struct word_format format = word_format(problem->out_dtype);
    double _Complex beta = gp_problem_is_idle(problem) ? 1 : trial_scalar(trial, problem->beta);
    int range = (1 << format.exponent_bits) / 2;
    return (struct scalars){
        .alpha = problem->alpha[0],
        .beta_real = creal(beta),
        .beta_imaginary = cimag(beta),
        .tolerance = trial->tolerance,
        .least_normal = ldexp(1, 2 - range),
        .half_step = ldexp(0.5, -format.fraction_bits),
        .overflow = ldexp(1, range),
    };
}

enum gp_status compare_enqueue(struct harness *harness, const struct trial *trial,
                               struct gp_error *err)
{
    struct traversal traversal = traversal_plan(harness, &trial->tensor[GP_C]);
    if (traversal.work_items == 0)
        return GP_OK;
    struct tensor c = traversal_tensor(&traversal, &trial->tensor[GP_C]);
    struct lookup lookup = trial->lookup;
    struct update update = make_update(trial, &traversal);
    union {
        struct scalars named;
        double wide[sizeof(struct scalars) / sizeof(double)];
    } scalars = {make_scalars(trial)};
    float narrow[GP_COUNT(scalars.wide)];
    for (size_t i = 0; i < GP_COUNT(narrow); i++)
        narrow[i] = (float)scalars.wide[i];
    traversal_reorder(&traversal, &lookup.first);
    traversal_reorder(&traversal, &lookup.line[LEFT_FACTOR]);
    traversal_reorder(&traversal, &lookup.line[RIGHT_FACTOR]);
    GP_TRY(upload_terms(harness, trial, err));
    GP_TRY(harness_reserve(harness, &harness->findings,
                           traversal.work_items * sizeof(struct finding), err));
    cl_ulong front = HARNESS_FRONT;
    const struct argument arguments[] = {
        ARGUMENT(harness->operand[GP_C].memory),
        ARGUMENT(front),
        ARGUMENT(c),
        ARGUMENT(traversal.run),
        ARGUMENT(harness->values.memory),
        ARGUMENT(lookup),
        ARGUMENT(harness->terms[trial->kind].memory),
        ARGUMENT(update),
        real_bytes(harness) == sizeof(double) ? ARGUMENT(scalars) : ARGUMENT(narrow),
        ARGUMENT(harness->flags.memory),
        ARGUMENT(harness->findings.memory),
    };
    bool is_integer = word_is_integer(trial->problem.out_dtype);
    return harness_launch(harness, is_integer ? KERNEL_COMPARE_QUANTISED : KERNEL_COMPARE,
                          arguments, GP_COUNT(arguments), traversal.work_items, NULL, err);
}

enum gp_status compare_first_wrong(struct harness *harness, const struct trial *trial,
                                   struct wrong_word *wrong, struct gp_error *err)
{
    const struct tensor *c = &trial->tensor[GP_C];
    enum gp_dtype dtype = trial->problem.out_dtype;
    size_t count = traversal_plan(harness, c).work_items;
    struct finding *findings = calloc(count, sizeof *findings), first = {.ordinal = UINT64_MAX};
    if (!findings)
        return gp_fail_memory(err);
    enum gp_status status =
        harness_fetch(harness, harness->findings.memory, count * sizeof *findings, findings, err);
    for (size_t i = 0; i < count; i++)
        if (findings[i].ordinal < first.ordinal)
            first = findings[i];
    free(findings);
    wrong->part = (int)(first.ordinal % 2);
    for (int64_t axis = AXES - 1, rest = (int64_t)(first.ordinal / 2); axis >= 0;
         rest /= c->size[axis--])
        wrong->at[axis] = rest % c->size[axis];
    wrong->got = word_decode(dtype, first.got);
    wrong->expected = word_decode(word_is_integer(dtype)                  ? GP_I32
                                  : real_bytes(harness) == sizeof(double) ? GP_F64
                                                                          : GP_F32,
                                  first.expected);
    return status;
}
