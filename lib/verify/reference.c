/* The table of a trial, by plain loops in higher precision. */
#include "verify/parts.h"

#include "base/number.h"

#include <complex.h>
#include <stdlib.h>

enum { CHUNK = 256 }; /* steps of k that are gathered at once */

double _Complex reference_element(const struct reference *reference, int operand,
                                  const int64_t at[AXES])
{
    const struct tensor *tensor = &reference->trial->tensor[operand];
    bool is_dominant = tensor->diagonal == DIAGONAL_DOMINANT && at[ROW] == at[COLUMN];
    const double *values = reference->values[is_dominant ? BIAS : operand];
    int64_t key = tensor_key(tensor, at);
    return values[tensor_choice(tensor, key, 0)] +
           (tensor->words == 2 ? values[tensor_choice(tensor, key, 1)] : 0) * I;
}

void reference_gather(const struct reference *reference, int operand, const int64_t at[AXES],
                      enum axis axis, const struct steps *steps, double *const parts[2])
{
    const struct tensor *tensor = &reference->trial->tensor[operand];
    int64_t next[AXES] = {at[ITEM], at[ROW], at[COLUMN], at[INNER]};
    next[axis]++;
    int64_t start = tensor_key(tensor, at), step = tensor_key(tensor, next) - start;
    for (int part = 0; part < reference->words; part++)
        for (int64_t i = 0; i < steps->count; i++) {
            int64_t key = start + (steps->first + i * steps->stride) * step;
            parts[part][i] = reference->values[operand][tensor_choice(tensor, key, part)];
        }
}

/* Long double is slow, on some machines very slow, so only doubles get it. */
static long double dot(const struct reference *reference, const double *a, const double *b,
                       int64_t count)
{
    long double wide = 0;
    double sums[4] = {0};
    int64_t i = 0;
    for (; reference->is_double && i < count; i++)
        wide += (long double)a[i] * b[i];
    for (; i + 4 <= count; i += 4) {
        sums[0] += a[i] * b[i];
        sums[1] += a[i + 1] * b[i + 1];
        sums[2] += a[i + 2] * b[i + 2];
        sums[3] += a[i + 3] * b[i + 3];
    }
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return wide + (sums[0] + sums[1] + sums[2] + sums[3]);
}

long double _Complex reference_dot(const struct reference *reference, const double *a,
                                   const double *b, int64_t pitch, int64_t count)
{
    if (reference->words == 1)
        return dot(reference, a, b, count);
    const double *a_i = a + pitch, *b_i = b + pitch;
    return dot(reference, a, b, count) - dot(reference, a_i, b_i, count) +
           I * (dot(reference, a, b_i, count) + dot(reference, a_i, b, count));
}

double *reference_entry(const struct reference *reference, const struct line *row, int64_t segment,
                        int64_t column)
{
    const struct terms *terms = &reference->trial->terms;
    int64_t line = (row->item * terms->rows + row->index) * terms->inner + row->inner;
    int64_t term = (line * terms->products + row->product) * terms->segments + segment;
    return terms->entries + (term * terms->columns + column) * reference->words;
}

/* Some steps of a segment, which are ordered by tap and then by depth. */
struct chunk {
    gather_function *gather;
    int64_t segment, depths, first, count;
    int64_t pitch; /* from a line's real parts to its imaginary ones */
};

static void gather_chunk(const struct reference *reference, const struct chunk *chunk,
                         struct line line, double *to)
{
    const struct trial *trial = reference->trial;
    struct steps steps = {.tap = chunk->first / chunk->depths, .stride = trial->terms.segments};
    if (trial->lookup.pool[line.side].class_bits)
        line.item = 0;
    for (int64_t done = 0, skipped = chunk->first % chunk->depths; done < chunk->count;
         done += steps.count, steps.tap++, skipped = 0) {
        steps.first = chunk->segment + skipped * steps.stride;
        steps.count = gp_min(chunk->depths - skipped, chunk->count - done);
        double *real = to + done;
        chunk->gather(reference, &line, &steps,
                      (double *const[]){real, real + (reference->words - 1) * chunk->pitch});
    }
}

/* `lines` has room for a row, and then for every column. */
static void multiply_chunk(const struct reference *reference, const struct chunk *chunk,
                           int64_t item, int product, double *lines)
{
    const struct terms *terms = &reference->trial->terms;
    int64_t size = chunk->pitch * reference->words;
    double *columns = lines + size;
    for (int64_t j = 0; j < terms->columns; j++)
        gather_chunk(reference, chunk, (struct line){RIGHT_FACTOR, product, item, j, 0},
                     columns + j * size);
    for (int64_t i = 0; i < terms->rows * terms->inner; i++) {
        struct line row = {LEFT_FACTOR, product, item, i / terms->inner, i % terms->inner};
        double *entry = reference_entry(reference, &row, chunk->segment, 0);
        gather_chunk(reference, chunk, row, lines);
        for (int64_t j = 0; j < terms->columns; j++) {
            long double _Complex sum =
                reference_dot(reference, lines, columns + j * size, chunk->pitch, chunk->count);
            *entry++ += (double)creall(sum);
            if (reference->words == 2)
                *entry++ += (double)cimagl(sum);
        }
    }
}

bool reference_multiply(const struct reference *reference, gather_function *gather)
{
    const struct trial *trial = reference->trial;
    const struct terms *terms = &trial->terms;
    struct chunk chunk = {gather, .pitch = gp_min(reference->problem->k, CHUNK)};
    double *lines = calloc((terms->columns + 1) * chunk.pitch * reference->words, sizeof *lines);
    if (!lines)
        return false;
    for (int64_t i = 0; i < terms->items * terms->products; i++)
        for (chunk.segment = 0; chunk.segment < terms->segments; chunk.segment++) {
            chunk.depths = gp_ceil_div(trial->depth - chunk.segment, terms->segments);
            int64_t steps = chunk.depths * trial->taps;
            for (chunk.first = 0; chunk.first < steps; chunk.first += CHUNK) {
                chunk.count = gp_min(steps - chunk.first, CHUNK);
                multiply_chunk(reference, &chunk, i / terms->products, (int)(i % terms->products),
                               lines);
            }
        }
    free(lines);
    return true;
}

/* The second product of her2k has the conjugate of alpha. */
static void apply_alpha(const struct reference *reference)
{
    const struct terms *terms = &reference->trial->terms;
    double _Complex alpha = trial_scalar(reference->trial, reference->problem->alpha);
    int64_t count = trial_table_words(reference->trial) / reference->words;
    for (int64_t i = 0; i < count; i++) {
        double *entry = terms->entries + i * reference->words;
        if (reference->words == 1) {
            *entry *= creal(alpha);
            continue;
        }
        bool conjugates =
            reference->problem->op == GP_HER2K && i / (terms->segments * terms->columns) % 2;
        double _Complex term = (conjugates ? conj(alpha) : alpha) * (entry[0] + entry[1] * I);
        entry[0] = creal(term);
        entry[1] = cimag(term);
    }
}

enum gp_status trial_compute_terms(struct trial *trial, const struct family *family,
                                   struct gp_error *err)
{
    const struct gp_problem *problem = &trial->problem;
    struct reference reference = {trial, problem, words_per_element(problem->dtype),
                                  .is_double = word_bytes(problem->dtype) == 8};
    if (trial_table_words(trial) == 0)
        return GP_OK;
    for (int operand = 0; operand < OPERANDS; operand++) {
        enum gp_dtype dtype = operand_dtype(problem, operand);
        int zero = operand < GP_C ? problem->zero[operand] : 0;
        for (int i = 0; i < INPUT_VALUES; i++)
            reference.values[operand][i] = word_decode(dtype, trial->values[operand][i]) - zero;
    }
    trial->terms.entries = calloc(trial_table_words(trial), sizeof(double));
    if (!trial->terms.entries || !family->compute(&reference))
        return gp_fail_memory(err);
    if (!word_is_integer(problem->out_dtype))
        apply_alpha(&reference);
    return GP_OK;
}
