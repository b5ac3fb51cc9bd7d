#include "analysis/idle/standstill.h"

#include "analysis/passes.h"
#include "model/lanes.h"

#define NOTABLE_STANDSTILL INT64_C(3000000000)

uint32_t running_op(const struct trace *trace, uint32_t process)
{
    uint32_t first = NONE;
    for (size_t i = 0; i < trace->streams.count; i++) {
        const struct stream *stream = &trace->streams.at[i];
        if (stream->process != process || stream->lane == NONE)
            continue;
        const struct lane *lane = &trace->lanes.at[stream->lane];
        for (uint32_t op = lane_stop(lane);
             op-- > lane->first && trace_shape(trace, op)->flags & SHAPE_UNFINISHED;)
            if (first == NONE || trace->start.at[op] <= trace->start.at[first])
                first = op;
    }
    return first;
}

/* A long step launches nothing for a while too, but its work goes on ending, or has before. */
static bool is_stuck(const struct trace *trace, const struct standing_process *standstill)
{
    uint32_t running = running_op(trace, standstill->process);
    int64_t length = standstill->length, usual = 0;
    for (size_t i = 0; i < trace->streams.count; i++) {
        const struct stream *stream = &trace->streams.at[i];
        if (stream->process != standstill->process || stream->lane == NONE)
            continue;
        const struct lane *lane = &trace->lanes.at[stream->lane];
        for (uint32_t op = lane->first; op < lane_stop(lane); op++) {
            const struct shape *shape = trace_shape(trace, op);
            if (shape->flags & SHAPE_UNFINISHED)
                continue;
            length = min64(length, standstill->time - trace->end.at[op]);
            if (running != NONE && shape->name == trace_shape(trace, running)->name)
                usual = max64(usual, trace_duration(trace, op));
        }
    }
    return length >= NOTABLE_STANDSTILL && length / 2 > usual;
}

bool all_stand_still(const struct trace *trace)
{
    return trace->totals.op_count == 0 || trace->watch.standstills.count == trace->processes.count;
}

/* A parent that only holds a context stands still while its children work, but has no rank. */
static bool stands_still(const struct trace *trace)
{
    for (size_t i = 0; i < trace->watch.standstills.count; i++) {
        const struct standing_process *standstill = &trace->watch.standstills.at[i];
        bool is_rank = trace->processes.at[standstill->process].rank != UNKNOWN;
        if (trace->totals.op_count == 0 ||
            ((all_stand_still(trace) || is_rank) && is_stuck(trace, standstill)))
            return true;
    }
    return false;
}

bool find_standstill(const struct analysis *analysis)
{
    analysis->diagnosis->totals.stands_still = stands_still(analysis->trace);
    return true;
}
