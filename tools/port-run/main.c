/* port-run: builds a port with its own build system, and tests it under hipsim, in a scratch copy.
 */
#include "run.h"

#include "base/file.h"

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
    if (statvfs(scratch_parent(), &disk) != 0)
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
    int status = request.test ? test_port(&request) : build_port(&request);

    char *texts[] = {run->port, run->scratch, run->copy, request.build, request.title};
    for (size_t i = 0; i < GP_COUNT(texts); i++)
        free(texts[i]);
    return cli_finish(status);
}
