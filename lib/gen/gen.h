/* The kernel generator. It never calls OpenCL. See kgen(1) and gpuport-config(5). */
#ifndef GP_GEN_H
#define GP_GEN_H

#include "problem/device.h"
#include "problem/problem.h"

/* The `generator` column. Raise it whenever the same job may print a kernel of another speed. */
#define GP_GENERATOR_VERSION "2"

enum gp_family {
    GP_TILES,
    GP_PANELS,
    GP_VECTOR,
    GP_DEPTHWISE,
    GP_NATIVE,
    GP_RESHAPED_ONLY_RHS,
    GP_RESHAPED,
    GP_WEIGHTS,
    GP_STREAM,
    GP_SKINNY,
};
enum gp_product { GP_FMA, GP_MMA, GP_WGMMA, GP_MFMA, GP_WMMA, GP_DPAS };
enum gp_copy { GP_COPY_REGISTERS, GP_COPY_ASYNC, GP_COPY_TMA, GP_COPY_BLOCKS };
enum gp_sweep { GP_ROWS, GP_COLUMNS, GP_SNAKE_ROWS, GP_SNAKE_COLUMNS };
enum gp_pack { GP_PACK_NONE, GP_PACK_ALONG_K, GP_PACK_ACROSS_K };
enum gp_edge { GP_EDGE_MASK, GP_EDGE_LOOP, GP_EDGE_SWITCH };
enum gp_tail { GP_TAIL_ROWS = 1, GP_TAIL_COLUMNS = 2 };

/* Only ints, so memcmp and hashing work. A key that the family lacks holds its default. */
struct gp_config {
    int family, product, copy;
    int tile_m, tile_n, tile_k, item_m, item_n, vector;
    int producers, cached, pingpong, stages, overlap, transpose, sweep, slices, split, wave, fuse,
        swizzle_group;
    int swap, pack_a, pack_b, general, mirror, whole, merge, winograd, registers;
    int m0, n0, k0, v0, h0, interleave_lhs, interleave_rhs, transpose_rhs, export_cl_image, half;
    int store, edge, tail, staged, preload, inlined, keep;
};

struct gp_param {
    const char *name;
    size_t offset; /* in struct gp_config */
    int least, most, usual;
    unsigned families;        /* bit 1 << family for each that has this key */
    const char *const *words; /* the names of its values; null for a number */
    const char *help;
    bool is_argument; /* the kernel takes it at run time, so its values share a build */
};

/* Ends with a null name. `family` is the first. */
extern const struct gp_param gp_params[];

static inline int gp_config_get(const struct gp_config *config, const struct gp_param *param)
{
    return *(const int *)((const char *)config + param->offset);
}

/* Parses and checks a config. Empty text is not a config: see gp_config_default. */
enum gp_status gp_config_parse(const char *text, struct gp_config *config, struct gp_error *err);

/* A family's config with every key at its default, and the check that gp_config_parse makes. */
struct gp_config gp_config_make(enum gp_family family);
enum gp_status gp_config_check(const struct gp_config *config, struct gp_error *err);

/* The one spelling of a config: its family, and the keys that differ from their defaults. */
enum { GP_CONFIG_TEXT = 512 };
void gp_config_format(const struct gp_config *config, char text[GP_CONFIG_TEXT]);

/* GP_UNFIT, with the reason, if the device cannot run the config on this problem. */
enum gp_status gp_config_fit(const struct gp_config *config, const struct gp_problem *problem,
                             const struct gp_device *device, struct gp_error *err);

/* The built-in rules: a good config, in microseconds. GP_UNFIT if the device lacks the type. */
enum gp_status gp_config_default(const struct gp_problem *problem, const struct gp_device *device,
                                 struct gp_config *config, struct gp_error *err);

/*
 * The search space: the configs that fit and could be fast here, lowest gp_config_cost first.
 * There may be some thousands. `families` is a set of 1 << family, or 0 for those that suit the
 * device. The caller frees `configs`.
 */
enum gp_status gp_config_list(const struct gp_problem *problem, const struct gp_device *device,
                              unsigned families, struct gp_config **configs, size_t *count,
                              struct gp_error *err);

/* A model's guess at the seconds that a config which fits will take. */
double gp_config_cost(const struct gp_config *config, const struct gp_problem *problem,
                      const struct gp_device *device);

/* The share by which a timing on a like shape outweighs that guess: little where it was fitted. */
double gp_config_cost_doubt(const struct gp_device *device);

/* Gives the config the split-K that the model likes best, and returns its cost; infinite if unfit.
 */
double gp_config_split(struct gp_config *config, const struct gp_problem *problem,
                       const struct gp_device *device);

/* Jobs with equal keys on one device can share a build. Quick, and allocates nothing. */
uint64_t gp_kernel_key(const struct gp_problem *problem, const struct gp_config *config);

/*
 * Whether the kernel for `printed` can serve the problem, as far as its header's "needs" do not
 * tell. Of the config, only `family` and `general` count.
 */
bool gp_kernel_is_alike(const struct gp_problem *problem, const struct gp_problem *printed,
                        const struct gp_config *config);

/* Whether the problem needs a kernel with 64-bit indexes. */
bool gp_kernel_is_wide(const struct gp_problem *problem);

/* Whether the kernels do nothing when they are launched in two dimensions. */
bool gp_kernel_can_idle(const struct gp_config *config, const struct gp_device *device);

enum gp_debug {
    GP_DEBUG_LOADS = 1,
    GP_DEBUG_STORES = 2,
    GP_DEBUG_OWNER = 4, /* record who stores one element: see gp_call.owner */
};

/* Choices of the update that narrow a kernel to some values of alpha and beta. */
enum gp_update_choice {
    GP_UPDATE_SET = 1,
    GP_UPDATE_SUM = 2,
    GP_UPDATE_BETA = 4,
    GP_UPDATE_NO_ALPHA = 8,
};

struct gp_kernel_options {
    unsigned debug;                          /* enum gp_debug flags */
    int64_t debug_block[3], debug_thread[3]; /* who prints; -1 stands for any */
    unsigned update;                         /* enum gp_update_choice flags */
};

/* Prints a stand-alone kernel file, which the caller frees. `options` may be null. */
enum gp_status gp_kernel_generate(const struct gp_problem *problem, const struct gp_config *config,
                                  const struct gp_device *device,
                                  const struct gp_kernel_options *options, char **source,
                                  struct gp_error *err);

/* The names of the flags of enum gp_update_choice, in the order of their bits. */
extern const char *const gp_update_names[];

/* Sets in `row` the job that a kernel file's header comment records, `config` included. */
enum gp_status gp_kernel_job(const char *source, struct gp_row *row, struct gp_error *err);

#endif
