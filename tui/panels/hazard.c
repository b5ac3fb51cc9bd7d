/* The details of an observed missing sync. */
#include "tui/panels/describe.h"
#include "tui/panels/source.h"

#include <inttypes.h>

static void add_site(const struct trace *trace, const char *label, uint32_t stack,
                     struct page *page)
{
    if (stack_where(trace, stack))
        page_field(page, label, "%s", trace_string(trace, stack_where(trace, stack)));
}

void describe_hazard(const struct document *document, uint32_t index, struct page *page)
{
    const struct trace *trace = document->trace;
    const struct hazard *hazard = &trace->hazards.hazards.at[index];
    page_words(page, STRONG_TINTED(COLOR_BAD), "Missing sync %" PRIu32 " of %zu: ", index + 1,
               trace->hazards.hazards.count);
    page_words(page, STRONG, "%s", hazard_kind_name(hazard->kind));
    page_field(page, "at", "%s", show_instant(hazard->time, 1).text);
    page_end_line(page);
    add_site(trace, "access", hazard->stack, page);
    if (hazard->system_call)
        page_field(page, "through", "%s", trace_string(trace, hazard->system_call));
    add_site(trace, "copy", hazard->copy_call.stack, page);
    page_field(page, "thread", "%" PRId64, trace->threads.at[hazard->thread].tid);
    page_field(page, "buffer", "%s at %#" PRIx64 ", offset %" PRId64,
               show_bytes(hazard->bytes).text, hazard->buffer, hazard->offset);
    page_end_line(page);
    const struct finding *finding = finding_of_hazard(document, index);
    if (finding)
        describe_fix(document, finding, page);
    describe_stack(trace, hazard->stack, page);
}
