/* Which build system a port has, where, and with which switches: see data/build/systems.csv. */
#include "run.h"

#include "base/file.h"
#include "base/text.h"

#include <glob.h>
#include <regex.h>
#include <unistd.h>

enum { SEARCHED_BYTES = 16 << 20 };

struct choice {
    const char *wanted; /* the system that has a switch for AMD, or that the test implies */
    struct gp_row row;
    char *folder; /* from the root; empty, or with a final slash */
    int score;
};

static bool file_holds(const char *path, const char *pattern)
{
    char *text;
    size_t size;
    regex_t compiled;
    if (gp_file_read(path, SEARCHED_BYTES, &text, &size, NULL) != GP_OK)
        return false;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB) != 0)
        cli_die("systems.csv: cannot use the pattern %s", pattern);
    cli_cut_long_lines(text);
    bool does = regexec(&compiled, text + gp_text_mark_bytes(text), 0, NULL, 0) == 0;
    regfree(&compiled);
    free(text);
    return does;
}

/* A file at the root beats one in a folder, and then one that speaks of a GPU beats the table's
 * order. */
static void consider(struct gp_row *row, void *context)
{
    struct choice *choice = context;
    const char *files = gp_row_get(row, "files");
    char *pattern = cli_format("{,src/,*/}{%s}", files);
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0) {
        const char *path = found.gl_pathv[0];
        bool is_top = !strchr(path, '/'),
             is_for_gpu = file_holds(path, "cuda|nvcc|hipcc|\\<hip\\>|_hip");
        bool is_clear = is_top || found.gl_pathc == 1 || strncmp(path, "src/", 4) == 0;
        bool is_wanted = choice->wanted && strcmp(choice->wanted, gp_row_get(row, "system")) == 0;
        int score = 1 + 2 * is_for_gpu + 4 * is_top + 8 * is_wanted;
        if (is_clear && score > choice->score && file_holds(path, gp_row_get(row, "holds"))) {
            gp_row_free(&choice->row);
            gp_row_merge(&choice->row, row);
            free(choice->folder);
            choice->folder = cli_format("%.*s", (int)(basename(path) - path), path);
            choice->score = score;
        }
        globfree(&found);
    }
    free(pattern);
}

static int depth_of(const struct gp_row *row)
{
    int depth = 0;
    for (const char *at = gp_row_get(row, "file"); (at = strchr(at, '/')); at++)
        depth++;
    return depth;
}

/* The topmost switch of that vendor, and of that system unless it is null; else an empty row. */
static struct gp_row find_switch(const struct run *run, const char *vendor, const char *system)
{
    struct gp_row best = {0}, row = {0};
    struct gp_table *table;
    struct gp_error err;
    if (!run->switches)
        return best;
    cli_check(gp_table_open(run->switches, NULL, &table, &err), &err);
    while (gp_table_next(table, &row, &err))
        if (strcmp(gp_row_get(&row, "vendor"), vendor) == 0 &&
            (!system || strcmp(gp_row_get(&row, "system"), system) == 0) &&
            (!best.count || depth_of(&row) < depth_of(&best)))
            gp_row_merge(&best, &row);
    cli_check(err.status, &err);
    gp_row_free(&row);
    gp_table_close(table);
    return best;
}

bool keeps_cuda(void)
{
    return access("gpuport_compat/cuda/include", F_OK) == 0;
}

/* AMD's switch turns NVIDIA's off. Without one, NVIDIA's now leads to the ported code. */
static char *choose_switches(const struct run *run, const struct choice *choice)
{
    const char *system = gp_row_get(&choice->row, "system");
    struct gp_row amd = find_switch(run, "amd", system),
                  nvidia = find_switch(run, "nvidia", system);
    const char *own = gp_row_get(&amd, "switch"), *cuda = gp_row_get(&nvidia, "switch");
    const char *ours = keeps_cuda() ? gp_row_get(&choice->row, "use_hip") : "";
    char *words = !amd.count ? cli_format("%s%s%s", cuda, *cuda && *ours ? " " : "", ours)
                  : cli_name_matches(cuda, "-D*CUDA=ON")
                      ? cli_format("%s %.*sOFF", own, (int)strlen(cuda) - 2, cuda)
                      : cli_format("%s", own);
    gp_row_free(&amd);
    gp_row_free(&nvidia);
    return words;
}

char *choose_build(const struct run *run, const char *test, char **title)
{
    struct gp_row amd = find_switch(run, "amd", NULL);
    struct choice choice = {0};
    if (amd.count)
        choice.wanted = gp_row_get(&amd, "system");
    else if (test && !strstr(test, "build") && !strstr(test, "cmake") &&
             access("configure", F_OK) != 0 && access("Makefile", F_OK) == 0)
        choice.wanted = "make";
    cli_data_rows("build/systems.csv", consider, &choice);
    char *command = NULL;
    if (choice.folder) {
        char *switches = choose_switches(run, &choice);
        setenv("GPUPORT_FOLDER", choice.folder, 1);
        command = cli_format("cd \"./$GPUPORT_FOLDER\" && set -- %s && %s", switches,
                             gp_row_get(&choice.row, "command"));
        *title = cli_format("%s%s%s%s%s", gp_row_get(&choice.row, "system"), *switches ? " " : "",
                            switches, *choice.folder ? " in " : "", choice.folder);
        free(switches);
    }
    gp_row_free(&amd);
    gp_row_free(&choice.row);
    free(choice.folder);
    return command;
}
