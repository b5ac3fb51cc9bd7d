/* Times, sizes, counts and shares as people read and type them. */
#ifndef GAPSCOPE_BASE_UNITS_H
#define GAPSCOPE_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that `printf("%s", show_duration(ns).text)` needs no buffer. */
struct shown {
    char text[40];
};

struct shown show_duration(int64_t ns);                    /* 54.3 ms */
struct shown show_instant(int64_t ns, int64_t resolution); /* 412.25 ms, exact to `resolution` */
struct shown show_bytes(int64_t bytes);                    /* 8 MiB */
struct shown show_bandwidth(double bytes_per_second);      /* 24.1 GB/s */
struct shown show_count(uint64_t count);                   /* 1,204 */
struct shown show_share(double part, double whole);        /* 61%; never rounds to 0% or 100% */

/* "1.5ms", "250 us", "2s", "10m", "1h". The unit is required, except on 0. */
bool parse_duration(const char *text, int64_t *ns);
/* "500MB", "2GiB", "64k". The unit is required, except on 0. */
bool parse_bytes(const char *text, int64_t *bytes);

#endif
