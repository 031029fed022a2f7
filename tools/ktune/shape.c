#include "shape.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

const char *const stage_names[] = {"search", "cross", "again", "final", "control", NULL};

struct shape *shape_get(struct shape **shapes, struct gp_row *row, uint64_t origin, bool may_add,
                        struct gp_error *err)
{
    const char *kernel = gp_row_get(row, "kernel");
    struct gp_problem problem = {.count = 1};
    bool is_t1 = is_t1_file(kernel);
    err->status = GP_OK;
    if (!is_t1 && gp_problem_read(row, &problem, err) != GP_OK)
        return NULL;
    uint64_t key = is_t1 ? XXH3_64bits(kernel, strlen(kernel)) : gp_problem_hash(&problem);
    key ^= origin;
    struct shape *shape;
    HASH_FIND(hh, *shapes, &key, sizeof key, shape);
    if (!shape && may_add) {
        shape = cli_need(calloc(1, sizeof *shape));
        shape->key = key;
        shape->problem = problem;
        shape->is_t1 = is_t1;
        HASH_ADD(hh, *shapes, key, sizeof key, shape);
    }
    return shape;
}

static void shape_free(struct shape *shape)
{
    struct trial *trial = shape->trials;
    HASH_CLEAR(hh, shape->trials);
    for (struct trial *next; trial; trial = next) {
        next = trial->hh.next;
        free(trial);
    }
    search_free(shape->search);
    free(shape->listed.items);
    free(shape->queue.items);
    free(shape->points.items);
    gp_row_free(&shape->row);
    free(shape);
}

void shapes_free(struct shape *shapes)
{
    struct shape *shape = shapes;
    HASH_CLEAR(hh, shapes);
    for (struct shape *next; shape; shape = next) {
        next = shape->hh.next;
        shape_free(shape);
    }
}

struct trial *shape_find_trial(const struct shape *shape, const struct candidate *candidate)
{
    struct trial *trial;
    HASH_FIND_PTR(shape->trials, &candidate, trial);
    return trial;
}

struct trial *shape_add_trial(struct shape *shape, struct candidate *candidate)
{
    struct trial *trial = shape_find_trial(shape, candidate);
    if (trial)
        return trial;
    trial = cli_need(calloc(1, sizeof *trial));
    *trial = (struct trial){.candidate = candidate, .point = NO_POINT, .time = INFINITY};
    HASH_ADD_PTR(shape->trials, candidate, trial);
    for (size_t i = 0; i < shape->points.count && trial->point == NO_POINT; i++)
        if (shape->points.items[i] == candidate) {
            trial->point = (int64_t)i;
            search_claim(shape->search, i);
        }
    return trial;
}

double result_number(const struct gp_row *result, const char *name, double otherwise)
{
    double value = gp_text_strtod(gp_row_get(result, name), NULL);
    return value > 0 && isfinite(value) ? value : otherwise;
}

bool result_is_unverified(const struct gp_row *result)
{
    return strstr(gp_row_get(result, "detail"), "unverified") != NULL;
}

static void enter_ranking(struct ranking *ranking, struct trial *trial)
{
    if (isinf(trial->time) || !trial->candidate || trial->candidate->is_wrong)
        return;
    int place = ranking->count;
    ranking->count += ranking->count < MOST_LEADERS;
    for (; place > 0 && trial->time < ranking->trials[place - 1]->time; place--)
        if (place < MOST_LEADERS)
            ranking->trials[place] = ranking->trials[place - 1];
    if (place < MOST_LEADERS)
        ranking->trials[place] = trial;
}

const struct ranking *shape_ranking(struct shape *shape)
{
    struct ranking *ranking = &shape->ranking;
    for (int i = 0; i < ranking->count; i++)
        shape->is_ranking_stale |= ranking->trials[i]->candidate->is_wrong;
    if (shape->is_ranking_stale) {
        ranking->count = 0;
        for (struct trial *trial = shape->trials; trial; trial = trial->hh.next)
            enter_ranking(ranking, trial);
        shape->is_ranking_stale = false;
    }
    return ranking;
}

double shape_best_time(struct shape *shape)
{
    const struct ranking *ranking = shape_ranking(shape);
    return ranking->count ? ranking->trials[0]->time : INFINITY;
}

bool shape_is_solved(struct shape *shape)
{
    return shape->is_trivial || shape_ranking(shape)->count > 0;
}

static void note_first_row(struct shape *shape, struct trial *trial)
{
    double best = shape_best_time(shape);
    shape->has_new_leader |= trial->time < 1.03 * best;
    shape->trials_since_gain = trial->time < 0.99 * best ? 0 : shape->trials_since_gain + 1;
    enter_ranking(&shape->ranking, trial);
}

void shape_record(struct shape *shape, struct trial *trial, const struct gp_row *result)
{
    const char *status = gp_row_get(result, "status");
    bool is_ok = gp_text_same(status, "ok"), is_first = trial->evidence == 0;
    bool is_final = gp_text_same(gp_row_get(result, "stage"), stage_names[STAGE_FINAL]);
    bool is_disturbed = result_number(result, "disturbed", 0) > 0;
    double time = is_ok ? result_number(result, "time_ms", INFINITY) : INFINITY;
    int evidence = 1 + is_final + 2 * !is_disturbed;

    shape->is_trivial |= is_ok && !shape->is_t1 && gp_problem_flops(&shape->problem) == 0;
    shape->unfit_count += gp_text_same(status, "unfit");
    shape->has_new_leader &= !is_final;
    trial->has_final |= is_final;
    trial->has_failed |= !is_ok;
    if (evidence >= trial->evidence || trial->has_failed) {
        trial->evidence = evidence;
        trial->time = trial->has_failed ? INFINITY : time;
        trial->spread = result_number(result, "spread", 0);
        trial->is_disturbed = is_disturbed;
        trial->is_unverified = result_is_unverified(result);
    }
    if (is_first)
        note_first_row(shape, trial);
    else
        shape->is_ranking_stale = true;
    if (trial->point != NO_POINT)
        search_tell(shape->search, trial->point, trial->time);
}

double shape_job_seconds(struct shape *shape)
{
    double best = shape_best_time(shape), guess = 0.015 + (isfinite(best) ? 0.007 * best : 0);
    return (2 * guess + shape->prebuilt_spent) / (2 + shape->prebuilt_count);
}

void shape_title(const struct shape *shape, char title[GP_PROBLEM_TITLE])
{
    if (shape->is_t1)
        gp_text_print(title, GP_PROBLEM_TITLE, "%s", gp_row_get(&shape->row, "kernel"));
    else
        gp_problem_title(&shape->problem, gp_row_get(&shape->row, "name"), title);
    for (char *letter = title; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = ' '; /* A name must not steer the terminal. */
}
