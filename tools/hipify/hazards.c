/* What no rule can name, and HIP will not compile. */
#include "unit.h"

#include "base/text.h"

static bool text_has(const struct token *token, const char *word)
{
    return memmem(token->text, token->length, word, strlen(word));
}

/* PTX names types in its instructions, as in add.s32; a CPU's assembly does not. */
static bool reads_like_ptx(const struct token *text)
{
    static const char *const marks[] = {
        ".u8",  ".u16", ".u32",  ".u64",    ".s8",     ".s16",  ".s32",   ".s64",          ".b8",
        ".b16", ".b32", ".b64",  ".f16",    ".f32",    ".f64",  ".pred",  ".sync",         ".async",
        ".cta", ".gpu", "trap;", "membar.", ".global", "exit;", "brkpt;", "griddepcontrol"};
    for (size_t i = 0; i < GP_COUNT(marks); i++)
        if (text_has(text, marks[i]))
            return true;
    return false;
}

bool is_inline_ptx(const struct unit *unit, int token)
{
    if (unit->tokens[token].kind == PUNCTUATION || !is_any(unit, token, "asm __asm __asm__"))
        return false;
    int open = token + 1 + is_any(unit, token + 1, "volatile __volatile__ __volatile");
    if (!is(unit, open, "("))
        return false;
    for (int i = open + 1; i < unit->tokens[open].partner && !is_any(unit, i, ": ::"); i++)
        if (unit->tokens[i].kind == LITERAL && reads_like_ptx(&unit->tokens[i]))
            return true;
    return unit->tokens[open + 1].length > 2 && !unit->is_hip &&
           find_any(unit, function_head(unit, token), "__global__ __device__");
}

/* The name of a case label, with the rule that it has. */
static const struct rule *label_rule(const struct unit *unit, int token)
{
    const struct rule *rule = unit->tokens[token].rule;
    return rule && rule->target && is(unit, token - 1, "case") ? rule : NULL;
}

/* HIP has one constant for several of CUDA's. */
static void check_merged_label(struct unit *unit, int token)
{
    enum { FARTHEST = 2048 };
    const struct rule *rule = label_rule(unit, token);
    int open = unit->tokens[token].parent;
    for (int i = token - 1; i > open && i > token - FARTHEST; i--) {
        const struct rule *other = label_rule(unit, i);
        if (other && other != rule && unit->tokens[i].parent == open &&
            strcmp(other->target, rule->target) == 0) {
            char *reason = cli_need(
                gp_text_format("is %s in HIP, as the case %s is", rule->target, other->name));
            warn(unit, token, "review", NULL, reason, "merge the two cases");
            free(reason);
            return;
        }
    }
}

/* CUDA's texture objects, surface objects and CUdeviceptr are integers, and HIP's are pointers. */
static void check_handle_bits(struct unit *unit, int type)
{
    enum { FARTHEST = 512 };
    int name = type + 1;
    for (int i = name + 1; unit->tokens[name].kind == NAME && i < unit->end && i < name + FARTHEST;
         i++) {
        if (is_same(unit, i, name) && !is_any(unit, i - 1, ") *") &&
            is_any(unit, i + 1, "& | ^ << >> + - += -= %")) {
            char *spelling = spell(unit, type);
            warn(unit, i, "review", spelling, "is a pointer in HIP, not an integer to compute with",
                 "cast it to uintptr_t and back");
            free(spelling);
            return;
        }
    }
}

/* `T a[n] = {0};` where n is a parameter, which gcc takes and clang does not. */
static void check_array_initializer(struct unit *unit, int open)
{
    if (unit->tokens[open + 1].kind != NAME || !is(unit, open + 3, "=") ||
        !is(unit, open + 4, "{") || unit->tokens[open].partner != open + 2 ||
        (unit->tokens[open - 2].kind != NAME && unit->tokens[open - 2].kind != KEYWORD))
        return;
    struct range head = function_head(unit, open);
    for (int i = head.first; i <= head.last; i++)
        if (is_same(unit, i, open + 1) &&
            unit->tokens[unit->tokens[i].parent].partner == head.last && is_any(unit, i + 1, ", )"))
            warn(unit, open, "review", "variable-sized array",
                 "cannot have an initializer in clang", "clear it with memset, or use std::vector");
}

void check_hazards(struct unit *unit)
{
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].is_frozen)
            continue;
        if (is_inline_ptx(unit, i))
            warn(unit, i, "ptx", "inline PTX", "does not assemble for AMD GPUs",
                 "rewrite it in C++, or with __builtin_amdgcn_ functions");
        if (label_rule(unit, i))
            check_merged_label(unit, i);
        if (unit->tokens[i].rule &&
            is_any(unit, i, "cudaTextureObject_t cudaSurfaceObject_t CUdeviceptr"))
            check_handle_bits(unit, i);
        if (unit->has_device_code && is(unit, i, "["))
            check_array_initializer(unit, i);
    }
}
