/*
 * Bayesian optimisation. A model predicts each point's speed, as a share of the best so far, and
 * how unsure it is; the search asks where the expected improvement is greatest. The model holds a
 * bounded number of samples and candidates, and is built afresh as evidence grows.
 */
#include "search.h"

#include "base/number.h"
#include "cli/cli.h"
#include "model.h"

#include <math.h>
#include <stdlib.h>

enum {
    RANDOM_ASKS = 10,    /* to start with, where there is no guess */
    BEST_SAMPLES = 96,   /* a new model takes this many of the fastest points, */
    TOLD_SAMPLES = 160,  /* others up to this many, */
    FIRST_SAMPLES = 224, /* and points pending up to this many */
    MOST_SCREENED = 20000,
};

enum state { FREE, PENDING, TOLD };

struct search {
    struct points points;
    struct covariance covariance;
    struct model model;
    uint64_t random;
    uint8_t *states;
    double *times;
    size_t left, told, told_at_build;
    double best_time;
    double base, slope; /* the trend: a point's value is about base + slope * its guessed speed */
};

struct ranked {
    double rank;
    size_t point;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->point > b->point) - (a->point < b->point);
}

struct search *search_new(const struct space *space, uint64_t seed)
{
    struct search *search = cli_need(calloc(1, sizeof *search));
    points_make(&search->points, space);
    covariance_start(&search->covariance, &search->points);
    search->model.covariance = &search->covariance;
    search->random = seed;
    search->states = cli_need(calloc(space->count + 1, sizeof *search->states));
    search->times = cli_need(calloc(space->count + 1, sizeof *search->times));
    search->left = space->count;
    search->best_time = INFINITY;
    return search;
}

void search_free(struct search *search)
{
    if (!search)
        return;
    model_free(&search->model);
    covariance_free(&search->covariance);
    points_free(&search->points);
    free(search->states);
    free(search->times);
    free(search);
}

/* What is modelled: 1 for the best point so far, and towards 0 for slow and failed ones. */
static double value_of(const struct search *search, size_t point)
{
    return isfinite(search->times[point]) ? search->best_time / search->times[point] : 0;
}

static double guess_of(const struct search *search, size_t point)
{
    return search->points.guess ? search->points.guess[point] : 0;
}

static double trend_of(const struct search *search, size_t point)
{
    return search->base + search->slope * guess_of(search, point);
}

/* The prior mean: a regression on the cost model's speed, shrunk towards trusting the model. */
static void fit_trend(struct search *search, const size_t *sample, size_t count)
{
    const double trusted_slope = 0.7, trust = 0.05;
    double mean_guess = 0, mean_value = 0, squares = trust, products = trust * trusted_slope;
    for (size_t i = 0; i < count; i++) {
        mean_guess += guess_of(search, sample[i]) / (double)count;
        mean_value += value_of(search, sample[i]) / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        double guess = guess_of(search, sample[i]) - mean_guess;
        squares += guess * guess;
        products += guess * (value_of(search, sample[i]) - mean_value);
    }
    search->slope = fmax(products / squares, 0);
    search->base = mean_value - search->slope * mean_guess;
}

/* Lists the points in `state`, the fastest first. The caller frees the list. */
static struct ranked *list_points(const struct search *search, enum state state, size_t *count)
{
    struct ranked *list = cli_need(calloc(search->points.count + 1, sizeof *list));
    *count = 0;
    for (size_t point = 0; point < search->points.count; point++)
        if (search->states[point] == state)
            list[(*count)++] = (struct ranked){search->times[point], point};
    if (state == TOLD)
        qsort(list, *count, sizeof *list, compare_ranked);
    return list;
}

/* Adds to the pool, up to `limit`, the first `sure` points in `state` and then random ones. */
static void pool_samples(struct search *search, enum state state, size_t sure, size_t limit)
{
    struct model *model = &search->model;
    size_t count;
    struct ranked *list = list_points(search, state, &count);
    for (size_t i = 0; i < count && model->pool_count < limit; i++) {
        size_t pick = i + (i < sure ? 0 : gp_random_below(&search->random, (int64_t)(count - i)));
        model->pool[model->pool_count++] = list[pick].point;
        list[pick] = list[i];
    }
    free(list);
}

/* The free points worth screening: of a huge space, the best point's surroundings and a sample. */
static size_t *list_free(struct search *search, size_t *count)
{
    size_t *list = cli_need(calloc(search->left + 1, sizeof *list));
    *count = 0;
    for (size_t point = 0; point < search->points.count; point++)
        if (search->states[point] == FREE &&
            (gp_random_below(&search->random, (int64_t)search->left) < MOST_SCREENED ||
             (search->told && points_distance(&search->points, point, search->model.pool[0]) <= 2)))
            list[(*count)++] = point;
    return list;
}

/* Fills the pool with the free points that rank best by a cheap upper confidence bound. */
static void pool_candidates(struct search *search, const double *values, size_t told)
{
    struct model *model = &search->model;
    double solution[TOLD_SAMPLES], scale = 0;
    covariance_solve(&search->covariance, model->pool, values, told, solution);
    size_t count, *free_points = list_free(search, &count);
    float *row = cli_need(calloc(3 * count + 1, sizeof *row));
    float *mean = row + count, *nearest = mean + count;
    for (size_t s = 0; s < told; s++) {
        covariance_row(&search->covariance, model->pool[s], free_points, count, row);
        for (size_t i = 0; i < count; i++) {
            mean[i] += (float)solution[s] * row[i];
            nearest[i] = row[i] > nearest[i] ? row[i] : nearest[i];
        }
        scale += solution[s] * values[s] / (double)told;
    }
    struct ranked *ranked = cli_need(calloc(count + 1, sizeof *ranked));
    for (size_t i = 0; i < count; i++) {
        double doubt = sqrt(fmax(scale * (1 - nearest[i] * nearest[i]), 0));
        double hope = mean[i] + doubt * 3 * gp_random_real(&search->random);
        ranked[i] = (struct ranked){-trend_of(search, free_points[i]) - hope, free_points[i]};
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < count && model->pool_count < MODEL_POOL; i++)
        model->pool[model->pool_count++] = ranked[i].point;
    free(ranked);
    free(row);
    free(free_points);
}

static void build_model(struct search *search)
{
    struct model *model = &search->model;
    double values[TOLD_SAMPLES];
    model->pool_count = 0;
    pool_samples(search, TOLD, BEST_SAMPLES, TOLD_SAMPLES);
    size_t told = model->pool_count;
    pool_samples(search, PENDING, 0, FIRST_SAMPLES);
    size_t samples = model->pool_count;
    fit_trend(search, model->pool, told);
    for (size_t i = 0; i < told; i++)
        values[i] = value_of(search, model->pool[i]) - trend_of(search, model->pool[i]);
    if (told >= 8)
        covariance_learn(&search->covariance, model->pool, values, told);
    pool_candidates(search, values, told);
    model_reset(model);
    for (size_t slot = 0; slot < samples; slot++)
        model_add(model, slot);
    search->told_at_build = search->told;
}

static bool is_model_stale(const struct search *search)
{
    const struct model *model = &search->model;
    size_t news = search->told - search->told_at_build;
    return model->sample_count == model->pool_count || model->sample_count == MODEL_SAMPLES ||
           news > (size_t)gp_min(2 + (int64_t)search->told_at_build / 8, 32);
}

/* Brings the model's mean up to date, and returns the scale of its variance. */
static double predict(struct search *search)
{
    struct model *model = &search->model;
    double values[MODEL_SAMPLES];
    for (size_t i = 0; i < model->sample_count; i++) {
        size_t point = model->pool[model->samples[i]];
        values[i] =
            search->states[point] == TOLD ? value_of(search, point) - trend_of(search, point) : NAN;
    }
    return model_predict(model, values);
}

static double expected_improvement(double lead, double doubt)
{
    double z = lead / doubt;
    if (z < -6) /* The exact formula underflows here; this keeps the order. */
        return doubt * 1e-10 / (z * z);
    return lead * erfc(-z / M_SQRT2) / 2 + doubt * exp(-z * z / 2) / sqrt(2 * M_PI);
}

static bool choose_by_model(struct search *search, search_weight *weight, void *context,
                            size_t *choice)
{
    const struct model *model = &search->model;
    if (is_model_stale(search))
        build_model(search);
    double scale = predict(search), most = 0;
    for (size_t slot = 0; slot < model->pool_count; slot++) {
        size_t point = model->pool[slot];
        if (search->states[point] != FREE)
            continue;
        double doubt = sqrt(scale * fmax(model->variance[slot], 1e-6));
        double gain = expected_improvement(trend_of(search, point) + model->mean[slot] - 1, doubt);
        if (weight)
            gain *= weight(context, point);
        if (gain > most) {
            most = gain;
            *choice = point;
        }
    }
    return most > 0;
}

static bool choose_at_random(struct search *search, search_weight *weight, void *context,
                             size_t *choice)
{
    double total = 0;
    for (size_t point = 0; point < search->points.count; point++) {
        if (search->states[point] != FREE)
            continue;
        double share = weight ? weight(context, point) : 1;
        total += share;
        if (gp_random_real(&search->random) * total < share)
            *choice = point;
    }
    return total > 0;
}

bool search_ask(struct search *search, search_weight *weight, void *context, size_t *point)
{
    if (search->left == 0)
        return false;
    size_t started = search->points.count - search->left;
    bool is_blind = !search->points.guess && (started < RANDOM_ASKS || isinf(search->best_time));
    return (is_blind ? choose_at_random : choose_by_model)(search, weight, context, point);
}

bool search_claim(struct search *search, size_t point)
{
    if (search->states[point] != FREE)
        return false;
    search->states[point] = PENDING;
    search->left--;
    struct model *model = &search->model;
    for (size_t slot = 0; slot < model->pool_count; slot++)
        if (model->pool[slot] == point && model->sample_count < MODEL_SAMPLES)
            model_add(model, slot);
    return true;
}

void search_tell(struct search *search, size_t point, double time)
{
    search_claim(search, point);
    bool was_best = search->states[point] == TOLD && search->times[point] == search->best_time;
    search->told += search->states[point] != TOLD;
    search->states[point] = TOLD;
    search->times[point] = time > 0 ? time : INFINITY;
    search->best_time = fmin(was_best ? INFINITY : search->best_time, search->times[point]);
    for (size_t i = 0; was_best && i < search->points.count; i++)
        if (search->states[i] == TOLD)
            search->best_time = fmin(search->best_time, search->times[i]);
}
