/*
 * Numbers the places where lanes wait, in the order of the flow. A loop's header gets the number
 * after those of its body, so that lanes begin each round together and leave before what follows.
 */
#include "lower.h"

#include <stdlib.h>

struct walk {
    struct lowering *l;
    const struct flow *flow;
    struct {
        unsigned effects;
        bool ends_waiting; /* a loop that only waits leads here */
    } * blocks;
};

/* Whether `value` is a loop's counter, a few operations on. */
static bool is_counter(LLVMValueRef value, LLVMBasicBlockRef header, int depth)
{
    if (!LLVMIsAInstruction(value) || depth == 0)
        return false;
    if (LLVMIsAPHINode(value)) {
        for (unsigned i = 0; i < LLVMCountIncoming(value); i++) {
            LLVMValueRef next = LLVMGetIncomingValue(value, i);
            if (LLVMGetInstructionParent(value) == header &&
                (LLVMIsABinaryOperator(next) || LLVMIsAGetElementPtrInst(next)) &&
                (LLVMGetOperand(next, 0) == value || LLVMGetOperand(next, 1) == value) &&
                LLVMGetInstructionOpcode(next) != LLVMOr &&
                LLVMGetInstructionOpcode(next) != LLVMAnd)
                return true;
        }
        return false;
    }
    for (int i = 0; !accessed_pointer(value) && i < LLVMGetNumOperands(value); i++)
        if (is_counter(LLVMGetOperand(value, i), header, depth - 1))
            return true;
    return false;
}

/* Calls `take` for each edge that leaves the loop. Returns whether any call gave true. */
static bool for_exits(struct walk *walk, size_t head,
                      bool (*take)(struct walk *walk, size_t head, LLVMValueRef branch, size_t to))
{
    size_t end = walk->flow->nodes[head].loop_end;
    bool result = false;
    for (size_t i = head; i < end; i++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(walk->flow->nodes[i].block);
        for (unsigned j = 0; j < LLVMGetNumSuccessors(branch); j++) {
            size_t to = flow_index(walk->flow, LLVMGetSuccessor(branch, j));
            if (to < head || to >= end)
                result |= take(walk, head, branch, to);
        }
    }
    return result;
}

static bool is_counted_exit(struct walk *walk, size_t head, LLVMValueRef branch, size_t to)
{
    (void)to;
    return is_counter(LLVMGetOperand(branch, 0), walk->flow->nodes[head].block, 5);
}

static bool end_waiting(struct walk *walk, size_t head, LLVMValueRef branch, size_t to)
{
    (void)head, (void)branch;
    return walk->blocks[to].ends_waiting = true;
}

/* What a thread read and where goes into its checksum, by which a loop sees that nothing changed.
 */
static void record_poll(struct lowering *l, LLVMValueRef instruction)
{
    LLVMBuilderRef b = l->builder;
    build_before(l, LLVMGetNextInstruction(instruction));
    LLVMValueRef value = LLVMIsAAtomicCmpXchgInst(instruction)
                             ? LLVMBuildExtractValue(b, instruction, 0, "")
                             : instruction;
    LLVMValueRef bits = build_bits(l, value);
    LLVMValueRef sum = LLVMBuildAdd(b, build_thread_load(l, FIELD(polled), l->i64),
                                    build_bits(l, accessed_pointer(instruction)), "");
    if (bits)
        sum = LLVMBuildAdd(b, sum, LLVMBuildMul(b, bits, int64(0x9e3779b97f4a7c15), ""), "");
    build_thread_store(l, FIELD(polled), sum);
}

static void change_depth(struct lowering *l, int step)
{
    LLVMValueRef depth = build_thread_load(l, FIELD(depth), l->i32);
    build_thread_store(l, FIELD(depth), LLVMBuildAdd(l->builder, depth, int32(step), ""));
}

static void visit_instruction(struct lowering *l, LLVMValueRef instruction, bool is_waiting)
{
    unsigned effects = effects_of(l, instruction);
    if (is_replaced(callee_name(instruction))) {
        lower_runtime_call(l, instruction);
        return;
    }
    if (effects & MEETS) {
        build_before(l, instruction);
        BUILD_CALL(l, "converge", int32(++l->order));
    }
    if (effects & MEETS && LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction)) {
        change_depth(l, 1);
        build_before(l, LLVMGetNextInstruction(instruction));
        change_depth(l, -1);
    }
    check_access(l, instruction, is_waiting && effects & POLLS);
    if (effects & POLLS && accessed_pointer(instruction))
        record_poll(l, instruction);
}

static void visit_block(struct walk *walk, size_t index, bool is_waiting)
{
    struct lowering *l = walk->l;
    LLVMBasicBlockRef block = walk->flow->nodes[index].block;
    uint32_t order = ++l->order;
    FOR_INSTRUCTIONS (instruction, block)
        if (!is_marked(instruction, "own"))
            visit_instruction(l, instruction, is_waiting);
    if (walk->blocks[index].ends_waiting) {
        build_at_start(l, block);
        BUILD_CALL(l, "acquired", int32(order));
    }
}

static LLVMValueRef first_poll(struct walk *walk, size_t head)
{
    while (!(walk->blocks[head].effects & POLLS))
        head++;
    FOR_INSTRUCTIONS (instruction, walk->flow->nodes[head].block)
        if (effects_of(walk->l, instruction) & POLLS)
            return instruction;
    return NULL;
}

static LLVMValueRef build_loop_state(struct walk *walk)
{
    struct lowering *l = walk->l;
    LLVMTypeRef type = LLVMArrayType2(l->i64, 2);
    build_before(l, LLVMGetBasicBlockTerminator(walk->flow->nodes[0].block));
    LLVMValueRef state = LLVMBuildAlloca(l->builder, type, "");
    LLVMBuildStore(l->builder, LLVMConstNull(type), state);
    return state;
}

static void visit_range(struct walk *walk, size_t first, size_t end, bool is_waiting);

static void visit_loop(struct walk *walk, size_t head, bool is_waiting)
{
    struct lowering *l = walk->l;
    const struct node *node = &walk->flow->nodes[head];
    unsigned effects = 0;
    for (size_t i = head; i < node->loop_end; i++)
        effects |= walk->blocks[i].effects;
    LLVMValueRef site = effects & POLLS ? site_of(l, first_poll(walk, head)) : NULL;
    bool counts = site && (effects & TIMES || for_exits(walk, head, is_counted_exit));
    /* A loop with a barrier needs no flag to order its waves. */
    if (site && !counts && !(effects & BARRIER))
        is_waiting |= for_exits(walk, head, end_waiting);
    visit_block(walk, head, is_waiting);
    visit_range(walk, head + 1, node->loop_end, is_waiting);
    LLVMValueRef state = site ? build_loop_state(walk) : NULL;
    build_at_start(l, node->block);
    if (site)
        BUILD_CALL(l, "poll_again", int32(++l->order), site, state, int32(counts));
    else if (effects & MEETS)
        BUILD_CALL(l, "converge", int32(++l->order));
    if (effects & BARRIER)
        build_thread_store(l, FIELD(worked), int32(1));
}

static void visit_range(struct walk *walk, size_t first, size_t end, bool is_waiting)
{
    while (first < end) {
        size_t loop_end = walk->flow->nodes[first].loop_end;
        (loop_end ? visit_loop : visit_block)(walk, first, is_waiting);
        first = loop_end ? loop_end : first + 1;
    }
}

void synchronize(struct lowering *l, const struct flow *flow)
{
    struct walk walk = {l, flow, cli_need(calloc(flow->count, sizeof *walk.blocks))};
    for (size_t i = 0; i < flow->count; i++)
        FOR_INSTRUCTIONS (instruction, flow->nodes[i].block)
            walk.blocks[i].effects |= effects_of(l, instruction);
    visit_range(&walk, 0, flow->count, false);
    free(walk.blocks);
}
