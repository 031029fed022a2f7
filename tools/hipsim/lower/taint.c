/*
 * Follows the results of shuffles through registers. Beside each value that depends on one goes
 * its taint: null, or the site of the shuffle that read an absent lane. Reading one is harmless
 * and common; the finding is for a value that reaches memory, a branch or a call.
 */
#include "lower.h"

#include <stdlib.h>

struct tracking {
    struct lowering *l;
    struct map *taints; /* has every value that depends on a shuffle */
    LLVMValueRef clean;
};

/* Whether the result depends on the operands alone. */
static bool is_pure(LLVMValueRef instruction)
{
    if (LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVoidTypeKind)
        return false;
    if (LLVMIsACallInst(instruction))
        return LLVMIsAIntrinsicInst(instruction) || starts_with(callee_name(instruction), "__ocml");
    return !accessed_pointer(instruction);
}

static LLVMValueRef taint_of(const struct tracking *t, LLVMValueRef value)
{
    LLVMValueRef taint = map_get(t->taints, value);
    return taint ? taint : t->clean;
}

static LLVMValueRef either(const struct tracking *t, LLVMValueRef a, LLVMValueRef b)
{
    if (a == t->clean || b == t->clean || a == b)
        return a == t->clean ? b : a;
    return LLVMBuildSelect(t->l->builder, LLVMBuildIsNull(t->l->builder, a, ""), b, a, "");
}

static LLVMValueRef taint_of_operands(const struct tracking *t, LLVMValueRef instruction)
{
    LLVMValueRef taint = t->clean;
    build_before(t->l, instruction);
    if (LLVMIsASelectInst(instruction) &&
        LLVMTypeOf(LLVMGetOperand(instruction, 0)) == LLVMInt1Type()) {
        LLVMValueRef condition = LLVMGetOperand(instruction, 0);
        taint =
            LLVMBuildSelect(t->l->builder, condition, taint_of(t, LLVMGetOperand(instruction, 1)),
                            taint_of(t, LLVMGetOperand(instruction, 2)), "");
        return either(t, taint_of(t, condition), taint);
    }
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        taint = either(t, taint, taint_of(t, LLVMGetOperand(instruction, i)));
    return taint;
}

static void check_use(struct tracking *t, LLVMValueRef instruction)
{
    LLVMValueRef pointer = accessed_pointer(instruction);
    if (LLVMIsAReturnInst(instruction) || LLVMIsAIntrinsicInst(instruction) ||
        (pointer && LLVMIsAAllocaInst(base_of(pointer))))
        return;
    LLVMValueRef taint = taint_of_operands(t, instruction);
    if (taint != t->clean)
        BUILD_CALL_UNLESS(t->l, LLVMBuildIsNull(t->l->builder, taint, ""), "check_use", taint,
                          site_of(t->l, instruction));
}

static void visit(struct tracking *t, LLVMValueRef instruction)
{
    struct lowering *l = t->l;
    int moved = shuffled_operand(instruction);
    if (moved >= 0) {
        build_before(l, instruction);
        build_thread_store(l, FIELD(taint), taint_of(t, LLVMGetOperand(instruction, moved)));
        build_before(l, LLVMGetNextInstruction(instruction));
        map_set(&t->taints, instruction, build_thread_load(l, FIELD(taint), l->pointer));
    } else if (!is_pure(instruction)) {
        check_use(t, instruction);
    } else if (map_get(t->taints, instruction) && !LLVMIsAPHINode(instruction)) {
        map_set(&t->taints, instruction, taint_of_operands(t, instruction));
    }
}

static struct list find_dependents(struct tracking *t, const struct flow *flow)
{
    struct list found = {0};
    for (size_t i = 0; i < flow->count; i++) {
        FOR_INSTRUCTIONS (instruction, flow->nodes[i].block) {
            if (shuffled_operand(instruction) >= 0) {
                list_add(&found, instruction);
                map_set(&t->taints, instruction, t->clean);
            }
        }
    }
    for (size_t i = 0; i < found.count; i++) {
        for (LLVMUseRef use = LLVMGetFirstUse(found.items[i]); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            if (is_pure(user) && !map_get(t->taints, user)) {
                list_add(&found, user);
                map_set(&t->taints, user, t->clean);
            }
        }
    }
    return found;
}

void track_shuffles(struct lowering *l, const struct flow *flow)
{
    struct tracking t = {l, NULL, LLVMConstNull(l->pointer)};
    struct list found = find_dependents(&t, flow);
    for (size_t i = 0; i < found.count; i++) {
        if (LLVMIsAPHINode(found.items[i])) {
            build_before(l, found.items[i]);
            map_set(&t.taints, found.items[i], LLVMBuildPhi(l->builder, l->pointer, ""));
        }
    }
    for (size_t i = 0; found.count && i < flow->count; i++)
        FOR_INSTRUCTIONS (instruction, flow->nodes[i].block)
            visit(&t, instruction);
    for (size_t i = 0; i < found.count; i++) {
        LLVMValueRef phi = LLVMIsAPHINode(found.items[i]);
        for (unsigned j = 0; phi && j < LLVMCountIncoming(phi); j++) {
            LLVMValueRef taint = taint_of(&t, LLVMGetIncomingValue(phi, j));
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, j);
            LLVMAddIncoming(taint_of(&t, phi), &taint, &from, 1);
        }
    }
    map_free(&t.taints);
    free(found.items);
}
