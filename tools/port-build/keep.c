/* --keep-cuda: build files gain a switch, and without it mean what they did. */
#include "build.h"

/* ---- make: the switch puts the port's toolkit in the place of NVIDIA's */

static const char *const make_switch[] = {
    "ROCM_PATH ?= " FIND_ROCM,
    "export PATH := $(HIP_TOOLKIT)/bin:$(PATH)",
    "export CPATH := $(HIP_TOOLKIT)/include:$(ROCM_PATH)/include$(CPATH:%=:%)",
    "export LIBRARY_PATH := $(HIP_TOOLKIT)/lib64:$(ROCM_PATH)/lib$(LIBRARY_PATH:%=:%)",
};

/* The variables that the switch overrides: those for nvcc, and for the folder that holds it. */
static void find_overrides(const struct file *file, struct gp_row *overrides)
{
    for (struct line line = {0}; next_line(file, &line);) {
        struct span word = {0}, folder = line.name;
        const char *value = NULL;
        if (span_length(line.name) && next_word(line.value, &word) &&
            word_facts(NULL, word) & IS_NVCC &&
            !next_word(line.value, &(struct span){word.start, word.end}))
            value = "$(HIP_TOOLKIT)/bin/nvcc";
        else if (span_length(word) && toolkit_folder_end(word.start, word.end) == word.end)
            value = "$(HIP_TOOLKIT)";
        for (struct span name = {0}; value || next_reference(line.code, &name); value = NULL) {
            if (!value &&
                (is_toolkit_variable(name) || strncmp(name.end + 1, "/bin/nvcc", 9) == 0)) {
                folder = name;
                value = "$(HIP_TOOLKIT)";
            }
            char *text = cli_format("%.*s", span_length(folder), folder.start);
            if (value && overrides->count < GP_TABLE_COLUMNS)
                gp_row_set(overrides, text, value);
            free(text);
        }
    }
}

/* Whether the line uses the toolkit. Its folder becomes a choice, unless it is overridden whole. */
static bool redirect(struct file *file, const struct line *line, const struct gp_row *overrides)
{
    char *name = cli_format("%.*s", span_length(line->name), line->name.start);
    bool is_overridden = gp_row_has(overrides, name), is_used = span_holds(line->code, "nvcc");
    free(name);
    for (const char *at = line->code.start, *end; at < line->code.end; at++) {
        struct span library = {0};
        if (*at == '/' && is_path_start(at) && (end = toolkit_folder_end(at, line->code.end))) {
            is_used = true;
            if (!is_overridden)
                replace(file, (struct span){at, end}, "$(or $(HIP_TOOLKIT),%.*s)", (int)(end - at),
                        at);
        } else if (at[0] == '-' && at[1] == 'l' && !is_name_byte(at[-1]) &&
                   next_name((struct span){at + 2, line->code.end}, &library)) {
            const struct gp_row *row = find_library(file->project, library);
            is_used |=
                row && has_counterpart(file, row, library) && need_library(file->project, library);
        }
    }
    return is_used;
}

static void add_line(struct file *file, const char *text)
{
    const char *top = make_top(file);
    replace(file, (struct span){top, top}, "%s%s", text, file->newline);
}

static void add_make_switch(struct file *file, const struct gp_row *overrides)
{
    char *root = path_to_root(file);
    char *line = cli_format(
        "HIP_TOOLKIT := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))%s" TOOLKIT ")", root);
    add_line(file, "# `make USE_HIP=1` builds for AMD GPUs; GPU_TARGETS names them.");
    add_line(file, "ifeq ($(USE_HIP),1)");
    add_line(file, line);
    free(line);
    for (size_t i = 0; i < GP_COUNT(make_switch); i++)
        add_line(file, make_switch[i]);
    for (size_t i = 0; i < overrides->count; i++) {
        line = cli_format("override %s := %s", overrides->cells[i].name, overrides->cells[i].text);
        add_line(file, line);
        free(line);
    }
    add_line(file, "endif");
    free(root);
}

void keep_make(struct file *file)
{
    struct gp_row overrides = {0};
    bool is_used = false;
    find_overrides(file, &overrides);
    for (struct line line = {0}; next_line(file, &line);)
        is_used |= redirect(file, &line, &overrides);
    file->project->uses_toolkit |= is_used;
    /* automake has conditionals of its own; there with-hip sets the same environment. */
    if (is_autotools(file) || strstr(file->text, "HIP_TOOLKIT"))
        drop_edits(file, 0);
    else if (is_used || overrides.count)
        add_make_switch(file, &overrides);
    if (is_used && cli_name_matches(file->path, "configure.ac configure.in"))
        warn(file, (struct span){file->text, file->text}, "build", "is not given a switch",
             "run configure and make by " TOOLKIT "/bin/with-hip, and give that folder as CUDA's");
    gp_row_free(&overrides);
}

/* ---- CMake: commands that HIP needs in another form are there in both */

static struct span indent_of(const char *at)
{
    struct span indent = {at, at};
    while (indent.start[-1] == ' ' || indent.start[-1] == '\t')
        indent.start--;
    return indent;
}

/* One level deeper, unless a string runs over several lines. The caller frees the result. */
static char *indented(struct span text)
{
    bool is_in_string = false, is_safe = !span_holds(text, "[[") && !span_holds(text, "[=");
    for (const char *at = text.start; at < text.end; at++) {
        is_in_string ^= *at == '"' && at[-(at > text.start)] != '\\';
        is_safe &= !(is_in_string && *at == '\n');
    }
    char *result = cli_need(calloc((size_t)span_length(text) + 1, 3)), *end = result;
    for (const char *at = text.start; at < text.end; at++) {
        *end++ = *at;
        if (is_safe && *at == '\n' && !strchr("\r\n", at[1]))
            end = stpcpy(end, "  ");
    }
    return result;
}

void keep_cmake_commands(struct file *file, struct span commands, size_t first_edit)
{
    if (file->edit_count == first_edit)
        return;
    struct span indent = indent_of(commands.start);
    char *ported = take_edits(file, commands, first_edit);
    char *hip = indented((struct span){ported, strchr(ported, '\0')}), *cuda = indented(commands);
    char *next = cli_format("%s%.*s", file->newline, span_length(indent), indent.start);
    replace(file, commands, "if(USE_HIP)%s  %s%selse()%s  %s%sendif()", next, hip, next, next, cuda,
            next);
    char *texts[] = {ported, hip, cuda, next};
    for (size_t i = 0; i < GP_COUNT(texts); i++)
        free(texts[i]);
}

void keep_cmake_condition(struct file *file, const struct command *command, size_t first_edit)
{
    if (file->edit_count == first_edit)
        return;
    struct span whole = command->whole, indent = indent_of(whole.start);
    char *ported = take_edits(file, whole, first_edit), *name = ported;
    const char *old = strchr(whole.start, '(');
    /* The packages that the condition needs are looked for before it. */
    while (strncmp(name, "find_package(", strlen("find_package(")) == 0)
        name = strchr(name, '\n') + 1 + span_length(indent);
    if (name > ported)
        replace(file, (struct span){whole.start, whole.start},
                "if(USE_HIP)%s%.*s  %.*sendif()%s%.*s", file->newline, span_length(indent),
                indent.start, (int)(name - ported), ported, file->newline, span_length(indent),
                indent.start);
    if (is_command(command, "if elseif while"))
        replace(file, (struct span){old, whole.end}, "((USE_HIP AND %s) OR (NOT USE_HIP AND %.*s))",
                strchr(name, '('), (int)(whole.end - old), old);
    else
        warn(file, command->name, "build", "opens a block, so it cannot be there in two forms",
             "move what is CUDA's into a variable");
    free(ported);
}
