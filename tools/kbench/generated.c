/* A worker's job with a kernel of kgen's, edited or not: build it, verify it, time it. */
#include "timing.h"
#include "verify/verdict.h"

#include "base/number.h"
#include "base/text.h"
#include "blas/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEPT_PROBLEMS = 128, KEPT_TABLE_WORDS = 1 << 24 };

/* What this process keeps from job to job. */
static struct gp_scratch scratch;
static struct {
    uint64_t key;
    struct gp_program *program;
} slots[MOST_PROGRAMS];
static struct kept_problem {
    uint64_t hash;
    struct trial *trials[TRIAL_KINDS];
} kept[KEPT_PROBLEMS];
static size_t kept_count;

struct subject {
    struct harness *harness;
    const struct request *request;
    struct gp_program *program;
    cl_mem owner;
};

size_t worker_scratch_bytes(void)
{
    return scratch.bytes;
}

void worker_release_scratch(void)
{
    gp_scratch_free(&scratch);
}

static enum gp_status enqueue(void *self, cl_event *first, cl_event *last, struct gp_error *err)
{
    const struct subject *subject = self;
    const struct harness *harness = subject->harness;
    const struct gp_call call = {
        .problem = &subject->request->problem,
        .config = &subject->request->config,
        .a = harness->operand[GP_A].memory,
        .b = harness->operand[GP_B].memory,
        .c = harness->c,
        .bias = subject->request->problem.epilogue & GP_BIAS ? harness->operand[BIAS].memory : NULL,
        .extras = {harness->operand[EXTRA + GP_A_SCALES].memory,
                   harness->operand[EXTRA + GP_B_SCALES].memory,
                   harness->operand[EXTRA + GP_B_ZEROS].memory},
        .scratch = &scratch,
        .owner = subject->owner,
    };
    return gp_program_enqueue(subject->program, harness->queue, &call, 0, NULL, first, last, err);
}

static enum gp_status generate(struct harness *harness, const struct request *request,
                               unsigned debug, struct gp_program **program, struct gp_error *err)
{
    const struct gp_kernel_options options = {
        .debug = debug, .debug_block = {-1, -1, -1}, .debug_thread = {-1, -1, -1}};
    char *source;
    GP_TRY(gp_kernel_generate(&request->problem, &request->config, &harness->device,
                              debug ? &options : NULL, &source, err));
    enum gp_status status = gp_program_build(harness->context, harness->id, source, program, err);
    free(source);
    return status;
}

static enum gp_status find_program(struct subject *subject, const char *text, struct result *result,
                                   struct gp_error *err)
{
    const struct request *request = subject->request;
    struct gp_program **program = &slots[request->slot].program;
    if (!*program || slots[request->slot].key != request->key) {
        struct harness *harness = subject->harness;
        struct gp_program *built;
        double start = gp_clock_now();
        GP_TRY(request->source == SOURCE_FILE
                   ? gp_program_build(harness->context, harness->id, text, &built, err)
                   : generate(harness, request, 0, &built, err));
        result->build_seconds = gp_clock_now() - start;
        if (*program)
            gp_program_free(*program);
        *program = built;
        slots[request->slot].key = request->key;
    }
    subject->program = *program;
    return gp_program_accepts(*program, &request->problem, err);
}

/* Frees the oldest problem's trials, and those of any others beyond the limit on their tables. */
static void forget_old_trials(void)
{
    int64_t words = 0;
    for (size_t age = 1; age <= KEPT_PROBLEMS; age++) {
        struct trial **trials = kept[(kept_count - age) % KEPT_PROBLEMS].trials;
        words += trials[0] ? TRIAL_KINDS * trial_table_words(trials[0]) : 0;
        if (age < KEPT_PROBLEMS && words <= KEPT_TABLE_WORDS)
            continue;
        for (int kind = 0; kind < TRIAL_KINDS; kind++) {
            trial_free(trials[kind]);
            trials[kind] = NULL;
        }
    }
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
    forget_old_trials();
    struct kept_problem *oldest = &kept[kept_count++ % KEPT_PROBLEMS];
    oldest->hash = hash;
    for (int kind = 0; kind < TRIAL_KINDS; kind++)
        GP_TRY(trial_make(problem, kind, seed, &oldest->trials[kind], err));
    *trials = oldest->trials;
    return GP_OK;
}

static enum gp_status read_owner(struct worker *worker, struct subject *subject,
                                 const struct trial *trial, cl_long record[7], struct gp_error *err)
{
    struct harness *harness = subject->harness;
    struct candidate candidate = {.enqueue = enqueue, .self = subject};
    size_t bytes = 7 * sizeof *record;
    cl_int code;
    GP_TRY(generate(harness, subject->request, GP_DEBUG_OWNER, &subject->program, err));
    worker_claim_memory(worker, harness_problem_bytes(&trial->problem));
    worker_enter(PHASE_CHECK);
    subject->owner = clCreateBuffer(harness->context, CL_MEM_COPY_HOST_PTR, bytes, record, &code);
    GP_TRY(harness_status(code, "clCreateBuffer", err));
    GP_TRY(harness_load(harness, trial, err));
    GP_TRY(timing_call(worker, &candidate, err));
    return harness_status(clEnqueueReadBuffer(harness->queue, subject->owner, CL_TRUE, 0, bytes,
                                              record, 0, NULL, NULL),
                          "clEnqueueReadBuffer", err);
}

/* Runs the job's kernel as the generator prints it, made to record who stores `element`. */
static void find_owner(struct worker *worker, const struct request *request,
                       const struct trial *trial, int64_t element, struct result *result)
{
    struct subject subject = {.harness = &worker->harness, .request = request};
    cl_long record[7] = {element, -1, -1, -1, -1, -1, -1};
    worker_report_verdict(worker, result);
    worker_enter(PHASE_BUILD);
    enum gp_status status = read_owner(worker, &subject, trial, record, NULL);
    worker->is_tainted |= status == GP_LAUNCH;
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
    GP_TRY(harness_load(&worker->harness, trial, err));
    GP_TRY(timing_call(worker, candidate, err));
    GP_TRY(verdict_reach(&worker->harness, trial, &verdict, err));
    result->is_checked = true;
    result->error = fmax(result->error, verdict.error);
    if (!verdict.is_wrong)
        return GP_OK;
    result->outcome = WRONG;
    gp_text_print(result->detail, sizeof result->detail, "%s", verdict.detail);
    /* The kernel may have left the counters of split-K unbalanced. */
    worker_release_scratch();
    /* On a CPU, a write that went further than the guards has hit this process. */
    worker->is_tainted = verdict.has_strayed && worker->harness.device.features & GP_FEATURE_CPU;
    if (verdict.element >= 0)
        find_owner(worker, subject->request, trial, verdict.element, result);
    return GP_OK;
}

enum gp_status worker_run_generated(struct worker *worker, const struct request *request,
                                    const char *text, struct result *result, struct gp_error *err)
{
    const struct gp_problem *problem = &request->problem;
    struct subject subject = {.harness = &worker->harness, .request = request};
    struct candidate candidate = {.enqueue = enqueue, .self = &subject};
    struct trial **trials;
    GP_TRY(find_program(&subject, text, result, err));
    worker_enter(PHASE_CHECK);
    GP_TRY(find_trials(problem, worker->setup.seed, &trials, err));
    size_t scratch_bytes = gp_program_scratch_bytes(subject.program, problem, &request->config);
    worker_claim_memory(worker, harness_problem_bytes(problem) + (int64_t)scratch_bytes);
    GP_TRY(verify(worker, &candidate, trials[TRIAL_INTEGERS], result, err));
    /* A kernel that prints is being debugged, so it is not timed unless that is asked for. */
    int runs = strstr(text, "printf(") && request->runs == RUNS_AS_NEEDED ? 0 : request->runs;
    if (result->outcome == OK && runs != 0)
        worker_take_turn(worker); /* so that the next call can be a sample */
    if (result->outcome == OK)
        GP_TRY(verify(worker, &candidate, trials[TRIAL_RANDOM], result, err));
    if (result->outcome != OK)
        return GP_OK;
    if (problem->beta[0] != 0 || problem->beta[1] != 0)
        GP_TRY(harness_reload_c(&worker->harness, trials[TRIAL_RANDOM], err));
    return timing_sample(worker, &candidate, runs, true, result, err);
}
