/* What nvcc lets pass and clang does not. */
#include "unit.h"

/* In `"%"PRIu64` and `extern "C"__global__`, C++ takes the name for a suffix of the string. */
static void part_string(struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    if (is(unit, token - 1, "extern") && begins_with(unit, token, "\"C\"__"))
        replace(unit, (struct range){token, token}, "\"C\" %.*s", it->length - 3, it->text + 3);
    else if (it->text[it->length - 1] == '"' && it[1].kind == NAME && it[1].start == it->end &&
             !is(unit, token - 1, "operator") && !is_any(unit, token + 1, "s sv") &&
             !in_directive(unit, token, "include pragma"))
        surround(unit, (struct range){token, token}, "", " ");
}

/* A variable that names its register keeps the word. */
static void drop_register(struct unit *unit, int token)
{
    int last = token;
    while (last < token + 8 && unit->tokens[last].kind != BREAK &&
           !is_any(unit, last, "; = asm __asm__"))
        last++;
    if (!is_any(unit, last, "asm __asm__"))
        drop_token(unit, token);
}

static char *as_factor(const struct unit *unit, struct range range)
{
    char *text = rendered(unit, range);
    bool is_plain = range.first == range.last && unit->tokens[range.first].kind == LITERAL;
    char *factor = cli_format(is_plain ? "%s" : "(%s)", text);
    free(text);
    return factor;
}

/*
 * CUDA's second bound counts resident blocks, and HIP's counts waves for each of a compute unit's
 * four SIMDs of 64 lanes. The third is of clusters, which AMD GPUs lack.
 */
static void port_launch_bounds(struct unit *unit, int name)
{
    struct range bounds[MOST_ARGUMENTS];
    int count = call_arguments(unit, name, bounds);
    /* HIP's is a macro, which would split a template's arguments. */
    if (count > 0 && find_any(unit, bounds[0], ",") &&
        unit->tokens[bounds[0].first].partner != bounds[0].last)
        surround(unit, bounds[0], "(", ")");
    if (count < 2 || (is(unit, bounds[1].last, "256") && is(unit, bounds[1].last - 3, "255")) ||
        is(unit, bounds[1].first, "__VA_ARGS__") || is(unit, bounds[1].first, "..."))
        return;
    char *threads = as_factor(unit, bounds[0]), *blocks = as_factor(unit, bounds[1]);
    if (count > 2 || !is(unit, bounds[1].first, "1") || bounds[1].first != bounds[1].last)
        replace(unit, (struct range){bounds[1].first, bounds[count - 1].last},
                "(%s * %s + 255) / 256", threads, blocks);
    free(threads);
    free(blocks);
}

bool is_for_nvcc(const struct unit *unit)
{
    return unit->has_device_code || has_suffix(unit->path, ".cu") || has_suffix(unit->path, ".cuh");
}

/* Clang takes alignas only before all of a declaration's specifiers. */
static void move_alignas(struct unit *unit, int token)
{
    struct range whole = {token, unit->tokens[token + 1].partner}, specifiers = {token, token - 1};
    while (is_any(unit, specifiers.first - 1,
                  "__shared__ __device__ __constant__ __managed__ static extern volatile const"))
        specifiers.first--;
    if (specifiers.first == token || whole.last < token)
        return;
    char *attribute = rendered(unit, whole), *rest = rendered(unit, specifiers);
    replace(unit, (struct range){specifiers.first, whole.last}, "%s %s", attribute, rest);
    free(attribute);
    free(rest);
}

void port_dialect(struct unit *unit)
{
    if (unit->is_hip || !is_for_nvcc(unit))
        return;
    for (int i = MARGIN; i < unit->end; i++) {
        const struct token *it = &unit->tokens[i];
        if (it->is_frozen || it->kind == PUNCTUATION || is(unit, i - 1, "define"))
            continue;
        if (it->kind == LITERAL)
            part_string(unit, i);
        else if (is(unit, i, "register"))
            drop_register(unit, i);
        else if (is(unit, i, "alignas") && is(unit, i + 1, "("))
            move_alignas(unit, i);
        else if (is(unit, i, "__launch_bounds__"))
            port_launch_bounds(unit, i);
    }
}
