/* The types of expressions, as the parse gives them. */
#include "ast.h"

static const CXType unknown = {CXType_Invalid, {NULL, NULL}};

/* A type that depends on a template's parameter, or on an error, is not known. */
static CXType if_known(CXType type)
{
    enum CXTypeKind kind = kind_of(type);
    return kind == CXType_Invalid || kind == CXType_Unexposed || kind == CXType_Dependent ||
                   kind == CXType_Overload || kind == CXType_Auto ||
                   (kind == CXType_Record && is_cuda_type(type, "opaque"))
               ? unknown
               : clang_getUnqualifiedType(clang_getNonReferenceType(type));
}

enum CXTypeKind kind_of(CXType type)
{
    return clang_getCanonicalType(type).kind;
}

/*
 * Clang drops an expression for one name that it lacks. A variable in it has the type of its
 * nearest declaration, unless something nearer reads like a declaration that was dropped too.
 */
static int find_variable(const struct unit *unit, int name)
{
    enum { FARTHEST = 1 << 12 };
    const struct ast *ast = unit->ast;
    int function = ast->parsed && !unit->tokens[name].directive ? ast->functions[name] : 0;
    if (!function || unit->tokens[name].kind != NAME || is_any(unit, name - 1, ". -> ::"))
        return 0;
    for (int i = name - 1; i > name - FARTHEST && i > ast->nodes[function].range.first; i--) {
        if (is(unit, i, "}") && unit->tokens[i].partner)
            i = unit->tokens[i].partner;
        else if (is_same(unit, i, name) && ast->variables[i])
            return ast->variables[i];
        else if (is_same(unit, i, name) && !ast->latest[i] && !is_any(unit, i + 1, ". ->") &&
                 (unit->tokens[i - 1].kind != PUNCTUATION || is_any(unit, i - 1, "* & > ,")) &&
                 !is_any(unit, i - 2, "( ,"))
            return 0;
    }
    return 0;
}

CXType type_of(struct unit *unit, struct range expression)
{
    int node = find_expression(unit, expression);
    if (!node && expression.first == expression.last)
        node = find_variable(unit, expression.first);
    if (!node)
        return unknown;
    /* Clang gives the type int to what it could not declare. */
    CXCursor cursor = unit->ast->nodes[node].cursor;
    return clang_isInvalidDeclaration(clang_getCursorReferenced(cursor))
               ? unknown
               : if_known(clang_getCursorType(cursor));
}

CXType pointee_of(struct unit *unit, struct range pointer)
{
    CXType type = clang_getCanonicalType(type_of(unit, pointer));
    return if_known(type.kind == CXType_Pointer ? clang_getPointeeType(type)
                                                : clang_getArrayElementType(type));
}

bool is_integer(CXType type)
{
    enum CXTypeKind kind = kind_of(type);
    return (kind >= CXType_Bool && kind <= CXType_Int128) || kind == CXType_Enum;
}

bool is_real(CXType type)
{
    return kind_of(type) == CXType_Float || kind_of(type) == CXType_Double;
}

/* The name of a declaration of the prelude, which the caller frees; or null. */
static char *prelude_name(CXCursor declaration)
{
    CXString owner = clang_getCursorSpelling(clang_getCursorSemanticParent(declaration));
    CXString name = clang_getCursorSpelling(declaration);
    char *copy = clang_getCString(owner) && strcmp(clang_getCString(owner), "prelude") == 0
                     ? cli_need(strdup(clang_getCString(name)))
                     : NULL;
    clang_disposeString(owner);
    clang_disposeString(name);
    return copy;
}

bool is_cuda_type(CXType type, const char *names)
{
    for (CXCursor it = clang_getTypeDeclaration(type); clang_isDeclaration(it.kind);
         it = clang_getTypeDeclaration(clang_getTypedefDeclUnderlyingType(it))) {
        char *name = prelude_name(it);
        bool is_named = name && has_word(names, name, strlen(name));
        free(name);
        if (is_named)
            return true;
    }
    return false;
}

char *cuda_struct_name(CXType type)
{
    type = clang_getCanonicalType(type);
    type = type.kind == CXType_Pointer ? clang_getPointeeType(type) : type;
    return type.kind == CXType_Record ? prelude_name(clang_getTypeDeclaration(type)) : NULL;
}

int vector_components(const struct unit *unit, const char *name, size_t length)
{
    return length > 1 && name[length - 1] >= '1' && name[length - 1] <= '4' &&
                   name_has_trait(unit->rules, name, length - 1, "vector_stem")
               ? name[length - 1] - '0'
               : 0;
}

static int components_by_name(const struct unit *unit, const char *name, size_t length)
{
    return name_has_trait(unit->rules, name, length, "complex")
               ? 2
               : vector_components(unit, name, length);
}

int components(const struct unit *unit, CXType type)
{
    char *name = kind_of(type) == CXType_Record ? cuda_struct_name(type) : NULL;
    int count = name ? components_by_name(unit, name, strlen(name)) : 0;
    free(name);
    return count;
}

int named_components(struct unit *unit, int name)
{
    int node = find_node(unit, name, CXCursor_TypeRef);
    return node ? components(unit, clang_getCursorType(unit->ast->nodes[node].cursor))
                : components_by_name(unit, unit->tokens[name].text, unit->tokens[name].length);
}

int64_t constant_value(struct unit *unit, struct range expression)
{
    if (expression.first == expression.last && unit->tokens[expression.first].kind == LITERAL)
        return integer_value(unit, expression.first);
    int node = find_expression(unit, expression);
    if (!node || !is_integer(type_of(unit, expression)))
        return -1;
    CXEvalResult result = clang_Cursor_Evaluate(unit->ast->nodes[node].cursor);
    int64_t value = result && clang_EvalResult_getKind(result) == CXEval_Int
                        ? clang_EvalResult_getAsLongLong(result)
                        : -1;
    clang_EvalResult_dispose(result);
    return value < 0 ? -1 : value;
}
