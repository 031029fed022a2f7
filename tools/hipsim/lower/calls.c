/*
 * Calls that the runtime library answers. llvm.amdgcn.s.barrier becomes hipsim_s_barrier, and
 * __ockl_grid_sync becomes hipsim_grid_sync. One that the library lacks stops the kernel.
 */
#include "lower.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Whatever waits gets its place's number first. */
static const struct call {
    const char *prefix;
    unsigned effects;
    bool has_site;
    int moved;        /* 1 + the operand that it takes from another lane */
    const char *name; /* if the rule above does not give it */
} calls[] = {
    {"llvm.amdgcn.s.barrier", BARRIER, true, 0, NULL},
    {"__ockl_wgred_", BARRIER, true, 0, NULL},
    {"__ockl_grid_sync", BARRIER, true, 0, NULL},
    {"llvm.amdgcn.wave.barrier", MEETS, false, 0, "converge"},
    {"llvm.amdgcn.ballot", MEETS, false, 0, NULL},
    {"llvm.amdgcn.ds.bpermute", MEETS, true, 2, NULL},
    {"llvm.amdgcn.ds.permute", MEETS, true, 2, NULL},
    {"llvm.amdgcn.ds.swizzle", MEETS, true, 1, NULL},
    {"llvm.amdgcn.readlane", MEETS, true, 1, "readlane"},
    {"llvm.amdgcn.readfirstlane", MEETS, true, 1, "readfirstlane"},
    {"llvm.amdgcn.update.dpp", MEETS, true, 2, "update_dpp"},
    {"llvm.amdgcn.mov.dpp", MEETS, true, 1, NULL},
    {"llvm.amdgcn.permlane16", MEETS, true, 2, "permlane16"},
    {"llvm.amdgcn.permlanex16", MEETS, true, 2, "permlanex16"},
    {"llvm.amdgcn.permlane64", MEETS, true, 1, "permlane64"},
    {"llvm.amdgcn.s.memtime", TIMES, false, 0, NULL},
    {"llvm.amdgcn.s.memrealtime", TIMES, false, 0, "s_memtime"},
    {"llvm.readcyclecounter", TIMES, false, 0, "s_memtime"},
    {"llvm.readsteadycounter", TIMES, false, 0, "s_memtime"},
    {"__ockl_steadyctr_u64", TIMES, false, 0, "s_memtime"},
    {"__ockl_cyclectr_u64", TIMES, false, 0, "s_memtime"},
    {"llvm.trap", 0, true, 0, "trap"},
    {"llvm.debugtrap", 0, true, 0, "trap"},
    {"__assert_fail", 0, false, 0, "assert_fail"},
    {"__ockl_printf_", 0, false, 0, NULL},
    {"__ockl_fprintf_stderr_begin", 0, false, 0, NULL},
    {"__ockl_fprintf_append_args", 0, false, 0, "printf_append_args"},
    {"__ockl_fprintf_append_string_n", 0, false, 0, "printf_append_string_n"},
    {"__ockl_dm_alloc", 0, false, 0, NULL},
    {"__ockl_dm_dealloc", 0, true, 0, NULL},
    {"__ockl_grid_is_valid", 0, false, 0, NULL},
    {"__ockl_multi_grid_", 0, false, 0, NULL},
    {"__ockl_hostcall_", 0, false, 0, NULL},
    {"__ockl_image_", 0, false, 0, NULL},
    {"llvm.amdgcn.", 0, false, 0, NULL},
};

static const struct call *find_call(const char *name)
{
    for (size_t i = 0; *name && i < COUNT(calls); i++)
        if (starts_with(name, calls[i].prefix))
            return &calls[i];
    return NULL;
}

bool is_replaced(const char *name)
{
    return find_call(name);
}

unsigned call_effects(const char *name)
{
    const struct call *row = find_call(name);
    return row ? row->effects : 0;
}

int shuffled_operand(LLVMValueRef instruction)
{
    const struct call *row = find_call(callee_name(instruction));
    return row ? row->moved - 1 : -1;
}

/* Integer types and the numbers of copies are left out of the name, and f16 is computed as f32. */
static char *runtime_name(const char *name)
{
    name += strlen(starts_with(name, "llvm.") ? "llvm.amdgcn." : "__ockl_");
    char *parts = cli_need(strdup(name)), *rest = parts, *result = cli_need(strdup(name));
    char *end = stpcpy(result, strsep(&rest, "."));
    for (const char *part; (part = strsep(&rest, "."));) {
        const char *digits = part + (*part == 'i');
        if (digits[strspn(digits, "0123456789")] != '\0')
            end = stpcpy(stpcpy(end, "_"), strcmp(part, "f16") == 0 ? "f32" : part);
    }
    free(parts);
    return result;
}

/* The type in which C takes or returns a value. */
static LLVMTypeRef passed_type(struct lowering *l, LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMHalfTypeKind)
        return LLVMFloatType();
    if (kind == LLVMIntegerTypeKind || kind == LLVMVectorTypeKind)
        return LLVMSizeOfTypeInBits(l->layout, type) <= 32 ? l->i32 : type;
    return type;
}

static LLVMValueRef convert(struct lowering *l, LLVMValueRef value, LLVMTypeRef type)
{
    if (LLVMTypeOf(value) == type)
        return value;
    if (type == LLVMHalfType() || LLVMTypeOf(value) == LLVMHalfType())
        return LLVMBuildFPCast(l->builder, value, type, "");
    return build_from_bits(l, build_bits(l, value), type);
}

/* Of a shuffle, the 32 bits from `shift` on. The operands before the moved one are old values. */
static LLVMValueRef build_call(struct lowering *l, LLVMValueRef call, const struct call *row,
                               const char *name, unsigned shift)
{
    unsigned count = 0, given = LLVMGetNumArgOperands(call);
    LLVMValueRef arguments[given + 2];
    if (row->effects & (MEETS | BARRIER))
        arguments[count++] = int32(++l->order);
    if (row->has_site)
        arguments[count++] = site_of(l, call);
    for (unsigned i = 0; i < given; i++) {
        LLVMValueRef value = LLVMGetOperand(call, i);
        if ((int)i < row->moved)
            value = build_from_bits(
                l, LLVMBuildLShr(l->builder, build_bits(l, value), int64(shift), ""), l->i32);
        arguments[count++] = convert(l, value, passed_type(l, LLVMTypeOf(value)));
    }
    LLVMTypeRef result = row->moved ? l->i32 : passed_type(l, LLVMTypeOf(call));
    return build_runtime_call(l, name, result, arguments, count);
}

static LLVMValueRef build_shuffle(struct lowering *l, LLVMValueRef call, const struct call *row,
                                  const char *name)
{
    LLVMValueRef bits = int64(0);
    for (unsigned shift = 0; shift < LLVMSizeOfTypeInBits(l->layout, LLVMTypeOf(call));
         shift += 32) {
        LLVMValueRef part = build_bits(l, build_call(l, call, row, name, shift));
        bits = LLVMBuildOr(l->builder, bits, LLVMBuildShl(l->builder, part, int64(shift), ""), "");
    }
    return build_from_bits(l, bits, LLVMTypeOf(call));
}

void build_lacks(struct lowering *l, LLVMValueRef call, const char *name)
{
    BUILD_CALL(l, "lacks", text_constant(l, name), site_of(l, call));
}

void lower_runtime_call(struct lowering *l, LLVMValueRef call)
{
    const struct call *row = find_call(callee_name(call));
    if (!row)
        return;
    char *name = row->name ? cli_need(strdup(row->name)) : runtime_name(callee_name(call));
    char *symbol = cli_format("hipsim_%s", name);
    LLVMValueRef value = NULL;
    build_before(l, call);
    if (!dlsym(l->runtime, symbol))
        build_lacks(l, call, callee_name(call));
    else if (row->moved)
        value = build_shuffle(l, call, row, name);
    else
        value = convert(l, build_call(l, call, row, name, 0), LLVMTypeOf(call));
    replace(call, value);
    free(symbol);
    free(name);
}
