/* Simplification, by way of flat sums of terms, with the ranges of variables. */
#include "ir/expr.h"

#include "base/number.h"

#include <stdlib.h>

enum { MOST_TERMS = 24, MOST_FACTOR = 1 << 24 };

/* constant + the sum of factor * atom. An atom is anything but a sum or a constant multiple. */
struct sum {
    struct gp_pool *pool;
    struct term {
        int64_t factor;
        const struct gp_expr *atom;
    } terms[MOST_TERMS];
    int count;
    int64_t constant;
    bool is_full; /* too many terms, or too large a factor: the sum is not to be used */
};

static const struct gp_expr *reduce(struct gp_pool *pool, enum gp_expr_kind kind,
                                    const struct gp_expr *a, const struct gp_expr *b);

static bool is_constant(const struct gp_expr *expr)
{
    return expr->kind == GP_EXPR_CONSTANT;
}

/* Higher for an expression whose newest variable was defined later, or may change. */
static int age(const struct gp_expr *expr)
{
    if (expr->variable)
        return expr->variable->id + (expr->variable->is_mutable ? 1 << 28 : 0);
    int newest = -1;
    for (int i = 0; i < 3 && expr->operand[i]; i++)
        newest = (int)gp_max(newest, age(expr->operand[i]));
    return newest;
}

static bool goes_before(const struct gp_expr *a, const struct gp_expr *b)
{
    return age(a) != age(b) ? age(a) < age(b) : a->hash < b->hash;
}

static void add_term(struct sum *sum, int64_t factor, const struct gp_expr *atom)
{
    int i = 0;
    while (i < sum->count && goes_before(sum->terms[i].atom, atom))
        i++;
    if (i < sum->count && gp_expr_equal(sum->terms[i].atom, atom)) {
        sum->terms[i].factor += factor;
    } else if (sum->count < MOST_TERMS) {
        for (int j = sum->count++; j > i; j--)
            sum->terms[j] = sum->terms[j - 1];
        sum->terms[i] = (struct term){factor, atom};
    } else {
        sum->is_full = true;
    }
}

static void add(struct sum *sum, int64_t factor, const struct gp_expr *expr)
{
    const struct gp_expr *a = expr->operand[0], *b = expr->operand[1];
    if (llabs(factor) > MOST_FACTOR || (is_constant(expr) && llabs(expr->constant) > INT32_MAX)) {
        sum->is_full = true;
    } else if (is_constant(expr)) {
        sum->constant += factor * expr->constant;
    } else if (expr->kind == GP_EXPR_ADD || expr->kind == GP_EXPR_SUB) {
        add(sum, factor, a);
        add(sum, expr->kind == GP_EXPR_ADD ? factor : -factor, b);
    } else if (expr->kind == GP_EXPR_MUL && is_constant(b) && llabs(b->constant) <= MOST_FACTOR) {
        add(sum, factor * b->constant, a);
    } else {
        add_term(sum, factor, expr);
    }
}

static const struct gp_expr *append(struct gp_pool *pool, const struct gp_expr *total,
                                    int64_t factor, const struct gp_expr *atom)
{
    if (factor == 0)
        return total;
    const struct gp_expr *term = gp_expr_constant(pool, total ? llabs(factor) : factor);
    if (atom && factor == -1 && !total)
        return gp_expr_make(pool, GP_EXPR_SUB, gp_expr_constant(pool, 0), atom, NULL);
    if (atom)
        term = term->constant == 1 ? atom : gp_expr_make(pool, GP_EXPR_MUL, atom, term, NULL);
    return total ? gp_expr_make(pool, factor > 0 ? GP_EXPR_ADD : GP_EXPR_SUB, total, term, NULL)
                 : term;
}

static const struct gp_expr *rebuild(const struct sum *sum)
{
    /* Begin with something positive, if there is anything: n - i, not 0 - i + n. */
    int first = 0;
    while (first < sum->count && sum->terms[first].factor <= 0)
        first++;
    const struct gp_expr *total =
        first < sum->count
            ? append(sum->pool, NULL, sum->terms[first].factor, sum->terms[first].atom)
            : append(sum->pool, NULL, sum->constant, NULL);
    for (int i = 0; i < sum->count; i++)
        if (i != first)
            total = append(sum->pool, total, sum->terms[i].factor, sum->terms[i].atom);
    if (first < sum->count)
        total = append(sum->pool, total, sum->constant, NULL);
    return total ? total : gp_expr_constant(sum->pool, 0);
}

static struct sum flatten(struct gp_pool *pool, const struct gp_expr *expr)
{
    struct sum sum = {.pool = pool};
    add(&sum, 1, expr);
    return sum;
}

/* Multiplies out, unless both are sums of several terms. Null if it cannot. */
static const struct gp_expr *multiply(struct gp_pool *pool, const struct gp_expr *a,
                                      const struct gp_expr *b)
{
    struct sum x = flatten(pool, a), y = flatten(pool, b), product = {.pool = pool};
    if (x.is_full || y.is_full ||
        (x.count + (x.constant != 0) > 1 && y.count + (y.constant != 0) > 1))
        return NULL;
    product.constant = x.constant * y.constant;
    for (int j = 0; j < y.count; j++)
        add(&product, x.constant * y.terms[j].factor, y.terms[j].atom);
    for (int i = 0; i < x.count; i++) {
        add(&product, y.constant * x.terms[i].factor, x.terms[i].atom);
        for (int j = 0; j < y.count; j++) {
            const struct gp_expr *p = x.terms[i].atom, *q = y.terms[j].atom;
            bool is_swapped = goes_before(p, q);
            add(&product, x.terms[i].factor * y.terms[j].factor,
                gp_expr_make(pool, GP_EXPR_MUL, is_swapped ? q : p, is_swapped ? p : q, NULL));
        }
    }
    return product.is_full ? NULL : rebuild(&product);
}

/* Writes a as quotient * divisor + rest, with every multiple of the divisor in the quotient. */
static bool separate(struct gp_pool *pool, const struct gp_expr *a, int64_t divisor,
                     const struct gp_expr **quotient, const struct gp_expr **rest)
{
    struct sum all = flatten(pool, a), whole = {.pool = pool}, part = {.pool = pool};
    for (int i = 0; i < all.count; i++) {
        const struct term *term = &all.terms[i];
        if (term->factor % divisor == 0)
            add_term(&whole, term->factor / divisor, term->atom);
        else
            add_term(&part, term->factor, term->atom);
    }
    whole.constant = all.constant / divisor;
    part.constant = all.constant % divisor;
    *quotient = rebuild(&whole);
    *rest = rebuild(&part);
    return !all.is_full && (*rest)->least >= 0 && (whole.count > 0 || whole.constant != 0);
}

/* a / divisor or a % divisor, for a >= 0 and divisor > 0. Null if no rule applies. */
static const struct gp_expr *divide(struct gp_pool *pool, enum gp_expr_kind kind,
                                    const struct gp_expr *a, const struct gp_expr *b)
{
    const struct gp_expr *quotient, *rest, *inner = a->operand[1];
    int64_t divisor = b->constant;
    if (separate(pool, a, divisor, &quotient, &rest)) {
        rest = reduce(pool, kind, rest, b);
        return kind == GP_EXPR_DIV ? reduce(pool, GP_EXPR_ADD, quotient, rest) : rest;
    }
    if (a->kind == kind && is_constant(inner) && inner->constant > 0 && a->operand[0]->least >= 0) {
        if (kind == GP_EXPR_DIV)
            return reduce(pool, kind, a->operand[0], reduce(pool, GP_EXPR_MUL, inner, b));
        if (inner->constant % divisor == 0)
            return reduce(pool, kind, a->operand[0], b);
    }
    if (kind == GP_EXPR_MOD && a->least / divisor == a->most / divisor)
        return reduce(pool, GP_EXPR_SUB, a, gp_expr_constant(pool, a->least / divisor * divisor));
    return NULL;
}

static bool is_truth(const struct gp_expr *expr)
{
    return expr->least >= 0 && expr->most <= 1;
}

/* The rules that need the range of a - b. */
static const struct gp_expr *compare(struct gp_pool *pool, enum gp_expr_kind kind,
                                     const struct gp_expr *a, const struct gp_expr *b)
{
    const struct gp_expr *gap = reduce(pool, GP_EXPR_SUB, a, b);
    if (kind == GP_EXPR_MIN || kind == GP_EXPR_MAX) {
        if (gap->most > 0 && gap->least < 0)
            return NULL;
        return (gap->most <= 0) == (kind == GP_EXPR_MIN) ? a : b;
    }
    gap = gp_expr_make(pool, kind, gap, gp_expr_constant(pool, 0), NULL);
    return gap->least == gap->most ? gap : NULL;
}

static const struct gp_expr *apply_rules(struct gp_pool *pool, const struct gp_expr *expr)
{
    const struct gp_expr *a = expr->operand[0], *b = expr->operand[1];
    struct sum sum;
    switch (expr->kind) {
    case GP_EXPR_ADD:
    case GP_EXPR_SUB:
        sum = flatten(pool, expr);
        return sum.is_full ? NULL : rebuild(&sum);
    case GP_EXPR_MUL:
        return multiply(pool, a, b);
    case GP_EXPR_DIV:
    case GP_EXPR_MOD:
        if (is_constant(b) && b->constant == 1)
            return expr->kind == GP_EXPR_DIV ? a : gp_expr_constant(pool, 0);
        return is_constant(b) && b->constant > 0 && a->least >= 0 ? divide(pool, expr->kind, a, b)
                                                                  : NULL;
    case GP_EXPR_XOR:
        return is_constant(b) && !b->constant ? a : is_constant(a) && !a->constant ? b : NULL;
    case GP_EXPR_AND:
        return a->least > 0 && is_truth(b) ? b : b->least > 0 && is_truth(a) ? a : NULL;
    default:
        return compare(pool, expr->kind, a, b);
    }
}

/* Simplifies one operation on simple operands. */
static const struct gp_expr *reduce(struct gp_pool *pool, enum gp_expr_kind kind,
                                    const struct gp_expr *a, const struct gp_expr *b)
{
    const struct gp_expr *expr = gp_expr_make(pool, kind, a, b, NULL);
    const struct gp_expr *simple = expr->least == expr->most ? NULL : apply_rules(pool, expr);
    expr = simple ? simple : expr;
    return expr->least == expr->most ? gp_expr_constant(pool, expr->least) : expr;
}

const struct gp_expr *gp_expr_simplify(struct gp_pool *pool, const struct gp_expr *expr)
{
    if (!expr->operand[0])
        return expr->least == expr->most ? gp_expr_constant(pool, expr->least) : expr;
    const struct gp_expr *a = gp_expr_simplify(pool, expr->operand[0]);
    const struct gp_expr *b = gp_expr_simplify(pool, expr->operand[1]);
    if (expr->kind != GP_EXPR_SELECT)
        return reduce(pool, expr->kind, a, b);
    const struct gp_expr *c = gp_expr_simplify(pool, expr->operand[2]);
    if (a->least > 0 || a->most < 0 || gp_expr_equal(b, c))
        return b;
    return is_constant(a) ? c : gp_expr_make(pool, GP_EXPR_SELECT, a, b, c);
}
