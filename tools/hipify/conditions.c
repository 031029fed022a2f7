/* Tests of __CUDA_ARCH__ and of CUDA's version, which HIP compiles without a word. */
#include "unit.h"

static const char arch[] = "__CUDA_ARCH__", device_pass[] = "__HIP_DEVICE_COMPILE__";
static const char version_macros[] =
    "CUDA_VERSION CUDART_VERSION __CUDART_API_VERSION  __CUDACC_VER__ "
    "__CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __CUDACC_VER_BUILD__ __CUDA_ARCH_LIST__";
static const struct rule macro = {.type = "define", .api = "CUDA RT API"};
static const char comparisons[] = "< <= > >= == !=";

static bool is_defined_test(const struct unit *unit, int token)
{
    return is_any(unit, token - 1, "ifdef ifndef elifdef elifndef defined") ||
           (is(unit, token - 1, "(") && is(unit, token - 2, "defined"));
}

/* The token that a macro is compared with, or 0. */
static int compared_with(const struct unit *unit, int token)
{
    int skip = is(unit, token - 1, "(") && is(unit, token + 1, ")");
    if (is_any(unit, token + skip + 1, comparisons))
        return token + skip + 2;
    return is_any(unit, token - skip - 1, comparisons) ? token - skip - 2 : 0;
}

/* Whether the condition holds for no AMD GPU, as `__CUDA_ARCH__ >= 800 && ...` does. */
static bool asks_for_more(const struct unit *unit, struct range condition, int64_t most)
{
    if (find_any(unit, condition, "|| ! ifndef"))
        return false;
    for (int i = condition.first; i <= condition.last; i++)
        if (is(unit, i, arch) &&
            (most == 0 || (is_any(unit, i + 1, "> >= ==") && integer_value(unit, i + 2) > most)))
            return !is_any(unit, i + 1, "< <= !=") && integer_value(unit, i + 2) != 0;
    return false;
}

static bool holds_unportable_ptx(const struct unit *unit, int branch)
{
    for (int i = unit->branches[branch].first; i < unit->branches[branch].last; i++)
        if (unit->tokens[i].branch == branch && is_inline_ptx(unit, i) && !can_port_ptx(unit, i))
            return true;
    return false;
}

static void warn_of_value(struct unit *unit, int token, const char *remedy)
{
    char *reason = cli_format("is taken to be %d on AMD GPUs", unit->capability);
    warn(unit, token, "arch", NULL, reason, remedy);
    free(reason);
}

/*
 * Whether all branches of the token's #if only define macros as __host__ __device__, or as nothing.
 * nvcc skips device code in its pass for the host. Clang does not, so it needs them in both.
 */
static bool chooses_spaces(const struct unit *unit, int token)
{
    int index = unit->tokens[directive_end(unit, token) + 1].branch;
    if (unit->branches[index].first != unit->tokens[token].directive)
        return false;
    struct range body = {directive_end(unit, token) + 1, 0};
    while (unit->branches[index].next)
        index = unit->branches[index].next;
    body.last = unit->branches[index].last - 1;
    for (int i = body.first; i <= body.last; i++) {
        int directive = unit->tokens[i].directive;
        if (!directive || !is_any(unit, directive + 1, "define else") ||
            (i > directive + 2 && unit->tokens[i].kind != BREAK &&
             !is_any(unit, i, "__host__ __device__ __forceinline__ __inline__ inline static")))
            return false;
    }
    return find_any(unit, body, "__host__") && find_any(unit, body, "__device__");
}

static void port_arch(struct unit *unit, int token)
{
    int other = compared_with(unit, token);
    struct range range = {token, token};
    /* Only device code can use it as a number, and clang reads that for the host too. */
    if (!unit->tokens[token].directive) {
        replace(unit, range, "%d", unit->capability);
        warn_of_value(unit, token, "check that the value for that architecture suits them");
        count_reference(unit, token, &macro, CONVERTED);
        return;
    }
    if (integer_value(unit, other) > unit->capability) {
        warn(unit, token, "arch", NULL, "is 0 on AMD GPUs, so they take the branch for older GPUs",
             "check that this branch does the work, or port with a higher --capability");
        count_reference(unit, token, &macro, UNCONVERTED);
        return;
    }
    if (!in_condition(unit, token)) {
        warn(unit, token, "arch", NULL, "has no value in HIP",
             "test __HIP_DEVICE_COMPILE__, or a target such as __gfx90a__");
        count_reference(unit, token, &macro, UNCONVERTED);
        return;
    }
    bool is_flag = !other && is_any(unit, token - 1, "if elif ! && || (") &&
                   (unit->tokens[token + 1].kind == BREAK || is_any(unit, token + 1, ") && ||"));
    if (is_defined_test(unit, token) || is_flag || integer_value(unit, other) == 0) {
        replace(unit, range, "%s", chooses_spaces(unit, token) ? "__HIPCC__" : device_pass);
    } else {
        replace(unit, range, "(%s * %d)", device_pass, unit->capability);
        if (integer_value(unit, other) < 0)
            warn_of_value(unit, token, "check that the branch for that architecture suits them");
    }
    count_reference(unit, token, &macro, CONVERTED);
}

/* Where PTX has no translation but another branch, the test stays false for AMD GPUs. */
static void spare_ptx_branch(struct unit *unit, int index, struct range condition)
{
    struct branch *branch = &unit->branches[index];
    if (!branch->next || !asks_for_more(unit, condition, 0) || !holds_unportable_ptx(unit, index))
        return;
    warn(unit, find_any(unit, condition, arch), "arch", NULL,
         "guards inline PTX, so AMD GPUs take the other branch",
         "check that the other branch can run on a device");
    count_reference(unit, find_any(unit, condition, arch), &macro, UNCONVERTED);
    branch->is_nvidia_only = true;
    for (int i = condition.first; i <= condition.last; i++)
        unit->tokens[i].is_frozen |= is(unit, i, arch);
}

static void find_nvidia_branches(struct unit *unit)
{
    for (int i = 1; i < unit->branch_count; i++) {
        struct branch *branch = &unit->branches[i];
        struct range condition = {branch->first + 1, directive_end(unit, branch->first)};
        branch->is_nvidia_only = unit->branches[branch->parent].is_nvidia_only ||
                                 asks_for_more(unit, condition, unit->capability);
        if (!branch->is_nvidia_only && !unit->tokens[branch->first].is_frozen)
            spare_ptx_branch(unit, i, condition);
    }
}

/* Whether the condition asks of the macro only that it is defined, or from before CUDA 7. */
static bool asks_for_any_cuda(const struct unit *unit, int token)
{
    enum { CUDA_7 = 7000 };
    if (!is_any(unit, token, "CUDA_VERSION CUDART_VERSION") || !in_condition(unit, token))
        return false;
    for (int i = unit->tokens[token].directive; unit->tokens[i].kind != BREAK; i++) {
        int64_t version = is_any(unit, i + 1, "< <= > >=") ? integer_value(unit, i + 2) : -1;
        if (is_same(unit, i, token) && !is_defined_test(unit, i) &&
            (version < 0 || version >= CUDA_7))
            return false;
    }
    return true;
}

static bool is_version(const struct unit *unit, int token)
{
    return (begins_with(unit, token, "CUDA") || begins_with(unit, token, "__CUDA")) &&
           is_any(unit, token, version_macros);
}

static void warn_of_version(struct unit *unit, int token)
{
    if (in_condition(unit, token))
        warn(unit, token, "version", NULL,
             "is 0 in HIP, which picks the branch for the oldest CUDA",
             "choose the branch that suits HIP, or test HIP_VERSION");
    else
        warn(unit, token, "version", NULL, "is not defined in HIP", "use HIP_VERSION");
    count_reference(unit, token, &macro, UNCONVERTED);
}

/* Code cannot do without a value. The ported build files see the same release. */
static bool port_version_value(struct unit *unit, int token)
{
    const char *value = is_any(unit, token, "CUDA_VERSION CUDART_VERSION")                 ? "12000"
                        : is(unit, token, "__CUDACC_VER_MAJOR__")                          ? "12"
                        : is_any(unit, token, "__CUDACC_VER_MINOR__ __CUDACC_VER_BUILD__") ? "0"
                                                                                           : NULL;
    if (!value || unit->tokens[token].directive)
        return false;
    replace(unit, (struct range){token, token}, "%s", value);
    warn(unit, token, "version", NULL, "is not defined in HIP, so it is taken to be of CUDA 12.0",
         "use HIP_VERSION where it is shown, or compared with the runtime's");
    count_reference(unit, token, &macro, CONVERTED);
    return true;
}

static void port_version(struct unit *unit, int token)
{
    if (port_version_value(unit, token))
        return;
    if (!asks_for_any_cuda(unit, token)) {
        warn_of_version(unit, token);
        return;
    }
    replace(unit, (struct range){token, token}, "HIP_VERSION");
    count_reference(unit, token, &macro, CONVERTED);
}

void port_conditions(struct unit *unit)
{
    int own_version = 0;
    find_nvidia_branches(unit);
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].kind != NAME || is(unit, i - 1, "undef"))
            continue;
        if (is(unit, i - 1, "define"))
            own_version = is_version(unit, i) ? i : own_version;
        else if (!unit->tokens[i].is_frozen && is(unit, i, arch))
            port_arch(unit, i);
        else if (!unit->tokens[i].is_frozen && is_version(unit, i) &&
                 !is_same(unit, i, own_version))
            port_version(unit, i);
    }
}
