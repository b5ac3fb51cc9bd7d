#include "model/hazards.h"

#include "base/intern.h"
#include "base/sort.h"
#include "model/lanes.h"

DEFINE_SORT_BY(sort_hazards, struct hazard, time)

void hazard_tables_visit(struct hazard_tables *tables, vec_visitor *visit, void *context)
{
    vec_visit(&tables->hazards, visit, context);
    vec_visit(&tables->checks, visit, context);
    vec_visit(&tables->stream_checks, visit, context);
    vec_visit(&tables->flag_sharers, visit, context);
}

static void place_call(struct hazard_call *call, uint32_t process,
                       const struct placement *placement)
{
    call->time = placement_time(placement, process, call->time);
}

/* Each checked launch of a graph tells again of the same two nodes, by the calls that made them. */
static void drop_repeats(struct hazard_tables *tables)
{
    struct hazard *all = tables->hazards.at;
    struct pair_map seen = {0};
    size_t count = 0;
    for (size_t i = 0; i < tables->hazards.count; i++) {
        const struct hazard *race = &all[i];
        uint64_t pair =
            (uint64_t)race->time * UINT64_C(0x9E3779B97F4A7C15) + (uint64_t)race->copy_call.time;
        uint32_t *first = race->later.branch && race->time != race->copy_call.time
                              ? pair_map_slot(&seen, race->thread, pair)
                              : NULL;
        if (first && *first != NONE)
            continue;
        if (first)
            *first = true;
        all[count++] = *race;
    }
    tables->hazards.count = count;
    pair_map_free(&seen);
}

void hazard_tables_place(struct hazard_tables *placed, const struct hazard_tables *staged,
                         const struct placement *placement)
{
    struct pair_map sharers = {0};
    for (size_t i = 0; i < staged->flag_sharers.count; i++) {
        struct flag_sharer sharer = staged->flag_sharers.at[i];
        *pair_map_slot(&sharers, sharer.process, sharer.stream) = true;
        vec_push(&placed->flag_sharers, sharer);
    }
    for (size_t i = 0; i < staged->hazards.count; i++) {
        struct hazard hazard = staged->hazards.at[i];
        hazard.time = placement_time(placement, hazard.process, hazard.time);
        if (!placement_keeps(placement, hazard.time))
            continue;
        place_call(&hazard.copy_call, hazard.process, placement);
        place_call(&hazard.event_call, hazard.process, placement);
        place_call(&hazard.missed_wait, hazard.process, placement);
        hazard.may_be_flagged =
            hazard.kind == HAZARD_BETWEEN_STREAMS &&
            pair_map_get(&sharers, hazard.process, hazard.earlier.stream) != NONE &&
            pair_map_get(&sharers, hazard.process, hazard.later.stream) != NONE;
        vec_push(&placed->hazards, hazard);
    }
    pair_map_free(&sharers);
    sort_hazards(placed->hazards.at, placed->hazards.count);
    drop_repeats(placed);
    for (size_t i = 0; i < staged->checks.count; i++)
        vec_push(&placed->checks, staged->checks.at[i]);
    for (size_t i = 0; i < staged->stream_checks.count; i++)
        vec_push(&placed->stream_checks, staged->stream_checks.at[i]);
}

struct sync_check sync_check_totals(const struct hazard_tables *tables)
{
    struct sync_check total = {.process = NONE};
    for (size_t i = 0; i < tables->checks.count; i++) {
        total.guarded += tables->checks.at[i].guarded;
        total.unguarded += tables->checks.at[i].unguarded;
    }
    return total;
}

struct stream_check stream_check_totals(const struct hazard_tables *tables)
{
    struct stream_check total = {0};
    for (size_t i = 0; i < tables->stream_checks.count; i++) {
        total.checked += tables->stream_checks.at[i].checked;
        total.partly_checked += tables->stream_checks.at[i].partly_checked;
        total.unchecked += tables->stream_checks.at[i].unchecked;
    }
    return total;
}

size_t stream_race_count(const struct hazard_tables *tables)
{
    size_t count = 0;
    for (size_t i = 0; i < tables->hazards.count; i++)
        count += tables->hazards.at[i].kind == HAZARD_BETWEEN_STREAMS;
    return count;
}

const char *hazard_kind_name(enum hazard_kind kind)
{
    static const char *const names[HAZARD_KIND_COUNT] = {
        [HAZARD_READ_OF_DESTINATION] = "read of a download's destination",
        [HAZARD_WRITE_TO_DESTINATION] = "write to a download's destination",
        [HAZARD_WRITE_TO_SOURCE] = "write to an upload's source",
        [HAZARD_BETWEEN_STREAMS] = "race between streams",
    };
    return names[kind];
}

uint32_t hazard_call_event(const struct trace *trace, const struct hazard_call *call)
{
    if (call->thread == NONE || call->time == UNKNOWN)
        return NONE;
    struct lane_span calls = trace->threads.at[call->thread].lanes[LANE_CALLS];
    return calls.count ? lane_event_at(trace, &trace->lanes.at[calls.first], call->time) : NONE;
}

uint32_t hazard_call_work(const struct trace *trace, const struct hazard_call *call)
{
    uint32_t event = hazard_call_event(trace, call);
    uint32_t op = event == NONE ? NONE : trace_first_op(trace, event);
    return op == NONE ? event : op;
}

const char *racing_side_name(const struct trace *trace, const struct hazard_call *call,
                             struct racing_side side)
{
    if (side.name != NO_STRING)
        return trace_string(trace, trace->short_names.at[side.name]);
    uint32_t work = hazard_call_work(trace, call);
    return work == NONE ? NULL : trace_short_name(trace, work);
}

static const struct frame *next_user_frame(const struct trace *trace, uint32_t stack,
                                           uint32_t *depth)
{
    while (*depth < stack_depth(trace, stack)) {
        const struct frame *frame = stack_frame(trace, stack, (*depth)++);
        if (frame->flags & FRAME_USER)
            return frame;
    }
    return NULL;
}

uint32_t racing_line(const struct trace *trace, const struct hazard *race,
                     const struct hazard_call *call)
{
    uint32_t own = call->stack, other = own == race->stack ? race->copy_call.stack : race->stack;
    uint32_t line = stack_where(trace, own);
    if (line == NO_STRING || line != stack_where(trace, other) ||
        (own != race->stack && own != race->copy_call.stack))
        return line;
    uint32_t depth = trace->stacks.stacks.at[own].user_depth;
    uint32_t other_depth = trace->stacks.stacks.at[other].user_depth;
    for (const struct frame *frame, *rival; (frame = next_user_frame(trace, own, &depth)) &&
                                            (rival = next_user_frame(trace, other, &other_depth));)
        if (frame->label != rival->label)
            return frame->label;
    return line;
}
