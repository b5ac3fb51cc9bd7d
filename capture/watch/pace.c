#include "capture/watch/pace.h"

#include "base/arith.h"

#include <string.h>

#define LONGEST_UNJUDGED_STRETCH INT64_C(30000000000)

enum {
    STEPS_BETWEEN_UPDATES = 8,
    FENCE_PERCENTILE = 90, /* so that quick and slow steps may take turns, as behind a DataLoader */
    TELLING_SWINGS = 32,
    TRACED_FENCE_PERCENT = 250,
    /* A host that was ahead waits long at its next sync, and is then quick for so many steps. */
    CATCH_UP_STEPS = 4,
};

/* It sorts the values. */
static int64_t percentile_of(int64_t *values, size_t count, size_t percent)
{
    for (size_t i = 1; i < count; i++) {
        int64_t value = values[i];
        size_t place = i;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
    return values[(count - 1) * percent / 100];
}

static void add_to_recent(struct pace *pace, const struct watched_step *step)
{
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        pace->recent[i][pace->untraced % PACE_RECENT_STEPS] = step->measures[i];
    if (++pace->untraced % STEPS_BETWEEN_UPDATES)
        return;
    size_t count = (size_t)min64((int64_t)pace->untraced, PACE_RECENT_STEPS);
    int64_t sorted[PACE_RECENT_STEPS];
    for (size_t i = MEASURE_COUNT; i-- > 0;) {
        memcpy(sorted, pace->recent[i], sizeof sorted);
        pace->usual[i] = percentile_of(sorted, count, 50);
    }
    int64_t high = percentile_of(sorted, count, FENCE_PERCENTILE); /* of the durations */
    pace->swing = high - percentile_of(sorted, count, 100 - FENCE_PERCENTILE);
    pace->fence = high + max64(high / 100 * pace->slowdown_percent, PACE_MIN_EXCESS_NS);
}

static void add_to_stretch(struct stretch *stretch, const struct watched_step *step, bool is_slow)
{
    if (stretch->steps++ == 0) {
        stretch->start = step->start;
        stretch->first_step = step->index;
    }
    stretch->end = step->end;
    if (step->is_traced)
        return;
    stretch->longest = max64(stretch->longest, step->measures[MEASURE_DURATION]);
    if (is_slow)
        return;
    stretch->ordinary_steps++;
    stretch->ordinary_time += step->measures[MEASURE_DURATION];
    stretch->ordinary_in_calls += step->measures[MEASURE_IN_CALLS];
}

bool pace_stretch_is_telling(const struct pace *pace)
{
    const struct stretch *stretch = &pace->stretch;
    if (!pace->fence)
        return stretch->end - stretch->start >= LONGEST_UNJUDGED_STRETCH;
    return stretch->ordinary_time >= TELLING_SWINGS * pace->swing;
}

static int64_t fence_for(const struct pace *pace, const struct watched_step *step)
{
    return step->is_traced ? pace->fence / 100 * TRACED_FENCE_PERCENT : pace->fence;
}

void pace_settle(struct pace *pace)
{
    const struct slow_step *suspect = &pace->suspect;
    int64_t usual = suspect->usual[MEASURE_DURATION];
    int64_t least = max64(usual / 100 * pace->slowdown_percent, PACE_MIN_EXCESS_NS);
    if (pace->has_suspect && suspect->excess >= least) {
        pace->stretch.slow_steps++;
        pace->stretch.slow_excess += suspect->excess;
        pace->on_slow_step(suspect);
    }
    pace->has_suspect = false;
}

static uint32_t steps_kept(const struct pace *pace)
{
    return (uint32_t)min64((int64_t)pace->ordinary, COUNT_OF(pace->starts));
}

static int64_t start_of_kept(const struct pace *pace, int64_t current_start)
{
    return pace->ordinary
               ? pace->starts[(pace->ordinary - steps_kept(pace)) % COUNT_OF(pace->starts)]
               : current_start;
}

static void suspect(struct pace *pace, const struct watched_step *step)
{
    pace_settle(pace);
    pace->suspect = (struct slow_step){
        .step = *step,
        .excess = step->measures[MEASURE_DURATION] - pace->usual[MEASURE_DURATION],
        .before = start_of_kept(pace, step->start),
        .steps_before = steps_kept(pace),
    };
    memcpy(pace->suspect.usual, pace->usual, sizeof pace->usual);
    pace->has_suspect = true;
    pace->ordinary = 0;
}

void pace_add(struct pace *pace, const struct watched_step *step)
{
    int64_t duration = step->measures[MEASURE_DURATION];
    bool is_slow = pace->fence && duration > fence_for(pace, step);
    if (is_slow) {
        suspect(pace, step);
    } else {
        pace->starts[pace->ordinary++ % COUNT_OF(pace->starts)] = step->start;
        if (pace->has_suspect)
            pace->suspect.excess -= max64(pace->suspect.usual[MEASURE_DURATION] - duration, 0);
        if (pace->ordinary == CATCH_UP_STEPS)
            pace_settle(pace);
    }
    add_to_stretch(&pace->stretch, step, is_slow);
    if (!step->is_traced)
        add_to_recent(pace, step);
}

int64_t pace_horizon(const struct pace *pace, int64_t current_start)
{
    return pace->has_suspect ? pace->suspect.before : start_of_kept(pace, current_start);
}
