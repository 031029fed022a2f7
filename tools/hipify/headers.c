/* The names that the user's own headers define, which the files that include them must keep too. */
#include "unit.h"

#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>

/* Larger headers are generated bindings and tables, and longer chains of includes are loops. */
enum { HEADER_BYTES = 256 << 10, DEEPEST = 32 };

struct own_header {
    struct words names;
    UT_hash_handle hh;
    char path[];
};

static void add_names(struct words *to, const struct words *from)
{
    for (int i = 0; i < from->count; i++)
        if (!words_have(to, from->items[i]))
            words_add(to, from->items[i], SIZE_MAX);
}

/* The real path of a quoted header beside the file or in a folder of -I, or null. */
static char *locate(const struct unit *unit, const struct token *name)
{
    const struct words *folders = &unit->options->include_dirs;
    const char *slash = strrchr(unit->path, '/');
    char *real = NULL;
    for (int i = -1; i < folders->count && !real; i++) {
        const char *folder = i >= 0 ? folders->items[i] : slash ? unit->path : ".";
        int length = i < 0 && slash ? (int)(slash - folder) : (int)strlen(folder);
        char *path =
            cli_need(gp_text_format("%.*s/%.*s", length, folder, name->length - 2, name->text + 1));
        real = i >= 0 && is_cuda_folder(folder) ? NULL : realpath(path, NULL);
        free(path);
    }
    return real;
}

static void read_header(const struct unit *includer, struct own_header *header)
{
    struct stat info;
    char *source;
    size_t size;
    if (stat(header->path, &info) != 0 || !S_ISREG(info.st_mode) ||
        gp_file_read(header->path, HEADER_BYTES, &source, &size, NULL) != GP_OK)
        return;
    struct unit unit = {.options = includer->options,
                        .rules = includer->rules,
                        .clang = includer->clang,
                        .own_headers = includer->own_headers,
                        .depth = includer->depth + 1,
                        .path = header->path,
                        .source = source,
                        .size = (int)size};
    if (strlen(source) == size && unit_tokenize(&unit)) {
        freeze_ported_branches(&unit);
        find_rules(&unit);
        spare_included_names(&unit);
        spare_own_names(&unit);
        add_names(&header->names, &unit.own_names);
    }
    unit_free(&unit);
    free(source);
}

static const struct own_header *find_header(const struct unit *includer, const char *path)
{
    struct own_header *header;
    HASH_FIND_STR(*includer->own_headers, path, header);
    if (header)
        return header;
    header = cli_need(calloc(1, sizeof *header + strlen(path) + 1));
    memcpy(header->path, path, strlen(path));
    HASH_ADD_KEYPTR(hh, *includer->own_headers, header->path, strlen(path), header);
    read_header(includer, header);
    return header;
}

void spare_included_names(struct unit *unit)
{
    bool has_rules = false;
    for (int i = MARGIN; i < unit->end && !has_rules; i++)
        has_rules = unit->tokens[i].rule;
    if ((!has_rules && unit->depth == 0) || unit->depth == DEEPEST)
        return;
    for (int i = MARGIN; i < unit->end; i++) {
        if (unit->tokens[i].directive != i || unit->tokens[i].is_frozen ||
            !is(unit, i + 1, "include") || !begins_with(unit, i + 2, "\"") ||
            unit->tokens[i + 2].length < 3)
            continue;
        char *path = locate(unit, &unit->tokens[i + 2]);
        if (path)
            add_names(&unit->own_names, &find_header(unit, path)->names);
        free(path);
    }
    for (int i = MARGIN; i < unit->end && unit->own_names.count; i++)
        for (int j = 0; j < unit->own_names.count && unit->tokens[i].rule; j++)
            if (is(unit, i, unit->own_names.items[j]))
                unit->tokens[i].rule = NULL;
}

void own_headers_free(struct own_header *headers)
{
    struct own_header *header = headers;
    HASH_CLEAR(hh, headers);
    while (header) {
        struct own_header *next = header->hh.next;
        words_free(&header->names);
        free(header);
        header = next;
    }
}
