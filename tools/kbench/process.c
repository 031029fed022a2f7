#include "process.h"

#include "worker.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"

#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t process_start(int *socket)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        cli_die("cannot make a socket for a worker: %m");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *arguments[] = {"kbench", WORKER_OPTION, NULL};
    pid_t pid;
    errno = posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, arguments, environ);
    if (errno != 0)
        cli_die("cannot start a worker: %m");
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    *socket = ends[0];
    return pid;
}

int process_end(pid_t pid, int socket)
{
    int status = 0;
    kill(-pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(socket);
    return status;
}

struct cpu_times process_cpu_times(pid_t pid)
{
    struct cpu_times times = {0};
    char pattern[64], *text, *rest;
    size_t size;
    glob_t threads;
    gp_text_print(pattern, sizeof pattern, "/proc/%d/task/*/schedstat", (int)pid);
    if (glob(pattern, GLOB_NOSORT, NULL, &threads) != 0)
        return times;
    for (size_t i = 0; i < threads.gl_pathc; i++)
        if (gp_file_read(threads.gl_pathv[i], BUFSIZ, &text, &size, NULL) == GP_OK) {
            times.running += 1e-9 * (double)strtoull(text, &rest, 10);
            times.waiting += 1e-9 * (double)strtoull(rest, NULL, 10);
            free(text);
        }
    globfree(&threads);
    return times;
}

int process_count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}
