/* Candidates and builds, each kept once for all problems, so that pointers to them compare. */
#ifndef KTUNE_CATALOG_H
#define KTUNE_CATALOG_H

#include "cli/cli.h"
#include "gen/gen.h"

#define uthash_fatal(message) cli_die("%s", message)
#include <uthash.h>

/* A config, or else a user's kernel file, or else a point of a T1 problem. */
struct candidate {
    struct gp_config config;
    char *kernel;
    const char *settings; /* of a T1 point, as NAME=VALUE words; else "" */
    bool is_wrong;        /* on some problem, so that it may win none */
    UT_hash_handle hh;
};

enum build_state { UNBUILT, BUILDING, BUILT, BROKEN };

struct build {
    uint64_t key;
    enum build_state state;
    UT_hash_handle hh;
};

/* A zeroed catalog is empty. */
struct catalog {
    struct candidate *configs, *kernels;
    struct build *builds;
};

struct candidate *catalog_config(struct catalog *catalog, const struct gp_config *config);

/* What a job or a result names: null if nothing, or if its config is malformed, as `err` says. */
struct candidate *catalog_read(struct catalog *catalog, const struct gp_row *row,
                               struct gp_error *err);

struct build *catalog_build(struct catalog *catalog, const struct gp_problem *problem,
                            const struct candidate *candidate);

void catalog_free(struct catalog *catalog);

bool is_t1_file(const char *path);

/* Sets the columns `config` and `kernel`. A null candidate is the library's own choice. */
void candidate_write(const struct candidate *candidate, struct gp_row *row);

/* Sets a cell for each NAME=VALUE word of a config or of settings. */
void settings_read(const char *text, struct gp_row *row);

/* A growing list of candidates. A zeroed one is empty. */
struct candidates {
    struct candidate **items;
    size_t count;
};

void candidates_add(struct candidates *list, struct candidate *candidate);

/* Makes room for one more item in an array that only this function has allocated. */
void *make_room(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
