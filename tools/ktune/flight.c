/*
 * The jobs that kbench has. Two things are scarce: workers that build, and the device. Each gets a
 * queue just long enough to keep it busy, so that every choice is made on the newest results.
 */
#include "tuner.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>

void flight_start(struct tuner *tuner)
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

double flight_backlog(const struct tuner *tuner, enum build_state state)
{
    double seconds = 0;
    for (int i = 0; i < BENCH_MOST_JOBS; i++)
        if (tuner->flights[i].shape && tuner->flights[i].found == state)
            seconds += tuner->flights[i].seconds;
    return seconds;
}

/*
 * A build counts until its row is back, so a GPU's workers need a few more to stay busy. A job that
 * is built may have to wait until its worker has ended another build, so it takes many of them to
 * keep a GPU busy.
 */
bool flight_has_room(const struct tuner *tuner, enum build_state state)
{
    bool is_cpu = tuner->device.features & GP_FEATURE_CPU;
    int64_t workers = gp_min(tuner->options.workers, BENCH_MOST_JOBS / 3);
    int flying = tuner->flying_by_state[state];
    if (tuner->flying >= BENCH_MOST_JOBS - 1)
        return false;
    if (state != BUILT)
        return flying < (is_cpu ? workers : workers + workers / 2 + 1);
    return flying < 2 || (flying < (is_cpu ? 2 : 3) * workers && flight_backlog(tuner, BUILT) < 1);
}

enum build_state flight_build_state(struct tuner *tuner, const struct shape *shape,
                                    const struct candidate *candidate)
{
    return catalog_build(&tuner->catalog, &shape->problem, candidate)->state;
}

void flight_send(struct tuner *tuner, struct shape *shape, struct candidate *candidate,
                 enum stage stage)
{
    struct flight *flight = tuner->flights;
    while (flight->shape)
        flight++;
    struct build *build = catalog_build(&tuner->catalog, &shape->problem, candidate);
    *flight = (struct flight){shape, shape_add_trial(shape, candidate), build, build->state,
                              stage, shape_job_seconds(shape)};
    if (build->state == UNBUILT)
        build->state = BUILDING;
    tuner->flying++;
    tuner->flying_by_state[flight->found]++;
    shape->flying++;

    struct gp_row job = {0};
    gp_row_merge(&job, &shape->row);
    candidate_write(candidate, &job);
    gp_row_print(&job, "job", "%td", flight - tuner->flights);
    if (stage > STAGE_CROSS)
        gp_row_set(&job, "best_ms", "1e9"); /* so that it is never dropped as hopeless */
    else if (isfinite(shape_best_time(shape)))
        gp_row_print(&job, "best_ms", "%.6g", shape_best_time(shape));
    bench_send(tuner->bench, &job);
    gp_row_free(&job);
}

/* Each row is charged the time since the one before, so the charges add up to the budget. */
static void charge(struct tuner *tuner, const struct flight *flight)
{
    struct shape *shape = flight->shape;
    double now = gp_clock_now(), seconds = now - tuner->last_arrival;
    tuner->last_arrival = now;
    shape->resting_until = 0;
    if (shape->row_count++ == 0 || flight->stage == STAGE_CONTROL)
        return; /* The first rows have waited for the driver to start, which takes seconds. */
    shape->spent += seconds;
    if (flight->found == BUILT) {
        shape->quick_spent += seconds;
        shape->quick_count++;
    }
}

static struct flight take_flight(struct tuner *tuner, const struct gp_row *result)
{
    const char *job = gp_row_get(result, "job"), *status = gp_row_get(result, "status");
    int64_t index;
    if (gp_text_integer("job", job, 0, BENCH_MOST_JOBS - 1, &index, NULL) != GP_OK ||
        !tuner->flights[index].shape || !*status)
        cli_die("kbench gave a row that answers no job");
    struct flight flight = tuner->flights[index];
    tuner->flights[index].shape = NULL;
    tuner->flying--;
    tuner->flying_by_state[flight.found]--;
    flight.shape->flying--;
    if (gp_text_same(status, "ok"))
        flight.build->state = BUILT;
    else if (gp_text_same(status, "build"))
        flight.build->state = BROKEN;
    else if (flight.build->state == BUILDING)
        flight.build->state = UNBUILT;
    return flight;
}

bool flight_land(struct tuner *tuner, double deadline)
{
    struct gp_row result = {0};
    if (!bench_read(tuner->bench, deadline, &result))
        return false;
    struct flight flight = take_flight(tuner, &result);
    charge(tuner, &flight);
    gp_row_set(&result, "stage", stage_names[flight.stage]);
    gp_row_set(&result, "disturbed", tuner->control.slowdown > 0 ? "1" : "0");
    if (flight.stage == STAGE_CONTROL)
        control_judge(tuner, &result);
    else
        flight.trial->measured_at = gp_clock_now();
    if (flight.stage == STAGE_FINAL)
        finals_take(tuner, &flight, &result);
    else
        history_add(tuner, flight.shape, flight.trial, &result);
    tuner->measured += flight.stage <= STAGE_CROSS;
    gp_row_free(&result);
    return true;
}
