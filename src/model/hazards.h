/* The races that `record --check-sync` saw: of the host with a copy, and between streams. */
#ifndef GAPSCOPE_MODEL_HAZARDS_H
#define GAPSCOPE_MODEL_HAZARDS_H

#include "base/vec.h"
#include "model/placement.h"

#include <stdint.h>

struct trace;

enum hazard_kind {
    HAZARD_READ_OF_DESTINATION,  /* of a device-to-host copy */
    HAZARD_WRITE_TO_DESTINATION, /* of a device-to-host copy */
    HAZARD_WRITE_TO_SOURCE,      /* of a host-to-device copy */
    HAZARD_BETWEEN_STREAMS,
    HAZARD_KIND_COUNT
};

/* The narrowest wait that would have ordered the access after the copy. */
enum hazard_fix {
    FIX_SYNC_STREAM,    /* nothing was queued behind the copy */
    FIX_SYNC_EVENT,     /* on the event that `event_call` recorded */
    FIX_SYNC_NEW_EVENT, /* other work followed the copy: record an event between them */
};

/* A call, named by its thread and a time inside it. `thread` is NONE where there is no call. */
struct hazard_call {
    int64_t time;
    uint32_t thread;
    uint32_t stack; /* or NONE */
};

enum access { READS, WRITES, UPDATES_ATOMICALLY, ACCESS_COUNT };

struct racing_side {
    uint32_t stream; /* its id */
    uint32_t access; /* enum access */
    uint32_t branch; /* of the graph that both sides are nodes of, from 1; or 0 */
    uint32_t name;   /* a string: such a node's, or NO_STRING */
};

/*
 * The first racing access to one copy's host buffer. Between streams, the access is the call of
 * the later operation, and `copy_call` that of the earlier one.
 */
struct hazard {
    int64_t time;
    uint64_t buffer; /* its address */
    int64_t bytes;
    int64_t offset; /* of the access within it */
    uint32_t process;
    uint32_t thread;
    uint32_t stack;       /* of the access, or NONE */
    uint32_t system_call; /* a string: the libc function that was given the buffer, or NO_STRING */
    uint32_t kind;        /* enum hazard_kind */
    uint32_t fix;         /* enum hazard_fix */
    uint32_t
        unknown_call;  /* a string: a CUDA call that may have waited for the copy, or NO_STRING */
    uint16_t is_guess; /* an access is guessed from a tensor map */
    uint16_t may_be_flagged; /* both streams share flags, which may order them; set once placed */
    struct hazard_call copy_call;
    struct hazard_call event_call;
    struct hazard_call missed_wait; /* the thread's last wait since the copy: it covered others */
    struct racing_side earlier, later; /* between streams */
};

/* One for each process that ran under the check. */
struct sync_check {
    uint64_t guarded;   /* copies whose buffers were watched */
    uint64_t unguarded; /* copies that could not be, or not to the end */
    uint32_t process;
    uint32_t reserved;
};

/* One for each process whose streams were checked. It counts operations. */
struct stream_check {
    uint64_t checked;
    uint64_t partly_checked;
    uint64_t unchecked;
};

/* A stream that may order itself with another through a word in memory. */
struct flag_sharer {
    uint32_t process;
    uint32_t stream;
};

struct hazard_tables {
    VEC(struct hazard) hazards; /* by time, once placed */
    VEC(struct sync_check) checks;
    VEC(struct stream_check) stream_checks;
    VEC(struct flag_sharer) flag_sharers;
};

void hazard_tables_visit(struct hazard_tables *tables, vec_visitor *visit, void *context);

/* Fills a trace's empty tables from the builder's, which stay as they are. */
void hazard_tables_place(struct hazard_tables *placed, const struct hazard_tables *staged,
                         const struct placement *placement);

/* The counts of all processes together. */
struct sync_check sync_check_totals(const struct hazard_tables *tables);

/* The check then distorted all times. */
static inline bool streams_were_checked(const struct hazard_tables *tables)
{
    return tables->stream_checks.count > 0;
}

struct stream_check stream_check_totals(const struct hazard_tables *tables);
size_t stream_race_count(const struct hazard_tables *tables);

/* "read of a download's destination" */
const char *hazard_kind_name(enum hazard_kind kind);

/* The depth-0 call event, or NONE. trace_first_op() of `copy_call`'s is the copy itself. */
uint32_t hazard_call_event(const struct trace *trace, const struct hazard_call *call);
/* The operation of a call, else the call itself, else NONE. */
uint32_t hazard_call_work(const struct trace *trace, const struct hazard_call *call);

/* As stack_where(). But where one helper launched both sides, it is the line that called that. */
uint32_t racing_line(const struct trace *trace, const struct hazard *race,
                     const struct hazard_call *call);
/* The short name of a side's work, or NULL. */
const char *racing_side_name(const struct trace *trace, const struct hazard_call *call,
                             struct racing_side side);

static inline bool hazard_is_certain(const struct hazard *hazard)
{
    return !hazard->unknown_call && !hazard->is_guess && !hazard->may_be_flagged;
}

static inline struct hazard_call hazard_access(const struct hazard *hazard)
{
    return (struct hazard_call){hazard->time, hazard->thread, hazard->stack};
}

#endif
