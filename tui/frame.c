/* The header and the footer. */
#include "base/arith.h"
#include "base/text.h"
#include "explain/ranks.h"
#include "explain/steps.h"
#include "explain/verdict.h"
#include "tui/actions.h"
#include "tui/viewer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define BANNER ((struct style){COLOR_PAPER, COLOR_BANNER, 0})
#define STRONG_BANNER ((struct style){COLOR_PAPER, COLOR_BANNER, BOLD})

enum { MAX_PHRASES = 16 };

/* How soon a phrase is left out where the header is too narrow. */
enum need { ESSENTIAL, WANTED, USEFUL, NICE, SPARE };

struct header {
    struct {
        char text[160];
        struct style style;
        enum need need;
    } phrases[MAX_PHRASES];
    int count;
};

PRINTF_LIKE(4)
static void add_phrase(struct header *header, enum need need, struct style style,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(header->phrases[header->count].text, sizeof header->phrases[0].text, format,
              arguments);
    va_end(arguments);
    header->phrases[header->count].style = style;
    header->phrases[header->count++].need = need;
}

static void add_title(struct header *header, const struct view_options *options, int room)
{
    const char *name = basename(options->paths[0]);
    char title[120];
    text_fit(title, sizeof title, *name ? name : options->paths[0], room);
    add_phrase(header, USEFUL, STRONG_BANNER, " %s ", strcmp(title, "-") ? title : "stdin");
    if (options->path_count > 1)
        add_phrase(header, NICE, BANNER, "+%zu ", options->path_count - 1);
}

/* With a loop and no range, the figures are those of the steady state. */
static void add_device(struct header *header, const struct viewer *viewer, uint32_t index)
{
    const struct document *document = viewer->document;
    const struct device *device = &document->trace->devices.at[index];
    const struct loop *loop = scope_loop(viewer);
    struct period period = loop ? steady_period(loop) : scope_period(viewer);
    struct device_use use = document_recorded_use(document, index, period);
    struct sm_fill fill = document->diagnosis->idle.devices.at[index].fill;
    uint32_t first = 0;
    uint32_t stop = 0;
    document_gaps_in(document, index, period, &first, &stop);

    if (loop) {
        use.idle.total = max64(0, use.idle.total - loop->no_work);
        add_phrase(header, ESSENTIAL, STRONG_BANNER, " %s %s ", step_noun(loop),
                   show_duration(trace_is_watched(document->trace) ? document->watched.step_time
                                                                   : loop->step_time)
                       .text);
    }
    add_phrase(header, ESSENTIAL, BANNER, " %s ", show_device(document->trace, index).text);
    if (device->name)
        add_phrase(header, SPARE, BANNER, "%s ", trace_string(document->trace, device->name));
    add_phrase(
        header, ESSENTIAL, STRONG_BANNER, " busy %s",
        show_share((double)(use.busy - use.waiting), (double)(use.busy + use.idle.total)).text);
    if (use.waiting > 0)
        add_phrase(header, WANTED, STRONG_BANNER, ", waiting %s",
                   show_share((double)use.waiting, (double)(use.busy + use.idle.total)).text);
    else if (fill.sm_count > 0 && !viewer->range.is_set)
        add_phrase(header, WANTED, BANNER, ", %s", show_sm_fill(fill).text);
    if (!loop) {
        add_phrase(header, ESSENTIAL, STRONG_BANNER, "  idle %s",
                   show_duration(use.idle.total).text);
        add_phrase(header, NICE, BANNER, " in %s gap%s", show_count(stop - first).text,
                   stop - first == 1 ? "" : "s");
    }
    if (use.unrecorded > 0)
        add_phrase(header, WANTED, BANNER, "  unrecorded %s", show_duration(use.unrecorded).text);
    add_phrase(header, ESSENTIAL, BANNER, "  ");
}

static void add_verdict(struct header *header, const struct viewer *viewer)
{
    const struct diagnosis *diagnosis = findings_document(viewer)->diagnosis;
    size_t counts[SEVERITY_ERROR + 1] = {0};
    for (size_t i = 0; i < diagnosis->findings.ranked.count; i++) {
        const struct finding *finding = &diagnosis->findings.ranked.at[i];
        if (finding_is_in_scope(viewer, finding) &&
            (viewer->range.is_set || finding_counts(findings_document(viewer)->trace, finding)))
            counts[finding->severity]++;
    }
    for (enum severity severity = SEVERITY_ERROR; severity > SEVERITY_NOTE; severity--)
        if (counts[severity] > 0)
            add_phrase(header, ESSENTIAL,
                       ON(severity == SEVERITY_ERROR ? COLOR_RED_BAR : COLOR_ORANGE_BAR),
                       " %zu %s%s ", counts[severity], severity_name(severity),
                       counts[severity] == 1 ? "" : "s");
}

static void drop_phrases(struct header *header, int room)
{
    for (enum need need = ESSENTIAL; need <= SPARE; need++) {
        for (int i = 0; i < header->count; i++) {
            int width = text_width(header->phrases[i].text);
            if (header->phrases[i].need == need && (width <= room || need == ESSENTIAL))
                room -= width;
            else if (header->phrases[i].need == need)
                header->phrases[i].text[0] = '\0';
        }
    }
}

void draw_header(const struct viewer *viewer, struct canvas *canvas)
{
    struct pen pen = pen_in(canvas, viewer->layout.header, 0);
    const struct document *document = viewer->document;
    char status[32];
    loading_describe(viewer, status, sizeof status);

    struct header header = {0};
    if (*status)
        add_phrase(&header, ESSENTIAL,
                   ON(viewer->loading.is_following && !viewer->loading.job.is_silent
                          ? COLOR_GREEN_BAR
                          : COLOR_HIGHLIGHT),
                   " %s ", status);
    add_title(&header, viewer->options, viewer->width / 4);
    if (viewer->range.is_set)
        add_phrase(&header, ESSENTIAL, ON(COLOR_HIGHLIGHT), " range %s ",
                   show_duration(period_length(viewer->range.period)).text);
    if (document && document->trace->totals.op_count == 0)
        add_phrase(&header, ESSENTIAL, BANNER, " no GPU work  ");
    else if (document && streams_were_checked(&document->trace->hazards))
        add_phrase(&header, ESSENTIAL, BANNER, " times distorted by the check  ");
    else if (document)
        add_device(&header, viewer, selected_device(viewer));
    if (document && document->diagnosis->totals.stands_still)
        add_phrase(&header, ESSENTIAL, ON(COLOR_RED_BAR), " not launching ");
    else if (findings_document(viewer))
        add_verdict(&header, viewer);
    if (document && !document->trace->totals.complete &&
        (viewer->loading.has_stopped || viewer->loading.job.is_over))
        add_phrase(&header, ESSENTIAL, ON(COLOR_HIGHLIGHT), " incomplete ");

    drop_phrases(&header, pen_room(&pen));
    for (int i = 0; i < header.count; i++)
        pen_text(&pen, header.phrases[i].style, header.phrases[i].text);
    pen_fill(&pen, BANNER, ' ');
}

static void draw_progress(const struct job *job, struct pen *pen)
{
    const char *stage = job->progress.stage;
    double total = (double)job->progress.total;
    char text[96];
    snprintf(text, sizeof text, " %s %s ", stage ? stage : "working",
             total > 0 ? show_share(fmin((double)job->progress.done, total), total).text
                       : unicode_or("…", "..."));
    pen_text_right(pen, ON(COLOR_HIGHLIGHT), text);
}

static void draw_prompt(const struct viewer *viewer, struct pen *pen)
{
    const char *text = viewer->prompt.text;
    pen_text(pen, STRONG, viewer->prompt.type->label);
    for (struct glyph skipped;
         text_width(text) >= pen_room(pen) && text_next_glyph(&text, &skipped);)
        continue;
    pen_text(pen, PLAIN, text);
    pen_glyph(pen, SELECTED, ' ');
    if (*viewer->message)
        pen_format(pen, FAINT, "   %s", viewer->message);
}

void draw_footer(const struct viewer *viewer, struct canvas *canvas)
{
    struct pen pen = pen_in(canvas, viewer->layout.footer, 0);
    const struct job *job = jobs_awaited(&viewer->jobs);
    if (job)
        draw_progress(job, &pen);
    pen.x++;
    if (viewer->prompt.type)
        draw_prompt(viewer, &pen);
    else if (*viewer->message)
        pen_text(&pen, STRONG, viewer->message);
    else
        actions_draw_hints(viewer, &pen);
}

void draw_too_small(struct canvas *canvas)
{
    struct sheet sheet = {0};
    int top = 0;
    sheet_words(&sheet, PLAIN, "Too small: gapscope needs %dx%d. q quits.", MIN_SCREEN_WIDTH,
                MIN_SCREEN_HEIGHT);
    sheet_draw(&sheet, canvas, (struct rect){-1, 0, canvas->width + 3, canvas->height}, &top);
    sheet_free(&sheet);
}
