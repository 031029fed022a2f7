/* What the two files about graphs share. */
#ifndef HIPSIM_GRAPH_H
#define HIPSIM_GRAPH_H

#include "api.h"

struct node {
    struct operation operation;
    struct nodes after;
    struct graph *graph;
    const struct node *original;
    size_t index;
    bool is_disabled, is_done;
    void **arguments; /* what hipGraphKernelNodeGetParams last gave out */
};

/* Whether there is a graph, and all these nodes are its own. */
bool graph_has(const struct graph *graph, struct node *const *nodes, size_t count);

/* The node of a clone or an executable graph that was made from `original`, or null. */
struct node *copy_of(const struct graph *graph, const struct node *original);

#endif
