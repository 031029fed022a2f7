/* Runs a command of the project's, and stops it if it hangs, asks a question or fills the disk. */
#include "run.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_BYTES = 64 << 20, KEPT_OF_FLOOD = 1 << 16, MOST_PROCESSES = 1 << 15, NOT_STARTED = 127 };
#define LOOK_SECONDS 0.25
#define QUESTION_SECONDS 2.0

struct process {
    pid_t id, parent;
    int64_t ticks; /* of the processor, its dead children's too */
    char name[32];
};

struct watch {
    const struct run *run;
    int log, input; /* a byte waits in `input`, and is gone once something has read for an answer */
    double began, last_work, next_weighing;
    int64_t ticks, printed, copy_bytes;
    char youngest[32];
};

static sigset_t signals;

void catch_signals(void)
{
    static const int caught[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&signals);
    for (size_t i = 0; i < GP_COUNT(caught); i++)
        sigaddset(&signals, caught[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* What the build's own processes abandon becomes our child, so nothing is left running. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static bool read_process(const char *id, struct process *process)
{
    char *path = cli_format("/proc/%s/stat", id), *text;
    size_t size;
    bool is_read = gp_file_read(path, 4096, &text, &size, NULL) == GP_OK && strrchr(text, ')');
    if (is_read) {
        enum { PARENT = 1, FIRST_TIME = 11, LAST_TIME = 14 };
        char *rest = strrchr(text, ')'), *name = strchr(text, '(') + 1;
        *process = (struct process){.id = (pid_t)strtol(id, NULL, 10)};
        snprintf(process->name, sizeof process->name, "%.*s", (int)(rest - name), name);
        rest += 2;
        for (int field = 0; field <= LAST_TIME && rest; field++) {
            int64_t value = strtoll(strsep(&rest, " "), NULL, 10);
            process->parent = field == PARENT ? (pid_t)value : process->parent;
            process->ticks += field >= FIRST_TIME ? value : 0;
        }
    }
    free(path);
    free(text);
    return is_read;
}

/* Our descendants, each after its parent. Valid until the next call. */
static struct process *list_descendants(size_t *count)
{
    static struct process all[MOST_PROCESSES];
    size_t known = 0;
    DIR *folder = opendir("/proc");
    if (!folder)
        cli_die("/proc: %m");
    for (struct dirent *entry; known < MOST_PROCESSES && (entry = readdir(folder));)
        known +=
            cli_name_matches(entry->d_name, "[1-9]*") && read_process(entry->d_name, &all[known]);
    closedir(folder);
    *count = 0;
    for (size_t next = 0; next <= *count; next++) {
        pid_t parent = next ? all[next - 1].id : getpid();
        for (size_t i = *count; i < known; i++) {
            struct process process = all[i];
            if (process.parent == parent) {
                all[i] = all[*count];
                all[(*count)++] = process;
            }
        }
    }
    return all;
}

static void end_descendants(void)
{
    for (size_t count = 1; count;) {
        const struct process *processes = list_descendants(&count);
        for (size_t i = 0; i < count; i++)
            kill(processes[i].id, SIGKILL);
        for (int options = 0; count && waitpid(-1, NULL, options) > 0;)
            options = WNOHANG;
    }
}

static void note_work(struct watch *watch, double now)
{
    size_t count;
    const struct process *processes = list_descendants(&count);
    int64_t ticks = 0;
    struct stat info;
    for (size_t i = 0; i < count; i++)
        ticks += processes[i].ticks;
    if (count)
        memcpy(watch->youngest, processes[count - 1].name, sizeof watch->youngest);
    int64_t printed = fstat(watch->log, &info) == 0 ? info.st_size : 0;
    /* A loop around sleep uses the processor too, but a hundredth of the time. */
    if (printed != watch->printed ||
        (double)llabs(ticks - watch->ticks) > 2 + now - watch->last_work) {
        watch->last_work = now;
        watch->ticks = ticks;
        watch->printed = printed;
    }
}

static char *find_reason_to_stop(struct watch *watch)
{
    const struct run *run = watch->run;
    double now = gp_clock_now();
    int unread = 1;
    note_work(watch, now);
    ioctl(watch->input, FIONREAD, &unread);
    if (!unread && now - watch->last_work > QUESTION_SECONDS)
        return cli_format("it asks a question: %s waits for input", watch->youngest);
    if (now - watch->last_work > (double)run->idle_seconds)
        return cli_format("it hangs: %s has done nothing for %" PRId64 " s", watch->youngest,
                          run->idle_seconds);
    if (now - watch->began > (double)run->seconds)
        return cli_format("%s still runs after %" PRId64 " s; raise --time-limit", watch->youngest,
                          run->seconds);
    if (watch->printed > LOG_BYTES)
        return cli_format("it fills the disk: it has printed more than %d MiB", LOG_BYTES >> 20);
    if (now < watch->next_weighing)
        return NULL;
    int64_t bytes = scratch_bytes(run) - watch->copy_bytes;
    watch->next_weighing = now + 20 * (gp_clock_now() - now);
    return bytes > run->bytes ? cli_format("it fills the disk: it has written more than %" PRId64
                                           " MiB; see --disk-limit",
                                           run->bytes >> 20)
                              : NULL;
}

static pid_t start(const struct watch *watch, char *const *command)
{
    fflush(NULL);
    pid_t child = fork();
    if (child < 0)
        cli_die("cannot start %s: %m", command[0]);
    if (child > 0)
        return child;
    char *temporary = cli_format("%s/tmp", watch->run->scratch);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    /* With no terminal, a question comes to standard input. */
    setsid();
    dup2(watch->input, STDIN_FILENO);
    dup2(watch->log, STDOUT_FILENO);
    dup2(watch->log, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    setenv("TMPDIR", temporary, 1);
    setenv("PWD", watch->run->copy, 1);
    if (chdir(watch->run->copy) == 0)
        execvp(command[0], command);
    perror(command[0]);
    _exit(NOT_STARTED);
}

static void wait_for(struct watch *watch, pid_t child, struct outcome *outcome)
{
    int status;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int signal =
            sigtimedwait(&signals, NULL, &(struct timespec){0, (long)(LOOK_SECONDS * 1e9)});
        if (signal > 0 && signal != SIGCHLD) {
            end_descendants();
            cli_die("stopped by a signal");
        }
        if ((outcome->stopped = find_reason_to_stop(watch))) {
            outcome->status = 128 + SIGKILL;
            return;
        }
    }
    outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct outcome run_watched(const struct run *run, const char *name, char *const *command)
{
    char *log = cli_format("%s/log", run->scratch),
         *kept = cli_format("%s/%s.log", run->logs, name);
    struct watch watch = {run, open(log, O_RDWR | O_CREAT | O_TRUNC | O_APPEND, 0600),
                          .copy_bytes = scratch_bytes(run)};
    int ends[2];
    if (watch.log < 0 || pipe(ends) != 0 || write(ends[1], " ", 1) != 1)
        cli_die("%s: %m", log);
    watch.input = ends[0];
    watch.began = watch.last_work = gp_clock_now();
    struct outcome outcome = {0};
    wait_for(&watch, start(&watch, command), &outcome);
    end_descendants();

    struct gp_error err;
    size_t size;
    if (lseek(watch.log, 0, SEEK_END) > LOG_BYTES && ftruncate(watch.log, KEPT_OF_FLOOD) != 0)
        cli_die("%s: %m", log);
    cli_check(gp_file_read(log, LOG_BYTES, &outcome.log, &size, &err), &err);
    cli_check(gp_file_replace(kept, outcome.log, size, 0666, &err), &err);
    for (char *nul = outcome.log; (nul = memchr(nul, '\0', size - (size_t)(nul - outcome.log)));)
        *nul = ' ';
    close(watch.log);
    close(ends[0]);
    close(ends[1]);
    free(log);
    size_t root = strlen(run->port);
    bool is_inside = strncmp(kept, run->port, root) == 0 && kept[root] == '/';
    outcome.file = cli_format("%s", is_inside ? kept + root + 1 : kept);
    free(kept);
    return outcome;
}

void outcome_free(struct outcome *outcome)
{
    free(outcome->stopped);
    free(outcome->file);
    free(outcome->log);
}
