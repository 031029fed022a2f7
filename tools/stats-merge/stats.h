/* The statistics of a port, as read from any number of files, and the ways to print them. */
#ifndef STATS_MERGE_H
#define STATS_MERGE_H

#include "cli/cli.h"

#define uthash_fatal(message) cli_die("%s", message)
#include <uthash.h>

/* A count for each name. A null pointer is the empty tally. */
struct tally {
    char *name;
    int64_t count;
    UT_hash_handle hh;
};

enum side { CONVERTED, UNCONVERTED, SIDES };
enum section { BY_TYPE, BY_API, BY_NAME, SECTIONS };

/* The first two are indexed by enum side. */
enum figure {
    CONVERTED_REFS,
    UNCONVERTED_REFS,
    REPLACED_BYTES,
    TOTAL_BYTES,
    CHANGED_LINES,
    TOTAL_LINES,
    CENTISECONDS,
    WARNINGS,
    FIGURES
};

/* Each figure's key in hipify's statistics, and its column in our table and JSON. */
extern const struct figure_name {
    const char *key, *column;
} figure_names[FIGURES];

/* Each section's heading in hipify's CSV and in its text, and its key in our JSON. */
extern const struct section_name {
    const char *csv, *text, *json;
} section_names[SECTIONS];

extern const char *const side_names[SIDES];
extern const char failure_line[];

struct record {
    char *file;
    bool failed;
    int64_t figures[FIGURES];
    struct tally *tallies[SIDES][SECTIONS];
    UT_hash_handle hh;
};

/* A line that needs a person, or with a `status`, what became of compiling `unit`. */
struct place {
    char *file, *name, *kind, *reason, *remedy, *source, *unit, *status;
    int64_t line;
};

struct places {
    struct place *items;
    size_t count;
};

/* In the order of the report. The first two need a person. */
enum harm { WRONG, STOPS_BUILD, SLOW, ADVICE, HARMS };
extern const struct harm_name {
    const char *key, *heading, *label;
    const char *kinds; /* of places, blank-separated */
} harm_names[HARMS];

enum fact { SWITCH, REPORT, PROJECT, TARGET, ROCM, GPU, CHANGES, BUILD, TEST, FACTS };
extern const struct fact_name {
    const char *key, *label;
} fact_names[FACTS];

/* One name, and everything that it holds up. */
struct blocker {
    const char *name;
    struct tally *files;
    int64_t references;         /* unconverted ones, by the statistics */
    const struct place *places; /* a run of report.places */
    size_t place_count;
    bool has_failed; /* at one of its places */
    enum harm harm;  /* the worst of its places */
    UT_hash_handle hh;
};

struct report {
    struct record *records;
    struct places places, checks;
    bool is_checked;        /* a table of port-check was given, even an empty one */
    char *facts[FACTS];     /* null if not given */
    struct tally *disputed; /* files whose statistics were given twice, with different figures */

    /* What report_finish adds. */
    struct record total;
    struct blocker *blockers;
    struct tally *places_by_file;
    int64_t files, failed_files, converted_files, changed_files, compiled, included,
        lack_dependency;
    int64_t files_by_harm[HARMS]; /* each file once, under its worst */
    int64_t blocked_files;        /* those of the first two */
};

/* Everything here dies when memory runs out or input is bad. */

void tally_add(struct tally **tally, const char *name, int64_t count);
int64_t tally_get(struct tally *tally, const char *name);
void tally_free(struct tally **tally);

void record_free(struct record *record);

/* The report takes `record`. Of two for one file it keeps the same one in either order. */
void report_add_record(struct report *report, struct record *record);

/* The report takes copies; null texts are empty. */
void report_add_place(struct report *report, const struct place *place);

void report_add_fact(struct report *report, const char *name, const char *value);
enum harm harm_of(const struct place *place);
/* Whether it was seen to fail, where the porters only foresee. */
bool is_failure(const struct place *place);

/* Sorts, drops what was given twice, and adds up. */
void report_finish(struct report *report);
void report_free(struct report *report);

double percent(int64_t part, int64_t whole);
double conversion_percent(const struct record *record);

/* `text` without the bytes that are not UTF-8, valid until the next call. */
const char *as_utf8(const char *text);

void read_input(struct report *report, const char *path);

void write_text(FILE *out, const struct report *report);
void write_csv(FILE *out, const struct report *report);
void write_table(FILE *out, const struct report *report);
void write_places(FILE *out, const struct report *report);
void write_summary(FILE *out, const struct report *report);
void write_json(FILE *out, const struct report *report);
void write_html(FILE *out, const struct report *report);

#endif
