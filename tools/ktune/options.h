/* What the command line asks of ktune. */
#ifndef KTUNE_OPTIONS_H
#define KTUNE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_LEADERS = 16 };

/* Borrowed words, with a null after the last. A zeroed list is empty. */
struct words {
    const char **items;
    size_t count;
};

void words_add(struct words *words, const char *word);

struct options {
    double start;    /* of this process, by gp_clock_now */
    double budget;   /* seconds from `start` */
    bool has_budget; /* the command line gave a budget or a number of candidates */
    int64_t evals;   /* the most candidates for each problem */
    uint64_t seed;
    const char *log, *replay, *t4;
    unsigned families; /* as for gp_config_list */
    struct words candidates, hints;
    bool is_arm, is_cold, is_quiet;
    bool keeps_samples; /* rows get the columns that T4 has a place for */
    int64_t leaders, workers;
    int64_t part, parts; /* this run takes every `parts`th problem, from number `part` - 1 */
    const char *kbench, *device;
    struct words kbench_options; /* to pass on, beside the device */
};

#endif
