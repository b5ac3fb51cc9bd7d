/* The steps of diagnose(), in their order. Those that return bool return false when cancelled. */
#ifndef GAPSCOPE_ANALYSIS_PASSES_H
#define GAPSCOPE_ANALYSIS_PASSES_H

#include "analysis/diagnosis.h"

struct analysis {
    const struct trace *trace;
    struct diagnosis *diagnosis;
    struct progress *progress;
};

/* Reports progress on every 65,536th item. */
static inline bool analysis_goes_on(const struct analysis *analysis, const char *stage,
                                    uint64_t done, uint64_t total)
{
    return done % 65536 != 0 || progress_update(analysis->progress, stage, done, total);
}

void index_processes(const struct analysis *analysis);
bool find_gaps(const struct analysis *analysis);
void find_blind_spots(const struct analysis *analysis);
void sum_threads(const struct analysis *analysis);
bool index_queues(const struct analysis *analysis);
bool find_waits(const struct analysis *analysis);
bool find_causes(const struct analysis *analysis);
void index_gaps(const struct analysis *analysis);
void cost_waits(const struct analysis *analysis);
void sum_stream_waits(const struct analysis *analysis);
void measure_links(const struct analysis *analysis);
void index_launch_lines(const struct analysis *analysis);
bool find_findings(const struct analysis *analysis);

#endif
