/* Inline assembly: the few instructions that ROCm's own headers use. */
#include "lower.h"

#include <stdlib.h>

#define BLANKS " \t\n"

static const struct {
    const char *suffix;
    unsigned bits;
    bool is_signed;
} widths[] = {
    {"_sbyte", 8, true},    {"_i8", 8, true},         {"_sshort", 16, true},   {"_i16", 16, true},
    {"_ubyte", 8, false},   {"_byte", 8, false},      {"_u8", 8, false},       {"_b8", 8, false},
    {"_ushort", 16, false}, {"_short", 16, false},    {"_u16", 16, false},     {"_b16", 16, false},
    {"_dword", 32, false},  {"_b32", 32, false},      {"_dwordx2", 64, false}, {"_b64", 64, false},
    {"_b128", 128, false},  {"_dwordx4", 128, false},
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

/* Passes over comments, and over instructions that only wait. */
static const char *skip_idle(const char *text)
{
    static const char *const idle[] = {";",       "//",        "s_wait",    "s_nop",      "v_nop",
                                       "s_sleep", "s_setprio", "buffer_wb", "buffer_inv", NULL};
    while (text += strspn(text, BLANKS), starts_with_any(text, idle))
        text += strcspn(text, "\n");
    return text;
}

/* Libraries load and store by hand to get past the caches, so these are volatile. */
static bool lower_access(struct lowering *l, LLVMValueRef call, const char *mnemonic, size_t i)
{
    static const char *const loads[] = {"flat_load_", "global_load_", "ds_read_", "ds_load_", NULL};
    static const char *const stores[] = {"flat_store_", "global_store_", "ds_write_", "ds_store_",
                                         NULL};
    LLVMBuilderRef b = l->builder;
    LLVMTypeRef stored = LLVMIntType(widths[i].bits);
    bool is_load = starts_with_any(mnemonic, loads);
    if ((!is_load && !starts_with_any(mnemonic, stores)) ||
        LLVMGetNumArgOperands(call) != (is_load ? 1 : 2))
        return false;
    LLVMValueRef address = LLVMGetOperand(call, 0), access, value = NULL;
    LLVMTypeRef type = LLVMTypeOf(is_load ? call : LLVMGetOperand(call, 1));
    if (LLVMGetTypeKind(LLVMTypeOf(address)) != LLVMPointerTypeKind ||
        LLVMGetTypeKind(type) == LLVMVoidTypeKind || LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return false;
    LLVMTypeRef held = LLVMIntType(LLVMSizeOfTypeInBits(l->layout, type));
    if (is_load) {
        access = LLVMBuildLoad2(b, stored, address, "");
        value =
            build_from_bits(l, LLVMBuildIntCast2(b, access, held, widths[i].is_signed, ""), type);
    } else {
        LLVMValueRef bits = LLVMBuildBitCast(b, LLVMGetOperand(call, 1), held, "");
        access = LLVMBuildStore(b, LLVMBuildIntCast2(b, bits, stored, false, ""), address);
    }
    LLVMSetVolatile(access, true);
    /* rocPRIM counts on these being atomic. */
    if (widths[i].bits == 128)
        LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
    replace(call, value);
    return true;
}

/* rocRAND's: the sum, and a carry that it ignores. */
static bool lower_wide_product(struct lowering *l, LLVMValueRef call)
{
    LLVMBuilderRef b = l->builder;
    if (LLVMGetNumArgOperands(call) != 3 || LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMStructTypeKind)
        return false;
    LLVMValueRef product = LLVMBuildMul(b, build_bits(l, LLVMGetOperand(call, 0)),
                                        build_bits(l, LLVMGetOperand(call, 1)), "");
    LLVMValueRef sum = LLVMBuildAdd(b, product, build_bits(l, LLVMGetOperand(call, 2)), "");
    replace(call, LLVMBuildInsertValue(b, LLVMConstNull(LLVMTypeOf(call)), sum, 0, ""));
    return true;
}

static bool lower_instruction(struct lowering *l, LLVMValueRef call, const char *mnemonic)
{
    if (strcmp(mnemonic, "v_mad_u64_u32") == 0)
        return lower_wide_product(l, call);
    for (size_t i = 0; strchr(mnemonic, '_') && i < COUNT(widths); i++)
        if (strcmp(strrchr(mnemonic, '_'), widths[i].suffix) == 0)
            return lower_access(l, call, mnemonic, i);
    return false;
}

/* Without instructions, each output is the input that is tied to it. */
static void pass_through(struct lowering *l, LLVMValueRef call)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef value = count ? LLVMGetOperand(call, count - 1) : NULL;
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind && count == LLVMCountStructElementTypes(type)) {
        value = LLVMConstNull(type);
        for (unsigned i = 0; i < count; i++)
            value = LLVMBuildInsertValue(l->builder, value, LLVMGetOperand(call, i), i, "");
    }
    replace(call, value && LLVMTypeOf(value) == type ? value : NULL);
}

void lower_assembly(struct lowering *l, LLVMValueRef call)
{
    static const char *const families[] = {"v_",      "s_",       "ds_",    "flat_", "global_",
                                           "buffer_", "scratch_", "image_", NULL};
    size_t length;
    const char *text = skip_idle(LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length));
    if (!*text) {
        pass_through(l, call);
        return;
    }
    char *mnemonic = cli_need(strndup(text, strcspn(text, BLANKS)));
    if (!starts_with_any(mnemonic, families)) {
        LLVMValueRef site = LLVMGetInitializer(site_of(l, call));
        fprintf(stderr, "%s:%llu: error: invalid instruction for %s: %s\n",
                LLVMGetAsString(LLVMGetInitializer(LLVMGetOperand(site, 0)), &length),
                LLVMConstIntGetZExtValue(LLVMGetOperand(site, 1)), l->gpu->arch, mnemonic);
        exit(CLI_NEGATIVE);
    }
    if (*skip_idle(text + strcspn(text, "\n")) || !lower_instruction(l, call, mnemonic)) {
        char *name = cli_format("inline assembly with %s", mnemonic);
        build_lacks(l, call, name);
        replace(call, NULL);
        free(name);
    }
    free(mnemonic);
}
