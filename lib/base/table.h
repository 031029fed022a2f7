/* The one reader and writer of tables. See gpuport-tables(5). */
#ifndef GP_BASE_TABLE_H
#define GP_BASE_TABLE_H

#include "base/row.h"

#include <stdio.h>

enum { GP_TABLE_ROW_BYTES = 1 << 20, GP_TABLE_COLUMNS = 1024, GP_TABLE_TITLE_LINES = 20 };

struct gp_table;

/*
 * Opens `path` ("-" is standard input) and reads up to its header. With a null-terminated list
 * of `known` columns, the header is the first row that names one: titles above it are skipped,
 * and known names take the list's spelling. Without it, the header is the first row.
 * `path` must outlive the table and its rows. An empty file has no columns and no rows.
 */
enum gp_status gp_table_open(const char *path, const char *const *known, struct gp_table **table,
                             struct gp_error *err);

/* The same on a stream, which the caller closes after the table. */
enum gp_status gp_table_open_stream(FILE *stream, const char *name, const char *const *known,
                                    struct gp_table **table, struct gp_error *err);

/* A row whose cells have the columns' names and no text. */
const struct gp_row *gp_table_header(const struct gp_table *table);

/*
 * Replaces `row` by the next one, and never reads past it, so a pipe can carry a dialogue.
 * False at the end, with err->status GP_OK, or on a fault. `err` must not be null.
 */
bool gp_table_next(struct gp_table *table, struct gp_row *row, struct gp_error *err);

void gp_table_close(struct gp_table *table);

/*
 * One line of CSV: the cells of `row` in the order of `header`, or the header itself if `row` is
 * null. A cell that a spreadsheet would run as a formula gets a leading apostrophe, which the
 * reader removes. The caller frees the line, which is null if memory ran out.
 */
char *gp_table_format(const struct gp_row *header, const struct gp_row *row);

/* Writes that line to `stream`, without flushing it. */
enum gp_status gp_table_write(FILE *stream, const struct gp_row *header, const struct gp_row *row,
                              struct gp_error *err);

/* Whether the writer guards `text` with an apostrophe. */
bool gp_table_needs_guard(const char *text);

#endif
