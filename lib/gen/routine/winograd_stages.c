/*
 * The transforms of Winograd's convolution. A work-item takes one patch of one channel, or one
 * filter, and neighbouring work-items have neighbouring elements of scratch.
 */
#include "gen/routine/routine.h"

#include "gen/update/update.h"

#include <inttypes.h>
#include <stdlib.h>

enum { GROUP_SIZE = 128, MOST_SIDE = 6 };
/* Filters go in blocks, so that neither their reading nor their writing wastes a cache line. */
enum { BLOCK_OC = 32, BLOCK_IC = 8 };

/* y = M x M', where row i of M is entries[i] / divisors[i]. */
struct transform {
    int rows, columns;
    int entries[MOST_SIDE][MOST_SIDE];
    int divisors[MOST_SIDE]; /* 0 for 1 */
};

/* By operand. They interpolate at 0, 1, -1 and infinity, and for tiles of 4 also at 2 and -2. */
/* clang-format off */
static const struct transform transforms_2[] = {
    {4, 4, {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}}, {0}},
    {4, 3, {{1, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 1}}, {0, 2, 2, 0}},
    {2, 4, {{1, 1, 1, 0}, {0, 1, -1, -1}}, {0}},
};
static const struct transform transforms_4[] = {
    {6, 6, {{4, 0, -5, 0, 1, 0}, {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
            {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}}, {0}},
    {6, 3, {{1, 0, 0}, {1, 1, 1}, {1, -1, 1}, {1, 2, 4}, {1, -2, 4}, {0, 0, 1}},
     {4, -6, -6, 24, 24, 0}},
    {4, 6, {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}},
     {0}},
};
/* clang-format on */

static const struct transform *transform_of(const struct gemm *g, enum gp_operand operand)
{
    return &(g->plan.variant.winograd.tile == 2 ? transforms_2 : transforms_4)[operand];
}

/* A row of the matrix, times the elements array[first], array[first + step] and so on. */
static const char *combination(struct gemm *g, const struct transform *transform, int row,
                               const char *array, const char *first, int step)
{
    const char *sum = "";
    for (int i = 0; i < transform->columns; i++) {
        int entry = transform->entries[row][i];
        const char *sign = entry < 0 ? (*sum ? " - " : "-") : *sum ? " + " : "";
        if (entry != 0)
            sum = text(g, "%s%s%s%s[$(%s + %d)]", sum, sign,
                       abs(entry) > 1 ? text(g, "%d * ", abs(entry)) : "", array, first, i * step);
    }
    return transform->divisors[row] ? text(g, "(%s) * (1.0f / %d)", sum, transform->divisors[row])
                                    : sum;
}

/* Declares the array y, and sets it to the transform of the array x. */
static void apply(struct gemm *g, enum gp_operand operand)
{
    static const char *const names[] = {"transform_patch", "transform_filter", "transform_back"};
    const struct transform *transform = transform_of(g, operand);
    int rows = transform->rows, columns = transform->columns;
    if (gp_helper(g->out, "void", names[operand], "const float *x, float *y")) {
        gp_line(g->out, "float t[%d];", rows * columns);
        gp_for(g->out, "j", GP_UNROLLED, "%d", columns);
        for (int i = 0; i < rows; i++)
            gp_line(g->out, "t[$(j + %d)] = %s;", i * columns,
                    combination(g, transform, i, "x", "j", columns));
        gp_close(g->out);
        gp_for(g->out, "i", GP_UNROLLED, "%d", rows);
        for (int j = 0; j < rows; j++)
            gp_line(g->out, "y[$(i * %d + %d)] = %s;", rows, j,
                    combination(g, transform, j, "t", text(g, "i * %d", columns), 1));
        gen_close(g, 2);
    }
    gp_line(g->out, "float y[%d];", rows * rows);
    gp_line(g->out, "%s(x, y);", names[operand]);
}

const char *gen_winograd_pointer(struct gemm *g, enum gp_operand operand, const char *offset)
{
    return text(g, "(__global float *)(scratch + winograd_%c_at) + %s", "abc"[operand], offset);
}

/* Moves y to scratch, or fills x from it: an element for each item of the product. */
static void move_items(struct gemm *g, enum gp_operand operand, const char *index)
{
    int items = (int)g->plan.problem->batch;
    const char *element = text(g, "items[$(item) * stride_%c]", "abc"[operand]);
    gp_line(g->out, "__global float *items =\n    %s;",
            gen_winograd_pointer(g, operand, text(g, "$(%s)", index)));
    if (operand == GP_C)
        gp_line(g->out, "float x[%d];", items);
    gp_for(g->out, "item", GP_UNROLLED, "%d", items);
    gp_line(g->out, operand == GP_C ? "x[$(item)] = %s;" : "%s = y[$(item)];", element);
    gp_close(g->out);
}

/* Opens two loops over a square, with the variables i and j, j by `width`. */
static void for_square(struct gemm *g, int side, int width)
{
    gp_for(g->out, "i", GP_UNROLLED, "%d", side);
    gp_for(g->out, "run", GP_UNROLLED, "%d", side / width);
    gp_let(g->out, "j", "run * %d", width);
}

/* From `number`: patch, channel, image, and the tile's top and left. Gives its index in scratch. */
static const char *locate(struct gemm *g, int channels, const char *ld)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    int tile = g->plan.variant.winograd.tile;
    int across = (int)gp_ceil_div(geometry->axes[2].out, tile);
    int tiles = (int)gen_winograd_tiles(&g->plan.call->conv, tile);
    bool is_planar = geometry->layout == GP_NCHW;
    const char *fast = is_planar ? "m" : text(g, "%d", channels);
    gp_let(g->out, is_planar ? "patch" : "channel", "number %% %s", fast);
    gp_let(g->out, is_planar ? "channel" : "patch", "number / %s", fast);
    gp_let(g->out, "image", "patch / %d", tiles);
    gp_let(g->out, "top", "patch %% %d / %d * %d", tiles, across, tile);
    gp_let(g->out, "left", "patch %% %d * %d", across, tile);
    return text(g, is_planar ? "channel * %s + patch" : "patch * %s + channel", ld);
}

/* The index of a place in the image and channel that `locate` found. */
static const char *pixel(struct gemm *g, int channels, int height, int width, const char *row,
                         const char *column)
{
    bool is_planar = g->plan.variant.geometry.layout == GP_NCHW;
    return text(g, "image * %d + channel * %d + ((%s) * %d + %s) * %d", channels * height * width,
                is_planar ? height * width : 1, row, width, column, is_planar ? 1 : channels);
}

static void emit_patches(struct gemm *g)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    const struct window_axis *h = &geometry->axes[1], *w = &geometry->axes[2];
    int side = transform_of(g, GP_A)->columns;
    gen_phase(g, "Transform a patch of one channel of the input.");
    gp_if(g->out, "number < m * %d", geometry->ic);
    const char *index = locate(g, geometry->ic, "lda");
    gp_line(g->out, "__global const float *a = a_buffer + offset_a;");
    gp_line(g->out, "float x[%d];", side * side);
    for_square(g, side, 1);
    gp_let(g->out, "row", "top + i - (%d)", h->pad);
    gp_let(g->out, "column", "left + j - (%d)", w->pad);
    gp_line(g->out,
            "x[$(i * %d + j)] = $(patch < patches && row >= 0 && row < %d && column >= 0 && "
            "column < %d)\n    ? a[$(%s)] : 0;",
            side, h->in, w->in, pixel(g, geometry->ic, h->in, w->in, "row", "column"));
    gen_close(g, 2);
    apply(g, GP_A);
    move_items(g, GP_A, index);
    gp_close(g->out);
}

static void emit_filters(struct gemm *g)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    int across = (int)gp_ceil_div(geometry->oc, BLOCK_OC), block = BLOCK_OC * BLOCK_IC;
    bool is_planar = geometry->layout == GP_NCHW;
    gen_phase(g, "Transform the filter of one output and one input channel.");
    gp_let(g->out, "oc", "number / %d %% %d * %d + number %% %d", block, across, BLOCK_OC,
           BLOCK_OC);
    gp_let(g->out, "ic", "number / %d * %d + number / %d %% %d", block * across, BLOCK_IC, BLOCK_OC,
           BLOCK_IC);
    gp_if(g->out, "oc < %d && ic < %d", geometry->oc, geometry->ic);
    gp_line(g->out, "float x[9];");
    gp_for(g->out, "tap", GP_UNROLLED, "9");
    gp_line(g->out, "x[$(tap)] = (b_buffer + offset_b)[$(oc * %d + ic * %d + tap * %d)];",
            9 * geometry->ic, is_planar ? 9 : 1, is_planar ? 1 : geometry->ic);
    gp_close(g->out);
    apply(g, GP_B);
    move_items(g, GP_B, "ic * ldb + oc");
    gp_close(g->out);
}

static int group_size(const struct gemm *g)
{
    return (int)gp_min(GROUP_SIZE, g->plan.device->group_size);
}

static void declare_before(struct gemm *g)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    gen_formula(g, "filter_groups", 0, "k && b_is_packed == 0 ? ceil(%" PRId64 ", %d) : 0",
                gp_round_up(geometry->oc, BLOCK_OC) * gp_round_up(geometry->ic, BLOCK_IC),
                group_size(g));
}

/* Both transforms share a launch, since a launch costs as much as a small one of them. */
static void emit_before(struct gemm *g)
{
    int size = group_size(g);
    gen_kernel(g, "transform", text(g, "filter_groups + ceil(m * k, %d)", size), size);
    gen_return_if_idle(g);
    gp_define(g->out, "group", "get_group_id(0)", 0, gen_most_index(g) / size, false);
    gp_if(g->out, "group < filter_groups");
    gp_let(g->out, "number", "group * %d + thread", size);
    emit_filters(g);
    gp_else(g->out);
    gp_define(g->out, "number", text(g, "$((group - filter_groups) * %d + thread)", size), 0,
              gen_most_index(g), false);
    emit_patches(g);
    gen_close(g, 2);
}

static void emit_update(struct gemm *g)
{
    const struct geometry *geometry = &g->plan.variant.geometry;
    const struct winograd *winograd = &g->plan.variant.winograd;
    int height = geometry->axes[1].out, width = geometry->axes[2].out, lanes = winograd->width;
    const struct memory c = {"__global", "c", GP_F32, .align = lanes};
    gen_phase(g, "Update the tile of C.");
    gp_line(g->out, "__global float *c = c_buffer + offset_c;");
    for_square(g, winograd->tile, lanes);
    gp_if(g->out, "top + i < %d && left + j < %d", height, width);
    const char *index = pixel(g, geometry->oc, height, width, "top + i", "left + j");
    gp_line(g->out, "%s result = alpha * %s;", gen_acc_type(g, lanes),
            gen_gather(g, "y", text(g, "i * %d + j", winograd->tile), "", lanes));
    gp_line(g->out, "if (!beta_is_0)\n    result += beta * %s;", gen_load(g, &c, index, lanes));
    if (winograd->epilogue & GP_BIAS)
        gp_line(g->out, "result += bias[offset_bias + $(channel)];");
    gen_activate(g, winograd->epilogue, lanes);
    gen_store(g, &c, index, lanes, "result");
    gen_close(g, 3);
}

static void emit_after(struct gemm *g)
{
    int size = group_size(g), channels = g->plan.variant.geometry.oc;
    gen_kernel(g, "transform_and_update", text(g, "ceil(m * n, %d)", size), size);
    gen_return_if_idle(g);
    gp_define(g->out, "number", "get_global_id(0)", 0, gen_most_index(g), false);
    gen_phase(g, "Transform the products of one patch and output channel back into a tile.");
    const char *index = locate(g, channels, "ldc");
    gp_if(g->out, "patch < patches && channel < %d", channels);
    move_items(g, GP_C, index);
    apply(g, GP_C);
    emit_update(g);
    gen_close(g, 2);
}

const struct stage gen_winograd_before = {declare_before, emit_before};
const struct stage gen_winograd_after = {NULL, emit_after};
