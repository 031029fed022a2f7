/* Mends what nvcc lets pass and clang refuses, where the parse has met the same refusal. */
#include "ast.h"

#include <ctype.h>

/* Right for every type, where a cast is right for one. */
static const char allow_narrowing[] = "#pragma clang diagnostic ignored \"-Wc++11-narrowing\"";

static const char missed[] = "it is renamed, but the checks of types, of a missing typename, of "
                             "__shared__ constructors and of __host__ __device__ were "
                             "missed there: compile the port";

static int spelled_token(const struct unit *unit, CXDiagnostic diagnostic)
{
    return token_spelled_at(unit, clang_getDiagnosticLocation(diagnostic));
}

/* Each instance of a template repeats the refusal. */
static void put_before(struct unit *unit, int name, const char *text)
{
    if (name && !unit->tokens[name].is_frozen && !is_surrounded(unit, name))
        surround(unit, (struct range){name, name}, text, "");
}

static void add_typename(struct unit *unit, int name)
{
    if (name && !is_any(unit, name - 1, "typename ::") && is_any(unit, name + 1, ":: <"))
        put_before(unit, name, "typename ");
}

/* Clang points at the start of a qualified name. */
static void add_template(struct unit *unit, int name)
{
    while (name && is(unit, name + 1, "::"))
        name += 2;
    if (name && is_any(unit, name - 1, ". -> ::") && is(unit, name + 1, "<"))
        put_before(unit, name, "template ");
}

/* ---- Narrowing in braces */

static void allow_all_narrowing(struct unit *unit)
{
    if (!strstr(unit->source, allow_narrowing))
        need_header(unit, allow_narrowing);
}

static bool is_whole_value(const struct unit *unit, struct range value)
{
    return is_any(unit, value.first - 1, "{ , =") && is_any(unit, value.last + 1, ", }") &&
           is(unit, unit->tokens[value.first].parent, "{");
}

/* The message reads "... narrowed from type 'A' to 'B' in ...", with "(aka ...)" for a typedef. */
static void cast_narrowed(struct unit *unit, CXDiagnostic diagnostic, const char *message)
{
    struct range value = tokens_of(unit, clang_getDiagnosticRange(diagnostic, 0));
    const char *type = strstr(message, " to '");
    type = type ? type + strlen(" to '") : "";
    int length = (int)strspn(type, "abcdefghijklmnopqrstuvwxyz ");
    /* Beside the note that offers a cast, any other tells of a template or a macro. */
    bool is_plain = clang_getNumDiagnosticsInSet(clang_getChildDiagnostics(diagnostic)) == 1;
    if (!value.first || !is_plain || !has_prefix(type + length, "' in ") ||
        !is_whole_value(unit, value))
        allow_all_narrowing(unit);
    else if (!unit->tokens[value.first].is_frozen && !is_surrounded(unit, value.first)) {
        length = has_prefix(type, "unsigned int'") ? (int)strlen("unsigned") : length;
        char *cast =
            cli_format(memchr(type, ' ', length) ? "static_cast<%.*s>(" : "%.*s(", length, type);
        surround(unit, value, cast, ")");
        free(cast);
    }
}

/* CUDA's names and macros are constants, which seldom narrow. */
static bool has_variable(const struct unit *unit, struct range value)
{
    for (int i = value.first; i <= value.last; i++)
        if (unit->tokens[i].kind == NAME && !unit->tokens[i].rule &&
            islower((unsigned char)unit->tokens[i].text[unit->tokens[i].length > 1]))
            return true;
    return false;
}

/* Clang cannot refuse a value whose type it does not know here. */
static void check_unknown_values(struct unit *unit, int open)
{
    struct range values[MOST_ARGUMENTS], list = {open, unit->tokens[open].partner};
    bool follows_name = unit->tokens[open - 1].kind == NAME || is_any(unit, open - 1, "> ]");
    if (list.last < open || !(follows_name || is_any(unit, open - 1, "= return ( ,")) ||
        is(unit, open - 2, "enum") || is_any(unit, list.last - 1, "; }") ||
        !function_head(unit, open).first)
        return;
    for (int i = split_arguments(unit, open, list.last, values); i-- > 0;)
        if (!is_any(unit, values[i].first, "{ & . (") && has_variable(unit, values[i]) &&
            !type_of(unit, values[i]).kind)
            allow_all_narrowing(unit);
}

/* ---- Arrays of variable size */

/* A constant that the parse could not evaluate looks variable. nvcc has none in device code. */
static bool is_surely_constant(struct unit *unit, int size)
{
    int node = find_node(unit, size, CXCursor_DeclRefExpr);
    CXCursor variable = clang_getCursorReferenced(unit->ast->nodes[node].cursor);
    return (!unit->tokens[size].directive && (spaces_at(unit, size) & ON_DEVICE)) ||
           (node && find_any(unit, tokens_of(unit, clang_getCursorExtent(variable)), "constexpr"));
}

/* `T a[n] = {0};` is cleared by a statement of its own. The token lies in the first size. */
static void clear_array(struct unit *unit, int token)
{
    int open = token;
    if (is_surely_constant(unit, token))
        return;
    while (open && !is(unit, open, "["))
        open = unit->tokens[open].parent;
    while (open && is(unit, open - 1, "]"))
        open = unit->tokens[open - 1].partner;
    int sign = open;
    while (is(unit, sign, "[") && unit->tokens[sign].partner > sign)
        sign = unit->tokens[sign].partner + 1;
    int list = sign + is(unit, sign, "="), close = unit->tokens[list].partner;
    bool is_zero = close == list + 1 ||
                   (close == list + 2 &&
                    (integer_value(unit, list + 1) == 0 || is_any(unit, list + 1, "NULL nullptr")));
    if (!open || unit->tokens[open].is_frozen || !is(unit, list, "{") || !is_zero ||
        !is(unit, close + 1, ";") || !is(unit, unit->tokens[open].parent, "{") ||
        spaces_at(unit, open) != ON_HOST) {
        warn(unit, token, "review", "variable-sized array", "cannot have an initializer in clang",
             "clear it with memset, or use std::vector");
        return;
    }
    char *name = spell(unit, open - 1);
    replace(unit, (struct range){sign, close}, "; __builtin_memset(%s, 0, sizeof %s)", name, name)
        ->start = unit->tokens[sign - 1].end;
    free(name);
}

/* ---- Execution spaces, which nvcc adds up over all declarations */

static void add_spaces(struct unit *unit, CXCursor function, int spaces)
{
    int first = tokens_of(unit, clang_getCursorExtent(function)).first;
    while (is(unit, first, "template") && template_close(unit, first + 1))
        first = template_close(unit, first + 1) + 1;
    if (spaces && !unit->tokens[first].is_frozen && !is_surrounded(unit, first))
        surround(unit, (struct range){first, first},
                 spaces == ON_HOST     ? "__host__ "
                 : spaces == ON_DEVICE ? "__device__ "
                                       : "__host__ __device__ ",
                 "");
}

static void match_spaces(struct unit *unit, CXCursor function)
{
    /* A specialization must have the spaces of its template. */
    if (clang_Cursor_getNumTemplateArguments(function) > 0) {
        int wanted = declared_spaces(clang_getSpecializedCursorTemplate(function), false);
        if (wanted & ON_DEVICE)
            add_spaces(unit, function, wanted & ~declared_spaces(function, true));
        return;
    }
    CXCursor first = clang_getCanonicalCursor(function);
    if (clang_equalLocations(clang_getCursorLocation(first), clang_getCursorLocation(function)) ||
        clang_isInvalidDeclaration(function))
        return;
    int here = declared_spaces(function, true), there = declared_spaces(first, true);
    if (!((here | there) & ON_DEVICE))
        return;
    add_spaces(unit, function, there & ~here);
    int name = token_at(unit, clang_getCursorLocation(function));
    if (token_at(unit, clang_getCursorLocation(first)))
        add_spaces(unit, first, here & ~there);
    else if (here & ~there)
        warn(unit, name, "review", NULL,
             "has other __host__ and __device__ than its declaration, which clang refuses",
             "give the declaration in the header the same");
}

/* ---- The pass */

static bool is_syntax_error(CXDiagnostic diagnostic)
{
    CXString category = clang_getDiagnosticCategoryText(diagnostic);
    bool is_syntax = strcmp(clang_getCString(category), "Parse Issue") == 0;
    clang_disposeString(category);
    return is_syntax;
}

/* A call of a function, which unlike a macro is in lower case and has no block after it. */
static bool is_call(const struct unit *unit, int name)
{
    return islower((unsigned char)*unit->tokens[name].text) && is(unit, name + 1, "(") &&
           !is(unit, unit->tokens[name + 1].partner + 1, "{");
}

/* Whether a name that the parse lacks, such as a type just before or PRIu64, explains an error. */
static bool is_explained(const struct unit *unit, int token, int lacking)
{
    enum { FARTHEST = 256 };
    const struct token *it = &unit->tokens[token];
    return (it->kind == NAME && (it[-1].kind == LITERAL || it[-1].rule)) ||
           (lacking && (token - lacking < FARTHEST || it->partner));
}

/* The first bracket that has no partner, in a file whose #if and macros cannot be the cause. */
static int find_lone_bracket(const struct unit *unit)
{
    int lone = 0;
    for (int i = MARGIN; i < unit->end; i++) {
        const struct token *it = &unit->tokens[i];
        if (it->kind != PUNCTUATION || it->partner || !is_any(unit, i, "( ) [ ] { }"))
            continue;
        if (it->directive || (it->branch && !unit->branches[it->branch].is_guard))
            return 0;
        lone = lone ? lone : i;
    }
    return lone;
}

/* Returns the first token with a syntax error that no unknown name accounts for, or 0. */
static int mend_diagnosed(struct unit *unit)
{
    CXDiagnosticSet all = clang_getDiagnosticSetFromTU(unit->ast->parsed);
    int broken = 0, lacking = 0;
    bool is_derailed = false; /* by a header, where clang may have skipped a brace */
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(all); i++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(all, i);
        int token = token_at(unit, clang_getDiagnosticLocation(diagnostic));
        CXString spelling = clang_getDiagnosticSpelling(diagnostic);
        const char *message = token ? clang_getCString(spelling) : "";
        if (has_prefix(message, "missing 'typename'"))
            add_typename(unit, spelled_token(unit, diagnostic));
        else if (strstr(message, "'template' keyword") && strstr(message, "dependent template"))
            add_template(unit, spelled_token(unit, diagnostic));
        else if (strstr(message, "cannot be narrowed"))
            cast_narrowed(unit, diagnostic, message);
        else if (has_prefix(message, "initialization is not supported for __shared__"))
            leave_unconstructed(unit, token);
        else if (has_prefix(message, "variable-sized object may not be initialized"))
            clear_array(unit, token);
        else if (!is_syntax_error(diagnostic) || strstr(message, "namespace name"))
            lacking = token && !is_call(unit, token) ? token : lacking;
        else if (!token)
            is_derailed = true;
        else if (is_explained(unit, token, lacking) ||
                 (is_derailed && (unit->tokens[token].partner || token >= unit->end - 2)))
            lacking = token;
        else if (!broken && clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            broken = token;
        clang_disposeString(spelling);
    }
    return broken;
}

void mend_refusals(struct unit *unit)
{
    if (unit->is_hip || !is_for_nvcc(unit))
        return;
    const struct ast *ast = ast_of(unit);
    int broken = ast->parsed ? mend_diagnosed(unit) : MARGIN;
    broken = broken ? broken : find_lone_bracket(unit);
    if (broken)
        warn(unit, broken, "parse", "this file",
             ast->parsed ? "does not parse here" : "is too large to parse", missed);
    for (int i = 1; i < ast->count; i++)
        if (is_function(ast->nodes[i].cursor) && ast->nodes[i].range.first)
            match_spaces(unit, ast->nodes[i].cursor);
    if (ast->parsed)
        add_missing_keywords(unit);
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].is_frozen)
            continue;
        if (is(unit, i, "{"))
            check_unknown_values(unit, i);
        else if (is(unit, i, "__shared__"))
            check_unknown_shared(unit, i);
    }
}
