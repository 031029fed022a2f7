/* Makefiles, a logical line at a time. Comments and the user's variable names stay. */
#include "build.h"

#define FIND_ROCM "$(or $(shell hipconfig --rocmpath),/opt/rocm)"
#define FIND_GPU "$(or $(shell rocm_agent_enumerator 2>&1 | grep -m 1 '^gfx[1-9]'),gfx90a)"

/* Of ported lines that use `name`, make needs to be told first what it is. */
static const struct {
    const char *name, *value;
} defaults[] = {{"ROCM_PATH", FIND_ROCM}, {"GPU_TARGETS", FIND_GPU}};

static const char *line_end(const char *at)
{
    for (;; at++) {
        at = strchrnul(at, '\n');
        if (!*at || (at[-1] != '\\' && !(at[-1] == '\r' && at[-2] == '\\')))
            return at;
    }
}

/* In a recipe, # starts a comment only where the shell would think so. */
static const char *code_end(struct span line)
{
    char quote = '\0';
    for (const char *at = line.start; at < line.end; at++) {
        if (*at == '\\')
            at++;
        else if (*line.start == '\t' && (quote ? *at == quote : *at == '"' || *at == '\''))
            quote = quote ? '\0' : *at;
        else if (*at == '#' && !quote && (*line.start != '\t' || strchr(" \t@", at[-1])))
            return at;
    }
    return line.end;
}

/* The name that the line assigns to, or an empty span. */
static struct span assigned_name(struct span line)
{
    struct span name = {0};
    while (next_name(line, &name) && span_among(name, "export override"))
        continue;
    const char *sign = name.end + strspn(name.end, " \t");
    return sign[strspn(sign, ":?+!")] == '=' ? name : (struct span){line.start, line.start};
}

static bool holds_nvcc(struct span value, const struct gp_row *compilers)
{
    for (struct span name = {0}; next_name(value, &name);) {
        if (span_holds(name, "nvcc"))
            return true;
        for (size_t i = 0; i < compilers->count; i++)
            if (span_is(name, compilers->cells[i].name) && name.start[-1] == '(')
                return true;
    }
    return false;
}

static bool next_line(const struct file *file, struct span *code, const char **end)
{
    const char *start = *end ? *end + 1 : file->text;
    if (start >= file->end)
        return false;
    *end = line_end(start);
    *code = (struct span){start, code_end((struct span){start, *end})};
    return true;
}

static void note_name(struct gp_row *names, struct span name)
{
    char *text = cli_format("%.*s", span_length(name), name.start);
    if (*text && names->count < GP_TABLE_COLUMNS)
        gp_row_set(names, text, "");
    free(text);
}

/* The variables that hold nvcc, and those that are passed to it. */
static void find_nvcc_variables(const struct file *file, struct gp_row *compilers,
                                struct gp_row *passed)
{
    struct span code;
    for (const char *end = NULL; next_line(file, &code, &end);) {
        struct span name = assigned_name(code);
        if (!holds_nvcc((struct span){name.end, code.end}, compilers))
            continue;
        if (span_length(name))
            note_name(compilers, name);
        for (struct span used = {0}; *code.start == '\t' && next_name(code, &used);)
            if (strchr("({", used.start[-1]))
                note_name(passed, used);
    }
}

static bool is_for_nvcc(struct span code, const struct gp_row *compilers,
                        const struct gp_row *passed)
{
    struct span name = assigned_name(code);
    for (size_t i = 0; i < passed->count; i++)
        if (span_is(name, passed->cells[i].name))
            return true;
    return holds_nvcc(code, compilers) || span_holds(name, "cuda") || span_starts(name, "NV");
}

static bool is_message(struct span code)
{
    code.start += strspn(code.start, " \t@");
    return span_starts(code, "$(error") || span_starts(code, "$(warning") ||
           span_starts(code, "$(info") ||
           (span_starts(code, "echo ") && !span_holds(code, ";") && !span_holds(code, "&&") &&
            !span_holds(code, ">") && !span_holds(code, "|"));
}

static void define_defaults(struct file *file)
{
    const char *top = file->text + (strncmp(file->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    while (*top == '#' && *line_end(top))
        top = line_end(top) + 1;
    for (size_t i = 0; i < GP_COUNT(defaults); i++) {
        bool is_used = false, is_defined = strstr(file->text, defaults[i].value);
        for (size_t j = 0; j < file->edit_count; j++) {
            is_used |= strstr(file->edits[j].text, defaults[i].name) != NULL;
            is_defined |= strstr(file->edits[j].text, defaults[i].value) != NULL;
        }
        if (is_used && !is_defined)
            replace(file, (struct span){top, top}, "%s ?= %s%s", defaults[i].name,
                    defaults[i].value, file->newline);
    }
}

void port_make(struct file *file)
{
    struct gp_row compilers = {0}, passed = {0};
    find_nvcc_variables(file, &compilers, &passed);
    struct span code;
    for (const char *end = NULL; next_line(file, &code, &end);) {
        if (is_message(code))
            continue;
        struct statement statement = {file, code, is_for_nvcc(code, &compilers, &passed),
                                      .separator = " "};
        /* ROCM_PATH cannot be defined by itself. */
        statement.rocm_path = is_toolkit_variable(assigned_name(code)) ? FIND_ROCM : "$(ROCM_PATH)";
        port_flags(&statement, &code, 1);
        port_toolkit(&statement, code);
    }
    define_defaults(file);
    gp_row_free(&compilers);
    gp_row_free(&passed);
}
