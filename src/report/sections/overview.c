/* The default report: the verdict first, then as much of the rest as fits one screen. */
#include "analysis/summary/totals.h"
#include "base/arith.h"
#include "report/sections/findings.h"
#include "report/sections/header.h"
#include "report/sections/sections.h"

enum {
    SCREEN_LINES = 23, /* and one for the prompt */
    MAX_WARNINGS = 2,
    MAX_FINDINGS = 5,
    MAX_GAPS = 5,
    MAX_KERNELS = 5,
};

enum part {
    FULL_FINDINGS,
    LISTED_FINDINGS, /* the full ones included */
    GAP_ROWS,
    EXPLAINED_GAPS,
    KERNEL_ROWS,
    PART_COUNT
};

/* What gets the screen's lines, first things first: a part, and the size to grow it to. */
struct priority {
    enum part part;
    size_t size;
};

static const struct priority when_serious[] = {
    {LISTED_FINDINGS, 2}, {GAP_ROWS, 1},    {KERNEL_ROWS, 1},     {LISTED_FINDINGS, 3},
    {FULL_FINDINGS, 2},   {GAP_ROWS, 3},    {LISTED_FINDINGS, 5}, {EXPLAINED_GAPS, 1},
    {GAP_ROWS, 5},        {KERNEL_ROWS, 5}, {PART_COUNT, 0},
};

/* No finding accounts for the idle time, so the gaps have to speak for themselves. */
static const struct priority when_unexplained[] = {
    {GAP_ROWS, 3},      {EXPLAINED_GAPS, 1}, {KERNEL_ROWS, 1}, {LISTED_FINDINGS, 3},
    {FULL_FINDINGS, 1}, {GAP_ROWS, 5},       {KERNEL_ROWS, 5}, {PART_COUNT, 0},
};

/* The kernels are then what is left to improve. */
static const struct priority when_busy[] = {
    {LISTED_FINDINGS, 3}, {GAP_ROWS, 1}, {KERNEL_ROWS, 5}, {FULL_FINDINGS, 1}, {PART_COUNT, 0},
};

/* The check of streams distorts times, so gaps and kernels say nothing. */
static const struct priority when_checked[] = {
    {FULL_FINDINGS, 1}, {LISTED_FINDINGS, 5}, {FULL_FINDINGS, 5}, {PART_COUNT, 0}};

struct overview {
    const struct report *report;
    struct header header;
    struct worded_finding findings[MAX_FINDINGS];
    struct summary kernels;
    size_t available[PART_COUNT];
    size_t size[PART_COUNT];
};

static void print_top_kernel(struct page *page, const struct overview *overview)
{
    const struct summary_row *row = &overview->kernels.rows.at[0];
    page_line(page, "Top kernel:  %s in %s (%s): %s", show_duration(row->total_ns).text,
              show_counted(row->count, "launch").text,
              show_share((double)row->total_ns, (double)overview->kernels.total_ns).text,
              trace_short_name(overview->report->trace, row->longest));
}

/* A table of one row is a line of text. */
static void print_gaps_and_kernels(struct page *page, const struct overview *overview)
{
    size_t gaps = overview->size[GAP_ROWS];
    size_t kernels = overview->size[KERNEL_ROWS];
    if (gaps)
        page_blank(page);
    if (gaps == 1)
        print_longest_gap(page, overview->report);
    else
        print_gap_table(page, overview->report, gaps, "longest gaps");
    if (overview->size[EXPLAINED_GAPS])
        explain_longest_gap(page, overview->report);
    if (kernels > 1 || (kernels && gaps != 1))
        page_blank(page);
    if (kernels == 1 && overview->kernels.rows.at)
        print_top_kernel(page, overview);
    else
        print_duration_table(page, overview->report, &overview->kernels, kernels, "top kernels");
}

static void print_body(struct page *page, const struct overview *overview)
{
    const size_t *size = overview->size;
    size_t count = overview->report->diagnosis->findings.ranked.count;
    for (size_t i = 0; i < size[LISTED_FINDINGS]; i++) {
        if (i == 0)
            page_blank(page);
        if (i < size[FULL_FINDINGS])
            print_finding(page, &overview->findings[i]);
        else
            print_finding_line(page, &overview->findings[i]);
    }
    print_gaps_and_kernels(page, overview);

    page_blank(page);
    if (!overview->header.crowded && !streams_were_checked(&overview->report->trace->hazards))
        print_setup_hint(page, overview->report);
    print_caveat(page, overview->report->diagnosis);
    if (count > size[FULL_FINDINGS])
        page_line(page,
                  "More: --show=findings (%zu in all), --show=kernels,occupancy,calls, or --all",
                  count);
    else if (!streams_were_checked(&overview->report->trace->hazards))
        page_line(page, "More: --show=gaps,kernels,occupancy,calls,copies,devices, or --all");
}

static int spare_lines(const struct page *page, const struct overview *overview)
{
    struct page trial = {.width = page->width};
    print_header(&trial, &overview->header, MAX_WARNINGS);
    print_body(&trial, overview);
    return SCREEN_LINES - trial.lines;
}

static void grow(const struct page *page, struct overview *overview, enum part part, size_t size)
{
    while (overview->size[part] < size && overview->size[part] < overview->available[part]) {
        overview->size[part]++;
        if (spare_lines(page, overview) < 0) {
            overview->size[part]--;
            return;
        }
    }
}

static void fill_screen(const struct page *page, struct overview *overview)
{
    const uint32_t *of_severity = overview->header.totals.of_severity;
    uint32_t serious = of_severity[SEVERITY_ERROR] + of_severity[SEVERITY_PROBLEM];
    struct run_totals recorded =
        judged_totals(overview->report->trace, overview->report->diagnosis);
    const struct priority *next = is_notably_idle(&recorded) ? when_unexplained : when_busy;
    /* The problems that the verdict counts come before the header's details. */
    size_t available = overview->available[LISTED_FINDINGS];
    size_t counted = (size_t)min64(serious, (int64_t)available);
    overview->size[FULL_FINDINGS] = serious > 0;
    overview->size[LISTED_FINDINGS] = counted ? counted : available > 0;
    overview->header.crowded = spare_lines(page, overview) < 0;
    overview->size[LISTED_FINDINGS] = available > 0;
    grow(page, overview, LISTED_FINDINGS, counted);
    for (next = streams_were_checked(&overview->report->trace->hazards) ? when_checked
                : serious                                               ? when_serious
                                                                        : next;
         next->size; next++) {
        if (next->part == KERNEL_ROWS && !overview->kernels.count &&
            spare_lines(page, overview) > 0) {
            struct report top = *overview->report;
            top.top = MAX_KERNELS;
            overview->kernels = summarise(&top, SUMMARY_KERNELS);
        }
        overview->available[KERNEL_ROWS] = overview->kernels.rows.count;
        overview->available[FULL_FINDINGS] = overview->size[LISTED_FINDINGS];
        overview->available[EXPLAINED_GAPS] = overview->size[GAP_ROWS];
        grow(page, overview, next->part, next->size);
    }
}

/* Start-up has a section of its own. Its findings come here only where there are no others. */
static size_t count_findings_on_screen(const struct diagnosis *diagnosis, size_t limit)
{
    const struct finding *findings = diagnosis->findings.ranked.at;
    size_t count = 0;
    while (count < limit && (findings[count].severity == SEVERITY_ERROR ||
                             finding_loop(diagnosis, &findings[count])))
        count++;
    return count && loop_in_scope(diagnosis) ? count : limit;
}

static void print_screen(struct page *page, struct overview *overview)
{
    const struct diagnosis *diagnosis = overview->report->diagnosis;
    size_t count = (size_t)min64((int64_t)diagnosis->findings.ranked.count, MAX_FINDINGS);
    count = count_findings_on_screen(diagnosis, count);
    for (size_t i = 0; i < count; i++)
        overview->findings[i] = word_finding(overview->report, i);
    overview->available[LISTED_FINDINGS] = count;
    overview->available[GAP_ROWS] = count_longest_gaps(overview->report, MAX_GAPS);

    fill_screen(page, overview);
    print_header(page, &overview->header, MAX_WARNINGS);
    print_body(page, overview);

    for (size_t i = 0; i < count; i++)
        worded_finding_free(&overview->findings[i]);
    summary_free(&overview->kernels);
}

static void print_host_work(struct page *page, const struct overview *overview)
{
    print_header(page, &overview->header, MAX_WARNINGS);
    if (!print_calls(page, overview->report))
        print_operators(page, overview->report);
}

void print_overview(struct page *page, const struct report *report)
{
    struct report narrowed = *report;
    narrowed.loop_only = loop_in_scope(report->diagnosis) != NULL;
    struct overview overview = {.report = &narrowed, .header = header_of(&narrowed)};
    if (report->sections == ALL_SECTIONS)
        print_header(page, &overview.header, SIZE_MAX);
    else if (findings_are_beside_the_point(report->trace, report->diagnosis))
        print_header(page, &overview.header, MAX_WARNINGS);
    else if (report->trace->totals.op_count == 0)
        print_host_work(page, &overview);
    else
        print_screen(page, &overview);
    header_free(&overview.header);
}
