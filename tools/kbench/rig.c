#include "rig.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <stdlib.h>

enum {
    MIB = 1 << 20,
    GUARD_LINES = 256, /* a tile that overruns C by this many lines still lands in the guard */
    SCAN_BYTES = 64,   /* what `scan` reads at once */
    /* PoCL compiles a kernel again for a grid of 65,536 or more. */
    MOST_ITEMS = 65536 - 128,
};

/* The palette buffer: a palette for each operand, then the background. */
enum { BACKGROUND = OPERANDS * PALETTE };

struct argument {
    size_t size;
    const void *value;
};
#define ARGUMENT(variable) ((struct argument){sizeof(variable), &(variable)})

enum gp_status rig_status(cl_int code, const char *call, struct gp_error *err)
{
    return code == CL_SUCCESS ? GP_OK : gp_cl_fail(err, GP_LAUNCH, call, code);
}

enum gp_status rig_finish(struct rig *rig, struct gp_error *err)
{
    return rig_status(clFinish(rig->queue), "clFinish", err);
}

static void release(struct rig_buffer *buffer)
{
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    *buffer = (struct rig_buffer){0};
}

static enum gp_status reserve(struct rig *rig, struct rig_buffer *buffer, size_t bytes,
                              struct gp_error *err)
{
    cl_int code = CL_SUCCESS;
    if (bytes <= buffer->bytes)
        return GP_OK;
    release(buffer);
    buffer->memory = clCreateBuffer(rig->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    buffer->bytes = buffer->memory ? bytes : 0;
    return rig_status(code, "clCreateBuffer", err);
}

static enum gp_status build_kernels(struct rig *rig, struct gp_error *err)
{
    char *path = gp_data_path("kernels/verify.cl"), *source = NULL;
    size_t size;
    enum gp_status status =
        path ? gp_file_read(path, MIB, &source, &size, err) : gp_fail_memory(err);
    if (status == GP_OK)
        status = gp_cl_build(rig->context, rig->id, source, "", &rig->program, err);
    free(source);
    free(path);
    GP_TRY(status);
    const char *const names[] = {"fill", "fold", "scan"};
    cl_kernel *const kernels[] = {&rig->fill, &rig->fold, &rig->scan};
    for (size_t i = 0; i < GP_COUNT(names); i++) {
        cl_int code;
        *kernels[i] = clCreateKernel(rig->program, names[i], &code);
        GP_TRY(rig_status(code, "clCreateKernel", err));
    }
    return GP_OK;
}

enum gp_status rig_open(struct rig *rig, cl_device_id id, const struct gp_device *device,
                        bool is_profiled, struct gp_error *err)
{
    cl_int code;
    *rig = (struct rig){.id = id, .device = *device, .group = gp_min(device->group_size, 64)};
    rig->context = clCreateContext(NULL, 1, &id, NULL, NULL, &code);
    GP_TRY(rig_status(code, "clCreateContext", err));
    rig->queue =
        clCreateCommandQueue(rig->context, id, is_profiled ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    GP_TRY(rig_status(code, "clCreateCommandQueue", err));
    GP_TRY(reserve(rig, &rig->palette, (BACKGROUND + 1) * sizeof(cl_ulong), err));
    GP_TRY(reserve(rig, &rig->flag, sizeof(cl_uint), err));
    return build_kernels(rig, err);
}

static void release_c(struct rig *rig)
{
    if (rig->c)
        clReleaseMemObject(rig->c);
    rig->c = NULL;
}

void rig_unload(struct rig *rig)
{
    release_c(rig);
    for (int operand = 0; operand < OPERANDS; operand++)
        release(&rig->operand[operand]);
}

void rig_close(struct rig *rig)
{
    rig_unload(rig);
    release(&rig->palette);
    release(&rig->ranges);
    release(&rig->flag);
    release(&rig->ballast);
    clReleaseKernel(rig->fill);
    clReleaseKernel(rig->fold);
    clReleaseKernel(rig->scan);
    clReleaseProgram(rig->program);
    clReleaseCommandQueue(rig->queue);
    clReleaseContext(rig->context);
}

size_t rig_held_bytes(const struct rig *rig)
{
    size_t bytes = 0;
    for (int operand = 0; operand < OPERANDS; operand++)
        bytes += rig->operand[operand].bytes;
    return bytes;
}

int64_t rig_operand_bytes(const struct gp_problem *problem, int operand)
{
    int64_t size = gp_dtype_bytes(operand_dtype(problem, operand));
    int64_t elements =
        operand != BIAS ? gp_problem_elements(problem, operand) : gp_problem_bias_elements(problem);
    int64_t guards = 4096;
    if (operand == GP_C)
        guards = 2 * RIG_FRONT + gp_min(GUARD_LINES * problem->layout[GP_C].ld * size, 16 * MIB);
    return gp_round_up(elements * size + guards, SCAN_BYTES);
}

int64_t rig_problem_bytes(const struct gp_problem *problem)
{
    int64_t bytes = 0;
    for (int operand = 0; operand < OPERANDS; operand++)
        bytes += rig_operand_bytes(problem, operand);
    return bytes;
}

enum gp_status rig_fit(const struct gp_problem *problem, const struct gp_device *device,
                       struct gp_error *err)
{
    static const char *const names[] = {"A", "B", "C", "the bias"};
    for (int operand = 0; operand < OPERANDS; operand++)
        if (rig_operand_bytes(problem, operand) > device->buffer_bytes)
            return gp_fail_as(err, GP_UNFIT,
                              "%s needs %" PRId64 " MiB, and the device's largest buffer has "
                              "%" PRId64 " MiB",
                              names[operand], gp_ceil_div(rig_operand_bytes(problem, operand), MIB),
                              device->buffer_bytes / MIB);
    if (rig_problem_bytes(problem) > device->global_bytes)
        return gp_fail_as(err, GP_UNFIT,
                          "the operands need %" PRId64 " MiB, and the device has %" PRId64 " MiB",
                          gp_ceil_div(rig_problem_bytes(problem), MIB), device->global_bytes / MIB);
    return trial_fit(problem, err);
}

/* The kernels loop over their work, so `items` is only the most that could be busy. */
static enum gp_status launch(struct rig *rig, cl_kernel kernel, const struct argument *arguments,
                             size_t count, int64_t items, struct gp_error *err)
{
    int64_t most = rig->device.features & GP_FEATURE_CPU ? MOST_ITEMS : 1 << 22;
    size_t global = gp_round_up(gp_min(items, most), (int64_t)rig->group);
    if (items == 0)
        return GP_OK;
    for (size_t i = 0; i < count; i++)
        GP_TRY(rig_status(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value),
                          "clSetKernelArg", err));
    return rig_status(
        clEnqueueNDRangeKernel(rig->queue, kernel, 1, NULL, &global, &rig->group, 0, NULL, NULL),
        "clEnqueueNDRangeKernel", err);
}

static enum gp_status flood(struct rig *rig, cl_mem memory, size_t bytes, cl_uint pattern,
                            struct gp_error *err)
{
    return rig_status(
        clEnqueueFillBuffer(rig->queue, memory, &pattern, sizeof pattern, 0, bytes, 0, NULL, NULL),
        "clEnqueueFillBuffer", err);
}

static enum gp_status fetch(struct rig *rig, cl_mem memory, size_t bytes, void *data,
                            struct gp_error *err)
{
    return rig_status(
        clEnqueueReadBuffer(rig->queue, memory, CL_TRUE, 0, bytes, data, 0, NULL, NULL),
        "clEnqueueReadBuffer", err);
}

static enum gp_status fill(struct rig *rig, const struct trial *trial, int operand, cl_uint first,
                           struct gp_error *err)
{
    const struct lattice *at = &trial->lattice[operand];
    cl_ulong front = operand == GP_C ? RIG_FRONT : 0;
    cl_uint bytes = word_bytes(operand_dtype(&trial->problem, operand));
    cl_uint mask = first == BACKGROUND ? 0 : PALETTE - 1;
    const struct argument arguments[] = {
        ARGUMENT(rig->operand[operand].memory), ARGUMENT(front), ARGUMENT(bytes), ARGUMENT(*at),
        ARGUMENT(rig->palette.memory),          ARGUMENT(first), ARGUMENT(mask),
    };
    return launch(rig, rig->fill, arguments, GP_COUNT(arguments),
                  at->items * gp_ceil_div(at->lines, 8) * at->length, err);
}

/* A kernel may write back what it read, changed only by arithmetic: no one pattern shows all. */
uint32_t rig_background(const struct trial *trial)
{
    return trial->kind == TRIAL_INTEGERS ? 0xc5c5c5c5
                                         : word_fragile_pattern(trial->problem.out_dtype);
}

static enum gp_status reserve_operands(struct rig *rig, const struct gp_problem *problem,
                                       struct gp_error *err)
{
    cl_int code = CL_SUCCESS;
    if ((int64_t)rig_held_bytes(rig) + rig_problem_bytes(problem) > rig->device.global_bytes)
        rig_unload(rig);
    if ((size_t)rig_operand_bytes(problem, GP_C) > rig->operand[GP_C].bytes)
        release_c(rig);
    for (int operand = 0; operand < OPERANDS; operand++)
        GP_TRY(reserve(rig, &rig->operand[operand], rig_operand_bytes(problem, operand), err));
    cl_buffer_region region = {RIG_FRONT, rig->operand[GP_C].bytes - RIG_FRONT};
    if (!rig->c)
        rig->c = clCreateSubBuffer(rig->operand[GP_C].memory, CL_MEM_READ_WRITE,
                                   CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    return rig_status(code, "clCreateSubBuffer", err);
}

static enum gp_status store(struct rig *rig, size_t first, size_t bytes, const void *data,
                            struct gp_error *err)
{
    return rig_status(clEnqueueWriteBuffer(rig->queue, rig->palette.memory, CL_TRUE,
                                           first * sizeof(cl_ulong), bytes, data, 0, NULL, NULL),
                      "clEnqueueWriteBuffer", err);
}

enum gp_status rig_load(struct rig *rig, const struct trial *trial, struct gp_error *err)
{
    cl_ulong background = rig_background(trial) * UINT64_C(0x100000001);
    GP_TRY(reserve_operands(rig, &trial->problem, err));
    GP_TRY(store(rig, 0, sizeof trial->palette, trial->palette, err));
    GP_TRY(store(rig, BACKGROUND, sizeof background, &background, err));
    for (int operand = 0; operand < OPERANDS; operand++) {
        GP_TRY(flood(rig, rig->operand[operand].memory, rig_operand_bytes(&trial->problem, operand),
                     operand == GP_C ? rig_background(trial) : UINT32_MAX, err));
        GP_TRY(fill(rig, trial, operand, operand * PALETTE, err));
    }
    return rig_finish(rig, err);
}

enum gp_status rig_reload_c(struct rig *rig, const struct trial *trial, struct gp_error *err)
{
    GP_TRY(fill(rig, trial, GP_C, GP_C * PALETTE, err));
    return rig_finish(rig, err);
}

/* The inverse of what `fold` does to a word. */
static uint64_t bits_of_key(uint64_t key, int bytes)
{
    uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
    return key ^ (key & sign ? sign : sign | (sign - 1));
}

static void merge_slices(const struct word_range *parts, int64_t corner, int64_t slices, int bytes,
                         struct word_range *ranges)
{
    for (int64_t place = 0; place < corner; place++) {
        struct word_range all = parts[place];
        for (int64_t slice = 1; slice < slices; slice++) {
            const struct word_range *part = &parts[slice * corner + place];
            all.least = part->least < all.least ? part->least : all.least;
            all.most = part->most > all.most ? part->most : all.most;
        }
        ranges[place] =
            (struct word_range){bits_of_key(all.least, bytes), bits_of_key(all.most, bytes)};
    }
}

enum gp_status rig_fold(struct rig *rig, const struct trial *trial, struct word_range *ranges,
                        struct gp_error *err)
{
    const struct lattice *at = &trial->lattice[GP_C];
    int64_t corner = lattice_corner(at);
    int64_t repeats =
        gp_ceil_div(at->items, at->item_period) * gp_ceil_div(at->lines, at->line_period);
    int64_t slices = gp_max(gp_min(MOST_ITEMS / corner, repeats), 1);
    size_t size = corner * slices * sizeof *ranges;
    cl_ulong front = RIG_FRONT;
    cl_uint bytes = word_bytes(trial->problem.out_dtype);
    GP_TRY(reserve(rig, &rig->ranges, gp_max((int64_t)size, MIB), err));
    const struct argument arguments[] = {
        ARGUMENT(rig->operand[GP_C].memory), ARGUMENT(front),  ARGUMENT(bytes), ARGUMENT(*at),
        ARGUMENT(rig->ranges.memory),        ARGUMENT(slices),
    };
    GP_TRY(launch(rig, rig->fold, arguments, GP_COUNT(arguments), corner * slices, err));
    struct word_range *parts = malloc(size);
    if (!parts)
        return gp_fail_memory(err);
    enum gp_status status = fetch(rig, rig->ranges.memory, size, parts, err);
    if (status == GP_OK)
        merge_slices(parts, corner, slices, (int)bytes, ranges);
    free(parts);
    return status;
}

static enum gp_status scan(struct rig *rig, cl_mem memory, int64_t bytes, cl_uint pattern,
                           struct gp_error *err)
{
    int64_t count = bytes / SCAN_BYTES;
    const struct argument arguments[] = {ARGUMENT(memory), ARGUMENT(count), ARGUMENT(pattern),
                                         ARGUMENT(rig->flag.memory)};
    return launch(rig, rig->scan, arguments, GP_COUNT(arguments), count, err);
}

enum gp_status rig_sweep(struct rig *rig, const struct trial *trial, bool *is_touched,
                         struct gp_error *err)
{
    cl_uint differs = 0;
    GP_TRY(fill(rig, trial, GP_C, BACKGROUND, err));
    GP_TRY(flood(rig, rig->flag.memory, sizeof differs, 0, err));
    GP_TRY(scan(rig, rig->operand[GP_C].memory, rig_operand_bytes(&trial->problem, GP_C),
                rig_background(trial), err));
    GP_TRY(fetch(rig, rig->flag.memory, sizeof differs, &differs, err));
    *is_touched = differs != 0;
    return GP_OK;
}

enum gp_status rig_read(struct rig *rig, const struct trial *trial, int operand, void **data,
                        struct gp_error *err)
{
    size_t bytes = rig_operand_bytes(&trial->problem, operand);
    *data = malloc(bytes);
    return *data ? fetch(rig, rig->operand[operand].memory, bytes, *data, err)
                 : gp_fail_memory(err);
}

enum gp_status rig_flush_caches(struct rig *rig, struct gp_error *err)
{
    /* GPU drivers report their first level of cache, and the last may be 50 times larger. */
    const struct gp_device *device = &rig->device;
    int64_t bytes =
        gp_max(2 * device->cache_bytes, device->features & GP_FEATURE_CPU ? 32 * MIB : 256 * MIB);
    bytes = gp_min(bytes, gp_min(device->buffer_bytes, device->global_bytes / 32));
    bytes -= bytes % SCAN_BYTES;
    if (!rig->ballast.memory) {
        GP_TRY(reserve(rig, &rig->ballast, bytes, err));
        GP_TRY(flood(rig, rig->ballast.memory, bytes, 1, err));
    }
    return scan(rig, rig->ballast.memory, bytes, 1, err);
}
