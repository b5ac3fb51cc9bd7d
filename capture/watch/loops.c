#include "capture/watch/loops.h"

#include "base/arith.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    HISTORY_TOKENS = 1 << 17,
    REMEMBERED_LOOPS = 8,
    VOTERS = 32,
    /* Within one step a layer's kernels come back evenly, so kernels count only after so long. */
    KERNEL_ANCHOR_TICKS = 25,
};

static _Atomic uint32_t history[HISTORY_TOKENS];
static atomic_size_t heard;
static size_t counted, search_start;
static int64_t ticks_with_work; /* in this search */
static struct found_loop loops[REMEMBERED_LOOPS];

void loops_hear(uint32_t token)
{
    size_t count = atomic_load_explicit(&heard, memory_order_relaxed);
    atomic_store_explicit(&history[count % HISTORY_TOKENS], token, memory_order_relaxed);
    atomic_store_explicit(&heard, count + 1, memory_order_relaxed);
}

static uint32_t token_at(size_t place)
{
    return atomic_load_explicit(&history[place % HISTORY_TOKENS], memory_order_relaxed);
}

/* The first place from `from` on that the history still has. */
static size_t kept_from(size_t from, size_t to)
{
    return (size_t)max64((int64_t)from, (int64_t)to - HISTORY_TOKENS);
}

static uint64_t occurrences(uint32_t token, size_t from, size_t to)
{
    uint64_t count = 0;
    for (size_t place = kept_from(from, to); token && place < to; place++)
        count += token_at(place) == token;
    return count;
}

static bool comes_as_often(uint32_t token, size_t from, uint64_t steps)
{
    return token && llabs((int64_t)(occurrences(token, from, counted) - steps)) <= 1;
}

void loops_count_steps(void)
{
    size_t from = counted;
    counted = (size_t)max64((int64_t)from, (int64_t)heard);
    for (struct found_loop *loop = loops; loop < loops + REMEMBERED_LOOPS; loop++)
        loop->steps += occurrences(loop->anchor, from, counted);
}

/* A token that this step has already had is one ahead of the others. */
static uint64_t commonest(const uint64_t *votes, size_t count)
{
    size_t best = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t agreeing = 0;
        for (size_t other = 0; other < count; other++)
            agreeing += votes[other] - votes[i] <= 1;
        if (agreeing > most) {
            most = agreeing;
            best = i;
        }
    }
    return votes[best];
}

/*
 * The anchor's function may have been tapped late, and a compiler's trials launch some of the same
 * kernels. So the tokens that come once a step vote on how many steps there have been.
 */
static uint64_t steps_so_far(uint32_t anchor, size_t from, uint64_t steps)
{
    uint64_t own = occurrences(anchor, 0, counted), votes[VOTERS + 1] = {own};
    size_t count = 1, period = (counted - from) / steps;
    for (size_t back = 1; back <= period && count <= VOTERS; back += period / (4 * VOTERS) + 1) {
        uint32_t token = token_at(counted - back);
        if (comes_as_often(token, from, steps))
            votes[count++] = occurrences(token, 0, counted);
    }
    uint64_t agreed = commonest(votes, count);
    return agreed > own + 1 ? agreed : own;
}

/* Any of a step's tokens may be chosen, so a known anchor that comes as often is the same loop. */
static struct found_loop *loop_of(uint32_t anchor, size_t from)
{
    static uint32_t last_number;
    uint64_t steps = (uint64_t)max64((int64_t)occurrences(anchor, from, counted), 1);
    struct found_loop *shortest = loops;
    for (struct found_loop *loop = loops; loop < loops + REMEMBERED_LOOPS; loop++) {
        if (comes_as_often(loop->anchor, from, steps))
            return loop;
        if (loop->steps < shortest->steps)
            shortest = loop;
    }
    *shortest = (struct found_loop){anchor, ++last_number, steps_so_far(anchor, from, steps),
                                    (int64_t)((counted - from) / steps)};
    return shortest;
}

const struct found_loop *loops_search(void)
{
    static uint32_t tokens[HISTORY_TOKENS / 2];
    size_t earlier = counted;
    loops_count_steps();
    ticks_with_work += counted > earlier;
    /* A program without a loop is looked at less and less often. */
    if (counted == earlier || ticks_with_work % (ticks_with_work / 64 + 1))
        return NULL;
    /* The earlier half of what was heard may be start-up, so only the later half must be even. */
    size_t length = (counted - kept_from(search_start, counted) + 1) / 2, from = counted - length;
    for (size_t i = 0; i < length; i++)
        tokens[i] = token_at(from + i);
    uint32_t anchor = anchor_choose(tokens, length, ticks_with_work >= KERNEL_ANCHOR_TICKS);
    loops_count_steps();
    return anchor ? loop_of(anchor, from) : NULL;
}

void loops_begin_search(void)
{
    search_start = counted;
    ticks_with_work = 0;
}
