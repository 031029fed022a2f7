/*
 * A wave has 32 or 64 lanes. The port keeps CUDA's warps as aligned groups of 32 lanes: shuffles
 * get that width, and gpuport/warp.h has the votes and masks. So `% 32`, `>> 5` and arrays sized
 * by warps keep their meaning. This file has what the rules cannot say.
 */
#include "ast.h"

static bool is_full_mask(const struct unit *unit, struct range mask)
{
    int64_t value = integer_value(unit, mask.last);
    if (mask.first == mask.last)
        return value == UINT32_MAX;
    return mask.last == mask.first + 1 &&
           ((is(unit, mask.first, "~") && value == 0) || (is(unit, mask.first, "-") && value == 1));
}

/* With every lane taking part, HIP's own shuffle will do, and no header is needed. */
bool port_full_shuffle(struct unit *unit, int token)
{
    struct range arguments[MOST_ARGUMENTS];
    if (keeps_names(unit) ||
        !is_any(unit, token, "__shfl_up_sync __shfl_down_sync __shfl_xor_sync"))
        return false;
    int count = call_arguments(unit, token, arguments), close = unit->tokens[token + 1].partner;
    if (count < 3 || count > 4 || !is_full_mask(unit, arguments[0]))
        return false;
    /* Which other types HIP shuffles depends on its release. */
    enum CXTypeKind kind = kind_of(type_of(unit, arguments[1]));
    if (kind < CXType_Bool || kind > CXType_Double)
        return false;
    const struct token *name = &unit->tokens[token];
    struct edit *edit = replace(unit, (struct range){token, arguments[1].first - 1}, "%.*s(",
                                name->length - (int)strlen("_sync"), name->text);
    edit->end += (int)strspn(unit->source + edit->end, " ");
    if (count == 3)
        replace(unit, (struct range){close, close}, ", 32)");
    return true;
}

static const char barriers[] = "__syncwarp __syncthreads sync";

/* The name that a declaration such as `volatile float *s` declares, from its first token; or 0. */
static int declared_array(const struct unit *unit, int token)
{
    bool is_pointer = false;
    int i = token + 1;
    for (; unit->tokens[i].kind == NAME || unit->tokens[i].kind == KEYWORD || is(unit, i, "*"); i++)
        is_pointer |= is(unit, i, "*");
    return unit->tokens[i - 1].kind == NAME && (is_pointer || is(unit, i, "[")) ? i - 1 : 0;
}

/* s[... + 16] or s[... - offset]: the element of another lane. */
static bool reads_neighbour(const struct unit *unit, int token)
{
    int close = unit->tokens[token + 1].partner;
    return is(unit, token + 1, "[") && close > token + 3 && is_any(unit, close - 2, "+ - ^") &&
           !is_any(unit, close + 1, "= += [");
}

/* Whether the statement that reads s[t + ...] at this token stores to s[t]. */
static bool updates_own_element(const struct unit *unit, int token)
{
    int length = unit->tokens[token + 1].partner - 2 - token;
    for (int i = token - 1; unit->tokens[i].kind != BREAK && !is_any(unit, i, "; { }"); i--) {
        int same = 0;
        while (same < length && is_same(unit, i + same, token + same))
            same++;
        if (same == length && is(unit, i + length, "]") && is_any(unit, i + length + 1, "= +="))
            return true;
    }
    return false;
}

/* Whether a loop with no barrier in it repeats the token, with another value of its offset. */
static bool repeats_freely(const struct unit *unit, int token, int loop)
{
    int close = unit->tokens[loop + 1].partner, last = close + 1;
    while (close && last < unit->end && !is_any(unit, last, "; }"))
        last = unit->tokens[last].partner > last ? unit->tokens[last].partner : last + 1;
    bool steps_offset = false;
    for (int i = loop + 2; i < close; i++)
        steps_offset |= is_same(unit, i, unit->tokens[token + 1].partner - 1) &&
                        is_any(unit, i + 1, ">>= <<= /= *=");
    return steps_offset && token < last && !find_any(unit, (struct range){close, last}, barriers);
}

/* Steps through shared memory with no barrier between them. Returns the last token looked at. */
static int check_lockstep(struct unit *unit, int token)
{
    int name = declared_array(unit, token), open = unit->tokens[token].parent;
    if (is(unit, open, "(") && unit->tokens[open].partner)
        open = unit->tokens[open].partner + 1;
    if (!name || !is(unit, open, "{"))
        return token;
    bool is_volatile = find_any(unit, (struct range){token, name}, "volatile"), has_stored = false;
    for (int i = name + 1, steps = 0, loop = 0; i < unit->tokens[open].partner; i++) {
        if (is_any(unit, i, barriers))
            steps = has_stored = false;
        else if (is(unit, i, "for"))
            loop = i;
        if (!is_same(unit, i, name) || !is(unit, i + 1, "["))
            continue;
        has_stored |= is_any(unit, unit->tokens[i + 1].partner + 1, "= +=");
        if (!reads_neighbour(unit, i) || (!is_volatile && !updates_own_element(unit, i)))
            continue;
        if ((++steps > 1 && has_stored) || (loop && repeats_freely(unit, i, loop))) {
            warn(unit, i, "lanes", "unsynchronised warp steps",
                 "count on 32 lanes that run in lockstep, which HIP does not promise",
                 "put __syncwarp() between the steps and port again, or use shuffles");
            return i;
        }
    }
    return name;
}

void check_lanes(struct unit *unit)
{
    for (int i = MARGIN, checked = 0; i < unit->end && !unit->is_hip; i++) {
        if (unit->tokens[i].is_frozen || unit->tokens[i].kind == PUNCTUATION)
            continue;
        if (i > checked && is_any(unit, i, "volatile __shared__") && unit->has_device_code)
            checked = check_lockstep(unit, i);
    }
}
