/*
 * Meson has no language for HIP. Its CUDA language stays, with the port's nvcc for a compiler, so
 * flags need no change. What changes is how the toolkit's libraries are found.
 */
#include "build.h"

#define IS_HIP "run_command('sh', '-c', 'echo \"$USE_HIP\"', check: true).stdout().strip() == '1'"

static const char *skip_token(const char *at)
{
    if (*at == '#')
        return strchrnul(at, '\n');
    if (strncmp(at, "'''", 3) == 0)
        return strstr(at + 3, "'''") ? strstr(at + 3, "'''") + 3 : strchr(at, '\0');
    if (*at == '\'') {
        for (at++; *at && *at != '\''; at++)
            at += at[0] == '\\' && at[1];
        return at + (*at != '\0');
    }
    if (!is_name_byte(*at))
        return at + 1;
    while (is_name_byte(*at))
        at++;
    return at;
}

/* The call that starts with `name`, or an empty span. */
static struct span call_at(struct span name)
{
    const char *at = name.end + strspn(name.end, " ");
    for (int depth = 0; *at && (depth || *at == '('); at = skip_token(at)) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0)
            return (struct span){name.start, at + 1};
    }
    return (struct span){name.start, name.start};
}

/* The first string at or after `at` in the call, without its quotes; empty if there is none. */
static struct span next_string(struct span call, const char *at)
{
    while (at < call.end && *at != '\'')
        at = skip_token(at);
    return at < call.end ? (struct span){at + 1, skip_token(at) - 1} : (struct span){at, at};
}

/* dependency('cuda', modules: ['cublas']) and find_library('cublas') become flags for the linker.
 */
static void port_search(struct file *file, struct span call, bool is_toolkit)
{
    char *flags = cli_format("%s", is_toolkit ? "'-lcudart', " : "");
    if (is_toolkit)
        need_library(file->project, (struct span){flags + 3, flags + 9});
    for (struct span name = next_string(call, call.start); span_length(name);
         name = next_string(call, name.end + 1)) {
        const struct gp_row *library = find_library(file->project, name);
        if (!library || (is_toolkit && span_is(name, "cuda")) ||
            !has_counterpart(file, library, name))
            continue;
        need_library(file->project, name);
        char *longer = cli_format("%s'-l%.*s', ", flags, span_length(name), name.start);
        free(flags);
        flags = longer;
    }
    while (is_name_byte(call.start[-1]) || call.start[-1] == '.')
        call.start--;
    int length = (int)strlen(flags) - 2;
    if (length > 0 && *call.start == '.')
        warn(file, call, "build", "looks for a library of CUDA's", "link HIP's by link_args");
    else if (length > 0 && file->project->keeps_cuda)
        replace(file, call, "(" IS_HIP " ? declare_dependency(link_args: [%.*s]) : %.*s)", length,
                flags, span_length(call), call.start);
    else if (length > 0)
        replace(file, call, "declare_dependency(link_args: [%.*s])", length, flags);
    free(flags);
}

/* With NVIDIA's nvcc, the ported sources would only give a flood of errors. */
static void ask_for_hip(struct file *file, struct span project)
{
    if (!file->project->keeps_cuda && !strstr(file->text, "with-hip"))
        replace(file, (struct span){project.end, project.end},
                "%sassert(" IS_HIP ", 'run meson and ninja by " TOOLKIT "/bin/with-hip')",
                file->newline);
}

void port_meson(struct file *file)
{
    bool is_ported = strstr(file->text, "? declare_dependency(link_args");
    for (const char *at = file->text; *at && !is_ported; at = skip_token(at)) {
        struct span name = {at, skip_token(at)};
        if (!span_among(name, "project add_languages dependency find_library import"))
            continue;
        struct span call = call_at(name), first = next_string(call, call.start);
        if (span_among(name, "project add_languages") && span_holds(call, "'cuda'")) {
            file->project->uses_toolkit = true;
            if (span_is(name, "project"))
                ask_for_hip(file, call);
        } else if (span_is(name, "dependency") && span_among_any_case(first, "cuda")) {
            port_search(file, call, true);
        } else if (span_is(name, "find_library") && find_library(file->project, first)) {
            port_search(file, call, false);
        }
    }
}
