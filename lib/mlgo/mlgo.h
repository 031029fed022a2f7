/* DotMLGO decision trees, with gpuport's extension. See gpuport-mlgo(5). */
#ifndef GP_MLGO_H
#define GP_MLGO_H

#include "problem/device.h"
#include "problem/problem.h"

#include <stdio.h>

#define GP_MLGO_MOST_BYTES ((size_t)1 << 31)
enum {
    GP_MLGO_VERSION = 1,      /* of the extension */
    GP_MLGO_MOST_TREES = 100, /* without the extension */
    GP_MLGO_MOST_NODES = 100000,
    GP_MLGO_MOST_DEPTH = 1001, /* branches on a query's path */
    GP_MLGO_MOST_FIELDS = 9,
};

/* What a tree decides. The first three are also the answers of a gemm-type tree. */
enum gp_tree_kind {
    GP_TREE_NATIVE,
    GP_TREE_RESHAPED_ONLY_RHS,
    GP_TREE_RESHAPED,
    GP_TREE_TYPE,
    GP_TREE_CONFIG, /* the extension's */
};

enum gp_tree_feature {
    GP_BY_M,
    GP_BY_N,
    GP_BY_K,
    GP_BY_B,
    GP_BY_R_MN,
    GP_BY_R_MK,
    GP_BY_R_NK,
    GP_BY_R_MNK,
    GP_BY_WORKLOAD,
    GP_ARM_FEATURES, /* the rest need the extension */
    GP_BY_MNKB = GP_ARM_FEATURES,
    GP_BY_ALIGN,
    GP_BY_TAPS,
    GP_BY_R_IO,
    GP_FEATURES,
    GP_LEAF = GP_FEATURES,
};

enum gp_comparison { GP_LESS, GP_AT_MOST, GP_EQUAL, GP_AT_LEAST, GP_GREATER };

/* Null-terminated, and indexed by their enums. */
extern const char *const gp_tree_kind_names[], *const gp_arm_kernel_names[];
extern const char *const gp_feature_names[], *const gp_comparison_names[];

/* For each of Arm's kernels, the null-terminated names of a leaf's fields, which are config keys.
 */
extern const char *const gp_arm_fields[][GP_MLGO_MOST_FIELDS + 1];
/* How many of those are sizes. The rest are flags. */
extern const int gp_arm_sizes[];

/* What tells the extension's trees apart, and where their times were measured. */
enum gp_label {
    GP_LABEL_OP,
    GP_LABEL_DTYPE,
    GP_LABEL_TRANS_A,
    GP_LABEL_TRANS_B,
    GP_LABEL_SIDE,
    GP_LABEL_LAYOUT,
    GP_LABEL_FORMAT,    /* if it is absent, the tree is for no format */
    GP_LABEL_WINOGRAD,  /* likewise, for convolutions that may not use Winograd */
    GP_LABEL_HALF,      /* and for problems that may not use half arithmetic */
    GP_LABEL_OUT_DTYPE, /* from here on, a label need not be the problem's */
    GP_LABEL_EPILOGUE,
    GP_LABEL_DEVICE,
    GP_LABEL_ARCHITECTURE,
    GP_LABEL_VENDOR,
    GP_LABEL_DRIVER,
    GP_LABEL_GENERATOR,
    GP_LABEL_COLD,
    GP_LABELS,
};
extern const char *const gp_label_names[];

struct gp_node {
    float threshold;
    uint8_t feature, comparison;
    uint32_t next[2]; /* indexes of the nodes for true and false; in a leaf, next[0] is its own */
    uint32_t id, line;
};

struct gp_leaf {
    int fields[GP_MLGO_MOST_FIELDS]; /* Arm's; that of gemm-type is an enum gp_tree_kind */
    uint32_t line;
    char *config; /* the extension's */
};

/* A row-major shape on which a leaf's config was measured. */
struct gp_sample {
    uint32_t size[4]; /* m, n, k, batch */
    float time_ms;
    uint32_t leaf;
    char *words; /* the problem's KEY=VALUE words, if sizes and labels do not tell it; or null */
};

/* Owns all that it points to. The root is nodes[0]. */
struct gp_tree {
    uint32_t id, line;
    enum gp_tree_kind kind;
    char *ip; /* with `dtype` and `kind`, the key of one of Arm's trees */
    size_t ip_length;
    enum gp_dtype dtype;
    char *labels[GP_LABELS]; /* the key of a GP_TREE_CONFIG; null matches anything */
    struct gp_node *nodes;
    struct gp_leaf *leaves;
    struct gp_sample *samples;
    size_t node_count, leaf_count, sample_count;
};

/* Zeroed, it holds no tree. */
struct gp_mlgo {
    int version; /* 0 for plain DotMLGO */
    struct gp_tree *trees;
    size_t count;
    struct gp_tree **by_key; /* sorted; only the reader makes it */
};

/* On failure `mlgo` is as it was, and the message has `name`, a line and the cause. */
enum gp_status gp_mlgo_parse(const char *name, const char *text, size_t size, struct gp_mlgo *mlgo,
                             struct gp_error *err);

/* The caller checks the stream for errors. */
void gp_mlgo_write(const struct gp_mlgo *mlgo, FILE *out);

void gp_mlgo_free(struct gp_mlgo *mlgo);
void gp_tree_free(struct gp_tree *tree);

/* Orders trees by key; 0 if the keys are the same. */
int gp_tree_compare(const struct gp_tree *a, const struct gp_tree *b);

/* One of Arm's trees, in a file that was read. GP_MISS names the keys that the file holds. */
enum gp_status gp_mlgo_find(const struct gp_mlgo *mlgo, enum gp_tree_kind kind, const char *ip,
                            enum gp_dtype dtype, const struct gp_tree **tree, struct gp_error *err);

/* GP_MISS, for the key that `wanted` describes, naming the keys that the file holds. */
enum gp_status gp_mlgo_miss(const struct gp_mlgo *mlgo, const char *wanted, struct gp_error *err);

/* Sets the labels that a problem has, as columns of `row`. */
void gp_label_problem(const struct gp_problem *problem, struct gp_row *row);

/*
 * How well a GP_TREE_CONFIG suits the labels in `wanted`: 0 if it does not, and else more for the
 * same device than for its architecture, and more for that than for its vendor.
 */
int gp_tree_match(const struct gp_tree *tree, const struct gp_row *wanted);

/* Every feature, in Arm's arithmetic. A problem is taken in its row-major form. */
void gp_features_of_sizes(const uint32_t size[4], float features[GP_FEATURES]);
void gp_features_of_problem(const struct gp_problem *problem, float features[GP_FEATURES]);

bool gp_node_holds(const struct gp_node *branch, const float features[GP_FEATURES]);

/* The leaf that the features lead to; null if the path is longer than GP_MLGO_MOST_DEPTH. */
const struct gp_node *gp_tree_walk(const struct gp_tree *tree, const float features[GP_FEATURES]);

/* Short texts for people: a key, a threshold as a file has it, and a leaf's answer. */
void gp_tree_describe(const struct gp_tree *tree, char *text, size_t size);
enum { GP_THRESHOLD_TEXT = 64 };
void gp_threshold_format(float threshold, char text[GP_THRESHOLD_TEXT]);
void gp_leaf_format(enum gp_tree_kind kind, const struct gp_leaf *leaf, char *text, size_t size);

/* GP_INVALID, with the reason, if Arm's library would ignore this leaf or divide by it. */
enum gp_status gp_arm_allows(enum gp_tree_kind kind, enum gp_dtype dtype, const int *fields,
                             struct gp_error *err);

#endif
