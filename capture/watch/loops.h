/* Follows the loops of a program that does not mark its steps, and counts the steps of each. */
#ifndef GAPSCOPE_CAPTURE_WATCH_LOOPS_H
#define GAPSCOPE_CAPTURE_WATCH_LOOPS_H

#include "capture/watch/anchor.h"

struct found_loop {
    uint32_t anchor;
    uint32_t number; /* from 1. A loop that the program comes back to keeps its own */
    uint64_t steps;  /* so far, also from before it was found */
    size_t period;   /* in tokens */
    int64_t time;    /* that the program has spent in it */
};

/* From any thread, without a lock. A token that is lost does no harm. */
void loops_hear(uint32_t token);

/*
 * For the flush thread, at each tick. Returns the loop that the program has gone on to, or NULL.
 * `is_programs_own` says that the last step ended on the main thread, unlike a compiler's trials.
 */
const struct found_loop *loops_follow(int64_t now, bool is_programs_own);

#endif
