/* Compiling the files of a ported tree for an AMD GPU. The working folder is the tree's root. */
#ifndef PORT_CHECK_H
#define PORT_CHECK_H

#include "diagnosis.h"

#define uthash_fatal(message) cli_die("%s", message)
#include <uthash.h>

enum { SOURCE_BYTES = 64 << 20 };

/* A list of words, kept with glibc's argz functions. A zeroed list is empty. */
struct words {
    char *text;
    size_t size;
};

#define EACH_WORD(word, list) for (char *(word) = NULL; ((word) = next_word(list, word));)

/* A source of the tree. */
struct source {
    char *path;
    struct source *namesake; /* the next source whose last part is the same */
    bool is_unit;            /* to be compiled */
    bool is_device;          /* as HIP, rather than as plain C or C++ */
    bool is_listed;          /* in compile_commands.json, which gave `flags` */
    struct words flags;
    char *failure;             /* the compiler's messages, until all units are done */
    const struct source *host; /* a unit that includes it, and compiles */
    size_t visit;              /* the last search for headers that read it */
    UT_hash_handle hh, by_name;
};

struct check {
    struct source *sources, *names;
    struct words compiler;   /* the program, and where ROCm is */
    struct words user_flags; /* -I, -D and the like, which come first */
    struct words switches;   /* that have been guessed, and named */
    const char *arch, *logs;
    char *root;
    int jobs;
};

/* sources.c */
void add_word(struct words *list, const char *format, ...) GP_PRINTF(2, 3);
char *next_word(const struct words *list, const char *word);
void read_sources(struct check *check);
struct source *find_source(const struct check *check, const char *path);
void choose_units(struct check *check);
void free_sources(struct check *check);

/* commands.c: takes the flags of the sources that a compile_commands.json lists. */
void read_commands(struct check *check, const char *file);

/* headers.c: gives a unit the include folders and switches for HIP that its lines call for. */
void guess_flags(struct check *check, struct source *unit);

/* macros.c: gives a unit the macros and the standard that the build files above it set. */
void take_build_flags(struct source *unit);

/* compile.c */
void find_compiler(struct check *check, const char *name);
/* Writes a row for each unit, and returns how many there are and how many compile. */
void compile_units(struct check *check, int64_t *count, int64_t *compiled);

/* verdict.c: writes the row of a unit that failed with the messages in `log`, which it cuts up. */
void write_verdict(const struct check *check, const struct source *unit, char *log);
/* The same for one that compiled, from the files that it read. False if it used a header of CUDA's.
 */
bool write_success(const struct source *unit, const struct words *dependencies);
/* The same for one that compiles only as part of its host. */
void write_included(const struct source *unit);

#endif
