/* Family weights: its candidates, and a model of their time. */
#include "gen/search/search.h"

#include "gen/view/quantised.h"

#include <math.h>

struct shape {
    enum gp_product product;
    int tile_m, item_m, slices, tile_k, stages;
};

/* The rules' shapes. Each takes the `tile_n` that suits the rows of activations. */
static const struct shape proven[] = {
    {GP_MMA, 16, 16, 4, 512, 4},   {GP_MMA, 32, 32, 4, 512, 3},     {GP_MMA, 32, 32, 8, 512, 4},
    {GP_MMA, 64, 32, 2, 256, 4},   {GP_MMA, 64, 32, 4, 512, 3},     {GP_MMA, 128, 32, 2, 128, 4},
    {GP_MMA, 32, 16, 2, 128, 3},   {GP_WGMMA, 64, 64, 1, 256, 4},   {GP_WGMMA, 128, 64, 1, 128, 5},
    {GP_WGMMA, 128, 64, 1, 64, 5}, {GP_WGMMA, 256, 128, 1, 128, 4}, {GP_WGMMA, 128, 64, 1, 256, 3},
};

/* A few widths, so that an application whose rows vary needs few builds. */
static int width_for(int64_t rows, int most)
{
    int64_t each = gp_ceil_div(gp_max(rows, 1), gp_ceil_div(gp_max(rows, 1), most));
    return (int)gp_round_up(each, each <= 16 ? 8 : each <= 64 ? 16 : 32);
}

static void offer_shape(const struct gp_problem *problem, const struct gp_device *device,
                        const struct shape *shape, gen_offer *offer, void *context)
{
    struct gp_config config = gp_config_make(GP_WEIGHTS);
    int widest = shape->product == GP_MMA ? 64 : 256 * 64 / shape->item_m, before = 0;
    if (!gen_fast_instruction(shape->product, problem->dtype, device))
        return;
    config.product = shape->product;
    config.tile_m = shape->tile_m;
    config.item_m = shape->item_m;
    config.slices = shape->slices;
    config.tile_k = shape->tile_k;
    config.stages = shape->stages;
    for (int most = widest; most >= widest / 2; most -= widest / 4) {
        config.tile_n = config.item_n = width_for(problem->m, most);
        if (config.tile_n != before)
            offer(context, config);
        before = config.tile_n;
    }
}

/* The portable way to unpack in registers. The weights are read again for every 8 rows. */
static void offer_vectors(const struct gp_problem *problem, gen_offer *offer, void *context)
{
    struct gp_config config = gp_config_make(GP_VECTOR);
    config.swap = problem->order == GP_ROW_MAJOR;
    config.tile_n = config.item_n = problem->m > 4   ? 8
                                    : problem->m > 2 ? 4
                                    : problem->m > 1 ? 2
                                                     : 1;
    config.item_m = 4;
    for (config.slices = 8; config.slices <= 128; config.slices *= 2) {
        config.tile_m = 128 / config.slices * config.item_m;
        config.tile_k = config.slices * (config.tile_n > 2 ? 8 : 16);
        offer(context, config);
    }
}

void gen_weights_rules(const struct gp_problem *problem, const struct gp_device *device,
                       gen_offer *offer, void *context)
{
    if (!problem->coding[GP_B].format)
        return;
    offer_vectors(problem, offer, context);
    for (size_t i = 0; i < GP_COUNT(proven); i++)
        offer_shape(problem, device, &proven[i], offer, context);
}

void gen_weights_space(const struct gp_problem *problem, const struct gp_device *device,
                       gen_offer *offer, void *context)
{
    static const struct shape teams[] = {
        {GP_MMA, 16, .item_m = 16},     {GP_MMA, 32, .item_m = 16},
        {GP_MMA, 32, .item_m = 32},     {GP_MMA, 48, .item_m = 48},
        {GP_MMA, 64, .item_m = 16},     {GP_MMA, 64, .item_m = 32},
        {GP_MMA, 64, .item_m = 64},     {GP_MMA, 96, .item_m = 48},
        {GP_MMA, 128, .item_m = 32},    {GP_MMA, 128, .item_m = 64},
        {GP_WGMMA, 64, .item_m = 64},   {GP_WGMMA, 128, .item_m = 64},
        {GP_WGMMA, 192, .item_m = 64},  {GP_WGMMA, 128, .item_m = 128},
        {GP_WGMMA, 256, .item_m = 128},
    };
    for (size_t i = 0; i < GP_COUNT(teams) && problem->coding[GP_B].format; i++) {
        struct shape shape = teams[i];
        bool is_mma = shape.product == GP_MMA;
        for (shape.slices = 1; shape.slices <= (is_mma ? 16 : 1); shape.slices *= 2) {
            int warps = shape.tile_m / shape.item_m * shape.slices;
            if (is_mma && (warps < 4 || warps > 16))
                continue;
            for (shape.tile_k = 64 * shape.slices; shape.tile_k <= 256 * shape.slices;
                 shape.tile_k *= 2)
                for (shape.stages = 3; shape.stages <= 6; shape.stages++)
                    offer_shape(problem, device, &shape, offer, context);
        }
    }
}

double gen_weights_seconds(const struct plan *plan)
{
    const struct work work = gen_work(plan);
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    double units = (double)plan->device->compute_units, tile_k = plan->config.tile_k;
    double each = ceil((double)work.works / units), steps = (double)work.chunk / tile_k;
    double weights = left->tile * tile_k;
    double bytes = left->stage_size + fmin(right->tile, (double)plan->problem->m) * tile_k * 2;
    double issue = weights * right->teams * 3 / 128 + bytes / 256;
    double tensor = weights * right->tile / (plan->product->wait ? 2048 : 1300);
    double step = fmax(fmax(issue, tensor), bytes / 40) + 0.3 * fmin(issue, tensor) + 50;
    double memory = (double)gp_problem_elements(plan->problem, GP_B) / units / 12;
    double busy = each * (steps * step + left->tile * right->tile / 16.0);
    return (fmax(busy, memory) + 0.2 * fmin(busy, memory) + 4000 + (work.cut_tiles ? 2500 : 0)) /
           gen_hertz(plan->device);
}
