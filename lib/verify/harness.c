#include "verify/launch.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "verify/stream.h"

#include <stdlib.h>

enum {
    MIB = 1 << 20,
    GUARD_LINES = 256, /* a tile that overruns C by this many lines still lands in the guard */
};

static enum gp_status build_kernels(struct harness *harness, struct gp_error *err)
{
    static const char *const names[KERNELS] = {"fill", "compare",  "compare_quantised",
                                               "scan", "checksum", "delay"};
    const char *options = harness->device.features & GP_FEATURE_F64 ? "-DHAS_F64" : "";
    char *path = gp_data_path("kernels/verify.cl"), *source = NULL;
    size_t size;
    enum gp_status status =
        path ? gp_file_read(path, MIB, &source, &size, err) : gp_fail_memory(err);
    if (status == GP_OK)
        status =
            gp_cl_build(harness->context, harness->id, source, options, &harness->program, err);
    free(source);
    free(path);
    GP_TRY(status);
    for (int i = 0; i < KERNELS; i++) {
        cl_int code;
        harness->kernels[i] = clCreateKernel(harness->program, names[i], &code);
        GP_TRY(harness_status(code, "clCreateKernel", err));
    }
    return GP_OK;
}

enum gp_status harness_open(struct harness *harness, cl_device_id id,
                            const struct gp_device *device, struct gp_error *err)
{
    cl_int code;
    *harness =
        (struct harness){.id = id, .device = *device, .group = gp_min(device->group_size, 64)};
    harness->context = clCreateContext(NULL, 1, &id, NULL, NULL, &code);
    GP_TRY(harness_status(code, "clCreateContext", err));
    harness->queue = clCreateCommandQueue(harness->context, id, CL_QUEUE_PROFILING_ENABLE, &code);
    GP_TRY(harness_status(code, "clCreateCommandQueue", err));
    GP_TRY(
        harness_reserve(harness, &harness->values, sizeof(cl_ulong[OPERANDS][INPUT_VALUES]), err));
    GP_TRY(harness_reserve(harness, &harness->flags, sizeof(cl_uint[FLAGS]), err));
    return build_kernels(harness, err);
}

static void release_c(struct harness *harness)
{
    if (harness->c)
        clReleaseMemObject(harness->c);
    harness->c = NULL;
}

void harness_unload(struct harness *harness)
{
    release_c(harness);
    for (int operand = 0; operand < OPERANDS; operand++)
        harness_release(&harness->operand[operand]);
    for (int kind = 0; kind < TRIAL_KINDS; kind++) {
        harness_release(&harness->terms[kind]);
        harness->serials[kind] = 0;
    }
}

void harness_close(struct harness *harness)
{
    harness_unload(harness);
    harness_release(&harness->values);
    harness_release(&harness->flags);
    harness_release(&harness->findings);
    harness_release(&harness->cache_filler);
    for (int i = 0; i < KERNELS; i++)
        clReleaseKernel(harness->kernels[i]);
    clReleaseProgram(harness->program);
    clReleaseCommandQueue(harness->queue);
    clReleaseContext(harness->context);
}

size_t harness_held_bytes(const struct harness *harness)
{
    size_t bytes = harness->terms[TRIAL_INTEGERS].bytes + harness->terms[TRIAL_RANDOM].bytes;
    for (int operand = 0; operand < OPERANDS; operand++)
        bytes += harness->operand[operand].bytes;
    return bytes;
}

int64_t harness_operand_bytes(const struct gp_problem *problem, int operand)
{
    int64_t size = gp_dtype_bytes(operand_dtype(problem, operand));
    int64_t elements = operand_elements(problem, operand);
    int64_t guards = 4096;
    if (operand == GP_C)
        guards =
            2 * HARNESS_FRONT + gp_min(GUARD_LINES * problem->layout[GP_C].ld * size, 16 * MIB);
    return gp_round_up(elements * size + guards, SCAN_BYTES);
}

int64_t harness_problem_bytes(const struct gp_problem *problem)
{
    int64_t bytes = 0;
    for (int operand = 0; operand < OPERANDS; operand++)
        bytes += harness_operand_bytes(problem, operand);
    return bytes;
}

enum gp_status harness_fit(const struct gp_problem *problem, const struct gp_device *device,
                           struct gp_error *err)
{
    for (int operand = 0; operand < OPERANDS; operand++)
        if (harness_operand_bytes(problem, operand) > device->buffer_bytes)
            return gp_fail_as(err, GP_UNFIT,
                              "%s needs %" PRId64 " MiB, and the device's largest buffer has "
                              "%" PRId64 " MiB",
                              operand_names[operand],
                              gp_ceil_div(harness_operand_bytes(problem, operand), MIB),
                              device->buffer_bytes / MIB);
    if (harness_problem_bytes(problem) > device->global_bytes)
        return gp_fail_as(
            err, GP_UNFIT, "the operands need %" PRId64 " MiB, and the device has %" PRId64 " MiB",
            gp_ceil_div(harness_problem_bytes(problem), MIB), device->global_bytes / MIB);
    return trial_fit(problem, device, err);
}

static enum gp_status fill(struct harness *harness, const struct trial *trial, int operand,
                           struct gp_error *err)
{
    struct traversal traversal = traversal_plan(harness, &trial->tensor[operand]);
    struct tensor tensor = traversal_tensor(&traversal, &trial->tensor[operand]);
    cl_ulong front = operand == GP_C ? HARNESS_FRONT : 0;
    cl_uint first = operand * INPUT_VALUES;
    const struct argument arguments[] = {
        ARGUMENT(harness->operand[operand_buffer(&trial->problem, operand)].memory),
        ARGUMENT(front),
        ARGUMENT(tensor),
        ARGUMENT(traversal.run),
        ARGUMENT(harness->values.memory),
        ARGUMENT(first),
    };
    return harness_launch(harness, KERNEL_FILL, arguments, GP_COUNT(arguments),
                          traversal.work_items, NULL, err);
}

/* A kernel may write back what it read, changed only by arithmetic: no one pattern shows all. */
uint32_t harness_background(const struct trial *trial)
{
    return trial->kind == TRIAL_INTEGERS ? 0xc5c5c5c5
                                         : word_format(trial->problem.out_dtype).fragile;
}

static enum gp_status reserve_operands(struct harness *harness, const struct gp_problem *problem,
                                       struct gp_error *err)
{
    cl_int code = CL_SUCCESS;
    if ((int64_t)harness_held_bytes(harness) + harness_problem_bytes(problem) >
        harness->device.global_bytes)
        harness_unload(harness);
    if ((size_t)harness_operand_bytes(problem, GP_C) > harness->operand[GP_C].bytes)
        release_c(harness);
    for (int operand = 0; operand < OPERANDS; operand++)
        GP_TRY(harness_reserve(harness, &harness->operand[operand],
                               harness_operand_bytes(problem, operand), err));
    cl_buffer_region region = {HARNESS_FRONT, harness->operand[GP_C].bytes - HARNESS_FRONT};
    if (!harness->c)
        harness->c = clCreateSubBuffer(harness->operand[GP_C].memory, CL_MEM_READ_WRITE,
                                       CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    return harness_status(code, "clCreateSubBuffer", err);
}

enum gp_status harness_load(struct harness *harness, const struct trial *trial,
                            struct gp_error *err)
{
    GP_TRY(reserve_operands(harness, &trial->problem, err));
    if (trial->stream)
        return stream_trial_load(harness, trial->stream, err);
    GP_TRY(
        harness_store(harness, harness->values.memory, sizeof trial->values, trial->values, err));
    int operands = gp_problem_is_quantised(&trial->problem) ? OPERANDS : EXTRA;
    for (int operand = 0; operand < operands; operand++) {
        GP_TRY(harness_flood(harness, harness->operand[operand].memory,
                             harness_operand_bytes(&trial->problem, operand),
                             operand == GP_C ? harness_background(trial) : UINT32_MAX, err));
        GP_TRY(fill(harness, trial, operand, err));
    }
    GP_TRY(harness_flood(harness, harness->flags.memory, harness->flags.bytes, 0, err));
    GP_TRY(harness_checksum_inputs(harness, trial, FLAG_LOADED, err));
    return harness_finish(harness, err);
}

enum gp_status harness_reload_c(struct harness *harness, const struct trial *trial,
                                struct gp_error *err)
{
    if (trial->stream)
        return stream_trial_load(harness, trial->stream, err);
    GP_TRY(fill(harness, trial, GP_C, err));
    return harness_finish(harness, err);
}

enum gp_status harness_read(struct harness *harness, const struct trial *trial, int operand,
                            void **data, struct gp_error *err)
{
    size_t bytes = harness_operand_bytes(&trial->problem, operand);
    *data = malloc(bytes);
    return *data ? harness_fetch(harness, harness->operand[operand].memory, bytes, *data, err)
                 : gp_fail_memory(err);
}

enum gp_status harness_flush_caches(struct harness *harness, struct gp_error *err)
{
    /* GPU drivers report their first level of cache, and the last may be 50 times larger. */
    const struct gp_device *device = &harness->device;
    int64_t bytes =
        gp_max(2 * device->cache_bytes, device->features & GP_FEATURE_CPU ? 32 * MIB : 256 * MIB);
    bytes = gp_min(bytes, gp_min(device->buffer_bytes, device->global_bytes / 32));
    bytes -= bytes % SCAN_BYTES;
    if (!harness->cache_filler.memory) {
        GP_TRY(harness_reserve(harness, &harness->cache_filler, bytes, err));
        GP_TRY(harness_flood(harness, harness->cache_filler.memory, bytes, 1, err));
    }
    return harness_scan(harness, KERNEL_SCAN, harness->cache_filler.memory, bytes, 1, FLAG_UNREAD,
                        err);
}
