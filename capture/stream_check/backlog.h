/*
 * The program's calls wait here, in order, until the GPU has told what they touched. A thread of
 * its own then checks them, so the program never waits for the GPU on the check's account.
 */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_BACKLOG_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_BACKLOG_H

#include "capture/stream_check/lanes.h"
#include "capture/sync_check/ordering_calls.h"

/* One driver call. */
struct step {
    struct step *next;
    struct ordering_call call;
    const char *name;
    struct footprint allocated; /* by a pool; as writes */
    bool has_failed;
    bool tells_the_host; /* that its stream has come this far, perhaps */

    /* The rest is for a call that gives the GPU work. */
    bool is_operation;
    bool runs_kernels;
    bool is_collective; /* which orders GPUs through memory, and so is not looked at */
    bool may_poll;
    bool has_array;
    bool may_skip_nodes;
    CUfunction function;
    uint32_t shared_bytes;
    struct guesses guesses;
    struct ticket ticket;
    struct footprint footprint;
    struct graph graph; /* of a launch whose nodes are told apart */
    int64_t submitted;
    int64_t returned;
    uint32_t correlation;
    union {
        CUpti_ActivityKind kind;      /* 0 where it is not to be drawn */
        CUpti_ActivityKernel9 kernel; /* whose name the step owns */
        CUpti_ActivityMemcpy5 copy;
        CUpti_ActivityMemset4 memset;
        CUpti_ActivityGraphTrace graph;
    } work;
};

bool backlog_start(void);
void step_free(struct step *step);
/* Takes the step over. */
void backlog_add(struct step *step);
/* Gives running work a moment to finish, and checks all that is left. */
void backlog_stop(void);

#endif
