/* Functions and operators that compile on AMD GPUs, and give another result or type there. */
#include "ast.h"

static const char second_look[] = "needs a second look";

static bool runs_on_device(struct unit *unit, int token)
{
    return spaces_at(unit, token) & ON_DEVICE;
}

/* A row with the key "device NAME" is about calls in device code only. */
static void remark_on_call(struct unit *unit, int name)
{
    char key[32];
    if (unit->tokens[name].length > (int)(sizeof key - sizeof "device "))
        return;
    char *end = mempcpy(stpcpy(key, "device "), unit->tokens[name].text, unit->tokens[name].length);
    const struct rule *rule = rules_find(unit->rules, key, end - key);
    if (rule && rule->note && runs_on_device(unit, name))
        warn(unit, name, "review", NULL, second_look, rule->note);
}

static void check_overload(struct unit *unit, int name)
{
    struct range arguments[MOST_ARGUMENTS];
    int count = call_arguments(unit, name, arguments);
    if (count < 1 || !runs_on_device(unit, name))
        return;
    CXType last = type_of(unit, arguments[count - 1]);
    if (is(unit, name, "pow")) {
        if (is_integer(last) && kind_of(type_of(unit, arguments[0])) == CXType_Float)
            warn(unit, name, "review", NULL, second_look,
                 "of a float and an integer it is a float in HIP, and a double in CUDA");
    } else if (has_trait(unit, name, "float_overload")) {
        if (!last.kind || kind_of(last) == CXType_Float)
            need_header(unit, "gpuport/device.h");
    } else if ((is_integer(last) || kind_of(last) == CXType_Double) &&
               unit->tokens[arguments[0].last].kind != LITERAL) {
        warn(unit, name, "review", NULL, second_look,
             "HIP converts a double or a large integer by way of a float, and so rounds twice");
    }
}

/* HIP writes a <= b as !(b < a), and compares the halves of a pair in several ways. */
static void check_comparison(struct unit *unit, int sign)
{
    int first = operand_start(unit, sign - 1);
    if (!first)
        return;
    CXType type = type_of(unit, (struct range){first, sign - 1});
    bool is_strict = is_any(unit, sign, "< >");
    if (is_cuda_type(type, is_strict ? "__nv_bfloat162" : "__half2 __nv_bfloat162"))
        warn(unit, sign, "review", NULL, "on a pair need not ask for both halves in HIP",
             "call __hblt2, __hble2, __hbgt2, __hbge2 or __hbneu2");
    else if (is_any(unit, sign, "<= >=") && is_cuda_type(type, "__half"))
        warn(unit, sign, "review", NULL, second_look,
             "on halves it holds for a NaN in HIP; __hle and __hge do not");
}

void check_arithmetic(struct unit *unit)
{
    if (unit->is_hip || !is_for_nvcc(unit))
        return;
    const char *signs = strstr(unit->source, "bfloat162") ? "<= >= != < >"
                        : strstr(unit->source, "half")    ? "<= >= !="
                                                          : NULL;
    for (int i = MARGIN; i < unit->end; i++) {
        const struct token *token = &unit->tokens[i];
        if (token->is_frozen)
            continue;
        if (token->kind == NAME && is(unit, i + 1, "(") && !is_any(unit, i - 1, ". ->")) {
            remark_on_call(unit, i);
            if (has_trait(unit, i, "float_overload") ||
                is_any(unit, i, "pow __nv_bfloat16 nv_bfloat16"))
                check_overload(unit, i);
        } else if (signs && token->kind == PUNCTUATION && !token->directive &&
                   is_any(unit, i, signs)) {
            check_comparison(unit, i);
        }
    }
}
