/* Overloads that CUDA and HIP do not share: mathematics, atomics and errors. */
#include "unit.h"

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
    if (find_any(unit, (struct range){first, name}, "template extern"))
        return false;
    surround(unit, (struct range){first, first}, "template <int = 0> ", "");
    return true;
}

/* ---- min, max and mathematics */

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

/* Calls that HIP has for other types, or with the result as an argument. */
static bool lacks_overload(const struct unit *unit, int name)
{
    struct range arguments[MOST_ARGUMENTS];
    if (is(unit, name + 1, "<"))
        return is_any(unit, name, "surf1Dread surf2Dread surf3Dread surf2DLayeredread");
    if (!is(unit, name + 1, "(") || is_any(unit, name - 1, ":: . -> void define"))
        return false;
    if (is_any(unit, name, "sincos sincospi") && call_arguments(unit, name, arguments) == 3)
        return type_number(unit, pointee_type(unit, arguments[1])) != DOUBLE;
    return is(unit, name, "__ffsll") && !is(unit, name + 2, "(");
}

/* ---- Atomics */

static void port_atomic(struct unit *unit, int name, bool has_halves)
{
    struct range arguments[MOST_ARGUMENTS];
    if (is_any(unit, name - 1, ". ->") || call_arguments(unit, name, arguments) < 2 ||
        !is_any(unit, name,
                "atomicAdd atomicSub atomicMin atomicMax atomicExch atomicCAS atomicAnd atomicOr "
                "atomicXor"))
        return;
    /* What people write for the types that CUDA's atomics lack, HIP has. */
    if (is(unit, unit->tokens[name + 1].partner + 1, "{") && !unit->tokens[name].directive) {
        bool is_longest = false;
        for (int i = arguments[0].first; i < arguments[0].last; i++)
            is_longest |= is(unit, i, "long") && is(unit, i + 1, "long");
        if (!unit->tokens[name].parent && !is(unit, name - 1, "::") && !is_longest &&
            (find_any(unit, arguments[0], "float double size_t uint64_t") ||
             (find_any(unit, arguments[0], "unsigned") && find_any(unit, arguments[0], "long"))))
            make_yield(unit, name);
        return;
    }
    int type = pointee_type(unit, arguments[0]);
    bool is_long_long =
        is(unit, type, "long") || (is(unit, type, "int") && is(unit, type - 1, "long"));
    bool is_short = is_any(unit, type, "short ushort uint16_t") ||
                    (is(unit, type, "int") && is(unit, type - 1, "short"));
    bool lacks_extremes = is_long_long &&
                          !find_any(unit, (struct range){type - 3, type}, "unsigned") &&
                          unit->options->hip_version < version_parse("6.0");
    if (is(unit, name, "atomicAdd") && has_halves && !type_number(unit, type) &&
        !is(unit, type, "short"))
        need_header(unit, "gpuport/half.h");
    else if ((is(unit, name, "atomicCAS") && is_short) ||
             (is_any(unit, name, "atomicMin atomicMax") && lacks_extremes))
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
    bool is_cuda = is_for_nvcc(unit);
    bool has_halves = is_cuda && (strstr(unit->source, "half") || strstr(unit->source, "bfloat16"));
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].is_frozen || unit->tokens[i].kind == PUNCTUATION || unit->is_hip)
            continue;
        if (is_cuda && begins_with(unit, i, "atomic"))
            port_atomic(unit, i, has_halves);
        else if (is_cuda && lacks_overload(unit, i))
            need_header(unit, "gpuport/device.h");
        else if (unit->tokens[i].rule && is(unit, i, "CUresult"))
            port_error_overload(unit, i);
        if (is_cuda && is(unit, i + 1, "(")) {
            port_host_math(unit, i);
            check_device_runtime(unit, i);
        }
        has_std |= is(unit, i, "std") && is_any(unit, i - 1, "namespace using");
        if (!is_cuda || (!is(unit, i, "min") && !is(unit, i, "max")))
            continue;
        has_own_min |=
            is(unit, i - 1, "define") || (type_number(unit, i - 1) && is(unit, i + 1, "("));
        if (!has_own_min)
            port_min_or_max(unit, i, has_std);
    }
}
