#include "capture/stream_check/graph_queries.h"

#include <stdlib.h>

#define DRIVER_FUNCTIONS(X)       \
    X(cuGraphGetNodes)            \
    X(cuGraphKernelNodeGetParams) \
    X(cuGraphNodeGetType)

static struct {
    DRIVER_FUNCTIONS(FUNCTION_MEMBER)
    /* The versions with the edges' data, 8 bytes each. The older ones refuse a graph that has any.
     */
    CUresult (*get_dependencies)(CUgraphNode, CUgraphNode *, uint64_t *data, size_t *count);
    CUresult (*get_capture)(CUstream, CUstreamCaptureStatus *, cuuint64_t *id, CUgraph *,
                            const CUgraphNode **leaves, const void **data, size_t *count);
} driver;
static bool has_all;

void graph_queries_start(void)
{
    has_all = (driver.get_dependencies = driver_symbol("cuGraphNodeGetDependencies_v2")) &&
              (driver.get_capture = driver_symbol("cuStreamGetCaptureInfo_v3")) &&
              FILL_DRIVER_TABLE(DRIVER_FUNCTIONS);
}

CUgraphNode graph_last_captured(CUstream stream, CUgraph *graph)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphNode *leaves = NULL;
    const void *data = NULL;
    size_t count = 0;
    if (has_all)
        driver.get_capture(stream, &status, NULL, graph, &leaves, &data, &count);
    return status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1 ? leaves[0] : NULL;
}

static uint64_t threads_of(CUgraphNode node)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    if (!driver.cuGraphNodeGetType(node, &type) && type == CU_GRAPH_NODE_TYPE_KERNEL)
        driver.cuGraphKernelNodeGetParams(node, &kernel);
    return (uint64_t)kernel.gridDimX * kernel.blockDimX;
}

bool graph_read_nodes(struct graph *graph, CUgraph handle)
{
    size_t count = 0;
    if (!has_all || driver.cuGraphGetNodes(handle, NULL, &count) || count > MAX_GRAPH_NODES)
        return false;
    CUgraphNode *nodes = calloc(MAX_GRAPH_NODES, sizeof(CUgraphNode));
    bool is_read = nodes && (count == 0 || !driver.cuGraphGetNodes(handle, nodes, &count));
    for (size_t i = 0; is_read && i < count; i++) {
        size_t node = graph_include(graph, nodes[i]);
        if ((is_read = node != NO_NODE))
            graph->nodes[node].threads = threads_of(nodes[i]);
    }
    free(nodes);
    return is_read;
}

/* The nodes of an inner graph show no edge to the outer ones, and so would seem to race. */
static bool is_plain(CUgraphNode node)
{
    CUgraphNodeType type;
    return !driver.cuGraphNodeGetType(node, &type) && type != CU_GRAPH_NODE_TYPE_GRAPH &&
           type <= CU_GRAPH_NODE_TYPE_BATCH_MEM_OP;
}

bool graph_read_edges(struct graph *graph)
{
    struct {
        CUgraphNode from[MAX_GRAPH_NODES];
        uint64_t data[MAX_GRAPH_NODES];
    } *edges = malloc(sizeof *edges);
    bool is_read = edges;
    for (size_t i = 0; is_read && i < graph->count; i++) {
        CUgraphNode node = graph->nodes[i].handle;
        size_t count = 0;
        is_read = is_plain(node) && !driver.get_dependencies(node, NULL, NULL, &count) &&
                  count < MAX_GRAPH_NODES &&
                  (count == 0 || !driver.get_dependencies(node, edges->from, edges->data, &count));
        for (size_t edge = 0; is_read && edge < count; edge++) {
            unsigned need = (unsigned)graph_include(graph, edges->from[edge]);
            is_read = need != NO_NODE;
            if (!copy_set_has(&graph->nodes[i].needs, need))
                copy_set_flip(&graph->nodes[i].needs, need);
        }
    }
    free(edges);
    return is_read;
}
