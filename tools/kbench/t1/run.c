/* A worker's job with a user's own kernel: build it, check it against its references, time it. */
#include "../timing.h"
#include "arguments.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SIZE 0x1p48

/* The latest problem, and the data that was made for it. */
static struct {
    struct t1 *t1;
    struct t1_content arguments[T1_ARGUMENTS], references[T1_ARGUMENTS];
    bool has_tried_default;
    struct t1_data defaults[T1_ARGUMENTS]; /* stand in for the problem's references */
    int default_count;
} kept;

struct subject {
    struct harness *harness;
    struct t1_point point;
    size_t global[3], local[3];
    int64_t elements[T1_ARGUMENTS], bytes; /* the latter on the device, in all */
    cl_program program;
    cl_kernel kernel;
    cl_mem buffers[T1_ARGUMENTS];
};

static enum gp_status find_problem(const char *path, struct gp_error *err)
{
    if (kept.t1 && strcmp(kept.t1->path, path) == 0)
        return GP_OK;
    t1_free(kept.t1);
    for (int i = 0; i < T1_ARGUMENTS; i++) {
        free(kept.arguments[i].data);
        free(kept.references[i].data);
    }
    memset(&kept, 0, sizeof kept);
    return t1_load(path, true, &kept.t1, err);
}

/* Leaves `size` as it is if there is no formula. A size that cannot be is this config's failure. */
static enum gp_status find_size(const struct formula *formula, const char *name, int64_t *size,
                                struct gp_error *err)
{
    struct gp_error fault;
    struct value value;
    if (!formula)
        return GP_OK;
    if (t1_evaluate(kept.t1, formula, &value, &fault) != GP_OK)
        return gp_fail_as(err, GP_LAUNCH, "%s: %s", name, fault.message);
    if (value.real < 1 || value.real > MOST_SIZE)
        return gp_fail_as(err, value.real < 1 ? GP_LAUNCH : GP_UNFIT, "%s is %g", name, value.real);
    *size = (int64_t)value.real;
    return GP_OK;
}

static enum gp_status plan_grid(struct subject *subject, struct gp_error *err)
{
    const struct t1_kernel *kernel = &kept.t1->kernel;
    double items = 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t local = 1, global = 1;
        GP_TRY(find_size(kernel->local[axis], "LocalSize", &local, err));
        GP_TRY(find_size(kernel->global[axis], "GlobalSize", &global, err));
        if (!kernel->global[0]) {
            int64_t divisor = local;
            GP_TRY(find_size(kernel->problem_size[axis], "ProblemSize", &global, err));
            GP_TRY(find_size(kernel->divisors[axis], "GridDiv", &divisor, err));
            global = gp_ceil_div(global, divisor);
        }
        subject->local[axis] = local;
        subject->global[axis] = !kernel->global[0] || kernel->counts_groups
                                    ? (size_t)global * (size_t)local
                                    : (size_t)global;
        items *= (double)local;
    }
    if (items > (double)subject->harness->device.group_size)
        return gp_fail_as(err, GP_UNFIT,
                          "a group has %.0f work-items, and the device allows %" PRId64, items,
                          subject->harness->device.group_size);
    return GP_OK;
}

static enum gp_status plan_memory(struct subject *subject, struct gp_error *err)
{
    const struct t1_kernel *kernel = &kept.t1->kernel;
    const struct gp_device *device = &subject->harness->device;
    int64_t local_bytes = 0;
    for (int i = 0; i < kernel->argument_count; i++) {
        const struct t1_data *argument = &kernel->arguments[i];
        subject->elements[i] = 1;
        if (argument->memory == T1_SCALAR)
            continue;
        GP_TRY(find_size(argument->size, "Size", &subject->elements[i], err));
        int64_t bytes = t1_data_bytes(argument, subject->elements[i]);
        *(argument->memory == T1_LOCAL ? &local_bytes : &subject->bytes) += bytes;
        if (bytes + T1_GUARD_BYTES > device->buffer_bytes ||
            subject->bytes > device->global_bytes || local_bytes > device->local_bytes)
            return gp_fail_as(err, GP_UNFIT,
                              "the device has no room for the %" PRId64 " bytes of %s", bytes,
                              argument->name);
    }
    return GP_OK;
}

/* The parameters are macros. The caller frees the source, which is null if memory ran out. */
static char *make_source(const struct t1 *t1, const struct t1_point *point)
{
    char *source = NULL;
    size_t size;
    FILE *stream = open_memstream(&source, &size);
    if (!stream)
        return NULL;
    for (int i = 0; i < t1->parameter_count; i++)
        fprintf(stream, "#define %s %s\n", t1->parameters[i].name,
                t1->parameters[i].spellings[point->choice[i]]);
    fprintf(stream, "#line 1\n%s", t1->kernel.source);
    if (fclose(stream) == 0)
        return source;
    free(source);
    return NULL;
}

static enum gp_status build(struct subject *subject, struct result *result, struct gp_error *err)
{
    const struct t1_kernel *kernel = &kept.t1->kernel;
    struct harness *harness = subject->harness;
    char *source = make_source(kept.t1, &subject->point);
    double start = gp_clock_now();
    enum gp_status status = source ? gp_cl_build(harness->context, harness->id, source,
                                                 kernel->options, &subject->program, err)
                                   : gp_fail_memory(err);
    result->build_seconds = gp_clock_now() - start;
    free(source);
    GP_TRY(status);
    cl_int code;
    subject->kernel = clCreateKernel(subject->program, kernel->name, &code);
    return code == CL_SUCCESS ? GP_OK : gp_cl_fail(err, GP_BUILD, kernel->name, code);
}

static enum gp_status make_data(const struct subject *subject, struct gp_error *err)
{
    const struct t1_kernel *kernel = &kept.t1->kernel;
    for (int i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].memory != T1_LOCAL)
            GP_TRY(t1_data_fill(kept.t1, &kernel->arguments[i], subject->elements[i],
                                &kept.arguments[i], err));
    for (int i = 0; i < kernel->reference_count; i++) {
        const struct t1_data *reference = &kernel->references[i];
        int64_t elements = subject->elements[reference->target];
        GP_TRY(find_size(reference->size, "Size", &elements, err));
        if (elements > subject->elements[reference->target])
            return gp_fail(err, "%s: reference %s is longer than its target", kept.t1->path,
                           reference->name);
        GP_TRY(t1_data_fill(kept.t1, reference, elements, &kept.references[i], err));
    }
    return GP_OK;
}

static enum gp_status set_arguments(struct subject *subject, struct gp_error *err)
{
    const struct t1_kernel *kernel = &kept.t1->kernel;
    for (int i = 0; i < kernel->argument_count; i++) {
        const struct t1_data *argument = &kernel->arguments[i];
        size_t bytes = t1_data_bytes(argument, subject->elements[i]);
        void *value = kept.arguments[i].data;
        cl_int code;
        if (argument->memory == T1_VECTOR) {
            subject->buffers[i] = clCreateBuffer(subject->harness->context, CL_MEM_COPY_HOST_PTR,
                                                 bytes + T1_GUARD_BYTES, value, &code);
            GP_TRY(harness_status(code, "clCreateBuffer", err));
            value = &subject->buffers[i];
            bytes = sizeof(cl_mem);
        }
        char call[80];
        gp_text_print(call, sizeof call, "argument %s", argument->name);
        GP_TRY(harness_status(clSetKernelArg(subject->kernel, i, bytes, value), call, err));
    }
    return GP_OK;
}

static enum gp_status enqueue(void *self, cl_event *first, cl_event *last, struct gp_error *err)
{
    const struct subject *subject = self;
    cl_event *event = last ? last : first;
    GP_TRY(harness_status(clEnqueueNDRangeKernel(subject->harness->queue, subject->kernel, 3, NULL,
                                                 subject->global, subject->local, 0, NULL, event),
                          "clEnqueueNDRangeKernel", err));
    if (first && last)
        clRetainEvent(*first = *last);
    return GP_OK;
}

static enum gp_status fetch(const struct subject *subject, int argument, size_t offset,
                            size_t bytes, void *to, struct gp_error *err)
{
    return harness_status(clEnqueueReadBuffer(subject->harness->queue, subject->buffers[argument],
                                              CL_TRUE, offset, bytes, to, 0, NULL, NULL),
                          "clEnqueueReadBuffer", err);
}

static enum gp_status check_references(const struct subject *subject, struct result *result,
                                       struct gp_error *err)
{
    const struct t1_kernel *kernel = &kept.t1->kernel;
    for (int i = 0; i < kernel->reference_count + kept.default_count; i++) {
        const struct t1_data *reference =
            kept.default_count ? &kept.defaults[i] : &kernel->references[i];
        if (kept.default_count &&
            subject->elements[reference->target] != kept.references[i].elements)
            continue;
        size_t bytes = t1_data_bytes(reference, kept.references[i].elements);
        void *got = malloc(bytes);
        enum gp_status status =
            got ? fetch(subject, reference->target, 0, bytes, got, err) : gp_fail_memory(err);
        if (status == GP_OK)
            t1_data_compare(reference, kernel->arguments[reference->target].name,
                            &kept.references[i], got, result);
        free(got);
        GP_TRY(status);
        result->is_checked = true;
    }
    if (!result->is_checked)
        gp_text_print(result->detail, sizeof result->detail,
                      "unverified: the problem has no ReferenceArguments, and no default config's "
                      "output to compare with");
    else if (kept.default_count)
        gp_text_append(result->detail, sizeof result->detail, "%s the default config",
                       result->outcome == WRONG ? ", as with" : "agrees with");
    return GP_OK;
}

static enum gp_status check_guards(struct worker *worker, const struct subject *subject,
                                   struct result *result, struct gp_error *err)
{
    const struct t1_kernel *kernel = &kept.t1->kernel;
    for (int i = 0; i < kernel->argument_count; i++) {
        unsigned char guard[T1_GUARD_BYTES];
        size_t end = t1_data_bytes(&kernel->arguments[i], subject->elements[i]);
        if (!subject->buffers[i])
            continue;
        GP_TRY(fetch(subject, i, end, sizeof guard, guard, err));
        if (memcmp(guard, kept.arguments[i].data + end, sizeof guard) == 0)
            continue;
        result->outcome = WRONG;
        gp_text_print(result->detail, sizeof result->detail, "wrote past the end of %s",
                      kernel->arguments[i].name);
        worker->is_tainted = worker->harness.device.features & GP_FEATURE_CPU;
        break;
    }
    return GP_OK;
}

/* Builds the selected point and calls it once. */
static enum gp_status run_once(struct worker *worker, struct candidate *candidate,
                               struct result *result, struct gp_error *err)
{
    struct subject *subject = candidate->self;
    GP_TRY(plan_grid(subject, err));
    GP_TRY(plan_memory(subject, err));
    GP_TRY(build(subject, result, err));
    worker_enter(PHASE_CHECK);
    GP_TRY(make_data(subject, err));
    worker_claim_memory(worker, subject->bytes);
    GP_TRY(set_arguments(subject, err));
    return timing_call(worker, candidate, err);
}

static void release(struct subject *subject)
{
    for (int i = 0; i < T1_ARGUMENTS; i++)
        if (subject->buffers[i])
            clReleaseMemObject(subject->buffers[i]);
    if (subject->kernel)
        clReleaseKernel(subject->kernel);
    if (subject->program)
        clReleaseProgram(subject->program);
}

/* The outputs are the vectors that the file marks so, or else all that the call has changed. */
static enum gp_status keep_outputs(const struct subject *subject, struct gp_error *err)
{
    const struct t1_kernel *kernel = &kept.t1->kernel;
    bool has_marks = false;
    for (int i = 0; i < kernel->argument_count; i++)
        has_marks |= kernel->arguments[i].is_output;
    for (int i = 0; i < kernel->argument_count; i++) {
        const struct t1_data *argument = &kernel->arguments[i];
        struct t1_content *output = &kept.references[kept.default_count];
        size_t bytes = t1_data_bytes(argument, subject->elements[i]);
        if (!subject->buffers[i] || argument->is_read_only || has_marks != argument->is_output)
            continue;
        free(output->data);
        *output = (struct t1_content){malloc(bytes), subject->elements[i]};
        GP_TRY(output->data ? fetch(subject, i, 0, bytes, output->data, err) : gp_fail_memory(err));
        if (memcmp(output->data, kept.arguments[i].data, bytes) != 0)
            kept.defaults[kept.default_count++] = t1_data_as_reference(argument, i, output);
    }
    return GP_OK;
}

/* A default config that does not build or launch leaves the others unverified, and is not theirs.
 */
static enum gp_status run_default(struct worker *worker, struct gp_error *err)
{
    struct subject subject = {.harness = &worker->harness};
    struct candidate candidate = {.enqueue = enqueue, .self = &subject};
    kept.has_tried_default = true;
    if (!t1_point_default(kept.t1, &subject.point))
        return GP_OK;
    enum gp_status status = run_once(worker, &candidate, &(struct result){0}, err);
    if (status == GP_OK)
        status = keep_outputs(&subject, err);
    release(&subject);
    worker_enter(PHASE_BUILD);
    return status == GP_BUILD || status == GP_LAUNCH || status == GP_UNFIT ? GP_OK : status;
}

static enum gp_status examine(struct worker *worker, struct subject *subject, int runs,
                              struct result *result, struct gp_error *err)
{
    struct candidate candidate = {.enqueue = enqueue, .self = subject};
    GP_TRY(run_once(worker, &candidate, result, err));
    GP_TRY(check_references(subject, result, err));
    GP_TRY(check_guards(worker, subject, result, err));
    return result->outcome == OK ? timing_sample(worker, &candidate, runs, false, result, err)
                                 : GP_OK;
}

enum gp_status worker_run_t1(struct worker *worker, const struct request *request, const char *text,
                             struct result *result, struct gp_error *err)
{
    struct subject subject = {.harness = &worker->harness};
    GP_TRY(find_problem(text, err));
    if (kept.t1->kernel.checks_default && !kept.has_tried_default)
        GP_TRY(run_default(worker, err));
    GP_TRY(t1_point_parse(kept.t1, text + strlen(text) + 1, &subject.point, err));
    enum gp_status status = examine(worker, &subject, request->runs, result, err);
    release(&subject);
    return status;
}
