/* mlgo-query's parts: answer.c answers rows, and show.c prints what a file holds. */
#ifndef QUERY_H
#define QUERY_H

#include "blas/heuristics.h"
#include "cli/cli.h"

struct settings {
    const char *device, *device_file;
    bool explains, falls_back;
};

/* Prints the answers. False if any was a miss. */
bool answer_rows(const struct gp_heuristics *heuristics, const struct settings *settings, int count,
                 char **operands);

/* The branches that these features take, and the leaf, on standard error. */
void show_path(const char *file, const struct gp_tree *tree, const float features[GP_FEATURES]);

/* Each prints all of the files. */
void show_check(const struct gp_heuristics *heuristics);
void show_list(const struct gp_heuristics *heuristics);
void show_leaves(const struct gp_heuristics *heuristics);
void show_dot(const struct gp_heuristics *heuristics);

#endif
