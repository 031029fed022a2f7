/* AMD's intrinsics that become plain IR, and operations that differ between a GPU and a CPU. */
#include "lower.h"

#include <stdlib.h>

#define OPERAND(i) LLVMGetOperand(call, i)

typedef LLVMValueRef rewriter(struct lowering *l, LLVMValueRef call, size_t detail);

static LLVMValueRef field(struct lowering *l, LLVMValueRef call, size_t offset)
{
    return build_thread_constant(l, offset, LLVMTypeOf(call));
}

static LLVMValueRef nothing(struct lowering *l, LLVMValueRef call, size_t detail)
{
    (void)l, (void)call, (void)detail;
    return NULL;
}

static LLVMValueRef operand(struct lowering *l, LLVMValueRef call, size_t index)
{
    (void)l;
    return OPERAND(index);
}

static LLVMValueRef wave_size(struct lowering *l, LLVMValueRef call, size_t detail)
{
    (void)call, (void)detail;
    return int32(l->gpu->lanes);
}

/* Adds the mask's bits that stand for lanes below this one, in the half that begins at `first`. */
static LLVMValueRef count_below(struct lowering *l, LLVMValueRef call, size_t first)
{
    LLVMBuilderRef b = l->builder;
    LLVMValueRef lane = LLVMBuildZExt(b, build_thread_constant(l, FIELD(lane), l->i32), l->i64, "");
    LLVMValueRef below = LLVMBuildNot(b, LLVMBuildShl(b, int64(~0ULL), lane, ""), "");
    below = LLVMBuildTrunc(b, LLVMBuildLShr(b, below, int64(first), ""), l->i32, "");
    below = LLVMBuildAnd(b, below, OPERAND(0), "");
    return LLVMBuildAdd(b, build_intrinsic(l, "llvm.ctpop", &l->i32, 1, &below, 1), OPERAND(1), "");
}

static LLVMValueRef ballot(struct lowering *l, LLVMValueRef call, LLVMValueRef condition)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    return build_intrinsic(l, "llvm.amdgcn.ballot", &type, 1, &condition, 1);
}

static LLVMValueRef compare(struct lowering *l, LLVMValueRef call, size_t is_real)
{
    unsigned predicate = LLVMConstIntGetZExtValue(OPERAND(2));
    return ballot(l, call,
                  is_real ? LLVMBuildFCmp(l->builder, predicate, OPERAND(0), OPERAND(1), "")
                          : LLVMBuildICmp(l->builder, predicate, OPERAND(0), OPERAND(1), ""));
}

/* The only register that programs read by name is the mask of active lanes, or half of it. */
static LLVMValueRef read_exec(struct lowering *l, LLVMValueRef call, size_t detail)
{
    LLVMValueRef name, all = LLVMConstAllOnes(LLVMInt1Type());
    unsigned length;
    (void)detail;
    LLVMGetMDNodeOperands(OPERAND(0), &name);
    const char *text = LLVMGetMDString(name, &length);
    if (!starts_with(text, "exec")) {
        build_lacks(l, call, text);
        return NULL;
    }
    LLVMValueRef mask = build_intrinsic(l, "llvm.amdgcn.ballot", &l->i64, 1, &all, 1);
    mask = LLVMBuildLShr(l->builder, mask, int64(starts_with(text, "exec_hi") ? 32 : 0), "");
    return build_from_bits(l, mask, LLVMTypeOf(call));
}

static LLVMValueRef reciprocal(struct lowering *l, LLVMValueRef call, size_t detail)
{
    (void)detail;
    return LLVMBuildFDiv(l->builder, LLVMConstReal(LLVMTypeOf(call), 1), OPERAND(0), "");
}

enum { SQRT, LOG2, EXP2 };

static LLVMValueRef elementary(struct lowering *l, LLVMValueRef call, size_t which)
{
    static const char *const names[] = {"llvm.sqrt", "llvm.log2", "llvm.exp2"};
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMValueRef x = OPERAND(0);
    return build_intrinsic(l, names[which], &type, 1, &x, 1);
}

/* LLVM's own intrinsic has the same ten bits, but only as a constant. */
static LLVMValueRef classify(struct lowering *l, LLVMValueRef call, size_t detail)
{
    LLVMBuilderRef b = l->builder;
    LLVMTypeRef type = LLVMTypeOf(OPERAND(0));
    LLVMValueRef mask = LLVMBuildAnd(b, OPERAND(1), int32(1023), ""), found = int32(0);
    (void)detail;
    if (LLVMIsAConstantInt(mask))
        return build_intrinsic(l, "llvm.is.fpclass", &type, 1, (LLVMValueRef[]){OPERAND(0), mask},
                               2);
    for (int bit = 1; bit < 1024; bit *= 2) {
        LLVMValueRef arguments[] = {OPERAND(0), int32(bit)};
        LLVMValueRef is_in = build_intrinsic(l, "llvm.is.fpclass", &type, 1, arguments, 2);
        found = LLVMBuildSelect(b, is_in, int32(bit), found, "");
    }
    return LLVMBuildIsNotNull(b, LLVMBuildAnd(b, found, mask, ""), "");
}

/* On the GPU, -0 is less than +0. */
static LLVMValueRef extremum(struct lowering *l, LLVMValueRef call, size_t is_least)
{
    LLVMBuilderRef b = l->builder;
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMValueRef operands[] = {OPERAND(0), OPERAND(1)};
    LLVMValueRef plain =
        build_intrinsic(l, is_least ? "llvm.minnum" : "llvm.maxnum", &type, 1, operands, 2);
    LLVMValueRef x = build_bits(l, operands[0]), y = build_bits(l, operands[1]);
    if (!x)
        return plain;
    LLVMValueRef tie =
        build_from_bits(l, LLVMBuildBinOp(b, is_least ? LLVMOr : LLVMAnd, x, y, ""), type);
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOEQ, operands[0], operands[1], ""), tie,
                           plain, "");
}

static LLVMValueRef atomic(struct lowering *l, LLVMValueRef call, size_t operation)
{
    LLVMValueRef value = OPERAND(1);
    LLVMTypeRef type = LLVMTypeOf(value);
    /* A pair of bfloat16 comes as a pair of integers. */
    if (type == LLVMVectorType(LLVMInt16Type(), 2))
        value = LLVMBuildBitCast(l->builder, value,
                                 LLVMVectorType(LLVMBFloatTypeInContext(LLVMGetGlobalContext()), 2),
                                 "");
    value = LLVMBuildAtomicRMW(l->builder, operation, OPERAND(0), value,
                               LLVMAtomicOrderingMonotonic, false);
    return LLVMBuildBitCast(l->builder, value, type, "");
}

static const struct {
    const char *prefix; /* after "llvm." */
    rewriter *rewrite;
    size_t detail;
} rewrites[] = {
    {"amdgcn.workitem.id.x", field, FIELD(id[0])},
    {"amdgcn.workitem.id.y", field, FIELD(id[1])},
    {"amdgcn.workitem.id.z", field, FIELD(id[2])},
    {"amdgcn.workgroup.id.x", field, FIELD(group[0])},
    {"amdgcn.workgroup.id.y", field, FIELD(group[1])},
    {"amdgcn.workgroup.id.z", field, FIELD(group[2])},
    {"amdgcn.dispatch.ptr", field, FIELD(dispatch)},
    {"amdgcn.implicitarg.ptr", field, FIELD(implicit)},
    {"amdgcn.wavefrontsize", wave_size, 0},
    {"amdgcn.mbcnt.lo", count_below, 0},
    {"amdgcn.mbcnt.hi", count_below, 32},
    {"amdgcn.icmp.", compare, false},
    {"amdgcn.fcmp.", compare, true},
    {"read_register.", read_exec, 0},
    {"amdgcn.rcp.f", reciprocal, 0},
    {"amdgcn.sqrt.", elementary, SQRT},
    {"amdgcn.log.f", elementary, LOG2},
    {"amdgcn.exp2.", elementary, EXP2},
    {"amdgcn.class.", classify, 0},
    {"minnum.", extremum, true},
    {"maxnum.", extremum, false},
    {"canonicalize.", operand, 0},
    {"amdgcn.global.atomic.fadd.", atomic, LLVMAtomicRMWBinOpFAdd},
    {"amdgcn.global.atomic.fmin.", atomic, LLVMAtomicRMWBinOpFMin},
    {"amdgcn.global.atomic.fmax.", atomic, LLVMAtomicRMWBinOpFMax},
    {"amdgcn.flat.atomic.fadd.", atomic, LLVMAtomicRMWBinOpFAdd},
    {"amdgcn.flat.atomic.fmin.", atomic, LLVMAtomicRMWBinOpFMin},
    {"amdgcn.flat.atomic.fmax.", atomic, LLVMAtomicRMWBinOpFMax},
    {"amdgcn.s.sleep", nothing, 0},
    {"amdgcn.s.nop", nothing, 0},
    {"amdgcn.s.setprio", nothing, 0},
    {"amdgcn.s.waitcnt", nothing, 0},
    {"amdgcn.sched.", nothing, 0},
    {"amdgcn.iglp.opt", nothing, 0},
    {"prefetch", nothing, 0},
};

static void lower_call(struct lowering *l, LLVMValueRef call)
{
    const char *name = callee_name(call);
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call))) {
        lower_assembly(l, call);
        return;
    }
    for (size_t i = 0; starts_with(name, "llvm.") && i < COUNT(rewrites); i++) {
        if (starts_with(name + strlen("llvm."), rewrites[i].prefix)) {
            replace(call, rewrites[i].rewrite(l, call, rewrites[i].detail));
            return;
        }
    }
}

/* A GPU's conversion saturates, and gives 0 for NaN. */
static void saturate(struct lowering *l, LLVMValueRef conversion, const char *intrinsic)
{
    LLVMTypeRef type = LLVMTypeOf(conversion);
    LLVMValueRef value = LLVMGetOperand(conversion, 0);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return;
    if (LLVMSizeOfTypeInBits(l->layout, LLVMTypeOf(value)) == 16)
        value = LLVMBuildFPExt(l->builder, value, LLVMFloatType(), "");
    LLVMTypeRef types[] = {LLVMGetIntTypeWidth(type) < 32 ? l->i32 : type, LLVMTypeOf(value)};
    value = build_intrinsic(l, intrinsic, types, 2, &value, 1);
    replace(conversion, LLVMBuildTruncOrBitCast(l->builder, value, type, ""));
}

/* A GPU's division never traps. Where the CPU's would, this divides by 1. */
static void guard_division(struct lowering *l, LLVMValueRef division, bool is_signed)
{
    LLVMBuilderRef b = l->builder;
    LLVMTypeRef type = LLVMTypeOf(division);
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    if (LLVMIsConstant(divisor) || LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return;
    LLVMValueRef one = LLVMConstInt(type, 1, false), traps = LLVMBuildIsNull(b, divisor, "");
    if (is_signed) {
        LLVMValueRef shift = LLVMConstInt(type, LLVMGetIntTypeWidth(type) - 1, false);
        LLVMValueRef rest =
            LLVMBuildXor(b, LLVMGetOperand(division, 0), LLVMBuildShl(b, one, shift, ""), "");
        rest = LLVMBuildOr(b, rest, LLVMBuildNot(b, divisor, ""), "");
        traps = LLVMBuildOr(b, traps, LLVMBuildIsNull(b, rest, ""), "");
    }
    LLVMSetOperand(division, 1, LLVMBuildSelect(b, traps, one, divisor, ""));
}

static bool is_barrier(LLVMValueRef instruction)
{
    return instruction && call_effects(callee_name(instruction)) & BARRIER;
}

/* Programs use a fence alone to order the lanes of a wave; one beside a barrier adds nothing. */
static void lower_fence(LLVMValueRef fence)
{
    if (is_barrier(LLVMGetNextInstruction(fence)) || is_barrier(LLVMGetPreviousInstruction(fence)))
        replace(fence, NULL);
    else
        mark(fence, "lockstep");
}

/* In `s[i] = s[j]` on a struct in shared memory, all lanes read before any writes. */
static void split_copy(struct lowering *l, LLVMValueRef copy)
{
    LLVMValueRef to = LLVMGetOperand(copy, 0), from = LLVMGetOperand(copy, 1);
    LLVMValueRef size = LLVMGetOperand(copy, 2);
    if (!LLVMIsAConstantInt(size) || !is_shared_variable(base_of(to)) ||
        !is_shared_variable(base_of(from)))
        return;
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(copy));
    build_at_start(l, LLVMGetEntryBasicBlock(function));
    LLVMValueRef value = LLVMBuildAlloca(
        l->builder, LLVMArrayType2(LLVMInt8Type(), LLVMConstIntGetZExtValue(size)), "");
    build_before(l, copy);
    LLVMBuildMemCpy(l->builder, value, 1, from, 1, size);
    LLVMBuildMemCpy(l->builder, to, 1, value, 1, size);
    LLVMInstructionEraseFromParent(copy);
}

void lower_scalar(struct lowering *l, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    build_before(l, instruction);
    if (LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction))
        split_copy(l, instruction);
    else if (opcode == LLVMCall)
        lower_call(l, instruction);
    else if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
        saturate(l, instruction, opcode == LLVMFPToSI ? "llvm.fptosi.sat" : "llvm.fptoui.sat");
    else if (opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMUDiv || opcode == LLVMURem)
        guard_division(l, instruction, opcode == LLVMSDiv || opcode == LLVMSRem);
    else if (opcode == LLVMFence)
        lower_fence(instruction);
}
