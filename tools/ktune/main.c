/* ktune: searches for the fastest kernel for each problem, within a budget. */
#include "replay.h"
#include "tuner.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: ktune [OPTION]... [FILE | KEY=VALUE]...\n"
    "       ktune [OPTION]... T1-PROBLEM.json\n"
    "       ktune --replay FILE [--evals N] [--seed N]\n"
    "Searches for the fastest kernel for each problem, and prints each new result.\n"
    "\n"
    "  --budget SECONDS     wall time for all problems, builds included (60)\n"
    "  --evals N            the most candidates for each problem, logged ones included\n"
    "  --log FILE           append the results to FILE, and resume from it\n"
    "  --hints FILE         try the best configs of these results, or these jobs, early\n"
    "  --families LIST      search these kernel families, separated by commas\n"
    "  --candidates FILE    search only the configs of this table\n"
    "  --arm                problems and candidates are lists for Arm's GEMM tuner\n"
    "  --leaders N          measure up to N leaders again before one wins (4)\n"
    "  --part I/N           take only every Nth problem, from the Ith\n"
    "  --seed N             the seed of the search (1)\n"
    "  --device DEVICE      an index, part of a name, gpu or cpu\n"
    "  --cold               flush the caches before each sample\n"
    "  --timeout SECONDS    the limit on running a candidate\n"
    "  --build-timeout SECONDS  the limit on building one\n"
    "  --workers N          how many candidates are built at once (all cores)\n"
    "  --kbench PROGRAM     measure with PROGRAM in place of kbench\n"
    "  --quiet              do not list the winners at the end\n"
    "  --t4 FILE            export the results of one problem to FILE, as T4\n"
    "  --replay FILE        search a recorded space, and print the rows that are asked for\n"
    "  --help, --version\n";

/* clang-format off */
enum {
    BUDGET = 256, EVALS, LOG, HINTS, FAMILIES, CANDIDATES, ARM, LEADERS, PART, SEED, DEVICE, COLD,
    TIMEOUT, BUILD_TIMEOUT, WORKERS, KBENCH, QUIET, REPLAY, T4,
};

static const struct option long_options[] = {
    {"budget", required_argument, NULL, BUDGET},
    {"evals", required_argument, NULL, EVALS},
    {"log", required_argument, NULL, LOG},
    {"hints", required_argument, NULL, HINTS},
    {"families", required_argument, NULL, FAMILIES},
    {"candidates", required_argument, NULL, CANDIDATES},
    {"arm", no_argument, NULL, ARM},
    {"leaders", required_argument, NULL, LEADERS},
    {"part", required_argument, NULL, PART},
    {"seed", required_argument, NULL, SEED},
    {"device", required_argument, NULL, DEVICE},
    {"cold", no_argument, NULL, COLD},
    {"timeout", required_argument, NULL, TIMEOUT},
    {"build-timeout", required_argument, NULL, BUILD_TIMEOUT},
    {"workers", required_argument, NULL, WORKERS},
    {"kbench", required_argument, NULL, KBENCH},
    {"quiet", no_argument, NULL, QUIET},
    {"replay", required_argument, NULL, REPLAY},
    {"t4", required_argument, NULL, T4},
    {0},
};
/* clang-format on */

void words_add(struct words *words, const char *word)
{
    words->items = cli_need(reallocarray(words->items, words->count + 2, sizeof *words->items));
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

static unsigned read_families(char *list)
{
    unsigned families = 0;
    for (const char *name; (name = strsep(&list, ","));) {
        struct gp_error err;
        int family;
        cli_check(gp_text_choice("--families", name, gp_params[0].words, &family, &err), &err);
        families |= 1u << family;
    }
    return families;
}

static void read_part(struct options *options, char *text)
{
    if (!strchr(text, '/'))
        cli_die("--part %s is not of the form I/N, such as 2/8", text);
    const char *part = strsep(&text, "/");
    options->parts = cli_integer("--part", text, 1, INT32_MAX);
    options->part = cli_integer("--part", part, 1, options->parts);
}

static void pass_on(struct options *options, const char *option, const char *value)
{
    words_add(&options->kbench_options, option);
    if (value)
        words_add(&options->kbench_options, value);
}

/* The options on what to search. */
static void read_search_option(struct options *options, int option, char *value)
{
    if (option == BUDGET)
        options->budget = cli_real("--budget", value, 0, 1e9);
    else if (option == EVALS)
        options->evals = cli_integer("--evals", value, 1, INT32_MAX);
    else if (option == LOG)
        options->log = value;
    else if (option == HINTS)
        words_add(&options->hints, value);
    else if (option == FAMILIES)
        options->families |= read_families(value);
    else if (option == CANDIDATES)
        words_add(&options->candidates, value);
    else if (option == ARM)
        options->is_arm = true;
    else if (option == LEADERS)
        options->leaders = cli_integer("--leaders", value, 0, MOST_LEADERS);
    else if (option == PART)
        read_part(options, value);
    else if (option == SEED)
        options->seed = (uint64_t)cli_integer("--seed", value, 0, INT64_MAX);
    else if (option == QUIET)
        options->is_quiet = true;
    else if (option == REPLAY)
        options->replay = value;
    else if (option == T4)
        options->t4 = value;
}

/* The options on how to measure. */
static void read_bench_option(struct options *options, int option, const char *value)
{
    if (option == DEVICE) {
        options->device = value;
    } else if (option == KBENCH) {
        options->kbench = value;
    } else if (option == COLD) {
        options->is_cold = true;
        pass_on(options, "--cold", NULL);
    } else if (option == TIMEOUT || option == BUILD_TIMEOUT) {
        const char *name = option == TIMEOUT ? "--timeout" : "--build-timeout";
        cli_real(name, value, 0.001, 1e6);
        pass_on(options, name, value);
    } else if (option == WORKERS) {
        options->workers = cli_integer("--workers", value, 1, 256);
        pass_on(options, "--workers", value);
    }
}

static int count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/* The kbench that was installed with this program. */
static char *find_kbench(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        cli_die("/proc/self/exe: %m");
    char *path = gp_text_format("%.*s/kbench", (int)(strrchr(self, '/') - self), self);
    free(self);
    return cli_need(path);
}

int main(int argc, char **argv)
{
    cli_start("ktune");
    char *kbench = find_kbench();
    struct options options = {
        .start = gp_clock_now(),
        .budget = NAN,
        .evals = INT64_MAX,
        .seed = 1,
        .leaders = 4,
        .workers = count_cores(),
        .part = 1,
        .parts = 1,
        .kbench = kbench,
    };
    for (int option; (option = cli_option(argc, argv, long_options, usage)) != -1;) {
        read_search_option(&options, option, optarg);
        read_bench_option(&options, option, optarg);
    }
    options.has_budget = !isnan(options.budget) || options.evals != INT64_MAX;
    if (isnan(options.budget))
        options.budget = options.evals == INT64_MAX ? 60 : INFINITY;
    if (options.replay && (optind < argc || options.log || options.t4))
        cli_die("--replay takes no problems, --log or --t4; see ktune --help");

    int status = options.replay ? replay(&options) : tune(&options, argc - optind, argv + optind);
    free(options.candidates.items);
    free(options.hints.items);
    free(options.kbench_options.items);
    free(kbench);
    return cli_finish(status);
}
