/*
 * The jobs that kbench has. Two things are scarce: workers that build, and the device. Each gets a
 * queue just long enough to keep it busy, so that every choice is made on the newest results.
 */
#include "tuner.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>

void pending_start(struct tuner *tuner)
{
    static const char *const others[] = {"config", "kernel", "best_ms", "job"};
    struct gp_row header = {0};
    for (const char *const *name = problem_columns; *name; name++)
        if (gp_row_has(&tuner->user_columns, *name) && strcmp(*name, "name") != 0)
            gp_row_add(&header, *name, "");
    for (size_t i = 0; i < GP_COUNT(others); i++)
        gp_row_add(&header, others[i], "");
    tuner->bench = bench_start(&tuner->options, &header);
    tuner->last_arrival = gp_clock_now();
    gp_row_free(&header);
}

double pending_backlog(const struct tuner *tuner, enum build_state state)
{
    double seconds = 0;
    for (int i = 0; i < BENCH_MOST_JOBS; i++)
        if (tuner->pending[i].shape && tuner->pending[i].found == state)
            seconds += tuner->pending[i].seconds;
    return seconds;
}

/*
 * A job counts as building until its row is back, so a GPU needs more such jobs than workers. A
 * built job may queue behind another build in its worker, so it takes many to keep a GPU busy.
 */
bool pending_has_room(const struct tuner *tuner, enum build_state state)
{
    bool is_cpu = tuner->device.features & GP_FEATURE_CPU;
    int64_t workers = gp_min(tuner->options.workers, BENCH_MOST_JOBS / 3);
    int pending_count = tuner->pending_by_state[state];
    if (tuner->pending_count >= BENCH_MOST_JOBS - 1)
        return false;
    if (state != BUILT)
        return pending_count < (is_cpu ? workers : workers + workers / 2 + 1);
    return pending_count < 2 ||
           (pending_count < (is_cpu ? 2 : 3) * workers && pending_backlog(tuner, BUILT) < 1);
}

enum build_state pending_build_state(struct tuner *tuner, const struct shape *shape,
                                     const struct candidate *candidate)
{
    return catalog_build(&tuner->catalog, &shape->problem, candidate)->state;
}

void pending_send(struct tuner *tuner, struct shape *shape, struct candidate *candidate,
                  enum stage stage)
{
    struct pending *sent = tuner->pending;
    while (sent->shape)
        sent++;
    struct build *build = catalog_build(&tuner->catalog, &shape->problem, candidate);
    *sent = (struct pending){shape, shape_add_trial(shape, candidate), build, build->state,
                             stage, shape_job_seconds(shape)};
    if (build->state == UNBUILT)
        build->state = BUILDING;
    tuner->pending_count++;
    tuner->pending_by_state[sent->found]++;
    shape->pending_count++;

    struct gp_row job = {0};
    gp_row_merge(&job, &shape->row);
    candidate_write(candidate, &job);
    gp_row_print(&job, "job", "%td", sent - tuner->pending);
    if (stage > STAGE_CROSS)
        gp_row_set(&job, "best_ms", "1e9"); /* so that it is never dropped as hopeless */
    else if (isfinite(shape_best_time(shape)))
        gp_row_print(&job, "best_ms", "%.6g", shape_best_time(shape));
    bench_send(tuner->bench, &job);
    gp_row_free(&job);
}

/* Each row is charged the time since the one before, so the charges add up to the budget. */
static void charge(struct tuner *tuner, const struct pending *sent)
{
    struct shape *shape = sent->shape;
    double now = gp_clock_now(), seconds = now - tuner->last_arrival;
    tuner->last_arrival = now;
    shape->idle_until = 0;
    if (shape->row_count++ == 0 || sent->stage == STAGE_CONTROL)
        return; /* The first rows have waited for the driver to start, which takes seconds. */
    shape->spent += seconds;
    if (sent->found == BUILT) {
        shape->prebuilt_spent += seconds;
        shape->prebuilt_count++;
    }
}

static struct pending take_pending(struct tuner *tuner, const struct gp_row *result)
{
    const char *job = gp_row_get(result, "job"), *status = gp_row_get(result, "status");
    int64_t index;
    if (gp_text_integer("job", job, 0, BENCH_MOST_JOBS - 1, &index, NULL) != GP_OK ||
        !tuner->pending[index].shape || !*status)
        cli_die("kbench gave a row that answers no job");
    struct pending sent = tuner->pending[index];
    tuner->pending[index].shape = NULL;
    tuner->pending_count--;
    tuner->pending_by_state[sent.found]--;
    sent.shape->pending_count--;
    if (gp_text_same(status, "ok"))
        sent.build->state = BUILT;
    else if (gp_text_same(status, "build"))
        sent.build->state = BROKEN;
    else if (sent.build->state == BUILDING)
        sent.build->state = UNBUILT;
    return sent;
}

bool pending_receive(struct tuner *tuner, double deadline)
{
    struct gp_row result = {0};
    if (!bench_read(tuner->bench, deadline, &result))
        return false;
    struct pending sent = take_pending(tuner, &result);
    charge(tuner, &sent);
    gp_row_set(&result, "stage", stage_names[sent.stage]);
    gp_row_set(&result, "disturbed", tuner->control.slowdown > 0 ? "1" : "0");
    if (sent.stage == STAGE_CONTROL)
        control_judge(tuner, &result);
    else
        sent.trial->measured_at = gp_clock_now();
    if (sent.stage == STAGE_FINAL)
        finals_take(tuner, &sent, &result);
    else
        history_add(tuner, sent.shape, sent.trial, &result);
    tuner->measured += sent.stage <= STAGE_CROSS;
    gp_row_free(&result);
    return true;
}
