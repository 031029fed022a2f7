/* A block in flight. Its threads are fibers, which one worker runs in turn. */
#ifndef HIPSIM_BLOCK_H
#define HIPSIM_BLOCK_H

#include "device.h"

#define FOR_LANES(i, mask)                                                                         \
    for (uint64_t rest = (mask), i; rest && (i = __builtin_ctzll(rest), 1); rest &= rest - 1)

struct lane {
    struct thread thread;
    void *stack_pointer;
    struct wave *wave;
    struct block *block;
    uint64_t position;       /* where it waits for the rest of its wave; lower is earlier */
    const struct site *site; /* of its last bad access */
};

struct operand {
    uint64_t value;
    const struct site *taint;
};

/* Lanes are bits. `pending` ones can run now; `waiting` ones want to go on together. */
struct wave {
    struct lane *lanes;
    uint64_t pending, waiting, at_barrier;
    uint64_t first_position, first; /* the earliest place where lanes wait, and those lanes */
    uint64_t idle;                  /* lanes that came round a loop and saw nothing new */
    unsigned idle_rounds;
    bool has_operands;
    uint64_t active, nonzero; /* of the last wave operation: who took part, and who gave a true */
    struct operand offered[MAX_LANES], operands[MAX_LANES];
};

/* Who touched each byte of shared memory since the last barrier. */
struct shadow {
    uint8_t *writers, *readers;
    const struct site **sites; /* the last of them, for each word */
    size_t low, high;          /* the bytes that need clearing */
};

struct barrier {
    const struct site *site;
    uint32_t number;
    int32_t sum, all, any;
};

struct block {
    char *shared;
    size_t shared_size;
    struct shadow shadow;
    const struct launch *launch;
    struct block *next;
    char *stacks;
    size_t stack_size, lane_capacity;
    struct lane *lanes, *resume;
    struct wave *waves;
    int thread_count, wave_count, current_wave, live, idle_waves;
    unsigned turns;
    struct barrier open, passed;
    const struct lane *deserter;      /* a thread that ended in the middle of its work */
    const struct site *short_barrier; /* one that threads missed by returning early */
    const struct site *waits_at;
    void *worker_stack_pointer;
    uint64_t clock;
    bool has_progressed, is_patient; /* patient: it waits in a loop that also counts */
};

EXPORT extern THREAD_LOCAL struct lane *hipsim_self;

/* Makes a zeroed or used block ready for a launch's blocks, and undoes that. */
void block_attach(struct block *block, const struct launch *launch, bool has_guards);
void block_detach(struct block *block);
void block_free(struct block *block);

void block_start(struct block *block, uint64_t index, const void *dispatch, const void *implicit);

/* Runs it until it ends, which gives true, or until all of its threads wait. */
bool block_run(struct block *block);

/* From a thread: returns to the worker, which will come back to this thread. */
void block_stall(struct lane *lane);

/*
 * Waits for the lanes of the wave that are at earlier places; `order` numbers the places. Those
 * that arrive at the same one go on together, and find each other's values in the wave.
 */
const struct wave *wave_exchange(uint32_t order, uint64_t value, const struct site *taint);

EXPORT void hipsim_converge(uint32_t order);
EXPORT void hipsim_s_barrier(uint32_t order, const struct site *site);

/* The bytes of a variable become usable and unwritten, or cease to be. */
void shadow_reset(struct shadow *shadow, struct extent extent, bool is_usable);
void shadow_clear(struct shadow *shadow);

#endif
