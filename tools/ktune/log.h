/* The log of results: a table that is only ever appended to, by whole lines. Dies on any fault. */
#ifndef KTUNE_LOG_H
#define KTUNE_LOG_H

#include "base/row.h"

struct log;

typedef void log_visitor(void *context, struct gp_row *row);

/*
 * Opens or creates `path`, locks it against other runs, passes each row to `visit`, and cuts off
 * a torn last line. A file that lacks one of the `needed` columns is refused and
 * left as it is. A new file gets the columns of `header`. With a null `path`, rows are only
 * printed. `path` must outlive the log.
 */
struct log *log_open(const char *path, const struct gp_row *header, const struct gp_row *needed,
                     log_visitor *visit, void *context);

/* Appends the row to the file, and then prints it on standard output. */
void log_append(struct log *log, const struct gp_row *row);

void log_close(struct log *log);

/* Passes each row of another table to `visit`, as long as it has one of the `known` columns. */
void log_read(const char *path, const char *const *known, log_visitor *visit, void *context);

#endif
