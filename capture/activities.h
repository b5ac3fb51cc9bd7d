/* CUPTI's activity records, turned into ours. */
#ifndef GAPSCOPE_CAPTURE_ACTIVITIES_H
#define GAPSCOPE_CAPTURE_ACTIVITIES_H

#include "capture/feature.h"

CUptiResult activities_start(void);
/* Turns the records of kernels, copies, memsets and graphs on or off. */
void activities_trace_work(bool on);
/* Leaves CUPTI as another profiler expects to find it. */
void activities_stop(void);
/* Asks CUPTI for its buffers. Only a forced flush gets those with work in progress. */
void activities_flush(bool forced);

/* The rest are for the flush thread. */
enum activity_state {
    ACTIVITY_COMPLETE,
    ACTIVITY_RUNNING, /* an operation without times */
    ACTIVITY_OPAQUE,  /* there is no telling before CUPTI delivers it */
};

enum activity_state activity_state(const CUpti_Activity *activity);
void activity_emit(const CUpti_Activity *activity);
/* `earliest` is a time before its launch. */
void activity_emit_unfinished(const CUpti_Activity *activity, int64_t earliest);
/* Emits what was lost in [since, now]. */
void activities_emit_losses(int64_t since, int64_t now);
/* Whether CUPTI agreed to record work, and has reported none. */
bool activities_are_silent(void);

#endif
