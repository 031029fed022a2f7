#include "verdict.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* Above 1 is wrong. */
static double error_of(const struct trial *trial, int64_t place, uint64_t bits)
{
    enum gp_dtype dtype = trial->problem.out_dtype;
    const struct expectation *expected = &trial->expected[place];
    if (isinf(expected->tolerance))
        return 0;
    double distance = word_distance(dtype, word_decode(dtype, bits), expected->value);
    return distance == 0 ? 0 : isinf(distance) ? INFINITY : distance / expected->tolerance;
}

static enum gp_status find_worst_error(struct rig *rig, const struct trial *trial, double *worst,
                                       struct gp_error *err)
{
    int64_t corner = lattice_corner(&trial->lattice[GP_C]);
    if (corner == 0)
        return GP_OK;
    struct word_range *ranges = malloc(corner * sizeof *ranges);
    if (!ranges)
        return gp_fail_memory(err);
    enum gp_status status = rig_fold(rig, trial, ranges, err);
    for (int64_t place = 0; status == GP_OK && place < corner; place++) {
        *worst = fmax(*worst, error_of(trial, place, ranges[place].least));
        if (ranges[place].most != ranges[place].least)
            *worst = fmax(*worst, error_of(trial, place, ranges[place].most));
    }
    free(ranges);
    return status;
}

struct bad_word {
    int64_t item, line, word, place;
    uint64_t bits;
};

static bool find_bad_word(const struct trial *trial, const void *c, struct bad_word *bad)
{
    const struct lattice *at = &trial->lattice[GP_C];
    int bytes = word_bytes(trial->problem.out_dtype);
    for (int64_t item = 0; item < at->items; item++)
        for (int64_t line = 0; line < at->lines; line++) {
            int64_t start = at->offset + item * at->stride + line * at->ld;
            int64_t twin = item % at->item_period * at->line_period + line % at->line_period;
            for (int64_t word = 0; word < at->length; word++) {
                int64_t place = twin * at->word_period + word % at->word_period;
                uint64_t bits = word_load(c, bytes, start + word);
                *bad = (struct bad_word){item, line, word, place, bits};
                if ((!at->triangle || (word / at->words - line) * at->triangle <= 0) &&
                    error_of(trial, place, bits) > 1)
                    return true;
            }
        }
    return false;
}

static void describe_bad_word(const struct trial *trial, const struct bad_word *bad,
                              struct verdict *verdict)
{
    const struct gp_problem *problem = &trial->problem;
    int words = words_per_element(problem->out_dtype);
    int digits = word_bytes(problem->out_dtype) == 8 ? 17 : 10;
    const struct lattice *at = &trial->lattice[GP_C];
    /* A convolution's rows are positions, its columns channels and its items images. */
    bool by_rows = problem->order == GP_ROW_MAJOR || gp_op_is(problem->op, GP_OP_VECTOR);
    int64_t line = problem->is_reversed[GP_C] ? at->lines - 1 - bad->line : bad->line;
    int64_t row = by_rows ? line : bad->word / words, column = by_rows ? bad->word / words : line;
    const char *part = words == 1 ? "" : bad->word % 2 ? ".imaginary" : ".real";
    char item[48] = "";
    if (at->items > 1)
        gp_text_print(item, sizeof item, " of batch item %" PRId64, bad->item);
    gp_text_print(verdict->detail, sizeof verdict->detail,
                  "C[%" PRId64 "][%" PRId64 "]%s%s is %.*g and should be %.*g, with %s", row,
                  column, part, item, digits, word_decode(problem->out_dtype, bad->bits), digits,
                  trial->expected[bad->place].value,
                  trial->kind == TRIAL_INTEGERS ? "integers" : "random data");
    verdict->element =
        (at->offset + bad->item * at->stride + bad->line * at->ld + bad->word) / words;
}

static enum gp_status name_bad_element(struct rig *rig, const struct trial *trial,
                                       struct verdict *verdict, struct gp_error *err)
{
    void *data;
    struct bad_word bad;
    enum gp_status status = rig_read(rig, trial, GP_C, &data, err);
    if (status == GP_OK && find_bad_word(trial, (char *)data + RIG_FRONT, &bad))
        describe_bad_word(trial, &bad, verdict);
    free(data);
    return status;
}

static void describe_stray_write(const struct trial *trial, const void *data,
                                 struct verdict *verdict)
{
    const struct gp_problem *problem = &trial->problem;
    int bytes = word_bytes(problem->out_dtype), size = gp_dtype_bytes(problem->out_dtype);
    const uint32_t background[] = {rig_background(trial), rig_background(trial)};
    uint64_t untouched = word_load(background, bytes, 0);
    int64_t word = 0, last = rig_operand_bytes(problem, GP_C) / bytes - 1;
    while (word < last && word_load(data, bytes, word) == untouched)
        word++;
    int64_t index = word * bytes / size - RIG_FRONT / size;
    const char *place = index < problem->layout[GP_C].offset         ? "before"
                        : index < gp_problem_elements(problem, GP_C) ? "in the padding of"
                                                                     : "past the end of";
    gp_text_print(verdict->detail, sizeof verdict->detail,
                  "wrote %.10g %s C, at index %" PRId64 " of its buffer",
                  word_decode(problem->out_dtype, word_load(data, bytes, word)), place, index);
}

static enum gp_status name_stray_write(struct rig *rig, const struct trial *trial,
                                       struct verdict *verdict, struct gp_error *err)
{
    void *data;
    enum gp_status status = rig_read(rig, trial, GP_C, &data, err);
    if (status == GP_OK)
        describe_stray_write(trial, data, verdict);
    free(data);
    return status;
}

enum gp_status verdict_reach(struct rig *rig, const struct trial *trial, struct verdict *verdict,
                             struct gp_error *err)
{
    *verdict = (struct verdict){.element = -1};
    GP_TRY(find_worst_error(rig, trial, &verdict->error, err));
    if (verdict->error > 1)
        GP_TRY(name_bad_element(rig, trial, verdict, err));
    GP_TRY(rig_sweep(rig, trial, &verdict->has_strayed, err));
    verdict->is_wrong = verdict->error > 1 || verdict->has_strayed;
    if (verdict->has_strayed && verdict->element < 0)
        return name_stray_write(rig, trial, verdict, err);
    return GP_OK;
}
