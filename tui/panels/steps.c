/* The steps of the main loop, as a table. */
#include "explain/steps.h"
#include "base/arith.h"
#include "base/bisect.h"
#include "base/select.h"
#include "base/sort.h"
#include "tui/panels/panels.h"

enum { MOST_ROWS = 10000 };

struct listed_step {
    uint32_t step;
    double idle_share;
};

struct step_list {
    VEC(struct listed_step) rows;
    uint32_t count; /* of the steps in the range, of which the longest are listed */
};

DEFINE_SORT_BY(sort_by_number, struct sized, index)

static void list_steps(const struct question *question, struct progress *progress, void *result)
{
    struct step_list *list = result;
    const struct step *steps = question->document->diagnosis->steps.all.at;
    struct track track = track_of(question->document, &step_rows, 0);
    struct largest longest = {.limit = MOST_ROWS};
    for (uint32_t step = track.first; step < track.stop && !progress->cancelled; step++) {
        if (!period_touches(step_period(&steps[step]), question->period))
            continue;
        largest_offer(&longest, step, steps[step].duration + 1);
        list->count++;
    }
    largest_settle(&longest);
    sort_by_number(longest.items.at, longest.items.count);
    for (size_t i = 0; i < longest.items.count && !progress->cancelled; i++) {
        const struct step *step = &steps[longest.items.at[i].index];
        double idle = (double)document_step_use(question->document, step).idle.total;
        vec_push(&list->rows, (struct listed_step){longest.items.at[i].index,
                                                   idle / (double)max64(1, step->duration)});
    }
    vec_free(&longest.items);
}

static void release(void *list)
{
    vec_free(&((struct step_list *)list)->rows);
}

static const struct computation computation = {sizeof(struct step_list), list_steps,
                                               .release = release};

enum step_column { NUMBER, TIME, EXCESS, IDLE, NOTE, START };

static const struct column columns[] = {
    [NUMBER] = {"step", FORMAT_ORDINAL, 7},
    [TIME] = {"time", FORMAT_DURATION, 8},
    [EXCESS] = {"vs typical", FORMAT_CHANGE, 11},
    [IDLE] = {"GPU idle", FORMAT_SHARE, 9},
    [NOTE] = {"note", FORMAT_NOTE, 0},
    [START] = {"at", FORMAT_INSTANT, 12},
};

static const struct step_list *list_of(const struct viewer *viewer)
{
    return panel_answer(viewer)->result;
}

static size_t count_steps(const struct viewer *viewer)
{
    return list_of(viewer) ? list_of(viewer)->rows.count : 0;
}

static size_t row_of_current_step(const struct viewer *viewer)
{
    return BISECT(row, 0, count_steps(viewer),
                  list_of(viewer)->rows.at[row].step < current_step(viewer));
}

static void write_note(const struct document *document, uint32_t index, struct value *value)
{
    const struct step *step = &document->diagnosis->steps.all.at[index];
    if (step->slow)
        value_take_text(value, phrase_slow_step(document->trace, document->diagnosis,
                                                document_slow_step(document, index)));
    else if (step->warm_up)
        value_set_text(value, "warm-up");
    else if (index == document_loop(document)->typical)
        value_set_text(value, "typical");
}

static void step_value(const struct viewer *viewer, size_t row, int column, struct value *value)
{
    const struct loop *loop = document_loop(viewer->document);
    const struct listed_step *listed = &list_of(viewer)->rows.at[row];
    const struct step *step = &viewer->document->diagnosis->steps.all.at[listed->step];
    const double numbers[COUNT_OF(columns)] = {
        [NUMBER] = listed->step - loop->first_step,
        [START] = (double)step_period(step).from,
        [TIME] = (double)step->duration,
        [EXCESS] = (double)(step->duration - loop->step_time),
        [IDLE] = listed->idle_share,
    };
    value->number = numbers[column];
    value->color = step->slow ? COLOR_WARNING : step->warm_up ? COLOR_FAINT : COLOR_PLAIN;
    if (column == NOTE)
        write_note(viewer->document, listed->step, value);
}

static void describe_row(struct viewer *viewer, size_t row, struct sheet *sheet)
{
    const struct step_list *list = list_of(viewer);
    struct track track = track_of(viewer->document, &step_rows, 0);
    step_rows.describe(&track, list->rows.at[row].step, sheet);
    if (list->count > list->rows.count)
        sheet_words(sheet, FAINT, "Only the longest %s of %s steps are listed.",
                    show_count(MOST_ROWS).text, show_count(list->count).text);
}

static void go_to_step(struct viewer *viewer, size_t row)
{
    uint32_t step = list_of(viewer)->rows.at[row].step;
    panels_close(viewer);
    jump_to_step(viewer, step);
}

static const char *steps_absence(const struct viewer *viewer)
{
    return document_loop(viewer->document) ? NULL : why_no_steps(viewer->document);
}

static void describe_none(struct viewer *viewer, struct sheet *sheet)
{
    if (list_of(viewer))
        sheet_words(sheet, PLAIN, "There are no steps%s.", in_the_range(viewer));
}

static const struct table_type table = {
    .columns = columns,
    .column_count = COUNT_OF(columns),
    .sort_column = NUMBER,
    .first_row = row_of_current_step,
    .count = count_steps,
    .value = step_value,
    .describe_row = describe_row,
    .go = go_to_step,
};

const struct panel steps_panel = {
    .name = "steps",
    .key = '%',
    .help = "the loop's steps, and why the slow ones were slow",
    .absence = steps_absence,
    .computation = &computation,
    .table = &table,
    .describe = describe_none,
};
