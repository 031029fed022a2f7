/* Runs the self-test's parts, each in a process of its own, and writes its one file. */
#include "self_test.h"

#include "base/file.h"
#include "base/text.h"
#include "blas/probe.h"
#include "cli/cli.h"
#include "problem/problem.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct report {
    struct gp_row device; /* the cells that every row has */
    struct rows rows;
    double peak;
    size_t passed, unfit, failed;
};

/* A compiler's log may name files, and their paths may name the user. */
static void set_detail(struct gp_row *row, const char *detail)
{
    char *copy = cli_need(strdup(detail)), *rest, kept[1024] = "";
    for (char *word = strtok_r(copy, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest))
        gp_text_append(kept, sizeof kept, "%s%s", *kept ? " " : "",
                       strchr(word, '/') ? "FILE" : word);
    gp_row_set(row, "detail", kept);
    free(copy);
}

static void print_title(const struct gp_row *row)
{
    struct gp_row copy = {0};
    struct gp_problem problem;
    char title[GP_PROBLEM_TITLE] = "";
    gp_row_merge(&copy, row);
    if (gp_problem_read(&copy, &problem, NULL) == GP_OK)
        gp_problem_title(&problem, gp_row_get(row, "name"), title);
    printf("%s:", title);
    gp_row_free(&copy);
}

/* `row` is the job, which gains the status. */
static void add_result(struct report *report, struct gp_row *row, const char *config,
                       const char *status, const char *detail)
{
    bool is_ok = strcmp(status, "ok") == 0, is_unfit = strcmp(status, "unfit") == 0;
    gp_row_set(row, "config", config);
    gp_row_set(row, "status", status);
    set_detail(row, detail);
    gp_row_merge(row, &report->device);
    rows_add(&report->rows, row);
    ++*(is_ok ? &report->passed : is_unfit ? &report->unfit : &report->failed);
    if (is_ok || is_unfit)
        return;
    print_title(row);
    printf(" %s with %s: %s\n", status, config, detail);
}

/* What a program that ended early left undone counts as failed. */
static const struct gp_row *answer_to(const struct rows *answers, size_t index)
{
    static struct gp_row none;
    gp_row_set(&none, "status", "crash");
    gp_row_set(&none, "detail", "the test ended before this job");
    return index < answers->count ? &answers->items[index] : &none;
}

/* The arguments, followed by the options that the user gave for the device. */
static bool run_part(const struct options *options, const char *program, const char *mode,
                     const struct rows *jobs, struct rows *answers)
{
    char *arguments[] = {
        (char *)program,         (char *)mode, "-", options->device ? "--device" : NULL,
        (char *)options->device, NULL};
    return jobs->count == 0 || rows_filter(arguments, jobs, answers);
}

static bool verify(struct report *report, const struct options *options, const struct rows *jobs)
{
    struct rows answers = {0};
    bool has_ended = run_part(options, "/proc/self/exe", "--runs=0", jobs, &answers);
    for (size_t i = 0; i < jobs->count; i++) {
        const struct gp_row *answer = answer_to(&answers, i);
        const struct gp_row *chosen = gp_row_has(answer, "config") ? answer : &jobs->items[i];
        gp_row_set(&jobs->items[i], "error", gp_row_get(answer, "error"));
        char *config = cli_need(strdup(gp_row_get(chosen, "config")));
        add_result(report, &jobs->items[i], config, gp_row_get(answer, "status"),
                   gp_row_get(answer, "detail"));
        free(config);
    }
    rows_free(&answers);
    return has_ended;
}

static void add_speeds(const struct report *report, struct gp_row *row, const struct gp_row *answer)
{
    print_title(row);
    gp_row_set(row, "gflops", gp_row_get(answer, "gflops"));
    printf(" %s GFLOP/s", gp_row_get(answer, "gflops"));
    if (report->peak > 0 && !*gp_row_get(row, "dtype")) {
        gp_row_print(row, "of_peak", "%.2f",
                     gp_text_strtod(gp_row_get(row, "gflops"), NULL) / report->peak);
        printf(", %s of the peak", gp_row_get(row, "of_peak"));
    }
    for (const struct gp_cell *cell = answer->cells; cell < answer->cells + answer->count; cell++) {
        bool is_peer = strncmp(cell->name, "x_", 2) == 0;
        if (!*cell->text || (!is_peer && strcmp(cell->name, "of_bandwidth") != 0))
            continue;
        gp_row_set(row, cell->name, cell->text);
        printf(", %s %s%s", cell->text, is_peer ? "times " : "of the memory's bandwidth",
               is_peer ? cell->name + 2 : "");
    }
    putchar('\n');
}

/* The benchmark verifies too. In place of a time it gives the word for a failure. */
static bool time_problems(struct report *report, const struct options *options,
                          const struct rows *problems)
{
    struct rows answers = {0};
    char *benchmark = cli_need(gp_data_path("../../lib/gpuport/bench-gemm"));
    bool has_ended = run_part(options, benchmark, "--csv", problems, &answers);
    for (size_t i = 0; i < problems->count; i++) {
        const struct gp_row *answer = answer_to(&answers, i);
        const char *status = *gp_row_get(answer, "gflops") ? "ok"
                             : i < answers.count           ? gp_row_get(answer, "gpuport_us")
                                                           : "crash";
        if (strcmp(status, "ok") == 0)
            add_speeds(report, &problems->items[i], answer);
        add_result(report, &problems->items[i], gp_row_get(answer, "config"),
                   strcmp(status, "failed") == 0 ? "launch" : status, gp_row_get(answer, "detail"));
    }
    free(benchmark);
    rows_free(&answers);
    return has_ended;
}

/* A bad path should be told before minutes of work. */
static void check_folder(const char *path)
{
    char *copy = cli_need(strdup(path));
    if (access(dirname(copy), W_OK | X_OK) != 0)
        cli_die("%s: %m", path);
    free(copy);
}

static void save(const struct report *report, const char *path)
{
    struct gp_error err;
    char *text;
    size_t size;
    FILE *stream = cli_need(open_memstream(&text, &size));
    rows_write(&report->rows, stream, path);
    fclose(stream);
    cli_check(gp_file_replace(path, text, size, 0666, &err), &err);
    free(text);
}

int self_test(const struct options *options, const char *table)
{
    struct report report = {0};
    struct rows jobs = {0}, problems = {0};
    struct gp_device device;
    struct gp_error err;
    cl_device_id id;
    char *own_table = cli_need(gp_data_path("shapes/self-test.csv"));
    cli_check(gp_cl_choose(options->device, &id, &err), &err);
    cli_check(gp_describe(id, &device, &err), &err);
    self_test_jobs(table ? table : own_table, &device, &jobs, &problems);
    check_folder(options->output);

    gp_device_write(&device, &report.device);
    gp_row_set(&report.device, "gpuport", gp_version());
    report.peak = problems.count ? self_test_peak(id, &device) : 0;
    if (report.peak > 0) {
        gp_row_print(&report.device, "peak_gflops", "%.0f", report.peak);
        printf("The peak in f32 is %.0f GFLOP/s.\n", report.peak);
    }
    bool has_ended = verify(&report, options, &jobs);
    has_ended &= time_problems(&report, options, &problems);
    save(&report, options->output);
    printf("%s: %zu passed, %zu failed, %zu beyond this device; see %s\n", device.name,
           report.passed, report.failed, report.unfit, options->output);
    rows_free(&jobs);
    rows_free(&problems);
    rows_free(&report.rows);
    gp_row_free(&report.device);
    free(own_table);
    return !has_ended ? CLI_TROUBLE : report.failed ? CLI_NEGATIVE : CLI_DONE;
}
