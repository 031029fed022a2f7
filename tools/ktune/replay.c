#include "replay.h"

#include "base/text.h"
#include "catalog.h"
#include "grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARAMETERS = 100 };

/* The columns that say how a point fared, which the search must not see. */
static const char *const outcome_columns[] = {
    "time_ms",    "status",    "spread", "gflops",    "error",    "detail",
    "samples_ms", "timestamp", "stage",  "disturbed", "build_ms", NULL,
};

/* A row's time, or INFINITY for a failure. */
static double recorded_time(const struct gp_row *row)
{
    const char *status = gp_row_get(row, "status"), *text = gp_row_get(row, "time_ms");
    struct gp_error err;
    double time;
    if (!*text || (*status && !gp_text_same(status, "ok")))
        return INFINITY;
    if (gp_text_real("time_ms", text, &time, &err) != GP_OK)
        cli_die("%s:%" PRId64 ": %s", row->file, row->line, err.message);
    if (time <= 0)
        cli_die("%s:%" PRId64 ": time_ms %s is not above 0; leave it empty for a failure",
                row->file, row->line, text);
    return time;
}

static struct gp_row *read_rows(struct gp_table *table, size_t *count)
{
    struct gp_row *rows = NULL, row = {0};
    struct gp_error err;
    for (*count = 0; gp_table_next(table, &row, &err); row = (struct gp_row){0}) {
        recorded_time(&row);
        rows = make_room(rows, *count, sizeof *rows);
        rows[(*count)++] = row;
    }
    cli_check(err.status, &err);
    return rows;
}

static struct gp_row list_parameters(const struct gp_row *header, const char *path)
{
    struct gp_row parameters = {0};
    for (size_t i = 0; i < header->count; i++)
        if (gp_text_find(outcome_columns, header->cells[i].name) < 0)
            gp_row_add(&parameters, header->cells[i].name, "");
    if (!gp_row_has(header, "time_ms") || parameters.count == 0)
        cli_die("%s: a recorded space needs a column for each parameter, and time_ms", path);
    if (parameters.count > MOST_PARAMETERS)
        cli_die("%s: there are more than %d parameters", path, MOST_PARAMETERS);
    return parameters;
}

int replay(const struct options *options)
{
    struct gp_table *table;
    struct gp_error err;
    cli_check(gp_table_open(options->replay, outcome_columns, &table, &err), &err);
    const struct gp_row *header = gp_table_header(table);
    struct gp_row parameters = list_parameters(header, options->replay);
    size_t count, point;
    struct gp_row *rows = read_rows(table, &count);
    struct grid *grid = grid_new(&parameters);
    for (size_t i = 0; i < count; i++)
        grid_add(grid, &rows[i]);
    struct search *search = grid_finish(grid, options->seed);

    bool has_time = false;
    cli_write(header, NULL);
    for (int64_t i = 0; i < options->evals && search_ask(search, NULL, NULL, &point); i++) {
        double time = recorded_time(&rows[point]);
        cli_write(header, &rows[point]);
        search_tell(search, point, time);
        has_time |= isfinite(time);
    }
    if (!has_time)
        cli_remark("%s: no row that was asked for is ok", options->replay);

    search_free(search);
    for (size_t i = 0; i < count; i++)
        gp_row_free(&rows[i]);
    free(rows);
    gp_row_free(&parameters);
    gp_table_close(table);
    return has_time ? CLI_DONE : CLI_NEGATIVE;
}
