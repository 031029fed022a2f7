/* Finding a compiler for HIP, and running it on several files at once. */
#include "check.h"

#include "base/file.h"
#include "base/number.h"

#include <argz.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_NAMES "gpuport_compat/cuda/include"

enum { CPU_SECONDS = 1200, NOT_STARTED = 127 };

struct job {
    pid_t child;
    struct source *unit;
    char *log;
};

/* The last match, which is the newest where the names carry versions. */
static char *find_path(const char *pattern)
{
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        return NULL;
    char *path = cli_format("%s", found.gl_pathv[found.gl_pathc - 1]);
    globfree(&found);
    return path;
}

static void exec_compiler(const struct words *command, const char *log)
{
    char **arguments = calloc(argz_count(command->text, command->size) + 1, sizeof *arguments);
    int out = open(log, O_WRONLY | O_CREAT | O_TRUNC, 0666), in = open("/dev/null", O_RDONLY);
    if (arguments && out >= 0 && in >= 0) {
        dup2(in, STDIN_FILENO);
        dup2(out, STDOUT_FILENO);
        dup2(out, STDERR_FILENO);
        setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
        argz_extract(command->text, command->size, arguments);
        execvp(arguments[0], arguments);
        perror(arguments[0]);
    }
    _exit(NOT_STARTED);
}

/* -c rather than -fsyntax-only, which lets inline PTX through. */
static pid_t start(const struct check *check, const struct source *unit, const char *log)
{
    bool is_c = !unit->is_device && cli_name_matches(unit->path, "*.c");
    struct words command = {0};
    EACH_WORD(word, &check->compiler)
    add_word(&command, "%s", word);
    add_word(&command, "-x%s", unit->is_device ? "hip" : is_c ? "c" : "c++");
    add_word(&command, "-MD");
    add_word(&command, "-MF%s.d", log);
    add_word(&command, "-std=%s", is_c ? "gnu11" : "c++17");
    if (unit->is_device)
        add_word(&command, "--offload-arch=%s", check->arch);
    static const char *const fixed[] = {"-c",
                                        "-O1",
                                        "-w",
                                        "-o/dev/null",
                                        "-ferror-limit=5",
                                        "-fno-color-diagnostics",
                                        "-D__HIP_PLATFORM_AMD__=1"};
    for (size_t i = 0; i < GP_COUNT(fixed); i++)
        add_word(&command, "%s", fixed[i]);
    /* A tree that keeps CUDA's names has these headers, and nvcc includes the runtime's unasked. */
    if (access(KEPT_NAMES, F_OK) == 0)
        add_word(&command, "-I" KEPT_NAMES);
    if (access(KEPT_NAMES, F_OK) == 0 && unit->is_device && *unit->path != '/')
        add_word(&command, "-include" KEPT_NAMES "/cuda_runtime.h");
    EACH_WORD(word, &check->user_flags)
    add_word(&command, "%s", word);
    EACH_WORD(word, &unit->flags)
    add_word(&command, "%s", word);
    add_word(&command, "%s%s", *unit->path == '/' ? "" : "./", unit->path);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        exec_compiler(&command, log);
    if (child < 0)
        cli_die("cannot start the compiler: %m");
    free(command.text);
    return child;
}

static char *read_log(const char *path)
{
    struct gp_error err;
    char *text;
    size_t size;
    cli_check(gp_file_read(path, SOURCE_BYTES, &text, &size, &err), &err);
    return text;
}

/* The headers that a run read, as a rule for make, or null. Its file is removed. */
static char *take_rule(const char *log)
{
    char *path = cli_format("%s.d", log), *text;
    size_t size;
    gp_file_read(path, SOURCE_BYTES, &text, &size, NULL);
    unlink(path);
    free(path);
    return text;
}

/* A compiler that cannot build an empty file would make every file look badly ported. */
static void try_compiler(struct check *check)
{
    char *log = cli_format("%s/compiler.log", check->logs);
    struct source empty = {.path = "/dev/null", .is_device = true};
    add_word(&empty.flags, "-includehip/hip_runtime.h");
    int status;
    if (waitpid(start(check, &empty, log), &status, 0) < 0 || status != 0) {
        const char *text = read_log(log);
        cli_die("%s cannot compile HIP for %s (%.*s); install ROCm, or Debian's clang-19, "
                "clang-tools-19, lld-19, llvm-19 and hipcc; or name a clang with --compiler",
                check->compiler.text, check->arch, (int)strcspn(text, "\n"), text);
    }
    free(take_rule(log));
    unlink(log);
    free(empty.flags.text);
    free(log);
}

/* AMD's ROCm has its own clang. A distribution's lies in /usr, where clang does not look. */
void find_compiler(struct check *check, const char *name)
{
    const char *given = getenv("ROCM_PATH"), *rocm = given ? given : "/opt/rocm";
    char *own = cli_format("%s/llvm/bin/clang++", rocm);
    char *newest = find_path("/usr/bin/clang++-[1-9][0-9]");
    char *bitcode = find_path("/usr/lib/{*,llvm-*/lib/clang/*}/amdgcn/bitcode");
    bool is_amds = access(own, X_OK) == 0;
    add_word(&check->compiler, "%s", name ? name : is_amds ? own : newest ? newest : "clang++");
    add_word(&check->compiler, "--rocm-path=%s", is_amds ? rocm : "/usr");
    if (is_amds)
        add_word(&check->compiler, "-idirafter%s/include", rocm);
    else if (bitcode)
        add_word(&check->compiler, "--rocm-device-lib-path=%s", bitcode);
    /* With -I, the headers in /usr/include would win over those of gpuport-headers. */
    if (!is_amds && given && strcmp(rocm, "/usr") != 0)
        add_word(&check->compiler, "-isystem%s/include", rocm);
    free(own);
    free(newest);
    free(bitcode);
    try_compiler(check);
}

static char *log_of(const struct check *check, const struct source *unit)
{
    return cli_format("%s/%s.log", check->logs, unit->path);
}

/* In make's rule for a unit, a blank within a path has a backslash before it. */
static struct words split_rule(char *rule)
{
    struct words paths = {0};
    for (char *at = rule, *end = rule; at && *at; at++) {
        if (*at != ' ' && *at != '\n') {
            at += at[0] == '\\' && at[1] == ' ';
            *end++ = *at;
        } else if (end > rule) {
            add_word(&paths, "%.*s", (int)(end - rule), rule);
            end = rule;
        }
    }
    return paths;
}

static void note_included(const struct check *check, const struct source *unit,
                          const struct words *dependencies)
{
    EACH_WORD(word, dependencies)
    {
        char *path = *word == '/' ? NULL : join_path(".", word);
        struct source *source = path ? find_source(check, path) : NULL;
        if (source && source != unit &&
            (!source->host || strcmp(unit->path, source->host->path) < 0))
            source->host = unit;
        free(path);
    }
}

/* The log of a file that compiles is not kept. */
static bool finish(const struct check *check, struct job *job, int status)
{
    char *text = read_log(job->log), *rule = take_rule(job->log);
    bool is_compiled = status == 0;
    if (is_compiled) {
        struct words dependencies = split_rule(rule);
        is_compiled = write_success(job->unit, &dependencies);
        if (is_compiled)
            note_included(check, job->unit, &dependencies);
        unlink(job->log);
        free(dependencies.text);
        free(text);
    } else if (!WIFEXITED(status) || WEXITSTATUS(status) == NOT_STARTED ||
               strcasestr(text, "No space left on device")) {
        cli_die("%s: the compiler was stopped, or lacks memory or disk; see %s", job->unit->path,
                job->log);
    } else {
        job->unit->failure = text;
    }
    free(rule);
    free(job->log);
    *job = (struct job){0};
    return is_compiled;
}

/* A file that the build does not list may be a part that another includes, and no unit at all. */
static int64_t judge_failures(const struct check *check)
{
    int64_t parts = 0;
    for (struct source *source = check->sources; source; source = source->hh.next) {
        if (source->failure && source->host && !source->is_listed) {
            char *log = log_of(check, source);
            write_included(source);
            unlink(log);
            free(log);
            parts++;
        } else if (source->failure) {
            write_verdict(check, source, source->failure);
        }
        free(source->failure);
    }
    return parts;
}

static void begin(struct check *check, struct job *job, struct source *unit)
{
    struct gp_error err;
    char *folder =
        cli_format("%s/%.*s", check->logs, (int)(basename(unit->path) - unit->path), unit->path);
    cli_check(gp_folder_make(folder, 0777, &err), &err);
    free(folder);
    if (!unit->is_listed)
        guess_flags(check, unit);
    job->unit = unit;
    job->log = log_of(check, unit);
    job->child = start(check, unit, job->log);
}

static void show_progress(int64_t done, int64_t count, double began)
{
    if (!isatty(STDERR_FILENO))
        return;
    fputs("\r\033[K", stderr);
    if (done < count)
        fprintf(stderr, "checked %ld of %ld, about %.0f s left", (long)done, (long)count,
                (gp_clock_now() - began) / (double)done * (double)(count - done));
}

void compile_units(struct check *check, int64_t *count, int64_t *compiled)
{
    struct job *jobs = cli_need(calloc((size_t)check->jobs, sizeof *jobs));
    struct source *next = check->sources;
    double began = gp_clock_now();
    *count = *compiled = 0;
    for (const struct source *source = next; source; source = source->hh.next)
        *count += source->is_unit;
    for (int64_t done = 0; done < *count;) {
        for (struct job *job = jobs; job < jobs + check->jobs; job++)
            for (; next && !job->child; next = next->hh.next)
                if (next->is_unit)
                    begin(check, job, next);
        int status;
        pid_t child = wait(&status);
        if (child < 0)
            cli_die("lost the compiler: %m");
        for (struct job *job = jobs; job < jobs + check->jobs; job++) {
            if (job->child == child && job->unit) {
                *compiled += finish(check, job, status);
                show_progress(++done, *count, began);
            }
        }
    }
    *compiled += judge_failures(check);
    free(jobs);
}
