#include "ir/source.h"

#include "base/number.h"

#include <string.h>

struct gp_binding {
    const char *name;
    struct gp_variable *variable;
    struct gp_binding *next;
};

/* Declares `text`, the formatted arguments of a variadic function. */
#define FORMAT_TEXT(out, format)                                                                   \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    char *text = gp_pool_vtext(&(out)->pool, format, args);                                        \
    va_end(args)

void gp_source_start(struct gp_source *out, const char *index_type)
{
    out->index_type = index_type;
    out->frames[0].end = out->helpers_end = &out->statements;
}

static void bind(struct gp_source *out, struct gp_binding **list, const char *name,
                 struct gp_variable *variable)
{
    struct gp_binding *binding = gp_pool_take(&out->pool, sizeof *binding);
    *binding = (struct gp_binding){name, variable, *list};
    *list = binding;
}

static struct gp_binding *look_up(struct gp_binding *list, const char *name, size_t length)
{
    while (list && (strlen(list->name) != length || strncmp(list->name, name, length) != 0))
        list = list->next;
    return list;
}

static struct gp_variable *find_variable(void *context, const char *name, size_t length)
{
    struct gp_source *out = context;
    struct gp_binding *binding = look_up(out->frames[out->depth].scope, name, length);
    return binding ? binding->variable : NULL;
}

static const struct gp_expr *parse_whole(struct gp_source *out, const char *text)
{
    const struct gp_expr *expr = gp_expr_parse(&out->pool, &text, find_variable, out);
    GP_ASSERT(&out->pool, *text == '\0');
    return expr;
}

static struct gp_statement *make(struct gp_source *out, enum gp_statement_kind kind, int exprs)
{
    struct gp_statement *statement = gp_pool_take(&out->pool, sizeof *statement);
    statement->kind = kind;
    statement->exprs = gp_pool_take(&out->pool, exprs * sizeof *statement->exprs);
    statement->expr_count = exprs;
    return statement;
}

/* Parses each $(...) of `text`, and leaves a hole in its place. */
static struct gp_statement *make_text(struct gp_source *out, enum gp_statement_kind kind,
                                      char *text)
{
    int count = 0;
    for (const char *at = text; (at = strstr(at, "$(")); at++)
        count++;
    struct gp_statement *statement = make(out, kind, count);
    statement->text = text;
    for (int i = 0; i < count; i++) {
        text = strstr(text, "$(");
        const char *end = text + 2;
        statement->exprs[i] = gp_expr_parse(&out->pool, &end, find_variable, out);
        GP_ASSERT(&out->pool, *end == ')');
        *text = GP_HOLE;
        memmove(text + 1, end + 1, strlen(end + 1) + 1);
    }
    return statement;
}

static void append(struct gp_source *out, struct gp_statement *statement)
{
    struct gp_frame *frame = &out->frames[out->depth];
    *frame->end = statement;
    frame->end = &statement->next;
}

static void enter(struct gp_source *out, struct gp_statement *owner, struct gp_binding *scope)
{
    GP_ASSERT(&out->pool, out->depth + 1 < GP_MOST_DEPTH);
    out->frames[++out->depth] = (struct gp_frame){owner, &owner->body, scope};
}

static void append_and_enter(struct gp_source *out, struct gp_statement *statement)
{
    append(out, statement);
    enter(out, statement, out->frames[out->depth].scope);
}

void gp_line(struct gp_source *out, const char *format, ...)
{
    FORMAT_TEXT(out, format);
    append(out, make_text(out, GP_LINE, text));
}

void gp_blank(struct gp_source *out)
{
    gp_line(out, "%s", "");
}

void gp_open(struct gp_source *out, const char *format, ...)
{
    FORMAT_TEXT(out, format);
    append_and_enter(out, make_text(out, GP_BLOCK, text));
}

void gp_scope(struct gp_source *out)
{
    gp_open(out, "%s", "");
}

void gp_if(struct gp_source *out, const char *format, ...)
{
    FORMAT_TEXT(out, format);
    struct gp_statement *statement = make(out, GP_IF, 1);
    statement->exprs[0] = parse_whole(out, text);
    append_and_enter(out, statement);
}

void gp_else(struct gp_source *out)
{
    struct gp_frame *frame = &out->frames[out->depth];
    GP_ASSERT(&out->pool, out->depth > 0 && frame->owner->kind == GP_IF);
    frame->end = &frame->owner->otherwise;
    frame->scope = frame[-1].scope;
}

struct gp_variable *gp_declare(struct gp_source *out, const char *name, int64_t least, int64_t most)
{
    struct gp_variable *variable = gp_variable_make(&out->pool, name, least, most);
    bind(out, &out->frames[out->depth].scope, name, variable);
    return variable;
}

void gp_define(struct gp_source *out, const char *name, const char *value, int64_t least,
               int64_t most, bool is_mutable)
{
    struct gp_statement *statement = make_text(
        out, GP_LINE,
        gp_text(out, "%s%s %s = %s;", is_mutable ? "" : "const ", out->index_type, name, value));
    statement->variable = gp_declare(out, name, least, most);
    statement->variable->is_mutable = is_mutable;
    append(out, statement);
}

static void open_loop(struct gp_source *out, const char *name, enum gp_loop loop,
                      const char *const bounds[3])
{
    struct gp_statement *statement = make(out, GP_FOR, 3);
    const struct gp_expr **exprs = statement->exprs;
    for (int i = 0; i < 3; i++)
        exprs[i] = gp_expr_simplify(&out->pool, parse_whole(out, bounds[i]));
    GP_ASSERT(&out->pool, exprs[2]->least > 0);
    GP_ASSERT(&out->pool, loop < GP_UNROLLED || exprs[1]->kind == GP_EXPR_CONSTANT);
    statement->loop = loop;
    append_and_enter(out, statement);
    statement->variable =
        gp_declare(out, name, exprs[0]->least, gp_max(exprs[0]->least, exprs[1]->most - 1));
}

void gp_for(struct gp_source *out, const char *name, enum gp_loop loop, const char *format, ...)
{
    FORMAT_TEXT(out, format);
    open_loop(out, name, loop, (const char *const[]){"0", text, "1"});
}

void gp_for_range(struct gp_source *out, const char *name, const char *start, const char *end,
                  const char *step)
{
    open_loop(out, name, GP_ROLLED, (const char *const[]){start, end, step});
}

void gp_for_kept(struct gp_source *out, const char *name, const char *start, const char *end,
                 const char *step)
{
    open_loop(out, name, GP_KEPT, (const char *const[]){start, end, step});
}

struct gp_statement *gp_statement_let(struct gp_source *out, const char *name,
                                      const struct gp_expr *value)
{
    struct gp_statement *statement = make(out, GP_LET, 1);
    statement->exprs[0] = value;
    statement->variable = gp_variable_make(&out->pool, name, value->least, value->most);
    return statement;
}

void gp_let(struct gp_source *out, const char *name, const char *format, ...)
{
    FORMAT_TEXT(out, format);
    struct gp_statement *statement = gp_statement_let(out, name, parse_whole(out, text));
    bind(out, &out->frames[out->depth].scope, name, statement->variable);
    append(out, statement);
}

void gp_helpers_here(struct gp_source *out)
{
    out->helpers_end = out->frames[0].end;
    gp_blank(out);
}

bool gp_helper(struct gp_source *out, const char *result, const char *name, const char *format, ...)
{
    if (look_up(out->helpers, name, strlen(name)))
        return false;
    FORMAT_TEXT(out, format);
    struct gp_statement *function =
        make_text(out, GP_BLOCK, gp_text(out, "\nINLINE %s %s(%s)", result, name, text));
    bind(out, &out->helpers, name, NULL);
    enter(out, function, NULL);
    return true;
}

void gp_close(struct gp_source *out)
{
    GP_ASSERT(&out->pool, out->depth > 0);
    struct gp_statement *closed = out->frames[out->depth--].owner;
    /* A helper joins the file only now, and so comes after the helpers that it calls. */
    if (out->frames[out->depth].end != &closed->next) {
        closed->next = *out->helpers_end;
        *out->helpers_end = closed;
        out->helpers_end = &closed->next;
    }
}
