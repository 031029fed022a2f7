/* Puts a check before each access to memory that could be wrong. */
#include "lower.h"

/* The size of a variable on the stack or in global memory, or 0 if `base` is none. */
static uint64_t variable_size(struct lowering *l, LLVMValueRef base)
{
    if (LLVMIsAAllocaInst(base) && LLVMGetOperand(base, 0) == int32(1))
        return LLVMABISizeOfType(l->layout, LLVMGetAllocatedType(base));
    if (LLVMIsAGlobalVariable(base) && !is_shared_variable(base))
        return LLVMABISizeOfType(l->layout, LLVMGlobalGetValueType(base));
    return 0;
}

static bool has_fixed_offset(LLVMValueRef pointer, LLVMValueRef base)
{
    for (; pointer != base && !LLVMIsConstant(pointer); pointer = LLVMGetOperand(pointer, 0))
        for (int i = 1; i < LLVMGetNumOperands(pointer); i++)
            if (LLVMIsAPHINode(pointer) || !LLVMIsConstant(LLVMGetOperand(pointer, i)))
                return false;
    return true;
}

/* A kernel's struct comes as a pointer to constant memory. */
static bool is_struct_argument(LLVMValueRef base)
{
    return LLVMIsAArgument(base) && LLVMGetPointerAddressSpace(LLVMTypeOf(base)) == SPACE_CONSTANT;
}

/* `bits` is the value of a store, where it fits a register. */
static void check_range(struct lowering *l, LLVMValueRef instruction, LLVMValueRef pointer,
                        LLVMValueRef size, const char *check, LLVMValueRef bits)
{
    LLVMValueRef base = base_of(pointer);
    uint64_t limit = variable_size(l, base);
    bool is_fixed = LLVMIsConstant(size) && has_fixed_offset(pointer, base);
    if ((LLVMIsALoadInst(base) && is_marked(base, "own")) ||
        (is_fixed && (limit || is_struct_argument(base))))
        return;
    LLVMValueRef site = site_of(l, instruction);
    if (limit) {
        LLVMValueRef offset =
            LLVMBuildSub(l->builder, build_bits(l, pointer), build_bits(l, base), "");
        BUILD_CALL(l, "check_variable", offset, size, site, int64(limit));
    } else if (bits) {
        BUILD_CALL(l, "check_store", build_generic(l, pointer), size, site, bits);
    } else {
        BUILD_CALL(l, check, build_generic(l, pointer), size, site);
    }
}

static void check_copy(struct lowering *l, LLVMValueRef call)
{
    LLVMValueRef size = build_bits(l, LLVMGetOperand(call, 2));
    if (!LLVMIsAMemSetInst(call))
        check_range(l, call, LLVMGetOperand(call, 1), size, "check_read", NULL);
    check_range(l, call, LLVMGetOperand(call, 0), size, "check_write", NULL);
    LLVMRemoveCallSiteEnumAttribute(call, 1, attribute_kind("align"));
    LLVMRemoveCallSiteEnumAttribute(call, 2, attribute_kind("align"));
}

void check_access(struct lowering *l, LLVMValueRef instruction, bool is_signal)
{
    LLVMValueRef pointer = accessed_pointer(instruction), value = instruction, bits = NULL;
    if (!pointer && !LLVMIsAMemIntrinsic(instruction))
        return;
    build_before(l, instruction);
    if (!pointer) {
        check_copy(l, instruction);
        return;
    }
    bool is_load = LLVMIsALoadInst(instruction), is_store = LLVMIsAStoreInst(instruction);
    const char *check = is_load ? "check_poll" : "check_atomic";
    if (!is_load)
        value = LLVMGetOperand(instruction, is_store ? 0 : 1);
    if ((is_load || is_store) && LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic) {
        /* AMD's GPUs take any address, where the CPU's aligned moves would fault. */
        LLVMSetAlignment(instruction, 1);
        check = is_load ? "check_read" : "check_write";
        bits = is_store ? build_bits(l, value) : NULL;
    }
    check_range(l, instruction, pointer, int64(LLVMStoreSizeOfType(l->layout, LLVMTypeOf(value))),
                is_signal ? "check_poll" : check, bits);
}
