/* The verdict on a whole run, for `record`, the report and the viewer. Results are on the heap. */
#ifndef GAPSCOPE_EXPLAIN_VERDICT_H
#define GAPSCOPE_EXPLAIN_VERDICT_H

#include "analysis/summary/watched_run.h"
#include "explain/explain.h"
#include "explain/prose.h"

/* "A step takes 354 ms, and the GPU is idle for 80% of it: 1 problem." Or that of the run. */
char *phrase_recorded_verdict(const struct trace *trace, const struct diagnosis *diagnosis);
/* The same, unless the job stands still or was watched, which is then the news. */
char *phrase_verdict(const struct trace *trace, const struct diagnosis *diagnosis);
/* What goes with that of a watched run: the verdict on the steps that were recorded in full. */
char *phrase_recorded_steps(const struct trace *trace, const struct diagnosis *diagnosis,
                            const struct watched_run *run);
/* The job stands still, or too little of a watched loop was recorded in full. */
bool findings_are_beside_the_point(const struct trace *trace, const struct diagnosis *diagnosis);
/* A watched run records too little outside its loop to judge that. */
bool finding_counts(const struct trace *trace, const struct finding *finding);
/* "980 kernels, 109 copies, 1,204 calls" */
char *phrase_counts(const struct trace *trace);
/* The same, then the GPUs' model where they share one. */
char *phrase_contents(const struct trace *trace, const struct diagnosis *diagnosis);
/* "host 92%, launch 6%", largest first. */
char *phrase_causes(const struct idle_time *idle, int at_most);
/* "problem: sync-stall", "error: missing-sync (observed)" */
char *phrase_finding_kind(const struct finding *finding);
/* "saves about 52.0 ms a step (36%)"; empty where nothing is known to be saved. */
char *phrase_saving(const struct diagnosis *diagnosis, const struct finding *finding);

/* The trace's own warnings, then those that follow from its totals. */
struct warnings {
    VEC(char *) texts;
};

struct warnings warnings_of(const struct trace *trace);
void warnings_free(struct warnings *warnings);

#endif
