/* The clock of every time in a trace and in CUPTI's records. */
#ifndef GAPSCOPE_CAPTURE_CORE_CLOCK_H
#define GAPSCOPE_CAPTURE_CORE_CLOCK_H

#include <stdint.h>
#include <time.h>

/* A launch finds our code cold, so what it runs through is kept together on few pages. */
#define ON_EACH_LAUNCH __attribute__((hot))

/* Nanoseconds on CLOCK_MONOTONIC. */
int64_t capture_now(void);

/* Reads any clock. Returns -1 if it is gone, such as the CPU clock of a thread that has ended. */
int64_t clock_nanoseconds(clockid_t clock);

#endif
