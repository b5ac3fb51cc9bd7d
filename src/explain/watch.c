#include "explain/watch.h"

#include "explain/reasons.h"
#include "explain/standstill.h"
#include "explain/where.h"

#include <time.h>

#define SECOND INT64_C(1000000000)
#define HICCUP (SECOND / 100) /* that any step may have */
#define TEARDOWN (3 * SECOND) /* that any program may have */
#define HALF_A_DAY (12 * 3600 * SECOND)

static void say_pace(struct prose *prose, const struct watched_run *run)
{
    const struct pace_level *first = &run->levels.at[0], *last = &vec_last(&run->levels);
    size_t slowdowns = 0;
    for (size_t i = 0; i < run->levels.count; i++)
        slowdowns += level_is_slower(run, i);
    bool is_uneven =
        !slowdowns && last->longest_ordinary - last->step_time > max64(last->step_time / 4, HICCUP);
    say(prose, "%s", show_counted((uint64_t)run->steps, is_uneven ? "uneven step" : "step").text);
    if (!slowdowns)
        say(prose, " of %s%s", DURATION(run->step_time), is_uneven ? " on average" : "");
    say(prose, " for %s: ", DURATION(run->duration));
    if (slowdowns && last->step_time > first->step_time + first->step_time / 10)
        say(prose, "they slowed down from %s to %s", DURATION(first->step_time),
            DURATION(last->step_time));
    else if (slowdowns)
        say(prose, "they slowed down for a while");
    if (slowdowns && run->slow_steps)
        say(prose, ", and %s stood out", show_count((uint64_t)run->slow_steps).text);
    else if (run->slow_steps)
        say(prose, "%s %s slow, which cost %s", show_count((uint64_t)run->slow_steps).text,
            run->slow_steps == 1 ? "was" : "were", DURATION(run->slow_excess));
    else if (!slowdowns)
        say(prose, is_uneven ? "none stood out" : "none was slow");
    say(prose, ".");
}

char *phrase_watched_run(const struct trace *trace, const struct watched_run *run)
{
    struct prose prose = {0};
    uint32_t line = stack_where(trace, run->stack);
    say(&prose, "Watched ");
    say_pace(&prose, run);
    if (run->other && line != NO_STRING)
        say(&prose, " They end at %s.", trace_string(trace, line));
    if (line == NO_STRING && process_framework(trace, run->process) == FRAMEWORK_JAX)
        say(&prose, " They end at no line of the program, and may be XLA's own trials.");
    if (run->unlearnt_steps > run->steps / 4)
        say(&prose, " It took the first %s to learn the loop.",
            show_counted((uint64_t)run->unlearnt_steps, "step").text);
    if (run->elsewhere > max64(run->duration / 10, TEARDOWN))
        say(&prose, " Another %s, between or after them, went to other work.",
            DURATION(run->elsewhere));
    return prose_finish(&prose);
}

char *phrase_other_loop(const struct watched_run *other)
{
    struct prose prose = {0};
    say(&prose, "Another loop had ");
    say_pace(&prose, other);
    return prose_finish(&prose);
}

static bool is_evaluation(const struct trace *trace, const struct extra_time *extra)
{
    return extra->kind == EXTRA_LAUNCHES && stack_roles(trace, extra->stack) & ROLE(EVALUATION);
}

char *phrase_time_of_day(const struct trace *trace, int64_t time)
{
    char text[64];
    struct tm parts;
    time_t seconds =
        (time_t)(trace->totals.epoch / SECOND + (trace->totals.epoch % SECOND + time) / SECOND);
    const char *format = trace->totals.end > HALF_A_DAY ? "%b %d %H:%M:%S" : "%H:%M:%S";
    return trace->totals.epoch != UNKNOWN && localtime_r(&seconds, &parts) &&
                   strftime(text, sizeof text, format, &parts)
               ? xstrdup(text)
               : NULL;
}

static char *phrase_spell(const struct trace *trace, const struct diagnosis *diagnosis,
                          const struct extra_time *extra)
{
    const struct spell *spell = extra->spell;
    struct prose prose = {0};
    say(&prose, "%s %s.", DURATION(extra->time), reason_doing(spell->reason));
    say_reason_details(&prose,
                       &(struct occasion){trace, diagnosis, spell, spell->start, spell->end});
    return prose_finish(&prose);
}

char *phrase_extra_time(const struct trace *trace, const struct diagnosis *diagnosis,
                        const struct extra_time *extra)
{
    struct shown time = show_duration(extra->time);
    const char *call = trace_string(trace, extra->call_name);
    switch (extra->kind) {
    case EXTRA_SPELL:
        return phrase_spell(trace, diagnosis, extra);
    case EXTRA_LINE:
        return xasprintf("%s on the host, %s.", time.text, blocked_on_doing(extra->blocked));
    case EXTRA_KERNEL:
        return xasprintf("%s more on the GPU, most of all in %s.", time.text,
                         trace_short_name(trace, extra->op));
    case EXTRA_CALL:
        return xasprintf("%s in %s.", time.text, call);
    case EXTRA_LAUNCHES:
        return xasprintf("%s: %s, against the usual %s.",
                         is_evaluation(trace, extra) ? "An evaluation" : "More work",
                         show_counted((uint64_t)extra->launches, "launch").text,
                         show_count((uint64_t)extra->usual_launches).text);
    case EXTRA_WAIT:
        return xasprintf("%s more waiting for the GPU%s%s; its kernels were not seen.", time.text,
                         *call ? " in " : "", call);
    case EXTRA_SPREAD:
        return xstrdup("The host is slower all over: the GPU's own time did not grow.");
    default:
        return xstrdup("No single cause was seen.");
    }
}

char *where_extra_time(const struct trace *trace, const struct diagnosis *diagnosis,
                       const struct extra_time *extra)
{
    if (extra->kind == EXTRA_SPELL)
        return where_spell(trace, diagnosis, extra->spell);
    if (extra->kind == EXTRA_KERNEL)
        return where_call(trace, diagnosis, extra->op);
    uint32_t line = stack_where(trace, extra->stack);
    return is_evaluation(trace, extra) && line != NO_STRING ? xstrdup(trace_string(trace, line))
                                                            : where_stack(trace, extra->stack);
}

const char *extra_time_reason(const struct extra_time *extra)
{
    return extra->kind == EXTRA_SPELL ? reason_name(extra->spell->reason) : NULL;
}

const char *extra_time_difference(const struct extra_time *extra)
{
    static const char *const names[] = {
        [EXTRA_SPREAD] = "host",
        [EXTRA_WAIT] = "gpu-wait",
        [EXTRA_LAUNCHES] = "more-work",
        [EXTRA_CALL] = "call",
        [EXTRA_LINE] = "gap",
        [EXTRA_SPELL] = "gap",
        [EXTRA_KERNEL] = "slower-kernel",
    };
    return names[extra->kind];
}
