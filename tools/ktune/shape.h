/* A problem that is being tuned, and all that is known of it. Times are in milliseconds. */
#ifndef KTUNE_SHAPE_H
#define KTUNE_SHAPE_H

#include "catalog.h"
#include "options.h"
#include "search.h"

enum stage { STAGE_SEARCH, STAGE_CROSS, STAGE_AGAIN, STAGE_FINAL, STAGE_CONTROL };
extern const char *const stage_names[];

enum { NO_POINT = -1, MOST_NEIGHBOURS = 24 };

/* One candidate on one problem. */
struct trial {
    struct candidate *candidate; /* null for the library's own choice */
    int64_t point;               /* in the shape's search */
    double time, spread;         /* the time is infinite until an ok row, and after any other */
    double measured_at;          /* by gp_clock_now; 0 for a row of the log */
    int evidence;                /* how far its row is trusted; 0 while it has none */
    bool has_failed, has_final, is_disturbed, is_unverified;
    UT_hash_handle hh;
};

/* The fastest trials, in order, whose candidates are wrong nowhere. */
struct ranking {
    struct trial *trials[MOST_LEADERS];
    int count;
};

struct shape {
    uint64_t key;
    struct gp_row row; /* as the user gave it */
    struct gp_problem problem;
    bool is_t1; /* then `problem` has only its count */

    struct candidates listed; /* if there are any, the only ones to search */
    struct candidates queue;  /* to be measured before anything is searched for */
    size_t queue_done;
    bool is_open;             /* the search has been set up */
    struct candidates points; /* of the search */
    struct search *search;
    struct shape *neighbours[MOST_NEIGHBOURS]; /* the most similar shapes, and then nulls */

    struct trial *trials;
    struct ranking ranking;
    bool is_ranking_stale;
    bool has_new_leader; /* a contender has come since the leaders were last measured again */
    bool is_trivial;     /* ok without a time, as an empty problem is */
    int unfit_count, trials_since_gain;

    int pending_count, row_count, prebuilt_count; /* prebuilt rows needed no build */
    double spent, prebuilt_spent;                 /* seconds of the budget */
    bool is_waiting;                              /* for room for the job that it wants */
    double idle_until; /* by gp_clock_now; it had nothing to send just now */
    UT_hash_handle hh;
};

/*
 * Finds or adds the shape of a row; `origin` tells apart shapes of one problem. Null if the row is
 * no problem, as `err` says.
 */
struct shape *shape_get(struct shape **shapes, struct gp_row *row, uint64_t origin, bool may_add,
                        struct gp_error *err);
void shapes_free(struct shape *shapes);

/* Null if the candidate was never sent. */
struct trial *shape_find_trial(const struct shape *shape, const struct candidate *candidate);
struct trial *shape_add_trial(struct shape *shape, struct candidate *candidate);

/* Takes in a result. A later row replaces an earlier one, unless that is better evidence. */
void shape_record(struct shape *shape, struct trial *trial, const struct gp_row *result);

const struct ranking *shape_ranking(struct shape *shape);

/* Infinite if there is no ok row. */
double shape_best_time(struct shape *shape);
bool shape_is_solved(struct shape *shape);

/* What a job that needs no build takes, in seconds, verification included. */
double shape_job_seconds(struct shape *shape);

void shape_title(const struct shape *shape, char title[GP_PROBLEM_TITLE]);

/* A result's number in that column; `otherwise` if it has none above 0. */
double result_number(const struct gp_row *result, const char *name, double otherwise);

/* Whether the result was timed without a check, as for a T1 problem with no reference. */
bool result_is_unverified(const struct gp_row *result);

#endif
