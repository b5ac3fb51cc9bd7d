#include "report/sections/findings.h"

#include "analysis/rules/straggler.h"
#include "explain/sync_check.h"
#include "report/phrases.h"
#include "report/sections/sections.h"

#include <stdlib.h>

enum { FRAMES_SHOWN = 8 };

struct worded_finding word_finding(const struct report *report, size_t index)
{
    const struct trace *trace = report->trace;
    const struct diagnosis *diagnosis = report->diagnosis;
    const struct finding *finding = &diagnosis->findings.ranked.at[index];
    char *saving = phrase_saving(diagnosis, finding);
    char *title = phrase_finding_kind(finding);
    append_text(&title, "%s%s", *saving ? ", " : "", saving);
    free(saving);
    return (struct worded_finding){
        .number = index + 1,
        .title = title,
        .where = finding_where(trace, diagnosis, finding),
        .evidence = finding_evidence(trace, diagnosis, finding),
        .advice = finding_advice(trace, diagnosis, finding),
    };
}

void worded_finding_free(struct worded_finding *worded)
{
    free(worded->title);
    free(worded->where);
    free(worded->evidence);
    free(worded->advice);
}

void print_finding(struct page *page, const struct worded_finding *worded)
{
    page_title(page, "%zu. %s", worded->number, worded->title);
    page_paragraph(page, "   Where: ", "%s", worded->where);
    page_paragraph(page, "   Why:   ", "%s", worded->evidence);
    page_paragraph(page, "   Fix:   ", "%s", worded->advice);
}

void print_finding_line(struct page *page, const struct worded_finding *worded)
{
    char *lead = xasprintf("%zu. %s:", worded->number, worded->title);
    page_place_line(page, lead, worded->where);
    free(lead);
}

void print_caveat(struct page *page, const struct diagnosis *diagnosis)
{
    bool priced = false;
    for (size_t i = 0; i < diagnosis->findings.ranked.count; i++)
        priced |= diagnosis->findings.ranked.at[i].saving > 0;
    if (priced)
        page_paragraph(page, "",
                       "Savings are estimates%s, and a sync may be needed for correctness.",
                       diagnosis->totals.replay_sampled ? " from samples" : " from a replay");
}

/* The first of a finding about races; NULL for any other. */
static const struct hazard *race_of(const struct report *report, const struct finding *finding)
{
    uint32_t hazard =
        finding_hazard(finding, &report->diagnosis->findings.instances.at[finding->worst]);
    return hazard == NONE ? NULL : &report->trace->hazards.hazards.at[hazard];
}

static void write_side(yajl_gen json, const struct report *report, const struct hazard *race,
                       const char *name, struct hazard_call call, struct racing_side side)
{
    static const char *const accesses[ACCESS_COUNT] = {"read", "write", "atomic"};
    json_begin_object(json, name);
    json_take_text(json, "where", where_racing_call(report->trace, report->diagnosis, race, &call));
    json_text(json, "name", racing_side_name(report->trace, &call, side));
    json_integer(json, "stream", side.stream);
    json_integer(json, "branch", side.branch ? (int64_t)side.branch : UNKNOWN);
    json_text(json, "access", accesses[side.access]);
    json_end_object(json);
}

static void write_stream_race(yajl_gen json, const struct report *report, const struct hazard *race)
{
    if (!race || race->kind != HAZARD_BETWEEN_STREAMS) {
        json_null(json, "stream_race");
        return;
    }
    json_begin_object(json, "stream_race");
    write_side(json, report, race, "earlier", race->copy_call, race->earlier);
    write_side(json, report, race, "later", hazard_access(race), race->later);
    json_take_text(json, "buffer", xasprintf("%#llx", (unsigned long long)race->buffer));
    json_integer(json, "bytes", race->bytes);
    json_end_object(json);
}

static void write_race(yajl_gen json, const struct trace *trace, const struct hazard *race)
{
    if (!race || race->kind == HAZARD_BETWEEN_STREAMS) {
        json_null(json, "race");
        return;
    }
    json_begin_object(json, "race");
    json_text(json, "access", race->kind == HAZARD_READ_OF_DESTINATION ? "read" : "write");
    json_text(json, "copy_where", trace_string(trace, stack_where(trace, race->copy_call.stack)));
    json_take_text(json, "buffer", xasprintf("%#llx", (unsigned long long)race->buffer));
    json_integer(json, "bytes", race->bytes);
    json_integer(json, "offset", race->offset);
    json_end_object(json);
}

static uint32_t stack_of(const struct report *report, const struct finding *finding)
{
    const struct trace *trace = report->trace;
    const struct hazard *race = race_of(report, finding);
    if (race)
        return race->stack;
    uint32_t site = finding_site_stack(trace, report->diagnosis, finding);
    if (site != NONE && !finding_call(trace, report->diagnosis, finding))
        return site;
    return event_stack(trace, report->diagnosis->findings.instances.at[finding->worst].event);
}

/* The user's own frames, where there are more than the one that "Where" names. */
static void print_stack(struct page *page, const char *title, const struct trace *trace,
                        uint32_t stack)
{
    char *text = xstrdup("");
    int count = 0;
    for (uint32_t depth = 0; depth < stack_depth(trace, stack) && count < FRAMES_SHOWN; depth++) {
        const struct frame *frame = stack_frame(trace, stack, depth);
        if (frame->flags & FRAME_USER)
            append_text(&text, "%s%s", count++ ? " < " : "", trace_string(trace, frame->label));
    }
    if (count > 1)
        page_paragraph(page, title, "%s", text);
    free(text);
}

static void write_stack(yajl_gen json, const struct trace *trace, uint32_t stack)
{
    if (stack == NONE) {
        json_null(json, "stack");
        return;
    }
    json_begin_array(json, "stack");
    for (uint32_t depth = 0; depth < stack_depth(trace, stack); depth++) {
        const struct frame *frame = stack_frame(trace, stack, depth);
        json_begin_object(json, NULL);
        json_text(json, "function", trace_string(trace, frame->function));
        json_text(json, "file", trace_string(trace, frame->file));
        json_integer(json, "line", frame->line ? frame->line : UNKNOWN);
        json_text(json, "module", trace_string(trace, frame->module));
        json_bool(json, "user", frame->flags & FRAME_USER);
        json_end_object(json);
    }
    json_end_array(json);
}

void print_finding_in_full(struct page *page, const struct report *report, size_t index)
{
    const struct finding *finding = &report->diagnosis->findings.ranked.at[index];
    const struct instance *worst = &report->diagnosis->findings.instances.at[finding->worst];
    struct worded_finding worded = word_finding(report, index);
    if (page->lines)
        page_blank(page);
    print_finding(page, &worded);
    worded_finding_free(&worded);

    char *seen = xasprintf("at %s", show_place(worst->start, worst->end - worst->start).text);
    if (finding->gap_count)
        append_text(&seen, "; %s idle in %s", show_duration(finding->idle).text,
                    show_counted(finding->gap_count, "gap").text);
    page_paragraph(page, "   Seen:  ", "%s", seen);
    free(seen);
    print_stack(page, "   Stack: ", report->trace, stack_of(report, finding));
    const struct hazard *race = race_of(report, finding);
    if (race && race->kind == HAZARD_BETWEEN_STREAMS)
        print_stack(page, "   Other: ", report->trace, race->copy_call.stack);
}

bool print_findings(struct page *page, const struct report *report)
{
    size_t count = report->diagnosis->findings.ranked.count;
    if (count == 0)
        return false;
    for (size_t i = 0; i < rows_shown(report, count); i++)
        print_finding_in_full(page, report, i);
    page_blank(page);
    print_rest(page, rows_shown(report, count), count);
    print_caveat(page, report->diagnosis);
    return true;
}

/* All of them, whatever --top says: a script that looks for a kind must not miss it. */
void write_findings(yajl_gen json, const struct report *report)
{
    const struct trace *trace = report->trace;
    const struct diagnosis *diagnosis = report->diagnosis;
    json_begin_array(json, "findings");
    for (size_t i = 0; i < diagnosis->findings.ranked.count; i++) {
        const struct finding *finding = &diagnosis->findings.ranked.at[i];
        json_begin_object(json, NULL);
        json_text(json, "kind", finding_kind(finding));
        json_text(json, "severity", severity_name(finding->severity));
        json_text(json, "certainty", finding_certainty(finding));
        json_integer(json, "count", finding->tally.count);
        json_integer(json, "saving_ns", finding->saving);
        json_integer(json, "saving_alone_ns",
                     finding->saving == UNKNOWN ? UNKNOWN : finding->saving_alone);
        json_text(json, "stage", stage_name(finding->stage));
        json_integer(json, "saving_per_step_ns",
                     finding_per_step(diagnosis, finding, finding->saving));
        bool waits = finding->after != NONE;
        json_integer(json, "only_after", waits ? finding->after : UNKNOWN);
        json_integer(json, "later_saving_per_step_ns",
                     finding_per_step(diagnosis, finding, waits ? finding->saving_later : UNKNOWN));
        json_integer(json, "idle_ns", finding->idle);
        json_count(json, "gaps", finding->gap_count);
        json_integer(json, "worst_at_ns", diagnosis->findings.instances.at[finding->worst].start);
        json_text(json, "call", finding_call(trace, diagnosis, finding));
        enum reason reason = finding_reason(finding) != REASON_NONE
                                 ? finding_reason(finding)
                                 : straggler_reason(trace, diagnosis, finding);
        json_text(json, "reason", reason_name(reason));
        json_take_text(json, "where", finding_line(trace, diagnosis, finding));
        json_take_text(json, "via", finding_via(trace, diagnosis, finding));
        json_take_text(json, "evidence", finding_evidence(trace, diagnosis, finding));
        json_take_text(json, "advice", finding_advice(trace, diagnosis, finding));
        json_integer(json, "rank", straggler_rank(trace, diagnosis, finding));
        write_stack(json, trace, stack_of(report, finding));
        write_race(json, trace,
                   finding->severity == SEVERITY_ERROR ? race_of(report, finding) : NULL);
        write_stream_race(json, report, race_of(report, finding));
        json_end_object(json);
    }
    json_end_array(json);
}
