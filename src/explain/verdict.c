#include "explain/verdict.h"

#include "analysis/summary/step_change.h"
#include "analysis/summary/totals.h"
#include "explain/ranks.h"
#include "explain/standstill.h"
#include "explain/steps.h"
#include "explain/watch.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_mostly_unrecorded(const struct trace *trace, const struct run_totals *totals)
{
    return totals->unrecorded > totals->span && !trace_is_watched(trace);
}

static void append_busy_verdict(char **text, const struct trace *trace,
                                const struct diagnosis *diagnosis, const struct run_totals *totals)
{
    for (size_t i = 0; i < diagnosis->findings.ranked.count; i++) {
        const struct finding *finding = &diagnosis->findings.ranked.at[i];
        if (finding_certainty(finding)) {
            append_text(text, ", but %s is %s", finding_kind(finding), finding_certainty(finding));
            return;
        }
    }
    if (is_mostly_unrecorded(trace, totals))
        return;
    if (may_wait_for_absent_ranks(trace, diagnosis))
        return append_text(text, ", but may be waiting for ranks that are not in this trace");
    for (size_t i = 0; totals->device_count == 1 && i < diagnosis->idle.devices.count; i++) {
        struct sm_fill fill = diagnosis->idle.devices.at[i].fill;
        if (fill.sm_count && fill.sms < fill.sm_count / 4.0) {
            append_text(text, ", but on only %s", show_sm_fill(fill).text);
            return;
        }
    }
    append_text(text, ": no problem found");
}

static struct shown show_awaited(const struct trace *trace, const struct diagnosis *diagnosis)
{
    uint32_t straggler = diagnosis->totals.collectives.straggler;
    return straggler == NONE ? (struct shown){"other ranks"}
                             : show_rank(trace, diagnosis, straggler);
}

static struct shown show_main_share(const struct run_totals *totals)
{
    int64_t busy = totals->span - totals->idle.total - totals->waiting;
    int64_t part = is_notably_idle(totals) ? totals->idle.total : busy;
    return totals->span ? show_share((double)part, (double)totals->span) : (struct shown){"100%"};
}

static char *phrase_run_time(const struct trace *trace, const struct diagnosis *diagnosis,
                             const struct run_totals *totals)
{
    char *text = totals->device_count == 1 ? xstrdup("The GPU is")
                                           : xasprintf("The %u GPUs are", totals->device_count);
    append_text(&text, " %s %s of the %stime", is_notably_idle(totals) ? "idle" : "busy",
                show_main_share(totals).text, totals->unrecorded ? "recorded " : "");
    if (totals->waiting > totals->span / 100)
        append_text(&text, ", and %s %s for %s", totals->device_count == 1 ? "waits" : "wait",
                    SHARE(totals->waiting, totals->span), show_awaited(trace, diagnosis).text);
    return text;
}

static char *phrase_step_time(const struct trace *trace, const struct diagnosis *diagnosis,
                              const struct run_totals *totals)
{
    const struct loop *loop = loop_in_scope(diagnosis);
    bool one = totals->device_count <= 1;
    char *text = xasprintf("A %s takes %s", step_noun(loop), DURATION(loop->step_time));
    /* Shares are of all the steps' time, and so of the mean step. */
    if (mean_is_far_above_median(loop))
        append_text(&text, ", but %s on average; the ", DURATION(loop->mean_time));
    else
        append_text(&text, ", and the ");
    append_text(&text, "%s", one ? "GPU" : show_counted(totals->device_count, "GPU").text);
    if (totals->waiting > max64(totals->idle.total, totals->span / 20))
        append_text(&text, " %s %s of it for %s", one ? "waits" : "wait",
                    SHARE(totals->waiting, totals->span), show_awaited(trace, diagnosis).text);
    else if (mean_is_far_above_median(loop))
        append_text(&text, " %s %s %s", one ? "is" : "are", show_main_share(totals).text,
                    is_notably_idle(totals) ? "idle" : "busy");
    else
        append_text(&text, " %s %s for %s of %s", one ? "is" : "are",
                    is_notably_idle(totals) ? "idle" : "busy", show_main_share(totals).text,
                    loop->no_work > 0 && loop->outer_count ? "a burst" : "it");
    return text;
}

/* Its times are too distorted to judge. */
static char *phrase_checked_verdict(const struct diagnosis *diagnosis)
{
    size_t errors = 0, found = diagnosis->findings.ranked.count;
    for (size_t i = 0; i < found; i++)
        errors += diagnosis->findings.ranked.at[i].severity == SEVERITY_ERROR;
    char *text =
        xasprintf("The check found %s", errors ? show_counted(errors, "error").text : "no error");
    if (found > errors)
        append_text(&text, ", and suspects %s", show_counted(found - errors, "race").text);
    append_text(&text, ". It slows the program, so speed is not judged.");
    return text;
}

char *phrase_recorded_verdict(const struct trace *trace, const struct diagnosis *diagnosis)
{
    if (trace->totals.op_count == 0)
        return xstrdup(
            !trace->totals.complete  ? "No GPU work was found, but the trace is incomplete."
            : trace->totals.windowed ? "No GPU work is in the part of the run that was recorded."
                                     : "No GPU work: the trace has no kernel, copy or memset.");
    if (streams_were_checked(&trace->hazards))
        return phrase_checked_verdict(diagnosis);
    struct run_totals totals = judged_totals(trace, diagnosis);
    uint32_t errors = totals.of_severity[SEVERITY_ERROR];
    uint32_t problems = totals.of_severity[SEVERITY_PROBLEM];
    bool about_idle = is_notably_idle(&totals);
    char *text = loop_in_scope(diagnosis) && !is_mostly_unrecorded(trace, &totals)
                     ? phrase_step_time(trace, diagnosis, &totals)
                     : phrase_run_time(trace, diagnosis, &totals);
    if (errors)
        append_text(&text, ": %s", show_counted(errors, "error").text);
    if (problems)
        append_text(&text, "%s %s", errors ? " and" : ":", show_counted(problems, "problem").text);
    if (!errors && !problems && about_idle && may_wait_for_absent_ranks(trace, diagnosis))
        append_text(&text, ", and may also be waiting for ranks that are not in this trace");
    else if (!errors && !problems && about_idle)
        append_text(&text, "; %s",
                    totals.idle.causes[CAUSE_UNKNOWN] > totals.idle.total / 2
                        ? "the trace cannot say why"
                    : loop_in_scope(diagnosis) ? "no fix saves 5%"
                                               : "no fix was found that saves 5%");
    else if (!errors && !problems)
        append_busy_verdict(&text, trace, diagnosis, &totals);
    if (is_mostly_unrecorded(trace, &totals))
        append_text(
            &text, "%s %s was not recorded", errors || about_idle ? ";" : ", but",
            show_share((double)totals.unrecorded, (double)totals.unrecorded + (double)totals.span)
                .text);
    append_text(&text, ".");
    return text;
}

char *phrase_verdict(const struct trace *trace, const struct diagnosis *diagnosis)
{
    if (diagnosis->totals.stands_still)
        return phrase_standstill(trace, diagnosis);
    if (!trace_is_watched(trace))
        return phrase_recorded_verdict(trace, diagnosis);
    struct watched_run run = summarise_watched_run(trace, diagnosis);
    char *text = phrase_watched_run(trace, &run);
    watched_run_free(&run);
    return text;
}

char *phrase_recorded_steps(const struct trace *trace, const struct diagnosis *diagnosis,
                            const struct watched_run *run)
{
    if (!main_loop(&diagnosis->steps))
        return xstrdup("Too few steps were recorded in full to say where their time goes.");
    char *verdict = phrase_recorded_verdict(trace, diagnosis);
    struct prose prose = {0};
    if (run->parts > 1)
        say(&prose, "A step has %s parts, which count as steps from here on. ",
            show_count((uint64_t)run->parts).text);
    *verdict = (char)tolower(*verdict);
    say(&prose, "While it is recorded in full, ");
    say_and_free(&prose, verdict);
    return prose_finish(&prose);
}

bool findings_are_beside_the_point(const struct trace *trace, const struct diagnosis *diagnosis)
{
    return diagnosis->totals.stands_still ||
           (trace_is_watched(trace) && !main_loop(&diagnosis->steps));
}

bool finding_counts(const struct trace *trace, const struct finding *finding)
{
    return !trace_is_watched(trace) || finding->severity == SEVERITY_ERROR ||
           finding->stage == STAGE_LOOP;
}

char *phrase_counts(const struct trace *trace)
{
    static const struct {
        enum event_kind kind;
        const char *noun;
    } nouns[] = {
        {EVENT_KERNEL, "kernel"}, {EVENT_GRAPH, "graph"}, {EVENT_COPY, "copy"},
        {EVENT_MEMSET, "memset"}, {EVENT_CALL, "call"},
    };
    char *text = xstrdup("");
    for (size_t i = 0; i < COUNT_OF(nouns); i++) {
        uint64_t count = trace->totals.of_kind[nouns[i].kind];
        if (count || (nouns[i].kind == EVENT_CALL && !*text))
            append_text(&text, "%s%s", *text ? ", " : "", show_counted(count, nouns[i].noun).text);
    }
    return text;
}

char *phrase_contents(const struct trace *trace, const struct diagnosis *diagnosis)
{
    uint32_t model = NONE;
    for (size_t i = 0; i < trace->devices.count; i++) {
        uint32_t name = trace->devices.at[i].name;
        if (diagnosis->idle.devices.at[i].op_count)
            model = model == NONE || model == name ? name : NO_STRING;
    }
    char *text = phrase_counts(trace);
    if (model != NONE && model != NO_STRING)
        append_text(&text, " on %s", trace_string(trace, model));
    return text;
}

char *phrase_causes(const struct idle_time *idle, int at_most)
{
    struct idle_time rest = *idle;
    char *text = xstrdup("");
    for (int i = 0; i < at_most; i++) {
        enum cause cause = idle_main_cause(&rest);
        if (rest.causes[cause] <= idle->total / 200)
            break;
        append_text(&text, "%s%s %s", i ? ", " : "", cause_name(cause),
                    show_share((double)rest.causes[cause], (double)idle->total).text);
        rest.causes[cause] = 0;
    }
    return text;
}

char *phrase_finding_kind(const struct finding *finding)
{
    char *text = xasprintf("%s: %s", severity_name(finding->severity), finding_kind(finding));
    if (finding_certainty(finding))
        append_text(&text, " (%s)", finding_certainty(finding));
    if (finding_reason(finding) != REASON_NONE)
        append_text(&text, " (%s)", reason_name(finding_reason(finding)));
    if (finding->stage == STAGE_STARTUP && !finding_certainty(finding))
        append_text(&text, " in start-up");
    if (finding->stage == STAGE_TEARDOWN && !finding_certainty(finding))
        append_text(&text, " after the loop");
    return text;
}

char *phrase_saving(const struct diagnosis *diagnosis, const struct finding *finding)
{
    const struct loop *loop = finding_loop(diagnosis, finding);
    int64_t total = finding->after == NONE ? finding->saving : finding->saving_later;
    if (total <= 0)
        return xstrdup("");
    struct shown amount = show_saving(diagnosis, finding, total);
    struct shown share = show_share((double)total, (double)finding_basis(diagnosis, finding));
    if (finding->severity == SEVERITY_NOTE && strcmp(share.text, "5%") == 0)
        share = (struct shown){"under 5%"};
    if (finding->after != NONE)
        return xasprintf("%s, but only after %u is fixed", amount.text, finding->after + 1);
    if (!loop && loop_in_scope(diagnosis))
        return xasprintf("saves %s (%s of the %s)", amount.text, share.text,
                         diagnosis->totals.recorded_span < diagnosis->totals.span / 10 * 9
                             ? "recorded time"
                             : "run");
    return xasprintf("saves about %s (%s)", amount.text, share.text);
}

static void warn_of_count(struct warnings *warnings, uint64_t count, const char *one,
                          const char *many)
{
    if (count)
        vec_push(&warnings->texts,
                 xasprintf("%s %s", show_count(count).text, count == 1 ? one : many));
}

struct warnings warnings_of(const struct trace *trace)
{
    struct warnings warnings = {0};
    for (size_t i = 0; i < trace->warnings.count; i++)
        vec_push(&warnings.texts, xstrdup(trace_string(trace, trace->warnings.at[i])));
    warn_of_count(&warnings, trace->totals.dropped, "record was dropped while recording",
                  "records were dropped while recording");
    warn_of_count(&warnings, trace->totals.untimed, "record has no usable times, and is left out",
                  "records have no usable times, and are left out");
    warn_of_count(&warnings, unfinished_count(trace),
                  "operation was unfinished when the trace ended",
                  "operations were unfinished when the trace ended");
    if (!trace->totals.complete && warnings.texts.count == 0)
        vec_push(&warnings.texts, xstrdup("the trace is incomplete"));
    return warnings;
}

void warnings_free(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->texts.count; i++)
        free(warnings->texts.at[i]);
    vec_free(&warnings->texts);
}
