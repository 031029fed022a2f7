/*
 * Brings the output up to date. Each path has three versions: the last port (the base, in the
 * manifest), what is in the output now (ours), and the new port (theirs).
 */
#include "tree.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct content nothing = {.kind = ABSENT, .data = ""};

static struct entry entry_of(const char *path, const struct content *theirs, const char *conflict)
{
    struct entry entry = {(char *)path, theirs->kind, theirs->mode, "", (char *)conflict, {0}};
    memcpy(entry.hash, theirs->hash, sizeof entry.hash);
    return entry;
}

static void record_port(struct merge *merge, const char *path, const struct content *theirs,
                        const char *conflict)
{
    struct entry entry = entry_of(path, theirs, conflict);
    record(merge, &entry);
}

static void trouble(struct merge *merge, const char *path, const char *reason)
{
    cli_remark("%s: %s", path, reason);
    merge->troubles++;
}

/* Whether only real folders lead to `path`. A link might lead anywhere, even into the source. */
bool is_way_clear(const struct tree *tree, const char *path)
{
    char *file = cli_format("%s/%s", tree->output, path);
    bool is_clear = true;
    for (char *end = file + strlen(tree->output); is_clear && (end = strchr(end + 1, '/'));) {
        struct stat info;
        *end = '\0';
        is_clear = lstat(file, &info) != 0 || S_ISDIR(info.st_mode);
        *end = '/';
    }
    free(file);
    return is_clear;
}

/* An absolute link into the source would lead out of the port, so it is made relative. */
static void keep_link_inside(const struct tree *tree, const char *path, struct content *link)
{
    size_t root = strlen(tree->source);
    if (strncmp(link->data, tree->source, root) != 0 || link->data[root] != '/')
        return;
    char *target = cli_format("%s", link->data + root + 1);
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *higher = cli_format("../%s", target);
        free(target);
        target = higher;
    }
    content_free(link);
    content_set_link(link, *target ? target : ".");
    free(target);
}

bool load_ported(const struct merge *merge, const struct entry *planned, struct content *content)
{
    const struct tree *tree = merge->tree;
    char *staged = cli_format("stage/%s", planned->path);
    bool is_read = planned->kind == TO_PORT ? content_load(tree->work, staged, content)
                                            : content_load(tree->source, planned->path, content);
    free(staged);
    if (content->kind == LINK)
        keep_link_inside(tree, planned->path, content);
    content->mode = planned->mode;
    return is_read && content->kind != ABSENT;
}

/* ---- Conflicts */

/* Reports the conflict of `entry` if the user has not yet settled it. */
static bool report_if_open(struct merge *merge, const struct entry *entry)
{
    struct content marked = nothing;
    if (!*entry->conflict || !content_load(merge->tree->output, entry->conflict, &marked))
        return false;
    struct cli_place place = {entry->conflict, "merge conflict", "conflict", .line = 0};
    const char *mark = find_conflict_mark(&marked);
    if (cli_name_matches(entry->conflict, "*.conflict") && marked.kind != ABSENT) {
        place.reason = "upstream's change and yours cannot be merged; this is upstream's side";
        place.remedy = "keep what you want under the plain name, and remove this file";
    } else if (mark) {
        cli_place_locate(&place, marked.data, mark);
        place.source = NULL;
        place.reason = "upstream changed the lines that you edited";
        place.remedy = "choose between the marked versions, and remove the marks";
    }
    if (place.reason) {
        cli_remark("%s:%" PRId64 ": conflict: %s; %s", place.file, place.line ? place.line : 1,
                   place.reason, place.remedy);
        cli_place_write(stdout, &place);
        merge->conflicts++;
    }
    content_free(&marked);
    return place.reason != NULL;
}

/* What cannot be marked inside the file is marked beside it. */
static void conflict_beside(struct merge *merge, const char *path, const struct content *theirs)
{
    static const char note[] = "Upstream removed this file, which you had edited.\n";
    struct content removed = {PLAIN, 0644, note, strlen(note), "", {0}};
    char *beside = cli_format("%s.conflict", path);
    content_place(merge->tree, beside, theirs->kind == ABSENT ? &removed : theirs);
    record_port(merge, path, theirs, beside);
    report_if_open(merge, entry_find(merge->manifest, path));
    free(beside);
}

/* ---- One file */

static void remove_output(struct merge *merge, const char *path)
{
    char *file = cli_format("%s/%s", merge->tree->output, path);
    if (unlink(file) != 0)
        cli_die("%s: %m", file);
    merge->removed++;
    free(file);
}

/* `target` is the path of `ours`, which the user may have renamed. */
static void merge_changes(struct merge *merge, const struct entry *last, const char *target,
                          const struct content *ours, const struct content *theirs)
{
    const struct tree *tree = merge->tree;
    struct content base, result = nothing;
    base_load(tree, last, &base);
    bool is_port_same = content_is(theirs, last->kind, last->hash), is_clean = true;
    const struct content *outcome = &result;
    if (is_port_same || content_is(ours, theirs->kind, theirs->hash))
        outcome = ours;
    else if (content_is(ours, last->kind, last->hash))
        outcome = theirs;
    else if (content_is_text(ours) && content_is_text(theirs))
        is_clean = merge_texts(tree, ours, &base, theirs, &result);
    else
        outcome = NULL;

    if (outcome) {
        struct content placed = *outcome;
        placed.mode = ours->kind == last->kind && ours->mode != last->mode && ours->kind == PLAIN
                          ? ours->mode
                          : theirs->mode;
        struct entry entry = entry_of(last->path, theirs, is_clean ? "" : target);
        bool is_replaced = outcome != ours || (ours->kind == PLAIN && placed.mode != ours->mode);
        if (placed.kind == ABSENT && ours->kind != ABSENT)
            remove_output(merge, target);
        else if (is_replaced && ours->kind == ABSENT)
            content_place(tree, target, &placed);
        if (is_replaced && placed.kind != ABSENT && ours->kind != ABSENT) {
            content_prepare(tree, target, &placed);
            rename_and_record(merge, NEXT_FILE, target, &entry, 1);
        } else {
            record(merge, &entry);
        }
        merge->written += outcome == theirs && theirs->kind != ABSENT;
        merge->merged += outcome == &result && is_clean;
        report_if_open(merge, entry_find(merge->manifest, last->path));
    } else {
        conflict_beside(merge, last->path, theirs);
    }
    content_free(&base);
    content_free(&result);
}

static void update_file(struct merge *merge, const char *path, const struct content *theirs)
{
    const struct tree *tree = merge->tree;
    const struct entry *last = entry_find(merge->manifest, path);
    if (!last)
        last = entry_set(&merge->manifest, &(struct entry){.path = (char *)path, .kind = ABSENT});
    bool is_port_same = content_is(theirs, last->kind, last->hash);
    /* An open conflict keeps its base, so what upstream does meanwhile is merged afterwards. */
    if (report_if_open(merge, last) ||
        (is_port_same && theirs->mode == last->mode && !*last->conflict))
        return;
    struct content ours = nothing;
    if (!is_way_clear(tree, path)) {
        trouble(merge, path, "is not updated: in the port, a link or a file replaces its folder");
    } else if (!content_load(tree->output, path, &ours)) {
        trouble(merge, path, strerror(errno));
    } else {
        const char *moved = NULL;
        if (ours.kind == ABSENT && last->kind == PLAIN && theirs->kind == PLAIN && !is_port_same)
            moved = find_moved_output(merge, path);
        if (moved && !content_load(tree->output, moved, &ours))
            cli_die("%s: %m", moved);
        base_keep(tree, path, theirs);
        merge_changes(merge, last, moved ? moved : path, &ours, theirs);
    }
    content_free(&ours);
}

/* A file that its porter refused keeps its last port; without one, it is copied as it is. */
static void update_planned(struct merge *merge, const struct entry *planned)
{
    const struct entry *last = entry_find(merge->manifest, planned->path);
    struct content theirs;
    if (load_ported(merge, planned, &theirs)) {
        update_file(merge, planned->path, &theirs);
    } else if (planned->kind != TO_PORT) {
        trouble(merge, planned->path, strerror(errno));
    } else if (last && last->kind == PLAIN) {
        trouble(merge, planned->path, "was not ported, and stays as it was in the output");
    } else if (content_load(merge->tree->source, planned->path, &theirs)) {
        trouble(merge, planned->path, "was not ported, and is copied as it is");
        update_file(merge, planned->path, &theirs);
    }
    content_free(&theirs);
}

static void update_folder(struct merge *merge, const struct entry *planned)
{
    const struct entry *last = entry_find(merge->manifest, planned->path);
    if (last && last->kind == FOLDER && last->mode == planned->mode)
        return;
    char *folder = cli_format("%s/%s", merge->tree->output, planned->path);
    char *inside = cli_format("%s/", planned->path);
    if (is_way_clear(merge->tree, inside)) {
        struct gp_error err;
        cli_check(gp_folder_make(folder, 0777, &err), &err);
        /* The owner must be able to write, or nothing could be ported into it. */
        if (chmod(folder, planned->mode | S_IRWXU) != 0)
            cli_die("%s: %m", folder);
        record(merge, planned);
    }
    free(folder);
    free(inside);
}

/* ---- The tree */

static bool is_out_of_sight(const struct merge *merge, const char *path)
{
    char *part = cli_format("%s", path);
    bool is_hidden = false;
    for (char *end = part + strlen(part); end && !is_hidden; end = strrchr(part, '/')) {
        *end = '\0';
        const struct entry *planned = entry_find(merge->plan, part);
        is_hidden = planned && planned->kind == UNREADABLE;
    }
    free(part);
    return is_hidden;
}

static int compare_paths_backwards(const struct entry *a, const struct entry *b)
{
    return strcmp(b->path, a->path);
}

/* Files go before their folders, and before anything of another kind takes their place. */
static void follow_removals(struct merge *merge)
{
    HASH_SORT(merge->manifest, compare_paths_backwards);
    for (struct entry *last = merge->manifest; last; last = last->hh.next) {
        const struct entry *planned = entry_find(merge->plan, last->path);
        if ((planned && (planned->kind == FOLDER) == (last->kind == FOLDER)) ||
            is_out_of_sight(merge, last->path))
            continue;
        if (last->kind != FOLDER) {
            update_file(merge, last->path, &nothing);
            continue;
        }
        char *folder = cli_format("%s/%s", merge->tree->output, last->path);
        if (is_way_clear(merge->tree, last->path))
            rmdir(folder); /* which fails, rightly, if the user keeps something there */
        record_port(merge, last->path, &nothing, "");
        free(folder);
    }
}

/* The porters also make files of their own, such as the compatibility headers. */
static void plan_additions(struct merge *merge)
{
    char *stage = cli_format("%s/stage", merge->tree->work);
    FTS *fts = cli_need(fts_open((char *[]){stage, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    for (FTSENT *node; (node = fts_read(fts));) {
        if (node->fts_level == 0 || (node->fts_info != FTS_F && node->fts_info != FTS_D) ||
            cli_name_matches(node->fts_name, ".gpuport-*.tmp"))
            continue;
        struct entry entry = {.path = node->fts_path + strlen(stage) + 1,
                              .kind = node->fts_info == FTS_F ? TO_PORT : FOLDER,
                              .mode = node->fts_statp->st_mode & 0777};
        if (!entry_find(merge->plan, entry.path))
            entry_set(&merge->plan, &entry);
    }
    fts_close(fts);
    free(stage);
}

/* With no record of a port, files in the way are not edits of it, and get no conflict marks. */
static void refuse_strangers(const struct merge *merge)
{
    for (const struct entry *planned = merge->plan; planned; planned = planned->hh.next) {
        struct content ours, theirs = nothing;
        if (content_load(merge->tree->output, planned->path, &ours) && ours.kind != ABSENT &&
            load_ported(merge, planned, &theirs) && !content_is(&ours, theirs.kind, theirs.hash))
            cli_die("%s/%s: exists, and is not from an earlier port; name an empty folder",
                    merge->tree->output, planned->path);
        content_free(&ours);
        content_free(&theirs);
    }
}

/*
 * A porter refuses only what is binary or too large. Any other gap in the stage is a fault of the
 * host, and a merge would take it for a removal or miss a rename.
 */
static void refuse_gaps(const struct merge *merge)
{
    for (const struct entry *planned = merge->plan; planned; planned = planned->hh.next) {
        char *staged = cli_format("%s/stage/%s", merge->tree->work, planned->path);
        struct content source = nothing;
        if (planned->kind == TO_PORT && access(staged, F_OK) != 0 &&
            content_load(merge->tree->source, planned->path, &source) && content_is_text(&source) &&
            (is_source_name(planned->path) || source.size <= BUILD_FILE_BYTES))
            cli_die("%s: was not ported, so the port stays as it was; mend the fault above and "
                    "run again, or pass --exclude",
                    planned->path);
        content_free(&source);
        free(staged);
    }
}

static void merge_into_output(struct merge *merge)
{
    char *bases = cli_format("%s/base", merge->tree->state);
    struct gp_error err;
    bool is_rerun = journal_open(merge);
    if (is_rerun) {
        refuse_gaps(merge);
    } else {
        refuse_strangers(merge);
        merge->journal = state_save(merge->tree, "manifest", NULL);
    }
    cli_check(gp_folder_make(bases, 0777, &err), &err);
    follow_renames(merge);
    follow_removals(merge);
    for (const struct entry *planned = merge->plan; planned; planned = planned->hh.next) {
        if (planned->kind == FOLDER)
            update_folder(merge, planned);
        else if (planned->kind != UNREADABLE)
            update_planned(merge, planned);
    }
    journal_close(merge);
    bases_prune(merge->tree, merge->manifest);
    if (is_rerun)
        cli_remark("%" PRId64 " updated, %" PRId64 " merged with your edits, %" PRId64
                   " renamed, %" PRId64 " removed, %" PRId64 " in conflict",
                   merge->written, merge->merged, merge->renamed, merge->removed, merge->conflicts);
    free(bases);
}

/* What was ported is the file as it stood, edits included, so there is nothing to merge. */
static void replace_in_place(struct merge *merge, const struct entry *planned)
{
    const struct tree *tree = merge->tree;
    struct content ours = nothing, theirs = nothing;
    char *backup = cli_format("%s.prehip", planned->path);
    if (!load_ported(merge, planned, &theirs) || !is_way_clear(tree, planned->path) ||
        !content_load(tree->output, planned->path, &ours)) {
        trouble(merge, planned->path, "was not ported, and stays as it is");
    } else if (!content_is(&ours, PLAIN, theirs.hash)) {
        if (ours.kind == PLAIN && !entry_find(merge->plan, backup) &&
            strncmp(backup, COMPAT_FOLDER "/cuda/", strlen(COMPAT_FOLDER "/cuda/")) != 0)
            content_place(tree, backup, &ours);
        content_place(tree, planned->path, &theirs);
    }
    content_free(&ours);
    content_free(&theirs);
    free(backup);
}

static void count_changes(const struct merge *merge)
{
    int64_t sources = 0, builds = 0, added = 0;
    for (const struct entry *planned = merge->plan; planned; planned = planned->hh.next) {
        struct content source = nothing, ported = nothing;
        if (planned->kind == TO_PORT && load_ported(merge, planned, &ported) &&
            content_load(merge->tree->source, planned->path, &source) &&
            !content_is(&source, PLAIN, ported.hash))
            ++*(source.kind == ABSENT           ? &added
                : is_source_name(planned->path) ? &sources
                                                : &builds);
        content_free(&source);
        content_free(&ported);
    }
    write_fact(merge->tree, "changes",
               "source files: %" PRId64 "; build files: %" PRId64 "; files added: %" PRId64,
               sources, builds, added);
}

int merge_tree(const struct tree *tree)
{
    struct merge merge = {.tree = tree};
    char *plan = cli_format("%s/plan", tree->work);
    if (!entries_read(plan, &merge.plan))
        cli_die("%s: is missing; run port-tree plan first", plan);
    cli_place_header(stdout, false);
    plan_additions(&merge);
    count_changes(&merge);
    if (!tree->is_in_place)
        merge_into_output(&merge);
    for (const struct entry *planned = merge.plan; planned; planned = planned->hh.next) {
        if (tree->is_in_place && planned->kind == TO_PORT)
            replace_in_place(&merge, planned);
        merge.troubles += planned->kind == UNREADABLE;
    }
    entries_free(&merge.plan);
    entries_free(&merge.manifest);
    entries_free(&merge.moves);
    free(plan);
    return merge.troubles ? CLI_TROUBLE : merge.conflicts ? CLI_NEGATIVE : CLI_DONE;
}
