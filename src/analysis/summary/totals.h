/* A run in a few numbers. */
#ifndef GAPSCOPE_ANALYSIS_SUMMARY_TOTALS_H
#define GAPSCOPE_ANALYSIS_SUMMARY_TOTALS_H

#include "analysis/diagnosis.h"

/* Summed over the devices that ran anything. */
struct run_totals {
    int64_t span;
    struct idle_time idle;
    int64_t unrecorded; /* the part of the idle time that lies in blind spots */
    int64_t waiting;    /* the part of the busy time in which they only waited for other ranks */
    uint32_t device_count;
    uint32_t of_severity[SEVERITY_ERROR + 1]; /* findings */
};

struct run_totals run_totals(const struct diagnosis *diagnosis);

/* The same without the time in blind spots, which proves nothing. */
static inline struct run_totals recorded_totals(const struct diagnosis *diagnosis)
{
    struct run_totals totals = run_totals(diagnosis);
    totals.span -= totals.unrecorded;
    totals.idle.total -= totals.unrecorded;
    totals.idle.causes[CAUSE_UNKNOWN] -= totals.unrecorded;
    return totals;
}

/* The same for a loop's steady state and its findings. On a job, it is that of all ranks. */
struct run_totals loop_totals(const struct trace *trace, const struct diagnosis *diagnosis,
                              const struct loop *loop);

/* Whether the gap was recorded, and lies in a steady step. */
bool gap_is_in_loop(const struct trace *trace, const struct diagnosis *diagnosis,
                    const struct gap *gap);

/* What the verdict is about: the loop where one is in scope, else the recorded run. */
static inline struct run_totals judged_totals(const struct trace *trace,
                                              const struct diagnosis *diagnosis)
{
    const struct loop *loop = loop_in_scope(diagnosis);
    return loop ? loop_totals(trace, diagnosis, loop) : recorded_totals(diagnosis);
}

/* Whether idle time, and not the kernels, is the first thing to look at. */
static inline bool is_notably_idle(const struct run_totals *totals)
{
    return totals->of_severity[SEVERITY_PROBLEM] || totals->idle.total > totals->span / 10;
}

struct device_list {
    VEC(uint32_t) devices;
};

/* Those that ran anything, in order of their ids. The caller frees the list. */
struct device_list used_devices(const struct trace *trace, const struct diagnosis *diagnosis);

/* The plain sum of the kernels' durations. */
int64_t kernel_time(const struct trace *trace);

/* Operations that were still running when the trace ended. */
uint64_t unfinished_count(const struct trace *trace);

/* What the threads that ended the `host` gaps were doing in them. */
struct host_gap_summary {
    int64_t total;
    struct thread_time time;
    struct hot_profile hot; /* ranked; the caller frees it */
};

struct host_gap_summary host_gap_summary(const struct trace *trace,
                                         const struct diagnosis *diagnosis);

#endif
