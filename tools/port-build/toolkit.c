/* What both syntaxes spell alike: nvcc, the toolkit's folder, and libraries for a linker. */
#include "build.h"

enum { QUESTION_BYTES = 200 }; /* how far after nvcc a --version is looked for */

static const char toolkit_variables[] = "CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_INSTALL_PATH "
                                        "CUDA_TOOLKIT_ROOT_DIR CUDA_TOOLKIT_PATH";
static const char *const toolkit_folders[] = {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"};
static const char nvidia_programs[] = "nvidia-smi ptxas cuobjdump nvdisasm fatbinary nvlink nvprof "
                                      "compute-sanitizer cuda-memcheck nvfortran nvc++";

bool is_toolkit_variable(struct span name)
{
    return span_among(name, toolkit_variables);
}

const struct gp_row *find_library(const struct project *project, struct span name)
{
    const struct rules *rules = &project->libraries;
    struct span bare = name;
    if (span_length(name) > 7 && span_is((struct span){name.end - 7, name.end}, "_static"))
        bare.end -= 7;
    for (const struct gp_row *row = rules->rows; row < rules->rows + rules->count; row++)
        if (span_among_any_case(bare, gp_row_get(row, "cuda")))
            return row;
    return NULL;
}

bool has_counterpart(struct file *file, const struct gp_row *library, struct span name)
{
    if (!*gp_row_get(library, "hip"))
        warn(file, name, "unsupported", "is a library that only NVIDIA has",
             gp_row_get(library, "note"));
    return *gp_row_get(library, "hip");
}

static struct span word_at(const char *at, const char *stop)
{
    struct span word = {at, at};
    while (word.end < stop && (is_name_byte(*word.end) || strchr("-+", *word.end)))
        word.end++;
    return word;
}

static void port_link_flag(struct statement *statement, struct span word)
{
    struct file *file = statement->file;
    const struct gp_row *library =
        find_library(file->project, (struct span){word.start + 2, word.end});
    if (!library || span_is(word, "-ltoolkit") || !has_counterpart(file, library, word))
        return;
    const char *roc = file->project->is_roc ? gp_row_get(library, "roc") : "";
    replace(file, word, "-l%s%s%s", gp_row_get(library, "hip"), *roc ? " -l" : "", roc);
}

/* ROCm's libraries are shared, and not of CUDA's versions. */
static void port_library_file(struct statement *statement, struct span word, const char *stop)
{
    const struct gp_row *library =
        find_library(statement->file->project, (struct span){word.start + 3, word.end});
    struct span rest = {word.end, stop};
    if (!library || !(span_starts(rest, ".so") || span_starts(rest, ".a")) ||
        !has_counterpart(statement->file, library, word))
        return;
    word.end += span_starts(rest, ".so") ? 3 : 2;
    while (word.end < stop && (*word.end == '.' || isdigit((unsigned char)*word.end)))
        word.end++;
    replace(statement->file, word, "lib%s.so", gp_row_get(library, "hip"));
}

/* Who names HIP's headers by hand may be compiling with gcc, which must say the platform. */
static void name_platform(struct statement *statement, const char *start, const char *end,
                          const char *stop)
{
    while (start > statement->span.start && strchr(" \t", start[-1]))
        start--;
    const char *macro = statement->file->project->macro;
    bool is_flag = start - statement->span.start > 1 && strncmp(start - 2, "-I", 2) == 0;
    if (statement->file->syntax != CMAKE && is_flag &&
        (end >= stop || isspace((unsigned char)*end) || strchr(";\"", *end)) &&
        !span_holds(statement->span, "__HIP_PLATFORM_"))
        replace(statement->file, (struct span){end, end}, " -D__HIP_PLATFORM_AMD__%s%s",
                macro ? " -D" : "", macro ? macro : "");
}

/* What follows the toolkit's folder, or a variable for it: its layout is not ROCm's. */
static void port_layout(struct statement *statement, const char *start, const char *at,
                        const char *stop)
{
    struct file *file = statement->file;
    struct span rest = {at + (at[0] == '/' && at[1] == '/'), stop};
    if (span_starts(rest, "/targets/")) {
        const char *end = memchr(rest.start + 9, '/', (size_t)span_length(rest) - 9);
        if (end && replace(file, (struct span){rest.start, end}, "%s", ""))
            rest.start = end;
    }
    if (span_starts(rest, "/lib64"))
        replace(file, (struct span){rest.start, rest.start + 6}, "/lib");
    if (span_starts(rest, "/include"))
        name_platform(statement, start, rest.start + 8 + (rest.start[8] == '/'), stop);
}

bool is_path_start(const char *at)
{
    return at[-2] == '-' || strchr(" \t\n\"'=,;:([", at[-1]);
}

/* A cluster's toolkit, /sw/cuda/12.4 or /sw/cuda-12.4, or the HPC SDK's, /opt/nvidia/.../cuda. */
static const char *site_folder_end(const char *at, const char *stop)
{
    struct span path = {at, at};
    while (path.end < stop && (is_name_byte(*path.end) || strchr("/.-", *path.end)))
        path.end++;
    const char *end = memmem(at, (size_t)span_length(path), "/cuda", strlen("/cuda"));
    if (!end)
        return NULL;
    end += strlen("/cuda");
    if (end < path.end && strchr("/-", *end) && isdigit((unsigned char)end[1]))
        end += 1 + strspn(end + 1, "0123456789.");
    else if (!span_starts(path, "/opt/nvidia/"))
        return NULL;
    return end == path.end || (end < path.end && *end == '/') ? end : NULL;
}

const char *toolkit_folder_end(const char *at, const char *stop)
{
    for (size_t i = 0; i < GP_COUNT(toolkit_folders); i++) {
        if (!span_starts((struct span){at, stop}, toolkit_folders[i]))
            continue;
        const char *end = at + strlen(toolkit_folders[i]);
        if (*end == '-' && end[1] == '$')
            end += strcspn(end, ")}") + 1;
        else if (*end == '-')
            end += strspn(end, "-0123456789.*");
        return end > stop || is_name_byte(*end) ? NULL : end;
    }
    /* A distribution's CUDA. */
    return span_starts((struct span){at, stop}, "/usr/bin/nvcc") ? at + strlen("/usr")
                                                                 : site_folder_end(at, stop);
}

static void port_folder(struct statement *statement, const char *at, const char *stop)
{
    const char *end = toolkit_folder_end(at, stop);
    if (!end)
        return;
    replace(statement->file, (struct span){at, end}, "%s", statement->rocm_path);
    statement->file->needs_compat = true;
    port_layout(statement, at, end, stop);
}

static void port_compiler(struct statement *statement, struct span word)
{
    struct span rest = {word.end, statement->span.end};
    if (*word.end == '/' || (*word.end == '.' && !span_starts(rest, ".exe")))
        return;
    replace(statement->file, word, "hipcc");
    rest.end = span_length(rest) > QUESTION_BYTES ? rest.start + QUESTION_BYTES : rest.end;
    if (span_holds(rest, "--version") || span_starts(rest, " -V") || span_holds(rest, "--list-gpu"))
        warn(statement->file, word, "build", "is asked about itself, and hipcc answers otherwise",
             "set what is read from the answer by hand");
}

/* $ENV{CUDA_HOME}: the helper has found ROCm, whether or not the environment names it. */
static bool is_from_environment(const struct file *file, struct span word)
{
    static const char opening[] = "$ENV{";
    const ptrdiff_t length = sizeof opening - 1;
    return word.start - file->text >= length && strncmp(word.start - length, opening, length) == 0;
}

static void port_word(struct statement *statement, struct span word, const char *stop)
{
    struct file *file = statement->file;
    bool is_reference = word.start - file->text >= 2 && word.start[-2] == '$' &&
                        strchr("({", word.start[-1]) && word.end < stop;
    if (span_starts(word, "-l"))
        port_link_flag(statement, word);
    else if (span_starts(word, "lib"))
        port_library_file(statement, word, stop);
    else if (span_is(word, "nvcc") && !is_reference)
        port_compiler(statement, word);
    else if (span_among(word, nvidia_programs) && *word.end != '.' && *word.end != '/')
        warn(file, word, "build", "is a program of NVIDIA's",
             "use ROCm's counterpart: amd-smi, rocminfo, llvm-objdump or rocprof");
    else if (is_toolkit_variable(word) && is_from_environment(file, word))
        file->needs_compat |=
            replace(file, (struct span){word.start - strlen("ENV{"), word.end}, "{ROCM_PATH");
    else if (is_toolkit_variable(word))
        file->needs_compat |= replace(file, word, "ROCM_PATH");
    if (word.start[-1] == '$' &&
        (span_holds(word, "cuda") || (span_is(word, "withval") && statement->is_for_nvcc)))
        port_layout(statement, word.start - 1, word.end, stop);
    else if (is_reference && (span_holds(word, "cuda") || span_is(word, "ROCM_PATH")))
        port_layout(statement, word.start - 2, word.end + 1, stop);
    else if (is_toolkit_variable(word) && is_from_environment(file, word) && word.end < stop)
        port_layout(statement, word.start, word.end + 1, stop);
    if (is_reference && span_holds(word, "cuda") && span_holds(word, "inc"))
        name_platform(statement, word.start - 2, word.end + 1, stop);
}

void port_toolkit(struct statement *statement, struct span piece)
{
    for (const char *at = piece.start; at < piece.end;) {
        struct span word = word_at(at, piece.end);
        if (word.end > at) {
            /* CUDA_HOME+=x is an assignment. */
            word.end -= *word.end == '=' && word.end[-1] == '+' && span_length(word) > 1;
            port_word(statement, word, piece.end);
            at = word.end;
            continue;
        }
        if (*at == '/' && (at == piece.start || is_path_start(at)))
            port_folder(statement, at, piece.end);
        at++;
    }
}
