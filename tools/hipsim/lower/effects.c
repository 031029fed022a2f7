/* Which instructions and functions involve other threads. */
#include "lower.h"

#include <stdlib.h>

/* Sets of shared variables, hashed to bits, that were used since the lanes last met. */
struct unordered {
    uint64_t read, written, stored; /* stored: written other than atomically */
};

LLVMValueRef accessed_pointer(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return LLVMGetOperand(instruction, 0);
    case LLVMStore:
        return LLVMGetOperand(instruction, 1);
    default:
        return NULL;
    }
}

static unsigned own_effects(LLVMValueRef instruction)
{
    unsigned effects = is_marked(instruction, "lockstep") ? MEETS : 0;
    LLVMValueRef pointer = accessed_pointer(instruction);
    if (!pointer)
        return effects | call_effects(callee_name(instruction));
    if (LLVMIsAAllocaInst(base_of(pointer)))
        return effects;
    if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
        return effects | (LLVMGetFirstUse(instruction) ? MEETS | POLLS : 0);
    if (!LLVMGetVolatile(instruction) &&
        LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic)
        return effects;
    return LLVMIsALoadInst(instruction) ? MEETS | POLLS : MEETS;
}

/* All dynamic shared variables are one. */
static uint64_t variable_bit(LLVMValueRef pointer)
{
    LLVMValueRef base = pointer ? base_of(pointer) : NULL;
    unsigned hash = 0;
    if (!base || !is_shared_variable(base))
        return 0;
    for (const char *c = name_of(base); *c && !LLVMIsDeclaration(base); c++)
        hash = hash * 31 + *c;
    return 1ULL << hash % 64;
}

static void follow(LLVMValueRef instruction, struct unordered *state)
{
    uint64_t read = 0, written = 0;
    if (LLVMIsALoadInst(instruction)) {
        read = variable_bit(accessed_pointer(instruction));
    } else if (LLVMIsAStoreInst(instruction)) {
        written = variable_bit(accessed_pointer(instruction));
    } else if (LLVMIsAMemIntrinsic(instruction)) {
        written = variable_bit(LLVMGetOperand(instruction, 0));
        read = LLVMIsAMemSetInst(instruction) ? 0 : variable_bit(LLVMGetOperand(instruction, 1));
    } else if (accessed_pointer(instruction)) {
        /* Atomic operations commute, but come after plain writes and before plain reads. */
        uint64_t bit = variable_bit(accessed_pointer(instruction));
        written = bit;
        if (bit & state->stored)
            mark(instruction, "lockstep");
    }
    if (read & state->written || written & state->read)
        mark(instruction, "lockstep");
    if (own_effects(instruction) & (MEETS | BARRIER))
        *state = (struct unordered){0};
    state->read |= read;
    state->written |= written;
    state->stored |= LLVMIsAAtomicRMWInst(instruction) ? 0 : written;
}

/*
 * On the GPU, a lane sees what the others of its wave wrote to shared memory an instruction ago.
 * So the lanes meet between a write to a variable and a read of it, in either order.
 */
void mark_lockstep(const struct flow *flow)
{
    struct unordered *states = cli_need(calloc(flow->count, sizeof *states));
    for (bool is_stale = true; is_stale;) {
        is_stale = false;
        for (size_t i = 0; i < flow->count; i++) {
            struct unordered state = states[i];
            FOR_INSTRUCTIONS (instruction, flow->nodes[i].block)
                follow(instruction, &state);
            LLVMValueRef branch = LLVMGetBasicBlockTerminator(flow->nodes[i].block);
            for (unsigned j = 0; j < LLVMGetNumSuccessors(branch); j++) {
                size_t next = flow_index(flow, LLVMGetSuccessor(branch, j));
                struct unordered old = states[next];
                states[next] = (struct unordered){
                    old.read | state.read, old.written | state.written, old.stored | state.stored};
                is_stale |= next <= i && memcmp(&old, &states[next], sizeof old) != 0;
            }
        }
    }
    free(states);
}

/* A call through a pointer has the summary of the null function, which calls all that it could. */
static struct function *summary_of_callee(struct lowering *l, LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction))
        return NULL;
    return map_get(l->functions, LLVMIsAFunction(LLVMGetCalledValue(instruction)));
}

unsigned effects_of(struct lowering *l, LLVMValueRef instruction)
{
    const struct function *callee = summary_of_callee(l, instruction);
    return own_effects(instruction) | (callee ? callee->effects : 0);
}

static bool is_address_taken(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (!LLVMIsACallInst(LLVMGetUser(use)) || LLVMGetCalledValue(LLVMGetUser(use)) != function)
            return true;
    return false;
}

static void summarize(struct lowering *l, LLVMValueRef function)
{
    struct function *summary = map_get(l->functions, function);
    FOR_BLOCKS (block, function) {
        FOR_INSTRUCTIONS (instruction, block) {
            summary->effects |= own_effects(instruction);
            if (summary_of_callee(l, instruction))
                list_add(&summary->callees, LLVMIsAFunction(LLVMGetCalledValue(instruction)));
            if (LLVMIsAAllocaInst(instruction))
                summary->private_bytes +=
                    LLVMABISizeOfType(l->layout, LLVMGetAllocatedType(instruction));
        }
    }
}

static bool inherit_effects(struct lowering *l, LLVMValueRef function)
{
    struct function *summary = map_get(l->functions, function);
    if (!summary)
        return false;
    unsigned before = summary->effects;
    for (size_t i = 0; i < summary->callees.count; i++)
        summary->effects |=
            ((struct function *)map_get(l->functions, summary->callees.items[i]))->effects;
    return summary->effects != before;
}

void summarize_functions(struct lowering *l)
{
    struct function *indirect = cli_need(calloc(1, sizeof *indirect));
    map_set(&l->functions, NULL, indirect);
    FOR_FUNCTIONS (function, l->module) {
        if (LLVMIsDeclaration(function))
            continue;
        map_set(&l->functions, function, cli_need(calloc(1, sizeof(struct function))));
        if (is_address_taken(function) && !is_kernel(function))
            list_add(&indirect->callees, function);
    }
    FOR_FUNCTIONS (function, l->module)
        if (!LLVMIsDeclaration(function))
            summarize(l, function);
    for (bool has_changed = true; has_changed;) {
        has_changed = inherit_effects(l, NULL);
        FOR_FUNCTIONS (function, l->module)
            has_changed |= inherit_effects(l, function);
    }
}
