/* Reads the records of `record --check-sync`. */
#include "base/units.h"
#include "format/sync_check_records.h"
#include "import/gaps/extension.h"

#include <stdlib.h>

/* No buffer is this large, and sums of sizes stay in range. */
#define MAX_BUFFER_BYTES (UINT64_C(1) << 48)

static int64_t get_size(struct fields *fields)
{
    uint64_t size = get_uint(fields);
    return (int64_t)(size < MAX_BUFFER_BYTES ? size : MAX_BUFFER_BYTES);
}

static struct hazard_call get_call(struct gaps_process *process, struct fields *fields)
{
    uint64_t tid = get_uint(fields);
    int64_t time = gaps_time_plus(process, fields->time, get_int(fields));
    uint32_t stack = gaps_stack(process, get_uint(fields));
    if (!tid)
        return (struct hazard_call){UNKNOWN, NONE, NONE};
    return (struct hazard_call){time, gaps_thread(process, tid), stack};
}

static enum hazard_kind kind_of(uint64_t flags)
{
    if (!(flags & STORED_RACE_DOWNLOAD))
        return HAZARD_WRITE_TO_SOURCE;
    return flags & STORED_RACE_WRITE ? HAZARD_WRITE_TO_DESTINATION : HAZARD_READ_OF_DESTINATION;
}

static enum hazard_fix fix_of(const struct hazard *hazard, uint64_t flags)
{
    if (hazard->event_call.thread != NONE)
        return FIX_SYNC_EVENT;
    return flags & STORED_RACE_WORK_FOLLOWED ? FIX_SYNC_NEW_EVENT : FIX_SYNC_STREAM;
}

static void read_race(struct gaps_process *process, struct fields *fields)
{
    struct hazard hazard = {.time = gaps_time(process, fields->time),
                            .process = gaps_process_id(process)};
    hazard.thread = gaps_thread(process, get_uint(fields));
    hazard.stack = gaps_stack(process, get_uint(fields));
    uint64_t flags = get_uint(fields);
    hazard.kind = kind_of(flags);
    hazard.buffer = get_uint(fields);
    hazard.bytes = get_size(fields);
    hazard.offset = get_size(fields);
    hazard.copy_call = get_call(process, fields);
    hazard.event_call = get_call(process, fields);
    hazard.missed_wait = get_call(process, fields);
    hazard.system_call = gaps_string(process, get_bytes(fields));
    hazard.unknown_call = gaps_string(process, get_bytes(fields));
    hazard.fix = fix_of(&hazard, flags);
    if (!fields->malformed)
        vec_push(&builder_hazards(gaps_builder(process))->hazards, hazard);
}

static void read_unneeded_wait(struct gaps_process *process, struct fields *fields)
{
    struct call_detail detail = call_detail_of(get_uint(fields));
    detail.flags = SHAPE_SYNC_UNTOUCHED;
    builder_add_call_detail(gaps_builder(process), gaps_process_id(process), detail);
}

/* The state is the process's row. */
static struct sync_check *check_of(struct gaps_process *process, void **state)
{
    struct hazard_tables *tables = builder_hazards(gaps_builder(process));
    if (!*state) {
        *state = xcalloc(1, sizeof(size_t));
        *(size_t *)*state = tables->checks.count;
        vec_push(&tables->checks, (struct sync_check){.process = gaps_process_id(process)});
    }
    return &tables->checks.at[*(size_t *)*state];
}

static void read_record(struct gaps_process *process, struct fields *fields, void **state)
{
    if (fields->type > RECORD_GUARD_COUNTS)
        return;
    struct sync_check *check = check_of(process, state);
    if (fields->type == RECORD_RACE) {
        read_race(process, fields);
    } else if (fields->type == RECORD_UNNEEDED_WAIT) {
        read_unneeded_wait(process, fields);
    } else {
        check->guarded = (uint64_t)get_size(fields);
        check->unguarded = (uint64_t)get_size(fields);
    }
}

static void finish(struct gaps_process *process, void *state)
{
    const struct sync_check *check = check_of(process, &state);
    if (check->unguarded)
        builder_warn(gaps_builder(process),
                     "--check-sync could not watch %s of %s asynchronous copies until they were "
                     "waited for, so a race on those would go unseen",
                     show_count(check->unguarded).text,
                     show_count(check->guarded + check->unguarded).text);
}

const struct gaps_extension gaps_sync_check_extension = {read_record, finish, free};

static struct racing_side get_side(struct fields *fields)
{
    uint32_t stream = (uint32_t)get_uint(fields);
    uint64_t access = get_uint(fields);
    return (struct racing_side){.stream = stream,
                                .access = access == STORED_READ     ? READS
                                          : access == STORED_ATOMIC ? UPDATES_ATOMICALLY
                                                                    : WRITES};
}

static void get_node(struct gaps_process *process, struct fields *fields, struct racing_side *side)
{
    side->branch = (uint32_t)get_uint(fields);
    uint32_t symbol = gaps_string(process, get_bytes(fields));
    if (symbol != NO_STRING)
        side->name = builder_kernel_name(gaps_builder(process), symbol);
}

static void read_stream_race(struct gaps_process *process, struct fields *fields)
{
    struct hazard hazard = {.kind = HAZARD_BETWEEN_STREAMS,
                            .process = gaps_process_id(process),
                            .missed_wait = {UNKNOWN, NONE, NONE}};
    uint64_t flags = get_uint(fields);
    hazard.is_guess = flags & STORED_RACE_GUESSED;
    hazard.buffer = get_uint(fields);
    hazard.bytes = get_size(fields);
    struct hazard_call later = get_call(process, fields);
    hazard.time = later.time;
    hazard.thread = later.thread;
    hazard.stack = later.stack;
    hazard.later = get_side(fields);
    hazard.copy_call = get_call(process, fields);
    hazard.earlier = get_side(fields);
    hazard.event_call = get_call(process, fields);
    hazard.unknown_call = gaps_string(process, get_bytes(fields));
    get_node(process, fields, &hazard.later);
    get_node(process, fields, &hazard.earlier);
    hazard.fix = fix_of(&hazard, flags);
    if (!fields->malformed && hazard.thread != NONE)
        vec_push(&builder_hazards(gaps_builder(process))->hazards, hazard);
}

/* The state is the process's row. */
static void read_stream_record(struct gaps_process *process, struct fields *fields, void **state)
{
    if (fields->type > RECORD_STREAM_COUNTS)
        return;
    struct hazard_tables *tables = builder_hazards(gaps_builder(process));
    if (!*state) {
        *state = xcalloc(1, sizeof(size_t));
        *(size_t *)*state = tables->stream_checks.count;
        vec_push(&tables->stream_checks, (struct stream_check){0});
    }
    struct stream_check *check = &tables->stream_checks.at[*(size_t *)*state];
    if (fields->type == RECORD_STREAM_RACE) {
        read_stream_race(process, fields);
    } else if (fields->type == RECORD_STREAM_FLAG) {
        for (int side = 0; side < 2; side++)
            vec_push(&tables->flag_sharers,
                     (struct flag_sharer){gaps_process_id(process), (uint32_t)get_uint(fields)});
    } else {
        check->checked = (uint64_t)get_size(fields);
        check->partly_checked = (uint64_t)get_size(fields);
        check->unchecked = (uint64_t)get_size(fields);
    }
}

const struct gaps_extension gaps_stream_check_extension = {.read = read_stream_record,
                                                           .free = free};
