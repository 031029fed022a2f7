/* Winograd in the search: the configs of its plain product, and the time of its transforms. */
#include "gen/search/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CPU_CYCLES 5.0      /* for each transformed element */
enum { MOST_LISTED = 400 }; /* for each size of tile */

static const int tiles[] = {2, 4};

double gen_winograd_seconds(const struct plan *plan)
{
    const struct gp_problem *call = plan->call, *gemm = plan->problem;
    const struct costs *costs = plan->target->costs;
    double m = (double)gemm->m, n = (double)gemm->n, k = (double)gemm->k;
    double units = (double)plan->device->compute_units;
    double elements = (m * k + k * n + m * n) * (double)gemm->batch;
    if (plan->target->is_cpu)
        return CPU_CYCLES * elements / units / gen_hertz(plan->device);
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        elements += (double)gp_problem_elements(call, operand);
    double cycles = 4 * elements / units / costs->memory_rate + 2 * costs->second_launch;
    return cycles / gen_hertz(plan->device);
}

void gen_winograd_default(const struct gp_problem *problem, const struct gp_device *device,
                          struct gp_config *best)
{
    if (!gp_problem_allows_winograd(problem))
        return;
    for (size_t i = 0; i < GP_COUNT(tiles); i++) {
        struct gp_problem product = gen_winograd_product(problem, tiles[i]);
        struct gp_config config;
        if (gp_config_default(&product, device, &config, NULL) != GP_OK)
            continue;
        config.winograd = tiles[i];
        if (gp_config_cost(&config, problem, device) < gp_config_cost(best, problem, device))
            *best = config;
    }
}

enum gp_status gen_winograd_list(const struct gp_problem *problem, const struct gp_device *device,
                                 unsigned families,
                                 void (*add)(void *, const struct gp_config *, double cost),
                                 void *context, struct gp_error *err)
{
    for (size_t i = 0; i < GP_COUNT(tiles) && gp_problem_allows_winograd(problem); i++) {
        struct gp_problem product = gen_winograd_product(problem, tiles[i]);
        struct gp_config *configs;
        size_t count;
        GP_TRY(gp_config_list(&product, device, families, &configs, &count, err));
        for (size_t j = 0; j < count && j < MOST_LISTED; j++) {
            configs[j].winograd = tiles[i];
            double cost = gp_config_cost(&configs[j], problem, device);
            if (isfinite(cost))
                add(context, &configs[j], cost);
        }
        free(configs);
    }
    return GP_OK;
}
