#include "report/verdict.h"

#include "analysis/summary/totals.h"
#include "analysis/summary/watched_run.h"
#include "base/text.h"
#include "explain/inspection.h"
#include "explain/steps.h"
#include "explain/sync_check.h"
#include "report/phrases.h"
#include "report/sections/findings.h"

#include <stdlib.h>

enum {
    VERDICT_LINES = 5,
    VERDICT_WIDTH = 200, /* the terminal may wrap a line, but a path or a place stays whole */
};

static void print_time(struct page *page, const struct diagnosis *diagnosis)
{
    struct run_totals totals = recorded_totals(diagnosis);
    if (totals.device_count == 0)
        return;
    char *text = xasprintf("Span %s", show_duration(diagnosis->totals.span).text);
    if (totals.unrecorded > 0)
        append_text(&text, " (%s recorded)", show_duration(diagnosis->totals.recorded_span).text);
    for (size_t i = 0; totals.device_count == 1 && i < diagnosis->idle.devices.count; i++)
        if (diagnosis->idle.devices.at[i].fill.sm_count)
            append_text(&text, ", busy on %s",
                        show_sm_fill(diagnosis->idle.devices.at[i].fill).text);
    char *causes = phrase_causes(&totals.idle, 3);
    if (*causes)
        append_text(&text, ", idle %s: %s", show_duration(totals.idle.total).text, causes);
    page_line(page, "  %s", text);
    free(causes);
    free(text);
}

static void print_loop(struct page *page, const struct trace *trace,
                       const struct diagnosis *diagnosis, const struct loop *loop)
{
    struct run_totals totals = loop_totals(trace, diagnosis, loop);
    char *steps = phrase_loop(trace, diagnosis, loop);
    char *causes = phrase_causes(&totals.idle, 3);
    page_line(page, "  %s%s%s", steps, *causes ? "; idle time by cause: " : "", causes);
    free(causes);
    free(steps);
}

static void print_watched(struct page *page, const struct trace *trace,
                          const struct diagnosis *diagnosis)
{
    if (findings_are_beside_the_point(trace, diagnosis))
        return;
    char *verdict = phrase_recorded_verdict(trace, diagnosis);
    page_line(page, "  Recorded in full: %s", verdict);
    free(verdict);
}

void verdict_print(FILE *out, const char *path, const struct trace *trace,
                   const struct diagnosis *diagnosis)
{
    struct page page = {.out = out, .width = VERDICT_WIDTH};
    char *verdict = phrase_verdict(trace, diagnosis);
    page_line(&page, "gapscope: %s", verdict);
    free(verdict);
    bool is_timed = !streams_were_checked(&trace->hazards);
    if (trace_is_watched(trace))
        print_watched(&page, trace, diagnosis);
    else if (is_timed && loop_in_scope(diagnosis))
        print_loop(&page, trace, diagnosis, loop_in_scope(diagnosis));
    else if (is_timed)
        print_time(&page, diagnosis);

    struct warnings warnings = warnings_of(trace);
    char *checked = phrase_sync_check(trace);
    /* What --check-sync covered comes on top of the usual lines. */
    int lines_to_come = 1 + (warnings.texts.count > 0);
    size_t findings =
        findings_are_beside_the_point(trace, diagnosis) ? 0 : diagnosis->findings.ranked.count;
    for (size_t i = 0; i < findings && page.lines + lines_to_come < VERDICT_LINES; i++) {
        if (!finding_counts(trace, &diagnosis->findings.ranked.at[i]))
            continue;
        struct worded_finding worded =
            word_finding(&(struct report){.trace = trace, .diagnosis = diagnosis}, i);
        page_line(&page, "  %s: %s", worded.title, worded.where);
        worded_finding_free(&worded);
    }
    if (checked)
        page_paragraph(&page, "  ", "%s", checked);
    char *inspected = phrase_inspection(trace);
    if (inspected)
        page_line(&page, "  %s", inspected);
    free(inspected);
    free(checked);
    if (warnings.texts.count)
        page_line(&page, "  Warning: %s", warnings.texts.at[0]);
    warnings_free(&warnings);

    char *counts = phrase_counts(trace);
    page.width = TEXT_ANY_WIDTH;
    page_line(&page, "  Recorded %s. Next: gapscope report %s", counts, path);
    free(counts);
}
