/* Evaluating a formula as Python would, in 64-bit integers and doubles. */
#include "formula_tree.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

struct evaluation {
    struct scope *scope;
    struct value item;
    struct gp_error *err;
};

struct value value_of_integer(int64_t integer)
{
    return (struct value){.kind = VALUE_INTEGER, .integer = integer, .real = (double)integer};
}

struct value value_of_real(double real)
{
    return (struct value){.kind = VALUE_REAL, .real = real};
}

bool value_is_number(const struct value *value)
{
    return value->kind == VALUE_INTEGER || value->kind == VALUE_REAL;
}

bool value_is_true(const struct value *value)
{
    return value->kind == VALUE_TEXT   ? *value->text != '\0'
           : value->kind == VALUE_REAL ? value->real != 0
                                       : value->integer != 0;
}

/* Negative, 0 or positive, for two numbers. */
static int order_of(const struct value *a, const struct value *b)
{
    if (a->kind == VALUE_INTEGER && b->kind == VALUE_INTEGER)
        return (a->integer > b->integer) - (a->integer < b->integer);
    return (a->real > b->real) - (a->real < b->real);
}

bool value_equals(const struct value *a, const struct value *b)
{
    if (value_is_number(a) && value_is_number(b))
        return order_of(a, b) == 0;
    if (a->kind != b->kind)
        return false;
    if (a->kind == VALUE_TEXT)
        return a->text && b->text && strcmp(a->text, b->text) == 0;
    bool is_same = a->integer == b->integer;
    for (int64_t i = 0; is_same && i < a->integer; i++)
        is_same = value_equals(&a->items[i], &b->items[i]);
    return is_same;
}

static enum gp_status spend(struct evaluation *run, int64_t steps)
{
    run->scope->fuel -= steps;
    return run->scope->fuel < 0 ? gp_fail(run->err, "the limit on steps of evaluation is reached")
                                : GP_OK;
}

static enum gp_status make_list(struct evaluation *run, double length, struct value *list,
                                struct value **items)
{
    if (length > FORMULA_ITEMS)
        return gp_fail(run->err, "a list is longer than the limit of %d items", FORMULA_ITEMS);
    GP_TRY(spend(run, 4 * (int64_t)length));
    *items = arena_take(run->scope->arena, (size_t)length, sizeof **items);
    *list = (struct value){.kind = VALUE_LIST, .integer = (int64_t)length, .items = *items};
    return *items ? GP_OK : gp_fail(run->err, "its lists need too much memory");
}

static enum gp_status need_list(struct evaluation *run, const struct value *value)
{
    return value->kind == VALUE_LIST ? GP_OK : gp_fail(run->err, "a list is needed");
}

static enum gp_status need_numbers(struct evaluation *run, const struct value *a,
                                   const struct value *b)
{
    return value_is_number(a) && value_is_number(b) ? GP_OK
                                                    : gp_fail(run->err, "a number is needed");
}

/* False on overflow. */
static bool raise_integer(int64_t base, int64_t exponent, int64_t *result)
{
    for (*result = 1; exponent > 0; exponent /= 2)
        if ((exponent % 2 && __builtin_mul_overflow(*result, base, result)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return false;
    return true;
}

/* False on overflow. Python rounds quotients down, and a remainder has the divisor's sign. */
static bool integer_arithmetic(enum node_kind kind, int64_t a, int64_t b, int64_t *result)
{
    if (kind == NODE_ADD)
        return !__builtin_add_overflow(a, b, result);
    if (kind == NODE_SUBTRACT)
        return !__builtin_sub_overflow(a, b, result);
    if (kind == NODE_MULTIPLY)
        return !__builtin_mul_overflow(a, b, result);
    if (kind == NODE_POWER)
        return raise_integer(a, b, result);
    if (a == INT64_MIN || b == 0)
        return false;
    bool rounds_up = a % b != 0 && (a < 0) != (b < 0);
    *result = kind == NODE_MODULO ? a % b + (rounds_up ? b : 0) : a / b - rounds_up;
    return true;
}

static double real_arithmetic(enum node_kind kind, double a, double b)
{
    if (kind == NODE_MODULO || kind == NODE_FLOOR_DIVIDE) {
        double rest = fmod(a, b);
        rest += rest != 0 && (rest < 0) != (b < 0) ? b : 0;
        return kind == NODE_MODULO ? rest : round((a - rest) / b);
    }
    return kind == NODE_ADD        ? a + b
           : kind == NODE_SUBTRACT ? a - b
           : kind == NODE_MULTIPLY ? a * b
           : kind == NODE_DIVIDE   ? a / b
                                   : pow(a, b);
}

static enum gp_status arithmetic(struct evaluation *run, enum node_kind kind, const struct value *a,
                                 const struct value *b, struct value *result)
{
    if (kind == NODE_ADD && a->kind == VALUE_LIST && b->kind == VALUE_LIST) {
        struct value *items;
        GP_TRY(make_list(run, (double)(a->integer + b->integer), result, &items));
        for (int64_t i = 0; i < result->integer; i++)
            items[i] = i < a->integer ? a->items[i] : b->items[i - a->integer];
        return GP_OK;
    }
    GP_TRY(need_numbers(run, a, b));
    if (b->real == 0 && (kind == NODE_DIVIDE || kind == NODE_FLOOR_DIVIDE || kind == NODE_MODULO))
        return gp_fail(run->err, "division by zero");
    int64_t integer = 0;
    bool is_whole = a->kind == VALUE_INTEGER && b->kind == VALUE_INTEGER && kind != NODE_DIVIDE &&
                    (kind != NODE_POWER || b->integer >= 0);
    if (is_whole && !integer_arithmetic(kind, a->integer, b->integer, &integer))
        return gp_fail(run->err, "a result does not fit in 64 bits");
    *result = is_whole ? value_of_integer(integer)
                       : value_of_real(real_arithmetic(kind, a->real, b->real));
    return isfinite(result->real) ? GP_OK : gp_fail(run->err, "a result is not a finite number");
}

static enum gp_status compare(struct evaluation *run, enum node_kind kind, const struct value *a,
                              const struct value *b, bool *holds)
{
    if (kind == NODE_IN || kind == NODE_NOT_IN) {
        bool is_in = false;
        GP_TRY(need_list(run, b));
        GP_TRY(spend(run, b->integer));
        for (int64_t i = 0; i < b->integer && !is_in; i++)
            is_in = value_equals(a, &b->items[i]);
        *holds = is_in == (kind == NODE_IN);
    } else if (kind == NODE_EQUAL || kind == NODE_UNEQUAL) {
        *holds = value_equals(a, b) == (kind == NODE_EQUAL);
    } else {
        GP_TRY(need_numbers(run, a, b));
        int request = order_of(a, b);
        *holds = request == 0 ? kind == NODE_AT_MOST || kind == NODE_AT_LEAST
                              : (request < 0) == (kind == NODE_AT_MOST || kind == NODE_LESS);
    }
    return GP_OK;
}

static enum gp_status evaluate(struct evaluation *run, const struct node *node,
                               struct value *result);

static enum gp_status evaluate_chain(struct evaluation *run, const struct node *node,
                                     struct value *result)
{
    struct value left, right;
    bool holds = true;
    GP_TRY(evaluate(run, node->first, &left));
    for (const struct node *link = node->first->next; link && holds; link = link->next) {
        GP_TRY(evaluate(run, link->first, &right));
        GP_TRY(compare(run, link->kind, &left, &right, &holds));
        left = right;
    }
    *result = value_of_integer(holds);
    return GP_OK;
}

/* Lists of lists are left out: they would let a short formula take very long. */
static enum gp_status evaluate_item(struct evaluation *run, const struct node *node,
                                    struct value *item)
{
    GP_TRY(evaluate(run, node, item));
    return item->kind == VALUE_LIST ? gp_fail(run->err, "a list of lists is not supported") : GP_OK;
}

static enum gp_status evaluate_operands(struct evaluation *run, const struct node *node,
                                        struct value *list)
{
    struct value *items;
    GP_TRY(make_list(run, node->count, list, &items));
    for (const struct node *operand = node->first; operand; operand = operand->next)
        GP_TRY(evaluate_item(run, operand, items++));
    return GP_OK;
}

static enum gp_status evaluate_each(struct evaluation *run, const struct node *node,
                                    struct value *result)
{
    const struct node *element = node->first, *condition = element->next->next;
    struct value source, *items, is_wanted = value_of_integer(true);
    GP_TRY(evaluate(run, element->next, &source));
    GP_TRY(need_list(run, &source));
    GP_TRY(make_list(run, (double)source.integer, result, &items));
    result->integer = 0;
    for (int64_t i = 0; i < source.integer; i++) {
        run->item = source.items[i];
        if (condition)
            GP_TRY(evaluate(run, condition, &is_wanted));
        if (value_is_true(&is_wanted))
            GP_TRY(evaluate_item(run, element, &items[result->integer++]));
    }
    return GP_OK;
}

static enum gp_status evaluate_range(struct evaluation *run, const struct node *node,
                                     struct value *result)
{
    struct value given, *items;
    int64_t bounds[] = {0, 0, 1}; /* start, stop and step */
    GP_TRY(evaluate_operands(run, node, &given));
    bool is_sound = given.integer >= 1 && given.integer <= 3;
    for (int i = 0; is_sound && i < given.integer; i++) {
        is_sound = given.items[i].kind == VALUE_INTEGER && fabs(given.items[i].real) < 0x1p52;
        bounds[given.integer == 1 ? 1 : i] = given.items[i].integer;
    }
    if (!is_sound || bounds[2] == 0)
        return gp_fail(run->err, "range takes one to three integers below 2^52, and no step of 0");
    double length = ceil((double)(bounds[1] - bounds[0]) / (double)bounds[2]);
    GP_TRY(make_list(run, fmax(length, 0), result, &items));
    for (int64_t i = 0; i < result->integer; i++)
        items[i] = value_of_integer(bounds[0] + i * bounds[2]);
    return GP_OK;
}

static enum gp_status evaluate_extreme(struct evaluation *run, const struct node *node,
                                       struct value *result)
{
    struct value list;
    if (node->count != 1)
        GP_TRY(evaluate_operands(run, node, &list));
    else if (node->first->kind == NODE_VARIABLE &&
             run->scope->variables[node->first->variable].choices)
        list = *run->scope->variables[node->first->variable].choices;
    else
        GP_TRY(evaluate(run, node->first, &list));
    GP_TRY(need_list(run, &list));
    if (list.integer == 0)
        return gp_fail(run->err, "min and max need a number");
    GP_TRY(spend(run, list.integer));
    *result = list.items[0];
    for (int64_t i = 0; i < list.integer; i++) {
        GP_TRY(need_numbers(run, result, &list.items[i]));
        if (order_of(&list.items[i], result) == (node->kind == NODE_MAX ? 1 : -1))
            *result = list.items[i];
    }
    return GP_OK;
}

static enum gp_status evaluate_pair(struct evaluation *run, const struct node *node,
                                    struct value *result)
{
    struct value a, b;
    GP_TRY(evaluate(run, node->first, &a));
    GP_TRY(evaluate(run, node->last, &b));
    if (node->kind != NODE_INDEX)
        return arithmetic(run, node->kind, &a, &b, result);
    GP_TRY(need_list(run, &a));
    if (b.kind != VALUE_INTEGER || b.integer < -a.integer || b.integer >= a.integer)
        return gp_fail(run->err, "an index is outside its list");
    *result = a.items[b.integer + (b.integer < 0 ? a.integer : 0)];
    return GP_OK;
}

static enum gp_status evaluate(struct evaluation *run, const struct node *node,
                               struct value *result)
{
    GP_TRY(spend(run, 1));
    switch (node->kind) {
    case NODE_CONSTANT:
        *result = node->constant;
        return GP_OK;
    case NODE_VARIABLE:
        *result = run->scope->variables[node->variable].value;
        return GP_OK;
    case NODE_ITEM:
        *result = run->item;
        return GP_OK;
    case NODE_LIST:
        return evaluate_operands(run, node, result);
    case NODE_EACH:
        return evaluate_each(run, node, result);
    case NODE_RANGE:
        return evaluate_range(run, node, result);
    case NODE_AS_LIST:
        if (node->count != 1)
            return gp_fail(run->err, "list takes one argument");
        GP_TRY(evaluate(run, node->first, result));
        return need_list(run, result);
    case NODE_MIN:
    case NODE_MAX:
        return evaluate_extreme(run, node, result);
    case NODE_OR:
    case NODE_AND:
        GP_TRY(evaluate(run, node->first, result));
        return value_is_true(result) == (node->kind == NODE_OR) ? GP_OK
                                                                : evaluate(run, node->last, result);
    case NODE_NOT:
        GP_TRY(evaluate(run, node->first, result));
        *result = value_of_integer(!value_is_true(result));
        return GP_OK;
    case NODE_CHOICE:
        GP_TRY(evaluate(run, node->first->next, result));
        return evaluate(run, value_is_true(result) ? node->first : node->last, result);
    case NODE_CHAIN:
        return evaluate_chain(run, node, result);
    default:
        return evaluate_pair(run, node, result);
    }
}

enum gp_status formula_evaluate(const struct formula *formula, struct scope *scope,
                                struct value *value, struct gp_error *err)
{
    struct gp_error fault;
    struct evaluation run = {.scope = scope, .err = &fault};
    if (evaluate(&run, formula->root, value) == GP_OK)
        return GP_OK;
    return gp_fail(err, "in \"%.60s%s\": %s", formula->text,
                   strlen(formula->text) > 60 ? "..." : "", fault.message);
}
