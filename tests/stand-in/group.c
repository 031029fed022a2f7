/*
 * Work-items are fibers. A sub-group runs alone until it has to wait, and the sub-groups go
 * in the other order in the next group, so that a missing barrier shows in the result.
 */
#undef _FORTIFY_SOURCE /* which forbids a longjmp to another stack */
#include "stand-in.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 20 };
enum state { READY, IN_COLLECTIVE, WAITING, AT_BARRIER, FINISHED };

static struct fiber {
    jmp_buf context;
    enum state state;
    bool has_stack;
    const void *what;
    void *data;
} fibers[MOST_ITEMS];

static struct {
    const struct module *module;
    const struct entry *entry;
    void **arguments;
    const struct range *range;
    size_t group[3];
    int size, item;
    bool has_progress;
    jmp_buf scheduler, failure;
} now;

void fault(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fprintf(stderr, "stand-in: %s, work-item %d: ", now.entry->name, now.item);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    _longjmp(now.failure, 1);
}

static void pause_as(enum state state)
{
    fibers[now.item].state = state;
    if (!_setjmp(fibers[now.item].context))
        _longjmp(now.scheduler, 1);
}

static void fiber_main(void)
{
    for (;;) {
        ptx_begin_item();
        now.entry->call(now.arguments);
        pause_as(FINISHED);
    }
}

static void start_fiber(struct fiber *fiber)
{
    static char *stacks;
    ucontext_t context;
    if (!stacks)
        stacks = mmap(NULL, (size_t)MOST_ITEMS * STACK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    getcontext(&context);
    /* Staggered, or the tops of all stacks would share a set of the cache. */
    context.uc_stack = (stack_t){.ss_sp = stacks + (size_t)now.item * STACK_BYTES,
                                 .ss_size = STACK_BYTES - (size_t)now.item * 320};
    makecontext(&context, fiber_main, 0);
    fiber->has_stack = true;
    setcontext(&context);
}

static void resume(int item)
{
    now.item = item;
    if (_setjmp(now.scheduler))
        return;
    if (!fibers[item].has_stack)
        start_fiber(&fibers[item]);
    _longjmp(fibers[item].context, 1);
}

int own_item(void)
{
    return now.item;
}

int own_lane(void)
{
    return now.item % now.entry->lanes;
}

void together(collective *act, const void *what, void *data)
{
    int lanes = now.entry->lanes;
    struct fiber *first = &fibers[now.item - own_lane()];
    void *all[MOST_LANES];
    fibers[now.item].what = what;
    fibers[now.item].data = data;
    if (own_lane() == lanes - 1) {
        for (int lane = 0; lane < lanes; lane++) {
            if (first[lane].what != what ||
                (lane < lanes - 1 && first[lane].state != IN_COLLECTIVE))
                fault("lane %d is not at the same instruction", lane);
            first[lane].state = READY;
            all[lane] = first[lane].data;
        }
        act(what, all, lanes);
    }
    pause_as(own_lane() == lanes - 1 ? READY : IN_COLLECTIVE);
}

void let_others_run(void)
{
    pause_as(WAITING);
}

void note_progress(void)
{
    now.has_progress = true;
}

uint32_t local_address(uint32_t low)
{
    uint32_t first = (uint32_t)(uintptr_t)now.module->local;
    return first + (low - first) % (1 << 18);
}

char *local_at(uint32_t address, size_t bytes)
{
    size_t offset = address - (uint32_t)(uintptr_t)now.module->local;
    if (offset + bytes > (size_t)(now.module->local_end - now.module->local) || address % bytes)
        fault("%zu bytes at %zu are not an aligned part of local memory", bytes, offset);
    return now.module->local + offset;
}

static void run_subgroup(int first)
{
    int end = first + now.entry->lanes < now.size ? first + now.entry->lanes : now.size;
    while (fibers[first].state == READY)
        for (int item = first; item < end; item++)
            resume(item);
    for (int item = first; item < end; item++)
        if (fibers[item].state == IN_COLLECTIVE)
            fault("a part of the sub-group never reaches an instruction that needs all");
}

/* Has those in this state go on, and says whether there are any. */
static bool wake(enum state state)
{
    bool is_any = false;
    for (struct fiber *fiber = fibers; fiber < fibers + now.size; fiber++)
        if (fiber->state == state)
            fiber->state = READY, is_any = true;
    return is_any;
}

static void run_to_barrier(bool is_backward)
{
    int lanes = now.entry->lanes, count = (now.size + lanes - 1) / lanes, idle = 0;
    do {
        now.has_progress = false;
        for (int i = 0; i < count; i++)
            run_subgroup((is_backward ? count - 1 - i : i) * lanes);
        idle = now.has_progress ? 0 : idle + 1;
        if (idle > 2)
            fault("all that are left wait for each other");
    } while (wake(WAITING));
}

static void run_group(bool is_backward)
{
    hopper_begin_group();
    memset(now.module->local, 0xff, (size_t)(now.module->local_end - now.module->local));
    do {
        for (int item = 0; item < now.size; item++)
            fibers[item].state = READY;
        run_to_barrier(is_backward);
        for (now.item = 0; now.item < now.size; now.item++)
            if (fibers[now.item].state != fibers[0].state)
                fault("a part of the group never reaches a barrier");
    } while (fibers[0].state == AT_BARRIER);
    banks_end_group(now.size, now.entry->lanes);
}

bool run_kernel(const struct module *module, const struct entry *entry, void **arguments,
                const struct range *range)
{
    static unsigned turn;
    now.module = module;
    now.entry = entry;
    now.arguments = arguments;
    now.range = range;
    now.size = (int)(range->local[0] * range->local[1] * range->local[2]);
    if (_setjmp(now.failure)) {
        memset(fibers, 0, sizeof fibers);
        now.module = NULL;
        return false;
    }
    size_t *group = now.group;
    for (group[2] = 0; group[2] < range->global[2] / range->local[2]; group[2]++)
        for (group[1] = 0; group[1] < range->global[1] / range->local[1]; group[1]++)
            for (group[0] = 0; group[0] < range->global[0] / range->local[0]; group[0]++)
                run_group(turn++ % 2);
    now.module = NULL;
    return true;
}

EXPORT void standin_barrier(void)
{
    pause_as(AT_BARRIER);
}

/* By the order of the functions in standard.cl. */
EXPORT size_t standin_position(int which, unsigned axis)
{
    const size_t *local = now.range->local;
    size_t below = axis == 0 ? 1 : axis == 1 ? local[0] : local[0] * local[1];
    const size_t answers[] = {(size_t)now.item / below % local[axis], now.group[axis], local[axis],
                              now.range->global[axis], now.range->dimensions};
    return answers[which];
}

bool is_local(const void *address)
{
    return now.module && (const char *)address >= now.module->local &&
           (const char *)address < now.module->local_end;
}
