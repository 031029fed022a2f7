#include "tuner.h"

#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>

enum { MOST_FIELDS = 9, MOST_LIST_BYTES = 1 << 26 };

/* A candidate has the fields of its kernel's leaf, so their number tells the kernel. */
static const struct {
    enum gp_family family;
    size_t count;
    const char *keys[MOST_FIELDS];
} leaves[] = {
    {GP_NATIVE, 3, {"m0", "n0", "k0"}},
    {GP_RESHAPED_ONLY_RHS,
     7,
     {"m0", "n0", "k0", "h0", "interleave_rhs", "transpose_rhs", "export_cl_image"}},
    {GP_RESHAPED,
     9,
     {"m0", "n0", "k0", "v0", "h0", "interleave_lhs", "interleave_rhs", "transpose_rhs",
      "export_cl_image"}},
};

typedef void translator(const struct gp_row *fields, size_t count, struct gp_row *row);

/* Lends the list a header, with its own separator, so that the one reader of tables takes it. */
static char *read_with_header(const char *path)
{
    struct gp_error err;
    char *list, header[] = "0,1,2,3,4,5,6,7,8,9";
    size_t size;
    cli_check(gp_file_read_text(path, MOST_LIST_BYTES, &list, &size, &err), &err);
    const char *separator = strpbrk(list, ",;\t");
    for (size_t i = 1; separator && i < strlen(header); i += 2)
        header[i] = *separator;
    char *text = gp_text_format("%s\n%s", header, list + gp_text_mark_bytes(list));
    free(list);
    return cli_need(text);
}

static void read_list(const char *path, translator *translate, log_visitor *visit, void *context)
{
    char *text = read_with_header(path);
    FILE *stream = cli_need(fmemopen(text, strlen(text), "r"));
    struct gp_table *table;
    struct gp_row fields = {0};
    struct gp_error err;
    cli_check(gp_table_open_stream(stream, path, NULL, &table, &err), &err);
    while (gp_table_next(table, &fields, &err)) {
        struct gp_row row = {.file = path, .line = fields.line - 1};
        size_t count = fields.count;
        while (count > 0 && !*fields.cells[count - 1].text)
            count--;
        translate(&fields, count, &row);
        visit(context, &row);
        gp_row_free(&row);
    }
    if (err.status != GP_OK)
        cli_die("%s: this is not a list for Arm's tuner, of at most %d numbers a line", path,
                MOST_FIELDS);
    gp_table_close(table);
    fclose(stream);
    free(text);
}

static void translate_shape(const struct gp_row *fields, size_t count, struct gp_row *row)
{
    static const char *const names[] = {"m", "n", "k", "batch"};
    if (count != 3 && count != 4)
        cli_die("%s:%" PRId64 ": a shape is M,N,K,B, and this line has %zu fields", row->file,
                row->line, count);
    for (size_t i = 0; i < GP_COUNT(names); i++)
        gp_row_set(row, names[i], fields->cells[i].text);
}

static void translate_candidate(const struct gp_row *fields, size_t count, struct gp_row *row)
{
    size_t leaf = 0;
    while (leaf < GP_COUNT(leaves) && leaves[leaf].count != count)
        leaf++;
    if (leaf == GP_COUNT(leaves))
        cli_die("%s:%" PRId64 ": a candidate has 3 fields (native), 7 (reshaped-only-rhs) or 9 "
                "(reshaped), and this line has %zu",
                row->file, row->line, count);
    gp_row_print(row, "config", "family=%s", gp_params[0].words[leaves[leaf].family]);
    for (size_t i = 0; i < count; i++) {
        const char *key = leaves[leaf].keys[i];
        struct gp_error err;
        int64_t value;
        if (gp_text_integer(key, fields->cells[i].text, 0, INT32_MAX, &value, &err) != GP_OK)
            cli_die("%s:%" PRId64 ": %s", row->file, row->line, err.message);
        gp_row_print(row, "config", "%s %s=%" PRId64, gp_row_get(row, "config"), key, value);
    }
}

void arm_read_shapes(const char *path, log_visitor *visit, void *context)
{
    read_list(path, translate_shape, visit, context);
}

void arm_read_candidates(const char *path, log_visitor *visit, void *context)
{
    read_list(path, translate_candidate, visit, context);
}
