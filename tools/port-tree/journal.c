/*
 * What lets a merge die anywhere and be repeated. A file and its record in the manifest cannot
 * change in one step, and merging a file twice nests its conflict marks. So the records are first
 * saved as an intent, with a witness: the file that the change will rename. If the next run finds
 * an intent whose witness is gone, the change was made, whatever the user has edited since.
 */
#include "tree.h"

#include <sys/stat.h>
#include <unistd.h>

#define WITNESS UNREADABLE /* the kind of the witness's entry */

void record(struct merge *merge, const struct entry *entry)
{
    entry_write(merge->journal, entry_set(&merge->manifest, entry));
    if (fflush(merge->journal) != 0)
        cli_die("%s/manifest: %m", merge->tree->state);
}

FILE *state_save(const struct tree *tree, const char *name, const struct entry *entries)
{
    char *next = cli_format("%s/%s", tree->work, name);
    char *file = cli_format("%s/%s", tree->state, name);
    FILE *out = entries_create(next);
    for (const struct entry *entry = entries; entry; entry = entry->hh.next)
        if (entry->kind != ABSENT || *entry->conflict || strcmp(name, "manifest") != 0)
            entry_write(out, entry);
    if (ferror(out) || fflush(out) != 0 || rename(next, file) != 0)
        cli_die("%s: %m", file);
    free(next);
    free(file);
    return out;
}

bool state_read(const struct tree *tree, const char *name, struct entry **entries)
{
    char *file = cli_format("%s/%s", tree->state, name);
    bool is_there = entries_read(file, entries);
    free(file);
    return is_there;
}

void state_remove(const struct tree *tree, const char *name)
{
    char *file = cli_format("%s/%s", tree->state, name);
    unlink(file);
    free(file);
}

static bool is_in_output(const struct tree *tree, const char *path)
{
    char *file = cli_format("%s/%s", tree->output, path);
    struct stat info;
    bool is_there = lstat(file, &info) == 0;
    free(file);
    return is_there;
}

void rename_and_record(struct merge *merge, const char *from, const char *to,
                       const struct entry *entries, size_t count)
{
    const struct tree *tree = merge->tree;
    struct entry *intent = NULL;
    entry_set(&intent,
              &(struct entry){.path = "witness/", .kind = WITNESS, .conflict = (char *)from});
    for (size_t i = 0; i < count; i++)
        entry_set(&intent, &entries[i]);
    close_or_die(state_save(tree, "intent", intent), tree->state);
    if (is_in_output(tree, from))
        output_rename(tree, from, to);
    for (const struct entry *entry = intent->hh.next; entry; entry = entry->hh.next)
        record(merge, entry);
    state_remove(tree, "intent");
    entries_free(&intent);
}

bool journal_open(struct merge *merge)
{
    const struct tree *tree = merge->tree;
    struct entry *intent = NULL;
    if (!state_read(tree, "manifest", &merge->manifest))
        return false;
    if (state_read(tree, "intent", &intent) && intent && !is_in_output(tree, intent->conflict))
        for (const struct entry *entry = intent->hh.next; entry; entry = entry->hh.next)
            entry_set(&merge->manifest, entry);
    merge->journal = state_save(tree, "manifest", merge->manifest);
    state_remove(tree, "intent");
    state_remove(tree, "next");
    entries_free(&intent);
    return true;
}

void journal_close(struct merge *merge)
{
    const struct tree *tree = merge->tree;
    close_or_die(merge->journal, tree->state);
    close_or_die(state_save(tree, "manifest", merge->manifest), tree->state);
    state_remove(tree, "moves");
}
