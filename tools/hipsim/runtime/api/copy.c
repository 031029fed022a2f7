/* Copying and filling memory. As on AMD's GPUs, the addresses decide the direction. */
#include "array.h"

/* Memory that the device does not know is the host's own, and cannot be checked. Nor can a
 * graph's between its launches, when nodes are still added for it. */
static bool is_in_bounds(struct region region, struct size3 size, const char *what)
{
    struct allocation found;
    size_t span = (size.z - 1) * region.slice + (size.y - 1) * region.pitch + size.x;
    if (!memory_find(region.start, &found) || found.kind == MEMORY_REGISTERED ||
        (found.kind == MEMORY_OF_GRAPH && found.is_freed))
        return region.start;
    /* Mappings may adjoin. */
    for (struct allocation next;
         found.kind == MEMORY_MAPPED && region.start + span > found.start + found.size &&
         memory_find(found.start + found.size, &next);
         found = next) {
        span -= next.start - region.start;
        region.start = next.start;
    }
    return memory_check(region.start, span, what, NULL);
}

static bool is_empty(struct size3 size)
{
    return !size.x || !size.y || !size.z;
}

int describe_copy(struct operation *operation, struct region to, struct region from,
                  struct size3 size)
{
    if (size.y > 1 && (size.x > to.pitch || size.x > from.pitch))
        return fail(INVALID_PITCH);
    if (!is_empty(size) &&
        (!is_in_bounds(to, size, "a copy's write") || !is_in_bounds(from, size, "a copy's read")))
        return fail(INVALID_VALUE);
    *operation = (struct operation){COPY, .to = to, .from = from, .size = size};
    return SUCCESS;
}

int describe_fill(struct operation *operation, struct region to, uint32_t value, size_t value_size,
                  struct size3 size)
{
    struct allocation found;
    size.x *= value_size;
    if (!is_empty(size) && (!memory_find(to.start, &found) || !is_in_bounds(to, size, "a memset")))
        return fail(INVALID_VALUE);
    *operation =
        (struct operation){FILL, .to = to, .size = size, .value = value, .value_size = value_size};
    return SUCCESS;
}

static struct region locate(const struct array *array, struct pitched pitched, struct size3 at)
{
    if (array)
        return array_region(array, (struct size3){at.x * array->texel_size, at.y, at.z});
    size_t slice = pitched.pitch * pitched.height;
    return (struct region){pitched.start + at.z * slice + at.y * pitched.pitch + at.x,
                           pitched.pitch, slice};
}

/* Where an array takes part, widths count its elements. */
int describe_copy3d(struct operation *operation, const struct copy3d *copy)
{
    if (!copy)
        return fail(INVALID_VALUE);
    const struct array *array = copy->from_array ? copy->from_array : copy->to_array;
    struct size3 size = {copy->size.x * (array ? array->texel_size : 1), copy->size.y,
                         copy->size.z};
    return describe_copy(operation, locate(copy->to_array, copy->to, copy->to_at),
                         locate(copy->from_array, copy->from, copy->from_at), size);
}

static int copy(struct region to, struct region from, struct size3 size, unsigned direction,
                struct stream *stream)
{
    enum { DEFAULT = 4, DEVICE_TO_DEVICE_BY_ENGINE = 1024 };
    struct operation operation;
    if (direction > DEFAULT && direction != DEVICE_TO_DEVICE_BY_ENGINE)
        return fail(INVALID_DIRECTION);
    int status = describe_copy(&operation, to, from, size);
    return status == SUCCESS ? submit(stream, &operation) : status;
}

static int fill(struct region to, uint32_t value, size_t value_size, struct size3 size,
                struct stream *stream)
{
    struct operation operation;
    int status = describe_fill(&operation, to, value, value_size, size);
    return status == SUCCESS ? submit(stream, &operation) : status;
}

/* Defines a function and its Async form. `call` names the stream `stream`. */
#define WITH_ASYNC(name, parameters, call)                                                         \
    API name##Async(UNWRAP parameters, struct stream *stream)                                      \
    {                                                                                              \
        return call;                                                                               \
    }                                                                                              \
    API name(UNWRAP parameters)                                                                    \
    {                                                                                              \
        struct stream *stream = NULL;                                                              \
        return call;                                                                               \
    }                                                                                              \
    ALIAS(name##_spt, name);                                                                       \
    ALIAS(name##Async_spt, name##Async)

#define ROWS(start, pitch) ((struct region){start, pitch, 0})
#define SIZE(width, height) ((struct size3){width, height, 1})

WITH_ASYNC(hipMemcpy, (char *to, char *from, size_t size, unsigned direction),
           copy(ROWS(to, 0), ROWS(from, 0), SIZE(size, 1), direction, stream));
ALIAS(hipMemcpyWithStream, hipMemcpyAsync);

WITH_ASYNC(hipMemcpyDtoD, (char *to, char *from, size_t size),
           hipMemcpyAsync(to, from, size, 0, stream));
ALIAS(hipMemcpyHtoD, hipMemcpyDtoD);
ALIAS(hipMemcpyDtoH, hipMemcpyDtoD);
ALIAS(hipMemcpyHtoDAsync, hipMemcpyDtoDAsync);
ALIAS(hipMemcpyDtoHAsync, hipMemcpyDtoDAsync);

WITH_ASYNC(hipMemcpyPeer, (char *to, int to_device, char *from, int from_device, size_t size),
           to_device || from_device ? fail(INVALID_DEVICE)
                                    : hipMemcpyAsync(to, from, size, 0, stream));

WITH_ASYNC(hipMemcpy2D,
           (char *to, size_t to_pitch, char *from, size_t from_pitch, size_t width, size_t height,
            unsigned direction),
           copy(ROWS(to, to_pitch), ROWS(from, from_pitch), SIZE(width, height), direction,
                stream));

static int copy_symbol(const void *symbol, char *other, size_t size, size_t offset,
                       bool is_to_symbol, struct stream *stream)
{
    char *variable;
    int status = symbol_range(&variable, symbol, offset, size);
    if (status != SUCCESS)
        return status;
    return hipMemcpyAsync(is_to_symbol ? variable : other, is_to_symbol ? other : variable, size, 0,
                          stream);
}

WITH_ASYNC(hipMemcpyToSymbol,
           (const void *symbol, char *from, size_t size, size_t offset, int direction),
           ((void)direction, copy_symbol(symbol, from, size, offset, true, stream)));

WITH_ASYNC(hipMemcpyFromSymbol,
           (char *to, const void *symbol, size_t size, size_t offset, int direction),
           ((void)direction, copy_symbol(symbol, to, size, offset, false, stream)));

static int copy3d(const struct copy3d *parameters, struct stream *stream)
{
    struct operation operation;
    int status = describe_copy3d(&operation, parameters);
    return status == SUCCESS ? submit(stream, &operation) : status;
}

WITH_ASYNC(hipMemcpy3D, (const struct copy3d *parameters), copy3d(parameters, stream));

#define IN_ARRAY(array, x, y) array_region(array, (struct size3){x, y, 0})

WITH_ASYNC(hipMemcpy2DToArray,
           (const struct array *to, size_t x, size_t y, char *from, size_t pitch, size_t width,
            size_t height, unsigned direction),
           copy(IN_ARRAY(to, x, y), ROWS(from, pitch), SIZE(width, height), direction, stream));

WITH_ASYNC(hipMemcpy2DFromArray,
           (char *to, size_t pitch, const struct array *from, size_t x, size_t y, size_t width,
            size_t height, unsigned direction),
           copy(ROWS(to, pitch), IN_ARRAY(from, x, y), SIZE(width, height), direction, stream));

WITH_ASYNC(hipMemcpyToArray,
           (const struct array *to, size_t x, size_t y, char *from, size_t size,
            unsigned direction),
           hipMemcpyAsync(IN_ARRAY(to, x, y).start, from, size, direction, stream));

WITH_ASYNC(hipMemcpyFromArray,
           (char *to, const struct array *from, size_t x, size_t y, size_t size,
            unsigned direction),
           hipMemcpyAsync(to, IN_ARRAY(from, x, y).start, size, direction, stream));

/* One side of the driver API's hip_Memcpy2D. */
struct side {
    size_t x, y;
    int type;
    char *host, *device;
    const struct array *array;
    size_t pitch;
};

static struct region locate_side(const struct side *side)
{
    if (side->type == (is_before_hip_6() ? 2 : 10))
        return IN_ARRAY(side->array, side->x, side->y);
    char *start = side->type == (is_before_hip_6() ? 0 : 1) ? side->host : side->device;
    return ROWS(start + side->y * side->pitch + side->x, side->pitch);
}

struct copy2d {
    struct side from, to;
    size_t width, height;
};

WITH_ASYNC(hipMemcpyParam2D, (const struct copy2d *p),
           p ? copy(locate_side(&p->to), locate_side(&p->from), SIZE(p->width, p->height), 0,
                    stream)
             : fail(INVALID_VALUE));
ALIAS(hipDrvMemcpy2DUnaligned, hipMemcpyParam2D);

WITH_ASYNC(hipMemset, (char *to, int value, size_t size),
           fill(ROWS(to, 0), value, 1, SIZE(size, 1), stream));
ALIAS(hipMemsetD8, hipMemset);
ALIAS(hipMemsetD8Async, hipMemsetAsync);

WITH_ASYNC(hipMemsetD16, (char *to, uint16_t value, size_t count),
           fill(ROWS(to, 0), value, 2, SIZE(count, 1), stream));

WITH_ASYNC(hipMemsetD32, (char *to, int value, size_t count),
           fill(ROWS(to, 0), value, 4, SIZE(count, 1), stream));

WITH_ASYNC(hipMemset2D, (char *to, size_t pitch, int value, size_t width, size_t height),
           fill(ROWS(to, pitch), value, 1, SIZE(width, height), stream));

WITH_ASYNC(hipMemset3D, (struct pitched to, int value, struct size3 size),
           fill(locate(NULL, to, (struct size3){0}), value, 1, size, stream));
