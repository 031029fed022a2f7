/* The memory of a block: stacks, shared memory and its shadow. A worker reuses it. */
#include "block.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Beyond a kernel's own variables: spills, recursion, and the C library under printf. */
enum { STACK_RESERVE = 96 * 1024 };

static void *map(size_t size, int flags)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
    return need(memory == MAP_FAILED ? NULL : memory);
}

/* Two bytes, and a quarter of a pointer, for each byte. */
static size_t shadow_size(const struct block *block)
{
    return block->shared_size * (2 + sizeof(void *) / 4);
}

static void free_shared(struct block *block)
{
    if (!block->shared)
        return;
    munmap(block->shared, block->shared_size);
    munmap(block->shadow.writers, shadow_size(block));
}

static void free_stacks(struct block *block)
{
    if (!block->stacks)
        return;
    memory_mark(block->stacks, block->stack_size * block->lane_capacity, false);
    munmap(block->stacks, block->stack_size * block->lane_capacity);
    free(block->lanes);
    free(block->waves);
}

/* AMD's pointers to shared memory have 32 bits, and programs keep them in integers. */
static void reserve_shared(struct block *block, size_t size)
{
    if (size <= block->shared_size)
        return;
    free_shared(block);
    block->shared_size = round_up(size, PAGE);
    block->shared = map(block->shared_size, MAP_32BIT);
    uint8_t *shadow = map(shadow_size(block), 0);
    block->shadow =
        (struct shadow){shadow, shadow + block->shared_size,
                        (const struct site **)(shadow + 2 * block->shared_size), .low = SIZE_MAX};
}

/* Linux allows 65,530 mappings, so only a worker's first block has a guard under each stack. */
static void reserve_stacks(struct block *block, size_t count, size_t size, bool has_guards)
{
    if (count <= block->lane_capacity && size <= block->stack_size)
        return;
    free_stacks(block);
    block->lane_capacity = count > block->lane_capacity ? count : block->lane_capacity;
    block->stack_size = size > block->stack_size ? size : block->stack_size;
    size_t total = block->stack_size * block->lane_capacity;
    block->stacks = map(total, 0);
    madvise(block->stacks, total, MADV_NOHUGEPAGE);
    memory_mark(block->stacks, total, true);
    for (size_t i = 0; has_guards && i < block->lane_capacity; i++)
        mprotect(block->stacks + i * block->stack_size, PAGE, PROT_NONE);
    block->lanes = need(calloc(block->lane_capacity + 1, sizeof *block->lanes));
    block->waves = need(calloc(block->lane_capacity / 32 + 1, sizeof *block->waves));
}

static void reset_shared(struct block *block, bool is_usable)
{
    const struct launch *launch = block->launch;
    const struct kernel *kernel = launch->kernel;
    struct extent dynamic = {launch->image->dynamic_offset, launch->dynamic_bytes};
    for (size_t i = 0; i <= kernel->shared_count; i++) {
        struct extent extent = i < kernel->shared_count ? kernel->shared[i] : dynamic;
        if (is_usable)
            memset(block->shared + extent.offset, POISON, extent.size);
        if (settings.checks)
            shadow_reset(&block->shadow, extent, is_usable);
    }
}

static void set_up_checks(struct thread *thread, const struct block *block, int wave)
{
    static const uint16_t all_usable = UINT16_MAX;
    static const uint64_t untagged;
    bool checks = settings.checks;
    thread->usable_bytes = checks ? usable_bytes : &all_usable;
    thread->page_mask = checks ? (1ULL << 47) / PAGE - 1 : 0;
    thread->readers = checks ? block->shadow.readers : (const uint8_t *)&untagged;
    thread->writers = checks ? block->shadow.writers : (const uint8_t *)&untagged;
    thread->last_offset = checks ? block->shared_size - 16 : 0;
    thread->tags = checks ? (FIRST_WAVE_TAG + wave) * EVERY_BYTE : 0;
}

void block_attach(struct block *block, const struct launch *launch, bool has_guards)
{
    struct dim3 size = launch->block;
    int width = settings.gpu->lanes;
    block->launch = launch;
    block->thread_count = size.x * size.y * size.z;
    block->wave_count = (block->thread_count + width - 1) / width;
    reserve_shared(block, launch->image->dynamic_offset + MAX_SHARED + RED_ZONE);
    /* An odd number of pages spreads the stacks over the sets of the TLB. */
    size_t stack = round_up(launch->kernel->private_bytes + STACK_RESERVE, 2 * PAGE) + PAGE;
    reserve_stacks(block, block->thread_count, stack, has_guards);
    for (int i = 0; i < block->thread_count; i++) {
        block->lanes[i] = (struct lane){
            .thread = {.id = {i % size.x, i / size.x % size.y, i / size.x / size.y},
                       .lane = i % width,
                       .shared = block->shared},
            .wave = &block->waves[i / width],
            .block = block,
        };
        set_up_checks(&block->lanes[i].thread, block, i / width);
    }
    for (int i = 0; i < block->wave_count; i++)
        block->waves[i].lanes = &block->lanes[i * width];
}

void block_detach(struct block *block)
{
    reset_shared(block, false);
    block->launch = NULL;
}

void block_free(struct block *block)
{
    free_shared(block);
    free_stacks(block);
    free(block);
}

void block_start(struct block *block, uint64_t index, const void *dispatch, const void *implicit)
{
    struct dim3 grid = block->launch->grid;
    uint32_t group[3] = {index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y};
    for (int i = 0; i < block->thread_count; i++) {
        struct thread *thread = &block->lanes[i].thread;
        memcpy(thread->group, group, sizeof group);
        thread->dispatch = dispatch;
        thread->implicit = implicit;
    }
    reset_shared(block, true);
    shadow_clear(&block->shadow);
    block->resume = NULL;
    block->deserter = NULL;
    block->short_barrier = NULL;
    block->live = block->thread_count;
}
