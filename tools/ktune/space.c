#include "tuner.h"

#include "grid.h"

#include <limits.h>
#include <stdlib.h>

enum {
    SHORT_LIST = 32,    /* is measured in its own order, with no search */
    FIRST_OF_FAMILY = 3 /* candidates that each family named by the user gets for certain */
};

static bool is_of_families(const struct tuner *tuner, const struct gp_config *config)
{
    return !tuner->options.families || tuner->options.families >> config->family & 1;
}

static bool fits(const struct tuner *tuner, const struct shape *shape,
                 const struct candidate *candidate)
{
    return candidate->kernel ||
           (!shape->is_t1 && is_of_families(tuner, &candidate->config) &&
            gp_config_fit(&candidate->config, &shape->problem, &tuner->device, NULL) == GP_OK);
}

static bool is_listed(const struct shape *shape, const struct candidate *candidate)
{
    for (size_t i = 0; i < shape->listed.count; i++)
        if (shape->listed.items[i] == candidate)
            return true;
    return shape->listed.count == 0;
}

bool space_allows(const struct tuner *tuner, const struct shape *shape,
                  const struct candidate *candidate)
{
    return fits(tuner, shape, candidate) && is_listed(shape, candidate);
}

void space_start(struct tuner *tuner, struct shape *shape)
{
    struct gp_config config;
    if (shape->listed.count > SHORT_LIST)
        return;
    for (size_t i = 0; i < shape->listed.count; i++)
        candidates_add(&shape->queue, shape->listed.items[i]);
    if (shape->listed.count == 0 &&
        gp_config_default(&shape->problem, &tuner->device, &config, NULL) == GP_OK &&
        is_of_families(tuner, &config))
        candidates_add(&shape->queue, catalog_config(&tuner->catalog, &config));
}

static void list_generated(struct tuner *tuner, struct shape *shape)
{
    struct gp_config *configs;
    struct gp_error err;
    size_t count;
    enum gp_status status = gp_config_list(&shape->problem, &tuner->device, tuner->options.families,
                                           &configs, &count, &err);
    if (status == GP_UNFIT)
        return;
    cli_check(status, &err);
    int queued[CHAR_BIT * sizeof tuner->options.families] = {0};
    for (size_t i = 0; i < count; i++) {
        struct candidate *candidate = catalog_config(&tuner->catalog, &configs[i]);
        candidates_add(&shape->points, candidate);
        if (tuner->options.families && queued[configs[i].family]++ < FIRST_OF_FAMILY)
            candidates_add(&shape->queue, candidate);
    }
    free(configs);
}

static void list_given(struct tuner *tuner, struct shape *shape)
{
    for (size_t i = 0; i < shape->listed.count; i++) {
        struct candidate *candidate = shape->listed.items[i];
        if (candidate->kernel && !shape->is_t1)
            candidates_add(&shape->queue, candidate); /* Nothing is known of a file. */
        else if (fits(tuner, shape, candidate))
            candidates_add(&shape->points, candidate);
    }
}

static struct search *search_configs(const struct tuner *tuner, const struct shape *shape,
                                     uint64_t seed)
{
    size_t count = shape->points.count, width = 0;
    while (gp_params[width].name)
        width++;
    double *guess = cli_need(calloc(count * (width + 1), sizeof *guess)), *values = guess + count;
    for (size_t i = 0; i < count; i++) {
        const struct gp_config *config = &shape->points.items[i]->config;
        guess[i] = gp_config_cost(config, &shape->problem, &tuner->device);
        for (size_t j = 0; j < width; j++)
            values[i * width + j] = gp_config_get(config, &gp_params[j]);
    }
    struct search *search = search_new(&(struct space){count, (int)width, values, guess}, seed);
    free(guess);
    return search;
}

static struct search *search_settings(const struct shape *shape, uint64_t seed)
{
    struct gp_row parameters = {0}, point = {0};
    settings_read(shape->points.items[0]->settings, &parameters);
    struct grid *grid = grid_new(&parameters);
    for (size_t i = 0; i < shape->points.count; i++) {
        settings_read(shape->points.items[i]->settings, &point);
        grid_add(grid, &point);
    }
    struct search *search = grid_finish(grid, seed);
    gp_row_free(&parameters);
    gp_row_free(&point);
    return search;
}

static void tell_trials(struct shape *shape)
{
    for (size_t i = 0; i < shape->points.count; i++) {
        struct trial *trial = shape_find_trial(shape, shape->points.items[i]);
        if (!trial)
            continue;
        trial->point = (int64_t)i;
        if (trial->evidence > 0)
            search_tell(shape->search, i, trial->time);
        else
            search_claim(shape->search, i);
    }
}

void space_open(struct tuner *tuner, struct shape *shape)
{
    if (shape->is_open)
        return;
    shape->is_open = true;
    if (shape->listed.count == 0)
        list_generated(tuner, shape);
    else if (shape->listed.count > SHORT_LIST)
        list_given(tuner, shape);
    if (shape->points.count > 0) {
        uint64_t seed = tuner->options.seed ^ shape->key;
        shape->search =
            shape->is_t1 ? search_settings(shape, seed) : search_configs(tuner, shape, seed);
        tell_trials(shape);
    } else if (shape->queue.count == 0) {
        /* Nothing fits. Let kbench say why, in a row. */
        candidates_add(&shape->queue, shape->listed.count ? shape->listed.items[0] : NULL);
    }
}
