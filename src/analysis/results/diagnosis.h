/*
 * Why each device was idle, and what to change: the results of all passes. Like a trace, a
 * diagnosis is immutable and holds no pointers besides its arrays, so it can be mapped from a
 * cache. It stores little for each gap and operation, and the passes' own headers recompute the
 * details.
 */
#ifndef GAPSCOPE_ANALYSIS_RESULTS_DIAGNOSIS_H
#define GAPSCOPE_ANALYSIS_RESULTS_DIAGNOSIS_H

#include "analysis/results/causes.h"
#include "analysis/results/collectives.h"
#include "analysis/results/findings.h"
#include "analysis/results/idle.h"
#include "analysis/results/order.h"
#include "analysis/results/paths.h"
#include "analysis/results/reasons.h"
#include "analysis/results/steps.h"

/* What the findings are about. All zero is the default: the loop first, where there is one. */
struct finding_scope {
    int64_t from; /* where `to` is later, only what lies between the two counts */
    int64_t to;
    bool whole_run; /* findings are ranked and judged by their totals, whatever their stage */
};

struct diagnosis_totals {
    int64_t start;         /* of the first operation on any device */
    int64_t span;          /* from there to the end of the last */
    int64_t recorded_span; /* less the longest device's `unrecorded`; savings are shares of it */
    /* The span as replayed unchanged, and the two Amdahl bounds on it. */
    int64_t replayed_span;
    int64_t span_without_idle;
    int64_t span_with_instant_kernels;
    struct collectives_totals collectives;
    struct finding_scope scope;
    bool replay_sampled; /* the trace is so long that savings are scaled up from parts of it */
    bool stands_still;   /* for long enough to be the main news, and not a pause at the end */
};

/* A pass reads only the results before its own. */
struct diagnosis {
    struct diagnosis_totals totals;
    struct idle_result idle;
    struct order_result order;
    struct causes_result causes;
    struct steps_result steps;
    struct paths_result paths;
    struct reasons_result reasons;
    struct collectives_result collectives;
    struct findings_result findings;
};

/* The loop that the verdict and the findings are about, or NULL. */
static inline const struct loop *loop_in_scope(const struct diagnosis *diagnosis)
{
    const struct finding_scope *scope = &diagnosis->totals.scope;
    return scope->whole_run || scope->from < scope->to ? NULL : main_loop(&diagnosis->steps);
}

#endif
