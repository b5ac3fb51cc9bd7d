#include "capture/stream_check/graph.h"

#include <stdlib.h>
#include <string.h>

size_t graph_find(const struct graph *graph, const void *handle)
{
    for (size_t i = graph->count; i-- > 0;)
        if (graph->nodes[i].handle == handle)
            return i;
    return NO_NODE;
}

struct graph_node *graph_find_tag(const struct graph *graph, uint16_t tag)
{
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].tag == tag)
            return &graph->nodes[i];
    return NULL;
}

size_t graph_include(struct graph *graph, void *handle)
{
    size_t known = graph_find(graph, handle);
    if (known != NO_NODE || graph->count == MAX_GRAPH_NODES)
        return known;
    if (graph->count == graph->capacity) {
        struct graph_node *more = reallocarray(graph->nodes, 2 * graph->count + 8, sizeof *more);
        if (!more)
            return NO_NODE;
        *graph = (struct graph){more, graph->count, 2 * graph->count + 8};
    }
    graph->nodes[graph->count] = (struct graph_node){.handle = handle};
    return graph->count++;
}

struct graph graph_copy(const struct graph *graph)
{
    struct graph_node *nodes = calloc(graph->count, sizeof *nodes);
    if (!nodes)
        return (struct graph){0};
    return (struct graph){memcpy(nodes, graph->nodes, graph->count * sizeof *nodes), graph->count,
                          graph->count};
}

void graph_free(struct graph *graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        footprint_free(&graph->nodes[i].operation.footprint);
        free(graph->nodes[i].operation.name);
    }
    free(graph->nodes);
    *graph = (struct graph){0};
}

void graph_order(const struct graph *graph, uint16_t order[MAX_GRAPH_NODES])
{
    enum { LISTED = UINT16_MAX };
    const struct graph_node *nodes = graph->nodes;
    uint16_t unmet[MAX_GRAPH_NODES] = {0};
    for (size_t i = 0; i < graph->count; i++)
        for (unsigned need = 0; graph_next_need(&nodes[i], &need); need++)
            unmet[i]++;
    for (size_t listed = 0; listed < graph->count; listed++) {
        size_t next = 0;
        for (size_t i = 1; i < graph->count; i++)
            if (unmet[i] != unmet[next]
                    ? unmet[i] < unmet[next]
                    : nodes[i].operation.call.time < nodes[next].operation.call.time)
                next = i;
        order[listed] = (uint16_t)next;
        for (size_t i = 0; i < graph->count; i++)
            unmet[i] -= copy_set_has(&nodes[i].needs, (unsigned)next);
        unmet[next] = LISTED;
    }
}

bool graph_has_branches(const struct graph *graph)
{
    uint16_t order[MAX_GRAPH_NODES];
    graph_order(graph, order);
    for (size_t i = 1; i < graph->count; i++)
        if (!copy_set_has(&graph->nodes[order[i]].needs, order[i - 1]))
            return true;
    return false;
}

static uint64_t mix(uint64_t value)
{
    value = (value + 1) * UINT64_C(0x9E3779B97F4A7C15);
    return value ^ value >> 29;
}

/* Two nodes are alike if their sizes are, and those of all that follows them. */
static void find_likenesses(struct graph *graph, uint16_t order[MAX_GRAPH_NODES])
{
    graph_order(graph, order);
    for (size_t i = graph->count; i-- > 0;) {
        struct graph_node *node = &graph->nodes[order[i]];
        node->likeness = mix(node->likeness + mix(node->threads));
        for (unsigned need = 0; graph_next_need(node, &need); need++)
            graph->nodes[need].likeness += node->likeness;
    }
}

/* Nodes that are alike and need the same ones are taken to come in the same order in both. */
void graph_pass_calls_on(struct graph *original, struct graph *copy)
{
    uint16_t order[MAX_GRAPH_NODES], matches[MAX_GRAPH_NODES] = {0};
    find_likenesses(original, order);
    find_likenesses(copy, order);
    for (size_t i = 0; i < copy->count; i++) {
        struct graph_node *node = &copy->nodes[order[i]];
        struct copy_set needs = {0};
        for (unsigned need = 0; graph_next_need(node, &need); need++)
            copy_set_flip(&needs, matches[need]);
        struct graph_node *like = original->nodes, *end = like + original->count;
        while (like < end && (!like->handle || like->likeness != node->likeness ||
                              memcmp(&like->needs, &needs, sizeof needs) != 0))
            like++;
        if (like == end)
            return;
        matches[order[i]] = (uint16_t)(like - original->nodes);
        node->operation.call = like->operation.call;
        like->handle = NULL;
    }
}

/* A node goes on with the branch of one that it needs, unless another has done so. */
static uint32_t branch_for(const struct graph *graph, const struct graph_node *node,
                           struct copy_set *continued, uint32_t *branch_count)
{
    for (unsigned need = 0; graph_next_need(node, &need); need++) {
        if (!copy_set_has(continued, need)) {
            copy_set_flip(continued, need);
            return graph->nodes[need].operation.stream_id;
        }
    }
    return ++*branch_count;
}

void graph_find_races(struct graph *graph, struct race_finder *finder)
{
    uint16_t order[MAX_GRAPH_NODES];
    struct copy_set continued = {0};
    uint32_t branch_count = 0;
    graph_order(graph, order);
    for (size_t i = 0; i < graph->count; i++) {
        struct graph_node *node = &graph->nodes[order[i]];
        struct checked_operation *operation = &node->operation;
        operation->stream_id = branch_for(graph, node, &continued, &branch_count);
        operation->stream =
            (struct order_stream){1, operation->stream_id, HOLDER_NON_BLOCKING_STREAM};
        /* An edge is a wait for an event, which has the number of the node before it. */
        for (unsigned need = 0; graph_next_need(node, &need); need++)
            races_follow(finder, &(struct ordering_call){
                                     ROLE_STREAM_WAIT_EVENT, operation->stream, {need}, {0}});
        footprint_settle(&operation->footprint);
        races_add(finder, *operation);
        operation->footprint = (struct footprint){0};
        races_follow(
            finder, &(struct ordering_call){ROLE_RECORD_EVENT, operation->stream, {order[i]}, {0}});
    }
    races_forget_all(finder);
}
