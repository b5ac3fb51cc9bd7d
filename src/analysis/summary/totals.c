#include "analysis/summary/totals.h"

#include "analysis/collectives/collectives.h"
#include "analysis/events.h"
#include "base/sort.h"

struct run_totals run_totals(const struct diagnosis *diagnosis)
{
    struct run_totals totals = {0};
    for (size_t i = 0; i < diagnosis->idle.devices.count; i++) {
        const struct device_diagnosis *device = &diagnosis->idle.devices.at[i];
        totals.device_count += device->op_count > 0;
        totals.span = add_saturating(totals.span, device_span(device));
        totals.idle.total = add_saturating(totals.idle.total, device->idle);
        totals.waiting =
            add_saturating(totals.waiting, device_waiting(diagnosis, (uint32_t)i, 0, INT64_MAX));
        totals.unrecorded = add_saturating(totals.unrecorded, device->unrecorded);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            totals.idle.causes[cause] =
                add_saturating(totals.idle.causes[cause], device->causes[cause]);
    }
    for (size_t i = 0; i < diagnosis->findings.ranked.count; i++)
        totals.of_severity[diagnosis->findings.ranked.at[i].severity]++;
    return totals;
}

static void take_idle(struct run_totals *totals, enum cause cause, int64_t time)
{
    time = min64(time, totals->idle.causes[cause]);
    totals->idle.causes[cause] -= time;
    totals->idle.total -= time;
}

static struct run_totals device_in_loop(const struct trace *trace,
                                        const struct diagnosis *diagnosis, uint32_t device,
                                        const struct loop *loop)
{
    const struct device_diagnosis *whole = &diagnosis->idle.devices.at[device];
    int64_t from = steady_from(&diagnosis->steps, loop);
    int64_t outside = loop->end - from - overlap64(from, loop->end, whole->start, whole->end);
    struct run_totals totals = {.idle = idle_between(trace, diagnosis, device, from, loop->end),
                                .unrecorded = blind_between(diagnosis, device, from, loop->end),
                                .waiting = device_waiting(diagnosis, device, from, loop->end)};
    totals.idle.total += outside;
    /* Before the first operation and after the last, the GPU waits for the host or is unrecorded.
     */
    int64_t unseen =
        totals.unrecorded - blind_between(diagnosis, device, clamp64(whole->start, from, loop->end),
                                          clamp64(whole->end, from, loop->end));
    totals.idle.causes[CAUSE_UNKNOWN] += unseen;
    totals.idle.causes[CAUSE_HOST] += outside - unseen;
    totals.span = max64(0, loop->end - from - totals.unrecorded - loop->no_work);
    take_idle(&totals, CAUSE_UNKNOWN, totals.unrecorded);
    take_idle(&totals, CAUSE_HOST, loop->no_work);
    totals.idle.total = min64(totals.idle.total, totals.span);
    return totals;
}

struct run_totals loop_totals(const struct trace *trace, const struct diagnosis *diagnosis,
                              const struct loop *loop)
{
    struct run_totals totals = {0};
    uint32_t process = diagnosis->steps.all.at[loop->first_step].process;
    int64_t from = steady_from(&diagnosis->steps, loop);
    uint32_t counted = NONE;
    for (size_t i = 0; i < trace->lanes.count && trace->lanes.at[i].kind == LANE_STREAM; i++) {
        const struct lane *lane = &trace->lanes.at[i];
        const struct stream *stream = &trace->streams.at[lane->owner];
        bool takes_part = stream->process == process || diagnosis->totals.collectives.ranks > 1 ||
                          trace->processes.at[stream->process].rank != UNKNOWN;
        if (stream->device == counted || !takes_part ||
            lane_first_ending(trace, lane, from) >= lane_first_starting(trace, lane, loop->end))
            continue;
        counted = stream->device;
        struct run_totals own = device_in_loop(trace, diagnosis, counted, loop);
        totals.device_count++;
        totals.span = add_saturating(totals.span, own.span);
        totals.unrecorded = add_saturating(totals.unrecorded, own.unrecorded);
        totals.waiting = add_saturating(totals.waiting, own.waiting);
        totals.idle.total = add_saturating(totals.idle.total, own.idle.total);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            totals.idle.causes[cause] =
                add_saturating(totals.idle.causes[cause], own.idle.causes[cause]);
    }
    for (size_t i = 0; i < diagnosis->findings.ranked.count; i++) {
        const struct finding *finding = &diagnosis->findings.ranked.at[i];
        totals.of_severity[finding->severity] +=
            finding->stage == STAGE_LOOP || finding->severity == SEVERITY_ERROR;
    }
    return totals;
}

struct device_list used_devices(const struct trace *trace, const struct diagnosis *diagnosis)
{
    struct device_list used = {0};
    for (size_t i = 0; i < trace->devices_by_id.count; i++) {
        uint32_t device = trace->devices_by_id.at[i];
        if (diagnosis->idle.devices.at[device].op_count)
            vec_push(&used.devices, device);
    }
    return used;
}

int64_t kernel_time(const struct trace *trace)
{
    int64_t total = 0;
    for (uint32_t op = 0; op < trace->totals.op_count; op++)
        if (trace_shape(trace, op)->kind == EVENT_KERNEL)
            total = add_saturating(total, trace_duration(trace, op));
    return total;
}

uint64_t unfinished_count(const struct trace *trace)
{
    uint32_t flags = 0;
    for (size_t i = 0; i < trace->shapes.count; i++)
        flags |= trace->shapes.at[i].flags;
    uint64_t count = 0;
    for (uint32_t op = 0; flags & SHAPE_UNFINISHED && op < trace->totals.op_count; op++)
        count += (trace_shape(trace, op)->flags & SHAPE_UNFINISHED) != 0;
    return count;
}

struct stretch {
    int64_t start;
    int64_t end;
    uint32_t thread;
};

DEFINE_SORT_BY_TWO(sort_stretches, struct stretch, thread, start)

static void add_stretch(struct host_gap_summary *summary, const struct trace *trace,
                        struct stretch stretch)
{
    struct thread_time time =
        thread_time_between(trace, stretch.thread, stretch.start, stretch.end);
    summary->total += stretch.end - stretch.start;
    summary->time.computing += time.computing;
    summary->time.blocked += time.blocked;
    summary->time.preempted += time.preempted;
    summary->time.unknown += time.unknown;
    hot_profile_add(&summary->hot, trace, stretch.thread, stretch.start, stretch.end);
}

struct host_gap_summary host_gap_summary(const struct trace *trace,
                                         const struct diagnosis *diagnosis)
{
    struct host_gap_summary summary = {0};
    VEC(struct stretch) shared = {0}; /* may lie in gaps of several devices, and count once */
    bool has_evidence = trace->stacks.samples.count || trace->stacks.readings.count;
    for (size_t i = 0; has_evidence && i < diagnosis->idle.gaps.count; i++) {
        const struct gap *gap = &diagnosis->idle.gaps.at[i];
        uint32_t launch = trace_launch(trace, gap->next);
        if (gap->cause != CAUSE_HOST || launch == NONE)
            continue;
        struct stretch stretch = {gap_start(trace, gap), gap_end(trace, gap),
                                  call_thread(trace, launch)};
        if (diagnosis->idle.processes.at[call_process(trace, launch)].device_count > 1)
            vec_push(&shared, stretch);
        else
            add_stretch(&summary, trace, stretch);
    }
    sort_stretches(shared.at, shared.count);
    for (size_t i = 0; i < shared.count;) {
        struct stretch joined = shared.at[i];
        for (; i < shared.count && shared.at[i].thread == joined.thread &&
               shared.at[i].start <= joined.end;
             i++)
            joined.end = max64(joined.end, shared.at[i].end);
        add_stretch(&summary, trace, joined);
    }
    vec_free(&shared);
    hot_profile_rank(&summary.hot, trace, HOT_BY_USER_FUNCTION);
    return summary;
}

/* Its middle decides, since the gap before the first steady launch may be mostly start-up. */
bool gap_is_in_loop(const struct trace *trace, const struct diagnosis *diagnosis,
                    const struct gap *gap)
{
    const struct steps_result *steps = &diagnosis->steps;
    const struct loop *loop = loop_followed(steps, process_of(trace, gap->next));
    int64_t middle = gap_start(trace, gap) + gap_duration(trace, gap) / 2;
    if (!loop || middle < steady_from(steps, loop) || middle >= loop->end ||
        gap_is_unrecorded(trace, diagnosis, gap))
        return false;
    uint32_t step = loop->no_work > 0 ? step_of(trace, steps, gap->next) : NONE;
    return step == NONE || middle >= steps->all.at[step].start;
}
