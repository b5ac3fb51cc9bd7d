#include "explain/sync_check.h"

#include "explain/where.h"

#include <inttypes.h>
#include <stdio.h>

const struct coverage sync_check_coverage[] = {
    {"pinned-copies", CHECKED_BY_HOST},
    {"stream-races", CHECKED_BY_DEVICE},
    {"managed-memory", CHECKED_BY_NEITHER},
    {"mapped-memory", CHECKED_BY_NEITHER},
    {"graph-copies", CHECKED_BY_NEITHER},
    {"batched-copies", CHECKED_BY_NEITHER},
    {NULL, CHECKED_BY_NEITHER},
};

bool sync_check_covers(const struct trace *trace, const struct coverage *coverage)
{
    return (coverage->checker == CHECKED_BY_HOST && trace->hazards.checks.count) ||
           (coverage->checker == CHECKED_BY_DEVICE && streams_were_checked(&trace->hazards));
}

static struct shown show_races(size_t count)
{
    return count ? show_counted(count, "race") : (struct shown){"no race"};
}

static void say_host_check(struct prose *prose, const struct trace *trace)
{
    uint64_t watched = sync_check_totals(&trace->hazards).guarded;
    bool follows_streams = streams_were_checked(&trace->hazards);
    say(prose, follows_streams ? "On the host, it " : "--check-sync ");
    if (watched)
        say(prose, "watched the %sbuffers of %s, and saw %s%s.", follows_streams ? "" : "host ",
            show_counted(watched, "async copy").text,
            show_races(trace->hazards.hazards.count - stream_race_count(&trace->hazards)).text,
            follows_streams ? " there" : "");
    else
        say(prose, "had no async copy of pinned memory to watch.");
    say(prose, " Not checked%s managed or mapped memory, and copies in graphs or batches.",
        follows_streams ? " on the host:" : ": races between streams,");
}

static void say_stream_check(struct prose *prose, const struct trace *trace)
{
    struct stream_check total = stream_check_totals(&trace->hazards);
    say(prose, "Between streams, --check-sync followed the memory of %s",
        show_counted(total.checked + total.partly_checked, "operation").text);
    if (total.partly_checked)
        say(prose, " (%s only in part)", show_count(total.partly_checked).text);
    say(prose, ". Not checked: ");
    if (total.unchecked)
        say(prose, "%s, such as NCCL's; ", show_counted(total.unchecked, "other operation").text);
    say(prose, "textures, other processes, and most copies through tensor maps.");
}

char *phrase_sync_check(const struct trace *trace)
{
    struct prose prose = {0};
    if (streams_were_checked(&trace->hazards))
        say_stream_check(&prose, trace);
    if (prose.text && trace->hazards.checks.count)
        say(&prose, " ");
    if (trace->hazards.checks.count)
        say_host_check(&prose, trace);
    return prose.text;
}

struct shown show_racing_lane(const struct trace *trace, const struct hazard *race,
                              struct racing_side side)
{
    for (size_t i = 0; i < trace->streams.count && !side.branch; i++) {
        const struct stream *stream = &trace->streams.at[i];
        if (stream->process == race->process && stream->id == side.stream &&
            stream->kind == STREAM_LEGACY_DEFAULT)
            return (struct shown){"the default stream"};
    }
    struct shown shown;
    snprintf(shown.text, sizeof shown.text,
             side.branch ? "branch %" PRIu32 " of a graph" : "stream %" PRIu32,
             side.branch ? side.branch : side.stream);
    return shown;
}

char *where_racing_call(const struct trace *trace, const struct diagnosis *diagnosis,
                        const struct hazard *race, const struct hazard_call *call)
{
    uint32_t line = racing_line(trace, race, call), event = hazard_call_event(trace, call);
    if (line != NO_STRING)
        return xstrdup(trace_string(trace, line));
    return event == NONE ? xstrdup("an unknown place") : where_call(trace, diagnosis, event);
}
