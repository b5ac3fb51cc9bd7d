/* What changed since the trace that --diff names. */
#include "tui/viewer.h"

struct diff_job {
    struct job job;
    const struct document *baseline; /* which the viewer keeps until its jobs have stopped */
    struct diff diff;
};

static void run_diff(struct job *job)
{
    struct diff_job *work = (struct diff_job *)job;
    diff_build((struct diff_input){work->baseline->trace, work->baseline->diagnosis},
               (struct diff_input){job->document->trace, job->document->diagnosis}, &job->progress,
               &work->diff);
}

static void finish_diff(struct job *job, struct viewer *viewer)
{
    struct diff_job *work = (struct diff_job *)job;
    viewer->panels.diff = work->diff;
    viewer->panels.has_diff = true;
    work->diff = (struct diff){0};
    panels_data_changed(viewer);
}

static void release_diff(struct job *job)
{
    diff_free(&((struct diff_job *)job)->diff);
}

static const struct job_type diff_job = {run_diff, finish_diff, release_diff};

void diff_forget(struct viewer *viewer)
{
    jobs_cancel(&viewer->jobs, &diff_job);
    diff_free(&viewer->panels.diff);
    viewer->panels.diff = (struct diff){0};
    viewer->panels.has_diff = false;
}

static void prepare_diff(struct viewer *viewer)
{
    if (!viewer->baseline || viewer->panels.has_diff || jobs_running(&viewer->jobs, &diff_job))
        return;
    struct diff_job *work = xcalloc(1, sizeof *work);
    work->baseline = viewer->baseline;
    viewer_start_job(viewer, &work->job, &diff_job);
}

enum diff_column { GROUP, NAME, WAS, IS, CHANGE, RATIO };

static const struct column columns[] = {
    [GROUP] = {"of", FORMAT_TEXT, 7},        [NAME] = {"name", FORMAT_TEXT, 0},
    [WAS] = {"before", FORMAT_DURATION, 8},  [IS] = {"after", FORMAT_DURATION, 8},
    [CHANGE] = {"change", FORMAT_CHANGE, 9}, [RATIO] = {"by", FORMAT_SHARE, 6},
};

static size_t count_rows(const struct viewer *viewer)
{
    size_t count = 0;
    for (int group = 0; group < DIFF_GROUP_COUNT; group++)
        count += viewer->panels.diff.groups[group].rows.count;
    return count;
}

static const struct diff_row *row_at(const struct viewer *viewer, size_t index,
                                     enum diff_group *group)
{
    const struct diff_rows *groups = viewer->panels.diff.groups;
    for (*group = 0; *group + 1 < DIFF_GROUP_COUNT && index >= groups[*group].rows.count; ++*group)
        index -= groups[*group].rows.count;
    return &groups[*group].rows.at[index];
}

static double side_number(const struct diff_value *side)
{
    return side->present && side->ns != UNKNOWN ? (double)side->ns : NAN;
}

static void diff_cell(const struct viewer *viewer, size_t index, int column, struct value *value)
{
    static const char *const groups[] = {"total", "cause", "finding", "kernel"};
    enum diff_group group = 0;
    const struct diff_row *row = row_at(viewer, index, &group);
    double before = side_number(&row->side[BEFORE]);
    double change = (double)diff_change(row);
    const double numbers[COUNT_OF(columns)] = {
        [WAS] = before,
        [IS] = side_number(&row->side[AFTER]),
        [CHANGE] = change,
        [RATIO] = before > 0 ? change / before : NAN,
    };
    value->number = numbers[column];
    if (column == GROUP)
        value_set_text(value, groups[group]);
    else if (column == NAME)
        value_take_text(value,
                        xasprintf("%s %s", row->label, group == DIFF_FINDINGS ? row->detail : ""));
    else if (column >= CHANGE && change != 0)
        value->color = change < 0 ? COLOR_GOOD : COLOR_WARNING;
}

static void describe_row(struct viewer *viewer, size_t index, struct sheet *sheet)
{
    enum diff_group group = 0;
    const struct diff_row *row = row_at(viewer, index, &group);
    const char *paths[SIDE_COUNT] = {viewer->options->baseline_path, viewer->options->paths[0]};
    sheet_cut(sheet, STRONG, "%s", row->label);
    sheet_end_line(sheet);
    for (enum diff_side side = 0; side < SIDE_COUNT; side++) {
        const struct diff_value *value = &row->side[side];
        sheet_field(sheet, side == BEFORE ? "before" : "after ", "%s", paths[side]);
        if (!value->present)
            sheet_field(sheet, "", "absent");
        if (value->present && group >= DIFF_FINDINGS)
            sheet_field(sheet, "count", "%s", show_count(value->count).text);
        if (value->present && group == DIFF_FINDINGS)
            sheet_field(sheet, "severity", "%s", severity_name(value->severity));
        if (value->present && group == DIFF_KERNELS)
            sheet_field(sheet, "median", "%s", show_duration(llround(value->median_ns)).text);
        sheet_end_line(sheet);
    }
    if (row->detail)
        sheet_words(sheet, PLAIN, "%s", row->detail);
}

static void go_to_row(struct viewer *viewer, size_t index)
{
    enum diff_group group = 0;
    const struct diff_value *after = &row_at(viewer, index, &group)->side[AFTER];
    if (!after->present) {
        viewer_say(viewer, "Only the earlier trace has this.");
        return;
    }
    panels_close(viewer);
    if (after->event != NONE) {
        jump_to_event(viewer, after->event, ZOOM_TO_FIT);
    } else {
        places_remember(viewer);
        view_show_activity(viewer);
    }
}

static const char *diff_absence(const struct viewer *viewer)
{
    return viewer->options->baseline_path
               ? NULL
               : "To compare two traces: gapscope view --diff BEFORE AFTER";
}

static void describe_none(struct viewer *viewer, struct sheet *sheet)
{
    sheet_words(sheet, PLAIN, "Comparing with %s", viewer->options->baseline_path);
}

static const struct table_type table = {
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .sort_column = GROUP,
    .count = count_rows,
    .value = diff_cell,
    .describe_row = describe_row,
    .go = go_to_row,
};

const struct panel diff_panel = {
    .name = "diff",
    .absence = diff_absence,
    .prepare = prepare_diff,
    .table = &table,
    .describe = describe_none,
};
