/* The nodes of one CUDA graph, and the races between its branches. Pure, like the race finder. */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_GRAPH_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_GRAPH_H

#include "capture/stream_check/races.h"

enum { MAX_GRAPH_NODES = MAX_COPIES - 1, NO_NODE = MAX_GRAPH_NODES };

struct graph_node {
    void *handle;
    uint64_t threads;                   /* of a kernel, which tell it from its neighbours; else 0 */
    uint64_t likeness;                  /* to match it with its copy */
    uint16_t tag;                       /* of its grid, in one launch; or 0 */
    struct copy_set needs;              /* the nodes that it has an edge from */
    struct checked_operation operation; /* the graph owns its footprint and name */
};

/* One starts as zero. */
struct graph {
    struct graph_node *nodes;
    size_t count;
    size_t capacity;
};

/* Moves `need` up to the first node from there on that `node` needs. */
static inline bool graph_next_need(const struct graph_node *node, unsigned *need)
{
    return (*need = copy_set_next(&node->needs, *need)) < MAX_COPIES;
}

size_t graph_find(const struct graph *graph, const void *handle);
struct graph_node *graph_find_tag(const struct graph *graph, uint16_t tag);
/* Adds the node if it is new. NO_NODE where there is no room. */
size_t graph_include(struct graph *graph, void *handle);
/* Of a graph that has no footprints or names yet. It is empty if memory is short. */
struct graph graph_copy(const struct graph *graph);
void graph_free(struct graph *graph);

/* Lists each node after those that it needs, and otherwise in the order of their calls. */
void graph_order(const struct graph *graph, uint16_t order[MAX_GRAPH_NODES]);
bool graph_has_branches(const struct graph *graph);
/* Gives each node of `copy` the call of its like in `original`, which it uses up. */
void graph_pass_calls_on(struct graph *original, struct graph *copy);
/* Plays the branches to an empty finder as streams, and leaves it empty. It takes the footprints.
 */
void graph_find_races(struct graph *graph, struct race_finder *finder);

#endif
