/* Findings about two streams that use the same memory in no order. */
#include "explain/findings/wording.h"
#include "explain/sync_check.h"
#include "explain/where.h"
#include "format/sync_check_records.h"

#include <inttypes.h>

static const struct hazard *race_of(const struct subject *subject)
{
    return &subject->trace->hazards.hazards.at[subject->worst->detail];
}

static void say_place(struct prose *prose, const struct subject *subject, struct hazard_call call)
{
    say_and_free(prose,
                 where_racing_call(subject->trace, subject->diagnosis, race_of(subject), &call));
}

static void say_later_place(struct prose *prose, const struct subject *subject)
{
    say_place(prose, subject, hazard_access(race_of(subject)));
}

static void say_work(struct prose *prose, const struct subject *subject, struct hazard_call call,
                     struct racing_side side)
{
    const char *name = racing_side_name(subject->trace, &call, side);
    say(prose, "%.60s in %s", name ? name : "work",
        show_racing_lane(subject->trace, race_of(subject), side).text);
}

static void evidence(struct prose *prose, const struct subject *subject)
{
    static const char *const verbs[ACCESS_COUNT] = {"reads", "writes", "atomically updates"};
    const struct hazard *race = race_of(subject);
    bool is_certain = hazard_is_certain(race);
    say(prose, is_certain ? "Observed: " : "Suspected: ");
    say_work(prose, subject, hazard_access(race), race->later);
    say(prose, " %s the %s at 0x%" PRIx64 " that ", verbs[race->later.access],
        race->is_guess ? "tensor" : show_bytes(race->bytes).text, race->buffer);
    say_work(prose, subject, race->copy_call, race->earlier);
    say(prose, " %s, from ", verbs[race->earlier.access]);
    say_place(prose, subject, race->copy_call);
    if (is_certain)
        say(prose, ". Nothing makes either wait for the other.");
    else if (race->is_guess)
        say(prose, ". Nothing makes either wait for the other, but an access is guessed from a "
                   "tensor map that a kernel was given.");
    else if (race->unknown_call != NO_STRING)
        say(prose, ". They may be ordered through %s, which gapscope cannot follow.",
            trace_string(subject->trace, race->unknown_call));
    else
        say(prose, ". A kernel reads a lone word that the other stream changes, which may be a "
                   "flag that orders them.");
    if (subject->tally->count > 1)
        say(prose, " It was seen %s times.", show_count((uint64_t)subject->tally->count).text);
}

static void say_pytorch_wait(struct prose *prose, const struct subject *subject)
{
    const struct hazard *race = race_of(subject);
    if (race->fix == FIX_SYNC_STREAM) {
        say(prose, "Before this line, call torch.cuda.current_stream().wait_stream(s), where s is "
                   "the stream of ");
        say_place(prose, subject, race->copy_call);
        return;
    }
    say(prose, "Before this line, call torch.cuda.current_stream().wait_event(e), where e is ");
    say(prose,
        race->fix == FIX_SYNC_EVENT ? "the event recorded at " : "an event recorded right after ");
    say_place(prose, subject, race->fix == FIX_SYNC_EVENT ? race->event_call : race->copy_call);
}

static bool was_added_by_hand(const struct trace *trace, const struct hazard *race)
{
    struct hazard_call later = hazard_access(race);
    uint32_t call = hazard_call_event(trace, &later);
    return call == NONE || !(trace_shape(trace, call)->flags & SHAPE_CAPTURED);
}

static void advice(struct prose *prose, const struct subject *subject)
{
    const struct hazard *race = race_of(subject);
    /* A needless wait can deadlock a kernel that polls a flag. */
    if (race->may_be_flagged && !race->unknown_call && race->bytes <= FLAG_BYTES) {
        say(prose, "If this word is that flag, change nothing: a wait could deadlock. Otherwise "
                   "make one stream wait for the other.");
        return;
    }
    if (!hazard_is_certain(race) && !race->is_guess)
        say(prose, "If they are ordered that way, change nothing. Otherwise they need a wait. ");
    if (race->later.branch && race->time == race->copy_call.time) {
        say(prose,
            "Where this graph is captured or built, make one of the two wait for the other.");
        return;
    }
    if (subject->framework == FRAMEWORK_PYTORCH) {
        say_pytorch_wait(prose, subject);
        say(prose, ".");
        if (race->later.access != READS)
            say(prose,
                " But if this line makes a new tensor, it got the memory of one that was freed "
                "too early: call record_stream(s) on that one, with the stream that uses it.");
        return;
    }
    const char *wait = subject->framework == FRAMEWORK_CUPY ? "wait_event" : "cudaStreamWaitEvent";
    if (race->later.branch && was_added_by_hand(subject->trace, race)) {
        say(prose, "Among this node's dependencies, list the node that is added at ");
        say_place(prose, subject, race->copy_call);
        say(prose, ".");
        return;
    }
    if (race->fix == FIX_SYNC_EVENT) {
        say(prose, "Before this line, call %s on its stream, with the event recorded at ", wait);
        say_place(prose, subject, race->event_call);
        say(prose, ".");
        return;
    }
    say(prose, "Record an event in the other stream, right after the call at ");
    say_place(prose, subject, race->copy_call);
    say(prose, ". Then, before this line, call %s on its stream with that event.", wait);
}

const struct wording stream_race_wording = {
    .evidence = evidence,
    .advice = advice,
    .where = say_later_place,
};

const struct wording possible_stream_race_wording = {
    .evidence = evidence,
    .advice = advice,
    .where = say_later_place,
};
