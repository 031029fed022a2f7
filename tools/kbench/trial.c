/* The corner of a trial, and how it repeats in each operand. */
#include "trial.h"

#include "base/number.h"

#include <stdlib.h>

/* A corner is kept to this many products, some tens of milliseconds, and this many elements. */
#define USUAL_PRODUCTS 0x1.8p25
#define USUAL_ELEMENTS 0x1p14
#define INPUT_COST 8 /* making an input takes as long as this many products */
#define MOST_PRODUCTS 0x1p33
#define MOST_ELEMENTS 0x1p24

/* From the longest to the shortest, which serve a very long k. */
static const struct periods {
    int items, rows, columns;
} periods[][TRIAL_KINDS] = {
    {{5, 61, 59}, {3, 53, 47}},
    {{5, 31, 29}, {3, 23, 19}},
    {{5, 13, 11}, {3, 11, 13}},
    {{3, 7, 5}, {5, 5, 7}},
};

enum gp_dtype operand_dtype(const struct gp_problem *problem, int operand)
{
    return operand == BIAS   ? gp_problem_bias_dtype(problem)
           : operand == GP_C ? problem->out_dtype
                             : problem->dtype;
}

bool operand_lines_are_rows(const struct gp_problem *problem, int operand)
{
    enum gp_transpose trans[] = {problem->trans_a, problem->trans_b, GP_NO_TRANS};
    return (problem->order == GP_ROW_MAJOR) == (trans[operand] == GP_NO_TRANS);
}

int64_t lattice_corner(const struct lattice *lattice)
{
    return lattice->item_period * lattice->line_period * lattice->word_period;
}

int lattice_choice(const struct lattice *lattice, int64_t index)
{
    uint64_t z = ((uint64_t)index + lattice->salt) * 0x9e3779b97f4a7c15u;
    return (int)((z ^ z >> 32) * 0xbf58476d1ce4e5b9u >> 54);
}

/* Whether the items of a batch share some elements of the operand, but not all. */
static bool overlaps(const struct gp_problem *problem, enum gp_operand operand)
{
    const struct gp_layout *layout = &problem->layout[operand];
    struct gp_extent extent = gp_problem_extent(problem, operand);
    if (problem->batch <= 1 || layout->stride == 0 || gp_problem_elements(problem, operand) == 0)
        return false;
    bool follow = layout->stride >= (extent.lines - 1) * layout->ld + extent.length;
    bool side_by_side = layout->stride >= extent.length &&
                        (problem->batch - 1) * layout->stride + extent.length <= layout->ld;
    return !follow && !side_by_side;
}

static bool can_repeat(const struct gp_problem *problem)
{
    return !overlaps(problem, GP_A) && !overlaps(problem, GP_B);
}

enum gp_status trial_fit(const struct gp_problem *problem, struct gp_error *err)
{
    double elements = (double)problem->batch * (double)problem->m * (double)problem->n;
    if (problem->op == GP_CONV)
        return conv_trial_fit(problem, err);
    if (can_repeat(problem) ||
        (elements <= MOST_ELEMENTS && elements * (double)problem->k <= MOST_PRODUCTS))
        return GP_OK;
    return gp_fail_as(err, GP_UNFIT,
                      "a batch whose inputs overlap is verified only up to 2^24 results and 2^33 "
                      "products");
}

static bool corner_is_small(const struct trial *trial)
{
    double elements = (double)trial->items * (double)trial->rows * (double)trial->columns;
    double inputs = (double)trial->items * (double)(trial->rows + trial->columns);
    return elements <= USUAL_ELEMENTS &&
           (elements + INPUT_COST * inputs) * (double)trial->problem.k <= USUAL_PRODUCTS;
}

static void choose_corner(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    trial->items = problem->batch;
    trial->rows = problem->m;
    trial->columns = problem->n;
    for (size_t i = 0; i < GP_COUNT(periods) && can_repeat(problem) && !corner_is_small(trial);
         i++) {
        const struct periods *period = &periods[i][trial->kind];
        trial->items = gp_min(problem->batch, period->items);
        trial->rows = gp_min(problem->m, period->rows);
        trial->columns = gp_min(problem->n, period->columns);
        routine_widen_corner(trial);
    }
}

static struct lattice matrix_lattice(const struct trial *trial, enum gp_operand operand)
{
    const struct gp_problem *problem = &trial->problem;
    const struct gp_layout *layout = &problem->layout[operand];
    struct gp_extent extent = gp_problem_extent(problem, operand);
    int64_t words = words_per_element(problem->dtype);
    int64_t rows = operand == GP_B ? problem->k : trial->rows;
    int64_t columns = operand == GP_A ? problem->k : trial->columns;
    bool by_rows = operand_lines_are_rows(problem, operand);
    return (struct lattice){
        .offset = layout->offset * words,
        .ld = layout->ld * words,
        .stride = layout->stride * words,
        .items = layout->stride == 0 ? gp_min(problem->batch, 1) : problem->batch,
        .lines = extent.lines,
        .length = extent.length * words,
        .item_period = trial->items,
        .line_period = by_rows ? rows : columns,
        .word_period = (by_rows ? columns : rows) * words,
    };
}

static struct lattice bias_lattice(const struct trial *trial)
{
    int64_t words = words_per_element(trial->problem.dtype);
    return (struct lattice){
        .items = trial->problem.epilogue & GP_BIAS ? 1 : 0,
        .lines = 1,
        .length = trial->problem.n * words,
        .item_period = 1,
        .line_period = 1,
        .word_period = trial->columns * words,
    };
}

enum gp_status trial_make(const struct gp_problem *problem, enum trial_kind kind, uint64_t seed,
                          struct trial **trial, struct gp_error *err)
{
    struct trial *made = calloc(1, sizeof *made);
    uint64_t random = seed * TRIAL_KINDS + kind;
    *trial = NULL;
    if (!made)
        return gp_fail_memory(err);
    made->problem = *problem;
    made->kind = kind;
    choose_corner(made);
    for (int operand = 0; operand < OPERANDS; operand++)
        made->lattice[operand] =
            operand == BIAS ? bias_lattice(made) : matrix_lattice(made, operand);
    if (problem->op == GP_CONV)
        conv_shape_lattices(made);
    else if (problem->op != GP_GEMM)
        routine_shape_lattices(made);
    for (int operand = 0; operand < OPERANDS; operand++)
        made->lattice[operand].salt = gp_random_next(&random);
    trial_mix_palettes(made, &random);
    enum gp_status status = trial_compute_reference(made, err);
    if (status == GP_OK)
        *trial = made;
    else
        trial_free(made);
    return status;
}

void trial_free(struct trial *trial)
{
    if (trial)
        free(trial->expected);
    free(trial);
}
