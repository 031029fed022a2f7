/* A worker's job with a kernel of kgen's, edited or not: build it, verify it, time it. */
#include "timing.h"
#include "verdict.h"

#include "base/number.h"
#include "base/text.h"
#include "blas/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEPT_PROBLEMS = 128 };

/* What this process keeps from job to job. */
static struct gp_scratch scratch;
static struct {
    uint64_t key;
    struct gp_program *program;
} shelves[MOST_PROGRAMS];
static struct kept_problem {
    uint64_t hash;
    struct trial *trials[TRIAL_KINDS];
} kept[KEPT_PROBLEMS];
static size_t kept_count;

struct subject {
    struct rig *rig;
    const struct order *order;
    struct gp_program *program;
    cl_mem owner;
};

size_t examine_scratch_bytes(void)
{
    return scratch.bytes;
}

void examine_release_scratch(void)
{
    gp_scratch_free(&scratch);
}

static enum gp_status enqueue(void *self, cl_event *first, cl_event *last, struct gp_error *err)
{
    const struct subject *subject = self;
    const struct rig *rig = subject->rig;
    const struct gp_call call = {
        .problem = &subject->order->problem,
        .config = &subject->order->config,
        .a = rig->operand[GP_A].memory,
        .b = rig->operand[GP_B].memory,
        .c = rig->c,
        .bias = subject->order->problem.epilogue & GP_BIAS ? rig->operand[BIAS].memory : NULL,
        .scratch = &scratch,
        .owner = subject->owner,
    };
    return gp_program_enqueue(subject->program, rig->queue, &call, 0, NULL, first, last, err);
}

static enum gp_status generate(struct rig *rig, const struct order *order, unsigned debug,
                               struct gp_program **program, struct gp_error *err)
{
    const struct gp_kernel_options options = {
        .debug = debug, .debug_block = {-1, -1, -1}, .debug_thread = {-1, -1, -1}};
    char *source;
    GP_TRY(gp_kernel_generate(&order->problem, &order->config, &rig->device,
                              debug ? &options : NULL, &source, err));
    enum gp_status status = gp_program_build(rig->context, rig->id, source, program, err);
    free(source);
    return status;
}

static enum gp_status find_program(struct subject *subject, const char *text, struct result *result,
                                   struct gp_error *err)
{
    const struct order *order = subject->order;
    struct gp_program **program = &shelves[order->shelf].program;
    if (!*program || shelves[order->shelf].key != order->key) {
        struct rig *rig = subject->rig;
        struct gp_program *built;
        double start = gp_clock_now();
        GP_TRY(order->source == SOURCE_FILE
                   ? gp_program_build(rig->context, rig->id, text, &built, err)
                   : generate(rig, order, 0, &built, err));
        result->build_seconds = gp_clock_now() - start;
        if (*program)
            gp_program_free(*program);
        *program = built;
        shelves[order->shelf].key = order->key;
    }
    subject->program = *program;
    return gp_program_accepts(*program, &order->problem, err);
}

static enum gp_status find_trials(const struct gp_problem *problem, uint64_t seed,
                                  struct trial ***trials, struct gp_error *err)
{
    uint64_t hash = gp_problem_hash(problem);
    for (size_t i = 0; i < KEPT_PROBLEMS; i++)
        if (kept[i].hash == hash && kept[i].trials[TRIAL_KINDS - 1]) {
            *trials = kept[i].trials;
            return GP_OK;
        }
    struct kept_problem *oldest = &kept[kept_count++ % KEPT_PROBLEMS];
    for (int kind = 0; kind < TRIAL_KINDS; kind++)
        trial_free(oldest->trials[kind]);
    *oldest = (struct kept_problem){.hash = hash};
    for (int kind = 0; kind < TRIAL_KINDS; kind++)
        GP_TRY(trial_make(problem, kind, seed, &oldest->trials[kind], err));
    *trials = oldest->trials;
    return GP_OK;
}

static enum gp_status read_owner(struct worker *worker, struct subject *subject,
                                 const struct trial *trial, cl_long record[7], struct gp_error *err)
{
    struct rig *rig = subject->rig;
    struct candidate candidate = {.enqueue = enqueue, .self = subject};
    size_t bytes = 7 * sizeof *record;
    cl_int code;
    GP_TRY(generate(rig, subject->order, GP_DEBUG_OWNER, &subject->program, err));
    worker_approach(worker, rig_problem_bytes(&trial->problem));
    worker_enter(PHASE_CHECK);
    subject->owner = clCreateBuffer(rig->context, CL_MEM_COPY_HOST_PTR, bytes, record, &code);
    GP_TRY(rig_status(code, "clCreateBuffer", err));
    GP_TRY(rig_load(rig, trial, err));
    GP_TRY(timing_call(worker, &candidate, err));
    return rig_status(
        clEnqueueReadBuffer(rig->queue, subject->owner, CL_TRUE, 0, bytes, record, 0, NULL, NULL),
        "clEnqueueReadBuffer", err);
}

/* Runs the job's kernel as the generator prints it, made to record who stores `element`. */
static void find_owner(struct worker *worker, const struct order *order, const struct trial *trial,
                       int64_t element, struct result *result)
{
    struct subject subject = {.rig = &worker->rig, .order = order};
    cl_long record[7] = {element, -1, -1, -1, -1, -1, -1};
    worker_report_verdict(worker, result);
    worker_enter(PHASE_BUILD);
    enum gp_status status = read_owner(worker, &subject, trial, record, NULL);
    worker->is_spent |= status == GP_LAUNCH;
    result->has_owner = status == GP_OK && record[1] >= 0;
    for (int i = 0; i < 6; i++)
        result->owner[i] = record[i + 1];
    if (subject.owner)
        clReleaseMemObject(subject.owner);
    if (subject.program)
        gp_program_free(subject.program);
}

static enum gp_status verify(struct worker *worker, struct candidate *candidate,
                             const struct trial *trial, struct result *result, struct gp_error *err)
{
    const struct subject *subject = candidate->self;
    struct verdict verdict;
    GP_TRY(rig_load(&worker->rig, trial, err));
    GP_TRY(timing_call(worker, candidate, err));
    GP_TRY(verdict_reach(&worker->rig, trial, &verdict, err));
    result->is_checked = true;
    result->error = fmax(result->error, verdict.error);
    if (!verdict.is_wrong)
        return GP_OK;
    result->outcome = WRONG;
    gp_text_print(result->detail, sizeof result->detail, "%s", verdict.detail);
    /* On a CPU, a write that went further than the guards has hit this process. */
    worker->is_spent = verdict.has_strayed && worker->rig.device.features & GP_FEATURE_CPU;
    if (verdict.element >= 0)
        find_owner(worker, subject->order, trial, verdict.element, result);
    return GP_OK;
}

enum gp_status examine_generated(struct worker *worker, const struct order *order, const char *text,
                                 struct result *result, struct gp_error *err)
{
    const struct gp_problem *problem = &order->problem;
    struct subject subject = {.rig = &worker->rig, .order = order};
    struct candidate candidate = {.enqueue = enqueue, .self = &subject};
    struct trial **trials;
    GP_TRY(find_program(&subject, text, result, err));
    worker_enter(PHASE_CHECK);
    GP_TRY(find_trials(problem, worker->briefing.seed, &trials, err));
    size_t scratch_bytes = gp_program_scratch_bytes(subject.program, problem, &order->config);
    worker_approach(worker, rig_problem_bytes(problem) + (int64_t)scratch_bytes);
    GP_TRY(verify(worker, &candidate, trials[TRIAL_INTEGERS], result, err));
    /* A kernel that prints is being debugged: its time means nothing, and once is enough to read.
     */
    int runs = strstr(text, "printf(") && order->runs == RUNS_AS_NEEDED ? 0 : order->runs;
    if (result->outcome == OK && runs != 0)
        worker_take_turn(worker); /* so that the next call can be a sample */
    if (result->outcome == OK)
        GP_TRY(verify(worker, &candidate, trials[TRIAL_RANDOM], result, err));
    if (result->outcome != OK)
        return GP_OK;
    if (problem->beta[0] != 0 || problem->beta[1] != 0)
        GP_TRY(rig_reload_c(&worker->rig, trials[TRIAL_RANDOM], err));
    return timing_sample(worker, &candidate, runs, true, result, err);
}
