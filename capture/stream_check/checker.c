#include "capture/stream_check/checker.h"

#include "base/arith.h"
#include "capture/cupti/activity_records.h"
#include "capture/stream_check/races.h"
#include "capture/sync_check/driver_queries.h"
#include "capture/sync_check/records.h"
#include "format/sync_check_records.h"

enum coverage { WHOLLY, PARTLY, NOT_AT_ALL, COVERAGES };
enum { KNOWN_FLAGS = 1024, FLAGS_LOOKED_AT = 16, NAME_BYTES = 4096 };

static struct race_finder finder;
static _Atomic uint64_t counts[COVERAGES];
static const char *graph_doubt; /* a call that may have put a wait or a signal into a graph */
static bool saw_collective;
static const struct step *graph_launch; /* while its nodes are being checked */

/* A node whose own call is not known has the launch's. */
static struct call_mark call_of(const struct checked_operation *operation)
{
    return graph_launch && !operation->call.tid ? graph_launch->call.mark : operation->call;
}

static void put_node(struct record *record, const struct checked_operation *node)
{
    put_uint(record, node->stream_id);
    const char *name = node->name ? node->name : "";
    put_bytes(record, name, strnlen(name, NAME_BYTES));
}

static void put_side(struct record *record, const struct checked_operation *operation,
                     enum access_kind kind)
{
    _Static_assert((int)ACCESS_ATOMIC == STORED_ATOMIC && (int)ACCESS_READ == STORED_READ, "");
    records_put_call(record, call_of(operation));
    put_uint(record, graph_launch ? graph_launch->ticket.lane->id : operation->stream_id);
    put_uint(record, kind);
}

static void emit_race(const struct stream_race *race)
{
    const struct checked_operation *earlier = race->earlier, *later = race->later;
    bool is_guess = earlier->is_guess || later->is_guess;
    const char *doubt = earlier->doubt ? earlier->doubt : later->doubt;
    if (saw_collective && earlier->stream.context != later->stream.context)
        doubt = "an NCCL collective";
    RECORD(record, RECORD_STREAM_RACE, 512 + 2 * NAME_BYTES);
    record_stamp(&record, call_of(later).time, 0);
    put_uint(&record, (race->work_followed ? STORED_RACE_WORK_FOLLOWED : 0) |
                          (is_guess ? STORED_RACE_GUESSED : 0));
    put_uint(&record, race->conflict.bytes.from);
    put_uint(&record, race->conflict.bytes.to - race->conflict.bytes.from);
    put_side(&record, later, race->conflict.kinds[1]);
    put_side(&record, earlier, race->conflict.kinds[0]);
    records_put_call(&record, race->event);
    put_text(&record, doubt);
    if (graph_launch) {
        put_node(&record, later);
        put_node(&record, earlier);
    }
    capture_emit(&record);
}

static void emit_flag(uint32_t stream, uint32_t other)
{
    static uint64_t known[KNOWN_FLAGS];
    uint64_t pair = (uint64_t)stream << 32 | other,
             *place = &known[(stream * 31 + other) % KNOWN_FLAGS];
    if (*place == pair)
        return;
    *place = pair;
    RECORD(record, RECORD_STREAM_FLAG, 2 * VARINT_MAX_BYTES);
    put_uint(&record, stream);
    put_uint(&record, other);
    capture_emit_lasting(&record);
}

/* No work starts before it is submitted, or ends after we have seen its end. */
static void draw(struct step *step, const struct operation_result *result)
{
    struct checked_context *context = step->ticket.lane->context;
    int64_t least = step->submitted - (int64_t)result->start;
    int64_t most = capture_now() - (int64_t)result->end;
    int64_t offset = context->clock_offset ? min64(context->clock_offset, most) : least;
    context->clock_offset = offset = max64(offset, least);
    int64_t start = max64((int64_t)result->start + offset, step->call.mark.time);
    int64_t end = max64((int64_t)result->end + offset, start);
    /* Our kernel after a blocking copy is launched only once that has returned. */
    if (step->call.role == ROLE_BLOCKING_COPY) {
        end = min64(end, step->returned);
        start = min64(start, end);
    }
#define PLACE(activity)                                                                            \
    ((activity).start = (uint64_t)start, (activity).end = (uint64_t)end,                           \
     (activity).correlationId = step->correlation, (activity).deviceId = context->identity.device, \
     (activity).contextId = context->identity.id, (activity).streamId = step->ticket.lane->id)
    if (step->work.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        PLACE(step->work.kernel);
    else if (step->work.kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        PLACE(step->work.copy);
    else if (step->work.kind == CUPTI_ACTIVITY_KIND_MEMSET)
        PLACE(step->work.memset);
    else
        PLACE(step->work.graph);
    activity_emit((const CUpti_Activity *)&step->work);
}

static bool may_signal_the_host(const struct footprint *footprint)
{
    for (int kind = ACCESS_WRITE; kind < ACCESS_KINDS; kind++) {
        const struct run_list *runs = &footprint->runs[kind];
        for (size_t i = 0, looks = 0; i < runs->count && looks < FLAGS_LOOKED_AT; i++) {
            if (runs->at[i].to - runs->at[i].from > FLAG_BYTES)
                continue;
            looks++;
            struct copy_end word = {CU_MEMORYTYPE_UNIFIED, host_buffer_flat(runs->at[i].from, 1)};
            enum memory_place place = driver_place_of(&word);
            if (place == PLACE_PINNED || place == PLACE_MANAGED)
                return true;
        }
    }
    return false;
}

static void follow_as(const struct step *step, enum call_role role)
{
    struct ordering_call call = step->call;
    call.role = role;
    races_follow(&finder, &call);
}

/* They go in as an operation of their own, so that only their races are in doubt. */
static void add_guesses(struct step *step, uint32_t changed)
{
    struct footprint guessed = {0};
    for (uint32_t i = 0; i < step->guesses.count; i++) {
        struct byte_run run = {step->guesses.addresses[i],
                               step->guesses.addresses[i] + GUESSED_BYTES};
        if (!footprint_touches(&step->footprint, run))
            footprint_add(&guessed, run, changed >> i & 1 ? ACCESS_WRITE : ACCESS_READ);
    }
    if (footprint_size(&guessed) == 0)
        return;
    footprint_settle(&guessed);
    step->footprint.is_partial = true;
    races_add(&finder, (struct checked_operation){.stream = step->call.stream,
                                                  .stream_id = step->ticket.lane->id,
                                                  .call = step->call.mark,
                                                  .footprint = guessed,
                                                  .is_guess = true});
}

static void emit_flag_of_graph(uint32_t branch, uint32_t other)
{
    (void)branch, (void)other;
    emit_flag(graph_launch->ticket.lane->id, graph_launch->ticket.lane->id);
}

static void check_nodes(struct step *step)
{
    static struct race_finder of_nodes;
    of_nodes.on_race = emit_race;
    of_nodes.on_flag = emit_flag_of_graph;
    for (size_t i = 0; i < step->graph.count; i++)
        step->graph.nodes[i].operation.doubt = graph_doubt;
    graph_launch = step;
    graph_find_races(&step->graph, &of_nodes);
    graph_launch = NULL;
}

static void check_operation(struct step *step)
{
    struct operation_result result = {0};
    if (step->ticket.memory)
        result = ticket_redeem(&step->ticket, &step->footprint, &step->graph);
    if (result.serial && step->work.kind)
        draw(step, &result);
    bool is_graph = step->call.role == ROLE_GRAPH_LAUNCH;
    saw_collective |= step->is_collective;

    if (step->graph.count && !step->is_collective)
        check_nodes(step);
    /* CUDA runs the launches of one graph in turn, in whichever streams they are. */
    if (is_graph)
        follow_as(step, ROLE_STREAM_WAIT_EVENT);
    if (is_graph && graph_doubt) {
        races_doubt(&finder, NULL, graph_doubt);
        step->ticket.lane->doubt = graph_doubt;
    }
    footprint_settle(&step->footprint);
    /* A kernel of which nothing was heard may not have been patched. */
    step->footprint.is_partial |= footprint_size(&step->footprint) == 0;
    if (result.serial && step->ticket.scratch)
        add_guesses(step, result.changed_guesses);
    counts[step->is_collective || !result.serial ? NOT_AT_ALL
           : step->footprint.is_partial          ? PARTLY
                                                 : WHOLLY]++;
    bool signals = step->may_poll && may_signal_the_host(&step->footprint);
    races_add(&finder, (struct checked_operation){step->call.stream, step->ticket.lane->id,
                                                  step->call.mark, step->footprint, step->may_poll,
                                                  step->ticket.lane->doubt, false, NULL});
    step->footprint = (struct footprint){0};
    if (signals)
        races_doubt(&finder, &step->call.stream, "a word that a kernel wrote to host memory");
    if ((is_graph || step->call.role == ROLE_WORK) && step->call.objects[0]) {
        step->call.mark = (struct call_mark){0};
        follow_as(step, ROLE_RECORD_EVENT);
    }
}

void checker_take(struct step *step)
{
    finder.on_race = emit_race;
    finder.on_flag = emit_flag;
    enum call_role role = step->call.role;
    if (step->has_failed) {
        if (step->ticket.memory)
            ticket_redeem(&step->ticket, &step->footprint, &step->graph);
        return;
    }
    const struct run_list *allocated = &step->allocated.runs[ACCESS_WRITE];
    for (size_t i = 0; i < allocated->count; i++)
        races_forget_memory(&finder, allocated->at[i]);
    if (role == ROLE_PEER_COPY)
        races_follow(&finder, &step->call);
    if (step->is_operation)
        check_operation(step);
    if (!step->is_operation || role == ROLE_BLOCKING_COPY || role == ROLE_PEER_COPY)
        races_follow(&finder, &step->call);

    if (step->tells_the_host)
        races_doubt(&finder, &step->call.stream, step->name);
    /* CUDA's guide has listed pinning memory among the calls that order all streams. */
    if (role == ROLE_UNKNOWN || role == ROLE_UNFOLLOWED_ORDER || role == ROLE_ALLOCATE_HOST ||
        role == ROLE_REGISTER_HOST)
        races_doubt(&finder, NULL, step->name);
    if ((role == ROLE_STREAM_AWAIT || role == ROLE_UNFOLLOWED_ORDER) && step->ticket.lane)
        step->ticket.lane->doubt = step->name;
    if (role == ROLE_UNKNOWN || role == ROLE_ORDERING_NODE)
        graph_doubt = step->name;
    if (role == ROLE_END_CONTEXT || role == ROLE_FREE_HOST || role == ROLE_GREEN_CONTEXT)
        races_forget_all(&finder);
}

void checker_note_unseen_launch(void)
{
    counts[NOT_AT_ALL]++;
}

void checker_emit_counts(void)
{
    static uint64_t last_total = UINT64_MAX;
    uint64_t total = 0;
    RECORD(record, RECORD_STREAM_COUNTS, COVERAGES * VARINT_MAX_BYTES);
    for (int i = 0; i < COVERAGES; i++) {
        uint64_t count = counts[i];
        total += count;
        put_uint(&record, count);
    }
    if (total != last_total && capture_emit(&record))
        last_total = total;
}
