/* bench-gemm: times gp_gemm beside other libraries, in one run on one device. */
#include "contest.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "gen/gen.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: bench-gemm [OPTION]... [FILE | KEY=VALUE]...\n"
    "Verifies and times gpuport beside its peers, on the jobs or problems of a table (without\n"
    "one, the suite). In a column x_PEER, above 1 means that gpuport is faster.\n"
    "\n"
    "  --names LIST    only the shapes whose names match one of these patterns\n"
    "  --dtypes LIST   run each shape in these types; a shape with a dtype runs if it is listed\n"
    "  --peers LIST    of cublas, cudnn, clblast, clblast-tuned and openblas; or none\n"
    "  --rounds N      samples of each library, taken in turn (5)\n"
    "  --device DEVICE an index, part of a name, gpu or cpu\n"
    "  --csv           print CSV, and the summary on standard error\n"
    "  --help, --version\n"
    "\n"
    "Lists are separated by commas. GPUPORT_HEURISTICS names the trees that gp_gemm uses.\n";

enum { NAMES = 256, DTYPES, PEER_LIST, ROUNDS, DEVICE, CSV };

static const struct option long_options[] = {
    {"names", required_argument, NULL, NAMES},
    {"dtypes", required_argument, NULL, DTYPES},
    {"peers", required_argument, NULL, PEER_LIST},
    {"rounds", required_argument, NULL, ROUNDS},
    {"device", required_argument, NULL, DEVICE},
    {"csv", no_argument, NULL, CSV},
    {0},
};

/* A CPU would need minutes for a larger shape of the suite, so it gets those only by name. */
#define MOST_CPU_FLOPS 2e10

static struct bench {
    const char *names, *device;
    unsigned dtypes, peers; /* sets of bits; 0 if none were asked for */
    int rounds;
    bool as_csv;
    struct contest *contests;
    size_t count;
    struct harness harness;
} bench = {.rounds = 5};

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
        else
            bench.as_csv = true;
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

static void add_contest(struct gp_row *row, bool is_suite)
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
    if (is_suite && !bench.names && bench.harness.device.features & GP_FEATURE_CPU &&
        gp_problem_flops(&problem) > MOST_CPU_FLOPS) {
        cli_remark("on a CPU, %s runs only if --names asks for it", gp_row_get(row, "name"));
        return;
    }
    bench.contests =
        cli_need(reallocarray(bench.contests, bench.count + 1, sizeof *bench.contests));
    bench.contests[bench.count++] =
        (struct contest){.name = cli_need(strdup(gp_row_get(row, "name"))),
                         .task = {problem, cli_need(strdup(text))}};
}

static void add_in_each_type(struct gp_row *row, bool is_suite)
{
    if (!bench.dtypes || *gp_row_get(row, "dtype")) {
        add_contest(row, is_suite);
        return;
    }
    for (int dtype = 0; gp_dtype_names[dtype]; dtype++)
        if (bench.dtypes & 1u << dtype) {
            gp_row_set(row, "dtype", gp_dtype_names[dtype]);
            add_contest(row, is_suite);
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
        add_in_each_type(&row, is_suite);
    cli_input_close(&input);
    gp_row_free(&row);
    free(all[count]);
    free(all);
    if (bench.count == 0)
        cli_die("no shape is left to run; see --names and --dtypes");
}

static void open_device(void)
{
    struct gp_error err;
    struct gp_device device;
    cl_device_id id;
    cli_check(gp_cl_choose(bench.device, &id, &err), &err);
    cli_check(gp_cl_describe(id, &device, &err), &err);
    cli_check(harness_open(&bench.harness, id, &device, &err), &err);
    cli_remark("on %s", device.name);
}

/* Whether the peer is wanted, has something to do, and is installed. */
static bool open_peer(int index)
{
    const struct peer *peer = peers[index];
    struct gp_error err;
    bool has_work = false;
    for (size_t i = 0; i < bench.count; i++)
        has_work |= peer->supports(&bench.contests[i].task.problem);
    bool is_wanted = bench.peers ? bench.peers & 1u << index
                                 : !peer->suits || peer->suits(&bench.harness.device);
    if (!has_work || !is_wanted)
        return false;
    if (peer->open(&bench.harness, &err) == GP_OK)
        return true;
    cli_remark("%s is left out: %s", peer->name, err.message);
    return false;
}

static void hold_contests(unsigned entrants)
{
    contest_prepare(&bench.harness, bench.contests, bench.count, entrants);
    for (struct contest *contest = bench.contests; contest < bench.contests + bench.count;
         contest++) {
        char times[256] = "";
        contest_hold(&bench.harness, contest, entrants, bench.rounds);
        for (int peer = 0; peer < PEERS; peer++)
            if (entrants & 1u << peer && contest->scores[peer].seconds > 0)
                gp_text_print(times + strlen(times), sizeof times - strlen(times), ", %s %.1f us",
                              peers[peer]->name, contest->scores[peer].seconds * 1e6);
        if (*times)
            cli_remark("%s in %s%s", contest->name, gp_dtype_names[contest->task.problem.dtype],
                       times);
    }
}

int main(int argc, char **argv)
{
    cli_start("bench-gemm");
    read_options(argc, argv);
    open_device();
    read_contests(argc - optind, argv + optind);

    unsigned entrants = 1u << GPUPORT;
    for (int peer = GPUPORT + 1; peer < CLBLAST_TUNED; peer++)
        entrants |= (unsigned)open_peer(peer) << peer;
    hold_contests(entrants);
    if (open_peer(CLBLAST_TUNED))
        hold_contests(1u << CLBLAST_TUNED);

    bool has_vector = false, has_failure = false;
    for (const struct contest *contest = bench.contests; contest < bench.contests + bench.count;
         contest++) {
        const char *failure = contest->scores[GPUPORT].failure;
        has_vector |= contest_streams(contest);
        has_failure |= failure && strcmp(failure, "unfit") != 0;
    }
    double bandwidth = has_vector ? contest_measure_bandwidth(&bench.harness) : 0;
    FILE *remarks = bench.as_csv ? stderr : stdout;
    report_table(bench.contests, bench.count, bandwidth, bench.as_csv);
    fprintf(remarks, "\n%s, driver %s\n", bench.harness.device.name, bench.harness.device.driver);
    if (bandwidth > 0)
        fprintf(remarks, "measured memory bandwidth: %.0f GB/s\n", bandwidth / 1e9);
    report_summary(bench.contests, bench.count, remarks);
    return cli_finish(has_failure ? CLI_NEGATIVE : CLI_DONE);
}
