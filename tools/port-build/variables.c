/* What a build's variables hold and where they go, found in one pass over their references. */
#include "build.h"

#define uthash_fatal(message) cli_die("%s", message)
#include <uthash.h>

/* Gives the facts in `mask` to another variable. */
struct edge {
    struct variable *to;
    unsigned mask;
    struct edge *next;
};

struct variable {
    struct span name; /* in a file's text */
    unsigned facts;
    struct edge *edges;
    bool is_waiting;
    struct variable *next_waiting;
    UT_hash_handle hh;
};

static struct variable *find(struct variable *variables, struct span name)
{
    struct variable *variable;
    HASH_FIND(hh, variables, name.start, (size_t)span_length(name), variable);
    return variable;
}

static struct variable *need(struct variable **variables, struct span name)
{
    struct variable *variable = find(*variables, name);
    if (!variable) {
        variable = cli_need(calloc(1, sizeof *variable));
        variable->name = name;
        HASH_ADD_KEYPTR(hh, *variables, name.start, (size_t)span_length(name), variable);
    }
    return variable;
}

/* A variable waits only when it has learnt something, so each edge is followed once for a fact. */
static void spread(struct variable *waiting, unsigned facts)
{
    if (!(facts & ~waiting->facts))
        return;
    waiting->facts |= facts;
    waiting->next_waiting = NULL;
    while (waiting) {
        struct variable *from = waiting;
        waiting = from->next_waiting;
        from->is_waiting = false;
        for (const struct edge *edge = from->edges; edge; edge = edge->next) {
            unsigned news = from->facts & edge->mask & ~edge->to->facts;
            edge->to->facts |= news;
            if (news && !edge->to->is_waiting) {
                edge->to->is_waiting = true;
                edge->to->next_waiting = waiting;
                waiting = edge->to;
            }
        }
    }
}

static void add_edge(struct variable *from, struct variable *to, unsigned mask)
{
    struct edge *edge = cli_need(malloc(sizeof *edge));
    *edge = (struct edge){to, mask, from->edges};
    from->edges = edge;
    spread(to, from->facts & mask);
}

unsigned variable_facts(struct variable *variables, struct span name)
{
    const struct variable *variable = find(variables, name);
    return variable ? variable->facts : 0;
}

void variable_mark(struct variable **variables, struct span name, unsigned facts)
{
    if (facts)
        spread(need(variables, name), facts);
}

void variable_holds(struct variable **variables, struct span holder, struct span held,
                    unsigned mask)
{
    struct variable *outer = need(variables, holder), *inner = need(variables, held);
    add_edge(inner, outer, mask & CONTENTS);
    add_edge(outer, inner, mask & USES);
}

void variables_free(struct variable **variables)
{
    struct variable *variable = *variables;
    HASH_CLEAR(hh, *variables);
    for (struct variable *next; variable; variable = next) {
        next = variable->hh.next;
        for (struct edge *edge; (edge = variable->edges); free(edge))
            variable->edges = edge->next;
        free(variable);
    }
}
