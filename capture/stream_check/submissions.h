/* Fills in a step from what the Sanitizer API tells of its work. */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_SUBMISSIONS_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_SUBMISSIONS_H

#include "capture/stream_check/backlog.h"

#include <sanitizer_callbacks.h>

void submission_add_kernel(struct step *step, const Sanitizer_LaunchData *launch);
void submission_add_copy(struct step *step, const Sanitizer_MemcpyData *copy);
void submission_add_memset(struct step *step, const Sanitizer_MemsetData *fill);
/* A graph's node that is no kernel. */
/* `apart` may be NULL. It gets this node alone. */
void submission_add_node(struct step *step, const Sanitizer_GraphNodeLaunchData *node,
                         struct checked_operation *apart);
/* Once the call has returned: the driver holds locks until then. */
void submission_finish(struct step *step);

#endif
