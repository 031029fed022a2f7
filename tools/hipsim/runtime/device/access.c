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

/* `is_silent`: a write of the value that is there already, which no order of the waves changes. */
static inline void touch(struct lane *lane, size_t at, enum access access, bool is_silent,
                         const struct site *site)
{
    struct shadow *shadow = &lane->block->shadow;
    uint8_t mine = lane->thread.tags, writer = shadow->writers[at], reader = shadow->readers[at];
    bool has_other_writer = writer >= FIRST_WAVE_TAG && (writer & ~ATOMIC) != mine;
    if (is_silent) {
        if (has_other_writer || writer == UNWRITTEN)
            shadow->writers[at] = AGREED;
        return;
    }
    if (has_other_writer && !(access == UPDATE && writer & ATOMIC))
        report_race(lane, at, access, "wrote", site);
    else if (access != READ && reader && reader != mine)
        report_race(lane, at, access, "read", site);
    if (access == READ)
        shadow->readers[at] = reader && reader != mine ? SEVERAL : mine;
    else if (access == WRITE)
        shadow->writers[at] = mine;
    else
        shadow->writers[at] = ATOMIC | (has_other_writer ? SEVERAL : mine);
}

/* Whether all of up to 8 bytes of the shadow hold the tag that fills `tags`. */
static inline bool holds(const uint8_t *shadow, size_t size, uint64_t tags)
{
    uint64_t word;
    memcpy(&word, shadow, sizeof word);
    return size <= 8 && (word ^ tags) << (64 - 8 * size) == 0;
}

static inline void fill(uint8_t *shadow, size_t size, uint8_t tag)
{
    uint64_t word, mask = ~0ULL >> (64 - 8 * size);
    memcpy(&word, shadow, sizeof word);
    word = (word & ~mask) | (tag * EVERY_BYTE & mask);
    memcpy(shadow, &word, sizeof word);
}

/* Bytes that have had the same history are dealt with at once. */
static inline void touch_all(struct lane *lane, size_t at, size_t size, enum access access,
                             bool is_silent, const struct site *site)
{
    uint8_t *writers = lane->block->shadow.writers, *readers = lane->block->shadow.readers;
    for (size_t end = at + size, step; at < end; at += step) {
        step = end - at < 8 ? end - at : 8;
        if (!holds(writers + at, step, writers[at] * EVERY_BYTE) ||
            !holds(readers + at, step, readers[at] * EVERY_BYTE))
            step = 1;
        touch(lane, at, access, is_silent, site);
        uint8_t *changed = (access == READ ? readers : writers) + at;
        fill(changed, step, *changed);
    }
}

static __attribute__((noinline)) void check_shared(struct lane *lane, size_t at, size_t size,
                                                   enum access access, bool is_silent,
                                                   const struct site *site)
{
    struct block *block = lane->block;
    struct shadow *shadow = &block->shadow;
    if (size > block->shared_size - at || !shadow->writers[at] || !shadow->writers[at + size - 1]) {
        report_outside(lane, at, size, access, site);
        return;
    }
    if (access == POLL)
        return;
    if (access == READ && block->short_barrier && shadow->writers[at] == UNWRITTEN)
        finding("barrier", block->short_barrier,
                "part of the block returned before this barrier, and %s:%" PRId64
                " then reads shared memory that no thread wrote",
                site->file, site->line);
    touch_all(lane, at, size, access, is_silent, site);
    for (size_t i = at / 4; !is_silent && i * 4 < at + size; i++)
        if (access != READ || shadow->writers[at] < FIRST_WAVE_TAG)
            shadow->sites[i] = site;
    shadow->low = at < shadow->low ? at : shadow->low;
    shadow->high = at + size > shadow->high ? at + size : shadow->high;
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

/* What a wave has done to a byte once since the last barrier, it may do again unchecked. */
static inline void check(const char *pointer, size_t size, enum access access, const uint64_t *bits,
                         const struct site *site)
{
    struct lane *lane = hipsim_self;
    const struct block *block = lane->block;
    uintptr_t address = (uintptr_t)pointer;
    size_t at = address - (uintptr_t)block->shared;
    if (at >= block->shared_size) {
        if (address >> 47 || address % PAGE + size > usable_bytes[address / PAGE])
            check_global(address, size, access, site);
        return;
    }
    const uint8_t *readers = block->shadow.readers + at;
    if (access == READ &&
        (holds(readers, size, lane->thread.tags) || holds(readers, size, SEVERAL * EVERY_BYTE)))
        return;
    if (access == WRITE && holds(block->shadow.writers + at, size, lane->thread.tags))
        return;
    bool is_silent = bits && holds((const uint8_t *)pointer, size, *bits);
    check_shared(lane, at, size, access, is_silent, site);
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
