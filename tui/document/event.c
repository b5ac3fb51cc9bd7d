#include "tui/document/event.h"

#include "analysis/steps/launches.h"
#include "base/text.h"
#include "explain/explain.h"
#include "explain/inspection.h"
#include "explain/ranks.h"
#include "explain/where.h"
#include "model/lanes.h"
#include "tui/document/paths.h"
#include "tui/document/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINES_SHOWN = 3,
    HEADING_WIDTH = 42,        /* with the duration and the time, a line of 80 columns */
    MOST_CALLS_SUMMED = 100000 /* more would delay the frame; the ranges panel has no such limit */
};

const char *shape_label(const struct trace *trace, const struct shape *shape,
                        struct item_label *buffer)
{
    bool moves_bytes = shape->kind == EVENT_COPY || shape->kind == EVENT_MEMSET;
    if (!moves_bytes || !(shape->flags & SHAPE_HAS_BYTES))
        return trace_string(trace, trace->short_names.at[shape->name]);
    snprintf(buffer->text, sizeof buffer->text, "%s %s",
             shape->kind == EVENT_COPY ? copy_direction_name(shape->direction) : "memset",
             show_bytes(shape->bytes).text);
    return buffer->text;
}

const char *event_label(const struct trace *trace, uint32_t event, struct item_label *buffer)
{
    return shape_label(trace, trace_shape(trace, event), buffer);
}

static void add_duration(struct sheet *sheet, const char *label, int64_t ns)
{
    if (ns != UNKNOWN)
        sheet_field(sheet, label, "%s", show_duration(ns).text);
}

static void add_dimensions(struct sheet *sheet, const char *label, const uint32_t size[3])
{
    if (size[0] && (size[1] > 1 || size[2] > 1))
        sheet_field(sheet, label, "%" PRIu32 "x%" PRIu32 "x%" PRIu32, size[0], size[1], size[2]);
    else if (size[0])
        sheet_field(sheet, label, "%" PRIu32, size[0]);
}

/* Adds nothing without a line or a range, as the place would then only repeat a kernel's name. */
static void add_where(const struct document *document, uint32_t call, struct sheet *sheet)
{
    const struct trace *trace = document->trace;
    uint32_t thread = trace_lane(trace, call)->owner;
    int64_t time = trace->start.at[call];
    if (!stack_where(trace, trace_shape(trace, call)->stack) &&
        thread_innermost(trace, thread, LANE_RANGES, time, time) == NONE &&
        thread_innermost(trace, thread, LANE_PYTHON, time, time) == NONE)
        return;
    char *where = where_call(trace, document->diagnosis, call);
    sheet_field(sheet, "where", "%s", where);
    free(where);
}

void describe_occupancy(const struct trace *trace, uint32_t kernel, struct sheet *sheet)
{
    const struct shape *shape = trace_shape(trace, kernel);
    const struct device_params *device =
        &trace->devices.at[trace_op_stream(trace, kernel)->device].params;
    add_dimensions(sheet, "grid", shape->grid);
    add_dimensions(sheet, "block", shape->block);
    if (shape->flags & SHAPE_HAS_RESOURCES) {
        sheet_field(sheet, "registers", "%" PRIu32, shape->registers);
        sheet_field(sheet, "shared", "%s",
                    show_bytes((int64_t)shape->shared_static + shape->shared_dynamic).text);
    }
    if (kernel_sms(shape, device))
        sheet_field(sheet, "fills", "%" PRIu32 " of %" PRId64 " SMs", kernel_sms(shape, device),
                    device->value[DEVICE_SM_COUNT]);
    struct occupancy occupancy = kernel_occupancy(shape, device);
    if (occupancy.limiter == LIMITER_UNKNOWN) {
        sheet_field(sheet, "occupancy", "unknown");
        return;
    }
    sheet_field(sheet, "occupancy", "%s (%" PRIu32 " of %" PRIu32 " warps per SM)",
                show_share(occupancy.share, 1).text, occupancy.warps_per_sm,
                occupancy.max_warps_per_sm);
    sheet_field(sheet, "limiter", "%s", occupancy_limiter_name(occupancy.limiter));
    if (occupancy.waves > 0)
        sheet_field(sheet, "waves", occupancy.waves < 0.1 ? "%.2g" : "%.1f", occupancy.waves);
    struct block_advice advice = better_block_size(shape, device);
    if (advice.threads)
        sheet_field(sheet, "better block", "%" PRIu32 " threads (%s)", advice.threads,
                    show_share(advice.share, 1).text);
}

void describe_inspection(const struct trace *trace, uint32_t launch, struct sheet *sheet)
{
    if (trace->inspections.kernels.count == 0)
        return;
    const struct inspection *kernel =
        inspection_of(&trace->inspections, trace_shape(trace, launch)->name);
    if (kernel) {
        char *traffic = phrase_traffic(kernel->of);
        sheet_take_paragraph(sheet, PLAIN, xasprintf("Measured: %s.", traffic));
        free(traffic);
    }
    for (uint32_t i = 0; kernel && i < kernel->line_count && i < LINES_SHOWN; i++) {
        const struct inspected_line *line = &trace->inspections.lines.at[kernel->first_line + i];
        char *where = where_inspected(trace, line), *traffic = phrase_traffic(line->of);
        if (where && kernel->line_count > 1)
            sheet_take_paragraph(sheet, PLAIN, xasprintf("%s: %s", where, traffic));
        else if (where)
            sheet_field(sheet, "line", "%s", where);
        free(where);
        free(traffic);
    }
    sheet_take_paragraph(sheet, FAINT, ncu_command(trace, launch));
}

static void describe_rival(const struct document *document, uint32_t op, struct sheet *sheet)
{
    const struct trace *trace = document->trace;
    uint32_t rival = document_rival(document, op);
    if (rival == NONE)
        return;
    char *where = where_call(trace, document->diagnosis, rival);
    char *text = !(trace_shape(trace, rival)->flags & SHAPE_CAPTURED)
                     ? xasprintf("It races with %.60s, from %s. Press ! to go there.",
                                 trace_short_name(trace, rival), where)
                     : xasprintf("The node that it adds to a graph races with the one from %s. "
                                 "Press ! to go there.",
                                 where);
    sheet_take_paragraph(sheet, TINTED(COLOR_BAD), text);
    free(where);
}

static void describe_kernel_counters(const struct trace *trace, uint32_t kernel,
                                     struct sheet *sheet)
{
    const struct counter_tables *counters = &trace->counters;
    for (enum counter_kind kind = 0; kind < COUNTER_SAMPLED_COUNT; kind++) {
        const struct counter_series *series =
            counter_find(counters, trace_op_stream(trace, kernel)->device, kind);
        double mean = counter_mean(
            counter_within(counters, series, trace->start.at[kernel], trace->end.at[kernel]));
        if (!isnan(mean))
            sheet_field(sheet, counter_names(kind)->title, "%s", show_counter(kind, mean).text);
    }
}

static void describe_transfer(const struct trace *trace, uint32_t event, struct sheet *sheet)
{
    const struct shape *shape = trace_shape(trace, event);
    if (shape->flags & SHAPE_HAS_BYTES)
        sheet_field(sheet, "size", "%s", show_bytes(shape->bytes).text);
    if (shape->kind != EVENT_COPY)
        return;
    if (shape->flags & SHAPE_HAS_BYTES && trace_duration(trace, event) > 0)
        sheet_field(
            sheet, "bandwidth", "%s",
            show_bandwidth(1e9 * (double)shape->bytes / (double)trace_duration(trace, event)).text);
    if (shape->source_memory || shape->destination_memory)
        sheet_field(sheet, "memory", "%s to %s", memory_kind_name(shape->source_memory),
                    memory_kind_name(shape->destination_memory));
    if (shape->device != NONE)
        sheet_field(sheet, "peer", "GPU %" PRId64, trace->devices.at[shape->device].id);
}

static void describe_op(const struct document *document, uint32_t op, struct sheet *sheet)
{
    const struct trace *trace = document->trace;
    uint32_t launch = trace_launch(trace, op);
    struct op_phases phases = op_phases(trace, op);
    sheet_take_paragraph(sheet, PLAIN, explain_collective(trace, document->diagnosis, op));
    if (trace_shape(trace, op)->kind == EVENT_KERNEL) {
        describe_occupancy(trace, op, sheet);
        describe_kernel_counters(trace, op, sheet);
        describe_inspection(trace, op, sheet);
    }
    sheet_end_line(sheet);
    if (launch != NONE) {
        sheet_field(sheet, "launched by", "%s", trace_name(trace, launch));
        add_where(document, launch, sheet);
    }
    add_duration(sheet, "in the call", phases.in_call);
    add_duration(sheet, "queued", phases.in_queue);
    add_duration(sheet, "held in the driver", phases.in_driver);
    if (launch != NONE)
        sheet_field(sheet, "queued ahead", "%" PRIu32,
                    queue_depth_at(trace, document->diagnosis, QUEUE_OF_STREAM,
                                   trace_lane(trace, op)->owner, trace->start.at[launch] - 1));
    sheet_end_line(sheet);
    describe_transfer(trace, op, sheet);
    sheet_take_paragraph(sheet, PLAIN, explain_stream_wait(trace, document->diagnosis, op));
}

static void describe_launched(const struct trace *trace, uint32_t call, struct sheet *sheet)
{
    uint32_t first = trace_first_op(trace, call);
    struct item_label buffer;
    if (first == NONE)
        return;
    uint32_t more = 0;
    for (uint32_t op = first; (op = trace->next_of_launch.at[op]) != NONE;)
        more++;
    sheet_field(sheet, "launched", "%s", event_label(trace, first, &buffer));
    if (more > 0)
        sheet_words(sheet, PLAIN, " and %s more", show_count(more).text);
    add_duration(sheet, "queued", op_phases(trace, first).in_queue);
}

static void describe_call(const struct document *document, uint32_t call, struct sheet *sheet)
{
    const struct trace *trace = document->trace;
    const struct shape *shape = trace_shape(trace, call);
    add_where(document, call, sheet);
    if (shape->stream != NONE)
        sheet_field(sheet, "stream", "%" PRId64, trace->streams.at[shape->stream].id);
    describe_transfer(trace, call, sheet);
    describe_launched(trace, call, sheet);
    if (trace_event_record(trace, call) != NONE)
        sheet_field(sheet, "event recorded at", "%s",
                    show_instant(trace->start.at[trace_event_record(trace, call)], 1).text);
    const struct wait *wait =
        trace_lane(trace, call)->depth ? NULL : wait_of_call(document->diagnosis, call);
    if (wait)
        sheet_take_paragraph(sheet, PLAIN, explain_wait(trace, document->diagnosis, wait));
}

static void describe_range(const struct trace *trace, uint32_t range, struct sheet *sheet)
{
    uint32_t thread = trace_lane(trace, range)->owner;
    int64_t from = trace->start.at[range];
    int64_t to = trace->end.at[range];
    struct lane_span span = trace->threads.at[thread].lanes[LANE_CALLS];
    const struct lane *calls = &trace->lanes.at[span.count ? span.first : 0];
    if (span.count == 0 ||
        lane_first_starting(trace, calls, to) - lane_first_starting(trace, calls, from) >
            MOST_CALLS_SUMMED)
        return;
    struct launch_list launches = {0};
    size_t cursor = 0;
    launch_list_gather(&launches, trace, thread, from, to);
    struct launch_total total = launch_list_sum(&launches, &cursor, from, to);
    vec_free(&launches.entries);

    sheet_field(sheet, "launched", "%s operation%s", show_count(total.op_count).text,
                total.op_count == 1 ? "" : "s");
    if (total.op_count > 0)
        add_duration(sheet, "on the GPU for", total.gpu_ns);
    sheet_end_line(sheet);
    if (total.last_end > to)
        sheet_words(sheet, PLAIN,
                    "It ends %s before its GPU work does, so a CPU timer around it measures only "
                    "the launch.",
                    show_duration(total.last_end - to).text);
}

static void describe_flags(uint32_t flags, struct sheet *sheet)
{
    static const struct {
        uint32_t flag;
        enum color color;
        const char *note;
    } notes[] = {
        {SHAPE_UNFINISHED, COLOR_WARNING, "Unfinished when the trace ended: its times are bounds."},
        {SHAPE_GRAPH_NODE, COLOR_PLAIN, "A node of a graph."},
        {SHAPE_FAILED, COLOR_WARNING, "It returned an error, or \"not ready\"."},
        {SHAPE_CAPTURED, COLOR_PLAIN, "Made during stream capture: it ran nothing."},
        {SHAPE_SYNC_UNTOUCHED, COLOR_WARNING,
         "Possibly unneeded: the host touched none of the buffers that it covered."},
        {SHAPE_UNIFIED, COLOR_PLAIN, "Unified memory made this copy."},
        {SHAPE_INSPECTED, COLOR_WARNING,
         "--inspect slowed this launch, so it is given no duration."},
    };
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (flags & notes[i].flag)
            sheet_take_paragraph(sheet, TINTED(notes[i].color), xstrdup(notes[i].note));
}

const char *kernel_heading(const struct document *document, uint32_t name,
                           struct short_name *buffer)
{
    struct short_name shorter;
    return text_fit(buffer->text, sizeof buffer->text,
                    shorten(&document->words, kernel_label(&document->words, document->trace, name),
                            HEADING_WIDTH, &shorter),
                    HEADING_WIDTH);
}

void describe_event(const struct document *document, uint32_t event, struct sheet *sheet)
{
    const struct trace *trace = document->trace;
    const struct shape *shape = trace_shape(trace, event);
    struct item_label buffer;
    const char *label = event_label(trace, event, &buffer);
    struct short_name heading;
    if (shape->kind == EVENT_KERNEL)
        label = kernel_heading(document, shape->name, &heading);
    sheet_words(sheet, STRONG, "%s", label);
    sheet_field(sheet, event_kind_name(shape->kind), "%s",
                show_duration(trace_duration(trace, event)).text);
    sheet_field(sheet, "at", "%s", show_instant(trace->start.at[event], 1).text);
    sheet_end_line(sheet);

    describe_rival(document, event, sheet);
    describe_path(document, event, sheet);
    enum lane_kind lane = trace_lane(trace, event)->kind;
    if (lane == LANE_STREAM)
        describe_op(document, event, sheet);
    else if (lane == LANE_CALLS)
        describe_call(document, event, sheet);
    else if (lane == LANE_RANGES || lane == LANE_PYTHON)
        describe_range(trace, event, sheet);
    else
        describe_transfer(trace, event, sheet);
    describe_flags(shape->flags, sheet);
    sheet_end_line(sheet);
    if (shape->kind == EVENT_KERNEL && strcmp(label, trace_name(trace, event)) != 0)
        sheet_field(sheet, "name", "%s", trace_name(trace, event));
    describe_stack(trace, telling_stack(document, event), sheet);
}
