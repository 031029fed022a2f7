#include "query.h"

#include <string.h>

static const char usage[] =
    "usage: mlgo-query [OPTION]... FILE.mlgo [ROWS.csv]... [KEY=VALUE]...\n"
    "       mlgo-query --check|--list|--leaves|--dot FILE.mlgo...\n"
    "Asks decision trees for each problem's config. Rows with the columns heuristic and ip\n"
    "ask one of Arm's trees, and gain a column leaf.\n"
    "\n"
    "  --device DEVICE      an index, part of a name, gpu or cpu\n"
    "  --device-file FILE   a description of a device, which need not be here\n"
    "  --explain            print the path to each answer on standard error\n"
    "  --fall-back          answer a miss as gp_gemm does, from shipped trees or rules\n"
    "  --check              check the file, and warn of leaves that cannot be used\n"
    "  --list               print a row for each tree\n"
    "  --leaves             print each leaf's config on the shapes it was measured on\n"
    "  --dot                print the trees for Graphviz\n";

enum { CHECK = 256, LIST, LEAVES, DOT, DEVICE, DEVICE_FILE, EXPLAIN, FALL_BACK };

static const struct option options[] = {
    {"check", no_argument, NULL, CHECK},
    {"list", no_argument, NULL, LIST},
    {"leaves", no_argument, NULL, LEAVES},
    {"dot", no_argument, NULL, DOT},
    {"device", required_argument, NULL, DEVICE},
    {"device-file", required_argument, NULL, DEVICE_FILE},
    {"explain", no_argument, NULL, EXPLAIN},
    {"fall-back", no_argument, NULL, FALL_BACK},
    {0},
};

static void (*const shows[])(const struct gp_heuristics *) = {show_check, show_list, show_leaves,
                                                              show_dot};

int main(int argc, char **argv)
{
    struct settings settings = {0};
    int mode = 0;
    cli_start("mlgo-query");
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;) {
        if (option == DEVICE)
            settings.device = optarg;
        else if (option == DEVICE_FILE)
            settings.device_file = optarg;
        else if (option == EXPLAIN)
            settings.explains = true;
        else if (option == FALL_BACK)
            settings.falls_back = true;
        else if (mode && mode != option)
            cli_die("--%s and --%s exclude each other", options[mode - CHECK].name,
                    options[option - CHECK].name);
        else
            mode = option;
    }
    if (settings.device && settings.device_file)
        cli_die("--device and --device-file exclude each other");
    if (optind == argc && !mode)
        cli_die("name a file of trees; see mlgo-query --help");
    if (!mode && optind + 1 == argc && strcmp(argv[optind], "-") == 0)
        cli_die("the trees and the rows cannot both come from standard input");

    struct gp_error err;
    struct gp_heuristics heuristics = {0};
    do
        cli_check(gp_heuristics_add(&heuristics, optind < argc ? argv[optind] : "-", &err), &err);
    while (++optind < argc && mode);
    if (heuristics.count == 0)
        cli_die("%s: the folder holds no .mlgo file", argv[optind - 1]);

    bool is_answered = true;
    if (mode)
        shows[mode - CHECK](&heuristics);
    else
        is_answered = answer_rows(&heuristics, &settings, argc - optind, argv + optind);
    gp_heuristics_free(&heuristics);
    return cli_finish(is_answered ? CLI_DONE : CLI_NEGATIVE);
}
