/* The rules of a DotMLGO file that lie beyond its grammar. A fault sets `line`, if it has one. */
#ifndef GP_MLGO_LINK_H
#define GP_MLGO_LINK_H

#include "mlgo/mlgo.h"

/* Sorts the trees into mlgo->by_key and `by_id`, which the caller frees, and refuses repeats. */
enum gp_status mlgo_index_trees(struct gp_mlgo *mlgo, struct gp_tree ***by_id, uint32_t *line,
                                struct gp_error *err);

struct gp_tree *mlgo_tree_with_id(struct gp_tree *const *by_id, size_t count, uint32_t id);

/* Turns the ids in each branch into indexes, and refuses nodes that are not one tree. */
enum gp_status mlgo_link_nodes(struct gp_tree *tree, uint32_t *line, struct gp_error *err);

#endif
