#include "contest.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How many times faster gpuport is than the peer; 0 if either has no time. */
static double ratio(const struct contest *contest, int peer)
{
    double ours = contest->scores[GPUPORT].seconds;
    return ours > 0 ? contest->scores[peer].seconds / ours : 0;
}

bool contest_streams(const struct contest *contest)
{
    const struct gp_problem *problem = &contest->task.problem;
    return problem->op == GP_GEMV ||
           (problem->op == GP_GEMM && (problem->m == 1 || problem->n == 1));
}

/* Each input read once, and the result written once. */
static double least_bytes(const struct gp_problem *p)
{
    double m = (double)p->m, n = (double)p->n, k = (double)p->k;
    return (double)p->batch *
           ((m + n) * k * gp_dtype_bytes(p->dtype) + m * n * gp_dtype_bytes(p->out_dtype));
}

static void write_score(struct gp_row *row, const struct contest *contest, int peer)
{
    const struct score *score = &contest->scores[peer];
    char time[32], against[32];
    gp_text_print(time, sizeof time, "%s_us", peers[peer]->name);
    gp_text_print(against, sizeof against, "x_%s", peers[peer]->name);
    gp_row_set(row, time, score->failure ? score->failure : "");
    if (score->seconds > 0)
        gp_row_print(row, time, "%.1f", score->seconds * 1e6);
    if (peer == GPUPORT)
        return;
    gp_row_set(row, against, "");
    if (ratio(contest, peer) > 0)
        gp_row_print(row, against, "%.2f", ratio(contest, peer));
}

static void make_row(struct gp_row *row, const struct contest *contest, double bandwidth)
{
    const struct gp_problem *problem = &contest->task.problem;
    const struct score *ours = &contest->scores[GPUPORT];
    static const char *const figures[] = {"gflops", "spread", "of_bandwidth"};
    gp_row_set(row, "name", contest->name);
    gp_row_set(row, "dtype", gp_dtype_names[problem->dtype]);
    write_score(row, contest, GPUPORT);
    for (size_t i = 0; i < GP_COUNT(figures); i++)
        gp_row_set(row, figures[i], "");
    if (ours->seconds > 0) {
        gp_row_print(row, "gflops", "%.1f", gp_problem_flops(problem) / ours->seconds / 1e9);
        gp_row_print(row, "spread", "%.2f", ours->spread);
    }
    if (ours->seconds > 0 && bandwidth > 0 && contest_streams(contest))
        gp_row_print(row, "of_bandwidth", "%.2f", least_bytes(problem) / ours->seconds / bandwidth);
    for (int peer = GPUPORT + 1; peer < PEERS; peer++)
        write_score(row, contest, peer);
    gp_row_set(row, "config", contest->config);
}

/* Names and configs stand to the left, figures to the right. */
static void print_aligned(const struct gp_row *header, const int *widths, const struct gp_row *row)
{
    for (size_t i = 0; i < header->count; i++) {
        const char *name = header->cells[i].name, *text = row ? gp_row_get(row, name) : name;
        printf("%s%*s", i ? "  " : "",
               strcmp(name, "config") == 0 ? 0
               : i < 2                     ? -widths[i]
                                           : widths[i],
               *text ? text : "-");
    }
    putchar('\n');
}

void report_table(const struct contest *contests, size_t count, double bandwidth, bool as_csv)
{
    struct gp_row *rows = cli_need(calloc(count, sizeof *rows)), header = {0};
    int widths[8 + 2 * PEERS] = {0};
    for (size_t i = 0; i < count; i++)
        make_row(&rows[i], &contests[i], bandwidth);
    for (size_t column = 0; column < rows[0].count; column++) {
        const char *name = rows[0].cells[column].name;
        int64_t width = 0;
        for (size_t i = 0; i < count; i++)
            width = gp_max(width, (int64_t)strlen(gp_row_get(&rows[i], name)));
        if (width == 0)
            continue;
        widths[header.count] = (int)gp_max(width, (int64_t)strlen(name));
        gp_row_set(&header, name, "");
    }
    for (size_t i = 0; i <= count; i++)
        if (as_csv)
            cli_write(&header, i ? &rows[i - 1] : NULL);
        else
            print_aligned(&header, widths, i ? &rows[i - 1] : NULL);
    for (size_t i = 0; i < count; i++)
        gp_row_free(&rows[i]);
    gp_row_free(&header);
    free(rows);
}

void report_summary(const struct contest *contests, size_t count, FILE *stream)
{
    for (enum gp_dtype dtype = 0; dtype < GP_I32; dtype++)
        for (int peer = GPUPORT + 1; peer < PEERS; peer++) {
            const struct contest *worst = NULL;
            double logs = 0, ours = 0, theirs = 0, calls = 0;
            int compared = 0, shapes = 0;
            for (const struct contest *contest = contests; contest < contests + count; contest++) {
                shapes += contest->task.problem.dtype == dtype;
                if (contest->task.problem.dtype != dtype || ratio(contest, peer) == 0)
                    continue;
                logs += log(ratio(contest, peer));
                compared++;
                calls += contest->task.problem.count;
                ours += contest->task.problem.count * contest->scores[GPUPORT].seconds;
                theirs += contest->task.problem.count * contest->scores[peer].seconds;
                if (!worst || ratio(contest, peer) < ratio(worst, peer))
                    worst = contest;
            }
            if (worst)
                fprintf(stream,
                        "%s against %s: geometric mean %.3fx over %d of %d shapes; "
                        "worst %.3fx, %s\n",
                        gp_dtype_names[dtype], peers[peer]->name, exp(logs / compared), compared,
                        shapes, ratio(worst, peer), worst->name);
            if (calls > compared && ours > 0)
                fprintf(stream, "  summed by count: %.3f ms against %.3f ms, %.3fx\n", ours * 1e3,
                        theirs * 1e3, theirs / ours);
        }
}
