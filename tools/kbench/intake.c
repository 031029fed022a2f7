#include "intake.h"

#include "t1/t1.h"

#include "base/file.h"
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct intake {
    const char **kernels;
    int kernel_count;
    bool has_rows; /* tables, or words that stand alone */
    struct cli_input input;
    struct gp_row words, header;
    int runs, pipe;
} intake;

/* Where a table names kernel files, the row may need these to say what was run. */
static const char *const variant_columns[] = {
    "m",        "n",          "k",       "batch",          "dtype",      "out_dtype",
    "epilogue", "order",      "trans_a", "trans_b",        "alpha",      "beta",
    "config",   "op",         "side",    "uplo",           "diag",       "incx",
    "incy",     "descriptor", "layout",  "allow_winograd", "allow_half",
};

static void hand_over(struct gp_row *row)
{
    struct gp_error err;
    struct job *job = job_make(row, &intake.header, intake.runs);
    cli_check(gp_file_write(intake.pipe, "pipe", &job, sizeof job, &err), &err);
}

static void hand_over_kernel(const char *config, void *path)
{
    struct gp_row row = {0};
    gp_row_set(&row, "config", config);
    gp_row_merge(&row, &intake.words);
    gp_row_set(&row, "kernel", path);
    hand_over(&row);
}

static void hand_over_space(const char *path)
{
    struct gp_error err;
    struct t1 *t1 = NULL;
    int64_t count;
    cli_check(t1_load(path, true, &t1, &err), &err);
    cli_check(t1_walk(t1, hand_over_kernel, (void *)path, &count, &err), &err);
    t1_free(t1);
}

static void *read_jobs(void *unused)
{
    struct gp_row row = {0};
    for (int i = 0; i < intake.kernel_count; i++)
        if (job_is_t1_path(intake.kernels[i]) && !gp_row_has(&intake.words, "config"))
            hand_over_space(intake.kernels[i]);
        else
            hand_over_kernel("", (void *)intake.kernels[i]);
    while (intake.has_rows && cli_input_next(&intake.input, &row))
        hand_over(&row);
    gp_row_free(&row);
    close(intake.pipe);
    return unused;
}

/* A kernel file begins with a comment, and no table does. */
static bool is_kernel_piped(void)
{
    return ungetc(getc(stdin), stdin) == '/';
}

/* Moves the kernels from the operands to the intake, and returns how many operands are left. */
static int sort_operands(int count, char **operands)
{
    int left = 0, tables = 0;
    intake.kernels = cli_need(calloc(count + 1, sizeof *intake.kernels));
    for (int i = 0; i < count; i++) {
        bool is_word = gp_row_set_word(&intake.words, operands[i]);
        if (!is_word && (job_is_kernel_path(operands[i]) ||
                         (strcmp(operands[i], "-") == 0 && is_kernel_piped()))) {
            intake.kernels[intake.kernel_count++] = operands[i];
            continue;
        }
        tables += !is_word;
        operands[left++] = operands[i];
    }
    if (count == 0 && is_kernel_piped())
        intake.kernels[intake.kernel_count++] = "-";
    intake.has_rows = tables > 0 || intake.kernel_count == 0;
    for (int i = 0; i < left && !intake.has_rows; i++)
        cli_word(&intake.words, operands[i]);
    return left;
}

static void gather_columns(struct gp_row *header)
{
    if (intake.has_rows)
        gp_row_merge(header, &intake.input.header);
    bool is_t1 = gp_row_has(header, "config") && !gp_row_has(header, "n") &&
                 !gp_row_has(header, "descriptor");
    if (gp_row_has(header, "kernel") && !is_t1)
        for (size_t i = 0; i < GP_COUNT(variant_columns); i++)
            gp_row_set(header, variant_columns[i], "");
    for (int i = 0; i < intake.kernel_count; i++) {
        gp_row_set(header, "kernel", "");
        gp_row_merge(header, job_kernel_row(intake.kernels[i]));
    }
    gp_row_merge(header, &intake.words);
}

int intake_start(int count, char **operands, const struct options *options, struct gp_row *header)
{
    int ends[2];
    pthread_t thread;
    count = sort_operands(count, operands);
    if (intake.has_rows)
        cli_input_open(&intake.input, count, operands, gp_columns);
    gather_columns(header);
    job_extend_header(header, options);
    gp_row_merge(&intake.header, header);
    if (pipe2(ends, O_CLOEXEC) != 0)
        cli_die("cannot make a pipe: %m");
    intake.pipe = ends[1];
    intake.runs = options->runs;

    /* Signals are for the main thread. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&thread, NULL, read_jobs, NULL);
    if (errno != 0)
        cli_die("cannot start a thread: %m");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_detach(thread);
    return ends[0];
}
