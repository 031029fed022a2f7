/*
 * The text that clang parses. It is written from the tokens, so clang opens no file itself. The
 * user's headers come as slices of outlines, which lack the functions' bodies. Other headers do not
 * come at all: one of the standard library would cost more than fifty sources.
 */
#include "ast.h"
#include "slice.h"

#include "base/text.h"

#include <unistd.h>

/* Longer statements are generated tables and formulas, which can overflow clang's stack. */
enum { LONGEST_STATEMENT = 2000, MOST_HEADERS = 256 };

struct outline {
    char *name, *text; /* the name is that by which the parsed text includes it */
    size_t size;
    struct outline **includes;
    int include_count;
    struct slicer slicer;
    bool calls_overloads;
    struct words aliases;
    UT_hash_handle hh;
    char path[];
};

static struct outline *find_outline(const struct unit *unit, const char *path)
{
    struct outline *outline;
    HASH_FIND_STR(unit->clang->outlines, path, outline);
    if (outline)
        return outline;
    outline = cli_need(calloc(1, sizeof *outline + strlen(path) + 1));
    memcpy(outline->path, path, strlen(path));
    outline->name = cli_format("/gpuport/%u.h", HASH_COUNT(unit->clang->outlines));
    HASH_ADD_KEYPTR(hh, unit->clang->outlines, outline->path, strlen(path), outline);
    return outline;
}

static void write_include(FILE *out, const struct unit *unit, int directive, struct outline *into)
{
    const char *name = unit->tokens[directive + 2].text;
    int length = *name == '"' || *name == '<' ? (int)strcspn(name + 1, "\">\n") : 0;
    char *path = length && memchr(name + 1, '.', length)
                     ? locate_own_header(unit, name + 1, length, true)
                     : NULL;
    if (!path)
        return;
    into->includes = grow(into->includes, into->include_count, sizeof *into->includes);
    into->includes[into->include_count] = find_outline(unit, path);
    slicer_keep(&into->slicer, ftell(out));
    fprintf(out, "\n#include \"%s\"\n", into->includes[into->include_count++]->name);
    free(path);
}

/* Whether the brace opens a function's body, on which no type depends. */
static bool opens_needless_body(const struct unit *unit, int brace)
{
    const struct token *it = &unit->tokens[brace];
    if (!is(unit, brace, "{") || it->directive || it->partner <= brace + 1 ||
        unit->tokens[it->partner].branch != it->branch)
        return false;
    int inner = brace + 1;
    while (unit->tokens[inner].directive)
        inner++;
    struct range head = function_head(unit, inner);
    return head.last == brace - 1 && !find_any(unit, head, "auto struct class union") &&
           (!find_any(unit, head, "constexpr") || it->partner - brace > LONGEST_STATEMENT);
}

/* The first token after the statement, or after the part of it that holds no braces. */
static int statement_end(const struct unit *unit, int token)
{
    while (unit->tokens[token].kind != BREAK && !unit->tokens[token].directive &&
           !is_any(unit, token, "; { }"))
        token++;
    return token;
}

/* The last of the tokens from this one on that are left out, or 0. */
static int leave_out(const struct unit *unit, int token, bool is_header)
{
    if (is_header && opens_needless_body(unit, token - 1))
        return unit->tokens[token - 1].partner - 1;
    if (unit->tokens[token].directive == token)
        return in_condition(unit, token) || is_any(unit, token + 1, "define undef else endif")
                   ? 0
                   : directive_end(unit, token);
    if (token > MARGIN && unit->tokens[token - 1].kind != BREAK &&
        !is_any(unit, token - 1, "; { }"))
        return 0;
    int end = statement_end(unit, token);
    return end - token > LONGEST_STATEMENT ? end - 1 : 0;
}

/* For each operand that an asm statement's text names, clang would go through all of the text. */
static void write_spelling(FILE *out, const struct unit *unit, const struct token *it)
{
    if (it->kind != LITERAL || it->parent < MARGIN ||
        !is_any(unit, it->parent - 1, "asm __asm __asm__ volatile __volatile __volatile__")) {
        fwrite_unlocked(it->text, 1, it->length, out);
        return;
    }
    for (int i = 0; i < it->length; i++)
        fputc_unlocked(it->text[i] == '%' ? '_' : it->text[i], out);
}

/* The name in `using N =` or `typedef ... N;`, within braces. */
static bool is_inner_alias(const struct unit *unit, int name)
{
    if (unit->tokens[name].kind != NAME || !is(unit, unit->tokens[name].parent, "{"))
        return false;
    return ends_typedef(unit, name) || (is(unit, name - 1, "using") && is(unit, name + 1, "="));
}

static void write_token(FILE *out, const struct unit *unit, int token, struct outline *into,
                        int *offsets)
{
    const struct token *it = &unit->tokens[token];
    slicer_add(&into->slicer, unit, token, ftell(out), offsets);
    if (is_inner_alias(unit, token))
        words_add(&into->aliases, it->text, it->length);
    if (it->directive == token)
        fputc_unlocked('\n', out);
    /* nvcc reads << < as the chevrons of a launch. */
    else if (it->start > it[-1].end &&
             !(is_any(unit, token, "< << > >>") && it[-1].kind == PUNCTUATION &&
               *it[-1].text == *it->text && it[-1].text[it[-1].length - 1] == *it->text))
        fputc_unlocked(' ', out);
    if (offsets)
        offsets[token] = (int)ftell(out);
    write_spelling(out, unit, it);
    if (it->kind == BREAK)
        fputc_unlocked('\n', out);
    /* A constructor that is empty only under some #if, or in an outline, is not empty. */
    else if (is(unit, token, "{") && ((it[1].directive == token + 1 && is(unit, token - 1, ")")) ||
                                      (!offsets && opens_needless_body(unit, token))))
        fputc_unlocked(';', out);
}

/* A header has no `offsets`. */
static void write_text(const struct unit *unit, struct outline *into, int *offsets)
{
    FILE *out = cli_need(open_memstream(&into->text, &into->size));
    slicer_keep(&into->slicer, 0);
    fputs(offsets ? "#include \"/gpuport/prelude.h\"\n" : "#pragma once\n", out);
    for (int i = MARGIN, last = 0; i < unit->end; i++) {
        if (i > last)
            last = leave_out(unit, i, !offsets);
        if (i > last)
            write_token(out, unit, i, into, offsets);
        else if (unit->tokens[i].directive == i && is(unit, i + 1, "include") &&
                 last == directive_end(unit, i))
            write_include(out, unit, i, into);
        if (i <= last && offsets)
            offsets[i] = (int)ftell(out);
    }
    close_text(out);
}

static bool is_in_prelude(const struct unit *unit, const char *name)
{
    for (const char *at = unit->rules->prelude + 1; (at = strstr(at, name)); at++)
        if (strchr(" *", at[-1]) && strchr(" ,;\n", at[strlen(name)]))
            return true;
    return false;
}

/* CUDA's vectors, types and constants that the prelude lacks, so that what uses them parses. */
static void declare_cuda_name(FILE *out, const struct unit *unit, const char *name)
{
    const struct rule *rule = rules_find(unit->rules, name, strlen(name));
    const char *vector = name + (has_prefix(name, "make_") ? strlen("make_") : 0);
    int length = (int)strlen(vector), count = vector_components(unit, vector, length);
    bool is_type = rule && rule_is(rule, "type");
    if (count)
        fprintf(
            out,
            "#ifndef PRELUDE_%s\n#define PRELUDE_%s\nPRELUDE_VECTOR%d(%s, PRELUDE_%.*s)\n#endif\n",
            vector, vector, count, vector, length - 1, vector);
    else if (rule && (is_type || rule_is(rule, "numeric_literal") || rule_is(rule, "define")) &&
             *name != '_' && !is_in_prelude(unit, name))
        fprintf(out, "%s %s;\n", is_type ? "typedef opaque" : "extern const int", name);
}

static struct CXUnsavedFile write_prelude(const struct unit *unit, struct symbol **symbols)
{
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    fprintf(out, "%s\nnamespace prelude {\n", unit->rules->prelude);
    for (; *symbols; symbols++)
        declare_cuda_name(out, unit, (*symbols)->text);
    fputs("}\n", out);
    close_text(out);
    return (struct CXUnsavedFile){"/gpuport/prelude.h", text, size};
}

static struct CXUnsavedFile write_slice(const struct outline *outline, bool is_wanted)
{
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    if (is_wanted)
        slicer_write(out, &outline->slicer, outline->text, outline->size);
    close_text(out);
    return (struct CXUnsavedFile){outline->name, text, size};
}

static void make_outline(const struct unit *includer, struct outline *outline)
{
    /* Headers are looked for in the folders above a relative path only. */
    char *here = getcwd(NULL, 0);
    size_t skip = here && has_prefix(outline->path, here) && outline->path[strlen(here)] == '/'
                      ? strlen(here) + 1
                      : 0;
    struct unit unit;
    if (header_open(&unit, includer, outline->path + skip)) {
        write_text(&unit, outline, NULL);
        outline->calls_overloads = leaves_overloads_to_includer(&unit);
    } else {
        outline->text = cli_need(strdup(""));
    }
    header_close(&unit);
    free(here);
}

/* Adds the outlines that the first includes, and those that they do. Returns how many there are. */
static int find_included(const struct unit *unit, struct outline *found[MOST_HEADERS])
{
    int count = 1;
    for (int i = 0; i < count; i++) {
        if (!found[i]->text)
            make_outline(unit, found[i]);
        for (int j = 0; j < found[i]->include_count && count < MOST_HEADERS; j++) {
            int at = 0;
            while (at < count && found[at] != found[i]->includes[j])
                at++;
            found[at] = found[i]->includes[j];
            count += at == count;
        }
    }
    return count;
}

struct CXUnsavedFile *files_to_parse(const struct unit *unit, int *offsets, int *count)
{
    struct outline source = {.name = "/gpuport/source.cu"}, *found[MOST_HEADERS] = {&source};
    struct slicer *slicers[MOST_HEADERS];
    write_text(unit, &source, offsets);
    *count = find_included(unit, found);
    for (int i = 0; i < *count; i++) {
        slicers[i] = &found[i]->slicer;
        unit->ast->headers_call_overloads |= found[i]->calls_overloads;
        for (int j = 0; j < found[i]->aliases.count; j++)
            words_add(&unit->ast->aliases, found[i]->aliases.items[j], SIZE_MAX);
    }
    struct symbol **symbols = slice(unit->clang, slicers, *count);
    struct CXUnsavedFile *files = cli_need(calloc(*count + 1, sizeof *files));
    /* A header may include itself through others. */
    char *self = source.include_count ? realpath(unit->path, NULL) : NULL;
    files[0] = (struct CXUnsavedFile){source.name, source.text, source.size};
    for (int i = 1; i < *count; i++)
        files[i] = write_slice(found[i], !self || strcmp(found[i]->path, self) != 0);
    files[(*count)++] = write_prelude(unit, symbols);
    slicer_free(&source.slicer);
    words_free(&source.aliases);
    free(source.includes);
    free(symbols);
    free(self);
    return files;
}

void outlines_free(struct clang *clang)
{
    struct outline *outline = clang->outlines;
    symbols_free(clang->symbols);
    HASH_CLEAR(hh, clang->outlines);
    while (outline) {
        struct outline *next = outline->hh.next;
        free(outline->name);
        free(outline->text);
        free(outline->includes);
        words_free(&outline->aliases);
        slicer_free(&outline->slicer);
        free(outline);
        outline = next;
    }
}
