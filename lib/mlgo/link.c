#include "mlgo/link.h"

#include "base/number.h"

#include <stdlib.h>

static int order(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int tree_ids(const void *a, const void *b)
{
    return order((*(struct gp_tree *const *)a)->id, (*(struct gp_tree *const *)b)->id);
}

static int tree_keys(const void *a, const void *b)
{
    return gp_tree_compare(*(struct gp_tree *const *)a, *(struct gp_tree *const *)b);
}

static int node_ids(const void *a, const void *b)
{
    return order(((const struct gp_node *)a)->id, ((const struct gp_node *)b)->id);
}

static enum gp_status sort_trees(struct gp_mlgo *mlgo, int (*compare)(const void *, const void *),
                                 const char *what, struct gp_tree ***sorted, uint32_t *line,
                                 struct gp_error *err)
{
    struct gp_tree **trees = *sorted = calloc(mlgo->count + 1, sizeof *trees);
    if (!trees)
        return gp_fail_memory(err);
    for (size_t i = 0; i < mlgo->count; i++)
        trees[i] = &mlgo->trees[i];
    qsort(trees, mlgo->count, sizeof *trees, compare);
    for (size_t i = 1; i < mlgo->count; i++)
        if (compare(&trees[i - 1], &trees[i]) == 0) {
            *line = (uint32_t)gp_max(trees[i - 1]->line, trees[i]->line);
            return gp_fail(err, "this entry has the %s of the one on line %d", what,
                           (int)gp_min(trees[i - 1]->line, trees[i]->line));
        }
    return GP_OK;
}

enum gp_status mlgo_index_trees(struct gp_mlgo *mlgo, struct gp_tree ***by_id, uint32_t *line,
                                struct gp_error *err)
{
    GP_TRY(sort_trees(mlgo, tree_ids, "id", by_id, line, err));
    return sort_trees(mlgo, tree_keys, "key", &mlgo->by_key, line, err);
}

struct gp_tree *mlgo_tree_with_id(struct gp_tree *const *by_id, size_t count, uint32_t id)
{
    const struct gp_tree *wanted = &(struct gp_tree){.id = id};
    struct gp_tree **found = bsearch(&wanted, by_id, count, sizeof *by_id, tree_ids);
    return found ? *found : NULL;
}

static enum gp_status sort_nodes(struct gp_tree *tree, uint32_t *line, struct gp_error *err)
{
    struct gp_node *nodes = tree->nodes;
    size_t sorted = 1;
    while (sorted < tree->node_count && nodes[sorted - 1].id < nodes[sorted].id)
        sorted++;
    if (sorted == tree->node_count)
        return GP_OK;
    qsort(nodes, tree->node_count, sizeof *nodes, node_ids);
    for (size_t i = 1; i < tree->node_count; i++)
        if (nodes[i - 1].id == nodes[i].id) {
            *line = (uint32_t)gp_max(nodes[i - 1].line, nodes[i].line);
            return gp_fail(err, "node %u is already defined on line %d", nodes[i].id,
                           (int)gp_min(nodes[i - 1].line, nodes[i].line));
        }
    return GP_OK;
}

static const struct gp_node *node_with_id(const struct gp_tree *tree, uint32_t id)
{
    if (id < tree->node_count && tree->nodes[id].id == id)
        return &tree->nodes[id];
    return bsearch(&(struct gp_node){.id = id}, tree->nodes, tree->node_count, sizeof *tree->nodes,
                   node_ids);
}

/* Breadth first, so that no depth can exhaust the stack. */
static enum gp_status visit(struct gp_tree *tree, uint32_t *queue, uint32_t *reached,
                            uint32_t *line, struct gp_error *err)
{
    reached[0] = true;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        struct gp_node *node = &tree->nodes[queue[head]];
        *line = node->line;
        for (int side = 0; side < 2 && node->feature != GP_LEAF; side++) {
            const struct gp_node *child = node_with_id(tree, node->next[side]);
            if (!child)
                return gp_fail(err, "node %u leads to node %u, which is not defined", node->id,
                               node->next[side]);
            uint32_t index = (uint32_t)(child - tree->nodes);
            if (reached[index])
                return gp_fail(err,
                               "node %u is reached a second time, from node %u; a tree has no "
                               "cycle and shares no node",
                               child->id, node->id);
            reached[index] = true;
            queue[tail++] = node->next[side] = index;
        }
    }
    for (size_t i = 0; i < tree->node_count; i++)
        if (!reached[i]) {
            *line = tree->nodes[i].line;
            return gp_fail(err, "node %u cannot be reached from node 0", tree->nodes[i].id);
        }
    return GP_OK;
}

enum gp_status mlgo_link_nodes(struct gp_tree *tree, uint32_t *line, struct gp_error *err)
{
    if (tree->node_count == 0)
        return gp_fail(err, "tree %u has no node", tree->id);
    GP_TRY(sort_nodes(tree, line, err));
    if (tree->nodes[0].id != 0)
        return gp_fail(err, "tree %u has no node 0, its root", tree->id);
    uint32_t *memory = calloc(2 * tree->node_count, sizeof *memory);
    if (!memory)
        return gp_fail_memory(err);
    enum gp_status status = visit(tree, memory, memory + tree->node_count, line, err);
    free(memory);
    return status;
}
