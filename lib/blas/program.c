#include "blas/program.h"

#include "blas/launch.h"
#include "cl/cl.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The start of scratch holds counters, which every kernel finds at zero and leaves at zero. */
enum { COUNTER_BYTES = 1 << 18 };

union value {
    cl_mem memory;
    cl_int integer;
    cl_long wide;
    cl_float floats[2];
    cl_double doubles[2];
    unsigned char bytes[16];
};

struct gp_program {
    struct launch launch;
    cl_context context;
    cl_program program;
    pthread_mutex_t lock; /* a kernel holds its arguments, from setting them to the enqueue */
    struct kernel {
        cl_kernel kernel;
        bool is_set;
        union value values[LAUNCH_MOST_ARGUMENTS];
    } kernels[LAUNCH_MOST_KERNELS];
    /* The latest call's evaluated formulas, which a repeat of that call reuses. */
    uint64_t stamp;
    struct launch_round round;
    int64_t rounds, groups[LAUNCH_MOST_KERNELS], sizes[LAUNCH_MOST_KERNELS];
    size_t scratch_bytes;
};

/* A kernel that needs many registers may take fewer work-items than the device does. */
static enum gp_status check_groups(cl_device_id device, struct gp_program *program,
                                   struct gp_error *err)
{
    const struct launch *launch = &program->launch;
    launch_evaluate(launch, &launch->problem, NULL, false, 0, &program->round);
    for (int i = 0; i < launch->kernel_count; i++) {
        int64_t size = gp_expr_evaluate(launch->kernels[i].size, program->round.values);
        size_t limit = gp_cl_group_limit(program->kernels[i].kernel, device);
        if (size > 0 && (size_t)size > limit)
            return gp_fail_as(err, GP_UNFIT,
                              "kernel %s has groups of %" PRId64
                              " work-items, and the driver allows it %zu",
                              launch->kernels[i].kernel, size, limit);
    }
    return GP_OK;
}

static enum gp_status build(cl_device_id device, const char *source, struct gp_program *program,
                            struct gp_error *err)
{
    const struct launch *launch = &program->launch;
    GP_TRY(launch_read(source, &program->launch, err));
    GP_TRY(gp_cl_build(program->context, device, source, launch->options, &program->program, err));
    for (int i = 0; i < launch->kernel_count; i++) {
        cl_int code;
        program->kernels[i].kernel =
            clCreateKernel(program->program, launch->kernels[i].kernel, &code);
        if (code == CL_INVALID_KERNEL_NAME)
            return gp_fail_as(err, GP_BUILD, "the header launches %s, and there is no such kernel",
                              launch->kernels[i].kernel);
        if (code != CL_SUCCESS)
            return gp_cl_fail(err, GP_BUILD, "clCreateKernel", code);
    }
    return check_groups(device, program, err);
}

enum gp_status gp_program_build(cl_context context, cl_device_id device, const char *source,
                                struct gp_program **program, struct gp_error *err)
{
    if (!(*program = calloc(1, sizeof **program)))
        return gp_fail_memory(err);
    (*program)->context = context;
    pthread_mutex_init(&(*program)->lock, NULL);
    enum gp_status status = build(device, source, *program, err);
    if (status != GP_OK) {
        gp_program_free(*program);
        *program = NULL;
    }
    return status;
}

void gp_program_keep(const struct gp_program *program, cl_device_id device, const char *source)
{
    gp_cl_keep(program->program, device, source, program->launch.options);
}

void gp_program_free(struct gp_program *program)
{
    if (!program)
        return;
    for (int i = 0; i < LAUNCH_MOST_KERNELS && program->kernels[i].kernel; i++)
        clReleaseKernel(program->kernels[i].kernel);
    if (program->program)
        clReleaseProgram(program->program);
    pthread_mutex_destroy(&program->lock);
    gp_pool_free(&program->launch.pool);
    free(program);
}

void gp_scratch_free(struct gp_scratch *scratch)
{
    if (scratch->memory)
        clReleaseMemObject(scratch->memory);
    if (scratch->image)
        clReleaseMemObject(scratch->image);
    *scratch = (struct gp_scratch){0};
}

enum gp_status gp_program_accepts(const struct gp_program *program,
                                  const struct gp_problem *problem, struct gp_error *err)
{
    struct launch_round round;
    if (!gp_kernel_is_alike(problem, &program->launch.problem, &program->launch.config))
        return gp_fail(err, "the kernel was printed for another op, type, epilogue, order, "
                            "transposition or triangle");
    launch_evaluate(&program->launch, problem, NULL, false, 0, &round);
    for (const struct launch_need *need = program->launch.needs; need; need = need->next)
        if (!gp_expr_evaluate(need->expr, round.values))
            return gp_fail(err, "the kernel needs %s", need->text);
    return GP_OK;
}

size_t gp_program_scratch_bytes(const struct gp_program *program, const struct gp_problem *problem,
                                const struct gp_config *config)
{
    const struct launch *launch = &program->launch;
    struct launch_round round;
    const int64_t *values = round.values;
    if (!launch->scratch || gp_problem_is_idle(problem))
        return 0;
    launch_evaluate(launch, problem, config, false, 0, &round);
    int64_t bytes = gp_expr_evaluate(launch->scratch, values);
    if (launch->image[0])
        bytes += gp_expr_evaluate(launch->image[2], values) *
                 gp_expr_evaluate(launch->image[3], values) * 4 * gp_dtype_bytes(problem->dtype);
    return (size_t)bytes;
}

/* Commands that run one after another. An event costs time, so one is made only if needed. */
struct chain {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event latest, made, *first;
    bool wants_last, is_unordered, has_ended;
};

/* Where the next command is to leave its event; null if nothing needs it. */
static cl_event *next_event(struct chain *chain, bool is_last)
{
    chain->made = NULL;
    return chain->first || (is_last ? chain->wants_last : chain->is_unordered) ? &chain->made
                                                                               : NULL;
}

static enum gp_status link_command(struct chain *chain, const char *call, cl_int code,
                                   struct gp_error *err)
{
    if (code != CL_SUCCESS)
        return gp_cl_fail(err, GP_LAUNCH, call, code);
    if (chain->latest)
        clReleaseEvent(chain->latest);
    chain->latest = chain->made;
    chain->wait_count = chain->is_unordered && chain->latest;
    chain->wait_list = chain->wait_count ? &chain->latest : NULL;
    if (chain->first) {
        clRetainEvent(*chain->first = chain->latest);
        chain->first = NULL;
    }
    return GP_OK;
}

static enum gp_status grow(cl_context context, struct chain *chain, struct gp_scratch *scratch,
                           size_t bytes, struct gp_error *err)
{
    const cl_uint zero = 0;
    cl_int code;
    gp_scratch_free(scratch);
    scratch->memory = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    if (code != CL_SUCCESS)
        return gp_cl_fail(err, GP_LAUNCH, "clCreateBuffer", code);
    code = clEnqueueFillBuffer(chain->queue, scratch->memory, &zero, sizeof zero, 0, COUNTER_BYTES,
                               chain->wait_count, chain->wait_list, next_event(chain, false));
    scratch->bytes = code == CL_SUCCESS ? bytes : 0;
    return link_command(chain, "clEnqueueFillBuffer", code, err);
}

static enum gp_status make_image(cl_context context, struct gp_scratch *scratch,
                                 const int64_t shape[3], struct gp_error *err)
{
    if (scratch->image && memcmp(shape, scratch->image_shape, sizeof scratch->image_shape) == 0)
        return GP_OK;
    cl_image_format format = {CL_RGBA, shape[2] == GP_F16 ? CL_HALF_FLOAT : CL_FLOAT};
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, .image_width = (size_t)shape[0],
                                 .image_height = (size_t)shape[1]};
    cl_int code;
    if (scratch->image)
        clReleaseMemObject(scratch->image);
    scratch->image = clCreateImage(context, CL_MEM_READ_ONLY, &format, &description, NULL, &code);
    scratch->packing = 0;
    memcpy(scratch->image_shape, shape, sizeof scratch->image_shape);
    return code == CL_SUCCESS ? GP_OK : gp_cl_fail(err, GP_LAUNCH, "clCreateImage", code);
}

/* Makes the scratch large enough, and works out the values of a round. */
static enum gp_status prepare(struct gp_program *program, struct chain *chain,
                              const struct gp_call *call, int64_t number, struct gp_error *err)
{
    const struct launch *launch = &program->launch;
    struct gp_scratch *scratch = call->scratch;
    const int64_t *values = program->round.values;
    launch_evaluate(launch, call->problem, call->config, false, number, &program->round);
    if (number == 0)
        program->rounds = launch->rounds ? gp_expr_evaluate(launch->rounds, values) : 1;
    if (!launch->scratch)
        return GP_OK;
    int64_t bytes = gp_expr_evaluate(launch->scratch, values);
    if (bytes < COUNTER_BYTES)
        return gp_fail(err, "the header's scratch is less than its %d bytes of counters",
                       COUNTER_BYTES);
    if ((size_t)bytes > scratch->bytes)
        GP_TRY(grow(program->context, chain, scratch, (size_t)bytes, err));
    if (launch->image[0]) {
        const int64_t shape[] = {gp_expr_evaluate(launch->image[2], values),
                                 gp_expr_evaluate(launch->image[3], values), call->problem->dtype};
        GP_TRY(make_image(program->context, scratch, shape, err));
    }
    int64_t packing =
        launch_depth(call->problem) ? (int64_t)call->config->v0 << 32 | call->config->h0 : 0;
    /* A general kernel's B may be the caller's A. */
    if (call->b_is_packed && packing && packing == scratch->packing && !launch->rounds)
        launch_evaluate(launch, call->problem, call->config, true, 0, &program->round);
    scratch->packing = packing;
    return GP_OK;
}

/* Gives the size of the argument's value. */
static size_t value_of(const struct launch_argument *argument, const struct gp_call *call,
                       const struct launch_round *round, union value *value)
{
    const struct gp_lowering *lowering = &round->lowering;
    const int64_t *values = round->values;
    enum gp_dtype dtype = call->problem->dtype;
    const double *scalar =
        argument->kind == LAUNCH_ALPHA ? lowering->gemm.alpha : lowering->gemm.beta;
    *value = (union value){.bytes = {0}};
    if (argument->kind <= LAUNCH_OWNER) {
        const cl_mem buffers[] = {call->a,
                                  call->b,
                                  call->c,
                                  call->bias,
                                  call->items,
                                  call->extras[GP_A_SCALES],
                                  call->extras[GP_B_SCALES],
                                  call->extras[GP_B_ZEROS],
                                  call->owner};
        value->memory = argument->kind <= LAUNCH_B
                            ? buffers[lowering->factors[argument->kind].source]
                            : buffers[argument->kind];
        return sizeof value->memory;
    }
    if (argument->kind <= LAUNCH_IMAGE) {
        value->memory =
            argument->kind == LAUNCH_IMAGE ? call->scratch->image : call->scratch->memory;
        return sizeof value->memory;
    }
    if (argument->kind == LAUNCH_INT) {
        value->integer = (cl_int)values[argument->id];
        return sizeof value->integer;
    }
    if (argument->kind == LAUNCH_LONG) {
        value->wide = values[argument->id];
        return sizeof value->wide;
    }
    for (int part = 0; part < 2; part++) {
        if (dtype == GP_F64 || dtype == GP_C64)
            value->doubles[part] = scalar[part];
        else
            value->floats[part] = (cl_float)scalar[part];
    }
    return gp_dtype_bytes(dtype) > 4 ? (size_t)gp_dtype_bytes(dtype) : sizeof(cl_float);
}

static enum gp_status set_arguments(const struct launch *launch, struct kernel *kernel,
                                    const struct gp_call *call, const struct launch_round *round,
                                    bool is_repeat, struct gp_error *err)
{
    bool was_set = kernel->is_set;
    kernel->is_set = false;
    for (int i = 0; i < launch->argument_count; i++) {
        if (is_repeat && launch->arguments[i].kind > LAUNCH_IMAGE)
            continue;
        union value value;
        size_t size = value_of(&launch->arguments[i], call, round, &value);
        /* A new buffer may have the handle of a released one, so only numbers are remembered. */
        if (was_set && launch->arguments[i].kind > LAUNCH_IMAGE &&
            memcmp(value.bytes, kernel->values[i].bytes, sizeof value.bytes) == 0)
            continue;
        cl_int code = clSetKernelArg(kernel->kernel, (cl_uint)i, size, &value);
        if (code != CL_SUCCESS)
            return gp_cl_fail(err, GP_LAUNCH, "clSetKernelArg", code);
        kernel->values[i] = value;
    }
    kernel->is_set = true;
    return GP_OK;
}

void gp_program_load(struct gp_program *program, cl_device_id device,
                     const struct gp_problem *problem)
{
    enum { GROUPS = 1 << 16 };
    const struct launch *launch = &program->launch;
    struct gp_scratch scratch = {0};
    struct gp_call call = {problem, .scratch = &scratch};
    cl_command_queue queue = clCreateCommandQueue(program->context, device, 0, NULL);
    if (!queue)
        return;
    if (launch->image[0])
        make_image(program->context, &scratch, (const int64_t[]){1, 1, problem->dtype}, NULL);
    launch_evaluate(launch, problem, NULL, false, 0, &program->round);
    for (int i = 0; i < launch->kernel_count; i++) {
        struct kernel *kernel = &program->kernels[i];
        size_t size = (size_t)gp_expr_evaluate(launch->kernels[i].size, program->round.values);
        if (set_arguments(launch, kernel, &call, &program->round, false, NULL) == GP_OK)
            clEnqueueNDRangeKernel(queue, kernel->kernel, 2, NULL, (size_t[]){size * GROUPS, 1},
                                   (size_t[]){size, 1}, 0, NULL, NULL);
    }
    clFinish(queue);
    clReleaseCommandQueue(queue);
    gp_scratch_free(&scratch);
}

static enum gp_status copy_to_image(const struct launch *launch, struct chain *chain,
                                    const struct gp_scratch *scratch, const int64_t *values,
                                    struct gp_error *err)
{
    const size_t origin[3] = {0}, region[3] = {scratch->image_shape[0], scratch->image_shape[1], 1};
    cl_int code = clEnqueueCopyBufferToImage(chain->queue, scratch->memory, scratch->image,
                                             (size_t)gp_expr_evaluate(launch->image[1], values),
                                             origin, region, chain->wait_count, chain->wait_list,
                                             next_event(chain, false));
    return link_command(chain, "clEnqueueCopyBufferToImage", code, err);
}

static enum gp_status launch_round(struct gp_program *program, struct chain *chain,
                                   const struct gp_call *call, int64_t number, bool is_repeat,
                                   struct gp_error *err)
{
    const struct launch *launch = &program->launch;
    int64_t *values = program->round.values, *groups = program->groups;
    int last = -1;
    if (!is_repeat) {
        GP_TRY(prepare(program, chain, call, number, err));
        program->scratch_bytes = launch->scratch ? call->scratch->bytes : 0;
        for (int i = 0; i < launch->kernel_count; i++) {
            groups[i] = gp_expr_evaluate(launch->kernels[i].groups, values);
            program->sizes[i] = gp_expr_evaluate(launch->kernels[i].size, values);
        }
    }
    for (int i = 0; i < launch->kernel_count; i++)
        if (groups[i] > 0)
            last = i;
    for (int i = 0; i <= last; i++) {
        if (groups[i] <= 0)
            continue;
        size_t size = (size_t)program->sizes[i], all = size * (size_t)groups[i];
        chain->has_ended = i == last && number + 1 >= program->rounds;
        GP_TRY(set_arguments(launch, &program->kernels[i], call, &program->round, is_repeat, err));
        cl_int code = clEnqueueNDRangeKernel(chain->queue, program->kernels[i].kernel, 1, NULL,
                                             &all, &size, chain->wait_count, chain->wait_list,
                                             next_event(chain, chain->has_ended));
        GP_TRY(link_command(chain, "clEnqueueNDRangeKernel", code, err));
        if (i == 0 && launch->scratch && launch->image[0] &&
            gp_expr_evaluate(launch->image[0], values))
            GP_TRY(copy_to_image(launch, chain, call->scratch, values, err));
    }
    return GP_OK;
}

static enum gp_status launch_all(struct gp_program *program, struct chain *chain,
                                 const struct gp_call *call, struct gp_error *err)
{
    const struct launch *launch = &program->launch;
    bool is_repeat = call->stamp && call->stamp == program->stamp &&
                     (!launch->scratch || call->scratch->bytes >= program->scratch_bytes);
    program->stamp = 0;
    if (is_repeat || !gp_problem_is_idle(call->problem)) {
        for (int64_t number = 0; number == 0 || number < program->rounds; number++)
            GP_TRY(launch_round(program, chain, call, number, is_repeat, err));
        program->stamp = launch->image[0] || program->rounds > 1 ? 0 : call->stamp;
    }
    if (chain->has_ended || !next_event(chain, true))
        return GP_OK;
    cl_int code = clEnqueueMarkerWithWaitList(chain->queue, chain->wait_count, chain->wait_list,
                                              &chain->made);
    return link_command(chain, "clEnqueueMarkerWithWaitList", code, err);
}

enum gp_status gp_program_enqueue(struct gp_program *program, cl_command_queue queue,
                                  const struct gp_call *call, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *first, cl_event *last,
                                  struct gp_error *err)
{
    struct chain chain = {queue, wait_count, wait_list, .first = first, .wants_last = last};
    cl_command_queue_properties properties = 0;
    if (program->launch.scratch || program->launch.rounds || program->launch.kernel_count > 1)
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    chain.is_unordered = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

    pthread_mutex_lock(&program->lock);
    enum gp_status status = launch_all(program, &chain, call, err);
    pthread_mutex_unlock(&program->lock);
    if (status == GP_OK && last)
        *last = chain.latest;
    else if (chain.latest)
        clReleaseEvent(chain.latest);
    if (status != GP_OK && first && !chain.first) {
        clReleaseEvent(*first);
        *first = NULL;
    }
    if (status != GP_OK && call->scratch)
        call->scratch->packing = 0;
    return status;
}
