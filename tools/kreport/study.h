/* What the logs say, night by night, of each problem on each device. Times are in milliseconds. */
#ifndef KREPORT_STUDY_H
#define KREPORT_STUDY_H

#include "cli/cli.h"
#include "problem/problem.h"

#define uthash_fatal(message) cli_die("%s", message)
#include <uthash.h>

enum outcome { OK, WRONG, BUILD, LAUNCH, CRASH, TIMEOUT, UNFIT, OUTCOMES };
extern const char *const outcome_names[];

enum { MOST_NIGHTS = 1000, LISTED_FAILURES = 20 };

/* A problem's winner of one night. */
struct score {
    bool is_present;    /* the night has rows for the problem */
    bool is_disturbed;  /* its time rests on a disturbed row */
    double time, noise; /* the time is infinite if nothing was ok; the noise is a share of it */
    const char *config;
};

/* A problem on a device. */
struct subject {
    uint64_t key;
    char *title, *device;
    double flops;
    struct score *scores; /* by night; use subject_score */
    int score_count;
    size_t number; /* in the order of first appearance */
    UT_hash_handle hh;
};

/* The best time of a subject fell to `time` at the night's `row`th result. */
struct gain {
    const struct subject *subject;
    int64_t row;
    double time;
};

struct failure {
    const struct subject *subject;
    enum outcome outcome;
    const char *config;
    char *detail;
};

struct night {
    char *name;
    const char *file;
    int64_t row_count, disturbed_count, counts[OUTCOMES];
    double noise; /* of the control kernel, as a share of its time */
    struct gain *gains;
    size_t gain_count;
    struct failure failures[LISTED_FAILURES];
    int failure_count;
};

struct study {
    struct subject *subjects;
    struct night nights[MOST_NIGHTS];
    int night_count;
    struct text *texts; /* the configs */
    double threshold;   /* the least change that counts, as a share */
};

/* Adds the file as one night or, with `column`, as a night for each of that column's values. */
void study_read(struct study *study, const char *path, const char *column);
void study_free(struct study *study);

/* An absent score for a night that lacks the subject, or that is -1. */
struct score subject_score(const struct subject *subject, int night);

/* ---- verdict.c */

enum verdict { SAME, FASTER, SLOWER, BROKEN, INCONCLUSIVE, NEW, ABSENT, FAILED, VERDICTS };
extern const char *const verdict_names[];

/* The last night against the one before. `change` and `margin` are NAN unless both have a time. */
struct comparison {
    struct score before, after;
    double change, margin; /* as shares of the earlier time */
    enum verdict verdict;
};

struct comparison study_compare(const struct study *study, const struct subject *subject);

bool night_is_disturbed(const struct night *night);

/* Counts the subjects by verdict. */
void study_tally(const struct study *study, size_t counts[VERDICTS]);

/* The conclusion, in a sentence or two, which the caller frees. */
char *study_conclusion(const struct study *study);

/* ---- table.c */

/* The cells of a subject's line in every form of the report; the header if `subject` is null. */
void table_row(const struct study *study, const struct subject *subject, struct gp_row *row);

/* Whether the subject has rows in one of the two nights that are compared. */
bool table_shows(const struct study *study, const struct subject *subject);

bool table_is_number(const char *column);
void table_print(const struct study *study, bool as_csv);

/* ---- page.c and charts.c */

/* `verdict` leads the page, and may be null. */
void page_write(const struct study *study, const char *verdict, const char *path);

/* Writes text into HTML or SVG, as text. */
void page_escape(FILE *page, const char *text);

/* Writes a figure for each chart. False, with nothing written, if gnuplot cannot be run. */
bool charts_draw(const struct study *study, FILE *page);

#endif
