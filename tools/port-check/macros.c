/*
 * The macros that a build sets, read from its files without running them. Those under a condition
 * are taken only if it is the switch for the GPU, which is taken to be on.
 */
#include "check.h"

#include "base/file.h"

#include <ctype.h>

enum { BUILD_FILE_BYTES = 1 << 20, DEEPEST = 32 };

struct reader {
    struct source *unit;
    bool is_taken[DEEPEST];
    int depth;
    bool is_in_definitions; /* the arguments of a CMake command that needs no -D */
};

static bool is_gpu_switch(const char *condition)
{
    char *copy = cli_format("%s", condition);
    int names = 0, switches = 0;
    for (char *rest = copy, *word; (word = strsep(&rest, " \t\r(){}$,\"'"));) {
        if (!*word || cli_name_matches(word, "1 on yes true"))
            continue;
        names++;
        switches += cli_name_matches(word, "gpu cuda hip *_gpu *_cuda *_hip *_rocm hip_found") &&
                    !cli_name_matches(word, "no_* *_no_* disable_*");
    }
    free(copy);
    return names == 1 && switches == 1;
}

/* False if the line is no conditional. */
static bool follow_condition(struct reader *reader, const char *line)
{
    char word[16] = "";
    int length = 0;
    sscanf(line, " %15[a-zA-Z]%n", word, &length);
    if (cli_name_matches(word, "if ifeq ifneq ifdef ifndef") && ++reader->depth < DEEPEST)
        reader->is_taken[reader->depth] = reader->is_taken[reader->depth - 1] &&
                                          cli_name_matches(word, "if ifeq ifdef") &&
                                          is_gpu_switch(line + length);
    else if (cli_name_matches(word, "else elseif") && reader->depth > 0 && reader->depth < DEEPEST)
        reader->is_taken[reader->depth] = false;
    else if (cli_name_matches(word, "endif"))
        reader->depth -= reader->depth > 0;
    return cli_name_matches(word, "if ifeq ifneq ifdef ifndef else elseif endif");
}

static void take_words(struct reader *reader, char *line)
{
    bool is_cxx = !cli_name_matches(reader->unit->path, "*.c"), closes = strchr(line, ')');
    bool is_target = false;
    for (char *word; (word = strsep(&line, " \t\r();"));) {
        word += *word == '"';
        size_t length = strlen(word);
        word[length - (length && word[length - 1] == '"')] = '\0';
        word = strstr(word, "=-") && *word != '-' ? strstr(word, "=-") + 1 : word;
        bool is_skipped = !*word || is_target || strpbrk(word, "$\\\"'`@");
        is_target &= !*word;
        if (is_skipped)
            continue;
        if (cli_name_matches(word, "add_compile_definitions target_compile_definitions")) {
            reader->is_in_definitions = true;
            is_target = tolower((unsigned char)*word) == 't';
        } else if ((strncmp(word, "-D", 2) == 0 && word[2] && strncmp(word, "-DCMAKE_", 8) != 0) ||
                   (is_cxx && cli_name_matches(word, "-std=c++2? -std=gnu++2?"))) {
            add_word(&reader->unit->flags, "%s", word);
        } else if (reader->is_in_definitions &&
                   !cli_name_matches(word, "public private interface")) {
            add_word(&reader->unit->flags, "-D%s", word);
        }
    }
    reader->is_in_definitions &= !closes;
}

static bool read_build_file(struct source *unit, int folder_length, const char *name)
{
    char *path = cli_format("%.*s%s", folder_length, unit->path, name), *text;
    size_t size;
    bool is_there = gp_file_read(path, BUILD_FILE_BYTES, &text, &size, NULL) == GP_OK;
    struct reader reader = {unit, {true}, 0, false};
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        line[strcspn(line, "#")] = '\0';
        if (!follow_condition(&reader, line) && reader.depth < DEEPEST &&
            reader.is_taken[reader.depth])
            take_words(&reader, line);
    }
    free(text);
    free(path);
    return is_there;
}

/* CMake's folders inherit from those above. Of Makefiles, the nearest speaks for itself. */
void take_build_flags(struct source *unit)
{
    const char *path = unit->path;
    bool has_cmake = false;
    for (int length = 0; path[length]; length++)
        if (length == 0 || path[length - 1] == '/')
            has_cmake |= read_build_file(unit, length, "CMakeLists.txt");
    for (int length = (int)strlen(path); !has_cmake && length >= 0; length--)
        if ((length == 0 || path[length - 1] == '/') &&
            (read_build_file(unit, length, "Makefile") ||
             read_build_file(unit, length, "makefile")))
            return;
}
