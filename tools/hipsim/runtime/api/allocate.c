/* Allocating memory of each kind, and asking about it. */
#include "api.h"

enum { PITCH_ALIGNMENT = 256 };

static int allocate(void **pointer, size_t size, enum memory_kind kind, unsigned flags)
{
    if (!pointer)
        return fail(INVALID_VALUE);
    *pointer = size ? memory_allocate(size, kind, flags) : NULL;
    return size && !*pointer ? fail(OUT_OF_MEMORY) : SUCCESS;
}

API hipMalloc(void **pointer, size_t size)
{
    return allocate(pointer, size, MEMORY_DEVICE, 0);
}
ALIAS(hipExtMallocWithFlags, hipMalloc);

API hipMallocManaged(void **pointer, size_t size, unsigned flags)
{
    return allocate(pointer, size, MEMORY_MANAGED, flags);
}

API hipHostMalloc(void **pointer, size_t size, unsigned flags)
{
    return allocate(pointer, size, MEMORY_PINNED, flags);
}
ALIAS(hipHostAlloc, hipHostMalloc);

API hipMallocHost(void **pointer, size_t size)
{
    return allocate(pointer, size, MEMORY_PINNED, 0);
}
ALIAS(hipMemAllocHost, hipMallocHost);

API hipMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    size_t size;
    if (!pitch || width > INT32_MAX)
        return fail(INVALID_VALUE);
    *pitch = round_up(width, PITCH_ALIGNMENT);
    return __builtin_mul_overflow(*pitch, height, &size) ? fail(OUT_OF_MEMORY)
                                                         : hipMalloc(pointer, size);
}
ALIAS(hipMemAllocPitch, hipMallocPitch);

API hipMalloc3D(struct pitched *pitched, struct size3 size)
{
    size_t rows;
    if (!pitched || __builtin_mul_overflow(size.y, size.z, &rows))
        return fail(INVALID_VALUE);
    *pitched = (struct pitched){.width = size.x, .height = size.y};
    return hipMallocPitch((void **)&pitched->start, &pitched->pitch, size.x, rows);
}

int hipFree(void *pointer)
{
    struct allocation found;
    if (!pointer)
        return SUCCESS;
    if (!memory_find(pointer, &found) || found.kind >= MEMORY_REGISTERED)
        return fail(INVALID_VALUE);
    if (found.is_freed)
        finding("use-after-free", NULL, "an allocation of %zu bytes is freed twice", found.size);
    return memory_release(pointer) ? SUCCESS : fail(INVALID_VALUE);
}
ALIAS(hipHostFree, hipFree);
ALIAS(hipFreeHost, hipFree);

API hipMallocAsync(void **pointer, size_t size, struct stream *stream)
{
    int status = allocate(pointer, size, is_capturing(stream) ? MEMORY_OF_GRAPH : MEMORY_DEVICE, 0);
    return status == SUCCESS ? submit(stream, &(struct operation){ALLOCATE, .data = *pointer})
                             : status;
}

API hipMallocFromPoolAsync(void **pointer, size_t size, const void *pool, struct stream *stream)
{
    return pool ? hipMallocAsync(pointer, size, stream) : fail(INVALID_VALUE);
}

API hipFreeAsync(void *pointer, struct stream *stream)
{
    return is_capturing(stream) ? submit(stream, &(struct operation){RELEASE, .data = pointer})
                                : hipFree(pointer);
}

/* A pool holds no memory back; it only remembers its attributes. */
enum { RELEASE_THRESHOLD = 4, POOL_ATTRIBUTES = 9 };
struct pool {
    uint64_t attributes[POOL_ATTRIBUTES];
};

API hipDeviceGetDefaultMemPool(struct pool **pool, int device)
{
    static struct pool only = {{0, 1, 1, 1}};
    return device == 0 ? ANSWER(pool, &only) : fail(INVALID_DEVICE);
}
ALIAS(hipDeviceGetMemPool, hipDeviceGetDefaultMemPool);

API hipMemPoolCreate(struct pool **pool)
{
    return ANSWER(pool, need(calloc(1, sizeof **pool)));
}

API hipMemPoolDestroy(struct pool *pool)
{
    free(pool);
    return SUCCESS;
}

API hipMemPoolSetAttribute(struct pool *pool, unsigned which, const void *value)
{
    if (!pool || !value || which >= POOL_ATTRIBUTES)
        return fail(INVALID_VALUE);
    memcpy(&pool->attributes[which], value,
           which < RELEASE_THRESHOLD ? sizeof(int) : sizeof(uint64_t));
    return SUCCESS;
}

API hipMemPoolGetAttribute(const struct pool *pool, unsigned which, void *value)
{
    if (!pool || !value || which >= POOL_ATTRIBUTES)
        return fail(INVALID_VALUE);
    if (which > RELEASE_THRESHOLD)
        hipsim_lacks("hipMemPoolGetAttribute of a pool's use", NULL);
    memcpy(value, &pool->attributes[which],
           which < RELEASE_THRESHOLD ? sizeof(int) : sizeof(uint64_t));
    return SUCCESS;
}

/* Hints about where memory should lie. */
SUCCEEDS(hipMemPoolTrimTo)
SUCCEEDS(hipDeviceGraphMemTrim)

SUCCEEDS(hipMemAdvise_v2)

SUCCEEDS(hipMemPrefetchAsync_v2)
SUCCEEDS(hipStreamAttachMemAsync)

API hipMemPrefetchAsync(const void *pointer, size_t size, int device)
{
    enum { HOST_ID = -1 };
    (void)size;
    return !pointer                           ? fail(INVALID_VALUE)
           : device == 0 || device == HOST_ID ? SUCCESS
                                              : fail(INVALID_DEVICE);
}

API hipMemAdvise(const void *pointer, size_t size, int advice, int device)
{
    enum { LAST_WITHOUT_DEVICE = 2 };
    return hipMemPrefetchAsync(pointer, size, advice <= LAST_WITHOUT_DEVICE ? 0 : device);
}

API hipHostRegister(void *pointer, size_t size, unsigned flags)
{
    if (!pointer || !size)
        return fail(INVALID_VALUE);
    return memory_adopt(pointer, size, MEMORY_REGISTERED, flags) ? SUCCESS
                                                                 : fail(ALREADY_REGISTERED);
}

static bool find_live(const void *pointer, struct allocation *found)
{
    return memory_find(pointer, found) && !found->is_freed &&
           (size_t)((const char *)pointer - found->start) < found->size;
}

API hipHostUnregister(void *pointer)
{
    struct allocation found;
    return find_live(pointer, &found) && found.kind == MEMORY_REGISTERED && memory_release(pointer)
               ? SUCCESS
               : fail(NOT_REGISTERED);
}

API hipHostGetDevicePointer(void **device, void *host)
{
    struct allocation found;
    return find_live(host, &found) ? ANSWER(device, host) : fail(INVALID_VALUE);
}

API hipHostGetFlags(unsigned *flags, void *host)
{
    struct allocation found;
    return find_live(host, &found) ? ANSWER(flags, found.flags) : fail(INVALID_VALUE);
}

API hipMemGetAddressRange(void **start, size_t *size, void *pointer)
{
    struct allocation found;
    if (!find_live(pointer, &found))
        return fail(NOT_FOUND);
    if (start)
        *start = found.start;
    if (size)
        *size = found.size;
    return SUCCESS;
}

API hipMemGetInfo(size_t *available, size_t *total)
{
    if (available)
        *available = memory_total() - memory_used();
    if (total)
        *total = memory_total();
    return SUCCESS;
}

struct pointer_attributes {
    int type, device;
    const void *device_pointer, *host_pointer;
    int is_managed;
    unsigned flags;
};

API hipPointerGetAttributes(struct pointer_attributes *attributes, const void *pointer)
{
    enum { ON_HOST = 1, ON_DEVICE, MANAGED };
    struct allocation found;
    if (!find_live(pointer, &found))
        return is_before_hip_6() ? fail(INVALID_VALUE)
                                 : ANSWER(attributes, ((struct pointer_attributes){.device = -2}));
    bool is_device =
        found.kind == MEMORY_DEVICE || found.kind == MEMORY_OF_GRAPH || found.kind >= MEMORY_MAPPED;
    bool is_managed = found.kind == MEMORY_MANAGED;
    int type = is_before_hip_6() ? is_device
               : is_device       ? ON_DEVICE
               : is_managed      ? MANAGED
                                 : ON_HOST;
    return ANSWER(attributes,
                  ((struct pointer_attributes){type, 0, pointer, is_device ? NULL : pointer,
                                               is_managed, found.flags}));
}
