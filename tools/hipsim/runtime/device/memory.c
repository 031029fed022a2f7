/* The allocations that kernels may use. Each has pages of its own, between wide margins. */
#include "device.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The addresses of so many freed allocations stay reserved, so that a late use is recognized. */
enum { QUARANTINE = 4096, LEAST_MARGIN = 64 * 1024, HUGE_PAGE = 2 << 20 };

uint16_t *usable_bytes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static struct allocation *quarantine[QUARANTINE];
static size_t freed_count, used;

static void *reserve(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void reserve_table(void)
{
    size_t size = (1ULL << 47) / PAGE * sizeof *usable_bytes;
    usable_bytes = need(reserve(size));
    madvise(usable_bytes, size, MADV_DONTDUMP);
    madvise(usable_bytes, size, MADV_NOHUGEPAGE);
}

void memory_mark(const void *start, size_t size, bool is_usable)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, reserve_table);
    uintptr_t end = (uintptr_t)start + size;
    for (uintptr_t at = (uintptr_t)start & -PAGE; at < end; at += PAGE)
        usable_bytes[at / PAGE] = !is_usable ? 0 : end - at < PAGE ? end - at : PAGE;
}

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    if ((uintptr_t)a->start + a->size + a->margin <= (uintptr_t)b->start - b->margin)
        return -1;
    return (uintptr_t)b->start + b->size + b->margin <= (uintptr_t)a->start - a->margin;
}

static struct allocation *find(const void *address)
{
    struct allocation key = {.start = (char *)address, .size = 1};
    struct allocation **node = tfind(&key, &tree, compare);
    return node ? *node : NULL;
}

static bool add(struct allocation allocation)
{
    struct allocation *copy = need(malloc(sizeof *copy));
    *copy = allocation;
    pthread_mutex_lock(&lock);
    bool is_new = *(struct allocation **)need(tsearch(copy, &tree, compare)) == copy;
    used += is_new && allocation.margin ? allocation.size : 0;
    pthread_mutex_unlock(&lock);
    if (is_new)
        memory_mark(allocation.start, allocation.size, true);
    else
        free(copy);
    return is_new;
}

size_t memory_total(void)
{
    size_t host = (size_t)sysconf(_SC_PHYS_PAGES) * PAGE;
    size_t device = (size_t)settings.gpu->memory_gib << 30;
    return host < device ? host : device;
}

size_t memory_used(void)
{
    return used;
}

void *memory_allocate(size_t size, enum memory_kind kind, unsigned flags)
{
    if (size > memory_total() || used > memory_total() - size)
        return NULL;
    size_t margin = round_up(size > LEAST_MARGIN ? size : LEAST_MARGIN, PAGE);
    char *mapping = reserve(size + 2 * margin);
    if (!mapping)
        return NULL;
    char *start = mapping + margin;
    if (size >= 2 * HUGE_PAGE)
        madvise(start, size, MADV_HUGEPAGE);
    memset(start, POISON, size);
    add((struct allocation){start, size, margin, kind, flags, false});
    return start;
}

bool memory_adopt(void *start, size_t size, enum memory_kind kind, unsigned flags)
{
    return add((struct allocation){start, size, 0, kind, flags, false});
}

static void forget(struct allocation *allocation)
{
    tdelete(allocation, &tree, compare);
    if (allocation->margin)
        munmap(allocation->start - allocation->margin, allocation->size + 2 * allocation->margin);
    free(allocation);
}

static void retire(struct allocation *allocation)
{
    allocation->is_freed = true;
    used -= allocation->size;
    madvise(allocation->start, allocation->size, MADV_DONTNEED);
    if (allocation->kind == MEMORY_OF_GRAPH)
        return;
    struct allocation **slot = &quarantine[freed_count++ % QUARANTINE];
    if (*slot)
        forget(*slot);
    *slot = allocation;
}

bool memory_release(void *start)
{
    pthread_mutex_lock(&lock);
    struct allocation *allocation = find(start);
    bool is_live = allocation && allocation->start == start && !allocation->is_freed;
    if (is_live) {
        memory_mark(start, allocation->size, false);
        (allocation->margin ? retire : forget)(allocation);
    }
    pthread_mutex_unlock(&lock);
    return is_live;
}

void memory_revive(void *start)
{
    pthread_mutex_lock(&lock);
    struct allocation *allocation = find(start);
    if (allocation && allocation->is_freed && allocation->kind == MEMORY_OF_GRAPH) {
        allocation->is_freed = false;
        used += allocation->size;
        memory_mark(memset(start, POISON, allocation->size), allocation->size, true);
    }
    pthread_mutex_unlock(&lock);
}

bool memory_find(const void *address, struct allocation *found)
{
    pthread_mutex_lock(&lock);
    const struct allocation *allocation = find(address);
    if (allocation)
        *found = *allocation;
    pthread_mutex_unlock(&lock);
    return allocation != NULL;
}

bool memory_check(const void *address, size_t size, const char *what, const struct site *site)
{
    struct allocation near;
    if (!memory_find(address, &near)) {
        finding("out-of-bounds", site, "%s of %zu bytes %s", what, size,
                (uintptr_t)address < LEAST_MARGIN
                    ? "through a null pointer"
                    : "in no allocation of the device; is it the host's memory?");
        return false;
    }
    size_t offset = (const char *)address - near.start;
    bool is_inside = offset <= near.size && size <= near.size - offset;
    if (near.is_freed || !is_inside)
        finding(near.is_freed ? "use-after-free" : "out-of-bounds", site,
                "%s of %zu bytes at offset %td of %s allocation of %zu bytes", what, size,
                (ptrdiff_t)offset, near.is_freed ? "a freed" : "an", near.size);
    return is_inside && !near.is_freed;
}

/* malloc and free in a kernel. */
EXPORT void *hipsim_dm_alloc(size_t size)
{
    return size ? memory_allocate(size, MEMORY_DEVICE, 0) : NULL;
}

EXPORT void hipsim_dm_dealloc(const struct site *site, void *pointer)
{
    if (pointer && !memory_release(pointer))
        finding("use-after-free", site, "free of a pointer that begins no live allocation");
}
