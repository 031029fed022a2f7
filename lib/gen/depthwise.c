/*
 * The schedule for convolutions whose groups have one input channel, which leaves tiles nothing to
 * share. A work-item holds the filters of a few channels, and slides them down a column of the
 * output: it reads each input once for all the rows that need it. Its neighbours take what is
 * adjacent in memory. To the update, the channels of all groups are the columns of one C.
 */
#include "gen/parts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_TAPS = 128, MOST_PRODUCTS = 2048, MOST_CONFIGS = 3 * 5 * 4 };

/* The axis that a work-item moves along: h, or w if there is no other. */
static int sliding_axis(const struct geometry *geometry)
{
    return geometry->axes[1].out > 1 ? 1 : 2;
}

static int lanes_of(const struct plan *plan)
{
    return gen_side_of(plan, GP_B)->axis.count;
}

enum gp_status gen_plan_depthwise(struct plan *plan, struct gp_error *err)
{
    const struct variant *variant = &plan->variant;
    struct side *a = gen_side_of(plan, GP_A), *b = gen_side_of(plan, GP_B);
    if (!gp_conv_is_depthwise(plan->call))
        return gp_fail_as(err, GP_UNFIT, "family depthwise needs a convolution with g = ic");
    int lanes = gen_width(b->item, variant->align[GP_A]);
    int64_t taps = plan->problem->k;
    if (taps * lanes > MOST_TAPS || taps * lanes * a->item > MOST_PRODUCTS)
        return gp_fail_as(err, GP_UNFIT, "filters of %" PRId64 " taps are more than registers hold",
                          taps);
    a->axis = (struct axis){1, 1, 1, 1, 1};
    b->axis = (struct axis){lanes, lanes, 1, lanes, lanes};
    a->width = b->width = plan->depth = 1;
    plan->threads = plan->group_size = a->teams;
    return GP_OK;
}

double gen_depthwise_cost(const struct plan *plan)
{
    const struct geometry *geometry = &plan->variant.geometry;
    const struct window_axis *axis = &geometry->axes[sliding_axis(geometry)];
    const struct gp_problem *problem = plan->problem;
    double rows = gen_side_of(plan, GP_A)->item, lanes = lanes_of(plan), taps = (double)problem->k;
    double items = (double)problem->m / axis->out * (double)gp_ceil_div(axis->out, (int64_t)rows) *
                   geometry->oc / lanes;
    double read = (rows - 1) * (double)gp_min(axis->stride, axis->taps) + axis->taps;
    double each =
        60 + 12 * taps + read * taps / axis->taps * (6 + lanes) + rows * lanes * (taps + 4);
    double waves = items / (double)plan->device->compute_units / 128;
    return 3e-6 + each * (waves + 8 + plan->threads / 128.0) / 1.5e9;
}

/* Those that fit, the cheapest first. */
static size_t rank_configs(const struct gp_problem *problem, const struct gp_device *device,
                           struct gp_config configs[MOST_CONFIGS])
{
    static const int all_rows[] = {1, 2, 4, 7, 8};
    double costs[MOST_CONFIGS];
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

bool gen_depthwise_default(const struct gp_problem *problem, const struct gp_device *device,
                           struct gp_config *config)
{
    struct gp_config configs[MOST_CONFIGS];
    if (rank_configs(problem, device, configs) == 0)
        return false;
    *config = configs[0];
    return true;
}

enum gp_status gen_depthwise_list(const struct gp_problem *problem, const struct gp_device *device,
                                  struct gp_config **configs, size_t *count, struct gp_error *err)
{
    if (!(*configs = malloc(MOST_CONFIGS * sizeof **configs)))
        return gp_fail_memory(err);
    *count = rank_configs(problem, device, *configs);
    return GP_OK;
}

/* Takes the next digit off the work-item's number. */
static const char *take(struct gemm *g, const char **number, int count)
{
    const char *digit = text(g, "%s %% %d", *number, count);
    *number = text(g, "%s / %d", *number, count);
    return digit;
}

static void place_work(struct gemm *g, int rows)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    int lanes = lanes_of(&g->plan), sliding = sliding_axis(geometry);
    const char *number = "work", *channel = NULL;
    if (geometry->layout == GP_NHWC)
        channel = take(g, &number, geometry->oc / lanes);
    for (int i = 2; i >= 0; i--) {
        int step = i == sliding ? rows : 1;
        gp_let(g->out, text(g, "out_%c", "dhw"[i]), "%s * %d",
               take(g, &number, (int)gp_ceil_div(geometry->axes[i].out, step)), step);
    }
    gp_let(g->out, "channel", "%s * %d", channel ? channel : take(g, &number, geometry->oc), lanes);
    gp_let(g->out, "image", "%s", number);
}

/* The filters of adjacent channels are adjacent, so they come in whole vectors. */
static void load_filters(struct gemm *g, int taps)
{
    const struct side *b = gen_side_of(&g->plan, GP_B);
    struct memory memory = gen_view_memory(g, b, &b->view);
    int lanes = lanes_of(&g->plan);
    gp_line(g->out, "float filters[%d];", lanes * taps);
    gp_for(g->out, "i", GP_UNROLLED, "%d", taps);
    gen_scatter(
        g, "filters", text(g, "i * %d", lanes), "", lanes,
        gen_decode(g, memory.dtype, lanes,
                   gen_load(g, &memory, text(g, "channel * %d + i * %d", taps, lanes), lanes)));
    gp_close(g->out);
}

/* Reads the input `reach` down from the column's first, and adds it to each row that has it. */
static void add_input(struct gemm *g, const char *at[3], const char *tap, int rows, int reach)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    const struct side *a = gen_side_of(&g->plan, GP_A);
    struct memory memory = gen_view_memory(g, a, &a->view);
    int sliding = sliding_axis(geometry), lanes = lanes_of(&g->plan);
    const struct window_axis *axis = &geometry->axes[sliding];
    const char *channel = text(g, "channel / %d", geometry->oc / geometry->groups);
    at[sliding] =
        text(g, "(out_%c * %d + %d - (%d))", "dhw"[sliding], axis -> stride, reach, axis -> pad);
    /* The last column may have rows past the output, whose inputs no mask of a window covers. */
    const char *mask = text(g, "%s && %s < %d", gen_window_mask_of(g, at), at[sliding], axis->in);
    gp_scope(g->out);
    gp_line(
        g->out, "const %s value = %s;", gen_sum_type(g, lanes),
        gen_decode(g, memory.dtype, lanes,
                   text(g, "$(%s)\n    ? %s : %s", mask,
                        gen_load(g, &memory, gen_window_index_of(g, "image", channel, at), lanes),
                        gen_blank(g, a, lanes))));
    for (int row = 0; row < rows; row++) {
        int past = reach - row * axis->stride;
        if (past < 0 || past % axis->dilation || past / axis->dilation >= axis->taps)
            continue;
        const char *list = "";
        for (int lane = 0; lane < lanes; lane++)
            list = text(g, "%s%sfilters[$(%s + %d)]", list, lane ? ", " : "", tap,
                        lane * (int)g->plan.problem->k +
                            past / axis->dilation * (sliding == 1 ? geometry->axes[2].taps : 1));
        gp_line(g->out, "totals[%d] += (%s)(%s) * value;", row, gen_sum_type(g, lanes), list);
    }
    gp_close(g->out);
}

/* The least reach after `reach` that some row and tap have; -1 if there is none. */
static int next_reach(const struct window_axis *axis, int rows, int reach)
{
    int next = -1;
    for (int row = 0; row < rows; row++)
        for (int tap = 0; tap < axis->taps; tap++) {
            int at = row * axis->stride + tap * axis->dilation;
            if (at > reach && (next < 0 || at < next))
                next = at;
        }
    return next;
}

static void slide(struct gemm *g, int rows)
{
    const struct window_axis *axes = g->plan.variant.geometry.axes;
    int sliding = sliding_axis(&g->plan.variant.geometry);
    const char *at[3], *tap = "0";
    for (int i = 0; i < 3; i++) {
        char c = "dhw"[i];
        tap = text(g, i == sliding ? "(%s) * %d" : "(%s) * %d + tap_%c", tap, axes[i].taps, c);
        if (i == sliding)
            continue;
        gp_for(g->out, text(g, "tap_%c", c), GP_UNROLLED, "%d", axes[i].taps);
        at[i] = text(g, "(out_%c * %d + tap_%c * %d - (%d))", c, axes[i].stride, c,
                     axes[i].dilation, axes[i].pad);
    }
    for (int reach = 0; reach >= 0; reach = next_reach(&axes[sliding], rows, reach))
        add_input(g, at, tap, rows, reach);
    gp_close(g->out);
    gp_close(g->out);
}

static void update(struct gemm *g, int rows)
{
    const struct plan *plan = &g->plan;
    const struct window_axis *axes = plan->variant.geometry.axes;
    int sliding = sliding_axis(&plan->variant.geometry), lanes = lanes_of(plan);
    int positions = plan->sides[RIGHT].operand == GP_A;
    gen_result_open(g);
    gp_for(g->out, "line", GP_UNROLLED, "%d", rows);
    gp_if(g->out, "out_%c + line < %d", "dhw"[sliding], axes[sliding].out);
    gp_let(g->out, gen_axis_names[positions],
           "((image * %d + out_d) * %d + out_h) * %d + out_w + line * %d", axes[0].out, axes[1].out,
           axes[2].out, sliding == 1 ? axes[2].out : 1);
    gp_let(g->out, gen_axis_names[!positions], "channel");
    gp_line(g->out, "float sums[1][%d];", lanes);
    gen_scatter(g, "sums[0]", "0", "", lanes, "totals[$(line)]");
    gen_update_sums(g, (const struct axis[]){plan->sides[LEFT].axis, plan->sides[RIGHT].axis},
                    false);
    gp_close(g->out);
    gp_close(g->out);
}

void gen_depthwise(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    const struct geometry *geometry = &plan->variant.geometry;
    const struct window_axis *axis = &geometry->axes[sliding_axis(geometry)];
    int rows = (int)gp_min(gen_side_of(plan, GP_A)->item, axis->out), lanes = lanes_of(plan);
    gen_formula(g, "n", -1, "n * batch");
    gen_formula(g, "works", 1, "m / %d * %d * n / %d", axis->out, (int)gp_ceil_div(axis->out, rows),
                lanes);
    gen_kernel(g, "gemm", text(g, "ceil(works, %d)", plan->group_size), plan->group_size);
    gen_return_if_idle(g);
    gp_define(g->out, "work", "get_global_id(0)", 0, gen_most_index(g), false);
    gp_line(g->out, "if (work >= works)\n    return;");
    gp_define(g->out, "item", "0", 0, 0, false);
    place_work(g, rows);
    for (const struct side *side = plan->sides; side < plan->sides + 2; side++)
        gen_view_open(g, side, &side->view, false);
    gp_line(g->out, "%s totals[%d] = {0};", gen_sum_type(g, lanes), rows);
    gp_if(g->out, "k > 0");
    load_filters(g, (int)plan->problem->k);
    slide(g, rows);
    gp_close(g->out);
    gp_blank(g->out);
    update(g, rows);
    gp_close(g->out);
}
