#include "analysis/steps/watched_loops.h"

#include "base/arith.h"
#include "base/bisect.h"
#include "base/error.h"

#include <stdlib.h>

enum { PRELUDE_DISCOUNT = 10 };

struct stretch_range {
    const struct watched_stretch *first;
    const struct watched_stretch *stop;
};

static struct stretch_range stretches_of(const struct trace *trace, uint32_t process)
{
    const struct watched_stretch *all = trace->watch.stretches.at;
    size_t stop = BISECT(i, 0, trace->watch.stretches.count, all[i].process <= process);
    size_t first = process == NONE ? 0 : BISECT(i, 0, stop, all[i].process < process);
    return (struct stretch_range){all + first, all + stop};
}

static bool has_a_line(const struct trace *trace, const struct watched_stretch *stretch)
{
    return stack_where(trace, stretch->stack) != NO_STRING;
}

/* Loops without a line of the program's, before one that has, are mostly a compiler's trials. */
static const struct watched_stretch *end_of_prelude(const struct trace *trace, uint32_t process)
{
    struct stretch_range own = stretches_of(trace, process);
    for (const struct watched_stretch *each = own.first; each < own.stop; each++)
        if (has_a_line(trace, each))
            return each;
    return own.first;
}

/* For each stretch, what its loop counts for if it is that loop's first, and otherwise 0. */
static int64_t *weigh_loops(const struct trace *trace, struct stretch_range range)
{
    int64_t *weights = xcalloc((size_t)(range.stop - range.first), sizeof *weights);
    struct pair_map firsts = {0};
    const struct watched_stretch *prelude_end = range.first;
    for (const struct watched_stretch *each = range.first; each < range.stop; each++) {
        if (each == range.first || each->process != each[-1].process)
            prelude_end = end_of_prelude(trace, each->process);
        uint32_t *first = pair_map_slot(&firsts, each->process, each->loop);
        *first = *first == NONE ? (uint32_t)(each - range.first) : *first;
        int64_t length = max64(each->end - each->start, 0);
        weights[*first] = add_saturating(weights[*first],
                                         each < prelude_end ? length / PRELUDE_DISCOUNT : length);
    }
    pair_map_free(&firsts);
    return weights;
}

struct watched_loop watched_main_loop(const struct trace *trace, uint32_t process)
{
    struct watched_loop loop = {NULL, INT64_MIN, INT64_MAX};
    if (trace->watch.stretches.count == 0)
        return loop;
    struct stretch_range range = stretches_of(trace, process);
    int64_t *weights = weigh_loops(trace, range), most = -1;
    for (const struct watched_stretch *each = range.first; each < range.stop; each++) {
        /* The first rank stands for those of about its length. */
        int64_t weight = weights[each - range.first];
        if (weight - weight / 10 > most) {
            most = weight;
            loop = (struct watched_loop){each, each->start, INT64_MAX};
        } else if (loop.first && each->process == loop.first->process) {
            /* A stretch is written only once it is over, so a loop lasts until another follows. */
            loop.end = each->loop == loop.first->loop ? INT64_MAX : min64(loop.end, each[-1].end);
        }
    }
    free(weights);
    return loop;
}

const struct watched_stretch *watched_other_loop(const struct trace *trace,
                                                 const struct watched_stretch *main_first)
{
    struct stretch_range range = stretches_of(trace, main_first->process);
    const struct watched_stretch *other = NULL;
    int64_t *weights = weigh_loops(trace, range), most = 0;
    for (const struct watched_stretch *each = range.first; each < range.stop; each++) {
        if (each != main_first && weights[each - range.first] > most && has_a_line(trace, each)) {
            most = weights[each - range.first];
            other = each;
        }
    }
    free(weights);
    return other;
}
