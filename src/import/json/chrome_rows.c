#include "import/json/chrome_rows.h"

#include "base/arith.h"
#include "import/overhead.h"
#include "model/build/ranks/calls.h"

#define HOUR INT64_C(3600000000000)

/* A word's key is its number above this, where no real pid or tid is. */
#define FIRST_WORD_KEY (INT64_MIN + 1)

uint32_t chrome_string(struct chrome_rows *rows, const struct json_record *record,
                       enum json_field field)
{
    return builder_string(rows->builder, json_text(record, field), json_length(record, field));
}

static bool is_word(int64_t key)
{
    return key < FIRST_WORD_KEY + NONE;
}

static int64_t key_of(struct chrome_rows *rows, const struct json_record *event,
                      enum json_field field)
{
    int64_t number = json_integer(event, field);
    if (!is_word(number))
        return number;
    return FIRST_WORD_KEY +
           intern(&rows->words, json_text(event, field), json_length(event, field), NULL);
}

static uint32_t group_of(struct chrome_rows *rows, int64_t key)
{
    uint32_t *group = pair_map_slot(&rows->group_index, (uint64_t)key, 0);
    if (*group == NONE) {
        *group = (uint32_t)rows->groups.count;
        vec_push(&rows->groups,
                 (struct chrome_group){.key = key, .rank = UNKNOWN, .process = NONE});
    }
    return *group;
}

uint32_t chrome_row_of(struct chrome_rows *rows, const struct json_record *event)
{
    int64_t pid = key_of(rows, event, FIELD_PID);
    int64_t tid = key_of(rows, event, FIELD_TID);
    if (rows->rows.count > 0) {
        const struct chrome_row *last = &rows->rows.at[rows->last_row];
        if (last->key == tid && rows->groups.at[last->group].key == pid)
            return rows->last_row;
    }
    uint32_t *row = pair_map_slot(&rows->row_index, (uint64_t)pid, (uint64_t)tid);
    if (*row == NONE) {
        *row = (uint32_t)rows->rows.count;
        uint32_t group = group_of(rows, pid);
        vec_push(&rows->rows, (struct chrome_row){.key = tid, .group = group, .thread = NONE});
    }
    return rows->last_row = *row;
}

uint32_t chrome_process(struct chrome_rows *rows, uint32_t index)
{
    struct chrome_group *group = &rows->groups.at[index];
    if (group->process == NONE)
        group->process = builder_process(rows->builder, group->key);
    return group->process;
}

uint32_t chrome_thread(struct chrome_rows *rows, uint32_t index)
{
    struct chrome_row *row = &rows->rows.at[index];
    if (row->thread == NONE)
        row->thread = builder_thread(rows->builder, chrome_process(rows, row->group), row->key);
    return row->thread;
}

uint32_t chrome_device(struct chrome_rows *rows, int64_t ordinal)
{
    uint32_t device = builder_device(rows->builder, ordinal, NULL);
    return *pair_map_slot(&rows->devices, (uint64_t)ordinal, 0) = device;
}

uint64_t chrome_correlation(const struct chrome_rows *rows, const struct json_record *event,
                            enum json_field field)
{
    int64_t id = json_integer(event, field);
    return id > 0 ? (uint64_t)id + ((uint64_t)rows->cycle << 40) : 0;
}

struct timing chrome_timing(struct chrome_rows *rows, const struct json_record *event)
{
    int64_t duration = json_nanoseconds(event, FIELD_DURATION);
    struct timing timing = {.start = json_nanoseconds(event, FIELD_TIME),
                            .correlation = chrome_correlation(rows, event, FIELD_CORRELATION)};
    if (timing.start != UNKNOWN &&
        __builtin_add_overflow(timing.start, rows->time_shift, &timing.start))
        timing.start = UNKNOWN;
    if (timing.start == UNKNOWN || duration == UNKNOWN ||
        __builtin_add_overflow(timing.start, duration, &timing.end))
        timing.end = UNKNOWN;
    if (timing.start < MAX_TIME)
        rows->latest = max64(rows->latest, timing.start);
    return timing;
}

void chrome_add_call(struct chrome_rows *rows, uint32_t row, uint32_t shape, struct timing timing)
{
    builder_add_host(rows->builder, chrome_thread(rows, row), shape, timing);
    uint32_t process = rows->groups.at[rows->rows.at[row].group].process;
    if (rows->caller == NONE)
        rows->caller = process;
    rows->has_several_callers |= process != rows->caller;
}

void chrome_hold(struct chrome_rows *rows, struct chrome_place place, struct chrome_held held)
{
    held.place = intern(&rows->places, &place, sizeof place, NULL);
    vec_push(&rows->held, held);
}

/* Where no process calls CUDA, the GPU's work goes to the first with any events. */
static uint32_t default_process(struct chrome_rows *rows)
{
    for (size_t i = 0; i < rows->groups.count && rows->caller == NONE; i++)
        rows->caller = rows->groups.at[i].process;
    if (rows->caller == NONE)
        rows->caller = chrome_process(rows, group_of(rows, 0));
    return rows->caller;
}

struct resolved_place {
    uint32_t process;
    uint32_t device;
    uint32_t stream;
    bool is_ambiguous; /* its correlation ids could be any process's */
};

static struct resolved_place resolve(struct chrome_rows *rows, uint32_t id,
                                     struct pair_map *streams)
{
    struct chrome_place place;
    memcpy(&place, intern_key(&rows->places, id), sizeof place);
    bool lacks_pid = is_word(place.pid); /* UNKNOWN, or a number that would pass for a word */
    struct resolved_place resolved = {
        .process =
            lacks_pid ? default_process(rows) : chrome_process(rows, group_of(rows, place.pid)),
        .device = NONE,
        .stream = NONE,
        .is_ambiguous = lacks_pid && rows->has_several_callers};
    if (place.device == UNKNOWN)
        return resolved;
    resolved.device = chrome_device(rows, place.device);
    if (place.stream == UNKNOWN)
        return resolved;
    /* Stream numbers are unique in a process, and not every event names the context. */
    uint32_t *stream = pair_map_slot(streams, (uint64_t)resolved.process << 32 | resolved.device,
                                     (uint64_t)place.stream);
    if (*stream == NONE)
        *stream = builder_stream(rows->builder, resolved.process, resolved.device,
                                 max64(0, place.context), place.stream);
    resolved.stream = *stream;
    return resolved;
}

static void release(struct builder *builder, struct chrome_held held,
                    const struct resolved_place *place)
{
    struct call_detail detail = call_detail_of(held.timing.correlation);
    switch ((enum held_kind)held.kind) {
    case HELD_OP:
        builder_add_op(builder, place->stream, held.shape, held.timing);
        if (held.value)
            builder_add_collective(
                builder, (struct collective_call){held.timing.start, place->process, NONE,
                                                  (uint32_t)held.value - 1, 0, place->stream});
        break;
    case HELD_OVERHEAD:
        builder_add_host(builder, builder_thread(builder, place->process, WHOLE_PROCESS_TID),
                         held.shape, held.timing);
        break;
    case HELD_DETAIL:
        detail.record = (uint64_t)held.value;
        detail.stream = place->stream;
        detail.device = place->device;
        if (detail.correlation != 0)
            builder_add_call_detail(builder, place->process, detail);
        break;
    case HELD_MEMORY_LEVEL:
        counters_add_allocation(builder_counters(builder),
                                (struct allocation){.time = held.timing.start,
                                                    .address = 1,
                                                    .bytes = held.value,
                                                    .process = place->process,
                                                    .device = place->device});
        break;
    }
}

/* A word has a small number to stand for it, and is the name unless metadata gave one. */
static void apply_name(struct chrome_rows *rows, int64_t key, uint32_t given, int64_t *id,
                       uint32_t *name)
{
    *name = given;
    if (!is_word(key))
        return;
    *id = key - FIRST_WORD_KEY + 1;
    if (given == NO_STRING)
        *name =
            builder_text(rows->builder, intern_key(&rows->words, (uint32_t)(key - FIRST_WORD_KEY)));
}

static void apply_names(struct chrome_rows *rows)
{
    for (size_t i = 0; i < rows->groups.count; i++) {
        const struct chrome_group *group = &rows->groups.at[i];
        if (group->process == NONE)
            continue;
        struct process *process = builder_edit_process(rows->builder, group->process);
        apply_name(rows, group->key, group->name, &process->pid, &process->name);
        process->rank = group->rank;
    }
    for (size_t i = 0; i < rows->rows.count; i++) {
        const struct chrome_row *row = &rows->rows.at[i];
        if (row->thread == NONE)
            continue;
        struct thread *thread = builder_edit_thread(rows->builder, row->thread);
        apply_name(rows, row->key, row->name, &thread->tid, &thread->name);
    }
}

void chrome_release(struct chrome_rows *rows, bool zero_is_untimed)
{
    VEC(struct resolved_place) places = {0};
    struct pair_map streams = {0};
    vec_resize(&places, intern_count(&rows->places));
    for (uint32_t id = 0; id < places.count; id++)
        places.at[id] = resolve(rows, id, &streams);

    bool unlinked = false;
    for (size_t i = 0; i < rows->held.count; i++) {
        struct chrome_held held = rows->held.at[i];
        const struct resolved_place *place = &places.at[held.place];
        if (zero_is_untimed && held.kind == HELD_OP && held.timing.start == rows->time_shift &&
            (held.timing.end == rows->time_shift || rows->latest - rows->time_shift > HOUR))
            held.timing.end = UNKNOWN;
        if (place->is_ambiguous)
            held.timing.correlation = 0;
        unlinked |= place->is_ambiguous;
        release(rows->builder, held, place);
    }
    if (unlinked)
        builder_warn(rows->builder, "a merged JSON trace does not say which process launched what: "
                                    "open the ranks' own files to get causes");
    apply_names(rows);
    vec_free(&places);
    pair_map_free(&streams);
}

void chrome_rows_free(struct chrome_rows *rows)
{
    stack_writer_free(&rows->stacks);
    intern_free(&rows->words);
    intern_free(&rows->places);
    pair_map_free(&rows->group_index);
    pair_map_free(&rows->row_index);
    pair_map_free(&rows->devices);
    vec_free(&rows->groups);
    vec_free(&rows->rows);
    vec_free(&rows->held);
}
