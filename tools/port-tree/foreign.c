/* Finds CUDA in the languages and build systems that are not ported, by data/build/foreign.csv. */
#include "tree.h"

#include <regex.h>

enum { MOST_SIGNS = 64, SEARCHED_BYTES = 1 << 20 };

static struct sign {
    struct gp_row row;
    regex_t pattern;
} signs[MOST_SIGNS];
static int sign_count;

static void add_sign(struct gp_row *row, void *context)
{
    (void)context;
    if (sign_count == MOST_SIGNS || regcomp(&signs[sign_count].pattern, gp_row_get(row, "pattern"),
                                            REG_EXTENDED | REG_ICASE | REG_NEWLINE) != 0)
        cli_die("%s:%ld: cannot use this pattern", row->file, (long)row->line);
    signs[sign_count++].row = *row;
    *row = (struct gp_row){0};
}

static void search(const struct sign *sign, const char *path, const struct content *content)
{
    regmatch_t match = {0, content->size < SEARCHED_BYTES ? content->size : SEARCHED_BYTES};
    char *text = cli_format("%.*s", match.rm_eo, content->data);
    cli_cut_long_lines(text);
    if (regexec(&sign->pattern, text, 1, &match, 0) == 0) {
        struct cli_place place = {
            .file = path,
            .name = gp_row_get(&sign->row, "name"),
            .kind = "foreign",
            .reason =
                "is in a language or build system that is not ported; the file is copied as it is",
            .remedy = gp_row_get(&sign->row, "remedy"),
        };
        if (content_is_text(content))
            cli_place_locate(&place, text, text + match.rm_so);
        cli_place_write(stdout, &place);
    }
    free(text);
}

void report_foreign(const struct tree *tree, const char *path)
{
    if (sign_count == 0)
        cli_data_rows("build/foreign.csv", add_sign, NULL);
    for (const struct sign *sign = signs; sign < signs + sign_count; sign++) {
        struct content content;
        if (cli_name_matches(path, gp_row_get(&sign->row, "files")) &&
            content_load(tree->source, path, &content)) {
            search(sign, path, &content);
            content_free(&content);
        }
    }
}
