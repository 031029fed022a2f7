/* --build: one build of the port for a real GPU, and its verdict. */
#include "run.h"

#include "base/file.h"
#include "base/text.h"

void conclude(const struct request *request, const char *fact, char *verdict)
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

void set_environment(const struct run *run)
{
    static const char *const targets[] = {"GPU_TARGETS", "AMDGPU_TARGETS", "HCC_AMDGPU_TARGET",
                                          "PYTORCH_ROCM_ARCH"};
    for (size_t i = 0; i < GP_COUNT(targets); i++)
        setenv(targets[i], run->arch, 1);
    /* -O keeps each job's output together, and -w says where it ran. */
    char *flags = cli_format("kw -j%d -Otarget", run->jobs), *jobs = cli_format("%d", run->jobs);
    setenv("MAKEFLAGS", flags, 1);
    setenv("MAX_JOBS", jobs, 1);
    setenv("GPUPORT_KEEP_GOING", "1", 1); /* for data/build/hip.cmake */
    setenv("LC_ALL", "C", 1);
    unsetenv("MAKELEVEL");
    if (keeps_cuda())
        setenv("USE_HIP", "1", 1);
    free(flags);
    free(jobs);
}

void write_with_last_line(struct cli_place *place, const char *log)
{
    const char *end = strchr(log, '\0');
    while (end > log && strchr(" \r\n", *end))
        end--;
    cli_place_locate(place, log, end);
    place->line = 0;
    cli_place_write(stdout, place);
}

void write_stop(const struct outcome *outcome)
{
    write_with_last_line(&(struct cli_place){outcome->file, "stopped", "error", outcome->stopped,
                                             "read its log, or pass a command that ends by itself",
                                             .line = 0},
                         outcome->log);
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
char *explain_build(const struct request *request, struct outcome *outcome)
{
    if (outcome->stopped) {
        write_stop(outcome);
        return cli_format("%s was stopped: %s", request->title, outcome->stopped);
    }
    bool has_device_code = true;
    struct failures failures = explain_failures(&request->run, outcome);
    char *counts = describe_failures(&failures, count_objects(&request->run, &has_device_code));
    char *verdict = cli_format("%s fails (%s)", request->title, counts);
    free(counts);
    return verdict;
}

int build_port(struct request *request)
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
            &(struct cli_place){outcome.file, "no GPU code", "review",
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
