/* The scratch copy of a port, and what a build leaves in it. */
#include "run.h"

#include "base/file.h"

#include <dirent.h>
#include <fts.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SEARCHED_BYTES = 1 << 30 };

static char *doomed; /* removed on every way out */
static struct timespec copied;

static bool succeeds(char *const *command)
{
    pid_t child;
    int status;
    return posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

void scratch_remove(void)
{
    if (doomed && chdir("/") == 0) {
        succeeds((char *[]){"chmod", "-fR", "u+rwX", doomed, NULL});
        succeeds((char *[]){"rm", "-rf", doomed, NULL});
    }
    free(doomed);
    doomed = NULL;
}

static void copy_port(const struct run *run)
{
    DIR *folder = opendir(run->port);
    if (!folder)
        cli_die("%s: %m", run->port);
    for (struct dirent *entry; (entry = readdir(folder));) {
        char *path = cli_format("%s/%s", run->port, entry->d_name);
        if (!cli_name_matches(path, ". .. .gpuport") &&
            !succeeds((char *[]){"cp", "-a", "--reflink=auto", path, run->copy, NULL}))
            cli_die("cannot copy the port to %s; set TMPDIR to a folder with room", run->copy);
        free(path);
    }
    closedir(folder);
}

const char *scratch_parent(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

void scratch_make(struct run *run)
{
    scratch_remove();
    free(run->scratch);
    free(run->copy);
    char *pattern = cli_format("%s/gpuport-XXXXXX", scratch_parent());
    if (!mkdtemp(pattern) || !(run->scratch = realpath(pattern, NULL)))
        cli_die("%s: %m", pattern);
    doomed = pattern;
    run->copy = cli_format("%s/port", run->scratch);
    char *temporary = cli_format("%s/tmp", run->scratch);
    if (mkdir(run->copy, 0700) != 0 || mkdir(temporary, 0700) != 0)
        cli_die("%s: %m", run->scratch);
    free(temporary);
    copy_port(run);
    clock_gettime(CLOCK_REALTIME, &copied);
}

int64_t scratch_bytes(const struct run *run)
{
    int64_t bytes = 0;
    FTS *fts = cli_need(fts_open((char *[]){run->scratch, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    for (FTSENT *node; (node = fts_read(fts));)
        if (node->fts_info == FTS_F || node->fts_info == FTS_D)
            bytes += node->fts_statp->st_blocks * 512;
    fts_close(fts);
    return bytes;
}

static bool holds_device_code(const char *path)
{
    static const char target[] = "amdgcn-amd-amdhsa";
    char *data;
    size_t size;
    if (gp_file_read(path, SEARCHED_BYTES, &data, &size, NULL) != GP_OK)
        return false;
    /* A bundle may be compressed, and a log may name the target. */
    bool does = strlen(data) < size && (memmem(data, size, target, strlen(target)) ||
                                        memmem(data, size, ".hip_fatbin", strlen(".hip_fatbin")));
    free(data);
    return does;
}

static bool is_new(const struct stat *info)
{
    return info->st_mtim.tv_sec > copied.tv_sec ||
           (info->st_mtim.tv_sec == copied.tv_sec && info->st_mtim.tv_nsec >= copied.tv_nsec);
}

int64_t count_objects(const struct run *run, bool *has_device_code)
{
    int64_t count = 0;
    FTS *fts = cli_need(fts_open((char *[]){run->copy, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    for (FTSENT *node; (node = fts_read(fts));) {
        /* Where CMake and Meson try the compilers. */
        if (node->fts_info == FTS_D && (cli_name_matches(node->fts_name, "meson-private .git") ||
                                        (strcmp(node->fts_parent->fts_name, "CMakeFiles") == 0 &&
                                         cli_name_matches(node->fts_name, "[0-9]*.[0-9]*[0-9]"))))
            fts_set(fts, node, FTS_SKIP);
        if (node->fts_info != FTS_F || !is_new(node->fts_statp))
            continue;
        count += cli_name_matches(node->fts_name, "*.o *.obj");
        *has_device_code = *has_device_code || holds_device_code(node->fts_path);
    }
    fts_close(fts);
    return count;
}
