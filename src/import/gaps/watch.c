/* Reads the standstills and the watched steps of a .gaps file. */
#include "format/watch_records.h"
#include "import/gaps/extension.h"

/* Sums of many such values must not overflow. */
#define MAX_VALUE (INT64_C(1) << 52)

static int64_t get_value(struct fields *fields)
{
    return (int64_t)(get_uint(fields) % MAX_VALUE);
}

static struct watch_tables *tables_of(const struct gaps_process *process)
{
    return builder_watch(gaps_builder(process));
}

/* The process's, or NULL. */
static struct standing_process *standstill_of(const struct gaps_process *process)
{
    struct watch_tables *tables = tables_of(process);
    for (size_t i = tables->standstills.count; i-- > 0;)
        if (tables->standstills.at[i].process == gaps_process_id(process))
            return &tables->standstills.at[i];
    return NULL;
}

static void read_resumed(struct gaps_process *process, struct fields *fields)
{
    (void)fields;
    uint32_t id = gaps_process_id(process);
    if (!standstill_of(process))
        return;
    vec_keep(&tables_of(process)->standstills, each, each->process != id);
    vec_keep(&tables_of(process)->standing_threads, each, each->process != id);
}

static void read_standstill(struct gaps_process *process, struct fields *fields)
{
    read_resumed(process, fields);
    struct standing_process standstill = {.time = gaps_time(process, fields->time),
                                          .length = get_value(fields),
                                          .process = gaps_process_id(process)};
    vec_push(&tables_of(process)->standstills, standstill);
}

static void read_thread(struct gaps_process *process, struct fields *fields)
{
    struct standing_thread thread = {.process = gaps_process_id(process)};
    thread.thread = gaps_thread(process, get_uint(fields));
    thread.stack = gaps_stack(process, get_uint(fields));
    thread.blocked = gaps_get_blocked(fields);
    if (standstill_of(process))
        vec_push(&tables_of(process)->standing_threads, thread);
}

static void read_gpu(struct gaps_process *process, struct fields *fields)
{
    uint64_t stored = get_uint(fields);
    if (standstill_of(process))
        standstill_of(process)->gpu = stored == STORED_GPU_IDLE   ? GPU_IDLE
                                      : stored == STORED_GPU_BUSY ? GPU_BUSY
                                                                  : GPU_STATE_UNKNOWN;
}

static void read_last_collective(struct gaps_process *process, struct fields *fields)
{
    struct standing_process *standstill = standstill_of(process);
    get_uint(fields);
    uint64_t operation = get_uint(fields);
    get_uint(fields);
    get_uint(fields);
    if (standstill && operation < COLLECTIVE_OPERATION_COUNT) {
        standstill->last_collective = (uint32_t)operation;
        standstill->last_number = (uint32_t)get_uint(fields);
    }
}

static void read_stretch(struct gaps_process *process, struct fields *fields)
{
    struct watched_stretch stretch = {.start = gaps_time(process, fields->time),
                                      .process = gaps_process_id(process)};
    stretch.end = gaps_time_plus(process, fields->time, get_value(fields));
    int64_t *const values[] = {&stretch.first_step, &stretch.steps,      &stretch.mean,
                               &stretch.longest,    &stretch.slow_steps, &stretch.slow_excess,
                               &stretch.in_calls};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        *values[i] = get_value(fields);
    stretch.loop = (uint32_t)get_uint(fields);
    stretch.stack = gaps_stack(process, get_uint(fields));
    if (stretch.steps > 0)
        vec_push(&tables_of(process)->stretches, stretch);
}

static struct watched_period get_period(struct gaps_process *process, struct fields *fields)
{
    struct watched_period period = {.start = gaps_time(process, fields->time),
                                    .process = gaps_process_id(process)};
    period.end = gaps_time_plus(process, fields->time, get_value(fields));
    period.steps = get_value(fields);
    period.thread = gaps_thread(process, get_uint(fields));
    return period;
}

static void read_detail(struct gaps_process *process, struct fields *fields)
{
    struct watched_period detail = get_period(process, fields);
    if (detail.steps > 0)
        vec_push(&tables_of(process)->details, detail);
}

/* It begins as a period does, with the step's number in place of a count. */
static void read_slow_step(struct gaps_process *process, struct fields *fields)
{
    struct watched_slow_step slow = {.own = get_period(process, fields)};
    slow.index = slow.own.steps;
    slow.own.steps = 1;
    slow.usual = get_value(fields);
    slow.excess = get_value(fields);
    slow.before = slow.own;
    slow.before.steps = get_value(fields);
    slow.before.start = gaps_time_plus(process, fields->time, -get_value(fields));
    slow.before.end = slow.own.start;
    int64_t *const values[] = {&slow.in_calls, &slow.usual_in_calls, &slow.launches,
                               &slow.usual_launches, &slow.longest_call};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        *values[i] = get_value(fields);
    slow.call_stack = gaps_stack(process, get_uint(fields));
    slow.call_name = gaps_string(process, get_bytes(fields));
    slow.extra_stack = gaps_stack(process, get_uint(fields));
    vec_push(&tables_of(process)->slow_steps, slow);
}

static void read_record(struct gaps_process *process, struct fields *fields, void **state)
{
    static void (*const readers[])(struct gaps_process *, struct fields *) = {
        [RECORD_STANDSTILL] = read_standstill, [RECORD_STANDING_THREAD] = read_thread,
        [RECORD_STANDING_GPU] = read_gpu,      [RECORD_LAST_COLLECTIVE] = read_last_collective,
        [RECORD_RESUMED] = read_resumed,       [RECORD_STRETCH] = read_stretch,
        [RECORD_SLOW_STEP] = read_slow_step,   [RECORD_DETAIL] = read_detail,
    };
    (void)state;
    if (fields->type < COUNT_OF(readers) && readers[fields->type])
        readers[fields->type](process, fields);
}

const struct gaps_extension gaps_watch_extension = {.read = read_record};
