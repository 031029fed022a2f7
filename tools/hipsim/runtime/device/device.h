/* The simulated GPU, as the runtime's API sees it. */
#ifndef HIPSIM_DEVICE_H
#define HIPSIM_DEVICE_H

#include "../../abi.h"
#include "base/error.h"

#include <stdbool.h>
#include <stdnoreturn.h>

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum { POISON = 0xff };

static inline size_t round_up(size_t value, size_t step)
{
    return (value + step - 1) / step * step;
}

/* From hipsim's options. What they leave open, the first code object decides. */
struct settings {
    const struct gpu *gpu;
    int jobs, hip_version;
    bool checks, is_gpu_chosen;
};
extern struct settings settings;

/* ---- Findings. Inside a kernel, each names the kernel, the block and the thread. */

/* Each pair of `kind` and `site` is reported once. `site` may be null. */
void finding(const char *kind, const struct site *site, const char *format, ...) GP_PRINTF(3, 4);
noreturn void fatal_finding(const char *kind, const struct site *site, const char *format, ...)
    GP_PRINTF(3, 4);
void launch_finding(const struct kernel *kernel, const char *format, ...) GP_PRINTF(2, 3);

/* False if the caller has no line tables. Otherwise `site->file` is to be freed. */
bool find_caller(struct site *site);

/* Stops the program at something that is not simulated. */
EXPORT noreturn void hipsim_lacks(const char *name, const struct site *site);

/* Returns `pointer`, or stops the program if an allocation gave null. */
void *need(void *pointer) __attribute__((returns_nonnull));

/* ---- Memory */

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_OF_GRAPH, /* keeps its address when it is freed, for the next launch */
    MEMORY_REGISTERED,
    MEMORY_MAPPED,
    MEMORY_IMAGE
};

struct allocation {
    char *start;
    size_t size, margin; /* the margin on each side belongs to nothing else */
    enum memory_kind kind;
    unsigned flags;
    bool is_freed;
};

/* Poisoned memory, or null if the GPU or the host has too little. */
void *memory_allocate(size_t size, enum memory_kind kind, unsigned flags);

/* Lets kernels use memory of another's. False if it overlaps some that they can use already. */
bool memory_adopt(void *start, size_t size, enum memory_kind kind, unsigned flags);

/* Ends either. False unless `start` begins a live allocation. */
bool memory_release(void *start);

/* Makes freed memory of a graph live and poisoned again. */
void memory_revive(void *start);

/* The allocation, live or lately freed, whose bytes or margins hold `address`. */
bool memory_find(const void *address, struct allocation *found);

/* Whether the range lies in one live allocation. If not, a finding says that `what` is outside. */
bool memory_check(const void *address, size_t size, const char *what, const struct site *site);

size_t memory_total(void);
size_t memory_used(void);

/* For each page of the address space, how many of its first bytes kernels may use. */
extern uint16_t *usable_bytes;
void memory_mark(const void *start, size_t size, bool is_usable);

/* ---- 16-bit numbers, rounded to the nearest even */

float half_to_float(uint16_t bits);
uint16_t half_from_float(float value);
uint16_t bfloat_from_float(float value);

/* ---- Launches */

struct dim3 {
    uint32_t x, y, z;
};

struct launch {
    const struct image *image;
    const struct kernel *kernel;
    struct dim3 grid, block;
    size_t dynamic_bytes, argument_bytes;
    void *arguments;
    bool is_cooperative;
};

/* Returns when the last block has ended. The launch must be within the GPU's limits. */
void grid_run(const struct launch *launch);

/* How many such blocks one compute unit holds. */
int blocks_per_unit(const struct kernel *kernel, size_t threads, size_t dynamic_bytes);

#endif
