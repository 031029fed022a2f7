/*
 * One job that has come out ok is run again through the night. Two slow runs in a row mean that
 * the device is throttled or shared: rows are then marked, and when it is over, those that might
 * have won are measured again, back to the last usual run.
 */
#include "tuner.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>

static double period(const struct tuner *tuner)
{
    return fmin(fmax(tuner->options.budget / 60, 2), 10);
}

/* The time of a launch varies by some microseconds with the load on the host. */
static double tolerance(const struct tuner *tuner)
{
    const double launch_ms = 0.005;
    return (tuner->device.features & GP_FEATURE_CPU ? 1.3 : 1.15) + 2 * tuner->control.spread +
           launch_ms / tuner->control.usual;
}

/*
 * A leader whose time is near a millisecond: long enough to be steady, and still cheap. Only one
 * that is far nearer replaces it.
 */
static void choose(struct tuner *tuner)
{
    struct control *control = &tuner->control;
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next) {
        const struct ranking *ranking = shape_ranking(shape);
        struct trial *trial = ranking->count ? ranking->trials[0] : NULL;
        if (trial &&
            (!control->trial || fabs(log(trial->time)) + 1.5 < fabs(log(control->usual)))) {
            control->shape = shape;
            control->trial = trial;
            control->usual = trial->time;
            control->spread = fmin(trial->spread, 0.25);
        }
    }
}

static void list_reruns(struct tuner *tuner, double since, double slowdown)
{
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next) {
        double reach = 1.05 * slowdown * shape_best_time(shape);
        for (struct trial *trial = shape->trials; trial; trial = trial->hh.next)
            if ((trial->measured_at > since || trial->is_disturbed) && trial->time < reach &&
                trial->candidate && !trial->has_final) {
                tuner->reruns = make_room(tuner->reruns, tuner->rerun_count, sizeof *tuner->reruns);
                tuner->reruns[tuner->rerun_count++] = (struct rerun){shape, trial};
            }
    }
}

static bool send_rerun(struct tuner *tuner)
{
    if (tuner->rerun_count == 0 || tuner->control.slowdown > 0 || !pending_has_room(tuner, BUILT))
        return false;
    struct rerun *rerun = &tuner->reruns[tuner->rerun_count - 1];
    if (!pending_has_room(tuner, pending_build_state(tuner, rerun->shape, rerun->trial->candidate)))
        return false;
    pending_send(tuner, rerun->shape, rerun->trial->candidate, STAGE_AGAIN);
    tuner->rerun_count--;
    return true;
}

bool control_send(struct tuner *tuner)
{
    struct control *control = &tuner->control;
    if (tuner->measured == 0 || control->due == 0)
        control->due = gp_clock_now() + period(tuner);
    if (control->is_pending || gp_clock_now() < control->due ||
        tuner->pending_count == BENCH_MOST_JOBS)
        return send_rerun(tuner);
    bool is_normal = control->slowdown == 0 && control->unconfirmed == 0;
    if (is_normal || !control->trial)
        choose(tuner);
    if (!control->trial)
        return false;
    /* The control takes about a thirtieth of the time at most. */
    double rest = gp_clock_now() - fmax(control->ran_at, tuner->options.start);
    if (control->unconfirmed == 0 && rest < 30 * shape_job_seconds(control->shape)) {
        control->due = gp_clock_now() + period(tuner) / 4;
        return false;
    }
    pending_send(tuner, control->shape, control->trial->candidate, STAGE_CONTROL);
    control->is_pending = true;
    return true;
}

static void note_slow(struct tuner *tuner, double slowdown)
{
    struct control *control = &tuner->control;
    if (control->slowdown == 0 && control->disturbances++ == 0) {
        progress_clear(tuner);
        gp_log(GP_LOG_WARNING,
               "the control kernel is %.0f%% slower than before: the device is throttled or in "
               "other use, and rows are marked as disturbed while that lasts",
               100 * (slowdown - 1));
    }
    control->slowdown = fmax(control->slowdown, slowdown);
}

static void note_normal(struct tuner *tuner, double time)
{
    struct control *control = &tuner->control;
    if (time * tolerance(tuner) < control->usual) { /* The baseline itself was disturbed. */
        tuner->rerun_count = 0;
        list_reruns(tuner, 0, fmax(control->slowdown, 1) * control->usual / time);
        control->usual = time;
    } else if (control->slowdown > 0) {
        tuner->rerun_count = 0;
        list_reruns(tuner, control->normal_at, control->slowdown);
    }
    control->slowdown = 0;
    control->normal_at = gp_clock_now();
}

void control_judge(struct tuner *tuner, struct gp_row *result)
{
    struct control *control = &tuner->control;
    double time = result_number(result, "time_ms", 0), limit = tolerance(tuner);
    control->is_pending = false;
    control->ran_at = gp_clock_now();
    control->due = control->ran_at + period(tuner);
    if (time == 0 || !gp_text_same(gp_row_get(result, "status"), "ok")) {
        control->trial = NULL;
        return;
    }
    bool is_off = time > limit * control->usual || time * limit < control->usual;
    if (is_off && control->unconfirmed == 0 && control->slowdown == 0) {
        control->unconfirmed = time;
        control->due = gp_clock_now();
        return;
    }
    /* Of two runs, take the one that is nearer the baseline. */
    if (control->unconfirmed > 0)
        time = fmin(fmax(control->usual, fmin(time, control->unconfirmed)),
                    fmax(time, control->unconfirmed));
    control->unconfirmed = 0;
    if (time > limit * control->usual)
        note_slow(tuner, time / control->usual);
    else
        note_normal(tuner, time);
    gp_row_set(result, "disturbed", control->slowdown > 0 ? "1" : "0");
}
