/* Overloads that CUDA and HIP do not share: mathematics, atomics and errors. */
#include "ast.h"

/* The first token of the declaration in which `name` is declared. */
static int declaration_start(const struct unit *unit, int name)
{
    int first = name;
    while (unit->tokens[first - 1].kind != BREAK && !is_any(unit, first - 1, "; { } :"))
        first--;
    return first;
}

bool make_yield(struct unit *unit, int name)
{
    int first = declaration_start(unit, name);
    if (find_any(unit, (struct range){first, name}, "template extern") ||
        is_surrounded(unit, first))
        return false;
    surround(unit, (struct range){first, first}, "template <int = 0> ", "");
    return true;
}

/* ---- min, max and mathematics */

/* HIP has some of the mathematics on the device only, and the runtime on the host only. */
static void check_space(struct unit *unit, int name)
{
    if (is_any(unit, name - 1, ":: . ->"))
        return;
    if (has_trait(unit, name, "host_math") && (spaces_at(unit, name) & ON_HOST))
        need_header(unit, "gpuport/device.h");
    /* nvcc includes it unasked, and <cmath> keeps these in std. */
    if (has_trait(unit, name, "classifies") && (spaces_at(unit, name) & ON_HOST))
        need_header(unit, "math.h");
    if (has_trait(unit, name, "device_math") && !unit->tokens[name].directive &&
        (spaces_at(unit, name) & ON_HOST))
        warn(unit, name, "unsupported", NULL, "is unsupported in HIP's host code",
             "call it in a kernel, or take it from a library of special functions");
    if (unit->tokens[name].rule && has_trait(unit, name, "device_runtime") &&
        spaces_at(unit, name) == ON_DEVICE)
        warn(unit, name, "unsupported", NULL, "is unsupported in HIP's device code",
             "call it on the host; a kernel can allocate with malloc");
}

/* What a typedef stands for may change with the build's macros, so it is compared as spelled. */
static bool is_same_type(CXType a, CXType b)
{
    CXCursor first = clang_getTypeDeclaration(a), second = clang_getTypeDeclaration(b);
    return a.kind && kind_of(a) == kind_of(b) && clang_equalCursors(first, second);
}

/*
 * CUDA has min and max for mixed types, and on the host for more than int. HIP converts instead.
 * The header is right for every type, so it is left out only where that is known to do no harm.
 */
static void port_min_or_max(struct unit *unit, int name)
{
    struct range arguments[MOST_ARGUMENTS];
    if (is_any(unit, name - 1, ". ->") || call_arguments(unit, name, arguments) != 2 ||
        (is(unit, name - 1, "::") &&
         (unit->tokens[name - 2].kind == NAME || is(unit, name - 2, ">"))))
        return;
    /* In HIP 5, blockDim.x is an object that converts to unsigned, and fits no overload best. */
    for (int i = 0; i < 2; i++) {
        int at = arguments[i].first;
        if (arguments[i].last == at + 2 && has_trait(unit, at, "index") && !is_surrounded(unit, at))
            surround(unit, (struct range){at, at}, "(unsigned)", "");
    }
    int spaces = spaces_at(unit, name);
    CXType first = type_of(unit, arguments[0]), second = type_of(unit, arguments[1]);
    bool is_declaration = unit->tokens[arguments[0].last].kind == NAME &&
                          is_any(unit, unit->tokens[name + 1].partner + 1, "{ const");
    if (is_declaration || kind_of(first) == CXType_Record || kind_of(second) == CXType_Record)
        return;
    bool is_narrow = is_integer(first) && clang_Type_getSizeOf(first) < (long long)sizeof(int);
    if (!is_same_type(first, second) || is_narrow ||
        (spaces != ON_DEVICE && first.kind != CXType_Int))
        need_header(unit, "gpuport/device.h");
}

bool leaves_overloads_to_includer(const struct unit *header)
{
    bool has_call = false;
    for (int i = MARGIN; i < header->end; i++) {
        if (header->tokens[i].kind == PUNCTUATION || header->tokens[i].kind == LITERAL)
            continue;
        bool is_overload = is_any(header, i, "min max") || has_trait(header, i, "host_math");
        if (is_any(header, i, "__device__ __global__") ||
            (is_overload && is(header, i - 1, "define")))
            return false;
        has_call |= is_overload && is(header, i + 1, "(") && !is_any(header, i - 1, ". -> ::") &&
                    !is(header, i + 2, ")") &&
                    (header->tokens[i].directive || function_head(header, i).first);
    }
    return has_call && !is_for_nvcc(header);
}

/* Calls that HIP has for other types, or with the result as an argument. */
static bool lacks_overload(struct unit *unit, int name)
{
    struct range arguments[MOST_ARGUMENTS];
    if (is(unit, name + 1, "<"))
        return has_trait(unit, name, "reads_surface");
    if (!is(unit, name + 1, "(") || is_any(unit, name - 1, ":: . -> void define"))
        return false;
    if (is_any(unit, name, "sincos sincospi") && call_arguments(unit, name, arguments) == 3)
        return kind_of(pointee_of(unit, arguments[1])) != CXType_Double;
    return false;
}

/* ---- Atomics */

/* What people write for the types that CUDA's atomics lack, HIP has. */
static void port_own_atomic(struct unit *unit, int name, struct range address)
{
    int node = find_node(unit, address.first, CXCursor_ParmDecl);
    enum CXTypeKind kind =
        kind_of(clang_getPointeeType(clang_getCursorType(unit->ast->nodes[node].cursor)));
    if (!unit->tokens[name].parent && !is(unit, name - 1, "::") &&
        (node ? kind == CXType_Float || kind == CXType_Double || kind == CXType_ULong
              : find_any(unit, address, "float double size_t uint64_t")))
        make_yield(unit, name);
}

static void port_atomic(struct unit *unit, int name, bool has_halves)
{
    struct range arguments[MOST_ARGUMENTS];
    if (is_any(unit, name - 1, ". ->") || call_arguments(unit, name, arguments) < 2)
        return;
    if (is(unit, unit->tokens[name + 1].partner + 1, "{") && !unit->tokens[name].directive) {
        port_own_atomic(unit, name, arguments[0]);
        return;
    }
    CXType type = pointee_of(unit, arguments[0]);
    enum CXTypeKind kind = kind_of(type);
    if (is(unit, name, "atomicAdd") && (kind ? kind == CXType_Record : has_halves))
        need_header(unit, "gpuport/half.h");
    else if ((is(unit, name, "atomicCAS") && (!kind || kind == CXType_UShort)) ||
             (is_any(unit, name, "atomicMin atomicMax") && (!kind || kind == CXType_LongLong) &&
              unit->options->hip_version < version_parse("6.0")))
        need_header(unit, "gpuport/device.h");
}

/* ---- CUresult and cudaError_t, which are both hipError_t */

/* The name of a function that is defined with this type as its one parameter, or 0. */
static int overload_on(const struct unit *unit, int type)
{
    int open = type - 1 - is(unit, type - 1, "const"), close = unit->tokens[open].partner;
    bool is_definition = is(unit, open, "(") && close && is(unit, close + 1, "{");
    return is_definition && unit->tokens[open - 1].kind == NAME ? open - 1 : 0;
}

static bool have_same_rest(const struct unit *unit, int type, int other)
{
    int close = unit->tokens[unit->tokens[type].parent].partner;
    if (close - type != unit->tokens[unit->tokens[other].parent].partner - other)
        return false;
    for (int i = 1; type + i < close; i++)
        if (unit->tokens[type + i].kind != NAME && !is_same(unit, type + i, other + i))
            return false;
    return true;
}

static void port_error_overload(struct unit *unit, int type)
{
    int name = overload_on(unit, type);
    for (int i = MARGIN; name && i < unit->end; i++) {
        bool is_runtime = unit->tokens[i].rule && is_any(unit, i, "cudaError_t cudaError");
        int other = is_runtime ? overload_on(unit, i) : 0;
        if (!other || !is_same(unit, name, other) || !have_same_rest(unit, type, i))
            continue;
        warn(unit, name, "review", NULL,
             "is overloaded on CUresult and cudaError_t, which are both hipError_t",
             make_yield(unit, name)
                 ? "check that the other overload, which now gets both, suits both"
                 : "keep one of the two functions");
        return;
    }
}

void port_overloads(struct unit *unit)
{
    bool has_own_min = false;
    bool is_cuda = is_for_nvcc(unit);
    bool has_halves = is_cuda && (strstr(unit->source, "half") || strstr(unit->source, "bfloat16"));
    if (is_cuda && !unit->is_hip && ast_of(unit)->headers_call_overloads)
        need_header(unit, "gpuport/device.h");
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].is_frozen || unit->tokens[i].kind == PUNCTUATION || unit->is_hip)
            continue;
        if (is_cuda && has_trait(unit, i, "atomic"))
            port_atomic(unit, i, has_halves);
        else if (is_cuda && lacks_overload(unit, i))
            need_header(unit, "gpuport/device.h");
        else if (unit->tokens[i].rule && is(unit, i, "CUresult"))
            port_error_overload(unit, i);
        if (is_cuda && is(unit, i + 1, "("))
            check_space(unit, i);
        if (!is_cuda || (!is(unit, i, "min") && !is(unit, i, "max")))
            continue;
        has_own_min |= is(unit, i - 1, "define");
        if (!has_own_min)
            port_min_or_max(unit, i);
    }
}
