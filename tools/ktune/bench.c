#include "bench.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct bench {
    pid_t pid; /* 0 once it has ended */
    int jobs, rows;
    struct gp_row header;
    FILE *lines; /* the whole lines of `text` */
    struct gp_table *table;
    size_t length;
    char text[2 * GP_TABLE_ROW_BYTES];
};

static volatile sig_atomic_t interruption;

static void note_signal(int number)
{
    interruption = number;
}

int bench_interruption(void)
{
    return interruption;
}

void bench_obey_interruption(void)
{
    if (interruption && interruption != SIGINT) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
}

static void catch_signals(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < GP_COUNT(numbers); i++)
        if (signal(numbers[i], note_signal) == SIG_IGN && numbers[i] == SIGHUP)
            signal(SIGHUP, SIG_IGN); /* as nohup asked */
    signal(SIGPIPE, SIG_IGN);
}

/* In a process group of its own, so that Ctrl-C does not look like the crash of a candidate. */
static pid_t spawn(const struct words *command, int *input, int *output)
{
    int in[2], out[2];
    if (pipe2(in, O_CLOEXEC) != 0 || pipe2(out, O_CLOEXEC) != 0)
        cli_die("cannot make a pipe: %m");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t pid;
    errno = posix_spawnp(&pid, command->items[0], &actions, &attributes,
                         (char *const *)command->items, environ);
    if (errno != 0)
        cli_die("cannot run %s: %m", command->items[0]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(in[0]);
    close(out[1]);
    *input = in[1];
    *output = out[0];
    return pid;
}

static struct words start_command(const struct options *options, const char *mode)
{
    struct words command = {0};
    words_add(&command, options->kbench);
    words_add(&command, mode);
    words_add(&command, "--quiet");
    if (options->device) {
        words_add(&command, "--device");
        words_add(&command, options->device);
    }
    return command;
}

/* Waits for a kbench that has closed its output, and ends this run unless it was `expected` to. */
static void reap(pid_t pid, bool expected)
{
    int status;
    if (waitpid(pid, &status, 0) < 0)
        cli_die("cannot wait for kbench: %m");
    if (WIFEXITED(status) && WEXITSTATUS(status) == CLI_TROUBLE)
        exit(CLI_TROUBLE); /* It has said why. */
    if (!expected && WIFSIGNALED(status))
        cli_die("kbench was ended by a signal: %s", strsignal(WTERMSIG(status)));
    if (!expected)
        cli_die("kbench ended early, with status %d", WEXITSTATUS(status));
}

void bench_describe(const struct options *options, struct gp_device *device)
{
    struct words command = start_command(options, "--describe");
    struct gp_error err;
    int input, output;
    char path[32];
    pid_t pid = spawn(&command, &input, &output);
    close(input);
    gp_text_print(path, sizeof path, "/dev/fd/%d", output);
    enum gp_status status = gp_device_load(path, device, &err);
    close(output);
    reap(pid, true);
    if (status != GP_OK)
        cli_die("%s --describe gave no device: %s", options->kbench, err.message);
    free(command.items);
}

void bench_list(const struct options *options, const char *path, log_visitor *visit, void *context)
{
    struct words command = start_command(options, "--list");
    int input, output;
    char pipe_path[32];
    words_add(&command, "--");
    words_add(&command, path);
    pid_t pid = spawn(&command, &input, &output);
    close(input);
    gp_text_print(pipe_path, sizeof pipe_path, "/dev/fd/%d", output);
    log_read(pipe_path, NULL, visit, context);
    close(output);
    reap(pid, true);
    free(command.items);
}

/* Gives the table reader one line at a time, so that it never holds what poll cannot see. */
static ssize_t take_line(void *cookie, char *buffer, size_t size)
{
    struct bench *bench = cookie;
    const char *end = memchr(bench->text, '\n', bench->length);
    size_t length = end ? (size_t)gp_min(end + 1 - bench->text, (int64_t)size) : 0;
    memcpy(buffer, bench->text, length);
    bench->length -= length;
    memmove(bench->text, bench->text + length, bench->length);
    return (ssize_t)length;
}

struct bench *bench_start(const struct options *options, const struct gp_row *header)
{
    struct words command = start_command(options, "--unordered");
    if (options->keeps_samples)
        words_add(&command, "--samples");
    for (size_t i = 0; i < options->kbench_options.count; i++)
        words_add(&command, options->kbench_options.items[i]);
    struct bench *bench = cli_need(calloc(1, sizeof *bench));
    bench->pid = spawn(&command, &bench->jobs, &bench->rows);
    bench->lines = cli_need(fopencookie(bench, "r", (cookie_io_functions_t){.read = take_line}));
    free(command.items);
    catch_signals();
    gp_row_merge(&bench->header, header);
    bench_send(bench, NULL);
    return bench;
}

void bench_send(struct bench *bench, const struct gp_row *job)
{
    char *line = cli_need(gp_table_format(&bench->header, job));
    for (char *end = line; (end = strpbrk(end, "\r\n")) && end[1];)
        *end = ' '; /* A row comes back as one line. */
    /* This fails only if kbench has ended, and the next read finds out why. */
    gp_file_write(bench->jobs, "kbench", line, strlen(line), NULL);
    free(line);
}

enum arrival { SOME, NONE, END };

static enum arrival receive(struct bench *bench, double seconds)
{
    struct pollfd rows = {.fd = bench->rows, .events = POLLIN};
    if (poll(&rows, 1, (int)ceil(1000 * fmin(fmax(seconds, 0), 1))) <= 0)
        return NONE;
    ssize_t got =
        read(bench->rows, bench->text + bench->length, sizeof bench->text - bench->length);
    if (got < 0)
        cli_die("cannot read from kbench: %m");
    bench->length += (size_t)got;
    return got > 0 ? SOME : END;
}

static bool await_line(struct bench *bench, double deadline)
{
    while (!memchr(bench->text, '\n', bench->length)) {
        if (!bench->pid || interruption)
            return false;
        enum arrival arrival = receive(bench, deadline - gp_clock_now());
        if (arrival == END) {
            /* A signal to every process of a job may reach kbench first. */
            poll(NULL, 0, interruption ? 0 : 200);
            reap(bench->pid, interruption != 0);
            bench->pid = 0;
        }
        if (arrival == NONE && gp_clock_now() >= deadline)
            return false;
    }
    return true;
}

bool bench_read(struct bench *bench, double deadline, struct gp_row *row)
{
    struct gp_error err;
    if (!bench->table && await_line(bench, deadline))
        cli_check(gp_table_open_stream(bench->lines, "kbench", NULL, &bench->table, &err), &err);
    if (!bench->table || !await_line(bench, deadline))
        return false;
    if (!gp_table_next(bench->table, row, &err))
        cli_die("%s", err.status == GP_OK ? "kbench printed an empty row" : err.message);
    return true;
}

void bench_stop(struct bench *bench)
{
    if (!bench->pid)
        return;
    kill(bench->pid, SIGTERM);
    double patience = gp_clock_now() + 5;
    while (receive(bench, patience - gp_clock_now()) != END && gp_clock_now() < patience)
        continue;
    if (gp_clock_now() >= patience)
        kill(-bench->pid, SIGKILL);
    waitpid(bench->pid, NULL, 0);
    bench->pid = 0;
}

void bench_free(struct bench *bench)
{
    bench_stop(bench);
    gp_table_close(bench->table);
    fclose(bench->lines);
    close(bench->jobs);
    close(bench->rows);
    gp_row_free(&bench->header);
    free(bench);
}
