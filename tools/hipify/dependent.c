/*
 * A missing `typename` or `template`, in a template that the file does not instantiate. Clang only
 * refuses `T::Load(p)` in an instance, so here the classes in sight say what `Load` names.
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
    if (!members->is_listed)
        clang_visitChildren(clang_getTranslationUnitCursor(unit->ast->parsed), add_member, members);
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

void add_missing_keywords(struct unit *unit)
{
    struct members members = {0};
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].kind != NAME || unit->tokens[i].is_frozen ||
            !is_any(unit, i - 1, ":: . ->") || !unit->ast->functions[i])
            continue;
        if (is(unit, i + 1, "<"))
            add_template(unit, &members, i);
        else if (function_head(unit, i).first)
            add_typename(unit, &members, i);
    }
    words_free(&members.types);
    words_free(&members.templates);
    words_free(&members.others);
}
