#include "model/watch.h"

#include "base/arith.h"
#include "base/sort.h"

DEFINE_SORT_BY(sort_standstills, struct standing_process, process)
DEFINE_SORT_BY_TWO(sort_threads, struct standing_thread, process, thread)
DEFINE_SORT_BY_TWO(sort_stretches, struct watched_stretch, process, start)
DEFINE_SORT_BY(sort_slow_steps, struct watched_slow_step, own.start)
DEFINE_SORT_BY_TWO(sort_details, struct watched_period, process, start)

void watch_tables_visit(struct watch_tables *tables, vec_visitor *visit, void *context)
{
    vec_visit(&tables->standstills, visit, context);
    vec_visit(&tables->standing_threads, visit, context);
    vec_visit(&tables->stretches, visit, context);
    vec_visit(&tables->slow_steps, visit, context);
    vec_visit(&tables->details, visit, context);
}

int64_t watch_tables_end(const struct watch_tables *tables)
{
    int64_t end = 0;
    for (size_t i = 0; i < tables->stretches.count; i++)
        end = max64(end, tables->stretches.at[i].end);
    return end;
}

/* Returns whether it touches the window. */
static bool place_span(const struct placement *placement, uint32_t process, int64_t *start,
                       int64_t *end)
{
    *start = placement_time(placement, process, *start);
    *end = placement_time(placement, process, *end);
    return *end >= placement->from && *start <= placement->to;
}

static bool place_period(const struct placement *placement, struct watched_period *period)
{
    return place_span(placement, period->process, &period->start, &period->end);
}

/* A stretch that the window cuts has the figures of steps outside it. */
static void place_stretches(struct watch_tables *placed, const struct watch_tables *staged,
                            const struct placement *placement, bool takes_cut_ones)
{
    for (size_t i = 0; i < staged->stretches.count; i++) {
        struct watched_stretch each = staged->stretches.at[i];
        if (place_span(placement, each.process, &each.start, &each.end) &&
            (takes_cut_ones || (each.start >= placement->from && each.end <= placement->to)))
            vec_push(&placed->stretches, each);
    }
    for (size_t i = 0; i < placed->stretches.count; i++)
        placed->stretches.at[i].is_in_a_window = placed->stretches.count < staged->stretches.count;
}

void watch_tables_place(struct watch_tables *placed, const struct watch_tables *staged,
                        const struct placement *placement)
{
    for (size_t i = 0; i < staged->standstills.count; i++) {
        struct standing_process each = staged->standstills.at[i];
        if (place_span(placement, each.process, &(int64_t){each.time - each.length}, &each.time))
            vec_push(&placed->standstills, each);
    }
    vec_copy(&placed->standing_threads, &staged->standing_threads);
    place_stretches(placed, staged, placement, false);
    if (placed->stretches.count == 0)
        place_stretches(placed, staged, placement, true);
    for (size_t i = 0; i < staged->slow_steps.count; i++) {
        struct watched_slow_step each = staged->slow_steps.at[i];
        place_period(placement, &each.before);
        if (place_period(placement, &each.own))
            vec_push(&placed->slow_steps, each);
    }
    for (size_t i = 0; i < staged->details.count; i++) {
        struct watched_period each = staged->details.at[i];
        if (place_period(placement, &each))
            vec_push(&placed->details, each);
    }
    sort_standstills(placed->standstills.at, placed->standstills.count);
    sort_threads(placed->standing_threads.at, placed->standing_threads.count);
    sort_stretches(placed->stretches.at, placed->stretches.count);
    sort_slow_steps(placed->slow_steps.at, placed->slow_steps.count);
    sort_details(placed->details.at, placed->details.count);
}
