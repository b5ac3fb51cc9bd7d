#include "capture/core/clock.h"

int64_t clock_nanoseconds(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? time.tv_sec * INT64_C(1000000000) + time.tv_nsec : -1;
}

ON_EACH_LAUNCH int64_t capture_now(void)
{
    return clock_nanoseconds(CLOCK_MONOTONIC);
}
