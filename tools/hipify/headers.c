/* The user's own headers, and the names they define, which the files that include them keep too. */
#include "unit.h"

#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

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

static char *find_in(const char *folder, int folder_length, const char *below, const char *name,
                     int length)
{
    char *path =
        cli_need(gp_text_format("%.*s/%s%.*s", folder_length, folder, below, length, name));
    char *real = access(path, F_OK) == 0 ? realpath(path, NULL) : NULL;
    free(path);
    return real;
}

static char *find_unless_cudas(const char *folder, int folder_length, const char *below,
                               const char *name, int length)
{
    static const char mark[] = "cuda_runtime_api.h";
    char *real = find_in(folder, folder_length, below, name, length);
    char *toolkit = real ? find_in(folder, folder_length, below, mark, sizeof mark - 1) : NULL;
    if (!toolkit)
        return real;
    free(toolkit);
    free(real);
    return NULL;
}

/* A build names its folders by -I, and a port of a tree has no build. These are the usual ones. */
static char *find_above(const char *file, const char *name, int length)
{
    static const char *const usual[] = {"", "include/", "inc/", "src/"};
    char *real = NULL;
    for (int end = (int)strlen(file); !real && end > 0 && *file != '/';) {
        const char *slash = memrchr(file, '/', end);
        end = slash ? (int)(slash - file) : 0;
        for (size_t i = 0; i < GP_COUNT(usual) && !real; i++)
            real = find_unless_cudas(end ? file : ".", end ? end : 1, usual[i], name, length);
    }
    return real;
}

char *locate_own_header(const struct unit *unit, const char *name, int length, bool is_quoted)
{
    const struct words *folders = &unit->options->include_dirs;
    const char *slash = strrchr(unit->path, '/');
    char *real = !is_quoted ? NULL
                 : slash    ? find_in(unit->path, (int)(slash - unit->path), "", name, length)
                            : find_in(".", 1, "", name, length);
    for (int i = 0; i < folders->count && !real; i++)
        real =
            find_unless_cudas(folders->items[i], (int)strlen(folders->items[i]), "", name, length);
    return real || !is_quoted ? real : find_above(unit->path, name, length);
}

bool header_open(struct unit *header, const struct unit *includer, const char *path)
{
    *header = (struct unit){.options = includer->options,
                            .rules = includer->rules,
                            .clang = includer->clang,
                            .own_headers = includer->own_headers,
                            .depth = includer->depth + 1,
                            .path = path};
    struct stat info;
    char *source;
    size_t size;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) ||
        gp_file_read(path, HEADER_BYTES, &source, &size, NULL) != GP_OK)
        return false;
    header->source = source;
    header->size = (int)size;
    return strlen(source) == size && unit_tokenize(header);
}

void header_close(struct unit *header)
{
    unit_free(header);
    free((char *)header->source);
}

static void read_header(const struct unit *includer, struct own_header *header)
{
    struct unit unit;
    if (header_open(&unit, includer, header->path)) {
        freeze_ported_branches(&unit);
        find_rules(&unit);
        spare_included_names(&unit);
        spare_own_names(&unit);
        add_names(&header->names, &unit.own_names);
    }
    header_close(&unit);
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
        char *path = locate_own_header(unit, unit->tokens[i + 2].text + 1,
                                       unit->tokens[i + 2].length - 2, true);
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
