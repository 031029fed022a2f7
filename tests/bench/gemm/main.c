/* bench-gemm: times gp_gemm beside other libraries, in one run on one device. */
#include "contest.h"
#include "fresh.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "blas/probe.h"
#include "cli/cli.h"
#include "gen/gen.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: bench-gemm [OPTION]... [FILE | KEY=VALUE]...\n"
    "Verifies and times gpuport beside its peers, on the jobs or problems of a table (without\n"
    "one, the suite). In a column x_PEER, above 1 means that gpuport is faster.\n"
    "\n"
    "  --fresh SEED    draw fresh shapes instead: random ones, and language models' layers\n"
    "  --count N       of them in each set (30; 10 in f64, c32 and c64)\n"
    "  --gflop N       the most work in a random shape (200); the least is a hundredth\n"
    "  --format NAME   draw only layers with such weights, at 1, 16 and 2048 rows (u4)\n"
    "  --list          print the fresh shapes, for ktune, and time nothing\n"
    "  --names LIST    only the shapes whose names match one of these patterns\n"
    "  --dtypes LIST   run each shape in these types; a shape with a dtype runs if it is listed\n"
    "  --peers LIST    of cublas, cudnn, clblast, clblast-tuned and openblas; or none\n"
    "  --rounds N      samples of each library, taken in turn (5)\n"
    "  --budget S      start no shape after this many seconds\n"
    "  --device DEVICE an index, part of a name, gpu or cpu\n"
    "  --csv           print CSV, and the summary on standard error\n"
    "  --help, --version\n"
    "\n"
    "Lists are separated by commas. GPUPORT_HEURISTICS names the trees that gp_gemm uses.\n";

enum {
    NAMES = 256,
    DTYPES,
    PEER_LIST,
    ROUNDS,
    DEVICE,
    CSV,
    FRESH,
    COUNT,
    GFLOP,
    LIST,
    BUDGET,
    FORMAT
};

static const struct option long_options[] = {
    {"names", required_argument, NULL, NAMES},
    {"dtypes", required_argument, NULL, DTYPES},
    {"peers", required_argument, NULL, PEER_LIST},
    {"rounds", required_argument, NULL, ROUNDS},
    {"device", required_argument, NULL, DEVICE},
    {"csv", no_argument, NULL, CSV},
    {"fresh", required_argument, NULL, FRESH},
    {"count", required_argument, NULL, COUNT},
    {"gflop", required_argument, NULL, GFLOP},
    {"list", no_argument, NULL, LIST},
    {"budget", required_argument, NULL, BUDGET},
    {"format", required_argument, NULL, FORMAT},
    {0},
};

/* A CPU would need minutes for a larger shape of our own choice, so it gets those only by name. */
#define MOST_CPU_FLOPS 2e10

static struct bench {
    const char *names, *device;
    unsigned dtypes, peers; /* sets of bits; 0 if none were asked for */
    int rounds;
    double deadline;
    bool is_fresh, is_suite, lists;
    struct fresh fresh;
    struct report report;
    struct contest *contests;
    size_t count;
    struct harness harness;
} bench = {.rounds = 5, .deadline = INFINITY, .fresh.most_gflop = 200};

static unsigned read_set(const char *option, char *list, const char *const *choices)
{
    unsigned set = 0;
    for (const char *word; (word = strsep(&list, ","));) {
        struct gp_error err;
        int choice;
        cli_check(gp_text_choice(option, word, choices, &choice, &err), &err);
        set |= 1u << choice;
    }
    return set;
}

static void read_options(int argc, char **argv)
{
    const char *peer_names[PEERS + 1] = {[GPUPORT] = "none"};
    for (int peer = GPUPORT + 1; peer < PEERS; peer++)
        peer_names[peer] = peers[peer]->name;
    for (int option; (option = cli_option(argc, argv, long_options, usage)) != -1;)
        if (option == NAMES)
            bench.names = optarg;
        else if (option == DTYPES)
            bench.dtypes = read_set("--dtypes", optarg, gp_dtype_names);
        else if (option == PEER_LIST)
            bench.peers = read_set("--peers", optarg, peer_names);
        else if (option == ROUNDS)
            bench.rounds = (int)cli_integer("--rounds", optarg, 1, MOST_ROUNDS);
        else if (option == DEVICE)
            bench.device = optarg;
        else if (option == FRESH) {
            bench.fresh.seed = (uint64_t)cli_integer("--fresh", optarg, 0, INT64_MAX);
            bench.is_fresh = true;
        } else if (option == COUNT)
            bench.fresh.count = (int)cli_integer("--count", optarg, 1, 100000);
        else if (option == GFLOP)
            bench.fresh.most_gflop = cli_real("--gflop", optarg, 0.01, 8000);
        else if (option == BUDGET)
            bench.deadline = gp_clock_now() + cli_real("--budget", optarg, 0, 1e9);
        else if (option == FORMAT)
            bench.fresh.format = optarg;
        else if (option == LIST)
            bench.lists = true;
        else
            bench.report.as_csv = true;
    bench.fresh.dtypes = bench.dtypes;
    if (bench.is_fresh ? optind < argc : bench.lists)
        cli_die("--list needs --fresh, and --fresh takes no shapes; see bench-gemm --help");
}

static bool is_named(const char *name)
{
    char *list = cli_need(strdup(bench.names ? bench.names : "*")), *rest = list;
    bool is_match = false;
    for (const char *pattern; (pattern = strsep(&rest, ","));)
        is_match |= fnmatch(pattern, name, 0) == 0;
    free(list);
    return is_match;
}

static void add_contest(struct gp_row *row)
{
    struct gp_error err;
    struct gp_problem problem;
    struct gp_config config;
    cli_check(gp_problem_read(row, &problem, &err), &err);
    const char *text = gp_row_get(row, "config");
    enum gp_status status = *text ? gp_config_parse(text, &config, &err) : GP_OK;
    if (gp_problem_flops(&problem) == 0)
        status = gp_fail(&err, "an empty problem cannot be timed");
    if (status != GP_OK)
        gp_error_locate(&err, row->file, row->line);
    cli_check(status, &err);
    if (!*gp_row_get(row, "name"))
        gp_row_print(row, "name", "%" PRId64 "x%" PRId64 "x%" PRId64, problem.m, problem.n,
                     problem.k);
    if (!is_named(gp_row_get(row, "name")) ||
        (bench.dtypes && !(bench.dtypes & 1u << problem.dtype)))
        return;
    bench.contests =
        cli_need(reallocarray(bench.contests, bench.count + 1, sizeof *bench.contests));
    bench.contests[bench.count++] = (struct contest){
        .name = cli_need(strdup(gp_row_get(row, "name"))),
        .set = cli_need(strdup(gp_row_get(row, "set"))),
        .task = {problem, cli_need(strdup(text)),
                 .rotates = problem.coding[GP_B].format && !gp_dtype_is_fp8(problem.dtype)}};
}

static void add_in_each_type(struct gp_row *row)
{
    if (!bench.dtypes || *gp_row_get(row, "dtype")) {
        add_contest(row);
        return;
    }
    for (int dtype = 0; gp_dtype_names[dtype]; dtype++)
        if (bench.dtypes & 1u << dtype) {
            gp_row_set(row, "dtype", gp_dtype_names[dtype]);
            add_contest(row);
        }
}

/* Words that give no sizes set columns of the suite. */
static void read_contests(int count, char **operands)
{
    struct gp_row row = {0};
    struct cli_input input;
    char **all = cli_need(calloc(count + 1, sizeof *all));
    bool is_suite = true;
    for (int i = 0; i < count; i++)
        is_suite &= gp_row_set_word(&row, all[i] = operands[i]) && !gp_row_has(&row, "n") &&
                    !gp_row_has(&row, "m") && !gp_row_has(&row, "descriptor");
    if (is_suite)
        all[count] = cli_need(gp_data_path("shapes/suite.csv"));
    cli_input_open(&input, count + is_suite, all, gp_columns);
    while (cli_input_next(&input, &row))
        add_in_each_type(&row);
    cli_input_close(&input);
    gp_row_free(&row);
    free(all[count]);
    free(all);
    bench.is_suite = is_suite;
}

static void list_shape(struct gp_row *row)
{
    if (!is_named(gp_row_get(row, "name")))
        return;
    if (bench.count++ == 0)
        cli_write(row, NULL);
    cli_write(row, row);
}

static void drop_slow_contests(void)
{
    size_t kept = 0;
    for (const struct contest *contest = bench.contests; contest < bench.contests + bench.count;
         contest++)
        if (gp_problem_flops(&contest->task.problem) > MOST_CPU_FLOPS)
            cli_remark("on a CPU, %s in %s runs only if --names asks for it", contest->name,
                       gp_dtype_names[contest->task.problem.dtype]);
        else
            bench.contests[kept++] = *contest;
    bench.count = kept;
}

static void open_device(void)
{
    struct gp_error err;
    struct gp_device device;
    cl_device_id id;
    cli_check(gp_cl_choose(bench.device, &id, &err), &err);
    cli_check(gp_describe(id, &device, &err), &err);
    cli_check(harness_open(&bench.harness, id, &device, &err), &err);
    cli_remark("on %s", device.name);
}

static bool is_wanted(int index)
{
    const struct peer *peer = peers[index];
    bool has_work = false;
    for (size_t i = 0; i < bench.count; i++)
        has_work |= peer->supports(&bench.contests[i].task.problem);
    return has_work && (bench.peers ? bench.peers & 1u << index
                                    : !peer->suits || peer->suits(&bench.harness.device));
}

/* The peer's bit, if it is wanted and installed. */
static unsigned open_peer(int index)
{
    struct gp_error err;
    if (!is_wanted(index))
        return 0;
    if (peers[index]->open(&bench.harness, &err) == GP_OK)
        return 1u << index;
    cli_remark("%s is left out: %s", peers[index]->name, err.message);
    return 0;
}

static void hold_contests(unsigned entrants, bool prints)
{
    for (size_t i = 0; i < bench.count; i++) {
        if (entrants & 1u << GPUPORT && gp_clock_now() > bench.deadline) {
            cli_remark("the budget ran out after %zu of %zu shapes", i, bench.count);
            bench.count = i;
            return;
        }
        contest_hold(&bench.harness, &bench.contests[i], entrants, bench.rounds);
        if (prints)
            report_row(&bench.report, &bench.contests[i]);
    }
}

static void run(bool is_cpu)
{
    unsigned entrants = 1u << GPUPORT;
    for (int peer = GPUPORT + 1; peer < CLBLAST_TUNED; peer++)
        entrants |= open_peer(peer);
    bool has_second_pass = is_wanted(CLBLAST_TUNED) && (bench.peers || entrants & 1u << CLBLAST);
    contest_prepare(&bench.harness, bench.contests, bench.count, entrants);
    for (size_t i = 0; i < bench.count && bench.report.bandwidth == 0; i++)
        if (contest_streams(&bench.contests[i]))
            bench.report.bandwidth = contest_measure_bandwidth(&bench.harness);
    report_start(&bench.report, bench.contests, bench.count,
                 entrants | (unsigned)has_second_pass << CLBLAST_TUNED, !is_cpu);
    hold_contests(entrants, !has_second_pass);
    if (!has_second_pass)
        return;
    entrants = open_peer(CLBLAST_TUNED);
    contest_prepare(&bench.harness, bench.contests, bench.count, entrants);
    hold_contests(entrants, true);
}

static int sum_up(void)
{
    FILE *remarks = bench.report.as_csv ? stderr : stdout;
    fprintf(remarks, "\n%s, driver %s\n", bench.harness.device.name, bench.harness.device.driver);
    if (bench.is_fresh)
        fprintf(remarks, "fresh shapes of seed %" PRIu64 "\n", bench.fresh.seed);
    if (bench.report.bandwidth > 0)
        fprintf(remarks, "measured memory bandwidth: %.0f GB/s\n", bench.report.bandwidth / 1e9);
    report_summary(bench.contests, bench.count, remarks);
    for (size_t i = 0; i < bench.count; i++) {
        const char *failure = bench.contests[i].scores[GPUPORT].failure;
        if (failure && strcmp(failure, "unfit") != 0)
            return CLI_NEGATIVE;
    }
    return CLI_DONE;
}

int main(int argc, char **argv)
{
    cli_start("bench-gemm");
    read_options(argc, argv);
    if (bench.is_fresh)
        fresh_draw(&bench.fresh, bench.lists ? list_shape : add_contest);
    else
        read_contests(argc - optind, argv + optind);
    if (bench.lists)
        return cli_finish(CLI_DONE);

    contest_start_builds(bench.device, bench.contests, bench.count);
    open_device();
    bool is_cpu = bench.harness.device.features & GP_FEATURE_CPU;
    if (is_cpu && (bench.is_fresh || bench.is_suite) && !bench.names)
        drop_slow_contests();
    if (bench.count == 0)
        cli_die("no shape is left to run; see --names and --dtypes");
    run(is_cpu);
    return cli_finish(sum_up());
}
