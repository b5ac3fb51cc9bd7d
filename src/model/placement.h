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

/* Events outside these bounds count as untimed. The upper one, since 1970, is the year 2116. */
#define MIN_TIME (-(INT64_C(1) << 60))
#define MAX_TIME (INT64_C(1) << 62)
/* A trace's times lie from MIN_TIME to this, so no difference of two overflows. */
#define MAX_PLACED_TIME (MAX_TIME - MIN_TIME)

struct placement {
    const int64_t *shift; /* per process, or NULL for none */
    int64_t from;
    int64_t to;
};

/* A time on the clock of a process's source, as a time of the trace. UNKNOWN stays UNKNOWN. */
static inline int64_t placement_time(const struct placement *placement, uint32_t process,
                                     int64_t time)
{
    if (time == UNKNOWN)
        return UNKNOWN;
    __int128 placed = (__int128)time + (placement->shift ? placement->shift[process] : 0);
    return placed < MIN_TIME          ? MIN_TIME
           : placed > MAX_PLACED_TIME ? MAX_PLACED_TIME
                                      : (int64_t)placed;
}

/* Whether a placed time is inside the window. */
static inline bool placement_keeps(const struct placement *placement, int64_t placed)
{
    return placed != UNKNOWN && placed >= placement->from && placed <= placement->to;
}

#endif
