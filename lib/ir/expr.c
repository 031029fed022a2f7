#include "ir/expr.h"

#include "base/number.h"

#define LARGEST (INT64_C(1) << 61)

static int64_t saturate(int64_t value)
{
    return gp_max(-LARGEST, gp_min(LARGEST, value));
}

static int64_t apply(enum gp_expr_kind kind, int64_t a, int64_t b)
{
    int64_t product;
    switch (kind) {
    case GP_EXPR_ADD:
        return saturate(a + b);
    case GP_EXPR_SUB:
        return saturate(a - b);
    case GP_EXPR_MUL:
        if (__builtin_mul_overflow(a, b, &product))
            return (a < 0) == (b < 0) ? LARGEST : -LARGEST;
        return saturate(product);
    case GP_EXPR_DIV:
        return b ? a / b : 0;
    case GP_EXPR_MOD:
        return b ? a % b : 0;
    case GP_EXPR_MIN:
        return gp_min(a, b);
    case GP_EXPR_MAX:
        return gp_max(a, b);
    case GP_EXPR_XOR:
        return saturate(a ^ b);
    case GP_EXPR_LESS:
        return a < b;
    case GP_EXPR_EQUAL:
        return a == b;
    default:
        return a && b;
    }
}

int64_t gp_expr_evaluate(const struct gp_expr *expr, const int64_t *values)
{
    if (expr->kind == GP_EXPR_CONSTANT)
        return expr->constant;
    if (expr->kind == GP_EXPR_VARIABLE)
        return values[expr->variable->id];
    int64_t first = gp_expr_evaluate(expr->operand[0], values);
    if (expr->kind == GP_EXPR_SELECT)
        return gp_expr_evaluate(expr->operand[first ? 1 : 2], values);
    return apply(expr->kind, first, gp_expr_evaluate(expr->operand[1], values));
}

/* For an operation that is monotonic in each operand, the extremes are at the corners. */
static void bound_by_corners(struct gp_expr *expr, const struct gp_expr *a, const struct gp_expr *b)
{
    expr->least = LARGEST;
    expr->most = -LARGEST;
    for (int corner = 0; corner < 4; corner++) {
        int64_t value =
            apply(expr->kind, corner & 1 ? a->least : a->most, corner & 2 ? b->least : b->most);
        expr->least = gp_min(expr->least, value);
        expr->most = gp_max(expr->most, value);
    }
}

static bool may_be_zero(const struct gp_expr *expr)
{
    return expr->least <= 0 && expr->most >= 0;
}

static bool is_zero(const struct gp_expr *expr)
{
    return expr->least == 0 && expr->most == 0;
}

static void bound(struct gp_expr *expr)
{
    const struct gp_expr *a = expr->operand[0], *b = expr->operand[1], *c = expr->operand[2];
    bool is_fixed = a->least == a->most && b->least == b->most;
    expr->least = -LARGEST;
    expr->most = LARGEST;
    if (expr->kind == GP_EXPR_SELECT) {
        expr->least = gp_min(b->least, c->least);
        expr->most = gp_max(b->most, c->most);
    } else if (expr->kind == GP_EXPR_AND) {
        expr->least = !may_be_zero(a) && !may_be_zero(b);
        expr->most = !is_zero(a) && !is_zero(b);
    } else if (expr->kind == GP_EXPR_EQUAL && !is_fixed) {
        expr->least = 0;
        expr->most = a->least <= b->most && b->least <= a->most;
    } else if (expr->kind == GP_EXPR_MOD && !is_fixed) {
        if (b->least > 0) {
            expr->least = gp_max(gp_min(a->least, 0), 1 - b->most);
            expr->most = gp_min(gp_max(a->most, 0), b->most - 1);
        }
    } else if (expr->kind == GP_EXPR_XOR && !is_fixed) {
        if (a->least >= 0 && b->least >= 0) {
            expr->least = 0;
            expr->most = saturate(INT64_MAX >> (__builtin_clzll(a->most | b->most) - 1));
        }
    } else if (expr->kind != GP_EXPR_DIV || is_fixed || !may_be_zero(b)) {
        bound_by_corners(expr, a, b);
    }
}

static uint64_t combine(uint64_t hash, uint64_t value)
{
    uint64_t state = hash * 31 + value;
    return gp_random_next(&state);
}

struct gp_variable *gp_variable_make(struct gp_pool *pool, const char *name, int64_t least,
                                     int64_t most)
{
    struct gp_variable *variable = gp_pool_take(pool, sizeof *variable);
    GP_ASSERT(pool, least <= most);
    *variable = (struct gp_variable){.name = name,
                                     .id = pool->variable_count++,
                                     .least = saturate(least),
                                     .most = saturate(most)};
    return variable;
}

const struct gp_expr *gp_expr_constant(struct gp_pool *pool, int64_t value)
{
    struct gp_expr *expr = gp_pool_take(pool, sizeof *expr);
    expr->kind = GP_EXPR_CONSTANT;
    expr->constant = expr->least = expr->most = saturate(value);
    expr->hash = combine(expr->kind, (uint64_t)expr->constant);
    return expr;
}

const struct gp_expr *gp_expr_variable(struct gp_pool *pool, struct gp_variable *variable)
{
    struct gp_expr *expr = gp_pool_take(pool, sizeof *expr);
    *expr = (struct gp_expr){.kind = GP_EXPR_VARIABLE,
                             .variable = variable,
                             .hash = combine(GP_EXPR_VARIABLE, (uint64_t)variable->id << 32),
                             .least = variable->least,
                             .most = variable->most};
    return expr;
}

const struct gp_expr *gp_expr_make(struct gp_pool *pool, enum gp_expr_kind kind,
                                   const struct gp_expr *a, const struct gp_expr *b,
                                   const struct gp_expr *c)
{
    GP_ASSERT(pool, kind > GP_EXPR_VARIABLE && a && b && (kind == GP_EXPR_SELECT) == (c != NULL));
    struct gp_expr *expr = gp_pool_take(pool, sizeof *expr);
    *expr = (struct gp_expr){.kind = kind, .operand = {a, b, c}, .hash = kind};
    for (int i = 0; i < 3 && expr->operand[i]; i++)
        expr->hash = combine(expr->hash, expr->operand[i]->hash);
    bound(expr);
    return expr;
}

const struct gp_expr *gp_expr_map(struct gp_pool *pool, const struct gp_expr *expr,
                                  gp_expr_change *change, void *context)
{
    const struct gp_expr *operand[3] = {0};
    bool is_changed = false;
    for (int i = 0; i < 3 && expr->operand[i]; i++) {
        operand[i] = change(context, expr->operand[i]);
        is_changed |= operand[i] != expr->operand[i];
    }
    return is_changed ? gp_expr_make(pool, expr->kind, operand[0], operand[1], operand[2]) : expr;
}

bool gp_expr_equal(const struct gp_expr *a, const struct gp_expr *b)
{
    if (a == b)
        return true;
    if (a->hash != b->hash || a->kind != b->kind || a->constant != b->constant ||
        a->variable != b->variable)
        return false;
    for (int i = 0; i < 3 && a->operand[i]; i++)
        if (!gp_expr_equal(a->operand[i], b->operand[i]))
            return false;
    return true;
}
