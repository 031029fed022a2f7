/* --test: the build and then the user's command, under hipsim; after a failure, on 32 lanes too. */
#include "run.h"

#define NARROW_GPU "gfx1030"

enum { NOT_FOUND = 127 };

/* What became of the test on one GPU. */
struct trial {
    bool is_built;
    struct outcome outcome; /* of the test, or of the build if that failed */
    char *findings;         /* the path of hipsim's table */
};

static int lanes_of(const char *arch)
{
    return cli_name_matches(arch, "gfx9*") ? 64 : 32;
}

static struct outcome simulate(const struct run *run, const char *step, const char *findings,
                               const char *command)
{
    char *name = cli_format("%s-%s", step, run->arch), *jobs = cli_format("%d", run->jobs);
    struct outcome outcome =
        run_watched(run, name,
                    (char *[]){"hipsim", "--arch", (char *)run->arch, "--jobs", jobs, "--findings",
                               (char *)findings, "sh", "-c", (char *)command, NULL});
    free(name);
    free(jobs);
    return outcome;
}

/* hipsim's status for a missing compiler is also make's for a failure, so it is asked alone. */
static void need_simulator(const struct run *run, const char *findings)
{
    struct outcome outcome = simulate(run, "test", findings, "true");
    if (outcome.status != 0)
        cli_die("%.*s", (int)strcspn(outcome.log, "\n"), outcome.log);
    outcome_free(&outcome);
}

static struct trial try_test(struct request *request)
{
    struct run *run = &request->run;
    scratch_make(run);
    set_environment(run);
    struct trial trial = {.findings = cli_format("%s/findings.csv", run->scratch)};
    need_simulator(run, trial.findings);
    if (request->build)
        trial.outcome = simulate(run, "build", trial.findings, request->build);
    trial.is_built = trial.outcome.status == 0;
    if (trial.is_built) {
        outcome_free(&trial.outcome);
        trial.outcome = simulate(run, "test", trial.findings, request->test);
    }
    return trial;
}

static void trial_free(struct trial *trial)
{
    outcome_free(&trial->outcome);
    free(trial->findings);
}

static bool passes_on_32_lanes(struct request *request)
{
    const char *arch = request->run.arch;
    request->run.arch = NARROW_GPU;
    struct trial trial = try_test(request);
    bool passes = trial.outcome.status == 0;
    request->run.arch = arch;
    trial_free(&trial);
    return passes;
}

static char *explain_test(struct request *request, const struct trial *trial)
{
    const struct outcome *outcome = &trial->outcome;
    const char *arch = request->run.arch;
    int64_t findings = write_findings(&request->run, trial->findings, outcome->file);
    char *cause = findings ? cli_format("findings: %" PRId64, findings)
                           : cli_format("exit status %d", outcome->status);
    bool is_wide = lanes_of(arch) == 64, is_by_width = is_wide && passes_on_32_lanes(request);
    struct cli_place place = {outcome->file, "the test fails", "test",
                              cause,         "read its log",   .line = 0};
    if (is_by_width) {
        place.name = "the test fails on 64 lanes and passes on 32";
        place.remedy = "look for a mask of 32 bits, or a 32 that stands for the size of a wave";
    }
    if (is_by_width || !findings)
        write_with_last_line(&place, outcome->log);
    char *verdict = cli_format("fails on %d lanes (%s; %s)%s", lanes_of(arch), arch, cause,
                               is_by_width ? " and passes on 32"
                               : is_wide   ? " and on 32"
                                           : "");
    free(cause);
    return verdict;
}

int test_port(struct request *request)
{
    const struct run *run = &request->run;
    struct trial trial = try_test(request);
    struct outcome *outcome = &trial.outcome;
    int status = outcome->status == 0 ? CLI_DONE : CLI_NEGATIVE;
    char *verdict;
    if (!trial.is_built) {
        write_findings(run, trial.findings, outcome->file);
        char *why = explain_build(request, outcome);
        verdict = cli_format("was not run, since under hipsim %s", why);
        free(why);
    } else if (outcome->stopped) {
        write_stop(outcome);
        verdict = cli_format("was stopped: %s", outcome->stopped);
    } else if (outcome->status == NOT_FOUND) {
        cli_remark("--test: %.*s", (int)strcspn(outcome->log, "\n"), outcome->log);
        verdict = cli_format("names a program that is not found from the top of the port");
        status = CLI_TROUBLE;
    } else if (outcome->status != 0 && strstr(outcome->log, " unsupported: ")) {
        write_findings(run, trial.findings, outcome->file);
        verdict = cli_format("has no verdict: it needs something that hipsim does not simulate");
    } else if (outcome->status != 0) {
        verdict = explain_test(request, &trial);
    } else {
        verdict =
            cli_format("passes on %d lanes (%s), with no finding", lanes_of(run->arch), run->arch);
    }
    conclude(request, "test", verdict);
    trial_free(&trial);
    return status;
}
