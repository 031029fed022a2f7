/* Where no database gives a file's flags, they follow from what it includes. */
#include "check.h"

#include "base/file.h"

#include <libgen.h>
#include <unistd.h>

enum { DEEPEST_INCLUDE = 200 };

struct search {
    struct check *check;
    struct source *unit;
    struct words folders;
    size_t number;
};

static struct source *find_in(const struct check *check, const char *folder, const char *name)
{
    char *path = join_path(folder, name);
    struct source *source = find_source(check, path);
    free(path);
    return source;
}

/* Whether the folder of `header` has a build of its own, and `unit` lies outside it. */
static bool is_another_programs(const char *unit, const char *header)
{
    static const char *const builds[] = {"CMakeLists.txt", "Makefile"};
    int length = strrchr(header, '/') ? (int)(strrchr(header, '/') + 1 - header) : 0;
    bool is = false;
    for (size_t i = 0; i < GP_COUNT(builds) && strncmp(unit, header, (size_t)length) != 0; i++) {
        char *path = cli_format("%.*s%s", length, header, builds[i]);
        is |= access(path, F_OK) == 0;
        free(path);
    }
    return is;
}

/* Shared folders count for, and further ones against. Another program's copy comes last. */
static int nearness(const char *path, const char *other)
{
    int score = is_another_programs(path, other) ? -1000000 : 0;
    size_t at = 0;
    for (; path[at] && path[at] == other[at]; at++)
        score += path[at] == '/' ? 1000 : 0;
    for (; other[at]; at++)
        score -= other[at] == '/';
    return score;
}

/* The source nearest to the unit whose path ends in `name`. */
static struct source *find_nearest(const struct search *search, const char *name)
{
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name,
               *from = search->unit->path;
    struct source *source, *best = NULL;
    HASH_FIND(by_name, search->check->names, last, strlen(last), source);
    for (; source; source = source->namesake) {
        ptrdiff_t start = (ptrdiff_t)strlen(source->path) - (ptrdiff_t)strlen(name);
        if (start >= 0 && (start == 0 || source->path[start - 1] == '/') &&
            strcmp(source->path + start, name) == 0 &&
            (!best || nearness(from, source->path) > nearness(from, best->path)))
            best = source;
    }
    return best;
}

static bool is_system_header(const char *name)
{
    char *path = cli_format("/usr/include/%s", name);
    bool is = access(path, F_OK) == 0;
    free(path);
    return is;
}

static struct source *resolve(struct search *search, const char *folder, const char *name,
                              bool is_quoted)
{
    struct source *header = is_quoted ? find_in(search->check, folder, name) : NULL;
    for (char *known = NULL; !header && (known = next_word(&search->folders, known));)
        header = find_in(search->check, known, name);
    if (header || (!is_quoted && is_system_header(name)) || !(header = find_nearest(search, name)))
        return header;
    int length = (int)(strlen(header->path) - strlen(name));
    add_word(&search->folders, "./%.*s", length, header->path);
    add_word(&search->unit->flags, "-I./%.*s", length, header->path);
    return header;
}

static bool add_new_word(struct words *list, const char *word)
{
    EACH_WORD(known, list)
    {
        if (strcmp(known, word) == 0)
            return false;
    }
    add_word(list, "%s", word);
    return true;
}

/* A project that has a switch for HIP is built with it. One for a feature, as HAS_HIP_FP8, is not.
 */
static void define_switches(struct search *search, const char *line)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    char word[8];
    if (sscanf(line, " # %7[a-z]", word) != 1 || !cli_name_matches(word, "if ifdef ifndef elif"))
        return;
    for (size_t length; *(line += strcspn(line, letters)); line += length) {
        length = strspn(line, letters);
        char *flag = cli_format("-D%.*s", (int)length, line);
        bool is_switch =
            cli_is_hip_switch(line, length) &&
            cli_name_matches(flag, "*_HIP *_ROCM *_HIPBLAS *HIP_ENABLED *ROCM_ENABLED");
        if (is_switch && add_new_word(&search->unit->flags, flag) &&
            add_new_word(&search->check->switches, flag))
            cli_remark("compiling with %s, the project's switch for HIP; your build needs it too",
                       flag);
        free(flag);
    }
}

static void follow_includes(struct search *search, struct source *source, int depth)
{
    char *text;
    size_t size;
    if (!source || source->visit == search->number || depth > DEEPEST_INCLUDE ||
        gp_file_read(source->path, SOURCE_BYTES, &text, &size, NULL) != GP_OK)
        return;
    source->visit = search->number;
    if (strstr(text, "<<<") && !cli_name_matches(search->unit->path, "*.c"))
        search->unit->is_device = true;
    char *copy = cli_format("%s", source->path), *folder = dirname(copy);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char name[256], opening;
        line += strspn(line, "\xef\xbb\xbf");
        if (sscanf(line, " # include %c%255[^\">]", &opening, name) == 2 && strchr("\"<", opening))
            follow_includes(search, resolve(search, folder, name, opening == '"'), depth + 1);
        else
            define_switches(search, line);
    }
    free(copy);
    free(text);
}

void guess_flags(struct check *check, struct source *unit)
{
    static size_t searches;
    struct search search = {check, unit, {0}, ++searches};
    take_build_flags(unit);
    follow_includes(&search, unit, 0);
    free(search.folders.text);
}
