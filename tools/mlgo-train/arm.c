/* A file for Arm Compute Library: a tree for each kernel, and one that chooses among them. */
#include "train.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { KERNELS = GP_TREE_TYPE };

struct trainer {
    const struct results *results;
    const struct settings *settings;
    struct gp_mlgo *mlgo;
};

/* The name that Arm's library asks for. */
static char *name_ip(const struct group *group, const struct settings *settings)
{
    const char *device = gp_row_get(&group->labels, "device");
    const char *ip = settings->ip ? settings->ip : gp_row_get(&group->labels, "ip");
    struct hardware guess = hardware_guess(device);
    if (!*ip && strstr(device, "Mali-"))
        ip = guess.architecture;
    if (!*ip) {
        ip = "midgard";
        cli_remark("warning: \"%s\" is no Mali, which Arm's library takes for %s; --ip names "
                   "another",
                   device, ip);
    }
    bool is_plain = !strchr("0123456789.< ", *ip) && ip[strlen(ip) - 1] != ' ';
    for (const char *at = ip; *at; at++)
        is_plain &= (unsigned char)*at >= ' ' && !strchr(",[]", *at);
    if (!is_plain)
        cli_die("ip \"%s\" cannot stand in a DotMLGO file; use a name such as g76", ip);
    return cli_need(strdup(ip));
}

static struct gp_tree *add_tree(struct gp_mlgo *mlgo, enum gp_tree_kind kind, const char *ip,
                                enum gp_dtype dtype)
{
    if (mlgo->count == GP_MLGO_MOST_TREES)
        cli_die("Arm's library reads at most %d trees; choose some results with --only",
                GP_MLGO_MOST_TREES);
    struct gp_tree *tree = &mlgo->trees[mlgo->count];
    *tree = (struct gp_tree){.id = (uint32_t)mlgo->count, .kind = kind, .dtype = dtype};
    tree->ip = cli_need(strdup(ip));
    tree->ip_length = strlen(ip);
    for (size_t i = 0; i < mlgo->count; i++)
        if (mlgo->trees[i].dtype == dtype && strcmp(mlgo->trees[i].ip, ip) == 0 &&
            mlgo->trees[i].kind == GP_TREE_TYPE)
            cli_die("the %s results for ip %s come from several devices, drivers or generators, or "
                    "are both cold and warm; keep one with --only, such as --only driver=VALUE",
                    gp_dtype_names[dtype], ip);
    mlgo->count++;
    return tree;
}

/* The shapes of a group, each with the times of one kernel alone. */
static struct group select_kernel(const struct results *results, const struct group *group,
                                  enum gp_tree_kind kernel, size_t *origins)
{
    struct group part = {.shapes = cli_need(calloc(group->count, sizeof *part.shapes))};
    for (size_t i = 0; i < group->count; i++) {
        const struct shape *whole = &group->shapes[i];
        struct shape shape = *whole;
        shape.timings = cli_need(calloc(whole->timing_count, sizeof *shape.timings));
        shape.timing_count = 0;
        for (size_t j = 0; j < whole->timing_count; j++)
            if (results->configs[whole->timings[j].answer].family == (int)gp_arm_families[kernel])
                shape.timings[shape.timing_count++] = whole->timings[j];
        if (shape.timing_count == 0) {
            free(shape.timings);
            continue;
        }
        shape_finish(&shape);
        origins[part.count] = i;
        part.shapes[part.count++] = shape;
    }
    return part;
}

/* Adds to each of `choices` the time of what this kernel's tree picks for it. */
static void train_kernel(const struct trainer *trainer, const struct group *group, const char *ip,
                         enum gp_tree_kind kernel, struct shape *choices)
{
    size_t *origins = cli_need(calloc(group->count, sizeof *origins));
    struct group part = select_kernel(trainer->results, group, kernel, origins);
    if (part.count > 0) {
        struct gp_tree *tree = add_tree(trainer->mlgo, kernel, ip, group->dtype);
        tree_train(&(struct lesson){part.shapes, part.count, trainer->results->config_count,
                                    GP_ARM_FEATURES, trainer->settings, false},
                   tree);
        for (size_t i = 0; i < part.count; i++) {
            const struct shape *shape = &part.shapes[i];
            const struct timing *timing =
                shape_timing(shape, (uint32_t)tree->leaves[tree_leaf(tree, shape)].fields[0]);
            struct shape *choice = &choices[origins[i]];
            choice->timings[choice->timing_count++] =
                (struct timing){kernel, timing ? timing->ms : shape->absent_ms};
        }
        for (struct gp_leaf *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++)
            gp_config_to_arm(&trainer->results->configs[leaf->fields[0]], &kernel, leaf->fields);
    }
    group_free(&part);
    free(origins);
}

static void train_group(const struct trainer *trainer, const struct group *group)
{
    char *ip = name_ip(group, trainer->settings);
    struct group choices = {.shapes = cli_need(calloc(group->count, sizeof *choices.shapes))};
    for (; choices.count < group->count; choices.count++) {
        struct shape *choice = &choices.shapes[choices.count];
        *choice = group->shapes[choices.count];
        choice->timings = cli_need(calloc(KERNELS, sizeof *choice->timings));
        choice->timing_count = 0;
    }
    for (int kernel = 0; kernel < KERNELS; kernel++)
        train_kernel(trainer, group, ip, kernel, choices.shapes);
    for (size_t i = 0; i < choices.count; i++)
        shape_finish(&choices.shapes[i]);
    tree_train(&(struct lesson){choices.shapes, choices.count, KERNELS, GP_ARM_FEATURES,
                                trainer->settings, false},
               add_tree(trainer->mlgo, GP_TREE_TYPE, ip, group->dtype));
    group_free(&choices);
    free(ip);
}

void arm_train(const struct results *results, const struct settings *settings, struct gp_mlgo *mlgo)
{
    mlgo->trees = cli_need(calloc(GP_MLGO_MOST_TREES, sizeof *mlgo->trees));
    for (size_t i = 0; i < results->group_count; i++)
        train_group(&(struct trainer){results, settings, mlgo}, &results->groups[i]);
}
