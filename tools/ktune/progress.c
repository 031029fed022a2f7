#include "tuner.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BEST_TEXT = GP_PROBLEM_TITLE + 64 };

static void describe_best(struct shape *shape, char text[BEST_TEXT])
{
    char title[GP_PROBLEM_TITLE], speed[32] = "";
    double time = shape_best_time(shape);
    shape_title(shape, title);
    if (!shape->is_t1)
        gp_text_print(speed, sizeof speed, ", %.1f GFLOP/s",
                      gp_problem_flops(&shape->problem) / time * 1e-6);
    gp_text_print(text, BEST_TEXT, "%s: %.4g ms%s", title, time, speed);
}

static unsigned count_solved(struct tuner *tuner)
{
    unsigned count = 0;
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next)
        count += shape_is_solved(shape);
    return count;
}

void progress_show(struct tuner *tuner)
{
    struct winsize window;
    double now = gp_clock_now();
    if (now < tuner->shown_at + 0.1 || ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0)
        return;
    char line[2 * BEST_TEXT], left[32] = "", best[BEST_TEXT] = "";
    double seconds = fmax(budget_end(tuner) - now, 0);
    if (isfinite(seconds))
        gp_text_print(left, sizeof left, ", %d:%02d left", (int)seconds / 60, (int)seconds % 60);
    if (tuner->improved && shape_ranking(tuner->improved)->count > 0)
        describe_best(tuner->improved, best);
    gp_text_print(line, sizeof line, "%s: %u/%u shapes, %" PRId64 " tried%s%s%s", tuner->phase,
                  count_solved(tuner), HASH_COUNT(tuner->shapes), tuner->measured, left,
                  *best ? "; best " : "", best);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 120, line);
    tuner->shown_at = now;
}

void progress_clear(struct tuner *tuner)
{
    if (tuner->shown_at > 0)
        fputs("\r\033[K", stderr);
    tuner->shown_at = 0;
}

static void name_winner(struct shape *shape)
{
    char best[BEST_TEXT];
    struct gp_row job = {0};
    describe_best(shape, best);
    const struct trial *winner = shape_ranking(shape)->trials[0];
    candidate_write(winner->candidate, &job);
    const char *config = gp_row_get(&job, "config");
    cli_remark("%s: %s%s", best, *config ? config : gp_row_get(&job, "kernel"),
               winner->is_unverified ? " (unverified)" : "");
    gp_row_free(&job);
}

static const char *excuse(const struct shape *shape)
{
    for (const struct trial *trial = shape->trials; trial; trial = trial->hh.next)
        if (isfinite(trial->time))
            return "every candidate that is ok here is wrong on another problem";
    for (const struct trial *trial = shape->trials; trial; trial = trial->hh.next)
        if (trial->has_failed)
            return "no candidate is ok; see the columns status and detail";
    return "nothing was measured; run again, or with a larger --budget";
}

bool progress_conclude(struct tuner *tuner)
{
    progress_clear(tuner);
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next) {
        char title[GP_PROBLEM_TITLE];
        shape_title(shape, title);
        if (!shape_is_solved(shape))
            cli_remark("%s: %s", title, excuse(shape));
        else if (!tuner->options.is_quiet && !shape->is_trivial)
            name_winner(shape);
    }
    if (!tuner->options.is_quiet)
        cli_remark("%" PRId64 " candidates measured in %.1f s", tuner->measured,
                   gp_clock_now() - tuner->options.start);
    return count_solved(tuner) == HASH_COUNT(tuner->shapes);
}
