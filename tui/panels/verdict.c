/* What the details show while nothing is selected: where the time went, and what to change. */
#include "explain/verdict.h"
#include "explain/breakdown_tree.h"
#include "explain/steps.h"
#include "explain/sync_check.h"
#include "explain/watch.h"
#include "tui/panels/panels.h"

#include <stdlib.h>

enum {
    DEVICES_SHOWN = 2,
    FINDINGS_SHOWN = 5,
    NEWS_SHOWN = 5,
    PARTIES_SHOWN = 16,
    CHART_WIDTH = 16,
    ROOMY_HEIGHT = 12,
    NOTABLE_PART = 100, /* of the loop's time: slow steps that cost less are not mentioned */
};

const char *in_the_range(const struct viewer *viewer)
{
    return viewer->range.is_set ? " in this range" : "";
}

/* A low panel keeps its lines for the first finding. */
static bool is_roomy(const struct viewer *viewer)
{
    return viewer->layout.panel.height >= ROOMY_HEIGHT;
}

bool finding_is_in_scope(const struct viewer *viewer, const struct finding *finding)
{
    return !scope_loop(viewer) || finding->severity == SEVERITY_ERROR ||
           (finding->stage != STAGE_STARTUP && finding->stage != STAGE_TEARDOWN);
}

static void describe_devices(const struct viewer *viewer, struct sheet *sheet)
{
    const struct diagnosis *diagnosis = viewer->document->diagnosis;
    size_t used = 0;
    for (size_t i = 0; i < diagnosis->idle.devices.count; i++) {
        uint32_t device = viewer->document->trace->devices_by_id.at[i];
        if (diagnosis->idle.devices.at[device].op_count > 0 && used++ < DEVICES_SHOWN)
            describe_device_use(viewer->document, device, scope_period(viewer), sheet);
    }
    if (used == 0)
        sheet_words(sheet, STRONG, "This trace has no GPU work%s.",
                    viewer->loading.has_stopped ? "" : " yet");
    else if (used > DEVICES_SHOWN)
        sheet_words(sheet, FAINT, "The devices panel has all %zu GPUs.", used);
    sheet_end_line(sheet);
}

/* With a loop, the findings of start-up and teardown are only counted. */
void describe_findings(struct viewer *viewer, struct sheet *sheet)
{
    const struct document *document = findings_document(viewer);
    size_t shown = 0;
    size_t outside = 0;
    for (size_t i = 0; document && i < document->diagnosis->findings.ranked.count; i++) {
        const struct finding *finding = &document->diagnosis->findings.ranked.at[i];
        if (!finding_is_in_scope(viewer, finding)) {
            outside++;
        } else if (shown < FINDINGS_SHOWN) {
            if (shown++ > 0 || is_roomy(viewer))
                sheet_blank_line(sheet);
            describe_finding(document, finding, sheet);
        }
    }
    if (outside > 0) {
        sheet_blank_line(sheet);
        sheet_words(sheet, FAINT, "The findings panel (2) has %s outside the loop.",
                    show_counted(outside, "finding").text);
    } else if (shown == 0 && viewer->document->trace->totals.op_count > 0) {
        describe_no_findings(viewer, sheet);
    }
    sheet_end_line(sheet);
}

/* Frees the phrase, which may be NULL. */
static void add_phrase(struct sheet *sheet, const char *before, char *phrase, const char *after)
{
    if (phrase)
        sheet_words(sheet, PLAIN, "%s%s%s. ", before, phrase, after);
    free(phrase);
}

static void describe_loop(const struct viewer *viewer, const struct loop *loop, struct sheet *sheet)
{
    const struct diagnosis *diagnosis = viewer->document->diagnosis;
    add_phrase(sheet, "", phrase_loop(viewer->document->trace, diagnosis, loop), "");
    add_phrase(sheet, "", phrase_no_work(loop), "");
    if (loop->slow_excess > loop->steady_time / NOTABLE_PART)
        add_phrase(sheet, "", phrase_slow_steps(loop), "; ^ goes to them");
    add_phrase(sheet, "", phrase_drift(loop), "");
    if (is_roomy(viewer)) {
        add_phrase(sheet, "", phrase_recording_cost(loop), "");
        sheet_end_line(sheet);
        add_phrase(sheet, "A step: ", phrase_phases(viewer->document->trace, diagnosis), "");
    }
    sheet_end_line(sheet);
}

static void describe_warnings(const struct viewer *viewer, struct sheet *sheet)
{
    const struct trace *trace = viewer->document->trace;
    char *checked = phrase_sync_check(trace);
    if (checked) {
        sheet_words(sheet, FAINT, "%s", checked);
        sheet_end_line(sheet);
    }
    free(checked);
    /* A trace that is still being written is always incomplete, which needs no warning. */
    bool is_final = viewer->loading.has_stopped || viewer->loading.job.is_over;
    struct warnings warnings = warnings_of(trace);
    for (size_t i = 0; i < (is_final ? warnings.texts.count : trace->warnings.count); i++) {
        sheet_words(sheet, STRONG_TINTED(COLOR_WARNING), "Warning: ");
        sheet_words(sheet, PLAIN, "%s", warnings.texts.at[i]);
        sheet_end_line(sheet);
    }
    warnings_free(&warnings);
}

/* Over all devices, the largest first. */
static void chart_causes(const struct viewer *viewer, struct sheet *sheet)
{
    double causes[CAUSE_COUNT] = {0};
    double total = 0;
    const struct loop *loop = scope_loop(viewer);
    struct period period = loop ? steady_period(loop) : scope_period(viewer);
    for (uint32_t device = 0; device < viewer->document->trace->devices.count; device++) {
        struct device_use use = document_recorded_use(viewer->document, device, period);
        total += (double)use.idle.total;
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            causes[cause] += (double)use.idle.causes[cause];
    }
    sheet_blank_line(sheet);
    for (;;) {
        enum cause largest = 0;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            largest = causes[cause] > causes[largest] ? cause : largest;
        if (causes[largest] <= total / 1000)
            return;
        struct style style = TINTED(cause_color(largest));
        sheet_cut(sheet, style, "%-11s", cause_name(largest));
        for (int column = 0; column < CHART_WIDTH; column++)
            sheet_glyphs(sheet, style,
                         left_block(eighths(causes[largest] / total * CHART_WIDTH - column, 1)), 1);
        sheet_cut(sheet, PLAIN, "%6s  %s", show_share(causes[largest], total).text,
                  cause_meaning(largest));
        sheet_end_line(sheet);
        causes[largest] = 0;
    }
}

static void describe_range(const struct viewer *viewer, struct sheet *sheet)
{
    struct period range = viewer->range.period;
    sheet_words(sheet, STRONG, "Range of %s", show_duration(period_length(range)).text);
    sheet_words(sheet, PLAIN, ", from %s to %s.", show_instant(range.from, 1).text,
                show_instant(range.to, 1).text);
    sheet_end_line(sheet);
}

static void describe_excerpt(const struct viewer *viewer, struct sheet *sheet)
{
    const struct document *document = viewer->document;
    int64_t length = document->trace->totals.end - document->loaded.excerpt.from;
    sheet_words(sheet, PLAIN, "This covers %s of the %s so far.%s",
                show_duration(max64(length, 0)).text, show_duration(document_end(document)).text,
                viewer->loading.has_stopped ? "" : " F loads all of it.");
    sheet_end_line(sheet);
}

static void describe_absence(const struct viewer *viewer, struct sheet *sheet)
{
    const char *path = viewer->options->paths[0];
    if (viewer->loading.has_stopped && viewer->loading.program_ended)
        sheet_words(sheet, STRONG, "The program ended, and nothing was recorded.");
    else if (viewer->loading.has_stopped)
        sheet_words(sheet, STRONG, "%s has no events.", path);
    else if (viewer->options->follow)
        sheet_words(sheet, STRONG, "Waiting for events in %s", path);
    else
        sheet_words(sheet, STRONG, "Loading %s", path);
    sheet_end_line(sheet);
    if (viewer->options->program)
        describe_log_tail(viewer, sheet);
}

static void describe_watch(const struct document *document, struct sheet *sheet)
{
    sheet_take_paragraph(sheet, STRONG, phrase_watched_run(document->trace, &document->watched));
    describe_watched_news(document, NEWS_SHOWN, sheet);
    sheet_blank_line(sheet);
    sheet_take_paragraph(
        sheet, PLAIN,
        phrase_recorded_steps(document->trace, document->diagnosis, &document->watched));
}

void describe_verdict(struct viewer *viewer, struct sheet *sheet)
{
    const struct document *document = viewer->document;
    if (document && document->diagnosis->totals.stands_still && !viewer->range.is_set) {
        describe_standstill(document, PARTIES_SHOWN, sheet);
        describe_warnings(viewer, sheet);
        return;
    }
    if (!document || !selected_row(viewer)) {
        describe_absence(viewer, sheet);
        if (document)
            describe_warnings(viewer, sheet);
        return;
    }
    if (viewer->range.is_set)
        describe_range(viewer, sheet);
    else if (trace_is_watched(document->trace))
        describe_watch(document, sheet);
    else if (document->trace->totals.op_count > 0)
        sheet_take_paragraph(sheet, STRONG, phrase_verdict(document->trace, document->diagnosis));
    if (document_is_excerpt(document) && !viewer->range.is_set)
        describe_excerpt(viewer, sheet);
    bool is_timed = !streams_were_checked(&document->trace->hazards);
    bool has_figures = is_timed && (viewer->range.is_set || !trace_is_watched(document->trace));
    if (has_figures && scope_loop(viewer))
        describe_loop(viewer, scope_loop(viewer), sheet);
    else if (has_figures)
        describe_devices(viewer, sheet);
    /* On a low panel, warnings come before the findings only if they cast doubt on them. */
    bool warns_first = is_roomy(viewer) || !document->trace->totals.complete;
    if (warns_first)
        describe_warnings(viewer, sheet);
    if (is_timed && details_share_panel(viewer))
        chart_causes(viewer, sheet);
    else if (viewer->range.is_set ||
             !findings_are_beside_the_point(document->trace, document->diagnosis))
        describe_findings(viewer, sheet);
    if (!warns_first)
        describe_warnings(viewer, sheet);
}
