/* Cuts a watched loop where its pace changed, and says why it became slower. */
#ifndef GAPSCOPE_ANALYSIS_SUMMARY_PACE_LEVELS_H
#define GAPSCOPE_ANALYSIS_SUMMARY_PACE_LEVELS_H

#include "analysis/summary/watched_run.h"

/* Of one loop, by time. */
struct stretches {
    const struct watched_stretch *at;
    size_t count;
};

/* All of them as one level. */
struct pace_level level_of(struct stretches stretches);

/* Fills the run's levels. */
void find_pace_levels(const struct trace *trace, const struct diagnosis *diagnosis,
                      struct stretches all, struct watched_run *run);

/* False unless the step only seemed slow because a new pace had begun. */
bool take_as_start_of_level(const struct trace *trace, struct watched_run *run,
                            const struct slow_moment *moment);

#endif
