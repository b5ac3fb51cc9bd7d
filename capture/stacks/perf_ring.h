/* The kernel's samples of a running thread: registers and a copy of its stack. No signal is sent.
 */
#ifndef GAPSCOPE_CAPTURE_PERF_RING_H
#define GAPSCOPE_CAPTURE_PERF_RING_H

#include "capture/stacks/unwind.h"

#include <sys/types.h>

struct perf_ring {
    struct perf_event_mmap_page *page; /* NULL when closed */
};

struct perf_sample {
    int64_t time; /* CLOCK_MONOTONIC */
    struct registers registers;
    struct stack_memory memory; /* valid until the next sample of any ring */
};

/* Samples once in each `period` of the thread's CPU time. Returns 0 or an errno. */
int perf_ring_open(struct perf_ring *ring, pid_t tid, int64_t period);
bool perf_ring_next(struct perf_ring *ring, struct perf_sample *sample);
void perf_ring_close(struct perf_ring *ring);

#endif
