/* Moves the processes of a finished trace in time. No lane spans two clocks, so all stay in order.
 */
#include "model/build/assemble.h"
#include "model/build/ranks/series.h"
#include "model/lanes.h"

#define SWAP(a, b)                \
    do {                          \
        __typeof__(a) kept = (a); \
        (a) = (b);                \
        (b) = kept;               \
    } while (0)

/* Migrations belong to a device, whose processes share a clock. NONE where it has none. */
static uint32_t lane_process(const struct trace *trace, const struct lane *lane,
                             const uint32_t *device_users)
{
    if (lane->kind == LANE_STREAM)
        return trace->streams.at[lane->owner].process;
    return lane->kind == LANE_MIGRATIONS ? device_users[lane->owner] - 1
                                         : trace->threads.at[lane->owner].process;
}

static void shift_lane(struct trace *trace, const struct lane *lane, uint32_t process,
                       const struct placement *placement)
{
    for (uint32_t event = lane->first; event < lane_stop(lane); event++) {
        trace->start.at[event] = placement_time(placement, process, trace->start.at[event]);
        trace->end.at[event] = placement_time(placement, process, trace->end.at[event]);
        trace->totals.end = max64(trace->totals.end, trace->end.at[event]);
        if (event < trace->submitted.count)
            trace->submitted.at[event] =
                placement_time(placement, process, trace->submitted.at[event]);
    }
}

static void shift_tables(struct trace *trace, const struct placement *placement)
{
    struct trace *moved = assemble_tables(trace, placement);
    SWAP(trace->processes, moved->processes);
    SWAP(trace->losses, moved->losses);
    SWAP(trace->stacks, moved->stacks);
    SWAP(trace->counters, moved->counters);
    SWAP(trace->hazards, moved->hazards);
    SWAP(trace->host, moved->host);
    trace_free(moved);
    for (size_t i = 0; i < trace->collectives.calls.count; i++) {
        struct collective_call *call = &trace->collectives.calls.at[i];
        call->time = placement_time(placement, call->process, call->time);
    }
}

void correct_clocks(struct trace *trace)
{
    const struct process_clock *clocks = trace->collectives.clocks.at;
    VEC(uint32_t) users = {0}; /* by device: a process plus 1 */
    vec_resize(&users, trace->devices.count);
    for (size_t i = 0; i < trace->streams.count; i++)
        users.at[trace->streams.at[i].device] = trace->streams.at[i].process + 1;

    /* Time 0 stays the first event. */
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < trace->lanes.count; i++) {
        const struct lane *lane = &trace->lanes.at[i];
        uint32_t process = lane_process(trace, lane, users.at);
        if (lane->count > 0 && process != NONE)
            earliest = min64(earliest, trace->start.at[lane->first] - clocks[process].ahead);
    }
    VEC(int64_t) shifts = {0};
    for (size_t i = 0; i < trace->processes.count; i++)
        vec_push(&shifts, -clocks[i].ahead - earliest);
    struct placement placement = {shifts.at, MIN_TIME, INT64_MAX};

    trace->totals.end = 0;
    if (trace->totals.epoch != UNKNOWN)
        trace->totals.epoch = add_saturating(trace->totals.epoch, earliest);
    for (size_t i = 0; i < trace->lanes.count; i++) {
        const struct lane *lane = &trace->lanes.at[i];
        uint32_t process = lane_process(trace, lane, users.at);
        shift_lane(trace, lane, process == NONE ? 0 : process, &placement);
    }
    shift_tables(trace, &placement);
    trace->totals.end = max64(trace->totals.end, watch_tables_end(&trace->watch));
    trace->blocks.count = 0;
    lanes_build_index(trace);
    vec_free(&shifts);
    vec_free(&users);
}
