#include "tuner.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

/* The greatest shares of the budget for the cross and final stages. */
static const double backlog_share = 0.1, cross_share = 0.2, finals_share = 0.15;

/* How long a run may go past its budget to give every shape an ok row, unless that is longer. */
static const double least_grace = 30;

typedef bool planner(struct tuner *tuner);

/*
 * Sends a job, or else waits a moment for a row; then logs all that have come, since choosing the
 * next job may take a while. False at the deadline, and if nothing is left to send or to wait for.
 */
static bool step(struct tuner *tuner, planner *plan, double deadline)
{
    if (gp_clock_now() >= deadline || bench_interruption())
        return false;
    if (!plan(tuner)) {
        if (tuner->pending_count == 0)
            return false;
        pending_receive(tuner, fmin(deadline, gp_clock_now() + 0.25));
    }
    while (pending_receive(tuner, 0))
        continue;
    progress_show(tuner);
    return true;
}

static bool owes_first_rows(struct tuner *tuner)
{
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next)
        if (plan_owes_first_row(shape))
            return true;
    return false;
}

static bool send_search(struct tuner *tuner)
{
    return plan_first_rows(tuner) || control_send(tuner) || plan_search(tuner);
}

static bool send_cross(struct tuner *tuner)
{
    return control_send(tuner) || plan_cross(tuner);
}

static bool send_finals(struct tuner *tuner)
{
    return control_send(tuner) || finals_send(tuner);
}

static double finals_reserve(struct tuner *tuner)
{
    return fmin(finals_estimate(tuner), finals_share * tuner->options.budget);
}

static double cross_reserve(struct tuner *tuner)
{
    double seconds = 0, most = cross_share * tuner->options.budget;
    transfer_list_winners(tuner);
    for (struct shape *shape = tuner->shapes; shape && seconds < most; shape = shape->hh.next)
        for (size_t i = 0; i < tuner->winners.count; i++)
            if (transfer_is_wanted(tuner, shape, tuner->winners.items[i]))
                seconds += shape_job_seconds(shape);
    return fmin(seconds, most);
}

static void search_shapes(struct tuner *tuner)
{
    double deadline = budget_end(tuner), planned_at = 0;
    tuner->phase = "searching";
    while (step(tuner, send_search, deadline))
        if (gp_clock_now() > planned_at + 0.5) {
            deadline = budget_end(tuner) - finals_reserve(tuner) - cross_reserve(tuner) -
                       fmin(pending_backlog(tuner, BUILT) + pending_backlog(tuner, UNBUILT),
                            backlog_share * tuner->options.budget);
            planned_at = gp_clock_now();
        }
}

static void finish_first_rows(struct tuner *tuner)
{
    double deadline = budget_end(tuner) + fmax(tuner->options.budget, least_grace);
    tuner->phase = "first rows";
    while (owes_first_rows(tuner) && step(tuner, plan_first_rows, deadline))
        continue;
    if (gp_clock_now() > budget_end(tuner) + 1) {
        progress_clear(tuner);
        cli_remark("went %.0f s past the budget, to measure each problem once",
                   gp_clock_now() - budget_end(tuner));
    }
}

static void cross_winners(struct tuner *tuner)
{
    double deadline = budget_end(tuner) - finals_reserve(tuner);
    tuner->phase = "winners on other shapes";
    do
        transfer_list_winners(tuner);
    while (step(tuner, send_cross, deadline));
}

/* Measuring the leaders again may put another in front, which is then measured again too. */
static void hold_finals(struct tuner *tuner)
{
    tuner->phase = "leaders again";
    while (gp_clock_now() < budget_end(tuner) && !bench_interruption() && finals_start(tuner)) {
        while (step(tuner, send_finals, budget_end(tuner)))
            continue;
        if (!finals_end(tuner))
            break;
    }
}

static void free_tuner(struct tuner *tuner)
{
    shapes_free(tuner->shapes);
    shapes_free(tuner->hint_shapes);
    catalog_free(&tuner->catalog);
    gp_row_free(&tuner->user_columns);
    free(tuner->reruns);
    free(tuner->winners.items);
    free(tuner);
}

int tune(const struct options *options, int count, char **operands)
{
    struct tuner *tuner = cli_need(calloc(1, sizeof *tuner));
    tuner->options = *options;
    workload_read(tuner, count, operands);
    bench_describe(options, &tuner->device);
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next)
        space_start(tuner, shape);
    history_open(tuner);
    cli_remark("tuning on %s", tuner->device.name);

    pending_start(tuner);
    search_shapes(tuner);
    finish_first_rows(tuner);
    cross_winners(tuner);
    hold_finals(tuner);
    bench_stop(tuner->bench);
    while (pending_receive(tuner, 0))
        continue;
    bench_free(tuner->bench);
    log_close(tuner->log);

    if (tuner->t4)
        t4_write(tuner->t4, options->t4, &tuner->device);
    bool is_solved = progress_conclude(tuner);
    free_tuner(tuner);
    bench_obey_interruption();
    return is_solved ? CLI_DONE : CLI_NEGATIVE;
}
