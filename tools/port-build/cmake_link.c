/* Libraries and packages as CMake names them: imported targets, FindCUDA's variables, bare names.
 */
#include "build.h"

static const char link_commands[] = "target_link_libraries link_libraries";

/* The other packages that come with the toolkit, and their targets. */
static const struct {
    const char *package, *targets, *hip_package, *hip_target;
} header_packages[] = {
    {"Thrust", "Thrust::Thrust CCCL::Thrust", "rocthrust", "roc::rocthrust"},
    {"CUB", "CUB::CUB CCCL::CUB", "hipcub", "hip::hipcub"},
    {"CCCL", "CCCL::CCCL", "rocthrust", "roc::rocthrust"},
};

bool note_found(struct found *found, const char *package)
{
    for (int i = 0; i < found->count; i++)
        if (strcmp(found->packages[i].name, package) == 0)
            return false;
    if (found->count < MOST_PACKAGES) {
        found->packages[found->count].name = package;
        found->packages[found->count++].depth = found->depth;
    }
    return true;
}

static void insert_before(struct file *file, const struct command *command, const char *line)
{
    const char *at = command->whole.start, *indent = at;
    while (indent > file->text && strchr(" \t", indent[-1]))
        indent--;
    replace(file, (struct span){at, at}, "%s%s%.*s", line, file->newline, (int)(at - indent),
            indent);
}

/* What a command needs is looked for just before it, so only in the branch that runs. */
struct link {
    struct file *file;
    const struct command *command;
    struct found *found;
};

static void need_package(const struct link *link, const char *package)
{
    if (!*package || strcmp(package, "hip") == 0)
        link->file->needs_compat = true;
    if (!*package || is_command(link->command, "elseif") || !note_found(link->found, package))
        return;
    bool is_test = is_command(link->command, "if set list");
    bool is_installed = cli_name_matches(link->file->path, "*.in");
    char *line =
        cli_format("find_package(%s%s)", package, is_test || is_installed ? "" : " REQUIRED");
    insert_before(link->file, link->command, line);
    free(line);
}

static void link_library(const struct link *link, struct span span, const struct gp_row *library)
{
    struct file *file = link->file;
    if (!has_counterpart(file, library, span))
        return;
    bool is_both = file->project->is_roc && *gp_row_get(library, "roc") &&
                   !is_command(link->command, "if elseif");
    if (!replace(file, span, "%s%s%s", gp_row_get(library, "target"), is_both ? ";" : "",
                 is_both ? gp_row_get(library, "roc_target") : ""))
        return;
    need_package(link, gp_row_get(library, "package"));
    if (is_both)
        need_package(link, gp_row_get(library, "roc_package"));
}

/* CUDA_LIBRARIES, CUDA_cublas_LIBRARY and CUDA_CUFFT_LIBRARIES. */
static const struct gp_row *library_of_variable(const struct project *project, struct span name)
{
    static const char runtime[] = "cudart";
    const char *last = memrchr(name.start, '_', (size_t)span_length(name));
    if (!span_starts(name, "CUDA_") ||
        !span_among((struct span){last, name.end}, "_LIBRARY _LIBRARIES"))
        return NULL;
    struct span middle = {name.start + strlen("CUDA_"), last};
    if (last < middle.start)
        middle = (struct span){runtime, runtime + strlen(runtime)};
    return find_library(project, middle);
}

static void port_argument(const struct link *link, struct span argument)
{
    const struct project *project = link->file->project;
    for (struct span name = {0}; next_name(argument, &name);) {
        struct span rest = {name.end, argument.end}, member = {0};
        const struct gp_row *library;
        if (span_starts(rest, "::") && next_name(rest, &member) && member.start == name.end + 2) {
            struct span target = {name.start, member.end};
            for (size_t i = 0; i < GP_COUNT(header_packages); i++)
                if (span_among(target, header_packages[i].targets) &&
                    replace(link->file, target, "%s", header_packages[i].hip_target))
                    need_package(link, header_packages[i].hip_package);
            if (span_is(name, "CUDA") && (library = find_library(project, member)))
                link_library(link, target, library);
            else if (span_is(name, "CUDA"))
                warn(link->file, target, "unsupported", "is a target that only CUDA has",
                     "link ROCm's counterpart, if it has one");
        } else if (name.start[-1] == '{' && name.start[-2] == '$' && *name.end == '}' &&
                   !is_own_name(project, name) && (library = library_of_variable(project, name))) {
            link_library(link, (struct span){name.start - 2, name.end + 1}, library);
        }
    }
}

/* find_library(VARIABLE [NAMES] cublas ...) */
static void port_search(const struct link *link)
{
    const struct command *command = link->command;
    for (size_t i = 1; i < command->count; i++) {
        struct span name = command->arguments[i];
        if (span_among(name, "HINTS PATHS PATH_SUFFIXES DOC"))
            break;
        const struct gp_row *library = find_library(link->file->project, name);
        if (library && has_counterpart(link->file, library, name))
            link->file->needs_compat |= replace(link->file, name, "%s", gp_row_get(library, "hip"));
    }
}

static void port_package(const struct link *link)
{
    struct span name = link->command->arguments[0];
    const struct gp_row *library = find_library(link->file->project, name);
    for (size_t i = 0; i < GP_COUNT(header_packages); i++)
        if (span_among_any_case(name, header_packages[i].package))
            replace(link->file, name, "%s", header_packages[i].hip_package);
    if (library && !span_among(name, "CUDA") && has_counterpart(link->file, library, name)) {
        char *remedy = cli_format("find %s instead, and link %s", gp_row_get(library, "package"),
                                  gp_row_get(library, "target"));
        warn(link->file, name, "build", "is found by a module of the project's", remedy);
        free(remedy);
    }
}

void port_cmake_libraries(struct file *file, const struct command *command, struct found *found)
{
    const struct link link = {file, command, found};
    if (is_command(command, "find_library"))
        port_search(&link);
    if (is_command(command, "find_package find_dependency") && command->count)
        port_package(&link);
    for (size_t i = 0; i < command->count; i++) {
        struct span argument = command->arguments[i];
        bool is_linked =
            is_command(command, link_commands) && (i > 0 || is_command(command, "link_libraries"));
        /* set(LIBS cudart cublas) */
        is_linked |= i > 0 && is_command(command, "set list") &&
                     !span_among_any_case(argument, "cuda nccl cudnn") &&
                     span_holds(command->arguments[is_command(command, "list")], "LIB");
        const struct gp_row *library = is_linked ? find_library(file->project, argument) : NULL;
        if (library && !span_is(argument, "toolkit") && !is_own_name(file->project, argument))
            link_library(&link, argument, library);
        else
            port_argument(&link, argument);
    }
}
