/* The records of `attach` and `record --watch`; docs/file-format.md explains them. */
#ifndef GAPSCOPE_FORMAT_WATCH_RECORDS_H
#define GAPSCOPE_FORMAT_WATCH_RECORDS_H

#include "format/record.h"

#include <stdlib.h>

/* All are in lasting chunks. Durations are nanoseconds. */
enum watch_record {
    /* @time, for how long the process has launched nothing. It replaces the one before. */
    RECORD_STANDSTILL = RECORDS_WATCH,
    RECORD_STANDING_THREAD, /* tid, stack, is blocked, enum stored_obstacle */
    RECORD_STANDING_GPU,    /* enum stored_gpu_state */
    RECORD_LAST_COLLECTIVE, /* collective, its number */
    RECORD_RESUMED,         /* (the standstill is over) */

    /* @start duration, first step, steps, mean, longest, slow steps, their excess, the mean
       time in CUDA calls; the number of the loop, and the stack at which its steps are counted */
    RECORD_STRETCH,
    /* @start duration, step, tid, usual duration, excess; the ordinary steps kept before it and
       their duration; time in calls and its usual; launches and their usual; the longest call's
       duration, stack and "name"; the stack of an extra launch */
    RECORD_SLOW_STEP,
    RECORD_DETAIL, /* @start duration, steps, tid: whole steps that were recorded in full */
};

enum stored_gpu_state { STORED_GPU_UNKNOWN, STORED_GPU_IDLE, STORED_GPU_BUSY };

enum { USUAL_SLOWDOWN_PERCENT = 50, MAX_SLOWDOWN_PERCENT = 1000000 };

/* The slowdown of --watch: "30%" gives 30, and so does "1.3x". Anything else gives 0. */
static inline int slowdown_percent(const char *text)
{
    /* The program's locale may have a decimal comma, so strtod is of no use. */
    char *rest = NULL;
    long whole = *text >= '0' && *text <= '9' ? strtol(text, &rest, 10) : -1;
    if (whole < 0 || whole > MAX_SLOWDOWN_PERCENT)
        return 0;
    long hundredths = 100 * whole;
    if (*rest == '.')
        for (int worth = 10; *++rest >= '0' && *rest <= '9'; worth /= 10)
            hundredths += (long)worth * (*rest - '0');
    long percent = !strcmp(rest, "%") ? whole : !strcmp(rest, "x") ? hundredths - 100 : 0;
    return percent > 0 && percent <= MAX_SLOWDOWN_PERCENT ? (int)percent : 0;
}

#endif
