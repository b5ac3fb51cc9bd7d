#include "report/sections/header.h"

#include "base/text.h"
#include "explain/inspection.h"
#include "explain/standstill.h"
#include "explain/sync_check.h"
#include "report/phrases.h"
#include "report/sections/sections.h"
#include "report/sections/watch.h"

#include <stdlib.h>

enum { MAX_DEVICE_LINES = 3, MAX_WATCHED_NEWS = 4, MAX_STANDING = 4 };

struct header header_of(const struct report *report)
{
    const struct trace *trace = report->trace;
    const struct loop *loop = loop_in_scope(report->diagnosis);
    char *straggler = phrase_straggler(trace, report->diagnosis);
    return (struct header){
        .report = report,
        .loop = loop,
        .totals =
            loop ? loop_totals(trace, report->diagnosis, loop) : run_totals(report->diagnosis),
        .warnings = warnings_of(trace),
        .absent_ranks = phrase_absent_ranks(trace),
        .straggler = straggler ? straggler : phrase_unusual_collectives(trace, report->diagnosis),
        .clocks = phrase_clocks(trace),
        .watched = trace_is_watched(trace) ? summarise_watched_run(trace, report->diagnosis)
                                           : (struct watched_run){0},
    };
}

void header_free(struct header *header)
{
    warnings_free(&header->warnings);
    free(header->absent_ranks);
    free(header->straggler);
    free(header->clocks);
    watched_run_free(&header->watched);
}

static double idle_share(const struct diagnosis *diagnosis, uint32_t index)
{
    const struct device_diagnosis *device = &diagnosis->idle.devices.at[index];
    int64_t waiting = device_waiting(diagnosis, index, device->start, device->end);
    return (double)(device->idle + waiting) / (double)max64(1, device_span(device));
}

/* Of many devices, only the idlest and the busiest. */
static void print_device_lines(struct page *page, const struct trace *trace,
                               const struct diagnosis *diagnosis)
{
    struct device_list used = used_devices(trace, diagnosis);
    bool few = used.devices.count <= MAX_DEVICE_LINES;
    uint32_t idlest = used.devices.at[0];
    uint32_t busiest = idlest;
    for (size_t i = 0; i < used.devices.count; i++) {
        uint32_t device = used.devices.at[i];
        if (few)
            print_device_line(page, trace, diagnosis, device);
        if (idle_share(diagnosis, device) > idle_share(diagnosis, idlest))
            idlest = device;
        if (idle_share(diagnosis, device) <= idle_share(diagnosis, busiest))
            busiest = device;
    }
    if (!few) {
        page_line(page, "The idlest and the busiest (--show=devices has all):");
        print_device_line(page, trace, diagnosis, idlest);
        print_device_line(page, trace, diagnosis, busiest);
    }
    vec_free(&used.devices);
}

static void print_bounds(struct page *page, const struct header *header)
{
    const struct diagnosis_totals *totals = &header->report->diagnosis->totals;
    if (header->totals.waiting > 0)
        page_line(page, "Bounds: %s with no idling or waiting; %s with instant kernels",
                  DURATION(totals->collectives.span_without_waiting),
                  DURATION(totals->span_with_instant_kernels));
    else if (header->totals.idle.total > 0)
        page_line(page, "Bounds: %s with no idle time; %s with infinitely fast kernels",
                  show_duration(totals->span_without_idle).text,
                  show_duration(totals->span_with_instant_kernels).text);
}

static void print_times(struct page *page, const struct header *header)
{
    const struct trace *trace = header->report->trace;
    const struct diagnosis_totals *totals = &header->report->diagnosis->totals;
    print_device_lines(page, trace, header->report->diagnosis);
    char *causes = phrase_causes(&header->totals.idle, 4);
    if (*causes)
        page_line(page, "Idle time by cause: %s", causes);
    free(causes);
    if (header->totals.unrecorded > 0)
        page_line(page, "Not recorded: %s of that idle time, in which the GPU may have been busy",
                  show_duration(header->totals.unrecorded).text);
    if (header->crowded)
        return;
    print_counter_line(page, header->report);
    print_bounds(page, header);

    int64_t tail = trace->totals.end - totals->start - totals->span;
    if (!trace->totals.windowed && totals->start + tail > totals->span / 10)
        page_line(page, "Outside the span: %s before the first GPU work, %s after the last",
                  show_duration(totals->start).text, show_duration(tail).text);
}

/* Lines about the whole run are shown only where that is mostly the loop. */
static void print_loop_times(struct page *page, const struct header *header)
{
    const struct report *report = header->report;
    bool is_all = report->sections == ALL_SECTIONS;
    print_loop_lines(page, report, header->crowded);
    char *causes = phrase_causes(&header->totals.idle, 4);
    if (*causes)
        page_line(page, "Idle time by cause: %s", causes);
    free(causes);
    if (header->totals.unrecorded > 0)
        page_line(page, "Not recorded: %s of the loop, in which the GPU may have been busy",
                  DURATION(header->totals.unrecorded));
    if (header->crowded)
        return;
    char *contents = phrase_contents(report->trace, report->diagnosis);
    page_line(page, "In all: %s", contents);
    free(contents);
    if (is_all || header->loop->steady_time > report->diagnosis->totals.recorded_span / 4 * 3) {
        print_device_lines(page, report->trace, report->diagnosis);
        print_bounds(page, header);
    }
    print_counter_line(page, report);
}

static void print_contents(struct page *page, const struct report *report)
{
    char *contents = phrase_contents(report->trace, report->diagnosis);
    page_line(page, "%s", contents);
    free(contents);
}

static void print_run_times(struct page *page, const struct header *header)
{
    const struct report *report = header->report;
    print_contents(page, report);
    if (header->totals.device_count == 0)
        return;
    if (!main_loop(&report->diagnosis->steps) && !header->crowded)
        page_line(page, "No loop was found, so the figures are for the whole run");
    print_times(page, header);
}

static void print_watched_times(struct page *page, const struct header *header)
{
    const struct report *report = header->report;
    if (report->sections != ALL_SECTIONS)
        print_watched_news(page, report, &header->watched, MAX_WATCHED_NEWS - header->crowded);
    char *verdict = phrase_recorded_steps(report->trace, report->diagnosis, &header->watched);
    page_blank(page);
    page_paragraph(page, "", "%s", verdict);
    free(verdict);
}

void print_header(struct page *page, const struct header *header, size_t max_warnings)
{
    const struct report *report = header->report;
    char *verdict = phrase_verdict(report->trace, report->diagnosis);
    if (text_width(verdict) <= page->width)
        page_heading(page, "%s", verdict);
    else
        page_paragraph(page, "", "%s", verdict);
    free(verdict);
    if (report->diagnosis->totals.stands_still && report->sections != ALL_SECTIONS)
        print_standing_processes(page, report->trace, MAX_STANDING);
    else if (trace_is_watched(report->trace))
        print_watched_times(page, header);
    else if (streams_were_checked(&report->trace->hazards))
        print_contents(page, report);
    else if (header->loop)
        print_loop_times(page, header);
    else
        print_run_times(page, header);
    char *pause = report->diagnosis->totals.stands_still
                      ? NULL
                      : phrase_standstill(report->trace, report->diagnosis);
    if (pause)
        page_paragraph(page, "", "%s", pause);
    free(pause);
    if (header->absent_ranks)
        page_paragraph(page, "", "%s", header->absent_ranks);
    if (header->straggler)
        page_paragraph(page, "", "%s", header->straggler);
    if (header->clocks && !header->crowded)
        page_paragraph(page, "", "%s", header->clocks);
    char *checked = phrase_sync_check(report->trace);
    if (checked)
        page_paragraph(page, "", "%s", checked);
    free(checked);
    char *inspected = phrase_inspection(report->trace);
    if (inspected)
        page_paragraph(page, "", "%s", inspected);
    free(inspected);

    size_t count = header->warnings.texts.count;
    if (count && header->crowded) {
        page_line(page, "Warning 1 of %zu (see --all): %s", count, header->warnings.texts.at[0]);
        return;
    }
    for (size_t i = 0; i < count && i < max_warnings; i++)
        page_paragraph(page, "Warning: ", "%s", header->warnings.texts.at[i]);
    if (count > max_warnings)
        page_line(page, "         and %zu more, which --all shows", count - max_warnings);
}
