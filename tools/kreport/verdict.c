#include "study.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

const char *const verdict_names[] = {"same", "faster", "slower", "broken", "inconclusive",
                                     "new",  "absent", "failed", NULL};

/* No noise makes a time that rose by more than this the same. */
static const double most_same = 0.2;

bool night_is_disturbed(const struct night *night)
{
    return night->disturbed_count * 5 > night->row_count;
}

static enum verdict judge_times(const struct study *study, struct comparison *comparison)
{
    const struct night *after = &study->nights[study->night_count - 1], *before = after - 1;
    const struct score *old = &comparison->before, *new = &comparison->after;
    double noise = fmax(old->noise, before->noise) + fmax(new->noise, after->noise);
    comparison->change = new->time / old->time - 1;
    comparison->margin = fmax(study->threshold, noise);
    if (before->file == after->file && old->config == new->config)
        return SAME; /* One kernel, timed twice in one run. */
    if (old->is_disturbed || new->is_disturbed || night_is_disturbed(before) ||
        night_is_disturbed(after))
        return INCONCLUSIVE;
    if (comparison->change > comparison->margin)
        return SLOWER;
    if (comparison->change > fmax(study->threshold, most_same))
        return INCONCLUSIVE;
    return old->time / new->time - 1 > comparison->margin ? FASTER : SAME;
}

struct comparison study_compare(const struct study *study, const struct subject *subject)
{
    struct comparison comparison = {subject_score(subject, study->night_count - 2),
                                    subject_score(subject, study->night_count - 1), NAN, NAN, NEW};
    if (!comparison.after.is_present)
        comparison.verdict = ABSENT;
    else if (isinf(comparison.after.time))
        comparison.verdict = isinf(comparison.before.time) ? FAILED : BROKEN;
    else if (isfinite(comparison.before.time))
        comparison.verdict = judge_times(study, &comparison);
    return comparison;
}

void study_tally(const struct study *study, size_t counts[VERDICTS])
{
    memset(counts, 0, VERDICTS * sizeof *counts);
    for (const struct subject *subject = study->subjects; subject; subject = subject->hh.next)
        if (table_shows(study, subject))
            counts[study_compare(study, subject).verdict]++;
}

static void write_disturbances(const struct study *study, FILE *text)
{
    for (int i = study->night_count > 1 ? study->night_count - 2 : 0; i < study->night_count; i++)
        if (night_is_disturbed(&study->nights[i]))
            fprintf(text, " %s was disturbed in %" PRId64 " of %" PRId64 " rows.",
                    study->nights[i].name, study->nights[i].disturbed_count,
                    study->nights[i].row_count);
}

static void write_counts(const size_t counts[VERDICTS], FILE *text)
{
    size_t compared = counts[SAME] + counts[FASTER];
    const char *separator = ": ";
    fputs(counts[SLOWER] + counts[BROKEN] ? "Regression"
          : counts[INCONCLUSIVE]          ? "Inconclusive"
          : compared                      ? "No regression"
                                          : "No problem has a time on one device in both nights",
          text);
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
        if (counts[verdict]) {
            fprintf(text, "%s%zu %s", separator, counts[verdict], verdict_names[verdict]);
            separator = ", ";
        }
    fputc('.', text);
}

char *study_conclusion(const struct study *study)
{
    char *conclusion;
    size_t size, counts[VERDICTS];
    FILE *text = cli_need(open_memstream(&conclusion, &size));
    const struct night *last = &study->nights[study->night_count - 1];
    study_tally(study, counts);
    if (study->night_count > 1)
        write_counts(counts, text);
    else
        fprintf(text, "%zu of %zu problems have a winner; %" PRId64 " of %" PRId64 " rows are ok.",
                counts[NEW], counts[NEW] + counts[FAILED], last->counts[OK], last->row_count);
    write_disturbances(study, text);
    if (fclose(text) != 0)
        cli_die("out of memory");
    return conclusion;
}
