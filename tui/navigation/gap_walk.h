/* Going through the gaps that pass the filter, by size or in time. */
#ifndef GAPSCOPE_TUI_NAVIGATION_GAP_WALK_H
#define GAPSCOPE_TUI_NAVIGATION_GAP_WALK_H

#include "analysis/causes/causes.h"

struct document;
struct viewer;

struct gap_ranking {
    VEC(uint32_t) longest; /* at most MAX_LONGEST_GAPS */
    bool has_loop_first;   /* the gaps of the steady state come before all the others */
    uint64_t count;        /* of all that pass */
};

struct gap_walk {
    struct gap_filter filter;
    bool in_time_order;
    bool is_ranked;
    int pending_steps; /* asked for while the ranking is being made */
    uint32_t last_gap; /* or NONE */
    struct gap_ranking ranking;
};

bool document_gap_is_in_loop(const struct document *document, uint32_t gap);

void gap_walk_free(struct gap_walk *walk);
/* Call when the trace or the range has changed. */
void gap_walk_forget(struct viewer *viewer);
/* Starts on the ranking where there is none. */
void gap_walk_prepare(struct viewer *viewer);
/* A gap's place in the ranking, from 0; or NONE. */
uint32_t gap_walk_rank(const struct gap_walk *walk, uint32_t gap);
/* "host, at least 1 ms"; empty where every gap passes. */
void gap_walk_describe_filter(const struct gap_walk *walk, char *text, size_t size);

/* Actions. */
void gap_walk_step(struct viewer *viewer, int direction);
void gap_walk_toggle_order(struct viewer *viewer, int unused);
void gap_walk_ask_minimum(struct viewer *viewer, int unused);
void gap_walk_next_cause(struct viewer *viewer, int unused);

#endif
