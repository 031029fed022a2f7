#include "blas/heuristics.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

static enum gp_status parse_leaves(struct gp_heuristics_file *file, struct gp_error *err)
{
    file->configs = calloc(file->mlgo.count + 1, sizeof *file->configs);
    if (!file->configs)
        return gp_fail_memory(err);
    for (size_t i = 0; i < file->mlgo.count; i++) {
        const struct gp_tree *tree = &file->mlgo.trees[i];
        if (tree->kind != GP_TREE_CONFIG)
            continue;
        file->configs[i] = calloc(tree->leaf_count, sizeof **file->configs);
        if (!file->configs[i])
            return gp_fail_memory(err);
        for (size_t j = 0; j < tree->leaf_count; j++)
            if (gp_config_parse(tree->leaves[j].config, &file->configs[i][j], err) != GP_OK) {
                gp_error_locate(err, file->name, tree->leaves[j].line);
                return GP_INVALID;
            }
    }
    return GP_OK;
}

static void free_file(struct gp_heuristics_file *file)
{
    for (size_t i = 0; file->configs && i < file->mlgo.count; i++)
        free(file->configs[i]);
    free(file->configs);
    free(file->name);
    gp_mlgo_free(&file->mlgo);
}

enum gp_status gp_heuristics_add_text(struct gp_heuristics *heuristics, const char *name,
                                      const char *text, size_t size, struct gp_error *err)
{
    void *grown = reallocarray(heuristics->files, heuristics->count + 1, sizeof *heuristics->files);
    if (!grown)
        return gp_fail_memory(err);
    heuristics->files = grown;
    struct gp_heuristics_file file = {.name = strdup(name)};
    enum gp_status status =
        file.name ? gp_mlgo_parse(name, text, size, &file.mlgo, err) : gp_fail_memory(err);
    if (status == GP_OK)
        status = parse_leaves(&file, err);
    if (status == GP_OK)
        heuristics->files[heuristics->count++] = file;
    else
        free_file(&file);
    return status;
}

static enum gp_status add_file(struct gp_heuristics *heuristics, const char *path,
                               struct gp_error *err)
{
    char *text;
    size_t size;
    if (gp_file_read_text(path, GP_MLGO_MOST_BYTES, &text, &size, err) != GP_OK)
        return gp_fail(err, "%s", err->message);
    enum gp_status status = gp_heuristics_add_text(heuristics, path, text, size, err);
    free(text);
    return status;
}

static int is_mlgo(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && strcmp(dot, ".mlgo") == 0;
}

/* Unlike alphasort, the same in every locale. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

enum gp_status gp_heuristics_add(struct gp_heuristics *heuristics, const char *path,
                                 struct gp_error *err)
{
    struct gp_error unwanted;
    struct dirent **entries;
    int count = scandir(path, &entries, is_mlgo, by_name);
    err = err ? err : &unwanted;
    if (count < 0)
        return add_file(heuristics, path, err);
    enum gp_status status = GP_OK;
    for (int i = 0; i < count; i++) {
        char *file = gp_text_format("%s/%s", path, entries[i]->d_name);
        if (status == GP_OK)
            status = file ? add_file(heuristics, file, err) : gp_fail_memory(err);
        free(file);
        free(entries[i]);
    }
    free(entries);
    return status;
}

void gp_heuristics_free(struct gp_heuristics *heuristics)
{
    for (size_t i = 0; i < heuristics->count; i++)
        free_file(&heuristics->files[i]);
    free(heuristics->files);
    *heuristics = (struct gp_heuristics){0};
}

const enum gp_family gp_arm_families[GP_TREE_TYPE] = {
    [GP_TREE_NATIVE] = GP_NATIVE,
    [GP_TREE_RESHAPED_ONLY_RHS] = GP_RESHAPED_ONLY_RHS,
    [GP_TREE_RESHAPED] = GP_RESHAPED,
};

enum gp_status gp_config_from_arm(enum gp_tree_kind kind, const int *fields,
                                  struct gp_config *config, struct gp_error *err)
{
    char text[GP_CONFIG_TEXT];
    gp_text_print(text, sizeof text, "family=%s", gp_params[0].words[gp_arm_families[kind]]);
    for (int i = 0; gp_arm_fields[kind][i]; i++)
        gp_text_append(text, sizeof text, " %s=%d", gp_arm_fields[kind][i], fields[i]);
    return gp_config_parse(text, config, err);
}

bool gp_config_to_arm(const struct gp_config *config, enum gp_tree_kind *kind, int *fields)
{
    size_t found = 0;
    while (found < GP_COUNT(gp_arm_families) && (int)gp_arm_families[found] != config->family)
        found++;
    if (found == GP_COUNT(gp_arm_families))
        return false;
    *kind = (enum gp_tree_kind)found;
    for (const struct gp_param *param = gp_params; param->name; param++) {
        int field = gp_text_find(gp_arm_fields[*kind], param->name);
        if (field >= 0)
            fields[field] = gp_config_get(config, param);
    }
    return true;
}
