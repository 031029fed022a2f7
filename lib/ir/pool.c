#include "ir/expr.h"

#include "base/number.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 16384 };

struct gp_pool_block {
    struct gp_pool_block *next;
    size_t used, size;
    max_align_t bytes[];
};

enum gp_status gp_pool_run(struct gp_pool *pool, void (*work)(void *), void *context,
                           struct gp_error *err)
{
    jmp_buf escape;
    pool->escape = &escape;
    pool->err = err;
    enum gp_status status = GP_OK;
    switch (setjmp(escape)) {
    case GP_OK:
        work(context);
        break;
    case GP_HOST:
        status = GP_HOST;
        break;
    case GP_BUILD:
        status = GP_BUILD;
        break;
    default:
        status = GP_INVALID;
    }
    pool->escape = NULL;
    return status;
}

void gp_pool_fail(struct gp_pool *pool, enum gp_status status, const char *format, ...)
{
    char message[sizeof pool->err->message];
    va_list args;
    va_start(args, format);
    gp_text_vprint(message, sizeof message, format, args);
    va_end(args);
    gp_error_set(pool->err, status, "%s", message);
    longjmp(*pool->escape, (int)status);
}

void *gp_pool_take(struct gp_pool *pool, size_t size)
{
    struct gp_pool_block *block = pool->blocks;
    size = (size_t)gp_round_up((int64_t)size, _Alignof(max_align_t));
    if (!block || block->size - block->used < size) {
        size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
        block = calloc(1, sizeof *block + room);
        if (!block)
            gp_pool_fail(pool, GP_HOST, "out of memory");
        block->next = pool->blocks;
        block->size = room;
        pool->blocks = block;
    }
    block->used += size;
    return (char *)block->bytes + block->used - size;
}

char *gp_pool_vtext(struct gp_pool *pool, const char *format, va_list args)
{
    char text[8192];
    gp_text_vprint(text, sizeof text, format, args);
    size_t size = strlen(text) + 1;
    GP_ASSERT(pool, size < sizeof text);
    return memcpy(gp_pool_take(pool, size), text, size);
}

char *gp_pool_text(struct gp_pool *pool, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = gp_pool_vtext(pool, format, args);
    va_end(args);
    return text;
}

void gp_pool_free(struct gp_pool *pool)
{
    while (pool->blocks) {
        struct gp_pool_block *next = pool->blocks->next;
        free(pool->blocks);
        pool->blocks = next;
    }
}
