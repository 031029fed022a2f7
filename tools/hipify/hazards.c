/* What no rule can name, and HIP will not compile. */
#include "unit.h"

#include "base/text.h"

static bool text_has(const struct token *token, const char *word)
{
    return memmem(token->text, token->length, word, strlen(word));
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

/* A library, a tool or a kind of file that only NVIDIA's GPUs have, or a function to look up. */
static void check_string(struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    if (it->length < 3 || it->text[it->length - 1] != '"' || in_directive(unit, token, "include"))
        return;
    for (const struct rule *rule = unit->rules->strings; rule; rule = rule->hh.next)
        if (text_has(it, rule->name)) {
            warn(unit, token, "string", rule->name, "in a string is not ported", rule->note);
            return;
        }
    const struct rule *rule = rules_find(unit->rules, it->text + 1, it->length - 2);
    if (rule && it->parent && has_trait(unit, it->parent - 1, "finds_symbol")) {
        char *remedy = rule->target ? cli_format("look up %s in ROCm's library", rule->target)
                                    : cli_format("HIP has no such function");
        warn(unit, token, "string", rule->name, "in a string is not ported", remedy);
        free(remedy);
    }
}

/* Before ROCm 7.0, hipGetLastError gives the last call's result, and not the last error. */
static void check_last_error(struct unit *unit, int name)
{
    enum { FARTHEST = 256 };
    bool has_call = false;
    for (int i = name - 1; i > name - FARTHEST && i >= MARGIN && !is_any(unit, i, "{ }"); i--) {
        if (is_any(unit, i, "cudaGetLastError cudaPeekAtLastError"))
            return;
        if (is(unit, i, ">>>") && has_call) {
            warn(
                unit, name, "version", NULL,
                "misses a failed launch before ROCm 7.0, as the call between them clears the error",
                "call it straight after the launch");
            return;
        }
        has_call |= unit->tokens[i].rule && begins_with(unit, i, "cuda") && is(unit, i + 1, "(") &&
                    unit->tokens[i + 1].partner < name;
    }
}

void check_hazards(struct unit *unit)
{
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].is_frozen)
            continue;
        if (unit->tokens[i].rule && is_any(unit, i, "cudaGetLastError cudaPeekAtLastError") &&
            unit->options->hip_version < version_parse("7.0"))
            check_last_error(unit, i);
        if (label_rule(unit, i))
            check_merged_label(unit, i);
        if (unit->tokens[i].kind == LITERAL && !unit->is_hip)
            check_string(unit, i);
    }
}
