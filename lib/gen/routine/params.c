/* The keys of a config: the one table of them, and reading and writing by it. */
#include "gen/routine/routine.h"

#include "base/text.h"

#include <string.h>

enum {
    TILES = 1 << GP_TILES,
    PANELS = 1 << GP_PANELS,
    VECTOR = 1 << GP_VECTOR,
    DEPTHWISE = 1 << GP_DEPTHWISE,
    WEIGHTS = 1 << GP_WEIGHTS,
    STREAM = 1 << GP_STREAM,
    SKINNY = 1 << GP_SKINNY,
    RESHAPED = 1 << GP_RESHAPED,
    PACKED = RESHAPED | 1 << GP_RESHAPED_ONLY_RHS,
    ARM = PACKED | 1 << GP_NATIVE,
    OURS = TILES | PANELS | VECTOR,
    ALL = OURS | ARM,
    MOST_ACCUMULATORS = 256, /* in the registers of one work-item */
    MOST_PRODUCTS = 8192,    /* in one unrolled step, which bounds the time of a build */
};

static const char *const families[] = {
    "tiles",    "panels",  "vector", "depthwise", "native", "reshaped-only-rhs",
    "reshaped", "weights", "stream", "skinny",    NULL};
static const char *const products[] = {"fma", "mma", "wgmma", "mfma", "wmma", "dpas", NULL};
static const char *const copies[] = {"registers", "async", "tma", "blocks", NULL};
static const char *const sweeps[] = {"rows", "columns", "snake-rows", "snake-columns", NULL};
static const char *const packs[] = {"none", "along-k", "across-k", NULL};
static const char *const edges[] = {"mask", "loop", "switch", NULL};
static const char *const tails[] = {"none", "rows", "columns", "both", NULL};

#define KEY(name) #name, offsetof(struct gp_config, name)

const struct gp_param gp_params[] = {
    {KEY(family), 0, GP_SKINNY, GP_TILES, ALL | DEPTHWISE | STREAM | WEIGHTS | SKINNY, families,
     "the schedule", false},
    {KEY(product), 0, GP_COUNT(products) - 2, GP_FMA, TILES | WEIGHTS, products,
     "the inner instruction", false},
    {KEY(copy), 0, 3, GP_COPY_REGISTERS, TILES, copies, "how tiles reach local memory", false},
    {KEY(tile_m), 1, 2048, 64, OURS | DEPTHWISE | STREAM | WEIGHTS | SKINNY, NULL,
     "rows of C per work-group", false},
    {KEY(tile_n), 1, 2048, 64, OURS | STREAM | WEIGHTS | SKINNY, NULL,
     "columns of C per work-group", false},
    {KEY(tile_k), 1, 8192, 16, OURS | WEIGHTS | SKINNY, NULL, "depth of one step of a work-group",
     false},
    {KEY(item_m), 0, 256, 0, OURS | DEPTHWISE | STREAM | WEIGHTS, NULL,
     "rows per work-item, warp or warp group", false},
    {KEY(item_n), 0, 256, 0, OURS | DEPTHWISE | WEIGHTS, NULL,
     "columns per work-item, warp or warp group", false},
    {KEY(vector), 0, 16, 0, OURS, NULL, "the most elements per load; 0 for the widest", false},
    {KEY(stages), 1, 16, 2, TILES | WEIGHTS, NULL, "tiles that local memory holds at once", false},
    {KEY(producers), 0, 4, 0, TILES | WEIGHTS, NULL,
     "warps that only copy, for wgmma with copy async", false},
    {KEY(cached), 0, 3, 0, TILES | SKINNY, tails, "sides that are read through the L1 cache",
     false},
    {KEY(pingpong), 0, 1, 0, TILES, NULL, "two sets of consumers take tiles in turn", false},
    {KEY(overlap), 0, 1, 0, TILES, NULL, "begin each step before the last has ended", false},
    {"turn", offsetof(struct gp_config, transpose), 0, 1, 1, TILES, NULL,
     "transpose tiles that run along k, for fma", false},
    {KEY(sweep), 0, 3, 0, TILES, sweeps, "the order of a work-item's products", false},
    {KEY(slices), 1, 1024, 1, TILES | VECTOR | WEIGHTS | SKINNY, NULL,
     "parts of k within a work-group", false},
    {KEY(split), 1, 4096, 1, OURS | WEIGHTS | SKINNY, NULL, "split-K: parts of k among work-groups",
     true},
    {KEY(wave), 0, 32, 0, OURS | WEIGHTS | SKINNY, NULL,
     "groups per compute unit in a wave that is not split", true},
    {KEY(fuse), 0, 1, 1, TILES | VECTOR | WEIGHTS | SKINNY, NULL,
     "add the parts in the same launch, with PTX", false},
    {"band", offsetof(struct gp_config, swizzle_group), 1, 64, 8, OURS | WEIGHTS, NULL,
     "the swizzle group: rows of tiles that run together", true},
    {KEY(swap), 0, 1, 0, OURS | SKINNY, NULL, "compute the transpose: A and B change places",
     false},
    {KEY(pack_a), 0, 2, GP_PACK_NONE, TILES, packs, "first copy A to aligned scratch", false},
    {KEY(pack_b), 0, 2, GP_PACK_NONE, TILES, packs, "first copy B to aligned scratch", false},
    {KEY(general), 0, 1, 0, ALL, NULL, "one build for every layout, through copies", false},
    {KEY(mirror), 0, 1, 0, PANELS | VECTOR, NULL, "symv and hemv read A in place", false},
    {KEY(whole), 0, 1, 0, TILES, NULL, "one step takes a convolution's whole window", false},
    {KEY(merge), 1, 64, 1, TILES, NULL, "groups of a convolution in one product, for wgmma", false},
    {KEY(winograd), 0, 4, 0, ALL, NULL, "Winograd's output tile, 2 or 4, where allowed", false},
    {KEY(registers), 0, 255, 0, TILES | VECTOR | SKINNY, NULL, "the most registers, on NVIDIA",
     false},
    {KEY(m0), 1, 8, 4, ARM, NULL, "rows of C per work-item", false},
    {KEY(n0), 1, 16, 4, ARM, NULL, "columns of C per work-item", false},
    {KEY(k0), 1, 16, 4, ARM, NULL, "depth of one step", false},
    {KEY(v0), 1, 65536, 1, RESHAPED, NULL, "tiles of A in a packed row", true},
    {KEY(h0), 0, 65536, 1, PACKED, NULL, "tiles of B in a packed row; 0 for all", true},
    {KEY(interleave_lhs), 0, 1, 0, RESHAPED, NULL, "interleave A's tiles line by line", false},
    {KEY(interleave_rhs), 0, 1, 0, PACKED, NULL, "interleave B's tiles line by line", false},
    {KEY(transpose_rhs), 0, 1, 0, PACKED, NULL, "packed tiles run along k", false},
    {KEY(export_cl_image), 0, 1, 0, PACKED, NULL, "read the packed B through an image", false},
    {KEY(half), 0, 1, 0, ARM, NULL, "half arithmetic, where allowed", false},
    {KEY(store), 0, 16, 0, ALL, NULL, "elements per store; 0 for C's own width", false},
    {KEY(edge), 0, 2, GP_EDGE_MASK, ALL, edges, "how an edge tile is stored", false},
    {KEY(tail), 0, 3, 0, TILES | VECTOR, tails, "edge tiles that end where C ends", false},
    {KEY(staged), 0, 1, 0, TILES | VECTOR, NULL, "update C in local memory", false},
    {KEY(preload), 0, 1, 1, ALL, NULL, "add C into registers before any store", false},
    {KEY(inlined), 0, 1, 1, ALL, NULL, "the update in place, not as a function", false},
    {KEY(keep), 0, 1, 0, ALL, NULL, "keep a copy of each result in registers", false},
    {NULL, 0, 0, 0, 0, 0, NULL, NULL, false},
};

static int *member(struct gp_config *config, const struct gp_param *param)
{
    return (int *)((char *)config + param->offset);
}

struct gp_config gp_config_make(enum gp_family family)
{
    struct gp_config config = {0};
    for (const struct gp_param *param = gp_params; param->name; param++)
        *member(&config, param) = param->usual;
    config.family = family;
    return config;
}

static enum gp_status check_multiple(const char *name, int value, const char *unit_name, int unit,
                                     struct gp_error *err)
{
    if (unit > 0 && value % unit != 0)
        return gp_fail(err, "%s %d is not a multiple of %s %d", name, value, unit_name, unit);
    return GP_OK;
}

static enum gp_status check_power(const char *name, int value, struct gp_error *err)
{
    return value & (value - 1) ? gp_fail(err, "%s %d is not a power of two", name, value) : GP_OK;
}

static enum gp_status check_product(const struct gp_config *c, struct gp_error *err)
{
    const struct product *product = gen_products[c->product];
    GP_TRY(check_multiple("item_m", c->item_m, "the product's height", product->rows, err));
    GP_TRY(check_multiple("item_n", c->item_n, "the product's width", product->columns, err));
    GP_TRY(check_multiple("tile_m", c->tile_m, "the product's height", product->rows, err));
    GP_TRY(check_multiple("tile_n", c->tile_n, "the product's width", product->columns, err));
    if (c->family == GP_WEIGHTS && c->product != GP_MMA && c->product != GP_WGMMA)
        return gp_fail(err, "family weights needs product mma or wgmma");
    if (c->copy == GP_COPY_TMA && !product->wait)
        return gp_fail(err, "copy tma needs product wgmma");
    if (c->copy == GP_COPY_BLOCKS && c->product != GP_DPAS)
        return gp_fail(err, "copy blocks needs product dpas");
    if (product->wait && c->slices > 1)
        return gp_fail(err, "product %s needs slices 1, not %d", products[c->product], c->slices);
    if (c->copy != GP_COPY_REGISTERS && c->stages < 2)
        return gp_fail(err, "copy %s needs stages 2 or more", copies[c->copy]);

    int accumulators = (c->item_m ? c->item_m : 4) * (c->item_n ? c->item_n : 4) / product->team;
    if (accumulators > (c->family == GP_PANELS ? 4 * MOST_ACCUMULATORS : MOST_ACCUMULATORS))
        return gp_fail(err, "item_m %d by item_n %d is more than registers hold", c->item_m,
                       c->item_n);
    if (c->family != GP_PANELS && product->team == 1 &&
        accumulators * (c->tile_k / c->slices) > MOST_PRODUCTS)
        return gp_fail(err, "tile_k %d gives a work-item more than the limit of %d products a step",
                       c->tile_k, MOST_PRODUCTS);
    return GP_OK;
}

/* Its plan rounds tile_k, and says what registers hold. */
static enum gp_status check_skinny(const struct gp_config *c, struct gp_error *err)
{
    bool is_folded = c->tile_n == 2;
    if (!is_folded && c->tile_n % 8 != 0)
        return gp_fail(err, "tile_n %d is neither 2 nor a multiple of 8", c->tile_n);
    return check_multiple("tile_m", c->tile_m, "the product's height", is_folded ? 8 : 16, err);
}

enum gp_status gp_config_check(const struct gp_config *c, struct gp_error *err)
{
    if (c->registers > 0 && c->registers < 32)
        return gp_fail(err, "registers %d is neither 0 nor 32 or more", c->registers);
    if (c->family == GP_SKINNY)
        return check_skinny(c, err);
    GP_TRY(check_power("vector", c->vector, err));
    GP_TRY(check_power("store", c->store, err));
    GP_TRY(check_power("merge", c->merge, err));
    GP_TRY(check_power("slices", c->slices, err));
    if (c->family != GP_VECTOR) {
        GP_TRY(check_multiple("tile_m", c->tile_m, "vector", c->vector, err));
        GP_TRY(check_multiple("tile_n", c->tile_n, "vector", c->vector, err));
    }
    GP_TRY(check_multiple("tile_m", c->tile_m, "item_m", c->item_m, err));
    GP_TRY(check_multiple("tile_n", c->tile_n, "item_n", c->item_n, err));
    GP_TRY(check_multiple("tile_k", c->tile_k, "slices", c->slices, err));
    if (c->winograd % 2 != 0)
        return gp_fail(err, "winograd %d is not 0, 2 or 4", c->winograd);
    return check_product(c, err);
}

/* Sets one key=value word, and its bit in `given`. */
static enum gp_status parse_word(char *word, struct gp_config *config, uint64_t *given,
                                 struct gp_error *err)
{
    char *value = strchr(word, '=');
    if (!value)
        return gp_fail(err, "config word '%s' is not of the form key=value", word);
    *value++ = '\0';
    const struct gp_param *param = gp_params;
    while (param->name && !gp_text_same(param->name, word))
        param++;
    if (!param->name)
        return gp_fail(err, "config has no key '%s'; kgen --keys lists them", word);
    uint64_t bit = UINT64_C(1) << (param - gp_params);
    if (*given & bit)
        return gp_fail(err, "config gives %s twice", param->name);
    *given |= bit;
    if (param->words)
        return gp_text_choice(param->name, value, param->words, member(config, param), err);
    int64_t number;
    GP_TRY(gp_text_integer(param->name, value, param->least, param->most, &number, err));
    *member(config, param) = (int)number;
    return GP_OK;
}

enum gp_status gp_config_parse(const char *text, struct gp_config *config, struct gp_error *err)
{
    char words[2 * GP_CONFIG_TEXT], *rest;
    uint64_t given = 0;
    if (strlen(text) >= sizeof words)
        return gp_fail(err, "config is longer than the limit of %zu bytes", sizeof words - 1);
    gp_text_print(words, sizeof words, "%s", text);
    *config = gp_config_make(GP_TILES);
    for (char *word = strtok_r(words, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        GP_TRY(parse_word(word, config, &given, err));
    if (!given)
        return gp_fail(err, "config is empty");
    for (const struct gp_param *param = gp_params; param->name; param++)
        if (given >> (param - gp_params) & 1 && !(param->families >> config->family & 1))
            return gp_fail(err, "family %s has no key %s", families[config->family], param->name);
    return gp_config_check(config, err);
}

void gp_config_format(const struct gp_config *config, char text[GP_CONFIG_TEXT])
{
    size_t used = 0;
    for (const struct gp_param *param = gp_params; param->name; param++) {
        int value = gp_config_get(config, param);
        if (param != gp_params &&
            (value == param->usual || !(param->families >> config->family & 1)))
            continue;
        if (param->words)
            gp_text_print(text + used, GP_CONFIG_TEXT - used, "%s%s=%s", used ? " " : "",
                          param->name, param->words[value]);
        else
            gp_text_print(text + used, GP_CONFIG_TEXT - used, " %s=%d", param->name, value);
        used += strlen(text + used);
    }
}
