#include "slice.h"

#include <ctype.h>

static struct symbol *symbol_of(const struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    struct symbol *symbol;
    HASH_FIND(hh, unit->clang->symbols, it->text, it->length, symbol);
    if (symbol)
        return symbol;
    symbol = cli_need(calloc(1, sizeof *symbol + it->length + 1));
    memcpy(symbol->text, it->text, it->length);
    HASH_ADD_KEYPTR(hh, unit->clang->symbols, symbol->text, it->length, symbol);
    return symbol;
}

static struct declaration *add_declaration(struct slicer *slicer)
{
    struct declaration *declaration = cli_need(calloc(1, sizeof *declaration));
    declaration->slicer = slicer;
    slicer->declarations =
        grow(slicer->declarations, slicer->declaration_count, sizeof(struct declaration *));
    return slicer->declarations[slicer->declaration_count++] = declaration;
}

static struct declaration *always(struct slicer *slicer)
{
    return slicer->declaration_count ? slicer->declarations[0] : add_declaration(slicer);
}

static void begin_piece(struct slicer *slicer, size_t offset, struct declaration *declaration)
{
    if (slicer->piece_count && slicer->pieces[slicer->piece_count - 1].declaration == declaration)
        return;
    slicer->pieces = grow(slicer->pieces, slicer->piece_count, sizeof *slicer->pieces);
    slicer->pieces[slicer->piece_count++] = (struct piece){offset, declaration};
}

void slicer_keep(struct slicer *slicer, size_t offset)
{
    begin_piece(slicer, offset, always(slicer));
}

/* ---- Where declarations begin and end, and what they declare */

/* The last token of `namespace a::b {`, `extern "C" {` or BEGIN_NAMESPACE, from the first; or 0. */
static int scope_mark(const struct unit *unit, int token)
{
    static const char *const marks[] = {"NAMESPACE", "BEGIN", "_END", "END_"};
    const struct token *it = &unit->tokens[token];
    for (size_t i = 0; i < GP_COUNT(marks) && it->kind == NAME; i++)
        if (memmem(it->text, it->length, marks[i], strlen(marks[i])) &&
            (!is(unit, token + 1, "(") || it[1].partner == token + 3))
            return is(unit, token + 1, "(") ? token + 3 : token;
    int at = token + is(unit, token, "inline");
    if (is(unit, at, "extern") && unit->tokens[at + 1].kind == LITERAL)
        return is(unit, at + 2, "{") ? at + 2 : 0;
    if (!is(unit, at++, "namespace"))
        return 0;
    while (unit->tokens[at].kind == NAME || is(unit, at, "::"))
        at++;
    return is(unit, at, "{") ? at : 0;
}

/* An operator or a using-directive is found by no name. */
static bool is_nameless(const struct unit *unit, int first)
{
    for (int i = first; unit->tokens[i].kind != BREAK && !is_any(unit, i, "; { }"); i++)
        if (is_any(unit, i, "operator namespace"))
            return true;
    return false;
}

static bool is_macro_call(const struct unit *unit, int name)
{
    const struct token *it = &unit->tokens[name];
    return is(unit, name + 1, "(") && isupper((unsigned char)it->text[0]) &&
           !islower((unsigned char)it->text[it->length - 1]);
}

bool ends_typedef(const struct unit *unit, int name)
{
    int start = name;
    while (is(unit, name + 1, ";") && unit->tokens[start - 1].kind != BREAK &&
           !is_any(unit, start - 1, "; { } :"))
        start--;
    return is(unit, start, "typedef");
}

/* Too many names only cost time. A class's own types count, since `T::Load` may mean them. */
static bool declares(const struct slicer *slicer, const struct unit *unit, int name)
{
    int parent = unit->tokens[name].parent, first = slicer->first;
    if (begins_with(unit, name, "__") || is_macro_call(unit, name) ||
        is_any(unit, name - 1, "typename . ->"))
        return false;
    if (is(unit, name - 1, "using"))
        return true;
    if (parent == slicer->scope && is(unit, first, "template") &&
        name < template_close(unit, first + 1))
        return false;
    if (parent == slicer->scope)
        return is_any(unit, name + 1, "( = ; , [ { :") ||
               (is_any(unit, name - 1, "struct class") && is_any(unit, name + 1, "< final")) ||
               (is(unit, name + 1, "<") && is_any(unit, template_close(unit, name + 1) + 1, "( ="));
    if (is(unit, parent, "("))
        return (parent == first + 1 && is_macro_call(unit, first)) ||
               (parent == name - 2 && is(unit, name - 1, "*"));
    if (is_any(unit, name - 1, "{ ,") || unit->tokens[name - 1].kind == BREAK)
        return is_any(unit, name + 1, "= , }") || unit->tokens[name + 1].directive;
    return ends_typedef(unit, name);
}

/* A semicolon, or the brace that closes a function's body. */
static bool ends_declaration(const struct slicer *slicer, const struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    if (it->kind != PUNCTUATION || it->parent > slicer->scope)
        return false;
    return is(unit, token, ";") ||
           (is(unit, token, "}") && !is_any(unit, token + 1, "; , *") &&
            (!it->partner || is_any(unit, it->partner - 1, ") const noexcept")));
}

/* The declaration that a token outside directives belongs to. */
static struct declaration *declaration_at(struct slicer *slicer, const struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    if (slicer->open && token > slicer->first && it->parent >= slicer->scope)
        return slicer->open;
    slicer->open = NULL;
    if (token <= slicer->first || is_any(unit, token, "} ;"))
        return always(slicer);
    slicer->first = scope_mark(unit, token);
    if (slicer->first)
        return always(slicer);
    slicer->first = token;
    slicer->scope = it->parent;
    return slicer->open = is_nameless(unit, token) ? always(slicer) : add_declaration(slicer);
}

void slicer_add(struct slicer *slicer, const struct unit *unit, int token, size_t offset,
                bool is_whole)
{
    const struct token *it = &unit->tokens[token];
    struct declaration *declaration = always(slicer);
    bool is_macro = !is_whole && in_directive(unit, token, "define");
    if (is_macro && it->directive == token)
        slicer->macro = add_declaration(slicer);
    if (is_macro)
        declaration = slicer->macro;
    else if (!is_whole && !it->directive)
        declaration = declaration_at(slicer, unit, token);
    begin_piece(slicer, offset, declaration);
    if (!is_whole && !it->directive && ends_declaration(slicer, unit, token))
        slicer->open = NULL;
    if (it->kind != NAME || in_directive(unit, token, "undef"))
        return;
    struct symbol *symbol = symbol_of(unit, token);
    declaration->uses = grow(declaration->uses, declaration->use_count, sizeof(struct symbol *));
    declaration->uses[declaration->use_count++] = symbol;
    if (declaration == always(slicer) ||
        !(is_macro ? token == it->directive + 2 : declares(slicer, unit, token)))
        return;
    symbol->declarations =
        grow(symbol->declarations, symbol->declaration_count, sizeof(struct declaration *));
    symbol->declarations[symbol->declaration_count++] = declaration;
}

/* ---- Slicing */

struct needs {
    struct symbol **symbols;
    int count, parse;
};

static void need(struct needs *needs, struct declaration *declaration)
{
    declaration->needed_by = needs->parse;
    for (int i = 0; i < declaration->use_count; i++) {
        if (declaration->uses[i]->needed_by == needs->parse)
            continue;
        declaration->uses[i]->needed_by = needs->parse;
        needs->symbols = grow(needs->symbols, needs->count, sizeof(struct symbol *));
        needs->symbols[needs->count++] = declaration->uses[i];
    }
}

struct symbol **slice(struct clang *clang, struct slicer *const *texts, int count)
{
    struct needs needs = {.parse = ++clang->parse_count};
    for (int i = 0; i < count; i++) {
        texts[i]->included_by = needs.parse;
        need(&needs, always(texts[i]));
    }
    for (int i = 0; i < needs.count; i++) {
        const struct symbol *symbol = needs.symbols[i];
        for (int j = 0; j < symbol->declaration_count; j++)
            if (symbol->declarations[j]->slicer->included_by == needs.parse &&
                symbol->declarations[j]->needed_by != needs.parse)
                need(&needs, symbol->declarations[j]);
    }
    needs.symbols = grow(needs.symbols, needs.count, sizeof(struct symbol *));
    needs.symbols[needs.count] = NULL;
    return needs.symbols;
}

void slicer_write(FILE *out, const struct slicer *slicer, const char *text, size_t size)
{
    for (int i = 0; i < slicer->piece_count; i++) {
        const struct piece *it = &slicer->pieces[i];
        if (it->declaration->needed_by == slicer->included_by)
            fwrite(text + it->start, 1,
                   (i + 1 < slicer->piece_count ? it[1].start : size) - it->start, out);
    }
}

void slicer_free(struct slicer *slicer)
{
    for (int i = 0; i < slicer->declaration_count; i++) {
        free(slicer->declarations[i]->uses);
        free(slicer->declarations[i]);
    }
    free(slicer->declarations);
    free(slicer->pieces);
}

void symbols_free(struct symbol *symbols)
{
    struct symbol *symbol = symbols;
    HASH_CLEAR(hh, symbols);
    while (symbol) {
        struct symbol *next = symbol->hh.next;
        free(symbol->declarations);
        free(symbol);
        symbol = next;
    }
}
