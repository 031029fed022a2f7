#include "verify/verdict.h"

#include "base/text.h"
#include "verify/compare.h"
#include "verify/stream.h"

#include <stdlib.h>

static enum gp_status name_wrong_element(struct harness *harness, const struct trial *trial,
                                         struct verdict *verdict, struct gp_error *err)
{
    const struct gp_problem *problem = &trial->problem;
    const struct tensor *c = &trial->tensor[GP_C];
    struct wrong_word wrong;
    GP_TRY(compare_first_wrong(harness, trial, &wrong, err));
    const int64_t *at = wrong.at;
    /* A convolution's rows are positions, its columns channels and its items images. */
    bool is_conv = problem->op == GP_CONV;
    int64_t row = at[is_conv ? INNER : ROW];
    int64_t column = is_conv ? at[ITEM] * c->size[COLUMN] + at[COLUMN] : at[COLUMN];
    const char *part = c->words == 1 ? "" : wrong.part ? ".imaginary" : ".real";
    int digits = c->bytes == 8 ? 17 : 10;
    char item[48] = "";
    if (c->size[is_conv ? ROW : ITEM] > 1)
        gp_text_print(item, sizeof item, " of batch item %" PRId64, at[is_conv ? ROW : ITEM]);
    gp_text_print(verdict->detail, sizeof verdict->detail,
                  "C[%" PRId64 "][%" PRId64 "]%s%s is %.*g and should be %.*g, with %s", row,
                  column, part, item, digits, wrong.got, digits, wrong.expected,
                  trial->kind == TRIAL_INTEGERS ? "integers" : "random data");
    verdict->element = affine_at(&c->index, at);
    return GP_OK;
}

static void describe_stray_write(const struct trial *trial, const void *data,
                                 struct verdict *verdict)
{
    const struct gp_problem *problem = &trial->problem;
    int bytes = word_bytes(problem->out_dtype), size = gp_dtype_bytes(problem->out_dtype);
    const uint32_t background[] = {harness_background(trial), harness_background(trial)};
    uint64_t untouched = word_load(background, bytes, 0);
    int64_t word = 0, last = harness_operand_bytes(problem, GP_C) / bytes - 1;
    while (word < last && word_load(data, bytes, word) == untouched)
        word++;
    int64_t index = word * bytes / size - HARNESS_FRONT / size;
    const char *place = index < problem->layout[GP_C].offset         ? "before"
                        : index < gp_problem_elements(problem, GP_C) ? "in the padding of"
                                                                     : "past the end of";
    gp_text_print(verdict->detail, sizeof verdict->detail,
                  "wrote %.10g %s C, at index %" PRId64 " of its buffer",
                  word_decode(problem->out_dtype, word_load(data, bytes, word)), place, index);
}

static enum gp_status name_stray_write(struct harness *harness, const struct trial *trial,
                                       struct verdict *verdict, struct gp_error *err)
{
    void *data;
    enum gp_status status = harness_read(harness, trial, GP_C, &data, err);
    if (status == GP_OK)
        describe_stray_write(trial, data, verdict);
    free(data);
    return status;
}

static void describe_input_write(const struct trial *trial, int operand, const void *found,
                                 const void *loaded, struct verdict *verdict)
{
    enum gp_dtype dtype = operand_dtype(&trial->problem, operand);
    int bytes = word_bytes(dtype);
    int64_t word = 0, last = harness_operand_bytes(&trial->problem, operand) / bytes - 1;
    while (word < last && word_load(found, bytes, word) == word_load(loaded, bytes, word))
        word++;
    gp_text_print(verdict->detail, sizeof verdict->detail,
                  "wrote %.10g into %s, at index %" PRId64 " of its buffer",
                  word_decode(dtype, word_load(found, bytes, word)), operand_names[operand],
                  word / words_per_element(dtype));
}

static enum gp_status name_input_write(struct harness *harness, const struct trial *trial,
                                       int operand, struct verdict *verdict, struct gp_error *err)
{
    void *found, *loaded = NULL;
    enum gp_status status = harness_read(harness, trial, operand, &found, err);
    if (status == GP_OK)
        status = harness_load(harness, trial, err);
    if (status == GP_OK)
        status = harness_read(harness, trial, operand, &loaded, err);
    if (status == GP_OK)
        describe_input_write(trial, operand, found, loaded, verdict);
    free(found);
    free(loaded);
    return status;
}

enum gp_status verdict_reach(struct harness *harness, const struct trial *trial,
                             struct verdict *verdict, struct gp_error *err)
{
    cl_uint flags[FLAGS];
    *verdict = (struct verdict){.element = -1};
    if (trial->stream)
        return stream_trial_judge(harness, trial->stream, verdict, err);
    GP_TRY(harness_flood(harness, harness->flags.memory, FLAG_LOADED * sizeof *flags, 0, err));
    GP_TRY(harness_checksum_inputs(harness, trial, FLAG_FOUND, err));
    GP_TRY(compare_enqueue(harness, trial, err));
    GP_TRY(harness_scan(harness, KERNEL_SCAN, harness->operand[GP_C].memory,
                        harness_operand_bytes(&trial->problem, GP_C), harness_background(trial),
                        FLAG_STRAY_WRITE, err));
    GP_TRY(harness_fetch(harness, harness->flags.memory, sizeof flags, flags, err));
    int changed = 0;
    while (changed < OPERANDS && flags[FLAG_FOUND + changed] == flags[FLAG_LOADED + changed])
        changed++;
    verdict->error = word_decode(GP_F32, flags[FLAG_WORST_ERROR]);
    verdict->has_strayed = flags[FLAG_STRAY_WRITE] || changed < OPERANDS;
    verdict->is_wrong = verdict->error > 1 || verdict->has_strayed;
    if (changed < OPERANDS)
        return name_input_write(harness, trial, changed, verdict, err);
    if (verdict->error > 1)
        return name_wrong_element(harness, trial, verdict, err);
    return verdict->has_strayed ? name_stray_write(harness, trial, verdict, err) : GP_OK;
}
