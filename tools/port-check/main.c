/* port-check: compiles the files of a ported tree for an AMD GPU, and says why any fails. */
#include "check.h"

#include "base/file.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "usage: port-check [OPTION]... --logs DIR TREE <LIST\n"
    "Compiles a ported tree for an AMD GPU, and prints a row for each file that it tried.\n"
    "LIST holds the paths of the tree's sources and headers, each ended by a NUL.\n"
    "\n"
    "  --logs DIR           keep the messages of each file that fails in DIR/FILE.log\n"
    "  --arch GPU           compile for GPU (gfx90a)\n"
    "  --compiler PROGRAM   the clang to use ($HIPCXX, else ROCm's, else the newest)\n"
    "  -p, --commands PATH  take flags from compile_commands.json: the file or its folder\n"
    "  --search DIR         else from one in DIR or in a folder of it, if there is one\n"
    "  -I DIR, --isystem DIR, -D MACRO[=VALUE]  for every file\n"
    "  -j, --jobs N         compile N files at once (as many as there are cores)\n";

enum { LOGS = 1, ARCH, COMPILER, SEARCH, ISYSTEM };

static const struct option options[] = {
    {"logs", required_argument, NULL, LOGS},         {"arch", required_argument, NULL, ARCH},
    {"compiler", required_argument, NULL, COMPILER}, {"commands", required_argument, NULL, 'p'},
    {"search", required_argument, NULL, SEARCH},     {"include", required_argument, NULL, 'I'},
    {"isystem", required_argument, NULL, ISYSTEM},   {"define", required_argument, NULL, 'D'},
    {"jobs", required_argument, NULL, 'j'},          {0}};

static char *absolute(const char *path)
{
    char *whole = realpath(path, NULL);
    if (!whole)
        cli_die("%s: %m", path);
    return whole;
}

static char *named_commands(const char *path)
{
    struct stat info;
    bool is_folder = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    char *file = cli_format("%s%s", path, is_folder ? "/compile_commands.json" : "");
    char *whole = absolute(file);
    free(file);
    return whole;
}

static char *search_commands(const char *folder)
{
    glob_t found;
    if (chdir(folder) != 0 ||
        glob("{,*/,build*/*/}compile_commands.json", GLOB_BRACE, NULL, &found))
        return NULL;
    char *file = realpath(found.gl_pathv[0], NULL);
    globfree(&found);
    return file;
}

/* Paths are made absolute as they are read, since the compiler runs in the tree. */
struct arguments {
    char *commands, *logs, *compiler;
    struct words searched;
};

static void take_option(struct check *check, struct arguments *given, int option)
{
    struct gp_error err;
    if (option == LOGS)
        cli_check(gp_folder_make(optarg, 0777, &err), &err);
    bool is_path = option == LOGS || option == SEARCH || option == 'I' || option == ISYSTEM ||
                   (option == COMPILER && strchr(optarg, '/'));
    char *here = absolute("."),
         *value = is_path ? join_path(here, optarg) : cli_format("%s", optarg);
    char **kept = option == LOGS ? &given->logs : option == COMPILER ? &given->compiler : NULL;
    if (kept) {
        free(*kept);
        *kept = cli_format("%s", value);
    } else if (option == 'p') {
        free(given->commands);
        given->commands = named_commands(value);
    } else if (option == ARCH) {
        check->arch = optarg;
    } else if (option == 'j') {
        check->jobs = (int)cli_integer("--jobs", value, 1, 1024);
    } else if (option == SEARCH) {
        add_word(&given->searched, "%s", value);
    } else {
        add_word(&check->user_flags, "%s%s",
                 option == 'I'   ? "-I"
                 : option == 'D' ? "-D"
                                 : "-isystem",
                 value);
    }
    free(value);
    free(here);
}

int main(int argc, char **argv)
{
    cli_start("port-check");
    struct check check = {.arch = "gfx90a", .jobs = (int)sysconf(_SC_NPROCESSORS_ONLN)};
    struct arguments given = {0};
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;)
        take_option(&check, &given, option);
    if (optind + 1 != argc || !given.logs)
        cli_die("give --logs and one folder; see port-check --help");
    check.logs = given.logs;
    check.root = absolute(argv[optind]);
    for (char *at = NULL; !given.commands && (at = next_word(&given.searched, at));)
        given.commands = search_commands(at);
    if (chdir(check.root) != 0)
        cli_die("%s: %m", argv[optind]);

    read_sources(&check);
    if (given.commands) {
        cli_remark("taking flags from %s", given.commands);
        read_commands(&check, given.commands);
    }
    choose_units(&check);
    find_compiler(&check, given.compiler ? given.compiler : getenv("HIPCXX"));
    int64_t count, compiled;
    cli_place_header(stdout, true);
    compile_units(&check, &count, &compiled);

    free_sources(&check);
    char *texts[] = {given.commands,        given.logs,         given.compiler,
                     given.searched.text,   check.root,         check.compiler.text,
                     check.user_flags.text, check.switches.text};
    for (size_t i = 0; i < GP_COUNT(texts); i++)
        free(texts[i]);
    return cli_finish(compiled == count ? CLI_DONE : CLI_NEGATIVE);
}
