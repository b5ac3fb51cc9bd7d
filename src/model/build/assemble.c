#include "model/build/assemble.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/sort.h"
#include "model/lanes.h"

DEFINE_SORT_BY(sort_losses, struct loss, start)

static void place_losses(struct trace *trace, const struct trace *from,
                         const struct placement *placement)
{
    for (size_t i = 0; i < from->losses.count; i++) {
        struct loss loss = from->losses.at[i];
        loss.start = placement_time(placement, loss.process, loss.start);
        loss.end = placement_time(placement, loss.process, loss.end);
        vec_push(&trace->losses, loss);
    }
}

struct trace *assemble_tables(const struct trace *from, const struct placement *placement)
{
    struct trace *trace = xcalloc(1, sizeof *trace);
    trace->totals = from->totals;
    trace->totals.op_count = trace->totals.call_count = 0;
    vec_copy(&trace->sources, &from->sources);
    vec_copy(&trace->processes, &from->processes);
    vec_copy(&trace->threads, &from->threads);
    vec_copy(&trace->devices, &from->devices);
    vec_copy(&trace->devices_by_id, &from->devices_by_id);
    vec_copy(&trace->streams, &from->streams);
    vec_copy(&trace->warnings, &from->warnings);

    for (uint32_t i = 0; i < trace->processes.count; i++) {
        struct process *process = &trace->processes.at[i];
        process->started = placement_time(placement, i, process->started);
        process->exited = placement_time(placement, i, process->exited);
    }
    for (size_t i = 0; i < trace->threads.count; i++)
        memset(trace->threads.at[i].lanes, 0, sizeof trace->threads.at[i].lanes);
    for (size_t i = 0; i < trace->devices.count; i++)
        trace->devices.at[i].migrations_lane = NONE;
    for (size_t i = 0; i < trace->streams.count; i++)
        trace->streams.at[i].lane = NONE;

    place_losses(trace, from, placement);
    stack_tables_place(&trace->stacks, &from->stacks, placement);
    counter_tables_place(&trace->counters, &from->counters, placement);
    hazard_tables_place(&trace->hazards, &from->hazards, placement);
    inspection_tables_place(&trace->inspections, &from->inspections);
    host_tables_place(&trace->host, &from->host, placement);
    watch_tables_place(&trace->watch, &from->watch, placement);
    return trace;
}

static uint32_t events_in_lanes(const struct trace *trace)
{
    return trace->lanes.count ? lane_stop(&vec_last(&trace->lanes)) : 0;
}

uint32_t assemble_lane(struct trace *trace, enum lane_kind kind, uint32_t owner, uint32_t count)
{
    uint32_t index = (uint32_t)trace->lanes.count;
    struct lane lane = {
        .kind = kind, .owner = owner, .first = events_in_lanes(trace), .count = count};
    if (kind == LANE_STREAM) {
        trace->streams.at[owner].lane = index;
        trace->totals.op_count += count;
    } else if (kind == LANE_MIGRATIONS) {
        trace->devices.at[owner].migrations_lane = index;
    } else {
        struct lane_span *span = &trace->threads.at[owner].lanes[kind];
        lane.depth = span->count++;
        span->first = index - lane.depth;
        trace->totals.call_count += kind == LANE_CALLS ? count : 0;
    }
    vec_push(&trace->lanes, lane);
    return index;
}

void assemble_columns(struct trace *trace, bool with_submit_times)
{
    size_t events = events_in_lanes(trace);
    size_t ops = trace->totals.op_count;
    vec_resize(&trace->start, events);
    vec_resize(&trace->end, events);
    vec_resize(&trace->shape, events);
    vec_resize(&trace->lane, events);
    vec_resize(&trace->link, ops + trace->totals.call_count);
    vec_resize(&trace->next_of_launch, ops);
    vec_resize(&trace->submitted, with_submit_times ? ops : 0);

    memset(trace->link.at, 0xFF, trace->link.count * sizeof *trace->link.at);
    for (uint32_t i = 0; i < trace->lanes.count; i++)
        for (uint32_t event = trace->lanes.at[i].first; event < lane_stop(&trace->lanes.at[i]);
             event++)
            trace->lane.at[event] = i;
}

struct launched {
    int64_t start;
    uint32_t op;
};
typedef VEC(struct launched) launched_list;

DEFINE_SORT_BY(sort_launched, struct launched, start)

static void order_chain(struct trace *trace, uint32_t call, launched_list *list)
{
    list->count = 0;
    for (uint32_t op = trace->link.at[call]; op != NONE; op = trace->next_of_launch.at[op])
        vec_push(list, (struct launched){trace->start.at[op], op});
    sort_launched(list->at, list->count);
    uint32_t next = NONE;
    for (size_t i = list->count; i-- > 0; next = list->at[i].op)
        trace->next_of_launch.at[list->at[i].op] = next;
    trace->link.at[call] = next;
}

void assemble_chains(struct trace *trace)
{
    VEC(uint32_t) across_streams = {0};
    for (uint32_t op = trace->totals.op_count; op-- > 0;) {
        uint32_t call = trace_launch(trace, op);
        uint32_t next = call == NONE ? NONE : trace_first_op(trace, call);
        trace->next_of_launch.at[op] = next;
        if (call != NONE)
            trace->link.at[call] = op;
        if (next != NONE && trace->start.at[next] < trace->start.at[op])
            vec_push(&across_streams, call);
    }

    VEC(bool) ordered = {0};
    launched_list list = {0};
    vec_resize(&ordered, trace->link.count);
    for (size_t i = 0; i < across_streams.count; i++) {
        uint32_t call = across_streams.at[i];
        if (!ordered.at[call])
            order_chain(trace, call, &list);
        ordered.at[call] = true;
    }
    vec_free(&list);
    vec_free(&ordered);
    vec_free(&across_streams);
}

static void count_events(struct trace *trace)
{
    uint64_t of_kind[EVENT_KIND_COUNT] = {0};
    int64_t end = watch_tables_end(&trace->watch);
    for (uint32_t event = 0; event < trace->start.count; event++) {
        of_kind[trace_shape(trace, event)->kind]++;
        end = max64(end, trace->end.at[event]);
    }
    memcpy(trace->totals.of_kind, of_kind, sizeof of_kind);
    trace->totals.end = end;
}

void assemble_losses(struct trace *trace)
{
    sort_losses(trace->losses.at, trace->losses.count);
}

void assemble_finish(struct trace *trace)
{
    assemble_losses(trace);
    count_events(trace);
    lanes_build_index(trace);
}
