/* What the details show while nothing is selected: where the time went, and what to change. */
#include "base/arith.h"
#include "tui/panels/describe.h"

#include <inttypes.h>

enum {
    DEVICES_SHOWN = 2,
    FINDINGS_SHOWN = 5,
    CAUSES_SHOWN = 4,
};

void describe_causes(const struct idle_time *idle, struct page *page)
{
    struct idle_time rest = *idle;
    for (int shown = 0; shown < CAUSES_SHOWN && rest.total > idle->total / 200; shown++) {
        enum cause cause = idle_main_cause(&rest);
        page_words(page, PLAIN, "%s", shown ? ", " : "");
        page_words(page, STRONG_TINTED(cause_color(cause)), "%s ", cause_name(cause));
        page_words(page, PLAIN, "%s",
                   show_share((double)rest.causes[cause], (double)idle->total).text);
        rest.total -= rest.causes[cause];
        rest.causes[cause] = 0;
    }
}

void describe_device_use(const struct viewer *viewer, uint32_t device, struct page *page)
{
    struct device_use use = document_device_use(viewer->document, device, scope_period(viewer));
    double span = (double)(use.busy + use.idle.total);
    page_words(page, STRONG, "GPU %" PRId64 " ", viewer->document->trace->devices.at[device].id);
    if (span <= 0) {
        page_words(page, PLAIN, "ran nothing%s.", viewer->range.is_set ? " in this range" : "");
    } else {
        page_words(page, PLAIN, "was idle for %s of %s (%s)%s", show_duration(use.idle.total).text,
                   show_duration(use.busy + use.idle.total).text,
                   show_share((double)use.idle.total, span).text, use.idle.total ? ": " : ".");
        describe_causes(&use.idle, page);
    }
    page_end_line(page);
}

static void describe_devices(const struct viewer *viewer, struct page *page)
{
    const struct diagnosis *diagnosis = viewer->document->diagnosis;
    size_t used = 0;
    for (uint32_t device = 0; device < diagnosis->devices.count; device++)
        if (diagnosis->devices.at[device].op_count > 0 && used++ < DEVICES_SHOWN)
            describe_device_use(viewer, device, page);
    if (used == 0)
        page_words(page, STRONG, "This trace has no GPU work%s.",
                   viewer->loading.has_stopped ? "" : " yet");
    else if (used > DEVICES_SHOWN)
        page_words(page, FAINT, "The devices panel has all %zu GPUs.", used);
    page_end_line(page);
}

static void describe_findings(const struct viewer *viewer, struct page *page)
{
    const struct document *document = viewer->document;
    size_t shown = 0;
    for (size_t i = 0; i < document->diagnosis->findings.count && shown < FINDINGS_SHOWN; i++) {
        const struct finding *finding = &document->diagnosis->findings.at[i];
        if (!instance_in_scope(viewer, finding))
            continue;
        page_blank_line(page);
        describe_finding(document, finding, page);
        shown++;
    }
    if (shown == 0 && document->trace->totals.op_count > 0)
        page_words(page, PLAIN, "There are no findings%s.",
                   viewer->range.is_set ? " in this range" : "");
    page_end_line(page);
}

static void describe_warnings(const struct viewer *viewer, struct page *page)
{
    const struct trace *trace = viewer->document->trace;
    /* A trace that is still being written is always cut off. */
    for (size_t i = 0; i < trace->warnings.count && viewer->loading.has_stopped; i++) {
        page_words(page, STRONG_TINTED(COLOR_WARNING), "Warning: ");
        page_words(page, PLAIN, "%s", trace_string(trace, trace->warnings.at[i]));
        page_end_line(page);
    }
    if (trace->totals.dropped > 0)
        page_field(page, "dropped records", "%s", show_count(trace->totals.dropped).text);
    if (trace->totals.untimed > 0)
        page_field(page, "untimed records", "%s", show_count(trace->totals.untimed).text);
    page_end_line(page);
}

static void describe_range(const struct viewer *viewer, struct page *page)
{
    struct period range = viewer->range.period;
    page_words(page, STRONG, "Range of %s", show_duration(period_length(range)).text);
    page_words(page, PLAIN, ", from %s to %s.", show_instant(range.from, 1).text,
               show_instant(range.to, 1).text);
    page_end_line(page);
}

static void describe_absence(const struct viewer *viewer, struct page *page)
{
    const char *path = viewer->options->paths[0];
    if (viewer->loading.has_stopped)
        page_words(page, STRONG, "%s has no events.", path);
    else if (viewer->options->follow)
        page_words(page, STRONG, "Waiting for events in %s", path);
    else
        page_words(page, STRONG, "Loading %s", path);
    page_end_line(page);
    if (viewer->options->program)
        describe_log_tail(viewer, page);
}

void describe_verdict(struct viewer *viewer, struct page *page)
{
    if (!selected_row(viewer)) {
        describe_absence(viewer, page);
        if (viewer->document)
            describe_warnings(viewer, page);
        return;
    }
    if (viewer->range.is_set)
        describe_range(viewer, page);
    describe_devices(viewer, page);
    describe_warnings(viewer, page);
    describe_findings(viewer, page);
}
