/* Files of any size, line by line in constant memory, and which reader they are for. */
#include "kshapes.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LINE = GP_TABLE_ROW_BYTES, BLOCK = 1 << 16 };

const char *const format_names[] = {"auto", "log", "benchdnn", "arm", "table", NULL};

struct source {
    struct place place;
    int fd;
    bool is_drained, follows_cr;
    size_t start, end; /* of the bytes not yet taken */
    char bytes[MOST_LINE + BLOCK + 2];
};

static void fill(struct source *source)
{
    memmove(source->bytes, source->bytes + source->start, source->end - source->start);
    source->end -= source->start;
    source->start = 0;
    ssize_t got = TEMP_FAILURE_RETRY(read(source->fd, source->bytes + source->end, BLOCK));
    if (got < 0)
        cli_die("%s: %m", source->place.file);
    source->is_drained = got == 0;
    source->end += (size_t)got;
    source->bytes[source->end] = '\0';
}

struct source *source_open(const char *path)
{
    struct gp_error err;
    struct source *source = cli_need(calloc(1, sizeof *source));
    source->place.file = path;
    source->fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0)
        cli_die("%s: %m", path);
    while (source->end < BLOCK && !source->is_drained)
        fill(source);
    if (starts(source->bytes, "\x1f\x8b"))
        cli_die("%s: this is compressed; pipe it through zcat", path);
    /* Only its first character, since a crash can leave NULs within a log. */
    cli_check(gp_text_check(path, source->bytes, source->end < 2 ? source->end : 2, &err), &err);
    source->start = gp_text_mark_bytes(source->bytes);
    return source;
}

struct place source_place(const struct source *source)
{
    return source->place;
}

void source_close(struct source *source)
{
    close(source->fd);
    free(source);
}

/* The first CR or LF that is not yet taken; null if there is none. Lines may hold NULs. */
static char *find_end(struct source *source)
{
    char *at = source->bytes + source->start, *end = source->bytes + source->end;
    if (source->follows_cr && at < end) {
        source->start += *at == '\n';
        at += *at == '\n';
        source->follows_cr = false;
    }
    while (at < end && !*(at += strcspn(at, "\r\n")))
        at++;
    return at < end ? at : NULL;
}

char *source_line(struct source *source, size_t *length)
{
    char *end;
    source->place.line++;
    while (!(end = find_end(source))) {
        if (source->end - source->start > MOST_LINE)
            cli_die("%s:%" PRId64 ": the line is longer than the limit of %d bytes",
                    source->place.file, source->place.line, MOST_LINE);
        if (!source->is_drained)
            fill(source);
        else if (source->start < source->end)
            source->bytes[source->end++] = '\n';
        else
            return NULL;
    }
    source->follows_cr = *end == '\r';
    char *line = source->bytes + source->start;
    source->start = (size_t)(end + 1 - source->bytes);
    while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    *length = (size_t)(end - line);
    return line;
}

static ssize_t read_rest(void *cookie, char *bytes, size_t size)
{
    struct source *source = cookie;
    if (source->start == source->end && !source->is_drained)
        fill(source);
    if (size > source->end - source->start)
        size = source->end - source->start;
    memcpy(bytes, source->bytes + source->start, size);
    source->start += size;
    return (ssize_t)size;
}

static void read_table(struct source *source, struct tally *tally)
{
    struct gp_error err;
    struct gp_table *table;
    struct gp_row row = {0};
    FILE *stream = cli_need(fopencookie(source, "r", (cookie_io_functions_t){.read = read_rest}));
    cli_check(gp_table_open_stream(stream, source->place.file, gp_columns, &table, &err), &err);
    cli_check_columns(source->place.file, gp_table_header(table));
    while (gp_table_next(table, &row, &err))
        tally_row(tally, &row);
    cli_check(err.status, &err);
    gp_table_close(table);
    fclose(stream);
}

/* M,N,K,B with no header. Older lists lack B. */
static void read_arm(struct source *source, struct tally *tally)
{
    static const char *const names[] = {"m", "n", "k", "batch"};
    size_t length;
    for (char *line; (line = source_line(source, &length));) {
        struct gp_row row = {.file = source->place.file, .line = source->place.line};
        size_t count = 0;
        for (char *rest, *cell = strtok_r(line, ",; \t\"\r", &rest); cell;
             cell = strtok_r(NULL, ",; \t\"\r", &rest))
            if (count++ < GP_COUNT(names))
                gp_row_add(&row, names[count - 1], cell);
        if (count != 0 && count != 3 && count != 4)
            cli_die("%s:%" PRId64 ": a shape of Arm's tuner is M,N,K,B, and this has %zu fields",
                    row.file, row.line, count);
        if (count)
            tally_row(tally, &row);
    }
}

static enum gp_status convert_trace(char *text, struct gp_row *row, struct gp_error *err)
{
    for (char *rest, *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (!gp_row_set_word(row, word))
            return gp_fail(err, "the line has a word that is not KEY=VALUE");
    return GP_OK;
}

static bool trace_line(struct log *log, char *line, size_t length)
{
    static const char mark[] = "gpuport call: ";
    char *call = strstr(line, mark);
    if (call)
        tally_call(log->tally, log->place, convert_trace, call + strlen(mark),
                   length - (size_t)(call + strlen(mark) - line));
    return call;
}

/* A log may hold several libraries' lines, and the application's own. */
static void read_log(struct source *source, struct tally *tally)
{
    static bool (*const readers[])(struct log *, char *, size_t) = {
        cublas_line,          cudnn_line,         cublaslt_line, onednn_line,    rocblas_bench_line,
        rocblas_profile_line, rocblas_trace_line, miopen_line,   tunableop_line, trace_line};
    struct log log = {.tally = tally};
    size_t length, recent = 0;
    for (char *line; (line = source_line(source, &length));) {
        log.place = source->place;
        for (size_t tried = 0; tried < GP_COUNT(readers) && !readers[recent](&log, line, length);
             tried++)
            recent = (recent + 1) % GP_COUNT(readers);
    }
    cublas_end(&log);
    cudnn_end(&log);
}

static bool has_header(char *text, size_t size)
{
    struct gp_table *table;
    FILE *stream = cli_need(fmemopen(text, size, "r"));
    bool found = gp_table_open_stream(stream, "", gp_columns, &table, NULL) != GP_INVALID &&
                 table && gp_table_header(table)->count > 0;
    gp_table_close(table);
    fclose(stream);
    return found;
}

static enum format detect(struct source *source)
{
    static const char *const marks[] = {"I! cuBLAS",      "I! CuDNN",
                                        "[cublasLt]",     "[HIPBLASLT]",
                                        "blas-bench ",    "blaslt-bench ",
                                        "function: ",     "rocblas_create_handle",
                                        ",atomics_",      "MIOpenDriver ",
                                        "TunableOp_",     "_verbose,",
                                        "gpuport call: ", NULL};
    char *text = source->bytes + source->start;
    for (int i = 0; marks[i]; i++)
        if (strstr(text, marks[i]))
            return FORMAT_LOG;
    if (source->start < source->end && has_header(text, source->end - source->start))
        return FORMAT_TABLE;

    while (*(text += strspn(text, " \t\r\n")) == '#')
        text += strcspn(text, "\n");
    size_t digits = strspn(text, "0123456789"), key = strspn(text, "gmbicodhwksp");
    size_t word = strcspn(text, " \t\r\n");
    if (digits && strspn(text, "0123456789,;. \t\r") == strcspn(text, "\n") &&
        strcspn(text, ",;\t") < strcspn(text, "\n"))
        return FORMAT_ARM;
    bool is_option = starts(text, "--") && text[2] >= 'a' && text[2] <= 'z';
    bool is_matmul = digits && text[digits] == 'x' && memchr(text, ':', word);
    bool is_keyed = key && strspn(text + key, "0123456789") && memmem(text, word, "oc", 2);
    return is_option || is_matmul || is_keyed ? FORMAT_BENCHDNN : FORMAT_LOG;
}

void source_read(const char *path, enum format format, struct tally *tally)
{
    static void (*const readers[])(struct source *, struct tally *) = {
        [FORMAT_LOG] = read_log,
        [FORMAT_BENCHDNN] = benchdnn_read,
        [FORMAT_ARM] = read_arm,
        [FORMAT_TABLE] = read_table,
    };
    struct source *source = source_open(path);
    double before = tally_calls(tally);
    if (format == FORMAT_AUTO)
        format = detect(source);
    readers[format](source, tally);
    if (format == FORMAT_LOG && tally_calls(tally) == before)
        cli_die("%s: there is no BLAS call in it, and no header row that names m, n and k; "
                "kshapes(1) says how to record a log",
                path);
    source_close(source);
}
