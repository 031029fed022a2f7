/* Walking a source tree, and bringing its port up to date. Host faults end the program. */
#ifndef PORT_TREE_H
#define PORT_TREE_H

#include "cli/place.h"

#include <sys/types.h>

#define uthash_fatal(message) cli_die("%s", message)
#include <uthash.h>

#define STATE_FOLDER ".gpuport"
#define COMPAT_FOLDER "gpuport_compat"
#define NEXT_FILE STATE_FOLDER "/next"

enum { HASH_DIGITS = 32, TEXT_BYTES = 64 << 20, BUILD_FILE_BYTES = 16 << 20 };

/* The letters are stored. */
enum kind {
    ABSENT = '-',
    FOLDER = 'd',
    LINK = 'l',
    PLAIN = 'f',
    TO_PORT = 'p',    /* only in the plan: a file whose port is in the stage */
    UNREADABLE = 'u', /* only in the plan: what was ported of it before must stay */
};

/* A path as the plan found it in the source, or as the manifest says that it was last ported. */
struct entry {
    char *path;
    enum kind kind;
    mode_t mode;
    char hash[HASH_DIGITS + 1];
    char *conflict; /* the file that marks its open conflict, or "" */
    UT_hash_handle hh;
};

/* A file's bytes or a link's target. */
struct content {
    enum kind kind;
    mode_t mode;
    const char *data;
    size_t size;
    char hash[HASH_DIGITS + 1];
    struct timespec changed;
};

/* The folders of one run. All are absolute; `source` and `output` are the same when in place. */
struct tree {
    char *source, *output, *state, *work;
    bool is_in_place;
    struct timespec started;
    char *excluded; /* an argz list of globs */
    size_t excluded_size;
};

struct merge {
    const struct tree *tree;
    struct entry *plan, *manifest, *moves;
    FILE *journal;
    int64_t written, merged, removed, renamed, conflicts, troubles;
};

/* entries.c: lists of entries, in memory and on disk. The last record of a path counts. */
struct entry *entry_find(struct entry *entries, const char *path);
struct entry *entry_set(struct entry **entries, const struct entry *entry);
void entry_write(FILE *out, const struct entry *entry);
bool entries_read(const char *file, struct entry **entries); /* false if there is no such file */
FILE *entries_create(const char *file);
void entries_free(struct entry **entries);
void close_or_die(FILE *out, const char *file);

/* content.c. Loading never follows a link, and is false with errno set if it cannot read. */
bool content_load(const char *folder, const char *path, struct content *content);
/* The first `limit` bytes of a file, or "" if it cannot be read. The caller frees them. */
char *text_load(const char *folder, const char *path, size_t limit);
void content_set_link(struct content *content, const char *target);
void content_free(struct content *content);
bool content_is_text(const struct content *content);
bool content_is(const struct content *content, enum kind kind, const char *hash);
/* Replaces `path` in the output, in one step. */
void content_place(const struct tree *tree, const char *path, const struct content *content);
/* Its two halves: writing NEXT_FILE, to become `path`, and renaming within the output. */
void content_prepare(const struct tree *tree, const char *path, const struct content *content);
void output_rename(const struct tree *tree, const char *from, const char *to);
/* The texts of the last port are kept by hash, as the bases of the next merge. */
void base_keep(const struct tree *tree, const char *path, const struct content *content);
void base_load(const struct tree *tree, const struct entry *entry, struct content *content);
void bases_prune(const struct tree *tree, struct entry *manifest);

/* plan.c */
void plan_tree(const struct tree *tree);
bool is_skipped_folder(const char *path);
bool is_source_name(const char *path);
/* Writes facts about the run, as stats-merge reads them, to a file of the work folder. */
void write_fact(const struct tree *tree, const char *fact, const char *format, ...) GP_PRINTF(3, 4);

/* switches.c. An entry is a build file, and its `conflict` is "SYSTEM SWITCH". */
struct switches {
    struct entry *amd, *nvidia;
};
void find_switches(const struct tree *tree, const char *path, struct switches *switches);
/* Whether the build file at `path` is part of a build that already serves AMD GPUs. */
bool has_amd_switch(const struct switches *switches, const char *path);
const struct entry *topmost_switch(const struct entry *found);
void write_switches(FILE *out, const struct entry *found, const char *vendor);

/* backend.c. Paths are borrowed. Until it is settled, every source is uncovered. */
enum coverage { UNCOVERED, COVERED, STAYS };
struct backend {
    struct source *sources, *names;
    const char *shim; /* the first one, or null */
    char *macro;      /* that chooses HIP in the sources, or null */
};
void backend_add(struct backend *backend, const struct tree *tree, const char *path);
void backend_settle(struct backend *backend);
enum coverage backend_coverage(const struct backend *backend, const char *path, bool *is_a_shim);
void backend_free(struct backend *backend);

/* foreign.c: writes a place if `path` holds CUDA that nothing here ports. */
void report_foreign(const struct tree *tree, const char *path);

/* journal.c: the manifest and the other lists in the state folder. */
bool journal_open(struct merge *merge); /* false if there is no earlier port */
void journal_close(struct merge *merge);
void record(struct merge *merge, const struct entry *entry);
/* Renames within the output, if `from` exists, and records: both or neither, even if killed. */
void rename_and_record(struct merge *merge, const char *from, const char *to,
                       const struct entry *entries, size_t count);
/* Replaces a list in one step, and returns it, open for more records. */
FILE *state_save(const struct tree *tree, const char *name, const struct entry *entries);
bool state_read(const struct tree *tree, const char *name, struct entry **entries);
void state_remove(const struct tree *tree, const char *name);

/* likeness.c: gives each file of the manifest its heir among `candidates`, unless in doubt. */
struct pair {
    const struct entry *lost;
    const char *heir;
};
typedef bool content_loader(const struct merge *, const struct entry *, struct content *);
void find_heirs(const struct merge *merge, struct pair *pairs, size_t count,
                const struct entry *candidates, content_loader *load);

/* renames.c */
void follow_renames(struct merge *merge);
/* The name that the user has given to `path`, or null. */
const char *find_moved_output(const struct merge *merge, const char *path);

/* merge.c */
int merge_tree(const struct tree *tree);
/* The new port of a path of the plan. */
bool load_ported(const struct merge *merge, const struct entry *planned, struct content *content);
bool is_way_clear(const struct tree *tree, const char *path);

/* text_merge.c: false if the result has conflicts, which are marked. */
bool merge_texts(const struct tree *tree, const struct content *ours, const struct content *base,
                 const struct content *theirs, struct content *result);
const char *find_conflict_mark(const struct content *content);

#endif
