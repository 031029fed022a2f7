/*
 * The checks before an access to memory: its bounds, and races on shared memory. Generated code
 * calls them unless its own quick test shows that the access is right.
 */
#include "block.h"

#include <inttypes.h>

enum access { READ, WRITE, UPDATE, POLL };
static const char *const verbs[] = {"a read", "a write", "an atomic operation", "an access"};

void shadow_reset(struct shadow *shadow, struct extent extent, bool is_usable)
{
    memset(shadow->writers + extent.offset, is_usable ? UNWRITTEN : UNUSABLE, extent.size);
    memset(shadow->readers + extent.offset, 0, extent.size);
}

void shadow_clear(struct shadow *shadow)
{
    for (size_t at = shadow->low & ~(size_t)63; at < shadow->high; at += 64) {
        uint8_t *writers = shadow->writers + at;
        for (int i = 0; i < 64; i++)
            writers[i] = writers[i] < SETTLED ? writers[i] : SETTLED;
        memset(shadow->readers + at, 0, 64);
    }
    shadow->low = SIZE_MAX;
    shadow->high = 0;
}

static void report_race(const struct lane *lane, size_t at, enum access access, const char *other,
                        const struct site *site)
{
    const struct site *earlier = lane->block->shadow.sites[at / 4];
    finding("race", site,
            "%s of shared memory that another wave %s at %s:%" PRId64 ", with no barrier between",
            verbs[access], other, earlier->file, earlier->line);
}

static void report_unwritten(const struct block *block, const struct site *site)
{
    finding("barrier", block->short_barrier,
            "part of the block returned before this barrier, and %s:%" PRId64
            " then reads shared memory that no thread wrote",
            site->file, site->line);
}

static void report_outside(struct lane *lane, size_t at, size_t size, enum access access,
                           const struct site *site)
{
    const struct launch *launch = lane->block->launch;
    struct extent near = {launch->image->dynamic_offset, launch->dynamic_bytes};
    const char *what = "dynamic shared memory";
    for (size_t i = launch->kernel->shared_count; i-- > 0 && at + RED_ZONE / 2 < near.offset;) {
        near = launch->kernel->shared[i];
        what = "a shared variable";
    }
    lane->site = site;
    finding("out-of-bounds", site, "%s of %zu bytes at offset %td of %s, which has %" PRIu64,
            verbs[access], size, (ptrdiff_t)(at - near.offset), what, near.size);
}

#define INLINE static inline __attribute__((always_inline))

/* Whether `size` bytes, at most 8, are the first ones of `bits`. */
INLINE bool holds(const void *bytes, size_t size, uint64_t bits)
{
    return memcmp(bytes, &bits, size) == 0;
}

/*
 * Checks and records an access to bytes that have had the same history. `is_silent` is a write of
 * the value that is there already, which no order of the waves changes.
 */
INLINE void touch(struct lane *lane, size_t at, size_t size, enum access access, bool is_silent,
                  const struct site *site)
{
    struct shadow *shadow = &lane->block->shadow;
    uint8_t mine = lane->thread.tags, writer = shadow->writers[at], reader = shadow->readers[at];
    bool has_other_writer = writer >= FIRST_WAVE_TAG && (writer & ~ATOMIC) != mine;
    bool has_other_reader = reader && reader != mine;
    if (is_silent) {
        if (has_other_writer || writer == UNWRITTEN)
            memset(shadow->writers + at, AGREED, size);
        return;
    }
    if (has_other_writer && !(access == UPDATE && writer & ATOMIC))
        report_race(lane, at, access, "wrote", site);
    else if (access != READ && has_other_reader)
        report_race(lane, at, access, "read", site);
    else if (access == READ && writer == UNWRITTEN && lane->block->short_barrier)
        report_unwritten(lane->block, site);
    if (access == READ)
        memset(shadow->readers + at, has_other_reader ? SEVERAL : mine, size);
    else
        memset(shadow->writers + at,
               access == WRITE ? mine : ATOMIC | (has_other_writer ? SEVERAL : mine), size);
    if (access != READ || writer < FIRST_WAVE_TAG)
        shadow->sites[at / 4] = site;
}

/* `bits` is what a store writes, or null. */
INLINE void check_shared(struct lane *lane, size_t at, size_t size, enum access access,
                         const uint64_t *bits, const struct site *site)
{
    struct block *block = lane->block;
    struct shadow *shadow = &block->shadow;
    const uint8_t *writers = shadow->writers, *readers = shadow->readers;
    if (size > block->shared_size - at || !writers[at] || !writers[at + size - 1]) {
        report_outside(lane, at, size, access, site);
        return;
    }
    if (access == POLL)
        return;
    bool is_silent = bits && holds(block->shared + at, size, *bits);
    shadow->low = at < shadow->low ? at : shadow->low;
    shadow->high = at + size > shadow->high ? at + size : shadow->high;
    for (size_t end = at + size; at < end;) {
        bool is_word = end - at >= 4 && at % 4 == 0 &&
                       holds(writers + at, 4, writers[at] * EVERY_BYTE) &&
                       holds(readers + at, 4, readers[at] * EVERY_BYTE);
        if (is_word)
            touch(lane, at, 4, access, is_silent, site);
        else
            touch(lane, at, 1, access, is_silent, site);
        at += is_word ? 4 : 1;
    }
}

static __attribute__((noinline)) void check_global(uintptr_t address, size_t size,
                                                   enum access access, const struct site *site)
{
    const struct launch *launch = hipsim_self->block->launch;
    uintptr_t end = address + size, at = address;
    while (at < end && at >> 47 == 0 && usable_bytes[at / PAGE] == PAGE)
        at = (at | (PAGE - 1)) + 1;
    if (end >= address &&
        (at >= end || (at >> 47 == 0 && end - (at & -PAGE) <= usable_bytes[at / PAGE])))
        return;
    if (address - (uintptr_t)launch->arguments < launch->argument_bytes)
        return;
    if (!memory_check((void *)address, size, verbs[access], site))
        hipsim_self->site = site;
}

INLINE void check(const char *pointer, size_t size, enum access access, const uint64_t *bits,
                  const struct site *site)
{
    struct lane *lane = hipsim_self;
    uintptr_t address = (uintptr_t)pointer;
    size_t at = address - (uintptr_t)lane->block->shared;
    if (at >= lane->block->shared_size)
        check_global(address, size, access, site);
    else if (size == 4) /* the common size gets code of its own */
        check_shared(lane, at, 4, access, bits, site);
    else
        check_shared(lane, at, size, access, bits, site);
}

EXPORT void hipsim_check_read(const char *address, size_t size, const struct site *site)
{
    if (settings.checks && size)
        check(address, size, READ, NULL, site);
}

/* `bits` is the value, of up to 8 bytes. */
EXPORT void hipsim_check_store(const char *address, size_t size, const struct site *site,
                               uint64_t bits)
{
    if (settings.checks)
        check(address, size, WRITE, &bits, site);
}

EXPORT void hipsim_check_write(const char *address, size_t size, const struct site *site)
{
    if (settings.checks && size)
        check(address, size, WRITE, NULL, site);
}

EXPORT void hipsim_check_atomic(const char *address, size_t size, const struct site *site)
{
    if (settings.checks)
        check(address, size, UPDATE, NULL, site);
}

/* An access by which threads signal to each other, and which is therefore no race. */
EXPORT void hipsim_check_poll(const char *address, size_t size, const struct site *site)
{
    if (settings.checks)
        check(address, size, POLL, NULL, site);
}

/* An access that the compiler saw to be in one variable, and that lies outside it. */
EXPORT void hipsim_check_variable(int64_t offset, size_t size, const struct site *site,
                                  size_t limit)
{
    if (((size_t)offset <= limit && size <= limit - offset) || !size || !settings.checks)
        return;
    hipsim_self->site = site;
    finding("out-of-bounds", site,
            "an access of %zu bytes at offset %" PRId64 " of a variable that has %zu", size, offset,
            limit);
}
