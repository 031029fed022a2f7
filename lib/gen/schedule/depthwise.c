/*
 * The schedule for convolutions whose groups have one input channel, which leaves tiles nothing to
 * share. A work-item holds the filters of a few channels, and slides them down a column of the
 * output: it reads each input once for all the rows that need it. Its neighbours take what is
 * adjacent in memory. To the update, the channels of all groups are the columns of one C.
 */
#include "gen/schedule/schedule.h"

#include <inttypes.h>

enum { MOST_TAPS = 128, MOST_PRODUCTS = 2048 };

static int lanes_of(const struct plan *plan)
{
    return gen_side_of(plan, GP_B)->axis.count;
}

static enum gp_status plan_depthwise(struct plan *plan, struct gp_error *err)
{
    const struct variant *variant = &plan->variant;
    struct side *a = gen_side_of(plan, GP_A), *b = gen_side_of(plan, GP_B);
    if (!gp_conv_is_depthwise(plan->call))
        return unfit(err, "family depthwise needs a convolution with g = ic");
    int lanes = gen_width(b->item, variant->align[GP_A]);
    int64_t taps = plan->problem->k;
    if (taps * lanes > MOST_TAPS || taps * lanes * a->item > MOST_PRODUCTS)
        return unfit(err, "filters of %" PRId64 " taps are more than registers hold", taps);
    a->axis = (struct axis){1, 1, 1, 1, 1};
    b->axis = (struct axis){lanes, lanes, 1, lanes, lanes};
    a->width = b->width = plan->depth = 1;
    plan->threads = plan->group_size = a->teams;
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
    int lanes = lanes_of(&g->plan), sliding = gen_sliding_axis(geometry);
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
    int sliding = gen_sliding_axis(geometry), lanes = lanes_of(&g->plan);
    const struct window_axis *axis = &geometry->axes[sliding];
    const char *channel = text(g, "channel / %d", geometry->oc / geometry->groups);
    at[sliding] =
        text(g, "(out_%c * %d + %d - (%d))", "dhw"[sliding], axis -> stride, reach, axis -> pad);
    /* The last column may have rows past the output, whose inputs no mask of a window covers. */
    const char *mask = text(g, "%s && %s < %d", gen_window_mask_of(g, at), at[sliding], axis->in);
    gp_scope(g->out);
    gp_line(
        g->out, "const %s value = %s;", gen_acc_type(g, lanes),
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
        gp_line(g->out, "totals[%d] += (%s)(%s) * value;", row, gen_acc_type(g, lanes), list);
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
    int sliding = gen_sliding_axis(&g->plan.variant.geometry);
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
    gen_close(g, 2);
}

static void update(struct gemm *g, int rows)
{
    const struct plan *plan = &g->plan;
    const struct window_axis *axes = plan->variant.geometry.axes;
    int sliding = gen_sliding_axis(&plan->variant.geometry), lanes = lanes_of(plan);
    int positions = plan->sides[RIGHT].operand == GP_A;
    gen_result_open(g);
    gp_for(g->out, "line", GP_UNROLLED, "%d", rows);
    gp_if(g->out, "out_%c + line < %d", "dhw"[sliding], axes[sliding].out);
    gp_let(g->out, gen_axis_names[positions],
           "((image * %d + out_d) * %d + out_h) * %d + out_w + line * %d", axes[0].out, axes[1].out,
           axes[2].out, sliding == 1 ? axes[2].out : 1);
    gp_let(g->out, gen_axis_names[!positions], "channel");
    gp_line(g->out, "float acc[1][%d];", lanes);
    gen_scatter(g, "acc[0]", "0", "", lanes, "totals[$(line)]");
    gen_update_acc(g, (const struct axis[]){plan->sides[LEFT].axis, plan->sides[RIGHT].axis},
                   false);
    gen_close(g, 2);
}

static void emit(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    const struct geometry *geometry = &plan->variant.geometry;
    const struct window_axis *axis = &geometry->axes[gen_sliding_axis(geometry)];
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
    FOR_SIDES (side, plan)
        gen_view_open(g, side, &side->view, false);
    gp_line(g->out, "%s totals[%d] = {0};", gen_acc_type(g, lanes), rows);
    gen_phase(g, "Slide the filters down a column of the output.");
    gp_if(g->out, "k > 0");
    load_filters(g, (int)plan->problem->k);
    slide(g, rows);
    gp_close(g->out);
    gen_phase(g, "Update the output.");
    update(g, rows);
    gp_close(g->out);
}

const struct schedule gen_depthwise = {plan_depthwise, emit, .is_by_channel = true,
                                       .can_idle = true};
