/* Statistics in the forms of hipify-clang and hipify-perl. See hipify(1). */
#ifndef HIPIFY_STATS_H
#define HIPIFY_STATS_H

#include "rules.h"

#include <stdio.h>

enum side { CONVERTED, UNCONVERTED, SIDES };
enum section { BY_TYPE, BY_API, BY_NAME, SECTIONS };

/* A zeroed one is empty. */
struct stats {
    struct tally *tallies[SIDES][SECTIONS];
    int64_t references[SIDES];
    int64_t replaced_bytes, total_bytes, changed_lines, total_lines, warnings;
    int64_t files, converted_files;
    double seconds;
    bool failed;
};

enum stats_form { STATS_TEXT, STATS_CSV, STATS_PERL };

struct stats_printer {
    FILE *out; /* null prints nothing */
    enum stats_form form;
    bool is_2018;
    const struct rules *rules;
};

void stats_count(struct stats *stats, enum side side, const char *type, const char *api,
                 const char *name);

/* Adds one file's statistics to `total`. */
void stats_add(struct stats *total, const struct stats *file);
void stats_free(struct stats *stats);

void stats_print_file(const struct stats_printer *printer, const char *path, struct stats *stats);
void stats_print_total(const struct stats_printer *printer, struct stats *total);

/* Closes a stream of open_memstream, or dies because memory ran out. */
void close_text(FILE *stream);

#endif
