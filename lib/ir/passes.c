/* The list of passes, and those that substitute: unroll, simplify and tidy. */
#include "ir/source.h"

#include <stdlib.h>
#include <string.h>

const struct gp_pass gp_passes[] = {
    {"unroll", gp_pass_unroll}, {"simplify", gp_pass_simplify}, {"hoist", gp_pass_hoist},
    {"share", gp_pass_share},   {"tidy", gp_pass_tidy},         {NULL, NULL},
};

void gp_source_optimise(struct gp_source *out)
{
    GP_ASSERT(&out->pool, out->depth == 0);
    for (const struct gp_pass *pass = gp_passes; pass->name; pass++) {
        pass->run(out);
        if (gp_log_enabled(GP_LOG_TRACE)) {
            char *text = gp_source_print(out);
            gp_log(GP_LOG_TRACE, "=== After %s\n%s", pass->name, text);
            free(text);
        }
    }
}

/* Puts each variable's `value`, if it has one, in its place. */
static const struct gp_expr *substitute(void *pool, const struct gp_expr *expr)
{
    if (expr->variable)
        return expr->variable->value ? expr->variable->value
                                     : gp_expr_variable(pool, expr->variable);
    return gp_expr_map(pool, expr, substitute, pool);
}

/* Puts a list of statements in place of one, in braces if they declare names in their text. */
static struct gp_statement **splice(struct gp_source *out, struct gp_statement **link,
                                    struct gp_statement *list)
{
    bool declares = false;
    for (const struct gp_statement *at = list; at; at = at->next) {
        size_t word =
            at->kind == GP_LINE ? strspn(at->text, "abcdefghijklmnopqrstuvwxyz_0123456789") : 0;
        declares |= word > 0 && at->text[word] == ' ' && !strchr("=+-^", at->text[word + 1]) &&
                    strncmp(at->text, "asm ", 4) != 0;
    }
    if (declares) {
        struct gp_statement *block = gp_pool_take(&out->pool, sizeof *block);
        *block = (struct gp_statement){.kind = GP_BLOCK, .text = "", .body = list};
        list = block;
    }
    struct gp_statement *rest = *link;
    for (*link = list; *link;)
        link = &(*link)->next;
    *link = rest;
    return link;
}

/* Copies a list, with new variables for those that it defines and its marked loops expanded. */
static struct gp_statement *expand(struct gp_source *out, const struct gp_statement *list)
{
    struct gp_pool *pool = &out->pool;
    struct gp_statement *head = NULL, **end = &head;
    for (; list; list = list->next) {
        struct gp_variable *old = list->variable;
        if (list->kind == GP_FOR && list->loop >= GP_UNROLLED &&
            (list->loop == GP_EXPANDED || list->exprs[1]->constant <= 1)) {
            for (int64_t round = 0; round < list->exprs[1]->constant; round++) {
                old->value = gp_expr_constant(pool, round);
                end = splice(out, end, expand(out, list->body));
            }
            continue;
        }
        struct gp_statement *copy = gp_pool_take(pool, sizeof *copy);
        *copy = *list;
        copy->exprs = gp_pool_take(pool, list->expr_count * sizeof *copy->exprs);
        for (int i = 0; i < list->expr_count; i++)
            copy->exprs[i] = substitute(pool, list->exprs[i]);
        if (old) {
            copy->variable = gp_variable_make(pool, old->name, old->least, old->most);
            copy->variable->is_mutable = old->is_mutable;
            old->value = gp_expr_variable(pool, copy->variable);
        }
        copy->body = expand(out, list->body);
        copy->otherwise = expand(out, list->otherwise);
        copy->next = NULL;
        *end = copy;
        end = &copy->next;
    }
    return head;
}

void gp_pass_unroll(struct gp_source *out)
{
    out->statements = expand(out, out->statements);
}

static bool is_mutable(const struct gp_expr *expr)
{
    return expr->variable && expr->variable->is_mutable;
}

static void simplify(struct gp_source *out, struct gp_statement **link)
{
    while (*link) {
        struct gp_statement *at = *link;
        for (int i = 0; i < at->expr_count; i++)
            at->exprs[i] = gp_expr_simplify(&out->pool, substitute(&out->pool, at->exprs[i]));
        if (at->kind == GP_LET) {
            const struct gp_expr *value = at->exprs[0];
            at->variable->least = value->least;
            at->variable->most = value->most;
            if (!value->operand[0] && !is_mutable(value))
                at->variable->value = value;
        }
        simplify(out, &at->body);
        simplify(out, &at->otherwise);
        if (at->kind == GP_IF && at->exprs[0]->kind == GP_EXPR_CONSTANT) {
            *link = at->next;
            link = splice(out, link, at->exprs[0]->constant ? at->body : at->otherwise);
        } else {
            link = &at->next;
        }
    }
}

void gp_pass_simplify(struct gp_source *out)
{
    simplify(out, &out->statements);
    gp_pass_tidy(out);
}

static void count_uses(const struct gp_expr *expr)
{
    if (expr->variable)
        expr->variable->uses++;
    for (int i = 0; i < 3 && expr->operand[i]; i++)
        count_uses(expr->operand[i]);
}

static void replace_aliases(struct gp_source *out, struct gp_statement *list)
{
    for (; list; list = list->next) {
        for (int i = 0; i < list->expr_count; i++)
            list->exprs[i] = substitute(&out->pool, list->exprs[i]);
        if (list->variable)
            list->variable->uses = 0;
        if (list->kind == GP_LET && list->variable && list->exprs[0]->variable &&
            !is_mutable(list->exprs[0]))
            list->variable->value = list->exprs[0];
        replace_aliases(out, list->body);
        replace_aliases(out, list->otherwise);
    }
}

/* Works from the end, so that a let which only unused lets use goes too. */
static struct gp_statement *drop_unused(struct gp_statement *list)
{
    if (!list)
        return NULL;
    list->next = drop_unused(list->next);
    list->body = drop_unused(list->body);
    list->otherwise = drop_unused(list->otherwise);
    bool is_control = list->kind == GP_IF || list->kind == GP_FOR;
    if (list->kind == GP_LET ? list->variable->uses == 0
                             : is_control && !list->body && !list->otherwise)
        return list->next;
    for (int i = 0; i < list->expr_count; i++)
        count_uses(list->exprs[i]);
    return list;
}

void gp_pass_tidy(struct gp_source *out)
{
    replace_aliases(out, out->statements);
    out->statements = drop_unused(out->statements);
}
