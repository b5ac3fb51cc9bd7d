/* The fake GPU, as the fake driver and the fake CUPTI see it. Test programs use fake_cuda.h. */
#ifndef GAPSCOPE_TESTS_FAKE_GPU_H
#define GAPSCOPE_TESTS_FAKE_GPU_H

#include "fake_cuda.h"

struct CUstream_st {
    struct CUstream_st *next; /* in its context */
    CUcontext context;
    uint32_t id;
    unsigned flags;
    int64_t busy_until;
    CUgraph capture; /* or NULL */
    uint64_t leaves; /* of the capture: a bit for each node that the next one needs */
};

struct CUctx_st {
    uint32_t id;
    uint32_t device;
    CUstream streams;
    CUstream legacy;
};

struct CUevent_st {
    CUevent earlier; /* the driver keeps its handles, so one that is not destroyed is no leak */
    int64_t time;
    CUgraph capture;
    uint64_t leaves;
};

/* An operation's record, but for its times, place and ids. */
struct work {
    int64_t ns;
    union {
        CUpti_Activity any;
        CUpti_ActivityKernel9 kernel;
        CUpti_ActivityMemcpy5 copy;
        CUpti_ActivityMemset4 memset;
        CUpti_ActivityGraphTrace graph;
    };
    struct fake_touch touch;
    void **arguments; /* of a kernel, during its launch */
    CUgraphNode node; /* during a graph's launch */
};

enum { GRAPH_NODES = 64 };

struct CUgraphNode_st {
    struct work work;
    uint64_t needs;
    CUgraphNode first; /* of its graph, or of the copies */
};

struct CUgraph_st {
    struct CUgraphNode_st nodes[GRAPH_NODES];
    struct CUgraphNode_st copies[GRAPH_NODES]; /* its instance's, once it is destroyed */
    size_t count;
    bool is_destroyed;
    bool is_traceable_whole; /* it was instantiated while whole graphs were traced */
};

/* The side of CUPTI, or of the Sanitizer API, set when that is loaded. */
struct tracer {
    void (*callback)(CUpti_CallbackDomain domain, CUpti_CallbackId cbid, const void *data);
    bool (*wants)(CUpti_ActivityKind kind);
    /* With a `finish`, the times at `times_offset` read as zero until then. */
    void (*add)(const void *record, size_t size, size_t times_offset, int64_t finish);
    unsigned (*flushes)(void);
    void (*submitted)(CUstream stream, const struct work *work); /* or NULL */
    void (*instantiated)(CUgraph graph);                         /* or NULL */
};
extern const struct tracer *_Atomic gpu_tracer;

/* Declares `call`, and reports the entry. */
#define ENTER(api, name, ...) ENTER_VERSIONED(api, name, __VA_ARGS__)
#define ENTER_VERSIONED(api, name, ...)   \
    struct fake_call call;                \
    name##_params params = {__VA_ARGS__}; \
    FAKE_ENTER(&call, api, name, &params)

int gpu_count(void);
void gpu_initialise(void);
void gpu_select(uint32_t device);
/* The selected device's, made on first use. */
CUcontext gpu_context(void);
CUcontext gpu_context_if_any(void);
CUcontext gpu_context_on(uint32_t device);
void gpu_destroy_context(void);
uint32_t gpu_correlation(void);
CUfunction gpu_kernel(const char *name, int64_t ns);

/* For CUPTI's late start and its end. */
void gpu_report_context(CUcontext context);
bool gpu_is_quiet(void); /* no work is left, and no thread is in the driver */
void gpu_note_graph_launch(void);
/* Starts the ids again. Returns false if a traced graph was last launched with tracing off. */
bool gpu_forget_tracer(void);

CUstream gpu_add_stream(CUcontext context, unsigned flags, CUpti_ActivityStreamFlag reported);
/* Resolves the default streams. */
CUstream gpu_stream(CUstream stream);
/* These return when the work so far will have ended. */
int64_t gpu_submit(CUstream stream, struct work work, uint32_t graph_id);
int64_t gpu_stream_end(CUstream stream);
int64_t gpu_context_end(void);
/* Makes the stream's later work wait. */
void gpu_hold(CUstream stream, int64_t until);
void gpu_call_back(CUstream stream, CUhostFn function, void *argument);
bool gpu_reached(int64_t time);
void gpu_wait(int64_t time);

#endif
