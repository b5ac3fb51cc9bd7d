/* The longest gaps, and what the host was doing in its own. */
#include "analysis/summary/totals.h"
#include "explain/explain.h"
#include "explain/where.h"
#include "report/phrases.h"
#include "report/sections/sections.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    JSON_GAPS = 100 /* unless --top says otherwise */
};

/* NULL where there are not so many. */
static const struct gap *longest_gap(const struct report *report, size_t rank)
{
    const struct diagnosis *diagnosis = report->diagnosis;
    for (size_t i = report->loop_only ? 0 : rank; i < diagnosis->causes.longest_gaps.count; i++) {
        const struct gap *gap = &diagnosis->idle.gaps.at[diagnosis->causes.longest_gaps.at[i]];
        if (!report->loop_only || (gap_is_in_loop(report->trace, diagnosis, gap) && rank-- == 0))
            return gap;
    }
    return NULL;
}

size_t count_longest_gaps(const struct report *report, size_t limit)
{
    size_t count = 0;
    while (count < limit && longest_gap(report, count))
        count++;
    return count;
}

void print_setup_hint(struct page *page, const struct report *report)
{
    const struct trace *trace = report->trace;
    const struct diagnosis *diagnosis = report->diagnosis;
    if (diagnosis->causes.longest_gaps.count == 0 || main_loop(&diagnosis->steps))
        return;
    const struct gap *gap = longest_gap(report, 0);
    const struct device_diagnosis *device = &diagnosis->idle.devices.at[gap_device(trace, gap)];
    uint32_t gaps_before = diagnosis->causes.longest_gaps.at[0] - device->first_gap;
    int64_t end = gap_end(trace, gap);
    if (gap_duration(trace, gap) > diagnosis->totals.span / 2 &&
        gaps_before < device->gap_count / 4 && !gap_is_unrecorded(trace, diagnosis, gap))
        page_line(page, "One early gap is most of the run. If it is set-up, skip it: --from='%s'",
                  show_place(end, device->end - end).text);
}

void print_longest_gap(struct page *page, const struct report *report)
{
    const struct trace *trace = report->trace;
    const struct gap *gap = longest_gap(report, 0);
    char *when = xstrdup(show_place(gap_start(trace, gap), gap_duration(trace, gap)).text);
    if (run_totals(report->diagnosis).device_count > 1)
        append_text(&when, " on GPU %" PRId64, trace->devices.at[gap_device(trace, gap)].id);
    char *where = where_gap(trace, report->diagnosis, gap);
    page_line(page, "Longest gap: %s at %s (%s): %s", show_duration(gap_duration(trace, gap)).text,
              when, gap_label(trace, report->diagnosis, gap), where);
    free(where);
    free(when);
}

void explain_longest_gap(struct page *page, const struct report *report)
{
    char *explanation = explain_gap(report->trace, report->diagnosis, longest_gap(report, 0));
    page_paragraph(page, "  The longest: ", "%s", explanation);
    free(explanation);
}

void print_gap_table(struct page *page, const struct report *report, size_t rows,
                     const char *heading)
{
    const struct trace *trace = report->trace;
    bool several = run_totals(report->diagnosis).device_count > 1;
    char *headings = xasprintf("%s|at|GPU|<cause|<where", heading);
    struct table table = table_begin(page, headings);
    free(headings);
    for (size_t i = 0; i < rows; i++) {
        const struct gap *gap = longest_gap(report, i);
        table_duration(&table, gap_duration(trace, gap));
        table_text(&table, show_place(gap_start(trace, gap), gap_duration(trace, gap)).text);
        if (several)
            table_cell(&table, "%" PRId64, trace->devices.at[gap_device(trace, gap)].id);
        else
            table_text(&table, "");
        table_text(&table, gap_label(trace, report->diagnosis, gap));
        table_take_text(&table, where_gap(trace, report->diagnosis, gap));
    }
    table_end(&table);
}

static void print_cause_table(struct page *page, const struct idle_time *idle)
{
    struct idle_time rest = *idle;
    struct table table = table_begin(page, "idle|share|<cause|<meaning");
    for (enum cause cause; rest.causes[cause = idle_main_cause(&rest)]; rest.causes[cause] = 0) {
        table_duration(&table, rest.causes[cause]);
        table_share(&table, rest.causes[cause], idle->total);
        table_text(&table, cause_name(cause));
        table_text(&table, cause_meaning(cause));
    }
    table_end(&table);
}

bool print_gaps(struct page *page, const struct report *report)
{
    const struct diagnosis *diagnosis = report->diagnosis;
    if (diagnosis->idle.gaps.count == 0)
        return false;
    struct run_totals totals = run_totals(diagnosis);
    page_heading(page, "Idle time: %s in %s", show_duration(totals.idle.total).text,
                 show_counted(diagnosis->idle.gaps.count, "gap").text);
    print_cause_table(page, &totals.idle);

    size_t rows = rows_shown(report, diagnosis->causes.longest_gaps.count);
    page_heading(page, "Longest gaps");
    print_gap_table(page, report, rows, "length");
    print_rest(page, rows, diagnosis->idle.gaps.count);
    explain_longest_gap(page, report);
    return true;
}

void write_gaps(yajl_gen json, const struct report *report)
{
    const struct trace *trace = report->trace;
    const struct diagnosis *diagnosis = report->diagnosis;
    size_t limit = report->top == SIZE_MAX ? JSON_GAPS : report->top;
    json_begin_array(json, "gaps");
    for (size_t i = 0; i < limit && i < diagnosis->causes.longest_gaps.count; i++) {
        const struct gap *gap = longest_gap(report, i);
        json_begin_object(json, NULL);
        json_integer(json, "device", trace->devices.at[gap_device(trace, gap)].id);
        json_integer(json, "start_ns", gap_start(trace, gap));
        json_integer(json, "duration_ns", gap_duration(trace, gap));
        json_text(json, "cause", cause_name(gap->cause));
        json_text(json, "reason", reason_name(gap_reason(report->trace, report->diagnosis, gap)));
        write_causes(json, "causes", gap_causes(trace, diagnosis, gap).causes);
        json_text(json, "previous", trace_name(trace, gap->previous));
        json_text(json, "next", trace_name(trace, gap->next));
        json_take_text(json, "where", where_gap(trace, diagnosis, gap));
        json_take_text(json, "explanation", explain_gap(trace, diagnosis, gap));
        json_integer(json, "finding", gap->finding == NONE ? UNKNOWN : gap->finding);
        json_end_object(json);
    }
    json_end_array(json);
}

static void print_hot_functions(struct page *page, const struct report *report,
                                const struct hot_profile *hot)
{
    const struct trace *trace = report->trace;
    size_t rows = rows_shown(report, hot->functions.count);
    struct table table = table_begin(page, "time|share|blocked|<function, at its hottest line");
    for (size_t i = 0; i < rows; i++) {
        const struct hot_function *function = &hot->functions.at[i];
        table_duration(&table, function->time);
        table_share(&table, function->time, hot->time);
        table_share(&table, function->blocked, function->time);
        table_text(&table, trace_string(trace, trace->stacks.frames.at[function->frame].label));
    }
    table_end(&table);
    print_rest(page, rows, hot->functions.count);
}

bool print_hot(struct page *page, const struct report *report)
{
    struct host_gap_summary host = host_gap_summary(report->trace, report->diagnosis);
    bool known = host.time.unknown < host.total || host.hot.functions.count;
    if (known) {
        page_heading(page, "The launching threads in %s of host gaps",
                     show_duration(host.total).text);
        struct table table = table_begin(page, "computing|blocked|without a core|unknown");
        table_share(&table, host.time.computing, host.total);
        table_share(&table, host.time.blocked, host.total);
        table_share(&table, host.time.preempted, host.total);
        table_share(&table, host.time.unknown, host.total);
        table_end(&table);
        print_hot_functions(page, report, &host.hot);
    }
    if (known && host.hot.functions.count == 0)
        page_line(page, "  `gapscope record --sample` names the functions.");
    hot_profile_free(&host.hot);
    return known;
}

void write_hot(yajl_gen json, const struct report *report)
{
    const struct trace *trace = report->trace;
    struct host_gap_summary host = host_gap_summary(trace, report->diagnosis);
    bool known = host.time.unknown < host.total;
    json_begin_object(json, "hot");
    json_integer(json, "computing_ns", known ? host.time.computing : UNKNOWN);
    json_integer(json, "blocked_ns", known ? host.time.blocked : UNKNOWN);
    json_integer(json, "preempted_ns", known ? host.time.preempted : UNKNOWN);
    json_begin_array(json, "functions");
    for (size_t i = 0; i < rows_shown(report, host.hot.functions.count); i++) {
        const struct hot_function *function = &host.hot.functions.at[i];
        json_begin_object(json, NULL);
        json_text(json, "name", trace_string(trace, function->name));
        json_text(json, "where",
                  trace_string(trace, trace->stacks.frames.at[function->frame].label));
        json_integer(json, "total_ns", function->time);
        json_integer(json, "blocked_ns", function->blocked);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    hot_profile_free(&host.hot);
}
