#include "capture/stream_check/graph_launches.h"

#include "base/affix.h"
#include "capture/stream_check/graph_queries.h"
#include "capture/sync_check/driver_queries.h"

#include <stdlib.h>

enum { MAX_MAKERS = 1 << 18 };

/* The call that added a node to a graph that still exists. */
struct maker {
    CUgraph graph;
    CUgraphNode node;
    struct call_mark call;
};

/* An executable graph that is not just a chain of nodes. */
struct instance {
    struct instance *next;
    CUgraphExec handle;
    struct graph graph; /* as it was instantiated; empty if it could not be read */
    uint64_t launches;
    bool has_switches; /* the program turns nodes off, which a launch may tell of all the same */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct maker makers[MAX_MAKERS];
static size_t maker_count;
static struct instance *instances;

/* The driver may hold locks in its callback, so this is read once the call is over. */
static _Thread_local struct {
    CUgraph graph;
    CUgraphExec instance;
} made;

/*
 * A launch tells of the graph's own nodes while that exists, and afterwards of copies that have
 * edges but no parameters. The program may have changed the former, so only the copies are asked.
 */
static _Thread_local struct {
    struct graph instantiated;
    struct graph copies;
    bool has_own_nodes;
    bool has_lost_a_node;
} launch;

void graphs_note_instance(CUgraph graph, CUgraphExec instance)
{
    made.graph = graph;
    made.instance = instance;
}

static struct instance **place_of(CUgraphExec handle)
{
    struct instance **place = &instances;
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

void graphs_forget_instance(CUgraphExec instance)
{
    pthread_mutex_lock(&lock);
    struct instance **place = place_of(instance), *gone = *place;
    if (gone) {
        *place = gone->next;
        graph_free(&gone->graph);
        free(gone);
    }
    pthread_mutex_unlock(&lock);
}

/* It takes the instance's graph over. */
static void replace_instance(struct instance instance)
{
    graphs_forget_instance(instance.handle);
    struct instance *kept = malloc(sizeof *kept);
    if (!kept)
        return graph_free(&instance.graph);
    pthread_mutex_lock(&lock);
    instance.next = instances;
    *kept = instance;
    instances = kept;
    pthread_mutex_unlock(&lock);
}

static void add_instance(CUgraph handle, CUgraphExec executable)
{
    struct graph graph = {0};
    if (!graph_read_nodes(&graph, handle) || !graph_read_edges(&graph))
        graph_free(&graph);
    if (graph.count && !graph_has_branches(&graph)) {
        graph_free(&graph);
        return graphs_forget_instance(executable);
    }
    pthread_mutex_lock(&lock);
    for (const struct maker *maker = makers; maker < makers + maker_count; maker++) {
        size_t node = maker->graph == handle ? graph_find(&graph, maker->node) : NO_NODE;
        if (node != NO_NODE)
            graph.nodes[node].operation.call = maker->call;
    }
    pthread_mutex_unlock(&lock);
    replace_instance((struct instance){.handle = executable, .graph = graph});
}

static void add_maker(CUgraph graph, CUgraphNode node, const struct call *call)
{
    if (!node || !capture_is_recording())
        return;
    struct maker maker = {graph, node, call_mark_of(call, true)};
    pthread_mutex_lock(&lock);
    if (maker_count < MAX_MAKERS)
        makers[maker_count++] = maker;
    pthread_mutex_unlock(&lock);
}

static void forget_makers(CUgraph graph)
{
    pthread_mutex_lock(&lock);
    size_t kept = 0;
    for (size_t i = 0; i < maker_count; i++)
        if (makers[i].graph != graph)
            makers[kept++] = makers[i];
    maker_count = kept;
    pthread_mutex_unlock(&lock);
}

void graphs_follow(const struct call *call)
{
    const char *name = call->params ? call->type->name : "";
    if (made.instance) {
        add_instance(made.graph, made.instance);
        made.instance = NULL;
    } else if (call->captured && class_submits(call->type->class)) {
        CUgraph graph = NULL;
        CUgraphNode node = graph_last_captured(call->stream, &graph);
        add_maker(graph, node, call);
    } else if (starts_with(name, "cuGraphAdd") && strstr(name, "Node")) {
        const cuGraphAddEmptyNode_params *added = call->params; /* they all begin alike */
        add_maker(added->hGraph, *added->phGraphNode, call);
    } else if (strcmp(name, "cuGraphNodeSetEnabled") == 0) {
        const cuGraphNodeSetEnabled_params *switched = call->params;
        replace_instance((struct instance){.handle = switched->hGraphExec, .has_switches = true});
    } else if (strcmp(name, "cuGraphDestroy") == 0) {
        forget_makers(((const cuGraphDestroy_params *)call->params)->hGraph);
    }
}

/* A graph mostly does the same each time, and its nodes fill the GPU's table sooner when apart. */
static bool is_due(uint64_t launch_number)
{
    return (launch_number & (launch_number - 1)) == 0;
}

void graphs_begin_launch(struct step *step, CUgraphExec instance)
{
    pthread_mutex_lock(&lock);
    struct instance *known = *place_of(instance);
    step->may_skip_nodes = known && known->has_switches;
    if (known && !known->graph.count)
        step->footprint.is_partial = true;
    else if (known && is_due(++known->launches))
        launch.instantiated = graph_copy(&known->graph);
    pthread_mutex_unlock(&lock);
    launch.has_own_nodes = launch.has_lost_a_node = false;
}

struct checked_operation *graphs_launch_node(CUgraphNode handle, const Sanitizer_LaunchData *kernel)
{
    if (!launch.instantiated.count)
        return NULL;
    struct graph *graph = &launch.instantiated;
    size_t node = graph_find(graph, handle);
    launch.has_own_nodes |= node != NO_NODE;
    if (node == NO_NODE)
        node = graph_include(graph = &launch.copies, handle);
    if (node == NO_NODE || (kernel && graph_find_tag(graph, GRID_TAG(kernel->gridId)))) {
        launch.has_lost_a_node = true;
        return NULL;
    }
    if (kernel) {
        graph->nodes[node].threads = (uint64_t)kernel->gridDim_x * kernel->blockDim_x;
        graph->nodes[node].tag = GRID_TAG(kernel->gridId);
    }
    return &graph->nodes[node].operation;
}

void graphs_end_launch(struct step *step)
{
    struct graph *launched = launch.copies.count ? &launch.copies : &launch.instantiated;
    if (launch.has_lost_a_node ||
        (launch.copies.count && (launch.has_own_nodes || !graph_read_edges(launched)))) {
        step->footprint.is_partial = true;
    } else {
        if (launch.copies.count)
            graph_pass_calls_on(&launch.instantiated, launched);
        step->graph = *launched;
        *launched = (struct graph){0};
    }
    graph_free(&launch.copies);
    graph_free(&launch.instantiated);
}
