#include "formula.h"

#include <stdlib.h>

enum { ARENA_BYTES = 256 << 20 };

struct arena_block {
    struct arena_block *next;
    max_align_t data[];
};

void *arena_take(struct arena *arena, size_t count, size_t size)
{
    if (count > (ARENA_BYTES - arena->bytes) / size)
        return NULL;
    struct arena_block *block = calloc(1, sizeof *block + count * size);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->bytes += count * size;
    return block->data;
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *next; arena->blocks; arena->blocks = next) {
        next = arena->blocks->next;
        free(arena->blocks);
    }
    arena->bytes = 0;
}
