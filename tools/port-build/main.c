/* port-build: ports CMake files and Makefiles from CUDA to HIP. */
#include "build.h"

#include "base/file.h"
#include "base/text.h"

#include <argz.h>
#include <libgen.h>

static const char usage[] =
    "usage: port-build [OPTION]... [FILE]...\n"
    "Ports CMake files and Makefiles from CUDA to HIP, and prints them.\n"
    "Name the files from the root of their tree.\n"
    "\n"
    "  --syntax cmake|make  what the files are, where their names do not say\n"
    "  --roc                link the roc libraries too, for hipify --roc\n"
    "  --o-tree DIR         write FILE to DIR/FILE, and print the warnings as a table\n"
    "  --files0             read the names from standard input, each ended by a NUL\n";

enum { FILE_BYTES = 16 << 20 };
enum { SYNTAX = 1, ROC, TREE, FILES };

static const char *const syntaxes[] = {"cmake", "make", NULL};

struct run {
    struct project project;
    int syntax; /* or -1 */
    const char *tree;
    char *paths; /* an argz list */
    size_t paths_size;
};

static void add_rule(struct gp_row *row, void *context)
{
    struct rules *rules = context;
    rules->rows = cli_need(reallocarray(rules->rows, rules->count + 1, sizeof *row));
    rules->rows[rules->count++] = *row;
    *row = (struct gp_row){0};
}

static void free_rules(struct rules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        gp_row_free(&rules->rows[i]);
    free(rules->rows);
}

/* A copy of CMake's own modules for CUDA, which nothing calls once the project is ported. */
static bool is_cuda_module(const char *path)
{
    return cli_name_matches(path, "FindCUDA.cmake FindCUDAToolkit.cmake") ||
           strstr(path, "FindCUDA/") || strstr(path, COMPAT_FILE);
}

static enum gp_status open_file(struct run *run, const char *path, struct file *file,
                                struct gp_error *err)
{
    char *text;
    size_t size;
    GP_TRY(gp_file_read(path, FILE_BYTES, &text, &size, err));
    if (strlen(text) != size) {
        free(text);
        return gp_fail(err, "%s: is not text", path);
    }
    char *padded = cli_format("%.*s%s", MARGIN, "\n\n", text);
    free(text);
    text = padded + MARGIN;
    bool is_cmake = cli_name_matches(path, "CMakeLists.txt* *.cmake *.cmake.in");
    *file = (struct file){
        .project = &run->project,
        .syntax = run->syntax >= 0 ? (enum syntax)run->syntax
                  : is_cmake       ? CMAKE
                                   : MAKE,
        .path = path + (strncmp(path, "./", 2) == 0 ? 2 : 0),
        .text = text,
        .end = text + size,
        .newline = strstr(text, "\r\n") ? "\r\n" : "\n",
    };
    return GP_OK;
}

static void write_output(const struct run *run, const char *name, const char *text, size_t size)
{
    if (!run->tree) {
        fwrite(text, 1, size, stdout);
        return;
    }
    struct gp_error err;
    char *path = cli_format("%s/%s", run->tree, name), *folder = cli_format("%s", path);
    cli_check(gp_folder_make(dirname(folder), 0777, &err), &err);
    cli_check(gp_file_replace(path, text, size, 0666, &err), &err);
    free(path);
    free(folder);
}

static void port_file(struct run *run, struct file *file)
{
    file->is_edited = cli_need(calloc((size_t)(file->end - file->text) + 1, sizeof(bool)));
    if (file->syntax == MAKE)
        port_make(file);
    else if (!is_cuda_module(file->path))
        port_cmake(file);
    size_t size;
    char *text = apply_edits(file, &size);
    write_output(run, file->path, text, size);
    free(text);
    free(file->is_edited);
}

static void write_compat(const struct run *run)
{
    struct gp_error err;
    char *path = cli_need(gp_data_path("build/hip.cmake")), *text = NULL;
    size_t size;
    if (run->tree) {
        cli_check(gp_file_read(path, FILE_BYTES, &text, &size, &err), &err);
        write_output(run, COMPAT_FILE, text, size);
    } else {
        cli_remark("the result includes " COMPAT_FILE "; copy %s there", path);
    }
    free(text);
    free(path);
}

/* A project's own names are collected first, since one file uses what another defines. */
static int port_files(struct run *run)
{
    struct gp_error err;
    struct file file;
    int status = CLI_DONE;
    for (char *path = NULL; (path = argz_next(run->paths, run->paths_size, path));) {
        if (strcmp(path, "-") == 0 || open_file(run, path, &file, NULL) != GP_OK)
            continue;
        if (file.syntax == CMAKE && !is_cuda_module(path))
            note_own_names(&file);
        free((char *)file.text - MARGIN);
    }
    for (char *path = NULL; (path = argz_next(run->paths, run->paths_size, path));) {
        if (open_file(run, path, &file, &err) != GP_OK) {
            cli_remark("%s", err.message);
            status = CLI_TROUBLE;
            continue;
        }
        if (file.syntax == CMAKE && strcmp(path, "-") == 0)
            note_own_names(&file);
        port_file(run, &file);
        free((char *)file.text - MARGIN);
    }
    if (run->project.uses_compat)
        write_compat(run);
    return status;
}

static void add_path(struct run *run, const char *path)
{
    char *wrapped = cli_format("/%s", path);
    if (run->tree && (*path == '/' || strstr(wrapped, "/../")))
        cli_die("%s: --o-tree takes paths from the root of the tree", path);
    if (argz_add(&run->paths, &run->paths_size, path) != 0)
        cli_die("out of memory");
    free(wrapped);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"syntax", required_argument, NULL, SYNTAX},
                                            {"roc", no_argument, NULL, ROC},
                                            {"o-tree", required_argument, NULL, TREE},
                                            {"files0", no_argument, NULL, FILES},
                                            {0}};
    cli_start("port-build");
    struct run run = {.syntax = -1};
    struct gp_error err;
    bool is_listed = false;
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;) {
        if (option == SYNTAX)
            cli_check(gp_text_choice("--syntax", optarg, syntaxes, &run.syntax, &err), &err);
        run.tree = option == TREE ? optarg : run.tree;
        run.project.is_roc |= option == ROC;
        is_listed |= option == FILES;
    }
    for (int i = optind; i < argc; i++)
        add_path(&run, argv[i]);
    char *path = NULL;
    for (size_t room = 0; is_listed && getdelim(&path, &room, '\0', stdin) > 0;)
        add_path(&run, path);
    free(path);
    if (optind == argc && !is_listed)
        add_path(&run, "-");

    cli_data_rows("build/flags.csv", add_rule, &run.project.flags);
    cli_data_rows("build/libraries.csv", add_rule, &run.project.libraries);
    cli_data_rows("build/cmake.csv", add_rule, &run.project.cmake_names);
    if (run.tree)
        cli_place_header(run.project.places = stdout, false);
    int status = port_files(&run);

    free_rules(&run.project.flags);
    free_rules(&run.project.libraries);
    free_rules(&run.project.cmake_names);
    gp_row_free(&run.project.own_names);
    free(run.paths);
    return cli_finish(status);
}
