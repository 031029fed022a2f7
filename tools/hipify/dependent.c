/*
 * A missing `typename`, `template` or `this->`, in a template that the file may not instantiate.
 * Clang only refuses `T::Load(p)` in an instance, so here the classes in sight say what `Load`
 * names.
 */
#include "ast.h"

/* The names of the members of all classes, in the file and in its headers. */
struct members {
    struct words types, templates, others;
    bool is_listed;
};

static enum CXChildVisitResult add_member(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct members *members = data;
    bool is_scope = is_class(cursor) || cursor.kind == CXCursor_Namespace;
    if (is_class(parent) && clang_isDeclaration(cursor.kind) &&
        cursor.kind != CXCursor_TemplateTypeParameter) {
        bool is_type = is_scope || cursor.kind == CXCursor_TypedefDecl ||
                       cursor.kind == CXCursor_TypeAliasDecl || cursor.kind == CXCursor_EnumDecl;
        CXString name = clang_getCursorSpelling(cursor);
        if (cursor.kind != CXCursor_Constructor)
            words_add(is_type                                    ? &members->types
                      : cursor.kind == CXCursor_FunctionTemplate ? &members->templates
                                                                 : &members->others,
                      clang_getCString(name), SIZE_MAX);
        clang_disposeString(name);
    }
    return is_scope ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

/* Whether the token names a member in `kind`, which is one of the lists, and no other member. */
static bool is_only(struct unit *unit, struct members *members, int token, const struct words *kind)
{
    if (!members->is_listed) {
        clang_visitChildren(clang_getTranslationUnitCursor(unit->ast->parsed), add_member, members);
        for (int i = 0; i < unit->ast->aliases.count; i++)
            words_add(&members->types, unit->ast->aliases.items[i], SIZE_MAX);
    }
    members->is_listed = true;
    char *name = spell(unit, token);
    bool is_it = words_have(kind, name) && words_have(&members->types, name) +
                                                   words_have(&members->templates, name) +
                                                   words_have(&members->others, name) ==
                                               1;
    free(name);
    return is_it;
}

/* `T::N(x)`, `T::N{x}`, `T::N x` and `(T::N)x`, or a pointer or reference in such a cast. */
static bool may_want_type(const struct unit *unit, int first, int name)
{
    int next = name + 1;
    if (is_any(unit, next, "( {") || unit->tokens[next].kind == NAME)
        return true;
    while (is_any(unit, next, "* &"))
        next++;
    return is_any(unit, first - 1, "( <") && is_any(unit, next, ") >");
}

/* Whether the scope is a template's parameter, or is made from one. */
static bool is_dependent(struct unit *unit, int scope)
{
    int node = find_node(unit, scope, CXCursor_TypeRef);
    if (node)
        return kind_of(clang_getCursorType(unit->ast->nodes[node].cursor)) == CXType_Unexposed;
    /* Clang has dropped the statement. */
    struct range head = function_head(unit, scope);
    for (int i = head.first; i < head.last; i++)
        if (is_any(unit, i, "class typename") && is_same(unit, i + 1, scope))
            return true;
    return false;
}

static void add_typename(struct unit *unit, struct members *members, int name)
{
    int first = is(unit, name - 1, "::") ? operand_start(unit, name) : 0;
    if (!first || is_any(unit, first - 1, "typename struct class using") ||
        is_surrounded(unit, first) || find_any(unit, (struct range){first, name}, ". ->") ||
        !may_want_type(unit, first, name) || !is_dependent(unit, first))
        return;
    /* No expression is followed by a name, or stands in parentheses before a number. */
    if (unit->tokens[name + 1].kind == NAME ||
        (is(unit, name + 1, ")") && unit->tokens[name + 2].kind == LITERAL &&
         unit->tokens[first - 2].kind == PUNCTUATION) ||
        is_only(unit, members, name, &members->types))
        surround(unit, (struct range){first, first}, "typename ", "");
}

/* `t.get<0>(x)`. The keyword is right before any member template. */
static void add_template(struct unit *unit, struct members *members, int name)
{
    struct range owner = {operand_start(unit, name - 2), name - 2};
    if (!owner.first || is_surrounded(unit, name) ||
        !is(unit, template_close(unit, name + 1) + 1, "("))
        return;
    bool is_unknown =
        is(unit, name - 1, "::") ? is_dependent(unit, owner.first) : !type_of(unit, owner).kind;
    if (is_unknown && find_any(unit, function_head(unit, name), "template") &&
        is_only(unit, members, name, &members->templates))
        surround(unit, (struct range){name, name}, "template ", "");
}

struct search {
    const char *name;
    int depth;
    bool is_found;
};

static enum CXChildVisitResult find_method(CXCursor cursor, CXCursor parent, CXClientData data)
{
    enum { DEEPEST = 8 }; /* a template can be its own base */
    struct search *search = data;
    CXString name = clang_getCursorSpelling(cursor);
    (void)parent;
    search->is_found |= is_function(cursor) && strcmp(clang_getCString(name), search->name) == 0;
    clang_disposeString(name);
    if (cursor.kind == CXCursor_CXXBaseSpecifier && search->depth++ < DEEPEST)
        clang_visitChildren(clang_getTypeDeclaration(clang_getCursorType(cursor)), find_method,
                            search);
    return CXChildVisit_Continue;
}

/* In device code, nvcc looks for `f(x)` also in the bases that depend on a template's parameter. */
static void add_this(struct unit *unit, int name)
{
    CXCursor method = unit->ast->nodes[unit->ast->functions[name]].cursor;
    int node = find_node(unit, name, CXCursor_OverloadedDeclRef);
    if (!node || clang_getNumOverloadedDecls(unit->ast->nodes[node].cursor) != 0 ||
        !is_class(clang_getCursorSemanticParent(method)) || clang_CXXMethod_isStatic(method) ||
        !(spaces_at(unit, name) & ON_DEVICE) || is_surrounded(unit, name))
        return;
    char *text = spell(unit, name);
    struct search search = {.name = text};
    clang_visitChildren(clang_getCursorSemanticParent(method), find_method, &search);
    if (search.is_found)
        surround(unit, (struct range){name, name}, "this->", "");
    free(text);
}

void add_missing_keywords(struct unit *unit)
{
    struct members members = {0};
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].kind != NAME || unit->tokens[i].is_frozen || !unit->ast->functions[i])
            continue;
        bool is_qualified = is_any(unit, i - 1, ":: . ->");
        if (!is_qualified && is(unit, i + 1, "("))
            add_this(unit, i);
        else if (is_qualified && is(unit, i + 1, "<"))
            add_template(unit, &members, i);
        else if (is_qualified && function_head(unit, i).first)
            add_typename(unit, &members, i);
    }
    words_free(&members.types);
    words_free(&members.templates);
    words_free(&members.others);
}
