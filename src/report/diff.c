#include "report/diff.h"

#include "analysis/findings/findings.h"
#include "analysis/summary/totals.h"
#include "analysis/summary/watched_run.h"
#include "explain/verdict.h"
#include "report/phrases.h"
#include "report/sections/sections.h"

#include <math.h>
#include <stdlib.h>

enum {
    TEXT_ROWS = 5,
    JSON_SCHEMA = 1,
};

static const char *const side_names[SIDE_COUNT] = {"before", "after"};

static const struct diff_row *total_row(const struct diff_report *report, enum diff_total total)
{
    return &report->diff->groups[DIFF_TOTALS].rows.at[total];
}

static void print_watched_side(struct page *page, const struct diff_report *report, int side)
{
    char *verdict = phrase_verdict(report->traces[side], report->diagnoses[side]);
    page_paragraph(page, side == BEFORE ? "Before: " : "After:  ",
                   "%s Its other figures are of the steps that were recorded in full.", verdict);
    free(verdict);
}

static void print_step_verdict(struct page *page, const struct diff_report *report)
{
    const struct step_change *steps = &report->diff->steps;
    int64_t before = steps->side[BEFORE].time;
    int64_t after = steps->side[AFTER].time;
    const char *step = steps->by_means ? "The average step" : "A step";
    if (before == after)
        page_title(page, "%s takes the same: %s.", step, DURATION(after));
    else
        page_title(page, "%s is %s %s: from %s to %s.", step, SHARE(llabs(after - before), before),
                   after < before ? "shorter" : "longer", DURATION(before), DURATION(after));
    if (before != after)
        page_paragraph(page, "", "That is %s the steps' own spread (%s before, %s after)%s.",
                       steps->exceeds_spread ? "more than" : "within",
                       DURATION(steps->side[BEFORE].spread), DURATION(steps->side[AFTER].spread),
                       steps->exceeds_spread ? "" : ", so it may be noise");
    if (steps->by_other_loop)
        page_paragraph(page, "",
                       "Those times are of the loop that both runs have. All that follows is of "
                       "each run's longest loop, and these differ.");
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct loop *loop = steps->side[side].loop;
        if (trace_is_watched(report->traces[side])) {
            print_watched_side(page, report, side);
            continue;
        }
        char *text = xstrdup(show_counted(loop->step_count, "step").text);
        if (startup_time(report->traces[side], loop) > 0)
            append_text(&text, " after %s of start-up", DURATION(loop->steady_start));
        if (steps->side[side].grouped > 1)
            append_text(&text, ", taken %u at a time to match", steps->side[side].grouped);
        page_line(page, "%-7s %s%s", side == BEFORE ? "Before:" : "After:", text,
                  report->traces[side]->totals.complete ? "" : " (incomplete)");
        free(text);
    }
}

static void print_verdict(struct page *page, const struct diff_report *report)
{
    const struct diff_row *span = total_row(report, DIFF_SPAN);
    int64_t before = span->side[BEFORE].ns;
    int64_t after = span->side[AFTER].ns;
    int64_t change = diff_change(span);
    if (before == 0 || after == 0)
        page_title(page, "%s no GPU time to compare.",
                   before  ? "The second trace has"
                   : after ? "The first trace has"
                           : "The traces have");
    else if (change == 0)
        page_title(page, "The span is the same: %s.", show_duration(after).text);
    else
        page_title(page, "The span is %s %s: from %s to %s.",
                   show_share((double)llabs(change), (double)before).text,
                   change < 0 ? "shorter" : "longer", show_duration(before).text,
                   show_duration(after).text);

    for (int side = 0; side < SIDE_COUNT; side++) {
        char *counts = phrase_counts(report->traces[side]);
        page_line(page, "%-7s %s%s", side == BEFORE ? "Before:" : "After:", counts,
                  report->traces[side]->totals.complete ? "" : " (incomplete)");
        free(counts);
    }
    int64_t op_count = report->traces[BEFORE]->totals.op_count;
    if (before && after && llabs(report->traces[AFTER]->totals.op_count - op_count) > op_count / 20)
        page_line(page, "The counts differ: check that both traces cover the same work.");
}

/* The row with the figures that the text shows: a step's, where the diff is by steps. */
static struct diff_row as_shown(const struct diff_report *report, const struct diff_row *row)
{
    struct diff_row shown = *row;
    bool in_loop = row->stage != STAGE_STARTUP && row->stage != STAGE_TEARDOWN;
    for (int side = 0; side < SIDE_COUNT && report->diff->by_steps && in_loop; side++) {
        shown.side[side].ns = row->side[side].step_ns;
        shown.side[side].count = (uint64_t)ceil(row->side[side].step_count - 0.25);
    }
    return shown;
}

static void table_times(struct table *table, const struct diff_row *row)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        table_duration(table, row->side[side].present ? row->side[side].ns : UNKNOWN);
    int64_t change = diff_change(row);
    table_cell(table, "%s%s", change > 0 ? "+" : "", change ? show_duration(change).text : "");
}

static void table_relative_change(struct table *table, const struct diff_row *row)
{
    int64_t change = diff_change(row);
    if (change == 0 || row->side[BEFORE].ns == 0)
        table_text(table, "");
    else
        table_cell(table, "%c%s", change < 0 ? '-' : '+',
                   show_share((double)llabs(change), (double)row->side[BEFORE].ns).text);
}

static void add_time_row(struct table *table, struct diff_row row, const char *indent)
{
    table_times(table, &row);
    table_relative_change(table, &row);
    table_cell(table, "%s%s", indent, row.label);
}

static void print_times(struct page *page, const struct diff_report *report)
{
    const struct diff_rows *causes = &report->diff->groups[DIFF_CAUSES];
    page_blank(page);
    struct table table = table_begin(page, "before|after|change||<");
    struct diff_row whole = as_shown(report, total_row(report, DIFF_SPAN));
    whole.label = report->diff->by_steps ? "a step" : whole.label;
    add_time_row(&table, whole, "");
    add_time_row(&table, as_shown(report, total_row(report, DIFF_KERNEL_TIME)), "");
    add_time_row(&table, as_shown(report, total_row(report, DIFF_BUSY)), "");
    add_time_row(&table, as_shown(report, total_row(report, DIFF_IDLE)), "");
    for (size_t i = 0; i < causes->rows.count; i++) {
        struct diff_row cause = as_shown(report, &causes->rows.at[i]);
        if (cause.side[BEFORE].ns || cause.side[AFTER].ns)
            add_time_row(&table, cause, "  ");
    }
    table_end(&table);
}

static const char *status_of(const struct diff_row *row)
{
    if (!row->side[BEFORE].present)
        return "new";
    return row->side[AFTER].present ? "kept" : "gone";
}

static size_t row_limit(const struct diff_report *report, enum diff_group group, size_t by_default)
{
    size_t limit = report->top ? report->top : by_default;
    size_t count = report->diff->groups[group].rows.count;
    return count < limit ? count : limit;
}

static void print_finding_changes(struct page *page, const struct diff_report *report)
{
    const struct diff_rows *findings = &report->diff->groups[DIFF_FINDINGS];
    size_t rows = row_limit(report, DIFF_FINDINGS, TEXT_ROWS);
    if (rows)
        page_heading(page, "Findings, and what each would save%s",
                     report->diff->by_steps ? " a step" : "");
    struct table table = table_begin(page, "before|after|change|<|<finding");
    for (size_t i = 0; i < rows; i++) {
        const struct diff_row *row = &findings->rows.at[i];
        const struct diff_value *latest = &row->side[row->side[AFTER].present ? AFTER : BEFORE];
        struct diff_row shown = as_shown(report, row);
        bool once = row->stage == STAGE_STARTUP || row->stage == STAGE_TEARDOWN;
        table_times(&table, &shown);
        table_text(&table, status_of(row));
        table_cell(&table, "%s%s%s: %s", latest->severity == SEVERITY_ERROR ? "error: " : "",
                   row->label, once ? " outside the loop" : "", row->detail);
    }
    table_end(&table);
    print_rest(page, rows, findings->rows.count);
}

static void print_kernel_changes(struct page *page, const struct diff_report *report)
{
    const struct diff_rows *kernels = &report->diff->groups[DIFF_KERNELS];
    size_t rows = row_limit(report, DIFF_KERNELS, TEXT_ROWS);
    if (rows)
        page_heading(page, "Kernels, by the change in their %s",
                     report->diff->by_steps ? "time a step" : "total time");
    struct table table = table_begin(page, "before|after|change||count|<kernel");
    for (size_t i = 0; i < rows; i++) {
        struct diff_row shown = as_shown(report, &kernels->rows.at[i]);
        const struct diff_row *row = &shown;
        uint64_t before = row->side[BEFORE].count;
        uint64_t after = row->side[AFTER].count;
        table_times(&table, row);
        if (row->side[BEFORE].present && row->side[AFTER].present)
            table_relative_change(&table, row);
        else
            table_text(&table, status_of(row));
        if (before == after)
            table_count(&table, after);
        else
            table_cell(&table, "%s to %s", show_count(before).text, show_count(after).text);
        table_text(&table, row->label);
    }
    table_end(&table);
    print_rest(page, rows, kernels->rows.count);
}

/* The check between streams distorts times, so only what it found can be compared. */
static void print_error_changes(struct page *page, const struct diff_report *report)
{
    const struct diff_rows *findings = &report->diff->groups[DIFF_FINDINGS];
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (!streams_were_checked(&report->traces[side]->hazards))
            return page_paragraph(
                page, "",
                "Nothing can be compared: the streams were not checked in the run %s, and the "
                "check slowed the other. Record both with --check-sync=device, or neither.",
                side_names[side]);
    }
    page_title(page,
               "Errors: %u before, and %u after. The check slows a run, so speed is not compared.",
               run_totals(report->diagnoses[BEFORE]).of_severity[SEVERITY_ERROR],
               run_totals(report->diagnoses[AFTER]).of_severity[SEVERITY_ERROR]);
    for (size_t i = 0; i < findings->rows.count; i++) {
        const struct diff_row *row = &findings->rows.at[i];
        bool is_error =
            max64(row->side[BEFORE].severity, row->side[AFTER].severity) == SEVERITY_ERROR;
        page_line(page, "  %-4s  %s%s: %s", status_of(row), row->label,
                  is_error ? "" : " (suspected)", row->detail);
    }
}

void diff_print(struct page *page, const struct diff_report *report)
{
    if (report->diff->is_distorted)
        return print_error_changes(page, report);
    if (report->diff->by_steps)
        print_step_verdict(page, report);
    else
        print_verdict(page, report);
    print_times(page, report);
    print_finding_changes(page, report);
    print_module_changes(page, report, report->top ? report->top : TEXT_ROWS);
    print_kernel_changes(page, report);
}

static void write_time(yajl_gen json, const char *key, const struct diff_row *row)
{
    json_begin_object(json, key);
    json_integer(json, "before_ns", row->side[BEFORE].ns);
    json_integer(json, "after_ns", row->side[AFTER].ns);
    json_integer(json, "change_ns", diff_change(row));
    json_end_object(json);
}

static void write_step_change(yajl_gen json, const struct step_change *steps)
{
    const struct compared_steps *before = &steps->side[BEFORE];
    const struct compared_steps *after = &steps->side[AFTER];
    if (!before->loop)
        return json_null(json, "step");
    json_begin_object(json, "step");
    json_integer(json, "before_ns", before->time);
    json_integer(json, "after_ns", after->time);
    json_integer(json, "change_ns", after->time - before->time);
    json_count(json, "before_steps", before->loop->step_count / before->grouped);
    json_count(json, "after_steps", after->loop->step_count / after->grouped);
    json_integer(json, "before_spread_ns", before->spread);
    json_integer(json, "after_spread_ns", after->spread);
    json_bool(json, "exceeds_spread", steps->exceeds_spread);
    json_end_object(json);
}

static void write_side(yajl_gen json, const struct diff_row *row, enum diff_group group, int side)
{
    const struct diff_value *value = &row->side[side];
    if (!value->present) {
        json_null(json, side_names[side]);
        return;
    }
    json_begin_object(json, side_names[side]);
    json_count(json, "count", value->count);
    if (group == DIFF_FINDINGS) {
        json_text(json, "severity", severity_name(value->severity));
        json_integer(json, "saving_ns", value->ns);
    } else {
        json_integer(json, "total_ns", value->ns);
        json_real(json, "median_ns", value->median_ns);
    }
    json_end_object(json);
}

static void write_rows(yajl_gen json, const struct diff_report *report, enum diff_group group)
{
    bool findings = group == DIFF_FINDINGS;
    json_begin_array(json, findings ? "findings" : "kernels");
    for (size_t i = 0; i < row_limit(report, group, SIZE_MAX); i++) {
        const struct diff_row *row = &report->diff->groups[group].rows.at[i];
        json_begin_object(json, NULL);
        json_text(json, findings ? "kind" : "short_name", row->label);
        json_text(json, findings ? "where" : "name", row->detail);
        if (findings)
            json_text(json, "stage", stage_name(row->stage));
        json_text(json, "status", status_of(row));
        write_side(json, row, group, BEFORE);
        write_side(json, row, group, AFTER);
        json_integer(json, "change_ns", diff_change(row));
        bool per_step = report->diff->by_steps && (!findings || row->stage == STAGE_LOOP);
        json_integer(json, "change_per_step_ns", per_step ? diff_step_change(row) : UNKNOWN);
        json_end_object(json);
    }
    json_end_array(json);
}

void diff_write_json(FILE *out, const struct diff_report *report)
{
    yajl_gen json = json_open(out, true);
    json_begin_object(json, NULL);
    json_integer(json, "schema", JSON_SCHEMA);
    for (int side = 0; side < SIDE_COUNT; side++) {
        json_begin_object(json, side_names[side]);
        json_text(json, "path", report->paths[side]);
        json_bool(json, "complete", report->traces[side]->totals.complete);
        json_bool(json, "windowed", report->traces[side]->totals.windowed);
        write_warnings(json, report->traces[side]);
        write_counts(json, report->traces[side]);
        json_end_object(json);
    }
    write_step_change(json, &report->diff->steps);
    write_time(json, "span", total_row(report, DIFF_SPAN));
    write_time(json, "busy", total_row(report, DIFF_BUSY));
    write_time(json, "idle", total_row(report, DIFF_IDLE));
    write_time(json, "kernel_time", total_row(report, DIFF_KERNEL_TIME));
    const struct diff_rows *causes = &report->diff->groups[DIFF_CAUSES];
    json_begin_object(json, "causes");
    for (size_t i = 0; i < causes->rows.count; i++)
        write_time(json, causes->rows.at[i].label, &causes->rows.at[i]);
    json_end_object(json);
    write_rows(json, report, DIFF_FINDINGS);
    write_rows(json, report, DIFF_KERNELS);
    write_module_changes(json, report);
    json_end_object(json);
    json_close(json);
}
