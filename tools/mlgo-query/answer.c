#include "query.h"

#include "base/text.h"
#include "blas/choice.h"
#include "blas/probe.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_MISSES_TOLD = 10 };

struct session {
    const struct gp_heuristics *heuristics;
    const struct settings *settings;
    struct gp_device device; /* for rows that name none */
    bool has_device;
    size_t misses;
};

static enum gp_status read_size(struct gp_row *row, const char *name, uint32_t *size,
                                struct gp_error *err)
{
    int64_t value;
    if (!*gp_row_get(row, name))
        return gp_fail(err, "%s is missing; a query needs m, n and k", name);
    GP_TRY(gp_text_integer(name, gp_row_get(row, name), 0, UINT32_MAX, &value, err));
    gp_row_print(row, name, "%" PRId64, value);
    *size = (uint32_t)value;
    return GP_OK;
}

/* Sizes go up to 2^32 - 1 here, and are taken as they stand, as Arm's reader takes them. */
static enum gp_status read_arm_query(struct gp_row *row, int *kind, int *dtype, uint32_t size[4],
                                     struct gp_error *err)
{
    const char *const kinds[] = {
        gp_tree_kind_names[GP_TREE_NATIVE], gp_tree_kind_names[GP_TREE_RESHAPED_ONLY_RHS],
        gp_tree_kind_names[GP_TREE_RESHAPED], gp_tree_kind_names[GP_TREE_TYPE], NULL};
    GP_TRY(gp_text_choice("heuristic", gp_row_get(row, "heuristic"), kinds, kind, err));
    if (*gp_row_get(row, "dtype"))
        GP_TRY(gp_text_choice("dtype", gp_row_get(row, "dtype"), gp_dtype_names, dtype, err));
    if (!*gp_row_get(row, "ip"))
        return gp_fail(err, "ip is missing; Arm's trees are for a GPU, such as ip=g76");
    GP_TRY(read_size(row, "m", &size[0], err));
    GP_TRY(read_size(row, "n", &size[1], err));
    GP_TRY(read_size(row, "k", &size[2], err));
    const char *batch = gp_row_has(row, "batch") ? "batch" : "b";
    return *gp_row_get(row, batch) ? read_size(row, batch, &size[3], err) : GP_OK;
}

static enum gp_status answer_arm(struct session *session, struct gp_row *row, struct gp_error *err)
{
    int kind, dtype = GP_F32;
    uint32_t size[4] = {0, 0, 0, 1};
    gp_row_set(row, "leaf", "");
    GP_TRY(read_arm_query(row, &kind, &dtype, size, err));

    const struct gp_heuristics_file *first = session->heuristics->files;
    const struct gp_heuristics_file *file = first + session->heuristics->count - 1;
    const struct gp_tree *tree;
    for (; gp_mlgo_find(&file->mlgo, kind, gp_row_get(row, "ip"), dtype, &tree, err); file--)
        if (file == first)
            return GP_MISS;

    float features[GP_FEATURES];
    gp_features_of_sizes(size, features);
    if (session->settings->explains)
        show_path(file->name, tree, features);
    const struct gp_node *node = gp_tree_walk(tree, features);
    if (!node)
        return gp_fail_as(err, GP_MISS, "the path through tree %u has more than %d branches",
                          tree->id, GP_MLGO_MOST_DEPTH);
    char leaf[GP_CONFIG_TEXT];
    gp_leaf_format(tree->kind, &tree->leaves[node->next[0]], leaf, sizeof leaf);
    gp_row_set(row, "leaf", leaf);
    return GP_OK;
}

/* The device of every tree that names one; null if there are several, or none. */
static const char *sole_device(const struct gp_heuristics *heuristics)
{
    const char *sole = NULL;
    for (size_t i = 0; i < heuristics->count; i++)
        for (size_t j = 0; j < heuristics->files[i].mlgo.count; j++) {
            const char *device = heuristics->files[i].mlgo.trees[j].labels[GP_LABEL_DEVICE];
            if (device && sole && strcmp(device, sole) != 0)
                return NULL;
            sole = device ? device : sole;
        }
    return sole;
}

static bool has_tree_for(const struct gp_heuristics *heuristics, const struct gp_device *device)
{
    struct gp_row wanted = {0};
    bool found = false;
    gp_device_write(device, &wanted);
    for (size_t i = 0; i < heuristics->count; i++)
        for (size_t j = 0; j < heuristics->files[i].mlgo.count; j++) {
            struct gp_tree hardware = heuristics->files[i].mlgo.trees[j];
            memset(hardware.labels, 0, GP_LABEL_DEVICE * sizeof *hardware.labels);
            found |= gp_tree_match(&hardware, &wanted) > 0;
        }
    gp_row_free(&wanted);
    return found;
}

/* A file for one device can be queried where that device is not. */
static void open_device(struct session *session)
{
    const struct settings *settings = session->settings;
    struct gp_device *device = &session->device;
    struct gp_error err;
    cl_device_id id;
    session->has_device = true;
    if (settings->device_file) {
        cli_check(gp_device_load(settings->device_file, device, &err), &err);
        return;
    }
    enum gp_status status = gp_cl_choose(settings->device, &id, &err);
    if (status == GP_OK)
        status = gp_describe(id, device, &err);
    const char *sole = sole_device(session->heuristics);
    if (sole && !settings->device && !settings->falls_back && status != GP_INVALID &&
        (status != GP_OK || !has_tree_for(session->heuristics, device))) {
        *device = (struct gp_device){0};
        gp_text_print(device->name, sizeof device->name, "%s", sole);
        cli_remark("device: %s, which is not the one here, so leaves are given as they stand",
                   sole);
        return;
    }
    cli_check(status, &err);
    cli_remark("device: %s", device->name);
}

/* A row may name the hardware, as the labels of a tree do, unless an option has chosen it. */
static struct gp_device device_for(struct session *session, const struct gp_row *row)
{
    const char *ip = gp_row_get(row, "ip");
    struct gp_device named = {0};
    gp_text_print(named.name, sizeof named.name, "%s", gp_row_get(row, "device"));
    gp_text_print(named.architecture, sizeof named.architecture, "%s",
                  *ip ? ip : gp_row_get(row, "architecture"));
    gp_text_print(named.vendor, sizeof named.vendor, "%s", gp_row_get(row, "vendor"));
    gp_text_print(named.driver, sizeof named.driver, "%s", gp_row_get(row, "driver"));
    const struct settings *settings = session->settings;
    bool is_chosen = settings->device || settings->device_file || settings->falls_back;
    if (!is_chosen && (*named.name || *named.architecture || *named.vendor))
        return named;
    if (!session->has_device)
        open_device(session);
    return session->device;
}

static enum gp_status answer_problem(struct session *session, struct gp_row *row,
                                     struct gp_error *err)
{
    struct gp_problem problem;
    struct gp_pick pick;
    struct gp_choice choice;
    gp_row_set(row, "config", "");
    cli_check(gp_problem_read(row, &problem, err), err);
    struct gp_device device = device_for(session, row);
    enum gp_status status = gp_heuristics_pick(session->heuristics, &problem, &device, &pick, err);
    if (pick.tree && session->settings->explains) {
        float features[GP_FEATURES];
        gp_features_of_problem(&problem, features);
        show_path(pick.file->name, pick.tree, features);
    }
    /* Where the leaf will not do, the answer is what the library falls back on. */
    bool falls_back = device.compute_units &&
                      (status == GP_UNFIT || (status == GP_MISS && session->settings->falls_back));
    if (falls_back)
        status = gp_choose(session->heuristics, &problem, &device, &choice, err);
    if (status != GP_OK)
        return status == GP_UNFIT ? GP_MISS : status;

    char config[GP_CONFIG_TEXT];
    gp_config_format(falls_back ? &choice.config : &pick.config, config);
    gp_row_set(row, "config", config);
    if (session->settings->explains)
        cli_remark("%s, from %s", config, falls_back ? choice.reason : pick.reason);
    return GP_OK;
}

static bool answer(struct session *session, struct gp_row *row, bool is_arm)
{
    struct gp_error err;
    enum gp_status status = (is_arm ? answer_arm : answer_problem)(session, row, &err);
    if (status == GP_OK)
        return true;
    gp_error_locate(&err, row->file, row->line);
    if (status != GP_MISS)
        cli_die("%s", err.message);
    if (++session->misses <= MOST_MISSES_TOLD)
        cli_remark("%s", err.message);
    return false;
}

static bool are_all_files(int count, char **operands)
{
    struct stat status;
    for (int i = 0; i < count; i++)
        if (!strchr(operands[i], '=') && (stat(operands[i], &status) || !S_ISREG(status.st_mode)))
            return false;
    return true;
}

/*
 * Rows from a pipe are answered one by one. Those from files are held back until all are known to
 * be good, so that a bad cell leaves no partial output.
 */
static void answer_table(struct session *session, struct cli_input *input, bool is_arm, bool holds)
{
    struct gp_error err;
    struct gp_row row = {0};
    char *held = NULL;
    size_t size = 0;
    FILE *out = holds ? cli_need(open_memstream(&held, &size)) : stdout;
    gp_row_set(&input->header, is_arm ? "leaf" : "config", "");
    for (size_t count = 0;; count++) {
        bool has_row = cli_input_next(input, &row);
        if (has_row)
            answer(session, &row, is_arm);
        if (count == 0)
            cli_check(gp_table_write(out, &input->header, NULL, &err), &err);
        if (!has_row)
            break;
        cli_check(gp_table_write(out, &input->header, &row, &err), &err);
        fflush(out);
    }
    if (holds && fclose(out) != 0)
        cli_die("out of memory");
    if (holds)
        fwrite(held, 1, size, stdout);
    free(held);
    gp_row_free(&row);
}

bool answer_rows(const struct gp_heuristics *heuristics, const struct settings *settings, int count,
                 char **operands)
{
    const char *known[128] = {NULL};
    size_t known_count = 0;
    for (; gp_columns[known_count] && known_count + 3 < GP_COUNT(known); known_count++)
        known[known_count] = gp_columns[known_count];
    known[known_count++] = "heuristic";
    known[known_count++] = "ip";

    struct session session = {.heuristics = heuristics, .settings = settings};
    struct cli_input input;
    cli_input_open(&input, count, operands, known);
    bool is_arm = gp_row_has(&input.header, "heuristic");
    if (is_arm && input.table_count == 0) {
        if (answer(&session, &input.words, true))
            puts(gp_row_get(&input.words, "leaf"));
    } else if (input.header.count > 0) {
        answer_table(&session, &input, is_arm, count > 0 && are_all_files(count, operands));
    }
    cli_input_close(&input);
    if (session.misses > MOST_MISSES_TOLD)
        cli_remark("and %zu more misses", session.misses - MOST_MISSES_TOLD);
    return session.misses == 0;
}
