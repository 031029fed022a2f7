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

struct finalist {
    struct trial *trial;
    struct gp_row results[ROUNDS];
    int count;
};

/* The finals of one shape. */
struct final {
    struct shape *shape;
    struct finalist finalists[MOST_LEADERS];
    int finalist_count, sent, received;
    struct final *next;
};

/* The runner-up gets more leeway, in case the winner's time was a fluke. */
static int count_leaders(const struct tuner *tuner, struct shape *shape)
{
    const struct ranking *ranking = shape_ranking(shape);
    int count = 0;
    if (ranking->count == 0 || shape->is_trivial ||
        (ranking->trials[0]->has_final && !shape->has_new_leader))
        return 0;
    double reach = tuner->device.features & GP_FEATURE_CPU ? 1.25 : 1.08;
    while (count < ranking->count && count < tuner->options.leaders &&
           ranking->trials[count]->time < (count < 2 ? 1.5 : reach) * ranking->trials[0]->time)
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
    struct final **end = &tuner->finals;
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next) {
        int count = count_leaders(tuner, shape);
        if (count == 0)
            continue;
        struct final *final = *end = cli_need(calloc(1, sizeof *final));
        final->shape = shape;
        final->finalist_count = count;
        for (int i = 0; i < count; i++)
            final->finalists[i].trial = shape_ranking(shape)->trials[i];
        end = &final->next;
    }
    return tuner->finals != NULL;
}

static double round_seconds(const struct final *final)
{
    return final->finalist_count * shape_job_seconds(final->shape);
}

/*
 * In case time runs out, every shape has its first round before any has its second, the quick ones
 * first, and no round begins that could not end.
 */
bool finals_send(struct tuner *tuner)
{
    double left = budget_end(tuner) - gp_clock_now() - pending_backlog(tuner, BUILT);
    struct final *due = NULL;
    int least = ROUNDS;
    for (struct final *final = tuner->finals; final; final = final->next) {
        int round = final->sent / final->finalist_count;
        if (final->sent % final->finalist_count != 0) {
            due = final;
            break;
        }
        if (round_seconds(final) < left &&
            (round < least ||
             (due && round == least && round_seconds(final) < round_seconds(due)))) {
            least = round;
            due = final;
        }
    }
    if (!due)
        return false;
    struct candidate *candidate = due->finalists[due->sent % due->finalist_count].trial->candidate;
    if (!pending_has_room(tuner, pending_build_state(tuner, due->shape, candidate)))
        return false;
    pending_send(tuner, due->shape, candidate, STAGE_FINAL);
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

/* Logs the median round, with a spread no less than that between the rounds. */
static void log_runner(struct tuner *tuner, struct shape *shape, struct finalist *finalist)
{
    struct gp_row *results = finalist->results, *middle = &results[(finalist->count - 1) / 2];
    qsort(results, finalist->count, sizeof *results, compare_results);
    float times[ROUNDS];
    for (int i = 0; i < finalist->count; i++)
        times[i] = (float)time_of(&results[i]);
    double between = gp_summarise(times, finalist->count).spread;
    gp_row_print(middle, "spread", "%.3g", fmax(result_number(middle, "spread", 0), between));
    history_add(tuner, shape, finalist->trial, middle);
}

/* Times from the finals are logged only if every leader has some. */
static void close_final(struct tuner *tuner, struct final *final)
{
    bool is_fair = true;
    for (int i = 0; i < final->finalist_count; i++)
        is_fair &= final->finalists[i].count > 0 || final->finalists[i].trial->has_failed;
    for (int i = 0; i < final->finalist_count; i++) {
        struct finalist *finalist = &final->finalists[i];
        if (is_fair && finalist->count > 0 && !finalist->trial->has_failed)
            log_runner(tuner, final->shape, finalist);
        while (finalist->count > 0)
            gp_row_free(&finalist->results[--finalist->count]);
    }
}

void finals_take(struct tuner *tuner, const struct pending *sent, const struct gp_row *result)
{
    if (!gp_text_same(gp_row_get(result, "status"), "ok") && !sent->trial->has_failed)
        history_add(tuner, sent->shape, sent->trial, result);
    struct final *final = tuner->finals;
    while (final && final->shape != sent->shape)
        final = final->next;
    if (!final)
        return;
    for (struct finalist *finalist = final->finalists;
         finalist < final->finalists + final->finalist_count; finalist++)
        if (finalist->trial == sent->trial && finalist->count < ROUNDS)
            gp_row_merge(&finalist->results[finalist->count++], result);
    if (++final->received == ROUNDS * final->finalist_count)
        close_final(tuner, final);
}

bool finals_end(struct tuner *tuner)
{
    bool has_run = false;
    for (struct final *final; (final = tuner->finals); free(final)) {
        close_final(tuner, final);
        has_run |= final->received > 0;
        tuner->finals = final->next;
    }
    return has_run;
}
