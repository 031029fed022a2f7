/* Gives each variable in shared memory a place in the block's area, between red zones. */
#include "lower.h"

#include <stdlib.h>

static bool mentions_shared(LLVMValueRef value)
{
    if (is_shared_variable(value))
        return true;
    if (!LLVMIsAConstantExpr(value) && !LLVMIsAConstantStruct(value) &&
        !LLVMIsAConstantArray(value) && !LLVMIsAConstantVector(value))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (mentions_shared(LLVMGetOperand(value, i)))
            return true;
    return false;
}

static LLVMValueRef build_expression(struct lowering *l, LLVMValueRef constant, LLVMValueRef *parts,
                                     unsigned count)
{
    LLVMBuilderRef b = l->builder;
    LLVMValueRef whole = LLVMGetPoison(LLVMTypeOf(constant));
    if (!LLVMIsAConstantExpr(constant)) {
        for (unsigned i = 0; i < count; i++)
            whole = LLVMIsAConstantVector(constant)
                        ? LLVMBuildInsertElement(b, whole, parts[i], int32(i), "")
                        : LLVMBuildInsertValue(b, whole, parts[i], i, "");
        return whole;
    }
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    if (opcode == LLVMGetElementPtr)
        return LLVMBuildGEP2(b, LLVMGetGEPSourceElementType(constant), parts[0], parts + 1,
                             count - 1, "");
    if (count == 1)
        return LLVMBuildCast(b, opcode, parts[0], LLVMTypeOf(constant), "");
    return LLVMBuildBinOp(b, opcode, parts[0], parts[1], "");
}

/* An address in shared memory is no constant here, so instructions must compute it. */
static LLVMValueRef materialize(struct lowering *l, struct function *summary, struct map **done,
                                LLVMValueRef constant)
{
    LLVMValueRef value = map_get(*done, constant);
    if (value || !mentions_shared(constant))
        return value ? value : constant;
    if (is_shared_variable(constant)) {
        LLVMValueRef area = build_thread_constant(l, FIELD(shared), LLVMTypeOf(constant));
        value = build_offset(l, area, (uintptr_t)map_get(l->offsets, constant));
        list_add(&summary->shared, constant);
    } else {
        unsigned count = LLVMGetNumOperands(constant);
        LLVMValueRef *parts = cli_need(calloc(count + 1, sizeof *parts));
        for (unsigned i = 0; i < count; i++)
            parts[i] = materialize(l, summary, done, LLVMGetOperand(constant, i));
        value = build_expression(l, constant, parts, count);
        free(parts);
    }
    map_set(done, constant, value);
    return value;
}

static void place_in_function(struct lowering *l, LLVMValueRef function)
{
    struct map *done = NULL;
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsALoadInst(start) && is_marked(start, "own"))
        start = LLVMGetNextInstruction(start);
    build_before(l, start);
    FOR_BLOCKS (block, function) {
        FOR_INSTRUCTIONS (instruction, block) {
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
                LLVMValueRef operand = LLVMGetOperand(instruction, i);
                if (mentions_shared(operand))
                    LLVMSetOperand(instruction, i,
                                   materialize(l, map_get(l->functions, function), &done, operand));
            }
        }
    }
    map_free(&done);
}

void place_shared_memory(struct lowering *l)
{
    uint64_t offset = RED_ZONE;
    FOR_GLOBALS (global, l->module) {
        if (!is_shared_variable(global) || LLVMIsDeclaration(global))
            continue;
        map_set(&l->offsets, global, (void *)offset);
        uint64_t size = LLVMABISizeOfType(l->layout, LLVMGlobalGetValueType(global));
        offset += (size + 2 * RED_ZONE - 1) / RED_ZONE * RED_ZONE;
    }
    l->dynamic_offset = offset;
    FOR_GLOBALS (global, l->module)
        if (is_shared_variable(global) && LLVMIsDeclaration(global))
            map_set(&l->offsets, global, (void *)offset);
    FOR_FUNCTIONS (function, l->module)
        if (map_get(l->functions, function))
            place_in_function(l, function);
}
