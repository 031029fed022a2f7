/* The three-way merge of one text, by git merge-file. */
#include "tree.h"

#include "base/file.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUR_LABEL "your edit"

/* git merge-file exits with the number of conflicts, up to this. */
enum { MOST_CONFLICTS = 127 };

static char *write_side(const struct tree *tree, const char *name, const struct content *content)
{
    char *file = cli_format("%s/%s", tree->work, name);
    struct gp_error err;
    cli_check(gp_file_replace(file, content->data, content->size, 0600, &err), &err);
    return file;
}

bool merge_texts(const struct tree *tree, const struct content *ours, const struct content *base,
                 const struct content *theirs, struct content *result)
{
    char *files[] = {write_side(tree, "ours", ours), write_side(tree, "base", base),
                     write_side(tree, "theirs", theirs)};
    char *command[] = {"git",      "-C",      "/",      "merge-file", "-q",
                       "-L",       OUR_LABEL, "-L",     "last port",  "-L",
                       "new port", files[0],  files[1], files[2],     NULL};
    pid_t child;
    int status, fault = posix_spawnp(&child, "git", NULL, NULL, command, environ);
    if (fault)
        cli_die("cannot run git, which merges your edits: %s", strerror(fault));
    if (waitpid(child, &status, 0) < 0 || !WIFEXITED(status) ||
        WEXITSTATUS(status) > MOST_CONFLICTS || !content_load(tree->work, "ours", result))
        cli_die("git merge-file failed; your files are as they were");
    for (size_t i = 0; i < GP_COUNT(files); i++)
        free(files[i]);
    return WEXITSTATUS(status) == 0;
}

const char *find_conflict_mark(const struct content *content)
{
    static const char mark[] = "<<<<<<< " OUR_LABEL;
    return memmem(content->data, content->size, mark, strlen(mark));
}
