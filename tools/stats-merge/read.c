/* Reading statistics in every form, the warnings among them, and tables of places. */
#include "stats.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>

enum { INPUT_BYTES = 1 << 30 };
/* Small enough that no sum over an input of that size overflows. */
#define LARGEST_COUNT INT64_C(4294967295)

static const char info[] = "[HIPIFY] info: ";

/* The spellings of 2018, and those of 2025. */
static const char *const renamed[][2] = {
    {"mem", "memory"},
    {"kern", "kernel_launch"},
    {"coord_func", "device_function"},
    {"math_func", "device_function"},
    {"device_func", "device_function"},
    {"special_func", "device_function"},
    {"ctx", "context"},
    {"exec", "execution"},
    {"err", "error"},
    {"def", "define"},
    {"tex", "texture"},
    {"gl", "openGL"},
    {"d3d9", "D3D9"},
    {"d3d10", "D3D10"},
    {"d3d11", "D3D11"},
    {"vdpau", "VDPAU"},
    {"egl", "EGL"},
    {"CUBLAS API", "cuBLAS API"},
    {"CURAND API", "cuRAND API"},
    {"CUDNN API", "cuDNN API"},
    {"CUFFT API", "cuFFT API"},
};

struct reader {
    struct report *report;
    const char *path;
    int64_t line, block_line;
    bool understood; /* some line was */

    /* The block being read, if any. */
    struct record *record;
    bool is_csv;
    unsigned figures_seen;
    int side, section;     /* section is -1 among the first rows */
    struct gp_row aliases; /* hipify-perl's CUDA names, by the HIP name that they share */
    struct tally *shared;  /* and the count of each such HIP name */
};

static char *after(char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static void check(const struct reader *reader, enum gp_status status, const struct gp_error *err)
{
    if (status != GP_OK)
        cli_die("%s:%" PRId64 ": %s", reader->path, reader->line, err->message);
}

static int64_t read_count(const struct reader *reader, const char *name, const char *text)
{
    struct gp_error err;
    int64_t count;
    check(reader, gp_text_integer(name, text, 0, LARGEST_COUNT, &count, &err), &err);
    return count;
}

/* ---- Blocks of statistics */

static void check_block(const struct reader *reader)
{
    const struct record *record = reader->record;
    for (int i = 0; i < FIGURES; i++) {
        bool is_needed = i == CONVERTED_REFS || i == TOTAL_LINES;
        if (is_needed && !(reader->figures_seen >> i & 1))
            cli_die("%s:%" PRId64 ": the statistics of '%s' lack \"%s\"; was the file cut short?",
                    reader->path, reader->block_line, record->file, figure_names[i].key);
    }
    for (int side = 0; side < SIDES; side++) {
        int64_t sum = 0;
        for (struct tally *it = record->tallies[side][BY_NAME]; it; it = it->hh.next)
            sum += it->count;
        /* hipify-perl, which gives no bytes, also counts launches and device functions, unnamed. */
        bool has_unnamed = record->figures[TOTAL_BYTES] == 0 && sum < record->figures[side];
        if (sum != record->figures[side] && !has_unnamed)
            cli_remark("%s:%" PRId64 ": warning: '%s' has %" PRId64 " %s refs, but their names "
                       "add up to %" PRId64,
                       reader->path, reader->block_line, record->file, record->figures[side],
                       side_names[side], sum);
    }
}

static void end_block(struct reader *reader)
{
    struct record *record = reader->record;
    if (!record)
        return;
    for (struct tally *it = reader->shared; it; it = it->hh.next)
        tally_add(&record->tallies[CONVERTED][BY_NAME], gp_row_get(&reader->aliases, it->name),
                  it->count);
    tally_free(&reader->shared);
    gp_row_free(&reader->aliases);
    bool is_aggregate = strcmp(record->file, "GLOBAL") == 0 || strcmp(record->file, "global") == 0;
    if (!is_aggregate && !record->failed)
        check_block(reader);
    if (is_aggregate)
        record_free(record);
    else
        report_add_record(reader->report, record);
    reader->record = NULL;
}

static bool read_title(struct reader *reader, char *text, bool is_csv)
{
    static const char ending[] = "' statistics:";
    size_t length = strlen(text), tail = strlen(ending);
    char *name = after(text, "file '");
    if (!name || strlen(name) < tail || strcmp(text + length - tail, ending) != 0) {
        if (strcmp(text, "TOTAL statistics:") != 0)
            return false;
        end_block(reader);
        return true;
    }
    end_block(reader);
    reader->record = cli_need(calloc(1, sizeof *reader->record));
    reader->record->file = cli_need(strndup(name, strlen(name) - tail));
    reader->is_csv = is_csv;
    reader->block_line = reader->line;
    reader->figures_seen = 0;
    reader->side = CONVERTED;
    reader->section = -1;
    return true;
}

/* The CSV gives both sides the same headings, and since 2025 leaves out a side with no refs. */
static bool read_csv_heading(struct reader *reader, const char *text)
{
    for (int section = 0; section < SECTIONS; section++) {
        if (strcmp(text, section_names[section].csv) != 0)
            continue;
        if (section <= reader->section || reader->record->figures[CONVERTED_REFS] == 0)
            reader->side = UNCONVERTED;
        reader->section = section;
        return true;
    }
    return false;
}

static bool read_text_heading(struct reader *reader, char *text)
{
    for (int side = 0; side < SIDES; side++) {
        const char *rest = after(text, side_names[side]);
        for (int section = 0; rest && *rest && section < SECTIONS; section++) {
            if (strcmp(rest + 1, section_names[section].text) == 0) {
                reader->side = side;
                reader->section = section;
                return true;
            }
        }
    }
    return false;
}

static bool read_figure(struct reader *reader, const char *key, const char *value)
{
    for (int i = 0; i < FIGURES; i++) {
        if (strcmp(key, figure_names[i].key) != 0)
            continue;
        reader->figures_seen |= 1u << i;
        if (i != CENTISECONDS) {
            /* hipify-clang prints the size of a file that it could not read as it finds it. */
            reader->record->figures[i] =
                reader->record->failed ? 0 : read_count(reader, key, value);
            return true;
        }
        struct gp_error err;
        double seconds;
        check(reader, gp_text_real(key, value, &seconds, &err), &err);
        reader->record->figures[i] = llround(fmin(fmax(seconds * 100, 0), LARGEST_COUNT));
        return true;
    }
    return key[0] && key[strlen(key) - 1] == '%';
}

/* hipify-perl counts by HIP name, and shows that one count beside each of its CUDA names. */
static void add_alias(struct reader *reader, const char *cuda, const char *hip, int64_t count)
{
    if (tally_get(reader->shared, hip) == 0) {
        tally_add(&reader->shared, hip, count);
        gp_row_set(&reader->aliases, hip, cuda);
        return;
    }
    char *both = cli_need(gp_text_format("%s or %s", gp_row_get(&reader->aliases, hip), cuda));
    gp_row_set(&reader->aliases, hip, both);
    free(both);
}

static void read_entry(struct reader *reader, char *key, const char *value)
{
    int64_t count = read_count(reader, key, value);
    char *arrow = strstr(key, " => ");
    const char *name = key;
    if (count == 0)
        return;
    if (arrow) {
        *arrow = '\0';
        add_alias(reader, key, arrow + strlen(" => "), count);
        return;
    }
    for (size_t i = 0; i < GP_COUNT(renamed) && reader->section != BY_NAME; i++)
        if (strcmp(key, renamed[i][0]) == 0)
            name = renamed[i][1];
    tally_add(&reader->record->tallies[reader->side][reader->section], name, count);
}

static bool read_row(struct reader *reader, char *text)
{
    char *mark = strrchr(text, reader->is_csv ? ';' : ':');
    if (!mark)
        return false;
    *mark = '\0';
    const char *value = trim(mark + 1);
    if (reader->section < 0)
        return read_figure(reader, text, value);
    /* Among the text, a line with no number is some other program's. */
    if (!reader->is_csv && (!*value || value[strspn(value, "0123456789")]))
        return false;
    read_entry(reader, text, value);
    return true;
}

/* ---- Warnings */

static const char *warning_kind(const char *reason)
{
    static const char *const kinds[] = {"deprecated", "removed", "experimental"};
    for (size_t i = 0; i < GP_COUNT(kinds); i++)
        if (strstr(reason, kinds[i]))
            return kinds[i];
    return "unsupported";
}

/* The name that a warning is about: hipify-perl's follows a colon, hipify-clang's is quoted. */
static char *warning_name(const char *reason)
{
    const char *label = strstr(reason, "identifier: "), *quote = strpbrk(reason, "'\"");
    const char *name = label ? strchr(label, ' ') + 1 : quote ? quote + 1 : reason;
    return cli_need(strndup(name, strcspn(name, " '\":;,")));
}

/* FILE:LINE: warning: REASON, or with a column after the line. */
static bool read_warning(struct reader *reader, char *text)
{
    char *reason = strstr(text, ": warning: "), *ours = after(text, "hipify: ");
    if (!reason)
        return false;
    *reason = '\0';
    struct place place = {.file = ours ? ours : text, .reason = reason + strlen(": warning: ")};
    for (int numbers = 0; numbers < 2; numbers++) {
        char *colon = strrchr(place.file, ':'), *end = NULL;
        int64_t number = colon ? strtoll(colon + 1, &end, 10) : 0;
        if (number <= 0 || *end)
            break;
        place.line = number;
        *colon = '\0';
    }
    if (place.line) {
        place.kind = (char *)warning_kind(place.reason);
        place.name = warning_name(place.reason);
        report_add_place(reader->report, &place);
        free(place.name);
    }
    return place.line != 0;
}

/* ---- Inputs */

/* A log may hold a terminal's colours. */
static void drop_colours(char *line)
{
    for (char *code; (code = strstr(line, "\033["));) {
        const char *rest = code + 2 + strspn(code + 2, "0123456789;");
        rest += *rest != '\0';
        memmove(line = code, rest, strlen(rest) + 1);
    }
}

/* A spreadsheet pads each row with empty cells, and may quote the others. */
static char *unpad(char *text)
{
    size_t length = strlen(text);
    while (length && text[length - 1] == ';')
        text[--length] = '\0';
    if (length < 2 || *text != '"')
        return text;
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != '"' || (from[1] == '"' && *++from))
            *to++ = *from;
    *to = '\0';
    return trim(text);
}

static bool read_line(struct reader *reader, char *line)
{
    drop_colours(line);
    bool is_indented = line[0] == ' ';
    char *text = unpad(trim(line)), *heading = after(text, info);
    if (read_title(reader, heading ? heading : text, !heading) || read_warning(reader, text))
        return true;
    if (!reader->record || after(text, "warning: "))
        return false;
    if (strcmp(text, failure_line) == 0)
        return reader->record->failed = true;
    if (heading)
        return read_text_heading(reader, heading);
    if (!reader->is_csv)
        return is_indented && read_row(reader, text);
    if (*text && !read_csv_heading(reader, text) && !read_row(reader, text))
        cli_die("%s:%" PRId64 ": \"%s\" is not a row of hipify's statistics", reader->path,
                reader->line, text);
    return true;
}

static void read_statistics(struct report *report, const char *path, char *text)
{
    struct reader reader = {.report = report, .path = path};
    bool is_empty = text[strspn(text, " \t\r\n")] == '\0';
    const char *ending = strchr(text, '\n') ? "\n" : "\r";
    for (char *line; (line = strsep(&text, ending));) {
        reader.line++;
        reader.understood |= read_line(&reader, line);
    }
    end_block(&reader);
    if (!reader.understood && !is_empty)
        cli_die("%s: holds no porting statistics; make them with hipify --o-stats FILE", path);
}

static void read_place(struct report *report, const struct gp_row *row)
{
    struct place place = {
        .file = (char *)gp_row_get(row, "file"),
        .name = (char *)gp_row_get(row, "name"),
        .kind = (char *)gp_row_get(row, "kind"),
        .reason = (char *)gp_row_get(row, "reason"),
        .remedy = (char *)gp_row_get(row, "remedy"),
        .source = (char *)gp_row_get(row, "source"),
        .unit = (char *)gp_row_get(row, "unit"),
        .status = gp_row_has(row, "status") ? (char *)gp_row_get(row, "status") : NULL,
    };
    if (*gp_row_get(row, "line"))
        place.line = read_count(&(struct reader){.path = row->file, .line = row->line}, "line",
                                gp_row_get(row, "line"));
    if (!*place.name)
        place.name = place.kind;
    report_add_place(report, &place);
}

static void read_fact(struct report *report, const struct gp_row *row)
{
    report_add_fact(report, gp_row_get(row, "fact"), gp_row_get(row, "value"));
}

/* False, having read nothing, unless the text is a table with the `known` columns. */
static bool read_table(struct report *report, const char *path, char *text,
                       const char *const *known,
                       void (*take)(struct report *, const struct gp_row *))
{
    FILE *stream = cli_need(fmemopen(text, strlen(text), "r"));
    struct gp_table *table;
    struct gp_error err;
    bool is_open = gp_table_open_stream(stream, path, known, &table, &err) == GP_OK;
    bool fits = is_open;
    for (int i = 0; known[i] && fits; i++)
        fits = gp_row_has(gp_table_header(table), known[i]);
    if (fits) {
        struct gp_row row = {0};
        report->is_checked |= gp_row_has(gp_table_header(table), "status");
        while (gp_table_next(table, &row, &err))
            take(report, &row);
        cli_check(err.status, &err);
        gp_row_free(&row);
    }
    if (is_open)
        gp_table_close(table);
    fclose(stream);
    return fits;
}

void read_input(struct report *report, const char *path)
{
    struct gp_error err;
    char *text;
    size_t size;
    cli_check(gp_file_read_text(path, INPUT_BYTES, &text, &size, &err), &err);
    static const char *const places[] = {"file", "line", "reason", NULL};
    static const char *const facts[] = {"fact", "value", NULL};
    if (!read_table(report, path, text, places, read_place) &&
        !read_table(report, path, text, facts, read_fact))
        read_statistics(report, path, text + gp_text_mark_bytes(text));
    free(text);
}
