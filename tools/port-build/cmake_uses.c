/* Where a CMake project's variables end up, which decides how flags must be written in them. */
#include "build.h"

static bool is_for_nvcc_by_name(const struct command *command)
{
    struct span whole = command->whole;
    return span_holds(whole, "nvcc") || span_holds(whole, ":CUDA") ||
           span_holds(whole, "CUDA_FLAGS") || span_holds(whole, "CUDA_COMPILER}") ||
           span_holds(command->name, "cuda");
}

struct span assigned_variable(const struct command *command)
{
    bool has_verb = is_command(command, "list string");
    if (command->count > has_verb &&
        (has_verb ? span_among(command->arguments[0], "APPEND PREPEND INSERT CONCAT")
                  : is_command(command, "set")))
        return command->arguments[has_verb];
    return (struct span){command->name.start, command->name.start};
}

unsigned command_uses(const struct project *project, const struct command *command)
{
    struct span name = assigned_variable(command);
    unsigned uses = variable_facts(project->cmake_variables, name) & USES;
    if (is_for_nvcc_by_name(command) || span_holds(name, "cuda"))
        uses |= FOR_NVCC;
    if (is_command(command, "string") || span_holds(command->whole, "COMPILE_FLAGS") ||
        span_holds(command->whole, "LINK_FLAGS") ||
        (span_starts(name, "CMAKE_") && span_holds(name, "_FLAGS")))
        uses |= IN_STRING;
    if (span_holds(command->name, "compile_options") ||
        span_holds(command->whole, " COMPILE_OPTIONS"))
        uses |= IN_OPTIONS;
    return uses;
}

void note_uses(struct project *project, const struct command *command)
{
    struct span holder = assigned_variable(command);
    unsigned uses = is_command(command, "message if elseif") ? 0 : command_uses(project, command);
    for (size_t i = 0; i < command->count; i++) {
        struct span argument = command->arguments[i];
        bool is_string = uses && is_quoted(argument) && span_holds(argument, " ");
        for (struct span name = {0}; next_reference(argument, &name);) {
            variable_mark(&project->cmake_variables, name, uses | (is_string ? IN_STRING : 0));
            if (span_length(holder))
                variable_holds(&project->cmake_variables, holder, name, USES);
        }
    }
    if (!is_command(command, "project enable_language"))
        return;
    bool has_languages = false;
    for (size_t i = 0; i < command->count; i++) {
        project->has_cxx |= span_is(command->arguments[i], "CXX");
        has_languages |= span_among(command->arguments[i], "C CUDA Fortran ASM NONE LANGUAGES");
    }
    project->has_cxx |= !has_languages;
}

bool is_prose(const struct command *command, size_t index)
{
    const struct span *argument = &command->arguments[index];
    if ((index > 0 && span_among(argument[-1], "COMMENT DOC DESCRIPTION BRIEF_DOCS FULL_DOCS")) ||
        (index > 1 && span_is(argument[-2], "CACHE")))
        return true;
    int words = 0, plain = 0;
    for (struct span word = {0}; is_quoted(*argument) && next_word(*argument, &word); words++) {
        size_t letters = strspn(word.start, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (words == 0 && span_holds(word, "nvcc") && span_holds(*argument, ".cu"))
            return false;
        plain += letters > 0 &&
                 (int)letters + (strchr(".,:", word.start[letters]) != NULL) >= span_length(word);
    }
    return plain >= 3 && 2 * plain >= words;
}
