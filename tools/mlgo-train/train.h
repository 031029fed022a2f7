/* mlgo-train's parts: results.c reads, grow.c fits one tree, forest.c and arm.c fill a file. */
#ifndef TRAIN_H
#define TRAIN_H

#include "blas/heuristics.h"
#include "cli/cli.h"

struct settings {
    struct gp_row only; /* cells that a row must have */
    const char *ip;
    bool is_arm, is_quiet;
    int64_t most_leaves, folds;
    double tolerance;
};

/* The time of one answer on one shape. An answer is a config's index, or one of Arm's kernels. */
struct timing {
    uint32_t answer;
    float ms;
};

struct shape {
    float features[GP_FEATURES];
    uint32_t size[4]; /* row-major m, n, k, batch */
    char *words;      /* as in struct gp_sample; the group's */
    double count;
    float best_ms;
    float absent_ms;        /* assumed for an answer that was not measured here */
    struct timing *timings; /* by rising answer */
    size_t timing_count;
};

/* The shapes of one tree. */
struct group {
    struct gp_row labels;
    enum gp_dtype dtype;
    struct shape *shapes;
    size_t count;
};

struct results {
    struct group *groups; /* for one device, the most recently measured comes last */
    struct gp_config *configs;
    size_t group_count, config_count;
};

/* Dies on bad input, or if no row is of use. Rows in any order give the same results. */
void results_read(struct cli_input *input, const struct settings *settings,
                  struct results *results);
void results_free(struct results *results);
void group_free(struct group *group);

/* Sets best_ms and absent_ms from the timings. */
void shape_finish(struct shape *shape);

/* Null if the answer was not measured on the shape. */
const struct timing *shape_timing(const struct shape *shape, uint32_t answer);

/* Where a device's name tells them; else "". */
struct hardware {
    char architecture[32];
    const char *vendor;
};
struct hardware hardware_guess(const char *device);

struct lesson {
    const struct shape *shapes;
    size_t count, answer_count;
    int feature_count;
    const struct settings *settings;
    bool lacks_leaves; /* it is already known that not every shape can have its winner */
};

/*
 * Fills in the nodes of `tree`, and its leaves with each one's answer in fields[0]. False if the
 * leaves did not suffice to give each shape its winner.
 */
bool tree_grow(const struct lesson *lesson, struct gp_tree *tree);

/* The index of the leaf for a shape. */
uint32_t tree_leaf(const struct gp_tree *tree, const struct shape *shape);

/* Grows the tree, whose key is set, and reports its size and its losses on standard error. */
void tree_train(const struct lesson *lesson, struct gp_tree *tree);

void forest_train(const struct results *results, const struct settings *settings,
                  struct gp_mlgo *mlgo);
void arm_train(const struct results *results, const struct settings *settings,
               struct gp_mlgo *mlgo);

#endif
