/* Builds the struct image by which the runtime finds a code object's kernels and variables. */
#include "lower.h"

#include <stdlib.h>

#define RECORD(...)                                                                                \
    LLVMConstStruct((LLVMValueRef[]){__VA_ARGS__}, COUNT(((LLVMValueRef[]){__VA_ARGS__})), false)

char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

/* What a kernel uses, itself or through calls. */
struct reach {
    struct map *seen;
    uint64_t private_bytes, shared_bytes;
};

static LLVMValueRef table(struct lowering *l, struct list *rows)
{
    LLVMValueRef address = LLVMConstNull(l->pointer);
    if (rows->count)
        address = private_constant(
            l, LLVMConstArray2(LLVMTypeOf(rows->items[0]), rows->items, rows->count));
    free(rows->items);
    return address;
}

/* The demangled name, without its result and parameters. */
static LLVMValueRef readable_name(struct lowering *l, const char *symbol)
{
    char *name = starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    if (!name)
        return text_constant(l, symbol);
    char *end = strrchr(name, ')');
    for (int depth = 0; end && end > name && (depth += (*end == ')') - (*end == '('));)
        end--;
    if (end)
        *end = '\0';
    LLVMValueRef text = text_constant(l, name + (starts_with(name, "void ") ? 5 : 0));
    free(name);
    return text;
}

static void follow_calls(struct lowering *l, LLVMValueRef function, struct reach *reach)
{
    struct function *summary = map_get(l->functions, function);
    if (map_get(reach->seen, function))
        return;
    map_set(&reach->seen, function, summary);
    reach->private_bytes += summary->private_bytes;
    for (size_t i = 0; i < summary->shared.count; i++)
        map_set(&reach->seen, summary->shared.items[i], summary);
    for (size_t i = 0; i < summary->callees.count; i++)
        follow_calls(l, summary->callees.items[i], reach);
}

static struct list list_shared(struct lowering *l, const struct list *variables,
                               struct reach *reach)
{
    struct list extents = {0};
    for (size_t i = 0; i < variables->count; i++) {
        LLVMValueRef variable = variables->items[i];
        if (!map_get(reach->seen, variable))
            continue;
        uint64_t size = LLVMABISizeOfType(l->layout, LLVMGlobalGetValueType(variable));
        list_add(&extents, RECORD(int64((uintptr_t)map_get(l->offsets, variable)), int64(size)));
        reach->shared_bytes += size;
    }
    return extents;
}

/* A function that calls the kernel with the arguments in a buffer, laid out as a struct. */
static LLVMValueRef build_entry(struct lowering *l, LLVMValueRef kernel, struct list *parameters)
{
    LLVMValueRef entry =
        LLVMAddFunction(l->module, "run", LLVMFunctionType(LLVMVoidType(), &l->pointer, 1, false));
    LLVMSetLinkage(entry, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(l->builder, LLVMAppendBasicBlock(entry, ""));
    LLVMSetCurrentDebugLocation2(l->builder, NULL);
    struct list arguments = {0};
    uint64_t offset = 0;
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        LLVMAttributeRef byref =
            LLVMGetEnumAttributeAtIndex(kernel, i + 1, attribute_kind("byref"));
        LLVMAttributeRef align =
            LLVMGetEnumAttributeAtIndex(kernel, i + 1, attribute_kind("align"));
        LLVMTypeRef passed = LLVMTypeOf(LLVMGetParam(kernel, i));
        LLVMTypeRef type = byref ? LLVMGetTypeAttributeValue(byref) : passed;
        uint64_t step = byref && align ? LLVMGetEnumAttributeValue(align)
                                       : LLVMABIAlignmentOfType(l->layout, type);
        uint64_t size = LLVMABISizeOfType(l->layout, type);
        offset = (offset + step - 1) / step * step;
        list_add(parameters, RECORD(int64(offset), int64(size)));
        LLVMValueRef address = build_offset(l, LLVMGetParam(entry, 0), offset);
        list_add(&arguments, byref ? LLVMBuildPointerCast(l->builder, address, passed, "")
                                   : LLVMBuildLoad2(l->builder, type, address, ""));
        offset += size;
    }
    LLVMBuildCall2(l->builder, LLVMGlobalGetValueType(kernel), kernel, arguments.items,
                   arguments.count, "");
    LLVMBuildRetVoid(l->builder);
    free(arguments.items);
    return entry;
}

/* __launch_bounds__ leaves the attribute "1,N". */
static uint64_t max_threads(LLVMValueRef kernel)
{
    static const char key[] = "amdgpu-flat-work-group-size";
    LLVMAttributeRef bounds =
        LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex, key, strlen(key));
    unsigned length;
    const char *comma = bounds ? strchr(LLVMGetStringAttributeValue(bounds, &length), ',') : NULL;
    return comma ? strtoul(comma + 1, NULL, 10) : MAX_THREADS;
}

static LLVMValueRef describe_kernel(struct lowering *l, LLVMValueRef kernel,
                                    const struct list *shared_variables)
{
    struct reach reach = {0};
    follow_calls(l, kernel, &reach);
    struct list parameters = {0}, shared = list_shared(l, shared_variables, &reach);
    map_free(&reach.seen);
    if (reach.shared_bytes > MAX_SHARED) {
        fprintf(stderr, "error: local memory (%" PRIu64 ") exceeds limit (%d) in '%s'\n",
                reach.shared_bytes, MAX_SHARED, name_of(kernel));
        exit(CLI_NEGATIVE);
    }
    LLVMValueRef entry = build_entry(l, kernel, &parameters);
    const struct function *summary = map_get(l->functions, kernel);
    return RECORD(text_constant(l, name_of(kernel)), readable_name(l, name_of(kernel)), entry,
                  kernel, site_of(l, kernel), table(l, &parameters), table(l, &shared),
                  int64(parameters.count), int64(shared.count), int64(reach.shared_bytes),
                  int64(reach.private_bytes), int64(max_threads(kernel)),
                  int64((summary->effects & (MEETS | BARRIER)) != 0));
}

void describe_image(struct lowering *l)
{
    struct list kernels = {0}, variables = {0}, shared = {0};
    FOR_GLOBALS (global, l->module) {
        if (LLVMIsDeclaration(global))
            continue;
        if (is_shared_variable(global))
            list_add(&shared, global);
        else if (LLVMIsExternallyInitialized(global))
            list_add(&variables,
                     RECORD(text_constant(l, name_of(global)),
                            LLVMConstPointerCast(global, l->pointer),
                            int64(LLVMABISizeOfType(l->layout, LLVMGlobalGetValueType(global)))));
        if (LLVMGetLinkage(global) == LLVMExternalLinkage)
            LLVMSetLinkage(global, LLVMInternalLinkage);
    }
    FOR_FUNCTIONS (function, l->module) {
        if (is_kernel(function)) {
            list_add(&kernels, describe_kernel(l, function, &shared));
            LLVMSetLinkage(function, LLVMInternalLinkage);
        }
    }
    free(shared.items);
    const char *hip_version = getenv("HIPSIM_HIP_VERSION");
    LLVMValueRef image = private_constant(
        l, RECORD(int64(IMAGE_VERSION), text_constant(l, l->gpu->arch),
                  int64(hip_version ? strtoul(hip_version, NULL, 10) : 0), int64(l->dynamic_offset),
                  table(l, &kernels), table(l, &variables), int64(kernels.count),
                  int64(variables.count)));
    LLVMSetValueName2(image, "hipsim_image", strlen("hipsim_image"));
    LLVMSetLinkage(image, LLVMExternalLinkage);
}
