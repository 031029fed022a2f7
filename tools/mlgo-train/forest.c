/* A file with the extension: one tree for each group. */
#include "train.h"

#include <stdlib.h>
#include <string.h>

static void stamp(struct gp_tree *tree, const struct gp_row *labels)
{
    struct hardware guess = hardware_guess(gp_row_get(labels, "device"));
    const char *guesses[GP_LABELS] = {
        [GP_LABEL_ARCHITECTURE] = guess.architecture, [GP_LABEL_VENDOR] = guess.vendor};
    for (int i = 0; i < GP_LABELS; i++) {
        const char *text = gp_row_get(labels, gp_label_names[i]);
        if (!*text && guesses[i])
            text = guesses[i];
        if (*text)
            tree->labels[i] = cli_need(strdup(text));
    }
    /* Intel makes both kinds, and a CPU's configs are of no use to a GPU. */
    if (strcmp(gp_row_get(labels, "architecture"), "cpu") == 0) {
        free(tree->labels[GP_LABEL_VENDOR]);
        tree->labels[GP_LABEL_VENDOR] = NULL;
    }
}

static int by_leaf(const void *x, const void *y)
{
    const struct gp_sample *a = x, *b = y;
    if (a->leaf != b->leaf)
        return a->leaf < b->leaf ? -1 : 1;
    for (size_t i = 0; i < GP_COUNT(a->size); i++)
        if (a->size[i] != b->size[i])
            return a->size[i] < b->size[i] ? -1 : 1;
    return (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
}

static void record_samples(struct gp_tree *tree, const struct group *group)
{
    tree->samples = cli_need(calloc(group->count, sizeof *tree->samples));
    for (const struct shape *shape = group->shapes; shape < group->shapes + group->count; shape++) {
        uint32_t leaf = tree_leaf(tree, shape);
        const struct timing *timing = shape_timing(shape, (uint32_t)tree->leaves[leaf].fields[0]);
        if (!timing)
            continue;
        struct gp_sample *sample = &tree->samples[tree->sample_count++];
        *sample = (struct gp_sample){.time_ms = timing->ms, .leaf = leaf};
        sample->words = shape->words ? cli_need(strdup(shape->words)) : NULL;
        memcpy(sample->size, shape->size, sizeof sample->size);
    }
    qsort(tree->samples, tree->sample_count, sizeof *tree->samples, by_leaf);
}

/* Groups of one device are adjacent. */
static void warn_of_mixtures(const struct results *results)
{
    static const char *const stamps[] = {"driver", "generator", "cold"};
    unsigned warned = 0;
    for (size_t i = 1; i < results->group_count; i++) {
        const struct gp_row *a = &results->groups[i - 1].labels, *b = &results->groups[i].labels;
        const char *device = gp_row_get(b, "device");
        if (strcmp(gp_row_get(a, "device"), device) != 0) {
            cli_remark("\"%s\" and \"%s\" each get their own trees", gp_row_get(a, "device"),
                       device);
            warned = 0;
            continue;
        }
        for (size_t j = 0; j < GP_COUNT(stamps); j++) {
            const char *one = gp_row_get(a, stamps[j]), *other = gp_row_get(b, stamps[j]);
            if (strcmp(one, other) == 0 || warned & 1u << j)
                continue;
            warned |= 1u << j;
            cli_remark("warning: results for \"%s\" have %s \"%s\" and %s \"%s\", and each gets "
                       "its own trees; --only %s=VALUE keeps one",
                       device, stamps[j], one, stamps[j], other, stamps[j]);
        }
    }
}

void forest_train(const struct results *results, const struct settings *settings,
                  struct gp_mlgo *mlgo)
{
    warn_of_mixtures(results);
    mlgo->version = GP_MLGO_VERSION;
    mlgo->count = results->group_count;
    mlgo->trees = cli_need(calloc(mlgo->count, sizeof *mlgo->trees));
    for (size_t i = 0; i < mlgo->count; i++) {
        const struct group *group = &results->groups[i];
        struct gp_tree *tree = &mlgo->trees[i];
        *tree = (struct gp_tree){.id = (uint32_t)i, .kind = GP_TREE_CONFIG};
        stamp(tree, &group->labels);
        tree_train(&(struct lesson){group->shapes, group->count, results->config_count, GP_FEATURES,
                                    settings, false},
                   tree);
        record_samples(tree, group);
        for (struct gp_leaf *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++) {
            char text[GP_CONFIG_TEXT];
            gp_config_format(&results->configs[leaf->fields[0]], text);
            leaf->config = cli_need(strdup(text));
        }
    }
}
