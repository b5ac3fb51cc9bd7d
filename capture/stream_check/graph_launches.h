/*
 * Follows a graph from the calls that make its nodes to its launches. In some launches of one with
 * branches, each node's accesses are noted apart.
 */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_GRAPH_LAUNCHES_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_GRAPH_LAUNCHES_H

#include "capture/stream_check/backlog.h"

#include <sanitizer_callbacks.h>

/* From the Sanitizer API. */
void graphs_note_instance(CUgraph graph, CUgraphExec instance);
void graphs_forget_instance(CUgraphExec instance);

/* After each outermost driver call that succeeded. */
void graphs_follow(const struct call *call);

/* On the launching thread. The last fills the step's graph, or leaves it empty. */
void graphs_begin_launch(struct step *step, CUgraphExec instance);
/* `kernel` is NULL for other nodes. Returns NULL where the launch's nodes are not told apart. */
struct checked_operation *graphs_launch_node(CUgraphNode handle,
                                             const Sanitizer_LaunchData *kernel);
void graphs_end_launch(struct step *step);

#endif
