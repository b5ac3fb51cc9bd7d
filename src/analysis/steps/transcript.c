#include "analysis/steps/transcript.h"

#include "analysis/events.h"
#include "analysis/steps/tuning.h"
#include "analysis/steps/watched_loops.h"
#include "base/merge.h"
#include "base/sort.h"

/* The kinds of key in transcript.symbols besides those of single operations. */
enum { KEY_SYNC = EVENT_KIND_COUNT, KEY_GRAPH_NODES };

static uint32_t symbol_for(struct transcript *transcript, uint64_t what, uint32_t device,
                           uint32_t key_kind, struct symbol symbol)
{
    uint32_t *number = pair_map_slot(&transcript->symbols, what, (uint64_t)device << 8 | key_kind);
    if (*number == NONE) {
        *number = (uint32_t)transcript->sequence.symbols.count;
        vec_push(&transcript->sequence.symbols, symbol);
        vec_push(&transcript->uses, 0);
    }
    return *number;
}

static enum symbol_kind kind_of_shape(const struct shape *shape)
{
    if (shape->kind == EVENT_KERNEL || shape->kind == EVENT_GRAPH)
        return shape->kind == EVENT_GRAPH || shape->flags & SHAPE_GRAPH_NODE ? SYMBOL_GRAPH
                                                                             : SYMBOL_KERNEL;
    if (shape->kind == EVENT_COPY && shape->direction == COPY_HOST_TO_DEVICE)
        return SYMBOL_UPLOAD;
    bool downloads = shape->kind == EVENT_COPY && shape->direction == COPY_DEVICE_TO_HOST;
    return downloads ? SYMBOL_READ_BACK : SYMBOL_MEMORY;
}

static uint32_t symbol_of_op(struct transcript *transcript, const struct trace *trace, uint32_t op)
{
    struct shape_symbol *known = &transcript->of_shape.at[trace->shape.at[op]];
    uint32_t device = trace_op_stream(trace, op)->device;
    if (known->transcript != transcript->number || known->device != device) {
        const struct shape *shape = trace_shape(trace, op);
        struct symbol symbol = {.size = 1, .kind = kind_of_shape(shape)};
        if (shape->kind == EVENT_KERNEL && trace_launch(trace, op) == NONE)
            symbol.kind = SYMBOL_KERNEL;
        uint64_t what = symbol_computes(&symbol) ? shape->name : shape->direction;
        *known = (struct shape_symbol){transcript->number, device,
                                       symbol_for(transcript, what, device, shape->kind, symbol)};
    }
    transcript->sequence.symbols.at[known->symbol].gpu_time += (double)trace_duration(trace, op);
    return known->symbol;
}

/* The branches of a graph start in any order, so it is known by the sum of its nodes' names. */
static uint32_t symbol_of_nodes(struct transcript *transcript, const struct trace *trace,
                                uint32_t first)
{
    struct symbol symbol = {.kind = SYMBOL_MEMORY};
    uint64_t names = 0;
    double gpu_time = 0;
    for (uint32_t op = first; op != NONE; op = trace->next_of_launch.at[op]) {
        names += gram_extend(0, 1, trace_shape(trace, op)->name);
        gpu_time += (double)trace_duration(trace, op);
        symbol.size++;
        symbol.kind = op_computes(trace, op) ? SYMBOL_GRAPH : symbol.kind;
    }
    uint32_t number = symbol_for(transcript, names, trace_op_stream(trace, first)->device,
                                 KEY_GRAPH_NODES, symbol);
    transcript->sequence.symbols.at[number].gpu_time += gpu_time;
    return number;
}

/* NONE for a call that neither launches nor syncs. */
static uint32_t symbol_of_event(struct transcript *transcript, const struct trace *trace,
                                uint32_t event)
{
    if (trace_is_op(trace, event))
        return symbol_of_op(transcript, trace, event);
    uint32_t op = trace_first_op(trace, event);
    if (op != NONE)
        return trace->next_of_launch.at[op] == NONE ? symbol_of_op(transcript, trace, op)
                                                    : symbol_of_nodes(transcript, trace, op);
    if (!call_is_sync(call_class_of(trace, event)))
        return NONE;
    return symbol_for(transcript, 0, 0, KEY_SYNC,
                      (struct symbol){.size = 1, .kind = SYMBOL_READ_BACK});
}

static bool launches_are_known(const struct process_lanes *lanes)
{
    size_t launched = 0;
    size_t all = 0;
    for (size_t i = 0; i < lanes->streams.count; i++) {
        const struct lane *lane = &lanes->trace->lanes.at[lanes->streams.at[i]];
        all += lane->count;
        for (uint32_t op = lane->first; op < lane_stop(lane); op++)
            launched += trace_launch(lanes->trace, op) != NONE;
    }
    return 2 * launched > all;
}

void transcribe(struct transcript *transcript, const struct process_lanes *lanes)
{
    const struct trace *trace = lanes->trace;
    struct sequence *sequence = &transcript->sequence;
    sequence->items.count = sequence->symbols.count = transcript->uses.count = 0;
    sequence->start = trace->start.at;
    sequence->end = trace->end.at;
    sequence->cut_off =
        trace->totals.windowed || trace->processes.at[lanes->process].ending == ENDING_CUT;
    sequence->has_layers = process_framework(trace, lanes->process) >= FIRST_ARRAY_FRAMEWORK;
    pair_map_free(&transcript->symbols);
    vec_resize(&transcript->of_shape, trace->shapes.count);
    transcript->number++;

    bool by_calls = launches_are_known(lanes);
    const lane_list *sources = by_calls ? &lanes->calls : &lanes->streams;
    struct merge merge = {.times = trace->start.at};
    for (size_t i = 0; i < sources->count; i++) {
        const struct lane *lane = &trace->lanes.at[sources->at[i]];
        merge_add(&merge, lane->first, lane_stop(lane));
    }
    call_runs tuning = find_tuning_calls(lanes);
    struct watched_loop watched = watched_main_loop(trace, lanes->process);
    sequence->tuning_launches = 0;
    bool loaded = false;
    for (uint32_t event, last_lane = NONE; (event = merge_next(&merge)) != NONE;) {
        if (trace->start.at[event] < watched.start || trace->start.at[event] >= watched.end)
            continue;
        if (tuning.count && runs_hold(&tuning, event)) {
            sequence->tuning_launches += trace_first_op(trace, event) != NONE;
            continue;
        }
        uint32_t symbol = symbol_of_event(transcript, trace, event);
        if (symbol == NONE) {
            loaded = loaded || call_class_of(trace, event) == CALL_LOAD;
            continue;
        }
        bool handover = by_calls && last_lane != NONE && trace->lane.at[event] != last_lane;
        vec_push(&sequence->items, (struct item){symbol, loaded, handover, event});
        loaded = false;
        transcript->uses.at[symbol]++;
        last_lane = trace->lane.at[event];
    }
    for (size_t i = 0; i < sequence->symbols.count; i++)
        sequence->symbols.at[i].gpu_time /= transcript->uses.at[i];
    vec_free(&merge.heap);
    vec_free(&tuning);
}

bool threads_are_peers(const struct transcript *transcript, const struct process_lanes *lanes)
{
    const struct sequence *sequence = &transcript->sequence;
    struct lane busiest[2] = {{0}};
    for (size_t i = 0; i < lanes->calls.count; i++) {
        const struct lane *lane = &lanes->trace->lanes.at[lanes->calls.at[i]];
        if (lane->count > busiest[1].count)
            busiest[1] = lane->count > busiest[0].count ? busiest[0] : *lane;
        if (lane->count > busiest[0].count)
            busiest[0] = *lane;
    }
    VEC(double) counts = {0}; /* by symbol, for each of the two */
    double totals[2] = {0};
    vec_resize(&counts, 2 * sequence->symbols.count);
    for (uint32_t i = 0; busiest[1].count && i < sequence->items.count; i++) {
        struct item item = sequence->items.at[i];
        for (int side = 0; side < 2 && symbol_computes(symbol_at(sequence, i)); side++) {
            if (item.event - busiest[side].first < busiest[side].count) {
                counts.at[(size_t)2 * item.symbol + (size_t)side]++;
                totals[side]++;
            }
        }
    }
    double shared = 0;
    for (size_t i = 0; totals[0] > 0 && totals[1] > 0 && i < sequence->symbols.count; i++) {
        double first = counts.at[2 * i] / totals[0];
        double second = counts.at[2 * i + 1] / totals[1];
        shared += first < second ? first : second;
    }
    vec_free(&counts);
    return shared >= 0.85;
}

DEFINE_SORT_BY(sort_by_event, struct item, event)

void group_by_thread(struct transcript *transcript)
{
    struct sequence *sequence = &transcript->sequence;
    sort_by_event(sequence->items.at, sequence->items.count);
    for (size_t i = 0; i < sequence->items.count; i++)
        sequence->items.at[i].handover = false;
}

void transcript_free(struct transcript *transcript)
{
    vec_free(&transcript->sequence.items);
    vec_free(&transcript->sequence.symbols);
    pair_map_free(&transcript->symbols);
    vec_free(&transcript->of_shape);
    vec_free(&transcript->uses);
}
