/* port-tree: the steps of gpuport-port that deal with whole trees. */
#include "tree.h"

#include "base/file.h"
#include "base/text.h"

#include <argz.h>
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <time.h>

static const char usage[] =
    "usage: port-tree [--exclude GLOB]... STEP SRC [OUT]\n"
    "The steps of gpuport-port that deal with whole trees. Without OUT, SRC is ported in place.\n"
    "\n"
    "  start  check the two folders, make OUT/.gpuport and print its absolute path\n"
    "  plan   list in its work folder what to port, and print the CUDA that nothing will\n"
    "  merge  bring OUT up to date with SRC and the staged files, and print the conflicts\n"
    "\n"
    "  --exclude GLOB  copy the files and folders that match as they are\n";

enum step { START, PLAN, MERGE };
static const char *const steps[] = {"start", "plan", "merge", NULL};

/* realpath, for a path whose last parts need not exist. */
static char *resolve(const char *path)
{
    char *whole = realpath(path, NULL);
    if (whole)
        return whole;
    if (errno != ENOENT || !*path || cli_name_matches(path, ". .."))
        cli_die("%s: %m", path);
    char *copies[] = {cli_format("%s", path), cli_format("%s", path)};
    char *folder = resolve(dirname(copies[0]));
    whole = cli_format("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, basename(copies[1]));
    free(folder);
    free(copies[0]);
    free(copies[1]);
    return whole;
}

static bool is_inside(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (length == 1 || path[length] == '/');
}

static void find_folders(struct tree *tree, const char *source, const char *output)
{
    struct stat info;
    if (stat(source, &info) != 0)
        cli_die("%s: %m", source);
    if (!S_ISDIR(info.st_mode))
        cli_die("%s: is not a folder; hipify ports single files", source);
    tree->is_in_place = !output;
    tree->source = resolve(source);
    tree->output = resolve(output ? output : source);
    if (output && strcmp(tree->source, tree->output) == 0)
        cli_die("%s: is the source itself; name another folder, or use --in-place", output);
    if (output && is_inside(tree->output, tree->source))
        cli_die("%s: is inside the source, %s; name a folder outside it", output, source);
    if (is_inside(tree->source, tree->output))
        cli_die("%s: holds the source, %s; name a folder beside it", tree->output, source);
    tree->state = cli_format("%s/" STATE_FOLDER, tree->output);
    tree->work = cli_format("%s/work", tree->state);
    if (lstat(tree->state, &info) == 0 && !S_ISDIR(info.st_mode))
        cli_die("%s: is not a folder; move it away", tree->state);
}

static void exclude(struct tree *tree, char *glob)
{
    for (size_t end = strlen(glob); end > 1 && glob[end - 1] == '/';)
        glob[--end] = '\0';
    if (argz_add(&tree->excluded, &tree->excluded_size, glob + (strncmp(glob, "./", 2) ? 0 : 2)))
        cli_die("out of memory");
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"exclude", required_argument, NULL, 1}, {0}};
    cli_start("port-tree");
    struct tree tree = {0};
    clock_gettime(CLOCK_REALTIME_COARSE, &tree.started);
    while (cli_option(argc, argv, options, usage) != -1)
        exclude(&tree, optarg);
    if (argc - optind < 2 || argc - optind > 3)
        cli_die("give a step and one or two folders; see port-tree --help");
    struct gp_error err;
    int step, status = CLI_DONE;
    cli_check(gp_text_choice("the step", argv[optind], steps, &step, &err), &err);
    find_folders(&tree, argv[optind + 1], argv[optind + 2]);
    cli_check(gp_folder_make(step == START ? tree.state : tree.work, 0777, &err), &err);

    if (step == START)
        puts(tree.state);
    else if (step == PLAN)
        plan_tree(&tree);
    else
        status = merge_tree(&tree);

    char *texts[] = {tree.source, tree.output, tree.state, tree.work, tree.excluded};
    for (size_t i = 0; i < GP_COUNT(texts); i++)
        free(texts[i]);
    return cli_finish(status);
}
