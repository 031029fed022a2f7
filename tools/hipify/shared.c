/* __shared__ objects, whose constructors nvcc does not run and clang refuses. */
#include "ast.h"

enum { LONGEST_DECLARATION = 256 };

static bool is_copied_by_lambda(const struct unit *unit, int name)
{
    for (int i = name; i < unit->tokens[unit->tokens[name].parent].partner; i++)
        if (is(unit, i, "[") && is(unit, i + 1, "="))
            return true;
    return false;
}

/* The statement around a token, without its semicolon. Its `first` is 0 if it has no plain end. */
static struct range statement_around(const struct unit *unit, int token)
{
    int first = token, last = token;
    while (first > token - LONGEST_DECLARATION && unit->tokens[first - 1].kind != BREAK &&
           !is_any(unit, first - 1, "; { }"))
        first--;
    while (last < token + LONGEST_DECLARATION && unit->tokens[last + 1].kind != BREAK &&
           !unit->tokens[last + 1].directive && !is_any(unit, last + 1, "; { }"))
        last++;
    bool is_whole = is(unit, last + 1, ";") && first > token - LONGEST_DECLARATION;
    return (struct range){is_whole ? first : 0, last};
}

/* The name in `a[2][3]`, from its last token; or 0. */
static int declared_name(const struct unit *unit, int last)
{
    while (is(unit, last, "]") && unit->tokens[last].partner)
        last = unit->tokens[last].partner - 1;
    return unit->tokens[last].kind == NAME ? last : 0;
}

/* `static __shared__ T a[N], b;` in its parts. */
struct variables {
    struct range whole, type;
    struct range names[MOST_ARGUMENTS]; /* each with its sizes, from the last */
    int count;
};

static bool read_declaration(const struct unit *unit, int token, struct variables *it)
{
    it->whole = statement_around(unit, token);
    it->count = 0;
    int last = it->whole.last, name = 0;
    if (!it->whole.first)
        return false;
    for (; (name = declared_name(unit, last)) && it->count < MOST_ARGUMENTS; last = name - 2) {
        it->names[it->count++] = (struct range){name, last};
        if (!is(unit, name - 1, ","))
            break;
    }
    it->type = (struct range){it->whole.first, name - 1};
    while (is_any(unit, it->type.first, "__shared__ static"))
        it->type.first++;
    while (name && is_any(unit, it->type.last, "__shared__ static"))
        it->type.last--;
    return it->type.first <= it->type.last && !is_any(unit, it->type.last, ", *") &&
           !find_any(unit, it->type, "( = volatile extern __shared__ struct union") &&
           function_head(unit, token).first && !is_copied_by_lambda(unit, name);
}

/* Each variable becomes storage that has no constructor, and a reference to it. */
static void rewrite(struct unit *unit, const struct variables *it)
{
    char *type = rendered(unit, it->type), *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    for (int i = it->count - 1; i >= 0; i--) {
        struct range sizes = {it->names[i].first + 1, it->names[i].last};
        char *name = spell(unit, it->names[i].first);
        fprintf(out, "%s__shared__ gpuport_unconstructed<%s",
                find_any(unit, it->whole, "static") ? "static " : "", type);
        if (sizes.first <= sizes.last)
            render(out, unit, sizes);
        fprintf(out, "> %s_storage; auto &%s = %s_storage.value%s", name, name, name,
                i ? "; " : "");
        free(name);
    }
    close_text(out);
    replace(unit, it->whole, "%s", text);
    need_header(unit, "gpuport/shared.h");
    free(text);
    free(type);
}

static bool is_rewritten(const struct unit *unit, struct range whole)
{
    int edit = unit->tokens[whole.first].edit;
    return edit && unit->edits[edit].last == whole.last;
}

void leave_unconstructed(struct unit *unit, int name)
{
    struct variables declaration;
    if (unit->tokens[name].is_frozen)
        return;
    if (!read_declaration(unit, name, &declaration))
        warn(unit, name, "review", NULL, "is __shared__ and has a constructor, which clang refuses",
             "declare it as gpuport_unconstructed<T>, from gpuport/shared.h, and use its .value");
    else if (!is_rewritten(unit, declaration.whole))
        rewrite(unit, &declaration);
}

/* Whether the rest of the block takes a member of the variable, or of an element of it. */
static bool has_members(const struct unit *unit, int name)
{
    enum { FARTHEST = 1 << 14 };
    int end = unit->tokens[unit->tokens[name].parent].partner;
    for (int i = name + 1; i < end && i < name + FARTHEST; i++) {
        int next = i + 1;
        if (!is_same(unit, i, name) || is_any(unit, i - 1, ". ->"))
            continue;
        while (is(unit, next, "[") && unit->tokens[next].partner > next)
            next = unit->tokens[next].partner + 1;
        if (is(unit, next, "."))
            return true;
    }
    return false;
}

/* Whether clang has judged the variable's constructor, or the type is one of CUDA's plain ones. */
static bool is_judged(struct unit *unit, const struct variables *it)
{
    int node = find_node(unit, it->whole.first, CXCursor_VarDecl);
    CXCursor variable = unit->ast->nodes[node].cursor;
    if (!node || clang_isInvalidDeclaration(variable))
        return unit->tokens[it->type.last].rule || is(unit, it->type.first, "cuda") ||
               named_components(unit, it->type.last) ||
               is_any(unit, it->type.last, "half2 __half2") ||
               find_any(unit, it->type, "gpuport_unconstructed");
    CXType type = clang_getCanonicalType(clang_getCursorType(variable));
    while (clang_getArrayElementType(type).kind)
        type = clang_getCanonicalType(clang_getArrayElementType(type));
    /* A source's templates have their instances in it, and a header's have them elsewhere. */
    return type.kind != CXType_Unexposed || has_suffix(unit->path, ".cu") ||
           find_any(unit, it->type, "gpuport_unconstructed");
}

void check_unknown_shared(struct unit *unit, int keyword)
{
    struct variables it;
    if (unit->tokens[keyword].directive || !read_declaration(unit, keyword, &it) ||
        is_rewritten(unit, it.whole) || is_judged(unit, &it))
        return;
    for (int i = 0; i < it.count; i++) {
        if (has_members(unit, it.names[i].first)) {
            rewrite(unit, &it);
            return;
        }
    }
}
