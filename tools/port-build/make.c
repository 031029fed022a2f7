/* Makefiles, a logical line at a time. Comments and the user's variable names stay. */
#include "build.h"

#define FIND_GPU "$(or $(shell rocm_agent_enumerator 2>&1 | grep -m 1 '^gfx[1-9]'),gfx90a)"

/* Of ported lines that use `name`, make needs to be told first what it is. */
static const struct {
    const char *name, *value, *comment;
} definitions[] = {
    {"ROCM_PATH", FIND_ROCM, NULL},
    {"GPU_TARGETS", FIND_GPU, NULL},
    {"host_flags",
     "$(foreach f,$(1),$(if $(filter " HOST_ONLY_FLAGS ",$(f)),-Xarch_host) $(f) "
     "$(if $(filter -O%,$(f)),-Xarch_device -O3))",
     "The host compiler's flags must not change what kernels compute."},
    {"RDC_LINK_FLAGS",
     "-fgpu-rdc --hip-link --offload-arch=$(GPU_TARGETS) "
     "-B$(shell hipcc --offload-arch=$(GPU_TARGETS) -print-resource-dir)/../../../bin",
     "Device code is linked by the lld that belongs to hipcc's clang."},
    {"keep_device_code",
     "ar p $(1) \"$$(ar t $(1) | tail -n 1)\" >$(1).tmp && objcopy --weaken "
     "-R .note.GNU-stack --add-section .note.GNU-stack=/dev/null $(1).tmp $(1) && "
     "rm $(1).tmp",
     "A device link gives an archive of its inputs, and last the object that nvcc -dlink gives."},
};

static bool is_message(struct span code)
{
    code.start += strspn(code.start, " \t@");
    return span_starts(code, "$(error") || span_starts(code, "$(warning") ||
           span_starts(code, "$(info") ||
           (span_starts(code, "echo ") && !span_holds(code, ";") && !span_holds(code, "&&") &&
            !span_holds(code, ">") && !span_holds(code, "|"));
}

bool is_for_nvcc(const struct scope *scope, const struct line *line)
{
    if (variable_facts(scope->variables, line->name) & (FOR_NVCC | IS_NVCC) ||
        span_holds(line->name, "cuda") || span_starts(line->name, "NV"))
        return true;
    for (struct span name = {0}; next_name(line->code, &name);)
        if (span_holds(name, "nvcc") ||
            (strchr("({$@", name.start[-1]) && variable_facts(scope->variables, name) & IS_NVCC))
            return true;
    return false;
}

static bool is_in_edits(const struct file *file, const char *text)
{
    for (size_t i = 0; i < file->edit_count; i++)
        if (strstr(file->edits[i].text, text))
            return true;
    return false;
}

static void define_what_is_used(struct file *file)
{
    const char *top = make_top(file);
    bool is_used[GP_COUNT(definitions)];
    for (size_t i = GP_COUNT(definitions); i-- > 0;) {
        is_used[i] = is_in_edits(file, definitions[i].name);
        for (size_t j = i + 1; j < GP_COUNT(definitions); j++)
            is_used[i] |= is_used[j] && strstr(definitions[j].value, definitions[i].name);
    }
    for (size_t i = 0; i < GP_COUNT(definitions); i++) {
        if (!is_used[i] || strstr(file->text, definitions[i].value) ||
            is_in_edits(file, definitions[i].value))
            continue;
        if (definitions[i].comment)
            replace(file, (struct span){top, top}, "# %s%s", definitions[i].comment, file->newline);
        replace(file, (struct span){top, top}, "%s ?= %s%s", definitions[i].name,
                definitions[i].value, file->newline);
    }
}

void port_make(struct file *file)
{
    struct scope scope = scope_of(file);
    for (struct line line = {0}; next_line(file, &line);) {
        if (is_message(line.code))
            continue;
        struct statement statement = {file, line.code, is_for_nvcc(&scope, &line),
                                      .separator = " "};
        /* ROCM_PATH cannot be defined by itself. */
        statement.rocm_path = is_toolkit_variable(line.name) ? FIND_ROCM : "$(ROCM_PATH)";
        struct span word = {0};
        if (span_holds(line.name, "cuda") && next_word(line.value, &word) && span_is(word, "/usr"))
            replace(file, word, "%s", statement.rocm_path);
        port_flags(&statement, &line.code, 1);
        port_toolkit(&statement, line.code);
        if (line.is_recipe)
            port_recipe(file, &scope, &line);
    }
    define_what_is_used(file);
    variables_free(&scope.variables);
}
