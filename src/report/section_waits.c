/* The host's waits for the GPU, ranked by the idle time that they cost. */
#include "analysis/summary_launches.h"
#include "analysis/where.h"
#include "base/sort.h"
#include "report/phrases.h"
#include "report/sections.h"

enum {
    JSON_WAITS = 100 /* unless --top says otherwise */
};

struct wait_total {
    uint64_t count;
    int64_t waited;
    int64_t cost;
};

struct wait_ranking {
    struct wait_total of_kind[WAIT_KIND_COUNT];
    size_t costly_count;
    VEC(struct wait) costliest;
};

static bool costs_more(const struct wait *a, const struct wait *b)
{
    return a->cost > b->cost;
}

DEFINE_SORT(sort_waits, struct wait, costs_more)

/* Returns the cost that a wait must exceed to get in from now on. */
static int64_t keep_costliest(struct wait_ranking *ranking, size_t limit)
{
    sort_waits(ranking->costliest.at, ranking->costliest.count);
    if (ranking->costliest.count == 0 || ranking->costliest.count < limit)
        return 0;
    ranking->costliest.count = limit;
    return vec_last(&ranking->costliest).cost;
}

static struct wait_ranking rank_waits(const struct diagnosis *diagnosis, size_t limit)
{
    struct wait_ranking ranking = {0};
    int64_t threshold = 0;
    for (size_t i = 0; i < diagnosis->waits.count; i++) {
        const struct wait *wait = &diagnosis->waits.at[i];
        struct wait_total *total = &ranking.of_kind[wait->kind];
        total->count++;
        total->waited = add_saturating(total->waited, wait->waited);
        total->cost = add_saturating(total->cost, wait->cost);
        ranking.costly_count += wait->cost > 0;
        if (wait->cost > threshold)
            vec_push(&ranking.costliest, *wait);
        if (ranking.costliest.count / 2 >= limit)
            threshold = keep_costliest(&ranking, limit);
    }
    keep_costliest(&ranking, limit);
    return ranking;
}

static void print_costliest(struct page *page, const struct trace *trace,
                            const struct wait_ranking *ranking)
{
    page_heading(page, "Costliest waits");
    struct table table = table_begin(page, "idle|waited|at|<call|<for");
    for (size_t i = 0; i < ranking->costliest.count; i++) {
        const struct wait *wait = &ranking->costliest.at[i];
        table_duration(&table, wait->cost);
        table_duration(&table, wait->waited);
        table_text(&table,
                   show_place(trace->start.at[wait->call], trace_duration(trace, wait->call)).text);
        table_text(&table, trace_name(trace, wait->call));
        table_text(&table,
                   wait->op == NONE || !wait->waited ? "" : trace_short_name(trace, wait->op));
    }
    table_end(&table);
    print_rest(page, ranking->costliest.count, ranking->costly_count);
}

bool print_waits(struct page *page, const struct report *report)
{
    if (report->diagnosis->waits.count == 0)
        return false;
    struct wait_ranking ranking = rank_waits(report->diagnosis, report->top);
    page_heading(page, "Waits for the GPU, and the idle time that they cost");
    struct table table = table_begin(page, "idle|waited|count|<kind");
    for (int kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        if (ranking.of_kind[kind].count == 0)
            continue;
        table_duration(&table, ranking.of_kind[kind].cost);
        table_duration(&table, ranking.of_kind[kind].waited);
        table_count(&table, ranking.of_kind[kind].count);
        table_text(&table, wait_kind_name(kind));
    }
    table_end(&table);
    if (ranking.costliest.count)
        print_costliest(page, report->trace, &ranking);
    vec_free(&ranking.costliest);
    return true;
}

static void write_wait(yajl_gen json, const struct trace *trace, const struct wait *wait)
{
    json_begin_object(json, NULL);
    json_text(json, "call", trace_name(trace, wait->call));
    json_text(json, "kind", wait_kind_name(wait->kind));
    json_integer(json, "start_ns", trace->start.at[wait->first_call]);
    json_integer(json, "duration_ns",
                 trace->end.at[wait->call] - trace->start.at[wait->first_call]);
    json_integer(json, "waited_ns", wait->waited);
    json_integer(json, "idle_ns", wait->cost);
    json_text(json, "waited_for", wait->op == NONE ? NULL : trace_name(trace, wait->op));
    json_take_text(json, "where", where_event(trace, wait->call));
    json_end_object(json);
}

void write_waits(yajl_gen json, const struct report *report)
{
    struct wait_ranking ranking =
        rank_waits(report->diagnosis, report->top == SIZE_MAX ? JSON_WAITS : report->top);
    json_begin_object(json, "wait_totals");
    for (int kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        json_begin_object(json, wait_kind_name(kind));
        json_count(json, "count", ranking.of_kind[kind].count);
        json_integer(json, "waited_ns", ranking.of_kind[kind].waited);
        json_integer(json, "idle_ns", ranking.of_kind[kind].cost);
        json_end_object(json);
    }
    json_end_object(json);
    json_begin_array(json, "waits");
    for (size_t i = 0; i < ranking.costliest.count; i++)
        write_wait(json, report->trace, &ranking.costliest.at[i]);
    json_end_array(json);
    vec_free(&ranking.costliest);
}
