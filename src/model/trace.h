/*
 * A trace in columns. It is immutable once built, and holds no pointers besides its arrays, so it
 * can be mapped from a cache. Everything refers to everything else by index, or NONE.
 *
 * Events are numbered lane by lane, in order of start time within a lane:
 *   [0, op_count)                      GPU operations, on LANE_STREAM lanes
 *   [op_count, op_count + call_count)  CUDA calls, on LANE_CALLS lanes
 *   the rest                           ranges, frames, marks and so on
 * The lanes of streams are in order of device, then process.
 * Times are nanoseconds since the trace's first event.
 */
#ifndef GAPSCOPE_MODEL_TRACE_H
#define GAPSCOPE_MODEL_TRACE_H

#include "base/intern.h"
#include "base/vec.h"
#include "cuda/calls.h"
#include "cuda/device_params.h"
#include "model/collectives.h"
#include "model/counters.h"
#include "model/frameworks/facts.h"
#include "model/hazards.h"
#include "model/host.h"
#include "model/inspections.h"
#include "model/placement.h"
#include "model/stacks.h"
#include "model/watch.h"

#include <stdbool.h>
#include <stdint.h>

/* String 0 is empty, and stands for "no name". */
enum { NO_STRING = 0 };

enum event_kind {
    EVENT_KERNEL,
    EVENT_COPY,
    EVENT_MEMSET,
    EVENT_GRAPH, /* a whole graph as one span */
    EVENT_CALL,
    EVENT_RANGE,    /* NVTX, or a framework's user annotation */
    EVENT_OPERATOR, /* a framework's own work, such as aten::add */
    EVENT_PYTHON,   /* a traced Python function */
    EVENT_MARK,
    EVENT_SYSTEM,    /* a call into the OS */
    EVENT_OVERHEAD,  /* the tracer's, or the driver's */
    EVENT_MIGRATION, /* unified-memory traffic and faults: not an operation */
    EVENT_KIND_COUNT
};

enum copy_direction {
    COPY_UNKNOWN,
    COPY_HOST_TO_DEVICE,
    COPY_DEVICE_TO_HOST,
    COPY_DEVICE_TO_DEVICE,
    COPY_HOST_TO_HOST,
    COPY_PEER,
};

enum memory_kind { MEMORY_UNKNOWN, MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_MANAGED };

enum overhead_kind {
    OVERHEAD_PROFILER,   /* the tracer's own work */
    OVERHEAD_LOAD,       /* module or lazy function loading, JIT */
    OVERHEAD_QUEUE_FULL, /* a launch blocked on a full command buffer */
};

enum shape_flags {
    SHAPE_UNFINISHED = 1 << 0,     /* still running when the trace ended; its times are bounds */
    SHAPE_GRAPH_NODE = 1 << 1,     /* an operation that a graph launched */
    SHAPE_FAILED = 1 << 2,         /* a call that returned an error, or a query's "not ready" */
    SHAPE_CAPTURED = 1 << 3,       /* a call during stream capture: it ran nothing */
    SHAPE_HAS_BYTES = 1 << 4,      /* `bytes` is known */
    SHAPE_HAS_RESOURCES = 1 << 5,  /* a kernel's registers and shared memory are known */
    SHAPE_SYNC_UNTOUCHED = 1 << 6, /* the host touched none of the buffers that a sync covered */
    SHAPE_COLLECTIVE = 1 << 7,     /* an NCCL or RCCL kernel; the builder sets it from the name */
    SHAPE_UNIFIED = 1 << 8,        /* a copy made by unified memory, which has no launch */
    SHAPE_INSPECTED = 1 << 9,      /* a kernel that --inspect slowed: it is given no duration */
};

/* Everything about an event but its times and links. Events that are alike share one. */
struct shape {
    int64_t bytes; /* copies, memsets, allocations, migrations */
    uint32_t name;
    uint32_t grid[3]; /* 0 where unknown */
    uint32_t block[3];
    uint32_t registers;     /* per thread */
    uint32_t shared_static; /* bytes per block */
    uint32_t shared_dynamic;
    uint32_t stream; /* calls: the stream that it waits for, records on, or makes wait */
    uint32_t device; /* calls: the device that it acts on; peer copies: the other end */
    uint32_t stack;
    uint32_t
        origin; /* in stacks.origins: of a call that was looked at closely, or a graph's node */
    uint32_t unused;       /* shapes are compared as bytes, so they have no padding */
    uint32_t flags;        /* enum shape_flags */
    uint8_t kind;          /* enum event_kind */
    uint8_t call_class;    /* enum call_class, which the builder sets from the name */
    uint8_t traits;        /* calls: enum call_traits, set likewise */
    uint8_t direction;     /* copies and migrations: enum copy_direction */
    uint8_t overhead_kind; /* enum overhead_kind */
    uint8_t carveout;      /* kernels: 1 + the preferred share of shared memory in percent, or 0 */
    uint8_t source_memory; /* enum memory_kind; memsets and allocations use the destination */
    uint8_t destination_memory;
};

/* SHAPE(.kind = EVENT_KERNEL, .name = name) */
#define SHAPE(...) shape_without_references((struct shape){__VA_ARGS__})

static inline struct shape shape_without_references(struct shape shape)
{
    shape.stream = shape.device = shape.stack = shape.origin = NONE;
    return shape;
}

enum lane_kind {
    LANE_STREAM,
    LANE_CALLS,  /* depth 0 is what the programmer called; deeper, the driver calls beneath */
    LANE_RANGES, /* EVENT_RANGE and EVENT_OPERATOR */
    LANE_PYTHON,
    LANE_MARKS,
    LANE_SYSTEM,
    LANE_OVERHEAD,
    LANE_MIGRATIONS,
    LANE_KIND_COUNT
};

/*
 * A run of events. A thread's nested events are split into one lane per depth, so they do not
 * overlap within a lane. A stream's may (graph branches, programmatic launches).
 */
struct lane {
    uint32_t kind;  /* enum lane_kind */
    uint32_t owner; /* a stream for LANE_STREAM, a device for LANE_MIGRATIONS, else a thread */
    uint32_t depth;
    uint32_t first; /* event */
    uint32_t count;
    uint32_t first_block; /* in trace.blocks */
};

/* Consecutive lanes, outermost first. */
struct lane_span {
    uint32_t first;
    uint32_t count;
};

enum process_ending {
    ENDING_UNKNOWN, /* imported, or recording stopped while the program ran on */
    ENDING_CLEAN,   /* the trace saw it exit */
    ENDING_CUT,     /* killed, crashed or still running */
};

struct process {
    int64_t pid;
    int64_t rank;    /* or UNKNOWN */
    int64_t started; /* or UNKNOWN */
    int64_t exited;  /* when it began to exit, or UNKNOWN */
    uint32_t name;
    uint32_t host;
    uint32_t command;
    uint32_t tracer; /* such as "CUPTI 13.0" */
    uint32_t source;
    uint32_t ending; /* enum process_ending */
};

struct thread {
    int64_t tid;
    uint32_t process;
    uint32_t name;
    struct lane_span lanes[LANE_KIND_COUNT];
};

struct device {
    int64_t id;      /* what reports call it: the ordinal, unless two devices share one */
    int64_t ordinal; /* in the first process that used it */
    uint32_t name;
    uint32_t host;
    uint32_t migrations_lane; /* or NONE */
    struct device_params params;
};

enum stream_kind {
    STREAM_UNKNOWN,
    STREAM_LEGACY_DEFAULT,
    STREAM_BLOCKING, /* ordered against the legacy default stream */
    STREAM_NON_BLOCKING,
};

struct stream {
    int64_t id;
    int64_t context;
    int64_t priority; /* or UNKNOWN */
    uint32_t process;
    uint32_t device;
    uint32_t name;
    uint32_t kind; /* enum stream_kind */
    uint32_t lane; /* NONE where it ran nothing */
};

enum source_format {
    SOURCE_GAPS,
    SOURCE_NSYS,
    SOURCE_KINETO,
    SOURCE_XLA,
    SOURCE_NVPROF,
    SOURCE_CHROME
};

struct source {
    uint32_t path;
    uint32_t format; /* enum source_format */
};

/* A time in which a process's records were lost or not taken, so idle time there is unproven. */
struct loss {
    int64_t start;
    int64_t end;
    uint32_t process;
};

struct trace_totals {
    int64_t end;      /* of the last event or watched step */
    int64_t epoch;    /* wall-clock nanoseconds since 1970 at time 0, or UNKNOWN */
    uint64_t dropped; /* records that the tracer lost */
    uint64_t untimed; /* records without usable times; they are not events */
    uint64_t of_kind[EVENT_KIND_COUNT];
    uint32_t op_count;
    uint32_t call_count;
    bool complete;
    bool windowed; /* deliberately only a part of the run */
};

/* A summary of the events before every LANE_BLOCK-th one of a lane; see model/lanes.h. */
struct lane_block {
    int64_t reach; /* their latest end */
    int64_t busy;  /* the time that they cover */
};

struct trace {
    struct trace_totals totals;

    VEC(int64_t) start;
    VEC(int64_t) end;
    VEC(uint32_t) shape;
    VEC(uint32_t) lane;
    VEC(uint32_t) link;           /* operations and calls only; see trace_launch() and after */
    VEC(uint32_t) next_of_launch; /* operations only */
    VEC(int64_t) submitted;       /* operations only, or empty; see trace_submitted() */

    VEC(struct shape) shapes;
    VEC(struct lane) lanes;
    VEC(struct lane_block) blocks;
    VEC(struct source) sources;
    VEC(struct process) processes;
    VEC(struct thread) threads;
    VEC(struct device) devices;
    VEC(uint32_t) devices_by_id; /* the order in which to list them */
    VEC(struct stream) streams;
    VEC(struct loss) losses; /* by start */
    VEC(uint32_t) warnings;  /* strings */

    VEC(char) string_bytes; /* valid UTF-8, but with control characters: show through base/text.h */
    VEC(uint64_t) string_offsets;
    VEC(uint32_t) short_names; /* per string: a kernel name's short form, else the string itself */

    struct stack_tables stacks;
    struct fact_tables facts;
    struct counter_tables counters;
    struct hazard_tables hazards;
    struct inspection_tables inspections;
    struct host_tables host;
    struct collective_tables collectives;
    struct watch_tables watch;
};

void trace_visit_arrays(struct trace *trace, vec_visitor *visit, void *context);
void trace_free(struct trace *trace);

const char *event_kind_name(enum event_kind kind);
const char *copy_direction_name(enum copy_direction direction); /* "HtoD" */
const char *memory_kind_name(enum memory_kind kind);

static inline const char *trace_string(const struct trace *trace, uint32_t string)
{
    return trace->string_bytes.at + trace->string_offsets.at[string];
}

static inline const struct shape *trace_shape(const struct trace *trace, uint32_t event)
{
    return &trace->shapes.at[trace->shape.at[event]];
}

static inline const struct fact *event_fact(const struct trace *trace, uint32_t event)
{
    return &trace->facts.of_shape.at[trace->shape.at[event]];
}

static inline const struct fact *frame_fact(const struct trace *trace, const struct frame *frame)
{
    return &trace->facts.of_frame.at[frame - trace->stacks.frames.at];
}

static inline enum framework process_framework(const struct trace *trace, uint32_t process)
{
    return trace->facts.of_process.at[process].framework;
}

static inline role_set process_roles(const struct trace *trace, uint32_t process)
{
    return trace->facts.of_process.at[process].roles;
}

/* Whether anything of the framework's shows in the process. */
static inline bool process_uses(const struct trace *trace, uint32_t process, enum framework used)
{
    return trace->facts.of_process.at[process].seen & 1U << used;
}

/* `stack` may be NONE. */
static inline role_set stack_roles(const struct trace *trace, uint32_t stack)
{
    return stack == NONE ? 0 : trace->facts.of_stack.at[stack].roles;
}

static inline const struct lane *trace_lane(const struct trace *trace, uint32_t event)
{
    return &trace->lanes.at[trace->lane.at[event]];
}

/* Demangled. */
static inline const char *trace_name(const struct trace *trace, uint32_t event)
{
    return trace_string(trace, trace_shape(trace, event)->name);
}

static inline const char *trace_short_name(const struct trace *trace, uint32_t event)
{
    return trace_string(trace, trace->short_names.at[trace_shape(trace, event)->name]);
}

static inline int64_t trace_duration(const struct trace *trace, uint32_t event)
{
    return trace->end.at[event] - trace->start.at[event];
}

static inline bool trace_is_op(const struct trace *trace, uint32_t event)
{
    return event < trace->totals.op_count;
}

static inline bool trace_is_call(const struct trace *trace, uint32_t event)
{
    return event - trace->totals.op_count < trace->totals.call_count;
}

static inline const struct stream *trace_op_stream(const struct trace *trace, uint32_t op)
{
    return &trace->streams.at[trace_lane(trace, op)->owner];
}

/* The depth-0 call that launched an operation, or NONE. */
static inline uint32_t trace_launch(const struct trace *trace, uint32_t op)
{
    return trace->link.at[op];
}

/* The stack of a call, or of an operation's launch. The event may be NONE. */
static inline uint32_t event_stack(const struct trace *trace, uint32_t event)
{
    if (event != NONE && trace_is_op(trace, event))
        event = trace_launch(trace, event);
    return event == NONE ? NONE : trace_shape(trace, event)->stack;
}

/* The earliest operation that a call launched, or NONE. `next_of_launch` chains the others. */
static inline uint32_t trace_first_op(const struct trace *trace, uint32_t call)
{
    return trace_is_op(trace, trace->link.at[call]) ? trace->link.at[call] : NONE;
}

/* For a call that waits for or queries a CUDA event: the call that recorded it, or NONE. */
static inline uint32_t trace_event_record(const struct trace *trace, uint32_t call)
{
    return trace_is_call(trace, trace->link.at[call]) ? trace->link.at[call] : NONE;
}

/* When the driver sent an operation to the GPU, or UNKNOWN. */
static inline int64_t trace_submitted(const struct trace *trace, uint32_t op)
{
    return trace->submitted.count ? trace->submitted.at[op] : UNKNOWN;
}

#endif
