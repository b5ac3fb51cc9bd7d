/* The races that --check-sync saw: of the host with a copy, and between two streams. */
#include "analysis/findings/rule.h"

static bool has_line(const struct trace *trace, const struct hazard *hazard)
{
    return stack_where(trace, hazard->stack) != NO_STRING;
}

static uint32_t *witness_of(struct pair_map *witnesses, const struct hazard *hazard)
{
    return pair_map_slot(witnesses, hazard->copy_call.thread, (uint64_t)hazard->copy_call.time);
}

/* A stack with no line of the user's is its own site. */
static uint64_t place_key(const struct trace *trace, uint32_t stack)
{
    uint32_t line = stack_where(trace, stack);
    return line != NO_STRING ? line : ~stack;
}

/* A parallel loop may race on one copy from two threads: the one with a source line speaks. */
static void find_races(const struct search *search, bool certain)
{
    const struct trace *trace = search->trace;
    const struct hazard *hazards = trace->hazards.hazards.at;
    struct pair_map witnesses = {0};
    for (uint32_t i = 0; i < trace->hazards.hazards.count; i++) {
        if (hazards[i].kind == HAZARD_BETWEEN_STREAMS)
            continue;
        uint32_t *witness = witness_of(&witnesses, &hazards[i]);
        if (*witness == NONE || !has_line(trace, &hazards[*witness]))
            *witness = i;
    }
    for (uint32_t i = 0; i < trace->hazards.hazards.count; i++) {
        const struct hazard *hazard = &hazards[i];
        if (*witness_of(&witnesses, hazard) != i || hazard_is_certain(hazard) != certain)
            continue;
        uint32_t call = hazard_call_event(trace, &hazard->copy_call);
        uint64_t site =
            place_key(trace, hazard->stack) << 32 | place_key(trace, hazard->copy_call.stack);
        search_add(search, site,
                   (struct instance){hazard->time, hazard->time, 0, call, call, NONE, i},
                   (struct tally){.count = 1});
    }
    pair_map_free(&witnesses);
}

static void find_observed(const struct search *search)
{
    find_races(search, true);
}

static void find_possible(const struct search *search)
{
    find_races(search, false);
}

const struct rule observed_race_rule = {
    .kind = "missing-sync",
    .certainty = "observed",
    .find = find_observed,
    .finds_hazards = true,
    .is_error = true,
};

/* A call that the check does not know came between the copy and the access. */
const struct rule possible_race_rule = {
    .kind = "missing-sync",
    .certainty = "suspected",
    .find = find_possible,
    .finds_hazards = true,
};

/* A thread of the framework's, as in a backward pass, has no line, but its launches' origins do. */
static uint64_t site_of_side(const struct search *search, const struct hazard *race,
                             const struct hazard_call *side)
{
    uint32_t line = racing_line(search->trace, race, side);
    uint32_t call = hazard_call_event(search->trace, side);
    return line != NO_STRING || call == NONE
               ? line
               : site_of_call(search, call) * UINT64_C(0x9E3779B97F4A7C15) >> 32;
}

static void find_stream_races(const struct search *search, bool certain)
{
    const struct trace *trace = search->trace;
    for (uint32_t i = 0; i < trace->hazards.hazards.count; i++) {
        const struct hazard *race = &trace->hazards.hazards.at[i];
        if (race->kind != HAZARD_BETWEEN_STREAMS || hazard_is_certain(race) != certain)
            continue;
        struct hazard_call later = hazard_access(race);
        uint32_t call = hazard_call_event(trace, &later);
        search_add(search,
                   site_of_side(search, race, &later) << 32 |
                       site_of_side(search, race, &race->copy_call),
                   (struct instance){race->time, race->time, 0, call, call, NONE, i},
                   (struct tally){.count = 1});
    }
}

static void find_observed_stream_races(const struct search *search)
{
    find_stream_races(search, true);
}

static void find_possible_stream_races(const struct search *search)
{
    find_stream_races(search, false);
}

const struct rule stream_race_rule = {
    .kind = "stream-race",
    .certainty = "observed",
    .find = find_observed_stream_races,
    .finds_hazards = true,
    .is_error = true,
};

/* Something that the check cannot follow may order the two. */
const struct rule possible_stream_race_rule = {
    .kind = "stream-race",
    .certainty = "suspected",
    .find = find_possible_stream_races,
    .finds_hazards = true,
};
