/* Which factors of a trial are pooled, and from how many base lines. */
#include "verify/parts.h"

#include "base/number.h"

/* Costs, in products on the host. The budget is some tens of milliseconds. */
#define BUDGET 0x1p26
#define GATHER_COST 8  /* of making one element of a line */
#define ENTRY_COST 512 /* of an entry of the table, which each check reads on the device */

enum { MOST_CLASS_BITS = 8, LEAST_CLASS_BITS = 3, LEAST_CONV_CLASS_BITS = 2 };
/* Where k has too few steps for all lines to differ, equal ones must at least be rare. */
enum { LEAST_SHALLOW_CLASS_BITS = 4 };

struct choice {
    unsigned sides; /* bit 1 << side for each pooled factor */
    int class_bits, line_bits;
    struct terms terms;
    double cost;
};

/* Whether the items of a batch share some elements of the operand, but not all. */
static bool overlaps(const struct gp_problem *problem, enum gp_operand operand)
{
    const struct gp_layout *layout = &problem->layout[operand];
    struct gp_extent extent = gp_problem_extent(problem, operand);
    if (problem->op == GP_CONV || problem->batch <= 1 || layout->stride == 0)
        return false;
    bool follow = layout->stride >= (extent.lines - 1) * layout->ld + extent.length;
    bool side_by_side = layout->stride >= extent.length &&
                        (problem->batch - 1) * layout->stride + extent.length <= layout->ld;
    return !follow && !side_by_side;
}

/* The items that the factor has: 1 if the batch shares it. 0 if it cannot be pooled. */
static int64_t items_of(const struct trial *trial, enum side side)
{
    int64_t items = 0;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        int64_t size = trial->tensor[operand].size[ITEM];
        if (!(trial->factor[side].operands & 1u << operand))
            continue;
        if (overlaps(&trial->problem, operand) || (items && items != size))
            return 0;
        items = size;
    }
    return items;
}

static int64_t lines_of(const struct trial *trial, enum side side)
{
    return trial->tensor[GP_C].size[side == LEFT_FACTOR ? ROW : COLUMN];
}

static double host_products(const struct trial *trial, const struct terms *terms)
{
    double rows = (double)terms->rows * (double)terms->inner, columns = (double)terms->columns;
    double solves = trial->problem.op == GP_TRSM ? (double)terms->segments : 1;
    return (double)(terms->items * terms->products) * (double)trial->problem.k *
           (rows * columns * solves + GATHER_COST * (rows + columns));
}

double trial_host_products(const struct trial *trial)
{
    return host_products(trial, &trial->terms);
}

static struct choice make_choice(const struct trial *trial, unsigned sides, int class_bits)
{
    struct choice choice = {sides, class_bits, class_bits, trial->terms, 0};
    struct terms *terms = &choice.terms;
    terms->items = gp_min(trial->tensor[GP_C].size[ITEM], 1);
    terms->inner = trial->tensor[GP_C].size[INNER];
    for (enum side side = 0; side < FACTORS; side++) {
        bool is_pooled = sides & 1u << side;
        int64_t lines = items_of(trial, side) * lines_of(trial, side);
        while (is_pooled && choice.line_bits < 56 && lines > INT64_C(1) << choice.line_bits)
            choice.line_bits += class_bits;
        *(side == LEFT_FACTOR ? &terms->rows : &terms->columns) =
            is_pooled ? 1 << class_bits : lines_of(trial, side);
        if (!is_pooled && items_of(trial, side) != 1)
            terms->items = trial->tensor[GP_C].size[ITEM];
    }
    terms->segments = gp_min(choice.line_bits / class_bits, trial->depth);
    choice.cost = host_products(trial, terms) +
                  ENTRY_COST * (double)terms->items * (double)terms->rows * (double)terms->inner *
                      (double)(terms->products * terms->segments * terms->columns);
    return choice;
}

static bool is_possible(const struct trial *trial, const struct choice *choice)
{
    const struct factor *factor = trial->factor;
    bool is_shallow = choice->terms.segments * choice->class_bits < choice->line_bits;
    for (enum side side = 0; side < FACTORS; side++)
        if (choice->sides & 1u << side && items_of(trial, side) == 0)
            return false;
    if (factor[LEFT_FACTOR].operands & factor[RIGHT_FACTOR].operands && choice->sides != 3)
        return false;
    return !is_shallow || choice->class_bits >= LEAST_SHALLOW_CLASS_BITS;
}

/* The most classes that the budget allows, or else the cheapest choice. */
static struct choice choose(const struct trial *trial)
{
    int least = trial->problem.op == GP_CONV ? LEAST_CONV_CLASS_BITS : LEAST_CLASS_BITS;
    struct choice best = make_choice(trial, 0, 1);
    for (int bits = MOST_CLASS_BITS; bits >= least && best.cost > BUDGET; bits--)
        for (unsigned sides = 1; sides < 1u << FACTORS; sides++) {
            struct choice choice = make_choice(trial, sides, bits);
            if (is_possible(trial, &choice) && choice.cost < best.cost)
                best = choice;
        }
    return best;
}

static void pool_factor(struct trial *trial, enum side side, struct pool pool)
{
    const struct factor *factor = &trial->factor[side];
    enum axis along = factor->axis == ROW ? COLUMN : ROW;
    int64_t per_item = items_of(trial, side) > 1 ? lines_of(trial, side) : 0;
    for (int operand = 0; operand < OPERANDS; operand++) {
        struct tensor *tensor = &trial->tensor[operand];
        if (!(factor->operands & 1u << operand))
            continue;
        tensor->pool = pool;
        tensor->line.weight[ITEM] = per_item;
        tensor->line.weight[factor->axis] = 1;
        tensor->depth.weight[along] = 1;
        tensor->place.weight[along] = tensor->size[INNER];
        tensor->place.weight[INNER] = 1;
    }
    trial->lookup.pool[side] = pool;
    trial->lookup.line[side].weight[ITEM] = per_item;
    trial->lookup.line[side].weight[side == LEFT_FACTOR ? ROW : COLUMN] = 1;
}

void trial_plan_pools(struct trial *trial, uint64_t *random)
{
    struct choice choice = choose(trial);
    const struct terms *terms = &trial->terms;
    struct lookup *lookup = &trial->lookup;
    trial->terms = choice.terms;
    /* Unsigned, since trial_fit has yet to refuse a table whose size overflows. */
    uint64_t per_inner = (uint64_t)(terms->products * terms->segments * terms->columns);
    uint64_t per_row = per_inner * (uint64_t)terms->inner;
    *lookup = (struct lookup){
        .first.weight = {terms->items > 1 ? (int64_t)(per_row * (uint64_t)terms->rows) : 0,
                         choice.sides & 1u << LEFT_FACTOR ? 0 : (int64_t)per_row,
                         choice.sides & 1u << RIGHT_FACTOR ? 0 : 1, (int64_t)per_inner},
        .class_stride = {(int64_t)per_row, 1},
        .term_stride = terms->columns,
        .products = terms->products,
        .segments = terms->segments,
    };
    bool is_one_operand =
        trial->factor[LEFT_FACTOR].operands & trial->factor[RIGHT_FACTOR].operands;
    struct pool pool = {0, choice.class_bits, choice.line_bits, terms->segments};
    for (enum side side = 0; side < FACTORS; side++) {
        if (side == LEFT_FACTOR || !is_one_operand)
            pool.salt = gp_random_next(random);
        if (choice.sides & 1u << side)
            pool_factor(trial, side, pool);
    }
}
