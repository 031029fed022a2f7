/* float4 and its kin, which are plain structures in CUDA and classes in HIP. */
#include "ast.h"

static int parameter_type(const struct unit *unit, struct range parameter)
{
    return parameter.first + is(unit, parameter.first, "const");
}

/* Whether the seven tokens from `at` are `a.x SIGN b.x`, for that component. */
static bool joins_component(const struct unit *unit, int at, int sign,
                            const struct range parameters[2], int component)
{
    char name[] = {"xyzw"[component], '\0'};
    return at + 8 <= unit->end && is_same(unit, at, parameters[0].last) && is(unit, at + 2, name) &&
           is_same(unit, at + 3, sign) && is_same(unit, at + 4, parameters[1].last) &&
           is(unit, at + 6, name);
}

/* Whether the body is `a.x += b.x; a.y += b.y;` or `return make_float2(a.x + b.x, a.y + b.y);`. */
static bool works_by_component(const struct unit *unit, int sign, const struct range parameters[2],
                               int body, int count)
{
    int at = body + 1;
    if (is(unit, at, "return"))
        at += is(unit, at + 1, "{") ? 2 : 3;
    for (int i = 0; i < count; i++, at += 8)
        if (!joins_component(unit, at, sign, parameters, i) || !is_any(unit, at + 7, "; , ) }"))
            return false;
    return is_any(unit, at, "} ; return");
}

/* HIP's vectors have these operators already, and a function on the same types rivals them. */
static void port_vector_operator(struct unit *unit, int keyword)
{
    struct range parameters[MOST_ARGUMENTS];
    int sign = keyword + 1, body = unit->tokens[sign + 1].partner + 1;
    if (!is_any(unit, sign, "* / +=  -= *= /= &= |= ^=") ||
        call_arguments(unit, sign, parameters) != 2)
        return;
    int type = parameter_type(unit, parameters[0]), count = named_components(unit, type);
    if (!count || !is_same(unit, type, parameter_type(unit, parameters[1])) || !is(unit, body, "{"))
        return;
    if (works_by_component(unit, sign, parameters, body, count))
        make_yield(unit, keyword);
    else
        warn(unit, keyword, "review", "operator on a vector type",
             "rivals the one that HIP defines, which works by component",
             "remove it if it does the same, or else give it a name");
}

/* CUDA's groups shuffle any small type, and HIP's only numbers. */
static void check_group_shuffle(struct unit *unit, int name)
{
    struct range arguments[MOST_ARGUMENTS];
    if (is(unit, name - 1, ".") && call_arguments(unit, name, arguments) == 2 &&
        components(unit, type_of(unit, arguments[0])))
        warn(unit, name, "unsupported", NULL, "is unsupported in HIP for a vector",
             "shuffle each component");
}

/* The components of the vector that a list initialises. Outside the parse, a declaration says. */
static int list_components(struct unit *unit, int open, int node)
{
    int name = open - 1 - is(unit, open - 1, "=");
    int count = node ? components(unit, clang_getCursorType(unit->ast->nodes[node].cursor)) : 0;
    if (count || unit->tokens[name].kind != NAME)
        return count;
    bool is_temporary = !is(unit, open - 1, "=") && is_any(unit, name - 1, "= ( , return");
    return unit->tokens[name - !is_temporary].kind == NAME
               ? named_components(unit, name - !is_temporary)
               : 0;
}

/* CUDA fills a short list up with zeros. HIP refuses it, or gives one value to every component. */
static void complete_list(struct unit *unit, int open)
{
    struct range values[MOST_ARGUMENTS];
    int close = unit->tokens[open].partner;
    if (close < open || is_any(unit, close - 1, "; }") || is(unit, open + 1, "."))
        return;
    int given = split_arguments(unit, open, close - is(unit, close - 1, ","), values);
    int node = given > 0 && given < 4 ? find_node(unit, open, CXCursor_InitListExpr) : 0;
    int count = given > 0 && given < 4 ? list_components(unit, open, node) : 0;
    /* A macro may stand for several values, and one value may be a vector to copy. */
    if (given < 1 || given >= count || (node && child_of(unit->ast, node, given)))
        return;
    for (int i = 0; i < given; i++) {
        CXType type = type_of(unit, values[i]);
        if (is_integer(type) || is_real(type) || unit->tokens[values[i].last].kind == LITERAL ||
            (given > 1 && (node || values[i].first < values[i].last)))
            continue;
        if (!type.kind)
            warn(unit, open, "review", "a short list for a vector",
                 "is filled up with zeros in CUDA, and not in HIP",
                 "unless it copies a vector, give every component");
        return;
    }
    surround(unit, values[given - 1], "", &", 0, 0, 0"[3 * (3 - count + given)]);
}

/* threadIdx is no uint3 in HIP, and in HIP 5 its members are no numbers. */
static void port_copy_of_index(struct unit *unit, int index)
{
    const struct token *it = &unit->tokens[index];
    struct range range = {index, index};
    if (is(unit, index - 3, "uint3") && is(unit, index + 1, ";"))
        replace(unit, range, "make_uint3(%.*s.x, %.*s.y, %.*s.z)", it->length, it->text, it->length,
                it->text, it->length, it->text);
    else if (is(unit, index - 3, "auto") && is(unit, index + 1, ".") && is(unit, index + 3, ";") &&
             unit->options->hip_version < version_parse("6.0"))
        surround(unit, range, "(unsigned)", "");
}

/* Nor does a template, or printf, convert such a member. A function declared here as plain does. */
static void port_index_argument(struct unit *unit, int index)
{
    int callee = unit->tokens[index].parent - 1;
    if (!is(unit, index + 1, ".") || !is_any(unit, index + 3, ", )") || callee < MARGIN ||
        !is(unit, callee + 1, "(") || unit->tokens[callee].kind != NAME ||
        unit->tokens[callee].rule || is_surrounded(unit, index) ||
        begins_with(unit, callee, "make_") || begins_with(unit, callee, "atomic") ||
        begins_with(unit, callee, "__"))
        return;
    int node = find_node(unit, callee, CXCursor_DeclRefExpr);
    CXCursor function = clang_getCursorReferenced(unit->ast->nodes[node].cursor);
    if (function.kind != CXCursor_FunctionDecl || clang_Cursor_isVariadic(function) ||
        clang_Cursor_getNumTemplateArguments(function) > 0)
        surround(unit, (struct range){index, index}, "(unsigned)", "");
}

/* Before ROCm 6.0 a half2's members are raw bits. gpuport_halves passes any other type through. */
static void port_half_member(struct unit *unit, int dot)
{
    struct range object = {operand_start(unit, dot - 1), dot - 1};
    if (!object.first || is(unit, object.first, "gpuport_halves") || is(unit, dot + 2, "(") ||
        has_trait(unit, object.first, "index"))
        return;
    CXType type = type_of(unit, object);
    char *name = cuda_struct_name(type);
    if (name ? strcmp(name, "__half2") == 0 : !type.kind && strstr(unit->source, "half2")) {
        surround(unit, object, is(unit, dot, ".") ? "gpuport_halves(" : "gpuport_halves(*", ")");
        replace(unit, (struct range){dot, dot}, ".");
        need_header(unit, "gpuport/halves.h");
    }
    free(name);
}

/* In CUDA a dim3 and a uint3 convert to each other, and in HIP they do not. */
static void port_size_conversions(struct unit *unit)
{
    const struct ast *ast = ast_of(unit);
    for (int i = 1; i < ast->count; i++) {
        const struct node *it = &ast->nodes[i];
        if (it->cursor.kind != CXCursor_CallExpr || !it->range.first ||
            unit->tokens[it->range.first].is_frozen)
            continue;
        CXType to = clang_getCanonicalType(clang_getCursorType(it->cursor));
        enum CXCursorKind callee = clang_getCursorReferenced(it->cursor).kind;
        bool is_to_dim3 = callee == CXCursor_Constructor && is_cuda_type(to, "dim3");
        if (!is_to_dim3 && !(callee == CXCursor_ConversionFunction && is_cuda_type(to, "uint3")))
            continue;
        int last = i;
        for (int child = i + 1; child < it->end; child = ast->nodes[child].end)
            last = child;
        struct range value = ast->nodes[last].range;
        /* The built-in vectors convert to a dim3 in HIP too. */
        if (last == i || is_surrounded(unit, value.first) || unit->tokens[value.first].edit ||
            (is_to_dim3 && has_trait(unit, value.first, "index")) ||
            !is_cuda_type(clang_getCanonicalType(type_of(unit, value)),
                          is_to_dim3 ? "uint3" : "dim3"))
            continue;
        surround(unit, value, is_to_dim3 ? "gpuport_dim3(" : "gpuport_uint3(", ")");
        need_header(unit, "gpuport/dimensions.h");
    }
}

static bool defines_struct(const struct unit *unit, int tag)
{
    for (int i = MARGIN; i < tag; i++)
        if (is_same(unit, i, tag) && is(unit, i - 1, "struct") && is(unit, i + 1, "{"))
            return true;
    return false;
}

void port_vectors(struct unit *unit)
{
    bool is_hip_5 = unit->options->hip_version < version_parse("6.0");
    bool is_cuda = is_for_nvcc(unit);
    for (int i = MARGIN; i < unit->end && !unit->is_hip; i++) {
        const struct token *it = &unit->tokens[i];
        if (it->is_frozen)
            continue;
        if (it->kind == PUNCTUATION) {
            if (is_cuda && *it->text == '{')
                complete_list(unit, i);
            else if (is_cuda && is(unit, i, "=") && has_trait(unit, i + 1, "index"))
                port_copy_of_index(unit, i + 1);
            else if (is_hip_5 && is_any(unit, i, "( ,") && has_trait(unit, i + 1, "index"))
                port_index_argument(unit, i + 1);
            else if (is_hip_5 && is_cuda && is_any(unit, i, ". ->") && is_any(unit, i + 1, "x y"))
                port_half_member(unit, i);
        } else if (is(unit, i, "operator")) {
            port_vector_operator(unit, i);
        } else if (begins_with(unit, i, "shfl")) {
            check_group_shuffle(unit, i);
        } else if (is_cuda && is(unit, i, "struct") && named_components(unit, i + 1) &&
                   !begins_with(unit, i + 1, "cu") && !is_any(unit, i + 2, "{ : ;") &&
                   !defines_struct(unit, i + 1)) {
            drop_token(unit, i);
        }
    }
    if (is_cuda && !unit->is_hip)
        port_size_conversions(unit);
}
