/* The model, the rules and the search space of family depthwise. */
#include "gen/search/search.h"

#include <math.h>

double gen_depthwise_seconds(const struct plan *plan)
{
    const struct geometry *geometry = &plan->variant.geometry;
    const struct window_axis *axis = &geometry->axes[gen_sliding_axis(geometry)];
    const struct gp_problem *problem = plan->problem;
    double rows = gen_side_of(plan, GP_A)->item, lanes = gen_side_of(plan, GP_B)->axis.count,
           taps = (double)problem->k;
    double items = (double)problem->m / axis->out * (double)gp_ceil_div(axis->out, (int64_t)rows) *
                   geometry->oc / lanes;
    double read = (rows - 1) * (double)gp_min(axis->stride, axis->taps) + axis->taps;
    double each =
        60 + 12 * taps + read * taps / axis->taps * (6 + lanes) + rows * lanes * (taps + 4);
    double waves = items / (double)plan->device->compute_units / 128;
    return 3e-6 + each * (waves + 8 + plan->threads / 128.0) / 1.5e9;
}

size_t gen_depthwise_configs(const struct gp_problem *problem, const struct gp_device *device,
                             struct gp_config configs[MOST_DEPTHWISE])
{
    static const int all_rows[] = {1, 2, 4, 7, 8};
    double costs[MOST_DEPTHWISE];
    size_t count = 0;
    int most = gp_conv_is_depthwise(problem) ? gen_variant(problem, GP_DEPTHWISE).align[GP_A] : 0;
    struct gp_config config = gp_config_make(GP_DEPTHWISE);
    for (config.item_n = 1; config.item_n <= most; config.item_n *= 2)
        for (size_t i = 0; i < 3 * GP_COUNT(all_rows); i++) {
            config.item_m = all_rows[i / 3];
            config.tile_m = config.item_m * 64 << i % 3;
            double cost = gp_config_cost(&config, problem, device);
            if (isinf(cost))
                continue;
            size_t at = count++;
            for (; at > 0 && costs[at - 1] > cost; at--)
                costs[at] = costs[at - 1], configs[at] = configs[at - 1];
            costs[at] = cost, configs[at] = config;
        }
    return count;
}
