/* What every tool does alike. Linked into the tools, not the library: it prints and exits. */
#ifndef GP_CLI_H
#define GP_CLI_H

#include "base/table.h"

#include <getopt.h>
#include <stdnoreturn.h>

enum { CLI_DONE = 0, CLI_NEGATIVE = 1, CLI_TROUBLE = 2 };

/* Call first: `tool` begins every message. */
void cli_start(const char *tool);

/* Call last, as `return cli_finish(status)`: exits with 2 if standard output cannot be closed. */
int cli_finish(int status);

/* "TOOL: ..." on standard error. cli_die then exits with 2. */
void cli_remark(const char *format, ...) GP_PRINTF(1, 2);
noreturn void cli_die(const char *format, ...) GP_PRINTF(1, 2);

/* Dies with the message unless `status` is GP_OK. */
static inline void cli_check(enum gp_status status, const struct gp_error *err)
{
    if (status != GP_OK)
        cli_die("%s", err->message);
}

/* Returns `pointer`, or dies if an allocation gave null. */
void *cli_need(void *pointer) __attribute__((returns_nonnull));

/*
 * getopt_long over `options`, which end with a zeroed entry; an option whose value is a letter
 * is also a short one. Answers --help with `usage` and --version, and dies on a misuse.
 * Returns the option's value, or -1 after the last.
 */
int cli_option(int argc, char **argv, const struct option *options, const char *usage);

/* An option's number, or death by a message that names the option. */
int64_t cli_integer(const char *option, const char *text, int64_t least, int64_t most);
double cli_real(const char *option, const char *text, double least, double most);

/* Writes a row, or the header if `row` is null, to standard output. */
void cli_write(const struct gp_row *header, const struct gp_row *row);

/*
 * gp_row_set_word for an operand. Dies if its key is a misspelt column, and warns if it is a key of
 * a config or another library's name for a column.
 */
bool cli_word(struct gp_row *words, const char *operand);

/* Warns of each column that seems meant as one of ours, which the table lacks. */
void cli_check_columns(const char *path, const struct gp_row *header);

/*
 * The rows that a command line gives. KEY=VALUE words are one row or, beside files, set that
 * column in every row. With neither, the rows come from standard input.
 */
struct cli_input {
    struct gp_row header; /* every column of every file and word */
    struct gp_row words;
    struct gp_table **tables;
    int table_count, current;
};

/* `known` is as for gp_table_open. Both die on bad input. */
void cli_input_open(struct cli_input *input, int count, char **operands, const char *const *known);
bool cli_input_next(struct cli_input *input, struct gp_row *row);
void cli_input_close(struct cli_input *input);

#endif
