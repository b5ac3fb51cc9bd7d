/* What `attach` and `record --watch` add to a trace: standstills, and the steps of a long run. */
#ifndef GAPSCOPE_MODEL_WATCH_H
#define GAPSCOPE_MODEL_WATCH_H

#include "base/vec.h"
#include "model/placement.h"

#include <stdint.h>

enum gpu_state { GPU_STATE_UNKNOWN, GPU_IDLE, GPU_BUSY };

/* A process that had stopped launching when the trace ended. */
struct standing_process {
    int64_t time;   /* of the last look */
    int64_t length; /* the least that it had lasted by then */
    uint32_t process;
    uint32_t gpu;             /* enum gpu_state */
    uint32_t last_collective; /* an enum collective_operation, if there is a number */
    uint32_t last_number;     /* its number among its communicator's, or 0 */
};

struct standing_thread {
    uint32_t process;
    uint32_t thread;
    uint32_t stack;   /* or NONE */
    uint32_t blocked; /* enum blocked_on */
};

/* The steps of some time. Their times leave out those that were recorded in full. */
struct watched_stretch {
    int64_t start;
    int64_t end;
    int64_t first_step;
    int64_t steps;
    int64_t mean; /* of those that were not slow, or 0 */
    int64_t longest;
    int64_t slow_steps;
    int64_t slow_excess;
    int64_t in_calls; /* their mean time in CUDA calls that waited */
    uint32_t process;
    uint32_t loop;  /* a process's loops are numbered, and their steps cannot be compared */
    uint32_t stack; /* at which the steps were counted, or NONE */
    uint32_t is_in_a_window; /* which left others out */
};

/* Whole steps of one thread. */
struct watched_period {
    int64_t start;
    int64_t end;
    int64_t steps;
    uint32_t process;
    uint32_t thread;
};

struct watched_slow_step {
    struct watched_period own;
    struct watched_period before; /* the ordinary steps that were kept with it; may have none */
    int64_t index;
    int64_t usual;
    int64_t excess;
    int64_t in_calls;
    int64_t usual_in_calls;
    int64_t launches;
    int64_t usual_launches;
    int64_t longest_call;
    uint32_t call_stack; /* these two are NONE and NO_STRING unless that call was unusually long */
    uint32_t call_name;
    uint32_t extra_stack; /* of a launch that an ordinary step lacks, or NONE */
    uint32_t reserved;
};

/* In a trace, each but the slow steps is ordered by process, and then by time. */
struct watch_tables {
    VEC(struct standing_process) standstills;
    VEC(struct standing_thread) standing_threads;
    VEC(struct watched_stretch) stretches;
    VEC(struct watched_slow_step) slow_steps; /* by time */
    VEC(struct watched_period) details;       /* which were recorded in full */
};

void watch_tables_visit(struct watch_tables *tables, vec_visitor *visit, void *context);

/* Of the last stretch, or 0. A job that was killed may have had no event for long by then. */
int64_t watch_tables_end(const struct watch_tables *tables);

/* Fills a trace's empty tables from the builder's, which stay as they are. */
void watch_tables_place(struct watch_tables *placed, const struct watch_tables *staged,
                        const struct placement *placement);

#endif
