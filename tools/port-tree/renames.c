/*
 * Renames, upstream and in the port. They are decided before anything changes, and saved: a merge
 * that is half done has lost the evidence. In `moves`, an entry's `conflict` is the new name.
 */
#include "tree.h"

#include <fts.h>
#include <unistd.h>

#define BY_UPSTREAM TO_PORT
#define BY_USER PLAIN

static bool is_ported(const struct merge *merge, const char *path)
{
    const struct entry *entry = entry_find(merge->manifest, path);
    return entry && entry->kind != ABSENT;
}

static bool is_in_port(const struct merge *merge, const char *path)
{
    char *file = cli_format("%s/%s", merge->tree->output, path);
    bool is_there = access(file, F_OK) == 0;
    free(file);
    return is_there;
}

static bool is_in_source(const struct merge *merge, const char *path)
{
    return entry_find(merge->plan, path);
}

static bool was_changed_by_user(const struct tree *tree, const struct entry *entry)
{
    struct content ours;
    bool is_changed = content_load(tree->output, entry->path, &ours) &&
                      (!content_is(&ours, entry->kind, entry->hash) || ours.mode != entry->mode);
    content_free(&ours);
    return is_changed;
}

/* The files of the last port that one side no longer has. */
static struct pair *list_lost(const struct merge *merge,
                              bool (*has)(const struct merge *, const char *), size_t *count)
{
    struct pair *pairs = cli_need(calloc(HASH_COUNT(merge->manifest) + 1, sizeof *pairs));
    *count = 0;
    for (const struct entry *entry = merge->manifest; entry; entry = entry->hh.next)
        if (entry->kind == PLAIN && !has(merge, entry->path))
            pairs[(*count)++].lost = entry;
    return pairs;
}

static void note_move(struct merge *merge, enum kind by, const char *from, const char *to)
{
    entry_set(&merge->moves,
              &(struct entry){.path = (char *)from, .kind = by, .conflict = (char *)to});
}

/* A rename matters only where an edit or a deletion of the user's has to follow it. */
static void find_source_renames(struct merge *merge)
{
    size_t count;
    struct pair *pairs = list_lost(merge, is_in_source, &count);
    struct entry *added = NULL;
    bool matters = false;
    for (size_t i = 0; i < count && !matters; i++)
        matters = was_changed_by_user(merge->tree, pairs[i].lost);
    for (const struct entry *planned = merge->plan; planned && matters; planned = planned->hh.next)
        if ((planned->kind == PLAIN || planned->kind == TO_PORT) &&
            !is_ported(merge, planned->path))
            entry_set(&added, planned);
    find_heirs(merge, pairs, count, added, load_ported);
    for (size_t i = 0; i < count; i++)
        if (pairs[i].heir && was_changed_by_user(merge->tree, pairs[i].lost))
            note_move(merge, BY_UPSTREAM, pairs[i].lost->path, pairs[i].heir);
    entries_free(&added);
    free(pairs);
}

static struct entry *list_own_files(const struct merge *merge)
{
    char *root = merge->tree->output;
    struct entry *own = NULL;
    FTS *fts = cli_need(fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    for (FTSENT *node; (node = fts_read(fts));) {
        if (node->fts_level > 0 && node->fts_info == FTS_D && is_skipped_folder(node->fts_path))
            fts_set(fts, node, FTS_SKIP);
        if (node->fts_info != FTS_F)
            continue;
        char *path = node->fts_path + strlen(root) + 1;
        bool is_copy = cli_name_matches(path, "*.conflict *.orig *.bak *.prehip *~ *.o");
        if (!is_copy && !is_ported(merge, path) && !is_in_source(merge, path))
            entry_set(&own, &(struct entry){.path = path, .kind = PLAIN});
    }
    fts_close(fts);
    return own;
}

static bool load_own(const struct merge *merge, const struct entry *own, struct content *content)
{
    return content_load(merge->tree->output, own->path, content);
}

/* A file that both sides renamed is known by upstream's new name. */
static void find_user_renames(struct merge *merge)
{
    size_t count;
    struct pair *pairs = list_lost(merge, is_in_port, &count);
    struct entry *own = count ? list_own_files(merge) : NULL;
    find_heirs(merge, pairs, count, own, load_own);
    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        const struct entry *upstream = entry_find(merge->moves, pair->lost->path);
        if (pair->heir)
            note_move(merge, BY_USER, upstream ? upstream->conflict : pair->lost->path, pair->heir);
    }
    entries_free(&own);
    free(pairs);
}

static void move_to_heir(struct merge *merge, char *path, char *heir)
{
    const struct tree *tree = merge->tree;
    if (!is_ported(merge, path) || is_in_source(merge, path) || is_ported(merge, heir) ||
        !is_in_source(merge, heir) || is_in_port(merge, heir) || !is_way_clear(tree, heir) ||
        !is_way_clear(tree, path))
        return;
    struct entry records[] = {*entry_find(merge->manifest, path), {.path = path, .kind = ABSENT}};
    records[0].path = heir;
    if (strcmp(records[0].conflict, path) == 0)
        records[0].conflict = heir;
    rename_and_record(merge, path, heir, records, GP_COUNT(records));
    cli_remark("%s: is now %s, with your edits", path, heir);
    merge->renamed++;
}

void follow_renames(struct merge *merge)
{
    if (!state_read(merge->tree, "moves", &merge->moves)) {
        find_source_renames(merge);
        find_user_renames(merge);
        close_or_die(state_save(merge->tree, "moves", merge->moves), merge->tree->state);
    }
    for (struct entry *move = merge->moves; move; move = move->hh.next)
        if (move->kind == BY_UPSTREAM)
            move_to_heir(merge, move->path, move->conflict);
}

const char *find_moved_output(const struct merge *merge, const char *path)
{
    const struct entry *move = entry_find(merge->moves, path);
    return move && move->kind == BY_USER && is_in_port(merge, move->conflict) &&
                   is_way_clear(merge->tree, move->conflict)
               ? move->conflict
               : NULL;
}
