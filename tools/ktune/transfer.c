/* Transfer tuning: the winners of one shape are tried on others. */
#include "tuner.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

enum { TRANSFERRED_LEADERS = 4, MOST_WINNERS = 40 };

/* A candidate is skipped if the cost model makes it this many times slower than the best. */
static const double hopeless = 3;

static double octaves(int64_t a, int64_t b)
{
    return fabs(log2((double)gp_max(a, 1) / (double)gp_max(b, 1)));
}

/* A side of 4096 is much like one of 8192, while 1 and 2 are far apart. */
static double side_distance(int64_t a, int64_t b)
{
    return 0.75 * octaves(gp_min(a, 2048), gp_min(b, 2048)) + 0.25 * octaves(a, b);
}

static double distance(const struct shape *one, const struct shape *other)
{
    struct gp_problem a = gp_problem_row_major(&one->problem);
    struct gp_problem b = gp_problem_row_major(&other->problem);
    if (gp_dtype_bytes(a.dtype) != gp_dtype_bytes(b.dtype) ||
        !a.coding[GP_A].format != !b.coding[GP_A].format ||
        !a.coding[GP_B].format != !b.coding[GP_B].format)
        return INFINITY;
    return side_distance(a.m, b.m) + side_distance(a.n, b.n) + 0.5 * side_distance(a.k, b.k) +
           0.5 * octaves(a.batch, b.batch) + (a.trans_a != b.trans_a) + (a.trans_b != b.trans_b) +
           2 * (a.dtype != b.dtype) + 2 * (a.op != b.op);
}

static void find_neighbours(const struct tuner *tuner, struct shape *shape)
{
    struct shape *const lists[] = {tuner->hint_shapes, tuner->shapes};
    double distances[MOST_NEIGHBOURS];
    for (int i = 0; i < MOST_NEIGHBOURS; i++)
        distances[i] = INFINITY;
    for (size_t list = 0; list < GP_COUNT(lists); list++)
        for (struct shape *other = lists[list]; other; other = other->hh.next) {
            double far = other == shape || other->is_t1 ? INFINITY : distance(shape, other);
            int place = MOST_NEIGHBOURS - 1;
            if (far >= distances[place])
                continue;
            for (; place > 0 && far < distances[place - 1]; place--) {
                distances[place] = distances[place - 1];
                shape->neighbours[place] = shape->neighbours[place - 1];
            }
            distances[place] = far;
            shape->neighbours[place] = other;
        }
}

/* The model's time for the candidate over that for the shape's best; 1 if there is none. */
static double predicted_slowdown(const struct tuner *tuner, struct shape *shape,
                                 const struct candidate *candidate)
{
    const struct ranking *ranking = shape_ranking(shape);
    if (ranking->count == 0 || ranking->trials[0]->candidate->kernel)
        return 1;
    return gp_config_cost(&candidate->config, &shape->problem, &tuner->device) /
           gp_config_cost(&ranking->trials[0]->candidate->config, &shape->problem, &tuner->device);
}

static bool is_open_to(struct tuner *tuner, const struct shape *shape,
                       const struct candidate *candidate)
{
    return !candidate->kernel && !candidate->is_wrong && !shape->is_t1 &&
           !shape_find_trial(shape, candidate) && space_allows(tuner, shape, candidate) &&
           pending_build_state(tuner, shape, candidate) != BROKEN;
}

bool transfer_is_wanted(struct tuner *tuner, struct shape *shape, const struct candidate *candidate)
{
    return shape_ranking(shape)->count > 0 && is_open_to(tuner, shape, candidate) &&
           predicted_slowdown(tuner, shape, candidate) < hopeless;
}

/* A leader is expected to fall behind by its lag at home, the distance, and the model's doubt. */
struct candidate *transfer_from_neighbours(struct tuner *tuner, struct shape *shape)
{
    struct candidate *choice = NULL;
    double least = 1.5;
    if (!shape->neighbours[0] && !shape->is_t1)
        find_neighbours(tuner, shape);
    for (int i = 0; i < MOST_NEIGHBOURS && shape->neighbours[i]; i++) {
        const struct ranking *ranking = shape_ranking(shape->neighbours[i]);
        double far = distance(shape, shape->neighbours[i]);
        for (int place = 0; place < ranking->count && place < TRANSFERRED_LEADERS; place++) {
            const struct trial *leader = ranking->trials[place];
            double lag =
                pow(leader->time / ranking->trials[0]->time, 3) * (1 + 0.04 * far * (1 + place));
            if (lag >= least || !is_open_to(tuner, shape, leader->candidate) ||
                !pending_has_room(tuner, pending_build_state(tuner, shape, leader->candidate)))
                continue;
            if (far > 0)
                lag *= sqrt(fmax(predicted_slowdown(tuner, shape, leader->candidate), 1));
            if (lag < least) {
                least = lag;
                choice = leader->candidate;
            }
        }
    }
    return choice;
}

struct tally {
    struct candidate *candidate;
    int wins;
    double total_ms;
    UT_hash_handle hh;
};

static int compare_tallies(const struct tally *a, const struct tally *b)
{
    return a->wins != b->wins ? b->wins - a->wins
                              : (a->total_ms < b->total_ms) - (a->total_ms > b->total_ms);
}

void transfer_list_winners(struct tuner *tuner)
{
    struct tally *all = cli_need(calloc(HASH_COUNT(tuner->shapes) + 1, sizeof *all));
    struct tally *tallies = NULL, *tally;
    for (struct shape *shape = tuner->shapes; shape; shape = shape->hh.next) {
        const struct ranking *ranking = shape_ranking(shape);
        if (ranking->count == 0)
            continue;
        HASH_FIND_PTR(tallies, &ranking->trials[0]->candidate, tally);
        if (!tally) {
            tally = &all[HASH_COUNT(tallies)];
            tally->candidate = ranking->trials[0]->candidate;
            HASH_ADD_PTR(tallies, candidate, tally);
        }
        tally->wins++;
        tally->total_ms += shape->problem.count * ranking->trials[0]->time;
    }
    HASH_SORT(tallies, compare_tallies);
    free(tuner->winners.items);
    tuner->winners = (struct candidates){0};
    for (tally = tallies; tally && tuner->winners.count < MOST_WINNERS; tally = tally->hh.next)
        candidates_add(&tuner->winners, tally->candidate);
    HASH_CLEAR(hh, tallies);
    free(all);
}
