#include "model/watch.h"

#include "base/arith.h"
#include "base/bisect.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/sort.h"

#include <stdlib.h>

DEFINE_SORT_BY(sort_standstills, struct standing_process, process)
DEFINE_SORT_BY_TWO(sort_threads, struct standing_thread, process, thread)
DEFINE_SORT_BY_TWO(sort_stretches, struct watched_stretch, process, start)
DEFINE_SORT_BY(sort_slow_steps, struct watched_slow_step, own.start)
DEFINE_SORT_BY_TWO(sort_details, struct watched_period, process, start)

/* The first stretch of the longest loop. The first rank stands for those of about its length. */
static size_t find_longest_loop(const struct watched_stretch *all, size_t count)
{
    int64_t *lengths = xcalloc(count, sizeof *lengths), longest = -1;
    struct pair_map firsts = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *first = pair_map_slot(&firsts, all[i].process, all[i].loop);
        *first = *first == NONE ? i : *first;
        lengths[*first] = add_saturating(lengths[*first], max64(all[i].end - all[i].start, 0));
    }
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        if (lengths[i] - lengths[i] / 10 > longest) {
            longest = lengths[i];
            best = i;
        }
    }
    pair_map_free(&firsts);
    free(lengths);
    return best;
}

struct watched_loop watched_main_loop(const struct watch_tables *tables, uint32_t process)
{
    const struct watched_stretch *all = tables->stretches.at;
    size_t stop = BISECT(i, 0, tables->stretches.count, all[i].process <= process);
    size_t from = process == NONE ? 0 : BISECT(i, 0, stop, all[i].process < process);
    if (from == stop)
        return (struct watched_loop){NULL, INT64_MIN, INT64_MAX};
    const struct watched_stretch *first = all + from + find_longest_loop(all + from, stop - from);
    /* A stretch is written only once it is over, so a loop lasts until another follows it. */
    struct watched_loop loop = {first, first->start, INT64_MAX};
    for (const struct watched_stretch *each = first + 1;
         each < all + stop && each->process == first->process; each++)
        loop.end = each->loop == first->loop ? INT64_MAX : min64(loop.end, each[-1].end);
    return loop;
}

void watch_tables_visit(struct watch_tables *tables, vec_visitor *visit, void *context)
{
    vec_visit(&tables->standstills, visit, context);
    vec_visit(&tables->standing_threads, visit, context);
    vec_visit(&tables->stretches, visit, context);
    vec_visit(&tables->slow_steps, visit, context);
    vec_visit(&tables->details, visit, context);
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

void watch_tables_place(struct watch_tables *placed, const struct watch_tables *staged,
                        const struct placement *placement)
{
    for (size_t i = 0; i < staged->standstills.count; i++) {
        struct standing_process each = staged->standstills.at[i];
        if (place_span(placement, each.process, &(int64_t){each.time - each.length}, &each.time))
            vec_push(&placed->standstills, each);
    }
    vec_copy(&placed->standing_threads, &staged->standing_threads);
    for (size_t i = 0; i < staged->stretches.count; i++) {
        struct watched_stretch each = staged->stretches.at[i];
        if (place_span(placement, each.process, &each.start, &each.end))
            vec_push(&placed->stretches, each);
    }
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
