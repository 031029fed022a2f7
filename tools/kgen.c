/* kgen: prints the kernel of a job, or the jobs that fit a device. */
#include "base/text.h"
#include "blas/choice.h"
#include "blas/probe.h"
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: kgen [OPTION]... [KEY=VALUE]... [FILE]\n"
    "       kgen --list [OPTION]... [KEY=VALUE]... [FILE]...\n"
    "Print an OpenCL kernel for one job, such as: kgen m=512 n=512 k=64\n"
    "\n"
    "  --list                 print every job that fits the device, the likeliest first\n"
    "  --family LIST          list only these families\n"
    "  --keys                 print the keys of a config\n"
    "  --device DEVICE        an index, part of a name, gpu or cpu\n"
    "  --for FILE             a description of a device, as kbench --describe prints it\n"
    "  --update LIST          narrow the update: set, sum, beta, no-alpha\n"
    "  --debug LIST           print from inside the kernel: loads, stores\n"
    "  --debug-block X,Y,Z    only this work-group prints\n"
    "  --debug-thread X,Y,Z   only this work-item of each group prints\n";

enum { LIST = 256, FAMILY, KEYS, DEVICE, FOR, UPDATE, DEBUG, DEBUG_BLOCK, DEBUG_THREAD };

struct settings {
    bool lists;
    unsigned families;
    const char *device, *description;
    struct gp_kernel_options kernel;
};

struct job {
    struct gp_row row;
    struct gp_problem problem;
    struct gp_config config;
};

static unsigned parse_flags(const char *option, char *list, const char *const *names)
{
    struct gp_error err;
    unsigned flags = 0;
    for (const char *word; (word = strsep(&list, ","));) {
        int index;
        cli_check(gp_text_choice(option, word, names, &index, &err), &err);
        flags |= 1u << index;
    }
    return flags;
}

static void parse_ids(const char *option, char *list, int64_t ids[3])
{
    for (int i = 0; i < 3; i++)
        ids[i] = list ? cli_integer(option, strsep(&list, ","), 0, INT32_MAX) : 0;
    if (list)
        cli_die("%s takes at most three ids, X,Y,Z", option);
}

static void print_keys(void)
{
    for (const struct gp_param *param = gp_params; param->name; param++) {
        printf("%-16s %s\n%-16s ", param->name, param->help, "");
        if (!param->words)
            printf("%d to %d (%d);", param->least, param->most, param->usual);
        for (int i = 0; param->words && param->words[i]; i++)
            printf("%s%s%s", param->words[i], i == param->usual ? " (default)" : "",
                   param->words[i + 1] ? ", " : ";");
        fputs(" in", stdout);
        for (int family = 0; family <= gp_params->most && gp_params->words; family++)
            if (param->families >> family & 1)
                printf(" %s", gp_params->words[family]);
        putchar('\n');
    }
}

static struct settings parse_options(int argc, char **argv)
{
    static const struct option options[] = {{"list", no_argument, NULL, LIST},
                                            {"family", required_argument, NULL, FAMILY},
                                            {"keys", no_argument, NULL, KEYS},
                                            {"device", required_argument, NULL, DEVICE},
                                            {"for", required_argument, NULL, FOR},
                                            {"update", required_argument, NULL, UPDATE},
                                            {"debug", required_argument, NULL, DEBUG},
                                            {"debug-block", required_argument, NULL, DEBUG_BLOCK},
                                            {"debug-thread", required_argument, NULL, DEBUG_THREAD},
                                            {0}};
    static const char *const debug_names[] = {"loads", "stores", NULL};
    struct settings settings = {
        .kernel = {.debug_block = {-1, -1, -1}, .debug_thread = {-1, -1, -1}}};
    struct gp_kernel_options *kernel = &settings.kernel;
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;) {
        if (option == KEYS) {
            print_keys();
            exit(cli_finish(CLI_DONE));
        }
        settings.lists |= option == LIST;
        if (option == FAMILY)
            settings.families |= parse_flags("--family", optarg, gp_params->words);
        else if (option == DEVICE)
            settings.device = optarg;
        else if (option == FOR)
            settings.description = optarg;
        else if (option == UPDATE)
            kernel->update |= parse_flags("--update", optarg, gp_update_names);
        else if (option == DEBUG)
            kernel->debug |= parse_flags("--debug", optarg, debug_names);
        else if (option == DEBUG_BLOCK)
            parse_ids("--debug-block", optarg, kernel->debug_block);
        else if (option == DEBUG_THREAD)
            parse_ids("--debug-thread", optarg, kernel->debug_thread);
    }
    if (!kernel->debug && (kernel->debug_block[0] >= 0 || kernel->debug_thread[0] >= 0))
        cli_die("--debug-block and --debug-thread choose who prints; add --debug=loads,stores");
    if (settings.lists ? kernel->debug || kernel->update : settings.families)
        cli_die("--family goes with --list, and --debug and --update go without it");
    if (settings.device && settings.description)
        cli_die("--device and --for both name a device; give one");
    return settings;
}

static void find_device(const struct settings *settings, struct gp_device *device)
{
    struct gp_error err;
    cl_device_id id;
    if (settings->description) {
        cli_check(gp_device_load(settings->description, device, &err), &err);
        cli_check(gp_device_restrict(device, &err), &err);
    } else {
        cli_check(gp_cl_choose(settings->device, &id, &err), &err);
        cli_check(gp_describe(id, device, &err), &err);
    }
}

static void check_row(enum gp_status status, const struct job *job, struct gp_error *err)
{
    if (status != GP_OK)
        gp_error_locate(err, job->row.file, job->row.line);
    cli_check(status, err);
}

/* All of them are read and checked before anything is printed. */
static struct job *read_jobs(struct cli_input *input, unsigned update, size_t *count)
{
    struct job *jobs = NULL;
    struct gp_error err;
    *count = 0;
    for (struct gp_row row = {0}; cli_input_next(input, &row); row = (struct gp_row){0}) {
        if ((*count & (*count - 1)) == 0)
            jobs = cli_need(reallocarray(jobs, 2 * *count + 1, sizeof *jobs));
        struct job *job = &jobs[(*count)++];
        job->row = row;
        if (update & (GP_UPDATE_SUM | GP_UPDATE_BETA) && !*gp_row_get(&row, "beta"))
            gp_row_set(&job->row, "beta", "1");
        cli_check(gp_problem_read(&job->row, &job->problem, &err), &err);
        const char *config = gp_row_get(&job->row, "config");
        if (*config)
            check_row(gp_config_parse(config, &job->config, &err), job, &err);
    }
    return jobs;
}

static void print_kernel(struct job *job, const struct gp_device *device,
                         const struct gp_kernel_options *options)
{
    struct gp_error err;
    char *source;
    if (!*gp_row_get(&job->row, "config"))
        check_row(gp_choose_config(&job->problem, device, &job->config, &err), job, &err);
    check_row(gp_kernel_generate(&job->problem, &job->config, device, options, &source, &err), job,
              &err);
    fputs(source, stdout);
    free(source);
}

static void list_jobs(struct job *job, const struct gp_row *header, const struct gp_device *device,
                      unsigned families)
{
    struct gp_error err;
    struct gp_config *configs;
    size_t count;
    enum gp_status status = gp_config_list(&job->problem, device, families, &configs, &count, &err);
    if (status == GP_UNFIT) {
        gp_log(GP_LOG_WARNING, "no job fits: %s", err.message);
        return;
    }
    check_row(status, job, &err);
    for (size_t i = 0; i < count; i++) {
        char text[GP_CONFIG_TEXT];
        gp_config_format(&configs[i], text);
        gp_row_set(&job->row, "config", text);
        cli_write(header, &job->row);
    }
    free(configs);
}

int main(int argc, char **argv)
{
    struct cli_input input;
    struct gp_device device;
    size_t count;
    cli_start("kgen");
    struct settings settings = parse_options(argc, argv);
    cli_input_open(&input, argc - optind, argv + optind, gp_columns);
    struct job *jobs = read_jobs(&input, settings.kernel.update, &count);
    if (!settings.lists && count != 1)
        cli_die("a kernel is printed for one job, and the input has %zu; see --list", count);
    find_device(&settings, &device);
    if (settings.lists) {
        gp_row_set(&input.header, "config", "");
        cli_write(&input.header, NULL);
    }
    for (size_t i = 0; i < count; i++) {
        if (settings.lists)
            list_jobs(&jobs[i], &input.header, &device, settings.families);
        else
            print_kernel(&jobs[i], &device, &settings.kernel);
        gp_row_free(&jobs[i].row);
    }
    cli_remark("for %s", device.name);
    free(jobs);
    cli_input_close(&input);
    return cli_finish(CLI_DONE);
}
