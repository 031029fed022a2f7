#include "cli/cli.h"

#include <stdlib.h>

static void open_table(struct cli_input *input, const char *path, const char *const *known)
{
    struct gp_error err;
    struct gp_table **table = &input->tables[input->table_count++];
    cli_check(gp_table_open(path, known, table, &err), &err);
    cli_check_columns(path, gp_table_header(*table));
    gp_row_merge(&input->header, gp_table_header(*table));
}

void cli_input_open(struct cli_input *input, int count, char **operands, const char *const *known)
{
    *input = (struct cli_input){.tables = cli_need(calloc(count + 1, sizeof *input->tables))};
    for (int i = 0; i < count; i++)
        if (!cli_word(&input->words, operands[i]))
            open_table(input, operands[i], known);
    if (count == 0)
        open_table(input, "-", known);
    gp_row_merge(&input->header, &input->words);
}

bool cli_input_next(struct cli_input *input, struct gp_row *row)
{
    gp_row_free(row);
    if (input->table_count == 0 && input->current++ == 0) {
        gp_row_merge(row, &input->words);
        return true;
    }
    for (; input->current < input->table_count; input->current++) {
        struct gp_error err;
        if (gp_table_next(input->tables[input->current], row, &err)) {
            gp_row_merge(row, &input->words);
            return true;
        }
        cli_check(err.status, &err);
    }
    return false;
}

void cli_input_close(struct cli_input *input)
{
    for (int i = 0; i < input->table_count; i++)
        gp_table_close(input->tables[i]);
    free(input->tables);
    gp_row_free(&input->header);
    gp_row_free(&input->words);
}
