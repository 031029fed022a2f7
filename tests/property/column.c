/* A helper for the bats suites: prints one column of the table on standard input. */
#include "cli/cli.h"

int main(int argc, char **argv)
{
    struct gp_table *table;
    struct gp_row row = {0};
    struct gp_error err;

    cli_start("column");
    if (argc != 2)
        cli_die("usage: column NAME");
    cli_check(gp_table_open("-", NULL, &table, &err), &err);
    if (!gp_row_has(gp_table_header(table), argv[1]))
        cli_die("there is no column %s", argv[1]);
    while (gp_table_next(table, &row, &err))
        puts(gp_row_get(&row, argv[1]));
    cli_check(err.status, &err);
    gp_row_free(&row);
    gp_table_close(table);
    return cli_finish(0);
}
