/* Which shape gets the next job, and which candidate. */
#include "tuner.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIRST_ATTEMPTS = 4, /* at an ok row, before a shape has to take its turn like any other */
    MOST_UNFIT = 3,     /* generated candidates, before the problem itself is taken to be unfit */
    PATIENCE = 60,      /* after this many trials without a gain, a shape's share is halved */
};

typedef bool proposer(struct tuner *tuner, struct shape *shape);

static bool is_closed(const struct tuner *tuner, struct shape *shape)
{
    return shape->is_trivial || HASH_COUNT(shape->trials) >= tuner->options.evals ||
           (shape->unfit_count >= MOST_UNFIT && !shape->listed.count && !shape_is_solved(shape));
}

static bool has_queued(struct shape *shape)
{
    const struct candidates *queue = &shape->queue;
    while (shape->queue_done < queue->count &&
           shape_find_trial(shape, queue->items[shape->queue_done]))
        shape->queue_done++;
    return shape->queue_done < queue->count;
}

static bool send_if_room(struct tuner *tuner, struct shape *shape, struct candidate *candidate,
                         enum stage stage)
{
    shape->is_waiting = !pending_has_room(tuner, pending_build_state(tuner, shape, candidate));
    if (!shape->is_waiting)
        pending_send(tuner, shape, candidate, stage);
    return !shape->is_waiting;
}

static bool send_queued(struct tuner *tuner, struct shape *shape)
{
    return has_queued(shape) &&
           send_if_room(tuner, shape, shape->queue.items[shape->queue_done], STAGE_SEARCH);
}

struct asking {
    struct tuner *tuner;
    struct shape *shape;
    double weights[BROKEN + 1];
};

static double weigh_point(void *context, size_t point)
{
    const struct asking *asking = context;
    const struct candidate *candidate = asking->shape->points.items[point];
    if (candidate->is_wrong)
        return 0;
    return asking->weights[pending_build_state(asking->tuner, asking->shape, candidate)];
}

/*
 * The search weighs expected improvement by cost, so a candidate that is already built counts for
 * more. If an unbuilt one still ranks first, the shape waits for a free worker.
 */
static bool send_searched(struct tuner *tuner, struct shape *shape)
{
    double build_seconds = tuner->device.features & GP_FEATURE_CPU ? 1 : 0.25;
    struct asking asking = {tuner, shape, {[UNBUILT] = 1}};
    if (pending_has_room(tuner, BUILT))
        asking.weights[BUILT] = fmin(1 + build_seconds / shape_job_seconds(shape), 20);
    for (size_t point; shape->search && search_ask(shape->search, weigh_point, &asking, &point);) {
        if (!shape_find_trial(shape, shape->points.items[point]))
            return send_if_room(tuner, shape, shape->points.items[point], STAGE_SEARCH);
        search_claim(shape->search, point); /* The list names this candidate twice. */
    }
    return false;
}

static bool send_transfered(struct tuner *tuner, struct shape *shape)
{
    struct candidate *candidate = transfer_from_neighbours(tuner, shape);
    return candidate && send_if_room(tuner, shape, candidate, STAGE_SEARCH);
}

/* Winners of similar shapes come first, and later take every other turn. */
static bool propose_search(struct tuner *tuner, struct shape *shape)
{
    if (has_queued(shape))
        return send_queued(tuner, shape);
    unsigned count = HASH_COUNT(shape->trials);
    bool transfers_first = count < 6 || count % 2 == 0;
    if (transfers_first && send_transfered(tuner, shape))
        return true;
    space_open(tuner, shape);
    return send_queued(tuner, shape) || send_searched(tuner, shape) ||
           (!transfers_first && send_transfered(tuner, shape));
}

static bool propose_cross(struct tuner *tuner, struct shape *shape)
{
    if (4 * shape_job_seconds(shape) > budget_end(tuner) - gp_clock_now())
        return false; /* It would use up the time kept for the finals. */
    for (size_t i = 0; i < tuner->winners.count; i++)
        if (transfer_is_wanted(tuner, shape, tuner->winners.items[i]) &&
            send_if_room(tuner, shape, tuner->winners.items[i], STAGE_CROSS))
            return true;
    return false;
}

/* The square root keeps one huge shape from taking the whole budget, for little gain. */
static double weight_of(struct shape *shape)
{
    double time = shape_best_time(shape);
    return isfinite(time) ? sqrt(shape->problem.count * time) : 0;
}

struct claim {
    double use; /* the time that a shape has had, over its share */
    struct shape *shape;
};

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    if (a->use != b->use)
        return a->use < b->use ? -1 : 1;
    return (a->shape->key > b->shape->key) - (a->shape->key < b->shape->key);
}

/* Three fifths of the budget are shared equally, and the rest by each shape's share of the run
 * time. */
static size_t list_claims(struct tuner *tuner, struct claim *claims)
{
    double weights = 1e-300, even = 1.5 / HASH_COUNT(tuner->shapes);
    size_t count = 0;
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next)
        weights += weight_of(shape);
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next) {
        if (is_closed(tuner, shape))
            continue;
        double share = (even + weight_of(shape) / weights) /
                       (1 + fmin((double)shape->trials_since_gain / PATIENCE, 3));
        double per_job = (shape->spent + 0.1) / (shape->row_count + 1);
        claims[count++] =
            (struct claim){(shape->spent + per_job * shape->pending_count) / share, shape};
    }
    qsort(claims, count, sizeof *claims, compare_claims);
    return count;
}

/*
 * Offers the next job to the shapes that have used the least of their share of the budget. One that
 * waits for a worker is skipped for a while, so others may overtake it, by a bounded amount.
 */
static bool offer(struct tuner *tuner, proposer *propose)
{
    bool can_build = pending_has_room(tuner, UNBUILT), is_sent = false;
    if (!can_build && !pending_has_room(tuner, BUILT))
        return false;
    struct claim *claims = cli_need(calloc(HASH_COUNT(tuner->shapes) + 1, sizeof *claims));
    size_t count = list_claims(tuner, claims);
    double start = gp_clock_now(), most_use = INFINITY;
    for (size_t i = 0; i < count && !is_sent && claims[i].use <= most_use; i++) {
        struct shape *shape = claims[i].shape;
        if (can_build || start >= shape->idle_until) {
            shape->is_waiting = false;
            is_sent = propose(tuner, shape);
            shape->idle_until = is_sent ? 0 : start + 0.25;
        }
        if (shape->is_waiting && !can_build)
            most_use = fmin(most_use, 1.5 * claims[i].use);
        if (tuner->pending_count > 0 && gp_clock_now() > start + 0.1)
            break; /* Rows are waiting to be logged. */
    }
    free(claims);
    return is_sent;
}

bool plan_owes_first_row(struct shape *shape)
{
    return !shape_is_solved(shape) &&
           HASH_COUNT(shape->trials) < (unsigned)(FIRST_ATTEMPTS + shape->pending_count);
}

static bool lacks_first_job(const struct tuner *tuner, struct shape *shape)
{
    return shape->pending_count == 0 && plan_owes_first_row(shape) && !is_closed(tuner, shape);
}

bool plan_first_rows(struct tuner *tuner)
{
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next)
        if (lacks_first_job(tuner, shape) &&
            (has_queued(shape) || pending_has_room(tuner, UNBUILT)) && propose_search(tuner, shape))
            return true;
    return false;
}

/* No shape is searched while another still waits to send its first job. */
bool plan_search(struct tuner *tuner)
{
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next)
        if (!shape->trials && !is_closed(tuner, shape))
            return false;
    return offer(tuner, propose_search);
}

bool plan_cross(struct tuner *tuner)
{
    return offer(tuner, propose_cross);
}
