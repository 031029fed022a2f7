/* CUdeviceptr, texture objects and surface objects, which are integers in CUDA and pointers in HIP.
 */
#include "ast.h"

static const char handles[] =
    "CUdeviceptr CUtexObject CUsurfObject cudaTextureObject_t cudaSurfaceObject_t";

/* A sum is made on bytes, and a `char *` converts to HIP's handle of memory by itself. */
enum value { OTHER, HANDLE, BYTES };

static void cast(struct unit *unit, struct range range, const char *type)
{
    bool is_tight = operand_start(unit, range.last) == range.first;
    char *before = cli_format(is_tight ? "(%s)" : "(%s)(", type);
    surround(unit, range, before, is_tight ? "" : ")");
    free(before);
    for (int i = range.first; i <= range.last; i++)
        unit->tokens[i].is_cast = true;
}

/* Makes a value fit the variable or result that takes it. */
static void convert(struct unit *unit, int node, enum value value, CXType to)
{
    struct range range = unit->ast->nodes[node].range;
    if (value != OTHER && is_integer(to) && kind_of(to) != CXType_Bool && to.kind != CXType_Auto &&
        !is_cuda_type(to, handles))
        cast(unit, range, "size_t");
    else if (value == OTHER && is_cuda_type(to, handles) && is_integer(type_of(unit, range)) &&
             !(range.first == range.last && is_any(unit, range.first, "NULL")) &&
             integer_value(unit, range.first) + range.last - range.first != 0)
        cast(unit, range,
             is_cuda_type(to, "CUdeviceptr")                       ? "hipDeviceptr_t"
             : is_cuda_type(to, "CUtexObject cudaTextureObject_t") ? "hipTextureObject_t"
                                                                   : "hipSurfaceObject_t");
}

/* `p += n` becomes `p = (char *)p + (n)`, and `p &= n` goes through an integer. */
static void port_update(struct unit *unit, struct range left, struct range right)
{
    int sign = left.last + 1;
    if (find_any(unit, left, "( ++ --") || !is_cuda_type(type_of(unit, left), "CUdeviceptr"))
        return;
    char *name = rendered(unit, left);
    bool is_sum = is_any(unit, sign, "+= -="), is_tight = right.first == right.last;
    replace(unit, (struct range){sign, sign}, "= %s%s %.*s",
            is_sum ? "(char *)" : "(hipDeviceptr_t)((size_t)", name, unit->tokens[sign].length - 1,
            unit->tokens[sign].text);
    surround(unit, right, is_tight ? "" : "(", &"))"[is_sum + is_tight]);
    unit->tokens[left.last].is_cast = true;
    free(name);
}

static enum value port_operator(struct unit *unit, int node, const enum value *values)
{
    const struct ast *ast = unit->ast;
    int sides[2] = {child_of(ast, node, 0), child_of(ast, node, 1)};
    struct range left = ast->nodes[sides[0]].range, right = ast->nodes[sides[1]].range;
    int sign = left.last + 1;
    if (!sides[1] || right.first != sign + 1)
        return OTHER;
    if (is(unit, sign, "=")) {
        convert(unit, sides[1], values[sides[1]], type_of(unit, left));
        return values[sides[0]];
    }
    if (ast->nodes[node].cursor.kind == CXCursor_CompoundAssignOperator) {
        if (values[sides[0]] && !values[sides[1]])
            port_update(unit, left, right);
        return values[sides[0]];
    }
    bool is_sum = is_any(unit, sign, "+ -");
    for (int i = 0; i < 2; i++)
        if (is_sum ? values[sides[i]] == HANDLE
                   : values[sides[i]] && is_any(unit, sign, "& | ^ << >> * / %"))
            cast(unit, ast->nodes[sides[i]].range, is_sum ? "char *" : "size_t");
    return is_sum && !values[sides[0]] != !values[sides[1]] ? BYTES : OTHER;
}

/* `p++` as a statement. */
static void port_step(struct unit *unit, struct range whole, struct range handle)
{
    int sign = whole.first == handle.first ? whole.last : whole.first;
    if (!is_any(unit, sign, "++ --") || !is_any(unit, whole.first - 1, "; { } )") ||
        !is_any(unit, whole.last + 1, "; )") || find_any(unit, handle, "( ++ --") ||
        !is_cuda_type(type_of(unit, handle), "CUdeviceptr"))
        return;
    char *name = rendered(unit, handle);
    replace(unit, whole, "%s = (char *)%s %c 1", name, name, *unit->tokens[sign].text);
    unit->tokens[handle.last].is_cast = true;
    free(name);
}

/* The arguments of a function that the parse knows. Its first child names it. */
static void port_arguments(struct unit *unit, int call, const enum value *values)
{
    CXCursor callee = clang_getCursorReferenced(unit->ast->nodes[call].cursor);
    if (!is(unit, unit->ast->nodes[child_of(unit->ast, call, 0)].range.last + 1, "(") ||
        (callee.kind != CXCursor_FunctionDecl && callee.kind != CXCursor_CXXMethod) ||
        !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(callee)))
        return;
    for (int i = 0, node; (node = child_of(unit->ast, call, i + 1)); i++)
        if (unit->ast->nodes[node].range.first > unit->ast->nodes[call].range.first)
            convert(unit, node, values[node], clang_getArgType(clang_getCursorType(callee), i));
}

/* No static_cast goes between a pointer and an integer. One in C's style does. */
static void port_static_cast(struct unit *unit, const struct node *node, enum value value)
{
    CXType to = clang_getCursorType(node->cursor);
    int keyword = node->range.first, close = template_close(unit, keyword + 1);
    if (!is(unit, keyword, "static_cast") || !is(unit, close, ">") || !is_integer(to) ||
        kind_of(to) == CXType_Bool || (value != OTHER) == is_cuda_type(to, handles))
        return;
    replace(unit, (struct range){keyword, keyword + 1}, "(");
    replace(unit, (struct range){close, close}, value == OTHER ? ")" : ")(size_t)");
}

/* What the node's value is in the port. Its children are done. */
static enum value port_node(struct unit *unit, int node, const enum value *values)
{
    const struct ast *ast = unit->ast;
    const struct node *it = &ast->nodes[node];
    int first = child_of(ast, node, 0), last = first;
    while (last && ast->nodes[last].end < it->end)
        last = ast->nodes[last].end;
    bool has_value = last && clang_isExpression(ast->nodes[last].cursor.kind);
    enum CXCursorKind kind = it->cursor.kind;
    if (kind == CXCursor_BinaryOperator || kind == CXCursor_CompoundAssignOperator)
        return port_operator(unit, node, values);
    if (kind == CXCursor_UnaryOperator && values[first])
        port_step(unit, it->range, ast->nodes[first].range);
    else if (kind == CXCursor_CallExpr && first)
        port_arguments(unit, node, values);
    else if (kind == CXCursor_CXXStaticCastExpr)
        port_static_cast(unit, it, values[last]);
    if (kind == CXCursor_VarDecl && has_value && is(unit, ast->nodes[last].range.first - 1, "="))
        convert(unit, last, values[last], clang_getCursorType(it->cursor));
    else if (kind == CXCursor_ReturnStmt && has_value)
        convert(unit, last, values[last], clang_getCursorType(ast->nodes[last].cursor));
    else if (kind == CXCursor_ParenExpr || (kind == CXCursor_UnexposedExpr && first &&
                                            ast->nodes[first].range.first == it->range.first &&
                                            ast->nodes[first].range.last == it->range.last))
        return values[first];
    else if (clang_isExpression(kind) && is_cuda_type(clang_getCursorType(it->cursor), handles))
        return HANDLE;
    return OTHER;
}

/* What the parse did not reach. */
static void check_left_over(struct unit *unit, int type)
{
    enum { FARTHEST = 512 };
    int name = type + 1;
    for (int i = name + 1; unit->tokens[name].kind == NAME && i < unit->end && i < name + FARTHEST;
         i++) {
        if (is_same(unit, i, name) && !unit->tokens[i].is_cast && !is_any(unit, i - 1, ") *") &&
            is_any(unit, i + 1, "& | ^ << >> + - += -= % ++ --")) {
            char *spelling = spell(unit, type);
            warn(unit, i, "review", spelling, "is a pointer in HIP, not an integer to compute with",
                 "cast it to uintptr_t and back");
            free(spelling);
            return;
        }
    }
}

/* A handle may come from a header, as a member, but then the file calls the driver. */
static bool may_have_handles(const struct unit *unit)
{
    for (int i = MARGIN; i < unit->end; i++)
        if (unit->tokens[i].rule && (is_any(unit, i, handles) || begins_with(unit, i, "cuMem")))
            return true;
    return false;
}

void port_handles(struct unit *unit)
{
    if (!may_have_handles(unit))
        return;
    const struct ast *ast = ast_of(unit);
    enum value *values = cli_need(calloc(ast->count, sizeof *values));
    for (int i = ast->count - 1; i > 0; i--)
        if (ast->nodes[i].range.first && !unit->tokens[ast->nodes[i].range.first].is_frozen)
            values[i] = port_node(unit, i, values);
    free(values);
    for (int i = MARGIN; i < unit->end; i++)
        if (unit->tokens[i].rule && is_any(unit, i, handles))
            check_left_over(unit, i);
}
