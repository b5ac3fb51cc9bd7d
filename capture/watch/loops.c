#include "capture/watch/loops.h"

#include "base/arith.h"

#include <stdatomic.h>
#include <stdlib.h>

#define SECOND INT64_C(1000000000)

enum {
    HISTORY_TOKENS = 1 << 17,
    REMEMBERED_LOOPS = 8,
    VOTERS = 32,
    /* Within one step a layer's kernels come back evenly, so kernels count only after so long. */
    KERNEL_ANCHOR_TICKS = 25,
    OVERDUE_STEPS = 4,
    RETURNING_STEPS = 3,
    /* Other work is a slow step of a loop until it has lasted as long as that, within these. */
    LEAST_PATIENCE_SECONDS = 2,
    MOST_PATIENCE_SECONDS = 30,
};

static _Atomic uint32_t history[HISTORY_TOKENS];
static atomic_size_t heard;
static size_t counted;
static struct found_loop loops[REMEMBERED_LOOPS], *current;

/* Since the tick at which the current loop's anchor last came. */
static struct {
    size_t start;
    int64_t start_time;
    int64_t ticks_with_work;
} absence;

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

static void count_steps(void)
{
    size_t from = counted;
    counted = (size_t)max64((int64_t)from, (int64_t)heard);
    for (struct found_loop *loop = loops; loop < loops + REMEMBERED_LOOPS; loop++)
        loop->steps += occurrences(loop->anchor, from, counted);
}

/* A round is a run of tokens that has most of the voters once. */
static uint64_t count_rounds(const uint32_t *voters, int count)
{
    uint64_t rounds = 0, seen = 0;
    for (size_t place = kept_from(0, counted); place < counted; place++) {
        uint64_t voter = 0;
        for (int i = 0; i < count && !voter; i++)
            voter = (uint64_t)(voters[i] == token_at(place)) << i;
        if (seen & voter) {
            rounds += 2 * __builtin_popcountll(seen) > count;
            seen = 0;
        }
        seen |= voter;
    }
    return rounds + (2 * __builtin_popcountll(seen) > count);
}

/*
 * The anchor's function may have been tapped late, and a compiler's trials launch some of the same
 * kernels, a few at a time. So the tokens that come once a step are counted together.
 */
static uint64_t steps_so_far(uint32_t anchor, size_t from, uint64_t steps)
{
    uint32_t voters[VOTERS] = {anchor};
    int count = 1;
    size_t period = (counted - from) / steps;
    for (size_t back = 1; back <= period && count < VOTERS; back += period / (4 * VOTERS) + 1) {
        uint32_t token = token_at(counted - back);
        if (token != anchor && comes_as_often(token, from, steps))
            voters[count++] = token;
    }
    uint64_t own = occurrences(anchor, 0, counted), rounds = count_rounds(voters, count);
    return llabs((int64_t)(rounds - own)) > 1 ? rounds : own;
}

/*
 * Any of a step's tokens may be chosen, so a known anchor that comes as often is the same loop.
 * A few rounds in the start-up may have had that token too.
 */
static struct found_loop *loop_of(uint32_t anchor, size_t from)
{
    static uint32_t last_number;
    uint64_t steps = (uint64_t)max64((int64_t)occurrences(anchor, from, counted), 1);
    struct found_loop *shortest = loops;
    for (struct found_loop *loop = loops; loop < loops + REMEMBERED_LOOPS; loop++) {
        if (loop->time >= SECOND && comes_as_often(loop->anchor, from, steps))
            return loop;
        if (loop->time < shortest->time || !loop->anchor)
            shortest = loop;
    }
    *shortest = (struct found_loop){anchor, ++last_number, steps_so_far(anchor, from, steps),
                                    (counted - from) / steps, 0};
    return shortest;
}

static struct found_loop *search(void)
{
    static uint32_t tokens[HISTORY_TOKENS / 2];
    /* A program without a loop is looked at less and less often. */
    if (absence.ticks_with_work % (absence.ticks_with_work / 64 + 1))
        return NULL;
    /* The earlier half of what was heard may be start-up, so only the later half must be even. */
    size_t length = (counted - kept_from(absence.start, counted) + 1) / 2, from = counted - length;
    for (size_t i = 0; i < length; i++)
        tokens[i] = token_at(from + i);
    uint32_t anchor = anchor_choose(tokens, length, absence.ticks_with_work >= KERNEL_ANCHOR_TICKS);
    count_steps();
    return anchor ? loop_of(anchor, from) : NULL;
}

static struct found_loop *next_loop(int64_t now, bool is_programs_own)
{
    if (!current)
        return search();
    if (counted - absence.start <= OVERDUE_STEPS * current->period)
        return NULL;
    for (struct found_loop *loop = loops; loop < loops + REMEMBERED_LOOPS; loop++)
        if (loop->time >= current->time / 2 &&
            occurrences(loop->anchor, absence.start, counted) >= RETURNING_STEPS)
            return loop;
    int64_t patience = clamp64(is_programs_own ? current->time : 0, LEAST_PATIENCE_SECONDS * SECOND,
                               MOST_PATIENCE_SECONDS * SECOND);
    return now - absence.start_time > patience ? search() : NULL;
}

const struct found_loop *loops_follow(int64_t now, bool is_programs_own)
{
    size_t earlier = counted;
    count_steps();
    if (counted == earlier)
        return NULL;
    absence.ticks_with_work++;
    bool goes_on = current && occurrences(current->anchor, earlier, counted);
    struct found_loop *loop = goes_on ? current : next_loop(now, is_programs_own);
    if (!loop)
        return NULL;
    loop->time += current ? now - absence.start_time : 0;
    current = loop;
    absence = (__typeof__(absence)){counted, now, 0};
    return goes_on ? NULL : loop;
}
