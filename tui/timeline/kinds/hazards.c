/* The missing syncs that --check-sync observed or suspects. */
#include "explain/sync_check.h"
#include "tui/document/source.h"
#include "tui/timeline/rows.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_row(struct row_maker *maker)
{
    if (maker->trace->hazards.hazards.count > 0)
        rows_add(maker, &hazard_rows, 0, 0, "races", "races");
}

static void find_items(struct track *track)
{
    track->stop = (uint32_t)track->trace->hazards.hazards.count;
}

static const struct hazard *hazard_at(const struct track *track, uint32_t item)
{
    return &track->trace->hazards.hazards.at[item];
}

static struct period period(const struct track *track, uint32_t item)
{
    return (struct period){hazard_at(track, item)->time, hazard_at(track, item)->time};
}

static const char *label(const struct track *track, uint32_t item,
                         IGNORED struct item_label *buffer)
{
    return hazard_kind_name(hazard_at(track, item)->kind);
}

static uint32_t raced_copy(const struct track *track, uint32_t item)
{
    return hazard_call_work(track->trace, &hazard_at(track, item)->copy_call);
}

static uint32_t access_stack(const struct track *track, uint32_t item)
{
    return hazard_at(track, item)->stack;
}

static const struct finding *finding_of_hazard(const struct document *document, uint32_t hazard)
{
    const struct diagnosis *diagnosis = document->diagnosis;
    for (size_t i = 0; i < diagnosis->findings.ranked.count; i++) {
        const struct finding *finding = &diagnosis->findings.ranked.at[i];
        for (uint32_t n = 0; n < finding->instance_count; n++)
            if (finding_hazard(finding,
                               &diagnosis->findings.instances.at[finding->first_instance + n]) ==
                hazard)
                return finding;
    }
    return NULL;
}

static void add_site(const struct trace *trace, const char *title, uint32_t stack,
                     struct sheet *sheet)
{
    if (stack_where(trace, stack))
        sheet_field(sheet, title, "%s", trace_string(trace, stack_where(trace, stack)));
}

static void describe_access(const struct trace *trace, const struct hazard *hazard,
                            struct sheet *sheet)
{
    add_site(trace, "access", hazard->stack, sheet);
    if (hazard->system_call)
        sheet_field(sheet, "through", "%s", trace_string(trace, hazard->system_call));
    add_site(trace, "copy", hazard->copy_call.stack, sheet);
    sheet_field(sheet, "thread", "%" PRId64, trace->threads.at[hazard->thread].tid);
    sheet_field(sheet, "buffer", "%s at %#" PRIx64 ", offset %" PRId64,
                show_bytes(hazard->bytes).text, hazard->buffer, hazard->offset);
}

static void describe_sides(const struct document *document, const struct hazard *race,
                           struct sheet *sheet)
{
    static const char *const titles[ACCESS_COUNT] = {"read by", "written by", "updated by"};
    const struct hazard_call calls[] = {race->copy_call, hazard_access(race)};
    const struct racing_side sides[] = {race->earlier, race->later};
    sheet_field(sheet, "buffer", "%s at %#" PRIx64,
                race->is_guess ? "a tensor" : show_bytes(race->bytes).text, race->buffer);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const struct trace *trace = document->trace;
        const char *name = racing_side_name(trace, &calls[i], sides[i]);
        char *where = where_racing_call(trace, document->diagnosis, race, &calls[i]);
        sheet_field(sheet, titles[sides[i].access], "%.60s in %s, %s", name ? name : "work",
                    show_racing_lane(trace, race, sides[i]).text, where);
        free(where);
    }
}

static void describe(const struct track *track, uint32_t index, struct sheet *sheet)
{
    const struct document *document = track->document;
    const struct trace *trace = document->trace;
    const struct hazard *hazard = &trace->hazards.hazards.at[index];
    sheet_words(sheet, STRONG_TINTED(COLOR_BAD), "Missing sync %" PRIu32 " of %zu: ", index + 1,
                trace->hazards.hazards.count);
    sheet_words(sheet, STRONG, "%s%s", hazard_is_certain(hazard) ? "" : "suspected ",
                hazard_kind_name(hazard->kind));
    sheet_field(sheet, "at", "%s", show_instant(hazard->time, 1).text);
    sheet_end_line(sheet);
    if (hazard->kind == HAZARD_BETWEEN_STREAMS)
        describe_sides(document, hazard, sheet);
    else
        describe_access(trace, hazard, sheet);
    sheet_end_line(sheet);
    const struct finding *finding = finding_of_hazard(document, index);
    if (finding)
        describe_fix(document, finding, sheet);
    describe_stack(trace, hazard->stack, sheet);
}

const struct row_kind hazard_rows = {
    .add_at_top = add_row,
    .find_items = find_items,
    .period = period,
    .label = label,
    .describe = describe,
    .look = LOOK_ALARM,
    .partner = raced_copy,
    .stack = access_stack,
};
