/* One row of a table: named cells of text, in order. A zeroed row is empty. */
#ifndef GP_BASE_ROW_H
#define GP_BASE_ROW_H

#include "base/error.h"

#include <stddef.h>

struct gp_cell {
    char *name;
    char *text;
};

struct gp_row {
    struct gp_cell *cells;
    size_t count, capacity;
    const char *file; /* borrowed; null for a row that no file gave */
    int64_t line;
    bool failed; /* memory ran out; sticky, and reported when the row is read or written */
};

/* Names match in any letter case. The text of an absent cell is "". */
bool gp_row_has(const struct gp_row *row, const char *name);
const char *gp_row_get(const struct gp_row *row, const char *name);

/* Replace the cell of that name, or add it at the end. The row keeps copies. */
void gp_row_set(struct gp_row *row, const char *name, const char *text);
void gp_row_print(struct gp_row *row, const char *name, const char *format, ...) GP_PRINTF(3, 4);

/* Adds a cell at the end, without looking for one of the same name. */
void gp_row_add(struct gp_row *row, const char *name, const char *text);

/* Sets every cell of `from` in `row`. Into an empty row, this is a copy, with file and line. */
void gp_row_merge(struct gp_row *row, const struct gp_row *from);

/* Sets the cell that a KEY=VALUE word gives. False if `word` has another form. */
bool gp_row_set_word(struct gp_row *row, const char *word);

/* Leaves the row empty and fit for use. */
void gp_row_free(struct gp_row *row);

#endif
