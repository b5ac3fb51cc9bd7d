/* The steps of a run under `record --watch`: their pace, when it changed, and the slow ones. */
#ifndef GAPSCOPE_ANALYSIS_SUMMARY_WATCHED_RUN_H
#define GAPSCOPE_ANALYSIS_SUMMARY_WATCHED_RUN_H

#include "analysis/summary/extra_time.h"

/* A time in which the steps kept their pace. */
struct pace_level {
    int64_t start;
    int64_t earliest_start; /* the change may have come as early as this */
    int64_t end;
    int64_t first_step;
    int64_t steps;
    int64_t step_time;
    int64_t longest_ordinary; /* more than that where quick and slow steps take turns */
    int64_t in_calls;
    struct extra_time extra; /* over the level before, where it is slower than that */
};

/* Ranks wait for each other, so one stands for the slow steps of all at that time. */
struct slow_moment {
    const struct watched_slow_step *step;
    struct extra_time extra;
};

/* The figures are those of the loop that covers the most time, in the first process that has it. */
struct watched_run {
    uint32_t process;
    uint32_t loop;
    uint32_t stack;         /* at which its steps end, or NONE */
    int64_t duration;       /* of its steps */
    int64_t elsewhere;      /* the time between and after them */
    int64_t unlearnt_steps; /* that came before it was noticed */
    int64_t steps;
    int64_t parts;      /* of a step, each of which is a step to the diagnosis; mostly 1 */
    int64_t step_time;  /* at the usual pace */
    int64_t spread;     /* by which an ordinary step may take longer */
    int64_t mean_time;  /* with the slowdowns, the slow steps and other loops between */
    int64_t slow_steps; /* kept or not */
    int64_t slow_excess;
    VEC(struct pace_level) levels;
    VEC(struct slow_moment) slow; /* by time */
    struct watched_run *other;    /* the next longest loop, if that matters, or NULL */
};

static inline bool trace_is_watched(const struct trace *trace)
{
    return trace->watch.stretches.count > 0;
}

/* Only for a trace that is watched. */
struct watched_run summarise_watched_run(const struct trace *trace,
                                         const struct diagnosis *diagnosis);
void watched_run_free(struct watched_run *run);

static inline bool level_is_slower(const struct watched_run *run, size_t level)
{
    return level > 0 && run->levels.at[level].step_time > run->levels.at[level - 1].step_time;
}

#endif
