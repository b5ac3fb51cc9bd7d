#include "explain/where.h"

#include "analysis/reasons/places.h"
#include "base/affix.h"
#include "explain/prose.h"
#include "explain/reasons.h"

#include <inttypes.h>

#define DOUBT "probably "

static void say_name(struct prose *prose, const struct trace *trace, uint32_t event)
{
    if (event != NONE)
        say(prose, "%s%.*s", prose->text ? " in " : "", STEM(trace, event));
}

static void say_place(struct prose *prose, const struct trace *trace, uint32_t operator_event,
                      const struct place *place)
{
    say_name(prose, trace, operator_event);
    say_name(prose, trace, place->function != NONE ? place->function : place->range);
}

/* A library's kernel can have a name of several lines, even in its short form. */
static void say_kernel(struct prose *prose, const struct trace *trace, const char *words,
                       uint32_t op)
{
    enum { LONGEST_NAME = 60 };
    const char *name = trace_short_name(trace, op);
    size_t length = strnlen(name, LONGEST_NAME);
    while (length > 0 && (name[length] & 0xC0) == 0x80)
        length--;
    say(prose, "%s %.*s%s", words, (int)length, name, name[length] ? "..." : "");
}

static void say_neighbours(struct prose *prose, const struct trace *trace, uint32_t call)
{
    uint32_t before = work_before(trace, call);
    uint32_t after = work_from(trace, call);
    if (before == NONE && after == NONE) {
        if (!prose->text)
            say(prose, "thread %" PRId64, trace->threads.at[call_thread(trace, call)].tid);
        return;
    }
    say(prose, "%s", prose->text ? ", " : "");
    if (before != NONE)
        say_kernel(prose, trace, after != NONE ? "between" : "after", before);
    if (after != NONE)
        say_kernel(prose, trace, before != NONE ? " and" : "before", after);
}

/* For a call that has no stack of its own. */
static void say_surroundings(struct prose *prose, const struct trace *trace,
                             const struct diagnosis *diagnosis, uint32_t call)
{
    uint32_t similar = similar_call_line(trace, diagnosis, call);
    uint32_t before = line_before(trace, call);
    if (similar != NO_STRING)
        return say(prose, "%s" DOUBT "%s", prose->text ? ", " : "", trace_string(trace, similar));
    if (call_computes(trace, call))
        say(prose, "%sthe launch of %s", prose->text ? ", " : "",
            trace_short_name(trace, trace_first_op(trace, call)));
    if (before != NO_STRING)
        say(prose, "%safter %s", prose->text ? ", " : "", trace_string(trace, before));
    else if (!call_computes(trace, call))
        say_neighbours(prose, trace, call);
}

char *where_call(const struct trace *trace, const struct diagnosis *diagnosis, uint32_t event)
{
    uint32_t call = trace_is_op(trace, event) ? op_launch(trace, event) : event;
    if (call == NONE)
        return xasprintf("before %s", trace_short_name(trace, event));
    if (call_line(trace, call) != NO_STRING)
        return xstrdup(trace_string(trace, call_line(trace, call)));
    struct prose prose = {0};
    struct place place =
        place_of(trace, call_thread(trace, call), trace->start.at[call], trace->end.at[call]);
    say_place(&prose, trace, place.outer_operator, &place);
    if (!place_is_vague(trace, &place, trace_duration(trace, call)))
        return prose_finish(&prose);
    say_surroundings(&prose, trace, diagnosis, call);
    return prose_finish(&prose);
}

/* "step (train.py:41)", where code without debug information has only "step". */
static bool names_a_line(const char *label)
{
    const char *colon = strrchr(label, ':');
    return colon && colon[1] >= '1' && colon[1] <= '9';
}

char *where_pause(const struct trace *trace, const struct diagnosis *diagnosis,
                  const struct pause *pause, uint32_t line)
{
    struct prose prose = {0};
    struct place place = place_of_pause(trace, diagnosis, pause);
    bool vague = place_is_vague(trace, &place, pause->end - pause->start);
    if (line == NO_STRING || !vague)
        say_place(&prose, trace, place.inner_operator, &place);
    if (line != NO_STRING && names_a_line(trace_string(trace, line)))
        say(&prose, "%sbefore %s", prose.text ? ", " : "", trace_string(trace, line));
    else if (line != NO_STRING)
        say(&prose, "%s%s", prose.text ? " in " : "", trace_string(trace, line));
    else if (vague)
        say_neighbours(&prose, trace, pause->last);
    return prose_finish(&prose);
}

void say_thread(struct prose *prose, const struct trace *trace, uint32_t thread)
{
    const struct thread *entry = &trace->threads.at[thread];
    say(prose, "%" PRId64, entry->tid);
    if (entry->name != NO_STRING && entry->name != trace->processes.at[entry->process].name)
        say(prose, " \"%s\"", trace_string(trace, entry->name));
}

/* A framework's own thread has no line of the user's, but the thread that waits for it has. */
static uint32_t sampled_stack(const struct trace *trace, const struct diagnosis *diagnosis,
                              uint32_t thread, int64_t from, int64_t to)
{
    uint32_t stack = typical_stack(trace, thread, from, to);
    uint32_t master = diagnosis->reasons.threads.at[thread].master;
    return stack == NONE && master != NONE ? typical_stack(trace, master, from, to) : stack;
}

uint32_t spell_stack(const struct trace *trace, const struct diagnosis *diagnosis,
                     const struct spell *spell)
{
    uint32_t sampled =
        stack_where(trace, spell->stack) != NO_STRING
            ? NONE
            : sampled_stack(trace, diagnosis, spell->thread, spell->start, spell->end);
    return sampled != NONE ? sampled : spell->stack;
}

char *where_stack(const struct trace *trace, uint32_t stack)
{
    struct prose prose = {0};
    if (stack_where(trace, stack) == NO_STRING)
        return NULL;
    say(&prose, "%s", trace_string(trace, stack_where(trace, stack)));
    say_via(&prose, stack_via(trace, stack));
    return prose.text;
}

char *where_host_time(const struct trace *trace, const struct diagnosis *diagnosis, uint32_t thread,
                      int64_t from, int64_t to)
{
    struct prose prose = {0};
    uint32_t stack = sampled_stack(trace, diagnosis, thread, from, to);
    if (stack != NONE)
        return where_stack(trace, stack);
    struct place place = place_of(trace, thread, from, to);
    say_place(&prose, trace, place.inner_operator, &place);
    return prose.text;
}

void say_spell_place(struct prose *prose, const struct trace *trace,
                     const struct diagnosis *diagnosis, const struct spell *spell)
{
    uint32_t line = stack_where(trace, spell_stack(trace, diagnosis, spell));
    if (line != NO_STRING)
        return say(prose, "%s", trace_string(trace, line));
    if (spell->event != NONE) {
        struct place place = place_of(trace, spell->thread, trace->start.at[spell->event],
                                      trace->end.at[spell->event]);
        say_name(prose, trace, spell->event);
        return say_name(prose, trace, place.function != spell->event ? place.function : NONE);
    }
    const struct lane *calls = thread_lane(trace, spell->thread, LANE_CALLS, 0);
    if (!calls) {
        say(prose, "thread ");
        return say_thread(prose, trace, spell->thread);
    }
    uint32_t next =
        (uint32_t)min64(lane_first_starting(trace, calls, spell->end), lane_stop(calls) - 1);
    line = line_before(trace, next);
    if (spell->reason == REASON_GPU_WAIT && line != NO_STRING)
        return say(prose, "after %s", trace_string(trace, line));
    say_and_free(prose, where_pause(trace, diagnosis,
                                    &(struct pause){spell->start, spell->end, next, next},
                                    call_line(trace, next)));
}

/* Where samples show the line that a pause was spent in, that beats the line that ended it. */
static char *where_host_gap(const struct trace *trace, const struct diagnosis *diagnosis,
                            const struct pause *pause)
{
    uint32_t thread = pause_thread(trace, diagnosis, pause);
    if (sampled_stack(trace, diagnosis, thread, pause->start, pause->end) != NONE)
        return where_host_time(trace, diagnosis, thread, pause->start, pause->end);
    return where_pause(trace, diagnosis, pause,
                       stack_where(trace, stack_after_pause(trace, diagnosis, pause)));
}

char *where_gap(const struct trace *trace, const struct diagnosis *diagnosis, const struct gap *gap)
{
    uint32_t launch = op_launch(trace, gap->next);
    if (launch == NONE || gap_is_unrecorded(trace, diagnosis, gap))
        return xasprintf("between %s and %s", trace_short_name(trace, gap->previous),
                         trace_short_name(trace, gap->next));
    const struct spell *spell = gap_spell(trace, diagnosis, gap);
    if (spell)
        return where_spell(trace, diagnosis, spell);
    struct gap_highlights highlights = gap_highlights(trace, diagnosis, gap, launch);
    if (gap->cause == CAUSE_HOST)
        return where_host_gap(trace, diagnosis, &highlights.pause);
    bool on_device = gap->cause == CAUSE_QUEUE || gap->cause == CAUSE_DEPENDENCY;
    return where_call(trace, diagnosis,
                      on_device || highlights.call == NONE ? launch : highlights.call);
}

const char *where_without_doubt(const char *where)
{
    return starts_with(where, DOUBT) ? where + strlen(DOUBT) : where;
}
