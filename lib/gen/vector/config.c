/* The configs of family stream: what a build depends on, the built-in rules, and the space. */
#include "gen/vector/forms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_LINES = 128, GATHERED_BAND = 24, NARROW_BAND = 160, SMALL_MATRIX = 1 << 20 };

static int power_within(int64_t most)
{
    return 1 << (63 - __builtin_clzll((uint64_t)gp_max(most, 1)));
}

static bool is_wide(const struct gp_problem *problem)
{
    /* Half of what an int holds, and padded, since the last work-group reaches past the edge. */
    const double limit = 0x1p30, pad = 4096;
    bool wide = (double)gp_max(problem->m, problem->n) >= limit / 2;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        struct gp_extent extent = gp_problem_extent(problem, operand);
        wide |= ((double)extent.lines + pad) * (double)problem->layout[operand].ld >= limit ||
                (double)extent.lines * (double)extent.length * (double)problem->batch >= limit;
    }
    for (const struct gp_conv_axis *axis = problem->conv.axes; axis < problem->conv.axes + 3;
         axis++)
        wide |= (double)(axis->in + axis->pad) >= limit / 2;
    return wide;
}

static int64_t local_bytes(const struct stream_variant *v)
{
    void (*form)(struct stream *) = stream_rows[v->row].form;
    int64_t bytes = stream_value_bytes(v->dtype), threads = v->threads, lines = v->lines;
    return form == stream_solve       ? threads * (threads + 2) * bytes
           : form == stream_transpose ? lines * (lines + 1) * bytes
           : form == stream_reduce    ? threads * 32
           : form == stream_product
               ? (v->is_along ? lines * (threads + 2) : lines + threads) * bytes
               : 0;
}

struct stream_variant stream_variant(const struct gp_problem *problem,
                                     const struct gp_config *config, const struct gp_device *device)
{
    int item = config->item_m ? config->item_m : 1;
    struct stream_variant v = {
        stream_row(problem, config),
        problem->dtype,
        problem->out_dtype,
        gp_kernel_is_wide(problem),
        .threads = power_within(config->tile_m / item),
        .item = item,
    };
    void (*form)(struct stream *) = stream_rows[v.row].form;
    if (device)
        v.threads = (int)gp_min(v.threads, power_within(device->group_size));
    if (form == stream_product) {
        struct gp_problem seen;
        struct gp_stream stream;
        gp_stream_lower(problem, &seen, &stream);
        v.is_along = (int)stream.is_along;
        v.is_across = (int)stream.is_across;
        /* Sums along the lines stay in registers. */
        int most =
            v.is_along ? (int)gp_min(v.threads, 256 / stream_value_bytes(v.dtype)) : MOST_LINES;
        v.lines = (int)gp_min(power_within(gp_max(config->tile_n, 8)), most);
    } else if (form == stream_matrix_map || form == stream_reduce) {
        v.lines = power_within(config->tile_n);
    } else if (form == stream_transpose) {
        v.lines = (int)gp_min(power_within(gp_max(config->tile_n, 8)), 64);
    }
    if (form == stream_transpose || form == stream_solve)
        v.item = 0;
    while (device && local_bytes(&v) > device->local_bytes && v.threads > 1)
        *(v.lines > 1 && form != stream_reduce ? &v.lines : &v.threads) /= 2;
    return v;
}

static uint64_t key_of(const struct gp_problem *problem, const struct gp_config *config)
{
    struct stream_variant variant = stream_variant(problem, config, NULL);
    return XXH3_64bits(&variant, sizeof variant);
}

static bool is_alike(const struct gp_problem *a, const struct gp_problem *b,
                     const struct gp_config *config)
{
    (void)config;
    return gp_op_is(a->op, GP_OP_STREAM | GP_OP_VECTOR) &&
           stream_row(a, NULL) == stream_row(b, NULL) && a->dtype == b->dtype &&
           a->out_dtype == b->out_dtype;
}

static bool can_idle(const struct gp_config *config, const struct gp_device *device)
{
    (void)config;
    return gen_target(device)->is_cpu;
}

static enum gp_status fit(const struct gp_config *config, const struct gp_problem *problem,
                          const struct gp_device *device, struct gp_error *err)
{
    const char *op = gp_op_names[problem->op];
    if (config->family != GP_STREAM)
        return gp_fail_as(err, GP_UNFIT, "op %s needs family stream", op);
    if (!gp_op_is(problem->op, GP_OP_STREAM | GP_OP_VECTOR))
        return gp_fail_as(err, GP_UNFIT, "family stream does not compute op %s", op);
    if ((problem->dtype == GP_F64 || problem->dtype == GP_C64) &&
        !(device->features & GP_FEATURE_F64))
        return gp_fail_as(err, GP_UNFIT, "the device has no double precision");
    if (config->item_m > 32)
        return gp_fail_as(err, GP_UNFIT, "family stream takes item_m up to 32, not %d",
                          config->item_m);
    return GP_OK;
}

static enum gp_status generate(const struct gp_problem *problem, const struct gp_config *config,
                               const struct gp_device *device,
                               const struct gp_kernel_options *options, char **source,
                               struct gp_error *err)
{
    struct gemm g = {.plan = {.call = problem,
                              .device = device,
                              .target = gen_target(device),
                              .config = *config,
                              .variant.is_wide = gp_kernel_is_wide(problem)}};
    *source = NULL;
    GP_TRY(fit(config, problem, device, err));
    if (options && (options->debug || options->update))
        return gp_fail(err, "family stream has no debugging output, and no narrower update");
    const char *title = stream_rows[stream_row(problem, config)].title;
    return gen_file_print((struct file){&g, problem, config, title, .emit = stream_emit}, source,
                          err);
}

static struct gp_config make_config(int threads, int item, int lines)
{
    struct gp_config config = gp_config_make(GP_STREAM);
    config.tile_m = threads * item;
    config.item_m = item;
    config.tile_n = lines ? lines : config.tile_n;
    return config;
}

/* The diagonals beside the main one; GP_MOST_SIZE for a matrix that is no band. */
static int64_t band_of(const struct gp_problem *problem)
{
    bool is_band = gp_op_is(problem->op, GP_OP_STREAM) &&
                   gp_stream_op(problem->op)->shapes[GP_A] == GP_SHAPE_BAND;
    return is_band ? problem->k : GP_MOST_SIZE;
}

static struct gp_config for_product(const struct gp_problem *problem, bool is_cpu)
{
    int bytes = stream_value_bytes(problem->dtype);
    int64_t band = band_of(problem);
    struct gp_problem seen;
    struct gp_stream stream;
    gp_stream_lower(problem, &seen, &stream);
    if (band <= GATHERED_BAND && !stream.in_place)
        return make_config(128, 1, 1);
    if (is_cpu)
        return make_config(32, 8, bytes > 8 ? 16 : 32);
    if (band <= NARROW_BAND)
        return make_config(32, 4, 16);
    if (!stream.is_along)
        return make_config(128, 1, 128);
    /* More lines leave fewer partial sums across them, and mask more at the edges of a band. */
    return band < GP_MOST_SIZE && !stream.is_across ? make_config(64, 32, 16)
                                                    : make_config(128, 8, 256 / bytes);
}

/* The numbers for a GPU come from sweeps on an H200. */
static struct gp_config by_rules(const struct gp_problem *problem, const struct gp_device *device)
{
    const struct row *row = &stream_rows[stream_row(problem, NULL)];
    int bytes = gp_dtype_bytes(problem->dtype), width = VECTOR_BYTES / bytes;
    bool is_cpu = gen_target(device)->is_cpu;
    bool is_small = (double)problem->m * (double)problem->n * (double)problem->batch < SMALL_MATRIX;
    if (row->form == stream_product)
        return for_product(problem, is_cpu);
    if (row->form == stream_solve)
        return make_config(is_cpu ? 32 : 64, 1, 0);
    if (row->form == stream_transpose)
        return make_config(is_cpu ? 32 : 256, 1, is_cpu || is_small || bytes > 4 ? 32 : 64);
    if (is_cpu)
        return row->form == stream_reduce ? make_config(16, 8, 0) : make_config(256, 1, 0);
    if (row->form == stream_reduce)
        return make_config(128, (int)gp_min(16, (row->reads & Y ? 2 : 4) * width), 0);
    if (row->form == stream_flat_map)
        return make_config(row->writes == (X | Y) ? 64 : 128, row->reads ? width : 1, 0);
    if (!row->reads || (is_small && row->form == stream_packed_map))
        return make_config(256, 1, 8);
    if (is_small)
        return make_config(128, 4, 4);
    if (row->form == stream_packed_map)
        return make_config(128, bytes > 8 ? 4 : 8, 0);
    if (bytes > 4)
        return make_config(256, 4, 32);
    return make_config(128, row->factors && !gp_op_is(problem->op, GP_OP_HALVED) ? 8 : 16, 64);
}

static enum gp_status choose(const struct gp_problem *problem, const struct gp_device *device,
                             struct gp_config *config, struct gp_error *err)
{
    *config = by_rules(problem, device);
    return fit(config, problem, device, err);
}

bool gen_stream_suits(const struct gp_problem *problem, const struct gp_device *device)
{
    /* A tiled kernel reads a symmetric matrix twice. */
    return gp_op_is(problem->op, GP_OP_STREAM) ||
           (gp_problem_can_mirror(problem) && !gen_target(device)->is_cpu);
}

/* Memory bounds them all alike, but for a product whose form does not suit the width of its band.
 */
static double cost(const struct gp_config *config, const struct gp_problem *problem,
                   const struct gp_device *device)
{
    const double launch_seconds = 3e-6, flops_of_a_unit = 1e10;
    if (fit(config, problem, device, NULL) != GP_OK)
        return INFINITY;
    struct gp_config usual = by_rules(problem, device);
    double seconds =
        gp_problem_flops(problem) / flops_of_a_unit / (double)gp_max(device->compute_units, 1);
    return launch_seconds +
           seconds * (stream_row(problem, config) == stream_row(problem, &usual) ? 1 : 4);
}

static double split(struct gp_config *config, const struct gp_problem *problem,
                    const struct gp_device *device)
{
    return cost(config, problem, device);
}

static void add_if_new(const struct gp_config *config, const struct gp_problem *problem,
                       const struct gp_device *device, struct gp_config *configs, size_t *count)
{
    struct stream_variant variant = stream_variant(problem, config, device);
    for (size_t i = 0; i < *count; i++) {
        struct stream_variant other = stream_variant(problem, &configs[i], device);
        if (memcmp(&variant, &other, sizeof other) == 0)
            return;
    }
    configs[(*count)++] = *config;
}

static enum gp_status list(const struct gp_problem *problem, const struct gp_device *device,
                           unsigned families, struct gp_config **configs, size_t *count,
                           struct gp_error *err)
{
    static const int threads[] = {128, 256, 64, 32, 512}, items[] = {4, 8, 2, 1, 16};
    static const int lines[] = {64, 32, 16, 128, 1};
    struct gp_config usual = by_rules(problem, device);
    size_t most = GP_COUNT(threads) * GP_COUNT(items) * GP_COUNT(lines);
    *configs = NULL;
    *count = 0;
    GP_TRY(fit(&usual, problem, device, err));
    if (!(*configs = malloc((most + 1) * sizeof **configs)))
        return gp_fail_memory(err);
    if (families && !(families & 1u << GP_STREAM))
        return GP_OK;
    add_if_new(&usual, problem, device, *configs, count);
    for (size_t i = 0; i < most; i++) {
        struct gp_config config = make_config(threads[i % GP_COUNT(threads)],
                                              items[i / GP_COUNT(threads) % GP_COUNT(items)],
                                              lines[i / GP_COUNT(threads) / GP_COUNT(items)]);
        if (config.tile_m <= 2048)
            add_if_new(&config, problem, device, *configs, count);
    }
    return GP_OK;
}

const struct generator gen_stream = {fit,    choose,  list,     cost,     split,
                                     key_of, is_wide, can_idle, is_alike, generate};
