/* Small helpers over LLVM's C API. */
#include "lower.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <uthash.h>

struct map {
    const void *key;
    void *value;
    UT_hash_handle hh;
};

void list_add(struct list *list, LLVMValueRef item)
{
    if ((list->count & (list->count - 1)) == 0)
        list->items = cli_need(reallocarray(list->items, 2 * list->count + 1, sizeof item));
    list->items[list->count++] = item;
}

static struct map *map_find(struct map *map, const void *key)
{
    struct map *entry;
    HASH_FIND_PTR(map, &key, entry); /* NOLINT */
    return entry;
}

void map_set(struct map **map, const void *key, void *value)
{
    struct map *entry = map_find(*map, key);
    if (!entry) {
        entry = cli_need(calloc(1, sizeof *entry));
        entry->key = key;
        HASH_ADD_PTR(*map, key, entry); /* NOLINT */
    }
    entry->value = value;
}

void *map_get(struct map *map, const void *key)
{
    struct map *entry = map_find(map, key);
    return entry ? entry->value : NULL;
}

void map_free(struct map **map)
{
    struct map *entry = *map;
    HASH_CLEAR(hh, *map);
    for (struct map *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
}

const char *name_of(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

const char *callee_name(LLVMValueRef instruction)
{
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return callee && LLVMIsAFunction(callee) ? name_of(callee) : "";
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

LLVMValueRef int32(uint32_t value)
{
    return LLVMConstInt(LLVMInt32Type(), value, false);
}

LLVMValueRef int64(uint64_t value)
{
    return LLVMConstInt(LLVMInt64Type(), value, false);
}

unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMValueRef private_constant(struct lowering *l, LLVMValueRef value)
{
    LLVMValueRef global = LLVMAddGlobal(l->module, LLVMTypeOf(value), "");
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
}

/* Constants are shared by their names, which `key` gives. It is freed. */
static LLVMValueRef shared_constant(struct lowering *l, char *key, LLVMValueRef value)
{
    LLVMValueRef global = LLVMGetNamedGlobal(l->module, key);
    if (!global) {
        global = private_constant(l, value);
        LLVMSetValueName2(global, key, strlen(key));
    }
    free(key);
    return global;
}

LLVMValueRef text_constant(struct lowering *l, const char *text)
{
    return shared_constant(l, cli_format("text.%s", text),
                           LLVMConstString(text, strlen(text), false));
}

void mark(LLVMValueRef instruction, const char *flag)
{
    LLVMSetMetadata(instruction, LLVMGetMDKindID(flag, strlen(flag)), LLVMMDNode(NULL, 0));
}

bool is_marked(LLVMValueRef instruction, const char *flag)
{
    return LLVMHasMetadata(instruction) &&
           LLVMGetMetadata(instruction, LLVMGetMDKindID(flag, strlen(flag)));
}

void build_before(struct lowering *l, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(l->builder, instruction);
    LLVMSetCurrentDebugLocation2(l->builder, LLVMInstructionGetDebugLoc(instruction));
}

void build_at_start(struct lowering *l, LLVMBasicBlockRef block)
{
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(first))
        first = LLVMGetNextInstruction(first);
    build_before(l, first);
}

void replace(LLVMValueRef instruction, LLVMValueRef value)
{
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, value ? value : LLVMConstNull(LLVMTypeOf(instruction)));
    LLVMInstructionEraseFromParent(instruction);
}

LLVMValueRef build_runtime_call(struct lowering *l, const char *name, LLVMTypeRef result,
                                LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef types[count + 1];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result ? result : LLVMVoidType(), types, count, false);
    char *symbol = cli_format("hipsim_%s", name);
    LLVMValueRef function = LLVMGetNamedFunction(l->module, symbol);
    if (!function) {
        function = LLVMAddFunction(l->module, symbol, type);
        LLVMAddAttributeAtIndex(
            function, LLVMAttributeFunctionIndex,
            LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind("nonlazybind"), 0));
    }
    free(symbol);
    return LLVMBuildCall2(l->builder, type, function, arguments, count, "");
}

/* The C API cannot split a block, so the branch lies in a function that is inlined later. */
static LLVMValueRef define_guard(struct lowering *l, const char *symbol, const char *name,
                                 LLVMValueRef *values, unsigned count)
{
    LLVMTypeRef types[count + 1];
    LLVMValueRef parameters[count + 1];
    LLVMContextRef context = LLVMGetGlobalContext();
    for (unsigned i = 0; i <= count; i++)
        types[i] = LLVMTypeOf(values[i]);
    LLVMValueRef guard = LLVMAddFunction(l->module, symbol,
                                         LLVMFunctionType(LLVMVoidType(), types, count + 1, false));
    LLVMSetLinkage(guard, LLVMInternalLinkage);
    LLVMAddAttributeAtIndex(guard, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, attribute_kind("alwaysinline"), 0));
    LLVMGetParams(guard, parameters);
    LLVMBasicBlockRef entry = LLVMAppendBasicBlock(guard, ""),
                      slow = LLVMAppendBasicBlock(guard, ""), end = LLVMAppendBasicBlock(guard, "");
    struct lowering inside = *l;
    inside.builder = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(inside.builder, entry);
    LLVMBuildCondBr(inside.builder, parameters[count], end, slow);
    LLVMPositionBuilderAtEnd(inside.builder, slow);
    LLVMAddCallSiteAttribute(build_runtime_call(&inside, name, NULL, parameters, count),
                             LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(context, attribute_kind("cold"), 0));
    LLVMBuildBr(inside.builder, end);
    LLVMPositionBuilderAtEnd(inside.builder, end);
    LLVMBuildRetVoid(inside.builder);
    LLVMDisposeBuilder(inside.builder);
    return guard;
}

void build_call_unless(struct lowering *l, LLVMValueRef is_fine, const char *name,
                       LLVMValueRef *arguments, unsigned count)
{
    LLVMValueRef values[count + 1];
    memcpy(values, arguments, count * sizeof *values);
    values[count] = is_fine;
    char *symbol = cli_format("unless.%s", name);
    LLVMValueRef guard = LLVMGetNamedFunction(l->module, symbol);
    guard = guard ? guard : define_guard(l, symbol, name, values, count);
    LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(guard), guard, values, count + 1, "");
    free(symbol);
}

LLVMValueRef build_intrinsic(struct lowering *l, const char *name, LLVMTypeRef *types,
                             unsigned type_count, LLVMValueRef *arguments, unsigned count)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(l->module, id, types, type_count);
    return LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(function), function, arguments, count,
                          "");
}

LLVMValueRef build_offset(struct lowering *l, LLVMValueRef pointer, uint64_t offset)
{
    LLVMValueRef index = int64(offset);
    return LLVMBuildGEP2(l->builder, LLVMInt8Type(), pointer, &index, 1, "");
}

/* A thread always finds itself in hipsim_self, so each function loads that once, at its start. */
static LLVMValueRef build_field(struct lowering *l, size_t offset)
{
    LLVMValueRef variable = LLVMGetNamedGlobal(l->module, "hipsim_self");
    if (!variable) {
        variable = LLVMAddGlobal(l->module, l->pointer, "hipsim_self");
        LLVMSetThreadLocalMode(variable, LLVMInitialExecTLSModel);
    }
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(l->builder));
    LLVMValueRef self = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    if (!LLVMIsALoadInst(self) || LLVMGetOperand(self, 0) != variable) {
        LLVMBuilderRef builder = LLVMCreateBuilder();
        LLVMPositionBuilderBefore(builder, self);
        self = LLVMBuildLoad2(builder, l->pointer, variable, "");
        mark(self, "own");
        LLVMDisposeBuilder(builder);
    }
    return build_offset(l, self, offset);
}

LLVMValueRef build_thread_load(struct lowering *l, size_t offset, LLVMTypeRef type)
{
    LLVMValueRef load = LLVMBuildLoad2(l->builder, type, build_field(l, offset), "");
    mark(load, "own");
    return load;
}

LLVMValueRef build_thread_constant(struct lowering *l, size_t offset, LLVMTypeRef type)
{
    LLVMValueRef load = build_thread_load(l, offset, type);
    mark(load, "invariant.load");
    return load;
}

void build_thread_store(struct lowering *l, size_t offset, LLVMValueRef value)
{
    mark(LLVMBuildStore(l->builder, value, build_field(l, offset)), "own");
}

LLVMValueRef build_generic(struct lowering *l, LLVMValueRef pointer)
{
    return LLVMBuildPointerCast(l->builder, pointer, l->pointer, "");
}

LLVMValueRef build_bits(struct lowering *l, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMPointerTypeKind)
        return LLVMBuildPtrToInt(l->builder, value, l->i64, "");
    if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
        LLVMSizeOfTypeInBits(l->layout, type) > 64 ||
        (kind == LLVMVectorTypeKind &&
         LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMPointerTypeKind))
        return NULL;
    LLVMTypeRef integer = LLVMIntType(LLVMSizeOfTypeInBits(l->layout, type));
    value = LLVMBuildBitCast(l->builder, value, integer, "");
    return LLVMBuildZExtOrBitCast(l->builder, value, l->i64, "");
}

LLVMValueRef build_from_bits(struct lowering *l, LLVMValueRef bits, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return LLVMBuildIntToPtr(l->builder, bits, type, "");
    LLVMTypeRef integer = LLVMIntType(LLVMSizeOfTypeInBits(l->layout, type));
    return LLVMBuildBitCast(l->builder, LLVMBuildIntCast2(l->builder, bits, integer, false, ""),
                            type, "");
}

static const char *file_of(LLVMMetadataRef scope)
{
    unsigned length = 0;
    LLVMMetadataRef file = scope ? LLVMDIScopeGetFile(scope) : NULL;
    const char *name = file ? LLVMDIFileGetFilename(file, &length) : NULL;
    return length ? name : "";
}

LLVMValueRef site_of(struct lowering *l, LLVMValueRef value)
{
    LLVMValueRef function = value;
    LLVMMetadataRef location = NULL;
    if (LLVMIsAInstruction(value)) {
        function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(value));
        /* An instruction that was merged from two lines has none; a neighbour's is near. */
        for (; value && !(location && LLVMDILocationGetLine(location));
             value = LLVMGetNextInstruction(value))
            location = LLVMInstructionGetDebugLoc(value);
    }
    while (location && LLVMDILocationGetInlinedAt(location) &&
           is_library_header(file_of(LLVMDILocationGetScope(location))))
        location = LLVMDILocationGetInlinedAt(location);
    LLVMMetadataRef scope = LLVMGetSubprogram(function);
    unsigned line = scope ? LLVMDISubprogramGetLine(scope) : 0;
    if (location && LLVMDILocationGetLine(location)) {
        scope = LLVMDILocationGetScope(location);
        line = LLVMDILocationGetLine(location);
    }
    const char *file = file_of(scope);
    file += starts_with(file, "./") ? 2 : 0;
    LLVMValueRef fields[] = {text_constant(l, file), int64(line)};
    return shared_constant(l, cli_format("site.%u.%s", line, file),
                           LLVMConstStruct(fields, COUNT(fields), false));
}

static LLVMValueRef strip_offsets(LLVMValueRef pointer)
{
    for (;;) {
        LLVMOpcode opcode = LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer)
                                                         : LLVMGetInstructionOpcode(pointer);
        if (opcode != LLVMGetElementPtr && opcode != LLVMAddrSpaceCast)
            return pointer;
        pointer = LLVMGetOperand(pointer, 0);
    }
}

/* A pointer that walks through one array in a loop is a phi of the array and of itself. */
LLVMValueRef base_of(LLVMValueRef pointer)
{
    LLVMValueRef base = strip_offsets(pointer), only = NULL;
    if (!LLVMIsAPHINode(base))
        return base;
    for (unsigned i = 0; i < LLVMCountIncoming(base); i++) {
        LLVMValueRef incoming = strip_offsets(LLVMGetIncomingValue(base, i));
        if (incoming == base)
            continue;
        if (only && only != incoming)
            return base;
        only = incoming;
    }
    return only ? only : base;
}

bool is_shared_variable(LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value) &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == SPACE_SHARED;
}
