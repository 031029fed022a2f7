/* The passes that move expressions into lets: out of loops, and together where they repeat. */
#include "ir/source.h"

#include "base/number.h"

#include <limits.h>
#include <string.h>

static struct gp_statement **insert(struct gp_statement **link, struct gp_statement *statement)
{
    statement->next = *link;
    *link = statement;
    return &statement->next;
}

/* How many loops must enclose an expression; INT_MAX if it must stay where it is. */
static int level_of(const struct gp_expr *expr)
{
    if (expr->variable)
        return expr->variable->is_mutable ? INT_MAX : expr->variable->level;
    /* A condition around it may be all that keeps a divisor from being zero. */
    if ((expr->kind == GP_EXPR_DIV || expr->kind == GP_EXPR_MOD) && expr->operand[1]->least <= 0)
        return INT_MAX;
    int level = 0;
    for (int i = 0; i < 3 && expr->operand[i]; i++)
        level = (int)gp_max(level, level_of(expr->operand[i]));
    return level;
}

/* A variable with a constant added or multiplied in is as clear as a name, and as cheap. */
static bool is_worth_a_name(const struct gp_expr *expr)
{
    const struct gp_expr *a = expr->operand[0], *b = expr->operand[1];
    if (!a || expr->kind > GP_EXPR_XOR)
        return false;
    return expr->kind > GP_EXPR_MUL || b->kind != GP_EXPR_CONSTANT ||
           (expr->kind == GP_EXPR_MUL && a->operand[0]);
}

/* An expression of a statement. */
struct use {
    const struct gp_statement *statement;
    int index;
};

/* What the expression is for: its let, the array that it indexes, or the line's first name. */
static const char *subject_of(struct gp_pool *pool, struct use use)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz_0123456789";
    if (use.statement->variable)
        return use.statement->variable->name;
    const char *text = use.statement->text, *end = text;
    if (!text)
        return "edge";
    for (int hole = 0; hole <= use.index; hole++)
        end = strchr(end, GP_HOLE) + 1;
    for (end--; end > text && strchr(" +[(", end[-1]);)
        end--;
    const char *start = end;
    while (start > text && strchr(letters, start[-1]))
        start--;
    if (start == end) {
        text += strncmp(text, "const ", 6) == 0 ? strcspn(text + 6, " ") + 6 : 0;
        start = text + strcspn(text, letters);
        end = start + strspn(start, letters);
    }
    return gp_pool_text(pool, "%.*s", (int)(end - start), start);
}

/* A let for `value`, named by what it is made of if that is simple, and else by its first use. */
static struct gp_statement *make_let(struct gp_source *out, struct use use,
                                     const struct gp_expr *value)
{
    const struct gp_expr *a = value->operand[0], *b = value->operand[1];
    bool is_constant = b->kind == GP_EXPR_CONSTANT;
    const char *role = value->kind == GP_EXPR_DIV                                 ? "div"
                       : value->kind == GP_EXPR_MOD                               ? "mod"
                       : value->kind == GP_EXPR_XOR                               ? "swizzle"
                       : value->kind == GP_EXPR_MIN || value->kind == GP_EXPR_MAX ? "clamped"
                       : value->kind == GP_EXPR_MUL && !is_constant               ? "line"
                                                                                  : "offset";
    if (a->variable && is_constant && (value->kind == GP_EXPR_DIV || value->kind == GP_EXPR_MOD))
        return gp_statement_let(
            out, gp_text(out, "%s_%s_%d", a->variable->name, role, (int)b->constant), value);
    if (a->variable && b->variable && value->kind == GP_EXPR_MUL &&
        strncmp(a->variable->name, "ld", 2) != 0 && strncmp(b->variable->name, "ld", 2) != 0)
        return gp_statement_let(out, gp_text(out, "%s_by_%s", a->variable->name, b->variable->name),
                                value);
    /* A part of an offset is its origin. */
    const char *subject = subject_of(&out->pool, use), *suffix = strstr(subject, "_offset");
    int length = (int)(suffix ? (size_t)(suffix - subject) : strlen(subject));
    role = suffix && strcmp(role, "offset") == 0 ? "origin" : role;
    return gp_statement_let(out, gp_text(out, "%.*s_%s", length, subject, role), value);
}

struct hoister {
    struct gp_source *out;
    struct use use;
    struct gp_statement **before[GP_MOST_DEPTH]; /* the link to each loop that is open */
    struct gp_statement **first[GP_MOST_DEPTH];  /* and to what has been moved out of it */
    int depth;
};

static const struct gp_expr *hoist_expr(void *context, const struct gp_expr *expr)
{
    struct hoister *hoister = context;
    struct gp_pool *pool = &hoister->out->pool;
    int level = level_of(expr), depth = hoister->depth;
    if (level >= depth || !is_worth_a_name(expr))
        return gp_expr_map(pool, expr, hoist_expr, hoister);
    hoister->depth = level;
    expr = gp_expr_map(pool, expr, hoist_expr, hoister);
    hoister->depth = depth;
    for (struct gp_statement **at = hoister->first[level]; at != hoister->before[level];
         at = &(*at)->next)
        if (gp_expr_equal((*at)->exprs[0], expr))
            return gp_expr_variable(pool, (*at)->variable);
    struct gp_statement *let = make_let(hoister->out, hoister->use, expr);
    let->variable->level = level;
    hoister->before[level] = insert(hoister->before[level], let);
    return gp_expr_variable(pool, let->variable);
}

static void hoist(struct hoister *hoister, struct gp_statement **link)
{
    for (int depth = hoister->depth; *link; hoister->depth = depth) {
        struct gp_statement *at = *link;
        int level = at->kind == GP_LET ? (int)gp_min(level_of(at->exprs[0]), depth) : depth;
        hoister->depth = level;
        for (int i = 0; i < at->expr_count; i++) {
            hoister->use = (struct use){at, i};
            at->exprs[i] = hoist_expr(hoister, at->exprs[i]);
        }
        if (at->kind == GP_FOR) {
            hoister->first[hoister->depth] = link;
            hoister->before[hoister->depth++] = link;
        }
        if (at->variable)
            at->variable->level = hoister->depth;
        hoist(hoister, &at->body);
        hoist(hoister, &at->otherwise);
        if (level < depth) {
            *link = at->next;
            hoister->before[level] = insert(hoister->before[level], at);
        } else {
            link = &at->next;
        }
    }
}

void gp_pass_hoist(struct gp_source *out)
{
    struct hoister hoister = {.out = out};
    hoist(&hoister, &out->statements);
}

enum { BUCKETS = 64 };

/* The expressions of one list of statements, at any depth. */
struct sharer {
    struct gp_source *out;
    struct use use;
    struct candidate {
        const struct gp_expr *expr, *name;
        const struct gp_statement *first;
        bool is_shared;
        struct candidate *next;
    } * buckets[BUCKETS];
    const struct gp_statement *current; /* the statement of the list that is being visited */
    bool is_inside;                     /* within the body of that statement */
    struct gp_statement **before;       /* the link to it */
};

static struct candidate *find(struct sharer *sharer, const struct gp_expr *expr)
{
    struct candidate *candidate = sharer->buckets[expr->hash % BUCKETS];
    while (candidate && !gp_expr_equal(candidate->expr, expr))
        candidate = candidate->next;
    return candidate;
}

/* What repeats only inside one statement's body is left for that body. */
static const struct gp_expr *count_expr(void *context, const struct gp_expr *expr)
{
    struct sharer *sharer = context;
    if (is_worth_a_name(expr) && level_of(expr) != INT_MAX) {
        struct candidate *candidate = find(sharer, expr);
        if (candidate) {
            candidate->is_shared |= candidate->first != sharer->current || !sharer->is_inside;
            return expr;
        }
        struct candidate **bucket = &sharer->buckets[expr->hash % BUCKETS];
        candidate = gp_pool_take(&sharer->out->pool, sizeof *candidate);
        *candidate = (struct candidate){.expr = expr, .first = sharer->current, .next = *bucket};
        *bucket = candidate;
    }
    return gp_expr_map(&sharer->out->pool, expr, count_expr, sharer);
}

static const struct gp_expr *share_expr(void *context, const struct gp_expr *expr)
{
    struct sharer *sharer = context;
    struct gp_pool *pool = &sharer->out->pool;
    struct candidate *candidate = find(sharer, expr);
    if (candidate && candidate->name)
        return candidate->name;
    const struct gp_expr *shared = gp_expr_map(pool, expr, share_expr, sharer);
    if (!candidate || !candidate->is_shared)
        return shared;
    const struct gp_statement *current = sharer->current;
    if (current->kind == GP_LET && current->exprs[0] == expr) {
        candidate->name = gp_expr_variable(pool, current->variable);
        return shared;
    }
    struct gp_statement *let = make_let(sharer->out, sharer->use, shared);
    sharer->before = insert(sharer->before, let);
    return candidate->name = gp_expr_variable(pool, let->variable);
}

static void visit(struct sharer *sharer, struct gp_statement *statement, gp_expr_change *change)
{
    sharer->is_inside = statement != sharer->current;
    for (int i = 0; i < statement->expr_count; i++) {
        sharer->use = (struct use){statement, i};
        statement->exprs[i] = change(sharer, statement->exprs[i]);
    }
    for (struct gp_statement *at = statement->body; at; at = at->next)
        visit(sharer, at, change);
    for (struct gp_statement *at = statement->otherwise; at; at = at->next)
        visit(sharer, at, change);
}

static void share_list(struct gp_source *out, struct gp_statement **list)
{
    struct sharer sharer = {.out = out};
    for (struct gp_statement *at = *list; at; at = at->next) {
        sharer.current = at;
        visit(&sharer, at, count_expr);
    }
    for (struct gp_statement **link = list; *link;) {
        struct gp_statement *at = *link;
        sharer.current = at;
        sharer.before = link;
        visit(&sharer, at, share_expr);
        link = &at->next;
    }
}

static void share_bodies(struct gp_source *out, struct gp_statement *list)
{
    for (; list; list = list->next) {
        /* A let between the cases of a switch would be jumped over. */
        if (list->kind != GP_BLOCK || strncmp(list->text, "switch", 6) != 0)
            share_list(out, &list->body);
        share_list(out, &list->otherwise);
        share_bodies(out, list->body);
        share_bodies(out, list->otherwise);
    }
}

void gp_pass_share(struct gp_source *out)
{
    share_bodies(out, out->statements);
}
