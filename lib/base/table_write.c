#include "base/table.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

bool gp_table_needs_guard(const char *text)
{
    /* Text that already looks guarded is guarded again, so that it reads back whole. */
    text += strspn(text, "'");
    bool is_number = text[strspn(text, "0123456789+-.eEi")] == '\0';
    return *text && strchr("=+-@\t\r", *text) && !is_number;
}

static void write_cell(FILE *out, const char *text, bool is_alone)
{
    size_t length = strlen(text);
    bool is_guarded = gp_table_needs_guard(text);
    bool is_quoted = strpbrk(text, ",;\"\t\r\n") ||
                     (length ? text[0] == ' ' || text[length - 1] == ' ' : is_alone);
    if (is_quoted)
        fputc(CSV_QUOTE, out);
    if (is_guarded)
        fputc('\'', out);
    for (; *text; text++) {
        if (*text == CSV_QUOTE)
            fputc(CSV_QUOTE, out);
        fputc(*text, out);
    }
    if (is_quoted)
        fputc(CSV_QUOTE, out);
}

char *gp_table_format(const struct gp_row *header, const struct gp_row *row)
{
    char *line = NULL;
    size_t size;
    FILE *out = open_memstream(&line, &size);
    if (!out)
        return NULL;
    for (size_t i = 0; i < header->count; i++) {
        const char *name = header->cells[i].name;
        if (i > 0)
            fputc(',', out);
        write_cell(out, row ? gp_row_get(row, name) : name, header->count == 1);
    }
    fputc('\n', out);
    if (fclose(out) != 0 || header->failed || (row && row->failed)) {
        free(line);
        return NULL;
    }
    return line;
}

enum gp_status gp_table_write(FILE *stream, const struct gp_row *header, const struct gp_row *row,
                              struct gp_error *err)
{
    char *line = gp_table_format(header, row);
    if (!line)
        return gp_fail_memory(err);
    enum gp_status status = fputs(line, stream) < 0 ? gp_fail_errno(err, "cannot write") : GP_OK;
    free(line);
    return status;
}
