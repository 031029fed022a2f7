/*
 * Registers that one asm statement declares and later ones use, as in asm("{ .reg .pred p;") up to
 * asm("}"). Each becomes a variable of the block of C++ around them.
 */
#include "ptx.h"

#include "base/text.h"

enum { MOST_OPEN = 256 };

static void keep_if(struct ptx_scope *scope, int token, int depth)
{
    int kept = 0;
    for (int i = 0; i < scope->count; i++) {
        struct ptx_declaration declaration = scope->declarations[i];
        if (declaration.last >= token && declaration.depth <= depth)
            scope->declarations[kept++] = declaration;
        else
            free((char *)declaration.name.start);
    }
    scope->count = kept;
}

void ptx_scope_enter(struct ptx_scope *scope, int token)
{
    keep_if(scope, token, scope->depth);
}

/* The last token that would see a variable declared by this statement, or 0 if it can have none. */
static int block_end(const struct unit *unit, struct range statement)
{
    int before = statement.first - 1, open = unit->tokens[statement.first].parent;
    if (!is(unit, open, "{") || !is(unit, statement.last + 1, ";"))
        return 0;
    while (unit->tokens[before].kind == BREAK ||
           unit->tokens[before].directive != unit->tokens[statement.first].directive)
        before--;
    return is_any(unit, before, "; { }") ? unit->tokens[open].partner : 0;
}

static void print_variables(FILE *out, const struct ptx_declaration *declaration)
{
    ptx_print_text(out, (struct span){declaration->type, strchr(declaration->type, '\0')});
    for (long i = 0; i == 0 || i < declaration->count; i++) {
        char *word = cli_format("%.*s%.*ld", SPAN(declaration->name), declaration->count > 0, i);
        char *name = ptx_open_name(declaration, (struct span){word, strchr(word, '\0')});
        fprintf(out, "%s %s", i ? "," : "", name);
        free(name);
        free(word);
    }
    fputs("; ", out);
}

static void check_braces(struct ptx_scope *scope, const struct unit *unit,
                         struct ptx_translation *it)
{
    struct range tokens = it->statement->tokens;
    struct range rest = {tokens.last, unit->tokens[unit->tokens[tokens.first].parent].partner};
    if (it->least_depth < 0 && tokens.first > scope->last)
        it->fault = "closes a brace that no asm statement opens";
    else if (it->depth > 0 && !find_any(unit, rest, "asm __asm __asm__"))
        it->fault = "opens a brace that no asm statement closes";
    else if (it->depth > 0 && rest.last > scope->last)
        scope->last = rest.last;
}

char *ptx_scope_open(struct ptx_scope *scope, const struct unit *unit, struct ptx_translation *it)
{
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    if (!it->fault)
        check_braces(scope, unit, it);
    int last = block_end(unit, it->statement->tokens), room = MOST_OPEN - scope->count;
    for (int i = 0; i < it->declaration_count; i++) {
        struct ptx_declaration *declaration = &it->declarations[i];
        if (declaration->is_closed)
            continue;
        if (last && room-- > 0 && declaration->count <= MOST_OPEN) {
            declaration->number = ++scope->numbers;
            declaration->last = last;
            print_variables(out, declaration);
        } else if (it->depth > 0 || !it->lines.count) {
            it->fault = "declares registers for other asm statements, where C++ cannot";
        }
    }
    close_text(out);
    return text;
}

void ptx_scope_leave(struct ptx_scope *scope, const struct ptx_translation *it)
{
    keep_if(scope, 0, scope->depth + it->least_depth);
    for (int i = 0; i < it->declaration_count; i++) {
        struct ptx_declaration declaration = it->declarations[i];
        if (!declaration.number)
            continue;
        char *name = cli_format("%.*s", SPAN(declaration.name));
        declaration.name = (struct span){name, strchr(name, '\0')};
        declaration.depth += scope->depth;
        scope->declarations =
            cli_need(reallocarray(scope->declarations, scope->count + 1, sizeof declaration));
        scope->declarations[scope->count++] = declaration;
    }
    scope->depth += it->depth;
}

void ptx_scope_free(struct ptx_scope *scope)
{
    keep_if(scope, INT32_MAX, 0);
    free(scope->declarations);
}
