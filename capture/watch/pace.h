/* Judges each step of a watched run against those before it. It is pure. */
#ifndef GAPSCOPE_CAPTURE_WATCH_PACE_H
#define GAPSCOPE_CAPTURE_WATCH_PACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PACE_RECENT_STEPS = 64,
    PACE_MIN_EXCESS_NS = 5000000, /* samples could not explain less */
};

enum step_measure {
    MEASURE_DURATION,
    MEASURE_IN_CALLS, /* the time in CUDA calls that took long enough to have waited */
    MEASURE_LAUNCHES,
    MEASURE_LONGEST_CALL,
    MEASURE_COUNT
};

struct watched_step {
    int64_t start;
    int64_t end;
    int64_t measures[MEASURE_COUNT]; /* the duration is less the time that we held the program */
    uint64_t index;
    const struct tap *longest_call;
    uint32_t longest_stack; /* or 0 */
    uint32_t extra_stack;   /* of a launch that an ordinary step lacks, or 0 */
    uint32_t tid;
    bool is_traced; /* CUPTI slowed it */
};

struct slow_step {
    struct watched_step step;
    int64_t usual[MEASURE_COUNT];
    int64_t excess; /* less what the next steps made up for */
    int64_t before; /* the start of the ordinary steps that it is compared with */
    uint32_t steps_before;
};

/* The steps of some time. The longest step leaves out the traced ones. */
struct stretch {
    int64_t start;
    int64_t end;
    uint64_t first_step;
    uint64_t steps;
    int64_t longest;
    uint64_t slow_steps;
    int64_t slow_excess;
    /* Of those that are neither traced nor slow. A median would miss a loader's turns. */
    int64_t ordinary_steps;
    int64_t ordinary_time;
    int64_t ordinary_in_calls;
};

/* Start it as {.slowdown_percent = ..., .on_slow_step = ...}. */
struct pace {
    int64_t slowdown_percent;
    void (*on_slow_step)(const struct slow_step *slow);

    int64_t usual[MEASURE_COUNT]; /* medians; 0 until there have been enough steps */
    int64_t fence;                /* a longer step is slow */
    int64_t swing;                /* between quick and slow steps that take turns */
    uint64_t untraced;
    int64_t recent[MEASURE_COUNT][PACE_RECENT_STEPS];

    uint64_t ordinary; /* the steps since the last slow one */
    int64_t starts[8]; /* of the latest of those */
    bool has_suspect;  /* a slow step that the next ones may still make up for */
    struct slow_step suspect;
    struct stretch stretch;
};

void pace_add(struct pace *pace, const struct watched_step *step);
/* Whether one step more or less would hardly move the stretch's mean. */
bool pace_stretch_is_telling(const struct pace *pace);
/* Decides about the suspect without waiting for more steps. */
void pace_settle(struct pace *pace);
/* Events from this time on may be needed to explain a step that is, or will be, slow. */
int64_t pace_horizon(const struct pace *pace, int64_t current_start);

#endif
