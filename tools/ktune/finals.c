/*
 * The fastest of many measurements is in part the luckiest. So each shape's leaders run again, in
 * turns, and each gets one more row, with the median of its rounds.
 */
#include "tuner.h"

#include "base/number.h"
#include "base/statistics.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 3 };

struct runner {
    struct trial *trial;
    struct gp_row results[ROUNDS];
    int count;
};

/* The finals of one shape. */
struct heat {
    struct shape *shape;
    struct runner runners[MOST_LEADERS];
    int runner_count, sent, landed;
    struct heat *next;
};

/* The runner-up gets more leeway, in case the winner's time was a fluke. */
static int count_leaders(const struct tuner *tuner, struct shape *shape)
{
    const struct podium *podium = shape_podium(shape);
    int count = 0;
    if (podium->count == 0 || shape->is_trivial ||
        (podium->trials[0]->has_final && !shape->has_news))
        return 0;
    double reach = tuner->device.features & GP_FEATURE_CPU ? 1.25 : 1.08;
    while (count < podium->count && count < tuner->options.leaders &&
           podium->trials[count]->time < (count < 2 ? 1.5 : reach) * podium->trials[0]->time)
        count++;
    return count;
}

double finals_estimate(struct tuner *tuner)
{
    double seconds = 0;
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next)
        seconds += 1.2 * ROUNDS * count_leaders(tuner, shape) * shape_job_seconds(shape);
    return seconds > 0 ? seconds + 0.5 : 0;
}

bool finals_start(struct tuner *tuner)
{
    struct heat **end = &tuner->heats;
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next) {
        int count = count_leaders(tuner, shape);
        if (count == 0)
            continue;
        struct heat *heat = *end = cli_need(calloc(1, sizeof *heat));
        heat->shape = shape;
        heat->runner_count = count;
        for (int i = 0; i < count; i++)
            heat->runners[i].trial = shape_podium(shape)->trials[i];
        end = &heat->next;
    }
    return tuner->heats != NULL;
}

static double round_seconds(const struct heat *heat)
{
    return heat->runner_count * shape_job_seconds(heat->shape);
}

/*
 * In case time runs out, every shape has its first round before any has its second, the quick ones
 * first, and no round begins that could not end.
 */
bool finals_send(struct tuner *tuner)
{
    double left = budget_end(tuner) - gp_clock_now() - flight_backlog(tuner, BUILT);
    struct heat *due = NULL;
    int least = ROUNDS;
    for (struct heat *heat = tuner->heats; heat; heat = heat->next) {
        int round = heat->sent / heat->runner_count;
        if (heat->sent % heat->runner_count != 0) {
            due = heat;
            break;
        }
        if (round_seconds(heat) < left &&
            (round < least ||
             (due && round == least && round_seconds(heat) < round_seconds(due)))) {
            least = round;
            due = heat;
        }
    }
    if (!due)
        return false;
    struct candidate *candidate = due->runners[due->sent % due->runner_count].trial->candidate;
    if (!flight_has_room(tuner, flight_build_state(tuner, due->shape, candidate)))
        return false;
    flight_send(tuner, due->shape, candidate, STAGE_FINAL);
    due->sent++;
    return true;
}

static double time_of(const struct gp_row *result)
{
    return result_number(result, "time_ms", INFINITY);
}

static int compare_results(const void *left, const void *right)
{
    return (time_of(left) > time_of(right)) - (time_of(left) < time_of(right));
}

/* The middle round stands for all. Its spread is no less than that between the rounds. */
static void log_runner(struct tuner *tuner, struct shape *shape, struct runner *runner)
{
    struct gp_row *results = runner->results, *middle = &results[(runner->count - 1) / 2];
    qsort(results, runner->count, sizeof *results, compare_results);
    float times[ROUNDS];
    for (int i = 0; i < runner->count; i++)
        times[i] = (float)time_of(&results[i]);
    double between = gp_summarise(times, runner->count).spread;
    gp_row_print(middle, "spread", "%.3g", fmax(result_number(middle, "spread", 0), between));
    history_add(tuner, shape, runner->trial, middle);
}

/* Times from the finals are logged only if every leader has some. */
static void close_heat(struct tuner *tuner, struct heat *heat)
{
    bool is_fair = true;
    for (int i = 0; i < heat->runner_count; i++)
        is_fair &= heat->runners[i].count > 0 || heat->runners[i].trial->has_failed;
    for (int i = 0; i < heat->runner_count; i++) {
        struct runner *runner = &heat->runners[i];
        if (is_fair && runner->count > 0 && !runner->trial->has_failed)
            log_runner(tuner, heat->shape, runner);
        while (runner->count > 0)
            gp_row_free(&runner->results[--runner->count]);
    }
}

void finals_take(struct tuner *tuner, const struct flight *flight, const struct gp_row *result)
{
    if (!gp_text_same(gp_row_get(result, "status"), "ok") && !flight->trial->has_failed)
        history_add(tuner, flight->shape, flight->trial, result);
    struct heat *heat = tuner->heats;
    while (heat && heat->shape != flight->shape)
        heat = heat->next;
    if (!heat)
        return;
    for (struct runner *runner = heat->runners; runner < heat->runners + heat->runner_count;
         runner++)
        if (runner->trial == flight->trial && runner->count < ROUNDS)
            gp_row_merge(&runner->results[runner->count++], result);
    if (++heat->landed == ROUNDS * heat->runner_count)
        close_heat(tuner, heat);
}

bool finals_end(struct tuner *tuner)
{
    bool has_run = false;
    for (struct heat *heat; (heat = tuner->heats); free(heat)) {
        close_heat(tuner, heat);
        has_run |= heat->landed > 0;
        tuner->heats = heat->next;
    }
    return has_run;
}
