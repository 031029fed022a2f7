/* Finds the #if branches that someone has already written for HIP alone, or for CUDA alone. */
#include "unit.h"

enum truth { NO, MAYBE, YES };
enum world { UNDER_HIP, UNDER_CUDA, WORLDS };
enum { DEEPEST = 64 };

static const char hip_macros[] =
    "__HIP__ __HIPCC__ __HIP_PLATFORM_AMD__ __HIP_PLATFORM_HCC__ "
    "__HCC__ __HIP_ROCclr__ HIP_VERSION HIP_VERSION_MAJOR ROCM_VERSION";
static const char hip_device_macros[] =
    "__HIP_DEVICE_COMPILE__ __HIPCC_RTC__ __AMDGCN__ __AMDGPU__";
static const char hip_on_nvidia_macros[] = "__HIP_PLATFORM_NVIDIA__ __HIP_PLATFORM_NVCC__";
static const char cuda_macros[] = "__CUDACC__ __NVCC__ __CUDA__ __CUDA_ARCH__ __CUDACC_RTC__";

static bool is_hip_switch(const struct unit *unit, int token)
{
    return cli_is_hip_switch(unit->tokens[token].text, (size_t)unit->tokens[token].length);
}

static enum truth macro_value(const struct unit *unit, int token, enum world world)
{
    if (is_any(unit, token, hip_macros) || is_hip_switch(unit, token))
        return world == UNDER_HIP ? YES : NO;
    if (is_any(unit, token, hip_device_macros))
        return world == UNDER_HIP ? MAYBE : NO;
    if (is_any(unit, token, hip_on_nvidia_macros) || is_any(unit, token, cuda_macros))
        return world == UNDER_HIP ? NO : MAYBE;
    return MAYBE;
}

static int find_outside_brackets(const struct unit *unit, struct range range, const char *word)
{
    for (int i = range.first; i <= range.last; i++) {
        if (is(unit, i, word))
            return i;
        if (unit->tokens[i].partner > i)
            i = unit->tokens[i].partner;
    }
    return 0;
}

/* Knows ||, &&, !, defined and a macro compared with 1. Anything else may be true or false. */
static enum truth evaluate(const struct unit *unit, struct range range, enum world world, int depth)
{
    int first = range.first, last = range.last;
    int either = find_outside_brackets(unit, range, "||");
    int joint = either ? either : find_outside_brackets(unit, range, "&&");
    if (depth == DEEPEST || first > last)
        return MAYBE;
    if (joint) {
        enum truth left = evaluate(unit, (struct range){first, joint - 1}, world, depth + 1);
        enum truth right = evaluate(unit, (struct range){joint + 1, last}, world, depth + 1);
        return (either ? left > right : left < right) ? left : right;
    }
    if (is(unit, first, "!"))
        return YES - evaluate(unit, (struct range){first + 1, last}, world, depth + 1);
    if (is(unit, first, "defined"))
        return evaluate(unit, (struct range){first + 1, last}, world, depth + 1);
    if (unit->tokens[first].partner == last)
        return evaluate(unit, (struct range){first + 1, last - 1}, world, depth + 1);
    enum truth value = macro_value(unit, first, world);
    if (first == last || (is(unit, first + 1, "==") && integer_value(unit, last) == 1))
        return value;
    return value == NO && last == first + 2 && is_any(unit, first + 1, "> >=") ? NO : MAYBE;
}

static struct range condition_of(const struct unit *unit, const struct branch *branch)
{
    return (struct range){branch->first + 2, directive_end(unit, branch->first) - 1};
}

static enum truth branch_value(const struct unit *unit, const struct branch *branch,
                               enum world world)
{
    if (is(unit, branch->first + 1, "else"))
        return YES;
    enum truth value = evaluate(unit, condition_of(unit, branch), world, 0);
    return is_any(unit, branch->first + 1, "ifndef elifndef") ? YES - value : value;
}

static bool chain_knows_hip(const struct unit *unit, int first)
{
    for (int it = first; it; it = unit->branches[it].next) {
        struct range condition = condition_of(unit, &unit->branches[it]);
        for (int i = condition.first; i <= condition.last; i++)
            if (macro_value(unit, i, UNDER_CUDA) == NO || is_any(unit, i, hip_on_nvidia_macros))
                return true;
    }
    return false;
}

static void freeze_chain(struct unit *unit, int first)
{
    bool is_taken[WORLDS] = {false, false};
    for (int it = first; it; it = unit->branches[it].next) {
        struct branch *branch = &unit->branches[it];
        for (int world = 0; world < WORLDS; world++) {
            enum truth value = branch_value(unit, branch, world);
            branch->is_frozen |= is_taken[world] || value == NO;
            is_taken[world] |= value == YES;
        }
        for (int i = branch->first; unit->tokens[i].kind != BREAK; i++)
            unit->tokens[i].is_frozen = true;
    }
}

void freeze_ported_branches(struct unit *unit)
{
    for (int i = 1; i < unit->branch_count; i++) {
        struct branch *branch = &unit->branches[i];
        if (!branch->previous && !branch->is_guard && chain_knows_hip(unit, i))
            freeze_chain(unit, i);
        branch->is_frozen |= unit->branches[branch->parent].is_frozen;
    }
    for (int i = MARGIN; i < unit->end; i++) {
        struct token *token = &unit->tokens[i];
        token->is_frozen |= unit->branches[token->branch].is_frozen ||
                            in_directive(unit, i, "error warning line endif else");
    }
}
