#include "tui/document/document.h"

#include "analysis/collectives/collectives.h"
#include "base/arith.h"
#include "base/bisect.h"

#include <stdlib.h>

static void find_rivals(struct document *document)
{
    const struct trace *trace = document->trace;
    for (size_t i = trace->hazards.hazards.count; i-- > 0;) {
        const struct hazard *race = &trace->hazards.hazards.at[i];
        struct hazard_call access = hazard_access(race);
        uint32_t earlier = hazard_call_work(trace, &race->copy_call),
                 later = hazard_call_work(trace, &access);
        if (race->kind != HAZARD_BETWEEN_STREAMS || earlier == NONE || later == NONE)
            continue;
        *pair_map_slot(&document->rivals, earlier, 0) = later;
        *pair_map_slot(&document->rivals, later, 0) = earlier;
    }
}

struct document *document_new(struct loaded_trace loaded)
{
    struct document *document = xcalloc(1, sizeof *document);
    *document = (struct document){loaded.trace, loaded.diagnosis, loaded, .references = 1};
    telling_words_find(&document->words, loaded.trace);
    find_rivals(document);
    if (trace_is_watched(loaded.trace))
        document->watched = summarise_watched_run(loaded.trace, loaded.diagnosis);
    return document;
}

struct document *document_retain(struct document *document)
{
    if (document)
        document->references++;
    return document;
}

void document_release(struct document *document)
{
    if (!document || --document->references > 0)
        return;
    document->loaded.close(document->loaded.owner);
    telling_words_free(&document->words);
    pair_map_free(&document->rivals);
    watched_run_free(&document->watched);
    free(document);
}

struct period document_whole(const struct document *document)
{
    return (struct period){0, document_end(document) + 1};
}

struct period document_activity(const struct document *document)
{
    const struct diagnosis_totals *totals = &document->diagnosis->totals;
    if (document->trace->totals.op_count == 0)
        return document_whole(document);
    return (struct period){totals->start, totals->start + totals->span + 1};
}

struct device_use document_device_use(const struct document *document, uint32_t device,
                                      struct period period)
{
    const struct device_diagnosis *facts = &document->diagnosis->idle.devices.at[device];
    int64_t span = overlap64(facts->start, facts->end, period.from, period.to);
    struct device_use use = {.idle.total = facts->idle};
    if (span == device_span(facts))
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            use.idle.causes[cause] = facts->causes[cause];
    else
        use.idle =
            idle_between(document->trace, document->diagnosis, device, period.from, period.to);
    use.busy = span - use.idle.total;
    use.waiting = device_waiting(document->diagnosis, device, period.from, period.to);
    return use;
}

struct device_use document_recorded_use(const struct document *document, uint32_t device,
                                        struct period period)
{
    const struct device_diagnosis *facts = &document->diagnosis->idle.devices.at[device];
    struct device_use use = document_device_use(document, device, period);
    int64_t blind = blind_between(document->diagnosis, device, period.from, period.to);
    use.unrecorded = min64(min64(blind, facts->unrecorded), use.idle.causes[CAUSE_UNKNOWN]);
    use.idle.total -= use.unrecorded;
    use.idle.causes[CAUSE_UNKNOWN] -= use.unrecorded;
    return use;
}

const struct slow_step *document_slow_step(const struct document *document, uint32_t step)
{
    const struct steps_result *steps = &document->diagnosis->steps;
    return &steps->slow.at[BISECT(i, 0, steps->slow.count, steps->slow.at[i].step < step)];
}

struct device_use document_step_use(const struct document *document, const struct step *step)
{
    const struct trace *trace = document->trace;
    struct device_use mean = {0};
    int64_t count = document->diagnosis->idle.processes.at[step->process].device_count;
    bool *is_counted = xcalloc(trace->devices.count, sizeof *is_counted);
    for (size_t i = 0; i < trace->streams.count && count > 0; i++) {
        const struct stream *stream = &trace->streams.at[i];
        if (stream->process != step->process || stream->lane == NONE || is_counted[stream->device])
            continue;
        is_counted[stream->device] = true;
        struct device_use use = document_recorded_use(document, stream->device, step_period(step));
        mean.busy += use.busy / count;
        mean.waiting += use.waiting / count;
        for (int cause = 0; cause < CAUSE_COUNT; cause++) {
            mean.idle.causes[cause] += use.idle.causes[cause] / count;
            mean.idle.total += use.idle.causes[cause] / count;
        }
    }
    free(is_counted);
    return mean;
}

void document_gaps_in(const struct document *document, uint32_t device, struct period period,
                      uint32_t *first, uint32_t *stop)
{
    const struct trace *trace = document->trace;
    const struct diagnosis *diagnosis = document->diagnosis;
    *first = gap_first_ending(trace, diagnosis, device, period.from);
    uint32_t last = gap_at(trace, diagnosis, device, period.to - 1);
    *stop = last != NONE ? last + 1 : gap_first_ending(trace, diagnosis, device, period.to - 1);
    *stop = *stop > *first ? *stop : *first;
}
