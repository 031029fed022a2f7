/*
 * Each probe is a small product by the generator's own kernel. Its inputs are small integers with
 * no pattern, so that the result is exact, and wrong if any lane holds another element.
 */
#include "blas/probe.h"

#include "base/number.h"
#include "base/text.h"
#include "blas/program.h"
#include "cl/cache.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* No tile divides these, and block loads can read their lines in place. */
enum { M = 40, N = 80, K = 112 };

#define TILES " tile_m=32 tile_n=64 tile_k=32 item_m=16 item_n=32"
#define TYPES(feature, config)                                                                     \
    {feature, "*", GP_F16, GP_NO_TRANS, config}, {feature, "*", GP_BF16, GP_TRANS, config},        \
    {                                                                                              \
        feature, "*", GP_QASYMM8, GP_NO_TRANS, config                                              \
    }

/* A feature comes after those that it needs. */
static const struct probe {
    unsigned feature;
    const char *architecture; /* a pattern for those whose rules use the path */
    enum gp_dtype dtype;
    enum gp_transpose trans_b;
    const char *config;
} probes[] = {
    {GP_FEATURE_F16, "*", GP_F16, GP_NO_TRANS, "family=native half=1"},
    {GP_FEATURE_IMAGES, "adreno*", GP_F32, GP_NO_TRANS,
     "family=reshaped-only-rhs export_cl_image=1"},
    {GP_FEATURE_IMAGES, "adreno*", GP_F16, GP_NO_TRANS,
     "family=reshaped-only-rhs export_cl_image=1"},
    {GP_FEATURE_MFMA, "*", GP_F32, GP_NO_TRANS, "product=mfma" TILES},
    {GP_FEATURE_MFMA, "*", GP_F64, GP_NO_TRANS, "product=mfma stages=1" TILES},
    TYPES(GP_FEATURE_MFMA, "product=mfma" TILES),
    TYPES(GP_FEATURE_WMMA, "product=wmma" TILES),
    TYPES(GP_FEATURE_DPAS, "product=dpas" TILES),
    TYPES(GP_FEATURE_BLOCK_LOADS, "product=dpas copy=blocks" TILES),
};

static int input(enum gp_operand operand, int x, int k)
{
    uint32_t z = (uint32_t)((x * K + k) * 2 + (int)operand + 1) * 0x9e3779b9u;
    return (int)((z ^ z >> 15) * 0x85ebca6bu >> 30);
}

/* Writes one of the integers that a probe meets, all below 2^11, as an element. */
static void encode(enum gp_dtype dtype, int value, void *to)
{
    float single = (float)value;
    double wide = value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    uint16_t half = dtype == GP_BF16 ? bits >> 16 : value ? (bits >> 13) - (112 << 10) : 0;
    uint8_t byte = (uint8_t)value;
    const void *const by_bytes[] = {[1] = &byte, [2] = &half, [4] = &single, [8] = &wide};
    memcpy(to, dtype == GP_I32 ? &value : by_bytes[gp_dtype_bytes(dtype)],
           (size_t)gp_dtype_bytes(dtype));
}

struct trial {
    struct gp_problem problem;
    struct gp_config config;
    unsigned char data[3][N * K * sizeof(double)], result[M * N * sizeof(double)];
};

static void fill(struct trial *trial)
{
    const struct gp_problem *problem = &trial->problem;
    int bytes = gp_dtype_bytes(problem->dtype);
    for (int k = 0; k < K; k++) {
        for (int i = 0; i < M; i++)
            encode(problem->dtype, input(GP_A, i, k), &trial->data[GP_A][(i * K + k) * bytes]);
        for (int j = 0; j < N; j++)
            encode(problem->dtype, input(GP_B, j, k),
                   &trial->data[GP_B][(problem->trans_b ? j * K + k : k * N + j) * bytes]);
    }
    for (int place = 0; place < M * N; place++) {
        int sum = 0;
        for (int k = 0; k < K; k++)
            sum += input(GP_A, place / N, k) * input(GP_B, place % N, k);
        encode(problem->out_dtype, sum, &trial->result[place * gp_dtype_bytes(problem->out_dtype)]);
    }
}

static enum gp_status run(cl_command_queue queue, struct gp_program *program, cl_mem buffers[3],
                          struct trial *trial, struct gp_error *err)
{
    size_t bytes = (size_t)gp_dtype_bytes(trial->problem.out_dtype) * M * N;
    struct gp_scratch scratch = {0};
    struct gp_call call = {&trial->problem, &trial->config, buffers[GP_A],
                           buffers[GP_B],   buffers[GP_C],  .scratch = &scratch};
    enum gp_status status = gp_program_enqueue(program, queue, &call, 0, NULL, NULL, NULL, err);
    cl_int code =
        clEnqueueReadBuffer(queue, call.c, CL_TRUE, 0, bytes, trial->data[GP_C], 0, NULL, NULL);
    gp_scratch_free(&scratch);
    GP_TRY(status);
    if (code != CL_SUCCESS)
        return gp_cl_fail(err, GP_LAUNCH, "clEnqueueReadBuffer", code);
    if (memcmp(trial->data[GP_C], trial->result, bytes) != 0)
        return gp_fail_as(err, GP_LAUNCH, "the result is wrong");
    return GP_OK;
}

static enum gp_status build_and_run(cl_device_id id, const char *source, struct trial *trial,
                                    struct gp_error *err)
{
    struct gp_program *program = NULL;
    cl_mem buffers[3] = {NULL};
    cl_int code;
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, &code);
    cl_command_queue queue = context ? clCreateCommandQueue(context, id, 0, &code) : NULL;
    for (int i = 0; i < 3 && code == CL_SUCCESS; i++)
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof *trial->data,
                                    trial->data[i], &code);
    enum gp_status status = code == CL_SUCCESS
                                ? gp_program_build(context, id, source, &program, err)
                                : gp_cl_fail(err, GP_HOST, "preparing it", code);
    if (status == GP_OK)
        status = run(queue, program, buffers, trial, err);
    gp_program_free(program);
    for (int i = 0; i < 3 && buffers[i]; i++)
        clReleaseMemObject(buffers[i]);
    if (queue)
        clReleaseCommandQueue(queue);
    if (context)
        clReleaseContext(context);
    return status;
}

static enum gp_status try_probe(cl_device_id id, const struct gp_device *device,
                                const struct probe *probe, struct trial *trial,
                                struct gp_error *err)
{
    char *source;
    struct gp_row row = {0};
    gp_row_print(&row, "m", "%d", M);
    gp_row_print(&row, "n", "%d", N);
    gp_row_print(&row, "k", "%d", K);
    gp_row_print(&row, "trans_b", "%d", probe->trans_b);
    gp_row_set(&row, "allow_half", "1");
    gp_row_set(&row, "dtype", gp_dtype_names[probe->dtype]);
    if (probe->dtype == GP_QASYMM8 || probe->dtype == GP_BF16)
        gp_row_set(&row, "out_dtype", probe->dtype == GP_BF16 ? "f32" : "i32");
    enum gp_status status = gp_problem_read(&row, &trial->problem, err);
    gp_row_free(&row);
    GP_TRY(status);
    fill(trial);
    GP_TRY(gp_config_parse(probe->config, &trial->config, err));
    GP_TRY(gp_kernel_generate(&trial->problem, &trial->config, device, NULL, &source, err));
    status = build_and_run(id, source, trial, err);
    free(source);
    return status;
}

/* Without the other claims, so that a failure is this feature's own. */
static enum gp_status try_feature(cl_device_id id, struct gp_device device, unsigned feature,
                                  struct gp_error *err)
{
    unsigned needed = feature | (feature == GP_FEATURE_BLOCK_LOADS ? GP_FEATURE_DPAS : 0);
    for (size_t i = 0; i < GP_COUNT(probes); i++)
        device.features &= needed | ~probes[i].feature;
    for (const struct probe *probe = probes; probe < probes + GP_COUNT(probes); probe++) {
        if (probe->feature != feature ||
            (probe->dtype == GP_F64 && !(device.features & GP_FEATURE_F64)))
            continue;
        struct trial *trial = calloc(1, sizeof *trial);
        enum gp_status status =
            trial ? try_probe(id, &device, probe, trial, err) : gp_fail_memory(err);
        free(trial);
        gp_log(GP_LOG_TRACE, "probe of %s in %s: %s", probe->config, gp_dtype_names[probe->dtype],
               status == GP_OK ? "works" : err->message);
        GP_TRY(status);
    }
    return GP_OK;
}

static bool recall(struct gp_cache_key key, bool *works)
{
    size_t size;
    char *answer = gp_cache_get(key, &size);
    bool is_known = answer && size == 1;
    *works = is_known && *answer == 'y';
    free(answer);
    return is_known;
}

/* Of many processes that start together, one probes while the others wait for its result. */
static bool works(cl_device_id id, const struct gp_device *device, unsigned feature)
{
    const char *name = gp_device_features[__builtin_ctz(feature)];
    struct gp_cache_key key = gp_cache_key(id, name, "probe " GP_GENERATOR_VERSION);
    struct gp_error err = {0};
    bool answer;
    if (recall(key, &answer))
        return answer;
    int lock = gp_cache_lock();
    if (!recall(key, &answer)) {
        enum gp_status status = try_feature(id, *device, feature, &err);
        answer = status == GP_OK;
        if (!answer)
            gp_log(GP_LOG_WARNING, "%s: %s fails its probe, and is not used: %.*s", device->name,
                   name, (int)strcspn(err.message, "\n"), err.message);
        /* A device that was full may do better next time. */
        if (status != GP_HOST)
            gp_cache_put(key, answer ? "y" : "n", 1);
    }
    gp_cache_unlock(lock);
    return answer;
}

enum gp_status gp_describe(cl_device_id id, struct gp_device *device, struct gp_error *err)
{
    unsigned seen = 0;
    GP_TRY(gp_cl_describe(id, device, err));
    for (const struct probe *probe = probes; probe < probes + GP_COUNT(probes); probe++) {
        if (!(device->features & probe->feature & ~seen) ||
            fnmatch(probe->architecture, device->architecture, 0) != 0)
            continue;
        seen |= probe->feature;
        if (!works(id, device, probe->feature))
            gp_device_remove(device, probe->feature);
    }
    return GP_OK;
}
