/* The sources of the tree, by path and by name, and which of them are compiled. */
#include "check.h"

#include "base/file.h"
#include "base/text.h"

#include <argz.h>
#include <unistd.h>

void add_word(struct words *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *word = cli_need(gp_text_vformat(format, args));
    va_end(args);
    if (argz_add(&list->text, &list->size, word) != 0)
        cli_die("out of memory");
    free(word);
}

char *next_word(const struct words *list, const char *word)
{
    return argz_next(list->text, list->size, word);
}

struct source *find_source(const struct check *check, const char *path)
{
    struct source *source;
    HASH_FIND_STR(check->sources, path, source);
    return source;
}

static void add_source(struct check *check, char *path)
{
    struct source *source = cli_need(calloc(1, sizeof *source)), *first;
    const char *name = basename(path);
    source->path = path;
    source->is_device = cli_name_matches(path, "*.cu *.hip");
    HASH_ADD_STR(check->sources, path, source);
    HASH_FIND(by_name, check->names, name, strlen(name), first);
    if (first) {
        source->namesake = first->namesake;
        first->namesake = source;
    } else {
        HASH_ADD_KEYPTR(by_name, check->names, name, strlen(name), source);
    }
}

void read_sources(struct check *check)
{
    char *given = NULL;
    for (size_t room = 0; getdelim(&given, &room, '\0', stdin) > 0;) {
        char *path = join_path(".", given);
        if (find_source(check, path) || access(path, F_OK) != 0)
            free(path);
        else
            add_source(check, path);
    }
    free(given);
}

static bool uses_gpu(const char *path)
{
    char *text;
    size_t size;
    if (gp_file_read(path, SOURCE_BYTES, &text, &size, NULL) != GP_OK)
        return false;
    bool does = cli_names_gpu(text);
    free(text);
    return does;
}

/* Without a database, C++ is taken for the host's if the tree has .cu files for the device. */
void choose_units(struct check *check)
{
    bool has_device_code = false;
    for (struct source *source = check->sources; source; source = source->hh.next)
        has_device_code |= source->is_device;
    for (struct source *source = check->sources; source; source = source->hh.next) {
        bool is_candidate = cli_name_matches(source->path, "*.c *.cc *.cpp *.cxx *.c++");
        source->is_unit = source->is_device || (is_candidate && uses_gpu(source->path));
        if (source->is_unit && !source->is_listed && !has_device_code &&
            !cli_name_matches(source->path, "*.c"))
            source->is_device = true;
    }
}

void free_sources(struct check *check)
{
    struct source *source = check->sources;
    HASH_CLEAR(by_name, check->names);
    HASH_CLEAR(hh, check->sources);
    for (struct source *next; source; source = next) {
        next = source->hh.next;
        free(source->path);
        free(source->flags.text);
        free(source);
    }
}
