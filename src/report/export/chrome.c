/* Lays a trace out on Chrome's tracks, where slices must nest: Perfetto drops those that cross. */
#include "report/export/chrome.h"

#include "base/sort.h"
#include "explain/where.h"
#include "model/lanes.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FIRST_MADE_UP_ID = 5000000, /* above any of Linux's */
    MAX_SIDE_TRACKS = 512,
    MIN_DESCRIBED_GAP_NS = 10000,
};

/* Keeps an id where it is usable and free in its scope; ranks on two hosts can share a pid. */
static int64_t claim_id(struct chrome *chrome, int64_t scope, int64_t id)
{
    while (id <= 0 || id > INT32_MAX ||
           pair_map_get(&chrome->taken, (uint64_t)scope, (uint64_t)id) != NONE)
        id = ++chrome->last_made_up;
    *pair_map_slot(&chrome->taken, (uint64_t)scope, (uint64_t)id) = 0;
    return id;
}

static void write_metadata(struct chrome *chrome, struct chrome_row row, const char *name,
                           const char *key, const char *text, int64_t number)
{
    chrome_begin_event(chrome, "M", NULL, name, row, 0);
    json_begin_object(chrome->json, "args");
    if (text)
        json_text(chrome->json, key, text);
    else
        json_integer(chrome->json, key, number);
    json_end_object(chrome->json);
    json_end_object(chrome->json);
}

static struct chrome_row add_row(struct chrome *chrome, int64_t pid, int64_t tid, const char *name)
{
    struct chrome_row row = {pid, claim_id(chrome, pid, tid)};
    if (*name)
        write_metadata(chrome, row, "thread_name", "name", name, 0);
    return row;
}

static void add_processes(struct chrome *chrome)
{
    const struct trace *trace = chrome->trace;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const struct process *process = &trace->processes.at[i];
        struct chrome_row row = {claim_id(chrome, 0, process->pid), 0};
        vec_push(&chrome->process_pids, row.pid);
        if (process->name != NO_STRING)
            write_metadata(chrome, row, "process_name", "name", trace_string(trace, process->name),
                           0);
        if (process->rank != UNKNOWN)
            write_metadata(chrome, row, "process_rank", "rank", NULL, process->rank);
    }
    for (size_t i = 0; i < trace->threads.count; i++) {
        const struct thread *thread = &trace->threads.at[i];
        vec_push(&chrome->thread_rows, add_row(chrome, chrome->process_pids.at[thread->process],
                                               thread->tid, trace_string(trace, thread->name)));
    }
}

struct track {
    struct chrome_row row;
    int64_t free_from;
};

/* As many tracks of one name as it takes for their events not to overlap. */
struct tracks {
    int64_t pid;
    const char *name;
    VEC(struct track) all;
};

static void write_on_free_track(struct chrome *chrome, struct tracks *tracks, uint32_t event)
{
    size_t i = 0;
    while (i < tracks->all.count && i + 1 < MAX_SIDE_TRACKS &&
           tracks->all.at[i].free_from > chrome->trace->start.at[event])
        i++;
    if (i == tracks->all.count)
        vec_push(&tracks->all, (struct track){add_row(chrome, tracks->pid, 0, tracks->name), 0});
    tracks->all.at[i].free_from = chrome->trace->end.at[event];
    chrome_write_event(chrome, event, tracks->all.at[i].row);
}

static void write_lane(struct chrome *chrome, uint32_t index, int64_t pid, const char *name)
{
    const struct lane *lane = &chrome->trace->lanes.at[index];
    struct tracks tracks = {.pid = pid, .name = name};
    for (uint32_t event = lane->first; event < lane_stop(lane); event++)
        write_on_free_track(chrome, &tracks, event);
    vec_free(&tracks.all);
}

struct slice {
    int64_t start;
    int64_t end;
    uint32_t event;
    bool is_call;
    bool set_aside;
};

static bool opens_before(const struct slice *a, const struct slice *b)
{
    if (a->start != b->start)
        return a->start < b->start;
    return a->end != b->end ? a->end > b->end : a->is_call < b->is_call;
}

DEFINE_SORT(sort_slices, struct slice, opens_before)

/* Of two slices that cross, the later is set aside, except that a call keeps its thread. */
static void set_crossing_aside(struct slice *slices, size_t count)
{
    VEC(struct slice *) open = {0};
    for (struct slice *slice = slices; slice < slices + count; slice++) {
        while (open.count && vec_last(&open)->end < slice->end && !slice->set_aside) {
            struct slice *outer = vec_last(&open);
            bool crosses = outer->end > slice->start;
            slice->set_aside = crosses && !slice->is_call;
            outer->set_aside = crosses && slice->is_call && !outer->is_call;
            open.count -= !slice->set_aside;
        }
        if (!slice->set_aside)
            vec_push(&open, slice);
    }
    vec_free(&open);
}

static void write_thread(struct chrome *chrome, uint32_t thread)
{
    const struct trace *trace = chrome->trace;
    VEC(struct slice) slices = {0};
    for (int kind = 0; kind < LANE_KIND_COUNT; kind++) {
        struct lane_span span = trace->threads.at[thread].lanes[kind];
        for (uint32_t depth = 0; depth < span.count; depth++) {
            const struct lane *lane = &trace->lanes.at[span.first + depth];
            for (uint32_t event = lane->first; event < lane_stop(lane); event++)
                vec_push(&slices, (struct slice){trace->start.at[event], trace->end.at[event],
                                                 event, kind == LANE_CALLS, false});
        }
    }
    sort_slices(slices.at, slices.count);
    set_crossing_aside(slices.at, slices.count);

    struct chrome_row row = chrome->thread_rows.at[thread];
    char *name = xasprintf("beside thread %" PRId64, row.tid);
    struct tracks aside = {.pid = row.pid, .name = name};
    for (size_t i = 0; i < slices.count; i++) {
        if (slices.at[i].set_aside)
            write_on_free_track(chrome, &aside, slices.at[i].event);
        else
            chrome_write_event(chrome, slices.at[i].event, row);
    }
    vec_free(&aside.all);
    free(name);
    vec_free(&slices);
}

DEFINE_SORT_BY_TWO(sort_losses, struct loss, process, start)

/* Without these, a reader would take that time for idle. */
static void write_losses(struct chrome *chrome)
{
    VEC(struct loss) losses = {0};
    vec_copy(&losses, &chrome->trace->losses);
    sort_losses(losses.at, losses.count);
    struct track track = {0};
    for (size_t i = 0; i < losses.count; i++) {
        const struct loss *loss = &losses.at[i];
        int64_t pid = chrome->process_pids.at[loss->process];
        int64_t start = max64(loss->start, track.row.pid == pid ? track.free_from : 0);
        int64_t end = min64(loss->end, chrome->trace->totals.end);
        if (start >= end)
            continue;
        if (track.row.pid != pid)
            track.row = add_row(chrome, pid, 0, "not recorded");
        track.free_from = end;
        chrome_begin_event(chrome, "X", "unrecorded", "not recorded", track.row, start);
        chrome_write_time(chrome, "dur", end - start);
        json_end_object(chrome->json);
    }
    vec_free(&losses);
}

static void write_gap(struct chrome *chrome, const struct gap *gap, struct chrome_row row)
{
    const struct trace *trace = chrome->trace;
    chrome_begin_event(chrome, "X", "idle", cause_name(gap->cause), row, gap_start(trace, gap));
    chrome_write_time(chrome, "dur", gap_duration(trace, gap));
    json_begin_object(chrome->json, "args");
    if (gap_duration(trace, gap) >= MIN_DESCRIBED_GAP_NS) {
        struct idle_time idle = gap_causes(trace, chrome->diagnosis, gap);
        json_take_text(chrome->json, "causes", phrase_causes(&idle, CAUSE_COUNT));
        json_take_text(chrome->json, "where", where_gap(trace, chrome->diagnosis, gap));
    }
    if (gap->finding != NONE)
        json_text(chrome->json, "finding",
                  finding_kind(&chrome->diagnosis->findings.ranked.at[gap->finding]));
    json_end_object(chrome->json);
    json_end_object(chrome->json);
}

static void write_device(struct chrome *chrome, uint32_t index)
{
    const struct device *device = &chrome->trace->devices.at[index];
    const struct device_diagnosis *diagnosis = &chrome->diagnosis->idle.devices.at[index];
    int64_t pid = claim_id(chrome, 0, 0);
    chrome->device_pids.at[index] = pid;
    if (diagnosis->op_count == 0 && device->migrations_lane == NONE)
        return;
    char *name = xasprintf("GPU %" PRId64 "%s%s", device->id, device->name ? " " : "",
                           trace_string(chrome->trace, device->name));
    write_metadata(chrome, (struct chrome_row){pid, 0}, "process_name", "name", name, 0);
    free(name);

    struct chrome_row row = add_row(chrome, pid, 0, "idle");
    for (uint32_t i = 0; i < diagnosis->gap_count; i++)
        write_gap(chrome, &chrome->diagnosis->idle.gaps.at[diagnosis->first_gap + i], row);
    if (device->migrations_lane != NONE)
        write_lane(chrome, device->migrations_lane, pid, "unified memory");
}

static void write_stream(struct chrome *chrome, const struct stream *stream)
{
    char *name = xasprintf("stream %" PRId64, stream->id);
    if (stream->name != NO_STRING)
        append_text(&name, " %s", trace_string(chrome->trace, stream->name));
    if (chrome->trace->processes.count > 1)
        append_text(&name, " (%s)", show_process(chrome->trace, stream->process).text);
    write_lane(chrome, stream->lane, chrome->device_pids.at[stream->device], name);
    free(name);
}

static void write_counter(struct chrome *chrome, uint32_t device, enum counter_kind kind,
                          int64_t time, double value)
{
    if (isnan(value))
        return;
    chrome_begin_event(chrome, "C", NULL, counter_names(kind)->key,
                       (struct chrome_row){chrome->device_pids.at[device], 0}, time);
    json_begin_object(chrome->json, "args");
    json_real(chrome->json, "value", value);
    json_end_object(chrome->json);
    json_end_object(chrome->json);
}

static void write_counters(struct chrome *chrome)
{
    const struct counter_tables *tables = &chrome->trace->counters;
    for (size_t i = 0; i < tables->samples.count; i++) {
        const struct counter_sample *sample = &tables->samples.at[i];
        for (int kind = 0; kind < COUNTER_SAMPLED_COUNT; kind++)
            write_counter(chrome, sample->device, kind, sample->start, sample->value[kind]);
    }
    for (size_t i = 0; i < tables->levels.count; i++) {
        const struct memory_level *level = &tables->levels.at[i];
        write_counter(chrome, level->device, COUNTER_MEMORY_IN_USE, level->time,
                      (double)level->bytes);
    }
}

static void write_device_properties(yajl_gen json, const struct trace *trace,
                                    const struct device *device)
{
    static const char *const keys[DEVICE_PARAM_COUNT] = {
        [DEVICE_SM_COUNT] = "numSms",
        [DEVICE_WARP_SIZE] = "warpSize",
        [DEVICE_MAX_THREADS_PER_BLOCK] = "maxThreadsPerBlock",
        [DEVICE_MAX_THREADS_PER_SM] = "maxThreadsPerMultiprocessor",
        [DEVICE_REGISTERS_PER_BLOCK] = "regsPerBlock",
        [DEVICE_REGISTERS_PER_SM] = "regsPerMultiprocessor",
        [DEVICE_SHARED_BYTES_PER_BLOCK] = "sharedMemPerBlock",
        [DEVICE_SHARED_BYTES_PER_BLOCK_OPT_IN] = "sharedMemPerBlockOptin",
        [DEVICE_SHARED_BYTES_PER_SM] = "sharedMemPerMultiprocessor",
        [DEVICE_MEMORY_BYTES] = "totalGlobalMem",
    };
    const int64_t *value = device->params.value;
    json_begin_object(json, NULL);
    json_integer(json, "id", device->id);
    if (device->name != NO_STRING)
        json_text(json, "name", trace_string(trace, device->name));
    if (value[DEVICE_COMPUTE_CAPABILITY]) {
        json_integer(json, "computeMajor", value[DEVICE_COMPUTE_CAPABILITY] / 10);
        json_integer(json, "computeMinor", value[DEVICE_COMPUTE_CAPABILITY] % 10);
    }
    for (int param = 0; param < DEVICE_PARAM_COUNT; param++)
        if (keys[param] && value[param])
            json_integer(json, keys[param], value[param]);
    json_end_object(json);
}

static void write_header(yajl_gen json, const struct trace *trace)
{
    json_begin_object(json, "gapscope");
    json_bool(json, "complete", trace->totals.complete);
    json_bool(json, "windowed", trace->totals.windowed);
    json_end_object(json);
    json_text(json, "displayTimeUnit", "ns");
    if (trace->totals.epoch != UNKNOWN)
        json_integer(json, "baseTimeNanoseconds", trace->totals.epoch);
    json_begin_array(json, "deviceProperties");
    for (size_t i = 0; i < trace->devices.count; i++)
        write_device_properties(json, trace, &trace->devices.at[i]);
    json_end_array(json);
}

void export_chrome(const struct export_source *source, FILE *out)
{
    const struct trace *trace = source->trace;
    struct chrome chrome = {
        .trace = trace,
        .diagnosis = source->diagnosis,
        .source = source,
        .json = json_open(out, false),
        .last_made_up = FIRST_MADE_UP_ID,
    };
    vec_resize(&chrome.device_pids, trace->devices.count);
    json_begin_object(chrome.json, NULL);
    write_header(chrome.json, trace);
    json_begin_array(chrome.json, "traceEvents");
    add_processes(&chrome);
    for (uint32_t i = 0; i < trace->threads.count && !ferror(out); i++)
        write_thread(&chrome, i);
    write_losses(&chrome);
    for (uint32_t i = 0; i < trace->devices.count; i++)
        write_device(&chrome, i);
    for (size_t i = 0; i < trace->streams.count && !ferror(out); i++)
        if (trace->streams.at[i].lane != NONE)
            write_stream(&chrome, &trace->streams.at[i]);
    write_counters(&chrome);
    json_end_array(chrome.json);
    json_end_object(chrome.json);
    fputc('\n', out);

    json_close(chrome.json);
    vec_free(&chrome.process_pids);
    vec_free(&chrome.device_pids);
    vec_free(&chrome.thread_rows);
    pair_map_free(&chrome.taken);
}
