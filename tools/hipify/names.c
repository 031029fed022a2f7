/* Finds the rule of each name, then renames it or says why not. */
#include "ast.h"

#include "base/text.h"

#include <ctype.h>

enum { LONGEST_KEY = 256, MOST_ALIASES = 16 };

static const char warp_header[] = "gpuport/warp.h";

/* The names in `namespace cg = cooperative_groups;`. */
struct aliases {
    struct range pairs[MOST_ALIASES];
    int count;
};

/* The rule whose key is the token's text, after that of `scope` and `before`, and then `after`. */
static const struct rule *find_key(const struct unit *unit, int scope, const char *before,
                                   int token, const char *after)
{
    const struct token *first = &unit->tokens[scope], *second = &unit->tokens[token];
    char key[LONGEST_KEY];
    if (first->length + second->length > LONGEST_KEY - 8)
        return NULL;
    char *end = stpcpy(mempcpy(key, first->text, first->length), before);
    end = stpcpy(mempcpy(end, second->text, second->length), after);
    return rules_find(unit->rules, key, end - key);
}

static const struct rule *find_plain(const struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    const struct rule *rule = rules_find(unit->rules, it->text, it->length);
    if (!rule)
        return rules_find_prefix(unit->rules, it->text, it->length);
    if (rule_is(rule, "namespace") && !is(unit, token + 1, "::") &&
        !is(unit, token - 1, "namespace") &&
        !(is(unit, token - 1, "=") && is(unit, token - 3, "namespace")))
        return NULL;
    return rule;
}

static const struct rule *find_qualified(const struct unit *unit, int token,
                                         const struct aliases *aliases)
{
    int scope = token - 2;
    for (int i = 0; i < aliases->count; i++)
        if (is_same(unit, scope, aliases->pairs[i].first))
            scope = aliases->pairs[i].last;
    const struct rule *rule = find_key(unit, scope, "::", token, "");
    const struct rule *outer = unit->tokens[token - 2].rule;
    /* An enumeration may qualify its constants, and a type may stand before a global name. */
    if (!rule && outer && !rule_is(outer, "namespace") && !strstr(outer->name, "::"))
        return find_plain(unit, token);
    return rule;
}

static const struct rule *find_rule(const struct unit *unit, int token,
                                    const struct aliases *aliases)
{
    if (unit->tokens[token].directive) {
        if (in_directive(unit, token, "include include_next import") || is(unit, token - 1, "##"))
            return NULL;
        if (is(unit, token + 1, "##"))
            return find_key(unit, 0, "", token, "##");
        if (in_condition(unit, token) && find_key(unit, 0, "#if ", token, ""))
            return find_key(unit, 0, "#if ", token, "");
    }
    if (is(unit, token - 1, ".") || is(unit, token - 1, "->")) {
        const struct rule *rule = find_key(unit, 0, ".", token, "");
        /* The type in `auto f() -> cudaError_t`. */
        if (rule || !is(unit, token - 2, ")") || !is_any(unit, token + 1, "{ ; *"))
            return rule;
        rule = find_plain(unit, token);
        return rule && rule_is(rule, "type") && is(unit, token - 1, "->") ? rule : NULL;
    }
    /* Some of CUDA's tags are typedefs in HIP. */
    if (is_any(unit, token - 1, "struct enum") && find_key(unit, token - 1, " ", token, ""))
        return find_key(unit, token - 1, " ", token, "");
    bool is_qualified = is(unit, token - 1, "::") &&
                        (unit->tokens[token - 2].kind == NAME || is(unit, token - 2, ">"));
    /* In `#define F ::cudaFree` and `a > ::cudaSuccess`, a blank tells that nothing qualifies. */
    if (is_qualified && unit->tokens[token - 2].end < unit->tokens[token - 1].start &&
        unit->tokens[token - 1].end == unit->tokens[token].start)
        is_qualified = false;
    return is_qualified ? find_qualified(unit, token, aliases) : find_plain(unit, token);
}

static bool mentions(struct unit *unit, const char *word)
{
    if (!words_have(&unit->mentioned, word) && !words_have(&unit->unmentioned, word))
        words_add(strstr(unit->source, word) ? &unit->mentioned : &unit->unmentioned, word,
                  strlen(word));
    return words_have(&unit->mentioned, word);
}

static bool mentions_any(struct unit *unit, const char *words, const char *separator)
{
    bool is_mentioned = false;
    for (const char *at = words; at && *at && !is_mentioned; at += strspn(at, separator)) {
        char *word = cli_need(strndup(at, strcspn(at, separator)));
        is_mentioned = mentions(unit, word);
        at += strlen(word);
        free(word);
    }
    return is_mentioned;
}

static bool applies(struct unit *unit, int token, const struct rule *rule)
{
    /* Words such as umin and saturate are CUDA's only where they are called. */
    if (rule_is(rule, "device_function") && unit->tokens[token].text[0] != '_' &&
        !is(unit, token + 1, "("))
        return false;
    return !mentions_any(unit, rule->without, " ") &&
           (!rule->with || mentions_any(unit, rule->with, "|"));
}

static bool renames(const struct rule *rule)
{
    return rule->target && rule->name[0] != '.' && strcmp(rule->target, rule->name) != 0;
}

static bool is_about_lanes(const struct rule *rule)
{
    return (rule->needs && strcmp(rule->needs, warp_header) == 0) ||
           has_prefix(rule->name, "__shfl");
}

/* HIP has these names too, with a meaning that HIP code wants. */
static bool is_redirected(const struct rule *rule)
{
    return is_about_lanes(rule) || (rule->target && has_prefix(rule->target, "gpuport_"));
}

static bool looks_like_hip(const struct unit *unit, int token)
{
    if (begins_with(unit, token, "\"hip/") || (is(unit, token, "hip") && is(unit, token + 1, "/")))
        return in_directive(unit, token, "include");
    return begins_with(unit, token, "hip") && isupper((unsigned char)unit->tokens[token].text[3]);
}

static void note_dialect(struct unit *unit, int token)
{
    if (is(unit, token, "__global__") || is(unit, token, "\"C\"__global__") ||
        (is(unit, token, "<<<") && !is(unit, token - 1, "operator")))
        unit->has_kernels = unit->has_device_code = true;
    if (!unit->has_device_code && unit->tokens[token].kind != PUNCTUATION)
        unit->has_device_code = begins_with(unit, token, "__shfl") ||
                                is_any(unit, token,
                                       "__device__ __shared__ __constant__ __managed__ "
                                       "threadIdx blockIdx __syncthreads __launch_bounds__");
}

/* HIP code means the whole wave by warpSize and __ballot, and host code its own variable. */
static void drop_foreign_lane_rules(struct unit *unit)
{
    bool may_run_on_device = unit->has_device_code || has_suffix(unit->path, ".cuh");
    for (int i = MARGIN; i < unit->end; i++) {
        const struct rule *rule = unit->tokens[i].rule;
        if (rule && is_redirected(rule) &&
            (unit->is_hip || (!may_run_on_device && is_about_lanes(rule) && rule->name[0] != '_')))
            unit->tokens[i].rule = NULL;
    }
}

void find_rules(struct unit *unit)
{
    struct aliases aliases = {0};
    bool has_cuda_names = false;
    for (int i = MARGIN; i < unit->end; i++) {
        struct token *token = &unit->tokens[i];
        if (token->is_frozen)
            continue;
        note_dialect(unit, i);
        unit->is_hip |= looks_like_hip(unit, i);
        if (is(unit, i, "namespace") && is(unit, i + 2, "=") && aliases.count < MOST_ALIASES) {
            int last = i + 3;
            while (is(unit, last + 1, "::"))
                last += 2;
            aliases.pairs[aliases.count++] = (struct range){i + 1, last};
        }
        if (token->kind == NAME || (token->kind == KEYWORD && token->text[0] == '_'))
            token->rule = find_rule(unit, i, &aliases);
        while (token->rule && !applies(unit, i, token->rule))
            token->rule = token->rule->otherwise;
        has_cuda_names |= token->rule && renames(token->rule) && !is_redirected(token->rule) &&
                          !in_directive(unit, i, "define");
    }
    unit->is_hip = !has_cuda_names && (unit->is_hip || has_suffix(unit->path, ".hip"));
    drop_foreign_lane_rules(unit);
}

/* A rule for `*.type` holds where the object is CUDA's, and one for `.uuid` unless it is not. */
void find_member_rules(struct unit *unit)
{
    for (int i = MARGIN; i < unit->end && !unit->is_hip; i++) {
        struct token *token = &unit->tokens[i];
        if (token->kind != NAME || token->is_frozen || !is_any(unit, i - 1, ". ->") ||
            (token->rule && (token->rule->name[0] != '.' || !rule_is(token->rule, "type"))))
            continue;
        const struct rule *typed = find_key(unit, 0, "*.", i, "");
        if (!token->rule && !(typed && mentions(unit, typed->with)))
            continue;
        CXType type = type_of(unit, (struct range){operand_start(unit, i - 2), i - 2});
        char *name = cuda_struct_name(type);
        if (typed && name && strcmp(name, typed->with) == 0)
            token->rule = typed;
        else if (type.kind && !name)
            token->rule = NULL;
        free(name);
    }
}

/* " since CUDA 12.0", or " in CUDA" where the table only says yes. */
static void print_age(char *text, size_t size, const char *state, const char *word,
                      const char *product, const char *version)
{
    bool is_dated = version_parse(version) >= 0;
    gp_text_print(text, size, "%s %s %s%s%s", state, is_dated ? word : "in", product,
                  is_dated ? " " : "", is_dated ? version : "");
}

static void warn_of_missing(struct unit *unit, int token, const char *name, const struct rule *rule)
{
    const char *kind = has_prefix(rule->type, "include") ? "header" : "unsupported";
    const char *remedy = "rewrite this with what HIP offers";
    char reason[160] = "is unsupported in HIP", age[64] = "";
    if (rule->since) {
        gp_text_print(reason, sizeof reason, "is unsupported before ROCm %s", rule->since);
        warn(unit, token, "version", name, reason, "use that release, and say so by --hip-version");
        return;
    }
    if (rule->until) {
        kind = "removed";
        gp_text_print(reason, sizeof reason, "was removed in ROCm %s", rule->until);
    } else if (has_suffix(rule->name, "##")) {
        gp_text_print(reason, sizeof reason, "is pasted into a name, which is not ported");
        remedy = "write the HIP prefix here if the pasted names are all from the API";
    } else if (rule->removed || rule->deprecated) {
        print_age(age, sizeof age, rule->removed ? "was removed" : "is deprecated",
                  rule->removed ? "in" : "since", "CUDA",
                  rule->removed ? rule->removed : rule->deprecated);
        gp_text_print(reason, sizeof reason, "is unsupported in HIP, and %s", age);
        remedy = "move to its successor in CUDA, then port again";
    }
    warn(unit, token, kind, name, reason, rule->note ? rule->note : remedy);
}

void warn_of_rule(struct unit *unit, int token, const char *name, const struct rule *rule)
{
    char reason[160], age[64];
    if (!rule->target) {
        warn_of_missing(unit, token, name, rule);
    } else if (rule->removed || rule->deprecated || rule->hip_deprecated) {
        if (rule->removed)
            print_age(age, sizeof age, "was removed", "in", "CUDA", rule->removed);
        else
            print_age(age, sizeof age, "is deprecated", "since", rule->deprecated ? "CUDA" : "ROCm",
                      rule->deprecated ? rule->deprecated : rule->hip_deprecated);
        gp_text_print(reason, sizeof reason, "%s", age);
        warn(unit, token, rule->removed ? "removed" : "deprecated", name, reason,
             rule->note ? rule->note : "it is ported, but plan to move to its successor");
    } else if (rule->note && rule->needs && !renames(rule)) {
        gp_text_print(reason, sizeof reason, "is not in HIP, so %s supplies it", rule->needs);
        warn(unit, token, "compat", name, reason, rule->note);
    } else if (rule->note && has_prefix(rule->target, "gpuport/")) {
        gp_text_print(reason, sizeof reason, "is not in HIP, so %s stands in", rule->target);
        warn(unit, token, "compat", name, reason, rule->note);
    } else if (rule->note) {
        warn(unit, token, "review", name, "needs a second look", rule->note);
    }
}

/* Whether a new prefix suits the name that the token, after the old one, makes. */
static bool follows_prefix(const struct unit *unit, int prefix, int token)
{
    const struct rule *rule = find_key(unit, prefix, "", token, "");
    const char *wanted = unit->tokens[prefix].rule->target;
    return rule && rule->target && has_prefix(rule->target, wanted) &&
           is(unit, token, rule->target + strlen(wanted));
}

/* In `#define CALL(f) cuda##f`: it declares nothing, and this file's uses are all of CUDA's names.
 */
static bool pastes_only_api(const struct unit *unit, int prefix)
{
    struct range parameters[MOST_ARGUMENTS], arguments[MOST_ARGUMENTS];
    int macro = unit->tokens[prefix].directive + 2, at = call_arguments(unit, macro, parameters);
    if (!is_any(unit, prefix - 1, "( ) { } , ; = ? : return else"))
        return false;
    while (at-- > 0 && !is_same(unit, parameters[at].first, prefix + 2))
        continue;
    /* A library's name has its type in the middle, as in cublas##T##gemm. */
    if (at < 0 || is(unit, prefix + 3, "##"))
        return at >= 0 && !is(unit, prefix, "cuda");
    for (int i = MARGIN; i < unit->end; i++)
        if (is_same(unit, i, macro) && !unit->tokens[i].directive &&
            call_arguments(unit, i, arguments) > at &&
            !follows_prefix(unit, prefix, arguments[at].first))
            return false;
    return true;
}

void port_names(struct unit *unit)
{
    for (int i = MARGIN; i < unit->end; i++) {
        const struct rule *rule = unit->tokens[i].rule;
        if (!rule)
            continue;
        struct rule left = {.name = rule->name, .type = rule->type, .api = rule->api};
        if (rule->target && has_suffix(rule->name, "##") && !pastes_only_api(unit, i))
            rule = &left;
        warn_of_rule(unit, i, NULL, rule);
        if (!rule->target) {
            count_reference(unit, i, rule, UNCONVERTED);
            continue;
        }
        /* The compatibility header's functions stand in for calls, not for other uses. */
        if (is_about_lanes(rule) && rule_is(rule, "device_function") && !is(unit, i + 1, "(") &&
            !in_directive(unit, i, "define")) {
            unit->tokens[i].rule = NULL;
            continue;
        }
        if (strcmp(rule->target, "-") == 0) {
            drop_token(unit, i);
        } else if (!is(unit, i, rule->target))
            replace(unit, (struct range){i, i}, "%s", rule->target);
        if (!is(unit, i, rule->target) || (rule->needs && !has_prefix(rule->needs, "thrust/")))
            count_reference(unit, i, rule, CONVERTED);
    }
}
