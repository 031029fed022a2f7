/* port-run: builds a port with its own build system, and tests it under hipsim, in a scratch copy.
 */
#include "run.h"

#include "base/file.h"
#include "base/text.h"

#include <sys/statvfs.h>
#include <unistd.h>

static const char usage[] =
    "usage: port-run [OPTION]... --logs DIR TREE\n"
    "Builds a ported tree for an AMD GPU in a scratch copy, and prints a row for each failure.\n"
    "\n"
    "  --logs DIR            keep the output of each command in DIR\n"
    "  --command COMMAND     build with this, instead of the build system's usual command\n"
    "  --test COMMAND        build under hipsim instead, and then run COMMAND there\n"
    "  --arch GPU            build for GPU (gfx90a)\n"
    "  --switches FILE       the project's switches for a GPU, as port-tree lists them\n"
    "  --facts FILE          append the verdict to this table of facts\n"
    "  --time-limit SECONDS  stop a command after so long (7200), or if idle for a minute\n"
    "  --disk-limit MIB      or when it has written so much (half of what is free, up to 32768)\n"
    "  -j, --jobs N          run N jobs at once (as many as there are cores)\n";

enum { LOGS = 1, COMMAND, TEST, ARCH, SWITCHES, FACTS, TIME_LIMIT, DISK_LIMIT };
enum { MOST_SECONDS = 7200, IDLE_SECONDS = 60, MOST_MIB = 32768 };

struct request {
    struct run run;
    const char *test, *facts;
    char *build, *title; /* null if there is no build system */
};

static void conclude(const struct request *request, const char *fact, char *verdict)
{
    FILE *out = request->facts ? fopen(request->facts, "ae") : NULL;
    if (out)
        cli_fact_write(out, fact, verdict);
    if (request->facts && (!out || fclose(out) != 0))
        cli_die("%s: %m", request->facts);
    if (!request->facts)
        cli_remark("%s: %s", fact, verdict);
    free(verdict);
}

static void set_environment(const struct run *run)
{
    static const char *const targets[] = {"GPU_TARGETS", "AMDGPU_TARGETS", "HCC_AMDGPU_TARGET",
                                          "PYTORCH_ROCM_ARCH"};
    for (size_t i = 0; i < GP_COUNT(targets); i++)
        setenv(targets[i], run->arch, 1);
    /* -O keeps each job's output together, and -w says where it ran. */
    char *flags = cli_format("kw -j%d -Otarget", run->jobs), *jobs = cli_format("%d", run->jobs);
    setenv("MAKEFLAGS", flags, 1);
    setenv("MAX_JOBS", jobs, 1);
    setenv("LC_ALL", "C", 1);
    unsetenv("MAKELEVEL");
    free(flags);
    free(jobs);
}

static void write_stop(const char *what, const struct outcome *outcome)
{
    struct cli_place place = {what,
                              "stopped",
                              "error",
                              outcome->stopped,
                              "read its log, or pass a command that ends by itself",
                              .line = 0};
    cli_place_locate(&place, outcome->log,
                     outcome->log + strlen(outcome->log) - (*outcome->log != '\0'));
    place.line = 0;
    cli_place_write(stdout, &place);
}

static char *describe_failures(const struct failures *failures, int64_t objects)
{
    char text[256] = "";
    gp_text_append(text, sizeof text, "objects: %" PRId64 " of %" PRId64 " compile", objects,
                   objects + failures->compiles);
    if (failures->links)
        gp_text_append(text, sizeof text, "; links that fail: %" PRId64, failures->links);
    if (failures->setups)
        gp_text_append(text, sizeof text, "; other steps that fail: %" PRId64, failures->setups);
    gp_text_append(
        text, sizeof text, "; missing dependencies: %" PRId64 ", faults of the port: %" PRId64,
        failures->dependencies,
        failures->setups + failures->compiles + failures->links - failures->dependencies);
    return cli_format("%s", text);
}

/* What became of a build that did not succeed. */
static char *explain_build(const struct request *request, struct outcome *outcome)
{
    if (outcome->stopped) {
        write_stop("the build", outcome);
        return cli_format("%s was stopped: %s", request->title, outcome->stopped);
    }
    bool has_device_code = true;
    struct failures failures = explain_failures(&request->run, outcome->log);
    char *counts = describe_failures(&failures, count_objects(&request->run, &has_device_code));
    char *verdict = cli_format("%s fails (%s)", request->title, counts);
    free(counts);
    return verdict;
}

static int build(struct request *request)
{
    struct run *run = &request->run;
    if (!request->build)
        cli_die(
            "%s: has no CMakeLists.txt, Makefile, configure, meson.build or setup.py at its top; "
            "pass the command that builds it, as in gpuport-port --build='COMMAND'",
            run->port);
    scratch_make(run);
    set_environment(run);
    char *with_rocm = cli_need(gp_data_path("build/with-rocm"));
    struct outcome outcome =
        run_watched(run, "build", (char *[]){"sh", with_rocm, "sh", "-c", request->build, NULL});
    bool has_device_code = false;
    int64_t objects = outcome.status == 0 ? count_objects(run, &has_device_code) : 0;
    if (outcome.status != 0) {
        conclude(request, "build", explain_build(request, &outcome));
    } else if (has_device_code) {
        conclude(request, "build",
                 cli_format("%s succeeds (objects: %" PRId64 " of %" PRId64
                            " compile, and all links)",
                            request->title, objects, objects));
    } else {
        /* Code that only calls a library has no kernels, so this is no failure. */
        cli_place_write(
            stdout,
            &(struct cli_place){"the build", "no GPU code", "review",
                                "succeeds, but compiles no kernel for an AMD GPU",
                                "if the project has kernels, turn them on: --build='make GPU=1'",
                                .line = 0});
        conclude(request, "build",
                 cli_format("%s succeeds, but compiles no kernel for an AMD GPU", request->title));
    }
    int status = outcome.status == 0 ? CLI_DONE : CLI_NEGATIVE;
    outcome_free(&outcome);
    free(with_rocm);
    return status;
}

static const char *absolute(const char *path, char **kept)
{
    char *here = cli_need(getcwd(NULL, 0));
    free(*kept);
    *kept = join_path(here, path);
    free(here);
    return *kept;
}

static int64_t default_disk_limit(void)
{
    struct statvfs disk;
    int64_t most = (int64_t)MOST_MIB << 20;
    if (statvfs(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", &disk) != 0)
        return most;
    int64_t half = (int64_t)(disk.f_bavail * disk.f_frsize / 2);
    return half < most ? half : most;
}

static void take_option(struct request *request, int option)
{
    static char *logs, *switches, *facts;
    struct run *run = &request->run;
    if (option == LOGS)
        run->logs = absolute(optarg, &logs);
    else if (option == SWITCHES)
        run->switches = absolute(optarg, &switches);
    else if (option == FACTS)
        request->facts = absolute(optarg, &facts);
    else if (option == COMMAND)
        request->build = optarg;
    else if (option == TEST)
        request->test = optarg;
    else if (option == ARCH)
        run->arch = optarg;
    else if (option == TIME_LIMIT)
        run->seconds = cli_integer("--time-limit", optarg, 1, INT32_MAX);
    else if (option == DISK_LIMIT)
        run->bytes = cli_integer("--disk-limit", optarg, 1, INT32_MAX) << 20;
    else
        run->jobs = (int)cli_integer("--jobs", optarg, 1, 1024);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"logs", required_argument, NULL, LOGS},
                                            {"command", required_argument, NULL, COMMAND},
                                            {"test", required_argument, NULL, TEST},
                                            {"arch", required_argument, NULL, ARCH},
                                            {"switches", required_argument, NULL, SWITCHES},
                                            {"facts", required_argument, NULL, FACTS},
                                            {"time-limit", required_argument, NULL, TIME_LIMIT},
                                            {"disk-limit", required_argument, NULL, DISK_LIMIT},
                                            {"jobs", required_argument, NULL, 'j'},
                                            {0}};
    cli_start("port-run");
    struct request request = {.run = {.arch = "gfx90a",
                                      .jobs = (int)sysconf(_SC_NPROCESSORS_ONLN),
                                      .seconds = MOST_SECONDS,
                                      .idle_seconds = IDLE_SECONDS,
                                      .bytes = default_disk_limit()}};
    struct run *run = &request.run;
    struct gp_error err;
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;)
        take_option(&request, option);
    if (optind + 1 != argc || !run->logs)
        cli_die("give --logs and one folder; see port-run --help");
    if (strncmp(run->arch, "gfx", 3) != 0 ||
        run->arch[strspn(run->arch, "abcdefghijklmnopqrstuvwxyz0123456789:+-")])
        cli_die("--arch %s is not the name of an AMD GPU, such as gfx90a or gfx1030", run->arch);
    cli_check(gp_folder_make(run->logs, 0777, &err), &err);
    if (!(run->port = realpath(argv[optind], NULL)) || chdir(run->port) != 0)
        cli_die("%s: %m", argv[optind]);
    if (request.build) {
        request.title = cli_format("%s", request.build);
        request.build = cli_format("%s", request.build);
    } else {
        request.build = choose_build(run, request.test, &request.title);
    }
    catch_signals();
    atexit(scratch_remove);
    cli_place_header(stdout, false);
    int status = build(&request);

    char *texts[] = {run->port, run->scratch, run->copy, request.build, request.title};
    for (size_t i = 0; i < GP_COUNT(texts); i++)
        free(texts[i]);
    return cli_finish(status);
}
