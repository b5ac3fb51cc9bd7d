#include "report/sections/watch.h"

#include "base/select.h"
#include "explain/watch.h"
#include "explain/watched_news.h"
#include "explain/where.h"
#include "report/sections/sections.h"

#include <stdlib.h>

void print_watched_news(struct page *page, const struct report *report,
                        const struct watched_run *run, size_t most)
{
    struct watched_news news = watched_news_of(report->trace, report->diagnosis, run, most);
    for (size_t i = 0; i < news.items.count; i++) {
        const struct news_item *item = &news.items.at[i];
        page_paragraph(page, "", "%s", item->what);
        if (item->why)
            page_paragraph(page, "   Why:   ", "%s", item->why);
        if (item->where)
            page_paragraph(page, "   Where: ", "%s", item->where);
    }
    if (news.left_out)
        page_line(page, "and %s more (--show=watch --top=N)", show_count(news.left_out).text);
    watched_news_free(&news);
}

static void print_levels(struct page *page, const struct report *report,
                         const struct watched_run *run)
{
    page_blank(page);
    struct table table = table_begin(page, "from|<clock|first step|steps|a step|waiting");
    for (size_t i = 0; i < run->levels.count && i < report->top; i++) {
        const struct pace_level *level = &run->levels.at[i];
        char *clock = phrase_time_of_day(report->trace, level->start);
        table_duration(&table, max64(level->start, 0));
        table_take_text(&table, clock ? clock : xstrdup(""));
        table_count(&table, (uint64_t)level->first_step);
        table_count(&table, (uint64_t)level->steps);
        table_duration(&table, level->step_time);
        table_duration(&table, level->in_calls);
    }
    table_end(&table);
    print_rest(page, report->top, run->levels.count);
}

bool print_watch(struct page *page, const struct report *report)
{
    if (!trace_is_watched(report->trace))
        return false;
    struct watched_run run = summarise_watched_run(report->trace, report->diagnosis);
    char *headline = phrase_watched_run(report->trace, &run);
    char *where = where_stack(report->trace, run.stack);
    if (page->lines)
        page_blank(page);
    page_paragraph(page, "", "%s", headline);
    if (where && !run.other)
        page_paragraph(page, "", "A step ends at %s", where);
    print_levels(page, report, &run);
    if (run.levels.count > 1 || run.slow.count || run.other)
        page_blank(page);
    print_watched_news(page, report, &run, report->top);
    free(headline);
    free(where);
    watched_run_free(&run);
    return true;
}

static void write_cause(yajl_gen json, const struct report *report, const struct extra_time *extra)
{
    write_process(json, report->trace, extra->process);
    json_text(json, "difference", extra_time_difference(extra));
    json_text(json, "reason", extra_time_reason(extra));
    json_take_text(json, "evidence", phrase_extra_time(report->trace, report->diagnosis, extra));
    json_take_text(json, "where", where_extra_time(report->trace, report->diagnosis, extra));
}

void write_watched_slow_steps(yajl_gen json, const struct report *report,
                              const struct watched_run *run)
{
    struct largest costliest = {.limit = report->top};
    for (uint32_t i = 0; i < run->slow.count; i++)
        largest_offer(&costliest, i, run->slow.at[i].step->excess);
    bool *is_shown = largest_as_flags(&costliest, run->slow.count);
    json_begin_array(json, "slow_steps");
    for (size_t i = 0; i < run->slow.count; i++) {
        const struct watched_slow_step *step = run->slow.at[i].step;
        if (!is_shown[i])
            continue;
        json_begin_object(json, NULL);
        json_integer(json, "index", step->index);
        json_integer(json, "start_ns", step->own.start);
        json_integer(json, "duration_ns", step->own.end - step->own.start);
        json_integer(json, "excess_ns", step->excess);
        write_cause(json, report, &run->slow.at[i].extra);
        json_end_object(json);
    }
    json_end_array(json);
    free(is_shown);
}

static void write_slowdowns(yajl_gen json, const struct report *report,
                            const struct watched_run *run)
{
    json_begin_array(json, "slowdowns");
    for (size_t i = 0; i < run->levels.count; i++) {
        const struct pace_level *level = &run->levels.at[i];
        if (!level_is_slower(run, i))
            continue;
        json_begin_object(json, NULL);
        json_integer(json, "first_step", level->first_step);
        json_integer(json, "start_ns", level->start);
        json_integer(json, "end_ns", level->end);
        json_integer(json, "before_ns", level[-1].step_time);
        json_integer(json, "after_ns", level->step_time);
        write_cause(json, report, &level->extra);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_stretches(yajl_gen json, const struct trace *trace, const struct watched_run *run)
{
    json_begin_array(json, "stretches");
    for (size_t i = 0; i < trace->watch.stretches.count; i++) {
        const struct watched_stretch *stretch = &trace->watch.stretches.at[i];
        if (stretch->process != run->process || stretch->loop != run->loop)
            continue;
        json_begin_object(json, NULL);
        json_integer(json, "start_ns", stretch->start);
        json_integer(json, "end_ns", stretch->end);
        json_integer(json, "first_step", stretch->first_step);
        json_integer(json, "steps", stretch->steps);
        json_integer(json, "step_ns", stretch->mean ? stretch->mean : UNKNOWN);
        json_integer(json, "longest_ns", stretch->mean ? stretch->longest : UNKNOWN);
        json_integer(json, "slow_steps", stretch->slow_steps);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_loop_of(yajl_gen json, const struct report *report, const struct watched_run *run)
{
    json_integer(json, "steps", run->steps);
    json_integer(json, "step_ns", run->step_time);
    json_integer(json, "duration_ns", run->duration);
    json_take_text(json, "step_ends_at", where_stack(report->trace, run->stack));
    json_integer(json, "slow_step_count", run->slow_steps);
    json_integer(json, "slow_excess_ns", run->slow_excess);
    write_watched_slow_steps(json, report, run);
    write_slowdowns(json, report, run);
    write_stretches(json, report->trace, run);
}

void write_watch(yajl_gen json, const struct report *report)
{
    if (!trace_is_watched(report->trace))
        return json_null(json, "watch");
    struct watched_run run = summarise_watched_run(report->trace, report->diagnosis);
    json_begin_object(json, "watch");
    write_process(json, report->trace, run.process);
    write_loop_of(json, report, &run);
    json_integer(json, "step_parts", run.parts);
    json_integer(json, "elsewhere_ns", run.elsewhere);
    if (run.other) {
        json_begin_object(json, "other_loop");
        write_loop_of(json, report, run.other);
        json_end_object(json);
    } else {
        json_null(json, "other_loop");
    }
    json_end_object(json);
    watched_run_free(&run);
}
