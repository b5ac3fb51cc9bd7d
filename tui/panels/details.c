/* The details of whatever is selected. */
#include "tui/panels/describe.h"
#include "tui/timeline.h"

#include <inttypes.h>

bool details_show_selection(const struct viewer *viewer)
{
    const struct row *row = selected_row(viewer);
    if (!row || viewer->range.is_growing)
        return false;
    bool has_own = row->kind == ROW_QUEUE || row->kind == ROW_COUNTER || row->kind == ROW_THREAD;
    return viewer->selection.item != NONE || (has_own && viewer->selection.time != UNKNOWN);
}

static void describe_thread(const struct trace *trace, uint32_t index, struct page *page)
{
    static const char *const endings[] = {
        [ENDING_CLEAN] = "exited", [ENDING_CUT] = "killed, crashed or still running"};
    const struct thread *thread = &trace->threads.at[index];
    const struct process *process = &trace->processes.at[thread->process];
    page_words(page, STRONG, "Thread %" PRId64 " %s", thread->tid,
               trace_string(trace, thread->name));
    page_end_line(page);
    page_field(page, "process", "%" PRId64, process->pid);
    if (process->rank != UNKNOWN)
        page_field(page, "rank", "%" PRId64, process->rank);
    if (process->host)
        page_field(page, "host", "%s", trace_string(trace, process->host));
    if (process->tracer)
        page_field(page, "traced by", "%s", trace_string(trace, process->tracer));
    if (process->ending != ENDING_UNKNOWN)
        page_field(page, "ending", "%s", endings[process->ending]);
    page_end_line(page);
    if (process->command)
        page_field(page, "command", "%s", trace_string(trace, process->command));
}

static void describe_queue(const struct viewer *viewer, const struct row *row, struct page *page)
{
    const struct document *document = viewer->document;
    int64_t time = viewer->selection.time;
    uint32_t depth =
        queue_depth_at(document->trace, document->diagnosis, QUEUE_OF_DEVICE, row->owner, time);
    page_words(page, STRONG, "%s queued", show_count(depth).text);
    page_field(page, "at", "%s", show_instant(time, 1).text);
    page_field(page, "most in the run", "%.0f",
               graph_value(document, row, document_whole(document)));
    page_end_line(page);
    page_words(
        page, PLAIN,
        "Operations that were launched and had not started. The GPU goes idle once the queue "
        "runs dry. The number beside the lane's name is the depth of a full bar.");
}

static void describe_counters(const struct viewer *viewer, const struct row *row, struct page *page)
{
    const struct counter_tables *counters = &viewer->document->trace->counters;
    const struct counter_series *own = &counters->series.at[row->owner];
    int64_t time = viewer->selection.time;
    page_words(page, STRONG, "%s", counter_names(own->kind)->title);
    page_field(page, "at", "%s", show_instant(time, 1).text);
    page_field(page, "peak", "%s", show_counter(own->kind, own->peak).text);
    page_field(page, "a full bar", "%s", show_counter(own->kind, own->full_scale).text);
    page_end_line(page);
    for (enum counter_kind kind = 0; kind < COUNTER_KIND_COUNT; kind++) {
        const struct counter_series *series = counter_find(counters, own->device, kind);
        if (series)
            page_field(
                page, counter_names(kind)->title, "%s",
                show_counter(kind, counter_mean(counter_over(counters, series, time, time + 1)))
                    .text);
    }
    page_end_line(page);
    if (own->kind != COUNTER_MEMORY_IN_USE)
        page_words(page, FAINT, "Counters describe the whole device, other processes included.");
}

void describe_item(struct viewer *viewer, uint32_t item, struct page *page)
{
    if (selected_row(viewer)->kind == ROW_EVENTS)
        describe_event(viewer->document, item, page);
    else if (selected_row(viewer)->kind == ROW_IDLE)
        describe_gap(viewer, item, page);
    else
        describe_hazard(viewer->document, item, page);
}

static void describe_details(struct viewer *viewer, struct page *page)
{
    const struct row *row = selected_row(viewer);
    if (!details_show_selection(viewer))
        describe_verdict(viewer, page);
    else if (viewer->selection.item != NONE)
        describe_item(viewer, viewer->selection.item, page);
    else if (row->kind == ROW_QUEUE)
        describe_queue(viewer, row, page);
    else if (row->kind == ROW_COUNTER)
        describe_counters(viewer, row, page);
    else
        describe_thread(viewer->document->trace, row->owner, page);
}

/* A gap's details give its rank. */
static void prepare_details(struct viewer *viewer)
{
    if (selected_item(viewer, ROW_IDLE) != NONE && !viewer->range.is_growing)
        gap_walk_prepare(viewer);
}

const struct panel details_panel = {
    .name = "details", .prepare = prepare_details, .describe = describe_details};
