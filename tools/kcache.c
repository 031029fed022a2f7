/* kcache: builds the kernels that libgpuport would build for some problems, into its cache. */
#include "base/number.h"
#include "blas/choice.h"
#include "blas/dispatch.h"
#include "blas/probe.h"
#include "cl/cache.h"
#include "cli/cli.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: kcache [OPTION]... [FILE | KEY=VALUE]...\n"
    "Builds the kernels that libgpuport needs for the problems or jobs of a table, into the\n"
    "cache that GPUPORT_CACHE names, so that no call of an application has to wait for them.\n"
    "\n"
    "  --device DEVICE  an index, part of a name, gpu or cpu\n"
    "  --workers N      build in so many processes (one for each core, up to 8)\n"
    "  --help, --version\n";

enum { DEVICE = 256, WORKERS };

static const struct option options[] = {
    {"device", required_argument, NULL, DEVICE},
    {"workers", required_argument, NULL, WORKERS},
    {0},
};

struct entry {
    struct gp_request request;
    const char *file;
    long line;
};

static struct entry *entries;
static size_t entry_count;
static const char *device_choice;

/* Shared by the workers. */
static struct {
    _Atomic size_t next;
    _Atomic long kernels, failures;
    _Atomic uint64_t claimed[]; /* an open hash table of the kernels' keys */
} * progress;

static void read_entries(struct cli_input *input)
{
    struct gp_row row = {0};
    struct gp_error err;
    while (cli_input_next(input, &row)) {
        if ((entry_count & (entry_count + 1)) == 0)
            entries = cli_need(reallocarray(entries, 2 * entry_count + 1, sizeof *entries));
        struct entry *entry = memset(&entries[entry_count++], 0, sizeof *entry);
        struct gp_config config;
        cli_check(gp_problem_read(&row, &entry->request.problem, &err), &err);
        entry->file = row.file;
        entry->line = row.line;
        if (!*gp_row_get(&row, "config"))
            continue;
        entry->request.config = cli_need(strdup(gp_row_get(&row, "config")));
        if (gp_config_parse(entry->request.config, &config, &err) != GP_OK) {
            gp_error_locate(&err, row.file, row.line);
            cli_die("%s", err.message);
        }
    }
    gp_row_free(&row);
}

/* Whether this worker is the first to ask for the kernel. */
static bool claim(uint64_t key)
{
    key |= 1;
    for (size_t at = key % (2 * entry_count + 1);; at = (at + 1) % (2 * entry_count + 1)) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&progress->claimed[at], &found, key) || found == key)
            return found == 0;
    }
}

static enum gp_status build(cl_command_queue queue, const struct gp_device *device,
                            const struct gp_request *request, struct gp_error *err)
{
    struct gp_config config;
    GP_TRY(request->config ? gp_config_parse(request->config, &config, err)
                           : gp_choose_config(&request->problem, device, &config, err));
    GP_TRY(gp_config_fit(&config, &request->problem, device, err));
    if (!claim(gp_kernel_key(&request->problem, &config)))
        return GP_OK;
    GP_TRY(gp_dispatch_prepare(queue, request, NULL, err));
    /* NVIDIA's binaries are PTX. Loading one leaves machine code in the driver's own cache. */
    if (gp_device_sm(device) > 0) {
        gp_release(NULL);
        GP_TRY(gp_dispatch_prepare(queue, request, NULL, err));
    }
    progress->kernels++;
    return GP_OK;
}

static int work(bool is_first)
{
    struct gp_error err;
    struct gp_device device;
    cl_device_id id;
    cl_int code;
    enum gp_status status = gp_cl_choose(device_choice, &id, &err);
    if (status == GP_OK)
        status = gp_describe(id, &device, &err);
    if (status != GP_OK && !is_first)
        return CLI_TROUBLE;
    cli_check(status, &err);
    if (is_first)
        cli_remark("on %s", device.name);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, &code);
    cl_command_queue queue = context ? clCreateCommandQueue(context, id, 0, &code) : NULL;
    if (!queue)
        cli_check(gp_cl_fail(&err, GP_HOST, "opening the device", code), &err);
    for (size_t i; (i = progress->next++) < entry_count;) {
        status = build(queue, &device, &entries[i].request, &err);
        if (status == GP_OK)
            continue;
        gp_error_locate(&err, entries[i].file, entries[i].line);
        if (status == GP_HOST || status == GP_INVALID) {
            progress->next = entry_count;
            cli_die("%s", err.message);
        }
        cli_remark("%s", err.message);
        progress->failures++;
    }
    return CLI_DONE;
}

/* A driver builds one program at a time in each process. */
static bool run_workers(int64_t count)
{
    bool is_done = true;
    fflush(NULL);
    for (int64_t i = 0; i < count; i++) {
        pid_t child = fork();
        if (child < 0)
            cli_die("cannot start a worker: %s", strerror(errno));
        if (child == 0)
            _exit(work(i == 0));
    }
    for (int status; wait(&status) > 0;) {
        if (WIFSIGNALED(status))
            cli_remark("a worker died: %s", strsignal(WTERMSIG(status)));
        is_done &= status == 0;
    }
    return is_done;
}

int main(int argc, char **argv)
{
    int64_t workers = gp_min(sysconf(_SC_NPROCESSORS_ONLN), 8);
    struct cli_input input;
    cli_start("kcache");
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;)
        if (option == DEVICE)
            device_choice = optarg;
        else
            workers = cli_integer("--workers", optarg, 1, 256);
    cli_input_open(&input, argc - optind, argv + optind, gp_columns);
    read_entries(&input);
    if (!gp_cache_is_writable())
        cli_die("there is no cache to write to; set GPUPORT_CACHE to a folder that only you can "
                "write to");
    /* What a published cache holds must be built all the same. */
    unsetenv("GPUPORT_KERNELS");
    progress = mmap(NULL, sizeof *progress + (2 * entry_count + 1) * sizeof(uint64_t),
                    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cli_need(progress == MAP_FAILED ? NULL : progress);
    if (!run_workers(gp_min(workers, gp_max((int64_t)entry_count, 1))))
        return CLI_TROUBLE;
    cli_remark("%zu problem%s, %ld kernel%s", entry_count, entry_count == 1 ? "" : "s",
               progress->kernels, progress->kernels == 1 ? "" : "s");
    cli_input_close(&input);
    return cli_finish(progress->failures ? CLI_NEGATIVE : CLI_DONE);
}
