/* The images of a streaming op's buffers: making them, loading them and judging them. */
#include "verify/stream.h"

#include "base/number.h"
#include "base/text.h"
#include "verify/launch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_WORDS (INT64_C(1) << 29)

int64_t stream_trial_words(const struct gp_problem *problem)
{
    int64_t words = 0;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        words += gp_problem_elements(problem, operand) *
                 words_per_element(gp_operand_dtype(problem, operand));
    return words;
}

enum gp_status stream_trial_fit(const struct gp_problem *problem, struct gp_error *err)
{
    double most = fmax((double)stream_trial_words(problem), gp_problem_flops(problem) / 16);
    if (most > (double)MOST_WORDS)
        return gp_fail_as(err, GP_UNFIT,
                          "its reference would go over %.3g numbers; the limit is 2^29", most);
    return GP_OK;
}

static int64_t first_word(const struct stream_trial *trial, enum gp_operand operand, int64_t index)
{
    const struct gp_layout *layout = &trial->problem->layout[operand];
    const struct image *image = &trial->images[operand];
    return image->front + (layout->offset + trial->item * layout->stride + index) *
                              words_per_element(image->dtype);
}

static double decode(enum gp_dtype dtype, const void *data, int64_t word)
{
    return word_decode(dtype, word_load(data, word_bytes(dtype), word));
}

double complex stream_get(const struct stream_trial *trial, enum gp_operand operand, int64_t index)
{
    const struct image *image = &trial->images[operand];
    int64_t word = first_word(trial, operand, index);
    return CMPLX(decode(image->dtype, image->before, word),
                 gp_dtype_is_complex(image->dtype) ? decode(image->dtype, image->before, word + 1)
                                                   : 0);
}

void stream_set(struct stream_trial *trial, enum gp_operand operand, int64_t index,
                double complex value)
{
    const struct image *image = &trial->images[operand];
    for (int part = 0; part < words_per_element(image->dtype); part++)
        word_store(image->before, word_bytes(image->dtype),
                   first_word(trial, operand, index) + part,
                   word_encode(image->dtype, part ? cimag(value) : creal(value)));
}

void stream_expect(struct stream_trial *trial, enum gp_operand operand, int64_t index,
                   double complex value, double error)
{
    const struct image *image = &trial->images[operand];
    double unit = word_bytes(trial->problem->dtype) == 8 ? 0x1p-53 : 0x1p-24;
    int64_t word = first_word(trial, operand, index);
    for (int part = 0; part < words_per_element(image->dtype); part++) {
        double exact = part ? cimag(value) : creal(value), tolerance = unit * error;
        if (image->dtype == GP_F16)
            tolerance += 0x1p-11 * (fabs(exact) + tolerance) + 0x1p-25;
        image->expected[word + part] = exact;
        image->tolerance[word + part] = (float)tolerance;
    }
}

static bool make_image(struct stream_trial *trial, enum gp_operand operand)
{
    struct image *image = &trial->images[operand];
    image->dtype = gp_operand_dtype(trial->problem, operand);
    image->bytes = harness_operand_bytes(trial->problem, operand);
    image->front = operand == GP_C ? HARNESS_FRONT / word_bytes(image->dtype) : 0;
    size_t words = (size_t)(image->bytes / word_bytes(image->dtype));
    if (!(image->before = malloc((size_t)image->bytes)))
        return false;
    /* What the op must neither read nor write is NaN, or for a result in one trial a number. */
    bool is_written = gp_op_writes(trial->problem->op, operand);
    uint32_t background =
        is_written && trial->is_integer ? 0xc5c5c5c5 : word_format(image->dtype).fragile;
    for (int64_t i = 0; i < image->bytes / 4; i++)
        word_store(image->before, 4, i, background);
    if (!is_written)
        return true;
    image->expected = malloc(words * sizeof *image->expected);
    image->tolerance = malloc(words * sizeof *image->tolerance);
    for (size_t i = 0; image->expected && i < words; i++)
        image->expected[i] = NAN;
    return image->expected && image->tolerance;
}

enum gp_status stream_trial_make(struct trial *trial, uint64_t random, struct gp_error *err)
{
    struct stream_trial *made = trial->stream = malloc(sizeof *made);
    if (!made)
        return gp_fail_memory(err);
    *made = (struct stream_trial){&trial->problem, trial->kind == TRIAL_INTEGERS, .random = random};
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        if (!make_image(made, operand))
            return gp_fail_memory(err);
    /* Items may share an input, so all are filled before any is used. */
    for (made->item = 0; made->item < trial->problem.batch; made->item++)
        stream_fill_inputs(made);
    if (!gp_problem_is_idle(&trial->problem))
        for (made->item = 0; made->item < trial->problem.batch; made->item++)
            stream_compute(made);
    return GP_OK;
}

void stream_trial_free(struct stream_trial *trial)
{
    for (int operand = GP_A; trial && operand <= GP_C; operand++) {
        free(trial->images[operand].before);
        free(trial->images[operand].expected);
        free(trial->images[operand].tolerance);
    }
    free(trial);
}

enum gp_status stream_trial_load(struct harness *harness, const struct stream_trial *trial,
                                 struct gp_error *err)
{
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        GP_TRY(harness_store(harness, harness->operand[operand].memory,
                             (size_t)trial->images[operand].bytes, trial->images[operand].before,
                             err));
    return GP_OK;
}

static double error_of(const struct image *image, int64_t word, double found)
{
    const double largest_half = 65504;
    double expected = image->expected[word], tolerance = image->tolerance[word];
    if (found == expected || (image->dtype == GP_F16 && found == copysign(INFINITY, expected) &&
                              fabs(expected) + tolerance > largest_half))
        return 0;
    return isnan(found) ? INFINITY : fabs(found - expected) / tolerance;
}

static void judge(const struct stream_trial *trial, enum gp_operand operand, const void *after,
                  struct verdict *verdict)
{
    const struct image *image = &trial->images[operand];
    int bytes = word_bytes(image->dtype), words = words_per_element(image->dtype);
    if (!image->expected && memcmp(image->before, after, (size_t)image->bytes) == 0)
        return;
    for (int64_t word = 0; word < image->bytes / bytes && !verdict->is_wrong; word++) {
        int64_t index = word / words - image->front / words;
        if (image->expected && !isnan(image->expected[word])) {
            double found = decode(image->dtype, after, word);
            verdict->error = fmax(verdict->error, error_of(image, word, found));
            verdict->is_wrong = verdict->error > 1;
            if (verdict->is_wrong)
                gp_text_print(verdict->detail, sizeof verdict->detail,
                              "index %" PRId64
                              " of %s's buffer is %.10g and should be %.10g, with %s",
                              index, operand_names[operand], found, image->expected[word],
                              trial->is_integer ? "integers" : "random data");
        } else if (word_load(after, bytes, word) != word_load(image->before, bytes, word)) {
            verdict->is_wrong = verdict->has_strayed = true;
            gp_text_print(verdict->detail, sizeof verdict->detail,
                          "wrote %.10g outside the result, at index %" PRId64 " of %s's buffer",
                          decode(image->dtype, after, word), index, operand_names[operand]);
        }
    }
}

enum gp_status stream_trial_judge(struct harness *harness, const struct stream_trial *trial,
                                  struct verdict *verdict, struct gp_error *err)
{
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        size_t bytes = (size_t)trial->images[operand].bytes;
        void *after = malloc(bytes);
        enum gp_status status =
            after ? harness_fetch(harness, harness->operand[operand].memory, bytes, after, err)
                  : gp_fail_memory(err);
        if (status == GP_OK)
            judge(trial, operand, after, verdict);
        free(after);
        GP_TRY(status);
    }
    return GP_OK;
}
