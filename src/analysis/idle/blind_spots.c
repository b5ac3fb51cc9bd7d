/* Finds the times in which a device may have run work that the trace does not hold. */
#include "analysis/events.h"
#include "analysis/idle/gaps.h"
#include "analysis/idle/stages.h"
#include "base/bisect.h"
#include "base/sort.h"
#include "model/lanes.h"

#include <string.h>

enum { MIN_SPOTS_KEPT_APART = 16 }; /* of one process on one device */

typedef VEC(struct blind_spot) blind_spots;

DEFINE_SORT_BY(sort_spots, struct blind_spot, start)

/* A process that lost records or was inspected, and a device that it uses. */
struct loser {
    uint32_t device;
    uint32_t process;
};
typedef VEC(struct loser) losers;

static bool loser_before(const struct loser *a, const struct loser *b)
{
    return a->device != b->device ? a->device < b->device : a->process < b->process;
}
DEFINE_SORT(sort_losers, struct loser, loser_before)

static losers find_losers(const struct analysis *analysis)
{
    losers found = {0};
    for (size_t i = 0; i < analysis->trace->streams.count; i++) {
        const struct stream *stream = &analysis->trace->streams.at[i];
        if (analysis->diagnosis->idle.processes.at[stream->process].loss_count > 0 ||
            analysis->trace->inspections.kernels.count > 0)
            vec_push(&found, (struct loser){stream->device, stream->process});
    }
    sort_losers(found.at, found.count);
    size_t count = 0;
    for (size_t i = 0; i < found.count; i++)
        if (count == 0 || loser_before(&found.at[count - 1], &found.at[i]))
            found.at[count++] = found.at[i];
    found.count = count;
    return found;
}

/*
 * Work that was launched during a loss may run on after it. So a blind spot goes on until recorded
 * work runs, for at most the length of the loss. Where there are more losses than `limit`,
 * neighbours are joined, which bounds the cost.
 */
static void add_losses(const struct analysis *analysis, struct loser loser, size_t limit,
                       blind_spots *spots)
{
    const struct diagnosis *diagnosis = analysis->diagnosis;
    const struct process_diagnosis *process = &diagnosis->idle.processes.at[loser.process];
    const struct loss *losses = &diagnosis->idle.process_losses.at[process->first_loss];
    int64_t joined = (int64_t)((process->loss_count + limit - 1) / limit);
    for (int64_t i = 0; i < process->loss_count; i += joined) {
        const struct loss *last = &losses[min64(i + joined, process->loss_count) - 1];
        int64_t end = last->end;
        uint32_t gap = gap_at(analysis->trace, diagnosis, loser.device, end - 1);
        if (gap != NONE)
            end += min64(end - last->start,
                         gap_end(analysis->trace, &diagnosis->idle.gaps.at[gap]) - end);
        vec_push(spots, (struct blind_spot){losses[i].start, end, 0});
    }
}

static void add_idle_parts(const struct analysis *analysis, uint32_t device, int64_t from,
                           int64_t to, blind_spots *spots)
{
    const struct trace *trace = analysis->trace;
    const struct diagnosis *diagnosis = analysis->diagnosis;
    size_t limit = spots->count + MIN_SPOTS_KEPT_APART;
    for (uint32_t i = gap_first_ending(trace, diagnosis, device, from);
         i < gaps_stop(diagnosis, device) && spots->count < limit; i++) {
        const struct gap *gap = &diagnosis->idle.gaps.at[i];
        if (gap_start(trace, gap) >= to)
            break;
        vec_push(spots, (struct blind_spot){max64(from, gap_start(trace, gap)),
                                            min64(to, gap_end(trace, gap)), 0});
    }
}

/* While --inspect measures a kernel, that runs untimed, and the program is held. */
static void add_inspections(const struct analysis *analysis, struct loser loser, blind_spots *spots)
{
    const struct trace *trace = analysis->trace;
    const struct idle_result *idle = &analysis->diagnosis->idle;
    const struct process_diagnosis *process = &idle->processes.at[loser.process];
    for (uint32_t i = 0; trace->inspections.kernels.count && i < process->thread_count; i++) {
        const struct lane *lane = thread_lane(
            trace, idle->process_threads.at[process->first_thread + i], LANE_OVERHEAD, 0);
        for (uint32_t event = lane ? lane->first : 0; lane && event < lane_stop(lane); event++)
            if (trace_duration(trace, event) > 0 &&
                strcmp(trace_name(trace, event), "--inspect") == 0)
                add_idle_parts(analysis, loser.device, trace->start.at[event], trace->end.at[event],
                               spots);
    }
}

static void store_spots(const struct analysis *analysis, struct device_diagnosis *device,
                        blind_spots *spots)
{
    struct diagnosis *diagnosis = analysis->diagnosis;
    sort_spots(spots->at, spots->count);
    device->first_blind_spot = (uint32_t)diagnosis->idle.blind_spots.count;
    int64_t before = 0;
    for (size_t i = 0; i < spots->count; device->blind_spot_count++) {
        struct blind_spot joined = {spots->at[i].start, spots->at[i].end, before};
        for (; i < spots->count && spots->at[i].start <= joined.end; i++)
            joined.end = max64(joined.end, spots->at[i].end);
        vec_push(&diagnosis->idle.blind_spots, joined);
        before += joined.end - joined.start;
    }
    for (uint32_t i = 0; spots->count > 0 && i < device->gap_count; i++)
        device->unrecorded += gap_unrecorded(analysis->trace, diagnosis,
                                             &diagnosis->idle.gaps.at[device->first_gap + i]);
}

static void set_recorded_span(struct diagnosis *diagnosis)
{
    struct diagnosis_totals *totals = &diagnosis->totals;
    int64_t longest = -1;
    for (size_t i = 0; i < diagnosis->idle.devices.count; i++) {
        const struct device_diagnosis *device = &diagnosis->idle.devices.at[i];
        totals->span_without_idle = max64(totals->span_without_idle,
                                          device_span(device) - device->idle + device->unrecorded);
        if (device_span(device) > longest)
            totals->recorded_span = totals->span - device->unrecorded;
        longest = max64(longest, device_span(device));
    }
}

void find_blind_spots(const struct analysis *analysis)
{
    struct diagnosis *diagnosis = analysis->diagnosis;
    losers all = find_losers(analysis);
    blind_spots spots = {0};
    for (size_t index = 0, next = 0; index < diagnosis->idle.devices.count; index++) {
        struct device_diagnosis *device = &diagnosis->idle.devices.at[index];
        size_t count = BISECT(i, next, all.count, all.at[i].device == index) - next;
        spots.count = 0;
        for (size_t i = 0; i < count; i++, next++) {
            add_losses(analysis, all.at[next], MIN_SPOTS_KEPT_APART + device->op_count / count,
                       &spots);
            add_inspections(analysis, all.at[next], &spots);
        }
        store_spots(analysis, device, &spots);
    }
    set_recorded_span(diagnosis);
    vec_free(&spots);
    vec_free(&all);
}

uint32_t blind_spot_first_ending(const struct diagnosis *diagnosis, uint32_t device, int64_t time)
{
    uint32_t first = diagnosis->idle.devices.at[device].first_blind_spot;
    return BISECT(i, first, first + diagnosis->idle.devices.at[device].blind_spot_count,
                  diagnosis->idle.blind_spots.at[i].end <= time);
}

static int64_t blind_before(const struct diagnosis *diagnosis, uint32_t index, int64_t time)
{
    const struct device_diagnosis *device = &diagnosis->idle.devices.at[index];
    const struct blind_spot *spot =
        &diagnosis->idle.blind_spots
             .at[min64(blind_spot_first_ending(diagnosis, index, time),
                       device->first_blind_spot + device->blind_spot_count - 1)];
    return spot->before + overlap64(spot->start, spot->end, 0, time);
}

int64_t blind_between(const struct diagnosis *diagnosis, uint32_t device, int64_t from, int64_t to)
{
    return diagnosis->idle.devices.at[device].blind_spot_count == 0
               ? 0
               : blind_before(diagnosis, device, to) - blind_before(diagnosis, device, from);
}

int64_t gap_unrecorded(const struct trace *trace, const struct diagnosis *diagnosis,
                       const struct gap *gap)
{
    return diagnosis->idle.blind_spots.count == 0
               ? 0
               : blind_between(diagnosis, gap_device(trace, gap), gap_start(trace, gap),
                               gap_end(trace, gap));
}
