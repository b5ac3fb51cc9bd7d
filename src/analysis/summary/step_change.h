/* How the steady steps of two runs compare. */
#ifndef GAPSCOPE_ANALYSIS_SUMMARY_STEP_CHANGE_H
#define GAPSCOPE_ANALYSIS_SUMMARY_STEP_CHANGE_H

#include "analysis/diagnosis.h"

/* Whether a few slow steps take so much of the time that the median alone would mislead. */
static inline bool mean_is_far_above_median(const struct loop *loop)
{
    return !loop->uneven && loop->mean_time - loop->step_time > loop->step_time / 4;
}

struct compared_steps {
    const struct loop *loop;
    int64_t time;
    int64_t spread;
    double count; /* of the steady ones */
    /* Over 1 where so many steps count as one, since they do what one step of the other run does.
     */
    uint32_t grouped;
};

struct step_change {
    struct compared_steps side[2]; /* before and after; both loops are NULL unless both exist */
    bool exceeds_spread;
    bool by_means;      /* slow steps that recur take much of one run, or one was watched */
    bool by_other_loop; /* two watched runs' longest loops differ, so one gives its other loop */
};

struct step_change compare_steps(const struct trace *const traces[2],
                                 const struct diagnosis *const diagnoses[2]);

#endif
