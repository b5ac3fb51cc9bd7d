/*
 * How times move when a trace is built from its sources, or cut to a window. The side tables name
 * an event by its thread and time, never by its number, so this is all that they need.
 */
#ifndef GAPSCOPE_MODEL_PLACEMENT_H
#define GAPSCOPE_MODEL_PLACEMENT_H

#include <stdbool.h>
#include <stdint.h>

/* A time, size or id that the trace does not hold. */
#define UNKNOWN INT64_MIN

struct placement {
    const int64_t *shift; /* per process, or NULL for none */
    int64_t from;
    int64_t to;
};

/* A time on the clock of a process's source, as a time of the trace. UNKNOWN stays UNKNOWN. */
static inline int64_t placement_time(const struct placement *placement, uint32_t process,
                                     int64_t time)
{
    int64_t placed = time;
    if (time == UNKNOWN ||
        (placement->shift && __builtin_add_overflow(time, placement->shift[process], &placed)))
        return UNKNOWN;
    return placed;
}

/* Whether a placed time is inside the window. */
static inline bool placement_keeps(const struct placement *placement, int64_t placed)
{
    return placed != UNKNOWN && placed >= placement->from && placed <= placement->to;
}

#endif
