#include "log.h"

#include "base/file.h"
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct log {
    const char *path;
    int fd;
    off_t size; /* of the whole lines */
    struct gp_row header;
};

static void visit_rows(struct gp_table *table, log_visitor *visit, void *context)
{
    struct gp_row row = {0};
    struct gp_error err;
    while (gp_table_next(table, &row, &err))
        visit(context, &row);
    cli_check(err.status, &err);
}

void log_read(const char *path, const char *const *known, log_visitor *visit, void *context)
{
    struct gp_table *table;
    struct gp_error err;
    cli_check(gp_table_open(path, known, &table, &err), &err);
    visit_rows(table, visit, context);
    gp_table_close(table);
}

static void check_header(const struct log *log, const char *text, const struct gp_row *needed)
{
    for (size_t i = 0; i < needed->count; i++)
        if (!gp_row_has(&log->header, needed->cells[i].name))
            cli_die("%s: there is no column %s, so these results cannot go there; name another "
                    "--log",
                    log->path, needed->cells[i].name);
    for (int64_t line = 1; line < log->header.line; line++)
        text += strcspn(text, "\n") + (text[strcspn(text, "\n") + 1] != '\0');
    size_t length = strcspn(text, "\r\n"), commas = 0;
    for (size_t i = 0; i < length; i++)
        commas += text[i] == ',';
    if (commas + 1 < log->header.count)
        cli_die("%s: a log must be separated by commas; pass this one as --hints, and name "
                "another --log",
                log->path);
}

/* Reads the whole lines of `text`, which is not empty. */
static void read_lines(struct log *log, char *text, size_t size, const struct gp_row *header,
                       const struct gp_row *needed, log_visitor *visit, void *context)
{
    const char *last = memrchr(text, '\n', size);
    if (!last) {
        char *line = cli_need(gp_table_format(header, NULL));
        if (size > strlen(line) || memcmp(line, text, size) != 0)
            cli_die("%s: this is not a log of results; name another --log", log->path);
        free(line);
        return;
    }
    struct gp_table *table;
    struct gp_error err;
    log->size = last + 1 - text;
    FILE *stream = cli_need(fmemopen(text, log->size, "r"));
    cli_check(gp_table_open_stream(stream, log->path, NULL, &table, &err), &err);
    gp_row_merge(&log->header, gp_table_header(table));
    char *start =
        cli_need(strndup(text, log->size < GP_TABLE_ROW_BYTES ? log->size : GP_TABLE_ROW_BYTES));
    if (log->header.count > 0)
        check_header(log, start, needed);
    free(start);
    visit_rows(table, visit, context);
    gp_table_close(table);
    fclose(stream);
}

static size_t open_locked(struct log *log)
{
    struct stat status;
    log->fd = open(log->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log->fd < 0)
        cli_die("%s: %m", log->path);
    if (flock(log->fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            cli_die("%s: another run is writing this log; wait for it, or name another --log",
                    log->path);
        cli_die("%s: cannot lock it: %m", log->path);
    }
    if (fstat(log->fd, &status) != 0)
        cli_die("%s: %m", log->path);
    return (size_t)status.st_size;
}

/* One row is one line, so that a torn row is never more than the last line. */
static void write_line(struct log *log, char *line, bool is_logged)
{
    size_t length = strlen(cli_need(line));
    struct gp_error err;
    for (size_t i = 0; i + 1 < length; i++)
        if (line[i] == '\n' || line[i] == '\r')
            line[i] = ' ';
    if (is_logged && gp_file_write(log->fd, log->path, line, length, &err) != GP_OK)
        cli_die("%s%s", err.message,
                ftruncate(log->fd, log->size) == 0 ? "" : "; the last line may be torn");
    log->size += is_logged ? (off_t)length : 0;
    if (fputs(line, stdout) < 0 || fflush(stdout) != 0)
        cli_die("cannot write to standard output: %m");
    free(line);
}

struct log *log_open(const char *path, const struct gp_row *header, const struct gp_row *needed,
                     log_visitor *visit, void *context)
{
    struct log *log = cli_need(calloc(1, sizeof *log));
    log->path = path;
    size_t size = path ? open_locked(log) : 0;
    if (size > 0) {
        char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, log->fd, 0);
        if (text == MAP_FAILED)
            cli_die("%s: %m", path);
        read_lines(log, text, size, header, needed, visit, context);
        munmap(text, size);
    }
    if ((off_t)size > log->size) {
        gp_log(GP_LOG_WARNING, "%s: cut off a torn last line", path);
        if (ftruncate(log->fd, log->size) != 0)
            cli_die("%s: %m", path);
    }
    bool is_new = log->header.count == 0;
    if (is_new)
        gp_row_merge(&log->header, header);
    write_line(log, gp_table_format(&log->header, NULL), path && is_new);
    return log;
}

void log_append(struct log *log, const struct gp_row *row)
{
    write_line(log, gp_table_format(&log->header, row), log->path != NULL);
}

void log_close(struct log *log)
{
    if (log->path && ((fsync(log->fd) != 0 && errno != EINVAL) || close(log->fd) != 0))
        cli_die("%s: %m", log->path);
    gp_row_free(&log->header);
    free(log);
}
