/*
 * HIP's runtime API. The library is built without HIP's headers, so their types are restated here,
 * with the same layout. Work is done when it is submitted, unless its stream is being captured.
 */
#ifndef HIPSIM_API_H
#define HIPSIM_API_H

#include "../device/device.h"

#include <stdlib.h>

#define API EXPORT int
#define UNWRAP(...) __VA_ARGS__

/* Another name for a function; it may take more arguments, which are then ignored. */
#define ALIAS(name, target) __asm__(".globl " #name "\n.set " #name ", " #target)

/* A function that has nothing to do in a simulation, whatever its arguments. */
#define SUCCEEDS(name)                                                                             \
    API name(void)                                                                                 \
    {                                                                                              \
        return SUCCESS;                                                                            \
    }

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    INVALID_CONFIGURATION = 9,
    INVALID_PITCH = 12,
    INVALID_SYMBOL = 13,
    INVALID_DIRECTION = 21,
    INVALID_FUNCTION = 98,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    UNSUPPORTED_LIMIT = 215,
    FILE_NOT_FOUND = 301,
    INVALID_HANDLE = 400,
    ILLEGAL_STATE = 401,
    NOT_FOUND = 500,
    ALREADY_REGISTERED = 712,
    NOT_REGISTERED = 713,
    COOPERATIVE_TOO_LARGE = 720,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_UNMATCHED = 903,
    UPDATE_FAILURE = 910,
};

/* fail and ANSWER give the status, and keep an error for hipGetLastError. */
extern THREAD_LOCAL int last_error;
static inline int fail(int error)
{
    last_error = error;
    return error;
}
#define ANSWER(pointer, value) ((pointer) ? (*(pointer) = (value), SUCCESS) : fail(INVALID_VALUE))

/* Some enumerations were renumbered in HIP 6. */
static inline bool is_before_hip_6(void)
{
    return settings.hip_version < 60000000;
}

struct size3 {
    size_t x, y, z;
};

struct pitched {
    char *start;
    size_t pitch, width, height;
};

/* One side of a copy, with the distances between its rows and between its slices. */
struct region {
    char *start;
    size_t pitch, slice;
};

/* In the order of HIP 6's hipGraphNodeType. */
enum operation_kind {
    KERNEL,
    COPY,
    FILL,
    HOST,
    CHILD,
    EMPTY,
    WAIT,
    RECORD,
    ALLOCATE = 10,
    RELEASE
};

struct operation {
    enum operation_kind kind;
    struct launch launch;
    struct region to, from;
    struct size3 size; /* x is in bytes */
    uint32_t value, value_size;
    void (*function)(void *data);
    void *data;       /* for `function`; or the kernel, event, graph or allocation */
    size_t data_size; /* if `data` is the operation's own, to be copied and freed with it */
};

struct stream;
struct graph;
struct node;

struct nodes {
    struct node **items;
    size_t count;
};

/* Does the operation, or adds it to the stream's capture. Either way it takes what that owns. */
int submit(struct stream *stream, struct operation *operation);
void perform(const struct operation *operation);
struct operation operation_copy(const struct operation *operation);
void operation_free(struct operation *operation);
bool is_capturing(const struct stream *stream);

void nodes_add(struct nodes *nodes, struct node *node);
struct node *graph_add(struct graph *graph, const struct nodes *after, struct operation *operation);
struct graph *graph_clone(const struct graph *graph);
void graph_run(struct graph *graph);
API hipGraphCreate(struct graph **graph, unsigned flags);
API hipGraphDestroy(struct graph *graph);

/* These check their arguments and fill in an operation. */
int describe_copy(struct operation *operation, struct region to, struct region from,
                  struct size3 size);
int describe_fill(struct operation *operation, struct region to, uint32_t value, size_t value_size,
                  struct size3 size);
struct copy3d;
int describe_copy3d(struct operation *operation, const struct copy3d *copy);

/* `function` is a kernel's address on the host, or a hipFunction_t. */
struct launch_request {
    const void *function;
    struct dim3 grid, block;
    size_t dynamic_bytes;
    void **arguments, **extra;
    bool is_cooperative;
};
int describe_launch(struct operation *operation, const struct launch_request *request);
void *arguments_allocate(size_t size);

struct function {
    const struct image *image;
    const struct kernel *kernel;
};
const struct function *function_find(const void *key);

/* The address of `size` bytes at `offset` in a device variable. */
int symbol_range(char **address, const void *symbol, size_t offset, size_t size);

/* The kernel or variable whose address the variable `name` of a code object holds, or null. */
const char *symbol_pointed_at(const void *code, const char *name);

API hipFree(void *pointer);
API hipMemcpy2DAsync(char *to, size_t to_pitch, char *from, size_t from_pitch, size_t width,
                     size_t height, unsigned direction, struct stream *stream);

#endif
