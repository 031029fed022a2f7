/*
 * Usage: random-jobs SEED KERNELS SHAPES [FAMILY]
 * Prints random jobs that fit the device, for kbench to verify. The kernels go through the types
 * and the families. Each comes with SHAPES problems that share its build, as builds are slow.
 * With a FAMILY, or "any", they go through the formats and scales instead.
 */
#include "random_problem.h"

#include "base/text.h"
#include "cl/cl.h"
#include "cli/cli.h"
#include "gen/gen.h"
#include "problem/format.h"

#include <stdlib.h>
#include <string.h>

enum { MUTATIONS = 40, ATTEMPTS = 20000 };

/* An odd number of them, so that in time each meets every type. */
static const enum gp_family families[] = {GP_TILES,  GP_PANELS,   GP_VECTOR,           GP_TILES,
                                          GP_NATIVE, GP_RESHAPED, GP_RESHAPED_ONLY_RHS};

static struct gp_device device;

/* Often tiny, or at the edge of a tile. */
static int64_t choose_size(int64_t unit)
{
    int64_t kind = below(8);
    int64_t size = kind < 2   ? 1 + below(4)
                   : kind < 5 ? (8 << below(5)) + below(3) - 1
                              : 1 + below(300);
    return below(2) ? gp_round_up(size, unit) : size;
}

static void choose_shape(struct gp_problem *p, int64_t unit)
{
    p->m = choose_size(unit);
    p->n = choose_size(unit);
    p->k = below(30) ? choose_size(unit) * (below(6) ? 1 : 5) : 0;
    p->batch = below(3) ? 1 : 2 + below(3);
    const struct gp_coding *coding = &p->coding[GP_B];
    const struct gp_format_traits *format = &gp_formats[coding->format];
    /* Oclgrind takes a second for a few thousand weights. */
    if (strstr(device.name, "Oclgrind")) {
        p->m = 1 + p->m % 6;
        p->n = 1 + p->n % 12;
        p->k %= 100;
    }
    p->k = gp_round_up(p->k, gp_max(1, gp_max(coding->scaling, format->block)));
    choose_layouts(p, format->own_group ? gp_max(unit, 2) : unit);
    for (enum gp_extra extra = 0; extra < GP_EXTRAS; extra++)
        p->extra_offset[extra] = gp_problem_has_extra(p, extra) ? below(3) : 0;
}

/* Draws until the rest goes with the format, and the family has a config for it all. */
static void choose_coding(struct gp_problem *p, enum gp_format format, enum gp_family family)
{
    static const enum gp_dtype dtypes[] = {GP_F16, GP_BF16, GP_F32, GP_E4M3, GP_E5M2};
    static const int scalings[] = {0, GP_PER_TENSOR, GP_PER_CHANNEL, 16, 32, 48, 64, 128};
    bool is_weights = family == GP_WEIGHTS || family == GP_SKINNY;
    if (is_weights && format <= GP_FORMAT_BF16 && (format || family == GP_WEIGHTS))
        format = GP_FORMAT_U4;
    /* Family skinny only copies ggml's blocks. */
    if (family == GP_SKINNY && format > GP_FORMAT_Q4_0)
        format = below(2) ? GP_FORMAT_U4 : 0;
    do {
        *p = (struct gp_problem){0};
        choose_variant(p, dtypes[below(is_weights ? 2 : GP_COUNT(dtypes))]);
        if (gp_dtype_is_fp8(p->dtype))
            p->out_dtype = dtypes[below(3)];
        if (is_weights)
            p->trans_b = p->order == GP_ROW_MAJOR;
        gp_coding_set_format(p, format);
        p->coding[GP_A].scaling = below(2) ? 0 : scalings[below(3)];
        p->coding[GP_B].scaling = scalings[below(GP_COUNT(scalings))];
        p->coding[GP_B].has_zeros = (int)below(2);
    } while (gp_coding_check(p, NULL) != GP_OK);
}

static bool fits(const struct gp_config *config, const struct gp_problem *problem)
{
    return gp_config_check(config, NULL) == GP_OK &&
           gp_config_fit(config, problem, &device, NULL) == GP_OK;
}

/* Changes one key, if the config stays sound. Large tiles and splits are slow to test. */
static void mutate(struct gp_config *config, const struct gp_problem *problem, bool keeps_build)
{
    int count = 2; /* the family, and at least one key */
    while (gp_params[count].name)
        count++;
    const struct gp_param *param = &gp_params[1 + below(count - 1)];
    struct gp_config changed = *config;
    int most = (int)gp_min(param->most, strncmp(param->name, "tile_", 5) == 0 ? 64 : 8);
    int value = (int)(below(2) ? 1 << below(7) : below(most + 1));
    memcpy((char *)&changed + param->offset, &value, sizeof value);
    if (param->families & 1u << config->family && value >= param->least && value <= most &&
        (param->is_argument || !keeps_build) && fits(&changed, problem))
        *config = changed;
}

static struct gp_config choose_config(struct gp_problem *problem, enum gp_family family,
                                      int64_t unit)
{
    for (int attempt = 0; attempt < 100; attempt++) {
        struct gp_config *configs = NULL, config;
        size_t count = 0;
        choose_shape(problem, unit);
        if (family == GP_SKINNY && below(2)) {
            problem->m = 1 + below(2);
            choose_layouts(problem, unit);
        }
        gp_config_list(problem, &device, 1u << family, &configs, &count, NULL);
        config = count ? configs[below((int64_t)count)] : gp_config_make(family);
        free(configs);
        for (int i = 0; i < MUTATIONS; i++)
            mutate(&config, problem, false);
        if (fits(&config, problem))
            return config;
    }
    cli_die("no config of family %s fits dtype %s", gp_params[0].words[family],
            gp_dtype_names[problem->dtype]);
}

static void print_job(const struct gp_row *header, const struct gp_problem *problem,
                      const struct gp_config *config)
{
    struct gp_row row = {0};
    char text[GP_CONFIG_TEXT];
    gp_problem_write(problem, &row);
    gp_config_format(config, text);
    gp_row_set(&row, "config", text);
    cli_write(header, &row);
    gp_row_free(&row);
}

static void print_jobs(const struct gp_row *header, int index, int shapes, const char *only)
{
    struct gp_problem problem = {0};
    int64_t unit = below(2) ? 1 : 16;
    int named = only ? gp_text_find(gp_params[0].words, only) : -1;
    enum gp_family family =
        named < 0 ? families[index % GP_COUNT(families)] : (enum gp_family)named;
    if (family == GP_SKINNY && below(4))
        unit = 32;
    if (only)
        choose_coding(&problem, index % (GP_FORMAT_Q4_K + 1), family);
    else
        choose_variant(&problem, index % GP_I32);
    if ((problem.dtype == GP_F64 || problem.dtype == GP_C64) && !(device.features & GP_FEATURE_F64))
        return;
    struct gp_config config = choose_config(&problem, family, unit);
    uint64_t key = gp_kernel_key(&problem, &config);
    for (int attempt = 0; attempt < ATTEMPTS && shapes > 0; attempt++) {
        struct gp_config variant = config;
        for (int i = 0; i < MUTATIONS && attempt > 0; i++)
            mutate(&variant, &problem, true);
        if (fits(&variant, &problem) && gp_kernel_key(&problem, &variant) == key) {
            print_job(header, &problem, &variant);
            shapes--;
        }
        choose_shape(&problem, unit);
    }
}

int main(int argc, char **argv)
{
    static const char *const columns[] = {"m",
                                          "n",
                                          "k",
                                          "batch",
                                          "dtype",
                                          "out_dtype",
                                          "epilogue",
                                          "order",
                                          "trans_a",
                                          "trans_b",
                                          "lda",
                                          "ldb",
                                          "ldc",
                                          "offset_a",
                                          "offset_b",
                                          "offset_c",
                                          "stride_a",
                                          "stride_b",
                                          "stride_c",
                                          "zero_a",
                                          "zero_b",
                                          "zero_c",
                                          "alpha",
                                          "beta",
                                          "format_b",
                                          "scaling_a",
                                          "scaling_b",
                                          "zeros_b",
                                          "offset_scales_a",
                                          "offset_scales_b",
                                          "offset_zeros_b",
                                          "config"};
    struct gp_error err;
    struct gp_row header = {0};
    cl_device_id id;
    cli_start("random-jobs");
    if (argc != 4 && argc != 5)
        cli_die("usage: random-jobs SEED KERNELS SHAPES [FAMILY]");
    state = (uint64_t)cli_integer("SEED", argv[1], 0, INT64_MAX);
    int kernels = (int)cli_integer("KERNELS", argv[2], 1, 1000000);
    int shapes = (int)cli_integer("SHAPES", argv[3], 1, ATTEMPTS);
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    cli_check(gp_cl_describe(id, &device, &err), &err);
    for (size_t i = 0; i < GP_COUNT(columns); i++)
        gp_row_set(&header, columns[i], "");
    cli_write(&header, NULL);
    for (int i = 0; i < kernels; i++)
        print_jobs(&header, i, shapes, argv[4]);
    gp_row_free(&header);
    return cli_finish(CLI_DONE);
}
