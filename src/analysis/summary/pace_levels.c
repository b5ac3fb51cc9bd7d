#include "analysis/summary/pace_levels.h"

#include "base/bisect.h"
#include "base/sort.h"

enum {
    CHANGE_PERCENT = 15,
    CONFIRMING_STEPS = 8,      /* a new pace has to last for so many, and for two stretches */
    SETTLING_STEPS = 48,       /* until the recorder is used to a new pace, and has looked at it */
    REMEMBERED_STRETCHES = 64, /* of a level, to judge the next by */
};

DEFINE_SORT_BY(sort_by_mean, struct watched_stretch, mean)

/* The stretch of the median pace. Its mean is 0 if all were recorded in full. */
static struct watched_stretch middle_of(struct stretches stretches)
{
    VEC(struct watched_stretch) timed = {0};
    int64_t steps = 0;
    for (size_t i = 0; i < stretches.count; i++) {
        if (stretches.at[i].mean) {
            vec_push(&timed, stretches.at[i]);
            steps = add_saturating(steps, stretches.at[i].steps);
        }
    }
    sort_by_mean(timed.at, timed.count);
    struct watched_stretch middle = {0};
    steps /= 2;
    for (size_t i = 0; i < timed.count && steps >= 0; steps -= timed.at[i++].steps)
        middle = timed.at[i];
    vec_free(&timed);
    return middle;
}

/* 1 if it is slower, -1 if it is quicker, and 0 if it is much the same. */
static int compare_pace(int64_t time, int64_t usual)
{
    int64_t margin = min64(time, usual) * CHANGE_PERCENT / 100;
    return !time || !usual ? 0 : (time > usual + margin) - (time < usual - margin);
}

static bool begins_a_level(struct stretches all, size_t level_start, size_t index)
{
    size_t from = (size_t)max64((int64_t)level_start, (int64_t)index - REMEMBERED_STRETCHES);
    int64_t usual = middle_of((struct stretches){all.at + from, index - from}).mean;
    int direction = compare_pace(all.at[index].mean, usual);
    int64_t steps = 0;
    for (size_t i = index, timed = 0; direction && i < all.count; i++) {
        if (!all.at[i].mean)
            continue;
        if (compare_pace(all.at[i].mean, usual) != direction)
            return false;
        steps += all.at[i].steps;
        if (++timed >= 2 && steps >= CONFIRMING_STEPS)
            return true;
    }
    return false;
}

/* The stretch in which the pace changed is a blend of the old and the new. */
static bool is_halfway(struct stretches all, size_t index)
{
    int direction = compare_pace(all.at[index].mean, all.at[index - 1].mean);
    return direction && index + 1 < all.count &&
           compare_pace(all.at[index + 1].mean, all.at[index].mean) == direction;
}

struct pace_level level_of(struct stretches stretches)
{
    struct watched_stretch middle = middle_of(stretches);
    struct pace_level level = {.start = stretches.at[0].start,
                               .end = stretches.at[stretches.count - 1].end,
                               .first_step = stretches.at[0].first_step,
                               .step_time = middle.mean,
                               .in_calls = middle.in_calls};
    for (size_t i = 0; i < stretches.count; i++)
        level.steps = add_saturating(level.steps, stretches.at[i].steps);
    if (!level.step_time)
        level.step_time = (level.end - level.start) / max64(1, level.steps);
    level.longest_ordinary = max64(middle.slow_steps ? 0 : middle.longest, level.step_time);
    return level;
}

static int64_t step_time_of(const struct watched_period *period)
{
    return (period->end - period->start) / period->steps;
}

/* A detail at a level's edge may be the other level's, so the most telling one is taken. */
static const struct watched_period *detail_in(const struct trace *trace, uint32_t process,
                                              const struct pace_level *level, bool is_slow)
{
    const struct watched_period *all = trace->watch.details.at, *found = NULL;
    size_t count = trace->watch.details.count;
    for (size_t i = BISECT(each, 0, count, all[each].process < process);
         i < count && all[i].process == process; i++)
        if (all[i].start >= (is_slow ? level->earliest_start : level->start) &&
            all[i].end <= level->end &&
            (!found || (step_time_of(&all[i]) > step_time_of(found)) == is_slow))
            found = &all[i];
    return found;
}

static struct extra_time explain_level(const struct trace *trace, const struct diagnosis *diagnosis,
                                       uint32_t main, const struct pace_level *level)
{
    const struct pace_level *earlier = level - 1;
    int64_t change = level->step_time - earlier->step_time;
    struct extra_time best = {.process = main, .stack = NONE};
    if (level->in_calls - earlier->in_calls >= change / 2) {
        best.kind = EXTRA_WAIT;
        best.time = level->in_calls - earlier->in_calls;
    }
    for (uint32_t process = 0; process < trace->processes.count; process++) {
        const struct watched_period *before = detail_in(trace, process, earlier, false);
        const struct watched_period *after = detail_in(trace, process, level, true);
        if (!before || !after)
            continue;
        struct extra_time extra = extra_time_between(trace, diagnosis, before, after, change);
        if (extra_time_is_a_cause(trace, &extra))
            return extra;
        if (process == main && extra.kind != EXTRA_UNKNOWN)
            best = extra;
    }
    return best;
}

/* The means leave out the first steps at a new pace, as slow ones or as recorded in full. */
static int64_t earliest_change(struct stretches all, size_t first)
{
    size_t at = first - (first > 0);
    while (at > 0 && all.at[first].first_step - all.at[at].first_step < SETTLING_STEPS)
        at--;
    return all.at[at - (at > 0 && all.at[at - 1].slow_steps > 0)].start;
}

void find_pace_levels(const struct trace *trace, const struct diagnosis *diagnosis,
                      struct stretches all, struct watched_run *run)
{
    for (size_t first = 0, stop = 1; first < all.count; first = stop++) {
        while (stop < all.count && !begins_a_level(all, first, stop))
            stop++;
        stop += stop < all.count && is_halfway(all, stop);
        vec_push(&run->levels, level_of((struct stretches){all.at + first, stop - first}));
        vec_last(&run->levels).earliest_start = earliest_change(all, first);
    }
    for (size_t i = 0; i < run->levels.count; i++)
        if (level_is_slower(run, i))
            run->levels.at[i].extra =
                explain_level(trace, diagnosis, run->process, &run->levels.at[i]);
}

/* The first steps at a new pace look slow, until the recorder is used to it. NONE for others. */
static uint32_t level_begun_by(const struct watched_run *run, const struct watched_slow_step *slow)
{
    size_t at = BISECT(i, 0, run->levels.count, run->levels.at[i].end <= slow->own.start);
    for (size_t i = at; i < run->levels.count && i <= at + 1; i++) {
        const struct pace_level *level = &run->levels.at[i];
        int64_t time = slow->usual + slow->excess;
        if (compare_pace(slow->usual, level->step_time) < 0 &&
            slow->own.end >= level->earliest_start && compare_pace(time, level->step_time) >= 0 &&
            compare_pace(time, level->longest_ordinary) <= 0)
            return (uint32_t)i;
    }
    return NONE;
}

/* Such a step tells when the slowdown began, and may tell why. */
static void add_to_level(const struct trace *trace, struct watched_run *run, size_t index,
                         const struct slow_moment *moment)
{
    const struct watched_slow_step *step = moment->step;
    struct pace_level *level = &run->levels.at[index];
    bool is_counted = step->own.process == run->process && run->slow_steps > 0;
    run->slow_steps -= is_counted;
    run->slow_excess -= is_counted ? min64(step->excess, run->slow_excess) : 0;
    if (!level_is_slower(run, index))
        return;
    if (level->extra.kind == EXTRA_UNKNOWN && extra_time_is_a_cause(trace, &moment->extra))
        level->extra = moment->extra;
    int64_t earlier = level->first_step - step->index;
    if (is_counted && earlier > 0 && earlier < level[-1].steps) {
        level[-1].steps -= earlier;
        level->steps = add_saturating(level->steps, earlier);
        level->first_step = step->index;
        level[-1].end = level->start = step->own.start;
    }
}

bool take_as_start_of_level(const struct trace *trace, struct watched_run *run,
                            const struct slow_moment *moment)
{
    uint32_t level = level_begun_by(run, moment->step);
    if (level != NONE)
        add_to_level(trace, run, level, moment);
    return level != NONE;
}
