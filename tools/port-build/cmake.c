/* CMake files, a command at a time: the language, packages, variables and properties. */
#include "build.h"

static const char property_commands[] =
    "set_target_properties set_property get_property get_target_property "
    "set_source_files_properties get_source_file_property";
static const char language_commands[] = "project enable_language check_language";
/* Their first argument is a language. */
static const char check_commands[] = "check_compiler_flag check_source_compiles check_linker_flag";
static const char language_expressions[] =
    "COMPILE_LANGUAGE LINK_LANGUAGE COMPILE_LANG_AND_ID LINK_LANG_AND_ID";
/* Their arguments are prose or file names. */
static const char text_commands[] = "message option file install";

/* ---- The project's own names. Only those that look like CUDA's are kept, so they are few. */

static void note_own_name(struct project *project, struct span name)
{
    char *text = cli_format("%.*s", span_length(name), name.start);
    if (find_library(project, name) || span_starts(name, "cuda_") ||
        (span_starts(name, "CUDA_") && span_holds(name, "_LIBRAR")) || span_holds(name, "cuda_add"))
        gp_row_set(&project->own_names, text, "");
    free(text);
}

void note_own_names(const struct file *file)
{
    for (struct command command = {0}; next_command(file, &command);) {
        const struct span *first = command.arguments;
        note_uses(file->project, &command);
        if (command.count && is_command(&command, "add_library cuda_add_library function macro "
                                                  "find_library set"))
            note_own_name(file->project, *first);
        else if (command.count > 1 && is_command(&command, "list") && span_is(*first, "APPEND"))
            note_own_name(file->project, first[1]);
    }
}

bool is_own_name(const struct project *project, struct span name)
{
    for (size_t i = 0; i < project->own_names.count; i++)
        if (span_among_any_case(name, project->own_names.cells[i].name))
            return true;
    return false;
}

/* ---- Names */

static bool apply_name(struct file *file, const char *where, struct span name)
{
    const struct rules *rules = &file->project->cmake_names;
    for (const struct gp_row *rule = rules->rows; rule < rules->rows + rules->count; rule++) {
        const char *cuda = gp_row_get(rule, "cuda"), *hip = gp_row_get(rule, "hip");
        if (strcmp(gp_row_get(rule, "where"), where) != 0)
            continue;
        if (strcmp(where, "prefix") == 0 && span_starts(name, cuda))
            name.end = name.start + strlen(cuda);
        if (strcmp(where, "command") == 0 ? !span_among_any_case(name, cuda) : !span_is(name, cuda))
            continue;
        if (*hip)
            file->needs_compat |= replace(file, name, "%s", hip);
        else
            warn(file, name, "unsupported", "has no counterpart for HIP", gp_row_get(rule, "note"));
        return true;
    }
    return false;
}

static void port_names(struct file *file, const struct command *command, struct span argument)
{
    bool is_language_list = false;
    for (struct span name = {0}; next_name(argument, &name);) {
        /* A macro that the sources test is theirs: -DCUDA_FOUND stays, like their #ifdef. */
        if (span_starts(name, "DCMAKE_CUDA_"))
            name.start++;
        is_language_list = (is_language_list && strchr(":,", name.start[-1])) ||
                           span_among(name, language_expressions);
        if (is_language_list && span_among(name, "CUDA NVIDIA"))
            replace(file, name, "%s", span_is(name, "CUDA") ? "HIP" : "Clang");
        if (!span_holds(name, "CUDA"))
            continue;
        bool is_property = is_command(command, property_commands) && name.start[-1] != '{';
        if (!(is_property && apply_name(file, "property", name)) &&
            !apply_name(file, "variable", name))
            apply_name(file, "prefix", name);
    }
}

static void port_language(struct file *file, const struct command *command, size_t index)
{
    const struct span *argument = &command->arguments[index];
    bool is_language =
        is_command(command, language_commands) ? index > 0 || !is_command(command, "project")
        : index > 0 ? span_among(argument[-1], "LANGUAGE LINKER_LANGUAGE") ||
                          (is_command(command, "set list") &&
                           span_holds(command->arguments[is_command(command, "list")], "LANG"))
                    : is_command(command, check_commands);
    /* if("CUDA" IN_LIST languages) */
    is_language |= index + 2 < command->count && span_is(argument[1], "IN_LIST") &&
                   span_holds(argument[2], "LANG");
    if (is_language && span_is(*argument, "CUDA"))
        file->needs_compat |= replace(file, *argument, "HIP");
}

/* ---- Values that name NVIDIA's things */

static void replace_values(struct file *file, const struct span *first, const struct span *stop,
                           const char *text)
{
    const struct span *last = first;
    while (last < stop && !span_among(*last, "CACHE PARENT_SCOPE"))
        last++;
    if (last == first)
        return;
    if (strstr(text, "ARCHITECTURES"))
        warn_of_architecture(file, *first);
    replace(file, with_quotes(*first), "%s", text);
    for (const struct span *other = first + 1; other < last; other++)
        remove_word(file, with_quotes(*other));
    file->needs_compat = true;
}

static void port_values(struct file *file, const struct command *command)
{
    static const char targets[] = "\"${ROCM_ARCHITECTURES}\"";
    const struct span *stop = command->arguments + command->count;
    for (const struct span *at = command->arguments; at + 1 < stop; at++) {
        size_t index = (size_t)(at - command->arguments);
        bool is_set = index == 0 ? is_command(command, "set")
                                 : index == 1 && span_among(at[-1], "APPEND PREPEND");
        if ((is_set && span_is(*at, "CMAKE_CUDA_ARCHITECTURES")) ||
            (span_is(*at, "CUDA_ARCHITECTURES") && is_command(command, "set_property")))
            replace_values(file, at + 1, stop, targets);
        else if (is_set && span_is(*at, "CMAKE_CUDA_COMPILER"))
            replace_values(file, at + 1, stop, "\"${ROCM_CLANG}\"");
        else if (span_is(*at, "CUDA_ARCHITECTURES") && is_command(command, "set_target_properties"))
            replace_values(file, at + 1, at + 2, targets);
    }
}

/* CUDA's version and components mean nothing to HIP. FindCUDA also brought the compiler. */
static bool port_find_toolkit(struct file *file, const struct command *command)
{
    if (!is_command(command, "find_package find_dependency include") || command->count == 0 ||
        !span_among(command->arguments[0], is_command(command, "include")
                                               ? "FindCUDA FindCUDAToolkit"
                                               : "CUDA CUDAToolkit"))
        return false;
    bool is_old = !span_holds(command->arguments[0], "Toolkit");
    bool is_required = span_holds(command->whole, "REQUIRED");
    if (is_command(command, "find_dependency") || cli_name_matches(file->path, "*.in"))
        return replace(file, command->whole, "%s(hip)",
                       is_command(command, "find_dependency") ? "find_dependency" : "find_package");
    file->needs_compat = true;
    return replace(file, command->whole, "%s%s%s)",
                   is_old ? "gpuport_find_hip(" : "find_package(hip",
                   is_required && !is_old ? " " : "", is_required ? "REQUIRED" : "");
}

/* ---- Commands */

static void port_arguments(struct file *file, const struct command *command)
{
    struct span first = command->count ? command->arguments[0] : command->name;
    unsigned uses = command_uses(file->project, command);
    struct statement statement = {file,
                                  command->whole,
                                  .is_for_nvcc = uses & FOR_NVCC,
                                  .rocm_path = "${ROCM_PATH}",
                                  .is_in_options = uses & IN_OPTIONS,
                                  .command = command};
    bool is_test = is_command(command, "if elseif") ||
                   (is_command(command, "string") && !span_among(first, "APPEND PREPEND CONCAT"));
    statement.separator = uses & IN_STRING ? " " : ";";
    bool is_text = is_command(command, text_commands);
    if (!is_text && !is_test)
        port_flags(&statement, command->arguments, command->count);
    for (size_t i = 0; i < command->count; i++) {
        port_language(file, command, i);
        port_names(file, command, command->arguments[i]);
        if (!is_text && !is_prose(command, i))
            port_toolkit(&statement, command->arguments[i]);
    }
}

/* After the line of cmake_minimum_required, or else before the first command. */
static void include_compat(struct file *file)
{
    struct command command = {0};
    if (strstr(file->text, COMPAT_FILE) || !next_command(file, &command))
        return;
    const struct project *project = file->project;
    char *root = path_to_root(file);
    char *line = cli_format("include(\"${CMAKE_CURRENT_LIST_DIR}/%s" COMPAT_FILE "\")%s", root,
                            file->newline);
    const char *at = command.whole.start;
    if (is_command(&command, "cmake_minimum_required") && strchr(command.whole.end, '\n'))
        at = strchr(command.whole.end, '\n') + 1;
    if (project->keeps_cuda)
        replace(file, (struct span){at, at},
                "option(USE_HIP \"Build for AMD GPUs\" OFF)%sif(USE_HIP)%s  %sendif()%s",
                file->newline, file->newline, line, file->newline);
    else if (project->macro)
        replace(file, (struct span){at, at}, "%sadd_definitions(-D%s)%s", line, project->macro,
                file->newline);
    else
        replace(file, (struct span){at, at}, "%s", line);
    /* It goes before whatever else was inserted there. */
    file->edits[file->edit_count - 1].number = 0;
    free(command.arguments);
    free(line);
    free(root);
}

/* A package that was looked for inside a block may not have been, outside it or in the next. */
static void follow_blocks(const struct command *command, struct found *found)
{
    if (is_command(command, "else elseif endif endfunction endmacro endforeach"))
        while (found->count && found->packages[found->count - 1].depth >= found->depth)
            found->count--;
    found->depth += is_command(command, "if function macro foreach");
    found->depth -= is_command(command, "endif endfunction endmacro endforeach");
}

/* HIP's packages, and CMake's link of HIP objects, need C++ to be enabled. */
static void enable_cxx(struct file *file, const struct command *command)
{
    if (!is_command(command, "project") || file->project->has_cxx ||
        !span_holds((struct span){file->text, file->end}, "cuda"))
        return;
    for (size_t i = command->count; i-- > 1;) {
        struct span language = with_quotes(command->arguments[i]);
        if (span_is(language, "NONE"))
            replace(file, language, "CXX");
        else if (span_among(command->arguments[i], "C CUDA Fortran ASM"))
            replace(file, (struct span){language.end, language.end}, " CXX");
        else
            continue;
        return;
    }
}

static void port_command(struct file *file, const struct command *command, struct found *found)
{
    bool opens = is_command(command, "if");
    if (!opens)
        follow_blocks(command, found);
    bool is_found = port_find_toolkit(file, command);
    if (is_found)
        note_found(found, "hip");
    if (is_found || is_command(command, "endif else endfunction endmacro endforeach"))
        return;
    if (!is_own_name(file->project, command->name))
        apply_name(file, "command", command->name);
    port_values(file, command);
    if (!is_command(command, "message"))
        port_cmake_libraries(file, command, found);
    port_arguments(file, command);
    enable_cxx(file, command);
    if (opens)
        follow_blocks(command, found);
}

/* Neighbours that all change share one if(USE_HIP). */
static void keep_commands(struct file *file)
{
    struct found found = {0};
    struct span run = {0};
    size_t first_of_run = 0;
    for (struct command command = {0}; next_command(file, &command);) {
        bool is_block =
            is_command(&command, "if elseif else endif while endwhile foreach endforeach "
                                 "function endfunction macro endmacro block endblock");
        if (is_block && run.start)
            keep_cmake_commands(file, run, first_of_run);
        size_t first_edit = file->edit_count;
        if (!is_command(&command, "message"))
            port_command(file, &command, &found);
        bool is_changed = file->edit_count > first_edit;
        if (is_block)
            keep_cmake_condition(file, &command, first_edit);
        else if (!is_changed && run.start)
            keep_cmake_commands(file, run, first_of_run);
        if (is_block || !is_changed) {
            run = (struct span){0};
            continue;
        }
        first_of_run = run.start ? first_of_run : first_edit;
        run = (struct span){run.start ? run.start : command.whole.start, command.whole.end};
    }
    if (run.start)
        keep_cmake_commands(file, run, first_of_run);
}

void port_cmake(struct file *file)
{
    struct found found = {0};
    if (!file->project->keeps_cuda)
        for (struct command command = {0}; next_command(file, &command);)
            port_command(file, &command, &found);
    else if (!strstr(file->text, "if(USE_HIP)"))
        keep_commands(file);
    /* A template becomes a file somewhere else, such as an installed package's. */
    if (file->needs_compat && !cli_name_matches(file->path, "*.in")) {
        include_compat(file);
        file->project->uses_compat = true;
    }
}
