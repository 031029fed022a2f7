/*
 * The view that makes a convolution an implicit GEMM. Row x of A is the window of one output
 * position, and its element k is one tap of one channel. The geometry is constant, so the passes
 * reduce most of these divisions and take the rest out of the loop.
 */
#include "gen/view/view.h"

static int channels_of(const struct geometry *geometry)
{
    return geometry->ic / geometry->groups;
}

static int taps_of(const struct geometry *geometry)
{
    return geometry->axes[0].taps * geometry->axes[1].taps * geometry->axes[2].taps;
}

static int outputs_of(const struct geometry *geometry)
{
    return geometry->axes[0].out * geometry->axes[1].out * geometry->axes[2].out;
}

const char *gen_window_mask_of(struct gemm *g, const char *const at[3])
{
    const char *mask = NULL;
    for (int i = 0; i < 3; i++) {
        const struct window_axis *axis = &g->plan.variant.geometry.axes[i];
        int last = (axis->out - 1) * axis->stride + (axis->taps - 1) * axis->dilation - axis->pad;
        if (axis->pad > 0)
            mask = text(g, "%s%s%s >= 0", mask ? mask : "", mask ? " && " : "", at[i]);
        if (last >= axis->in)
            mask = text(g, "%s%s%s < %d", mask ? mask : "", mask ? " && " : "", at[i], axis->in);
    }
    return mask ? mask : "1";
}

const char *gen_window_index_of(struct gemm *g, const char *image, const char *channel,
                                const char *const at[3])
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    const struct window_axis *axes = geometry->axes;
    int inputs = axes[0].in * axes[1].in * axes[2].in;
    bool is_last = geometry->layout == GP_NHWC;
    return text(g, "(%s) * %d + (%s) * %d + ((%s * %d + %s) * %d + %s) * %d", image,
                geometry->ic * inputs, channel, is_last ? 1 : inputs, at[0], axes[1].in, at[1],
                axes[2].in, at[2], is_last ? geometry->ic : 1);
}

/* The input's coordinates for an output position and a tap. */
static void locate(struct gemm *g, const char *x, const char *tap, const char *at[3])
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    int outputs = 1, taps = 1;
    for (int i = 2; i >= 0; i--) {
        const struct window_axis *axis = &geometry->axes[i];
        bool is_outermost = axis->taps > 1 && taps * axis->taps == taps_of(geometry);
        const char *wrap = is_outermost ? "" : text(g, " %% %d", axis->taps);
        at[i] = text(g, "((%s) / %d %% %d * %d + (%s) / %d%s * %d %c %d)", x, outputs, axis->out,
                     axis->stride, tap, taps, wrap, axis->dilation, axis->pad < 0 ? '+' : '-',
                     axis->pad < 0 ? -axis->pad : axis->pad);
        outputs *= axis->out;
        taps *= axis->taps;
    }
}

/* Gives k's tap, and its channel. */
static const char *split_depth(struct gemm *g, const char *k, const char **channel)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    int taps = taps_of(geometry), channels = channels_of(geometry);
    if (taps == 1 || (geometry->layout == GP_NCHW && !gen_side_of(&g->plan, GP_B)->is_reordered)) {
        *channel = text(g, "(%s) / %d", k, taps);
        return text(g, "(%s) %% %d", k, taps);
    }
    /* By way of runs that no step cuts, so that the tap depends on the step alone. */
    int run = gen_gcd(channels, g->plan.config.tile_k);
    *channel = text(g, "(%s) / %d %% %d * %d + (%s) %% %d", k, run, channels / run, run, k, run);
    return text(g, "(%s) / %d / %d", k, run, channels / run);
}

static const char *index_of(struct gemm *g, const struct side *side, const struct view *view,
                            const char *x, const char *k)
{
    (void)side, (void)view;
    const char *at[3], *channel;
    locate(g, x, split_depth(g, k, &channel), at);
    return gen_window_index_of(g, text(g, "(%s) / %d", x, outputs_of(&g->plan.variant.geometry)),
                               channel, at);
}

static const char *mask_of(struct gemm *g, const char *x, const char *k)
{
    const char *at[3], *channel;
    locate(g, x, split_depth(g, k, &channel), at);
    return gen_window_mask_of(g, at);
}

const char *gen_window_reorder(struct gemm *g, const char *k)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    int taps = taps_of(geometry);
    return text(g, "(%s) %% %d * %d + (%s) / %d", k, taps, channels_of(geometry), k, taps);
}

/* Each axis has a bit for each of its taps. */
static const char *gaps_of(struct gemm *g, const char *x)
{
    const char *bits = "0u", *at[3];
    int first = 0;
    locate(g, x, "0", at);
    for (int i = 0; i < 3; first += g->plan.variant.geometry.axes[i++].taps) {
        const struct window_axis *axis = &g->plan.variant.geometry.axes[i];
        for (int tap = 0; tap < axis->taps; tap++) {
            int least = tap * axis->dilation - axis->pad;
            if (least < 0 || least + (axis->out - 1) * axis->stride >= axis->in)
                bits = text(g, "%s |\n    (uint)((ulong)($(%s + %d)) >= %d) << %d", bits, at[i],
                            tap * axis->dilation, axis->in, first + tap);
        }
    }
    return bits;
}

static const char *taps_at(struct gemm *g, const char *k)
{
    const struct window_axis *axes = g->plan.variant.geometry.axes;
    const char *channel, *tap = split_depth(g, k, &channel);
    int line = axes[2].taps, plane = line * axes[1].taps;
    return text(g, "1u << $(%s / %d %% %d) | %uu << $(%s / %d %% %d) | %uu << $(%s %% %d)", tap,
                plane, axes[0].taps, 1u << axes[0].taps, tap, line, axes[1].taps,
                1u << (axes[0].taps + axes[1].taps), tap, line);
}

const struct view_kind gen_windows = {index_of, .mask = mask_of, .gaps = gaps_of, .taps = taps_at};

const char *gen_planar_index(struct gemm *g, const char *const position[2])
{
    const char *x = position[g->plan.inner], *channel = position[!g->plan.inner];
    const struct geometry *geometry = &g->plan.variant.geometry;
    int outputs = outputs_of(geometry);
    return text(g, "(%s) / %d * %d + (%s) %% %d + (%s) * %d", x, outputs, geometry->oc * outputs, x,
                outputs, channel, outputs);
}
