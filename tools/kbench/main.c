/* kbench: builds, verifies and times kernels. */
#include "run.h"
#include "self_test/self_test.h"
#include "t1/t1.h"
#include "worker.h"

#include "base/number.h"
#include "base/text.h"
#include "blas/probe.h"
#include "cli/cli.h"
#include "worker_pool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: kbench [OPTION]... [JOBS.csv | KERNEL.cl | T1.json | KEY=VALUE]...\n"
    "       kbench --devices | --describe | --list T1.json\n"
    "       kbench --self-test [--output FILE] [PROBLEMS.csv]\n"
    "Builds, verifies and times each job, and prints it with its result.\n"
    "\n"
    "  --device DEVICE          an index, part of a name, gpu or cpu\n"
    "  --runs N                 take exactly N samples; 0 only verifies\n"
    "  --prune FACTOR           one sample for jobs this far behind the best (1.5; 0: never)\n"
    "  --cold                   flush the caches before each sample\n"
    "  --samples                add the columns build_ms and samples_ms\n"
    "  --seed N                 the seed of the test data (1)\n"
    "  --timeout SECONDS        the limit on one run (by the size of the problem)\n"
    "  --build-timeout SECONDS  the limit on one build (60)\n"
    "  --budget SECONDS         stop after this long, with the rows that are done\n"
    "  --workers N              how many jobs are built at once (all cores)\n"
    "  --unordered              print each row as soon as it is done\n"
    "  --quiet                  no remarks and no progress\n"
    "  --devices                list the OpenCL devices\n"
    "  --describe               print the device's description, for kgen\n"
    "  --list                   print the jobs of a T1 problem\n"
    "  --self-test              verify all that this device would be given, and time a few shapes\n"
    "  --output FILE            where the self-test writes (gpuport-self-test.csv)\n"
    "  --help, --version\n";

/* clang-format off */
enum {
    DEVICE = 256, RUNS, PRUNE, COLD, SAMPLES, SEED, RUN_TIMEOUT, BUILD_TIMEOUT, BUDGET, WORKERS,
    UNORDERED, QUIET, OUTPUT, DEVICES, DESCRIBE, LIST, SELF_TEST,
};

static const struct option long_options[] = {
    {"device", required_argument, NULL, DEVICE},
    {"runs", required_argument, NULL, RUNS},
    {"prune", required_argument, NULL, PRUNE},
    {"cold", no_argument, NULL, COLD},
    {"samples", no_argument, NULL, SAMPLES},
    {"seed", required_argument, NULL, SEED},
    {"timeout", required_argument, NULL, RUN_TIMEOUT},
    {"build-timeout", required_argument, NULL, BUILD_TIMEOUT},
    {"budget", required_argument, NULL, BUDGET},
    {"workers", required_argument, NULL, WORKERS},
    {"unordered", no_argument, NULL, UNORDERED},
    {"quiet", no_argument, NULL, QUIET},
    {"devices", no_argument, NULL, DEVICES},
    {"describe", no_argument, NULL, DESCRIBE},
    {"list", no_argument, NULL, LIST},
    {"self-test", no_argument, NULL, SELF_TEST},
    {"output", required_argument, NULL, OUTPUT},
    {0},
};
/* clang-format on */

static void read_option(struct options *options, int option, const char *value)
{
    if (option == DEVICE)
        options->device = value;
    else if (option == OUTPUT)
        options->output = value;
    else if (option == RUNS)
        options->runs = (int)cli_integer("--runs", value, 0, MOST_SAMPLES);
    else if (option == PRUNE)
        options->prune = cli_real("--prune", value, 0, 1e6);
    else if (option == SEED)
        options->seed = (uint64_t)cli_integer("--seed", value, 0, INT64_MAX);
    else if (option == RUN_TIMEOUT)
        options->timeout = cli_real("--timeout", value, 0.001, 1e6);
    else if (option == BUILD_TIMEOUT)
        options->build_timeout = cli_real("--build-timeout", value, 0.001, 1e6);
    else if (option == BUDGET)
        options->deadline = gp_clock_now() + cli_real("--budget", value, 0, 1e9);
    else if (option == WORKERS)
        options->workers = (int)cli_integer("--workers", value, 1, MOST_WORKERS);
    options->is_cold |= option == COLD;
    options->shows_samples |= option == SAMPLES;
    options->is_unordered |= option == UNORDERED;
    options->is_quiet |= option == QUIET;
}

static void list_devices(void)
{
    struct gp_error err;
    cl_device_id *devices;
    size_t count;
    cli_check(gp_cl_list(&devices, &count, &err), &err);
    for (size_t i = 0; i < count; i++) {
        struct gp_row row = {0};
        char text[256];
        cl_device_type type = 0;
        clGetDeviceInfo(devices[i], CL_DEVICE_TYPE, sizeof type, &type, NULL);
        gp_row_print(&row, "index", "%zu", i);
        gp_row_set(&row, "type",
                   type & CL_DEVICE_TYPE_GPU   ? "gpu"
                   : type & CL_DEVICE_TYPE_CPU ? "cpu"
                                               : "other");
        gp_cl_text(devices[i], CL_DEVICE_NAME, text, sizeof text);
        gp_row_set(&row, "device", text);
        gp_cl_text(devices[i], CL_DRIVER_VERSION, text, sizeof text);
        gp_row_set(&row, "driver", text);
        if (i == 0)
            cli_write(&row, NULL);
        cli_write(&row, &row);
        gp_row_free(&row);
    }
    free(devices);
}

static void describe_device(const char *choice)
{
    struct gp_error err;
    struct gp_device device;
    struct gp_row row = {0};
    cl_device_id id;
    cli_check(gp_cl_choose(choice, &id, &err), &err);
    cli_check(gp_describe(id, &device, &err), &err);
    gp_device_write(&device, &row);
    cli_write(&row, NULL);
    cli_write(&row, &row);
    gp_row_free(&row);
}

int main(int argc, char **argv)
{
    struct options options = {
        .runs = RUNS_AS_NEEDED, .seed = 1, .prune = 1.5, .build_timeout = 60, .deadline = INFINITY};
    int mode = 0, status = CLI_DONE;
    cli_start("kbench");
    if (argc == 2 && strcmp(argv[1], WORKER_OPTION) == 0)
        return worker_main();
    for (int option; (option = cli_option(argc, argv, long_options, usage)) != -1;)
        if (option >= DEVICES)
            mode = option;
        else
            read_option(&options, option, optarg);
    if (mode == LIST && argc - optind != 1)
        cli_die("--list takes one T1 problem; see kbench --help");
    if (mode == SELF_TEST ? argc - optind > 1 : options.output != NULL)
        cli_die("--output needs --self-test, which takes at most one table; see kbench --help");
    options.output = options.output ? options.output : "gpuport-self-test.csv";
    if ((mode == DEVICES || mode == DESCRIBE) && optind < argc)
        cli_die("--devices and --describe take no jobs; see kbench --help");

    if (mode == DEVICES)
        list_devices();
    else if (mode == DESCRIBE)
        describe_device(options.device);
    else if (mode == SELF_TEST)
        status = self_test(&options, argv[optind]);
    else if (mode == LIST)
        t1_list(argv[optind]);
    else
        status = run_jobs(&options, argc - optind, argv + optind);
    return cli_finish(status);
}
