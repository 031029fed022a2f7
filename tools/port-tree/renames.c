/*
 * Renames, upstream and in the port. They are found as git finds them, by content, and are
 * looked for only where an edit or a deletion of the user's depends on the answer.
 */
#include "tree.h"

#include "base/file.h"

#include <argz.h>
#include <fts.h>
#include <libgen.h>
#include <unistd.h>
#include <xxhash.h>

#define LEAST_LIKENESS 0.5

/* A text as the sorted hashes of its lines, without the blank ones. */
struct lines {
    uint64_t *hashes;
    size_t count;
};

/* A file of the last port that has lost its name, and the likeliest heir so far. */
struct orphan {
    const struct entry *entry;
    struct lines lines;
    const char *heir;
    double score;
};

static int compare_hashes(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static struct lines lines_of(const struct content *content)
{
    size_t size = content_is_text(content) ? content->size : 0;
    struct lines lines = {cli_need(calloc(size / 2 + 1, sizeof *lines.hashes)), 0};
    for (const char *at = content->data, *stop = at + size, *end; at < stop; at = end + 1) {
        end = memchr(at, '\n', (size_t)(stop - at));
        end = end ? end : stop;
        size_t length = (size_t)(end - at) - (end > at && end[-1] == '\r');
        if (length)
            lines.hashes[lines.count++] = XXH3_64bits(at, length);
    }
    qsort(lines.hashes, lines.count, sizeof *lines.hashes, compare_hashes);
    return lines;
}

/* The share of the longer text's lines that both have. */
static double likeness(const struct lines *a, const struct lines *b)
{
    size_t shared = 0, longer = a->count > b->count ? a->count : b->count;
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        int order = compare_hashes(&a->hashes[i], &b->hashes[j]);
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return longer ? (double)shared / (double)longer : 0;
}

static struct orphan orphan_of(const struct tree *tree, const struct entry *entry)
{
    struct content base;
    base_load(tree, entry, &base);
    struct orphan orphan = {entry, lines_of(&base), NULL, 0};
    content_free(&base);
    return orphan;
}

static bool share_stem(const char *a, const char *b)
{
    a = strrchr(a, '/') ? strrchr(a, '/') + 1 : a;
    b = strrchr(b, '/') ? strrchr(b, '/') + 1 : b;
    return strncmp(a, b, strcspn(a, ".") + 1) == 0;
}

static void offer(struct orphan *orphans, size_t count, const char *path,
                  const struct content *content)
{
    struct lines lines = lines_of(content);
    for (struct orphan *orphan = orphans; orphan < orphans + count; orphan++) {
        bool is_same = content_is(content, PLAIN, orphan->entry->hash);
        double score = is_same ? 1 : likeness(&orphan->lines, &lines);
        if (score < LEAST_LIKENESS)
            continue;
        /* Among files that are about as alike, the one that kept the name is the heir. */
        score += share_stem(path, orphan->entry->path) ? 0.1 : 0;
        if (score > orphan->score) {
            orphan->score = score;
            orphan->heir = path;
        }
    }
    free(lines.hashes);
}

/* ---- Upstream */

static bool was_changed_by_user(const struct tree *tree, const struct entry *entry)
{
    struct content ours;
    bool is_changed = content_load(tree->output, entry->path, &ours) &&
                      (!content_is(&ours, entry->kind, entry->hash) || ours.mode != entry->mode);
    content_free(&ours);
    return is_changed;
}

static bool is_ported(const struct merge *merge, const char *path)
{
    const struct entry *entry = entry_find(merge->manifest, path);
    return entry && entry->kind != ABSENT;
}

/* If the run dies before the records are written, the next one sees a conflict, not a loss. */
static void move_to_heir(struct merge *merge, const struct orphan *orphan)
{
    const struct tree *tree = merge->tree;
    char *from = cli_format("%s/%s", tree->output, orphan->entry->path);
    char *to = cli_format("%s/%s", tree->output, orphan->heir), *folder = cli_format("%s", to);
    if (!is_ported(merge, orphan->heir) && is_way_clear(tree, orphan->heir) &&
        is_way_clear(tree, orphan->entry->path) && access(to, F_OK) != 0) {
        struct entry moved = *orphan->entry;
        struct gp_error err;
        moved.path = (char *)orphan->heir;
        if (strcmp(moved.conflict, orphan->entry->path) == 0)
            moved.conflict = moved.path;
        cli_check(gp_folder_make(dirname(folder), 0777, &err), &err);
        if (access(from, F_OK) == 0 && rename(from, to) != 0)
            cli_die("%s: %m", to);
        cli_remark("%s: is now %s, with your edits", orphan->entry->path, orphan->heir);
        record(merge, &moved);
        record(merge, &(struct entry){.path = orphan->entry->path, .kind = ABSENT});
        merge->renamed++;
    }
    free(from);
    free(to);
    free(folder);
}

static int compare_scores(const void *a, const void *b)
{
    const struct orphan *left = a, *right = b;
    return (left->score < right->score) - (left->score > right->score);
}

void follow_source_renames(struct merge *merge)
{
    struct orphan *orphans = cli_need(calloc(HASH_COUNT(merge->manifest) + 1, sizeof *orphans));
    size_t count = 0;
    for (const struct entry *entry = merge->manifest; entry; entry = entry->hh.next)
        if (entry->kind == PLAIN && !entry_find(merge->plan, entry->path) &&
            was_changed_by_user(merge->tree, entry))
            orphans[count++] = orphan_of(merge->tree, entry);
    for (const struct entry *planned = merge->plan; planned && count; planned = planned->hh.next) {
        struct content content;
        bool is_file = planned->kind == PLAIN || planned->kind == TO_PORT;
        if (is_file && !is_ported(merge, planned->path) && load_ported(merge, planned, &content)) {
            offer(orphans, count, planned->path, &content);
            content_free(&content);
        }
    }
    qsort(orphans, count, sizeof *orphans, compare_scores);
    for (size_t i = 0; i < count; i++) {
        if (orphans[i].heir)
            move_to_heir(merge, &orphans[i]);
        free(orphans[i].lines.hashes);
    }
    free(orphans);
}

/* ---- In the port */

static void list_own_files(struct merge *merge)
{
    char *root = merge->tree->output;
    FTS *fts = cli_need(fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    for (FTSENT *node; (node = fts_read(fts));) {
        if (node->fts_level > 0 && node->fts_info == FTS_D && is_skipped_folder(node->fts_path))
            fts_set(fts, node, FTS_SKIP);
        if (node->fts_info != FTS_F)
            continue;
        const char *path = node->fts_path + strlen(root) + 1;
        bool is_copy = cli_name_matches(path, "*.conflict *.orig *.bak *.prehip *~");
        if (!is_copy && !is_ported(merge, path) && !entry_find(merge->plan, path) &&
            argz_add(&merge->own, &merge->own_size, path) != 0)
            cli_die("out of memory");
    }
    fts_close(fts);
    merge->is_own_listed = true;
}

const char *find_moved_output(struct merge *merge, const struct entry *entry)
{
    if (!merge->is_own_listed)
        list_own_files(merge);
    struct orphan orphan = orphan_of(merge->tree, entry);
    for (char *path = NULL; (path = argz_next(merge->own, merge->own_size, path));) {
        struct content content;
        if (content_load(merge->tree->output, path, &content))
            offer(&orphan, 1, path, &content);
        content_free(&content);
    }
    free(orphan.lines.hashes);
    return orphan.heir;
}
