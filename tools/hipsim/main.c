/* hipsim: runs a command for which hipcc builds, and programs run, on a simulated AMD GPU. */
#include "base/text.h"
#include "finding.h"
#include "hipsim.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "usage: hipsim [OPTION]... COMMAND [ARGUMENT]...\n"
    "Runs COMMAND so that hipcc and CMake build for a simulated AMD GPU, and what they build\n"
    "runs on the CPU. Reports faults of the kernels, with file and line.\n"
    "\n"
    "  --arch GPU       gfx90a (the default), gfx906, gfx908 or gfx942: 64 lanes;\n"
    "                   gfx1030 or gfx1100: 32 lanes\n"
    "  --findings FILE  also write the findings there, as a table\n"
    "  --jobs N         run so many blocks at once (default: one for each core)\n"
    "  --no-checks      do not check accesses, barriers and shuffles\n"
    "  --blas-log FILE  append each hipBLAS product there, for kshapes\n"
    "  --compiler CLANG the clang++ that hipcc runs\n";

enum { ARCH = 256, FINDINGS, JOBS, NO_CHECKS, BLAS_LOG, COMPILER };
static const struct option options[] = {
    {"arch", required_argument, NULL, ARCH},
    {"findings", required_argument, NULL, FINDINGS},
    {"jobs", required_argument, NULL, JOBS},
    {"no-checks", no_argument, NULL, NO_CHECKS},
    {"blas-log", required_argument, NULL, BLAS_LOG},
    {"compiler", required_argument, NULL, COMPILER},
    {0},
};

const struct role roles[] = {
    {"bin/hipcc", act_as_hipcc},         {"bin/amdclang++", act_as_clang},
    {"bin/hipconfig", act_as_hipconfig}, {"bin/rocm_agent_enumerator", print_arch},
    {"bin/amdgpu-arch", print_arch},     {"llvm/bin/clang++", act_as_clang},
    {"libexec/lld", link_device_code},   {0},
};

static void choose_gpu(const char *arch)
{
    char known[256] = "";
    for (size_t i = 0; i < COUNT(gpus); i++)
        gp_text_append(known, sizeof known, "%s%s", i ? ", " : "", gpus[i].arch);
    if (!gpu_find(arch))
        cli_die("--arch %s is not one of %s", arch, known);
    setenv("HIPSIM_ARCH", arch, true);
}

static void set_blas_log(const char *path)
{
    FILE *log = fopen(path, "a");
    char *absolute = log ? realpath(path, NULL) : NULL;
    if (!absolute)
        cli_die("%s: %s", path, strerror(errno));
    fclose(log);
    setenv("HIPSIM_BLAS_LOG", absolute, true);
    free(absolute);
}

/* Every process of the command appends its findings to this file. */
static char *make_log(void)
{
    char *pattern = cli_format("%s/hipsim.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    int fd = mkstemp(pattern);
    if (fd < 0 || dprintf(fd, FINDING_COLUMNS) < 0 || close(fd) != 0)
        cli_die("%s: %s", pattern, strerror(errno));
    char *path = cli_need(realpath(pattern, NULL));
    setenv("HIPSIM_FINDINGS", path, true);
    free(pattern);
    return path;
}

static int simulate(int argc, char **argv)
{
    const char *compiler = NULL, *findings = NULL;
    bool is_posix = getenv("POSIXLY_CORRECT");
    /* The options after COMMAND are its own. */
    setenv("POSIXLY_CORRECT", "", false);
    choose_gpu(gpus[0].arch);
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;) {
        char jobs[32];
        if (option == ARCH) {
            choose_gpu(optarg);
        } else if (option == JOBS) {
            gp_text_print(jobs, sizeof jobs, "%" PRId64, cli_integer("--jobs", optarg, 1, 1024));
            setenv("HIPSIM_JOBS", jobs, true);
        } else if (option == NO_CHECKS) {
            setenv("HIPSIM_CHECKS", "0", true);
        } else if (option == BLAS_LOG) {
            set_blas_log(optarg);
        } else {
            *(option == FINDINGS ? &findings : &compiler) = optarg;
        }
    }
    if (!is_posix)
        unsetenv("POSIXLY_CORRECT");
    if (optind == argc)
        cli_die("no command is given; try 'hipsim --help'");
    enter_rocm(compiler);
    FILE *table = findings ? fopen(findings, "we") : NULL;
    if (findings && !table)
        cli_die("%s: %s", findings, strerror(errno));
    char *log = make_log();
    int status = report_findings(log, table, supervise(argv + optind));
    free(log);
    if (table && fclose(table) != 0)
        cli_die("%s: %s", findings, strerror(errno));
    return status;
}

int main(int argc, char **argv)
{
    cli_start("hipsim");
    for (const struct role *role = roles; role->path; role++)
        if (strcmp(basename(argv[0]), basename(role->path)) == 0)
            return cli_finish(role->act(argc, argv));
    return simulate(argc, argv);
}
