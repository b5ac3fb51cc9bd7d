/*
 * How a part of the recorder (stacks, the sync checker, counters) joins the core, and what the core
 * does for it. Hooks run inside the recorded program. The core saves errno around them, and ignores
 * the CUDA calls that they make.
 */
#ifndef GAPSCOPE_CAPTURE_CORE_FEATURE_H
#define GAPSCOPE_CAPTURE_CORE_FEATURE_H

#include "capture/core/clock.h"
#include "capture/core/options.h"
#include "cuda/calls.h"
#include "cuda/cupti_library.h"
#include "cuda/nccl.h"
#include "format/record.h"

/* One kind of CUDA call. */
struct call_type {
    CUpti_CallbackDomain domain; /* the runtime's or the driver's */
    CUpti_CallbackId cbid;
    const char *name; /* CUPTI's, such as cuMemcpyAsync_ptsz */
    enum call_class class;
    uint32_t traits; /* enum call_traits */
};

/*
 * A call in progress. The entry and exit hooks get the same object. A runtime call has depth 0, and
 * the driver calls that it makes are deeper. Only driver calls have a stream and an event.
 */
struct call {
    const struct call_type *type;
    struct call *outermost; /* the call at depth 0, perhaps this one */
    const void *params;     /* CUPTI's NAME_params */
    CUcontext context;      /* NULL before there is one */
    uint32_t context_id;
    uint32_t tid;
    uint32_t depth;
    uint64_t correlation; /* widened to 64 bits */
    int64_t start;        /* at depth 0; read again after the entry hooks if they set `stack` */
    int64_t end;          /* at depth 0, on exit */
    int result;           /* on exit: the CUresult or cudaError_t */
    bool has_stream;
    bool captured;   /* its stream is being captured, so it runs nothing; at depth 0 too on exit */
    bool recorded;   /* it goes into the trace */
    CUstream stream; /* the default stream is CU_STREAM_LEGACY or CU_STREAM_PER_THREAD, not NULL */
    CUevent event;   /* or NULL */
    const char *kernel; /* under --inspect, a driver launch's mangled name; else NULL */
    uint32_t stack;     /* a hook may set this at depth 0, on entry or exit; 0 is none */
};

struct gpu_context {
    CUcontext handle;
    uint32_t id;
    uint32_t device; /* ordinal */
};

/* A later one is better evidence. */
enum step_mark { MARK_NONE, MARK_OPTIMIZER, MARK_RANGE };

/* Any hook may be NULL. */
struct feature {
    /*
     * Called before `start`. True means that the feature hears the calls and times the GPU's work
     * itself, through a library that cannot run beside CUPTI. CUPTI is then never loaded.
     */
    bool (*replaces_cupti)(void);
    /*
     * Called once, inside cuInit, when the driver cannot be called yet, or when `attach` loads the
     * shim. If this returns false, none of its other hooks is called.
     */
    bool (*start)(void);
    /* A recording begins. A dormant shim makes any number of them, and `stop` ends each. */
    void (*begin)(void);
    /* CUPTI is turned on or off. Unless the whole run is recorded, that happens many times. */
    void (*tracing)(bool is_on);
    /*
     * Says whether the call hooks want this kind of call. Without it, they get every call that the
     * core listens to.
     */
    bool (*wants_call)(const struct call_type *type);
    /* Called once, in a CUPTI resource callback, after cuInit and before the first context. */
    void (*driver_ready)(void);
    /* These are called in CUPTI resource callbacks, while the driver holds locks. */
    void (*context_created)(const struct gpu_context *context);
    void (*context_destroying)(const struct gpu_context *context);
    /*
     * These run on the calling thread, also while recording is paused. They must be quick, since
     * every launch pays for them.
     */
    void (*call_enter)(struct call *call);
    void (*call_exit)(struct call *call);
    /* An NVTX range of a domain is pushed, or with a NULL name popped. `payload` may be NULL. */
    void (*range)(const char *domain, const char *name, const struct nvtx_payload *payload);
    /*
     * A graph's node is made on this thread, or is cloned from `original`, as instantiating does.
     * The ids are those of an activity record's graphNodeId. The driver holds locks.
     */
    void (*graph_node)(uint64_t node, uint64_t original);
    /* The program has loaded GPU code. Heard only under --inspect. The driver holds locks. */
    void (*module_loaded)(const void *cubin, size_t bytes);
    /* The program says, on this thread, that a step has ended. */
    void (*step_marked)(enum step_mark mark);
    /* On the flush thread: the program has stopped launching, so say what it waits for. */
    void (*standstill)(void);
    /* On the flush thread, for each record that CUPTI delivers, of any kind. */
    void (*activity)(const CUpti_Activity *activity);
    /* On the flush thread, five times a second, before the write. The driver may be called. */
    void (*tick)(void);
    /*
     * Called in a forked child, which records nothing and has none of the feature's threads. It may
     * do only async-signal-safe work.
     */
    void (*forked)(void);
    /*
     * Called on the flush thread before the last write. The program's thread waits meanwhile in
     * exit or _exit, and may hold any of its locks, such as Python's GIL.
     */
    void (*stop)(void);
};

/* The table in capture/features.c, which is all that the core knows of features. It ends in NULL.
 */
extern const struct feature *const all_features[];
enum { MAX_FEATURES = 16 };

uint32_t capture_tid(void);
/* False outside the window that --delay, --duration and --range set, and while CUPTI is out. */
bool capture_is_recording(void);
/* Whether recording was on at any time in [start, end]. This is for events that arrive late. */
bool capture_was_recording(int64_t start, int64_t end);
/* Whether what the host does is wanted: while recording, and all through a watched run. */
bool capture_is_listening(void);
/* Whether CUPTI may be called. Any call would start it again after it was taken out. */
bool capture_is_tracing(void);
void capture_mark_step(enum step_mark mark);
/* False while a watched run can count its steps without them. */
extern _Atomic bool capture_wants_optimizer_marks;
/* One of CUPTI's correlation ids, as the trace has it. */
uint64_t capture_correlation(uint32_t id);

/* Any thread may call this, but no signal handler. Returns false if the record was dropped. */
bool capture_emit(const struct record *record);
/*
 * Emits a definition that later records refer to. --keep-last keeps it, and a reader meets it
 * before every record that is emitted later.
 */
bool capture_emit_lasting(const struct record *record);
/* Prints "gapscope: ..." on stderr and keeps it in the trace. Give the cause and the remedy. */
void capture_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Keeps a message in the trace without printing it. */
void capture_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
