#include "import/gaps/gaps.h"

#include "base/arith.h"
#include "format/scanner.h"
#include "import/gaps/process.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_NAMED_CUT_PROCESSES = 4 };

static const struct {
    uint32_t first_type;
    uint32_t end_type;
    const struct gaps_extension *extension;
} extensions[GAPS_EXTENSION_COUNT] = {
    {RECORDS_STACKS, RECORDS_SYNC_CHECK, &gaps_stacks_extension},
    {RECORDS_SYNC_CHECK, RECORDS_COLLECTIVES, &gaps_sync_check_extension},
    {RECORDS_COLLECTIVES, RECORDS_DEVICES, &gaps_collectives_extension},
    {RECORDS_DEVICES, RECORDS_DEVICES_END, &gaps_devices_extension},
    {RECORDS_ORIGINS, RECORDS_HOST, &gaps_origins_extension},
    {RECORDS_HOST, RECORDS_HOST_END, &gaps_host_extension},
    {RECORDS_WATCH, RECORDS_STREAM_CHECK, &gaps_watch_extension},
    {RECORDS_STREAM_CHECK, RECORDS_INSPECT, &gaps_stream_check_extension},
    {RECORDS_INSPECT, RECORDS_END, &gaps_inspect_extension},
};

struct gaps_reader {
    struct gaps_file file;
    char *name;
    struct scanner scanner;
    VEC(struct gaps_process *) processes;
    struct pair_map process_by_id;
    struct intern_table sessions;
    uint64_t open_sessions; /* of a `record` that has not said how its program ended */
    bool saw_session_end;
    int exit_status;
    int fatal_signal; /* or 0 */
    bool trimmed;
    bool has_orphan_chunks;
};

bool gaps_recognise(const void *bytes, size_t length)
{
    return length > 0 &&
           memcmp(bytes, CHUNK_MAGIC, (size_t)min64((int64_t)length, CHUNK_MAGIC_BYTES)) == 0;
}

struct gaps_reader *gaps_reader_new(struct builder *builder, const char *name)
{
    struct gaps_reader *reader = xcalloc(1, sizeof *reader);
    reader->file.builder = builder;
    reader->name = xstrdup(name);
    builder_set_epoch(builder, 0);
    return reader;
}

/* The same run may come again, as in `cat a.gaps a.gaps`. */
static void forget_processes_if_repeated(struct gaps_reader *reader, uint64_t session)
{
    bool added;
    intern(&reader->sessions, &session, sizeof session, &added);
    if (added)
        return;
    pair_map_free(&reader->process_by_id);
    reader->process_by_id = (struct pair_map){0};
}

static void read_session(struct gaps_reader *reader, uint64_t session, struct fields *fields)
{
    struct builder *builder = reader->file.builder;
    if (fields->type == RECORD_SESSION) {
        reader->open_sessions += get_uint(fields) != 0;
        forget_processes_if_repeated(reader, session);
    } else if (fields->type == RECORD_TRIMMED) {
        reader->trimmed = builder_edit_totals(builder)->windowed = true;
    } else if (fields->type == RECORD_SESSION_END) {
        reader->open_sessions -= reader->open_sessions > 0;
        reader->saw_session_end = true;
        reader->exit_status = (int)(get_uint(fields) & UINT8_MAX);
        uint64_t signal = get_uint(fields);
        reader->fatal_signal = signal ? (int)(signal & INT8_MAX) : reader->fatal_signal;
        if (signal)
            builder_warn(builder, "the program was ended by signal %" PRIu64 " (%s)", signal,
                         strsignal((int)(signal & INT8_MAX)));
    }
}

static struct gaps_process *process_of(struct gaps_reader *reader, uint64_t id)
{
    uint32_t *index = pair_map_slot(&reader->process_by_id, id, 0);
    if (*index == NONE) {
        *index = (uint32_t)reader->processes.count;
        struct gaps_process *process = xcalloc(1, sizeof *process);
        process->file = &reader->file;
        process->id = builder_process(reader->file.builder, *index);
        process->checkpoint = UNKNOWN;
        vec_push(&reader->processes, process);
    }
    return reader->processes.at[*index];
}

/* Descriptions are numbered across chunks, so a missing chunk spoils those up to a fresh one. */
static void check_sequence(struct gaps_reader *reader, struct gaps_process *process,
                           const struct chunk_header *header)
{
    struct builder *builder = reader->file.builder;
    bool follows_hole = header->sequence != process->next_sequence;
    if (follows_hole && !reader->trimmed) {
        builder_warn(builder, "%s lacks some of its chunks", reader->name);
        builder_edit_totals(builder)->complete = false;
    }
    /* What is missing may have run at any time since the last checkpoint, or before the first. */
    if (follows_hole || process->descriptions_lost)
        builder_add_loss(builder, process->id, process->checkpoint, header->written);

    bool is_fresh = header->flags & CHUNK_FRESH;
    process->next_sequence = header->sequence + 1;
    process->descriptions_lost = !is_fresh && (follows_hole || process->descriptions_lost);
    if (is_fresh || follows_hole)
        process->descriptions.count = 0;
}

static void read_extension(struct gaps_process *process, struct fields *fields)
{
    for (size_t i = 0; i < GAPS_EXTENSION_COUNT; i++)
        if (fields->type >= extensions[i].first_type && fields->type < extensions[i].end_type)
            extensions[i].extension->read(process, fields, &process->extension_states[i]);
}

void gaps_read_record(struct gaps_process *process, struct fields *fields, bool lasting)
{
    if (fields->type != RECORD_EVENT && gaps_hold_if_early(process, fields, lasting))
        return;
    if (fields->type >= RECORDS_STACKS)
        read_extension(process, fields);
    else if (lasting)
        gaps_read_lasting(process, fields);
    else
        gaps_read_timed(process, fields);
}

static bool read_chunk(struct gaps_reader *reader, const struct chunk *chunk, struct error *error)
{
    struct chunk_cursor cursor;
    if (!scanner_open(&reader->scanner, chunk, &cursor, error))
        return false;
    bool lasting = chunk->header.flags & CHUNK_LASTING;
    struct gaps_process *process =
        chunk->header.flags & CHUNK_SESSION ? NULL : process_of(reader, chunk->header.process);
    if (process && !lasting) {
        /* Without its first chunk, a process's times cannot be placed. */
        reader->has_orphan_chunks |= !process->announced;
        if (!process->announced)
            return true;
        check_sequence(reader, process, &chunk->header);
    }

    struct fields fields = {0};
    while (!fields.malformed && !builder_failure(reader->file.builder) &&
           chunk_next_record(&cursor, &fields)) {
        if (!process)
            read_session(reader, chunk->header.process, &fields);
        else
            gaps_read_record(process, &fields, lasting);
    }
    if (builder_failure(reader->file.builder))
        return fail(error, "%s", builder_failure(reader->file.builder));
    return (!fields.malformed && !cursor.malformed) ||
           fail(error, "a record runs past the end of its chunk");
}

static bool read_chunks(struct gaps_reader *reader, bool at_end, struct error *error)
{
    struct chunk chunk;
    enum scan_result result;
    while ((result = scanner_next(&reader->scanner, at_end, &chunk, error)) == SCAN_CHUNK)
        if (!read_chunk(reader, &chunk, error))
            return false;
    return result != SCAN_FAILED;
}

bool gaps_reader_feed(struct gaps_reader *reader, const void *bytes, size_t length,
                      struct error *error)
{
    scanner_feed(&reader->scanner, bytes, length);
    return read_chunks(reader, false, error);
}

static void finish_extension(struct gaps_reader *reader, size_t index)
{
    const struct gaps_extension *extension = extensions[index].extension;
    for (size_t i = 0; i < reader->processes.count; i++) {
        struct gaps_process *process = reader->processes.at[i];
        if (process->extension_states[index] && extension->finish)
            extension->finish(process, process->extension_states[index]);
    }
}

void gaps_reader_settle(struct gaps_reader *reader)
{
    for (size_t i = 0; i < GAPS_EXTENSION_COUNT; i++)
        if (extensions[i].extension == &gaps_stacks_extension)
            finish_extension(reader, i);
}

bool gaps_reader_saw_end(const struct gaps_reader *reader)
{
    bool all_ended = reader->processes.count > 0;
    for (size_t i = 0; i < reader->processes.count; i++)
        all_ended &= reader->processes.at[i]->ended;
    return reader->open_sessions == 0 && (all_ended || reader->saw_session_end);
}

struct gaps_ending gaps_reader_ending(const struct gaps_reader *reader)
{
    struct gaps_ending ending = {false, reader->exit_status, reader->fatal_signal};
    for (size_t i = 0; i < reader->processes.count; i++)
        ending.lacks_an_end |= !reader->processes.at[i]->ended;
    return ending;
}

static void warn_of_cut_processes(struct gaps_reader *reader)
{
    static const char guesses[] =
        " (it was killed, crashed, called _exit or exec, ran out of disk, or still runs)";
    struct builder *builder = reader->file.builder;
    size_t count = 0;
    for (size_t i = 0; i < reader->processes.count; i++) {
        const struct gaps_process *process = reader->processes.at[i];
        struct process *model = builder_edit_process(builder, process->id);
        if (process->ended || !process->announced)
            continue;
        if (process->paused && !process->unfinished.count && reader->saw_session_end) {
            model->ending = ENDING_UNKNOWN;
            continue;
        }
        builder_edit_totals(builder)->complete = false;
        if (gaps_has_unfinished_operations(process))
            builder_warn(builder, "work shown as unfinished may have ended: CUPTI times none that "
                                  "was launched after a kernel that still runs");
        if (++count <= MAX_NAMED_CUT_PROCESSES)
            builder_warn(builder,
                         "process %" PRId64
                         " did not end cleanly%s, so its last moments are missing",
                         model->pid, reader->fatal_signal ? "" : guesses);
    }
    if (count > MAX_NAMED_CUT_PROCESSES)
        builder_warn(builder, "%zu more processes did not end cleanly",
                     count - MAX_NAMED_CUT_PROCESSES);
}

static void warn_of_damage(struct gaps_reader *reader)
{
    const char *lack = NULL;
    if (reader->scanner.ends_cut)
        lack = "is cut off; it was read up to its last whole chunk";
    else if (reader->scanner.skipped_bytes || reader->has_orphan_chunks)
        lack = "is damaged in places, which were skipped";
    else if (reader->open_sessions)
        lack = "has no ending: gapscope was killed or still runs, or the file is cut off";
    else if (!reader->processes.count)
        lack = "ends before its first process";
    if (!lack)
        return;
    builder_warn(reader->file.builder, "%s %s", reader->name, lack);
    builder_edit_totals(reader->file.builder)->complete = false;
}

bool gaps_reader_finish(struct gaps_reader *reader, struct error *error)
{
    if (!read_chunks(reader, true, error))
        return false;
    if (!reader->scanner.chunk_count)
        return fail(error, "it is cut off or damaged, and has no whole chunk");
    for (size_t i = 0; i < reader->processes.count; i++)
        gaps_add_unfinished(reader->processes.at[i]);
    for (size_t i = 0; i < GAPS_EXTENSION_COUNT; i++)
        finish_extension(reader, i);
    warn_of_damage(reader);
    warn_of_cut_processes(reader);
    return true;
}

void gaps_reader_free(struct gaps_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->processes.count; i++) {
        struct gaps_process *process = reader->processes.at[i];
        for (size_t j = 0; j < GAPS_EXTENSION_COUNT; j++)
            if (process->extension_states[j])
                extensions[j].extension->free(process->extension_states[j]);
        gaps_process_free(process);
    }
    vec_free(&reader->processes);
    pair_map_free(&reader->process_by_id);
    intern_free(&reader->sessions);
    pair_map_free(&reader->file.clocks);
    vec_free(&reader->file.wall_offsets);
    vec_free(&reader->file.stream_progress);
    scanner_free(&reader->scanner);
    free(reader->name);
    free(reader);
}
