/* Settings from the environment, and findings, which go to hipsim or else to standard error. */
#include "../../finding.h"
#include "base/text.h"
#include "block.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_FINDINGS = 256, MAX_HOST_FINDINGS = 32, MESSAGE_SIZE = 2048 };

struct settings settings = {.gpu = gpus};

static struct {
    const char *kind;
    const struct site *site;
} reported[MAX_FINDINGS];
static _Atomic int reported_count;
static size_t host_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *findings_path;

static int number_from(const char *variable, int otherwise)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static __attribute__((constructor)) void read_settings(void)
{
    const struct gpu *chosen = gpu_find(getenv("HIPSIM_ARCH"));
    const char *path = getenv("HIPSIM_FINDINGS");
    cpu_set_t cores;
    int core_count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    settings.gpu = chosen ? chosen : gpus;
    settings.is_gpu_chosen = chosen;
    settings.jobs = number_from("HIPSIM_JOBS", core_count);
    settings.checks = number_from("HIPSIM_CHECKS", 1);
    settings.hip_version = number_from("HIPSIM_HIP_VERSION", 0);
    findings_path = path ? strdup(path) : NULL;
}

static bool is_reported(const char *kind, const struct site *site)
{
    for (int i = 0; i < reported_count; i++)
        if (reported[i].site == site && strcmp(reported[i].kind, kind) == 0)
            return true;
    return reported_count == MAX_FINDINGS;
}

static void report(const char *kind, const struct site *site, const struct kernel *kernel,
                   const char *format, va_list arguments)
{
    char message[MESSAGE_SIZE];
    gp_text_vprint(message, sizeof message, format, arguments);
    if (hipsim_self) {
        const uint32_t *group = hipsim_self->thread.group, *id = hipsim_self->thread.id;
        gp_text_append(message, sizeof message, " (block %u,%u,%u, thread %u,%u,%u)", group[0],
                       group[1], group[2], id[0], id[1], id[2]);
        kernel = hipsim_self->block->launch->kernel;
    }
    struct site caller = {0};
    if (!site)
        site = kernel                                               ? kernel->site
               : strcmp(kind, "error") != 0 && find_caller(&caller) ? &caller
                                                                    : NULL;
    struct gp_row row = {0};
    gp_row_set(&row, "kind", kind);
    gp_row_set(&row, "file", site ? site->file : "");
    gp_row_print(&row, "line", "%.0d", site ? (int)site->line : 0);
    gp_row_set(&row, "kernel", kernel ? kernel->name : "");
    gp_row_set(&row, "message", message);
    if (!finding_append(findings_path, &row))
        finding_print(&row);
    gp_row_free(&row);
    free((char *)caller.file);
}

void finding(const char *kind, const struct site *site, const char *format, ...)
{
    if (site && is_reported(kind, site))
        return;
    pthread_mutex_lock(&lock);
    /* The host's calls have no site yet; hipsim drops their repeats. */
    if (site ? !is_reported(kind, site)
             : host_count++ < MAX_HOST_FINDINGS && reported_count < MAX_FINDINGS) {
        reported[reported_count].kind = kind;
        reported[reported_count].site = site;
        reported_count++;
        va_list arguments;
        va_start(arguments, format);
        report(kind, site, NULL, format, arguments);
        va_end(arguments);
    }
    pthread_mutex_unlock(&lock);
}

void launch_finding(const struct kernel *kernel, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report("launch", NULL, kernel, format, arguments);
    va_end(arguments);
}

void fatal_finding(const char *kind, const struct site *site, const char *format, ...)
{
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    if (ftrylockfile(stdout) == 0)
        fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    report(kind, site, NULL, format, arguments);
    va_end(arguments);
    _exit(1);
}

void hipsim_lacks(const char *name, const struct site *site)
{
    fatal_finding("unsupported", site, "%s is not simulated", name);
}

void *need(void *pointer)
{
    if (!pointer)
        fatal_finding("error", NULL, "the host has too little memory or address space");
    return pointer;
}

EXPORT void hipsim_trap(const struct site *site)
{
    fatal_finding("crash", site, "the kernel trapped");
}

/* A value that a shuffle took from an absent lane has reached memory, a branch or a call. */
EXPORT void hipsim_check_use(const struct site *shuffle, const struct site *use)
{
    if (shuffle && settings.checks)
        finding("shuffle", shuffle,
                "this shuffle reads a lane that is absent or inactive, and %s:%d uses the value",
                use->file, (int)use->line);
}
