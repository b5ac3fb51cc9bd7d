#include "explain/reasons.h"
#include "explain/where.h"
#include "tui/panels/panels.h"

enum gap_column { RANK, LENGTH, START, DEVICE, CAUSE, FINDING, WHERE };

static const struct column columns[] = {
    [RANK] = {"#", FORMAT_ORDINAL, 6},    [LENGTH] = {"length", FORMAT_DURATION, 8},
    [START] = {"at", FORMAT_INSTANT, 12}, [DEVICE] = {"GPU", FORMAT_ORDINAL, 4},
    [CAUSE] = {"cause", FORMAT_TEXT, 11}, [FINDING] = {"finding", FORMAT_TEXT, 14},
    [WHERE] = {"where", FORMAT_NOTE, 0},
};

static bool has_column(const struct viewer *viewer, int column)
{
    return column != DEVICE || viewer->document->trace->devices.count > 1;
}

static size_t count_gaps(const struct viewer *viewer)
{
    return viewer->gap_walk.ranking.longest.count;
}

static uint32_t gap_of_row(const struct viewer *viewer, size_t row)
{
    return viewer->gap_walk.ranking.longest.at[row];
}

static void gap_value(const struct viewer *viewer, size_t row, int column, struct value *value)
{
    const struct trace *trace = viewer->document->trace;
    const struct diagnosis *diagnosis = document_of_gap(viewer, gap_of_row(viewer, row))->diagnosis;
    const struct gap *gap = &diagnosis->idle.gaps.at[gap_of_row(viewer, row)];
    switch (column) {
    case RANK:
        value->number = (double)row + 1;
        break;
    case LENGTH:
        value->number = (double)gap_duration(trace, gap);
        break;
    case START:
        value->number = (double)gap_start(trace, gap);
        break;
    case DEVICE:
        value->number = (double)trace->devices.at[gap_device(trace, gap)].id;
        break;
    case CAUSE:
        value_set_text(value, gap_label(trace, diagnosis, gap));
        value->color = cause_color(gap->cause);
        break;
    case FINDING:
        value_set_text(value, gap->finding == NONE
                                  ? "-"
                                  : finding_kind(&diagnosis->findings.ranked.at[gap->finding]));
        break;
    default:
        value_take_text(value, where_gap(trace, diagnosis, gap));
    }
}

void describe_gap(struct viewer *viewer, uint32_t gap, struct sheet *sheet)
{
    const struct gap_walk *walk = &viewer->gap_walk;
    uint32_t rank = gap_walk_rank(walk, gap);
    const char *order = "by size";
    if (walk->ranking.has_loop_first)
        order = document_gap_is_in_loop(viewer->document, gap) ? "in the loop" : "outside the loop";
    char filter[96];
    gap_walk_describe_filter(walk, filter, sizeof filter);
    sheet_words(sheet, STRONG, "Gap");
    if (rank != NONE) {
        sheet_words(sheet, STRONG, " %s", show_count(rank + 1).text);
        if (!walk->ranking.has_loop_first)
            sheet_words(sheet, STRONG, " of %s", show_count(walk->ranking.count).text);
        sheet_words(sheet, FAINT, " %s%s%s%s", order, *filter ? " (" : "", filter,
                    *filter ? ")" : "");
    }
    sheet_words(sheet, PLAIN, "  ");
    struct track track = track_of(document_of_gap(viewer, gap), &idle_rows, 0);
    idle_rows.describe(&track, gap, sheet);
}

static void describe_row(struct viewer *viewer, size_t row, struct sheet *sheet)
{
    describe_gap(viewer, gap_of_row(viewer, row), sheet);
}

static void go_to_gap(struct viewer *viewer, size_t row)
{
    viewer->gap_walk.last_gap = gap_of_row(viewer, row);
    panels_close(viewer);
    jump_to_gap(viewer, viewer->gap_walk.last_gap);
}

static uint32_t stack_of_row(const struct viewer *viewer, size_t row)
{
    return gap_stack(viewer->document, gap_of_row(viewer, row));
}

static void describe_none(struct viewer *viewer, struct sheet *sheet)
{
    char filter[96];
    gap_walk_describe_filter(&viewer->gap_walk, filter, sizeof filter);
    if (viewer->gap_walk.is_ranked)
        sheet_words(sheet, PLAIN, "There are no gaps%s%s%s.", in_the_range(viewer),
                    *filter ? " that pass the filter: " : "", filter);
}

static const struct table_type table = {
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .sort_column = RANK,
    .has_column = has_column,
    .count = count_gaps,
    .value = gap_value,
    .describe_row = describe_row,
    .go = go_to_gap,
    .stack = stack_of_row,
};

const struct panel gaps_panel = {.name = "gaps",
                                 .key = '3',
                                 .help = "gaps, in the order of n",
                                 .prepare = gap_walk_prepare,
                                 .table = &table,
                                 .describe = describe_none};
