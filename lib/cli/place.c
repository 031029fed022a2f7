#include "cli/place.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { SOURCE_BYTES = 400 };

void cli_place_header(FILE *out, bool has_status)
{
    fprintf(out, "%sfile,line,name,kind,reason,remedy,source\n", has_status ? "unit,status," : "");
}

static void set_line(struct gp_row *row, const char *name, const char *text, int64_t most)
{
    text = text ? text : "";
    gp_row_print(row, name, "%.*s", (int)gp_min((int64_t)strcspn(text, "\r\n"), most), text);
}

void cli_place_write(FILE *out, const struct cli_place *place)
{
    struct gp_row row = {0};
    if (place->status) {
        gp_row_set(&row, "unit", place->unit);
        gp_row_set(&row, "status", place->status);
    }
    gp_row_set(&row, "file", place->file ? place->file : "");
    gp_row_print(&row, "line", "%" PRId64, place->line);
    set_line(&row, "name", place->name, PATH_MAX);
    set_line(&row, "kind", place->kind, PATH_MAX);
    set_line(&row, "reason", place->reason, PATH_MAX);
    set_line(&row, "remedy", place->remedy, PATH_MAX);
    set_line(&row, "source", place->source, SOURCE_BYTES);
    struct gp_error err;
    cli_check(gp_table_write(out, &row, &row, &err), &err);
    gp_row_free(&row);
}

void cli_fact_header(FILE *out)
{
    fputs("fact,value\n", out);
}

void cli_fact_write(FILE *out, const char *fact, const char *value)
{
    struct gp_row row = {0};
    gp_row_set(&row, "fact", fact);
    set_line(&row, "value", value, PATH_MAX);
    struct gp_error err;
    cli_check(gp_table_write(out, &row, &row, &err), &err);
    gp_row_free(&row);
}

void cli_place_locate(struct cli_place *place, const char *text, const char *at)
{
    place->line = 1;
    place->source = text;
    for (const char *end; (end = memchr(place->source, '\n', (size_t)(at - place->source)));) {
        place->line++;
        place->source = end + 1;
    }
}

char *cli_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = gp_text_vformat(format, args);
    va_end(args);
    return cli_need(text);
}

bool cli_name_matches(const char *path, const char *globs)
{
    const char *slash = strrchr(path, '/');
    for (size_t length; *globs; globs += length + strspn(globs + length, " ")) {
        char glob[NAME_MAX];
        length = strcspn(globs, " ");
        snprintf(glob, sizeof glob, "%.*s", (int)length, globs);
        if (fnmatch(glob, slash ? slash + 1 : path, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* Whether one of the name's parts between underscores is one of `words`. */
static bool has_part(const char *name, size_t length, const char *const *words)
{
    for (const char *end, *stop = name + length; name < stop; name = end + 1) {
        end = memchr(name, '_', (size_t)(stop - name));
        end = end ? end : stop;
        for (int i = 0; words[i]; i++)
            if (strlen(words[i]) == (size_t)(end - name) &&
                !memcmp(words[i], name, strlen(words[i])))
                return true;
    }
    return false;
}

bool cli_is_hip_switch(const char *name, size_t length)
{
    static const char *const verbs[] = {"USE",    "USING",   "WITH",    "HAVE",  "HAS",
                                        "ENABLE", "ENABLED", "BACKEND", "BUILD", NULL};
    static const char *const nouns[] = {"HIP", "ROCM", "HIPBLAS", NULL};
    return has_part(name, length, nouns) && has_part(name, length, verbs);
}

/* A name or header of HIP's, or one of CUDA's that was kept or left. */
static bool is_gpu_name(const char *at, bool may_be_header)
{
    static const char *const prefixes[] = {"cuda",     "cublas",   "cufft", "curand",
                                           "cusparse", "cusolver", "cudnn"};
    for (size_t i = 0; i < GP_COUNT(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        if (strncmp(at, prefixes[i], length) == 0)
            return isupper((unsigned char)at[length]) ||
                   (may_be_header && strchr("_.", at[length]));
    }
    return (strncmp(at, "hip", 3) == 0 && at[3] && !strchr("s \n", at[3])) ||
           (strncmp(at, "cu", 2) == 0 && isupper((unsigned char)at[2]) &&
            islower((unsigned char)at[3]));
}

bool cli_names_gpu(const char *text)
{
    for (const char *at = text; (at = strpbrk(at, "ch")); at++)
        if ((at == text || strchr(" \t\n(<\",*&=", at[-1])) &&
            is_gpu_name(at, at > text && strchr("<\"", at[-1])))
            return true;
    return false;
}

void cli_cut_long_lines(char *text)
{
    enum { LINE_BYTES = 1024 };
    char *end = text;
    for (size_t column = 0; *text; text++) {
        column = *text == '\n' ? 0 : column + 1;
        if (column <= LINE_BYTES)
            *end++ = *text;
    }
    *end = '\0';
}

void cli_data_rows(const char *name, void (*take)(struct gp_row *row, void *context), void *context)
{
    char *path = cli_need(gp_data_path(name));
    struct gp_table *table;
    struct gp_error err;
    struct gp_row row = {0};
    cli_check(gp_table_open(path, NULL, &table, &err), &err);
    while (gp_table_next(table, &row, &err))
        take(&row, context);
    cli_check(err.status, &err);
    gp_row_free(&row);
    gp_table_close(table);
    free(path);
}
