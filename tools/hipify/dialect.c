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

/* The third bound is of clusters, which AMD GPUs lack. */
static void drop_cluster_bound(struct unit *unit, int name)
{
    struct range bounds[MOST_ARGUMENTS];
    if (call_arguments(unit, name, bounds) == 3)
        replace(unit, (struct range){bounds[1].last + 1, bounds[2].last}, "%s", "");
}

bool is_for_nvcc(const struct unit *unit)
{
    return unit->has_device_code || has_suffix(unit->path, ".cu");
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
        else if (is(unit, i, "__launch_bounds__"))
            drop_cluster_bound(unit, i);
    }
}
