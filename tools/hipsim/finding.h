/* A row of the table of findings, as hipsim and its runtime both store and print it. */
#ifndef HIPSIM_FINDING_H
#define HIPSIM_FINDING_H

#include "base/table.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FINDING_COLUMNS "kind,file,line,kernel,message\n"

static inline void finding_print(const struct gp_row *row)
{
    const char *file = gp_row_get(row, "file"), *kernel = gp_row_get(row, "kernel");
    fprintf(stderr, "hipsim: %s%s%s%s%s: %s%s%s%s\n", file, *file ? ":" : "",
            gp_row_get(row, "line"), *file ? ": " : "", gp_row_get(row, "kind"),
            *kernel ? "in " : "", kernel, *kernel ? ": " : "", gp_row_get(row, "message"));
}

/* One write of a whole line, since many processes share the file. */
static inline bool finding_append(const char *path, const struct gp_row *row)
{
    char *line = path ? gp_table_format(row, row) : NULL;
    int fd = line ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    bool is_written = fd >= 0 && write(fd, line, strlen(line)) > 0;
    if (fd >= 0)
        close(fd);
    free(line);
    return is_written;
}

#endif
