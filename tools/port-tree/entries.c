/*
 * The plan and the manifest. After a title come records of two NUL-terminated fields, since a
 * path may hold any other byte: "KIND MODE HASH PATH", and the path that marks a conflict.
 */
#include "tree.h"

#include <errno.h>

static const char title[] = "gpuport manifest 1\n";

struct entry *entry_find(struct entry *entries, const char *path)
{
    struct entry *entry;
    HASH_FIND_STR(entries, path, entry);
    return entry;
}

struct entry *entry_set(struct entry **entries, const struct entry *entry)
{
    struct entry *kept = entry_find(*entries, entry->path);
    if (!kept) {
        kept = cli_need(calloc(1, sizeof *kept));
        kept->path = cli_format("%s", entry->path);
        HASH_ADD_STR(*entries, path, kept);
    }
    char *conflict = cli_format("%s", entry->conflict ? entry->conflict : "");
    free(kept->conflict);
    kept->conflict = conflict;
    kept->kind = entry->kind;
    kept->mode = entry->mode;
    memmove(kept->hash, entry->hash, sizeof kept->hash);
    return kept;
}

void entry_write(FILE *out, const struct entry *entry)
{
    fprintf(out, "%c %04o %s %s%c%s%c", entry->kind, entry->mode, *entry->hash ? entry->hash : "0",
            entry->path, '\0', entry->conflict ? entry->conflict : "", '\0');
}

static bool stays_inside(const char *path)
{
    char *wrapped = cli_format("/%s/", path);
    bool is_inside = *path != '/' && !strstr(wrapped, "/../") && !strstr(wrapped, "/.git/");
    free(wrapped);
    return is_inside;
}

static bool parse_entry(char *text, struct entry *entry)
{
    char *end;
    if (!*text || !strchr("-dlfpu", *text))
        return false;
    entry->kind = (enum kind)text[0];
    entry->mode = (mode_t)strtoul(text + 1, &end, 8) & 07777;
    size_t digits = *end == ' ' ? strspn(++end, "0123456789abcdef") : 0;
    if (digits == 0 || digits > HASH_DIGITS || end[digits] != ' ')
        return false;
    memcpy(entry->hash, end, digits);
    entry->path = end + digits + 1;
    return *entry->path && stays_inside(entry->path) && stays_inside(entry->conflict);
}

/* False at the end, and for a field that a killed run left unfinished. */
static bool read_field(FILE *in, char **field, size_t *room)
{
    ssize_t length = getdelim(field, room, '\0', in);
    return length > 0 && (*field)[length - 1] == '\0';
}

bool entries_read(const char *file, struct entry **entries)
{
    FILE *in = fopen(file, "re");
    if (!in && errno == ENOENT)
        return false;
    if (!in)
        cli_die("%s: %m", file);
    char *first = NULL, *second = NULL;
    size_t first_room = 0, second_room = 0;
    bool is_sound = getline(&first, &first_room, in) > 0 && strcmp(first, title) == 0;
    while (is_sound && read_field(in, &first, &first_room) &&
           read_field(in, &second, &second_room)) {
        struct entry entry = {.conflict = second};
        is_sound = parse_entry(first, &entry);
        if (is_sound)
            entry_set(entries, &entry);
    }
    if (!is_sound || ferror(in))
        cli_die("%s: is damaged, or from a later gpuport; port into a new folder", file);
    fclose(in);
    free(first);
    free(second);
    return true;
}

FILE *entries_create(const char *file)
{
    FILE *out = fopen(file, "we");
    if (!out)
        cli_die("%s: %m", file);
    fputs(title, out);
    return out;
}

void close_or_die(FILE *out, const char *file)
{
    if (ferror(out) | fclose(out))
        cli_die("%s: %m", file);
}

void entries_free(struct entry **entries)
{
    struct entry *entry = *entries;
    HASH_CLEAR(hh, *entries);
    for (struct entry *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry->path);
        free(entry->conflict);
        free(entry);
    }
}
