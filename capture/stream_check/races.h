/*
 * Finds operations that touch the same bytes with no order between them. It is told the program's
 * calls in the order in which they were made. Pure bookkeeping: no CUDA, no clock and no lock.
 */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_RACES_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_RACES_H

#include "capture/stream_check/footprint.h"
#include "capture/sync_check/ordering_calls.h"

struct checked_operation {
    struct order_stream stream;
    uint32_t stream_id;
    struct call_mark call;
    struct footprint footprint; /* settled */
    bool may_poll;              /* it is a kernel that could wait for a flag in memory */
    const char *doubt;          /* what may order it in a way that is not followed, or NULL */
    bool is_guess;              /* its footprint is */
    char *name;                 /* of a graph's node, whose call does not tell it; or NULL */
};

struct stream_race {
    const struct checked_operation *earlier;
    const struct checked_operation *later;
    struct conflict conflict; /* in that order */
    struct call_mark event;   /* the first that was recorded behind the earlier one, or zero */
    bool work_followed;       /* the earlier one */
};

/* Set the two functions, and leave the rest zero. */
struct race_finder {
    /* For each new operation and each other stream: the last that it races with, and
     * any later guess. */
    void (*on_race)(const struct stream_race *race);
    /* The two streams may order themselves through a word in memory. */
    void (*on_flag)(uint32_t stream_id, uint32_t other_stream_id);

    uint64_t added;
    uint64_t oldest; /* those before it are forgotten */
    size_t held_runs;
    struct order order;
    struct checked_operation operations[MAX_COPIES];
};

/* It takes the footprint over. Its call must be followed too, if that does more than queue it. */
void races_add(struct race_finder *finder, struct checked_operation operation);
void races_follow(struct race_finder *finder, const struct ordering_call *call);
/* The host may have learnt that a stream's work is done, or with NULL that any work is. */
void races_doubt(struct race_finder *finder, const struct order_stream *stream, const char *doubt);
/* An allocator that keeps its own order has handed the memory out again. */
void races_forget_memory(struct race_finder *finder, struct byte_run memory);
void races_forget_all(struct race_finder *finder);

#endif
