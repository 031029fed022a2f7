/* configure.ac, its macros, and the configure made of them: shell, with probes of the toolkit. */
#include "build.h"

#define SHELL_FIND_ROCM "${ROCM_PATH:-$(hipconfig --rocmpath)}"

static const char prose_macros[] = "AS_HELP_STRING AC_HELP_STRING AC_MSG_CHECKING AC_MSG_RESULT "
                                   "AC_MSG_NOTICE AC_MSG_WARN AC_MSG_ERROR AC_MSG_FAILURE";
static const char prose_commands[] = "dnl echo printf $as_echo $as_echo_n as_fn_error";
/* The rules of hipify that a probe may name. */
static const char *const probed[] = {"runtime", "driver", "blas",   "rand",
                                     "fft",     "sparse", "solver", "rtc"};

bool is_autotools(const struct file *file)
{
    return file->syntax == SHELL || cli_name_matches(file->path, "*.am Makefile.in GNUmakefile.in");
}

static void add_probe(struct gp_row *row, void *context)
{
    const char *hip = gp_row_get(row, "hip");
    if (*hip && *hip != '-' && !*gp_row_get(row, "until"))
        gp_row_add(context, gp_row_get(row, "cuda"), hip);
}

static const char *find_probe(struct project *project, struct span name)
{
    struct gp_row *names = &project->probes;
    /* The usual probe for cuBLAS is of its first interface, which HIP lacks. */
    if (span_is(name, "cublasInit"))
        return "hipblasCreate";
    for (size_t i = 0, count = names->count ? 0 : GP_COUNT(probed); i < 2 * count; i++) {
        const char *api = probed[i / 2];
        char *table = cli_format("rules/%s%s.csv", api, i % 2 ? "-headers" : "");
        if (i % 2 == 0 || strcmp(api, "driver") != 0)
            cli_data_rows(table, add_probe, names);
        free(table);
    }
    for (size_t i = 0; i < names->count; i++)
        if (span_is(name, names->cells[i].name))
            return names->cells[i].text;
    return NULL;
}

/* Functions, headers and libraries, as AC_CHECK_LIB(cudart, cudaMalloc) and its kin name them. */
static void port_probes(struct file *file, struct span code)
{
    bool is_library = false;
    for (struct span name = {0}; next_name(code, &name);) {
        bool is_header = strncmp(name.end, ".h", 2) == 0 && !is_name_byte(name.end[2]);
        struct span word = {name.start, name.end + 2 * is_header};
        const struct gp_row *library = is_library ? find_library(file->project, name) : NULL;
        const char *hip = NULL;
        if (library && has_counterpart(file, library, name))
            hip = gp_row_get(library, "hip");
        else if ((span_starts(name, "cu") || span_starts(name, "nvrtc")) &&
                 !strchr("$-{", name.start[-1]) && !span_is(word, "cuda"))
            hip = find_probe(file->project, word);
        /* The host's compiler runs the probe, and must be told HIP's platform. */
        if (hip && replace(file, word, "%s", hip))
            file->needs_compat |= is_header;
        if (hip && (library || is_header) &&
            span_holds(code, is_header ? "AC_CHECK_HEADERS" : "AC_CHECK_LIB"))
            warn(file, word, "review",
                 "is now HIP's, and so is any HAVE_ macro that autoconf makes of it",
                 "rename that macro where the sources test it");
        is_library = span_among(name, "AC_CHECK_LIB") ||
                     (span_holds(code, "AC_SEARCH_LIBS") && !library && (is_library || hip)) ||
                     (span_is(name, "in") && span_holds(code, "for ac_lib in"));
    }
}

static void port_code(struct statement *statement, struct span code)
{
    port_flags(statement, &code, 1);
    port_toolkit(statement, code);
    port_probes(statement->file, code);
}

/* Ports a line but for the macros whose arguments are prose. `depth` is of those, left open. */
static void port_around_prose(struct statement *statement, struct span code, int *depth)
{
    for (const char *at = code.start; at < code.end; at++) {
        struct span name = {at, at};
        while (*depth == 0 && name.end < code.end && is_name_byte(*name.end))
            name.end++;
        if (*depth) {
            *depth += (*at == '(') - (*at == ')');
            code.start = at + 1;
        } else if (*name.end == '(' && span_among(name, prose_macros)) {
            port_code(statement, (struct span){code.start, at});
            code.start = code.end;
            at = name.end;
            *depth = 1;
        } else if (name.end > at) {
            at = name.end - 1;
        }
    }
    port_code(statement, code);
}

static bool is_message(struct span code)
{
    struct span word = {0};
    /* libtool's table of compilers is in every configure, whether or not the project uses CUDA. */
    if (span_holds(code, "nvcc*)") || span_holds(code, "lt_prog_compiler"))
        return true;
    while (next_word(code, &word) && span_is(word, "{"))
        continue;
    return span_among(word, prose_commands) && !span_holds(code, "confdefs.h");
}

void port_autoconf(struct file *file)
{
    struct scope scope = scope_of(file);
    const char *first_probe = NULL;
    bool is_help = false;
    int depth = 0;
    for (struct line line = {0}; next_line(file, &line);) {
        is_help =
            is_help ? !span_starts(line.code, "_ACEOF") : span_holds(line.code, "cat <<\\_ACEOF");
        if (!first_probe &&
            (span_starts(line.code, "AC_PROG_C") || span_starts(line.code, "ac_ext=")))
            first_probe = line.code.start;
        if (is_help || (depth == 0 && is_message(line.code)))
            continue;
        struct statement statement = {file, line.code, is_for_nvcc(&scope, &line), .separator = " ",
                                      .rocm_path = SHELL_FIND_ROCM};
        port_around_prose(&statement, line.code, &depth);
    }
    if (file->needs_compat && first_probe && !strstr(file->text, "__HIP_PLATFORM_"))
        replace(file, (struct span){first_probe, first_probe},
                "CPPFLAGS=\"$CPPFLAGS -D__HIP_PLATFORM_AMD__\"%s", file->newline);
    variables_free(&scope.variables);
}
