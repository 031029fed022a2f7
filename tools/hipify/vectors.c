/* float4 and its kin, which are plain structures in CUDA and classes in HIP. */
#include "unit.h"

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
    int type = parameter_type(unit, parameters[0]), count = components(unit, type);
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
        unit->tokens[arguments[0].last].kind == NAME &&
        components(unit, declared_type(unit, arguments[0].last)))
        warn(unit, name, "unsupported", NULL, "is unsupported in HIP for a vector",
             "shuffle each component");
}

/* CUDA fills a short list up with zeros. HIP refuses it, or gives one value to every component. */
static void complete_list(struct unit *unit, int open, int count)
{
    struct range values[MOST_ARGUMENTS];
    int close = unit->tokens[open].partner;
    int given = close > open ? split_arguments(unit, open, close, values) : -1;
    if (given < 1 || given >= count || (given == 1 && !expression_number(unit, values[0])))
        return;
    /* A macro may stand for several values. */
    for (int i = 0; i < given; i++)
        if (values[i].first == values[i].last && !expression_number(unit, values[i]))
            return;
    surround(unit, values[given - 1], "", &", 0, 0, 0"[3 * (3 - count + given)]);
}

/* nvcc lets a list narrow its values, and clang does not. */
static void port_sizes(struct unit *unit, int open)
{
    struct range sizes[MOST_ARGUMENTS];
    int close = unit->tokens[open].partner;
    for (int i = close > open ? split_arguments(unit, open, close, sizes) : 0; i-- > 0;) {
        enum number number = expression_number(unit, sizes[i]);
        bool has_variable = false;
        for (int j = sizes[i].first; j <= sizes[i].last; j++)
            has_variable |= unit->tokens[j].kind == NAME;
        if (number && number != UNSIGNED && has_variable)
            surround(unit, sizes[i], "unsigned(", ")");
    }
}

static void port_list(struct unit *unit, int open)
{
    int name = open - 1 - is(unit, open - 1, "=");
    if (unit->tokens[name].kind != NAME)
        return;
    bool is_temporary = !is(unit, open - 1, "=") && is_any(unit, name - 1, "= ( , return");
    int type = is_temporary ? name : name - 1, count = components(unit, type);
    if (count)
        complete_list(unit, open, count);
    else if (is(unit, type, "dim3"))
        port_sizes(unit, open);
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
        unit->tokens[callee].rule || unit->tokens[index].edit ||
        begins_with(unit, callee, "make_") || begins_with(unit, callee, "atomic") ||
        begins_with(unit, callee, "__"))
        return;
    int type = declared_type(unit, callee), first = type;
    while (first > type - 16 && unit->tokens[first].kind != BREAK &&
           !is_any(unit, first, "; } { >"))
        first--;
    if (!type || is(unit, first, ">"))
        surround(unit, (struct range){index, index}, "(unsigned)", "");
}

static void check_half_member(struct unit *unit, int dot)
{
    int name = is(unit, dot - 1, "]") ? unit->tokens[dot - 1].partner - 1 : dot - 1;
    if (name >= MARGIN && unit->tokens[name].kind == NAME &&
        is_any(unit, declared_type(unit, name), "half2 __half2"))
        warn(unit, dot, "version", "member of a half2", "is an integer of raw bits before ROCm 6.0",
             "use __low2half, __high2half and __halves2half2");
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
    bool has_raw_halves = is_hip_5 && strstr(unit->source, "half2");
    bool is_cuda = is_for_nvcc(unit) || has_suffix(unit->path, ".cuh");
    for (int i = MARGIN; i < unit->end && !unit->is_hip; i++) {
        const struct token *it = &unit->tokens[i];
        if (it->is_frozen)
            continue;
        if (it->kind == PUNCTUATION) {
            if (is_cuda && *it->text == '{')
                port_list(unit, i);
            else if (is_cuda && is(unit, i, "=") && is_any(unit, i + 1, built_in_vectors))
                port_copy_of_index(unit, i + 1);
            else if (is_hip_5 && is_any(unit, i, "( ,") && is_any(unit, i + 1, built_in_vectors))
                port_index_argument(unit, i + 1);
            else if (has_raw_halves && is(unit, i, ".") && is_any(unit, i + 1, "x y"))
                check_half_member(unit, i);
        } else if (is(unit, i, "operator")) {
            port_vector_operator(unit, i);
        } else if (begins_with(unit, i, "shfl")) {
            check_group_shuffle(unit, i);
        } else if (is_cuda && is(unit, i, "struct") && components(unit, i + 1) &&
                   !begins_with(unit, i + 1, "cu") && !is_any(unit, i + 2, "{ : ;") &&
                   !defines_struct(unit, i + 1)) {
            drop_token(unit, i);
        }
    }
}
