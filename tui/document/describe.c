#include "tui/document/describe.h"

#include "explain/standing_parties.h"
#include "explain/standstill.h"
#include "explain/verdict.h"
#include "explain/watched_news.h"

#include <inttypes.h>
#include <stdlib.h>

enum { CAUSES_SHOWN = 4 };

enum color cause_color(enum cause cause)
{
    static const enum color colors[CAUSE_COUNT] = {
        [CAUSE_HOST] = COLOR_ORANGE_BAR,      [CAUSE_LAUNCH] = COLOR_BLUE_BAR,
        [CAUSE_SYNC] = COLOR_RED_BAR,         [CAUSE_COPY] = COLOR_YELLOW_BAR,
        [CAUSE_ALLOC] = COLOR_PINK_BAR,       [CAUSE_LOAD] = COLOR_VIOLET_BAR,
        [CAUSE_API] = COLOR_BROWN_BAR,        [CAUSE_QUEUE] = COLOR_TEAL_BAR,
        [CAUSE_DEPENDENCY] = COLOR_GREEN_BAR, [CAUSE_PROFILER] = COLOR_NEUTRAL,
        [CAUSE_UNKNOWN] = COLOR_NEUTRAL,
    };
    return colors[cause] ? colors[cause] : color_of_name(cause_name(cause));
}

enum color severity_color(enum severity severity)
{
    if (severity == SEVERITY_NOTE)
        return COLOR_FAINT;
    return severity == SEVERITY_ERROR ? COLOR_BAD : COLOR_WARNING;
}

void describe_causes(const struct idle_time *idle, struct sheet *sheet)
{
    struct idle_time rest = *idle;
    for (int shown = 0; shown < CAUSES_SHOWN && rest.total > idle->total / 200; shown++) {
        enum cause cause = idle_main_cause(&rest);
        sheet_words(sheet, PLAIN, "%s", shown ? ", " : "");
        sheet_words(sheet, STRONG_TINTED(cause_color(cause)), "%s ", cause_name(cause));
        sheet_words(sheet, PLAIN, "%s",
                    show_share((double)rest.causes[cause], (double)idle->total).text);
        rest.total -= rest.causes[cause];
        rest.causes[cause] = 0;
    }
}

void describe_device_use(const struct document *document, uint32_t device, struct period scope,
                         struct sheet *sheet)
{
    struct device_use use = document_recorded_use(document, device, scope);
    double span = (double)(use.busy + use.idle.total);
    sheet_words(sheet, STRONG, "GPU %" PRId64 " ", document->trace->devices.at[device].id);
    if (span <= 0) {
        sheet_words(sheet, PLAIN, "%s%s.", use.unrecorded ? "was not recorded" : "ran nothing",
                    period_equals(scope, document_whole(document)) ? "" : " in this range");
    } else {
        sheet_words(sheet, PLAIN, "was idle for %s of %s (%s)%s",
                    show_duration(use.idle.total).text,
                    show_duration(use.busy + use.idle.total).text,
                    show_share((double)use.idle.total, span).text, use.idle.total ? ": " : ".");
        describe_causes(&use.idle, sheet);
        if (use.waiting > 0)
            sheet_field(sheet, "waiting for other ranks", "%s (%s)",
                        show_duration(use.waiting).text,
                        show_share((double)use.waiting, span).text);
        if (use.unrecorded > 0)
            sheet_field(sheet, "not recorded", "a further %s", show_duration(use.unrecorded).text);
    }
    sheet_end_line(sheet);
}

void describe_finding_title(const struct document *document, const struct finding *finding,
                            struct sheet *sheet)
{
    char *kind = phrase_finding_kind(finding);
    char *saving = phrase_saving(document->diagnosis, finding);
    enum color color =
        finding->severity == SEVERITY_NOTE ? COLOR_PLAIN : severity_color(finding->severity);
    sheet_words(sheet, STRONG_TINTED(color), "%td. %s",
                finding - document->diagnosis->findings.ranked.at + 1, kind);
    sheet_words(sheet, STRONG, "%s%s", *saving ? ", " : "", saving);
    sheet_end_line(sheet);
    free(kind);
    free(saving);
}

/* Frees the text. */
static void add_part(struct sheet *sheet, struct style style, const char *title, char *text)
{
    if (*text) {
        sheet_cut(sheet, style, "%-7s", title);
        sheet_indented(sheet, PLAIN, text);
        sheet_end_line(sheet);
    }
    free(text);
}

void describe_fix(const struct document *document, const struct finding *finding,
                  struct sheet *sheet)
{
    add_part(sheet, STRONG_TINTED(COLOR_GOOD),
             "Fix:", finding_advice(document->trace, document->diagnosis, finding));
}

/* The fix comes before the evidence, since a low screen may have room for only one of them. */
void describe_finding(const struct document *document, const struct finding *finding,
                      struct sheet *sheet)
{
    describe_finding_title(document, finding, sheet);
    add_part(sheet, FAINT, "Where:", finding_where(document->trace, document->diagnosis, finding));
    describe_fix(document, finding, sheet);
    add_part(sheet, FAINT, "Why:", finding_evidence(document->trace, document->diagnosis, finding));
}

void describe_watched_news(const struct document *document, size_t most, struct sheet *sheet)
{
    struct watched_news news =
        watched_news_of(document->trace, document->diagnosis, &document->watched, most);
    for (size_t i = 0; i < news.items.count; i++) {
        struct news_item *item = &news.items.at[i];
        sheet_words(sheet, PLAIN, "%s", item->what);
        sheet_end_line(sheet);
        add_part(sheet, FAINT, "Why:", xstrdup(item->why ? item->why : ""));
        add_part(sheet, FAINT, "Where:", xstrdup(item->where ? item->where : ""));
    }
    watched_news_free(&news);
}

static void add_standing_line(void *sheet, bool is_heading, const char *text)
{
    sheet_cut(sheet, PLAIN, "%s", is_heading ? "" : "  ");
    sheet_indented(sheet, is_heading ? STRONG : PLAIN, text);
    sheet_end_line(sheet);
}

void describe_standstill(const struct document *document, size_t most, struct sheet *sheet)
{
    sheet_take_paragraph(sheet, STRONG, phrase_standstill(document->trace, document->diagnosis));
    tell_standing_parties(document->trace, most, add_standing_line, sheet);
}
