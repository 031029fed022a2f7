/* The command line, with the flags of hipify-perl and hipify-clang. See hipify(1). */
#ifndef HIPIFY_OPTIONS_H
#define HIPIFY_OPTIONS_H

#include "cli/cli.h"
#include "cli/place.h"

/* The name that the program was called by, which chooses its defaults. */
enum persona { AS_HIPIFY, AS_PERL, AS_CLANG };

enum action { PORT_FILES, PRINT_INCLUDE_DIR, PRINT_RULES_ID, PRINT_VERSIONS };

struct words {
    char **items;
    int count;
};

struct options {
    enum persona persona;
    enum action action;
    struct words files, include_dirs, rule_dirs, muted, excluded_files, excluded_dirs, shims;

    int hip_version; /* as version_parse gives it */
    int capability;  /* that an AMD GPU is taken to have, as __CUDA_ARCH__ gives it */
    bool roc, miopen, launch_macro;

    const char *output, *flat_dir, *tree, *compat_dir;
    bool in_place, no_backup, no_output;

    const char *stats_file, *warnings_file, *names_file;
    bool print_stats, stats_csv, stats_2018, quiet;
};

/* Dies on a misuse. */
void options_read(struct options *options, int argc, char **argv);
void options_free(struct options *options);

/* Adds a copy of the first `length` bytes of `word`. */
void words_add(struct words *words, const char *word, size_t length);
bool words_have(const struct words *words, const char *word);
void words_free(struct words *words);

enum { OLDEST_HIP = 502, NEWEST_HIP = 702 };

/*
 * An AMD GPU has what compute capability 6.0 has: shuffles, half precision, atomics on doubles
 * and warps in lockstep. What came later is mostly tensor cores and PTX.
 */
enum { DEFAULT_CAPABILITY = 600 };

/* "6.2" and "6.2.4" are 602. Anything else is -1. */
int version_parse(const char *text);

bool has_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);

/* Whether the first `length` bytes of `word` are one of the blank-separated `words`. */
bool has_word(const char *words, const char *word, size_t length);

#endif
