/*
 * A helper for the bats suites: speaks as kbench does, for a device that only pretends. A job's
 * time is the cost model's, up to half as long again by a hash of the job. The environment steers
 * it:
 *
 *   FAKE_DEVICE   the table that describes the device
 *   FAKE_SECONDS  how long a job takes
 *   FAKE_JOBS     a file that gets a line for each job: its sizes and config
 *   FAKE_RULES    a table, read for each job. Where a rule's `config` and `m` are empty or the
 *                 job's, it sets `status` or `time_ms`, multiplies the time by `factor`, or does an
 *                 `action`: "fault" is a fault of the host, and "hang" never answers
 *   FAKE_ALONE    a file to lock, so that two runs at once are a fault
 */
#include "base/text.h"
#include "cli/cli.h"
#include "gen/gen.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <unistd.h>

static double number_or(const char *text, double otherwise)
{
    return text && *text ? gp_text_strtod(text, NULL) : otherwise;
}

static bool matches(const struct gp_row *rule, const struct gp_row *job, const char *name)
{
    return !*gp_row_get(rule, name) || strcmp(gp_row_get(rule, name), gp_row_get(job, name)) == 0;
}

static double apply_rules(struct gp_row *job, double time)
{
    struct gp_table *table;
    struct gp_row rule = {0};
    struct gp_error err;
    if (!getenv("FAKE_RULES") || gp_table_open(getenv("FAKE_RULES"), NULL, &table, &err) != GP_OK)
        return time;
    while (gp_table_next(table, &rule, &err)) {
        if (!matches(&rule, job, "config") || !matches(&rule, job, "m"))
            continue;
        if (strcmp(gp_row_get(&rule, "action"), "fault") == 0)
            cli_die("the device is lost");
        if (strcmp(gp_row_get(&rule, "action"), "hang") == 0)
            pause();
        if (*gp_row_get(&rule, "status"))
            gp_row_set(job, "status", gp_row_get(&rule, "status"));
        time = number_or(gp_row_get(&rule, "time_ms"), time) *
               number_or(gp_row_get(&rule, "factor"), 1);
    }
    gp_table_close(table);
    return time;
}

static double model_time(struct gp_row *job, const struct gp_device *device)
{
    struct gp_problem problem;
    struct gp_config config;
    struct gp_error err;
    const char *text = gp_row_get(job, "config");
    cli_check(gp_problem_read(job, &problem, &err), &err);
    if (*text)
        cli_check(gp_config_parse(text, &config, &err), &err);
    if ((!*text && gp_config_default(&problem, device, &config, NULL) != GP_OK) ||
        gp_config_fit(&config, &problem, device, NULL) != GP_OK) {
        gp_row_set(job, "status", "unfit");
        return 0;
    }
    uint32_t hash = (uint32_t)problem.m;
    for (; *text; text++)
        hash = hash * 31 + (unsigned char)*text;
    return 1e3 * gp_config_cost(&config, &problem, device) * (1 + hash % 1009 / 2018.0);
}

static void answer(struct gp_row *job, const struct gp_device *device, bool is_cold)
{
    FILE *jobs = getenv("FAKE_JOBS") ? fopen(getenv("FAKE_JOBS"), "a") : NULL;
    if (jobs) {
        fprintf(jobs, "%sx%sx%s %s\n", gp_row_get(job, "m"), gp_row_get(job, "n"),
                gp_row_get(job, "k"), gp_row_get(job, "config"));
        fclose(jobs);
    }
    usleep((useconds_t)(1e6 * number_or(getenv("FAKE_SECONDS"), 0)));
    gp_row_set(job, "status", "ok");
    double time = apply_rules(job, model_time(job, device));
    gp_row_set(job, "time_ms", "");
    if (strcmp(gp_row_get(job, "status"), "ok") == 0)
        gp_row_print(job, "time_ms", "%.6g", time);
    gp_row_set(job, "device", device->name);
    gp_row_set(job, "driver", device->driver);
    gp_row_set(job, "generator", GP_GENERATOR_VERSION);
    gp_row_set(job, "cold", is_cold ? "1" : "0");
}

static int answer_all(int count, char **operands, const struct gp_device *device, bool is_cold)
{
    static const char *const added[] = {"config", "device", "driver", "generator",
                                        "cold",   "status", "time_ms"};
    struct cli_input input;
    struct gp_row job = {0};
    int status = CLI_DONE;
    cli_input_open(&input, count, operands, gp_columns);
    for (size_t i = 0; i < GP_COUNT(added); i++)
        gp_row_set(&input.header, added[i], "");
    cli_write(&input.header, NULL);
    while (cli_input_next(&input, &job)) {
        answer(&job, device, is_cold);
        cli_write(&input.header, &job);
        if (gp_text_find((const char *const[]){"ok", "unfit", NULL}, gp_row_get(&job, "status")) <
            0)
            status = CLI_NEGATIVE;
    }
    gp_row_free(&job);
    cli_input_close(&input);
    return status;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"describe", no_argument, NULL, 'D'},      {"cold", no_argument, NULL, 'c'},
        {"unordered", no_argument, NULL, 'u'},     {"quiet", no_argument, NULL, 'q'},
        {"samples", no_argument, NULL, 's'},       {"device", required_argument, NULL, 'd'},
        {"workers", required_argument, NULL, 'w'}, {"self-test", no_argument, NULL, 't'},
        {"output", required_argument, NULL, 'o'},  {0},
    };
    struct gp_device device;
    struct gp_error err;
    bool describes = false, is_cold = false;
    cli_start("fakebench");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int option; (option = cli_option(argc, argv, options, "")) != -1;) {
        describes |= option == 'D';
        is_cold |= option == 'c';
        if (option == 'o') /* of --self-test */
            return fclose(cli_need(fopen(optarg, "w"))) != 0 || getenv("FAKE_FAULTY");
    }
    cli_check(gp_device_load(cli_need(getenv("FAKE_DEVICE")), &device, &err), &err);
    if (describes) {
        struct gp_row row = {0};
        gp_device_write(&device, &row);
        cli_write(&row, NULL);
        cli_write(&row, &row);
        gp_row_free(&row);
        return cli_finish(CLI_DONE);
    }
    const char *lock = getenv("FAKE_ALONE");
    if (lock && flock(open(lock, O_RDWR | O_CREAT, 0600), LOCK_EX | LOCK_NB) != 0)
        cli_die("another run is timing on this device");
    return cli_finish(answer_all(argc - optind, argv + optind, &device, is_cold));
}
