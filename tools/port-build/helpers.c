/* The files that ported builds rely on: CMake's helper, PyTorch's, and a toolkit that leads to HIP.
 */
#include "build.h"

#include "base/file.h"

#include <libgen.h>

enum { HELPER_BYTES = 1 << 20 };

void write_in_tree(const struct project *project, const char *name, const char *text, size_t size,
                   unsigned mode)
{
    struct gp_error err;
    char *path = cli_format("%s/%s", project->tree, name), *folder = cli_format("%s", path);
    cli_check(gp_folder_make(dirname(folder), 0777, &err), &err);
    cli_check(gp_file_replace(path, text, size, mode, &err), &err);
    free(path);
    free(folder);
}

static char *read_helper(const char *name)
{
    struct gp_error err;
    char *relative = cli_format("build/%s", basename((char *)name)), *text;
    char *path = cli_need(gp_data_path(relative));
    size_t size;
    cli_check(gp_file_read(path, HELPER_BYTES, &text, &size, &err), &err);
    free(relative);
    free(path);
    return text;
}

static void copy_helper(const struct project *project, const char *name, unsigned mode)
{
    char *text = read_helper(name);
    write_in_tree(project, name, text, strlen(text), mode);
    free(text);
}

static void print_patterns(FILE *out, const char *names, const char *value)
{
    fputs("    ", out);
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        fprintf(out, "%.*s%s%s", (int)length, names, value, names[length] ? " | " : ")");
    }
}

/* The rows of flags.csv as the arms of the script's two `case` commands. */
static void print_rules(FILE *out, const struct rules *flags, bool is_translation)
{
    for (const struct gp_row *row = flags->rows; row < flags->rows + flags->count; row++) {
        const char *names = gp_row_get(row, "nvcc"), *value = gp_row_get(row, "value");
        if (!is_translation && *value &&
            (row == flags->rows || strcmp(names, gp_row_get(row - 1, "nvcc")) != 0)) {
            print_patterns(out, names, "");
            fputs(" ;;\n", out);
        } else if (is_translation && strcmp(value, "list") != 0) {
            bool is_any = !*value || cli_name_matches(value, "architecture number dropped joined");
            char *pattern = cli_format("=%s", is_any ? "*" : value);
            print_patterns(out, names, pattern);
            const char *clang = gp_row_get(row, "clang");
            fprintf(out, "%s%s%s ;;\n", *clang ? " add flags " : "", clang,
                    strcmp(value, "joined") == 0 ? "\"$2\"" : "");
            free(pattern);
        }
    }
}

static void write_compiler(const struct project *project)
{
    char *template = read_helper("nvcc"), *text = NULL;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    for (char *rest = template, *line; (line = strsep(&rest, "\n")) && rest;) {
        if (strstr(line, "# flags.csv"))
            print_rules(out, &project->flags, strstr(line, "translations"));
        else
            fprintf(out, "%s\n", line);
    }
    if (fclose(out) != 0)
        cli_die("out of memory");
    write_in_tree(project, TOOLKIT "/bin/nvcc", text, size, 0777);
    free(template);
    free(text);
}

bool need_library(struct project *project, struct span name)
{
    const struct gp_row *library = find_library(project, name);
    if (!library || !*gp_row_get(library, "hip") || !project->tree)
        return false;
    const char *roc = project->is_roc ? gp_row_get(library, "roc") : "";
    char *path = cli_format(TOOLKIT "/lib64/lib%.*s.so", span_length(name), name.start);
    char *script = cli_format("/* A linker script. */\nINPUT(-l%s%s%s)\n",
                              gp_row_get(library, "hip"), *roc ? " -l" : "", roc);
    if (!gp_row_has(&project->written, path))
        write_in_tree(project, path, script, strlen(script), 0666);
    gp_row_set(&project->written, path, "");
    free(path);
    free(script);
    return project->uses_toolkit = true;
}

static bool is_due(struct project *project, bool is_used, const char *name)
{
    if (!is_used || gp_row_has(&project->written, name))
        return false;
    gp_row_set(&project->written, name, "");
    if (!project->tree)
        cli_remark("the result needs %s; port with --o-tree to get it", name);
    return project->tree;
}

void write_helpers(struct project *project)
{
    static const char tracked[] =
        "# The libraries here are text, and belong in the repository.\n!*\n";
    if (is_due(project, project->uses_compat, COMPAT_FILE))
        copy_helper(project, COMPAT_FILE, 0666);
    if (is_due(project, project->uses_pytorch, PYTORCH_FILE))
        copy_helper(project, PYTORCH_FILE, 0666);
    if (is_due(project, project->uses_toolkit, TOOLKIT)) {
        write_compiler(project);
        copy_helper(project, TOOLKIT "/bin/with-hip", 0777);
        write_in_tree(project, TOOLKIT "/.gitignore", tracked, strlen(tracked), 0666);
    }
}
