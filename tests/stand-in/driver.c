/* The part of OpenCL that gpuport calls. Each command is done before it returns. */
#include "stand-in.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { GUARD = 1 << 16, ALIGNMENT = 128 };

static cl_icd_dispatch table;
static struct _cl_platform_id {
    const cl_icd_dispatch *table;
} the_platform = {&table};
static struct _cl_device_id {
    const cl_icd_dispatch *table;
} the_device = {&table};

struct object {
    const cl_icd_dispatch *table;
    _Atomic cl_uint references;
    void (*destroy)(void *);
};
struct _cl_context {
    struct object object;
};
struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_command_queue_properties properties;
};
struct _cl_event {
    struct object object;
    cl_ulong time;
};
struct _cl_mem {
    struct object object;
    char *bytes, *mapping;
    size_t size, mapped;
    struct image image;
    cl_mem parent;
};
struct _cl_program {
    struct object object;
    char *source, *log;
    struct module module;
};
struct _cl_kernel {
    struct object object;
    cl_program program;
    const struct entry *entry;
    _Alignas(128) char values[MOST_PARAMETERS][1024];
};

static void *create(size_t size, void (*destroy)(void *), cl_int *code)
{
    struct object *object =
        aligned_alloc(ALIGNMENT, (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
    if (!object)
        abort();
    memset(object, 0, size);
    *object = (struct object){&table, 1, destroy};
    if (code)
        *code = CL_SUCCESS;
    return object;
}

static void *refuse(cl_int why, cl_int *code)
{
    if (code)
        *code = why;
    return NULL;
}

static cl_int retain(void *handle)
{
    ((struct object *)handle)->references++;
    return CL_SUCCESS;
}

static cl_int release(void *handle)
{
    struct object *object = handle;
    if (--object->references > 0)
        return CL_SUCCESS;
    if (object->destroy)
        object->destroy(object);
    free(object);
    return CL_SUCCESS;
}

static cl_int succeed(void)
{
    return CL_SUCCESS;
}

/* The end of every query. */
#define QUERY cl_uint query, size_t room, void *to, size_t *size
#define GIVE(type, value) give(&(type){value}, sizeof(type), room, to, size)
#define GIVE_TEXT(text) give(text, strlen(text) + 1, room, to, size)

static cl_int give(const void *answer, size_t bytes, size_t room, void *to, size_t *size)
{
    if (bytes == 0 || (to && room < bytes))
        return CL_INVALID_VALUE;
    if (to)
        memcpy(to, answer, bytes);
    if (size)
        *size = bytes;
    return CL_SUCCESS;
}

/* The end of every command. */
#define EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *event

static cl_int done(cl_event *event)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (event) {
        *event = create(sizeof **event, NULL, NULL);
        (*event)->time = (cl_ulong)now.tv_sec * 1000000000 + (cl_ulong)now.tv_nsec;
    }
    return CL_SUCCESS;
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms)
        *platforms = &the_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static cl_int get_platform_info(cl_platform_id platform, QUERY)
{
    return GIVE_TEXT(query == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                     : query == CL_PLATFORM_VERSION  ? "OpenCL 1.2 stand-in"
                                                     : "stand-in");
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                          cl_device_id *devices, cl_uint *count)
{
    if (devices)
        *devices = &the_device;
    if (count)
        *count = 1;
    return type & CL_DEVICE_TYPE_GPU ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int get_device_info(cl_device_id device, QUERY)
{
    const void *answer;
    size_t bytes = device_answer(query, &answer);
    return query == CL_DEVICE_PLATFORM ? GIVE(cl_platform_id, &the_platform)
                                       : give(answer, bytes, room, to, size);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *code)
{
    return create(sizeof(struct _cl_context), NULL, code);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *code)
{
    cl_command_queue queue = create(sizeof *queue, NULL, code);
    queue->context = context;
    queue->properties = properties;
    return queue;
}

static cl_int get_queue_info(cl_command_queue queue, QUERY)
{
    return query == CL_QUEUE_CONTEXT      ? GIVE(cl_context, queue->context)
           : query == CL_QUEUE_DEVICE     ? GIVE(cl_device_id, &the_device)
           : query == CL_QUEUE_PROPERTIES ? GIVE(cl_command_queue_properties, queue->properties)
                                          : GIVE(cl_uint, queue->object.references);
}

static cl_int get_event_info(cl_event event, QUERY)
{
    return GIVE(cl_int, CL_COMPLETE);
}

/* Every command takes a microsecond, so that no time here can pass for a GPU's. */
static cl_int get_profile(cl_event event, QUERY)
{
    return GIVE(cl_ulong, event->time + (query == CL_PROFILING_COMMAND_END ? 1000 : 0));
}

/* ---- Memory */

static void destroy_memory(void *handle)
{
    cl_mem memory = handle;
    if (memory->parent)
        release(memory->parent);
    else
        munmap(memory->mapping, memory->mapped);
}

/* It ends at a page that faults, and begins full of NaN. */
static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *code)
{
    size_t open = (size + GUARD - 1) / GUARD * GUARD;
    char *mapping = mmap(NULL, open + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping + GUARD, open, PROT_READ | PROT_WRITE))
        return refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE, code);
    cl_mem memory = create(sizeof *memory, destroy_memory, code);
    memory->mapping = mapping;
    memory->mapped = open + 2 * GUARD;
    memory->bytes = mapping + GUARD + (open - size) / ALIGNMENT * ALIGNMENT;
    memory->size = size;
    memset(memory->bytes, 0xff, size);
    if (flags & CL_MEM_COPY_HOST_PTR)
        memcpy(memory->bytes, host, size);
    return memory;
}

static cl_mem create_part(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                          const void *shape, cl_int *code)
{
    const cl_buffer_region *region = shape;
    if (region->origin % ALIGNMENT)
        return refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, code);
    cl_mem memory = create(sizeof *memory, destroy_memory, code);
    retain(memory->parent = parent);
    memory->bytes = parent->bytes + region->origin;
    memory->size = region->size;
    return memory;
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *code)
{
    bool is_half = format->image_channel_data_type == CL_HALF_FLOAT;
    size_t size = shape->image_width * shape->image_height * (is_half ? 8 : 16);
    cl_mem memory = has_fault("images") ? refuse(CL_IMAGE_FORMAT_NOT_SUPPORTED, code)
                                        : create_buffer(context, flags, size, host, code);
    if (memory)
        memory->image = (struct image){memory->bytes, (int)shape->image_width,
                                       (int)shape->image_height, is_half};
    return memory;
}

static cl_int get_memory_info(cl_mem memory, QUERY)
{
    return query == CL_MEM_SIZE ? GIVE(size_t, memory->size) : CL_INVALID_VALUE;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                          size_t size, void *host, EVENTS)
{
    memcpy(host, memory->bytes + offset, size);
    return done(event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                           size_t size, const void *host, EVENTS)
{
    memcpy(memory->bytes + offset, host, size);
    return done(event);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem memory, const void *pattern, size_t length,
                          size_t offset, size_t size, EVENTS)
{
    for (size_t i = 0; i < size; i += length)
        memcpy(memory->bytes + offset + i, pattern, length);
    return done(event);
}

static cl_int copy_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                            const size_t *origin, const size_t *region, EVENTS)
{
    if (region[0] != (size_t)image->image.width || region[1] != (size_t)image->image.height ||
        offset + image->size > buffer->size)
        return CL_INVALID_VALUE;
    memcpy(image->bytes, buffer->bytes + offset, image->size);
    return done(event);
}

static void *map_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_map_flags flags,
                        size_t offset, size_t size, EVENTS, cl_int *code)
{
    refuse(done(event), code);
    return memory->bytes + offset;
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *host, EVENTS)
{
    return done(event);
}

static cl_int mark(cl_command_queue queue, EVENTS)
{
    return done(event);
}

/* ---- Programs. A binary is the source */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void destroy_program(void *handle)
{
    cl_program program = handle;
    if (program->module.library)
        dlclose(program->module.library);
    free(program->source);
    free(program->log);
}

static cl_program create_program(const char *text, size_t length, const char *end, cl_int *code)
{
    cl_program program = create(sizeof *program, destroy_program, code);
    if (asprintf(&program->source, "%.*s%s", (int)length, text, end) < 0)
        abort();
    return program;
}

/* NVIDIA's binaries name their target. */
static cl_program from_source(cl_context context, cl_uint count, const char **texts,
                              const size_t *lengths, cl_int *code)
{
    return create_program(*texts, lengths ? *lengths : strlen(*texts),
                          device_is("sm_90") ? "\n// .target sm_90\n" : "", code);
}

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                              const size_t *lengths, const unsigned char **binaries,
                              cl_int *statuses, cl_int *code)
{
    return create_program((const char *)*binaries, *lengths, "", code);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data)
{
    size_t size;
    FILE *log = open_memstream(&program->log, &size);
    pthread_mutex_lock(&lock);
    bool is_built = module_build(program->source, options, &program->module, log);
    pthread_mutex_unlock(&lock);
    fclose(log);
    return is_built ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

static cl_int get_build_info(cl_program program, cl_device_id device, QUERY)
{
    return GIVE_TEXT(program->log ? program->log : "");
}

static cl_int get_program_info(cl_program program, QUERY)
{
    if (query == CL_PROGRAM_BINARIES) {
        memcpy(*(char **)to, program->source, strlen(program->source) + 1);
        return CL_SUCCESS;
    }
    return query == CL_PROGRAM_DEVICES ? GIVE(cl_device_id, &the_device)
                                       : GIVE(size_t, strlen(program->source) + 1);
}

static void destroy_kernel(void *handle)
{
    release(((cl_kernel)handle)->program);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code)
{
    for (const struct entry *entry = program->module.entries; entry->call; entry++)
        if (strcmp(entry->name, name) == 0) {
            cl_kernel kernel = create(sizeof *kernel, destroy_kernel, code);
            retain(kernel->program = program);
            kernel->entry = entry;
            return kernel;
        }
    return refuse(CL_INVALID_KERNEL_NAME, code);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (index >= MOST_PARAMETERS || size > sizeof *kernel->values)
        return CL_INVALID_ARG_SIZE;
    memset(kernel->values[index], 0, size);
    if (value)
        memcpy(kernel->values[index], value, size);
    return CL_SUCCESS;
}

/* For the entries of kernels, which know the parameters that are pointers. */
EXPORT void *standin_memory(cl_mem *argument)
{
    cl_mem memory = *argument;
    return !memory ? NULL : memory->image.pixels ? (void *)&memory->image : memory->bytes;
}

static size_t most_group_size(void)
{
    return has_fault("small-groups") ? 64 : strtoul(device_text("group_size"), NULL, 10);
}

/* Whatever a kernel can take, NVIDIA's driver says 256. */
static cl_int get_kernel_info(cl_kernel kernel, cl_device_id device, QUERY)
{
    return query != CL_KERNEL_WORK_GROUP_SIZE
               ? CL_INVALID_VALUE
               : GIVE(size_t, device_is("sm_") ? 256 : most_group_size());
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, EVENTS)
{
    struct range range = {dimensions, {1, 1, 1}, {1, 1, 1}};
    void *arguments[MOST_PARAMETERS];
    for (cl_uint i = 0; i < dimensions; i++) {
        range.global[i] = global[i];
        range.local[i] = local ? local[i] : 1;
        if (range.global[i] % range.local[i])
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    size_t size = range.local[0] * range.local[1] * range.local[2];
    if (size > most_group_size() || size > MOST_ITEMS ||
        (kernel->entry->group_size && size != kernel->entry->group_size))
        return CL_INVALID_WORK_GROUP_SIZE;
    for (int i = 0; i < MOST_PARAMETERS; i++)
        arguments[i] = kernel->values[i];
    pthread_mutex_lock(&lock);
    bool has_run = run_kernel(&kernel->program->module, kernel->entry, arguments, &range);
    pthread_mutex_unlock(&lock);
    return has_run ? done(event) : CL_INVALID_OPERATION;
}

#define ANY(function) ((void *)(function))
#define COUNTED(name) .clRetain##name = ANY(retain), .clRelease##name = ANY(release)

static cl_icd_dispatch table = {
    .clGetPlatformInfo = get_platform_info,
    .clGetDeviceIDs = get_devices,
    .clGetDeviceInfo = get_device_info,
    .clCreateContext = create_context,
    .clCreateCommandQueue = create_queue,
    .clGetCommandQueueInfo = get_queue_info,
    .clGetEventInfo = get_event_info,
    .clGetEventProfilingInfo = get_profile,
    .clCreateBuffer = create_buffer,
    .clCreateSubBuffer = create_part,
    .clCreateImage = create_image,
    .clGetMemObjectInfo = get_memory_info,
    .clEnqueueReadBuffer = read_buffer,
    .clEnqueueWriteBuffer = write_buffer,
    .clEnqueueFillBuffer = fill_buffer,
    .clEnqueueCopyBufferToImage = copy_to_image,
    .clEnqueueMapBuffer = map_buffer,
    .clEnqueueUnmapMemObject = unmap,
    .clEnqueueMarkerWithWaitList = mark,
    .clCreateProgramWithSource = from_source,
    .clCreateProgramWithBinary = from_binary,
    .clBuildProgram = build,
    .clGetProgramBuildInfo = get_build_info,
    .clGetProgramInfo = get_program_info,
    .clCreateKernel = create_kernel,
    .clSetKernelArg = set_argument,
    .clGetKernelWorkGroupInfo = get_kernel_info,
    .clEnqueueNDRangeKernel = launch,
    .clFlush = ANY(succeed),
    .clFinish = ANY(succeed),
    .clWaitForEvents = ANY(succeed),
    .clRetainDevice = ANY(succeed),
    .clReleaseDevice = ANY(succeed),
    .clSetMemObjectDestructorCallback = ANY(succeed),
    COUNTED(Context),
    COUNTED(CommandQueue),
    COUNTED(MemObject),
    COUNTED(Program),
    COUNTED(Kernel),
    COUNTED(Event),
};

EXPORT void *clGetExtensionFunctionAddress(const char *name)
{
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? ANY(get_platforms)
           : strcmp(name, "clGetPlatformInfo") == 0    ? ANY(get_platform_info)
                                                       : NULL;
}
