/* Graphs. An executable graph is a copy, whose nodes know which they were copied from. */
#include "graph.h"

struct graph {
    struct nodes nodes;
};

static size_t position(const struct nodes *nodes, const struct node *node)
{
    size_t i = 0;
    while (i < nodes->count && nodes->items[i] != node)
        i++;
    return i;
}

static void append(struct nodes *nodes, struct node *node)
{
    nodes->items = need(reallocarray(nodes->items, nodes->count + 1, sizeof node));
    nodes->items[nodes->count++] = node;
}

void nodes_add(struct nodes *nodes, struct node *node)
{
    if (position(nodes, node) == nodes->count)
        append(nodes, node);
}

static bool nodes_remove(struct nodes *nodes, const struct node *node)
{
    size_t i = position(nodes, node);
    if (i == nodes->count)
        return false;
    memmove(&nodes->items[i], &nodes->items[i + 1], (--nodes->count - i) * sizeof node);
    return true;
}

struct node *graph_add(struct graph *graph, const struct nodes *after, struct operation *operation)
{
    struct node *node = need(calloc(1, sizeof *node));
    *node = (struct node){*operation, .graph = graph, .index = graph->nodes.count};
    for (size_t i = 0; i < after->count; i++)
        nodes_add(&node->after, after->items[i]);
    append(&graph->nodes, node);
    return node;
}

int hipGraphCreate(struct graph **graph, unsigned flags)
{
    return flags ? fail(INVALID_VALUE) : ANSWER(graph, need(calloc(1, sizeof **graph)));
}

static void node_free(struct node *node)
{
    operation_free(&node->operation);
    free(node->after.items);
    free(node->arguments);
    free(node);
}

int hipGraphDestroy(struct graph *graph)
{
    if (!graph)
        return fail(INVALID_VALUE);
    for (size_t i = 0; i < graph->nodes.count; i++)
        node_free(graph->nodes.items[i]);
    free(graph->nodes.items);
    free(graph);
    return SUCCESS;
}
ALIAS(hipGraphExecDestroy, hipGraphDestroy);

struct graph *graph_clone(const struct graph *graph)
{
    struct graph *clone = need(calloc(1, sizeof *clone));
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct operation copy = operation_copy(&graph->nodes.items[i]->operation);
        graph_add(clone, &(struct nodes){0}, &copy)->original = graph->nodes.items[i];
    }
    for (size_t i = 0; i < clone->nodes.count; i++) {
        const struct nodes *after = &graph->nodes.items[i]->after;
        for (size_t j = 0; j < after->count; j++)
            append(&clone->nodes.items[i]->after, clone->nodes.items[after->items[j]->index]);
    }
    return clone;
}

/* Goes through the nodes in an order that the edges allow. False if they form a cycle. */
static bool traverse(struct graph *graph, bool performs)
{
    size_t left = graph->nodes.count;
    for (size_t i = 0; i < left; i++)
        graph->nodes.items[i]->is_done = false;
    for (size_t before = SIZE_MAX; left && left < before;) {
        before = left;
        for (size_t i = 0; i < graph->nodes.count; i++) {
            struct node *node = graph->nodes.items[i];
            bool is_ready = !node->is_done;
            for (size_t j = 0; j < node->after.count; j++)
                is_ready &= node->after.items[j]->is_done;
            if (is_ready && performs && !node->is_disabled)
                perform(&node->operation);
            node->is_done |= is_ready;
            left -= is_ready;
        }
    }
    return left == 0;
}

void graph_run(struct graph *graph)
{
    traverse(graph, true);
}

API hipGraphClone(struct graph **clone, struct graph *graph)
{
    return graph && traverse(graph, false) ? ANSWER(clone, graph_clone(graph))
                                           : fail(INVALID_VALUE);
}
ALIAS(hipGraphInstantiate, hipGraphClone);
ALIAS(hipGraphInstantiateWithFlags, hipGraphClone);
SUCCEEDS(hipGraphUpload)

API hipGraphLaunch(struct graph *graph, struct stream *stream)
{
    if (!graph)
        return fail(INVALID_VALUE);
    if (is_capturing(stream))
        return submit(stream, &(struct operation){CHILD, .data = graph_clone(graph)});
    graph_run(graph);
    return SUCCESS;
}

ALIAS(hipGraphLaunch_spt, hipGraphLaunch);

struct node *copy_of(const struct graph *graph, const struct node *original)
{
    for (size_t i = 0; graph && i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->original == original)
            return graph->nodes.items[i];
    return NULL;
}

API hipGraphNodeFindInClone(struct node **node, const struct node *original,
                            const struct graph *clone)
{
    return copy_of(clone, original) ? ANSWER(node, copy_of(clone, original)) : fail(INVALID_VALUE);
}

API hipGraphNodeSetEnabled(struct graph *graph, const struct node *original, unsigned is_enabled)
{
    struct node *node = copy_of(graph, original);
    if (node)
        node->is_disabled = !is_enabled;
    return node ? SUCCESS : fail(INVALID_VALUE);
}

/* The result is hipGraphExecUpdateResult. */
static int compare_graphs(const struct graph *a, const struct graph *b, struct node **culprit)
{
    enum { SAME, TOPOLOGY_CHANGED = 2, TYPE_CHANGED };
    if (a->nodes.count != b->nodes.count)
        return TOPOLOGY_CHANGED;
    for (size_t i = 0; i < a->nodes.count; i++) {
        const struct node *old = a->nodes.items[i], *new = *culprit = b->nodes.items[i];
        if (old->operation.kind != new->operation.kind)
            return TYPE_CHANGED;
        if (old->after.count != new->after.count)
            return TOPOLOGY_CHANGED;
        for (size_t j = 0; j < old->after.count; j++)
            if (old->after.items[j]->index != new->after.items[j]->index)
                return TOPOLOGY_CHANGED;
    }
    *culprit = NULL;
    return SAME;
}

API hipGraphExecUpdate(struct graph *executable, const struct graph *graph, struct node **culprit,
                       int *result)
{
    if (!executable || !graph || !culprit || !result)
        return fail(INVALID_VALUE);
    *culprit = NULL;
    if ((*result = compare_graphs(executable, graph, culprit)))
        return fail(UPDATE_FAILURE);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        operation_free(&executable->nodes.items[i]->operation);
        executable->nodes.items[i]->operation = operation_copy(&graph->nodes.items[i]->operation);
    }
    return SUCCESS;
}

/* Without an array, gives the count. With one, fills as much of it as there is. */
static int give_nodes(const struct nodes *nodes, struct node **array, size_t *count)
{
    for (size_t i = 0; array && count && i < *count; i++)
        array[i] = i < nodes->count ? nodes->items[i] : NULL;
    return ANSWER(count, array && *count < nodes->count ? *count : nodes->count);
}

API hipGraphGetNodes(const struct graph *graph, struct node **array, size_t *count)
{
    return graph ? give_nodes(&graph->nodes, array, count) : fail(INVALID_VALUE);
}

API hipGraphNodeGetDependencies(const struct node *node, struct node **array, size_t *count)
{
    return node ? give_nodes(&node->after, array, count) : fail(INVALID_VALUE);
}

/* The nodes that come right after `node`, or after none if that is null. */
static int give_followers(const struct graph *graph, const struct node *node, struct node **array,
                          size_t *count)
{
    struct nodes found = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct nodes *after = &graph->nodes.items[i]->after;
        if (node ? position(after, node) < after->count : after->count == 0)
            append(&found, graph->nodes.items[i]);
    }
    int status = give_nodes(&found, array, count);
    free(found.items);
    return status;
}

API hipGraphGetRootNodes(const struct graph *graph, struct node **array, size_t *count)
{
    return graph ? give_followers(graph, NULL, array, count) : fail(INVALID_VALUE);
}

API hipGraphNodeGetDependentNodes(const struct node *node, struct node **array, size_t *count)
{
    return node ? give_followers(node->graph, node, array, count) : fail(INVALID_VALUE);
}

API hipGraphNodeGetType(const struct node *node, int *type)
{
    bool counts_from_one = settings.hip_version < 50300000;
    return node ? ANSWER(type, node->operation.kind + counts_from_one) : fail(INVALID_VALUE);
}

bool graph_has(const struct graph *graph, struct node *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!nodes || !nodes[i] || nodes[i]->graph != graph)
            return false;
    return graph;
}

API hipGraphAddDependencies(struct graph *graph, struct node **from, struct node **to, size_t count)
{
    if (!graph_has(graph, from, count) || !graph_has(graph, to, count))
        return fail(INVALID_VALUE);
    for (size_t i = 0; i < count; i++)
        nodes_add(&to[i]->after, from[i]);
    return SUCCESS;
}

API hipGraphRemoveDependencies(struct graph *graph, struct node **from, struct node **to,
                               size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!from || !graph_has(graph, to, count) || !nodes_remove(&to[i]->after, from[i]))
            return fail(INVALID_VALUE);
    return SUCCESS;
}

API hipGraphDestroyNode(struct node *node)
{
    if (!node)
        return fail(INVALID_VALUE);
    struct nodes *all = &node->graph->nodes;
    nodes_remove(all, node);
    for (size_t i = 0; i < all->count; i++) {
        all->items[i]->index = i;
        nodes_remove(&all->items[i]->after, node);
    }
    node_free(node);
    return SUCCESS;
}
