/* Running the command, and ending what it leaves behind. */
#include "hipsim.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int shell_status(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int run_program(char **argv)
{
    pid_t child;
    int status, error = posix_spawnp(&child, argv[0], NULL, NULL, argv, environ);
    if (error || waitpid(child, &status, 0) < 0)
        give_up("%s: %s", argv[0], strerror(error ? error : errno));
    return shell_status(status);
}

/* Orphans become children of this process, so each round reaches one generation further. */
static void end_descendants(void)
{
    char *path = cli_format("/proc/self/task/%d/children", getpid());
    for (bool has_children = true; has_children;) {
        struct gp_error err;
        char *children, *rest;
        size_t size;
        if (gp_file_read(path, 1 << 24, &children, &size, &err) != GP_OK)
            break;
        rest = children;
        for (pid_t child; (child = strtol(rest, &rest, 10)) > 0;)
            kill(child, SIGKILL);
        free(children);
        has_children = wait(NULL) > 0;
    }
    free(path);
}

static noreturn void become(char **argv, const sigset_t *mask)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);
    give_up("%s: %s", argv[0], errno == ENOENT ? "no such command" : strerror(errno));
}

int supervise(char **argv)
{
    static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t command = fork();
    if (command < 0)
        cli_die("cannot start %s: %s", argv[0], strerror(errno));
    if (command == 0)
        become(argv, &before);
    int status = 0;
    for (pid_t ended = 0; ended != command;) {
        siginfo_t info;
        /* A terminal has signalled the command already. */
        if (sigwaitinfo(&signals, &info) > 0 && info.si_signo != SIGCHLD &&
            info.si_code != SI_KERNEL)
            kill(command, info.si_signo);
        while ((ended = waitpid(-1, &status, WNOHANG)) > 0 && ended != command)
            continue;
    }
    end_descendants();
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT && WTERMSIG(status) != SIGPIPE)
        cli_remark("%s: %s", argv[0], strsignal(WTERMSIG(status)));
    return shell_status(status);
}
