/* Puts each device's operations in order, and notes the gaps between them. */
#include "analysis/events.h"
#include "analysis/merge.h"
#include "analysis/passes.h"
#include "base/sort.h"

enum { MAX_CALLS_TO_LOST_LAUNCH = 1024 };

struct device_stream {
    uint32_t device;
    uint32_t stream;
};

static bool on_earlier_device(const struct device_stream *a, const struct device_stream *b)
{
    return a->device < b->device;
}
DEFINE_SORT(sort_by_device, struct device_stream, on_earlier_device)

static bool sweep_device(const struct analysis *analysis, struct merge *merge,
                         struct device_diagnosis *device)
{
    const struct trace *trace = analysis->trace;
    struct diagnosis *diagnosis = analysis->diagnosis;
    uint32_t last = NONE;
    for (uint32_t op; (op = merge_next(merge)) != NONE;) {
        if (!analysis_goes_on(analysis, "finding gaps", diagnosis->device_order.count,
                              trace->totals.op_count))
            return false;
        vec_push(&diagnosis->device_order, op);
        if (last == NONE) {
            device->start = trace->start.at[op];
        } else if (trace->start.at[op] > device->end) {
            device->idle += trace->start.at[op] - device->end;
            vec_push(&diagnosis->gaps, (struct gap){last, op, NONE, CAUSE_UNKNOWN});
        }
        if (trace->end.at[op] >= device->end) {
            device->end = trace->end.at[op];
            last = op;
        }
    }
    device->op_count = (uint32_t)diagnosis->device_order.count - device->first_op;
    device->gap_count = (uint32_t)diagnosis->gaps.count - device->first_gap;
    return true;
}

typedef VEC(struct blind_spot) blind_spots;

static bool begins_before(const struct blind_spot *a, const struct blind_spot *b)
{
    return a->start < b->start;
}
DEFINE_SORT(sort_spots, struct blind_spot, begins_before)

/* Where records are missing, a launch without an operation may have filled the gap. */
static void add_lost_launch(const struct trace *trace, const struct gap *gap, blind_spots *spots)
{
    uint32_t launch = op_launch(trace, gap->next);
    int64_t from = INT64_MAX;
    for (uint32_t call = launch == NONE ? NONE : event_before(trace, launch);
         call != NONE &&
         (trace_first_op(trace, call) == NONE || trace->end.at[call] > gap_start(trace, gap)) &&
         launch - call <= MAX_CALLS_TO_LOST_LAUNCH;
         call = event_before(trace, call)) {
        const struct shape *shape = trace_shape(trace, call);
        if ((shape->subtype == CALL_LAUNCH || shape->subtype == CALL_GRAPH_LAUNCH) &&
            !(shape->flags & (SHAPE_FAILED | SHAPE_CAPTURED)) &&
            trace_first_op(trace, call) == NONE)
            from = max64(trace->end.at[call], gap_start(trace, gap));
    }
    if (from < gap_end(trace, gap))
        vec_push(spots, (struct blind_spot){from, gap_end(trace, gap)});
}

/* `users` marks the processes that use this device with its index plus 1. */
static void find_blind_spots(const struct analysis *analysis, const uint32_t *users, uint32_t index)
{
    const struct trace *trace = analysis->trace;
    struct diagnosis *diagnosis = analysis->diagnosis;
    struct device_diagnosis *device = &diagnosis->devices.at[index];
    blind_spots spots = {0};
    for (size_t i = 0; i < trace->losses.count && device->gap_count > 0; i++) {
        const struct loss *loss = &trace->losses.at[i];
        if (users[loss->process] == index + 1 && loss->start < loss->end)
            vec_push(&spots, (struct blind_spot){loss->start, loss->end});
    }
    if (trace->totals.dropped > 0 || trace->totals.untimed > 0)
        for (uint32_t i = 0; i < device->gap_count; i++)
            add_lost_launch(trace, &diagnosis->gaps.at[device->first_gap + i], &spots);
    sort_spots(spots.at, spots.count);

    device->first_blind_spot = (uint32_t)diagnosis->blind_spots.count;
    for (size_t i = 0; i < spots.count; device->blind_spot_count++) {
        struct blind_spot joined = spots.at[i];
        for (; i < spots.count && spots.at[i].start <= joined.end; i++)
            joined.end = max64(joined.end, spots.at[i].end);
        vec_push(&diagnosis->blind_spots, joined);
    }
    vec_free(&spots);
}

static void set_span(struct diagnosis *diagnosis)
{
    struct diagnosis_totals *totals = &diagnosis->totals;
    int64_t start = INT64_MAX;
    int64_t end = 0;
    for (size_t i = 0; i < diagnosis->devices.count; i++) {
        const struct device_diagnosis *device = &diagnosis->devices.at[i];
        if (device->op_count == 0)
            continue;
        start = min64(start, device->start);
        end = max64(end, device->end);
        totals->span_without_idle =
            max64(totals->span_without_idle, device_span(device) - device->idle);
    }
    totals->start = min64(start, end);
    totals->span = end - totals->start;
}

bool find_gaps(const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    struct diagnosis *diagnosis = analysis->diagnosis;
    VEC(struct device_stream) streams = {0};
    for (uint32_t i = 0; i < trace->streams.count; i++)
        vec_push(&streams, (struct device_stream){trace->streams.at[i].device, i});
    sort_by_device(streams.at, streams.count);

    VEC(uint32_t) users = {0};
    vec_resize(&users, trace->processes.count);
    vec_resize(&diagnosis->devices, trace->devices.count);
    vec_reserve(&diagnosis->device_order, trace->totals.op_count);
    vec_reserve(&diagnosis->gaps, trace->totals.op_count);
    struct merge merge = {.times = trace->start.at};
    bool going = true;
    for (uint32_t index = 0, next = 0; going && index < trace->devices.count; index++) {
        for (; next < streams.count && streams.at[next].device == index; next++) {
            const struct stream *stream = &trace->streams.at[streams.at[next].stream];
            users.at[stream->process] = index + 1;
            if (stream->lane != NONE)
                merge_add(&merge, trace->lanes.at[stream->lane].first,
                          lane_stop(&trace->lanes.at[stream->lane]));
        }
        struct device_diagnosis *device = &diagnosis->devices.at[index];
        device->first_op = (uint32_t)diagnosis->device_order.count;
        device->first_gap = (uint32_t)diagnosis->gaps.count;
        going = sweep_device(analysis, &merge, device);
        find_blind_spots(analysis, users.at, index);
        if (going && device->op_count > 0)
            device->fill = device_sm_fill(trace, index);
    }
    set_span(diagnosis);
    vec_free(&merge.heap);
    vec_free(&users);
    vec_free(&streams);
    return going;
}
