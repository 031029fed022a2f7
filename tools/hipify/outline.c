/*
 * The text that clang parses. It is written from the tokens, so clang opens no file itself. The
 * user's headers come as outlines, without their functions' bodies, and other headers not at all:
 * one of the standard library would cost more than fifty sources.
 */
#include "ast.h"

#include "base/text.h"

#include <unistd.h>

/* Longer statements are generated tables and formulas, which can overflow clang's stack. */
enum { LONGEST_STATEMENT = 2000, MOST_HEADERS = 256, MOST_DECLARED = 1024 };

struct outline {
    char *name, *text; /* the name is that by which the parsed text includes it */
    size_t size;
    struct outline **includes;
    int include_count;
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
    struct range head = function_head(unit, brace + 1);
    return head.last == brace - 1 && !find_any(unit, head, "constexpr auto struct class union");
}

/* The first token after the statement, or after the part of it that holds no braces. */
static int statement_end(const struct unit *unit, int token)
{
    while (unit->tokens[token].kind != BREAK && !unit->tokens[token].directive &&
           !is_any(unit, token, "; { }"))
        token++;
    return token;
}

/* The last of the tokens from this one on that are left out, or 0. Writes what stands for them. */
static int leave_out(FILE *out, const struct unit *unit, int token, struct outline *into,
                     bool is_header)
{
    if (unit->tokens[token].directive == token) {
        if (is(unit, token + 1, "include"))
            write_include(out, unit, token, into);
        if (!in_condition(unit, token) && !is_any(unit, token + 1, "define undef else endif"))
            return directive_end(unit, token);
        fputc('\n', out);
    } else if (is_header && opens_needless_body(unit, token)) {
        fputs("{;}", out);
        return unit->tokens[token].partner;
    } else if (token == MARGIN || unit->tokens[token - 1].kind == BREAK ||
               is_any(unit, token - 1, "; { }")) {
        int end = statement_end(unit, token);
        return end - token > LONGEST_STATEMENT ? end - 1 : 0;
    }
    return 0;
}

static void declare_vector(FILE *out, const struct unit *unit, int token, struct words *declared)
{
    int skip = begins_with(unit, token, "make_") ? (int)strlen("make_") : 0;
    const char *text = unit->tokens[token].text + skip;
    int length = unit->tokens[token].length - skip, count = vector_components(unit, text, length);
    char *name = count ? cli_need(strndup(text, length)) : NULL;
    if (name && !words_have(declared, name)) {
        words_add(declared, name, SIZE_MAX);
        fprintf(out, "\n#ifndef PRELUDE_%s\n#define PRELUDE_%s\n", name, name);
        fprintf(out, "PRELUDE_VECTOR%d(%s, PRELUDE_%.*s)\n#endif\n", count, name, length - 1, name);
    }
    free(name);
}

/* CUDA's types and constants that the prelude lacks, so that what uses them still parses. */
static void declare_cuda_names(FILE *out, const struct unit *unit)
{
    struct words declared = {0};
    fputs("namespace prelude {", out);
    for (int i = MARGIN; i < unit->end && declared.count < MOST_DECLARED; i++) {
        const struct token *it = &unit->tokens[i];
        if (it->kind == NAME)
            declare_vector(out, unit, i, &declared);
        const struct rule *rule =
            it->kind == NAME ? rules_find(unit->rules, it->text, it->length) : NULL;
        bool is_type = rule && rule_is(rule, "type");
        if (!rule || !(is_type || rule_is(rule, "numeric_literal") || rule_is(rule, "define")) ||
            *it->text == '_' || words_have(&declared, rule->name))
            continue;
        words_add(&declared, rule->name, SIZE_MAX);
        if (!strstr(unit->rules->prelude, rule->name))
            fprintf(out, "\n#ifndef %s\n%s %s;\n#endif\n", rule->name,
                    is_type ? "typedef opaque" : "extern const int", rule->name);
    }
    fputs("}\n", out);
    words_free(&declared);
}

/* A header has no `offsets`. */
static void write_text(const struct unit *unit, struct outline *into, int *offsets)
{
    FILE *out = cli_need(open_memstream(&into->text, &into->size));
    fputs(offsets ? "#include \"/gpuport/prelude.h\"\n" : "#pragma once\n", out);
    declare_cuda_names(out, unit);
    for (int i = MARGIN, last = 0; i < unit->end; i++) {
        const struct token *it = &unit->tokens[i];
        if (i > last)
            last = leave_out(out, unit, i, into, !offsets);
        /* nvcc reads << < as the chevrons of a launch. */
        if (i > last && it->start > it[-1].end &&
            !(is_any(unit, i, "< << > >>") && it[-1].kind == PUNCTUATION &&
              *it[-1].text == *it->text && it[-1].text[it[-1].length - 1] == *it->text))
            fputc_unlocked(' ', out);
        if (offsets)
            offsets[i] = (int)ftell(out);
        if (i <= last)
            continue;
        fwrite_unlocked(it->text, 1, it->length, out);
        if (it->kind == BREAK)
            fputc_unlocked('\n', out);
        /* A constructor that is empty only under some #if is not empty. */
        else if (it[1].directive == i + 1 && is(unit, i, "{") && is(unit, i - 1, ")"))
            fputc_unlocked(';', out);
    }
    close_text(out);
}

static void make_outline(const struct unit *includer, struct outline *outline)
{
    /* Headers are looked for in the folders above a relative path only. */
    char *here = getcwd(NULL, 0);
    size_t skip = here && has_prefix(outline->path, here) && outline->path[strlen(here)] == '/'
                      ? strlen(here) + 1
                      : 0;
    struct unit unit;
    if (header_open(&unit, includer, outline->path + skip))
        write_text(&unit, outline, NULL);
    else
        outline->text = cli_need(strdup(""));
    header_close(&unit);
    free(here);
}

struct CXUnsavedFile *files_to_parse(const struct unit *unit, int *offsets, int *count)
{
    struct outline source = {.name = "/gpuport/source.cu"}, *found[MOST_HEADERS] = {&source};
    write_text(unit, &source, offsets);
    struct CXUnsavedFile *files = cli_need(calloc(MOST_HEADERS + 1, sizeof *files));
    char *self = source.include_count ? realpath(unit->path, NULL) : NULL;
    *count = 1;
    for (int i = 0; i < *count; i++) {
        if (!found[i]->text)
            make_outline(unit, found[i]);
        /* A header may include itself through others. */
        bool is_self = i > 0 && self && strcmp(found[i]->path, self) == 0;
        files[i] = (struct CXUnsavedFile){found[i]->name, is_self ? "" : found[i]->text,
                                          is_self ? 0 : found[i]->size};
        for (int j = 0; j < found[i]->include_count && *count < MOST_HEADERS; j++) {
            int at = 0;
            while (at < *count && found[at] != found[i]->includes[j])
                at++;
            found[at] = found[i]->includes[j];
            *count += at == *count;
        }
    }
    const char *prelude = unit->rules->prelude;
    files[(*count)++] = (struct CXUnsavedFile){"/gpuport/prelude.h", prelude, strlen(prelude)};
    free(source.includes);
    free(self);
    return files;
}

void outlines_free(struct outline *outlines)
{
    struct outline *outline = outlines;
    HASH_CLEAR(hh, outlines);
    while (outline) {
        struct outline *next = outline->hh.next;
        free(outline->name);
        free(outline->text);
        free(outline->includes);
        free(outline);
        outline = next;
    }
}
