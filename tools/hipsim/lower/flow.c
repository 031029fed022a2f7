/* A weak topological order of a function's blocks, by Bourdoncle's algorithm. */
#include "lower.h"

#include <stdlib.h>

#define PLACED SIZE_MAX

/* Blocks are placed from the end backwards. */
struct search {
    struct flow *flow;
    struct map *numbers;
    LLVMBasicBlockRef *stack;
    size_t depth, visits, free;
};

static size_t number_of(const struct search *search, LLVMBasicBlockRef block)
{
    return (size_t)map_get(search->numbers, block);
}

static void set_number(struct search *search, LLVMBasicBlockRef block, size_t number)
{
    map_set(&search->numbers, block, (void *)number);
}

static size_t visit(struct search *search, LLVMBasicBlockRef block);

/* Returns the least number that they lead back to. The last is first, to keep the source's order.
 */
static size_t visit_successors(struct search *search, LLVMBasicBlockRef block)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    size_t least = PLACED;
    for (unsigned i = LLVMGetNumSuccessors(branch); i-- > 0;) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(branch, i);
        size_t reached = number_of(search, next) ? number_of(search, next) : visit(search, next);
        least = reached < least ? reached : least;
    }
    return least;
}

static size_t visit(struct search *search, LLVMBasicBlockRef block)
{
    size_t number = ++search->visits, base = search->depth, loop_end = 0;
    search->stack[search->depth++] = block;
    set_number(search, block, number);
    size_t least = visit_successors(search, block);
    if (least < number)
        return least;
    set_number(search, block, PLACED);
    while (search->depth > base + 1)
        set_number(search, search->stack[--search->depth], 0);
    search->depth = base;
    if (least == number) {
        loop_end = search->free;
        visit_successors(search, block);
    }
    search->flow->nodes[--search->free] = (struct node){block, loop_end};
    return PLACED;
}

struct flow flow_of(LLVMValueRef function)
{
    size_t count = LLVMCountBasicBlocks(function);
    struct flow flow = {.nodes = cli_need(calloc(count, sizeof *flow.nodes))};
    struct search search = {.flow = &flow, .free = count};
    search.stack = cli_need(calloc(count, sizeof *search.stack));
    visit(&search, LLVMGetEntryBasicBlock(function));
    flow.count = count - search.free;
    for (size_t i = 0; i < flow.count; i++) {
        flow.nodes[i] = flow.nodes[search.free + i];
        flow.nodes[i].loop_end -= flow.nodes[i].loop_end ? search.free : 0;
        map_set(&flow.indices, flow.nodes[i].block, (void *)i);
    }
    map_free(&search.numbers);
    free(search.stack);
    return flow;
}

size_t flow_index(const struct flow *flow, LLVMBasicBlockRef block)
{
    return (size_t)map_get(flow->indices, block);
}

void flow_free(struct flow *flow)
{
    map_free(&flow->indices);
    free(flow->nodes);
}
