/* The findings of all the command's processes. */
#include "base/text.h"
#include "finding.h"
#include "hipsim.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = cli_need(gp_text_vformat(format, arguments));
    va_end(arguments);
    struct gp_row row = {0};
    gp_row_set(&row, "kind", "error");
    gp_row_set(&row, "file", "");
    gp_row_set(&row, "line", "");
    gp_row_set(&row, "kernel", "");
    gp_row_set(&row, "message", message);
    if (!finding_append(getenv("HIPSIM_FINDINGS"), &row))
        cli_die("%s", message);
    exit(CLI_TROUBLE);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* A line that is wrong in many kernels or runs is one finding. */
static bool is_new(void **seen, const struct gp_row *row)
{
    const char *file = gp_row_get(row, "file");
    char *key = cli_format("%s %s %s", gp_row_get(row, "kind"), gp_row_get(row, "line"),
                           *file ? file : gp_row_get(row, "message"));
    if (*(char **)cli_need(tsearch(key, seen, compare_texts)) == key)
        return true;
    free(key);
    return false;
}

int report_findings(const char *log, FILE *table, int status)
{
    struct gp_error err;
    struct gp_table *rows;
    struct gp_row row = {0};
    void *seen = NULL;
    bool has_fault = false, has_error = false;
    enum gp_status opened = gp_table_open(log, NULL, &rows, &err);
    unlink(log);
    cli_check(opened, &err);
    if (table)
        fputs(FINDING_COLUMNS, table);
    while (gp_table_next(rows, &row, &err)) {
        if (!is_new(&seen, &row))
            continue;
        if (strcmp(gp_row_get(&row, "kind"), "error") == 0) {
            has_error = true;
            cli_remark("%s", gp_row_get(&row, "message"));
            continue;
        }
        has_fault = true;
        finding_print(&row);
        if (table)
            cli_check(gp_table_write(table, gp_table_header(rows), &row, &err), &err);
    }
    cli_check(err.status, &err);
    gp_row_free(&row);
    gp_table_close(rows);
    tdestroy(seen, free);
    return has_error ? CLI_TROUBLE : has_fault ? CLI_NEGATIVE : status;
}
