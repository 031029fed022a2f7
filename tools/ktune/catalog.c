#include "catalog.h"

#include "base/text.h"

#include <stdlib.h>

struct candidate *catalog_config(struct catalog *catalog, const struct gp_config *config)
{
    struct candidate *candidate;
    HASH_FIND(hh, catalog->configs, config, sizeof *config, candidate);
    if (!candidate) {
        candidate = cli_need(calloc(1, sizeof *candidate));
        candidate->config = *config;
        candidate->settings = "";
        HASH_ADD(hh, catalog->configs, config, sizeof *config, candidate);
    }
    return candidate;
}

bool is_t1_file(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && gp_text_same(suffix, ".json");
}

/* The key is the path, a NUL and the settings. */
static struct candidate *catalog_kernel(struct catalog *catalog, const char *path,
                                        const char *settings)
{
    struct candidate *candidate;
    char *key = cli_need(gp_text_format("%s %s", path, settings));
    size_t length = strlen(key);
    key[strlen(path)] = '\0';
    HASH_FIND(hh, catalog->kernels, key, length, candidate);
    if (candidate) {
        free(key);
        return candidate;
    }
    candidate = cli_need(calloc(1, sizeof *candidate));
    candidate->kernel = key;
    candidate->settings = key + strlen(path) + 1;
    HASH_ADD_KEYPTR(hh, catalog->kernels, key, length, candidate);
    return candidate;
}

struct candidate *catalog_read(struct catalog *catalog, const struct gp_row *row,
                               struct gp_error *err)
{
    const char *kernel = gp_row_get(row, "kernel"), *text = gp_row_get(row, "config");
    struct gp_config config;
    err->status = GP_OK;
    if (*kernel)
        return catalog_kernel(catalog, kernel, is_t1_file(kernel) ? text : "");
    if (!*text)
        return NULL;
    if (gp_config_parse(text, &config, err) == GP_OK)
        return catalog_config(catalog, &config);
    gp_error_locate(err, row->file, row->line);
    return NULL;
}

struct build *catalog_build(struct catalog *catalog, const struct gp_problem *problem,
                            const struct candidate *candidate)
{
    uint64_t key = !candidate          ? 0
                   : candidate->kernel ? (uintptr_t)candidate
                                       : gp_kernel_key(problem, &candidate->config);
    struct build *build;
    HASH_FIND(hh, catalog->builds, &key, sizeof key, build);
    if (!build) {
        build = cli_need(calloc(1, sizeof *build));
        build->key = key;
        HASH_ADD(hh, catalog->builds, key, sizeof key, build);
    }
    return build;
}

static void free_candidates(struct candidate *table)
{
    struct candidate *candidate = table;
    HASH_CLEAR(hh, table);
    for (struct candidate *next; candidate; candidate = next) {
        next = candidate->hh.next;
        free(candidate->kernel);
        free(candidate);
    }
}

void catalog_free(struct catalog *catalog)
{
    free_candidates(catalog->configs);
    free_candidates(catalog->kernels);
    struct build *build = catalog->builds;
    HASH_CLEAR(hh, catalog->builds);
    for (struct build *next; build; build = next) {
        next = build->hh.next;
        free(build);
    }
}

void candidate_write(const struct candidate *candidate, struct gp_row *row)
{
    char text[GP_CONFIG_TEXT] = "";
    bool is_file = candidate && candidate->kernel;
    if (candidate && !is_file)
        gp_config_format(&candidate->config, text);
    gp_row_set(row, "config", is_file ? candidate->settings : text);
    gp_row_set(row, "kernel", is_file ? candidate->kernel : "");
}

void settings_read(const char *text, struct gp_row *row)
{
    char *copy = cli_need(strdup(text)), *rest = copy;
    for (char *word; (word = strsep(&rest, " "));)
        gp_row_set_word(row, word);
    free(copy);
}

void *make_room(void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return cli_need(is_full ? reallocarray(items, count ? 2 * count : 1, size) : items);
}

void candidates_add(struct candidates *list, struct candidate *candidate)
{
    list->items = make_room(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = candidate;
}
