/* Overloads that CUDA and HIP do not share: operators on vectors, mixed min and max, errors. */
#include "unit.h"

#include <ctype.h>

/* How far back a declaration is looked for, in tokens. */
enum { FARTHEST = 2048 };

/* The first token of the declaration in which `name` is declared. */
static int declaration_start(const struct unit *unit, int name)
{
    int first = name;
    while (unit->tokens[first - 1].kind != BREAK && !is_any(unit, first - 1, "; { } :"))
        first--;
    return first;
}

/* As a template, a function yields to a plain one with the same parameters, and still exists. */
static bool make_yield(struct unit *unit, int name)
{
    int first = declaration_start(unit, name);
    if (find_any(unit, (struct range){first, name}, "template extern"))
        return false;
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    render(out, unit, (struct range){first, first});
    close_text(out);
    replace(unit, (struct range){first, first}, "template <int = 0> %s", text);
    free(text);
    return true;
}

/* ---- Operators on float4 and its kin */

/* The number of a vector type's components, or 0. */
static int components(const struct unit *unit, int type)
{
    static const char *const elements[] = {"char",  "uchar",    "short",     "ushort",
                                           "int",   "uint",     "long",      "ulong",
                                           "float", "longlong", "ulonglong", "double"};
    const struct token *it = &unit->tokens[type];
    if (is_any(unit, type,
               "cuComplex cuFloatComplex cuDoubleComplex cufftComplex cufftDoubleComplex"))
        return 2;
    for (size_t i = 0; i < GP_COUNT(elements); i++)
        if (begins_with(unit, type, elements[i]) && (size_t)it->length == strlen(elements[i]) + 1)
            return strchr("1234", it->text[it->length - 1]) ? it->text[it->length - 1] - '0' : 0;
    return 0;
}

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
    if (!is(unit, name - 1, ".") || call_arguments(unit, name, arguments) != 2)
        return;
    int value = arguments[0].last;
    for (int i = name; i >= MARGIN && i > name - FARTHEST; i--) {
        if (is_same(unit, i, value) && components(unit, i - 1) && unit->tokens[i].kind == NAME) {
            warn(unit, name, "unsupported", NULL, "is unsupported in HIP for a vector",
                 "shuffle each component");
            return;
        }
    }
}

/* ---- min, max and mathematics */

/* In the order of C's arithmetic conversions. */
enum number { UNKNOWN, SIGNED, UNSIGNED, WIDE, SINGLE, DOUBLE };

static const char built_in_vectors[] = "threadIdx blockIdx blockDim gridDim";

static enum number type_number(const struct unit *unit, int type)
{
    if (is_any(unit, type, "size_t long int64_t uint64_t"))
        return WIDE;
    if (is_any(unit, type, "unsigned uint uint32_t") ||
        (is(unit, type, "int") && is(unit, type - 1, "unsigned")))
        return UNSIGNED;
    if (is_any(unit, type, "int int32_t"))
        return is(unit, type - 1, "long") ? WIDE : SIGNED;
    return is(unit, type, "float") ? SINGLE : is(unit, type, "double") ? DOUBLE : UNKNOWN;
}

static enum number literal_number(const struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    int last = tolower((unsigned char)it->text[it->length - 1]);
    if (integer_value(unit, token) >= 0)
        return last == 'u' ? UNSIGNED : last == 'l' ? WIDE : SIGNED;
    return !isdigit((unsigned char)it->text[0]) ? UNKNOWN : last == 'f' ? SINGLE : DOUBLE;
}

static enum number variable_number(const struct unit *unit, int name)
{
    for (int i = name - 1; i >= MARGIN && i > name - FARTHEST; i--)
        if (is_same(unit, i, name) && type_number(unit, i - 1) && !is(unit, i + 1, "["))
            return type_number(unit, i - 1);
    return UNKNOWN;
}

/* The type of a sum or product of variables and literals. */
static enum number expression_number(const struct unit *unit, struct range range)
{
    enum number widest = UNKNOWN;
    for (int i = range.first; i <= range.last; i++) {
        enum number number = UNKNOWN;
        if (is_any(unit, i, "+ - * / % ( )"))
            continue;
        if (is_any(unit, i, built_in_vectors)) {
            number = UNSIGNED;
            i += 2;
        } else if (unit->tokens[i].kind == LITERAL) {
            number = literal_number(unit, i);
        } else if (unit->tokens[i].kind == NAME) {
            number = variable_number(unit, i);
        }
        if (number == UNKNOWN)
            return UNKNOWN;
        widest = number > widest ? number : widest;
    }
    return widest;
}

static bool runs_on_host(const struct unit *unit, int token)
{
    struct range head = function_head(unit, token);
    return head.first &&
           (find_any(unit, head, "__host__") || !find_any(unit, head, "__device__ __global__"));
}

/* HIP has these on the device only. */
static void port_host_math(struct unit *unit, int name)
{
    static const char supplied[] =
        "rsqrt rsqrtf rcbrt rcbrtf normcdf normcdff sinpi sinpif cospi cospif";
    static const char lacking[] =
        "erfinv erfinvf erfcinv erfcinvf erfcx erfcxf normcdfinv normcdfinvf sincospi sincospif";
    if (is_any(unit, name - 1, ":: . ->"))
        return;
    if (is_any(unit, name, supplied) && runs_on_host(unit, name))
        need_header(unit, "gpuport/device.h");
    /* nvcc includes it unasked, and <cmath> keeps these in std. */
    if (is_any(unit, name, "isfinite isinf isnan signbit") && runs_on_host(unit, name))
        need_header(unit, "math.h");
    if (is_any(unit, name, lacking) && runs_on_host(unit, name))
        warn(unit, name, "unsupported", NULL, "is unsupported in HIP's host code",
             "call it in a kernel, or take it from a library of special functions");
}

/* CUDA's device runtime has these. A kernel in HIP can call nothing of the runtime. */
static void check_device_runtime(struct unit *unit, int name)
{
    static const char calls[] =
        "cudaMalloc cudaFree cudaMemcpyAsync cudaMemsetAsync "
        "cudaDeviceSynchronize cudaGetLastError cudaPeekAtLastError cudaGetErrorString "
        "cudaStreamCreateWithFlags cudaStreamDestroy cudaStreamWaitEvent "
        "cudaEventCreateWithFlags cudaEventRecord cudaEventDestroy";
    if (unit->tokens[name].rule && is_any(unit, name, calls) && function_head(unit, name).first &&
        !runs_on_host(unit, name))
        warn(unit, name, "unsupported", NULL, "is unsupported in HIP's device code",
             "call it on the host; a kernel can allocate with malloc");
}

/* CUDA has min and max for mixed types, and on the host for more than int. HIP converts instead. */
static void port_min_or_max(struct unit *unit, int name, bool has_std)
{
    struct range arguments[MOST_ARGUMENTS];
    if (is_any(unit, name - 1, ":: . ->") || call_arguments(unit, name, arguments) != 2)
        return;
    /* In HIP 5, blockDim.x is an object that converts to unsigned, and fits no overload best. */
    for (int i = 0; i < 2; i++) {
        int at = arguments[i].first;
        if (arguments[i].last == at + 2 && is_any(unit, at, built_in_vectors))
            replace(unit, (struct range){at, at}, "(unsigned)%.*s", unit->tokens[at].length,
                    unit->tokens[at].text);
    }
    enum number first = expression_number(unit, arguments[0]);
    enum number second = expression_number(unit, arguments[1]);
    if ((first && second && first != second) ||
        (runs_on_host(unit, name) && !has_std && (first > SIGNED || second > SIGNED)))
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
    bool has_own_min = false, has_std = false;
    bool is_for_nvcc = unit->has_device_code || has_suffix(unit->path, ".cu");
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].is_frozen || unit->tokens[i].kind == PUNCTUATION || unit->is_hip)
            continue;
        if (is(unit, i, "operator"))
            port_vector_operator(unit, i);
        else if (begins_with(unit, i, "shfl"))
            check_group_shuffle(unit, i);
        else if (unit->tokens[i].rule && is(unit, i, "CUresult"))
            port_error_overload(unit, i);
        if (is_for_nvcc && is(unit, i + 1, "(")) {
            port_host_math(unit, i);
            check_device_runtime(unit, i);
        }
        has_std |= is(unit, i, "std") && is_any(unit, i - 1, "namespace using");
        if (!is_for_nvcc || (!is(unit, i, "min") && !is(unit, i, "max")))
            continue;
        has_own_min |=
            is(unit, i - 1, "define") || (type_number(unit, i - 1) && is(unit, i + 1, "("));
        if (!has_own_min)
            port_min_or_max(unit, i, has_std);
    }
}
