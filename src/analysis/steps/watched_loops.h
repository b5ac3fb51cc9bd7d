/* Which of a watched run's loops it is about. A program may leave a loop and come back. */
#ifndef GAPSCOPE_ANALYSIS_STEPS_WATCHED_LOOPS_H
#define GAPSCOPE_ANALYSIS_STEPS_WATCHED_LOOPS_H

#include "model/trace.h"

struct watched_loop {
    const struct watched_stretch *first; /* NULL without a loop, and the times then hold all */
    int64_t start;
    int64_t end;
};

/* The one that covers the most time: in a process, or with NONE in any. */
struct watched_loop watched_main_loop(const struct trace *trace, uint32_t process);

/* The first stretch of the longest other loop of the program's own in that process, or NULL. */
const struct watched_stretch *watched_other_loop(const struct trace *trace,
                                                 const struct watched_stretch *main_first);

#endif
