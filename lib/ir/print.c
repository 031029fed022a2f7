/* A tree of statements as indented OpenCL C. */
#include "ir/source.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_VISIBLE = 4096 };

/* A variable's name from before it was given a number. */
struct renaming {
    struct gp_variable *variable;
    const char *name;
    struct renaming *earlier;
};

struct printer {
    struct gp_source *source;
    FILE *out;
    const char *cast;
    const char **visible; /* the names of the variables in scope */
    int visible_count;
    struct renaming *renamings;
};

static void print_list(struct printer *printer, const struct gp_statement *list, int depth);

/* Passes copy and move variables, so a name gets a number if it would hide another. */
static void name_variable(struct printer *printer, struct gp_variable *variable, bool may_rename)
{
    struct gp_pool *pool = &printer->source->pool;
    const char *stem = variable->name;
    for (int i = 0, number = 1; may_rename && i < printer->visible_count; i++)
        if (strcmp(printer->visible[i], variable->name) == 0) {
            variable->name = gp_pool_text(pool, "%s_%d", stem, number++);
            i = -1;
        }
    if (variable->name != stem) {
        struct renaming *renaming = gp_pool_take(pool, sizeof *renaming);
        *renaming = (struct renaming){variable, stem, printer->renamings};
        printer->renamings = renaming;
    }
    GP_ASSERT(pool, printer->visible_count < MOST_VISIBLE);
    printer->visible[printer->visible_count++] = variable->name;
}

/* Each hole is printed as its expression, and " + 0" is left out. */
static void print_text(struct printer *printer, const struct gp_statement *statement, int depth)
{
    const struct gp_expr *const *expr = statement->exprs;
    for (const char *at = statement->text; *at; at++) {
        if (strncmp(at, " + \1", 4) == 0 && (*expr)->kind == GP_EXPR_CONSTANT &&
            (*expr)->constant == 0 && strchr(",;)]", at[4])) {
            at += 3;
            expr++;
        } else if (*at == GP_HOLE) {
            bool is_enclosed = at > statement->text && strchr("([", at[-1]) && strchr(")]", at[1]);
            gp_expr_print(printer->out, *expr++, is_enclosed, printer->cast);
        } else {
            fprintf(printer->out, "%c%*s", *at, *at == '\n' ? 4 * depth : 0, "");
        }
    }
}

static void print_expr(struct printer *printer, const char *before, const struct gp_expr *expr)
{
    fputs(before, printer->out);
    gp_expr_print(printer->out, expr, true, printer->cast);
}

static void print_body(struct printer *printer, const struct gp_statement *body, int depth)
{
    fputs("{\n", printer->out);
    print_list(printer, body, depth + 1);
    fprintf(printer->out, "%*s}", 4 * depth, "");
}

static void print_loop(struct printer *printer, const struct gp_statement *loop, int depth)
{
    FILE *out = printer->out;
    name_variable(printer, loop->variable, true);
    const char *name = loop->variable->name;
    if (loop->loop != GP_ROLLED)
        fprintf(out, "#pragma unroll%s\n%*s", loop->loop == GP_KEPT ? " 1" : "", 4 * depth, "");
    fprintf(out, "for (%s %s", printer->source->index_type, name);
    print_expr(printer, " = ", loop->exprs[0]);
    const struct gp_expr *end = loop->exprs[1];
    bool is_inclusive = end->kind == GP_EXPR_ADD && end->operand[1]->kind == GP_EXPR_CONSTANT &&
                        end->operand[1]->constant == 1;
    fprintf(out, "; %s %s ", name, is_inclusive ? "<=" : "<");
    gp_expr_print(out, is_inclusive ? end->operand[0] : end, false, printer->cast);
    fprintf(out, "; %s", name);
    if (loop->exprs[2]->most == 1)
        fputs("++", out);
    else
        print_expr(printer, " += ", loop->exprs[2]);
    fputs(") ", out);
    print_body(printer, loop->body, depth);
    printer->visible_count--;
}

static void print_statement(struct printer *printer, const struct gp_statement *statement,
                            int depth)
{
    FILE *out = printer->out;
    switch (statement->kind) {
    case GP_LINE:
        print_text(printer, statement, depth);
        if (statement->variable)
            name_variable(printer, statement->variable, false);
        break;
    case GP_BLOCK:
        print_text(printer, statement, depth);
        fputs(depth == 0 ? "\n" : *statement->text ? " " : "", out);
        print_body(printer, statement->body, depth);
        break;
    case GP_IF:
        print_expr(printer, "if (", statement->exprs[0]);
        fputs(") ", out);
        print_body(printer, statement->body, depth);
        if (statement->otherwise) {
            fputs(" else ", out);
            print_body(printer, statement->otherwise, depth);
        }
        break;
    case GP_LET:
        name_variable(printer, statement->variable, true);
        fprintf(out, "const %s %s", printer->source->index_type, statement->variable->name);
        print_expr(printer, " = ", statement->exprs[0]);
        fputc(';', out);
        break;
    case GP_FOR:
        print_loop(printer, statement, depth);
    }
}

static void print_list(struct printer *printer, const struct gp_statement *list, int depth)
{
    int outer_count = printer->visible_count;
    for (; list; list = list->next) {
        if (list->kind != GP_LINE || *list->text)
            fprintf(printer->out, "%*s", 4 * depth, "");
        print_statement(printer, list, depth);
        fputc('\n', printer->out);
    }
    printer->visible_count = outer_count;
}

char *gp_source_print(struct gp_source *out)
{
    char *text = NULL;
    size_t size;
    struct printer printer = {
        .source = out,
        .cast = strcmp(out->index_type, "int") == 0 ? NULL : out->index_type,
        .visible = gp_pool_take(&out->pool, MOST_VISIBLE * sizeof *printer.visible),
    };
    printer.out = open_memstream(&text, &size);
    if (printer.out)
        print_list(&printer, out->statements, 0);
    /* The trace prints between the passes, and must leave the source as it found it. */
    for (const struct renaming *at = printer.renamings; at; at = at->earlier)
        at->variable->name = at->name;
    if (!printer.out || fclose(printer.out) != 0) {
        free(text);
        gp_pool_fail(&out->pool, GP_HOST, "out of memory");
    }
    return text;
}
