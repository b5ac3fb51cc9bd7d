/* Finding events by time. Each query costs a binary search and at most LANE_BLOCK steps. */
#ifndef GAPSCOPE_MODEL_LANES_H
#define GAPSCOPE_MODEL_LANES_H

#include "model/trace.h"

enum { LANE_BLOCK = 16 };

/* One past the lane's last event: what the searches return when they find nothing. */
static inline uint32_t lane_stop(const struct lane *lane)
{
    return lane->first + lane->count;
}

/* The first event that starts at or after `time`. */
uint32_t lane_first_starting(const struct trace *trace, const struct lane *lane, int64_t time);

/* The first event that ends after `time`. */
uint32_t lane_first_ending(const struct trace *trace, const struct lane *lane, int64_t time);

/* An event with start <= time < end, or NONE. */
uint32_t lane_event_at(const struct trace *trace, const struct lane *lane, int64_t time);

/* The time before `time` that the lane's events cover. Subtract two for a window. */
int64_t lane_busy_before(const struct trace *trace, const struct lane *lane, int64_t time);

/* The deepest event of a thread's lanes of one kind that covers [from, to], or NONE. */
uint32_t thread_innermost(const struct trace *trace, uint32_t thread, enum lane_kind kind,
                          int64_t from, int64_t to);

/* The event that a nested host event lies in, one depth up, or NONE. */
uint32_t event_parent(const struct trace *trace, uint32_t event);

/* Fills trace.blocks; the builder's last step. */
void lanes_build_index(struct trace *trace);

#endif
