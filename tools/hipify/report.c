/* Warnings, on standard error and as a table. */
#include "output.h"

#include "base/text.h"

enum { LONGEST_SOURCE = 240 };

static const char *const columns[] = {"file", "line", "name", "kind", "reason", "remedy", "source"};

static void write_row(FILE *table, const char *const cells[GP_COUNT(columns)])
{
    struct gp_row row = {0};
    struct gp_error err;
    for (size_t i = 0; i < GP_COUNT(columns); i++)
        gp_row_add(&row, columns[i], cells ? cells[i] : "");
    cli_check(gp_table_write(table, &row, cells ? &row : NULL, &err), &err);
    gp_row_free(&row);
}

void report_header(FILE *table)
{
    write_row(table, NULL);
}

static int by_place(const void *a, const void *b)
{
    const struct warning *first = a, *second = b;
    return first->offset != second->offset ? first->offset - second->offset
                                           : first->order - second->order;
}

static void print_warning(const struct unit *unit, const struct warning *warning, int line)
{
    bool lacks_target = strstr(warning->reason, "is unsupported") && !strchr(warning->name, ' ');
    bool is_old = strcmp(warning->kind, "deprecated") == 0 || strcmp(warning->kind, "removed") == 0;
    if (unit->options->persona != AS_PERL)
        cli_remark("%s:%d: warning: '%s' %s; %s", unit->path, line, warning->name, warning->reason,
                   warning->remedy);
    else if (lacks_target)
        fprintf(stderr, "  %s:%d: warning: unsupported ROCm HIP identifier: %s\n", unit->path, line,
                warning->name);
    else if (is_old)
        fprintf(stderr, "  %s:%d: warning: %s CUDA identifier: %s\n", unit->path, line,
                warning->kind, warning->name);
    else
        fprintf(stderr, "  %s:%d: warning: '%s' %s; %s\n", unit->path, line, warning->name,
                warning->reason, warning->remedy);
}

static void add_row(FILE *table, const struct unit *unit, const struct warning *warning, int line,
                    const char *text)
{
    char number[16], source[LONGEST_SOURCE];
    text += strspn(text, " \t");
    size_t length = strnlen(text, sizeof source - 1);
    *(char *)mempcpy(source, text, length) = '\0';
    source[strcspn(source, "\r\n")] = '\0';
    gp_text_print(number, sizeof number, "%d", line);
    write_row(table, (const char *const[]){unit->path, number, warning->name, warning->kind,
                                           warning->reason, warning->remedy, source});
}

/* What is ported, and only old or worth a look, is said once for a file. The rest, once a line. */
static bool is_new(struct words *in_file, struct words *in_line, const struct warning *warning)
{
    bool is_remark = strcmp(warning->kind, "deprecated") == 0 ||
                     has_word("compat speed", warning->kind, strlen(warning->kind)) ||
                     strcmp(warning->reason, "needs a second look") == 0;
    struct words *said = is_remark ? in_file : in_line;
    char *key = cli_need(gp_text_format("%s %s", warning->kind, warning->name));
    bool is_said = words_have(said, key);
    if (!is_said)
        words_add(said, key, strlen(key));
    free(key);
    return !is_said;
}

void report_warnings(struct unit *unit, FILE *table)
{
    const char *text = unit->source + unit->tokens[0].start, *line_end = strchr(text, '\n');
    struct words in_file = {0}, in_line = {0};
    int line = 1;
    if (unit->warning_count)
        qsort(unit->warnings, unit->warning_count, sizeof *unit->warnings, by_place);
    for (int i = 0; i < unit->warning_count; i++) {
        const struct warning *warning = &unit->warnings[i];
        for (; line_end && line_end < unit->source + warning->offset; line++) {
            line_end = strchr(text = line_end + 1, '\n');
            words_free(&in_line);
        }
        if (words_have(&unit->options->muted, warning->name) ||
            !is_new(&in_file, &in_line, warning))
            continue;
        unit->stats.warnings++;
        if (!unit->options->quiet && gp_log_enabled(GP_LOG_WARNING))
            print_warning(unit, warning, line);
        if (table)
            add_row(table, unit, warning, line, text);
    }
    words_free(&in_file);
    words_free(&in_line);
}
