/* Lowers AMD's device IR to code for the CPU. link.c has the list of passes. */
#ifndef HIPSIM_LOWER_H
#define HIPSIM_LOWER_H

#include "../hipsim.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#define FOR_FUNCTIONS(f, module)                                                                   \
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; (f) = LLVMGetNextFunction(f))
#define FOR_GLOBALS(g, module)                                                                     \
    for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; (g) = LLVMGetNextGlobal(g))
#define FOR_BLOCKS(b, function)                                                                    \
    for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; (b) = LLVMGetNextBasicBlock(b))
/* The body may erase the instruction. What it inserts beside it is not visited. */
#define FOR_INSTRUCTIONS(i, block)                                                                 \
    for (LLVMValueRef i = LLVMGetFirstInstruction(block), following;                               \
         (i) && (following = LLVMGetNextInstruction(i), 1); (i) = following)

#define FIELD(name) offsetof(struct thread, name)

/* A list of values, and a map from one pointer to another. Zeroed, each is empty. */
struct list {
    LLVMValueRef *items;
    size_t count;
};
struct map;

void list_add(struct list *list, LLVMValueRef item);
void map_set(struct map **map, const void *key, void *value);
void *map_get(struct map *map, const void *key);
void map_free(struct map **map);

/* How an instruction, or anything in a loop or a function, involves other threads. */
enum effect {
    MEETS = 1,   /* the lanes of a wave do it together */
    POLLS = 2,   /* it reads what another thread may be about to write */
    BARRIER = 4, /* it waits for the block */
    TIMES = 8,   /* it reads the clock */
};

struct function {
    unsigned effects;
    struct list callees, shared;
    size_t private_bytes;
};

struct lowering {
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;
    LLVMTypeRef i32, i64, pointer;
    const struct gpu *gpu;
    void *runtime;         /* the library, open so that it can be asked what it has */
    struct map *functions; /* to struct function */
    struct map *offsets;   /* of variables in shared memory */
    uint64_t dynamic_offset;
    uint32_t order; /* the last number given to a place where threads wait */
};

/* ---- build.c */

const char *name_of(LLVMValueRef value);
const char *callee_name(LLVMValueRef instruction); /* "" unless it is a direct call */
bool starts_with(const char *text, const char *prefix);
LLVMValueRef int32(uint32_t value);
LLVMValueRef int64(uint64_t value);
unsigned attribute_kind(const char *name);
LLVMValueRef text_constant(struct lowering *l, const char *text);
LLVMValueRef private_constant(struct lowering *l, LLVMValueRef value);

/* A flag on an instruction. What the passes add is marked "own", and is not checked. */
void mark(LLVMValueRef instruction, const char *flag);
bool is_marked(LLVMValueRef instruction, const char *flag);

void build_before(struct lowering *l, LLVMValueRef instruction);
void build_at_start(struct lowering *l, LLVMBasicBlockRef block);
void replace(LLVMValueRef instruction, LLVMValueRef value);

/* These build at the builder's place. A null `result` is void. */
LLVMValueRef build_runtime_call(struct lowering *l, const char *name, LLVMTypeRef result,
                                LLVMValueRef *arguments, unsigned count);
#define BUILD_CALL(l, name, ...)                                                                   \
    build_runtime_call(l, name, NULL, (LLVMValueRef[]){__VA_ARGS__},                               \
                       COUNT(((LLVMValueRef[]){__VA_ARGS__})))
/* A call that is made, out of line, only if `is_fine` is false. */
void build_call_unless(struct lowering *l, LLVMValueRef is_fine, const char *name,
                       LLVMValueRef *arguments, unsigned count);
#define BUILD_CALL_UNLESS(l, is_fine, name, ...)                                                   \
    build_call_unless(l, is_fine, name, (LLVMValueRef[]){__VA_ARGS__},                             \
                      COUNT(((LLVMValueRef[]){__VA_ARGS__})))
LLVMValueRef build_intrinsic(struct lowering *l, const char *name, LLVMTypeRef *types,
                             unsigned type_count, LLVMValueRef *arguments, unsigned count);
LLVMValueRef build_offset(struct lowering *l, LLVMValueRef pointer, uint64_t offset);
LLVMValueRef build_thread_load(struct lowering *l, size_t offset, LLVMTypeRef type);
LLVMValueRef build_thread_constant(struct lowering *l, size_t offset, LLVMTypeRef type);
void build_thread_store(struct lowering *l, size_t offset, LLVMValueRef value);
LLVMValueRef build_generic(struct lowering *l, LLVMValueRef pointer);

/* A scalar of up to 64 bits as an i64, and back. The first gives null for anything else. */
LLVMValueRef build_bits(struct lowering *l, LLVMValueRef value);
LLVMValueRef build_from_bits(struct lowering *l, LLVMValueRef bits, LLVMTypeRef type);

/* The struct site of an instruction or a function: its innermost line outside library headers. */
LLVMValueRef site_of(struct lowering *l, LLVMValueRef value);

/* What a pointer was derived from: a variable, an argument, or an instruction that hides it. */
LLVMValueRef base_of(LLVMValueRef pointer);
bool is_shared_variable(LLVMValueRef value);

/* ---- flow.c: blocks in an order where each loop is contiguous, and all else runs forwards */

struct node {
    LLVMBasicBlockRef block;
    size_t loop_end; /* if it heads a loop, the index after the loop's last block; else 0 */
};

struct flow {
    struct node *nodes;
    size_t count;
    struct map *indices;
};

struct flow flow_of(LLVMValueRef function);
size_t flow_index(const struct flow *flow, LLVMBasicBlockRef block);
void flow_free(struct flow *flow);

/* ---- The passes, and what they share */

void prepare_module(struct lowering *l);
bool is_kernel(LLVMValueRef function);

/* Replaces a call or an operation that concerns one lane by what the CPU has. */
void lower_scalar(struct lowering *l, LLVMValueRef instruction);
void lower_assembly(struct lowering *l, LLVMValueRef call);

/* Whether the runtime library replaces this function of AMD's device libraries. */
bool is_replaced(const char *name);
unsigned call_effects(const char *name);

/* The index of the operand that a shuffle moves, or -1 for any other instruction. */
int shuffled_operand(LLVMValueRef instruction);
void lower_runtime_call(struct lowering *l, LLVMValueRef call);
void build_lacks(struct lowering *l, LLVMValueRef call, const char *name);

void mark_lockstep(const struct flow *flow);
unsigned effects_of(struct lowering *l, LLVMValueRef instruction);
void summarize_functions(struct lowering *l);
void track_shuffles(struct lowering *l, const struct flow *flow);

/* The pointer that a load, a store or an atomic operation uses, or null. */
LLVMValueRef accessed_pointer(LLVMValueRef instruction);
void check_access(struct lowering *l, LLVMValueRef instruction, bool is_signal);
void synchronize(struct lowering *l, const struct flow *flow);
void place_shared_memory(struct lowering *l);
void describe_image(struct lowering *l);

#endif
