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

static LLVMValueRef build_lookup(struct lowering *l, size_t table, LLVMTypeRef type,
                                 LLVMTypeRef step, LLVMValueRef index)
{
    LLVMValueRef start = build_thread_constant(l, table, l->pointer);
    LLVMValueRef entry =
        LLVMBuildLoad2(l->builder, type, LLVMBuildGEP2(l->builder, step, start, &index, 1, ""), "");
    LLVMSetAlignment(entry, 1);
    return entry;
}

/* Whether the access lies in the usable part of one page. */
static LLVMValueRef build_page_test(struct lowering *l, LLVMValueRef address, LLVMValueRef size)
{
    LLVMBuilderRef b = l->builder;
    LLVMValueRef page = LLVMBuildAnd(b, LLVMBuildLShr(b, address, int64(__builtin_ctz(PAGE)), ""),
                                     build_thread_constant(l, FIELD(page_mask), l->i64), "");
    LLVMValueRef usable =
        build_lookup(l, FIELD(usable_bytes), LLVMInt16Type(), LLVMInt16Type(), page);
    LLVMValueRef end = LLVMBuildAdd(b, LLVMBuildAnd(b, address, int64(PAGE - 1), ""), size, "");
    return LLVMBuildICmp(b, LLVMIntULE, end, LLVMBuildZExt(b, usable, l->i64, ""), "");
}

/* Whether the wave has done the same to these bytes of shared memory since the last barrier. */
static LLVMValueRef build_shadow_test(struct lowering *l, LLVMValueRef address, uint64_t size,
                                      bool is_read)
{
    LLVMBuilderRef b = l->builder;
    LLVMTypeRef type = LLVMIntType(8 * size);
    LLVMValueRef bounds[] = {
        LLVMBuildSub(b, address, build_thread_constant(l, FIELD(shared), l->i64), ""),
        build_thread_constant(l, FIELD(last_offset), l->i64)};
    LLVMValueRef offset = build_intrinsic(l, "llvm.umin", &l->i64, 1, bounds, 2);
    LLVMValueRef tags =
        build_lookup(l, is_read ? FIELD(readers) : FIELD(writers), type, LLVMInt8Type(), offset);
    LLVMValueRef is_mine =
        LLVMBuildICmp(b, LLVMIntEQ, tags, build_thread_constant(l, FIELD(tags), type), "");
    LLVMValueRef several = LLVMConstInt(type, SEVERAL * EVERY_BYTE >> (64 - 8 * size), false);
    return is_read ? LLVMBuildOr(b, is_mine, LLVMBuildICmp(b, LLVMIntEQ, tags, several, ""), "")
                   : is_mine;
}

static LLVMValueRef build_quick_test(struct lowering *l, LLVMValueRef pointer, LLVMValueRef size,
                                     const char *check)
{
    LLVMValueRef address = build_bits(l, pointer);
    uint64_t bytes = LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) : 0;
    bool is_read = strcmp(check, "check_read") == 0;
    if (is_shared_variable(base_of(pointer)) && (is_read || strcmp(check, "check_write") == 0) &&
        (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8))
        return build_shadow_test(l, address, bytes, is_read);
    return bytes ? build_page_test(l, address, size) : LLVMConstNull(LLVMInt1Type());
}

/* A store shows that a thread is at work, to the checks for missed barriers and for deadlock. */
static void note_store(struct lowering *l, LLVMValueRef instruction, LLVMValueRef bits)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
    const struct function *summary = map_get(l->functions, function);
    if (summary->effects & BARRIER || !is_kernel(function))
        build_thread_store(l, FIELD(worked), int32(1));
    if (summary->effects & POLLS && bits)
        build_thread_store(
            l, FIELD(polled),
            LLVMBuildAdd(l->builder, build_thread_load(l, FIELD(polled), l->i64), bits, ""));
}

/* `bits` is the value of a store, where it fits a register. */
static void check_range(struct lowering *l, LLVMValueRef instruction, LLVMValueRef pointer,
                        LLVMValueRef size, const char *check, LLVMValueRef bits)
{
    LLVMValueRef base = base_of(pointer);
    uint64_t limit = variable_size(l, base);
    bool is_fixed = LLVMIsConstant(size) && has_fixed_offset(pointer, base);
    if (strcmp(check, "check_write") == 0 && !LLVMIsAAllocaInst(base))
        note_store(l, instruction, bits);
    if ((LLVMIsALoadInst(base) && is_marked(base, "own")) ||
        (is_fixed && (limit || is_struct_argument(base))))
        return;
    LLVMValueRef site = site_of(l, instruction);
    if (limit) {
        LLVMValueRef offset =
            LLVMBuildSub(l->builder, build_bits(l, pointer), build_bits(l, base), "");
        LLVMValueRef is_inside = LLVMConstNull(LLVMInt1Type());
        if (LLVMIsAConstantInt(size) && LLVMConstIntGetZExtValue(size) <= limit)
            is_inside =
                LLVMBuildICmp(l->builder, LLVMIntULE, offset, LLVMConstSub(int64(limit), size), "");
        BUILD_CALL_UNLESS(l, is_inside, "check_variable", offset, size, site, int64(limit));
        return;
    }
    LLVMValueRef is_fine = build_quick_test(l, pointer, size, check);
    if (bits)
        BUILD_CALL_UNLESS(l, is_fine, "check_store", build_generic(l, pointer), size, site, bits);
    else
        BUILD_CALL_UNLESS(l, is_fine, check, build_generic(l, pointer), size, site);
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
