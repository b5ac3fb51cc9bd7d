/* What the check keeps for each context and stream, and the kernels that it puts in a stream. */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_LANES_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_LANES_H

#include "capture/core/feature.h"
#include "capture/stream_check/graph.h"

#include <pthread.h>
#include <stdatomic.h>

struct checked_context {
    struct gpu_context identity;
    atomic_bool is_gone;
    bool has_patches;
    bool tried_loading;
    CUfunction begin, end, collect;
    int64_t clock_offset; /* from the GPU's clock to ours, or 0 while unknown; the checker's */
};

struct lane_memory;

/* A stream. It is never freed, but a later stream may take its memory over. */
struct lane {
    struct checked_context *context;
    uint64_t handle; /* as in an order_stream */
    uint32_t id;
    bool is_gone;
    pthread_mutex_t lock; /* so that no other thread's kernel comes between ours */
    struct lane_memory *memory;
    const char *doubt; /* it has waited for something that is not followed; the checker's */
};

/* An operation's place among its lane's results. */
struct ticket {
    struct lane *lane;
    struct lane_memory *memory; /* NULL where it is not measured */
    uint32_t serial;
    CUdeviceptr scratch; /* where a kernel notes its accesses, or 0 */
};

/* While this is set, a module that this thread loads is ours, and must not be patched. */
extern _Thread_local bool loads_own_code;

bool lanes_start(void);
/* NULL once there are too many. */
struct checked_context *lanes_context(CUcontext handle);
void lanes_add_context(CUcontext handle, CUdevice device);
/* Makes it if need be. NULL for one that is being captured, and once there are too many. */
struct lane *lanes_find(CUstream stream);
void lanes_remove_stream(CUstream stream);

/* These two enclose the program's call. One that `runs_kernels` must hold the lane's lock. */
struct ticket lane_begin(struct lane *lane, CUstream stream, bool runs_kernels,
                         struct guesses *guesses);
void lane_end(struct ticket *ticket, CUstream stream);

/* On the checker's thread, in the order of the lane's kernels. */
bool ticket_is_ready(const struct ticket *ticket);
/* Gives the ticket up. If it is ready, this adds its runs and returns its result; else zeros. */
struct operation_result ticket_redeem(const struct ticket *ticket, struct footprint *footprint,
                                      struct graph *graph);

#endif
