/* Memory and device time on CUDA's driver interface. Nothing of CUDA is needed to build this. */
#include "cuda.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STAGE_BYTES = 16 << 20, MOST_TRIAL_CALLS = 32 };
#define TRIAL_SECONDS 4e-4
#define CONTENDER 1.08 /* a way within this factor of the fastest is timed again */

/* A kernel that runs for the given nanoseconds. */
static const char delay_ptx[] = ".version 6.0\n"
                                ".target sm_50\n"
                                ".address_size 64\n"
                                ".visible .entry delay(.param .u64 length)\n"
                                "{\n"
                                "    .reg .u64 end, now;\n"
                                "    .reg .pred is_early;\n"
                                "    ld.param.u64 end, [length];\n"
                                "    mov.u64 now, %globaltimer;\n"
                                "    add.u64 end, end, now;\n"
                                "again:\n"
                                "    mov.u64 now, %globaltimer;\n"
                                "    setp.lt.u64 is_early, now, end;\n"
                                "    @is_early bra again;\n"
                                "    ret;\n"
                                "}\n";

static struct {
    int (*init)(unsigned flags);
    int (*get_device)(int *device, int ordinal);
    int (*get_name)(char *name, int size, int device);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*synchronize)(void);
    int (*allocate)(address *memory, size_t bytes);
    int (*release)(address memory);
    int (*fill)(address memory, unsigned char value, size_t bytes);
    int (*upload)(address to, const void *from, size_t bytes);
    int (*download)(void *to, address from, size_t bytes);
    int (*copy)(address to, address from, size_t bytes);
    int (*load_module)(void **module, const void *text);
    int (*get_function)(void **function, void *module, const char *name);
    int (*launch)(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned shared_bytes, void *stream, void **arguments, void **extra);
    int (*create_event)(void **event, unsigned flags);
    int (*record)(void *event, void *stream);
    int (*query)(void *event);
    int (*elapsed)(float *milliseconds, void *start, void *end);
    void *context, *delay, *start, *end;
    address memory[3];
    size_t bytes[3], copy_bytes;
    unsigned copies, turn;
    unsigned char stage[STAGE_BYTES];
} cuda;

enum gp_status cuda_check(int code, const char *call, struct gp_error *err)
{
    return code == 0 ? GP_OK : gp_fail_as(err, GP_LAUNCH, "%s: error %d", call, code);
}

static enum gp_status link_driver(struct gp_error *err)
{
    const struct symbol symbols[] = {
        {"cuInit", &cuda.init},
        {"cuDeviceGet", &cuda.get_device},
        {"cuDeviceGetName", &cuda.get_name},
        {"cuDevicePrimaryCtxRetain", &cuda.retain_context},
        {"cuCtxSetCurrent", &cuda.set_context},
        {"cuCtxSynchronize", &cuda.synchronize},
        {"cuMemAlloc_v2", &cuda.allocate},
        {"cuMemFree_v2", &cuda.release},
        {"cuMemsetD8_v2", &cuda.fill},
        {"cuMemcpyHtoD_v2", &cuda.upload},
        {"cuMemcpyDtoH_v2", &cuda.download},
        {"cuMemcpyDtoD_v2", &cuda.copy},
        {"cuModuleLoadData", &cuda.load_module},
        {"cuModuleGetFunction", &cuda.get_function},
        {"cuLaunchKernel", &cuda.launch},
        {"cuEventCreate", &cuda.create_event},
        {"cuEventRecord", &cuda.record},
        {"cuEventQuery", &cuda.query},
        {"cuEventElapsedTime", &cuda.elapsed},
        {0},
    };
    return peer_link((const char *const[]){"libcuda.so.1", NULL}, symbols, err);
}

bool cuda_suits(const struct gp_device *device)
{
    return gp_device_sm(device) > 0;
}

enum gp_status cuda_open(const struct harness *harness, struct gp_error *err)
{
    const char *wanted = harness->device.name;
    char name[256] = "";
    void *module;
    int device = 0;
    /* It would overrule the compute types. */
    unsetenv("NVIDIA_TF32_OVERRIDE");
    GP_TRY(link_driver(err));
    GP_TRY(cuda_check(cuda.init(0), "cuInit", err));
    for (int ordinal = 0; strncmp(name, wanted, strlen(wanted)) != 0; ordinal++)
        if (cuda.get_device(&device, ordinal) != 0 || cuda.get_name(name, sizeof name, device) != 0)
            return gp_fail(err, "CUDA has no device called %s", wanted);
    GP_TRY(cuda_check(cuda.retain_context(&cuda.context, device), "cuDevicePrimaryCtxRetain", err));
    GP_TRY(cuda_check(cuda.set_context(cuda.context), "cuCtxSetCurrent", err));
    GP_TRY(cuda_check(cuda.load_module(&module, delay_ptx), "cuModuleLoadData", err));
    GP_TRY(cuda_check(cuda.get_function(&cuda.delay, module, "delay"), "cuModuleGetFunction", err));
    GP_TRY(cuda_check(cuda.create_event(&cuda.start, 0), "cuEventCreate", err));
    return cuda_check(cuda.create_event(&cuda.end, 0), "cuEventCreate", err);
}

enum gp_status cuda_allocate(address *memory, size_t bytes, struct gp_error *err)
{
    return cuda_check(cuda.allocate(memory, bytes), "cuMemAlloc", err);
}

address cuda_operand(const struct gp_problem *problem, enum gp_operand operand)
{
    return cuda.memory[operand] +
           problem->layout[operand].offset * gp_dtype_bytes(operand_dtype(problem, operand));
}

size_t cuda_next_copy(void)
{
    return cuda.turn++ % cuda.copies * cuda.copy_bytes;
}

static enum gp_status reserve(enum gp_operand operand, size_t bytes, struct gp_error *err)
{
    if (bytes <= cuda.bytes[operand])
        return GP_OK;
    if (cuda.bytes[operand])
        cuda.release(cuda.memory[operand]);
    cuda.bytes[operand] = 0;
    GP_TRY(cuda_allocate(&cuda.memory[operand], bytes, err));
    cuda.bytes[operand] = bytes;
    return GP_OK;
}

/* NVIDIA's OpenCL has a CUDA context of its own, so ours is made current after any use of it. */
static enum gp_status enter(struct gp_error *err)
{
    return cuda_check(cuda.set_context(cuda.context), "cuCtxSetCurrent", err);
}

enum gp_status cuda_wait(struct harness *harness, struct gp_error *err)
{
    (void)harness;
    GP_TRY(enter(err));
    return cuda_check(cuda.synchronize(), "cuCtxSynchronize", err);
}

/* Then C needs no copying, and is filled with NaN. */
static bool is_all_overwritten(const struct gp_problem *p)
{
    return p->op == GP_GEMM && p->beta[0] == 0 && p->beta[1] == 0 &&
           gp_problem_elements(p, GP_C) == p->m * p->n * p->batch;
}

enum gp_status cuda_load(struct harness *harness, const struct task *task, enum gp_operand first,
                         struct gp_error *err)
{
    cuda.copies = peer_copies(task);
    cuda.copy_bytes = gp_round_up((int64_t)peer_bytes(&task->problem, GP_B), 256);
    for (enum gp_operand operand = first; operand <= GP_C; operand++) {
        size_t total = peer_bytes(&task->problem, operand);
        GP_TRY(enter(err));
        GP_TRY(reserve(operand, operand == GP_B ? cuda.copies * cuda.copy_bytes : total, err));
        if (operand == GP_C && is_all_overwritten(&task->problem)) {
            GP_TRY(cuda_check(cuda.fill(cuda.memory[GP_C], 0xff, total), "cuMemsetD8", err));
            continue;
        }
        for (size_t done = 0; done < total; done += STAGE_BYTES) {
            size_t bytes = gp_min((int64_t)(total - done), STAGE_BYTES);
            GP_TRY(peer_read(harness, operand, done, bytes, cuda.stage, err));
            if (task->problem.dtype == GP_QASYMM8 && operand != GP_C)
                for (size_t i = 0; i < bytes; i++)
                    cuda.stage[i] ^= 0x80;
            GP_TRY(enter(err));
            GP_TRY(cuda_check(cuda.upload(cuda.memory[operand] + done, cuda.stage, bytes),
                              "cuMemcpyHtoD", err));
        }
    }
    for (unsigned i = 1; first <= GP_B && i < cuda.copies; i++)
        GP_TRY(cuda_check(
            cuda.copy(cuda.memory[GP_B] + i * cuda.copy_bytes, cuda.memory[GP_B], cuda.copy_bytes),
            "cuMemcpyDtoD", err));
    return cuda_wait(harness, err);
}

enum gp_status cuda_collect(struct harness *harness, const struct task *task, struct gp_error *err)
{
    size_t total = peer_bytes(&task->problem, GP_C);
    for (size_t done = 0; done < total; done += STAGE_BYTES) {
        size_t bytes = gp_min((int64_t)(total - done), STAGE_BYTES);
        GP_TRY(enter(err));
        GP_TRY(cuda_check(cuda.download(cuda.stage, cuda.memory[GP_C] + done, bytes),
                          "cuMemcpyDtoH", err));
        GP_TRY(peer_write_c(harness, done, bytes, cuda.stage, err));
    }
    return GP_OK;
}

static enum gp_status delay(struct stopwatch *stopwatch, double seconds, struct gp_error *err)
{
    uint64_t length = (uint64_t)(fmin(seconds, 1) * 1e9);
    (void)stopwatch;
    GP_TRY(cuda_check(cuda.launch(cuda.delay, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&length}, NULL),
                      "cuLaunchKernel", err));
    return cuda_check(cuda.record(cuda.start, NULL), "cuEventRecord", err);
}

static enum gp_status stop(struct stopwatch *stopwatch, bool *is_late, double *seconds,
                           struct gp_error *err)
{
    float milliseconds = 0;
    (void)stopwatch;
    GP_TRY(cuda_check(cuda.record(cuda.end, NULL), "cuEventRecord", err));
    *is_late = cuda.query(cuda.start) == 0;
    GP_TRY(cuda_check(cuda.synchronize(), "cuCtxSynchronize", err));
    GP_TRY(
        cuda_check(cuda.elapsed(&milliseconds, cuda.start, cuda.end), "cuEventElapsedTime", err));
    *seconds = milliseconds * 1e-3;
    return GP_OK;
}

struct stopwatch cuda_stopwatch(struct harness *harness)
{
    enter(NULL);
    return (struct stopwatch){delay, stop, harness, NULL, NULL};
}

struct attempt {
    cuda_way *call;
    const struct gp_problem *problem;
    int way;
};

static enum gp_status enqueue(void *self, cl_event *done, struct gp_error *err)
{
    const struct attempt *attempt = self;
    (void)done;
    return attempt->call(attempt->problem, attempt->way, err);
}

/* Infinite for a way that does not take the problem. */
static double time_way(struct attempt attempt, int calls)
{
    struct stopwatch stopwatch = cuda_stopwatch(NULL);
    struct batch batch = {enqueue, &attempt, .host_seconds = 0, .doublings = 1};
    double seconds;
    return stopwatch_time(&stopwatch, &batch, calls, &seconds, NULL) == GP_OK ? seconds : INFINITY;
}

int cuda_fastest_way(const struct gp_problem *problem, cuda_way *call, int count)
{
    double seconds[count], least = INFINITY;
    int best = -1, calls = 0;
    enter(NULL);
    for (int way = 0; way < count; way++) {
        struct attempt attempt = {call, problem, way};
        seconds[way] = INFINITY;
        /* The first call may load or build kernels. */
        if (call(problem, way, NULL) != GP_OK)
            continue;
        if (calls == 0)
            calls = (int)fmin(floor(TRIAL_SECONDS / time_way(attempt, 1)) + 1, MOST_TRIAL_CALLS);
        seconds[way] = time_way(attempt, calls);
        least = fmin(least, seconds[way]);
    }
    for (int way = 0; way < count; way++) {
        if (seconds[way] < CONTENDER * least && calls > 1)
            seconds[way] =
                fmin(seconds[way], time_way((struct attempt){call, problem, way}, calls));
        if (seconds[way] < (best < 0 ? INFINITY : seconds[best]))
            best = way;
    }
    return best;
}
