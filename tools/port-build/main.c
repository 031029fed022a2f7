/* port-build: ports build files from CUDA to HIP. */
#include "build.h"

#include "base/file.h"
#include "base/text.h"

#include <argz.h>

static const char usage[] =
    "usage: port-build [OPTION]... [FILE]...\n"
    "Ports the files of CMake, make, autotools, Meson and PyTorch's setup.py from CUDA to HIP, "
    "and\n"
    "prints them. Name the files from the root of their tree.\n"
    "\n"
    "  --syntax SYNTAX      cmake, make, autoconf, meson or python, where the names do not say\n"
    "  --keep-cuda          add a switch, USE_HIP, and change nothing without it\n"
    "  --define MACRO       define the macro by which the sources choose HIP\n"
    "  --roc                link the roc libraries too, for hipify --roc\n"
    "  --o-tree DIR         write FILE to DIR/FILE, and print the warnings as a table\n"
    "  --files0             read the names from standard input, each ended by a NUL\n";

enum { FILE_BYTES = 16 << 20 };
enum { SYNTAX = 1, ROC, TREE, FILES, KEEP, DEFINE };

static const char *const syntaxes[] = {"cmake", "make", "autoconf", "meson", "python", NULL};
static const char *const names_of_syntax[] = {[CMAKE] = "CMakeLists.txt* *.cmake *.cmake.in",
                                              [MAKE] = "",
                                              [SHELL] = "configure configure.ac configure.in *.m4",
                                              [MESON] = "meson.build",
                                              [PYTHON] = "*.py"};

struct run {
    struct project project;
    int syntax;  /* or -1 */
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

static enum syntax syntax_of(const struct run *run, const char *path)
{
    for (size_t i = 0; run->syntax < 0 && i < GP_COUNT(names_of_syntax); i++)
        if (cli_name_matches(path, names_of_syntax[i]))
            return (enum syntax)i;
    return run->syntax < 0 ? MAKE : (enum syntax)run->syntax;
}

static enum gp_status open_file(struct run *run, const char *path, struct gp_error *err)
{
    char *text;
    size_t size;
    GP_TRY(gp_file_read_text(path, FILE_BYTES, &text, &size, err));
    char *padded = cli_format("%.*s%s", MARGIN, "\n\n", text);
    free(text);
    text = padded + MARGIN;
    struct file *file = cli_need(malloc(sizeof *file));
    *file = (struct file){
        .project = &run->project,
        .syntax = syntax_of(run, path),
        .path = path + (strncmp(path, "./", 2) == 0 ? 2 : 0),
        .text = text,
        .end = text + size,
        .newline = strstr(text, "\r\n") ? "\r\n" : "\n",
    };
    project_add_file(&run->project, file);
    if (file->syntax == CMAKE && !is_cuda_module(path))
        note_own_names(file);
    return GP_OK;
}

/* A helper is written before the first file that needs it, so a full disk never parts the two. */
static void port_file(struct file *file)
{
    static void (*const porters[])(struct file *) = {port_cmake, port_make, port_autoconf,
                                                     port_meson, port_pytorch};
    struct project *project = file->project;
    file->is_edited = cli_need(calloc((size_t)(file->end - file->text) + 1, sizeof(bool)));
    if (project->keeps_cuda && (file->syntax == MAKE || file->syntax == SHELL))
        keep_make(file);
    else if (!is_cuda_module(file->path))
        porters[file->syntax](file);
    char *text = take_edits(file, (struct span){file->text, file->end}, 0);
    write_helpers(project);
    if (project->tree)
        write_in_tree(project, file->path, text, strlen(text), 0666);
    else
        fputs(text, stdout);
    free(text);
    free(file->is_edited);
    free(file->edits);
}

/* All files are read first, since one uses what another defines. */
static int port_files(struct run *run)
{
    struct files *files = &run->project.files;
    struct gp_error err;
    int status = CLI_DONE;
    for (char *path = NULL; (path = argz_next(run->paths, run->paths_size, path));) {
        if (open_file(run, path, &err) != GP_OK) {
            cli_remark("%s", err.message);
            status = CLI_TROUBLE;
        }
    }
    link_includes(&run->project);
    for (size_t i = 0; i < files->count; i++)
        port_file(files->items[i]);
    variables_free(&run->project.cmake_variables);
    for (size_t i = 0; i < files->count; i++) {
        free((char *)files->items[i]->text - MARGIN);
        free(files->items[i]->includes.items);
        free(files->items[i]->includers.items);
        free(files->items[i]);
    }
    free(files->items);
    return status;
}

static void add_path(struct run *run, const char *path)
{
    char *wrapped = cli_format("/%s", path);
    if (run->project.tree && (*path == '/' || strstr(wrapped, "/../")))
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
                                            {"keep-cuda", no_argument, NULL, KEEP},
                                            {"define", required_argument, NULL, DEFINE},
                                            {0}};
    cli_start("port-build");
    struct run run = {.syntax = -1};
    struct gp_error err;
    bool is_listed = false;
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;) {
        if (option == SYNTAX)
            cli_check(gp_text_choice("--syntax", optarg, syntaxes, &run.syntax, &err), &err);
        run.project.tree = option == TREE ? optarg : run.project.tree;
        run.project.macro = option == DEFINE ? optarg : run.project.macro;
        run.project.keeps_cuda |= option == KEEP;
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
    if (run.project.tree)
        cli_place_header(stdout, false);
    int status = port_files(&run);

    free_rules(&run.project.flags);
    free_rules(&run.project.libraries);
    free_rules(&run.project.cmake_names);
    gp_row_free(&run.project.own_names);
    gp_row_free(&run.project.probes);
    gp_row_free(&run.project.written);
    free(run.paths);
    return cli_finish(status);
}
