/* What changed between two traces. It refers to both traces, and must not outlive them. */
#ifndef GAPSCOPE_EXPLAIN_DIFF_H
#define GAPSCOPE_EXPLAIN_DIFF_H

#include "analysis/summary/step_change.h"

enum diff_side { BEFORE, AFTER, SIDE_COUNT };

enum diff_group {
    DIFF_TOTALS,   /* "span"; and "busy", "idle" and "kernel time", summed over devices */
    DIFF_CAUSES,   /* idle time */
    DIFF_FINDINGS, /* the saving, by kind and place */
    DIFF_KERNELS,  /* total time, by name */
    DIFF_GROUP_COUNT
};

/* The rows of DIFF_TOTALS. */
enum diff_total { DIFF_SPAN, DIFF_BUSY, DIFF_IDLE, DIFF_KERNEL_TIME };

struct diff_value {
    bool present;      /* false for a finding or kernel that this side does not have */
    int64_t ns;        /* 0 where absent; UNKNOWN for a finding that has no price */
    int64_t step_ns;   /* the same for a steady step, where the diff is by steps */
    double step_count; /* kernels */
    uint64_t count;    /* findings and kernels */
    double median_ns;  /* kernels */
    uint32_t severity; /* findings: enum severity */
    uint32_t event;    /* one to jump to, or NONE */
};

struct diff_row {
    const char *label;  /* a total, a cause, a finding's kind or a kernel's short name */
    const char *detail; /* a finding's place or a kernel's full name, else NULL */
    struct diff_value side[SIDE_COUNT];
    uint32_t stage; /* findings, where the diff is by steps: enum stage */
};

struct diff_rows {
    VEC(struct diff_row) rows;
};

struct diff {
    struct diff_rows groups[DIFF_GROUP_COUNT]; /* but for the totals, the largest change first */
    VEC(char *) places;                        /* what the findings' details point to */
    struct step_change steps;
    bool is_distorted; /* the streams of either were checked, so that only errors compare */
    bool by_steps; /* both have a loop in scope, and the rows are in order of their change a step */
};

struct diff_input {
    const struct trace *trace;
    const struct diagnosis *diagnosis;
};

/* False, with an empty diff, when cancelled. `progress` may be NULL. */
bool diff_build(struct diff_input before, struct diff_input after, struct progress *progress,
                struct diff *diff);
void diff_free(struct diff *diff);

/* After minus before, where a finding without a price counts as 0. */
int64_t diff_change(const struct diff_row *row);
int64_t diff_step_change(const struct diff_row *row);

#endif
