/* Making a trial, and the shape of a gemm's. */
#include "verify/parts.h"
#include "verify/stream.h"

#include "base/number.h"

#include <stdlib.h>

#define MOST_HOST_PRODUCTS 0x1p36
#define MOST_TABLE_WORDS 0x1p27

const char *const operand_names[OPERANDS] = {"A",        "B",        "C",      "the bias",
                                             "a_scales", "b_scales", "b_zeros"};

enum gp_dtype operand_dtype(const struct gp_problem *problem, int operand)
{
    if (operand >= EXTRA)
        return operand_buffer(problem, operand) == GP_B ? GP_F16
                                                        : gp_extra_dtype(problem, operand - EXTRA);
    return operand == BIAS ? gp_problem_bias_dtype(problem) : gp_operand_dtype(problem, operand);
}

int64_t operand_elements(const struct gp_problem *problem, int operand)
{
    return operand >= EXTRA  ? gp_extra_elements(problem, operand - EXTRA)
           : operand == BIAS ? gp_problem_bias_elements(problem)
                             : gp_problem_elements(problem, operand);
}

void trial_shape_matrix(struct trial *trial, enum gp_operand operand, int64_t rows, int64_t columns)
{
    const struct gp_problem *problem = &trial->problem;
    struct tensor *tensor = &trial->tensor[operand];
    int64_t stride = problem->layout[operand].stride;
    int64_t first = gp_problem_index(problem, operand, 0, 0, 0);
    tensor->size[ITEM] = stride == 0 ? gp_min(problem->batch, 1) : problem->batch;
    tensor->size[ROW] = gp_op_has_operand(problem->op, operand) ? rows : 0;
    tensor->size[COLUMN] = columns;
    tensor->size[INNER] = 1;
    tensor->index = (struct affine){first,
                                    {stride, gp_problem_index(problem, operand, 0, 1, 0) - first,
                                     gp_problem_index(problem, operand, 0, 0, 1) - first}};
}

static void shape_gemm(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    trial_shape_matrix(trial, GP_A, problem->m, problem->k);
    trial_shape_matrix(trial, GP_B, problem->k, problem->n);
    trial_shape_matrix(trial, GP_C, problem->m, problem->n);
    int axis = problem->bias_by == GP_BY_ROW ? ROW : COLUMN;
    struct tensor *bias = &trial->tensor[BIAS];
    *bias = (struct tensor){.size = {problem->epilogue & GP_BIAS ? 1 : 0, 1, 1, 1},
                            .index.base = problem->bias_offset};
    bias->size[axis] = trial->tensor[GP_C].size[axis];
    bias->index.weight[axis] = 1;
    trial->factor[LEFT_FACTOR] = (struct factor){1u << GP_A, ROW};
    trial->factor[RIGHT_FACTOR] = (struct factor){1u << GP_B, COLUMN};
    trial->depth = problem->k;
    trial->taps = trial->terms.products = 1;
}

static void gather_gemm(const struct reference *reference, const struct line *line,
                        const struct steps *steps, double *const parts[2])
{
    bool is_left = line->side == LEFT_FACTOR;
    int64_t at[AXES] = {line->item};
    at[is_left ? ROW : COLUMN] = line->index;
    reference_gather(reference, is_left ? GP_A : GP_B, at, is_left ? COLUMN : ROW, steps, parts);
    enum gp_transpose trans = is_left ? reference->problem->trans_a : reference->problem->trans_b;
    for (int64_t i = 0; reference->words == 2 && trans == GP_CONJ_TRANS && i < steps->count; i++)
        parts[1][i] = -parts[1][i];
}

static bool compute_gemm(const struct reference *reference)
{
    return reference_multiply(reference, gather_gemm);
}

const struct family family_gemm = {NULL, compute_gemm};

static const struct family *family_of(const struct gp_problem *problem)
{
    enum gp_op op = problem->op;
    if (gp_problem_is_quantised(problem))
        return &family_quantised;
    return op == GP_GEMM ? &family_gemm : op == GP_CONV ? &family_conv : &family_routine;
}

static void plan(struct trial *trial, uint64_t *random)
{
    const struct family *family = family_of(&trial->problem);
    shape_gemm(trial);
    if (family->shape)
        family->shape(trial);
    for (int operand = 0; operand < OPERANDS; operand++) {
        struct tensor *tensor = &trial->tensor[operand];
        enum gp_dtype dtype = operand_dtype(&trial->problem, operand);
        tensor->salt = operand < EXTRA || tensor->size[ITEM] ? gp_random_next(random) : 0;
        tensor->words = words_per_element(dtype);
        tensor->bytes = word_bytes(dtype);
        if (!tensor->outside.weight[ROW])
            tensor->outside.base = -1;
    }
    trial_plan_pools(trial, random);
}

static double table_words(const struct trial *trial)
{
    const struct terms *terms = &trial->terms;
    return (double)terms->items * (double)terms->rows * (double)terms->inner *
           (double)(terms->products * terms->segments * terms->columns * trial->tensor[GP_C].words);
}

int64_t trial_table_words(const struct trial *trial)
{
    return trial->stream ? 2 * stream_trial_words(&trial->problem) : (int64_t)table_words(trial);
}

enum gp_status trial_fit(const struct gp_problem *problem, const struct gp_device *device,
                         struct gp_error *err)
{
    struct trial trial = {.problem = *problem};
    uint64_t random = 0;
    if (gp_op_is(problem->op, GP_OP_STREAM))
        return stream_trial_fit(problem, err);
    plan(&trial, &random);
    if (table_words(&trial) > MOST_TABLE_WORDS ||
        table_words(&trial) * sizeof(double) > (double)device->buffer_bytes)
        return gp_fail_as(err, GP_UNFIT,
                          "its reference would hold %.3g numbers; the limit is 2^27, in one buffer",
                          table_words(&trial));
    if (trial_host_products(&trial) > MOST_HOST_PRODUCTS)
        return gp_fail_as(err, GP_UNFIT,
                          "its reference would take %.3g products; the limit is 2^36",
                          trial_host_products(&trial));
    return GP_OK;
}

static enum gp_status make_product(struct trial *trial, uint64_t random, struct gp_error *err)
{
    plan(trial, &random);
    trial_choose_values(trial, &random);
    trial_set_tolerance(trial);
    return trial_compute_terms(trial, family_of(&trial->problem), err);
}

enum gp_status trial_make(const struct gp_problem *problem, enum trial_kind kind, uint64_t seed,
                          struct trial **trial, struct gp_error *err)
{
    static _Atomic uint64_t serials;
    struct trial *made = calloc(1, sizeof *made);
    uint64_t random = seed * TRIAL_KINDS + kind;
    *trial = NULL;
    if (!made)
        return gp_fail_memory(err);
    made->problem = *problem;
    made->kind = kind;
    made->serial = ++serials;
    enum gp_status status =
        (gp_op_is(problem->op, GP_OP_STREAM) ? stream_trial_make : make_product)(made, random, err);
    if (status == GP_OK)
        *trial = made;
    else
        trial_free(made);
    return status;
}

void trial_free(struct trial *trial)
{
    if (!trial)
        return;
    free(trial->terms.entries);
    stream_trial_free(trial->stream);
    free(trial);
}
