/* What compiles, and then meets a limit of AMD's GPUs. */
#include "ast.h"

#include <inttypes.h>

enum { SHARED_BYTES = 64 << 10 };

void check_shared_size(struct unit *unit, struct range size, bool is_raised)
{
    int64_t bytes = constant_value(unit, size);
    if (begins_with(unit, size.last, "sharedMemPerBlock") ||
        (bytes <= SHARED_BYTES && !(is_raised && bytes < 0)))
        return;
    char *reason = bytes < 0 ? cli_format("may pass 64 KiB, the limit of a block on most AMD GPUs")
                             : cli_format("of %" PRId64 " bytes passes 64 KiB, the limit of a "
                                          "block on most AMD GPUs",
                                          bytes);
    warn(unit, size.first, "limit", "shared memory", reason,
         "use smaller tiles, or size them by the device's sharedMemPerBlock");
    free(reason);
}

/* ---- Locks */

/* The `while`, `for` or `do` loop around a token, with its condition and its body. */
static struct range loop_around(const struct unit *unit, int token)
{
    for (int open = unit->tokens[token].parent; open; open = unit->tokens[open].parent) {
        int close = unit->tokens[open].partner, head = unit->tokens[open - 1].partner;
        if (is_any(unit, open - 1, "while for") && is(unit, open - 2, "}") &&
            is(unit, unit->tokens[open - 2].partner - 1, "do"))
            return (struct range){unit->tokens[open - 2].partner - 1, close};
        if (is_any(unit, open - 1, "while for") && close)
            return (struct range){
                open - 1, is(unit, close + 1, "{") ? unit->tokens[close + 1].partner : close};
        if (is(unit, open - 1, "do"))
            return (struct range){open - 1, close};
        if (is(unit, open, "{") && head && is_any(unit, head - 1, "while for"))
            return (struct range){head - 1, close};
    }
    return (struct range){0, -1};
}

/* Whether the operand that ends here is threadIdx.x, or a variable made by sums and products. */
static bool is_thread_index(const struct unit *unit, int last)
{
    enum { FARTHEST = 1 << 12 };
    int name = last - 1, first = function_head(unit, last).first;
    if (is(unit, last - 2, "threadIdx"))
        return true;
    while (!is_same(unit, name, last) || !is(unit, name + 1, "="))
        if (!first || --name < first || name < last - FARTHEST)
            return false;
    for (int i = name + 2; i < last && !is_any(unit, i, "; ,"); i++)
        if (is_any(unit, i, "% & / >> [") || (unit->tokens[i].kind == NAME && is(unit, i + 1, "(")))
            return false;
    return true;
}

/* Whether an `if (threadIdx.x == 0)` lets one lane get here. One of each warp is two of a wave. */
static bool is_one_lane(const struct unit *unit, int token)
{
    for (int at = token; at; at = unit->tokens[at].parent) {
        int head = is(unit, at - 1, ")") ? unit->tokens[at - 1].partner : 0;
        for (int i = head; head && is(unit, head - 1, "if") && i < at; i++)
            if (is(unit, i, "==") && integer_value(unit, i + 1) >= 0 &&
                is_thread_index(unit, i - 1) &&
                !is_any(unit, operand_start(unit, i - 1) - 1, "% & / >>"))
                return true;
    }
    return false;
}

/* A loop that waits to swap a constant is a lock, unless it does the work and releases it too. */
static void check_lock(struct unit *unit, int name)
{
    struct range arguments[MOST_ARGUMENTS], loop = loop_around(unit, name);
    if (!loop.first || call_arguments(unit, name, arguments) < 2 ||
        (constant_value(unit, arguments[1]) < 0 &&
         !is_any(unit, arguments[1].first, "- false true")) ||
        is_one_lane(unit, loop.first))
        return;
    /* A loop that moves on to another address probes a table. */
    for (int i = loop.first; i <= loop.last; i++) {
        if (i != name && has_trait(unit, i, "swap"))
            return;
        for (int j = arguments[0].first; j <= arguments[0].last; j++)
            if (unit->tokens[j].kind == NAME && is_same(unit, i, j) &&
                (is_any(unit, i + 1, "= += ++") || is(unit, i - 1, "++")))
                return;
    }
    warn(unit, name, "limit", "a lock among lanes",
         "never ends on AMD GPUs, where the lane that holds it waits for the others of its wave",
         "take it, work and release it within one branch of the loop, or let one thread of the "
         "block take it");
}

/* ---- Atomics and textures */

/* Whether the address is taken from a __shared__ variable, where the hardware adds floats. */
static bool is_in_shared_memory(struct unit *unit, struct range address)
{
    int node = find_node(unit, address.first + is(unit, address.first, "&"), CXCursor_DeclRefExpr);
    CXCursor variable = clang_getCursorReferenced(unit->ast->nodes[node].cursor);
    return node && find_any(unit, tokens_of(unit, clang_getCursorExtent(variable)), "__shared__");
}

static void check_float_atomic(struct unit *unit, int name)
{
    struct range arguments[MOST_ARGUMENTS];
    if (call_arguments(unit, name, arguments) != 2 || !(spaces_at(unit, name) & ON_DEVICE) ||
        is(unit, unit->tokens[name + 1].partner + 1, "{") ||
        is_in_shared_memory(unit, arguments[0]))
        return;
    CXType type = pointee_of(unit, arguments[0]);
    if (is_real(type) || (!type.kind && !is_integer(type_of(unit, arguments[1])) &&
                          constant_value(unit, arguments[1]) < 0))
        warn(unit, name, "speed", NULL,
             "on a float or a double is a compare-and-swap loop on gfx90a",
             "compile with -munsafe-fp-atomics if its memory is never fine-grained, as that of "
             "hipMallocManaged and hipHostMalloc is");
}

void check_limits(struct unit *unit)
{
    struct range arguments[MOST_ARGUMENTS];
    bool is_cuda = is_for_nvcc(unit), has_texture = false;
    for (int i = MARGIN; i < unit->end && !unit->is_hip; i++) {
        const struct token *it = &unit->tokens[i];
        if (it->kind != NAME || it->is_frozen)
            continue;
        if (it->rule && has_trait(unit, i, "raises_shared") && it->parent &&
            call_arguments(unit, it->parent - 1, arguments) >= 3)
            check_shared_size(unit, arguments[2], true);
        if (!is_cuda || !is_any(unit, i + 1, "( <") || is_any(unit, i - 1, ". ->"))
            continue;
        if (has_trait(unit, i, "swap"))
            check_lock(unit, i);
        else if (has_trait(unit, i, "float_sum"))
            check_float_atomic(unit, i);
        else if (!has_texture && has_trait(unit, i, "image") && (spaces_at(unit, i) & ON_DEVICE)) {
            has_texture = true;
            warn(unit, i, "limit", NULL,
                 "needs texture units, which MI300 (gfx942) and later Instinct GPUs lack",
                 "for those, read a plain array, and clamp and filter in the kernel");
        }
    }
}
