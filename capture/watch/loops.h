/* Finds the loops of a program that does not mark its steps, and counts the steps of each. */
#ifndef GAPSCOPE_CAPTURE_WATCH_LOOPS_H
#define GAPSCOPE_CAPTURE_WATCH_LOOPS_H

#include "capture/watch/anchor.h"

struct found_loop {
    uint32_t anchor;
    uint32_t number; /* from 1. A loop that the program comes back to keeps its own */
    uint64_t steps;  /* so far, also from before it was found */
    int64_t period;  /* in tokens */
};

/* From any thread, without a lock. A token that is lost does no harm. */
void loops_hear(uint32_t token);

/* The rest are for the flush thread, which calls one of the first two at each tick. */
void loops_count_steps(void);
/* NULL until one shows among the tokens since the search began. */
const struct found_loop *loops_search(void);
void loops_begin_search(void);

#endif
