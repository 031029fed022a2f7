/* From the self-test's list of problems to its jobs. kbench(1) has the list's own columns. */
#include "self_test.h"

#include "base/text.h"
#include "cli/cli.h"
#include "gen/gen.h"

#include <stdlib.h>
#include <string.h>

#define MOST_CPU_FLOPS 5e9
enum { MOST_KEYS = 64 };

enum check { PICK, PATHS, TIME };
static const char *const check_names[] = {"pick", "paths", "time", NULL};

struct plan {
    const struct gp_device *device;
    struct rows *verified, *timed;
};

/* Sizes vary a kernel; these keys choose other code. Gives the path as a bit, or 0 for a size. */
static uint64_t path_of(const struct gp_config *config, const struct gp_param *param)
{
    static const char *const counts[] = {"split",     "slices", "producers",
                                         "registers", "merge",  NULL};
    int value = gp_config_get(config, param);
    if (gp_text_find(counts, param->name) >= 0)
        return UINT64_C(1) << (value > param->least);
    return param->words || param->most <= 4 ? UINT64_C(1) << value : 0;
}

/* The best configs of the search space that between them take every path of a family and product.
 */
static void add_group(struct plan *plan, struct gp_row *row, const struct gp_config *configs,
                      size_t count)
{
    uint64_t taken[MOST_KEYS] = {0};
    for (const struct gp_config *config = configs; config < configs + count; config++) {
        char text[GP_CONFIG_TEXT];
        bool is_new = false;
        if (config->family != configs->family || config->product != configs->product)
            continue;
        for (int key = 0; gp_params[key].name; key++) {
            is_new |= (path_of(config, &gp_params[key]) & ~taken[key]) != 0;
            taken[key] |= path_of(config, &gp_params[key]);
        }
        if (!is_new)
            continue;
        gp_config_format(config, text);
        gp_row_set(row, "config", text);
        rows_add(plan->verified, row);
    }
    gp_row_set(row, "config", "");
}

static void add_paths(struct plan *plan, struct gp_row *row, const struct gp_problem *problem)
{
    struct gp_config *configs;
    size_t count;
    if (gp_config_list(problem, plan->device, 0, &configs, &count, NULL) != GP_OK)
        return;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (configs[first].family != configs[i].family ||
               configs[first].product != configs[i].product)
            first++;
        if (first == i)
            add_group(plan, row, configs + i, count - i);
    }
    free(configs);
}

static enum gp_status add_problem(struct plan *plan, struct gp_row *row, enum check check,
                                  struct gp_error *err)
{
    struct gp_problem problem;
    struct gp_row job = {0};
    GP_TRY(gp_problem_read(row, &problem, err));
    gp_row_set(&job, "check", check_names[check]);
    gp_row_set(&job, "name", gp_row_get(row, "name"));
    gp_problem_write(&problem, &job);
    gp_row_set(&job, "config", gp_row_get(row, "config"));
    if (check != TIME)
        rows_add(plan->verified, &job);
    else if (!(plan->device->features & GP_FEATURE_CPU) ||
             gp_problem_flops(&problem) <= MOST_CPU_FLOPS)
        rows_add(plan->timed, &job);
    if (check == PATHS)
        add_paths(plan, &job, &problem);
    gp_row_free(&job);
    return GP_OK;
}

/* An op or dtype of "each" stands for all that make a problem with the rest of the row. */
static void expand(struct plan *plan, struct gp_row *row)
{
    struct gp_error err;
    int check = PICK;
    const char *column = gp_text_same(gp_row_get(row, "op"), "each")      ? "op"
                         : gp_text_same(gp_row_get(row, "dtype"), "each") ? "dtype"
                                                                          : NULL;
    if (*gp_row_get(row, "check") &&
        gp_text_choice("check", gp_row_get(row, "check"), check_names, &check, &err) != GP_OK)
        cli_die("%s:%" PRId64 ": %s", row->file, row->line, err.message);
    if (!column) {
        cli_check(add_problem(plan, row, check, &err), &err);
        return;
    }
    for (const char *const *name = *column == 'o' ? gp_op_names : gp_dtype_names; *name; name++) {
        gp_row_set(row, column, *name);
        add_problem(plan, row, check, NULL);
    }
}

void self_test_jobs(const char *table, const struct gp_device *device, struct rows *verified,
                    struct rows *timed)
{
    struct plan plan = {device, verified, timed};
    struct cli_input input;
    struct gp_row row = {0};
    cli_input_open(&input, 1, (char *[]){(char *)table}, gp_columns);
    while (cli_input_next(&input, &row))
        expand(&plan, &row);
    gp_row_free(&row);
    cli_input_close(&input);
    if (verified->count + timed->count == 0)
        cli_die("%s: there is no problem to test", table);
}
