/*
 * A file that already builds for HIP through a shim of the project's, a header that maps names to
 * HIP's. Its authors have chosen what lanes and conditions mean, so all that is ported is a name
 * of CUDA's that the shim lacks, outside any #if.
 */
#include "unit.h"

/* A shim as it was read; `names` is empty if the header is none. */
struct shim {
    char *path;
    struct words names;
    struct words discards; /* macros that drop their arguments, which then need no port */
    struct shim *next;
};

static struct shim *shims;

/* The token of the name that a #define, a typedef, an alias or a function of the shim declares. */
static bool is_declared(const struct unit *header, int token)
{
    if (header->tokens[token].directive)
        return is(header, token - 1, "define");
    return is(header, token - 1, "using") ||
           (is(header, token + 1, ";") && !is(header, token - 1, "=")) ||
           (is(header, token + 1, "(") && is(header, header->tokens[token + 1].partner + 1, "{")) ||
           (is(header, token - 1, "namespace") && is(header, token + 1, "="));
}

/* #define NAME(a, b) BODY, where BODY has neither a nor b. */
static bool drops_arguments(const struct unit *header, int name)
{
    const struct token *tokens = header->tokens;
    if (!tokens[name].directive || !is(header, name + 1, "(") ||
        tokens[name + 1].start != tokens[name].end)
        return false;
    int close = tokens[name + 1].partner;
    for (int i = close + 1; close > name && tokens[i].directive == tokens[name].directive; i++) {
        if (is(header, i, "__VA_ARGS__"))
            return false;
        for (int j = name + 2; j < close && tokens[i].kind != PUNCTUATION; j++)
            if (tokens[i].length == tokens[j].length &&
                memcmp(tokens[i].text, tokens[j].text, (size_t)tokens[i].length) == 0)
                return false;
    }
    return close > name;
}

static const struct shim *read_shim(const struct unit *unit, const char *path)
{
    for (const struct shim *shim = shims; shim; shim = shim->next)
        if (strcmp(shim->path, path) == 0)
            return shim;
    struct shim *shim = cli_need(calloc(1, sizeof *shim));
    *shim = (struct shim){cli_format("%s", path), .next = shims};
    struct unit header;
    bool maps = words_have(&unit->options->shims, path);
    for (int i = MARGIN, end = header_open(&header, unit, path) ? header.end : 0; i < end; i++) {
        const struct token *token = &header.tokens[i];
        if (token->kind == LITERAL || token->kind == PUNCTUATION || !token->length ||
            !is_declared(&header, i))
            continue;
        words_add(&shim->names, token->text, token->length);
        if (drops_arguments(&header, i))
            words_add(&shim->discards, token->text, token->length);
        maps |= token->directive && begins_with(&header, i + 1, "hip");
    }
    header_close(&header);
    if (!maps)
        words_free(&shim->names);
    return shims = shim;
}

static bool spare_names(struct unit *unit, const char *path)
{
    const struct shim *shim = read_shim(unit, path);
    for (int i = MARGIN, dropped_until = 0; i < unit->end && shim->names.count; i++) {
        for (int j = 0; j < shim->names.count && unit->tokens[i].rule; j++)
            if (i < dropped_until || is(unit, i, shim->names.items[j]))
                unit->tokens[i].rule = NULL;
        for (int j = 0; j < shim->discards.count && i > dropped_until && is(unit, i + 1, "("); j++)
            if (is(unit, i, shim->discards.items[j]))
                dropped_until = unit->tokens[i + 1].partner;
    }
    return shim->names.count;
}

/* Those that the command line names, and those that the file includes in a branch for HIP. */
static bool spare_names_of_shims(struct unit *unit)
{
    bool is_covered = unit->options->shims.count;
    for (int i = 0; i < unit->options->shims.count; i++)
        spare_names(unit, unit->options->shims.items[i]);
    for (int i = MARGIN; i < unit->end; i++) {
        const struct token *name = &unit->tokens[i];
        if (!name->is_frozen || !is(unit, i - 1, "include") || !begins_with(unit, i, "\"") ||
            name->length < 3)
            continue;
        char *path = locate_own_header(unit, name->text + 1, name->length - 2, true);
        is_covered |= path && spare_names(unit, path);
        free(path);
    }
    return is_covered;
}

static bool is_cudas_alone(const struct unit *unit, int token)
{
    const struct rule *rule = unit->tokens[token].rule;
    return rule && (cli_name_matches(rule->name, "cu* nv* __nv_* make_cu* __*_sync") &&
                    !rule_is(rule, "namespace"));
}

bool freeze_covered(struct unit *unit)
{
    if (!spare_names_of_shims(unit))
        return false;
    for (int i = MARGIN; i < unit->end; i++) {
        struct token *token = &unit->tokens[i];
        bool is_conditional =
            (token->branch && !unit->branches[token->branch].is_guard) || in_condition(unit, i);
        if (is_conditional || !is_cudas_alone(unit, i))
            token->rule = NULL;
        token->is_frozen |= is_conditional || !(token->rule || in_directive(unit, i, "include"));
    }
    unit->is_hip = true;
    return true;
}

void shims_free(void)
{
    for (struct shim *shim; (shim = shims); free(shim)) {
        shims = shim->next;
        free(shim->path);
        words_free(&shim->names);
        words_free(&shim->discards);
    }
}
