/*
 * Usage: verdicts SEED COUNT
 * Tests kbench's verification without any generated kernel. On random problems of every type, a
 * product computed here in the type's own precision must pass, and one with a flaw must not.
 */
#include "random_problem.h"
#include "verify/verdict.h"

#include "cli/cli.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum flaw { NONE, DROPS_STEP, STRAYS, ONE_NAN, ONE_UNWRITTEN, SWAPS_ROWS, USES_TF32, FLAWS };
static const char *const flaw_names[] = {
    "no flaw",           "a dropped step of k",  "a write past C",
    "one NaN",           "one element left out", "a row taken from elsewhere",
    "inputs cut to tf32"};

static struct harness harness;
static struct gp_error err;

/* By turns: a whole reference; wide enough to be pooled; deep enough for tf32 to hide in the
 * tolerance. */
static struct gp_problem choose_problem(int index)
{
    int regime = index / GP_I32 % 3;
    int64_t side = regime == 1 ? 370 : 3;
    struct gp_problem p = {
        .m = side + below(regime == 2 ? 3 : 20),
        .n = side + below(regime == 2 ? 3 : 20),
        .k = regime == 2 ? 20000 + below(9000) : 2 + below(regime == 1 ? 2 : 70),
        .batch = 1 + below((int[]){3, 1, 2}[regime]),
    };
    choose_variant(&p, index % GP_I32);
    choose_layouts(&p, 1);
    cli_check(gp_problem_check(&p, &err), &err);
    return p;
}

struct product {
    const struct gp_problem *problem;
    enum flaw flaw;
    char *data[OPERANDS];
};

static double _Complex load(const struct product *product, int operand, int64_t index)
{
    enum gp_dtype dtype = operand_dtype(product->problem, operand);
    const char *data = product->data[operand] + (operand == GP_C ? HARNESS_FRONT : 0);
    double parts[2] = {0};
    for (int part = 0, words = words_per_element(dtype); part < words; part++) {
        uint64_t bits = word_load(data, word_bytes(dtype), index * words + part);
        bool is_cut = operand < GP_C && (product->flaw == USES_TF32 || dtype == GP_TF32);
        parts[part] = word_decode(dtype, is_cut ? bits & ~UINT64_C(0x1fff) : bits);
    }
    return parts[0] + I * parts[1];
}

static void store(const struct product *product, int64_t index, double _Complex value)
{
    enum gp_dtype dtype = product->problem->out_dtype;
    for (int part = 0, words = words_per_element(dtype); part < words; part++) {
        double exact = part ? cimag(value) : creal(value);
        uint64_t bits = isnan(exact) ? UINT64_MAX : word_encode(dtype, exact);
        /* That rounds toward zero, and a kernel rounds to the nearest. */
        if (!isnan(exact) && !word_is_integer(dtype))
            bits +=
                fabs(word_decode(dtype, bits + 1) - exact) < fabs(word_decode(dtype, bits) - exact);
        word_store(product->data[GP_C] + HARNESS_FRONT, word_bytes(dtype), index * words + part,
                   bits);
    }
}

static double _Complex sum_products(const struct product *product, int64_t item, int64_t row,
                                    int64_t column)
{
    const struct gp_problem *p = product->problem;
    double _Complex sum = 0;
    for (int64_t i = 0; i < p->k; i++) {
        double _Complex a = load(product, GP_A, gp_problem_index(p, GP_A, item, row, i));
        double _Complex b = load(product, GP_B, gp_problem_index(p, GP_B, item, i, column));
        if (product->flaw != DROPS_STEP || i != p->k / 2)
            sum += ((p->trans_a == GP_CONJ_TRANS ? conj(a) : a) - p->zero[GP_A]) *
                   ((p->trans_b == GP_CONJ_TRANS ? conj(b) : b) - p->zero[GP_B]);
        if (word_bytes(p->dtype) < 8 && p->dtype != GP_QASYMM8)
            sum = (float _Complex)sum;
    }
    return sum;
}

static double _Complex update(const struct product *product, double _Complex sum, int64_t index,
                              int64_t row, int64_t column)
{
    const struct gp_problem *p = product->problem;
    if (p->dtype != GP_QASYMM8)
        sum *= p->alpha[0] + I * p->alpha[1];
    if (p->beta[0] != 0)
        sum += (p->beta[0] + I * p->beta[1]) * load(product, GP_C, index);
    if (p->epilogue & GP_BIAS)
        sum += load(product, BIAS, p->bias_offset + (p->bias_by == GP_BY_ROW ? row : column));
    if (p->epilogue & GP_RELU)
        sum = fmax(creal(sum), 0);
    if (p->epilogue & GP_GELU)
        sum *= 0.5 * (1 + erf(creal(sum) / sqrt(2)));
    if (p->out_dtype != GP_QASYMM8)
        return sum;
    return fminf(fmaxf(rintf((float)p->alpha[0] * (float)creal(sum)) + p->zero[GP_C], 0), 255);
}

static void multiply(const struct product *product)
{
    const struct gp_problem *p = product->problem;
    int64_t last = gp_problem_elements(p, GP_C) - 1;
    for (int64_t i = 0; i < p->batch * p->m * p->n; i++) {
        int64_t item = i / (p->m * p->n), row = i / p->n % p->m, column = i % p->n;
        int64_t index = gp_problem_index(p, GP_C, item, row, column);
        if (product->flaw == SWAPS_ROWS && row == p->m - 1)
            row -= row >= 256 ? 256 : 1;
        if (product->flaw != ONE_UNWRITTEN || index != last)
            store(product, index,
                  update(product, sum_products(product, item, row, column), index, row, column));
    }
    if (product->flaw == ONE_NAN || product->flaw == STRAYS)
        store(product, last + (product->flaw == STRAYS), product->flaw == STRAYS ? 1 : NAN);
}

static bool passes(const struct trial *trial, enum flaw flaw, struct verdict *verdict)
{
    struct product product = {&trial->problem, flaw, {0}};
    cli_check(harness_load(&harness, trial, &err), &err);
    for (int operand = 0; operand < OPERANDS; operand++)
        cli_check(harness_read(&harness, trial, operand, (void **)&product.data[operand], &err),
                  &err);
    multiply(&product);
    clEnqueueWriteBuffer(harness.queue, harness.operand[GP_C].memory, CL_TRUE, 0,
                         harness_operand_bytes(&trial->problem, GP_C), product.data[GP_C], 0, NULL,
                         NULL);
    for (int operand = 0; operand < OPERANDS; operand++)
        free(product.data[operand]);
    cli_check(verdict_reach(&harness, trial, verdict, &err), &err);
    return !verdict->is_wrong;
}

static bool applies(enum flaw flaw, const struct gp_problem *p)
{
    /* Among so few results, rounding to bytes can hide one step in 20,000. */
    if (flaw == DROPS_STEP)
        return p->out_dtype != GP_QASYMM8 || p->k < 20000;
    if (flaw == ONE_NAN)
        return !word_is_integer(p->out_dtype);
    return flaw != USES_TF32 || p->dtype == GP_F32 || p->dtype == GP_C32;
}

static int count_misjudged(const struct gp_problem *problem, uint64_t seed)
{
    struct trial *trials[TRIAL_KINDS];
    int misjudged = 0;
    for (int kind = 0; kind < TRIAL_KINDS; kind++)
        cli_check(trial_make(problem, kind, seed, &trials[kind], &err), &err);
    for (enum flaw flaw = NONE; flaw < FLAWS; flaw++) {
        struct verdict verdict;
        if (!applies(flaw, problem) || (passes(trials[0], flaw, &verdict) &&
                                        passes(trials[1], flaw, &verdict)) == (flaw == NONE))
            continue;
        struct gp_row row = {0};
        gp_problem_write(problem, &row);
        for (size_t i = 0; i < row.count; i++)
            printf("%s=%s ", row.cells[i].name, row.cells[i].text);
        printf("with %s: %s\n", flaw_names[flaw], flaw == NONE ? verdict.detail : "passed");
        gp_row_free(&row);
        misjudged++;
    }
    for (int kind = 0; kind < TRIAL_KINDS; kind++)
        trial_free(trials[kind]);
    return misjudged;
}

int main(int argc, char **argv)
{
    struct gp_device device;
    cl_device_id id;
    cli_start("verdicts");
    if (argc != 3)
        cli_die("usage: verdicts SEED COUNT");
    state = (uint64_t)cli_integer("SEED", argv[1], 0, INT64_MAX);
    int count = (int)cli_integer("COUNT", argv[2], 1, 1000000), misjudged = 0;
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    cli_check(gp_cl_describe(id, &device, &err), &err);
    cli_check(harness_open(&harness, id, &device, &err), &err);
    for (int i = 0; i < count; i++) {
        struct gp_problem problem = choose_problem(i);
        if (word_bytes(problem.dtype) < 8 || device.features & GP_FEATURE_F64)
            misjudged += count_misjudged(&problem, gp_random_next(&state));
    }
    harness_close(&harness);
    printf("%d problems, %d misjudged\n", count, misjudged);
    return cli_finish(misjudged ? CLI_NEGATIVE : CLI_DONE);
}
