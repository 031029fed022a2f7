/* From a finished job to its row. */
#include "job.h"

#include "base/statistics.h"

#include "base/text.h"
#include "cli/cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *const outcome_names[] = {"ok",    "wrong",   "build", "launch",
                                            "crash", "timeout", "unfit"};

static const char *const result_columns[] = {"device", "driver", "generator", "timestamp",
                                             "cold",   "status", "time_ms",   "spread",
                                             "gflops", "error",  "detail"};

/* Also clears what a row holds from an earlier measurement. */
void job_extend_header(struct gp_row *header, const struct options *options)
{
    if (!gp_row_has(header, "config"))
        gp_row_set(header, "config", "");
    for (size_t i = 0; i < GP_COUNT(result_columns); i++)
        gp_row_set(header, result_columns[i], "");
    if (options->shows_samples || gp_row_has(header, "samples_ms")) {
        gp_row_set(header, "build_ms", "");
        gp_row_set(header, "samples_ms", "");
    }
}

static void write_origin(struct gp_row *row, const struct gp_device *device, bool is_cold)
{
    char timestamp[32];
    struct tm parts;
    time_t now = time(NULL);
    strftime(timestamp, sizeof timestamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    gp_row_set(row, "device", device->name);
    gp_row_set(row, "driver", device->driver);
    gp_row_set(row, "generator", GP_GENERATOR_VERSION);
    gp_row_set(row, "timestamp", timestamp);
    gp_row_set(row, "cold", is_cold ? "1" : "0");
}

/* Five significant digits, in a form that no reader can take for grouped thousands. */
static void write_number(struct gp_row *row, const char *name, double value)
{
    int decimals = value > 0 ? (int)fmax(4 - floor(log10(value)), 0) : 0;
    gp_row_print(row, name, "%.*f", decimals == 3 ? 4 : decimals, value);
}

static void write_times(struct job *job)
{
    const struct result *result = &job->result;
    struct gp_row *row = &job->row;
    struct gp_summary summary = gp_summarise(result->samples, result->sample_count);
    write_number(row, "time_ms", summary.median * 1e3);
    if (result->sample_count > 1)
        gp_row_print(row, "spread", "%.4f", summary.spread);
    if (job->request.source != SOURCE_T1)
        write_number(row, "gflops", gp_problem_flops(&job->request.problem) / summary.median / 1e9);
    for (int i = 0; i < result->sample_count && gp_row_has(row, "samples_ms"); i++)
        gp_row_print(row, "samples_ms", "%s%s%.6g", gp_row_get(row, "samples_ms"), i ? " " : "",
                     result->samples[i] * 1e3);
}

static void add_detail(struct gp_row *row, const char *text)
{
    const char *before = gp_row_get(row, "detail");
    gp_row_print(row, "detail", "%s%s%s", before, *before ? "; " : "", text);
}

/* A compiler's log becomes one line, in ASCII since it may have been cut within a character. */
static void flatten(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++)
        if ((unsigned char)*from > '~')
            *to++ = '?';
        else if (*from > ' ')
            *to++ = *from;
        else if (to > text && to[-1] != ' ')
            *to++ = ' ';
    *to = '\0';
}

/* The words come from the parsed job, never from the row, so they are safe to paste in a shell. */
static void advise(const struct job *job, const char *block, const char *thread)
{
    struct gp_row problem = {0};
    char words[1024] = "", config[GP_CONFIG_TEXT];
    gp_problem_write(&job->request.problem, &problem);
    for (size_t i = 0, used = 0; i < problem.count; i++, used = strlen(words))
        gp_text_print(words + used, sizeof words - used, "%s=%s ", problem.cells[i].name,
                      problem.cells[i].text);
    gp_row_free(&problem);
    gp_config_format(&job->request.config, config);
    cli_remark(
        "%s; to see that thread:\n"
        "kgen --debug=loads,stores --debug-block %s --debug-thread %s %sconfig='%s' | kbench",
        gp_row_get(&job->row, "detail"), block, thread, words, config);
}

static void write_owner(struct job *job, bool is_quiet)
{
    char place[2][72], text[192];
    for (int i = 0; i < 2; i++) {
        const int64_t *at = job->result.owner + 3 * i;
        gp_text_print(place[i], sizeof place[i], "%" PRId64 ",%" PRId64 ",%" PRId64, at[0], at[1],
                      at[2]);
    }
    gp_text_print(text, sizeof text, "written by block %s thread %s", place[0], place[1]);
    add_detail(&job->row, text);
    if (!is_quiet)
        advise(job, place[0], place[1]);
}

void job_print(struct job *job, const struct gp_row *header, const struct gp_device *device,
               const struct options *options)
{
    struct result *result = &job->result;
    struct gp_row *row = &job->row;
    job_extend_header(row, options);
    write_origin(row, device, options->is_cold);
    gp_row_set(row, "status", outcome_names[result->outcome]);
    if (result->outcome == OK && result->sample_count > 0)
        write_times(job);
    if (result->is_checked)
        gp_row_print(row, "error", "%.2g", result->error);
    if (gp_row_has(row, "samples_ms"))
        gp_row_print(row, "build_ms", "%.1f", result->build_seconds * 1e3);
    flatten(result->detail);
    gp_row_set(row, "detail", result->detail);
    if (result->outcome == OK && result->is_pruned)
        add_detail(row, "one sample, as it is far behind the best");
    if (result->has_owner)
        write_owner(job, options->is_quiet);
    cli_write(header, row);
}
