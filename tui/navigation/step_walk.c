/* Going from step to step of the main loop. */
#include "base/arith.h"
#include "explain/watched_news.h"
#include "tui/navigation/state.h"

#define STEP_SHARE 0.8 /* of the width, so that the ends of its neighbours show */

void view_show_step(struct viewer *viewer, uint32_t step)
{
    viewport_frame(&viewer->viewport, step_period(&viewer->document->diagnosis->steps.all.at[step]),
                   STEP_SHARE);
}

void jump_to_step(struct viewer *viewer, uint32_t step)
{
    places_remember(viewer);
    view_show_step(viewer, step);
    select_in_place(viewer,
                    (struct selection){rows_find(&viewer->rows, &step_rows, 0), step, UNKNOWN});
}

uint32_t current_step(const struct viewer *viewer)
{
    struct track track = track_of(viewer->document, &step_rows, 0);
    uint32_t selected = selected_item(viewer, &step_rows);
    if (selected != NONE && period_touches(item_period(&track, selected), viewer->viewport.shown))
        return selected;
    return track_nearest(&track, cursor_time(viewer));
}

const char *why_no_steps(const struct document *document)
{
    return trace_is_watched(document->trace) ? "Too few steps were recorded in full to show any."
                                             : "There are no steps: nothing in this trace repeats.";
}

static const struct loop *loop_or_complaint(struct viewer *viewer)
{
    const struct loop *loop = document_loop(viewer->document);
    if (!loop)
        viewer_say(viewer, "%s", why_no_steps(viewer->document));
    return loop;
}

void step_walk_next(struct viewer *viewer, int direction)
{
    const struct loop *loop = loop_or_complaint(viewer);
    if (!loop)
        return;
    /* From before the loop or after it, the nearest step is itself the next one. */
    uint32_t here = current_step(viewer);
    struct period period = step_period(&viewer->document->diagnosis->steps.all.at[here]);
    bool is_ahead =
        direction > 0 ? cursor_time(viewer) < period.from : cursor_time(viewer) > period.to;
    int64_t wanted = (int64_t)here + (is_ahead ? 0 : direction);
    int64_t step =
        clamp64(wanted, loop->first_step, (int64_t)loop->first_step + loop->step_count - 1);
    jump_to_step(viewer, (uint32_t)step);
    if (step != wanted)
        viewer_say(viewer, "This is the %s step.", direction > 0 ? "last" : "first");
}

/* Steps that take the same time are in the order of their numbers. */
static bool is_slower(const struct step *steps, uint32_t a, uint32_t b)
{
    return steps[a].duration > steps[b].duration ||
           (steps[a].duration == steps[b].duration && a < b);
}

static bool costs_more(const struct slow_moment *a, const struct slow_moment *b)
{
    return a->step->excess > b->step->excess || (a->step->excess == b->step->excess && a < b);
}

static struct period period_of_moment(const struct slow_moment *slow)
{
    return (struct period){slow->step->own.start, slow->step->own.end};
}

/* A watched run's slow steps are not among those that were recorded in full. */
static void go_to_watched_step(struct viewer *viewer)
{
    const struct document *document = viewer->document;
    const struct slow_moment *all = document->watched.slow.at, *here = NULL, *next = NULL;
    const struct slow_moment *stop = all + document->watched.slow.count, *slowest = all;
    int64_t middle = period_middle(viewer->viewport.shown);
    for (const struct slow_moment *each = all; each < stop; each++) {
        slowest = costs_more(each, slowest) ? each : slowest;
        here = period_touches(period_of_moment(each), (struct period){middle, middle + 1}) ? each
                                                                                           : here;
    }
    for (const struct slow_moment *each = all; here && each < stop; each++)
        if (costs_more(here, each) && (!next || costs_more(each, next)))
            next = each;
    next = next ? next : slowest;
    places_remember(viewer);
    viewport_frame(&viewer->viewport, period_of_moment(next), STEP_SHARE);
    select_in_place(viewer, (struct selection){viewer->selection.row, NONE, UNKNOWN});
    struct news_item item = slow_step_news(document->trace, document->diagnosis, next);
    viewer_say(viewer, "Step %s took %s: %s", show_count((uint64_t)next->step->index).text,
               show_duration(period_length(period_of_moment(next))).text,
               item.where ? item.where : item.why);
    news_item_free(&item);
}

/* From a slow step it goes on to the next slowest, and from the last of them back to the first. */
void step_walk_slowest(struct viewer *viewer, IGNORED int argument)
{
    if (viewer->document->watched.slow.count > 0)
        return go_to_watched_step(viewer);
    const struct loop *loop = loop_or_complaint(viewer);
    if (!loop)
        return;
    const struct steps_result *steps = &viewer->document->diagnosis->steps;
    uint32_t here = selected_item(viewer, &step_rows);
    uint32_t next = NONE;
    bool goes_on = here != NONE && (steps->all.at[here].slow || here == loop->slowest);
    for (uint32_t i = 0; goes_on && i < loop->slow_count; i++) {
        uint32_t step = steps->slow.at[loop->first_slow + i].step;
        if (is_slower(steps->all.at, here, step) &&
            (next == NONE || is_slower(steps->all.at, step, next)))
            next = step;
    }
    jump_to_step(viewer, next == NONE ? loop->slowest : next);
    if (next == NONE)
        viewer_say(viewer, "This is the slowest step after the warm-up.");
}

void step_walk_typical(struct viewer *viewer, IGNORED int argument)
{
    const struct loop *loop = loop_or_complaint(viewer);
    if (loop)
        jump_to_step(viewer, loop->typical);
}
