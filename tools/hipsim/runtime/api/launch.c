/* Launches, their limits, and what a program can ask about a kernel. */
#include "api.h"

enum { ARGUMENT_ALIGNMENT = 256, CONFIGURATION_DEPTH = 16 };

/* <<<...>>> pushes one of these. The kernel's arguments may launch others before it is popped. */
static _Thread_local struct configuration {
    struct dim3 grid, block;
    size_t dynamic_bytes;
    struct stream *stream;
} configurations[CONFIGURATION_DEPTH];
static THREAD_LOCAL unsigned depth;

API __hipPushCallConfiguration(struct dim3 grid, struct dim3 block, size_t dynamic_bytes,
                               struct stream *stream)
{
    configurations[depth++ % CONFIGURATION_DEPTH] =
        (struct configuration){grid, block, dynamic_bytes, stream};
    return SUCCESS;
}

API __hipPopCallConfiguration(struct dim3 *grid, struct dim3 *block, size_t *dynamic_bytes,
                              struct stream **stream)
{
    const struct configuration *top = &configurations[--depth % CONFIGURATION_DEPTH];
    *grid = top->grid;
    *block = top->block;
    *dynamic_bytes = top->dynamic_bytes;
    *stream = top->stream;
    return SUCCESS;
}

static double volume(struct dim3 size)
{
    return (double)size.x * size.y * size.z;
}

static int check_limits(const struct kernel *kernel, const struct launch_request *request)
{
    struct dim3 grid = request->grid, block = request->block;
    const char *arch = settings.gpu->arch;
    if (volume(grid) == 0 || volume(block) == 0)
        return INVALID_CONFIGURATION;
    if (volume(block) > kernel->max_threads) {
        launch_finding(kernel, "a block of %.0f threads, where %s allows %zu", volume(block),
                       kernel->max_threads < MAX_THREADS ? "__launch_bounds__" : arch,
                       kernel->max_threads);
        return INVALID_CONFIGURATION;
    }
    if (grid.x > INT32_MAX || grid.y > MAX_GRID_YZ || grid.z > MAX_GRID_YZ ||
        (uint64_t)grid.x * block.x > UINT32_MAX) {
        launch_finding(kernel,
                       "a grid of %u,%u,%u blocks of %u,%u,%u threads, where %s allows fewer than "
                       "2^32 threads in x and %d blocks in y and z",
                       grid.x, grid.y, grid.z, block.x, block.y, block.z, arch, MAX_GRID_YZ);
        return INVALID_CONFIGURATION;
    }
    if (request->dynamic_bytes > MAX_SHARED - kernel->shared_bytes) {
        launch_finding(kernel, "%zu bytes of shared memory, where %s has %d",
                       request->dynamic_bytes + kernel->shared_bytes, arch, MAX_SHARED);
        return INVALID_VALUE;
    }
    int most = settings.gpu->units * blocks_per_unit(kernel, volume(block), request->dynamic_bytes);
    if (request->is_cooperative && volume(grid) > most) {
        launch_finding(kernel, "a cooperative launch of %.0f blocks, where %s holds %d",
                       volume(grid), arch, most);
        return COOPERATIVE_TOO_LARGE;
    }
    return SUCCESS;
}

/* `extra` is a list of keys and values, of which one is a buffer that holds the arguments. */
static const char *find_buffer(void **extra)
{
    enum { BUFFER = 1, END = 3 };
    for (; extra && *extra && (uintptr_t)*extra != END; extra += 2)
        if ((uintptr_t)*extra == BUFFER)
            return extra[1];
    return NULL;
}

int describe_launch(struct operation *operation, const struct launch_request *request)
{
    const struct function *function = function_find(request->function);
    if (!function)
        return fail(INVALID_FUNCTION);
    const struct kernel *kernel = function->kernel;
    const char *buffer = find_buffer(request->extra);
    int status = check_limits(kernel, request);
    if (status != SUCCESS || (kernel->parameter_count && !request->arguments && !buffer))
        return fail(status != SUCCESS ? status : INVALID_VALUE);
    size_t size = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++)
        size = kernel->parameters[i].offset + kernel->parameters[i].size;
    char *packed = arguments_allocate(size);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        struct extent place = kernel->parameters[i];
        memcpy(packed + place.offset, buffer ? buffer + place.offset : request->arguments[i],
               place.size);
    }
    *operation = (struct operation){KERNEL,
                                    .launch = {function->image, kernel, request->grid,
                                               request->block, request->dynamic_bytes, size, packed,
                                               request->is_cooperative},
                                    .data = (void *)request->function};
    return SUCCESS;
}

void *arguments_allocate(size_t size)
{
    return need(aligned_alloc(ARGUMENT_ALIGNMENT, round_up(size + 1, ARGUMENT_ALIGNMENT)));
}

static int launch(struct launch_request request, struct stream *stream)
{
    struct operation operation;
    int status = describe_launch(&operation, &request);
    return status == SUCCESS ? submit(stream, &operation) : status;
}

API hipLaunchKernel(const void *function, struct dim3 grid, struct dim3 block, void **arguments,
                    size_t bytes, struct stream *stream)
{
    return launch((struct launch_request){function, grid, block, bytes, arguments, NULL, false},
                  stream);
}
ALIAS(hipLaunchKernel_spt, hipLaunchKernel);

API hipLaunchCooperativeKernel(const void *function, struct dim3 grid, struct dim3 block,
                               void **arguments, unsigned bytes, struct stream *stream)
{
    return launch((struct launch_request){function, grid, block, bytes, arguments, NULL, true},
                  stream);
}

ALIAS(hipLaunchCooperativeKernel_spt, hipLaunchCooperativeKernel);

struct launch_attribute {
    int id, padding, value[16];
};

struct launch_configuration {
    struct configuration basic;
    const struct launch_attribute *attributes;
    unsigned count;
};

API hipLaunchKernelExC(const struct launch_configuration *configuration, const void *function,
                       void **arguments)
{
    enum { COOPERATIVE = 2 };
    if (!configuration)
        return fail(INVALID_VALUE);
    const struct configuration *c = &configuration->basic;
    struct launch_request request = {function,  c->grid, c->block, c->dynamic_bytes,
                                     arguments, NULL,    false};
    for (unsigned i = 0; i < configuration->count; i++)
        if (configuration->attributes[i].id == COOPERATIVE)
            request.is_cooperative = configuration->attributes[i].value[0];
    return launch(request, c->stream);
}

API hipModuleLaunchKernel(const void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                          unsigned by, unsigned bz, unsigned bytes, struct stream *stream,
                          void **arguments, void **extra)
{
    return launch(
        (struct launch_request){
            function, {gx, gy, gz}, {bx, by, bz}, bytes, arguments, extra, false},
        stream);
}

API hipModuleLaunchCooperativeKernel(const void *function, unsigned gx, unsigned gy, unsigned gz,
                                     unsigned bx, unsigned by, unsigned bz, unsigned bytes,
                                     struct stream *stream, void **arguments)
{
    return hipLaunchCooperativeKernel(function, (struct dim3){gx, gy, gz},
                                      (struct dim3){bx, by, bz}, arguments, bytes, stream);
}

struct function_attributes {
    int binary_version, cache_mode;
    size_t constant_bytes, private_bytes;
    int max_dynamic_bytes, max_threads, registers, carveout, ptx_version;
    size_t shared_bytes;
};

/* No registers are allocated, so the count is nominal and never limits occupancy. */
API hipFuncGetAttributes(struct function_attributes *attributes, const void *key)
{
    const struct function *function = function_find(key);
    if (!function)
        return fail(INVALID_FUNCTION);
    const struct kernel *kernel = function->kernel;
    int version = settings.gpu->major * 10 + settings.gpu->minor;
    return ANSWER(attributes, ((struct function_attributes){version, 0, 0, kernel->private_bytes,
                                                            MAX_SHARED - kernel->shared_bytes,
                                                            kernel->max_threads, 32, 0, version,
                                                            kernel->shared_bytes}));
}

API hipFuncGetAttribute(int *value, unsigned which, const void *function)
{
    struct function_attributes a;
    if (hipFuncGetAttributes(&a, function) != SUCCESS)
        return INVALID_FUNCTION;
    const int values[] = {a.max_threads,       a.shared_bytes, a.constant_bytes, a.private_bytes,
                          a.registers,         a.ptx_version,  a.binary_version, a.cache_mode,
                          a.max_dynamic_bytes, a.carveout};
    return which < COUNT(values) ? ANSWER(value, values[which]) : fail(INVALID_VALUE);
}

API hipFuncSetAttribute(const void *key, int which, int value)
{
    enum { MAX_DYNAMIC_BYTES = 8 };
    const struct function *function = function_find(key);
    if (!function)
        return fail(INVALID_FUNCTION);
    if (which == MAX_DYNAMIC_BYTES && (size_t)value > MAX_SHARED - function->kernel->shared_bytes)
        return fail(INVALID_VALUE);
    return SUCCESS;
}

SUCCEEDS(hipFuncSetCacheConfig)
SUCCEEDS(hipFuncSetSharedMemConfig)

API hipOccupancyMaxActiveBlocksPerMultiprocessor(int *count, const void *key, int threads,
                                                 size_t bytes)
{
    const struct function *function = function_find(key);
    if (!function || threads <= 0)
        return fail(function ? INVALID_VALUE : INVALID_FUNCTION);
    return ANSWER(count,
                  threads > MAX_THREADS ? 0 : blocks_per_unit(function->kernel, threads, bytes));
}
ALIAS(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
      hipOccupancyMaxActiveBlocksPerMultiprocessor);
ALIAS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
      hipOccupancyMaxActiveBlocksPerMultiprocessor);
ALIAS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
      hipOccupancyMaxActiveBlocksPerMultiprocessor);

API hipOccupancyMaxPotentialBlockSize(int *blocks, int *threads, const void *key, size_t bytes,
                                      int limit)
{
    const struct function *function = function_find(key);
    if (!function || !threads)
        return fail(function ? INVALID_VALUE : INVALID_FUNCTION);
    int most = function->kernel->max_threads;
    *threads = limit > 0 && limit < most ? limit : most;
    return ANSWER(blocks, settings.gpu->units * blocks_per_unit(function->kernel, *threads, bytes));
}
ALIAS(hipModuleOccupancyMaxPotentialBlockSize, hipOccupancyMaxPotentialBlockSize);
ALIAS(hipModuleOccupancyMaxPotentialBlockSizeWithFlags, hipOccupancyMaxPotentialBlockSize);

EXPORT const char *hipKernelNameRef(const void *key)
{
    const struct function *function = function_find(key);
    return function ? function->kernel->symbol : NULL;
}
ALIAS(hipKernelNameRefByPtr, hipKernelNameRef);
