/* gpuport.h as a program uses it. `library CASE` runs one case, and is silent if it holds. */
#include "base/text.h"
#include "cl/cl.h"
#include "cli/cli.h"

#include <locale.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

/* Few configs, since each is a build. The second and third need scratch memory. */
#define PLAIN "family=panels tile_m=8 tile_n=16 item_m=2 item_n=8"
#define SPLIT PLAIN " split=4"
#define PACKED "family=reshaped-only-rhs m0=2 n0=2 k0=2"
#define TREE(config)                                                                               \
    "<header>,gemm-version,[1,2,1],ip-type,gpu,gpuport-version,1,</header>,<heuristics-table>,"    \
    "0,gpuport-config,[dtype=f32],</heuristics-table>,<heuristic,0>,l,0,gpuport-config,[" config   \
    "],</heuristic>"

static _Thread_local struct gp_error err;

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : cli_die("line %d: %s (%s)", __LINE__, #condition, err.message))

struct bench {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
};

static struct bench open_bench(cl_command_queue_properties properties)
{
    struct bench bench;
    cli_check(gp_cl_choose(NULL, &bench.device, &err), &err);
    bench.context = cli_need(clCreateContext(NULL, 1, &bench.device, NULL, NULL, NULL));
    bench.queue = cli_need(clCreateCommandQueue(bench.context, bench.device, properties, NULL));
    return bench;
}

static cl_mem upload(const struct bench *bench, size_t count, const float *values)
{
    return cli_need(clCreateBuffer(bench->context, CL_MEM_COPY_HOST_PTR, count * sizeof *values,
                                   (void *)values, NULL));
}

static cl_mem filled(const struct bench *bench, size_t count, float value)
{
    float *values = cli_need(calloc(count, sizeof *values));
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    cl_mem buffer = upload(bench, count, values);
    free(values);
    return buffer;
}

static bool holds(const struct bench *bench, cl_mem buffer, size_t count, const float *expected)
{
    float *values = cli_need(calloc(count, sizeof *values));
    clFinish(bench->queue);
    bool is_same = !clEnqueueReadBuffer(bench->queue, buffer, CL_TRUE, 0, count * sizeof *values,
                                        values, 0, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        is_same &= values[i] == expected[i];
    free(values);
    return is_same;
}

/* [1 2; 3 4] times [5 6; 7 8], into NaN. */
static struct gp_gemm_args two_by_two(const struct bench *bench)
{
    struct gp_gemm_args args =
        gp_gemm_args_make(GP_F32, 2, 2, 2, upload(bench, 4, (float[]){1, 2, 3, 4}),
                          upload(bench, 4, (float[]){5, 6, 7, 8}), filled(bench, 4, NAN));
    args.config = PLAIN;
    return args;
}

static enum gp_status run(const struct bench *bench, const struct gp_gemm_args *args)
{
    return gp_gemm(bench->queue, args, 0, NULL, NULL, &err);
}

static void product(const struct bench *bench)
{
    struct gp_gemm_args args = two_by_two(bench);
    setlocale(LC_ALL, "");
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 4, (float[]){19, 22, 43, 50}));
    args.alpha[0] = 0.5;
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 4, (float[]){9.5f, 11, 21.5f, 25}));
    args.m = 0;
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 4, (float[]){9.5f, 11, 21.5f, 25}));
    args.m = 2;
    args.k = 0;
    args.a.buffer = args.b.buffer = NULL;
    args.beta[0] = 2;
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 4, (float[]){19, 22, 43, 50}));
}

/* Runs a routine on 1 by 1 matrices, and gives whether the result is within a few roundings. */
static bool gives(const struct bench *bench, gp_blas_function *routine, struct gp_blas_args args,
                  const float a[2], const float b[2], const float expected[2])
{
    float result[2];
    args.a.buffer = upload(bench, 2, a);
    args.b.buffer = args.c.buffer = upload(bench, 2, b);
    args.config = PLAIN;
    REQUIRE(!routine(bench->queue, &args, 0, NULL, NULL, &err));
    clEnqueueReadBuffer(bench->queue, args.b.buffer, CL_TRUE, 0, sizeof result, result, 0, NULL,
                        NULL);
    return (result[0] == expected[0] || fabsf(result[0] / expected[0] - 1) < 1e-6f) &&
           result[1] == expected[1];
}

static void empty_sum(const struct bench *bench)
{
    struct gp_gemm_args args = two_by_two(bench);
    args.c.buffer = filled(bench, 4, 3);
    args.k = 0;
    args.alpha[0] = INFINITY;
    args.beta[0] = 2;
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 4, (float[]){6, 6, 6, 6}));
    args.alpha[0] = NAN;
    args.beta[0] = 0;
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 4, (float[]){0, 0, 0, 0}));
}

static void real_beta(const struct bench *bench)
{
    cl_mem one = upload(bench, 2, (float[]){1, 0});
    struct gp_gemm_args args =
        gp_gemm_args_make(GP_C32, 1, 1, 1, one, one, upload(bench, 2, (float[]){INFINITY, 0.18f}));
    args.config = PLAIN;
    args.beta[0] = 1;
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 2, (float[]){INFINITY, 0.18f}));
}

/* The reference BLAS scales B first, but for a transposed A on the right in column-major order. */
static void scaled_solve(const struct bench *bench)
{
    const float b[] = {1e20f, 0};
    struct gp_blas_args args = gp_blas_args_make(GP_F32, 1, 1, 0, NULL, NULL, NULL);
    args.order = GP_COL_MAJOR;
    args.alpha[0] = 1e-30;
    REQUIRE(gives(bench, gp_trsm, args, (float[]){1e-30f, 0}, b, b));
    args.side = GP_RIGHT;
    REQUIRE(gives(bench, gp_trsm, args, (float[]){1e-30f, 0}, b, b));
    args.trans = GP_TRANS;
    args.alpha[0] = 1e30;
    REQUIRE(gives(bench, gp_trsm, args, (float[]){1e30f, 0}, b, b));
}

static bool is_refused(const struct bench *bench, const struct gp_gemm_args *args, const char *why)
{
    return run(bench, args) == GP_INVALID && strstr(err.message, why) &&
           gp_gemm(bench->queue, args, 0, NULL, NULL, NULL) == GP_INVALID;
}

static void arguments(const struct bench *bench)
{
    const float spaced[] = {0, 1, 2, 0, 0, 0, 3, 4};
    struct gp_gemm_args good = two_by_two(bench), args = good;
    args.a = (struct gp_matrix){upload(bench, 8, spaced), .offset = 1, .ld = 5};
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 4, (float[]){19, 22, 43, 50}));
    args.a.buffer = upload(bench, 7, spaced);
    REQUIRE(is_refused(bench, &args, "the buffer of A holds 7 elements, and the call needs 8"));
#define REFUSES(change, why) (args = good, (change), REQUIRE(is_refused(bench, &args, why)))
    REFUSES(args.c.buffer = NULL, "C is not an OpenCL buffer");

    REFUSES(args.batch = 2, "the call needs 8");
    REFUSES(args.m = -1, "m -1 is not between");
    REFUSES(args.n = INT64_MAX, "n 9223372036854775807 is not between");
    REFUSES(args.b.ld = 1, "ldb 1 is less than 2");
    REFUSES(args.dtype = 99, "dtype");
    REFUSES(args.size = 0, "gp_gemm_args_make");
    REFUSES(args.config = "tile_m=x", "tile_m");
    REQUIRE(gp_gemm(NULL, &good, 0, NULL, NULL, &err) == GP_INVALID);
    REQUIRE(gp_gemm(bench->queue, &good, 1, NULL, NULL, &err) == GP_INVALID);
}

static void events(const struct bench *bench)
{
    struct gp_gemm_args args = two_by_two(bench);
    cl_event gate = clCreateUserEvent(bench->context, NULL), done;
    cl_int state;
    REQUIRE(gp_gemm(bench->queue, &args, 1, &gate, &done, &err) == GP_OK);
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    REQUIRE(state > CL_RUNNING);
    clSetUserEventStatus(gate, CL_COMPLETE);
    REQUIRE(clWaitForEvents(1, &done) == CL_SUCCESS);
    REQUIRE(holds(bench, args.c.buffer, 4, (float[]){19, 22, 43, 50}));
}

/* Many calls that share scratch memory, each with a result of its own. */
static void *call_often(void *data)
{
    enum { CALLS = 40, DEPTH = 512 };
    const struct bench *bench = data;
    cl_mem results[CALLS], ones = filled(bench, 2 * DEPTH, 1);
    for (int i = 0; i < CALLS; i++) {
        results[i] = filled(bench, 4, NAN);
        struct gp_gemm_args args = gp_gemm_args_make(
            GP_F32, 2, 2, DEPTH, filled(bench, 2 * DEPTH, (float)i), ones, results[i]);
        args.config = SPLIT;
        REQUIRE(!run(bench, &args));
    }
    for (int i = 0; i < CALLS; i++) {
        float sum = (float)i * DEPTH;
        REQUIRE(holds(bench, results[i], 4, (float[]){sum, sum, sum, sum}));
    }
    return NULL;
}

/* Each call has more tiles than any before it. */
static void *call_wider(void *data)
{
    enum { CALLS = 200, COLUMNS = 16, DEPTH = 64, MOST = 8 * CALLS * DEPTH };
    struct bench own = *(const struct bench *)data;
    own.queue = cli_need(clCreateCommandQueue(own.context, own.device, 0, NULL));
    cl_mem ones = filled(&own, MOST, 1), result = filled(&own, MOST, NAN);
    for (int64_t i = 1; i <= CALLS; i++) {
        struct gp_gemm_args args =
            gp_gemm_args_make(GP_F32, 8 * i, COLUMNS, DEPTH, ones, ones, result);
        args.config = PLAIN;
        REQUIRE(!run(&own, &args) && !clFinish(own.queue));
    }
    REQUIRE(holds(&own, result, 2, (float[]){DEPTH, DEPTH}));
    return NULL;
}

static void widening(const struct bench *bench)
{
    pthread_t ids[6];
    for (size_t i = 0; i < GP_COUNT(ids); i++)
        REQUIRE(pthread_create(&ids[i], NULL, call_wider, (void *)bench) == 0);
    for (size_t i = 0; i < GP_COUNT(ids); i++)
        pthread_join(ids[i], NULL);
}

static void threads(const struct bench *bench)
{
    struct bench sibling = *bench, unordered = open_bench(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    sibling.queue = cli_need(clCreateCommandQueue(bench->context, bench->device, 0, NULL));
    const struct bench *benches[] = {bench, bench, &sibling, &unordered, &unordered};
    pthread_t ids[GP_COUNT(benches)];
    for (size_t i = 0; i < GP_COUNT(benches); i++)
        REQUIRE(pthread_create(&ids[i], NULL, call_often, (void *)benches[i]) == 0);
    for (int i = 0; i < 100; i++)
        REQUIRE(!gp_heuristics_load_memory(TREE(PLAIN), strlen(TREE(PLAIN)), &err));
    for (size_t i = 0; i < GP_COUNT(benches); i++)
        pthread_join(ids[i], NULL);
}

static bool chooses(const struct bench *bench, const struct gp_gemm_args *args, const char *config,
                    enum gp_origin origin)
{
    struct gp_explanation chosen;
    return gp_gemm_explain(bench->queue, args, &chosen, &err) == GP_OK &&
           strcmp(chosen.config, config) == 0 && chosen.origin == origin &&
           (chosen.scratch_bytes > 0) == (strcmp(config, PLAIN) != 0);
}

static void reload(const struct bench *bench)
{
    struct gp_gemm_args args = gp_gemm_args_make(GP_F32, 2, 2, 512, NULL, NULL, NULL);
    REQUIRE(!gp_heuristics_load_memory(TREE(PLAIN), strlen(TREE(PLAIN)), &err));
    REQUIRE(chooses(bench, &args, PLAIN, GP_FROM_USER_TREES));
    REQUIRE(!gp_heuristics_load_memory(TREE(SPLIT), strlen(TREE(SPLIT)), &err));
    REQUIRE(chooses(bench, &args, SPLIT, GP_FROM_USER_TREES));
    REQUIRE(gp_heuristics_load_memory(TREE(PLAIN), strlen(TREE(PLAIN)) - 1, &err) == GP_INVALID);
    REQUIRE(gp_heuristics_load_memory(TREE("x=1"), strlen(TREE("x=1")), &err) == GP_INVALID);
    REQUIRE(gp_heuristics_load("absent.mlgo", NULL) == GP_INVALID);
    REQUIRE(chooses(bench, &args, SPLIT, GP_FROM_USER_TREES));
    args.config = PLAIN;
    REQUIRE(chooses(bench, &args, PLAIN, GP_FROM_CALLER));
}

/* Breaking the tag's promise shows that the packed copy is what the second call reads. */
static void tags(const struct bench *bench)
{
    struct gp_gemm_args args = two_by_two(bench), other = args;
    args.config = other.config = PACKED;
    args.b_tag = 1;
    other.b.buffer = filled(bench, 4, 0);
    REQUIRE(!run(bench, &args) && !run(bench, &other));
    REQUIRE(holds(bench, args.c.buffer, 4, (float[]){0, 0, 0, 0}));
    clEnqueueWriteBuffer(bench->queue, args.b.buffer, CL_TRUE, 0, 4 * sizeof(float),
                         (float[]){1, 0, 0, 1}, 0, NULL, NULL);
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 4, (float[]){19, 22, 43, 50}));
    args.b_tag = 2;
    REQUIRE(!run(bench, &args) && holds(bench, args.c.buffer, 4, (float[]){1, 2, 3, 4}));
}

/* Models in turn, each with a tag for every layer. The driver reuses the released handles. */
static void reused_handles(const struct bench *bench)
{
    enum { MODELS = 6, LAYERS = 8 };
    struct gp_gemm_args args = two_by_two(bench);
    args.config = PACKED;
    for (int model = 0; model < MODELS; model++) {
        cl_mem weights[LAYERS];
        for (int layer = 0; layer < LAYERS; layer++) {
            float w = (float)(model * LAYERS + layer);
            args.b.buffer = weights[layer] = filled(bench, 4, w);
            args.b_tag = (uint64_t)layer + 1;
            REQUIRE(!run(bench, &args));
            REQUIRE(holds(bench, args.c.buffer, 4, (float[]){3 * w, 3 * w, 7 * w, 7 * w}));
        }
        for (int layer = LAYERS; layer-- > 0;)
            clReleaseMemObject(weights[layer]);
    }
}

static double peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

/* Each call fills about a megabyte of scratch. */
static void released_queues(const struct bench *bench)
{
    enum { QUEUES = 100, N = 8, K = 16384 };
    struct gp_blas_args args =
        gp_blas_args_make(GP_F32, 0, N, K, filled(bench, N * K, 1), NULL, filled(bench, N * N, 0));
    double before = 0;
    /* In the heap, freed scratch leaves holes that the next aligned block does not fit. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    args.config = PLAIN;
    for (int i = 0; i < QUEUES; i++) {
        cl_command_queue queue = clCreateCommandQueue(bench->context, bench->device, 0, NULL);
        REQUIRE(!gp_syrk(queue, &args, 0, NULL, NULL, &err) && !clFinish(queue));
        clReleaseCommandQueue(queue);
        before = i == 0 ? peak_megabytes() : before;
    }
    REQUIRE(peak_megabytes() - before < 30);
}

static cl_uint holders(cl_context context)
{
    cl_uint count = 0;
    clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

/* A driver's thread may let go of a finished command, and so of its context, a moment later. */
static bool holders_fall_to(cl_context context, cl_uint count)
{
    for (int tries = 0; holders(context) > count && tries < 1000; tries++)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    return holders(context) == count;
}

static void release(const struct bench *bench)
{
    struct gp_gemm_args args = gp_gemm_args_make(GP_F32, 2, 2, 2, NULL, NULL, NULL);
    struct bench other = open_bench(0);
    cl_uint before = holders(bench->context);
    args.config = PLAIN;
    REQUIRE(!gp_gemm_prepare(bench->queue, &args, &err) && holders(bench->context) > before);
    gp_release(bench->context);
    REQUIRE(holders_fall_to(bench->context, before));

    /* A queue that its owner has let go is dropped when the next one appears. */
    REQUIRE(!gp_gemm_prepare(other.queue, &args, &err));
    clReleaseCommandQueue(other.queue);
    REQUIRE(!gp_gemm_prepare(bench->queue, &args, &err) && holders_fall_to(other.context, 1));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(const struct bench *);
    } cases[] = {
        {"product", product},
        {"arguments", arguments},
        {"events", events},
        {"threads", threads},
        {"reload", reload},
        {"tags", tags},
        {"release", release},
        {"widening", widening},
        {"empty-sum", empty_sum},
        {"real-beta", real_beta},
        {"scaled-solve", scaled_solve},
        {"reused-handles", reused_handles},
        {"released-queues", released_queues},
    };
    size_t index = 0;
    cli_start("library");
    while (index < GP_COUNT(cases) && (argc != 2 || strcmp(argv[1], cases[index].name) != 0))
        index++;
    REQUIRE(index < GP_COUNT(cases));
    struct bench bench = open_bench(0);
    cases[index].run(&bench);
    gp_release(NULL);
    return cli_finish(CLI_DONE);
}
