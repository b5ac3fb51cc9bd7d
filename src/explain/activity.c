/* What a thread was doing outside CUDA, as far as its clocks and samples show. */
#include "analysis/causes/pauses.h"
#include "explain/parts.h"
#include "explain/where.h"

#include <stdlib.h>
#include <string.h>

/* A sample stands for a millisecond, so a few prove nothing. */
#define LEAST_SAMPLED_TIME MICROSECONDS(3000)

enum { HOT_FUNCTIONS_NAMED = 2 };

static void add_stretch(struct activity *activity, const struct trace *trace, uint32_t thread,
                        int64_t from, int64_t to)
{
    if (from >= to)
        return;
    struct thread_time time = thread_time_between(trace, thread, from, to);
    activity->time.computing = add_saturating(activity->time.computing, time.computing);
    activity->time.blocked = add_saturating(activity->time.blocked, time.blocked);
    activity->time.preempted = add_saturating(activity->time.preempted, time.preempted);
    activity->time.unknown = add_saturating(activity->time.unknown, time.unknown);
    activity->total = add_saturating(activity->total, to - from);
    hot_profile_add(&activity->hot, trace, thread, from, to);
}

void activity_add(struct activity *activity, const struct trace *trace,
                  const struct diagnosis *diagnosis, const struct pause *pause)
{
    uint32_t thread = pause_thread(trace, diagnosis, pause);
    struct spell_range spells = spells_between(diagnosis, thread, pause->start, pause->end);
    int64_t from = pause->start;
    for (const struct spell *spell = spells.first; spell < spells.stop; from = spell++->end)
        add_stretch(activity, trace, thread, from, spell->start);
    add_stretch(activity, trace, thread, from, pause->end);
}

void activity_rank(struct activity *activity, const struct trace *trace)
{
    if (activity->hot.time < max64(LEAST_SAMPLED_TIME, activity->total / 3))
        hot_profile_free(&activity->hot);
    hot_profile_rank(&activity->hot, trace, HOT_BY_USER_FUNCTION);
}

static char *title_of(const struct trace *trace, const struct hot_function *function)
{
    const struct frame *frame = &trace->stacks.frames.at[function->frame];
    if (frame->function == NO_STRING)
        return xstrdup(basename(trace_string(trace, frame->module)));
    if (frame_fact(trace, frame)->roles & ROLE(TOP_LEVEL))
        return xasprintf("the top level of %s", basename(trace_string(trace, frame->file)));
    return frame_title(trace, frame);
}

/* A function and one that is nested in it have one title, and are told as one. */
static void say_hot_functions(struct prose *prose, const struct trace *trace,
                              const struct hot_profile *profile)
{
    char *titles[HOT_FUNCTIONS_NAMED];
    int64_t times[HOT_FUNCTIONS_NAMED] = {0};
    size_t count = 0;
    for (size_t i = 0; i < profile->functions.count && i < HOT_FUNCTIONS_NAMED; i++) {
        const struct hot_function *function = &profile->functions.at[i];
        if (i > 0 && function->time < profile->time / 10)
            break;
        titles[count] = title_of(trace, function);
        if (count > 0 && strcmp(titles[count], titles[count - 1]) == 0)
            free(titles[count]);
        else
            count++;
        times[count - 1] += function->time;
    }
    for (size_t i = 0; i < count; i++) {
        say(prose, "%s %s in ", i == 0 ? " Samples show" : " and", DURATION(times[i]));
        say_and_free(prose, titles[i]);
    }
    if (profile->functions.count > 0)
        say(prose, ".");
}

/* The readings are too coarse for "99.9%". */
static struct shown part_of(int64_t part, int64_t all)
{
    return part >= all - all / 100 ? (struct shown){"nearly all"}
                                   : show_share((double)part, (double)all);
}

void say_activity(struct prose *prose, const struct trace *trace, const struct activity *activity)
{
    struct thread_time time = activity->time;
    int64_t all = activity->total;
    if (time.computing > all / 2)
        say(prose, " It was computing for %s of that time.", part_of(time.computing, all).text);
    else if (time.blocked > all / 2)
        say(prose,
            " It was blocked (asleep, or waiting for I/O, a lock or a worker) for %s of that "
            "time.",
            part_of(time.blocked, all).text);
    else if (time.preempted > all / 2)
        say(prose, " It was waiting for a free CPU core for %s of that time.",
            part_of(time.preempted, all).text);
    else if (time.unknown < all / 2)
        say(prose, " It was computing for %s of that time, and blocked for %s.",
            part_of(time.computing, all).text, part_of(time.blocked, all).text);
    say_hot_functions(prose, trace, &activity->hot);
}
