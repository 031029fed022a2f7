#include "blas/dispatch.h"

#include "base/text.h"
#include "blas/background.h"
#include "blas/buffer.h"
#include "blas/choice.h"
#include "blas/queue.h"
#include "problem/format.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_PLANS = 8192 };

static uint64_t hash_config(const char *config)
{
    return config && *config ? XXH3_64bits(config, strlen(config)) : 0;
}

/*
 * Calls that differ only in their scalars, or in offsets of the same alignment, share a plan.
 * Far into a buffer the offset itself counts, since it may decide the width of the indexes.
 */
static void make_key(const struct gp_request *request, struct gp_plan_key *key)
{
    enum { ALIGNMENT = 128, FAR = 1 << 24 };
    struct gp_problem *problem = memcpy(&key->problem, &request->problem, sizeof *problem);
    for (int i = 0; i < 2; i++) {
        problem->alpha[i] = problem->alpha[i] == 0 ? 0 : problem->alpha[i] == 1 ? 1 : 2;
        problem->beta[i] = problem->beta[i] == 0 ? 0 : problem->beta[i] == 1 ? 1 : 2;
    }
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        int64_t offset = problem->layout[operand].offset, bits = offset | ALIGNMENT;
        if (offset > 0 && offset < FAR)
            problem->layout[operand].offset = -(bits & -bits);
    }
    problem->bias_offset = 0;
    memset(problem->extra_offset, 0, sizeof problem->extra_offset);
    key->config_hash = hash_config(request->config);
}

static enum gp_status choose(const struct gp_queue *state, const struct gp_request *request,
                             struct gp_choice *choice, struct gp_error *err)
{
    if (!request->config || !*request->config)
        return gp_choose(NULL, &request->problem, state->device, choice, err);
    choice->origin = GP_FROM_CALLER;
    gp_text_print(choice->reason, sizeof choice->reason, "the caller's config");
    GP_TRY(gp_config_parse(request->config, &choice->config, err));
    return gp_config_fit(&choice->config, &request->problem, state->device, err);
}

static enum gp_status make_plan(struct gp_queue *state, const struct gp_request *request,
                                struct gp_plan *plan, struct gp_error *err)
{
    struct gp_choice choice;
    GP_TRY(choose(state, request, &choice, err));
    if (state->is_traced) {
        char text[GP_CONFIG_TEXT];
        gp_config_format(&choice.config, text);
        gp_log(GP_LOG_TRACE, "choice: %s, from %s", text, choice.reason);
    }
    bool is_stand_in = false;
    plan->config = choice.config;
    if (choice.origin == GP_FROM_CALLER)
        GP_TRY(gp_builds_get(state->builds, &request->problem, &plan->config, &plan->program, err));
    else if (!gp_background_is_on() || request->must_wait)
        GP_TRY(gp_builds_get_any(state->builds, &request->problem, &plan->config, &plan->program,
                                 err));
    else
        GP_TRY(gp_builds_get_now(state->builds, &request->problem, &plan->config, &plan->program,
                                 &is_stand_in, err));
    state->has_stand_ins |= is_stand_in;
    if (is_stand_in)
        gp_log(GP_LOG_TRACE, "choice: a built kernel stands in");
    plan->scratch_bytes = gp_program_scratch_bytes(plan->program, &request->problem, &plan->config);
    return GP_OK;
}

static enum gp_status add_plan(struct gp_queue *state, const struct gp_request *request,
                               const struct gp_plan_key *key, unsigned hash, struct gp_error *err)
{
    struct gp_plan *plan = calloc(1, sizeof *plan);
    enum gp_status status = plan ? make_plan(state, request, plan, err) : gp_fail_memory(err);
    if (status == GP_OK) {
        memcpy(&plan->key, key, sizeof *key);
        HASH_ADD_BYHASHVALUE(hh, state->plans, key, sizeof *key, hash, plan);
        status = plan->hh.tbl ? GP_OK : gp_fail_memory(err);
    }
    if (status == GP_OK)
        state->latest = plan;
    else
        free(plan);
    return status;
}

static bool is_repeat(const struct gp_plan *plan, const struct gp_request *request)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a false difference only costs time */
    return plan && memcmp(&plan->latest, &request->problem, sizeof plan->latest) == 0;
}

/* Checks the problem, and leaves its plan in state->latest. */
static enum gp_status find_plan(struct gp_queue *state, const struct gp_request *request,
                                struct gp_error *err)
{
    static _Atomic uint64_t stamps;
    const struct gp_problem *problem = &request->problem;
    unsigned epoch = gp_choice_epoch();
    unsigned finished = gp_builds_finished(state->builds);
    if (state->epoch != epoch || HASH_COUNT(state->plans) > MOST_PLANS ||
        (state->has_stand_ins && (state->builds_finished != finished || request->must_wait)))
        gp_queue_forget_plans(state);
    state->builds_finished = finished;
    state->epoch = epoch;
    if (is_repeat(state->latest, request) &&
        state->latest->key.config_hash == hash_config(request->config))
        return GP_OK;

    struct gp_plan_key key;
    make_key(request, &key);
    unsigned hash = (unsigned)XXH3_64bits(&key, sizeof key);
    HASH_FIND_BYHASHVALUE(hh, state->plans, &key, sizeof key, hash, state->latest);
    if (is_repeat(state->latest, request))
        return GP_OK;
    GP_TRY(gp_problem_check(problem, err));
    if (!state->latest)
        GP_TRY(add_plan(state, request, &key, hash, err));

    struct gp_plan *plan = state->latest;
    memcpy(&plan->latest, problem, sizeof *problem);
    plan->stamp = ++stamps;
    for (enum gp_operand i = GP_A; i <= GP_C; i++)
        plan->bytes[i] = (uint64_t)gp_problem_elements(problem, i) *
                         (uint64_t)gp_dtype_bytes(gp_operand_dtype(problem, i));
    return GP_OK;
}

static enum gp_status check_buffer(const char *name, cl_mem buffer, uint64_t needed,
                                   enum gp_dtype dtype, struct gp_error *err)
{
    size_t bytes;
    if (needed == 0)
        return GP_OK;
    if (!buffer || clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL))
        return gp_fail(err, "%s is not an OpenCL buffer", name);
    if (bytes >= needed)
        return GP_OK;
    size_t each = (size_t)gp_dtype_bytes(dtype);
    return gp_fail(err, "the buffer of %s holds %zu elements, and the call needs %" PRIu64, name,
                   bytes / each, needed / each);
}

static enum gp_status check_buffers(const struct gp_request *request, const struct gp_plan *plan,
                                    struct gp_error *err)
{
    static const char *const names[] = {"A", "B", "C"};
    const struct gp_problem *problem = &request->problem;
    for (enum gp_operand i = GP_A; i <= GP_C; i++)
        GP_TRY(check_buffer(names[gp_operand_letter(problem->op, i) - 'a'], request->buffers[i],
                            plan->bytes[i], gp_operand_dtype(problem, i), err));
    for (enum gp_extra i = 0; i < GP_EXTRAS; i++) {
        enum gp_dtype dtype = gp_extra_dtype(problem, i);
        GP_TRY(check_buffer(gp_extra_names[i].buffer, request->extras[i],
                            (uint64_t)gp_extra_elements(problem, i) * gp_dtype_bytes(dtype), dtype,
                            err));
    }
    if (!(problem->epilogue & GP_BIAS))
        return GP_OK;
    enum gp_dtype dtype = gp_problem_bias_dtype(problem);
    return check_buffer("the bias", request->bias,
                        (uint64_t)gp_problem_bias_elements(problem) * gp_dtype_bytes(dtype), dtype,
                        err);
}

/* Evicts the least recently used packed copies, until there is room for `bytes` more. */
static struct gp_workspace *make_room(struct gp_queue *state, size_t bytes)
{
    for (;;) {
        struct gp_workspace *vacant = NULL, *oldest = NULL;
        size_t held = bytes;
        for (int i = 1; i < GP_QUEUE_WORKSPACES; i++) {
            struct gp_workspace *workspace = &state->workspaces[i];
            held += workspace->scratch.bytes;
            if (!workspace->last_call)
                vacant = workspace;
            else if (!oldest || workspace->last_call < oldest->last_call)
                oldest = workspace;
        }
        if (!oldest || (vacant && held <= (size_t)state->device->global_bytes / 4))
            return vacant;
        gp_workspace_free(oldest);
    }
}

static struct gp_workspace *find_workspace(struct gp_queue *state, const struct gp_request *request,
                                           const struct gp_plan *plan, uint64_t b_serial)
{
    if (!b_serial)
        return &state->workspaces[0];
    for (int i = 1; i < GP_QUEUE_WORKSPACES; i++) {
        struct gp_workspace *workspace = &state->workspaces[i];
        if (workspace->plan == plan && workspace->b_serial == b_serial &&
            workspace->b_offset == request->problem.layout[GP_B].offset)
            return workspace;
    }
    return make_room(state, plan->scratch_bytes);
}

/* On an out-of-order queue, calls that share a scratch must still follow one another. */
static enum gp_status enqueue_in_turn(struct gp_queue *state, const struct gp_plan *plan,
                                      const struct gp_call *call, cl_event *last_use,
                                      cl_uint wait_count, const cl_event *wait_list,
                                      cl_event *event, struct gp_error *err)
{
    cl_event done, *waits = calloc((size_t)wait_count + 1, sizeof *waits);
    if (!waits)
        return gp_fail_memory(err);
    for (cl_uint i = 0; i < wait_count; i++)
        waits[i] = wait_list[i];
    if (*last_use)
        waits[wait_count++] = *last_use;
    enum gp_status status = gp_program_enqueue(plan->program, state->handle, call, wait_count,
                                               wait_count ? waits : NULL, NULL, &done, err);
    free(waits);
    GP_TRY(status);
    if (*last_use)
        clReleaseEvent(*last_use);
    *last_use = done;
    if (event)
        clRetainEvent(*event = done);
    return GP_OK;
}

/* One line for each call, which kshapes reads. */
static void trace(const struct gp_problem *problem)
{
    char words[GP_PROBLEM_TEXT];
    gp_problem_format(problem, words);
    gp_log(GP_LOG_TRACE, "gpuport call: %s", words);
}

static enum gp_status enqueue(struct gp_queue *state, const struct gp_request *request,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event,
                              struct gp_error *err)
{
    GP_TRY(find_plan(state, request, err));
    const struct gp_plan *plan = state->latest;
    GP_TRY(check_buffers(request, plan, err));
    if (state->is_traced)
        trace(&request->problem);
    bool keeps_b = request->b_tag && plan->scratch_bytes && plan->bytes[GP_B];
    uint64_t b_serial = keeps_b ? gp_buffer_serial(request->buffers[GP_B]) : 0;
    struct gp_workspace *workspace = find_workspace(state, request, plan, b_serial);
    struct gp_call call = {
        .problem = &request->problem,
        .config = &plan->config,
        .a = request->buffers[GP_A],
        .b = request->buffers[GP_B],
        .c = request->buffers[GP_C],
        .bias = request->bias,
        .items = request->items,
        .scratch = &workspace->scratch,
        .b_is_packed = workspace->plan && workspace->b_tag == request->b_tag,
        .stamp = workspace == state->workspaces ? plan->stamp : 0,
    };
    memcpy(call.extras, request->extras, sizeof call.extras);
    workspace->plan = NULL;
    workspace->last_call = state->calls;
    if (state->is_out_of_order && plan->scratch_bytes)
        GP_TRY(enqueue_in_turn(state, plan, &call, &workspace->last_use, wait_count, wait_list,
                               event, err));
    else
        GP_TRY(gp_program_enqueue(plan->program, state->handle, &call, wait_count, wait_list, NULL,
                                  event, err));
    if (workspace != state->workspaces) {
        workspace->plan = plan;
        workspace->b = call.b;
        workspace->b_serial = b_serial;
        workspace->b_tag = request->b_tag;
        workspace->b_offset = request->problem.layout[GP_B].offset;
    }
    return GP_OK;
}

enum gp_status gp_dispatch(cl_command_queue queue, const struct gp_request *request,
                           cl_uint wait_count, const cl_event *wait_list, cl_event *event,
                           struct gp_error *err)
{
    struct gp_queue *state;
    if (!wait_count != !wait_list)
        return gp_fail(err, "wait_count is %u, and wait_list is %snull", wait_count,
                       wait_list ? "not " : "");
    GP_TRY(gp_queue_enter(queue, &state, err));
    enum gp_status status = enqueue(state, request, wait_count, wait_list, event, err);
    gp_queue_leave(state);
    return status;
}

static enum gp_status prepare(struct gp_queue *state, const struct gp_request *request,
                              struct gp_explanation *explanation, struct gp_error *err)
{
    struct gp_choice choice;
    GP_TRY(find_plan(state, request, err));
    const struct gp_plan *plan = state->latest;
    if (!explanation)
        return GP_OK;
    GP_TRY(choose(state, request, &choice, err));
    explanation->origin = choice.origin;
    explanation->scratch_bytes = plan->scratch_bytes;
    gp_config_format(&plan->config, explanation->config);
    gp_text_print(explanation->reason, sizeof explanation->reason, "%s", choice.reason);
    return GP_OK;
}

enum gp_status gp_dispatch_prepare(cl_command_queue queue, const struct gp_request *request,
                                   struct gp_explanation *explanation, struct gp_error *err)
{
    struct gp_queue *state;
    struct gp_request waiting = *request;
    waiting.must_wait = true;
    GP_TRY(gp_queue_enter(queue, &state, err));
    enum gp_status status = prepare(state, &waiting, explanation, err);
    gp_queue_leave(state);
    return status;
}

const char *gp_small_config(cl_command_queue queue, enum gp_dtype dtype, double products,
                            bool is_for_cpu_only)
{
    enum { SIZE = 64 };
    struct gp_problem usual = {GP_SYMM,   dtype,     dtype,      .m = SIZE,
                               .n = SIZE, .k = SIZE, .batch = 1, .alpha = {1, 0}};
    struct gp_queue *state;
    struct gp_config config;
    if (products > SIZE * SIZE * SIZE || gp_queue_enter(queue, &state, NULL) != GP_OK)
        return NULL;
    char *text = state->small_configs[dtype];
    bool is_wanted = !is_for_cpu_only || state->device->features & GP_FEATURE_CPU;
    gp_problem_pack(&usual);
    if (is_wanted && !*text && gp_config_default(&usual, state->device, &config, NULL) == GP_OK) {
        config.general = config.split = 1;
        config.wave = 0;
        gp_config_format(&config, text);
    }
    gp_queue_leave(state);
    return is_wanted ? text : NULL;
}
