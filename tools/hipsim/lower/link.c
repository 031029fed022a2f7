/* Stands in for lld where clang links device code: bitcode in, a library for the CPU out. */
#include "lower.h"

#include <dlfcn.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <unistd.h>

/*
 * Enough to put values in registers and to inline the headers. Passes that copy or reorder blocks
 * would change which lanes are together, and those that move accesses would blur their lines.
 * Only a load sinks, to the branch that uses it: a value that a wave never uses is no race.
 */
#define CLEANING "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg"
#define OPTIMIZATIONS                                                                              \
    "globaldce,cgscc(devirt<4>(inline,function(" CLEANING "))),globaldce,function(sink)"

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    (void)context;
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
        return;
    fprintf(stderr, "error: %s\n", LLVMGetDiagInfoDescription(diagnostic));
    exit(CLI_NEGATIVE);
}

static void add_module(struct lowering *l, const char *name, const char *data, size_t size)
{
    LLVMModuleRef module;
    check_bitcode(name, data, size);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(data, size, name);
    if (LLVMParseBitcode2(buffer, &module) || (l->module && LLVMLinkModules2(l->module, module)))
        give_up("%s: cannot link it", name);
    l->module = l->module ? l->module : module;
    LLVMDisposeMemoryBuffer(buffer);
}

/* clang hands over the device code of a static library as an archive of bitcode. */
static void add_input(struct lowering *l, const char *path)
{
    enum { MAGIC = 8, HEADER = 60, SIZE_FIELD = 48 };
    struct gp_error err;
    char *data;
    size_t size;
    cli_check(gp_file_read(path, SIZE_MAX / 2, &data, &size, &err), &err);
    if (size > 0 && !starts_with(data, "!<arch>\n"))
        add_module(l, path, data, size);
    else
        for (size_t at = MAGIC, length; at + HEADER <= size; at += HEADER + length + length % 2) {
            length = strtoul(data + at + SIZE_FIELD, NULL, 10);
            if (length > size - at - HEADER)
                give_up("%s: the archive is cut short", path);
            if (starts_with(data + at + HEADER, "BC"))
                add_module(l, path, data + at + HEADER, length);
        }
    free(data);
}

static LLVMTargetMachineRef target_this_cpu(struct lowering *l)
{
    static const char triple[] = "x86_64-pc-linux-gnu";
    LLVMTargetRef target;
    char *message;
    /* The math library leans on fused multiply-add, which is slow without the instruction. */
    const char *level =
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? "x86-64-v3" : "x86-64";
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        give_up("%s", message);
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
        target, triple, level, "", LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelDefault);
    l->layout = LLVMCreateTargetDataLayout(machine);
    /* The CPU's back end takes AMD's address spaces for its own, so they can stay. */
    LLVMSetTarget(l->module, triple);
    LLVMSetModuleDataLayout(l->module, l->layout);
    return machine;
}

static void run_passes(struct lowering *l, LLVMTargetMachineRef machine, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(l->module, passes, machine, options);
    if (error)
        give_up("%s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

static void refuse_if_undefined(LLVMValueRef global)
{
    const char *name = name_of(global);
    if (!LLVMIsDeclaration(global) || !LLVMGetFirstUse(global) || starts_with(name, "llvm.") ||
        is_replaced(name) || is_shared_variable(global) ||
        LLVMGetLinkage(global) == LLVMExternalWeakLinkage)
        return;
    fprintf(stderr, "error: undefined symbol in device code: %s\n", name);
    exit(CLI_NEGATIVE);
}

static void lower_scalars(struct lowering *l, LLVMValueRef function)
{
    FOR_BLOCKS (block, function)
        FOR_INSTRUCTIONS (instruction, block)
            lower_scalar(l, instruction);
    struct flow flow = flow_of(function);
    mark_lockstep(&flow);
    flow_free(&flow);
}

static void lower_waves(struct lowering *l, LLVMValueRef function)
{
    struct flow flow = flow_of(function);
    track_shuffles(l, &flow);
    synchronize(l, &flow);
    flow_free(&flow);
}

static void lower(struct lowering *l, LLVMTargetMachineRef machine)
{
    prepare_module(l);
    run_passes(l, machine, OPTIMIZATIONS);
    FOR_GLOBALS (global, l->module)
        refuse_if_undefined(global);
    FOR_FUNCTIONS (function, l->module)
        refuse_if_undefined(function);
    FOR_FUNCTIONS (function, l->module)
        if (!LLVMIsDeclaration(function))
            lower_scalars(l, function);
    summarize_functions(l);
    FOR_FUNCTIONS (function, l->module)
        if (map_get(l->functions, function))
            lower_waves(l, function);
    place_shared_memory(l);
    describe_image(l);
    LLVMStripModuleDebugInfo(l->module);
    char *message;
    if (LLVMVerifyModule(l->module, LLVMReturnStatusAction, &message))
        give_up("cannot simulate this device code: %.300s", message);
    run_passes(l, machine, "globaldce,function(early-cse,loop-mssa(licm)),always-inline");
}

static int write_library(struct lowering *l, LLVMTargetMachineRef machine, char *output)
{
    char *object = cli_format("%s.o", output), *message;
    if (LLVMTargetMachineEmitToFile(machine, l->module, object, LLVMObjectFile, &message))
        give_up("%s: %s", object, message);
    int status = run_program((char *[]){"ld", "-shared", "-z", "noseparate-code", "-z",
                                        "noexecstack", "-o", output, object, NULL});
    unlink(object);
    free(object);
    return status;
}

int link_device_code(int argc, char **argv)
{
    struct lowering l = {.gpu = gpus,
                         .builder = LLVMCreateBuilder(),
                         .i32 = LLVMInt32Type(),
                         .i64 = LLVMInt64Type(),
                         .pointer = LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0)};
    char *output = NULL;
    LLVMParseCommandLineOptions(2, (const char *[]){"hipsim", "-inline-threshold=1500"}, NULL);
    LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), on_diagnostic, NULL);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-o") == 0)
            output = argv[++i];
        else if (strcmp(argv[i], "-flavor") == 0 || strcmp(argv[i], "-m") == 0)
            i++;
        else if (starts_with(argv[i], "-plugin-opt=mcpu="))
            l.gpu = gpu_find(strrchr(argv[i], '=') + 1);
        else if (argv[i][0] != '-')
            add_input(&l, argv[i]);
    }
    if (!output || !l.gpu)
        give_up("this lld links only device code for hipsim's GPUs");
    l.module = l.module ? l.module : LLVMModuleCreateWithName("empty");
    char *runtime = runtime_path();
    if (!(l.runtime = dlopen(runtime, RTLD_LAZY)))
        give_up("%s", dlerror());
    free(runtime);
    LLVMTargetMachineRef machine = target_this_cpu(&l);
    lower(&l, machine);
    return write_library(&l, machine, output);
}
