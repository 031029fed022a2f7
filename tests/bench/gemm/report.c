#include "contest.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"

#include <limits.h>
#include <math.h>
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
    double line = (double)gp_problem_stored(p, GP_B, p->k) * gp_dtype_bytes(operand_dtype(p, GP_B));
    return (double)p->batch *
           (m * k * gp_dtype_bytes(p->dtype) + n * line + m * n * gp_dtype_bytes(p->out_dtype));
}

static void write_score(struct gp_row *row, const struct contest *contest, int peer,
                        bool has_device_time)
{
    const struct score *score = &contest->scores[peer];
    char time[32], host[32], against[32];
    gp_text_print(time, sizeof time, "%s_us", peers[peer]->name);
    gp_text_print(host, sizeof host, "%s_host_us", peers[peer]->name);
    gp_text_print(against, sizeof against, "x_%s", peers[peer]->name);
    gp_row_set(row, time, score->failure ? score->failure : "");
    if (score->seconds > 0)
        gp_row_print(row, time, "%.2f", score->seconds * 1e6);
    if (has_device_time && peers[peer]->stopwatch)
        gp_row_set(row, host, "");
    if (score->host_seconds > 0)
        gp_row_print(row, host, "%.1f", score->host_seconds * 1e6);
    if (peer == GPUPORT)
        return;
    gp_row_set(row, against, "");
    if (ratio(contest, peer) > 0)
        gp_row_print(row, against, "%.2f", ratio(contest, peer));
}

static void make_row(struct gp_row *row, const struct contest *contest, double bandwidth,
                     unsigned entrants, bool has_device_time)
{
    static const char *const transposes = "NTC";
    const struct gp_problem *problem = &contest->task.problem;
    const struct score *ours = &contest->scores[GPUPORT];
    gp_row_set(row, "name", contest->name);
    gp_row_set(row, "dtype", gp_dtype_names[problem->dtype]);
    gp_row_print(row, "shape", "%" PRId64 "x%" PRId64 "x%" PRId64 "-%c%c", problem->m, problem->n,
                 problem->k, transposes[problem->trans_a], transposes[problem->trans_b]);
    write_score(row, contest, GPUPORT, has_device_time);
    gp_row_set(row, "gflops", "");
    gp_row_set(row, "spread", "");
    if (bandwidth > 0)
        gp_row_set(row, "of_bandwidth", "");
    if (ours->seconds > 0) {
        gp_row_print(row, "gflops", "%.1f", gp_problem_flops(problem) / ours->seconds / 1e9);
        gp_row_print(row, "spread", "%.2f", ours->spread);
    }
    if (ours->seconds > 0 && bandwidth > 0 && contest_streams(contest))
        gp_row_print(row, "of_bandwidth", "%.2f", least_bytes(problem) / ours->seconds / bandwidth);
    for (int peer = GPUPORT + 1; peer < PEERS; peer++)
        if (entrants & 1u << peer)
            write_score(row, contest, peer, has_device_time);
    gp_row_set(row, "config", contest->config);
}

/* Text stands to the left, figures to the right. A null row is the header. */
static void print_row(const struct report *report, const struct gp_row *row)
{
    const struct gp_row *header = &report->header;
    const int text_widths[] = {report->name_width, 5, 20};
    for (size_t i = 0; !report->as_csv && i < header->count; i++) {
        const char *name = header->cells[i].name, *text = row ? gp_row_get(row, name) : name;
        bool is_last = i + 1 == header->count;
        int width =
            i < GP_COUNT(text_widths) ? -text_widths[i] : (int)gp_max((int64_t)strlen(name), 8);
        printf("%*s%s", is_last ? 0 : width, *text ? text : "-", is_last ? "\n" : "  ");
    }
    if (report->as_csv)
        cli_write(header, row);
    if (fflush(stdout) != 0)
        cli_die("cannot write to standard output: %m");
}

void report_start(struct report *report, const struct contest *contests, size_t count,
                  unsigned entrants, bool has_device_time)
{
    for (size_t i = 0; i < count; i++)
        report->name_width = (int)gp_max(report->name_width, (int64_t)strlen(contests[i].name));
    make_row(&report->header, contests, report->bandwidth, entrants, has_device_time);
    print_row(report, NULL);
}

void report_row(const struct report *report, const struct contest *contest)
{
    struct gp_row row = {0};
    make_row(&row, contest, report->bandwidth, UINT_MAX, false);
    print_row(report, &row);
    gp_row_free(&row);
}

static bool is_same_set(const struct contest *a, const struct contest *b)
{
    return a->task.problem.dtype == b->task.problem.dtype && strcmp(a->set, b->set) == 0;
}

static void summarise_set(const struct contest *first, const struct contest *end, int peer,
                          FILE *stream)
{
    const struct contest *worst = NULL;
    double logs = 0, ours = 0, theirs = 0, calls = 0;
    int compared = 0, shapes = 0;
    for (const struct contest *contest = first; contest < end; contest++) {
        shapes += is_same_set(contest, first);
        if (!is_same_set(contest, first) || ratio(contest, peer) == 0)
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
                "%s%s%s against %s: geometric mean %.3fx over %d of %d shapes; worst %.3fx, %s\n",
                first->set, *first->set ? " " : "", gp_dtype_names[first->task.problem.dtype],
                peers[peer]->name, exp(logs / compared), compared, shapes, ratio(worst, peer),
                worst->name);
    if (calls > compared && ours > 0)
        fprintf(stream, "  summed by count: %.3f ms against %.3f ms, %.3fx\n", ours * 1e3,
                theirs * 1e3, theirs / ours);
}

void report_summary(const struct contest *contests, size_t count, FILE *stream)
{
    for (const struct contest *contest = contests; contest < contests + count; contest++) {
        const struct contest *first = contests;
        while (!is_same_set(first, contest))
            first++;
        for (int peer = GPUPORT + 1; first == contest && peer < PEERS; peer++)
            summarise_set(first, contests + count, peer, stream);
    }
}
