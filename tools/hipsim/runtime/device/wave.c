/*
 * Which thread of a block runs next. A thread runs until it needs others. Of a wave's waiting
 * lanes, those at the earliest place go on together, which makes them meet where a GPU's would.
 */
#include "block.h"

#include <inttypes.h>

/* A wave gives way to the next after so many idle rounds of a loop, or so many turns of any kind.
 */
enum { IDLE_ROUNDS = 4, TURNS = 1024, SAVED_REGISTERS = 6 };

THREAD_LOCAL struct lane *hipsim_self;

/* swapcontext would make a system call each time. */
void switch_stack(void **from, void *to);
__asm__(".text\n"
        ".type switch_stack, @function\n"
        "switch_stack:\n"
        "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
        "ret\n");

static inline struct lane *take_pending(struct wave *wave)
{
    struct lane *lane = &wave->lanes[__builtin_ctzll(wave->pending)];
    wave->pending &= wave->pending - 1;
    return lane;
}

static inline void note_position(struct wave *wave, uint64_t position, uint64_t bit)
{
    if (!wave->first || position < wave->first_position) {
        wave->first_position = position;
        wave->first = bit;
    } else if (position == wave->first_position) {
        wave->first |= bit;
    }
}

static void release_first(struct wave *wave)
{
    wave->active = wave->pending = wave->first;
    wave->waiting &= ~wave->first;
    wave->idle &= ~wave->first;
    wave->first = 0;
    FOR_LANES (i, wave->waiting)
        note_position(wave, wave->lanes[i].position, 1ULL << i);
    if (!wave->has_operands)
        return;
    /* The first lanes offer their next operands before the last have read these. */
    wave->has_operands = wave->waiting != 0;
    wave->nonzero = 0;
    FOR_LANES (i, wave->active) {
        wave->operands[i] = wave->offered[i];
        wave->nonzero |= (uint64_t)(wave->offered[i].value != 0) << i;
    }
}

static void check_attendance(struct block *block)
{
    const struct site *site = block->open.site;
    if (block->deserter) {
        const uint32_t *id = block->deserter->thread.id;
        finding("barrier", site,
                "only %d of %d threads reach this barrier; thread (%" PRIu32 ",%" PRIu32 ",%" PRIu32
                ") passed it by",
                block->live, block->thread_count, id[0], id[1], id[2]);
    }
    block->short_barrier = site;
}

static void release_barrier(struct block *block)
{
    if (block->live < block->thread_count && settings.checks)
        check_attendance(block);
    for (int i = 0; i < block->wave_count; i++) {
        block->waves[i].pending = block->waves[i].at_barrier;
        block->waves[i].at_barrier = 0;
    }
    block->passed = block->open;
    block->open = (struct barrier){.all = -1};
    block->current_wave = 0;
    shadow_clear(&block->shadow);
}

/* Whether the wave should let the others run before its first lanes go on. */
static bool gives_way(struct block *block, struct wave *wave)
{
    if (wave->first & ~wave->idle)
        return ++block->turns % TURNS == 0;
    if (++wave->idle_rounds % IDLE_ROUNDS != 0)
        return false;
    block->idle_waves++;
    return true;
}

static struct lane *choose_lane(struct block *block)
{
    for (int empty = 0;;) {
        struct wave *wave = &block->waves[block->current_wave];
        if (wave->pending)
            return take_pending(wave);
        if (wave->waiting) {
            bool moves_on = gives_way(block, wave);
            release_first(wave);
            if (!moves_on)
                return take_pending(wave);
            empty = 0;
        } else if (++empty == block->wave_count) {
            release_barrier(block);
            empty = 0;
            continue;
        }
        if (++block->current_wave == block->wave_count)
            block->current_wave = 0;
    }
}

static __attribute__((noinline)) void schedule(struct lane *lane)
{
    struct block *block = lane->block;
    struct lane *next = block->live ? choose_lane(block) : NULL;
    if (!next || block->idle_waves > 2 * block->wave_count) {
        block->resume = next;
        switch_stack(&lane->stack_pointer, block->worker_stack_pointer);
    } else if (next != lane) {
        hipsim_self = next;
        switch_stack(&lane->stack_pointer, next->stack_pointer);
    }
}

static inline void yield(struct lane *lane)
{
    if (!lane->wave->pending) {
        schedule(lane);
        return;
    }
    hipsim_self = take_pending(lane->wave);
    switch_stack(&lane->stack_pointer, hipsim_self->stack_pointer);
}

static void note_progress(struct block *block)
{
    block->has_progressed = true;
    block->idle_waves = 0;
}

static void run_thread(void)
{
    struct lane *lane = hipsim_self;
    struct block *block = lane->block;
    block->launch->kernel->run(block->launch->arguments);
    if (lane->thread.worked && !block->deserter)
        block->deserter = lane;
    block->live--;
    note_progress(block);
    yield(lane);
}

/* Threads that never wait for each other share one stack. */
static void run_all_threads(void)
{
    struct block *block = hipsim_self->block;
    const struct launch *launch = block->launch;
    for (int i = 0; i < block->thread_count; i++) {
        hipsim_self = &block->lanes[i];
        launch->kernel->run(launch->arguments);
    }
    block->live = 0;
    note_progress(block);
    yield(hipsim_self);
}

static void prepare_stack(struct block *block, int index, void (*function)(void))
{
    /* The stagger keeps the tops of the stacks out of each other's cache sets. */
    char *top = block->stacks + (index + 1) * block->stack_size - index % 16 * 192;
    void (**slots)(void) = (void (**)(void))top - 2;
    slots[0] = function;
    slots[1] = NULL;
    block->lanes[index].stack_pointer = slots - SAVED_REGISTERS;
}

static struct lane *prepare_threads(struct block *block)
{
    int width = settings.gpu->lanes;
    bool synchronizes = block->launch->kernel->synchronizes;
    for (int i = 0; i < block->thread_count; i++) {
        struct lane *lane = &block->lanes[i];
        lane->site = NULL;
        lane->thread.worked = 0;
        if (synchronizes)
            prepare_stack(block, i, run_thread);
    }
    if (!synchronizes) {
        prepare_stack(block, 0, run_all_threads);
        return block->lanes;
    }
    for (int i = 0; i < block->wave_count; i++) {
        int left = block->thread_count - i * width;
        block->waves[i].pending = ~0ULL >> (64 - (left < width ? left : width));
        block->waves[i].idle_rounds = 0;
    }
    block->open = (struct barrier){.all = -1};
    block->current_wave = 0;
    block->turns = 0;
    return take_pending(block->waves);
}

bool block_run(struct block *block)
{
    block->has_progressed = !block->resume;
    block->is_patient = false;
    block->idle_waves = 0;
    hipsim_self = block->resume ? block->resume : prepare_threads(block);
    switch_stack(&block->worker_stack_pointer, hipsim_self->stack_pointer);
    hipsim_self = NULL;
    return block->live == 0;
}

void block_stall(struct lane *lane)
{
    lane->block->resume = lane;
    switch_stack(&lane->stack_pointer, lane->block->worker_stack_pointer);
}

void hipsim_converge(uint32_t order)
{
    struct lane *lane = hipsim_self;
    uint64_t bit = 1ULL << lane->thread.lane;
    /* Lanes inside a call come before all that are outside it. */
    lane->position = (uint64_t)~lane->thread.depth << 32 | order;
    lane->wave->waiting |= bit;
    note_position(lane->wave, lane->position, bit);
    yield(lane);
}

const struct wave *wave_exchange(uint32_t order, uint64_t value, const struct site *taint)
{
    struct wave *wave = hipsim_self->wave;
    wave->offered[hipsim_self->thread.lane] = (struct operand){value, taint};
    wave->has_operands = true;
    hipsim_converge(order);
    return wave;
}

/*
 * The end of a round of a loop that polls memory. `last` is the loop's own: the checksum when the
 * last round ended, and what that round added to it. A loop that also counts may end by itself.
 */
EXPORT void hipsim_poll_again(uint32_t order, const struct site *site, uint64_t last[2],
                              uint32_t counts)
{
    struct lane *lane = hipsim_self;
    uint64_t added = lane->thread.polled - last[0];
    if (added == last[1]) {
        lane->wave->idle |= 1ULL << lane->thread.lane;
        lane->block->is_patient |= counts;
        lane->block->waits_at = site;
    } else {
        note_progress(lane->block);
    }
    last[0] = lane->thread.polled;
    last[1] = added;
    hipsim_converge(order);
}

/* A thread that has waited for a flag or a lock may use what other waves wrote before. */
EXPORT void hipsim_acquired(uint32_t order)
{
    hipsim_converge(order);
    shadow_clear(&hipsim_self->block->shadow);
}

void hipsim_s_barrier(uint32_t order, const struct site *site)
{
    struct lane *lane = hipsim_self;
    struct barrier *barrier = &lane->block->open;
    if (!barrier->site) {
        barrier->site = site;
        barrier->number = order;
    } else if (barrier->number != order && settings.checks) {
        finding("barrier", site, "part of the block waits at this barrier, and part at %s:%" PRId64,
                barrier->site->file, barrier->site->line);
    }
    lane->thread.worked = 0;
    lane->wave->at_barrier |= 1ULL << lane->thread.lane;
    yield(lane);
}

static const struct barrier *reduce(uint32_t order, const struct site *site, int32_t value)
{
    struct block *block = hipsim_self->block;
    block->open.sum += value;
    block->open.all &= value;
    block->open.any |= value;
    hipsim_s_barrier(order, site);
    return &block->passed;
}

EXPORT int32_t hipsim_wgred_add_i32(uint32_t order, const struct site *site, int32_t value)
{
    return reduce(order, site, value)->sum;
}

EXPORT int32_t hipsim_wgred_and_i32(uint32_t order, const struct site *site, int32_t value)
{
    return reduce(order, site, value)->all;
}

EXPORT int32_t hipsim_wgred_or_i32(uint32_t order, const struct site *site, int32_t value)
{
    return reduce(order, site, value)->any;
}
