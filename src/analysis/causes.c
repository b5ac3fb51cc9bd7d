/* Splits a gap by what held back the operation that ends it. */
#include "analysis/events.h"
#include "analysis/passes.h"

#include "base/bisect.h"

static const struct {
    const char *name;
    const char *meaning;
} causes[CAUSE_COUNT] = {
    [CAUSE_HOST] = {"host", "the launching thread was outside CUDA"},
    [CAUSE_LAUNCH] = {"launch", "inside a launch call, or normal launch latency"},
    [CAUSE_SYNC] = {"sync", "returning from an explicit wait"},
    [CAUSE_COPY] = {"copy", "inside a blocking or staged copy"},
    [CAUSE_ALLOC] = {"alloc", "allocating, freeing or pinning memory"},
    [CAUSE_LOAD] = {"load", "context creation, module loading or JIT"},
    [CAUSE_API] = {"api", "inside some other CUDA call"},
    [CAUSE_QUEUE] = {"queue", "launched work had not started"},
    [CAUSE_DEPENDENCY] = {"dependency", "waiting for an event, another GPU or a callback"},
    [CAUSE_PROFILER] = {"profiler", "the tracer's own work"},
    [CAUSE_UNKNOWN] = {"unknown", "the trace lacks the evidence"},
};

const char *cause_name(enum cause cause)
{
    return causes[cause].name;
}

const char *cause_meaning(enum cause cause)
{
    return causes[cause].meaning;
}

enum cause idle_main_cause(const struct idle_time *idle)
{
    enum cause largest = CAUSE_UNKNOWN;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (idle->causes[cause] > idle->causes[largest])
            largest = cause;
    return largest;
}

/* Records that know better than the depth-0 call what the time went on, the most certain first. */
enum overlay {
    OVERLAY_THREAD_OVERHEAD,
    OVERLAY_UNOWNED_OVERHEAD, /* whose thread is unknown: it counts only inside a call */
    OVERLAY_DRIVER_CALLS,
    OVERLAY_COUNT
};

/* A gap has few causes, so the pass over all gaps visits only those. */
struct sum {
    struct idle_time idle;
    uint32_t touched; /* a set of 1 << cause */
};

static void add(struct sum *sum, enum cause cause, int64_t time)
{
    sum->idle.causes[cause] += time;
    sum->touched |= (uint32_t)(time > 0) << cause;
}

struct split {
    const struct trace *trace;
    const struct diagnosis *diagnosis;
    const struct lane *overlays[OVERLAY_COUNT]; /* NULL where they have nothing to say */
    struct sum *sum;
    int64_t from;
    int64_t to;
};

static enum cause overlay_cause(const struct shape *shape, enum cause beneath)
{
    if (shape->kind == EVENT_CALL)
        return shape->subtype == CALL_LOAD ? CAUSE_LOAD : beneath;
    if (shape->subtype == OVERHEAD_QUEUE_FULL)
        return beneath;
    return shape->subtype == OVERHEAD_LOAD ? CAUSE_LOAD : CAUSE_PROFILER;
}

static void charge_overlaid(const struct split *split, int overlay, int64_t from, int64_t to,
                            enum cause cause)
{
    const struct trace *trace = split->trace;
    int overlay_stop = cause == CAUSE_HOST ? OVERLAY_UNOWNED_OVERHEAD : OVERLAY_COUNT;
    while (overlay < overlay_stop && !split->overlays[overlay])
        overlay++;
    if (overlay >= overlay_stop || from >= to) {
        add(split->sum, cause, to - from);
        return;
    }
    const struct lane *lane = split->overlays[overlay];
    for (uint32_t event = lane_first_ending(trace, lane, from);
         event < lane_stop(lane) && from < to && trace->start.at[event] < to; event++) {
        int64_t start = clamp64(trace->start.at[event], from, to);
        int64_t end = clamp64(trace->end.at[event], start, to);
        charge_overlaid(split, overlay + 1, from, start, cause);
        add(split->sum, overlay_cause(trace_shape(trace, event), cause), end - start);
        from = end;
    }
    charge_overlaid(split, overlay + 1, from, to, cause);
}

static inline void charge_thread_time(const struct split *split, int64_t from, int64_t to,
                                      enum cause cause)
{
    if (split->overlays[OVERLAY_THREAD_OVERHEAD] || split->overlays[OVERLAY_UNOWNED_OVERHEAD] ||
        split->overlays[OVERLAY_DRIVER_CALLS])
        charge_overlaid(split, 0, from, to, cause);
    else
        add(split->sum, cause, to - from);
}

static enum cause call_cause(const struct trace *trace, uint32_t call)
{
    const struct shape *shape = trace_shape(trace, call);
    switch (shape->subtype) {
    case CALL_LAUNCH:
    case CALL_GRAPH_LAUNCH:
    case CALL_HOST_FUNCTION:
    case CALL_MEMSET:
        return CAUSE_LAUNCH;
    case CALL_COPY: {
        uint32_t op = call_copy(trace, call);
        const struct shape *copy = op == NONE ? NULL : trace_shape(trace, op);
        if (copy && copy->subtype == COPY_DEVICE_TO_DEVICE)
            return CAUSE_LAUNCH;
        return shape->traits & CALL_IS_ASYNC && !(copy && copy_is_pageable(copy)) ? CAUSE_LAUNCH
                                                                                  : CAUSE_COPY;
    }
    case CALL_DEVICE_SYNC:
    case CALL_STREAM_SYNC:
    case CALL_EVENT_SYNC:
        return CAUSE_SYNC;
    case CALL_ALLOC:
    case CALL_FREE:
        return CAUSE_ALLOC;
    case CALL_LOAD:
        return CAUSE_LOAD;
    default:
        return CAUSE_API;
    }
}

static const struct lane *lane_if_active(const struct split *split, const struct lane *lane)
{
    if (!lane)
        return NULL;
    uint32_t event = lane_first_ending(split->trace, lane, split->from);
    return event < lane_stop(lane) && split->trace->start.at[event] < split->to ? lane : NULL;
}

static void find_overlays(struct split *split, uint32_t launch)
{
    const struct trace *trace = split->trace;
    uint32_t thread = call_thread(trace, launch);
    uint32_t unowned = split->diagnosis->unowned_overhead.at[trace->threads.at[thread].process];
    split->overlays[OVERLAY_THREAD_OVERHEAD] =
        lane_if_active(split, thread_lane(trace, thread, LANE_OVERHEAD, 0));
    if (unowned != NONE)
        split->overlays[OVERLAY_UNOWNED_OVERHEAD] =
            lane_if_active(split, &trace->lanes.at[unowned]);
}

/* Most gaps hold a call or two. */
static uint32_t first_call_ending_after(const struct trace *trace, uint32_t launch, int64_t time)
{
    const struct lane *lane = trace_lane(trace, launch);
    for (uint32_t call = launch; launch - call < LANE_BLOCK; call--)
        if (call == lane->first || trace->end.at[call - 1] <= time)
            return call;
    return lane_first_ending(trace, lane, time);
}

/* Charges [split->from, until) to what the launching thread did. */
static void charge_thread(struct split *split, uint32_t launch, int64_t until)
{
    const struct trace *trace = split->trace;
    const struct lane *lane = trace_lane(trace, launch);
    find_overlays(split, launch);
    uint32_t call = first_call_ending_after(trace, launch, split->from);
    int64_t time = split->from;
    if (call == lane->first) {
        time = clamp64(call_process_start(trace, call), time, until);
        add(split->sum, CAUSE_UNKNOWN, time - split->from);
    }
    for (; call <= launch && time < until; call++) {
        int64_t start = clamp64(trace->start.at[call], time, until);
        int64_t end = clamp64(trace->end.at[call], start, until);
        split->overlays[OVERLAY_DRIVER_CALLS] =
            end - start > SLOW_CALL ? thread_lane(trace, lane->owner, LANE_CALLS, 1) : NULL;
        charge_thread_time(split, time, start, CAUSE_HOST);
        charge_thread_time(split, start, end, call_cause(trace, call));
        time = end;
    }
}

static void charge(const struct split *split, int64_t from, int64_t to, enum cause cause)
{
    add(split->sum, cause, overlap64(from, to, split->from, split->to));
}

/* Charges the time from `ready`, when the operation was launched and the device free. */
static void charge_device(const struct split *split, uint32_t op, uint32_t launch, int64_t ready)
{
    const struct trace *trace = split->trace;
    int64_t start = trace->start.at[op];
    if (start - ready <= LAUNCH_LATENCY) {
        charge(split, ready, start, CAUSE_LAUNCH);
        return;
    }
    const struct dependency *dependency = dependency_of(split->diagnosis, op);
    int64_t released = dependency_release(trace, dependency, ready);
    bool unproven = dependency && dependency->reason == HOLD_UNKNOWN;
    charge(split, ready, released, unproven ? CAUSE_UNKNOWN : CAUSE_DEPENDENCY);
    int64_t due = released + min64(LAUNCH_LATENCY, start - released);
    charge(split, released, due, CAUSE_LAUNCH);
    /* The edges inside a graph are not in the trace. */
    charge(split, due, start, trace_first_op(trace, launch) == op ? CAUSE_QUEUE : CAUSE_UNKNOWN);
}

static void charge_seen(struct split *split, const struct gap *gap)
{
    const struct trace *trace = split->trace;
    uint32_t launch = op_launch(trace, gap->next);
    if (launch == NONE) {
        charge(split, split->from, split->to, CAUSE_UNKNOWN);
        return;
    }
    int64_t ready = clamp64(trace->end.at[launch], gap_start(trace, gap), gap_end(trace, gap));
    if (ready > split->from)
        charge_thread(split, launch, min64(ready, split->to));
    charge_device(split, gap->next, launch, ready);
}

static uint32_t first_blind_spot_after(const struct diagnosis *diagnosis,
                                       const struct device_diagnosis *device, int64_t time)
{
    return BISECT(i, device->first_blind_spot, device->first_blind_spot + device->blind_spot_count,
                  diagnosis->blind_spots.at[i].end <= time);
}

static void split_gap(const struct trace *trace, const struct diagnosis *diagnosis,
                      const struct device_diagnosis *device, const struct gap *gap, int64_t from,
                      int64_t to, struct sum *sum)
{
    uint32_t spot = first_blind_spot_after(diagnosis, device, from);
    uint32_t spots_stop = device->first_blind_spot + device->blind_spot_count;

    for (; from < to; spot++) {
        struct blind_spot blind = {to, to};
        if (spot < spots_stop)
            blind = diagnosis->blind_spots.at[spot];
        struct split split = {trace, diagnosis, {0}, sum, from, clamp64(blind.start, from, to)};
        if (split.from < split.to)
            charge_seen(&split, gap);
        from = min64(blind.end, to);
        add(sum, CAUSE_UNKNOWN, from - split.to);
    }
}

struct idle_time gap_causes_within(const struct trace *trace, const struct diagnosis *diagnosis,
                                   const struct gap *gap, int64_t from, int64_t to)
{
    from = clamp64(from, gap_start(trace, gap), gap_end(trace, gap));
    to = clamp64(to, from, gap_end(trace, gap));
    struct sum sum = {.idle.total = to - from};
    split_gap(trace, diagnosis, &diagnosis->devices.at[gap_device(trace, gap)], gap, from, to,
              &sum);
    return sum.idle;
}

/* Empties the sum into the device's, and returns its largest cause. */
static enum cause settle(struct sum *sum, struct device_diagnosis *device)
{
    enum cause largest = CAUSE_UNKNOWN;
    int64_t most = sum->idle.causes[CAUSE_UNKNOWN];
    for (; sum->touched; sum->touched &= sum->touched - 1) {
        enum cause cause = __builtin_ctz(sum->touched);
        int64_t time = sum->idle.causes[cause];
        largest = time > most ? cause : largest;
        most = max64(most, time);
        device->causes[cause] += time;
        sum->idle.causes[cause] = 0;
    }
    return largest;
}

bool find_causes(const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    struct diagnosis *diagnosis = analysis->diagnosis;
    struct sum sum = {0};
    for (size_t i = 0; i < diagnosis->devices.count; i++) {
        struct device_diagnosis *device = &diagnosis->devices.at[i];
        for (uint32_t n = device->first_gap; n < device->first_gap + device->gap_count; n++) {
            if (!analysis_goes_on(analysis, "explaining gaps", n, diagnosis->gaps.count))
                return false;
            struct gap *gap = &diagnosis->gaps.at[n];
            split_gap(trace, diagnosis, device, gap, gap_start(trace, gap), gap_end(trace, gap),
                      &sum);
            gap->cause = settle(&sum, device);
        }
    }
    return true;
}
