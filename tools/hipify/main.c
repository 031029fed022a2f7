/* hipify: ports CUDA sources to HIP. */
#include "output.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <malloc.h>
#include <sys/stat.h>

/* Above the largest generated sources: amalgamations, unrolled kernels, embedded tables. */
enum { SOURCE_BYTES = 64 << 20 };

/* A file that is written once, at the end. */
struct report {
    FILE *stream; /* null if it was not asked for */
    char *text;
    size_t size;
};

struct run {
    struct options options;
    struct rules rules;
    struct clang clang;
    struct own_header *own_headers;
    struct words copied_headers;
    struct stats total;
    struct stats_printer terminal, csv;
    struct report stats, warnings, names;
    bool needs_include_dir;
};

static void run_passes(struct unit *unit)
{
    freeze_ported_branches(unit);
    find_rules(unit);
    spare_included_names(unit);
    spare_own_names(unit);
    if (freeze_covered(unit)) {
        port_names(unit);
        port_calls(unit);
        port_includes(unit);
        return;
    }
    find_member_rules(unit);
    choose_capability(unit);
    port_conditions(unit);
    port_names(unit);
    check_lanes(unit);
    check_limits(unit);
    port_device_queries(unit);
    port_overloads(unit);
    check_arithmetic(unit);
    port_vectors(unit);
    port_handles(unit);
    mend_refusals(unit);
    port_calls(unit);
    port_dialect(unit);
    port_ptx(unit);
    check_hazards(unit);
    port_includes(unit);
}

static enum gp_status port_source(struct run *run, struct unit *unit, struct gp_error *err)
{
    if (memchr(unit->source, '\0', unit->size))
        return gp_fail(err, "%s: is binary or UTF-16; save it as UTF-8 if it is source",
                       unit->path);
    if (!unit_tokenize(unit))
        return unit->end >= MOST_TOKENS
                   ? gp_fail(err, "%s: has over %d tokens of CUDA code; split it", unit->path,
                             MOST_TOKENS)
                   : gp_fail_as(err, GP_HOST, "%s: libclang cannot read it", unit->path);
    char *output = output_path(&run->options, unit->path);
    char *compat = compat_path(&run->options, output);
    unit->compat_path = compat;
    unit->kept_names = run->names.stream;
    run_passes(unit);
    if (unit->kept_names)
        keep_cuda(unit);
    size_t size;
    char *text = apply_edits(unit, &size);
    report_warnings(unit, run->warnings.stream);
    run->needs_include_dir |= unit->compat_files.count && !compat;
    enum gp_status status = run->options.no_output
                                ? GP_OK
                                : output_write(unit, &run->copied_headers, output, text, size, err);
    free(text);
    free(compat);
    free(output);
    return status;
}

static enum gp_status read_source(const char *path, char **source, size_t *size,
                                  struct gp_error *err)
{
    struct stat info;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        return gp_fail(err, "%s: is a folder; port a tree with gpuport-port", path);
    return gp_file_read(path, SOURCE_BYTES, source, size, err);
}

static bool port_file(struct run *run, const char *path)
{
    struct unit unit = {.options = &run->options,
                        .rules = &run->rules,
                        .clang = &run->clang,
                        .own_headers = &run->own_headers,
                        .path = path};
    struct gp_error err;
    char *source = NULL;
    size_t size;
    double start = gp_clock_now();
    enum gp_status status = read_source(path, &source, &size, &err);
    if (status == GP_OK) {
        unit.source = source;
        unit.size = (int)size;
        status = port_source(run, &unit, &err);
    }
    if (status != GP_OK)
        cli_remark("%s", err.message);
    unit.stats.failed = status != GP_OK;
    unit.stats.seconds = gp_clock_now() - start;
    stats_print_file(&run->terminal, path, &unit.stats);
    stats_print_file(&run->csv, path, &unit.stats);
    stats_add(&run->total, &unit.stats);
    unit_free(&unit);
    free(source);
    return status == GP_OK;
}

/* Whether `path` is, or with `as_folder` lies under, one of `others`. */
static bool is_among(const char *path, const struct words *others, bool as_folder)
{
    char *real = others->count ? realpath(path, NULL) : NULL;
    bool is_found = false;
    for (int i = 0; real && i < others->count && !is_found; i++) {
        char *other = realpath(others->items[i], NULL);
        is_found = other && has_prefix(real, other) && real[strlen(other)] == (as_folder ? '/' : 0);
        free(other);
    }
    free(real);
    return is_found;
}

static void open_report(struct report *report, bool is_wanted)
{
    if (is_wanted)
        report->stream = cli_need(open_memstream(&report->text, &report->size));
}

static void save_report(struct report *report, const char *path)
{
    struct gp_error err;
    if (!report->stream)
        return;
    close_text(report->stream);
    cli_check(save_file(path, report->text, report->size, &err), &err);
    free(report->text);
}

/* Without --o-stats, the name that hipify-clang gives it. */
static char *stats_path(const struct options *options)
{
    const char *input = options->files.items[0], *slash = strrchr(input, '/');
    const char *name = options->files.count > 1  ? "sum_stat"
                       : strcmp(input, "-") == 0 ? "stdin"
                       : slash                   ? slash + 1
                                                 : input;
    if (options->stats_file)
        return cli_need(strdup(options->stats_file));
    return cli_need(gp_text_format("%s/%s.csv", options->flat_dir ? options->flat_dir : ".", name));
}

static void start_reports(struct run *run)
{
    const struct options *options = &run->options;
    open_report(&run->stats, options->stats_csv);
    open_report(&run->warnings, options->warnings_file);
    open_report(&run->names, options->names_file);
    if (run->names.stream)
        fputs("kind,cuda,hip\n", run->names.stream);
    if (run->warnings.stream)
        report_header(run->warnings.stream);
    run->csv =
        (struct stats_printer){run->stats.stream, STATS_CSV, options->stats_2018, &run->rules};
    run->terminal = run->csv;
    run->terminal.out = options->print_stats ? stderr : NULL;
    run->terminal.form =
        options->persona == AS_PERL && !options->stats_2018 ? STATS_PERL : STATS_TEXT;
}

static void finish_reports(struct run *run)
{
    const struct options *options = &run->options;
    stats_print_total(&run->terminal, &run->total);
    stats_print_total(&run->csv, &run->total);
    char *path = stats_path(options), *headers = cli_need(gp_data_path("include"));
    save_report(&run->stats, path);
    save_report(&run->warnings, options->warnings_file);
    save_report(&run->names, options->names_file);
    if (run->needs_include_dir && !options->quiet && !options->no_output)
        cli_remark(
            "the port includes <gpuport/...>: compile it with -I%s, or port with --compat-dir",
            headers);
    free(headers);
    free(path);
}

static int port_files(struct run *run)
{
    const struct options *options = &run->options;
    int status = CLI_DONE;
    output_check(options);
    rules_load(&run->rules, options);
    /* A thread for each parse would cost more than most parses do. */
    setenv("LIBCLANG_NOTHREADS", "1", 0);
    /* Otherwise each file's memory is mapped and cleared anew. */
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    run->clang.index = cli_need(clang_createIndex(0, 0));
    start_reports(run);
    for (int i = 0; i < options->files.count; i++) {
        const char *path = options->files.items[i];
        if (!is_among(path, &options->excluded_files, false) &&
            !is_among(path, &options->excluded_dirs, true) && !port_file(run, path))
            status = CLI_TROUBLE;
    }
    finish_reports(run);
    stats_free(&run->total);
    own_headers_free(run->own_headers);
    words_free(&run->copied_headers);
    shims_free();
    outlines_free(&run->clang);
    clang_disposeTranslationUnit(run->clang.parsed);
    clang_disposeTranslationUnit(run->clang.lexed);
    clang_disposeIndex(run->clang.index);
    rules_free(&run->rules);
    return status;
}

int main(int argc, char **argv)
{
    struct run run = {0};
    int status = CLI_DONE;
    cli_start("hipify");
    options_read(&run.options, argc, argv);
    if (run.options.action == PORT_FILES) {
        status = port_files(&run);
    } else if (run.options.action == PRINT_INCLUDE_DIR) {
        char *headers = cli_need(gp_data_path("include"));
        puts(headers);
        free(headers);
    } else if (run.options.action == PRINT_RULES_ID) {
        printf("%016" PRIx64 "\n", rules_identify(&run.options));
    } else {
        printf("ports CUDA 11.8 to 13.0 to ROCm %d.%d to %d.%d\n", OLDEST_HIP / 100,
               OLDEST_HIP % 100, NEWEST_HIP / 100, NEWEST_HIP % 100);
    }
    options_free(&run.options);
    return cli_finish(status);
}
