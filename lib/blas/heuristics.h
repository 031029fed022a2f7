/* Files of trees, with their leaves parsed into configs. */
#ifndef GP_BLAS_HEURISTICS_H
#define GP_BLAS_HEURISTICS_H

#include "gen/gen.h"
#include "mlgo/mlgo.h"

struct gp_heuristics_file {
    char *name;
    struct gp_mlgo mlgo;
    struct gp_config **configs; /* by tree, then by leaf; null for one of Arm's trees */
};

/* Zeroed, it holds no file. */
struct gp_heuristics {
    struct gp_heuristics_file *files;
    size_t count;
};

/* Add a file, the *.mlgo files of a folder, or a file in memory. A bad config is refused too. */
enum gp_status gp_heuristics_add(struct gp_heuristics *heuristics, const char *path,
                                 struct gp_error *err);
enum gp_status gp_heuristics_add_text(struct gp_heuristics *heuristics, const char *name,
                                      const char *text, size_t size, struct gp_error *err);
void gp_heuristics_free(struct gp_heuristics *heuristics);

/* What the trees say of one problem. It points into them. */
struct gp_pick {
    struct gp_config config;
    const struct gp_heuristics_file *file;
    const struct gp_tree *tree; /* null if none matches */
    char reason[512];
};

/*
 * The config of the tree that best matches the device, or of Arm's trees for its architecture.
 * GP_MISS if there is none. A device with no compute units is only a name, and gets the leaf as it
 * stands. For a real one the config is suited to the problem; GP_UNFIT if the tree has none that
 * fits, or knows nothing of such a shape.
 */
enum gp_status gp_heuristics_pick(const struct gp_heuristics *heuristics,
                                  const struct gp_problem *problem, const struct gp_device *device,
                                  struct gp_pick *pick, struct gp_error *err);

/* For gp_heuristics_pick: the leaf's config, or a nearby winner that suits the problem better. */
enum gp_status gp_pick_nearest(const struct gp_config *configs, const struct gp_node *leaf,
                               const struct gp_problem *problem, const struct gp_device *device,
                               struct gp_pick *pick, struct gp_error *err);

/* The family that each of Arm's gemm-config trees sizes, by enum gp_tree_kind. */
extern const enum gp_family gp_arm_families[GP_TREE_TYPE];

/* The config that a leaf of one of Arm's gemm-config trees stands for. */
enum gp_status gp_config_from_arm(enum gp_tree_kind kind, const int *fields,
                                  struct gp_config *config, struct gp_error *err);

/* The reverse. False if the config is of another family. */
bool gp_config_to_arm(const struct gp_config *config, enum gp_tree_kind *kind, int *fields);

#endif
