/* What a pass of diagnose() works with. The table in diagnosis.c gives the order of the passes. */
#ifndef GAPSCOPE_ANALYSIS_PASSES_H
#define GAPSCOPE_ANALYSIS_PASSES_H

#include "analysis/results/diagnosis.h"
#include "base/progress.h"

struct analysis {
    const struct trace *trace;
    struct diagnosis *diagnosis;
    struct progress *progress;
    const char *step_name; /* of the ranges that mark the steps; NULL for the usual names */
};

/* Reports progress on every 65,536th item. */
static inline bool analysis_goes_on(const struct analysis *analysis, const char *stage,
                                    uint64_t done, uint64_t total)
{
    return done % 65536 != 0 || progress_update(analysis->progress, stage, done, total);
}

/* The entry points. Each fills its own result, and returns false if it was cancelled. */
bool find_idle(const struct analysis *analysis);
bool find_standstill(const struct analysis *analysis);
bool find_order(const struct analysis *analysis);
bool find_causes(const struct analysis *analysis);
bool find_steps(const struct analysis *analysis);
bool find_paths(const struct analysis *analysis);
bool find_reasons(const struct analysis *analysis);
bool find_collectives(const struct analysis *analysis);
bool find_findings(const struct analysis *analysis);

#endif
