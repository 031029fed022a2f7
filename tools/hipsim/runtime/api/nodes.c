/* The kinds of graph nodes: adding one, and changing it in a graph or in an executable graph. */
#include "array.h"
#include "graph.h"

struct kernel_parameters {
    struct dim3 block;
    void **extra;
    const void *function;
    struct dim3 grid;
    void **arguments;
    unsigned dynamic_bytes;
};

struct fill_parameters {
    char *to;
    unsigned value_size;
    size_t height, pitch;
    unsigned value;
    size_t width;
};

struct host_parameters {
    void (*function)(void *data);
    void *data;
};

struct allocation_parameters {
    char pool_properties[88];
    const void *access;
    size_t access_count, size;
    void *pointer;
};

static int kernel(struct operation *operation, const struct kernel_parameters *p)
{
    if (!p)
        return fail(INVALID_VALUE);
    return describe_launch(operation, &(struct launch_request){p->function, p->grid, p->block,
                                                               p->dynamic_bytes, p->arguments,
                                                               p->extra, false});
}

static int fill(struct operation *operation, const struct fill_parameters *p)
{
    if (!p || (p->value_size != 1 && p->value_size != 2 && p->value_size != 4))
        return fail(INVALID_VALUE);
    return describe_fill(operation, (struct region){p->to, p->pitch, 0}, p->value, p->value_size,
                         (struct size3){p->width, p->height, 1});
}

static int copy1d(struct operation *operation, char *to, char *from, size_t size)
{
    return describe_copy(operation, (struct region){.start = to}, (struct region){.start = from},
                         (struct size3){size, 1, 1});
}

static int copy_symbol(struct operation *operation, const void *symbol, char *other, size_t size,
                       size_t offset, bool is_to_symbol)
{
    char *variable;
    int status = symbol_range(&variable, symbol, offset, size);
    if (status != SUCCESS)
        return status;
    return copy1d(operation, is_to_symbol ? variable : other, is_to_symbol ? other : variable,
                  size);
}

static int host(struct operation *operation, const struct host_parameters *p)
{
    if (!p || !p->function)
        return fail(INVALID_VALUE);
    *operation = (struct operation){HOST, .function = p->function, .data = p->data};
    return SUCCESS;
}

static int about(struct operation *operation, enum operation_kind kind, void *object)
{
    *operation =
        (struct operation){kind, .data = kind == CHILD && object ? graph_clone(object) : object};
    return object || kind == EMPTY ? SUCCESS : fail(INVALID_VALUE);
}

static int allocation(struct operation *operation, struct allocation_parameters *p)
{
    if (!p)
        return fail(INVALID_VALUE);
    p->pointer = memory_allocate(p->size, MEMORY_OF_GRAPH, 0);
    return p->pointer ? about(operation, ALLOCATE, p->pointer) : fail(OUT_OF_MEMORY);
}

static int add(struct node **node, struct graph *graph, struct node **after, size_t count,
               struct operation *operation)
{
    if (node && graph_has(graph, after, count))
        return ANSWER(node, graph_add(graph, &(struct nodes){after, count}, operation));
    operation_free(operation);
    return fail(INVALID_VALUE);
}

static int change(struct node *node, struct operation *operation)
{
    bool fits = node && node->operation.kind == operation->kind;
    operation_free(fits ? &node->operation : operation);
    if (fits)
        node->operation = *operation;
    return fits ? SUCCESS : fail(INVALID_VALUE);
}

/* `describe` fills in `operation` from the parameters. */
#define ADDER(name, parameters, describe)                                                          \
    API name(struct node **node, struct graph *graph, struct node **after, size_t count,           \
             UNWRAP parameters)                                                                    \
    {                                                                                              \
        struct operation operation;                                                                \
        int status = describe;                                                                     \
        return status == SUCCESS ? add(node, graph, after, count, &operation) : status;            \
    }

#define NODE_KIND(kind, setter, variant, parameters, describe)                                     \
    ADDER(hipGraphAdd##kind##Node##variant, parameters, describe)                                  \
    API hipGraph##kind##Node##setter##variant(struct node *node, UNWRAP parameters)                \
    {                                                                                              \
        struct operation operation;                                                                \
        int status = describe;                                                                     \
        return status == SUCCESS ? change(node, &operation) : status;                              \
    }                                                                                              \
    API hipGraphExec##kind##Node##setter##variant(struct graph *graph, struct node *node,          \
                                                  UNWRAP parameters)                               \
    {                                                                                              \
        struct operation operation;                                                                \
        int status = describe;                                                                     \
        return status == SUCCESS ? change(copy_of(graph, node), &operation) : status;              \
    }

NODE_KIND(Kernel, SetParams, , (const struct kernel_parameters *p), kernel(&operation, p))
NODE_KIND(Memset, SetParams, , (const struct fill_parameters *p), fill(&operation, p))
NODE_KIND(Memcpy, SetParams, , (const struct copy3d *p), describe_copy3d(&operation, p))
NODE_KIND(Memcpy, SetParams, 1D, (char *to, char *from, size_t size),
          copy1d(&operation, to, from, size))
NODE_KIND(Memcpy, SetParams, ToSymbol, (const void *symbol, char *from, size_t size, size_t offset),
          copy_symbol(&operation, symbol, from, size, offset, true))
NODE_KIND(Memcpy, SetParams, FromSymbol, (char *to, const void *symbol, size_t size, size_t offset),
          copy_symbol(&operation, symbol, to, size, offset, false))
NODE_KIND(Host, SetParams, , (const struct host_parameters *p), host(&operation, p))
NODE_KIND(ChildGraph, SetParams, , (struct graph * child), about(&operation, CHILD, child))
NODE_KIND(EventRecord, SetEvent, , (void *event), about(&operation, RECORD, event))
NODE_KIND(EventWait, SetEvent, , (void *event), about(&operation, WAIT, event))
ADDER(hipGraphAddMemAllocNode, (struct allocation_parameters * p), allocation(&operation, p))
ADDER(hipGraphAddMemFreeNode, (void *pointer), about(&operation, RELEASE, pointer))

API hipGraphAddEmptyNode(struct node **node, struct graph *graph, struct node **after, size_t count)
{
    return add(node, graph, after, count, &(struct operation){.kind = EMPTY});
}

API hipGraphKernelNodeGetParams(struct node *node, struct kernel_parameters *p)
{
    if (!node || node->operation.kind != KERNEL)
        return fail(INVALID_VALUE);
    const struct launch *launch = &node->operation.launch;
    const struct kernel *called = launch->kernel;
    node->arguments =
        need(reallocarray(node->arguments, called->parameter_count + 1, sizeof(void *)));
    for (size_t i = 0; i < called->parameter_count; i++)
        node->arguments[i] = (char *)launch->arguments + called->parameters[i].offset;
    return ANSWER(
        p, ((struct kernel_parameters){launch->block, NULL, node->operation.data, launch->grid,
                                       node->arguments, launch->dynamic_bytes}));
}

API hipGraphChildGraphNodeGetGraph(const struct node *node, void **object)
{
    return node ? ANSWER(object, node->operation.data) : fail(INVALID_VALUE);
}
ALIAS(hipGraphEventRecordNodeGetEvent, hipGraphChildGraphNodeGetGraph);
ALIAS(hipGraphEventWaitNodeGetEvent, hipGraphChildGraphNodeGetGraph);
ALIAS(hipGraphMemFreeNodeGetParams, hipGraphChildGraphNodeGetGraph);
