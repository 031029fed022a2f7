#include "base/table.h"

#include "base/text.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

struct gp_table {
    FILE *stream;
    bool owns_stream;
    const char *name;
    struct csv_parser parser;
    struct gp_row names;  /* by position; a column with no name is dropped */
    struct gp_row header; /* the named columns */
    struct gp_row record; /* the cells being parsed, as yet unnamed */
    bool record_ended;
    int64_t line, record_line;
    size_t length; /* of `text` */
    char text[GP_TABLE_ROW_BYTES + 2];
};

static void on_cell(void *data, size_t size, void *context)
{
    struct gp_table *table = context;
    char *text = data;
    while (size > 0 && strchr(" \t", text[size - 1]))
        text[--size] = '\0';
    const char *start = size ? text + strspn(text, " \t") : "";
    if (table->record.count <= GP_TABLE_COLUMNS)
        gp_row_add(&table->record, "", start + (*start == '\'' && gp_table_needs_guard(start)));
}

static void on_record(int terminator, void *context)
{
    (void)terminator;
    ((struct gp_table *)context)->record_ended = true;
}

static int is_blank(unsigned char byte)
{
    return byte == ' ';
}

/* Reads one line, ended by LF or CR, of at most `limit` bytes. Its length is 0 at the end. */
static enum gp_status read_line(struct gp_table *table, size_t limit, struct gp_error *err)
{
    bool after_cr = table->length > 0 && table->text[table->length - 1] == '\r';
    size_t length = 0;
    int byte = getc_unlocked(table->stream);
    if (after_cr && byte == '\n')
        byte = getc_unlocked(table->stream);
    table->line++;
    for (; byte != EOF; byte = getc_unlocked(table->stream)) {
        if (length >= limit)
            return gp_fail(err, "the row is longer than the limit of %d bytes", GP_TABLE_ROW_BYTES);
        table->text[length++] = (char)byte;
        if (byte == '\n' || byte == '\r' || byte == '\0')
            break;
    }
    if (ferror(table->stream))
        return gp_fail_as(err, GP_HOST, "%m");
    GP_TRY(gp_text_check(NULL, table->text, length, err));
    if (byte == EOF && length > 0)
        table->text[length++] = '\n';
    table->text[length] = '\0';
    table->length = length;
    return GP_OK;
}

static bool parse(struct gp_table *table, const char *text)
{
    size_t length = strlen(text);
    return csv_parse(&table->parser, text, length, on_cell, on_record, table) == length;
}

static void start_record(struct gp_table *table)
{
    gp_row_free(&table->record);
    table->record_ended = false;
    table->record_line = table->line + 1;
}

static bool is_empty(const struct gp_row *record)
{
    for (size_t i = 0; i < record->count; i++)
        if (*record->cells[i].text)
            return false;
    return true;
}

/* "Trans A", "transA" and "Time (ms)" are trans_a and time_ms. */
static int find_known(const char *const *known, const char *name)
{
    static const char gaps[] = " _-()";
    for (int i = 0; known[i]; i++)
        for (const char *a = known[i], *b = name;; a++, b++) {
            a += strspn(a, gaps);
            b += strspn(b, gaps);
            if (*a != (*b >= 'A' && *b <= 'Z' && *a != *b ? *b | 0x20 : *b))
                break;
            if (!*a)
                return i;
        }
    return -1;
}

/* A title such as "Device,H100" names a column without being a header. */
static bool is_caption(const struct gp_row *record)
{
    static const char *const subjects[] = {"name", "device", "driver", "timestamp", "status", NULL};
    size_t filled = 0;
    for (size_t i = 0; i < record->count; i++)
        filled += *record->cells[i].text != '\0';
    return filled == 2 && gp_text_find(subjects, record->cells[0].text) >= 0;
}

/* Parses the line with this separator, and counts the known names among its cells. */
static size_t count_names(struct gp_table *table, const char *line, char separator,
                          const char *const *known)
{
    csv_fini(&table->parser, NULL, NULL, NULL);
    csv_set_delim(&table->parser, (unsigned char)separator);
    gp_row_free(&table->record);
    table->record_ended = false;
    if (!parse(table, line) || !table->record_ended)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < table->record.count; i++) {
        const char *name = table->record.cells[i].text;
        count += known ? find_known(known, name) >= 0 : *name != '\0';
    }
    return known && count == 1 && is_caption(&table->record) ? 0 : count;
}

/* Whether the current line is the header. If so, the parser has its separator. */
static bool parse_header(struct gp_table *table, const char *const *known)
{
    const char *line = table->text + gp_text_mark_bytes(table->text);
    char best = 0;
    size_t most = 0;
    for (const char *separator = ",;\t"; *separator; separator++) {
        size_t count = count_names(table, line, *separator, known);
        if (count > most) {
            most = count;
            best = *separator;
        }
    }
    return most > 0 && count_names(table, line, best, known) > 0;
}

static enum gp_status name_columns(struct gp_table *table, const char *const *known,
                                   struct gp_error *err)
{
    if (table->record.count > GP_TABLE_COLUMNS)
        return gp_fail(err, "there are more than %d columns", GP_TABLE_COLUMNS);
    for (size_t i = 0; i < table->record.count; i++) {
        const char *name = table->record.cells[i].text;
        int index = known ? find_known(known, name) : -1;
        if (index >= 0)
            name = known[index];
        if (gp_row_has(&table->header, name))
            return gp_fail(err, "column \"%.40s\" appears twice; remove one", name);
        gp_row_add(&table->names, name, "");
        if (*name)
            gp_row_add(&table->header, name, "");
    }
    table->header.file = table->name;
    table->header.line = table->line;
    return table->names.failed || table->header.failed ? gp_fail_memory(err) : GP_OK;
}

static enum gp_status read_header(struct gp_table *table, const char *const *known,
                                  struct gp_error *err)
{
    int titles = 0;
    while (titles <= GP_TABLE_TITLE_LINES) {
        GP_TRY(read_line(table, GP_TABLE_ROW_BYTES, err));
        if (table->length == 0)
            break;
        if (parse_header(table, known))
            return name_columns(table, known, err);
        titles += table->text[strspn(table->text, " \t\r\n,;\xef\xbb\xbf")] != '\0';
    }
    if (titles == 0)
        return GP_OK;
    table->line = 1;
    if (!known)
        return gp_fail(err, "there is no header row");
    return gp_fail(err, "there is no header row; it must name the columns, such as %s", known[0]);
}

enum gp_status gp_table_open_stream(FILE *stream, const char *name, const char *const *known,
                                    struct gp_table **table, struct gp_error *err)
{
    struct gp_table *opened = calloc(1, sizeof *opened);
    *table = NULL;
    if (!opened)
        return gp_fail_memory(err);
    opened->stream = stream;
    opened->name = name;
    csv_init(&opened->parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_space_func(&opened->parser, is_blank);
    enum gp_status status = read_header(opened, known, err);
    if (status != GP_OK) {
        gp_error_locate(err, name, status == GP_HOST ? 0 : opened->line);
        gp_table_close(opened);
        return status;
    }
    *table = opened;
    return GP_OK;
}

enum gp_status gp_table_open(const char *path, const char *const *known, struct gp_table **table,
                             struct gp_error *err)
{
    if (strcmp(path, "-") == 0)
        return gp_table_open_stream(stdin, path, known, table, err);
    FILE *stream = fopen(path, "re");
    *table = NULL;
    if (!stream)
        return gp_fail_errno(err, path);
    enum gp_status status = gp_table_open_stream(stream, path, known, table, err);
    if (status == GP_OK)
        (*table)->owns_stream = true;
    else
        fclose(stream);
    return status;
}

const struct gp_row *gp_table_header(const struct gp_table *table)
{
    return &table->header;
}

/* Reads the lines of one record. At the end of the file, record_ended stays false. */
static enum gp_status read_record(struct gp_table *table, struct gp_error *err)
{
    start_record(table);
    for (size_t size = 0; !table->record_ended; size += table->length) {
        GP_TRY(read_line(table, size < GP_TABLE_ROW_BYTES ? GP_TABLE_ROW_BYTES - size : 0, err));
        if (table->length == 0)
            return size == 0 ? GP_OK : gp_fail(err, "a quoted cell is never closed");
        if (!parse(table, table->text) || table->record.failed)
            return gp_fail_memory(err);
    }
    return GP_OK;
}

static enum gp_status name_cells(const struct gp_table *table, struct gp_row *row,
                                 struct gp_error *err)
{
    const struct gp_row *record = &table->record, *names = &table->names;
    for (size_t i = names->count; i < record->count; i++)
        if (*record->cells[i].text)
            return gp_fail(err,
                           "the row has %zu cells and the header %zu; quote a cell that holds the "
                           "separator",
                           record->count, names->count);
    for (size_t i = 0; i < names->count; i++)
        if (*names->cells[i].name)
            gp_row_add(row, names->cells[i].name, i < record->count ? record->cells[i].text : "");
    row->file = table->name;
    row->line = table->record_line;
    return row->failed ? gp_fail_memory(err) : GP_OK;
}

/* Rows that hold no data: a header again, as cat leaves it, a code fence, a spreadsheet's sums. */
static bool is_aside(const struct gp_table *table)
{
    static const char *const sums[] = {"total", "total:", "totals", "grand total", "sum", NULL};
    const struct gp_row *record = &table->record, *names = &table->names;
    if (is_empty(record) || (record->count == 1 && strcmp(record->cells[0].text, "```") == 0))
        return true;
    const char *first = record->cells[0].text;
    bool is_op = gp_text_same(names->cells[0].name, "op") && strcmp(first, "sum") == 0;
    if (gp_text_find(sums, first) >= 0 && !is_op && gp_row_has(names, "m") &&
        !gp_row_has(names, "config")) {
        gp_log(GP_LOG_WARNING,
               "%s:%" PRId64 ": the row \"%s\" is taken for sums, and skipped; rename it if it is "
               "a shape",
               table->name, table->record_line, first);
        return true;
    }
    bool is_header = record->count == names->count && names->count > 1;
    for (size_t i = 0; is_header && i < names->count; i++) {
        const char *text = record->cells[i].text;
        text += gp_text_mark_bytes(text);
        is_header = find_known((const char *const[]){names->cells[i].name, NULL}, text) == 0 ||
                    gp_text_same(names->cells[i].name, text);
    }
    return is_header;
}

bool gp_table_next(struct gp_table *table, struct gp_row *row, struct gp_error *err)
{
    gp_row_free(row);
    do
        err->status = read_record(table, err);
    while (err->status == GP_OK && table->record_ended && is_aside(table));
    if (err->status == GP_OK && !table->record_ended)
        return false;
    if (err->status == GP_OK)
        err->status = name_cells(table, row, err);
    if (err->status != GP_OK)
        gp_error_locate(err, table->name, table->record_line);
    return err->status == GP_OK;
}

void gp_table_close(struct gp_table *table)
{
    if (!table)
        return;
    if (table->owns_stream)
        fclose(table->stream);
    csv_free(&table->parser);
    gp_row_free(&table->names);
    gp_row_free(&table->header);
    gp_row_free(&table->record);
    free(table);
}
