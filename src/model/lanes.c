#include "model/lanes.h"

#include "base/arith.h"
#include "base/bisect.h"

static void cover(struct lane_block *summary, int64_t start, int64_t end)
{
    summary->busy += max64(0, end - max64(start, summary->reach));
    summary->reach = max64(summary->reach, end);
}

static uint32_t block_count(const struct lane *lane)
{
    return lane->count / LANE_BLOCK + 1;
}

void lanes_build_index(struct trace *trace)
{
    vec_reserve(&trace->blocks, trace->start.count / LANE_BLOCK + trace->lanes.count);
    for (size_t i = 0; i < trace->lanes.count; i++) {
        struct lane *lane = &trace->lanes.at[i];
        struct lane_block summary = {.reach = INT64_MIN};
        lane->first_block = (uint32_t)trace->blocks.count;
        vec_push(&trace->blocks, summary);
        for (uint32_t n = 0; n < lane->count; n++) {
            cover(&summary, trace->start.at[lane->first + n], trace->end.at[lane->first + n]);
            if ((n + 1) % LANE_BLOCK == 0)
                vec_push(&trace->blocks, summary);
        }
    }
}

/* The last block whose earlier events all end by `time`. */
static uint32_t block_reaching(const struct trace *trace, const struct lane *lane, int64_t time)
{
    const struct lane_block *blocks = trace->blocks.at + lane->first_block;
    uint32_t low = 0;
    for (uint32_t size = block_count(lane); size > 1;) {
        uint32_t half = size / 2;
        /* Zoomed out on a huge trace every probe misses the cache, so fetch both next ones. */
        __builtin_prefetch(&blocks[low + half / 2]);
        __builtin_prefetch(&blocks[low + half + half / 2]);
        low += blocks[low + half].reach <= time ? half : 0;
        size -= half;
    }
    return low;
}

uint32_t lane_first_starting(const struct trace *trace, const struct lane *lane, int64_t time)
{
    return BISECT(i, lane->first, lane_stop(lane), trace->start.at[i] < time);
}

uint32_t lane_first_ending(const struct trace *trace, const struct lane *lane, int64_t time)
{
    uint32_t event = lane->first + block_reaching(trace, lane, time) * LANE_BLOCK;
    while (event < lane_stop(lane) && trace->end.at[event] <= time)
        event++;
    return event;
}

uint32_t lane_event_at(const struct trace *trace, const struct lane *lane, int64_t time)
{
    uint32_t event = lane_first_ending(trace, lane, time);
    return event < lane_stop(lane) && trace->start.at[event] <= time ? event : NONE;
}

int64_t lane_busy_before(const struct trace *trace, const struct lane *lane, int64_t time)
{
    uint32_t block = block_reaching(trace, lane, time);
    struct lane_block summary = trace->blocks.at[lane->first_block + block];
    for (uint32_t event = lane->first + block * LANE_BLOCK;
         event < lane_stop(lane) && trace->start.at[event] < time && summary.reach < time; event++)
        cover(&summary, trace->start.at[event], min64(trace->end.at[event], time));
    return summary.busy;
}

static uint32_t covering(const struct trace *trace, const struct lane *lane, int64_t from,
                         int64_t to)
{
    uint32_t event = lane_first_starting(trace, lane, from + 1);
    return event > lane->first && trace->end.at[event - 1] >= to ? event - 1 : NONE;
}

uint32_t thread_innermost(const struct trace *trace, uint32_t thread, enum lane_kind kind,
                          int64_t from, int64_t to)
{
    struct lane_span span = trace->threads.at[thread].lanes[kind];
    for (uint32_t depth = span.count; depth-- > 0;) {
        uint32_t event = covering(trace, &trace->lanes.at[span.first + depth], from, to);
        if (event != NONE)
            return event;
    }
    return NONE;
}

uint32_t event_parent(const struct trace *trace, uint32_t event)
{
    for (const struct lane *lane = trace_lane(trace, event); lane->depth > 0;) {
        uint32_t parent = covering(trace, --lane, trace->start.at[event], trace->end.at[event]);
        if (parent != NONE)
            return parent;
    }
    return NONE;
}
