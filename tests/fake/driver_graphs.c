/* The driver API: stream capture and graphs. */
#include "gpu.h"

#include <stdlib.h>

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    static struct CUgraph_st graphs[16];
    static _Atomic size_t used;
    ENTER(DRIVER, cuStreamBeginCapture, stream, mode);
    CUgraph graph = &graphs[used++ % (sizeof graphs / sizeof *graphs)];
    graph->count = 0;
    graph->is_destroyed = false;
    gpu_stream(stream)->capture = graph;
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    *mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    *status = gpu_stream(stream)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                          : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    ENTER(DRIVER, cuStreamEndCapture, stream, graph);
    *graph = gpu_stream(stream)->capture;
    for (CUstream member = gpu_context()->streams; member; member = member->next) {
        if (member->capture == *graph) {
            member->capture = NULL;
            member->leaves = 0;
        }
    }
    return fake_exit(&call, CUDA_SUCCESS);
}

/* The executable graph is the graph itself. */
CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    ENTER(DRIVER, cuGraphInstantiateWithFlags, executable, graph, flags);
    graph->is_traceable_whole = gpu_tracer && gpu_tracer->wants(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
    *executable = (CUgraphExec)graph;
    if (gpu_tracer && gpu_tracer->instantiated)
        gpu_tracer->instantiated(graph);
    return fake_exit(&call, CUDA_SUCCESS);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    ENTER(DRIVER, cuGraphLaunch, executable, stream);
    CUgraph graph = (CUgraph)executable;
    bool as_one = gpu_tracer && gpu_tracer->wants(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
    if (as_one && !graph->is_traceable_whole)
        abort(); /* as CUPTI 12.9 and 13.0 crash */
    gpu_note_graph_launch();
    struct work whole = {.graph.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE};
    for (size_t i = 0; i < graph->count; i++) {
        struct work work = graph->nodes[i].work;
        work.node = graph->is_destroyed ? &graph->copies[i] : &graph->nodes[i];
        whole.ns += work.ns;
        if (!as_one)
            gpu_submit(stream, work, 1);
    }
    if (as_one)
        gpu_submit(stream, whole, 1);
    return fake_exit(&call, CUDA_SUCCESS);
}

/* As on a GPU, later launches tell of other nodes than those that were captured. */
CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER(DRIVER, cuGraphDestroy, graph);
    for (size_t i = 0; i < graph->count; i++) {
        graph->copies[i] = graph->nodes[i];
        graph->copies[i].first = graph->copies;
    }
    graph->is_destroyed = true;
    return fake_exit(&call, CUDA_SUCCESS);
}

static size_t list_nodes(CUgraphNode first, uint64_t set, CUgraphNode *list)
{
    size_t count = 0;
    for (; set; set &= set - 1, count++)
        if (list)
            list[count] = first + __builtin_ctzll(set);
    return count;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    for (size_t i = 0; nodes && i < graph->count; i++)
        nodes[i] = &graph->nodes[i];
    *count = graph->count;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    *type = node->work.any.kind == CUPTI_ACTIVITY_KIND_MEMCPY   ? CU_GRAPH_NODE_TYPE_MEMCPY
            : node->work.any.kind == CUPTI_ACTIVITY_KIND_MEMSET ? CU_GRAPH_NODE_TYPE_MEMSET
                                                                : CU_GRAPH_NODE_TYPE_KERNEL;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *kernel)
{
    *kernel = (CUDA_KERNEL_NODE_PARAMS){.gridDimX = (unsigned)node->work.kernel.gridX,
                                        .blockDimX = (unsigned)node->work.kernel.blockX};
    return CUDA_SUCCESS;
}

/* Headers differ on these two, or lack them, so they get their names from the assembler. */
CUresult get_dependencies(CUgraphNode node, CUgraphNode *from, void *data,
                          size_t *count) __asm__("cuGraphNodeGetDependencies_v2");
CUresult get_dependencies(CUgraphNode node, CUgraphNode *from, void *data, size_t *count)
{
    (void)data;
    *count = list_nodes(node->first, node->needs, from);
    return CUDA_SUCCESS;
}

CUresult get_capture(CUstream stream, CUstreamCaptureStatus *status, void *id, CUgraph *graph,
                     CUgraphNode **leaves, void *data,
                     size_t *count) __asm__("cuStreamGetCaptureInfo_v3");
CUresult get_capture(CUstream stream, CUstreamCaptureStatus *status, void *id, CUgraph *graph,
                     CUgraphNode **leaves, void *data, size_t *count)
{
    static CUgraphNode list[GRAPH_NODES];
    (void)id, (void)data;
    *graph = gpu_stream(stream)->capture;
    *leaves = list;
    *count = list_nodes((*graph)->nodes, gpu_stream(stream)->leaves, list);
    return cuStreamIsCapturing(stream, status);
}
