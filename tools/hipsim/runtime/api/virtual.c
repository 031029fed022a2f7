/* Virtual memory: addresses and memory that a program reserves apart, and maps itself. */
#include "api.h"

#include <sys/mman.h>
#include <unistd.h>

enum { GRANULARITY = PAGE };

/* Its mappings keep the file alive after the handle is released. */
struct physical {
    int fd;
    size_t size;
};

API hipMemGetAllocationGranularity(size_t *granularity)
{
    return ANSWER(granularity, GRANULARITY);
}

static char *reserve(void *at, size_t size, int flags)
{
    return mmap(at, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

API hipMemAddressReserve(char **address, size_t size, size_t alignment, void *wish)
{
    if (!size || size % GRANULARITY || alignment & (alignment - 1) || size + alignment < size)
        return fail(INVALID_VALUE);
    size_t slack = alignment > PAGE ? alignment : 0;
    char *start = reserve(wish, size + slack, 0);
    if (start == MAP_FAILED)
        return fail(OUT_OF_MEMORY);
    size_t skipped = slack ? -(uintptr_t)start % slack : 0;
    munmap(start, skipped);
    munmap(start + skipped + size, slack - skipped);
    return ANSWER(address, start + skipped);
}

API hipMemAddressFree(void *address, size_t size)
{
    return munmap(address, size) == 0 ? SUCCESS : fail(INVALID_VALUE);
}

API hipMemCreate(struct physical **handle, size_t size)
{
    if (!handle || !size || size % GRANULARITY)
        return fail(INVALID_VALUE);
    int fd = size <= memory_total() ? memfd_create("hipsim", MFD_CLOEXEC) : -1;
    void *memory = fd >= 0 && ftruncate(fd, size) == 0
                       ? mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED) {
        close(fd);
        return fail(OUT_OF_MEMORY);
    }
    munmap(memset(memory, POISON, size), size);
    *handle = need(malloc(sizeof **handle));
    **handle = (struct physical){fd, size};
    return SUCCESS;
}

API hipMemRelease(struct physical *handle)
{
    if (!handle)
        return fail(INVALID_VALUE);
    close(handle->fd);
    free(handle);
    return SUCCESS;
}

API hipMemMap(char *address, size_t size, size_t offset, const struct physical *handle)
{
    if (!handle || offset || !size || size > handle->size || (uintptr_t)address % GRANULARITY ||
        !memory_adopt(address, size, MEMORY_MAPPED, 0))
        return fail(INVALID_VALUE);
    need(mmap(address, size, PROT_NONE, MAP_SHARED | MAP_FIXED, handle->fd, 0) == address ? address
                                                                                          : NULL);
    return SUCCESS;
}

/* hipMemAccessDesc. Its flags have the values of PROT_READ and PROT_WRITE. */
struct access {
    int location_type, device, flags;
};

API hipMemSetAccess(void *address, size_t size, const struct access *access, size_t count)
{
    return access && count && mprotect(address, size, access->flags & (PROT_READ | PROT_WRITE)) == 0
               ? SUCCESS
               : fail(INVALID_VALUE);
}

API hipMemUnmap(char *address, size_t size)
{
    struct allocation found;
    for (char *at = address; at < address + size; at += found.size) {
        if (!memory_find(at, &found) || found.kind != MEMORY_MAPPED || !memory_release(at))
            return fail(INVALID_VALUE);
        reserve(at, found.size, MAP_FIXED);
    }
    return SUCCESS;
}
