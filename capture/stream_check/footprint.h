/* The bytes that one operation touched, and how. One starts as zero. */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_FOOTPRINT_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_FOOTPRINT_H

#include "capture/stream_check/device_tables.h"
#include "format/sync_check_records.h"

#include <stdbool.h>
#include <stddef.h>

struct byte_run {
    uint64_t from;
    uint64_t to;
};

struct run_list {
    struct byte_run *at;
    size_t count;
    size_t capacity;
};

struct footprint {
    struct run_list runs[ACCESS_KINDS];
    bool is_partial; /* it touched more */
};

struct conflict {
    struct byte_run bytes;     /* the longest run that the two race on; empty if there is none */
    enum access_kind kinds[2]; /* of each on that run */
    bool reads_a_flag[2];      /* each read a lone word that the other changed */
};

void footprint_add(struct footprint *footprint, struct byte_run run, enum access_kind kind);
/* Sorts and merges the runs, which the functions below need. */
void footprint_settle(struct footprint *footprint);
size_t footprint_size(const struct footprint *footprint);
void footprint_free(struct footprint *footprint);

bool footprint_touches(const struct footprint *footprint, struct byte_run run);
void footprint_forget(struct footprint *footprint, struct byte_run gone);
/* Two reads do not conflict, and nor do two atomics. */
struct conflict footprint_conflict(const struct footprint *first, const struct footprint *second);

#endif
