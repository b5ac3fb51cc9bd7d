#include "analysis/summary/watched_run.h"

#include "analysis/steps/watched_loops.h"
#include "analysis/summary/pace_levels.h"
#include "base/bisect.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>

enum { MINOR_LOOP_PART = 20 };

static bool is_same_moment(const struct watched_slow_step *a, const struct watched_slow_step *b)
{
    return a->own.process != b->own.process &&
           overlap64(a->own.start, a->own.end, b->own.start, b->own.end) >=
               min64(a->excess, b->excess) / 2;
}

/* NULL where the process has none then: it was left out, or had not been written yet. */
static const struct watched_stretch *stretch_at(const struct trace *trace, uint32_t process,
                                                int64_t time)
{
    const struct watched_stretch *all = trace->watch.stretches.at;
    size_t count = trace->watch.stretches.count;
    size_t at = BISECT(
        i, 0, count, all[i].process < process || (all[i].process == process && all[i].end <= time));
    return at < count && all[at].process == process && all[at].start <= time ? &all[at] : NULL;
}

static void find_slow_moments(const struct trace *trace, const struct diagnosis *diagnosis,
                              bool is_main, struct watched_run *run)
{
    for (size_t i = 0; i < trace->watch.slow_steps.count; i++) {
        const struct watched_slow_step *step = &trace->watch.slow_steps.at[i];
        const struct watched_stretch *stretch = stretch_at(trace, run->process, step->own.start);
        if (stretch ? stretch->loop != run->loop : !is_main)
            continue;
        if (!stretch && step->own.process == run->process) {
            run->slow_steps = add_saturating(run->slow_steps, 1);
            run->slow_excess = add_saturating(run->slow_excess, step->excess);
        }
        struct slow_moment moment = {step, extra_time_of_step(trace, diagnosis, step)};
        if (take_as_start_of_level(trace, run, &moment))
            continue;
        if (run->slow.count == 0 || !is_same_moment(vec_last(&run->slow).step, step))
            vec_push(&run->slow, moment);
        else if (!extra_time_is_a_cause(trace, &vec_last(&run->slow).extra) &&
                 extra_time_is_a_cause(trace, &moment.extra))
            vec_last(&run->slow) = moment;
    }
}

/* The recorder counts an optimizer's steps, where the diagnosis may go by its micro-batches. */
static int64_t count_parts(const struct trace *trace, const struct diagnosis *diagnosis,
                           uint32_t process)
{
    const struct loop *loop = loop_of(&diagnosis->steps, process);
    double steps = 0, parts = 0;
    for (size_t i = 0; loop && i < trace->watch.details.count; i++) {
        const struct watched_period *detail = &trace->watch.details.at[i];
        uint32_t first = step_at(&diagnosis->steps, loop, detail->start);
        if (detail->process == process && first != NONE && detail->start < loop->end) {
            steps += (double)detail->steps;
            parts += step_at(&diagnosis->steps, loop, detail->end) - first;
        }
    }
    return steps > 0 ? (int64_t)fmax(round(parts / steps), 1) : 1;
}

/* A process that has not ended has steps that are not written yet. */
static int64_t time_after(const struct trace *trace, const struct watched_stretch *last)
{
    bool is_known =
        !last->is_in_a_window && trace->processes.at[last->process].ending == ENDING_CLEAN;
    return is_known ? max64(trace->totals.end - last->end, 0) : 0;
}

static struct watched_run summarise_loop(const struct trace *trace,
                                         const struct diagnosis *diagnosis,
                                         const struct watched_stretch *first, bool is_main)
{
    VEC(struct watched_stretch) own = {0};
    vec_push(&own, *first);
    for (const struct watched_stretch *later = first + 1;
         later <= &vec_last(&trace->watch.stretches); later++)
        if (later->process == first->process && later->loop == first->loop)
            vec_push(&own, *later);
    struct stretches all = {own.at, own.count};
    struct pace_level whole = level_of(all);
    struct watched_run run = {.process = first->process,
                              .loop = first->loop,
                              .stack = first->stack,
                              .unlearnt_steps = first->is_in_a_window ? 0 : first->first_step,
                              .steps = whole.steps,
                              .parts = is_main ? count_parts(trace, diagnosis, first->process) : 1,
                              .step_time = whole.step_time,
                              .spread = whole.longest_ordinary - whole.step_time};
    for (size_t i = 0; i < all.count; i++) {
        run.duration = add_saturating(run.duration, max64(all.at[i].end - all.at[i].start, 0));
        run.slow_steps = add_saturating(run.slow_steps, all.at[i].slow_steps);
        run.slow_excess = add_saturating(run.slow_excess, all.at[i].slow_excess);
    }
    int64_t span = max64(whole.end - whole.start, run.duration);
    run.elsewhere = add_saturating(span - run.duration, time_after(trace, &vec_last(&own)));
    find_pace_levels(trace, diagnosis, all, &run);
    find_slow_moments(trace, diagnosis, is_main, &run);
    vec_free(&own);
    double time = (double)run.slow_excess + (double)(span - run.duration);
    for (size_t i = 0; i < run.levels.count; i++)
        time += (double)run.levels.at[i].step_time * (double)run.levels.at[i].steps;
    run.mean_time = (int64_t)fmin(time / (double)run.steps, (double)MAX_TIME);
    return run;
}

static void forget_other_loop(struct watched_run *run)
{
    if (run->other) {
        vec_free(&run->other->levels);
        vec_free(&run->other->slow);
    }
    free(run->other);
    run->other = NULL;
}

struct watched_run summarise_watched_run(const struct trace *trace,
                                         const struct diagnosis *diagnosis)
{
    const struct watched_stretch *first = watched_main_loop(trace, NONE).first;
    const struct watched_stretch *other = watched_other_loop(trace, first);
    struct watched_run run = summarise_loop(trace, diagnosis, first, true);
    if (!other)
        return run;
    run.other = xcalloc(1, sizeof *run.other);
    *run.other = summarise_loop(trace, diagnosis, other, false);
    if (run.other->duration < run.duration / MINOR_LOOP_PART)
        forget_other_loop(&run);
    return run;
}

void watched_run_free(struct watched_run *run)
{
    forget_other_loop(run);
    vec_free(&run->levels);
    vec_free(&run->slow);
}
