/* The switches by which a project's build turns on a GPU, found by data/build/switches.csv. */
#include "tree.h"

#include <regex.h>

enum { MOST_RULES = 64, MOST_GROUPS = 10, SEARCHED_BYTES = 1 << 20 };

static struct rule {
    struct gp_row row;
    regex_t pattern;
} rules[MOST_RULES];
static int rule_count;

static void add_rule(struct gp_row *row, void *context)
{
    (void)context;
    if (rule_count == MOST_RULES || regcomp(&rules[rule_count].pattern, gp_row_get(row, "pattern"),
                                            REG_EXTENDED | REG_ICASE | REG_NEWLINE) != 0)
        cli_die("%s:%ld: cannot use this pattern", row->file, (long)row->line);
    rules[rule_count++].row = *row;
    *row = (struct gp_row){0};
}

/* \N is a group of the match and \f the file's name. Neither can hold what a shell would run. */
static char *expand(const char *form, const char *path, const char *text, const regmatch_t *groups)
{
    char *result = NULL;
    size_t size;
    FILE *out = cli_need(open_memstream(&result, &size));
    for (const char *at = form; *at; at++) {
        if (*at != '\\') {
            fputc(*at, out);
        } else if (*++at == 'f') {
            fputs(basename(path), out);
        } else {
            const regmatch_t *group = &groups[*at - '0'];
            fprintf(out, "%.*s", group->rm_eo - group->rm_so, text + group->rm_so);
        }
    }
    if (fclose(out) != 0)
        cli_die("out of memory");
    return result;
}

static void search(const struct rule *rule, const char *path, const char *text,
                   struct entry **found)
{
    regmatch_t groups[MOST_GROUPS];
    if (entry_find(*found, path) || regexec(&rule->pattern, text, MOST_GROUPS, groups, 0) != 0)
        return;
    char *words = expand(gp_row_get(&rule->row, "switch"), path, text, groups);
    char *both = cli_format("%s %s", gp_row_get(&rule->row, "system"), words);
    entry_set(found, &(struct entry){.path = (char *)path, .conflict = both});
    free(words);
    free(both);
}

void find_switches(const struct tree *tree, const char *path, struct switches *switches)
{
    if (rule_count == 0)
        cli_data_rows("build/switches.csv", add_rule, NULL);
    char *text = NULL;
    for (const struct rule *rule = rules; rule < rules + rule_count; rule++) {
        if (!cli_name_matches(path, gp_row_get(&rule->row, "files")))
            continue;
        if (!text) {
            text = text_load(tree->source, path, SEARCHED_BYTES);
            cli_cut_long_lines(text);
        }
        bool is_amds = strcmp(gp_row_get(&rule->row, "vendor"), "amd") == 0;
        /* The switch that --keep-cuda added is no back end of the project's. */
        if (!is_amds || !strstr(text, COMPAT_FOLDER))
            search(rule, path, text, is_amds ? &switches->amd : &switches->nvidia);
    }
    free(text);
}

static bool is_of(const struct entry *found, const char *system)
{
    return strncmp(found->conflict, system, strlen(system)) == 0;
}

static const char *system_of(const char *path)
{
    return cli_name_matches(path, "CMakeLists.txt* *.cmake *.cmake.in")            ? "cmake"
           : cli_name_matches(path, "meson.build")                                 ? "meson"
           : cli_name_matches(path, "*.py")                                        ? "pytorch"
           : cli_name_matches(path, "configure configure.* *.m4 *.am makefile.in") ? "autotools"
                                                                                   : "make";
}

/* A Makefile's switch serves its own folder; another system's serves the folders below too. */
bool has_amd_switch(const struct switches *switches, const char *path)
{
    const char *system = system_of(path);
    for (const struct entry *found = switches->amd; found; found = found->hh.next) {
        size_t folder = (size_t)(basename(found->path) - found->path);
        bool is_module = cli_name_matches(found->path, "*.cmake *.mk make.inc");
        bool is_below = strncmp(path, found->path, folder) == 0;
        bool is_near = strcmp(system, "make") != 0 || !strchr(path + folder * is_below, '/') ||
                       !cli_name_matches(path, "makefile gnumakefile");
        if (is_of(found, system) && (is_module || (is_below && is_near)))
            return true;
    }
    return false;
}

static int depth_of(const char *path)
{
    int depth = 0;
    while ((path = strchr(path + 1, '/')))
        depth++;
    return depth;
}

const struct entry *topmost_switch(const struct entry *found)
{
    const struct entry *top = found;
    for (; found; found = found->hh.next)
        top = depth_of(found->path) < depth_of(top->path) ? found : top;
    return top;
}

void write_switches(FILE *out, const struct entry *found, const char *vendor)
{
    for (; found; found = found->hh.next) {
        const char *words = strchr(found->conflict, ' ');
        struct gp_row row = {0};
        struct gp_error err;
        gp_row_set(&row, "vendor", vendor);
        gp_row_print(&row, "system", "%.*s", (int)(words - found->conflict), found->conflict);
        gp_row_set(&row, "file", found->path);
        gp_row_set(&row, "switch", words + 1);
        cli_check(gp_table_write(out, &row, &row, &err), &err);
        gp_row_free(&row);
    }
}
