/* Makes a module that was compiled for the GPU fit to be optimized for the CPU. */
#include "lower.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

/* Larger functions of AMD's math library stay calls, which keeps builds short. */
enum { INLINED_LIBRARY_SIZE = 24 };

#define KERNEL "hipsim-kernel"

bool is_kernel(LLVMValueRef function)
{
    return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, KERNEL,
                                         strlen(KERNEL));
}

static void internalize(LLVMValueRef global)
{
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, LLVMInternalLinkage);
}

static bool is_large_math(LLVMValueRef function)
{
    size_t size = 0;
    if (!starts_with(name_of(function), "__ocml"))
        return false;
    FOR_BLOCKS (block, function)
        FOR_INSTRUCTIONS (instruction, block)
            size++;
    return size > INLINED_LIBRARY_SIZE;
}

static void set_attributes(LLVMValueRef function)
{
    static const char *const targets[] = {"target-cpu", "target-features", "frame-pointer"};
    LLVMAttributeIndex whole = LLVMAttributeFunctionIndex;
    LLVMContextRef context = LLVMGetGlobalContext();
    for (size_t i = 0; i < COUNT(targets); i++)
        LLVMRemoveStringAttributeAtIndex(function, whole, targets[i], strlen(targets[i]));
    LLVMRemoveEnumAttributeAtIndex(function, whole, attribute_kind("optnone"));
    LLVMRemoveEnumAttributeAtIndex(function, whole, attribute_kind("noinline"));
    if (is_large_math(function)) {
        LLVMRemoveEnumAttributeAtIndex(function, whole, attribute_kind("alwaysinline"));
        LLVMAddAttributeAtIndex(function, whole,
                                LLVMCreateEnumAttribute(context, attribute_kind("noinline"), 0));
    }
    if (LLVMGetFunctionCallConv(function) == LLVMAMDGPUKERNELCallConv) {
        LLVMSetFunctionCallConv(function, LLVMCCallConv);
        LLVMAddTargetDependentFunctionAttr(function, KERNEL, "");
    }
}

/* With separate compilation each file has a copy of the function, with a number after its name. */
static void drop_body(struct lowering *l, LLVMValueRef function)
{
    char *name = cli_need(strndup(name_of(function), strcspn(name_of(function), ".")));
    LLVMSetValueName2(function, "", 0);
    LLVMValueRef declaration = LLVMAddFunction(l->module, name, LLVMGlobalGetValueType(function));
    LLVMAddAttributeAtIndex(
        declaration, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind("convergent"), 0));
    LLVMReplaceAllUsesWith(function, declaration);
    free(name);
}

void prepare_module(struct lowering *l)
{
    static const char *const keepers[] = {"llvm.used", "llvm.compiler.used"};
    for (size_t i = 0; i < COUNT(keepers); i++)
        if (LLVMGetNamedGlobal(l->module, keepers[i]))
            LLVMDeleteGlobal(LLVMGetNamedGlobal(l->module, keepers[i]));
    FOR_FUNCTIONS (function, l->module) {
        if (LLVMIsDeclaration(function))
            continue;
        set_attributes(function);
        LLVMSetComdat(function, NULL);
        if (is_kernel(function))
            LLVMSetLinkage(function, LLVMExternalLinkage);
        else
            internalize(function);
        if (is_replaced(name_of(function)))
            drop_body(l, function);
    }
    FOR_GLOBALS (global, l->module) {
        if (LLVMIsDeclaration(global) || starts_with(name_of(global), "llvm."))
            continue;
        LLVMSetComdat(global, NULL);
        if (LLVMIsExternallyInitialized(global)) {
            LLVMSetLinkage(global, LLVMExternalLinkage);
            LLVMSetGlobalConstant(global, false);
        } else {
            internalize(global);
        }
    }
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(l->module); alias;
         alias = LLVMGetNextGlobalAlias(alias))
        internalize(alias);
}
