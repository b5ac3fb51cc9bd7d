/* What the driver tells of a graph. Those before CUDA 12.3 tell nothing. */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_GRAPH_QUERIES_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_GRAPH_QUERIES_H

#include "capture/core/feature.h"
#include "capture/stream_check/graph.h"

void graph_queries_start(void);

/* The node that was just captured in the stream, or NULL. */
CUgraphNode graph_last_captured(CUstream stream, CUgraph *graph);

/* These return false for a graph that is too large, or that holds other graphs. */
bool graph_read_nodes(struct graph *graph, CUgraph handle);
/* Also adds the nodes that the edges come from. */
bool graph_read_edges(struct graph *graph);

#endif
