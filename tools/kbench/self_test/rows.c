/* Tables in memory, and passing them through other programs. */
#include "self_test.h"

#include "cli/cli.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void rows_add(struct rows *rows, const struct gp_row *row)
{
    rows->items = cli_need(reallocarray(rows->items, rows->count + 1, sizeof *rows->items));
    rows->items[rows->count] = (struct gp_row){0};
    gp_row_merge(&rows->items[rows->count++], row);
    gp_row_merge(&rows->header, row);
}

void rows_free(struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        gp_row_free(&rows->items[i]);
    gp_row_free(&rows->header);
    free(rows->items);
}

void rows_write(const struct rows *rows, FILE *stream, const char *name)
{
    bool is_written = gp_table_write(stream, &rows->header, NULL, NULL) == GP_OK;
    for (size_t i = 0; i < rows->count; i++)
        is_written &= gp_table_write(stream, &rows->header, &rows->items[i], NULL) == GP_OK;
    if (!is_written || fflush(stream) != 0)
        cli_die("cannot write %s: %m", name);
}

static void read_rows(FILE *stream, const char *name, struct rows *rows)
{
    struct gp_error err;
    struct gp_table *table;
    struct gp_row row = {0};
    cli_check(gp_table_open_stream(stream, name, NULL, &table, &err), &err);
    while (gp_table_next(table, &row, &err))
        rows_add(rows, &row);
    cli_check(err.status, &err);
    gp_row_free(&row);
    gp_table_close(table);
}

bool rows_filter(char *const *arguments, const struct rows *input, struct rows *output)
{
    FILE *in = tmpfile(), *out = tmpfile();
    posix_spawn_file_actions_t actions;
    pid_t pid;
    int status = 0;
    if (!in || !out)
        cli_die("cannot make a temporary file: %m");
    rows_write(input, in, "a temporary file");
    rewind(in);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(in), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    errno = posix_spawn(&pid, arguments[0], &actions, NULL, arguments, environ);
    if (errno != 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        cli_die("cannot run %s: %m", arguments[0]);
    posix_spawn_file_actions_destroy(&actions);
    rewind(out);
    read_rows(out, arguments[0], output);
    fclose(in);
    fclose(out);
    return WIFEXITED(status) && WEXITSTATUS(status) <= CLI_NEGATIVE;
}
