/* From a problem and a device to a tree, and down to its leaf. */
#include "base/text.h"
#include "blas/heuristics.h"

#include <string.h>

/* Of trees that match equally well the last wins, which mlgo-train makes the newest. */
static void find_tree(const struct gp_heuristics *heuristics, const struct gp_row *wanted,
                      struct gp_pick *pick)
{
    int best = 1;
    for (size_t i = 0; i < heuristics->count; i++) {
        const struct gp_heuristics_file *file = &heuristics->files[i];
        for (size_t j = 0; j < file->mlgo.count; j++) {
            int rank = gp_tree_match(&file->mlgo.trees[j], wanted);
            if (rank >= best) {
                best = rank;
                pick->file = file;
                pick->tree = &file->mlgo.trees[j];
            }
        }
    }
}

static void note_stamps(const struct gp_row *wanted, struct gp_pick *pick)
{
    static const enum gp_label stamps[] = {GP_LABEL_DEVICE, GP_LABEL_DRIVER, GP_LABEL_GENERATOR};
    for (size_t i = 0; i < GP_COUNT(stamps); i++) {
        const char *name = gp_label_names[stamps[i]];
        const char *then = pick->tree->labels[stamps[i]], *now = gp_row_get(wanted, name);
        if (!then || !*now || strcmp(then, now) == 0)
            continue;
        gp_text_append(pick->reason, sizeof pick->reason, "; tuned with %s %s, not %s", name, then,
                       now);
        if (stamps[i] == GP_LABEL_DEVICE)
            return;
    }
}

static enum gp_status walk(struct gp_pick *pick, const struct gp_problem *problem,
                           const struct gp_node **leaf, struct gp_error *err)
{
    float features[GP_FEATURES];
    gp_features_of_problem(problem, features);
    *leaf = gp_tree_walk(pick->tree, features);
    if (!*leaf)
        return gp_fail_as(err, GP_MISS, "%s: the path through tree %u has more than %d branches",
                          pick->file->name, pick->tree->id, GP_MLGO_MOST_DEPTH);
    gp_text_print(pick->reason, sizeof pick->reason, "%s:%u: leaf %u of tree %u", pick->file->name,
                  (*leaf)->line, (*leaf)->id, pick->tree->id);
    return GP_OK;
}

static enum gp_status ask_arm(enum gp_tree_kind kind, const struct gp_problem *problem,
                              const struct gp_device *device, struct gp_pick *pick,
                              const int **fields, struct gp_error *err)
{
    const struct gp_node *leaf;
    GP_TRY(gp_mlgo_find(&pick->file->mlgo, kind, device->architecture, problem->dtype, &pick->tree,
                        err));
    GP_TRY(walk(pick, problem, &leaf, err));
    *fields = pick->tree->leaves[leaf->next[0]].fields;
    return GP_OK;
}

/* As Arm's library does: first the kernel, then its sizes. */
static enum gp_status pick_arm(const struct gp_problem *problem, const struct gp_device *device,
                               struct gp_pick *pick, struct gp_error *err)
{
    const int *kernel, *fields;
    GP_TRY(ask_arm(GP_TREE_TYPE, problem, device, pick, &kernel, err));
    GP_TRY(ask_arm(*kernel, problem, device, pick, &fields, err));
    if (gp_config_from_arm(*kernel, fields, &pick->config, err) != GP_OK ||
        (device->compute_units && gp_config_fit(&pick->config, problem, device, err) != GP_OK))
        return gp_fail_as(err, GP_UNFIT, "%s does not fit: %s", pick->reason, err->message);
    return GP_OK;
}

static enum gp_status pick_for(const struct gp_heuristics *heuristics, const struct gp_row *wanted,
                               const struct gp_problem *problem, const struct gp_device *device,
                               struct gp_pick *pick, struct gp_error *err)
{
    find_tree(heuristics, wanted, pick);
    if (pick->tree) {
        const struct gp_config *configs = pick->file->configs[pick->tree - pick->file->mlgo.trees];
        const struct gp_node *leaf;
        GP_TRY(walk(pick, problem, &leaf, err));
        pick->config = configs[leaf->next[0]];
        if (device->compute_units)
            GP_TRY(gp_pick_nearest(configs, leaf, problem, device, pick, err));
        note_stamps(wanted, pick);
        return GP_OK;
    }
    for (size_t i = heuristics->count; !problem->coding[GP_B].format && i-- > 0;) {
        pick->file = &heuristics->files[i];
        if (gp_mlgo_find(&pick->file->mlgo, GP_TREE_TYPE, device->architecture, problem->dtype,
                         &pick->tree, NULL) == GP_OK)
            return pick_arm(problem, device, pick, err);
    }

    struct gp_tree absent = {.kind = GP_TREE_CONFIG};
    char key[256];
    for (int i = 0; i < GP_LABELS; i++)
        if (*gp_row_get(wanted, gp_label_names[i]))
            absent.labels[i] = (char *)gp_row_get(wanted, gp_label_names[i]);
    gp_tree_describe(&absent, key, sizeof key);
    if (heuristics->count != 1)
        return gp_fail_as(err, GP_MISS, "none of %zu files has a tree for %s", heuristics->count,
                          key);
    gp_mlgo_miss(&heuristics->files[0].mlgo, key, err);
    return GP_MISS;
}

enum gp_status gp_heuristics_pick(const struct gp_heuristics *heuristics,
                                  const struct gp_problem *problem, const struct gp_device *device,
                                  struct gp_pick *pick, struct gp_error *err)
{
    struct gp_error unwanted;
    struct gp_row wanted = {0};
    gp_label_problem(problem, &wanted);
    gp_row_add(&wanted, "device", device->name);
    gp_row_add(&wanted, "architecture", device->architecture);
    gp_row_add(&wanted, "vendor", device->vendor);
    gp_row_add(&wanted, "driver", device->driver);
    gp_row_add(&wanted, "generator", GP_GENERATOR_VERSION);
    pick->tree = NULL;
    enum gp_status status =
        wanted.failed ? gp_fail_memory(err)
                      : pick_for(heuristics, &wanted, problem, device, pick, err ? err : &unwanted);
    gp_row_free(&wanted);
    return status;
}
